//! A device cannot name a queue or launch a graph, so its spec goes where a graph will come to it.

use std::sync::Arc;

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::authoring::{AddSpec, Edited};
use canopy_protocol::backlog::CreateSpec;
use canopy_protocol::graph::GraphStatus;
use canopy_protocol::trigger::TriggerKind;
use rusqlite::Connection;

use super::{Change, Planning};
use crate::backlog::queue;
use crate::dispatch::Call;
use crate::graph::graphs::{self, Record};

impl Planning {
    pub(super) async fn add_from_device(
        self: Arc<Self>,
        call: Call,
        asked: AddSpec,
    ) -> Result<Edited> {
        let AddSpec { graph_id, name, description, position, spec_type, spec_scope, .. } = asked;
        let unplaced = "a device's spec goes last; leave out `position`";
        ensure!(position.is_none(), Error::bad_request(unplaced));
        // On a phone, a title may be all that gets typed.
        let description = if description.trim().is_empty() { name.clone() } else { description };
        self.edit(call, move |edit| {
            let graph = graphs::named(edit.db, &graph_id)?;
            graph.refuse_if_archived()?;
            let queue_id = Some(next_drained(edit.db, &graph)?);
            let workdir = Some(graph.workdir().display().to_string());
            let new = CreateSpec { name, description, spec_type, spec_scope, ..Default::default() };
            let spec = CreateSpec { workdir, queue_id, ..new }.apply(edit)?;
            ensure!(
                spec.spec_type.is_some() || !graph.definition.document.require_spec_type,
                Error::bad_request(format!(
                    "`{}` takes only specs with a type; use a name such as `fix: {}`",
                    graph.name(),
                    spec.name
                ))
            );
            Ok(Edited { id: spec.id, name: spec.name, graph_id: graph.id, warnings: Vec::new() })
        })
        .await
    }
}

fn next_drained(db: &Connection, graph: &Record) -> Result<String> {
    if graph.status != GraphStatus::Completed {
        return Ok(graph.queue_id().into());
    }
    let trigger = graph.definition.document.trigger.as_ref();
    let trigger = trigger.filter(|it| it.kind != TriggerKind::Manual).ok_or_else(|| {
        Error::bad_request(format!(
            "`{}` has completed and has no trigger, so nothing would take the spec up; add it at the host and run the graph again",
            graph.name()
        ))
    })?;
    let own = || Ok(graph.definition.queue_id.clone());
    trigger.queue.as_deref().map_or_else(own, |named| queue::resolve(db, named))
}
