//! Events whose hooks have still to run. One is stored in the transaction that makes it true.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use anyhow::Result;
use canopy_protocol::graph::{LogKind, Member};
use canopy_protocol::trigger::{Hook, HookEvent, HookFiring};
use jiff::Timestamp;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

use super::graphs::Record;
use super::log;
use crate::backlog::spec;

const HOOKS_SHOWN: u32 = 10;

pub const SCHEMA: &str = "
CREATE TABLE owed_hooks (
    id INTEGER PRIMARY KEY,
    graph_id TEXT NOT NULL REFERENCES graphs (id),
    debt TEXT NOT NULL
) STRICT;";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Occasion {
    pub event: HookEvent,
    pub spec_id: Option<String>,
    pub node: Option<String>,
    pub blocker: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Owed {
    pub id: i64,
    pub graph_id: String,
    pub debt: Debt,
}

/// All that the hooks need, as it was at the event. The graph may be launched anew meanwhile.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Debt {
    pub occasion: Occasion,
    /// By marker, those that the event has.
    pub values: BTreeMap<String, String>,
    pub folder: PathBuf,
    pub yolo: bool,
    pub chained: bool,
    /// Those that have not ended.
    pub hooks: VecDeque<Hook>,
    /// Of the first of them. It is stored before anything is done.
    pub attempt: Option<Attempt>,
    /// The members of its crew that met a limit.
    pub passed_over: Vec<Member>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attempt {
    pub id: String,
    pub started_at: Timestamp,
    pub agent: Option<Member>,
}

/// Does nothing for an event that has no hook, or for a launch that completed with no spec done.
pub fn owe(db: &Connection, graph: &Record, occasion: &Occasion) -> Result<()> {
    let hooks = graph.definition.document.hooks.get(&occasion.event);
    let Some(hooks) = hooks.filter(|hooks| !hooks.is_empty()) else { return Ok(()) };
    let completed = completed_specs(db, &graph.id)?;
    if occasion.event == HookEvent::Completed && completed.is_empty() {
        return Ok(());
    }
    // A worktree is removed when its graph completes.
    let folder = Some(graph.folder()).filter(|it| it.is_dir()).unwrap_or(graph.workdir());
    let spec = occasion.spec_id.as_ref().map(|id| spec::get(db, id)).transpose()?;
    let values = [
        ("graph_name", Some(graph.name().to_owned())),
        ("workdir", Some(folder.display().to_string())),
        ("completed_specs", (!completed.is_empty()).then(|| completed.join("\n"))),
        ("spec_name", spec.map(|spec| spec.name)),
        ("spec_id", occasion.spec_id.clone()),
        ("blocker", occasion.blocker.clone()),
        ("node", occasion.node.clone()),
    ];
    let debt = Debt {
        occasion: occasion.clone(),
        values: values.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect(),
        folder: folder.to_owned(),
        yolo: graph.definition.yolo,
        chained: graph.course.chained,
        hooks: hooks.iter().cloned().collect(),
        attempt: None,
        passed_over: Vec::new(),
    };
    db.prepare_cached("INSERT INTO owed_hooks (graph_id, debt) VALUES (?, ?)")?
        .execute(params![graph.id, serde_json::to_string(&debt)?])?;
    Ok(())
}

/// The names of those that the latest launch has completed, through all its pauses.
fn completed_specs(db: &Connection, graph_id: &str) -> Result<Vec<String>> {
    let mut query = db.prepare_cached(
        "SELECT specs.name FROM graph_events JOIN specs ON specs.id = spec_id
         WHERE graph_id = ?1 AND kind = 'spec_completed' AND graph_events.id > coalesce(
             (SELECT max(id) FROM graph_events WHERE graph_id = ?1 AND kind = 'graph_started'), 0)
         ORDER BY graph_events.id",
    )?;
    Ok(query.query_map([graph_id], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// Of each graph that has any, the oldest.
pub fn oldest(db: &Connection) -> Result<Vec<Owed>> {
    db.prepare_cached("SELECT min(id), graph_id, debt FROM owed_hooks GROUP BY graph_id")?
        .query_and_then([], |row| {
            let debt = serde_json::from_value(row.get(2)?)?;
            Ok(Owed { id: row.get(0)?, graph_id: row.get(1)?, debt })
        })?
        .collect()
}

/// Removes it if no hook is left.
pub fn save(db: &Connection, Owed { id, debt, .. }: &Owed) -> Result<()> {
    if debt.hooks.is_empty() {
        db.execute("DELETE FROM owed_hooks WHERE id = ?", [id])?;
    } else {
        let row = params![serde_json::to_string(debt)?, id];
        db.execute("UPDATE owed_hooks SET debt = ? WHERE id = ?", row)?;
    }
    Ok(())
}

/// What a graph's state shows of the hooks that have run.
pub fn latest_fired(db: &Connection, graph_id: &str) -> Result<Vec<HookFiring>> {
    let entries = log::latest(db, graph_id, &[LogKind::HookFired], HOOKS_SHOWN)?;
    let shown = entries.into_iter().rev().filter_map(|entry| entry.payload).map(|payload| {
        let firing: HookFiring = serde_json::from_value(payload)?;
        let output = format!("{:.200}", firing.output.lines().next_back().unwrap_or_default());
        Ok(HookFiring { output, ..firing })
    });
    shown.collect()
}
