//! Keeps a timer or a watch for each trigger that is in force.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use canopy_protocol::graph::LogKind;
use canopy_protocol::trigger::{Trigger, TriggerKind};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, OptionalExtension, params};
use tokio::sync::mpsc;

use super::{
    Triggers, alarm, arrivals, background, firings, graph_at_rest, or_warn, warn, whole_path,
};
use crate::file_watch::{Change, FileWatch, Request};
use crate::graph::graphs::{self, Record};
use crate::graph::{Firing, log, view};
use crate::schedule::Cron;

const DEFAULT_DEBOUNCE_SECONDS: f64 = 2.0;
/// A new watch also sees what was written between the edit that made it and its start.
const LONGEST_START: SignedDuration = SignedDuration::from_secs(5);

#[derive(Default)]
struct Armed {
    /// When a slot is due, or a trigger comes into force or expires.
    next_look: Option<Timestamp>,
    /// By graph, each with the time up to which it has seen what was written.
    watches: HashMap<String, (Watched, Timestamp)>,
}

#[derive(Clone, PartialEq)]
struct Watched {
    path: PathBuf,
    recursive: bool,
    debounce: Duration,
}

type Heard = (String, Watched, Result<Vec<Change>>);

impl Triggers {
    pub(super) async fn follow_triggers(self: Arc<Self>) {
        let mut events = self.services.events.subscribe();
        let (sender, mut heard) = mpsc::unbounded_channel::<Heard>();
        let mut watches: HashMap<String, (Watched, FileWatch)> = HashMap::new();
        loop {
            let armed = self.services.store.transact(|tx| arm(tx, Timestamp::now())).await;
            let Armed { next_look, watches: wanted } = or_warn("arming triggers", armed);
            watches.retain(|id, (watched, _)| wanted.get(id).is_some_and(|it| it.0 == *watched));
            for (id, (watched, since)) in wanted {
                if let Entry::Vacant(place) = watches.entry(id.clone()) {
                    or_warn("starting a watch", self.forget_fault(&id).await);
                    place.insert((watched.clone(), self.watch(id, watched, since, sender.clone())));
                }
            }
            or_warn("firing triggers", self.fire_waiting().await);
            tokio::select! {
                () = graph_at_rest(&mut events) => {}
                () = alarm(next_look) => {}
                Some((id, watched, changes)) = heard.recv() => {
                    if watches.get(&id).is_some_and(|(current, _)| *current == watched) {
                        or_warn("noting a change", self.hear(&id, watched, changes).await);
                    }
                }
            }
        }
    }

    async fn forget_fault(&self, id: &str) -> Result<()> {
        let key = id.to_owned();
        let had_one = self.services.store.transact(move |db| set_fault(db, &key, None)).await?;
        if had_one { self.engine.announce(id).await } else { Ok(()) }
    }

    fn watch(
        &self,
        id: String,
        watched: Watched,
        since: Timestamp,
        sender: mpsc::UnboundedSender<Heard>,
    ) -> FileWatch {
        let Watched { path, recursive, debounce } = watched.clone();
        // Noting a change writes to the database, which must not be the next change.
        let ignored = self.services.home.path().to_owned();
        FileWatch::start(Request { path, recursive, debounce, since, ignored }, move |changes| {
            let _ = sender.send((id.clone(), watched.clone(), changes));
        })
    }

    async fn hear(&self, id: &str, watched: Watched, changes: Result<Vec<Change>>) -> Result<()> {
        let (sessions, key) = (&self.sessions, id.to_owned());
        let graph = self.services.store.transact(move |db| graphs::get(db, &key)).await?;
        let session = graph.definition.background.and_then(|orders| orders.session);
        let is_in_turn = |change: &Change| {
            session.as_ref().is_some_and(|it| sessions.was_answering(it, id, change.written))
        };
        let in_turn = Vec::from_iter(changes.iter().flatten().map(is_in_turn));
        let change = self.change(id, move |db, id| match changes {
            Ok(changes) => {
                let (source, mark) = stored(db, id)?.context("the trigger is gone")?;
                let seen = changes.iter().map(|change| change.written).fold(mark, Timestamp::max);
                store(db, id, &source, seen)?;
                arrivals::take(db, &graphs::get(db, id)?, &changes, &in_turn)
            }
            Err(cause) => {
                let path = watched.path.display();
                let hint = "change the trigger, or mend that and run `canopy daemon restart`";
                let cause = format!("{cause:#}");
                let fault = format!("{path} is not being watched: {cause:.300}; {hint}.");
                set_fault(db, id, Some(&fault))?;
                warn(db, id, fault)
            }
        });
        change.await
    }
}

/// The trigger that starts a graph by itself, now or from its `enable_at` on.
pub fn in_force(graph: &Record, now: Timestamp) -> Option<&Trigger> {
    let document = &graph.definition.document;
    (document.trigger.as_ref())
        .filter(|trigger| trigger.kind != TriggerKind::Manual && !graph.archived)
        .filter(|_| graph.is_enabled())
        .filter(|_| document.expires_at.is_none_or(|end| now < end))
}

/// Brings the stored triggers into line with the graphs, and makes a firing of each due slot.
fn arm(db: &Connection, now: Timestamp) -> Result<Armed> {
    let (mut armed, mut looks) = (Armed::default(), Vec::new());
    for graph in graphs::with_background(db)? {
        let document = &graph.definition.document;
        let once = graph.definition.background.as_ref().and_then(|orders| orders.at);
        if let Some(trigger) = in_force(&graph, now) {
            looks.extend(document.expires_at);
            if let Some(schedule) = &trigger.schedule {
                looks.push(arm_schedule(db, &graph, schedule, now)?);
            } else if let Some(start) = document.enable_at.filter(|start| now < *start) {
                disarm(db, &graph.id)?;
                looks.push(start);
            } else {
                armed.watches.insert(graph.id.clone(), arm_watch(db, &graph, trigger, now)?);
            }
        } else if let Some(at) = once.filter(|_| graph.is_enabled()) {
            arm_once(db, &graph.id, at, now)?;
        } else {
            disarm(db, &graph.id)?;
        }
        if graph.is_background() {
            background::book_retry(db, &graph)?;
            looks.extend(firings::next_due(db, &graph.id, now)?);
        }
    }
    Ok(Armed { next_look: looks.into_iter().min(), ..armed })
}

/// For the transaction that writes a trigger, so that no crash comes between it and its first slot.
pub fn arm_now(db: &Connection) -> Result<()> {
    arm(db, Timestamp::now()).map(drop)
}

/// A time that passed while it was disabled, or before a backup was restored, fires nothing.
fn arm_once(db: &Connection, graph_id: &str, at: Timestamp, now: Timestamp) -> Result<()> {
    let source = format!("once at {at}");
    if mark_of(db, graph_id, &source)?.is_some() {
        return Ok(());
    }
    store(db, graph_id, &source, at)?;
    let fired = log::latest(db, graph_id, &[LogKind::TriggerFired], 1)?;
    if at < now - LONGEST_START || fired.iter().any(|entry| entry.created_at >= at) {
        return Ok(());
    }
    firings::add_later(db, graph_id, &Firing { event: "time".into(), ..Firing::default() }, at)
}

/// Gives the next slot. However many slots have passed, they make one firing.
fn arm_schedule(
    db: &Connection,
    graph: &Record,
    schedule: &str,
    now: Timestamp,
) -> Result<Timestamp> {
    let enable_at = graph.definition.document.enable_at;
    let source = format!("{schedule} from {}", enable_at.unwrap_or_default());
    match mark_of(db, &graph.id, &source)? {
        Some(slot) if now < slot => return Ok(slot),
        Some(_) => firings::add_slot(db, &graph.id)?,
        None => {}
    }
    // A slot at `enable_at` itself counts.
    let start = enable_at.filter(|start| now < *start);
    let after = start.map_or(now, |start| start - SignedDuration::from_nanos(1));
    let next = Cron::parse(schedule)?.next_after(after, &TimeZone::system());
    let next = next.unwrap_or(Timestamp::MAX);
    store(db, &graph.id, &source, next).map(|()| next)
}

fn arm_watch(
    db: &Connection,
    graph: &Record,
    trigger: &Trigger,
    now: Timestamp,
) -> Result<(Watched, Timestamp)> {
    let path = whole_path(trigger.path.as_deref().unwrap_or_default(), &graph.definition.workdir);
    let source = path.to_string_lossy();
    let since = match mark_of(db, &graph.id, &source)? {
        Some(mark) => mark,
        None => {
            let edited_at = view::summary(db, &graph.id)?.updated_at.max(now - LONGEST_START);
            let since = edited_at.max(graph.definition.document.enable_at.unwrap_or_default());
            let since = since - crate::clock::FILE_CLOCK_LAG;
            store(db, &graph.id, &source, since).map(|()| since)?
        }
    };
    let seconds = trigger.debounce_seconds.unwrap_or(DEFAULT_DEBOUNCE_SECONDS);
    let debounce = Duration::try_from_secs_f64(seconds)?;
    Ok((Watched { path, recursive: trigger.recursive, debounce }, since))
}

/// What was stored for another source is dropped, with its firings.
fn mark_of(db: &Connection, graph_id: &str, source: &str) -> Result<Option<Timestamp>> {
    match stored(db, graph_id)? {
        Some((armed_for, mark)) if armed_for == source => Ok(Some(mark)),
        _ => disarm(db, graph_id).map(|()| None),
    }
}

pub(super) fn stored(db: &Connection, graph_id: &str) -> Result<Option<(String, Timestamp)>> {
    let mut query =
        db.prepare_cached("SELECT source, mark FROM armed_triggers WHERE graph_id = ?")?;
    Ok(query.query_row([graph_id], |row| row.try_into()).optional()?)
}

fn store(db: &Connection, graph_id: &str, source: &str, mark: Timestamp) -> Result<()> {
    let upsert =
        "INSERT INTO armed_triggers VALUES (?1, ?2, ?3, NULL) ON CONFLICT DO UPDATE SET mark = ?3";
    db.prepare_cached(upsert)?.execute(params![graph_id, source, mark])?;
    Ok(())
}

/// Why a graph's watch could not start, or has ended.
pub fn watch_fault(db: &Connection, graph_id: &str) -> Result<Option<String>> {
    let mut query = db.prepare_cached("SELECT fault FROM armed_triggers WHERE graph_id = ?")?;
    Ok(query.query_row([graph_id], |row| row.get(0)).optional()?.flatten())
}

/// Tells whether that changed anything.
fn set_fault(db: &Connection, graph_id: &str, fault: Option<&str>) -> Result<bool> {
    let update = "UPDATE armed_triggers SET fault = ?1 WHERE graph_id = ?2 AND fault IS NOT ?1";
    Ok(db.execute(update, params![fault, graph_id])? > 0)
}

fn disarm(db: &Connection, graph_id: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM armed_triggers WHERE graph_id = ?")?.execute([graph_id])?;
    Ok(())
}
