//! What a request means by the ids that it gives or leaves out, which depends on who asks.

use std::path::PathBuf;

use anyhow::{Context, Result};
use canopy_protocol::graph::RunSummary;
use canopy_protocol::{Error, ErrorCode};
use rusqlite::Connection;

use crate::backlog::spec::Near;
use crate::backlog::{Spec, queue, spec};
use crate::dispatch::{Call, Scope};
use crate::git;
use crate::graph::{graphs, runs, view};

pub struct Asker {
    pub node: Option<Node>,
    folder: Option<PathBuf>,
    /// Its folder is then a project that the user chose, and not just where it happens to be.
    is_thread: bool,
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
    pub fn of(db: &Connection, call: &Call) -> Result<Self> {
        let (node, folder) = (None, call.folder());
        let is_thread = matches!(call.caller.scope, Some(Scope::Thread(_)));
        let no_node = Self { node, folder, is_thread };
        let Some(Scope::Run(run_id)) = &call.caller.scope else { return Ok(no_node) };
        let is_absent = |fault: &Error| fault.code == ErrorCode::NotFound;
        match Node::of_run(db, run_id) {
            // A hook has such a token too, and is no node.
            Err(fault) if fault.downcast_ref().is_some_and(is_absent) => Ok(no_node),
            node => Ok(Self { node: Some(node?), ..no_node }),
        }
    }

    /// The projects that it may mean, the nearest first: a worktree comes before its checkout.
    fn projects(&self) -> Vec<String> {
        match (self.workdir(), &self.folder) {
            (Some(workdir), _) => vec![workdir.into()],
            (None, Some(folder)) => {
                let checkout = git::checkout_holding(folder).unwrap_or(folder).to_owned();
                let main = git::locate(folder).map(|location| location.project);
                [checkout].into_iter().chain(main).map(|it| it.display().to_string()).collect()
            }
            (None, None) => Vec::new(),
        }
    }

    pub fn workdir(&self) -> Option<&str> {
        let of_thread = || self.folder.as_ref().filter(|_| self.is_thread)?.to_str();
        self.node.as_ref().map(|node| node.workdir.as_str()).or_else(of_thread)
    }

    pub fn spec(&self, db: &Connection, wanted: &str) -> Result<Spec> {
        self.spec_near(db, wanted, Near::default())
    }

    /// A code such as `FIX-1` exists once in each project, so the asker means that of its own.
    pub fn spec_near(&self, db: &Connection, wanted: &str, near: Near) -> Result<Spec> {
        let queue_id = near.queue_id.or(self.node.as_ref().map(|node| node.queue_id.as_str()));
        let find =
            |workdir: Option<&str>| spec::resolve_near(db, wanted, Near { queue_id, workdir });
        find(near.workdir).or_else(|failure| {
            self.projects().iter().find_map(|project| find(Some(project)).ok()).ok_or(failure)
        })
    }

    /// A graph's queue has its name, and many projects have a graph called `tasks`.
    pub fn queue(&self, db: &Connection, wanted: &str) -> Result<String> {
        queue::resolve(db, wanted).or_else(|failure| {
            for project in self.projects() {
                let mut here = view::summaries(db, Some(&project))?;
                here.retain(|graph| graph.name == wanted);
                if let [only] = here.as_slice() {
                    return Ok(graphs::get(db, &only.id)?.definition.queue_id);
                }
            }
            Err(failure)
        })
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
            return self.queue(db, wanted);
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
