//! Starting a graph from a template: with what was asked for, else the project's file, else what
//! is found.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use canopy_protocol::Error;
use canopy_protocol::documents::{Imported, NewGraph};
use canopy_protocol::graph::{Budget, GraphDocument, Member};
use jiff::ZonedDateTime;

use super::import::{self, Placing, Staged};
use super::reading::Bundle;
use super::templates::{self, Choices, DEFAULT_CHECK_MINUTES, NO_CHECK};
use super::{Documents, binding};
use crate::dispatch::Call;
use crate::git::{self, Repo};
use crate::graph::budget::amended;
use crate::graph::{checked_lanes, shape};
use crate::harness::Harnesses;
use crate::process::Environment;
use crate::project::{Conventions, Project};
use crate::wording::slug;

impl Documents {
    pub(super) async fn new_graph(self: Arc<Self>, call: Call, new: NewGraph) -> Result<Imported> {
        self.clone().place(self.stage_new(&call, new).await?).await
    }

    pub async fn stage_new(&self, call: &Call, new: NewGraph) -> Result<Staged> {
        let document = self.fill(&new, &call.environment(), None).await?;
        let NewGraph { workdir, yolo, lanes, budget, .. } = new;
        amended(Budget::default(), &budget, &ZonedDateTime::now())?;
        let placing =
            Placing { workdir, yolo, lanes: checked_lanes(lanes)?, budget, ..Placing::default() };
        self.stage(call, Bundle { document, presets: Vec::new() }, Vec::new(), placing).await
    }

    /// `last_resort` is the check of a project in which none is found.
    pub(super) async fn fill(
        &self,
        new: &NewGraph,
        env: &Environment,
        last_resort: Option<&str>,
    ) -> Result<GraphDocument> {
        let workdir = new.workdir.clone();
        let read = self.with_files(move |_, _| {
            let folder = import::folder(&workdir)?;
            Ok((Project::read(git::checkout_holding(&folder).unwrap_or(&folder))?, folder))
        });
        let (project, folder) = read.await?;
        let template = new.template.as_ref().or(project.template.as_ref());
        let template = templates::resolve(template.map_or(templates::DEFAULT, |it| it.trim()))?;
        let settings = self.services.config.current();
        let harnesses = Harnesses::load(&settings.clis)?;
        harnesses.check_namesakes(env).await;
        let installed = || {
            let first = harnesses.iter().find(|it| it.can_run_headless() && it.installed(env));
            first.map(|profile| profile.name.clone())
        };
        let agents = team(new.agent.clone().or(project.agent).or_else(installed), &harnesses)?;
        let reviewers = team(new.reviewer.clone().or(project.reviewer), &harnesses)?;
        let check = match new.check.clone().or(project.check) {
            Some(check) => Some(check),
            None => usual_check(&folder, env).await.or(last_resort).map(str::to_owned),
        };
        let check =
            check.filter(|check| !check.trim().is_empty()).context(Error::bad_request(NO_CHECK))?;
        let minutes = new.check_timeout_minutes.or(project.check_timeout_minutes);
        let check_timeout = Duration::from_mins(minutes.unwrap_or(DEFAULT_CHECK_MINUTES).into());
        let choices = Choices { agents, reviewers, check, check_timeout };
        let mut document = templates::fill(template, &choices)?;
        document.name = new.name.trim().into();
        // Each graph gets a folder of its own to watch.
        if let Some(path) = document.trigger.as_mut().and_then(|trigger| trigger.path.as_mut()) {
            *path = path.replace(template, &slug(&document.name));
        }
        let unfit = shape::beyond_settings(&document, &settings).into_iter().next();
        unfit.map_or(Ok(document), |fault| Err(Error::from(fault).into()))
    }
}

/// Reads agents with commas between them.
fn team(named: Option<String>, harnesses: &Harnesses) -> Result<Vec<Member>> {
    let one = |named| {
        let member = binding::member(named)?;
        harnesses
            .headless(member.platform.as_deref().unwrap_or_default(), member.model.as_deref())?;
        Ok(member)
    };
    named.iter().flat_map(|named| named.split(',')).map(one).collect()
}

/// Outside git, or before the first commit, there is nothing to go by.
async fn usual_check(folder: &Path, env: &Environment) -> Option<&'static str> {
    let repo = Repo::discover(folder, env).await.ok()?;
    Some(Conventions::of(&repo, &repo.head().await.ok()?).await.ok()?.check?.command)
}
