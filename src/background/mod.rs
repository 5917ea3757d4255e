//! Background agents. Each is stored as a graph of one node, so the engine runs it and the
//! triggers fire it; this adds, changes and shows them.

mod diary;
mod history;
mod orders;
pub mod view;

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::background::{
    AddAgent, AddWatchingAgent, AgentRuns, BackgroundAgent, BackgroundAgents, DisableAgent,
    EnableAgent, GetAgent, GetAgentRuns, ListAgents, RemoveAgent, RunAgent, StopAgent, UpdateAgent,
};
use canopy_protocol::graph::GraphStatus;
use canopy_protocol::{Done, Error, Event};
use jiff::Timestamp;
use rusqlite::Connection;

pub use self::diary::follow;
pub use self::orders::Draft;
use crate::backlog::queue;
use crate::dispatch::{Call, Routes, Services};
use crate::graph::background::{MANUAL, forget_flights};
use crate::graph::graphs::{self, Record};
use crate::graph::{Engine, Firing, retention};
use crate::session::Sessions;
use crate::trigger::{self, Triggers};

const MOST_AGENTS: usize = 200;
const DEFAULT_RUNS: u32 = 20;
const MOST_RUNS: u32 = 200;

pub struct Background {
    services: Arc<Services>,
    engine: Arc<Engine>,
    sessions: Arc<Sessions>,
    triggers: Arc<Triggers>,
}

impl Background {
    pub fn start(
        services: Arc<Services>,
        engine: Arc<Engine>,
        sessions: Arc<Sessions>,
        triggers: Arc<Triggers>,
    ) -> Arc<Self> {
        Arc::new(Self { services, engine, sessions, triggers })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::list);
        routes.add(self, Self::get);
        routes.add(self, Self::runs);
        routes.add(self, Self::add);
        routes.add(self, Self::add_watching);
        routes.add(self, Self::update);
        routes.add(self, Self::enable);
        routes.add(self, Self::disable);
        routes.add(self, Self::run);
        routes.add(self, Self::stop);
        routes.add(self, Self::remove);
    }

    pub async fn find(&self, wanted: String) -> Result<Record> {
        self.services.store.transact(move |db| view::find(db, &wanted)).await
    }

    async fn shown(&self, id: String) -> Result<BackgroundAgent> {
        self.services.store.transact(move |db| view::agent(db, view::find(db, &id)?)).await
    }

    async fn list(self: Arc<Self>, _: Call, _: ListAgents) -> Result<BackgroundAgents> {
        Ok(BackgroundAgents { agents: self.services.store.transact(|db| view::agents(db)).await? })
    }

    async fn get(self: Arc<Self>, _: Call, request: GetAgent) -> Result<BackgroundAgent> {
        self.shown(request.id).await
    }

    async fn runs(self: Arc<Self>, _: Call, request: GetAgentRuns) -> Result<AgentRuns> {
        let count = request.limit.unwrap_or(DEFAULT_RUNS).min(MOST_RUNS);
        let read =
            move |db: &Connection| history::last(db, &view::find(db, &request.id)?.id, count);
        Ok(AgentRuns { runs: self.services.store.transact(move |db| read(db)).await? })
    }

    async fn add(self: Arc<Self>, call: Call, request: AddAgent) -> Result<BackgroundAgent> {
        self.save(self.draft(&call, None, request.into()).await?).await
    }

    async fn add_watching(
        self: Arc<Self>,
        call: Call,
        request: AddWatchingAgent,
    ) -> Result<BackgroundAgent> {
        self.save(self.draft(&call, None, request.into()).await?).await
    }

    async fn update(self: Arc<Self>, call: Call, request: UpdateAgent) -> Result<BackgroundAgent> {
        let before = self.find(request.id.clone()).await?;
        let saved = self.save(self.draft(&call, Some(&before), request).await?).await?;
        if before
            .definition
            .background
            .as_ref()
            .is_some_and(|it| it.session != saved.orders.session)
        {
            self.take_back_prompt(&before).await?;
        }
        Ok(saved)
    }

    async fn save(&self, mut draft: Draft) -> Result<BackgroundAgent> {
        self.services.store.ensure_sound().await?;
        let warnings = std::mem::take(&mut draft.warnings);
        let saved = self.services.store.transact(move |db| {
            let id = store(db, draft)?;
            trigger::arm_now(db)?;
            view::agent(db, graphs::get(db, &id)?)
        });
        let saved = saved.await?;
        self.engine.edited(&saved.id).await.map(|()| BackgroundAgent { warnings, ..saved })
    }

    async fn enable(self: Arc<Self>, _: Call, request: EnableAgent) -> Result<BackgroundAgent> {
        let agent = self.find(request.id).await?;
        let at = agent.definition.background.as_ref().and_then(|orders| orders.at);
        ensure!(
            agent.is_enabled() || at.is_none_or(|at| at > Timestamp::now()),
            Error::bad_request(format!(
                "the time of `{}` has passed; give it a new one first",
                agent.name()
            ))
        );
        self.switch(agent.id, true).await
    }

    async fn disable(self: Arc<Self>, _: Call, request: DisableAgent) -> Result<BackgroundAgent> {
        let agent = self.find(request.id).await?;
        let disabled = self.switch(agent.id.clone(), false).await?;
        self.take_back_prompt(&agent).await.map(|()| disabled)
    }

    async fn switch(&self, id: String, enabled: bool) -> Result<BackgroundAgent> {
        let switched = self.services.store.transact(move |db| {
            let mut definition = graphs::get(db, &id)?.definition;
            definition.document.enabled = Some(enabled);
            graphs::redefine(db, &id, &definition)?;
            trigger::arm_now(db)?;
            view::agent(db, graphs::get(db, &id)?)
        });
        let switched = switched.await?;
        self.engine.edited(&switched.id).await.map(|()| switched)
    }

    async fn take_back_prompt(&self, agent: &Record) -> Result<()> {
        match agent.definition.background.as_ref().and_then(|orders| orders.session.as_ref()) {
            Some(session) => self.sessions.take_back_prompt(session, &agent.id).await,
            None => Ok(()),
        }
    }

    async fn run(self: Arc<Self>, _: Call, request: RunAgent) -> Result<BackgroundAgent> {
        let id = self.find(request.id).await?.id;
        let (triggers, fired) = (self.triggers.clone(), id.clone());
        let firing = Firing { event: MANUAL.into(), ..Firing::default() };
        // In a task of its own, so that a client that leaves cannot cut a firing short.
        tokio::spawn(async move { triggers.fire_background(&fired, Some(firing)).await }).await??;
        self.shown(id).await
    }

    async fn stop(self: Arc<Self>, _: Call, request: StopAgent) -> Result<BackgroundAgent> {
        let agent = self.find(request.id).await?;
        let idle = || Error::bad_request(format!("`{}` is not running", agent.name()));
        ensure!(self.end_run(&agent.id).await?, idle());
        self.shown(agent.id).await
    }

    /// Returns once it is over, and tells whether there was one.
    async fn end_run(&self, id: &str) -> Result<bool> {
        let mut events = self.services.events.subscribe();
        if !self.engine.interrupt(id).await? {
            return Ok(false);
        }
        while let Ok(event) = events.recv().await {
            if let Event::GraphChanged { item } = &*event
                && item.id == id
                && item.status != GraphStatus::Running
            {
                break;
            }
        }
        Ok(true)
    }

    async fn remove(self: Arc<Self>, _: Call, request: RemoveAgent) -> Result<Done> {
        let agent = self.find(request.id).await?;
        self.switch(agent.id.clone(), false).await?;
        self.end_run(&agent.id).await?;
        self.take_back_prompt(&agent).await?;
        let id = agent.id.clone();
        let removed = self.services.store.transact(move |db| {
            graphs::get(db, &agent.id)?.refuse_if_running()?;
            forget_flights(db, &agent.id)?;
            retention::delete_graph(db, &agent.id)?;
            queue::delete(db, &agent.definition.queue_id)
        });
        removed.await?;
        self.services.events.publish(Event::GraphRemoved { id });
        Ok(Done {})
    }
}

fn store(db: &Connection, draft: Draft) -> Result<String> {
    let all = view::records(db)?;
    let (same, others): (Vec<_>, Vec<_>) =
        all.iter().partition(|it| Some(&it.id) == draft.id.as_ref());
    ensure!(
        others.iter().all(|other| other.name() != draft.name),
        Error::bad_request(format!(
            "there is already an agent `{}`; choose another name",
            draft.name
        ))
    );
    if let Some(id) = draft.id.clone() {
        let before =
            same.first().ok_or_else(|| Error::not_found("the agent has just been removed"))?;
        let mut definition = draft.definition(before.definition.queue_id.clone());
        definition.document.enabled = before.definition.document.enabled;
        return graphs::redefine(db, &id, &definition).map(|()| id);
    }
    ensure!(
        others.len() < MOST_AGENTS,
        Error::too_large(format!("there may be {MOST_AGENTS} background agents; remove one first"))
    );
    let queue_id = queue::create_unlisted(db, &draft.name)?;
    graphs::create(db, &draft.definition(queue_id))
}
