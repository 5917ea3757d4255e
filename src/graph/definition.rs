//! What a graph is, apart from how far it has run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use canopy_protocol::graph::GraphDocument;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub document: GraphDocument,
    /// The project's folder. With a worktree, this is the user's checkout and no node runs in it.
    pub workdir: PathBuf,
    pub queue_id: String,
    /// Without one, nodes run in `workdir`.
    pub worktree: Option<Worktree>,
    /// Run in order at each launch, before the first spec.
    pub preparation: Vec<Preparation>,
    pub on_spec_failure: OnSpecFailure,
    /// Turns the harnesses' approval prompts off.
    pub yolo: bool,
}

impl Definition {
    /// Where the nodes run.
    pub fn folder(&self) -> &Path {
        self.worktree.as_ref().map_or(&self.workdir, |worktree| &worktree.path)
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnSpecFailure {
    Stop,
    /// Saves the spec's work under a ref, resets the worktree and goes on with the next.
    Park,
}
