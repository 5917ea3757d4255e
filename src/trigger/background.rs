//! The firings of background agents. All that waits makes one run, and a failure is booked again.

use anyhow::Result;
use canopy_protocol::graph::{GraphStatus, LogKind};
use jiff::Timestamp;
use rusqlite::Connection;
use serde_json::json;

use super::{Triggers, arming, firings};
use crate::graph::background::{MANUAL, prompt, settle};
use crate::graph::graphs::{self, Record};
use crate::graph::log::{self, Line};
use crate::graph::{Course, Firing, Launch};
use crate::process;
use crate::schedule::local;

/// `due` is in milliseconds since 1970.
pub const SCHEMA: &str = "
ALTER TABLE firings ADD COLUMN due INTEGER NOT NULL DEFAULT 0;
ALTER TABLE firings ADD COLUMN retries INTEGER NOT NULL DEFAULT 0;";

impl Triggers {
    /// Runs it on this firing, or else on all that wait. A refusal is its run's failure.
    pub async fn fire_background(&self, id: &str, asked: Option<Firing>) -> Result<()> {
        let _alone = self.firing_background.lock().await;
        let (store, graph_id) = (&self.services.store, id.to_owned());
        let begun = store.transact(move |db| begin(db, &graph_id, asked)).await?;
        let Some((graph, firing)) = begun else { return Ok(()) };
        let (settings, fired) = (self.services.config.current(), firing.clone());
        let outcome = match graph.definition.background.as_ref().and_then(|it| it.session.as_ref())
        {
            Some(session) => self.send(&graph, session, firing).await,
            None => {
                let course = Course { firing: Some(firing), ..Course::default() };
                let launch = Launch { course, ..Launch::default() };
                self.engine.run(id.into(), launch, process::login_environment().await).await
            }
        };
        let change = self.change(id, move |db, id| {
            firings::remove_taken(db, id)?;
            outcome.or_else(|why| settle(db, id, &settings, fired, Err(format!("{why:#}"))))
        });
        change.await
    }

    /// On the firing that it failed on, with a fresh count of retries.
    pub async fn fire_again(&self, id: &str) -> Result<()> {
        let graph_id = id.to_owned();
        let graph = self.services.store.transact(move |db| graphs::get(db, &graph_id)).await?;
        let firing = Firing { retries: 0, ..graph.course.firing.unwrap_or_default() };
        self.fire_background(id, Some(firing)).await
    }

    async fn send(&self, graph: &Record, session: &str, firing: Firing) -> Result<()> {
        let text = prompt(&self.services.home, graph, &firing);
        let (id, settings) = (graph.id.clone(), self.services.config.current());
        let mut done = format!("left for `{session}`");
        let note = move |db: &Connection, replaces: bool| {
            done.extend(replaces.then_some(", in place of the prompt that still waited"));
            firings::remove_taken(db, &id)?;
            settle(db, &id, &settings, firing, Ok(done))
        };
        self.sessions.replace_prompt(session, graph.id.clone(), &text, note).await
    }
}

fn begin(db: &Connection, id: &str, asked: Option<Firing>) -> Result<Option<(Record, Firing)>> {
    let graph = graphs::get(db, id)?;
    if graph.status == GraphStatus::Running {
        let refusal = format!("`{}` is running; wait for it, or stop it", graph.name());
        return asked.map_or(Ok(None), |_| Err(canopy_protocol::Error::busy(refusal).into()));
    }
    // This firing is about to take the place of the last one's in the graph's course.
    book_retry(db, &graph)?;
    let firing = match asked {
        // It does the work of the retries, which would otherwise do that again.
        Some(asked) if asked.event == MANUAL => {
            Some(Firing { others: firings::take_retries(db, id)?, ..asked })
        }
        Some(asked) => Some(asked),
        None => firings::take_all(db, id)?,
    };
    let Some(firing) = firing else { return firings::remove_taken(db, id).map(|()| None) };
    let paths = Vec::from_iter(firing.each().filter_map(|it| it.path.as_ref()));
    let payload = json!({
        "event": firing.event, "path": paths.first(), "files": paths.len(), "retry": firing.retries,
        "round": firing.each().map(|it| it.round).max(),
    });
    let line = Line::new(LogKind::TriggerFired, &firing.event);
    log::append(db, id, Line { payload: Some(payload), ..line })?;
    Ok(Some((graph, firing)))
}

/// When its last failure asks to be tried again, if that is not booked yet.
pub fn unbooked_retry(db: &Connection, graph: &Record) -> Result<Option<Timestamp>> {
    if graph.status != GraphStatus::Failed || arming::stored(db, &graph.id)?.is_none() {
        return Ok(None);
    }
    let kinds = [LogKind::GraphFailed, LogKind::AutorunScheduled];
    let last = log::latest(db, &graph.id, &kinds, 1)?.pop().and_then(|entry| entry.payload);
    Ok(last.and_then(|payload| payload["retry_at"].as_str()?.parse().ok()))
}

pub(super) fn book_retry(db: &Connection, graph: &Record) -> Result<()> {
    let (Some(due), Some(firing)) = (unbooked_retry(db, graph)?, &graph.course.firing) else {
        return Ok(());
    };
    for part in firing.each() {
        firings::add_later(
            db,
            &graph.id,
            &Firing { retries: firing.retries + 1, ..part.clone() },
            due,
        )?;
    }
    let message = format!("it is tried again at {}", local(due));
    log::append(db, &graph.id, Line::new(LogKind::AutorunScheduled, message))
}

pub(super) fn pass_over(db: &Connection, id: &str, count: usize, why: &str) -> Result<()> {
    let payload = Some(json!({"passed_over": count}));
    log::append(db, id, Line { payload, ..Line::new(LogKind::Note, why) })
}
