//! What the machine is told, and what it asks for.

use std::time::Duration;

use canopy_protocol::graph::{RunStatus, Tokens};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// Start, or go on after a halt or a failure. It also cancels a pending pause.
    Go(Option<Snapshot>),
    Pause {
        interrupt: bool,
    },
    Reported(Verdict),
    /// The time of the last `Effect::Alarm` has passed.
    Alarm,
    Ended(Box<Ending>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Pass { summary: String, output: Value },
    Fail { summary: String, output: Value },
    Blocked { description: String },
}

/// The state of the repository in which the nodes run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub head: String,
    /// A digest of the uncommitted work.
    pub work: String,
    pub dirty_paths: usize,
}

/// All that is known of a run once its process is gone.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ending {
    pub exit: Exit,
    pub lasted: Duration,
    pub printed: Printed,
    /// Absent outside git, and where nothing in the graph depends on it.
    pub snapshot: Option<Snapshot>,
    /// The first few commits by which HEAD moved.
    pub commits: Vec<String>,
    /// A commit with this run's trailer exists.
    pub committed: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Exit {
    Code(i32),
    /// It never ran, and trying again would not help.
    Unstartable(String),
    /// It never ran, for a cause that may pass.
    NotStarted(String),
    NothingToCommit,
    /// The process and its exit status are gone, as after a reboot.
    #[default]
    Lost,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Printed {
    /// The end of each stream. For an agent, `stdout` is what it said and did.
    pub stdout: String,
    pub stderr: String,
    /// Whether a check's condition text occurs. Unknown if some output was dropped unread.
    pub has_needle: Option<bool>,
    /// The harness's last error.
    pub error: Option<String>,
    /// Why the harness could not work, read from its error channel alone.
    pub trouble: Option<crate::roster::limit::Trouble>,
    /// Why the watchdog ended it.
    pub stalled: Option<String>,
    /// The last thing that an agent said, or all that a plain harness printed.
    pub answer: String,
    /// A conversation that the harness can resume.
    pub conversation: Option<String>,
    pub tokens: Option<Tokens>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    Dispatch(Dispatch),
    /// Replaces the alarm. A run's end clears it.
    Alarm(Duration),
    /// End the running process and its descendants.
    Kill,
    /// The run in flight is over.
    Finish(Finish),
    /// Put HEAD back on this commit, keeping the files as they are.
    Fold {
        onto: String,
    },
    /// Nothing more happens without an `Event::Go`.
    Conclude(Outcome),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dispatch {
    pub node: String,
    pub iteration: u32,
    pub cause: Cause,
    /// The conversation to go on with.
    pub resume: Option<String>,
}

/// Why a node is run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Visit,
    /// The last run was cut short, so part of its work may be on disk.
    Continuation,
    /// The last run ended without a report.
    Reminder,
    /// The files have changed since this check passed.
    Recheck,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finish {
    pub status: RunStatus,
    pub summary: String,
    pub output: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Completed,
    Failed(Failure),
    Paused,
    /// A run was cut short, or its process was lost.
    Interrupted,
    Blocked(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub reason: String,
    /// The work itself was judged, so this spends one of the spec's attempts.
    pub real: bool,
}
