//! What a node may do to the repository. An ensemble is judged whole, when no member is running.

use canopy_protocol::graph::RunStatus;
use serde_json::json;

use super::{Effect, Ending, Finish, Snapshot, Step};
use crate::graph::shape::Node;

impl Step<'_> {
    /// Gives the result that replaces the node's own, if it broke a rule.
    pub(super) fn guard(&mut self, node: &Node, ending: &Ending) -> Option<Finish> {
        let mut now = ending.snapshot.clone().filter(|_| !self.has_running_seat())?;
        let before = self.machine.latest.clone().unwrap_or_else(|| now.clone());
        let mut violation = (node.is_read_only() && now != before).then(|| wrote(&ending.changed));
        if before.head == now.head {
        } else if node.may_commit() || !self.rules.shape.guards_commits() {
            self.machine.committed_head = Some(now.head.clone());
            violation = violation.or_else(|| ending.rewrote_history.then(|| rewrote(&now.head)));
        } else if self.rules.own_worktree {
            self.effects.push(Effect::Fold { onto: before.head.clone() });
            // What the commits held is work again, and no check has seen it.
            now.work = std::mem::replace(&mut now.head, before.head);
        } else {
            violation = Some(committed(&before.head, &now.head, &ending.commits));
        }
        self.observe(Some(now), node.needs_harness() || ending.was_altered);
        violation
    }

    /// What a person does while the graph waits is no node's doing.
    pub(super) fn observe_between_runs(&mut self, snapshot: Snapshot) {
        if self.is_under_way() && !self.has_running_seat() {
            self.observe(Some(snapshot), true);
        }
    }

    /// What a check or a commit does to the files is no edit: a formatter would never settle.
    pub(super) fn observe(&mut self, snapshot: Option<Snapshot>, may_be_edit: bool) {
        if may_be_edit && snapshot != self.machine.latest {
            self.machine.trail.iter_mut().for_each(|mark| mark.stale = true);
        }
        self.machine.latest = snapshot;
    }
}

fn wrote(paths: &[String]) -> Finish {
    let mut summary = String::from("changed files although it is read-only");
    summary.extend((!paths.is_empty()).then(|| format!(": {}", paths.join(", "))));
    let output = json!({
        "error": summary,
        "failure_kind": "read_only_violation",
        "read_only_violation": true,
        "paths": paths,
    });
    Finish::judged(RunStatus::Fail, summary, output)
}

fn rewrote(head: &str) -> Finish {
    let summary = format!("rewrote history: the spec's first HEAD is no ancestor of {head:.7}");
    let output = json!({"error": summary, "failure_kind": "history_rewritten", "head_after": head});
    Finish::new(RunStatus::Error, summary, output)
}

fn committed(before: &str, after: &str, commits: &[String]) -> Finish {
    let summary = format!("moved HEAD from {before:.7} to {after:.7} without commit rights");
    let output = json!({
        "error": summary,
        "failure_kind": "commit_rights",
        "head_before": before,
        "head_after": after,
        "commits": commits,
    });
    Finish::judged(RunStatus::Fail, summary, output)
}
