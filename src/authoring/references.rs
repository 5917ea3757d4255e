//! The queues and graphs that a trigger or a hook names. They may be made later, so one that is
//! missing is only warned of.

use anyhow::Result;
use canopy_protocol::graph::GraphDocument;
use rusqlite::Connection;

use crate::backlog::queue;
use crate::graph::graphs::{self, Record};

pub fn dangling(db: &Connection, document: &GraphDocument) -> Vec<String> {
    let queue = document.trigger.iter().flat_map(|trigger| &trigger.queue);
    let mut sought = Vec::from_iter(queue.map(|it| ("the trigger".into(), queue::resolve(db, it))));
    for (event, hooks) in &document.hooks {
        for (number, hook) in (1..).zip(hooks) {
            let graph = hook.target_graph_id.iter().map(|graph| graphs::resolve(db, graph));
            let queue = hook.queue_id.iter().map(|queue| queue::resolve(db, queue));
            sought.extend(graph.chain(queue).map(|found| (format!("{event} #{number}"), found)));
        }
    }
    let missing = sought.into_iter().filter_map(|(place, found)| Some((place, found.err()?)));
    missing.map(|(place, error): (String, _)| format!("{place}: {error}")).collect()
}

/// To be called before a graph is renamed: whatever means it or its queue by name gets the id.
pub fn pin(db: &Connection, renamed: &Record) -> Result<()> {
    let name = renamed.name();
    let pin = |reference: &mut Option<String>, found: &Result<String>, id: &String| {
        if reference.as_deref() == Some(name) && found.as_ref().is_ok_and(|found| found == id) {
            *reference = Some(id.clone());
        }
    };
    let (as_graph, as_queue) = (graphs::resolve(db, name), queue::resolve(db, name));
    let queue_id = &renamed.definition.queue_id;
    for graph in graphs::all(db)? {
        let mut definition = graph.definition.clone();
        for hook in definition.document.hooks.values_mut().flatten() {
            pin(&mut hook.target_graph_id, &as_graph, &renamed.id);
            pin(&mut hook.queue_id, &as_queue, queue_id);
        }
        if let Some(trigger) = &mut definition.document.trigger {
            pin(&mut trigger.queue, &as_queue, queue_id);
        }
        if definition != graph.definition {
            graphs::redefine(db, &graph.id, &definition)?;
        }
    }
    Ok(())
}
