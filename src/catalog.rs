//! What there is to start an agent with: harnesses, projects, presets and skills.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Role;
use canopy_protocol::session::{
    Catalog, CatalogCli, CatalogPreset, CatalogProject, CatalogSkill, GetCatalog, Session,
};
use serde::Serialize;
use tokio::task::spawn_blocking;

use crate::dispatch::{Call, Routes, Services};
use crate::graph::presets;
use crate::harness::{Harnesses, Profile};
use crate::home::Home;
use crate::session::Sessions;
use crate::skills::Library;
use crate::text::printable;

const PREVIEW_CHARS: usize = 80;
/// For presets and for skills, so that a device's answer fits one message of 16 KiB.
const BYTES_FOR_A_DEVICE: usize = 4 << 10;

pub struct CatalogDesk {
    services: Arc<Services>,
    sessions: Arc<Sessions>,
}

impl CatalogDesk {
    pub fn start(services: Arc<Services>, sessions: Arc<Sessions>) -> Arc<Self> {
        Arc::new(Self { services, sessions })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::get);
    }

    async fn get(self: Arc<Self>, call: Call, _: GetCatalog) -> Result<Catalog> {
        let (Services { home, config, .. }, env) = (&*self.services, call.environment());
        let harnesses = Harnesses::load(&config.current().clis)?;
        harnesses.check_namesakes(&env).await;
        let (installed, missing) = harnesses.iter().partition(|profile| profile.installed(&env));
        let described = |profiles: Vec<&Profile>| profiles.into_iter().map(describe).collect();

        let (library, home) = (Library::new(&[], home, config, &env), home.clone());
        let room = if call.caller.role == Role::Device { BYTES_FOR_A_DEVICE } else { usize::MAX };
        let read = move || (within(room, presets_in(&home)), within(room, skills_in(&library)));
        let (presets, skills) = spawn_blocking(read).await?;
        Ok(Catalog {
            clis: described(installed),
            missing_clis: described(missing),
            projects: projects_of(&self.sessions.items()),
            presets,
            skills,
        })
    }
}

fn describe(profile: &Profile) -> CatalogCli {
    CatalogCli {
        cli: profile.name.clone(),
        label: profile.label.clone(),
        models: profile.models.clone(),
        yolo: profile.has_yolo(),
        untested: profile.untested,
        interactive_only: !profile.can_run_headless(),
    }
}

fn projects_of(sessions: &[Session]) -> Vec<CatalogProject> {
    let paths: BTreeSet<&str> = sessions.iter().map(|session| session.project.as_str()).collect();
    let projects = paths.into_iter().map(|path| CatalogProject {
        name: path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(path).into(),
        path: path.into(),
    });
    projects.collect()
}

/// Those that can be read. It blocks.
fn presets_in(home: &Home) -> impl Iterator<Item = CatalogPreset> {
    presets::names(home).into_iter().filter_map(|name| {
        Some(CatalogPreset { preview: first_line(&presets::read(home, &name).ok()?), name })
    })
}

/// Those that an agent can be given. It blocks.
fn skills_in(library: &Library) -> impl Iterator<Item = CatalogSkill> {
    let usable = library.list().into_iter().filter(|it| !it.shadowed && it.fault.is_none());
    usable.map(|it| CatalogSkill {
        label: first_line(it.description.as_ref().unwrap_or(&it.skill.name)),
        name: it.skill.name,
    })
}

fn first_line(text: &str) -> String {
    printable(&format!("{:.PREVIEW_CHARS$}", text.trim_start().lines().next().unwrap_or_default()))
}

/// The first rows, as many as take no more than `bytes` as JSON.
fn within<T: Serialize>(bytes: usize, rows: impl Iterator<Item = T>) -> Vec<T> {
    let fitting = rows.scan(bytes, |left, row| {
        *left = left.checked_sub(serde_json::to_vec(&row).ok()?.len() + 1)?;
        Some(row)
    });
    fitting.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_ends_before_the_row_that_does_not_fit() {
        assert_eq!(within(10, ["ab", "cd", "e"].into_iter()), ["ab", "cd"]);
        assert_eq!(within(9, ["ab", "cd", "e"].into_iter()), ["ab"]);
    }
}
