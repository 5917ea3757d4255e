//! Taking over: the engine holds a spec still, and a session goes on with its node's conversation
//! until the person hands it back.

mod opening;
mod target;

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use anyhow::{Context, Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::graph::Controlled;
use canopy_protocol::takeover::{HandBack, HeldSpec, TakeOver, TakenOver};
use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

use crate::dispatch::{Call, Routes, Services};
use crate::graph::{Engine, Held, Parting, graphs};
use crate::process::Environment;
use crate::session::{Sessions, Trace};
use target::Target;

/// Set in the session, to the spec's id.
pub const TAKEN_OVER_VARIABLE: &str = "CANOPY_TAKEN_OVER";
const MAX_NOTE_BYTES: usize = 16 << 10;

pub struct Takeovers {
    services: Arc<Services>,
    engine: Arc<Engine>,
    sessions: Arc<Sessions>,
    /// By graph. Two requests at once must not put two sessions on one conversation.
    turns: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
}

impl Takeovers {
    pub fn start(
        services: Arc<Services>,
        engine: Arc<Engine>,
        sessions: Arc<Sessions>,
    ) -> Arc<Self> {
        Arc::new(Self { services, engine, sessions, turns: Mutex::default() })
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::take_over);
        routes.add(self, Self::hand_back);
    }

    // Each operation works in a task of its own, since its client may run in the session that it ends.

    async fn take_over(self: Arc<Self>, call: Call, request: TakeOver) -> Result<TakenOver> {
        tokio::spawn(async move { self.take(request, call.environment()).await }).await?
    }

    async fn hand_back(self: Arc<Self>, call: Call, request: HandBack) -> Result<Controlled> {
        tokio::spawn(async move { self.give_back(request, call.environment()).await }).await?
    }

    async fn take(&self, request: TakeOver, env: Environment) -> Result<TakenOver> {
        let (graph_id, _turn) = self.turn_at(request.graph_id.clone()).await?;
        let (fresh, env) = (request.fresh, self.own_part(&graph_id, env).await);
        let target = self.services.store.transact(move |tx| Target::of(tx, &request)).await?;
        if let Some(session_id) = target.session_id.clone().filter(|_| !fresh)
            && self.sessions.trace(&session_id).await?.is_running
        {
            let (spec_id, node) = (target.spec.id, target.run.node);
            return Ok(TakenOver { session_id, spec_id, node, notes: Vec::new() });
        }
        self.check(&target, &env).await?;

        let held = self.engine.hold(&graph_id, &target.run.id, env.clone()).await?;
        let opened = self.open(&target, &held, fresh, env).await;
        let (session_id, notes) = opened.with_context(|| {
            let name = &target.spec.name;
            format!("`{name}` is held with no session; take it over again, or hand it back")
        })?;
        let Held { spec_id, node, .. } = held;
        Ok(TakenOver { session_id, spec_id, node, notes })
    }

    /// Gives the session's id, and what the person should know.
    async fn open(
        &self,
        target: &Target,
        held: &Held,
        fresh: bool,
        mut env: Environment,
    ) -> Result<(String, Vec<String>)> {
        let earlier = self.dismiss(held.session_id.as_deref()).await?;
        crate::git::forget_repository(&mut env);
        env.extend(held.variables.clone());
        env.insert(TAKEN_OVER_VARIABLE.into(), held.spec_id.clone());
        let plan = self.plan(target, held, earlier, fresh, &env).await?;
        let id = self.sessions.open(plan.opening, env).await?;
        let HeldSpec { graph_id, spec_id } = target.held_spec();
        if let Err(failure) = self.engine.note_session(&graph_id, &spec_id, &id).await {
            self.sessions.dismiss(&id).await?;
            return Err(failure);
        }
        if let Some(text) = plan.once_ready
            && let Err(cause) = self.sessions.leave_prompt(&id, &text, |_| Ok(())).await
        {
            tracing::warn!("session {id} is not told of its new folder: {cause:#}");
        }
        Ok((id, plan.notes))
    }

    async fn give_back(&self, request: HandBack, env: Environment) -> Result<Controlled> {
        let HandBack { graph_id, spec_id, answer, note } = request;
        let note = note.filter(|note| !note.trim().is_empty());
        ensure!(
            note.as_ref().is_none_or(|note| note.len() <= MAX_NOTE_BYTES),
            Error::too_large("a note may hold 16 KiB; put the rest in a file and name that")
        );
        let (graph_id, _turn) = self.turn_at(graph_id).await?;
        let (id, env) = (graph_id.clone(), self.own_part(&graph_id, env).await);
        let held = self.services.store.transact(move |tx| target::held(tx, &id, spec_id));
        let (spec_id, session_id) = held.await?;

        let Trace { conversation, .. } = self.dismiss(session_id.as_deref()).await?;
        let parting = Parting { answer, note, conversation };
        self.engine.hand_back(&graph_id, &spec_id, parting, env).await?;
        self.engine.standing(graph_id, false).await
    }

    async fn dismiss(&self, session_id: Option<&str>) -> Result<Trace> {
        match session_id {
            Some(id) => self.sessions.dismiss(id).await,
            None => Ok(Trace::default()),
        }
    }

    /// The environment of a take-over's shell has one node's variables, which no other may inherit.
    async fn own_part(&self, graph_id: &str, env: Environment) -> Environment {
        match env.contains_key(TAKEN_OVER_VARIABLE) {
            true => self.engine.environment_of(graph_id).await,
            false => self.engine.over_launch(graph_id, env),
        }
    }

    /// Gives the graph's whole id, once no other request is at work on that graph.
    async fn turn_at(&self, wanted: String) -> Result<(String, OwnedMutexGuard<()>)> {
        let id = self.services.store.transact(move |tx| graphs::resolve(tx, &wanted)).await?;
        let turn = {
            let mut turns = self.turns.lock();
            turns.retain(|_, turn| turn.strong_count() > 0);
            let turn = turns.get(&id).and_then(Weak::upgrade).unwrap_or_default();
            turns.insert(id.clone(), Arc::downgrade(&turn));
            turn
        };
        Ok((id, turn.lock_owned().await))
    }
}
