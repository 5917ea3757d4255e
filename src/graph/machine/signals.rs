//! What the machine is told, and what it asks for.

use std::time::Duration;

use canopy_protocol::graph::{Finding, Member, RunStatus, Waiting};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// Start, or go on after a halt or a failure. It also cancels a pending pause.
    Go(Option<Snapshot>),
    Pause {
        interrupt: bool,
    },
    /// The repository as it is after a wait.
    Observed(Snapshot),
    /// The roster, a crew or the graph may have changed, or a wait's time has come.
    Reconsider,
    /// The seat holds what it claimed.
    Granted(usize),
    Reported(usize, Verdict),
    /// The time of this timer's last `Effect::Alarm` has passed.
    Alarm(Timer),
    /// If the ending tells of trouble, the roster has been marked.
    Ended(usize, Box<Ending>),
    /// After it completed, the spec's commits were made again on the branch's tip, `onto`.
    Rebased {
        onto: String,
        now: Snapshot,
    },
    /// They could not be. The ref `own` holds them as they were.
    Conflicted {
        paths: Vec<String>,
        own: Option<String>,
        now: Snapshot,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Timer {
    Seat(usize),
    Quorum,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Pass(Report),
    Fail(Report),
    Blocked { description: String },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub summary: String,
    pub output: Value,
    pub findings: Vec<Finding>,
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
    /// That commit holds other files than were staged for it, as after a hook that formats.
    pub was_altered: bool,
    /// The spec's first HEAD is no ancestor of the present one.
    pub rewrote_history: bool,
    /// The first few paths that it wrote.
    pub changed: Vec<String>,
    /// What came of ending the harness's own session after a kill.
    pub session_end: Option<String>,
    /// It is a trigger's intake and has queued specs, which take its `pass` edge in its place.
    pub handed_over: bool,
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
    pub trouble: Option<crate::harness::limit::Trouble>,
    /// Why the watchdog ended it.
    pub stalled: Option<String>,
    /// The last thing that an agent said, or all that a plain harness printed.
    pub answer: String,
    /// A conversation that the harness can resume.
    pub conversation: Option<String>,
    pub usage: crate::harness::Usage,
    /// When a process that was lost last wrote. The time since then was no work.
    pub last_seen: Option<jiff::Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    /// A seat has a new run.
    Open(Box<Dispatch>),
    /// Start the process of the seat's run.
    Start(usize),
    /// Sets a timer anew. One that is no longer wanted may go off all the same.
    Alarm(Timer, Duration),
    /// End the seat's process and its descendants.
    Kill(usize),
    /// The seat's run is over, and lets go of what it claimed.
    Finish(usize, Finish),
    /// An ensemble has its result.
    Join { node: String, iteration: u32, finish: Finish },
    /// A round robin has been given this spec.
    TakeTurn(String),
    /// Send `Event::Reconsider` at this time, and when the staff changes.
    Wait(Waiting),
    /// Put HEAD back on this commit, keeping the files as they are.
    Fold { onto: String },
    /// The spec could not land, and goes to its implementer.
    SentBack { cause: Setback, message: String },
    /// Nothing more happens without an `Event::Go`.
    Conclude(Outcome),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Setback {
    Conflict(Vec<String>),
    Check,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dispatch {
    pub node: String,
    pub seat: usize,
    pub is_member: bool,
    pub worker: Member,
    pub iteration: u32,
    pub cause: Cause,
    pub resume: Option<Conversation>,
    /// It starts on `Event::Granted`, once it holds its mutexes and its place under the cap.
    pub claims: bool,
}

impl Dispatch {
    /// Counted from 1.
    pub fn member(&self) -> Option<u32> {
        self.is_member.then_some(self.seat as u32 + 1)
    }

    /// As the log calls it.
    pub fn name(&self) -> String {
        self.member().map_or(self.node.clone(), |member| format!("{} [{member}]", self.node))
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub id: String,
    /// If not, it was held over an earlier spec of the same group.
    pub knows_spec: bool,
    /// The folder in which a person last had it. Such a one follows its spec to any lane.
    #[serde(default)]
    pub left_in: Option<std::path::PathBuf>,
}

impl Conversation {
    pub fn is_away_from(&self, folder: &std::path::Path) -> bool {
        self.left_in.as_ref().is_some_and(|own| own != folder)
    }
}

/// Why a node is run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Visit,
    /// The last run was cut short, so part of its work may be on disk.
    Continuation,
    /// Another member has worked at it, so part of that work may be on disk.
    Takeover,
    /// The last run ended without a report.
    Reminder,
    /// The files have changed since this check passed.
    Recheck,
    /// This check passed before the work was rebased.
    Landing,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finish {
    pub status: RunStatus,
    pub summary: String,
    /// Always an object.
    pub output: Value,
    /// The label that a router chose.
    pub route: Option<String>,
    /// The status is a judgement of the work, not of the tools.
    pub judged: bool,
}

impl Finish {
    pub fn new(status: RunStatus, summary: impl Into<String>, output: Value) -> Self {
        Self { status, summary: summary.into(), output, route: None, judged: false }
    }

    pub fn judged(status: RunStatus, summary: impl Into<String>, output: Value) -> Self {
        Self { judged: true, ..Self::new(status, summary, output) }
    }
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
