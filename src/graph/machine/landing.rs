//! What follows a spec's last node when the branch has moved on: its checks run again on the new
//! tip, and a conflict or a failure sends it back to its implementer.

use canopy_protocol::graph::{Condition, RunStatus};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::route::is_repeatable_check;
use super::{
    Effect, Failure, Finish, Machine, Mark, Outcome, Phase, Setback, Snapshot, Step, Visit,
};
use crate::graph::shape::{Node, Shape};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Landing {
    /// The spec's last commit, as it is on the new tip.
    commit: String,
    /// Those that have still to start.
    pub checks: Vec<String>,
    /// It stood still part of the way, when anybody may have edited the files.
    was_stopped: bool,
}

impl Machine {
    pub fn is_completed(&self) -> bool {
        self.phase == Phase::Completed
    }

    pub fn is_landing(&self) -> bool {
        self.is_completed() || self.landing.is_some()
    }

    /// `None` if it has not been rebased. Else whether its checks count for what it has committed.
    pub fn is_rechecked(&self) -> Option<bool> {
        self.landing.as_ref().map(|landing| !landing.was_stopped)
    }

    /// Whether the files have been edited since some check passed on them.
    pub fn has_stale_checks(&self, shape: &Shape) -> bool {
        self.passed_checks(shape).any(|mark| mark.stale)
    }

    /// What comes before the first agent tests a precondition. With none, the entry did the work.
    fn passed_checks(&self, shape: &Shape) -> impl Iterator<Item = &Mark> {
        let is_agent = |mark: &Mark| shape.node(&mark.node).and_then(Node::agent).is_some();
        let after_worker =
            self.trail.iter().skip(self.trail.iter().position(is_agent).unwrap_or(0) + 1);
        after_worker
            .filter(|mark| mark.status == RunStatus::Pass)
            .filter(|mark| shape.node(&mark.node).is_some_and(is_repeatable_check))
    }

    /// The node to which a failed check leads back, else the first agent that may edit.
    pub fn implementer(&self, shape: &Shape) -> String {
        let edits = |name: &&str| {
            shape.node(name).is_some_and(|node| node.agent().is_some() && !node.is_read_only())
        };
        let been = || self.trail.iter().map(|mark| mark.node.as_str());
        let checks = been().filter(|name| matches!(shape.node(name), Some(Node::Check(_))));
        let menders = checks.filter_map(|check| shape.next(check, &Condition::Fail));
        let menders = menders.filter(|name| been().any(|node| node == *name));
        let entry = shape.entry().unwrap_or(&self.node);
        let ahead = std::iter::successors(Some(entry), |name| shape.next(name, &Condition::Pass));
        let mut candidates = menders.chain(been()).chain(ahead.take(shape.nodes().count()));
        candidates.find(edits).unwrap_or(entry).into()
    }
}

impl Step<'_> {
    pub(super) fn take_rebase(&mut self, onto: String, now: Snapshot) {
        if !self.machine.is_completed() {
            return;
        }
        let machine = &mut self.machine;
        let checks = machine.passed_checks(self.rules.shape).map(|it| it.node.clone()).collect();
        machine.landing = Some(Landing { commit: now.head.clone(), checks, was_stopped: false });
        machine.committed_head = Some(now.head.clone());
        machine.start.get_or_insert_default().head = onto;
        machine.latest = Some(now);
        self.recheck_next();
    }

    /// HEAD is the branch's tip, and the work lies over it uncommitted.
    pub(super) fn take_conflict(&mut self, paths: Vec<String>, own: Option<&str>, now: Snapshot) {
        if !self.machine.is_completed() {
            return;
        }
        self.machine.start.get_or_insert_default().head.clone_from(&now.head);
        self.machine.latest = Some(now);
        let summary = format!("it conflicts with the branch in {}", crate::wording::listed(&paths));
        self.send_back(Setback::Conflict(paths.clone()), &summary, conflict_feedback(&paths, own));
    }

    pub(super) fn end_recheck(&mut self, finish: Finish) {
        if finish.status == RunStatus::Pass {
            return self.recheck_next();
        }
        let check = self.machine.node.clone();
        let marks = self.machine.trail.iter_mut().filter(|mark| mark.node == check);
        marks.for_each(|mark| mark.status = finish.status);
        let summary = format!("`{check}` fails on the branch's new tip: {}", finish.summary);
        let feedback = json!({
            "failure_kind": "failed_after_rebase",
            "summary": "Your work had passed, but it fails a check as it would land: other tasks have \
                reached the branch first (see `git log`), or a git hook or a later node changed \
                files. It now lies uncommitted on the branch's tip. Make it pass, and undo no other \
                task's work.",
            "check": finish.output,
        });
        self.move_head(self.base());
        self.send_back(Setback::Check, &summary, feedback);
    }

    /// Ends a landing that stood still, so that the driver starts it over.
    pub(super) fn restart_landing(&mut self) {
        if let Some(landing) = &mut self.machine.landing {
            (landing.checks, landing.was_stopped) = (Vec::new(), true);
            self.recheck_next();
        }
    }

    /// A check finds the work as it did the first time: committed, or not yet.
    fn recheck_next(&mut self) {
        let Some(landing) = &mut self.machine.landing else { return };
        let commit = landing.commit.clone();
        let next = (!landing.checks.is_empty()).then(|| landing.checks.remove(0));
        self.machine.visit = Visit::default();
        let Some(check) = next else {
            self.move_head(commit);
            return self.conclude(Outcome::Completed);
        };
        let saw_commit = self.machine.trail.iter().any(|it| it.node == check && it.saw_commit);
        self.move_head(if saw_commit { commit } else { self.base() });
        (self.machine.node, self.machine.phase) = (check, Phase::Working);
    }

    fn base(&self) -> String {
        self.machine.start.as_ref().map(|start| start.head.clone()).unwrap_or_default()
    }

    fn move_head(&mut self, onto: String) {
        let latest = self.machine.latest.get_or_insert_default();
        if latest.head != onto {
            latest.head.clone_from(&onto);
            self.effects.push(Effect::Fold { onto });
        }
    }

    fn send_back(&mut self, cause: Setback, summary: &str, feedback: Value) {
        let implementer = self.machine.implementer(self.rules.shape);
        let machine = &mut self.machine;
        (machine.landing, machine.committed_head, machine.setback) = (None, None, None);
        (machine.phase, machine.feedback) = (Phase::Working, Some(feedback));
        (machine.visit, machine.times_sent_back) = (Visit::default(), machine.times_sent_back + 1);
        let times = machine.times_sent_back;
        if times > self.rules.limits.visits {
            machine.node = implementer;
            let reason = format!("it could not land in {times} tries; at the last, {summary}");
            return self.conclude(Outcome::Failed(Failure { reason, real: true }));
        }
        let message = format!("back to `{implementer}`, since {summary}");
        self.effects.push(Effect::SentBack { cause, message });
        self.visit(&implementer, summary);
    }
}

pub fn conflict_feedback(paths: &[String], own: Option<&str>) -> Value {
    json!({
        "failure_kind": "conflict",
        "summary": "Other tasks reached the branch first, and your work conflicts with theirs. It now \
            lies uncommitted on top of their commits (see `git log`), with conflict markers in these \
            paths. Where a file is binary or one side deleted it, there are none, and the file on disk \
            may be theirs alone. Resolve each so that both changes hold, and leave no marker.",
        "your_side": own.map(|own| format!("git show {own}:<path>")),
        "paths": paths,
    })
}
