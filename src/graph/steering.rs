//! Steering one spec by hand, whether or not its graph is running. Every id is a whole one.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use canopy_protocol::Error;
use canopy_protocol::graph::{GraphStatus, LogKind, SpecStatus};
use rusqlite::{Connection, Transaction};
use serde_json::{Value, json};

use super::directed::{direct, skip};
use super::driver::{Order, Steering};
use super::engine::Going;
use super::machine::Effect;
use super::store::flights::{self, Flight};
use super::store::graphs::{self, Record};
use super::store::log::{self, Line};
use super::store::parked::{self, Comeback, SetAside};
use super::store::{lanes, stopping};
use super::workspace::make_worktree;
use super::{Engine, Resumption};
use crate::backlog::{notes, queue, spec};
use crate::process::Environment;

const MAX_HINT_BYTES: usize = 64 << 10;

impl Engine {
    /// Sends a spec to its implementer with a hint: a parked one with its work, one in flight as it
    /// is, and one that has landed for a further commit. A stopped graph goes on.
    pub async fn send_back(
        self: &Arc<Self>,
        graph_id: &str,
        spec_id: &str,
        hint: Option<String>,
        env: Environment,
    ) -> Result<()> {
        let (hint, wanted) = (checked_hint(hint)?, spec_id.to_owned());
        let change =
            move |db: &Connection, graph: &Record| send_back(db, graph, &wanted, hint.as_deref());
        self.steer(graph_id, spec_id, Some(env), change).await
    }

    /// Does to one spec what `resume` does to the current one.
    pub async fn resume_spec(
        self: &Arc<Self>,
        graph_id: &str,
        spec_id: &str,
        how: Resumption,
        env: Environment,
    ) -> Result<()> {
        let wanted = spec_id.to_owned();
        let change = move |db: &Connection, graph: &Record| match &how {
            Resumption::From { node } => direct(db, graph, node, &wanted),
            Resumption::SkipSpec => {
                let spec = spec::get(db, &wanted)?;
                let refusal = format!("`{}` is already {}", spec.name, spec.status);
                ensure!(!spec.is_done(), Error::bad_request(refusal));
                skip(db, graph, &wanted, "skipped")
            }
            Resumption::Onward | Resumption::RetryNode => retry_node(db, graph, &wanted),
        };
        self.steer(graph_id, spec_id, Some(env), change).await
    }

    /// Stops the spec's lane if it is at work, and makes the change. With `env`, a graph that has
    /// stopped goes on.
    pub(super) async fn steer(
        self: &Arc<Self>,
        graph_id: &str,
        spec_id: &str,
        env: Option<Environment>,
        change: impl Fn(&Connection, &Record) -> Result<()> + Send + Sync + 'static,
    ) -> Result<()> {
        let wanted = spec_id.to_owned();
        let change = Arc::new(move |db: &Connection, graph: &Record| {
            change(db, graph)?;
            flights::unblock(db, &graph.id, Some(&wanted))?;
            match graph.status {
                GraphStatus::Running => stopping::clear_if_for(db, &graph.id, &wanted),
                _ => Ok(()),
            }
        });
        let steering = Steering { spec_id: spec_id.into(), change: change.clone() };
        if let Some(answer) = self.ask(graph_id, |answer| Order::Steer(steering, answer)).await {
            return answer;
        }
        let id = graph_id.to_owned();
        let arrange = move |tx: &Transaction| {
            let graph = graphs::get(tx, &id)?;
            graph.refuse_if_running()?;
            change(tx, &graph).map(|()| id)
        };
        let Some(env) = env else {
            return self.announce(&self.services.store.transact(arrange).await?).await;
        };
        let id = graph_id.to_owned();
        let graph = self.services.store.transact(move |tx| graphs::get(tx, &id)).await?;
        self.reopen(&graph, &env).await?;
        self.begin(env, Going::ForOneSpec, Vec::new(), arrange).await.map(drop)
    }

    /// A graph's worktree is removed when it completes, and more work may come after that.
    pub(super) async fn reopen(&self, graph: &Record, env: &Environment) -> Result<()> {
        match graph.status {
            GraphStatus::Completed => make_worktree(graph, env).await,
            _ => Ok(()),
        }
    }
}

pub fn checked_hint(hint: Option<String>) -> Result<Option<String>, Error> {
    match hint.map(|hint| hint.trim().to_owned()).filter(|hint| !hint.is_empty()) {
        Some(hint) if hint.len() > MAX_HINT_BYTES => {
            Err(Error::too_large("a hint may hold 64 KiB; put more than that in the spec"))
        }
        hint => Ok(hint),
    }
}

fn send_back(db: &Connection, graph: &Record, spec_id: &str, hint: Option<&str>) -> Result<()> {
    let (spec, shape) = (spec::get(db, spec_id)?, graph.shape_for(spec_id)?);
    let has_landed = spec.status == SpecStatus::Completed;
    ensure!(
        hint.is_some() || !has_landed,
        Error::bad_request(format!(
            "`{}` is completed; give a hint that says what is to change",
            spec.name
        ))
    );
    let situation = match has_landed {
        true => "This task is done and committed, and a person asks for a further change.",
        false => "A person has sent this task back to you. The work done so far is in the files.",
    };
    let members = queue::summaries(db, graph.queue_id())?;
    let failure = members.into_iter().find(|it| it.id == spec_id).and_then(|it| it.blocker);
    let mut feedback = json!({"summary": situation, "hint": hint, "last_failure": failure});
    if let Value::Object(keys) = &mut feedback {
        keys.retain(|_, value| !value.is_null());
    }
    if let Some(mut flight) = flights::of_spec(db, &graph.id, spec_id)? {
        flights::refuse_if_held(db, &graph.id, &flight)?;
        flights::ground(db, &graph.id, &mut flight)?;
        flight.machine.redirect(&flight.machine.implementer(&shape), Some(feedback));
        if graph.worktree().is_some() && flight.arrival.is_none() {
            flight.pending.extend(flight.machine.uncommit().map(|onto| Effect::Fold { onto }));
        }
        flights::save(db, &graph.id, &flight)?;
    } else {
        let mut aside = set_aside(db, graph, spec_id)?;
        aside.machine.redirect(&aside.machine.implementer(&shape), Some(feedback));
        call_back(db, graph, spec_id, aside, Comeback::OnTip)?;
    }
    if let Some(hint) = hint {
        notes::write(db, spec_id, notes::HINT, &format!("{hint:.0$}", notes::MAX_NOTE_CHARS))?;
    }
    spec::set_attempts(db, spec_id, 0)?;
    let said = hint.and_then(|hint| hint.lines().next()).map(|line| format!(": {line:.200}"));
    let message = format!("sent back by hand{}", said.unwrap_or_default());
    log::append(db, &graph.id, Line::of_spec(LogKind::SpecRetried, spec_id, message))
}

/// As it was parked, or else with nothing but its conversations.
pub fn set_aside(db: &Connection, graph: &Record, spec_id: &str) -> Result<SetAside> {
    if let Some(aside) = parked::get(db, &graph.id, spec_id)? {
        return Ok(aside);
    }
    let lane = lanes::last_of(db, &graph.id, spec_id)?.unwrap_or(1);
    let mut flight = Flight::new(lane, Some(spec_id.into()), graph.shape_for(spec_id)?.entry()?);
    flight.warm_from(db, &graph.id, spec_id)?;
    Ok(SetAside { lane, machine: flight.machine, saved: None, comeback: None })
}

/// Has a lane take the spec up where `aside` stands.
pub fn call_back(
    db: &Connection,
    graph: &Record,
    spec_id: &str,
    aside: SetAside,
    comeback: Comeback,
) -> Result<()> {
    parked::put(db, &graph.id, spec_id, &SetAside { comeback: Some(comeback), ..aside })?;
    spec::set_status(db, spec_id, SpecStatus::Pending, None)
}

pub fn retry_node(db: &Connection, graph: &Record, spec_id: &str) -> Result<()> {
    if let Some(mut flight) = flights::of_spec(db, &graph.id, spec_id)? {
        flights::refuse_if_held(db, &graph.id, &flight)?;
        if flight.machine.is_stopped() {
            flight.machine.retry();
            flight.pending.retain(|effect| matches!(effect, Effect::Fold { .. }));
            flights::save(db, &graph.id, &flight)?;
        }
    } else if let Some(mut aside) = parked::get(db, &graph.id, spec_id)? {
        aside.machine.retry();
        call_back(db, graph, spec_id, aside, Comeback::OnOwnBase)?;
    } else {
        let name = spec::get(db, spec_id)?.name;
        bail!(Error::bad_request(format!(
            "`{name}` has not stopped at a node, so there is none to retry"
        )));
    }
    spec::set_attempts(db, spec_id, 0)
}
