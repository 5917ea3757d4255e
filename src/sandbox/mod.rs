//! The worktrees of graphs and sessions: making, listing, landing, discarding and restoring them.

mod clearing;
mod extent;
mod fate;
mod land;
mod launch;
mod removal;
mod restoring;
mod sessions;
mod store;
mod survey;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use canopy_protocol::graph::{Controlled, GraphStatus, RunGraph};
use canopy_protocol::run::{Land, Landed};
use canopy_protocol::sandbox::{
    self, CommitSandbox, DiscardSandbox, GetSandbox, LandSandbox, ListSandboxes, RestoreSandbox,
    Sandbox, SandboxLanded,
};
use canopy_protocol::{Error, Event};
use tokio::sync::Mutex;
use tokio::sync::broadcast::error::RecvError;

use crate::dispatch::{Call, Routes, Services};
use crate::graph::{Engine, graphs};
use crate::process::Environment;
use crate::session::Sessions;
use crate::shelf::Shelf;
use crate::wording::listed;
pub use clearing::{Footprint, forget_project, forget_ref};
pub use extent::{Extent, Stakes};
use store::{Entry, Record};
pub use store::{SCHEMA, discarded_graphs};
use survey::Survey;

pub const DISCARDED_REFS: &str = "refs/canopy/discarded";

pub struct Sandboxes {
    services: Arc<Services>,
    engine: Arc<Engine>,
    sessions: Arc<Sessions>,
    shelf: Arc<Shelf>,
    /// Held from a look at a sandbox until the change that follows from it is made.
    changing: Mutex<()>,
}

impl Sandboxes {
    pub fn start(
        services: Arc<Services>,
        engine: Arc<Engine>,
        sessions: Arc<Sessions>,
        shelf: Arc<Shelf>,
    ) -> Arc<Self> {
        let mut events = services.events.subscribe();
        let sandboxes =
            Arc::new(Self { services, engine, sessions, shelf, changing: Mutex::default() });
        let desk = sandboxes.clone();
        tokio::spawn(async move {
            loop {
                match events.recv().await.as_deref() {
                    Ok(Event::GraphChanged { item }) if item.status == GraphStatus::Completed => {
                        desk.tidy(Some(&item.id)).await;
                    }
                    Ok(Event::SessionAdded { .. }) => {
                        if let Err(cause) = desk.adopt_sessions().await {
                            tracing::warn!("a session's worktree is not listed yet: {cause:#}");
                        }
                    }
                    Err(RecvError::Closed) => return,
                    // A listing tidies too, so a missed event costs nothing.
                    _ => {}
                }
            }
        });
        sandboxes
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::run);
        routes.add(self, Self::list);
        routes.add(self, Self::get);
        routes.add(self, Self::commit);
        routes.add(self, Self::land);
        routes.add(self, Self::land_graph);
        routes.add(self, Self::discard);
        routes.add(self, Self::restore);
        routes.add(self, Self::report_on);
    }

    async fn run(self: Arc<Self>, call: Call, request: RunGraph) -> Result<Controlled> {
        let engine = self.engine.clone();
        engine.standing(self.start_graph(request, call.environment()).await?, true).await
    }

    /// Launches a graph, in a sandbox if the request calls for one, and gives its id.
    pub async fn start_graph(
        self: Arc<Self>,
        request: RunGraph,
        env: Environment,
    ) -> Result<String> {
        let (id, launch) = self.engine.launch_of(request).await?;
        let wanted = id.clone();
        match launch.wants_sandbox {
            true => {
                self.alone(|desk| async move { desk.launch(wanted, launch, env).await }).await?
            }
            false => self.engine.run(wanted, launch, env).await?,
        }
        Ok(id)
    }

    async fn list(
        self: Arc<Self>,
        call: Call,
        request: ListSandboxes,
    ) -> Result<sandbox::Sandboxes> {
        self.tidy(None).await;
        let mut entries = self.entries().await?;
        if let Some(workdir) = &request.workdir {
            let workdir = tokio::fs::canonicalize(workdir).await.unwrap_or(workdir.into());
            entries.retain(|it| Path::starts_with(&workdir, &it.record.workdir));
        }
        let (env, mut sandboxes) = (call.environment(), Vec::new());
        for entry in entries {
            sandboxes.push(survey::view(entry, &env).await);
        }
        self.forget_sessions_that_left_nothing(&mut sandboxes).await?;
        Ok(sandbox::Sandboxes { sandboxes })
    }

    async fn get(self: Arc<Self>, call: Call, request: GetSandbox) -> Result<Sandbox> {
        let record = self.find(&request.sandbox_id).await?.record;
        self.tidy(Some(&record.graph_id)).await;
        let env = call.environment();
        let Ok(survey) = self.survey(&record.id, &env).await else {
            return self.view(&record.id, &env).await;
        };
        Ok(Sandbox { newest: survey.newest().await?, ..survey.view() })
    }

    async fn commit(self: Arc<Self>, call: Call, request: CommitSandbox) -> Result<Sandbox> {
        let env = call.environment();
        let work = self.alone(|desk| async move {
            let survey = desk.survey(&request.sandbox_id, &env).await?;
            land::commit(&survey, &request.message).await?;
            desk.view(&survey.entry.record.id, &env).await
        });
        work.await
    }

    async fn land(self: Arc<Self>, call: Call, request: LandSandbox) -> Result<SandboxLanded> {
        let env = call.environment();
        let work = self.alone(|desk| async move {
            let survey = desk.survey(&request.sandbox_id, &env).await?;
            if let Some(lane) = survey.edited_lane().filter(|_| survey.commits == 0) {
                bail!(Error::bad_request(format!(
                    "{} has no commit to land, only uncommitted work in {}; commit that in {} and land again, \
                     or use `canopy sandbox land {} --commit \"…\"`",
                    survey.branch(),
                    listed(&survey.uncommitted()),
                    lane.path.display(),
                    survey.entry.record.id
                )));
            }
            desk.land_surveyed(&survey, &env).await
        });
        work.await
    }

    async fn land_graph(self: Arc<Self>, call: Call, request: Land) -> Result<Landed> {
        let found = self.services.store.transact(move |tx| {
            let entries = store::all(tx, &[])?;
            let graph = graphs::named(tx, &request.graph).map_err(|cause| {
                let is_named = |it: &store::Owner| it.name == request.graph;
                match entries.iter().find(|it| it.record.session.as_ref().is_some_and(is_named)) {
                    Some(entry) => anyhow::Error::from(Error::not_found(format!(
                        "{cause}. For the session of that name, use `canopy sandbox land {}`",
                        entry.record.id
                    ))),
                    None => cause,
                }
            })?;
            match entries.into_iter().find(|it| it.record.graph_id == graph.id) {
                Some(latest) => Ok(latest.record.id),
                None => bail!(Error::bad_request(format!(
                    "`{}` works in place, so it has no branch to land",
                    graph.name()
                ))),
            }
        });
        let (id, env) = (found.await?, call.environment());
        let work = self.alone(|desk| async move {
            desk.land_surveyed(&desk.survey(&id, &env).await?, &env).await
        });
        Ok(work.await?.landed)
    }

    async fn land_surveyed(&self, survey: &Survey, env: &Environment) -> Result<SandboxLanded> {
        let ((landed, landing), id) = (land::land(survey).await?, &survey.entry.record.id);
        if landing.is_some() {
            self.store(Record { landing, ending: None, ..survey.entry.record.clone() }).await?;
        }
        let tidied = async { self.remove_if_spent(&self.survey(id, env).await?).await };
        let problem = tidied.await.err().map(|cause| format!("{cause:#}"));
        Ok(SandboxLanded { landed, sandbox: Sandbox { problem, ..self.view(id, env).await? } })
    }

    async fn discard(self: Arc<Self>, call: Call, request: DiscardSandbox) -> Result<Sandbox> {
        let env = call.environment();
        let work = self.alone(|desk| async move {
            let survey = desk.survey(&request.sandbox_id, &env).await?;
            desk.discard_surveyed(&survey, request.force).await?;
            desk.view(&survey.entry.record.id, &env).await
        });
        work.await
    }

    async fn restore(self: Arc<Self>, call: Call, request: RestoreSandbox) -> Result<Sandbox> {
        let env = call.environment();
        let work = self.alone(|desk| async move {
            let survey = desk.survey(&request.sandbox_id, &env).await?;
            desk.restore_surveyed(&survey).await?;
            desk.view(&survey.entry.record.id, &env).await
        });
        work.await
    }

    /// Deletes the branch of a completed run that made nothing, once its worktree has gone.
    async fn tidy(&self, graph_id: Option<&str>) {
        let _alone = self.changing.lock().await;
        for entry in self.entries().await.unwrap_or_default() {
            let Entry { record, graph_status, .. } = &entry;
            let is_due = record.base.is_some()
                && record.session.is_none()
                && record.ending.is_none()
                && graph_id.is_none_or(|id| id == record.graph_id)
                && graph_status.is_none_or(|status| status == GraphStatus::Completed)
                && !record.has_folder();
            if !is_due {
                continue;
            }
            let (id, env) = (record.id.clone(), self.engine.environment_of(&record.graph_id).await);
            let tidied = async { self.remove_if_spent(&Survey::of(entry, &env).await?).await };
            if let Err(cause) = tidied.await {
                tracing::warn!("the sandbox {id} is kept: {cause:#}");
            }
        }
    }

    /// In a task of its own, so that a client that leaves cannot cut it short.
    async fn alone<T, F>(self: Arc<Self>, work: impl FnOnce(Arc<Self>) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let work = work(self.clone());
        let task = tokio::spawn(async move {
            let _alone = self.changing.lock().await;
            let outcome = work.await;
            self.services.events.publish(Event::SandboxesChanged);
            outcome
        });
        task.await?
    }

    async fn entries(&self) -> Result<Vec<Entry>> {
        let sessions = self.adopt_sessions().await?;
        self.services.store.transact(move |tx| store::all(tx, &sessions)).await
    }

    async fn find(&self, wanted: &str) -> Result<Entry> {
        let (wanted, sessions) = (wanted.to_owned(), self.adopt_sessions().await?);
        self.services.store.transact(move |tx| store::find(tx, &sessions, &wanted)).await
    }

    async fn survey(&self, wanted: &str, env: &Environment) -> Result<Survey> {
        Survey::of(self.find(wanted).await?, env).await
    }

    async fn view(&self, id: &str, env: &Environment) -> Result<Sandbox> {
        Ok(survey::view(self.find(id).await?, env).await)
    }

    async fn store(&self, record: Record) -> Result<()> {
        self.services.store.transact(move |tx| store::save(tx, &record)).await
    }
}
