//! The firings that wait for their graph, and their launch.

use std::path::{Path, PathBuf};

use anyhow::Result;
use canopy_protocol::graph::{GraphStatus, GraphSummary, LogKind};
use canopy_protocol::trigger::WatchEvent;
use jiff::Timestamp;
use rusqlite::{Connection, Row, params};
use serde_json::json;

use super::{Triggers, background, has_started_since, is_busy, warn};
use crate::backlog::queue;
use crate::graph::log::{self, Line};
use crate::graph::{Course, Firing, Launch, graphs, view};
use crate::process;

const CRON: &str = "cron";

#[derive(Clone)]
struct Waiting {
    id: i64,
    graph_id: String,
    firing: Firing,
    logged: bool,
    tried_at: Option<Timestamp>,
}

impl Waiting {
    fn from_row(row: &Row) -> Result<Self> {
        let path = Some(row.get::<_, String>("path")?).filter(|path| !path.is_empty());
        Ok(Self {
            id: row.get("id")?,
            graph_id: row.get("graph_id")?,
            firing: Firing {
                event: row.get("event")?,
                path: path.map(PathBuf::from),
                others: Vec::new(),
                retries: row.get("retries")?,
                round: row.get("round")?,
            },
            logged: row.get("logged")?,
            tried_at: row.get("tried_at")?,
        })
    }

    /// The file that arrived has gone again, as when an earlier run took the whole folder.
    fn is_moot(&self) -> bool {
        matches!(self.firing.event.parse(), Ok(WatchEvent::Create | WatchEvent::Modify))
            && self.firing.path.as_deref().is_some_and(|path| !Path::exists(path))
    }
}

impl Triggers {
    /// Launches each idle graph on its oldest firing.
    pub(super) async fn fire_waiting(&self) -> Result<()> {
        for (waiting, is_background) in self.services.store.transact(|tx| ready(tx)).await? {
            if is_background {
                self.fire_background(&waiting.graph_id, None).await?;
                continue;
            }
            let launched = self.launch(waiting.clone()).await;
            let (graph_id, is_news) = (waiting.graph_id.clone(), !waiting.logged);
            let stays = launched.as_ref().is_err_and(is_busy);
            self.services.store.transact(move |tx| conclude(tx, &waiting, launched)).await?;
            // Telling of every retry would wake this very task again.
            if is_news || !stays {
                self.engine.announce(&graph_id).await?;
            }
        }
        Ok(())
    }

    async fn launch(&self, waiting: Waiting) -> Result<()> {
        let env = process::login_environment().await;
        let graph_id = waiting.graph_id.clone();
        let course = self.services.store.transact(move |tx| begin(tx, waiting)).await?;
        self.engine.run(graph_id, Launch { course, ..Launch::default() }, env).await
    }
}

/// Drops the firings that are spent, and gives the oldest of each graph that can take one, with
/// whether that is a background agent.
fn ready(db: &Connection) -> Result<Vec<(Waiting, bool)>> {
    let mut oldest = db.prepare_cached(
        "SELECT * FROM firings WHERE id IN (
             SELECT min(id) FROM firings WHERE NOT held AND due <= ? GROUP BY graph_id
         ) ORDER BY id",
    )?;
    loop {
        let rows = oldest.query_and_then([Timestamp::now().as_millisecond()], Waiting::from_row)?;
        let rows: Vec<_> = rows.collect::<Result<_>>()?;
        let (mut ready, mut has_dropped) = (Vec::new(), false);
        for waiting in rows {
            let graph_id = &waiting.graph_id;
            let graph = view::summary(db, graph_id)?;
            let has_started = has_started_since(db, graph_id, waiting.tried_at)?;
            let is_ignored = waiting.firing.event == CRON && is_under_way(&graph) && !has_started;
            if is_ignored && graph.background {
                background::pass_over(db, graph_id, 1, "A slot came while it ran.")?;
            }
            let is_idle = is_idle(db, graph_id)?;
            if is_ignored || has_started || (is_idle && waiting.is_moot()) {
                remove(db, waiting.id)?;
                has_dropped = true;
            } else if is_idle {
                ready.push((waiting, graph.background));
            }
        }
        if !has_dropped {
            return Ok(ready);
        }
    }
}

/// All that are due as one firing, marked as being launched.
pub fn take_all(db: &Connection, graph_id: &str) -> Result<Option<Firing>> {
    let now = Timestamp::now();
    let mut taking = db.prepare_cached(
        "UPDATE firings SET tried_at = ? WHERE graph_id = ? AND NOT held AND due <= ? RETURNING *",
    )?;
    let rows =
        taking.query_and_then(params![now, graph_id, now.as_millisecond()], Waiting::from_row);
    let mut rows: Vec<_> = rows?.collect::<Result<_>>()?;
    rows.sort_by_key(|waiting| waiting.id);
    let mut firings = rows.into_iter().filter(|it| !it.is_moot()).map(|it| it.firing);
    Ok(firings.next().map(|first| Firing { others: firings.collect(), ..first }))
}

/// Removes the retries that wait, and gives those that are of files.
pub fn take_retries(db: &Connection, graph_id: &str) -> Result<Vec<Firing>> {
    let mut taking =
        db.prepare_cached("DELETE FROM firings WHERE graph_id = ? AND retries > 0 RETURNING *")?;
    let rows: Vec<_> =
        taking.query_and_then([graph_id], Waiting::from_row)?.collect::<Result<_>>()?;
    Ok(rows.into_iter().map(|waiting| waiting.firing).filter(|it| it.path.is_some()).collect())
}

pub fn holds_back(db: &Connection, graph_id: &str) -> Result<bool> {
    Ok(db
        .prepare_cached("SELECT 1 FROM firings WHERE graph_id = ? AND held")?
        .exists([graph_id])?)
}

pub fn remove_taken(db: &Connection, graph_id: &str) -> Result<()> {
    db.execute("DELETE FROM firings WHERE graph_id = ? AND tried_at IS NOT NULL", [graph_id])?;
    Ok(())
}

fn begin(db: &Connection, waiting: Waiting) -> Result<Course> {
    let Waiting { id, graph_id, firing, logged, .. } = waiting;
    let graph = graphs::get(db, &graph_id)?;
    // It may have been started, or started and paused, while the login shell was asked.
    anyhow::ensure!(
        !is_under_way(&view::summary(db, &graph_id)?),
        canopy_protocol::Error::busy(format!("`{}` is {}", graph.name(), graph.status))
    );
    let trigger = graph.definition.document.trigger.as_ref();
    let queue = trigger.and_then(|trigger| trigger.queue.as_deref());
    let queue_id = queue.map(|queue| queue::resolve(db, queue)).transpose()?;
    if !logged {
        let cause = match (&firing.path, trigger.and_then(|it| it.schedule.as_deref())) {
            (Some(path), _) => path.display().to_string(),
            (None, schedule) => schedule.unwrap_or_default().into(),
        };
        let payload =
            Some(json!({"event": firing.event, "path": firing.path, "round": firing.round}));
        let line = Line::new(LogKind::TriggerFired, format!("{} {cause}", firing.event));
        log::append(db, &graph_id, Line { payload, ..line })?;
    }
    db.execute("UPDATE firings SET tried_at = ? WHERE id = ?", params![Timestamp::now(), id])?;
    Ok(Course { queue_id, firing: Some(firing), ..Course::default() })
}

fn conclude(db: &Connection, waiting: &Waiting, launched: Result<()>) -> Result<()> {
    let Waiting { id, graph_id, firing, logged, .. } = waiting;
    let Err(refusal) = launched else { return remove(db, *id) };
    let stays = is_busy(&refusal);
    db.execute("UPDATE firings SET tried_at = NULL, logged = ? WHERE id = ?", params![stays, id])?;
    let message = match (stays, &firing.path) {
        (true, _) if *logged => return Ok(()),
        (true, _) => format!("The trigger waits its turn: {refusal:#}."),
        (false, None) => {
            remove(db, *id)?;
            format!("The schedule could not start the graph: {refusal:#}.")
        }
        (false, Some(path)) => {
            set_held(db, graph_id, true)?;
            let then = "It is tried again when a watched file next changes";
            format!("{} could not start the graph: {refusal:#}. {then}.", path.display())
        }
    };
    warn(db, graph_id, message)
}

/// A background agent that has stopped has nothing to continue.
fn is_under_way(graph: &GraphSummary) -> bool {
    graph.status == GraphStatus::Running
        || (graph.status == GraphStatus::Paused && !graph.background)
}

/// It is in no run, and the hooks of the last have ended.
pub fn is_idle(db: &Connection, graph_id: &str) -> Result<bool> {
    let graph = view::summary(db, graph_id)?;
    Ok(!is_under_way(&graph) && !graph.hooks_pending)
}

/// It takes the place of a retry that waits.
pub fn add_slot(db: &Connection, graph_id: &str) -> Result<()> {
    let insert = "INSERT INTO firings (graph_id, event, path, round, held) VALUES (?, ?, '', 0, 0)
                  ON CONFLICT DO UPDATE SET due = 0, retries = 0";
    db.prepare_cached(insert)?.execute([graph_id, CRON])?;
    Ok(())
}

/// A file that already waits keeps its place, and a new one that is then edited is still new.
pub fn add_file(
    db: &Connection,
    graph_id: &str,
    event: WatchEvent,
    path: &str,
    round: u64,
    held: bool,
) -> Result<()> {
    db.prepare_cached(
        "INSERT INTO firings (graph_id, event, path, round, held) VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT DO UPDATE SET round = min(round, ?4), held = held AND ?5,
             due = 0, retries = 0,
             event = iif(event = 'create' AND ?2 = 'modify', event, ?2)",
    )?
    .execute(params![graph_id, event.as_str(), path, i64::try_from(round)?, held])?;
    Ok(())
}

/// A newer firing of the same file or schedule stands.
pub fn add_later(db: &Connection, graph_id: &str, firing: &Firing, due: Timestamp) -> Result<()> {
    let path = firing.path.as_deref().unwrap_or(Path::new("")).to_string_lossy();
    db.prepare_cached(
        "INSERT INTO firings (graph_id, event, path, round, held, due, retries)
         VALUES (?, ?, ?, 0, 0, ?, ?) ON CONFLICT DO NOTHING",
    )?
    .execute(params![graph_id, firing.event, path, due.as_millisecond(), firing.retries])?;
    Ok(())
}

/// When the next retry or one-off firing after `now` is due.
pub fn next_due(db: &Connection, graph_id: &str, now: Timestamp) -> Result<Option<Timestamp>> {
    let mut query =
        db.prepare_cached("SELECT min(due) FROM firings WHERE graph_id = ? AND due > ?")?;
    let due: Option<i64> =
        query.query_row(params![graph_id, now.as_millisecond()], |row| row.get(0))?;
    Ok(due.map(Timestamp::from_millisecond).transpose()?)
}

pub fn others_waiting(db: &Connection, graph_id: &str, path: &str) -> Result<u32> {
    let count = "SELECT count(*) FROM firings WHERE graph_id = ? AND path != ?";
    Ok(db.prepare_cached(count)?.query_row([graph_id, path], |row| row.get(0))?)
}

pub fn set_held(db: &Connection, graph_id: &str, held: bool) -> Result<()> {
    db.prepare_cached("UPDATE firings SET held = ?1 WHERE graph_id = ?2 AND held != ?1")?
        .execute(params![held, graph_id])?;
    Ok(())
}

fn remove(db: &Connection, id: i64) -> Result<()> {
    db.prepare_cached("DELETE FROM firings WHERE id = ?")?.execute([id])?;
    Ok(())
}
