//! Who works at a node: its seats, which of them start now, and what to do when nobody can.

use canopy_protocol::graph::{EnsembleKind, Member, Waiting};

use super::join::Panel;
use super::seats::{Seat, State, minutes};
use super::{Effect, Failure, Outcome, Phase, Step, Timer};
use crate::graph::shape::{Agent, Ensemble, Node};
use crate::roster::Absence;

/// What is known of the agents, beyond this spec.
pub trait Staff {
    fn crew(&self, name: &str) -> Option<&[Member]>;
    fn absence(&self, worker: &Member) -> Option<Absence>;
    /// The `infra_*` values of a harness's own entry.
    fn platform(&self, name: &str) -> Option<&Member>;
    /// How many specs have been given to a round robin.
    fn turn(&self, ensemble: &str) -> usize;
}

/// In a blocker, what comes before each absent agent and its reason.
pub const NO_AGENT: &str = "no agent is available. ";

enum Next {
    Start(Vec<usize>),
    Busy,
    /// Those who could bring the visit to an end are away.
    Await(Vec<(String, Absence)>),
    Over,
}

impl Step<'_> {
    /// Does the next thing that the visit calls for, and tells whether more may follow at once.
    pub(super) fn advance(&mut self) -> bool {
        let visit = &self.machine.visit;
        let is_halting =
            self.machine.pause_pending || visit.blocker.is_some() || self.is_rationed();
        if is_halting || visit.violation.is_some() {
            (0..visit.seats.len()).for_each(|seat| self.withdraw(seat, "it had not started"));
        }
        let seats = &self.machine.visit.seats;
        if !is_halting && seats.iter().all(|seat| seat.state == State::Idle) {
            self.rewind_or_recheck();
        }
        let Some(node) = self.node() else {
            let reason = format!("the graph no longer has the node `{}`", self.machine.node);
            self.conclude(Outcome::Failed(Failure { reason, real: false }));
            return false;
        };
        let next = match self.workers(node) {
            _ if self.machine.visit.violation.is_some() => Ok(Next::Over),
            _ if self.machine.visit.decree.is_some() => Ok(Next::Over),
            Ok(workers) => Ok(self.decide(node, workers)),
            Err(_) if self.has_running_seat() => Ok(Next::Busy),
            Err(fault) => Err(fault),
        };
        match next {
            Ok(Next::Over) if self.machine.visit.blocker.is_none() => {
                self.route(node);
                return true;
            }
            _ if is_halting && self.has_running_seat() => {}
            _ if is_halting => self.halt(),
            Ok(Next::Start(seats)) => {
                seats.into_iter().for_each(|seat| self.open(seat, node));
                return true;
            }
            Ok(Next::Busy | Next::Over) => {}
            Ok(Next::Await(absences)) => self.await_staff(&absences),
            Err(fault) => {
                (self.machine.visit.blocker, self.machine.finished) = (Some(fault), None);
                return true;
            }
        }
        false
    }

    fn is_rationed(&self) -> bool {
        let is_new_work = self.machine.visit.goes_back || self.machine.waiting().is_some();
        self.rules.is_over_budget && is_new_work && self.node().is_some_and(Node::needs_harness)
    }

    fn halt(&mut self) {
        let visit = &mut self.machine.visit;
        let paused = if visit.interrupted { Outcome::Interrupted } else { Outcome::Paused };
        let outcome = visit.blocker.take().map_or(paused, Outcome::Blocked);
        self.conclude(outcome);
    }

    fn await_staff(&mut self, absences: &[(String, Absence)]) {
        self.machine.finished = None;
        let mut reasons: Vec<_> =
            absences.iter().map(|(who, away)| format!("{who}: {}", away.reason)).collect();
        reasons.dedup();
        let reason = reasons.join("; ");
        let Some(until) = absences.iter().filter_map(|(_, away)| away.until).min() else {
            return self.conclude(Outcome::Blocked(format!("{NO_AGENT}{reason}")));
        };
        let waiting = Waiting { reason, until };
        if self.machine.waiting() != Some(&waiting) {
            self.machine.phase = Phase::Waiting(waiting.clone());
            self.effects.push(Effect::Wait(waiting));
        }
    }

    /// An ensemble's members, or those who may fill a lone node's one seat.
    fn workers(&self, node: &Node) -> Result<Vec<Member>, String> {
        let (shared, own) = match node {
            Node::Agent(agent) => (agent, &[Member::default()][..]),
            Node::Ensemble(ensemble, shared) => (shared, &ensemble.members[..]),
            Node::Router(router) if node.needs_harness() => {
                let (platform, model) = (router.platform.clone(), router.model.clone());
                let effort = router.effort.clone();
                return Ok(vec![Member { platform, model, effort, ..Member::default() }]);
            }
            _ => return Ok(vec![Member::default()]),
        };
        let members = match &shared.crew {
            None => own,
            Some(name) => self.rules.staff.crew(name).ok_or_else(|| {
                format!("there is no crew `{name}`; make it with `canopy crew create`.")
            })?,
        };
        if members.is_empty() {
            return Err("it has no members; add some.".into());
        }
        Ok(members.iter().map(|member| self.with_inherited(member, shared)).collect())
    }

    fn with_inherited(&self, member: &Member, shared: &Agent) -> Member {
        let platform = member.platform.clone().or_else(|| shared.platform.clone());
        let entry = platform.as_deref().and_then(|name| self.rules.staff.platform(name));
        let infra =
            |of: fn(&Member) -> Option<u32>, node| of(member).or(node).or(entry.and_then(of));
        // A model's name means nothing to another harness.
        let shared_model = shared.model.clone().filter(|_| platform == shared.platform);
        Member {
            platform,
            model: member.model.clone().or(shared_model),
            effort: member.effort.clone().or_else(|| shared.effort.clone()),
            prompt_override: None,
            timeout_minutes: member.timeout_minutes,
            infra_retry_limit: infra(|it| it.infra_retry_limit, shared.infra_retry_limit),
            infra_backoff_seconds: infra(
                |it| it.infra_backoff_seconds,
                shared.infra_backoff_seconds,
            ),
            infra_crash_max_seconds: infra(
                |it| it.infra_crash_max_seconds,
                shared.infra_crash_max_seconds,
            ),
        }
    }

    fn decide(&mut self, node: &Node, workers: Vec<Member>) -> Next {
        let Node::Ensemble(ensemble, _) = node else { return self.decide_alone(workers) };
        let seats = &mut self.machine.visit.seats;
        if !seats.iter().any(Seat::is_live) {
            seats.resize_with(workers.len(), Seat::default);
            for (seat, worker) in seats.iter_mut().zip(workers) {
                if seat.worker.label() != worker.label() {
                    *seat = Seat::default();
                }
                seat.worker = worker;
            }
        }
        match ensemble.kind {
            EnsembleKind::Parallel => self.decide_together(ensemble),
            EnsembleKind::Cascade | EnsembleKind::RoundRobin => self.decide_in_turn(ensemble),
        }
    }

    /// Each crash moves a crew's node on to its next member.
    fn decide_alone(&mut self, mut workers: Vec<Member>) -> Next {
        let seats = &mut self.machine.visit.seats;
        seats.resize_with(1, Seat::default);
        let seat = &mut seats[0];
        match seat.state {
            State::Idle => {}
            State::Done(_) => return Next::Over,
            _ => return Next::Busy,
        }
        let reminded = workers.iter().position(|it| seat.tries.reminded && *it == seat.worker);
        let first = reminded.unwrap_or(seat.tries.infra as usize % workers.len());
        workers.rotate_left(first);
        let mut absences = Vec::new();
        for worker in workers {
            let Some(absence) = self.rules.staff.absence(&worker) else {
                seat.worker = worker;
                return Next::Start(vec![0]);
            };
            absences.push((worker.label(), absence));
        }
        Next::Await(absences)
    }

    fn decide_in_turn(&mut self, ensemble: &Ensemble) -> Next {
        let name = &self.machine.node;
        if ensemble.kind == EnsembleKind::RoundRobin && !self.machine.first_seats.contains_key(name)
        {
            self.machine.first_seats.insert(name.clone(), self.rules.staff.turn(name));
            self.effects.push(Effect::TakeTurn(name.clone()));
        }
        let seats = &self.machine.visit.seats;
        let panel = Panel { ensemble, seats };
        if seats.iter().any(Seat::is_live) {
            return Next::Busy;
        } else if panel.decider().is_some() {
            return Next::Over;
        }
        let first = self.machine.first_seats.get(name).map_or(0, |first| first % seats.len());
        let mut order: Vec<_> = (first..seats.len()).chain(0..first).collect();
        // One that is under way keeps its turn, even if an earlier one has come back.
        order.sort_by_key(|&index| seats[index].cause.is_none());
        let (present, absences) = self.idle_among(order);
        match present.first() {
            Some(&next) => Next::Start(vec![next]),
            None if absences.is_empty() || panel.verdicts() > 0 => Next::Over,
            None => Next::Await(absences),
        }
    }

    fn decide_together(&mut self, ensemble: &Ensemble) -> Next {
        let seats = &self.machine.visit.seats;
        let panel = Panel { ensemble, seats };
        let live = seats.iter().filter(|seat| seat.is_live()).count();
        let lacking = panel.needed().saturating_sub(panel.passes());
        let (present, absences) = self.idle_among(0..seats.len());
        let coming = absences.iter().filter(|(_, away)| away.until.is_some()).count();
        let at_hand = live + present.len();
        let is_possible = at_hand + absences.len() >= lacking;
        if is_possible && at_hand + coming < lacking && live == 0 {
            return Next::Await(absences.into_iter().filter(|it| it.1.until.is_none()).collect());
        } else if !present.is_empty() {
            return Next::Start(present);
        } else if live == 0 {
            return if lacking > 0 && is_possible { Next::Await(absences) } else { Next::Over };
        }
        let grace = ensemble.quorum_grace_minutes.and_then(minutes).filter(|_| lacking == 0);
        if let Some(grace) = grace.filter(|_| !self.machine.visit.in_grace) {
            self.machine.visit.in_grace = true;
            self.effects.push(Effect::Alarm(Timer::Quorum, grace));
        }
        Next::Busy
    }

    /// The idle seats whose agents are available, and why the others are not.
    fn idle_among(
        &self,
        order: impl IntoIterator<Item = usize>,
    ) -> (Vec<usize>, Vec<(String, Absence)>) {
        let (seats, mut present, mut absences) =
            (&self.machine.visit.seats, Vec::new(), Vec::new());
        for index in order.into_iter().filter(|&index| seats[index].state == State::Idle) {
            match self.rules.staff.absence(&seats[index].worker) {
                Some(absence) => absences.push((seats[index].worker.label(), absence)),
                None => present.push(index),
            }
        }
        (present, absences)
    }
}
