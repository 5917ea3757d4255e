//! The specs that are bound to a graph, which are those of its own queue.

use anyhow::{Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::authoring::{AddSpec, Edited, RemoveSpec, UpdateBoundSpec};
use canopy_protocol::graph::{GraphStatus, SpecStatus};

use super::{Bench, Edit, lookup, refuse};
use crate::backlog::spec::{self, SpecChange};
use crate::backlog::{NewSpec, Spec, queue};
use crate::graph::graphs::{self, Record};
use crate::id;

impl Edit for AddSpec {
    const CHANGES_BACKLOG: bool = true;

    fn apply(self, Bench { db, .. }: &Bench) -> Result<Edited> {
        let Self { graph_id, name, description, position, spec_type, spec_scope, .. } = self;
        let graph = graphs::named(db, &graph_id)?;
        let workdir = graph.definition.workdir.display().to_string();
        let new = NewSpec { name, description, workdir, spec_type, spec_scope, origin: None };
        let spec = spec::get(db, &spec::create(db, &new)?)?;
        require_type(&graph, &spec)?;
        let queue_id = &graph.definition.queue_id;
        match position {
            Some(position) => queue::insert(db, queue_id, &spec.id, position.into())?,
            None => queue::add(db, queue_id, &spec.id)?,
        }
        Ok(edited(graph, spec))
    }
}

impl Edit for UpdateBoundSpec {
    const CHANGES_BACKLOG: bool = true;

    fn apply(self, Bench { db, .. }: &Bench) -> Result<Edited> {
        let Self { spec_id, graph_id, name, description, position, spec_type, spec_scope, .. } =
            self;
        let (graph, old) = lookup::bound_spec(db, graph_id.as_deref(), &spec_id)?;
        let change = SpecChange { name, description, spec_type, spec_scope, workdir: None };
        let spec = spec::update(db, &old.id, &change)?;
        if spec.spec_type != old.spec_type {
            require_type(&graph, &spec)?;
        }
        if let Some(position) = position {
            queue::insert(db, &graph.definition.queue_id, &spec.id, position.into())?;
        }
        Ok(edited(graph, spec))
    }
}

impl Edit for RemoveSpec {
    const CHANGES_BACKLOG: bool = true;

    fn apply(self, Bench { db, own: caller, .. }: &Bench) -> Result<Edited> {
        let (mut graph, spec) = lookup::bound_spec(db, self.graph_id.as_deref(), &self.spec_id)?;
        ensure!(
            graph.status != GraphStatus::Running || spec.status != SpecStatus::Running,
            Error::busy(format!(
                "`{}` is running; pause its graph first with `canopy graph pause {}`",
                spec.name,
                id::short(&graph.id)
            ))
        );
        graphs::let_go(db, &graph.id, &spec.id)?;
        queue::remove(db, &graph.definition.queue_id, &spec.id)?;
        let own = graph.definition.overrides.remove(&spec.id);
        if own.is_some() {
            caller.refuse_edit(&graph.id)?;
            graphs::redefine(db, &graph.id, &graph.definition)?;
        }
        let lost =
            own.map(|own| Vec::from_iter(own.nodes.into_iter().map(|it| it.name)).join(", "));
        let warnings = Vec::from_iter(lost.map(|it| format!("its own nodes were deleted: {it}")));
        Ok(Edited { warnings, ..edited(graph, spec) })
    }
}

fn require_type(graph: &Record, spec: &Spec) -> Result<()> {
    if graph.definition.document.require_spec_type && spec.spec_type.is_none() {
        return refuse(format!(
            "`{}` takes only specs with a type; give spec_type, or a name such as `fix: {}`",
            graph.name(),
            spec.name
        ));
    }
    Ok(())
}

fn edited(graph: Record, spec: Spec) -> Edited {
    Edited { id: spec.id, name: spec.name, graph_id: graph.id, warnings: Vec::new() }
}
