//! Random graphs under random verdicts, limits, pauses and restarts.

use std::collections::BTreeSet;

use canopy_protocol::graph::{Condition, EnsembleKind};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};

use super::stage::{LIMITS, Stage, node};
use super::*;
use crate::graph::shape::Node;
use crate::graph::shape::tests::document;
use crate::roster::{Arbiter, Claim, Ticket};

const SEEDS: u64 = 500;
/// After so many words nobody interferes any more, and the spec must come to a conclusion.
const MEDDLING_WORDS: usize = 50;
const MOST_WORDS: usize = 3000;
const CAP: usize = 2;

const KINDS: &str = "agent agent strict committer reader crewed check check locked commit \
                     cascade robin two hasty panel gate router by-output";
const MEDDLING: &str =
    "pause interrupt go retry alarm quorum say-pass edit lost limit pay reset restart";
const AGENT: &str = "pass pass pass pass pass-warm pass-major fail fail-warm block talk 0 1 missing \
                     stall alarm edit edit edit move-head";
const CHECK: &str = "0 0 ready ready 1 missing alarm";
const COMMIT: &str = "committed committed 1 empty";

fn pick<'a>(words: &'a str, random: &mut StdRng) -> &'a str {
    words.split(' ').choose(random).unwrap()
}

fn random_shape(random: &mut StdRng) -> (Shape, String) {
    // Left to chance, a commit would seldom come after a check and an edit.
    let mut kinds = Vec::from_iter((0..random.random_range(1..=5)).map(|_| pick(KINDS, random)));
    if random.random_bool(0.15) {
        kinds = vec!["agent", "check", kinds[0], "agent", "commit"];
    }
    let names = Vec::from_iter(kinds.iter().enumerate().map(|(n, kind)| format!("{kind}#{n}")));
    let (nodes, mut edges) = (Vec::from_iter(names.iter().map(|name| node(name))), Vec::new());
    for (index, (name, kind, _)) in nodes.iter().enumerate() {
        let (forward, back) = match (*kind, random.random_bool(0.15)) {
            ("router", _) => ("route:ready", &["route:other", "fail"][..]),
            (_, true) => ("always", &["error"][..]),
            _ => ("pass", &["fail", "error"][..]),
        };
        edges.extend(names.get(index + 1).map(|next| format!("{name} {forward} {next}")));
        for condition in back {
            let target = names.choose(random).filter(|_| random.random_bool(0.6));
            edges.extend(target.map(|target| format!("{name} {condition} {target}")));
        }
    }
    let edges = Vec::from_iter(edges.iter().map(String::as_str));
    (Shape::compile(&document(&nodes, &edges)).unwrap(), names[0].clone())
}

/// What a runner would know from the events and effects alone.
struct Witness<'a> {
    shape: &'a Shape,
    runs: BTreeMap<usize, Dispatch>,
    timers: Vec<Timer>,
    arbiter: Arbiter,
    tickets: BTreeMap<usize, Ticket>,
    conclusion: Option<Outcome>,
    /// The seats whose process has given a verdict that may count as a pass.
    earned: BTreeSet<usize>,
    /// The members that have given a verdict in this visit, and whether each had earned a pass.
    voted: BTreeMap<usize, bool>,
    /// The last node to end, and whether it was checked again for a commit.
    last: Option<(String, Finish, bool)>,
    pause_asked: bool,
}

impl Witness<'_> {
    fn hear(&mut self, event: &Event) {
        let node = |seat| self.runs.get(seat).and_then(|run| self.shape.node(&run.node));
        match event {
            Event::Reported(seat, Verdict::Pass(_))
                if node(seat).and_then(Node::agent).is_some() =>
            {
                self.earned.insert(*seat);
            }
            Event::Ended(seat, end) if node(seat).is_some_and(|node| node.agent().is_none()) => {
                let is_commit = matches!(node(seat), Some(Node::Commit(_)));
                if if is_commit { end.committed } else { end.exit == Exit::Code(0) } {
                    self.earned.insert(*seat);
                }
            }
            Event::Alarm(timer) => self.timers.retain(|other| other != timer),
            Event::Pause { .. } => self.pause_asked = true,
            Event::Go(_) => {
                self.pause_asked = false;
                // Going on after a failure asks for a retry.
                if let Some(Outcome::Failed(_)) =
                    self.conclusion.take_if(|it| *it != Outcome::Completed)
                {
                    self.last = None;
                }
            }
            _ => {}
        }
    }

    fn claim(&self, run: &Dispatch) -> Claim {
        let node = self.shape.node(&run.node).unwrap();
        Claim { mutexes: node.mutexes().to_vec(), capped: node.is_parallel(), ..Claim::default() }
    }

    /// A new daemon has a new arbiter, and takes back what running processes hold.
    fn restart(&mut self, running: &BTreeSet<usize>) {
        self.arbiter = Arbiter::new(CAP);
        let (holders, waiters): (Vec<usize>, Vec<_>) =
            self.tickets.keys().partition(|it| running.contains(it));
        for seat in holders {
            self.tickets.insert(seat, self.arbiter.seize(self.claim(&self.runs[&seat])));
        }
        for seat in waiters {
            self.tickets.insert(seat, self.arbiter.claim(self.claim(&self.runs[&seat])));
        }
    }

    fn see(&mut self, stage: &Stage, effect: Effect) {
        assert_eq!(self.conclusion, None, "{effect:?} came unasked");
        match effect {
            Effect::Open(run) => {
                assert!(!self.pause_asked && run.iteration <= LIMITS.visits, "{run:?} started");
                assert_eq!(stage.cast.absence(&run.worker), None, "{run:?} is unavailable");
                assert!(!self.voted.contains_key(&run.seat), "{run:?} had given its verdict");
                assert!(self.runs.values().all(|other| other.node == run.node));
                self.assert_follows(&run);
                if run.claims {
                    self.tickets.insert(run.seat, self.arbiter.claim(self.claim(&run)));
                }
                self.earned.remove(&run.seat);
                self.runs.insert(run.seat, *run);
            }
            Effect::Start(seat) => {
                let node = self.shape.node(&self.runs[&seat].node).unwrap();
                let needs_ticket = node.is_parallel() || !node.mutexes().is_empty();
                assert!(!needs_ticket || self.tickets[&seat].is_granted());
            }
            Effect::Alarm(timer, _) => self.timers.push(timer),
            Effect::Kill(seat) => {
                assert!(stage.running.contains(&seat), "there is nothing to kill")
            }
            Effect::Fold { .. } => assert!(stage.own_worktree, "a user's HEAD was moved"),
            Effect::Finish(seat, finish) => self.see_finish(seat, finish),
            Effect::Join { node, finish, .. } => {
                assert!(self.runs.is_empty(), "{node} ended with a member at work");
                let Some(Node::Ensemble(ensemble, _)) = self.shape.node(&node) else { panic!() };
                let voted = std::mem::take(&mut self.voted);
                let (count, needed) = match (ensemble.block_on, ensemble.kind) {
                    (Some(_), _) => (voted.len(), ensemble.members.len()),
                    (_, EnsembleKind::Parallel) => {
                        (voted.values().filter(|it| **it).count(), ensemble.min_pass.unwrap())
                    }
                    _ => (voted.values().filter(|it| **it).count(), 1),
                };
                assert!(finish.status != RunStatus::Pass || count >= needed, "{}", finish.summary);
                self.last = Some((node, finish, false));
            }
            Effect::TakeTurn(_) | Effect::SentBack { .. } => {}
            Effect::Wait(waiting) => assert!(!waiting.reason.is_empty() && self.runs.is_empty()),
            Effect::Conclude(outcome) => self.see_conclusion(outcome),
        }
    }

    fn see_finish(&mut self, seat: usize, mut finish: Finish) {
        let run = self.runs.remove(&seat).unwrap();
        self.tickets.remove(&seat);
        self.timers.retain(|timer| *timer != Timer::Seat(seat));
        let node = self.shape.node(&run.node).unwrap();
        let only_chooses = matches!(node, Node::Gate(_) | Node::Router(_)) && !node.needs_harness();
        let has_earned = self.earned.remove(&seat) || only_chooses;
        assert!(finish.status != RunStatus::Pass || has_earned, "passed with {}", finish.summary);
        assert!(!finish.summary.is_empty());
        if !finish.output["blocker"].is_null() {
            finish.status = RunStatus::Interrupted;
        }
        if !run.is_member {
            self.last = Some((run.node, finish, run.cause == Cause::Recheck));
        } else if finish.judged {
            self.voted.insert(seat, finish.status == RunStatus::Pass);
        }
    }

    fn see_conclusion(&mut self, outcome: Outcome) {
        assert!(self.runs.is_empty(), "{outcome:?} left a run behind");
        let everything = Claim { mutexes: vec!["db".into()], capped: true, ..Claim::default() };
        assert!(self.arbiter.claim(everything).is_granted(), "{outcome:?} kept a mutex");
        match &outcome {
            Outcome::Completed => {
                let (node, finish, _) = self.last.as_ref().unwrap();
                assert_eq!((finish.status, self.edge(node, finish)), (RunStatus::Pass, None));
            }
            Outcome::Paused | Outcome::Interrupted => assert!(self.pause_asked),
            Outcome::Failed(Failure { reason, .. }) | Outcome::Blocked(reason) => {
                assert!(!reason.is_empty())
            }
        }
        (self.conclusion, self.timers) = (Some(outcome), Vec::new());
    }

    fn edge(&self, node: &str, finish: &Finish) -> Option<&str> {
        let next = |result| self.shape.next(node, &result);
        match (finish.route.clone(), finish.status) {
            (Some(label), _) => next(Condition::Route(label)),
            (_, RunStatus::Pass) => next(Condition::Pass),
            (_, RunStatus::Error) => next(Condition::Error).or(next(Condition::Fail)),
            _ => next(Condition::Fail),
        }
    }

    /// After a verdict only its edge is taken, so no finished node runs again by itself.
    fn assert_follows(&self, next: &Dispatch) {
        let Some((last, finish, was_recheck)) = &self.last else { return };
        let is_commit = |name| matches!(self.shape.node(name), Some(Node::Commit(_)));
        let edge = self.edge(last, finish);
        let was_rechecked = *was_recheck && finish.status == RunStatus::Pass;
        let is_unfinished = matches!(finish.status, RunStatus::Error | RunStatus::Interrupted);
        let follows = match next.cause {
            Cause::Recheck => was_rechecked || is_unfinished || edge.is_some_and(is_commit),
            _ if was_rechecked => is_commit(&next.node),
            _ => edge == Some(&next.node) || (is_unfinished && next.node == *last),
        };
        assert!(follows, "{next:?} came after {last} gave {finish:?}");
    }
}

/// Gives the kinds of effect, conclusion and cause that came up.
fn play(seed: u64) -> BTreeSet<String> {
    let random = &mut StdRng::seed_from_u64(seed);
    let (shape, entry) = random_shape(random);
    let (mut stage, mut kinds) = (Stage::new(&shape, &entry, random.random()), BTreeSet::new());
    let (runs, timers, tickets, conclusion, earned, voted, last) = Default::default();
    let (shape, arbiter) = (&shape, Arbiter::new(CAP));
    let mut witness = Witness {
        shape,
        runs,
        timers,
        arbiter,
        tickets,
        conclusion,
        earned,
        voted,
        last,
        pause_asked: false,
    };
    for count in 0..MOST_WORDS {
        let meddles = count < MEDDLING_WORDS;
        let granted = stage.claiming().into_iter().find(|seat| witness.tickets[seat].is_granted());
        let running = stage.running.iter().copied().choose(random);
        let timer = witness.timers.choose(random).copied();
        let (words, seat) = match (granted, running, timer) {
            _ if count == 0 => ("go", 0),
            _ if meddles && random.random_bool(0.3) => (MEDDLING, running.unwrap_or(0)),
            (Some(seat), ..) => ("grant", seat),
            (_, Some(seat), _) => match shape.node(&stage.machine.node).unwrap() {
                Node::Agent(_) | Node::Ensemble(..) => (AGENT, seat),
                Node::Commit(_) => (COMMIT, seat),
                _ => (CHECK, seat),
            },
            (.., Some(Timer::Seat(seat))) => ("alarm", seat),
            (.., Some(Timer::Quorum)) => ("quorum", 0),
            _ if stage.machine.waiting().is_some() => ("reset", 0),
            _ if witness.conclusion.is_none() => panic!("it waits for nothing"),
            _ if meddles => ("go", 0),
            _ => return kinds,
        };
        let events = match pick(words, random) {
            "restart" => {
                witness.restart(&stage.running);
                vec![Event::Reconsider]
            }
            word => {
                if word == "retry" && stage.machine.is_stopped() {
                    (witness.last, witness.voted) = Default::default();
                }
                stage.events(word, seat)
            }
        };
        for event in events {
            witness.hear(&event);
            for effect in stage.step(event) {
                let kind = match &effect {
                    Effect::Open(run) => format!("{:?}", run.cause),
                    Effect::Conclude(outcome) => format!("{outcome:?}"),
                    other => format!("{other:?}"),
                };
                kinds.extend(kind.split(['(', ' ']).next().map(String::from));
                witness.see(&stage, effect);
            }
        }
    }
    panic!("it never ends");
}

#[test]
fn every_spec_concludes_or_waits_for_a_stated_reason() {
    let mut kinds = BTreeSet::new();
    for seed in 0..SEEDS {
        let played = std::panic::catch_unwind(|| play(seed));
        kinds.extend(played.unwrap_or_else(|_| panic!("with the seed {seed}")));
    }
    let all = "Alarm Blocked Completed Continuation Failed Finish Fold Interrupted Join Kill Paused \
               Recheck Reminder Start TakeTurn Takeover Visit Wait";
    assert_eq!(Vec::from_iter(kinds).join(" "), all);
}
