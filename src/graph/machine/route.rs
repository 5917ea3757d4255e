//! Taking a node's result along its edge.

use canopy_protocol::graph::{Condition, EnsembleKind, RunStatus};

use super::join::Panel;
use super::{Effect, Failure, Finish, Mark, Outcome, Phase, Place, Step, Visit};
use crate::graph::shape::{Ensemble, Node};

impl Step<'_> {
    pub(super) fn route(&mut self, node: &Node) {
        self.machine.phase = Phase::Working;
        let visit = std::mem::take(&mut self.machine.visit);
        let result = match node {
            _ if visit.decree.is_some() => visit.decree.clone(),
            Node::Ensemble(ensemble, _) => Some(self.join(ensemble, &visit)),
            _ => visit.seats.first().and_then(|seat| seat.result().cloned()),
        };
        let Some(finish) = result else { return };
        if self.machine.landing.is_some() {
            return self.end_recheck(finish);
        }
        let (machine, status) = (&mut self.machine, finish.status);
        let passes_input_on = matches!(node, Node::Gate(_)) || finish.route.is_some();
        let here = Place { node: machine.node.clone(), feedback: machine.feedback.clone() };
        if status != RunStatus::Pass {
            machine.setback.get_or_insert_with(|| here.clone());
        } else if !passes_input_on {
            machine.setback = None;
        }
        machine.finished = Some(here);
        let saw_commit = machine.committed_head.is_some();
        let mark = Mark { node: machine.node.clone(), status, stale: false, saw_commit };
        match machine.trail.iter_mut().find(|earlier| earlier.node == mark.node) {
            Some(earlier) => *earlier = mark,
            None => machine.trail.push(mark),
        }
        if let Some(commit) = machine.after_recheck.take().filter(|_| status == RunStatus::Pass) {
            return machine.node = commit;
        }
        let is_undecided = finish.output["no_verdict"] == true;
        let edge = |result| self.rules.shape.next(&machine.node, &result);
        let next = match (finish.route.clone(), status) {
            (Some(label), _) => edge(Condition::Route(label)),
            (_, RunStatus::Pass) => edge(Condition::Pass).filter(|_| !visit.handed_over),
            (_, RunStatus::Error) if is_undecided => edge(Condition::Error),
            (_, RunStatus::Error) => edge(Condition::Error).or(edge(Condition::Fail)),
            _ => edge(Condition::Fail),
        };
        match next {
            Some(next) => {
                if !passes_input_on {
                    machine.feedback = Some(finish.output);
                }
                self.visit(next, &finish.summary);
            }
            None if is_undecided => self.conclude(Outcome::Blocked(finish.summary)),
            None => self.end_at(&finish),
        }
    }

    /// Also settles who goes first, and who is warm, when the spec comes back.
    fn join(&mut self, ensemble: &Ensemble, visit: &Visit) -> Finish {
        let (machine, panel) = (&mut self.machine, Panel { ensemble, seats: &visit.seats });
        let name = machine.node.clone();
        let has_passed = |seat| visit.seats.get(seat).and_then(|it| panel.vote(it)) == Some(true);
        machine.forget(&name, |seat| !has_passed(seat));
        if ensemble.kind != EnsembleKind::Parallel {
            let first = panel.decider().map(|seat| seat + usize::from(!has_passed(seat)));
            let otherwise = match ensemble.kind {
                EnsembleKind::RoundRobin => machine.first_seats.get(&name).map_or(0, |it| it + 1),
                _ => 0,
            };
            machine.first_seats.insert(name.clone(), first.unwrap_or(otherwise));
        }
        let mut finish = visit.violation.clone().unwrap_or_else(|| panel.result());
        finish.output["node"] = name.as_str().into();
        let iteration = machine.iteration();
        self.effects.push(Effect::Join { node: name, iteration, finish: finish.clone() });
        finish
    }

    fn end_at(&mut self, finish: &Finish) {
        let machine = &self.machine;
        let ended = match (finish.status, &finish.route) {
            (RunStatus::Pass, None) => return self.conclude(Outcome::Completed),
            (_, Some(_)) => "has no edge for its route",
            (RunStatus::Fail, _) => "failed",
            _ => "gave no verdict",
        };
        // A node that only looks into another's crash does not judge the work.
        let began = machine.setback.as_ref().map(|place| &place.node);
        let is_crash = |mark: &Mark| Some(&mark.node) == began && mark.status == RunStatus::Error;
        let real = finish.judged && !machine.trail.iter().any(is_crash);
        let reason = format!("`{}` {ended}: {}", machine.node, finish.summary);
        self.conclude(Outcome::Failed(Failure { reason, real }));
    }

    pub(super) fn visit(&mut self, node: &str, last_summary: &str) {
        let machine = &mut self.machine;
        // A round that another spec's landing caused is not counted against this one.
        let limit = self.rules.limits.visits + machine.times_sent_back;
        let from = std::mem::replace(&mut machine.node, node.into());
        let visits = machine.visits.entry(node.into()).or_default();
        *visits += 1;
        if machine.trail.iter().any(|mark| mark.node == node) {
            (machine.setback, machine.visit.goes_back) = (None, true);
        }
        if *visits > limit {
            let reason = format!(
                "`{node}` reached its limit of {limit} visits; `{from}` last said: {last_summary}"
            );
            let real = machine.trail.iter().all(|mark| mark.status != RunStatus::Error);
            self.conclude(Outcome::Failed(Failure { reason, real }));
        }
    }

    /// Going back to a node forgets what came after it, and a commit waits for stale checks.
    pub(super) fn rewind_or_recheck(&mut self) {
        let (machine, shape) = (&mut self.machine, self.rules.shape);
        if machine.after_recheck.is_some() || machine.landing.is_some() {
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
            .skip_while(|mark| shape.node(&mark.node).and_then(Node::agent).is_none())
            .filter(|mark| mark.stale && mark.status == RunStatus::Pass)
            .find(|mark| shape.node(&mark.node).is_some_and(is_repeatable_check));
        if let Some(check) = stale {
            machine.after_recheck = Some(std::mem::replace(&mut machine.node, check.node.clone()));
            machine.visit = Visit::default();
        }
    }
}

pub(super) fn is_repeatable_check(node: &Node) -> bool {
    matches!(node, Node::Check(_)) && !node.may_commit()
}
