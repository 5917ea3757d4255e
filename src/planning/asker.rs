//! What a request means by the ids that it gives or leaves out, which depends on who asks.

use anyhow::{Context, Result};
use canopy_protocol::graph::RunSummary;
use canopy_protocol::{Error, ErrorCode};
use rusqlite::Connection;

use crate::backlog::spec::Near;
use crate::backlog::{Spec, queue, spec};
use crate::dispatch::{Caller, Scope};
use crate::graph::{graphs, runs};

pub struct Asker {
    pub node: Option<Node>,
}

/// A graph node that is calling.
pub struct Node {
    pub run: RunSummary,
    pub graph_id: String,
    pub queue_id: String,
    /// Its graph's project folder, not the worktree that it runs in.
    pub workdir: String,
}

impl Asker {
    pub fn of(db: &Connection, caller: &Caller) -> Result<Self> {
        let Some(Scope::Run(run_id)) = &caller.scope else { return Ok(Self { node: None }) };
        let is_absent = |fault: &Error| fault.code == ErrorCode::NotFound;
        match Node::of_run(db, run_id) {
            // A hook has such a token too, and is no node.
            Err(fault) if fault.downcast_ref().is_some_and(is_absent) => Ok(Self { node: None }),
            node => Ok(Self { node: Some(node?) }),
        }
    }

    pub fn workdir(&self) -> Option<&str> {
        self.node.as_ref().map(|node| node.workdir.as_str())
    }

    pub fn spec(&self, db: &Connection, wanted: &str) -> Result<Spec> {
        self.spec_near(db, wanted, Near::default())
    }

    /// A code such as `FIX-1` exists once in each project, so a node means its own graph's.
    pub fn spec_near(&self, db: &Connection, wanted: &str, near: Near) -> Result<Spec> {
        let queue_id = near.queue_id.or(self.node.as_ref().map(|node| node.queue_id.as_str()));
        spec::resolve_near(db, wanted, Near { queue_id, workdir: near.workdir.or(self.workdir()) })
    }

    pub fn spec_or_own(&self, db: &Connection, wanted: Option<&str>) -> Result<Spec> {
        if let Some(wanted) = given(wanted) {
            return self.spec(db, wanted);
        }
        let own = self.node.as_ref().and_then(|node| node.run.spec_id.as_ref());
        spec::get(db, own.context(Error::bad_request("say which spec: give its id, code or name"))?)
    }

    pub fn queue_or_own(&self, db: &Connection, wanted: Option<&str>) -> Result<String> {
        if let Some(wanted) = given(wanted) {
            return queue::resolve(db, wanted);
        }
        let own = self.node.as_ref().map(|node| node.queue_id.clone());
        own.context(Error::bad_request("say which queue: give its id or name as `queue_id`"))
    }
}

impl Node {
    pub fn of_run(db: &Connection, run_id: &str) -> Result<Self> {
        let (detail, graph_id) = runs::get(db, run_id)?;
        let graph = graphs::get(db, &graph_id)?;
        let (queue_id, workdir) = (graph.queue_id().into(), graph.workdir().display().to_string());
        Ok(Self { run: detail.run, graph_id, queue_id, workdir })
    }
}

/// Models often fill an optional parameter with an empty string.
pub fn given(value: Option<&str>) -> Option<&str> {
    value.map(str::trim).filter(|value| !value.is_empty())
}
