//! One seat of a visit: its claim, its run, its verdict and its retries.

use std::time::Duration;

use canopy_protocol::graph::{Member, RunStatus};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::judge::{self, Case, Then};
use super::{
    Cause, Conversation, Dispatch, Effect, Ending, Finish, Phase, Step, Timer, Verdict, choose,
};
use crate::graph::shape::Node;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    /// With what it inherits filled in. A check's is empty.
    pub worker: Member,
    pub state: State,
    pub tries: Tries,
    /// Why it runs next, if it has run before in this visit.
    pub cause: Option<Cause>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum State {
    #[default]
    Idle,
    /// Its run is open, and waits for a mutex or for room.
    Claiming,
    Running(Run),
    BackingOff,
    Done(Finish),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub resumed: bool,
    pub verdict: Option<Verdict>,
    pub killed: Option<KilledBy>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum KilledBy {
    Alarm,
    Pause,
    Quorum,
}

/// What a seat has used up in this visit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tries {
    pub infra: u32,
    pub reminded: bool,
}

impl Seat {
    pub fn run(&self) -> Option<&Run> {
        match &self.state {
            State::Running(run) => Some(run),
            _ => None,
        }
    }

    pub fn result(&self) -> Option<&Finish> {
        match &self.state {
            State::Done(finish) => Some(finish),
            _ => None,
        }
    }

    /// Something will happen to it without a new decision.
    pub fn is_live(&self) -> bool {
        matches!(self.state, State::Claiming | State::Running(_) | State::BackingOff)
    }
}

impl<'a> Step<'a> {
    pub(super) fn node(&self) -> Option<&'a Node> {
        self.rules.shape.node(&self.machine.node)
    }

    pub(super) fn has_running_seat(&self) -> bool {
        self.machine.visit.seats.iter().any(|seat| seat.run().is_some())
    }

    pub(super) fn open(&mut self, index: usize, node: &Node) {
        let machine = &mut self.machine;
        (machine.phase, machine.finished) = (Phase::Working, None);
        let seats = &machine.visit.seats;
        let follows_another = !node.is_parallel() && seats.iter().any(|seat| seat.cause.is_some());
        let cause = match seats[index].cause {
            _ if machine.landing.is_some() => Cause::Landing,
            _ if machine.after_recheck.is_some() => Cause::Recheck,
            Some(cause) => cause,
            None if follows_another => Cause::Takeover,
            None => Cause::Visit,
        };
        let claims = node.is_parallel() || !node.mutexes().is_empty();
        self.effects.push(Effect::Open(Box::new(Dispatch {
            node: self.machine.node.clone(),
            seat: index,
            is_member: matches!(node, Node::Ensemble(..)),
            worker: self.machine.visit.seats[index].worker.clone(),
            iteration: self.machine.iteration(),
            cause,
            resume: self.conversation_to_resume(index, node),
            claims,
        })));
        if claims {
            self.machine.visit.seats[index].state = State::Claiming;
        } else {
            self.start(index, node);
        }
    }

    fn conversation_to_resume(&self, index: usize, node: &Node) -> Option<Conversation> {
        let resumes = node.agent().is_some_and(|agent| agent.resume != Some(false));
        let worker = &self.machine.visit.seats[index].worker;
        self.machine.conversation(index, worker).filter(|_| resumes).cloned()
    }

    pub(super) fn grant(&mut self, index: usize) {
        let seat = self.machine.visit.seats.get(index).filter(|it| it.state == State::Claiming);
        let (Some(seat), Some(node)) = (seat, self.node()) else { return };
        if self.rules.staff.absence(&seat.worker).is_some() {
            return self.withdraw(index, "its agent became unavailable while it waited");
        }
        self.start(index, node);
    }

    fn start(&mut self, index: usize, node: &Node) {
        if let Some(finish) = choose::at_once(node, self.machine.feedback.as_ref(), self.rules) {
            return self.close(index, finish, Then::Done);
        }
        let resumed = self.conversation_to_resume(index, node).is_some();
        let seat = &mut self.machine.visit.seats[index];
        seat.state = State::Running(Run { resumed, ..Run::default() });
        let (limit, _) = time_limit(node, &seat.worker);
        self.effects.extend([Effect::Start(index), Effect::Alarm(Timer::Seat(index), limit)]);
    }

    /// Takes a seat that has no process out of the line that it stands in.
    pub(super) fn withdraw(&mut self, index: usize, why: &str) {
        let state = &mut self.machine.visit.seats[index].state;
        if *state == State::Claiming {
            let finish = Finish::new(RunStatus::Interrupted, why, json!({"error": why}));
            self.effects.push(Effect::Finish(index, finish));
        }
        if matches!(state, State::Claiming | State::BackingOff) {
            *state = State::Idle;
        }
    }

    pub(super) fn take_verdict(&mut self, index: usize, verdict: Verdict) {
        let is_agent = self.node().and_then(Node::agent).is_some();
        let state = self.machine.visit.seats.get_mut(index).map(|seat| &mut seat.state);
        let Some(State::Running(run)) = state else { return };
        if is_agent && run.verdict.is_none() && run.killed.is_none() {
            run.verdict = Some(verdict);
            let grace = self.rules.limits.verdict_grace;
            self.effects
                .extend((!grace.is_zero()).then_some(Effect::Alarm(Timer::Seat(index), grace)));
        }
    }

    pub(super) fn wake(&mut self, index: usize) {
        match self.machine.visit.seats.get_mut(index) {
            Some(seat) if seat.state == State::BackingOff => seat.state = State::Idle,
            _ => self.kill(index, KilledBy::Alarm),
        }
    }

    pub(super) fn end_grace(&mut self) {
        if !self.machine.visit.in_grace {
            return;
        }
        self.kill_all(KilledBy::Quorum);
        for index in 0..self.machine.visit.seats.len() {
            self.withdraw(index, judge::QUORUM_MET);
            let seat = &mut self.machine.visit.seats[index];
            if seat.state == State::Idle {
                seat.state = State::Done(judge::quorum_met());
            }
        }
    }

    pub(super) fn kill_all(&mut self, why: KilledBy) {
        (0..self.machine.visit.seats.len()).for_each(|index| self.kill(index, why));
    }

    fn kill(&mut self, index: usize, why: KilledBy) {
        let state = self.machine.visit.seats.get_mut(index).map(|seat| &mut seat.state);
        if let Some(State::Running(Run { killed: killed @ None, .. })) = state {
            *killed = Some(why);
            self.effects.push(Effect::Kill(index));
        }
    }

    pub(super) fn end_run(&mut self, index: usize, ending: &Ending) {
        let Some(seat) = self.machine.visit.seats.get(index) else { return };
        let (Some(run), Some(node)) = (seat.run(), self.node()) else { return };
        let case = Case { node, seat, run, limits: self.rules.limits, ending };
        let (mut finish, mut then) = case.judge();
        if let Some(id) = ending.printed.conversation.clone() {
            let (name, worker) = (self.machine.node.clone(), seat.worker.label());
            let held = Conversation { id, knows_spec: true, left_in: None };
            self.machine.remember(&name, index, worker, held);
        }
        self.machine.visit.seats[index].state = State::Idle;
        self.machine.visit.handed_over |= ending.handed_over;
        let effects_before = self.effects.len();
        match self.guard(node, ending) {
            Some(violation) if matches!(node, Node::Ensemble(..)) => {
                self.machine.visit.violation = Some(violation);
            }
            Some(violation) => (finish, then) = (violation, Then::Done),
            None => {}
        }
        if let Some(outcome) = &ending.session_end {
            finish.output["session_end"] = outcome.as_str().into();
        }
        let fold = self.effects.split_off(effects_before);
        self.close(index, finish, then);
        self.effects.extend(fold);
    }

    fn close(&mut self, index: usize, mut finish: Finish, then: Then) {
        let machine = &mut self.machine;
        finish.output["node"] = machine.node.as_str().into();
        self.effects.push(Effect::Finish(index, finish.clone()));
        let seat = &mut machine.visit.seats[index];
        let cause = seat.cause.replace(Cause::Continuation);
        match then {
            Then::Done => seat.state = State::Done(finish),
            Then::Remind => (seat.tries.reminded, seat.cause) = (true, Some(Cause::Reminder)),
            Then::StartCold => {
                seat.cause = cause;
                machine.forget(&machine.node.clone(), |seat| seat == index);
            }
            Then::Retry(delay) => {
                (seat.state, seat.tries.infra) = (State::BackingOff, seat.tries.infra + 1);
                self.effects.push(Effect::Alarm(Timer::Seat(index), delay));
            }
            Then::StandAside => {}
            Then::Interrupted => machine.visit.interrupted = true,
            Then::Block(why) => machine.visit.blocker = Some(why),
        }
    }
}

/// How long one run may take, and whether that is its ensemble's limit for stragglers.
pub fn time_limit(node: &Node, worker: &Member) -> (Duration, bool) {
    let own = worker.timeout_minutes.and_then(minutes).unwrap_or_else(|| node.timeout());
    let straggling = match node {
        Node::Ensemble(ensemble, _) if node.is_parallel() => ensemble.straggler_timeout_minutes,
        _ => None,
    };
    straggling.filter(|limit| limit.0 < own).map_or((own, false), |limit| (limit.0, true))
}

pub fn minutes(count: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(count * 60.0).ok()
}
