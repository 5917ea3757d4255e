//! What a new session can be started with.

use std::collections::BTreeSet;

use canopy_protocol::session::{Catalog, CatalogCli, CatalogProject, Session};

use crate::harness::{Harnesses, Profile};
use crate::process::Environment;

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
    }
}
