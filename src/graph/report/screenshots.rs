//! Which spec each shelved screenshot belongs to. The shelf is their only record, so a report never
//! names one that is gone.

use std::collections::HashMap;

use anyhow::Result;
use canopy_protocol::graph::Screenshot;
use canopy_protocol::shelf::ShelfItem;
use rusqlite::Connection;

use crate::graph::runs;
use crate::redact::redact;

/// By the id of a spec. With no graph, those of every graph.
pub fn screenshots(
    db: &Connection,
    shelved: Vec<ShelfItem>,
    graph_id: Option<&str>,
) -> Result<HashMap<String, Vec<Screenshot>>> {
    let mut specs = HashMap::<_, Vec<_>>::new();
    for ShelfItem { run_id, file_id, caption, path, .. } in shelved {
        if let Some((spec_id, node)) =
            runs::spec_and_node(db, &run_id.unwrap_or_default(), graph_id)?
        {
            let caption = caption.as_deref().map(redact);
            specs.entry(spec_id).or_default().push(Screenshot { file_id, node, caption, path });
        }
    }
    Ok(specs)
}
