//! The worktrees and branches that graph runs and sessions leave.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::run::Landed;

words! {
    SandboxStatus {
        /// Its graph is running or paused in it, or its session is running.
        Active = "active",
        /// It holds work that has not been landed, or its failed graph may go on in it.
        Kept = "kept",
        /// It never held any work, and is gone.
        Cleaned = "cleaned",
        /// Its worktree holds no work, but could not be removed.
        CleanupFailed = "cleanup_failed",
        Merged = "merged",
        Discarded = "discarded",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sandbox {
    pub id: String,
    pub status: SandboxStatus,
    /// It is a graph's or a session's.
    pub graph_id: Option<String>,
    pub session_id: Option<String>,
    /// The name of that graph or session.
    pub name: String,
    /// The checkout that it was made from, and lands in.
    pub workdir: String,
    /// The first of `worktrees`.
    pub path: Option<String>,
    /// One for each lane that has one now.
    pub worktrees: Vec<String>,
    pub branch: String,
    /// With none, it lands on whichever branch is checked out.
    pub base_branch: Option<String>,
    /// The branch that landing would change now.
    pub lands_on: Option<String>,
    /// How many commits landing would bring.
    pub commits: u32,
    /// The newest five of those, a line each. A listing leaves them out.
    pub newest: Vec<String>,
    /// How many of its commits are on no other branch or tag.
    pub unique_commits: u32,
    /// The first 100 of the edited and untracked paths in its worktrees.
    pub uncommitted: Vec<String>,
    /// The ref that holds what it had when it was last discarded.
    pub saved_as: Option<String>,
    /// Why git could not tell what is in it.
    pub problem: Option<String>,
    pub created_at: Timestamp,
}

operation! {
    /// Lists them, the newest first.
    "sandbox_list", Read, [Owner, Agent],
    ListSandboxes {
        /// Only those of this checkout.
        workdir: Option<String>,
    }
    -> Sandboxes, "sandbox_list"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sandboxes {
    pub sandboxes: Vec<Sandbox>,
}

operation! {
    /// Tells what one holds.
    "sandbox_get", Read, [Owner, Agent],
    GetSandbox {
        /// Its id or branch, or a graph for that graph's latest.
        #[serde(alias = "id")]
        sandbox_id: String,
    }
    -> Sandbox, "sandbox"
}

operation! {
    /// Commits the uncommitted work in its worktree, so that it can be landed.
    "sandbox_commit", Medium, [Owner],
    CommitSandbox { sandbox_id: String, message: String }
    -> Sandbox, "sandbox"
}

operation! {
    /// Merges its commits into the user's checkout, wholly or not at all.
    "sandbox_land", High, [Owner, Agent],
    LandSandbox {
        #[serde(alias = "id")]
        sandbox_id: String,
    }
    -> SandboxLanded, "sandbox_landed"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SandboxLanded {
    #[serde(flatten)]
    pub landed: Landed,
    /// As it is afterwards.
    pub sandbox: Sandbox,
}

operation! {
    /// Saves its work under a ref, then removes its worktree and branch.
    "sandbox_discard", High, [Owner, Agent],
    DiscardSandbox {
        #[serde(alias = "id")]
        sandbox_id: String,
        /// Goes ahead although it has commits that are nowhere else.
        #[serde(default)]
        force: bool,
    }
    -> Sandbox, "sandbox"
}

operation! {
    /// Brings back its worktree and branch, with the work that was saved.
    "sandbox_restore", Medium, [Owner, Agent],
    RestoreSandbox {
        #[serde(alias = "id")]
        sandbox_id: String,
    }
    -> Sandbox, "sandbox"
}
