//! What a graph is, apart from how far it has run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use canopy_protocol::background::Orders;
use canopy_protocol::graph::{Budget, GraphDocument, NodeDocument, Topology, TypedBudget};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub document: GraphDocument,
    /// The project's folder. With a worktree, this is the user's checkout and no node runs in it.
    pub workdir: PathBuf,
    /// Its own queue, which holds the specs that are bound to it.
    pub queue_id: String,
    /// Without one, nodes run in `workdir`.
    pub worktree: Option<Worktree>,
    /// Run in order at each launch, before the first spec.
    pub preparation: Vec<Preparation>,
    /// By the id of a bound spec, the nodes that it has in place of the graph's.
    pub overrides: BTreeMap<String, Topology>,
    /// Turns the harnesses' approval prompts off.
    pub yolo: bool,
    /// For a request to run it that names no lanes.
    #[serde(default)]
    pub lanes: Option<u32>,
    /// The figures that a launch has unless it is given others. They go before the project's.
    #[serde(default)]
    pub budget: TypedBudget,
    /// `canopy run` made it, and a later run of the same name redefines it.
    #[serde(default)]
    pub from_run: bool,
    /// Without a worktree, the person's own uncommitted files, which no commit gets.
    #[serde(default)]
    pub withheld: Vec<PathBuf>,
    /// An agent made it, and it has never been launched.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_agents_draft: bool,
    /// Makes it a background agent. Its document is made from these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub background: Option<Orders>,
}

/// What the last launch chose in place of the definition. Continuing keeps to it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Course {
    pub queue_id: Option<String>,
    pub workdir: Option<PathBuf>,
    /// A sandbox.
    pub worktree: Option<Worktree>,
    /// How many specs run at once. It counts only with a worktree.
    pub lanes: Option<u32>,
    pub firing: Option<Firing>,
    /// Once a node has turned the firing into specs, no spec of this launch passes through it.
    pub intake: Option<Intake>,
    /// Another graph's hook launched it, so its own hooks launch no graph.
    pub chained: bool,
    /// Absent until a launch has chosen it, with the project's defaults.
    pub budget: Option<Budget>,
}

/// A node that queued specs, and the spec that it was running on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Intake {
    pub node: String,
    pub source_id: String,
}

/// What set a trigger off.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Firing {
    /// `cron`, or what happened to the file. For a background agent, also `time` or `manual`.
    pub event: String,
    pub path: Option<PathBuf>,
    /// The other files that waited, which a background agent takes in the same run.
    pub others: Vec<Firing>,
    /// How many of a background agent's runs have failed on it.
    pub retries: u32,
    /// How many runs in a row led to it, each set off during the one before.
    pub round: u32,
}

impl Firing {
    pub fn each(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.others)
    }
}

impl Definition {
    /// A graph whose nodes run in `workdir` itself.
    pub fn new(document: GraphDocument, workdir: PathBuf, queue_id: String) -> Self {
        let (worktree, preparation, overrides, yolo, from_run, withheld) = Default::default();
        Self {
            document,
            workdir,
            queue_id,
            worktree,
            preparation,
            overrides,
            yolo,
            from_run,
            withheld,
            lanes: None,
            budget: TypedBudget::default(),
            is_agents_draft: false,
            background: None,
        }
    }

    /// The document as it is for one spec.
    pub fn document_for(&self, spec_id: &str) -> Option<GraphDocument> {
        let own = self.overrides.get(spec_id).filter(|own| !own.nodes.is_empty())?;
        let Topology { nodes, edges } = own.clone();
        Some(GraphDocument { nodes, edges, infra_node: None, ..self.document.clone() })
    }

    /// Its own, and those of its specs.
    pub fn all_nodes(&self) -> impl Iterator<Item = &NodeDocument> {
        self.document.nodes.iter().chain(self.overrides.values().flat_map(|own| &own.nodes))
    }

    pub fn nodes_for(&self, spec_id: &str) -> &[NodeDocument] {
        let own = self.overrides.get(spec_id).filter(|own| !own.nodes.is_empty());
        own.map_or(&self.document.nodes, |own| &own.nodes)
    }

    pub fn edges_for(&self, spec_id: &str) -> &[canopy_protocol::graph::EdgeDocument] {
        let own = self.overrides.get(spec_id).filter(|own| !own.nodes.is_empty());
        own.map_or(&self.document.edges, |own| &own.edges)
    }

    /// Where the nodes run.
    pub fn folder(&self) -> &Path {
        self.worktree.as_ref().map_or(&self.workdir, Worktree::folder)
    }
}

/// A worktree of Canopy's own, on a detached HEAD. It must exist at launch, and is removed when
/// the graph completes with no work left in it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    pub path: PathBuf,
    /// Moved to each completed spec's commit, and made then if it does not exist.
    pub branch: String,
    /// Ignored files that were copied in. No commit gets them, even if they stop being ignored.
    #[serde(default)]
    pub withheld: Vec<PathBuf>,
    /// Where in it the nodes run, if not at its top.
    #[serde(default)]
    pub subfolder: Option<PathBuf>,
    /// A sandbox's own, which takes the place of its graph's.
    #[serde(default)]
    pub preparation: Vec<Preparation>,
}

impl Worktree {
    /// The first lane is this worktree, and each other is one beside it.
    pub fn in_lane(&self, lane: u32) -> Self {
        if lane == 1 {
            return self.clone();
        }
        let mut path = self.path.clone().into_os_string();
        path.push(format!("-{lane}"));
        let path = PathBuf::from(path);
        let inside = self.subfolder.as_ref().and_then(|it| it.strip_prefix(&self.path).ok());
        Self { subfolder: inside.map(|inside| path.join(inside)), path, ..self.clone() }
    }

    pub fn folder(&self) -> &Path {
        self.subfolder.as_ref().unwrap_or(&self.path)
    }
}

/// A shell command that must succeed before any agent starts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Preparation {
    pub name: String,
    pub command: String,
    pub timeout: Duration,
    /// The sentence to stop with if it fails. The end of its output follows.
    pub on_failure: String,
}
