//! A node is judged by the graph that it runs in, so neither it nor a hook may change that graph.

use anyhow::{Result, bail};
use canopy_protocol::{Error, ErrorCode};
use rusqlite::Connection;

use crate::dispatch::{Caller, Scope};
use crate::graph::graphs::{self, Record};
use crate::graph::{owed, runs};

pub struct OwnGraph {
    /// The caller's, if that is a node or a hook.
    graph: Option<Record>,
    is_hook: bool,
}

impl OwnGraph {
    pub fn of(db: &Connection, caller: &Caller) -> Result<Self> {
        let is_absent = |fault: &Error| fault.code == ErrorCode::NotFound;
        let graph_id = match &caller.scope {
            Some(Scope::Run(run_id)) => match runs::get(db, run_id) {
                Err(fault) if fault.downcast_ref().is_some_and(is_absent) => None,
                run => Some(run?.1),
            },
            Some(Scope::Errand(id)) => {
                let runs_it = |it: &owed::Owed| it.debt.attempt.iter().any(|it| it.id == *id);
                owed::oldest(db)?.into_iter().find(runs_it).map(|owed| owed.graph_id)
            }
            _ => None,
        };
        let graph = graph_id.map(|id| graphs::get(db, &id)).transpose()?;
        Ok(Self { graph, is_hook: matches!(caller.scope, Some(Scope::Errand(_))) })
    }

    pub fn is(&self, graph_id: &str) -> bool {
        self.graph.as_ref().is_some_and(|own| own.id == graph_id)
    }

    pub fn refuse_edit(&self, graph_id: &str) -> Result<()> {
        let own = self.graph.as_ref().filter(|own| own.id == graph_id);
        own.map_or(Ok(()), |own| self.refuse(own, "the graph that it runs in"))
    }

    pub fn refuse_crew(&self, name: &str) -> Result<()> {
        let of_hooks = |own: &Record| {
            let mut hooks = own.definition.document.hooks.values().flatten();
            hooks.any(|hook| hook.crew.as_deref() == Some(name))
        };
        let own = self.graph.as_ref().filter(|own| has_setting(own, "crew", name) || of_hooks(own));
        own.map_or(Ok(()), |own| {
            self.refuse(own, &format!("the crew `{name}`, which its graph uses"))
        })
    }

    pub fn refuse_preset(&self, name: &str) -> Result<()> {
        let own = self.graph.as_ref().filter(|own| has_setting(own, "prompt_preset", name));
        own.map_or(Ok(()), |own| {
            self.refuse(own, &format!("the preset `{name}`, which its graph uses"))
        })
    }

    fn refuse(&self, own: &Record, what: &str) -> Result<()> {
        let (caller, advice) = match self.is_hook {
            true => ("hook", "ask the user to"),
            false => ("node", "say what should change in your verdict, or report a blocker"),
        };
        bail!(Error::forbidden(format!(
            "a {caller} of `{}` may not change {what}; {advice}",
            own.name()
        )))
    }
}

/// Whether some node of the graph, or of one of its specs, has that value.
fn has_setting(graph: &Record, key: &str, value: &str) -> bool {
    let mut nodes = graph.definition.all_nodes();
    nodes.any(|node| node.config.get(key).is_some_and(|given| given == value))
}
