//! How near each graph is to running with nobody having looked at it again.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use canopy_protocol::graph::GraphStatus;
use canopy_protocol::trigger::Hook;
use jiff::Timestamp;
use rusqlite::Connection;

use crate::backlog::queue;
use crate::graph::graphs::{self, Record};
use crate::graph::owed;
use crate::trigger;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It runs only after an ask that shows all of it, or if a person picks an agent's work to run.
    AgentsDraft,
    /// A person may launch it, taking it to be as they left it.
    Idle,
    /// A person may let it go on with one key.
    Paused,
    /// It is running, or starts by itself.
    Live,
}

pub struct Placed {
    pub graph: Record,
    pub standing: Standing,
    /// A trigger, an appointment or a live graph's hook starts it.
    pub is_armed: bool,
    /// It is launched by a hook of a graph that is no agent's draft.
    pub is_chained: bool,
    /// Those that it takes specs from, now or when it starts by itself.
    pub queues: BTreeSet<String>,
}

/// By id.
pub fn survey(db: &Connection) -> Result<BTreeMap<String, Placed>> {
    let (booked, owed) = (trigger::booked(db)?, owed::oldest(db)?);
    let mut all = BTreeMap::new();
    for graph in graphs::all(db)? {
        let mut placed = Placed::of(graph);
        let id = placed.graph.id.clone();
        if let Some(trigger) = trigger::in_force(&placed.graph, Timestamp::now()).cloned() {
            placed.arm(db, trigger.queue.as_deref());
        }
        for (_, queue) in booked.iter().filter(|(graph_id, _)| *graph_id == id) {
            placed.arm(db, queue.as_deref());
        }
        if owed.iter().any(|owed| owed.graph_id == id) {
            placed.standing = Standing::Live;
        }
        all.insert(id, placed);
    }
    // Hooks chain graphs only one level deep.
    let guarded = all.values().filter(|placed| placed.standing > Standing::AgentsDraft);
    let links = guarded.flat_map(|placed| {
        chained(db, &placed.graph).map(|(target, hook)| (target, hook.clone(), placed.standing))
    });
    for (target, hook, standing) in links.collect::<Vec<_>>() {
        let Some(placed) = all.get_mut(&target) else { continue };
        (placed.is_chained, placed.standing) = (true, placed.standing.max(standing));
        if standing == Standing::Live {
            placed.arm(db, hook.queue_id.as_deref());
        }
    }
    Ok(all)
}

/// The id of each graph that a hook of this one launches, with that hook.
pub fn chained<'a>(
    db: &'a Connection,
    graph: &'a Record,
) -> impl Iterator<Item = (String, &'a Hook)> {
    let hooks = graph.definition.document.hooks.values().flatten();
    hooks.filter_map(|hook| Some((graphs::resolve(db, hook.target_graph_id.as_ref()?).ok()?, hook)))
}

impl Placed {
    fn of(graph: Record) -> Self {
        let (standing, draining) = match graph.status {
            GraphStatus::Running => (Standing::Live, Some(graph.queue_id().to_owned())),
            GraphStatus::Paused => (Standing::Paused, None),
            _ if graph.definition.is_agents_draft => (Standing::AgentsDraft, None),
            _ => (Standing::Idle, None),
        };
        let queues = draining.into_iter().collect();
        Self { graph, standing, is_armed: false, is_chained: false, queues }
    }

    fn arm(&mut self, db: &Connection, named_queue: Option<&str>) {
        if self.graph.archived {
            return;
        }
        (self.is_armed, self.standing) = (true, Standing::Live);
        match named_queue {
            Some(name) => self.queues.extend(queue::resolve(db, name).ok()),
            None => {
                let usual = [self.graph.queue_id(), &self.graph.definition.queue_id];
                self.queues.extend(usual.map(str::to_owned));
            }
        }
    }
}
