//! The state machine that takes one spec through a graph. It has no clock, process or SQL.
//!
//! A visit to a node has a seat for each process that may work at it: one, or an ensemble's
//! members. `seats` follows each, `staffing` says which may start, `join` sums an ensemble up,
//! `route` takes the node's result along its edge, and `landing` follows the last node.

pub mod backlog;
mod by_hand;
mod choose;
mod guard;
mod join;
mod judge;
mod landing;
#[cfg(test)]
mod properties;
mod rename;
mod route;
mod seats;
mod signals;
mod staffing;
#[cfg(test)]
mod stage;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

use canopy_protocol::graph::{Member, RunStatus, Waiting};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::landing::Landing;
pub use self::landing::conflict_feedback;
use self::seats::Seat;
pub use self::signals::*;
pub use self::staffing::NO_AGENT;
pub use self::staffing::Staff;
use super::shape::Shape;
use crate::config::Settings;

/// What a step reads and never changes.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub shape: &'a Shape,
    pub staff: &'a dyn Staff,
    pub limits: Limits,
    /// The nodes run in a worktree of Canopy's own, whose HEAD it may move.
    pub own_worktree: bool,
    pub spec_type: Option<&'a str>,
    pub spec_scope: Option<&'a str>,
    /// Gates and value routers are told their result too, by an ending.
    pub is_simulated: bool,
    /// The spec may go forward, but not back to an agent, nor on after a wait.
    pub is_over_budget: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub visits: u32,
    pub infra_retries: u32,
    pub infra_backoff_seconds: u32,
    pub infra_crash_max_seconds: u32,
    /// Zero leaves a process alone after its verdict, until its timeout.
    pub verdict_grace: Duration,
    /// An agent that leaves with no report is judged by how it left.
    pub exit_is_verdict: bool,
}

impl From<&Settings> for Limits {
    fn from(settings: &Settings) -> Self {
        Self {
            visits: settings.max_iterations_per_node,
            infra_retries: settings.infra_retry_limit,
            infra_backoff_seconds: settings.infra_backoff_seconds,
            infra_crash_max_seconds: settings.infra_crash_max_seconds,
            verdict_grace: Duration::from_secs(settings.verdict_grace_seconds),
            exit_is_verdict: false,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    /// The node that is running, or else the one that runs next.
    pub node: String,
    /// The output of the node before it.
    pub feedback: Option<Value>,
    /// The nodes that have ended since the spec last went back, in order.
    pub trail: Vec<Mark>,
    pub start: Option<Snapshot>,
    pub committed_head: Option<String>,
    pub pause_pending: bool,
    /// How often it has passed and then failed to land.
    pub times_sent_back: u32,
    landing: Option<Landing>,
    latest: Option<Snapshot>,
    phase: Phase,
    visit: Visit,
    visits: BTreeMap<String, u32>,
    conversations: Vec<Remembered>,
    /// By ensemble, the seat that goes first at its next visit.
    first_seats: BTreeMap<String, usize>,
    /// The commit node that waits while stale checks run again.
    after_recheck: Option<String>,
    /// The node that ended last, until the graph has got to work on another. A retry goes back to it.
    finished: Option<Place>,
    /// The first of the nodes that have failed in a row. Going on after a failure starts there.
    setback: Option<Place>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub node: String,
    pub status: RunStatus,
    /// The files have been edited since.
    stale: bool,
    /// The spec had made a commit by then.
    saw_commit: bool,
}

/// A node with its input.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Place {
    node: String,
    feedback: Option<Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Remembered {
    node: String,
    seat: usize,
    /// Another harness or model in the same seat cannot take it up.
    worker: String,
    conversation: Conversation,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
enum Phase {
    #[default]
    Halted,
    Working,
    /// No agent of the node is available.
    Waiting(Waiting),
    Failed,
    Completed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Visit {
    seats: Vec<Seat>,
    /// The time that the other members get once the quorum is met is running.
    in_grace: bool,
    /// A pause or a reboot has cut a run short.
    interrupted: bool,
    blocker: Option<String>,
    /// Stands in for an ensemble's result.
    violation: Option<Finish>,
    handed_over: bool,
    /// The spec has been at this node before, on its way to where it came from.
    goes_back: bool,
    /// A person's result, which stands in for the node's own.
    decree: Option<Finish>,
}

impl Machine {
    /// A machine that waits at `entry` for `Event::Go`.
    pub fn new(entry: &str) -> Self {
        Self { node: entry.into(), visits: [(entry.into(), 1)].into(), ..Self::default() }
    }

    /// Lets a seat go on in a conversation. `worker` is a `Member::label`.
    pub fn remember(&mut self, node: &str, seat: usize, worker: String, held: Conversation) {
        self.forget(node, |forgotten| forgotten == seat);
        self.conversations.push(Remembered { node: node.into(), seat, worker, conversation: held });
    }

    fn forget(&mut self, node: &str, is_meant: impl Fn(usize) -> bool) {
        self.conversations.retain(|it| it.node != node || !is_meant(it.seat));
    }

    pub fn conversation(&self, seat: usize, worker: &Member) -> Option<&Conversation> {
        let label = worker.label();
        let mut own = self.conversations.iter().filter(|it| it.node == self.node);
        own.find(|it| it.seat == seat && it.worker == label).map(|it| &it.conversation)
    }

    /// The verdict that a seat's running process has given.
    pub fn verdict(&self, seat: usize) -> Option<&Verdict> {
        self.visit.seats.get(seat)?.run()?.verdict.as_ref()
    }

    /// Whether a seat's running process has been told to end.
    pub fn is_killing(&self, seat: usize) -> bool {
        self.visit.seats.get(seat).and_then(Seat::run).is_some_and(|run| run.killed.is_some())
    }

    /// Nothing happens until an `Event::Go`.
    pub fn is_stopped(&self) -> bool {
        matches!(self.phase, Phase::Halted | Phase::Failed)
    }

    pub fn waiting(&self) -> Option<&Waiting> {
        match &self.phase {
            Phase::Waiting(waiting) => Some(waiting),
            _ => None,
        }
    }

    /// No other node than the first has been reached.
    pub fn is_at_its_first_node(&self) -> bool {
        self.visits.len() == 1
    }

    /// HEAD as it was when the running node started.
    pub fn head(&self) -> Option<&str> {
        self.latest.as_ref().map(|snapshot| snapshot.head.as_str())
    }

    fn iteration(&self) -> u32 {
        self.visits.get(&self.node).copied().unwrap_or(1)
    }
}

/// An event that does not fit the state changes nothing.
pub fn step(rules: Rules, machine: Machine, event: Event) -> (Machine, Vec<Effect>) {
    let mut step = Step { rules, machine, effects: Vec::new() };
    match event {
        Event::Go(snapshot) => step.go(snapshot),
        Event::Pause { interrupt } => step.pause(interrupt),
        Event::Observed(snapshot) => step.observe_between_runs(snapshot),
        Event::Reconsider => {}
        Event::Granted(seat) => step.grant(seat),
        Event::Reported(seat, verdict) => step.take_verdict(seat, verdict),
        Event::Alarm(Timer::Seat(seat)) => step.wake(seat),
        Event::Alarm(Timer::Quorum) => step.end_grace(),
        Event::Ended(seat, ending) => step.end_run(seat, &ending),
        Event::Rebased { onto, now } => step.take_rebase(onto, now),
        Event::Conflicted { paths, own, now } => step.take_conflict(paths, own.as_deref(), now),
    }
    // A gate takes no process, so one step may pass many nodes.
    while step.is_under_way() && step.advance() {}
    (step.machine, step.effects)
}

struct Step<'a> {
    rules: Rules<'a>,
    machine: Machine,
    effects: Vec<Effect>,
}

impl Step<'_> {
    fn is_under_way(&self) -> bool {
        matches!(self.machine.phase, Phase::Working | Phase::Waiting(_))
    }

    fn go(&mut self, snapshot: Option<Snapshot>) {
        let machine = &mut self.machine;
        machine.pause_pending = false;
        if !machine.is_stopped() {
            return;
        }
        if machine.phase == Phase::Failed {
            let here = Place { node: machine.node.clone(), feedback: machine.feedback.take() };
            let Place { node, feedback } = machine.setback.take().unwrap_or(here);
            machine.redirect(&node, feedback);
        }
        machine.phase = Phase::Working;
        if machine.start.is_none() {
            machine.start.clone_from(&snapshot);
        }
        self.observe(snapshot, true);
        self.restart_landing();
    }

    fn pause(&mut self, interrupt: bool) {
        if !self.machine.is_stopped() {
            self.machine.pause_pending = true;
            if interrupt {
                self.kill_all(seats::KilledBy::Pause);
            }
        }
    }

    fn conclude(&mut self, outcome: Outcome) {
        self.machine.phase = match outcome {
            Outcome::Completed => Phase::Completed,
            Outcome::Failed(_) => Phase::Failed,
            Outcome::Paused | Outcome::Interrupted | Outcome::Blocked(_) => Phase::Halted,
        };
        (self.machine.visit.in_grace, self.machine.visit.interrupted) = (false, false);
        self.effects.push(Effect::Conclude(outcome));
    }
}
