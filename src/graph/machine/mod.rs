//! The state machine that takes one spec through a graph. It has no clock, process or SQL.

pub mod backlog;
mod judge;
mod signals;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

use canopy_protocol::graph::RunStatus;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::judge::Then;
pub use self::signals::*;
use super::shape::{Node, Shape};

/// What a step reads and never changes.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub shape: &'a Shape,
    pub limits: Limits,
    /// The nodes run in a worktree of Canopy's own, whose HEAD it may move.
    pub own_worktree: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub visits: u32,
    pub infra_retries: u32,
    pub infra_backoff_seconds: u32,
    pub infra_crash_max_seconds: u32,
    /// Zero leaves a process alone after its verdict, until its timeout.
    pub verdict_grace: Duration,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
    latest: Option<Snapshot>,
    phase: Phase,
    cause: Cause,
    tries: Tries,
    visits: BTreeMap<String, u32>,
    conversations: BTreeMap<String, String>,
    /// The commit node that waits while stale checks run again.
    after_recheck: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub node: String,
    pub status: RunStatus,
    /// The files have been edited since.
    stale: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Phase {
    Halted,
    Running(Run),
    BackingOff,
    Failed,
    Completed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Run {
    resumed: bool,
    verdict: Option<Verdict>,
    killed: Option<Killed>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Killed {
    ByAlarm,
    ByPause,
}

/// What one visit has used up.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Tries {
    infra: u32,
    reminded: bool,
}

impl Machine {
    /// A machine that waits at `entry` for `Event::Go`.
    pub fn new(entry: &str) -> Self {
        Self {
            node: entry.into(),
            feedback: None,
            trail: Vec::new(),
            start: None,
            committed_head: None,
            pause_pending: false,
            latest: None,
            phase: Phase::Halted,
            cause: Cause::Visit,
            tries: Tries::default(),
            visits: [(entry.into(), 1)].into(),
            conversations: BTreeMap::new(),
            after_recheck: None,
        }
    }

    /// The verdict that the running node has given.
    pub fn verdict(&self) -> Option<&Verdict> {
        match &self.phase {
            Phase::Running(run) => run.verdict.as_ref(),
            _ => None,
        }
    }

    /// HEAD as it was when the running node started.
    pub fn head(&self) -> Option<&str> {
        self.latest.as_ref().map(|snapshot| snapshot.head.as_str())
    }
}

/// An event that does not fit the state changes nothing.
pub fn step(rules: Rules, machine: Machine, event: Event) -> (Machine, Vec<Effect>) {
    let mut step = Step { rules, machine, effects: Vec::new() };
    match event {
        Event::Go(snapshot) => step.go(snapshot),
        Event::Pause { interrupt } => step.pause(interrupt),
        Event::Reported(verdict) => step.take_verdict(verdict),
        Event::Alarm => step.wake(),
        Event::Ended(ending) => step.end_run(&ending),
    }
    (step.machine, step.effects)
}

struct Step<'a> {
    rules: Rules<'a>,
    machine: Machine,
    effects: Vec<Effect>,
}

impl Step<'_> {
    fn go(&mut self, snapshot: Option<Snapshot>) {
        let machine = &mut self.machine;
        machine.pause_pending = false;
        match machine.phase {
            Phase::Halted => {}
            Phase::Failed => {
                machine.visits = [(machine.node.clone(), 1)].into();
                machine.tries = Tries::default();
            }
            Phase::Running(_) | Phase::BackingOff | Phase::Completed => return,
        }
        if machine.start.is_none() {
            machine.start.clone_from(&snapshot);
        }
        self.observe(snapshot, true);
        self.dispatch();
    }

    fn pause(&mut self, interrupt: bool) {
        match &mut self.machine.phase {
            Phase::Running(run) => {
                self.machine.pause_pending = true;
                if interrupt && run.killed.is_none() {
                    run.killed = Some(Killed::ByPause);
                    self.effects.push(Effect::Kill);
                }
            }
            Phase::BackingOff => self.conclude(Outcome::Paused),
            Phase::Halted | Phase::Failed | Phase::Completed => {}
        }
    }

    fn take_verdict(&mut self, verdict: Verdict) {
        let is_agent = matches!(self.rules.shape.node(&self.machine.node), Some(Node::Agent(_)));
        let Phase::Running(run) = &mut self.machine.phase else { return };
        if is_agent && run.verdict.is_none() && run.killed.is_none() {
            run.verdict = Some(verdict);
            let grace = self.rules.limits.verdict_grace;
            self.effects.extend((!grace.is_zero()).then_some(Effect::Alarm(grace)));
        }
    }

    fn wake(&mut self) {
        match &mut self.machine.phase {
            Phase::Running(run) if run.killed.is_none() => {
                run.killed = Some(Killed::ByAlarm);
                self.effects.push(Effect::Kill);
            }
            Phase::BackingOff => self.dispatch(),
            _ => {}
        }
    }

    fn end_run(&mut self, ending: &Ending) {
        let Phase::Running(run) = &self.machine.phase else { return };
        let Some(node) = self.rules.shape.node(&self.machine.node) else { return };
        let (mut finish, mut then) =
            judge::judge(node, run, &self.machine.tries, self.rules.limits, ending);
        if let Some(conversation) = &ending.printed.conversation {
            self.machine.conversations.insert(self.machine.node.clone(), conversation.clone());
        }
        if let Some(violation) = self.guard_head(node, ending) {
            (finish, then) = (violation, Then::Route);
        }
        if let Value::Object(output) = &mut finish.output {
            output.insert("node".into(), self.machine.node.as_str().into());
        }
        self.effects.insert(0, Effect::Finish(finish.clone()));
        self.machine.pause_pending |= ending.exit == Exit::Lost;
        self.follow(then, finish);
    }

    /// Applies commit rights, and gives the result that replaces the node's own if it broke them.
    fn guard_head(&mut self, node: &Node, ending: &Ending) -> Option<Finish> {
        let mut now = ending.snapshot.clone()?;
        let mut violation = None;
        if let Some(before) = self.machine.head().filter(|head| *head != now.head) {
            let before = before.to_owned();
            if node.may_commit() || !self.rules.shape.guards_commits() {
                self.machine.committed_head = Some(now.head.clone());
            } else if self.rules.own_worktree {
                self.effects.push(Effect::Fold { onto: before.clone() });
                // What the commits held is work again, and no check has seen it.
                now.work = std::mem::replace(&mut now.head, before);
            } else {
                violation = Some(judge::commit_violation(&before, &now.head, &ending.commits));
            }
        }
        self.observe(Some(now), matches!(node, Node::Agent(_)));
        violation
    }

    /// What a check or a commit does to the files is no edit: a formatter would never settle.
    fn observe(&mut self, snapshot: Option<Snapshot>, may_be_edit: bool) {
        if may_be_edit && snapshot != self.machine.latest {
            self.machine.trail.iter_mut().for_each(|mark| mark.stale = true);
        }
        self.machine.latest = snapshot;
    }

    fn follow(&mut self, then: Then, finish: Finish) {
        let machine = &mut self.machine;
        match then {
            Then::Route => self.route(finish),
            Then::Remind => {
                (machine.tries.reminded, machine.cause) = (true, Cause::Reminder);
                self.dispatch();
            }
            Then::StartCold => {
                machine.conversations.remove(&machine.node);
                self.dispatch();
            }
            Then::Retry(delay) => {
                machine.tries.infra += 1;
                (machine.phase, machine.cause) = (Phase::BackingOff, Cause::Continuation);
                if machine.pause_pending {
                    return self.conclude(Outcome::Paused);
                }
                self.effects.push(Effect::Alarm(delay));
            }
            Then::Halt(outcome) => {
                if machine.cause != Cause::Recheck {
                    machine.cause = Cause::Continuation;
                }
                // A pause that was taken back while the process was ending halts nothing.
                if outcome == Outcome::Interrupted && !machine.pause_pending {
                    return self.dispatch();
                }
                self.conclude(outcome);
            }
        }
    }

    fn route(&mut self, finish: Finish) {
        let machine = &mut self.machine;
        let Finish { status, summary, output } = finish;
        let mark = Mark { node: machine.node.clone(), status, stale: false };
        match machine.trail.iter_mut().find(|earlier| earlier.node == mark.node) {
            Some(earlier) => *earlier = mark,
            None => machine.trail.push(mark),
        }
        (machine.cause, machine.tries) = (Cause::Visit, Tries::default());
        if let Some(commit) = machine.after_recheck.take().filter(|_| status == RunStatus::Pass) {
            machine.node = commit;
            return self.dispatch();
        }
        use canopy_protocol::graph::Condition;
        let next = |result| self.rules.shape.next(&machine.node, &result);
        match match status {
            RunStatus::Pass => next(Condition::Pass),
            RunStatus::Error => next(Condition::Error).or(next(Condition::Fail)),
            _ => next(Condition::Fail),
        } {
            Some(next) => {
                machine.feedback = Some(output);
                self.visit(next, &summary);
            }
            None if status == RunStatus::Pass => self.conclude(Outcome::Completed),
            None => {
                let real = status == RunStatus::Fail;
                let ended = if real { "failed" } else { "gave no verdict" };
                let reason = format!("`{}` {ended}: {summary}", machine.node);
                self.conclude(Outcome::Failed(Failure { reason, real }));
            }
        }
    }

    fn visit(&mut self, node: &str, last_summary: &str) {
        let (machine, limit) = (&mut self.machine, self.rules.limits.visits);
        let from = std::mem::replace(&mut machine.node, node.into());
        let visits = machine.visits.entry(node.into()).or_default();
        *visits += 1;
        if *visits > limit {
            let reason = format!(
                "`{node}` reached its limit of {limit} visits; `{from}` last said: {last_summary}"
            );
            let real = machine.trail.iter().all(|mark| mark.status != RunStatus::Error);
            return self.conclude(Outcome::Failed(Failure { reason, real }));
        }
        self.dispatch();
    }

    fn dispatch(&mut self) {
        if self.machine.pause_pending {
            return self.conclude(Outcome::Paused);
        }
        self.rewind_or_recheck();
        let machine = &mut self.machine;
        let Some(node) = self.rules.shape.node(&machine.node) else {
            let reason = format!("the graph no longer has the node `{}`", machine.node);
            return self.conclude(Outcome::Failed(Failure { reason, real: false }));
        };
        let resumes = matches!(node, Node::Agent(agent) if agent.resume != Some(false));
        let resume = machine.conversations.get(&machine.node).filter(|_| resumes).cloned();
        machine.phase = Phase::Running(Run { resumed: resume.is_some(), ..Run::default() });
        let dispatch = Dispatch {
            node: machine.node.clone(),
            iteration: machine.visits.get(&machine.node).copied().unwrap_or(1),
            cause: machine.cause,
            resume,
        };
        self.effects.extend([Effect::Dispatch(dispatch), Effect::Alarm(node.timeout())]);
    }

    /// Going back to a node forgets what came after it, and a commit waits for stale checks.
    fn rewind_or_recheck(&mut self) {
        let (machine, shape) = (&mut self.machine, self.rules.shape);
        if machine.cause == Cause::Recheck {
            return;
        }
        if let Some(index) = machine.trail.iter().position(|mark| mark.node == machine.node) {
            machine.trail.truncate(index);
        }
        if !matches!(shape.node(&machine.node), Some(Node::Commit(_))) {
            return;
        }
        // A check ahead of the first agent tests a precondition, not the work.
        let stale = (machine.trail.iter())
            .skip_while(|mark| !matches!(shape.node(&mark.node), Some(Node::Agent(_))))
            .filter(|mark| mark.stale && mark.status == RunStatus::Pass)
            .find(|mark| shape.node(&mark.node).is_some_and(is_repeatable_check));
        if let Some(check) = stale {
            machine.after_recheck = Some(std::mem::replace(&mut machine.node, check.node.clone()));
            machine.cause = Cause::Recheck;
        }
    }

    fn conclude(&mut self, outcome: Outcome) {
        self.machine.phase = match outcome {
            Outcome::Completed => Phase::Completed,
            Outcome::Failed(_) => Phase::Failed,
            Outcome::Paused | Outcome::Interrupted | Outcome::Blocked(_) => Phase::Halted,
        };
        self.effects.push(Effect::Conclude(outcome));
    }
}

fn is_repeatable_check(node: &Node) -> bool {
    matches!(node, Node::Check(_)) && !node.may_commit()
}
