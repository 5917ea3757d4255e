//! Autoruns and scheduled continues: stored, and kept once.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::graph::{Continuation, GraphStatus, GraphSummary, LogKind, RunGraph};
use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::{Triggers, alarm, graph_at_rest, has_started_since, is_busy, or_warn, warn};
use crate::graph::{Course, Launch, Resumption, graphs, log, view};
use crate::process;

/// A graph has at most one appointment for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    Autorun,
    Continue,
}

impl Purpose {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Autorun => "autorun",
            Self::Continue => "scheduled continue",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Appointment {
    pub graph_id: String,
    pub purpose: Purpose,
    pub due: Timestamp,
    pub action: Option<Continuation>,
    /// For an autorun, how to launch the graph, if a person has said.
    #[serde(default)]
    pub run: Option<RunGraph>,
    /// Set while its graph is being launched, so that the next daemon can tell whether it was.
    pub tried_at: Option<Timestamp>,
    /// It has found the folder taken, and the log says so.
    pub has_waited: bool,
}

/// What to do about an appointment whose time has come.
enum Step {
    Wait,
    Drop(String),
    Run(Box<Course>),
    Launch(Box<RunGraph>),
    Resume,
}

impl Triggers {
    pub(super) async fn keep_appointments(self: Arc<Self>) {
        let mut events = self.services.events.subscribe();
        loop {
            let next = or_warn("keeping appointments", self.keep_those_due().await);
            tokio::select! {
                () = graph_at_rest(&mut events) => {}
                () = self.rescheduled.notified() => {}
                () = alarm(next) => {}
            }
        }
    }

    /// Gives the time of the next.
    async fn keep_those_due(&self) -> Result<Option<Timestamp>> {
        let (now, all) = (Timestamp::now(), self.services.store.transact(|tx| all(tx)).await?);
        let (due, later): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.due <= now);
        for appointment in due {
            or_warn("keeping an appointment", self.keep(appointment).await);
        }
        Ok(later.iter().map(|appointment| appointment.due).min())
    }

    async fn keep(&self, appointment: Appointment) -> Result<()> {
        let Appointment { graph_id, purpose, action, .. } = appointment.clone();
        let (store, key) = (&self.services.store, (graph_id.clone(), purpose));
        let asked = appointment.clone();
        let step = store.transact(move |tx| begin(tx, &asked)).await?;
        let given = self.environments.lock().get(&key).cloned();
        let env = async || match given {
            Some(env) => env,
            None => process::login_environment().await,
        };
        let outcome = match step {
            Step::Wait => return Ok(()),
            Step::Drop(why) => Err(anyhow::Error::msg(why)),
            Step::Run(course) => {
                let launch = Launch { course: *course, ..Launch::default() };
                self.engine.run(graph_id.clone(), launch, env().await).await
            }
            Step::Launch(run) => {
                self.sandboxes.clone().start_graph(*run, env().await).await.map(drop)
            }
            Step::Resume => {
                let how = match action {
                    Some(Continuation::RetryCurrentNode) => Resumption::RetryNode,
                    Some(Continuation::SkipNextSpec) => Resumption::SkipSpec,
                    _ => Resumption::Onward,
                };
                self.engine.resume(graph_id.clone(), how, env().await).await
            }
        };
        let noun = purpose.noun();
        if let Some(refusal) = outcome.as_ref().err().filter(|refusal| is_busy(refusal)) {
            let news = (!appointment.has_waited).then(|| format!("The {noun} waits: {refusal:#}."));
            let waiting = Appointment { tried_at: None, has_waited: true, ..appointment };
            store.transact(move |tx| update(tx, &waiting)).await?;
            // Telling of every retry would wake this very task again.
            let Some(news) = news else { return Ok(()) };
            return self.change(&graph_id, |db, id| warn(db, id, news)).await;
        }
        let change = self.change(&graph_id, move |db, id| {
            if stands(db, &appointment)? {
                cancel(db, id, purpose)?;
            }
            outcome.or_else(|why| warn(db, id, format!("The {noun} did nothing: {why:#}.")))
        });
        change.await
    }
}

fn begin(db: &Connection, appointment: &Appointment) -> Result<Step> {
    let Appointment { graph_id, purpose, due, tried_at, .. } = appointment;
    if !stands(db, appointment)? {
        return Ok(Step::Wait);
    }
    if has_started_since(db, graph_id, *tried_at)? {
        return cancel(db, graph_id, *purpose).map(|_| Step::Wait);
    }
    let GraphSummary { status, blocked, pause_pending, .. } = view::summary(db, graph_id)?;
    let graph = graphs::get(db, graph_id)?;
    let resets = log::latest(db, graph_id, &[LogKind::GraphReset], 1)?;
    let step = match (purpose, status) {
        _ if graph.archived => Step::Drop("the graph is archived".into()),
        // It waited out a pause, and whoever reset the graph does not expect it to start.
        _ if resets.iter().any(|reset| reset.created_at > *due) => {
            Step::Drop("the graph was reset after its time".into())
        }
        _ if let Some(run) = &appointment.run => match status {
            GraphStatus::Running | GraphStatus::Paused => {
                Step::Drop(format!("the graph's status is {status}"))
            }
            _ => Step::Launch(run.clone().into()),
        },
        (_, GraphStatus::Failed) | (Purpose::Continue, GraphStatus::Paused) => Step::Resume,
        (Purpose::Autorun, GraphStatus::Paused)
            if !blocked && !was_asked_to_pause(db, graph_id)? =>
        {
            Step::Resume
        }
        (Purpose::Autorun, GraphStatus::Draft) => {
            let Course { queue_id, workdir, .. } = graph.course;
            Step::Run(Box::new(Course { queue_id, workdir, ..Course::default() }))
        }
        (Purpose::Autorun, GraphStatus::Running | GraphStatus::Paused) => Step::Wait,
        (Purpose::Continue, GraphStatus::Running) if pause_pending => Step::Wait,
        (_, status) => Step::Drop(format!("the graph's status is {status}")),
    };
    if matches!(step, Step::Run(_) | Step::Launch(_) | Step::Resume) {
        update(db, &Appointment { tried_at: Some(Timestamp::now()), ..appointment.clone() })?;
    }
    Ok(step)
}

/// If not, a pause is what a stop of the daemon left.
fn was_asked_to_pause(db: &Connection, graph_id: &str) -> Result<bool> {
    use LogKind::{GraphResumed, GraphStarted, PauseCancelled, PauseRequested};
    let kinds = [GraphStarted, GraphResumed, PauseRequested, PauseCancelled];
    Ok(log::latest(db, graph_id, &kinds, 1)?.iter().any(|entry| entry.kind == PauseRequested))
}

/// It has been neither cancelled nor moved since it was read.
fn stands(db: &Connection, appointment: &Appointment) -> Result<bool> {
    let Appointment { graph_id, purpose, due, .. } = appointment;
    Ok(all(db)?.iter().any(|it| (&it.graph_id, &it.purpose, &it.due) == (graph_id, purpose, due)))
}

fn update(db: &Connection, appointment: &Appointment) -> Result<()> {
    if stands(db, appointment)? { make(db, appointment) } else { Ok(()) }
}

pub fn all(db: &Connection) -> Result<Vec<Appointment>> {
    db.prepare_cached("SELECT appointment FROM appointments")?
        .query_and_then([], |row| Ok(serde_json::from_value(row.get(0)?)?))?
        .collect()
}

pub fn make(db: &Connection, appointment: &Appointment) -> Result<()> {
    let Appointment { graph_id, purpose, .. } = appointment;
    let row = params![graph_id, purpose.noun(), serde_json::to_value(appointment)?];
    db.execute("INSERT OR REPLACE INTO appointments VALUES (?, ?, ?)", row)?;
    show_earliest(db, graph_id)
}

/// Tells whether there was one.
pub fn cancel(db: &Connection, graph_id: &str, purpose: Purpose) -> Result<bool> {
    let delete = "DELETE FROM appointments WHERE graph_id = ? AND purpose = ?";
    let count = db.execute(delete, [graph_id, purpose.noun()])?;
    show_earliest(db, graph_id).map(|()| count > 0)
}

fn show_earliest(db: &Connection, graph_id: &str) -> Result<()> {
    let own = all(db)?.into_iter().filter(|appointment| appointment.graph_id == graph_id);
    let first = own.min_by_key(|appointment| appointment.due);
    let launches = first.as_ref().is_some_and(|first| first.run.is_some());
    graphs::set_autorun_at(db, graph_id, first.map(|first| first.due), launches)
}
