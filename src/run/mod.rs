//! The main job: tasks go in, and a branch of commits comes out. This turns a request into specs,
//! a graph and a worktree, and hands those to the engine.

mod choices;
mod demo;
mod earlier;
mod place;
mod plan;
mod template;
mod workspace;

use std::sync::Arc;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::run::{RunBacklog, RunDemo, RunStarted};
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;

use crate::dispatch::{Call, Routes, Services};
use crate::graph::{Engine, budget, shape};
use crate::harness::Harnesses;
use crate::process::Environment;
use crate::roster;
use crate::wording::listed;
pub use demo::stand_in;
use plan::Backlog;

pub struct Runs {
    services: Arc<Services>,
    engine: Arc<Engine>,
    /// Held from a run's first check to its launch, so that two cannot claim one name or branch.
    starting: Mutex<()>,
}

impl Runs {
    pub fn start(services: Arc<Services>, engine: Arc<Engine>) -> Arc<Self> {
        Arc::new(Self { services, engine, starting: Mutex::default() })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::run);
        routes.add(self, Self::demo);
    }

    // Each operation works in a task of its own, so that a client that leaves cannot cut it short.

    async fn run(self: Arc<Self>, call: Call, request: RunBacklog) -> Result<RunStarted> {
        tokio::spawn(async move { self.launch(&request, call.environment()).await }).await?
    }

    async fn demo(self: Arc<Self>, call: Call, _: RunDemo) -> Result<RunStarted> {
        tokio::spawn(async move { self.launch_demo(call.environment()).await }).await?
    }

    async fn launch(&self, request: &RunBacklog, env: Environment) -> Result<RunStarted> {
        let _alone = self.starting.lock().await;
        let backlog = Backlog::read(&self.services, request, &env).await?;
        let (name, repo, in_place) = (backlog.name.clone(), backlog.repo.clone(), request.in_place);
        if let Some(earlier) = backlog.already_done() {
            let mut notes = backlog.tasks.notes.clone();
            notes.push(
                "There is nothing new to do; add a task, or start over with another --name.".into(),
            );
            return Ok(RunStarted {
                graph_id: earlier.graph_id.clone(),
                name,
                notes,
                launched: false,
                in_place,
            });
        }
        let place = backlog.place(&self.services.home.join("worktrees")).await?;
        let settings = self.services.config.current();
        let harnesses = Harnesses::load(&settings.clis)?;
        let nodes_env = self.services.launch_environment(env.clone(), None);
        harnesses.check_namesakes(&nodes_env).await;
        let choices = backlog.choices(request, &harnesses, &nodes_env, place.base()).await?;
        repo.check_can_commit().await?;
        let of_place = place.notes(&repo, &backlog.tasks.files).await?;
        let mut notes = [&choices.notes[..], &backlog.tasks.notes, &of_place].concat();
        notes.extend(backlog.lanes.filter(|lanes| *lanes > 1).map(|lanes| {
            format!("Up to {lanes} tasks run at once, each in a worktree with its own $PORT.")
        }));
        let mut definition = backlog.definition(choices, request.yolo)?;
        if let Some(fault) =
            shape::beyond_settings(&definition.document, &settings).into_iter().next()
        {
            bail!(Error::from(fault));
        }

        let launched = async {
            let copied = place.make(&repo, &backlog.project).await?;
            if !copied.is_empty() {
                notes.push(format!("Copied {} into the worktree.", listed(&copied)));
            }
            place.settle(&mut definition, &copied);
            let typed = request.budget.clone();
            let launch = self.engine.launch(env, move |tx| {
                let id = backlog.store(tx, definition)?;
                budget::choose(tx, &id, &typed).map(|_| id)
            });
            let id = launch.await?;
            notes.extend(self.engine.budget_notes(&id).await?);
            anyhow::Ok(id)
        };
        match launched.await {
            Ok(graph_id) => Ok(RunStarted { graph_id, name, notes, launched: true, in_place }),
            Err(refusal) => {
                place.undo(&repo).await;
                Err(refusal)
            }
        }
    }

    async fn launch_demo(&self, env: Environment) -> Result<RunStarted> {
        // The limit of an earlier demo would leave this one none to show.
        self.services.store.transact(|tx| roster::forget(tx, demo::FIRST_AGENT)).await?;
        let demos = self.services.home.join("demos");
        let folder = spawn_blocking(move || demo::new_folder(&demos)).await??;
        let launched =
            async { self.launch(&demo::set_up(&folder, &env).await?, env.clone()).await };
        match launched.await {
            Ok(mut started) => {
                started.notes.insert(0, demo::NOTE.into());
                started.notes.push(format!("The scratch repository is {}.", folder.display()));
                Ok(started)
            }
            Err(refusal) => {
                let _ = tokio::fs::remove_dir_all(&folder).await;
                Err(refusal)
            }
        }
    }
}
