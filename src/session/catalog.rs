//! What a new session can be started with.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use canopy_protocol::Error;
use canopy_protocol::session::{Catalog, CatalogCli, CatalogProject, Folder, Folders, Session};

use crate::harness::{Harnesses, Profile};
use crate::process::Environment;

const MOST_FOLDERS: usize = 500;

pub fn catalog(harnesses: &Harnesses, env: &Environment, sessions: &[Session]) -> Catalog {
    let (installed, missing) = harnesses.iter().partition(|profile| profile.installed(env));
    let described = |profiles: Vec<&Profile>| profiles.into_iter().map(describe).collect();
    let paths: BTreeSet<&str> = sessions.iter().map(|session| session.project.as_str()).collect();
    let projects = paths.into_iter().map(|path| CatalogProject {
        name: path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(path).into(),
        path: path.into(),
    });
    Catalog {
        clis: described(installed),
        missing_clis: described(missing),
        projects: projects.collect(),
    }
}

fn describe(profile: &Profile) -> CatalogCli {
    CatalogCli {
        cli: profile.name.clone(),
        label: profile.label.clone(),
        models: profile.models.clone(),
        yolo: profile.has_yolo(),
        untested: profile.untested,
    }
}

pub fn folders(folder: &Path) -> Result<Folders> {
    let path = folder.display().to_string();
    let entries =
        folder.read_dir().with_context(|| Error::forbidden(format!("cannot list {path}")))?;
    let folders = entries.flatten().filter(|entry| entry.path().is_dir());
    let mut names: Vec<_> =
        folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort_by_cached_key(|name| name.to_lowercase());
    Ok(Folders {
        path,
        parent: folder.parent().map(|parent| parent.display().to_string()),
        truncated: names.len() > MOST_FOLDERS,
        dirs: names.into_iter().take(MOST_FOLDERS).map(|name| Folder { name }).collect(),
    })
}
