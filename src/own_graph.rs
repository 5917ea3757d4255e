//! A node is judged by the graph that it runs in, so it may not change that graph.

use anyhow::{Result, bail};
use canopy_protocol::{Error, ErrorCode};
use rusqlite::Connection;

use crate::dispatch::{Caller, Scope};
use crate::graph::graphs::{self, Record};
use crate::graph::runs;

/// The graph of the caller, if that is a node.
pub struct OwnGraph(Option<Record>);

impl OwnGraph {
    pub fn of(db: &Connection, caller: &Caller) -> Result<Self> {
        let Some(Scope::Run(run_id)) = &caller.scope else { return Ok(Self(None)) };
        let is_absent = |fault: &Error| fault.code == ErrorCode::NotFound;
        match runs::get(db, run_id) {
            Err(fault) if fault.downcast_ref().is_some_and(is_absent) => Ok(Self(None)),
            run => Ok(Self(Some(graphs::get(db, &run?.1)?))),
        }
    }

    pub fn refuse_edit(&self, graph_id: &str) -> Result<()> {
        let own = self.0.as_ref().filter(|own| own.id == graph_id);
        own.map_or(Ok(()), |own| refuse(own, "the graph that it runs in"))
    }

    pub fn refuse_crew(&self, name: &str) -> Result<()> {
        let of_hooks = |own: &Record| {
            let mut hooks = own.definition.document.hooks.values().flatten();
            hooks.any(|hook| hook.crew.as_deref() == Some(name))
        };
        let own = self.0.as_ref().filter(|own| has_setting(own, "crew", name) || of_hooks(own));
        own.map_or(Ok(()), |own| refuse(own, &format!("the crew `{name}`, which its graph uses")))
    }

    pub fn refuse_preset(&self, name: &str) -> Result<()> {
        let own = self.0.as_ref().filter(|own| has_setting(own, "prompt_preset", name));
        own.map_or(Ok(()), |own| refuse(own, &format!("the preset `{name}`, which its graph uses")))
    }
}

/// Whether some node of the graph, or of one of its specs, has that value.
fn has_setting(graph: &Record, key: &str, value: &str) -> bool {
    let of_specs = graph.definition.overrides.values().flat_map(|own| &own.nodes);
    let mut nodes = graph.definition.document.nodes.iter().chain(of_specs);
    nodes.any(|node| node.config.get(key).is_some_and(|given| given == value))
}

fn refuse(own: &Record, what: &str) -> Result<()> {
    bail!(Error::forbidden(format!(
        "a node of `{}` may not change {what}; say what should change in your verdict, or report \
         a blocker",
        own.name()
    )))
}
