//! Random graphs under random events, with the state stored and read back at every step.

use std::collections::BTreeSet;

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::tests::{LIMITS, events};
use super::*;
use crate::graph::shape::tests::document;

const SEEDS: u64 = 600;
/// After so many words nobody interferes any more, and the spec must come to a conclusion.
const MEDDLING_WORDS: usize = 40;
const MOST_WORDS: usize = 1000;
const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

const MEDDLING: &[&str] = &["pause", "interrupt", "go", "alarm", "say-pass", "edit", "lost"];
const AGENT: &[&str] = &[
    "pass",
    "pass",
    "pass",
    "pass-warm",
    "fail",
    "block",
    "talk",
    "0",
    "1",
    "missing",
    "alarm",
    "edit",
    "edit",
    "move-head",
];
const CHECK: &[&str] = &["0", "0", "0", "1", "missing", "alarm"];
const COMMIT: &[&str] = &["committed", "committed", "1", "empty"];

fn random_shape(random: &mut StdRng) -> Shape {
    let names = &NAMES[..random.random_range(1..=NAMES.len())];
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    for (index, name) in names.iter().enumerate() {
        let (strict, rights) = (random.random_bool(0.3), random.random_bool(0.1));
        nodes.push(match random.random_range(0..5) {
            0 | 1 => (*name, "agent", json!({"require_report": strict, "commit_rights": rights})),
            2 | 3 => (*name, "check", json!({"command": "true"})),
            _ => (*name, "commit", json!({})),
        });
        let forward = if random.random_bool(0.15) { "always" } else { "pass" };
        edges.extend(names.get(index + 1).map(|next| format!("{name} {forward} {next}")));
        for condition in ["fail", "error"].into_iter().skip(usize::from(forward == "always")) {
            let target = names.choose(random).filter(|_| random.random_bool(0.6));
            edges.extend(target.map(|target| format!("{name} {condition} {target}")));
        }
    }
    Shape::compile(&document(&nodes, &edges.iter().map(String::as_str).collect::<Vec<_>>()))
        .unwrap()
}

/// What a runner would know from the events and effects alone.
#[derive(Default)]
struct Witness {
    running: Option<Dispatch>,
    has_alarm: bool,
    conclusion: Option<Outcome>,
    /// The running node has given a pass, or its check or commit has succeeded.
    earned_pass: bool,
    last: Option<(Dispatch, RunStatus)>,
    pause_asked: bool,
}

impl Witness {
    fn hear(&mut self, shape: &Shape, event: &Event) {
        let node = self.running.as_ref().and_then(|run| shape.node(&run.node));
        match (event, node) {
            (Event::Reported(Verdict::Pass { .. }), Some(Node::Agent(_))) => {
                self.earned_pass = true
            }
            (Event::Ended(end), Some(Node::Check(_))) => {
                self.earned_pass = end.exit == Exit::Code(0)
            }
            (Event::Ended(end), Some(Node::Commit(_))) => self.earned_pass = end.committed,
            (Event::Alarm, _) => self.has_alarm = false,
            (Event::Pause { .. }, _) => self.pause_asked = true,
            (Event::Go(_), _) => {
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
        self.pause_asked |=
            matches!(event, Event::Ended(end) if end.exit == Exit::Lost && node.is_some());
    }

    fn see(&mut self, rules: Rules, effect: Effect) {
        assert_eq!(self.conclusion, None, "{effect:?} came unasked");
        match effect {
            Effect::Dispatch(next) => {
                assert!(self.running.is_none() && !self.pause_asked, "{next:?} started");
                assert!(next.iteration <= rules.limits.visits, "{next:?} is past the limit");
                self.assert_follows(rules.shape, &next);
                (self.running, self.earned_pass) = (Some(next), false);
            }
            Effect::Alarm(_) => self.has_alarm = true,
            Effect::Kill => assert!(self.running.is_some(), "there is nothing to kill"),
            Effect::Fold { .. } => assert!(rules.own_worktree, "a user's HEAD was moved"),
            Effect::Finish(Finish { status, summary, output }) => {
                assert!(status != RunStatus::Pass || self.earned_pass, "passed with {summary}");
                assert!(!summary.is_empty());
                let run = self.running.take().unwrap();
                let status =
                    if output["blocker"].is_null() { status } else { RunStatus::Interrupted };
                (self.last, self.has_alarm) = (Some((run, status)), false);
            }
            Effect::Conclude(outcome) => {
                assert!(self.running.is_none(), "{outcome:?} left a process behind");
                match &outcome {
                    Outcome::Completed => {
                        let (run, status) = self.last.as_ref().unwrap();
                        assert_eq!(
                            (*status, rules.shape.next(&run.node, *status)),
                            (RunStatus::Pass, None)
                        );
                    }
                    Outcome::Paused | Outcome::Interrupted => assert!(self.pause_asked),
                    Outcome::Failed(Failure { reason, .. }) | Outcome::Blocked(reason) => {
                        assert!(!reason.is_empty());
                    }
                }
                (self.conclusion, self.has_alarm) = (Some(outcome), false);
            }
        }
    }

    /// After a verdict only its edge is taken, so no finished node runs again by itself.
    fn assert_follows(&self, shape: &Shape, next: &Dispatch) {
        let Some((last, status)) = &self.last else { return };
        let is_commit = |name| matches!(shape.node(name), Some(Node::Commit(_)));
        let edge = shape.next(&last.node, *status);
        let was_rechecked = last.cause == Cause::Recheck && *status == RunStatus::Pass;
        let is_unfinished = matches!(status, RunStatus::Error | RunStatus::Interrupted);
        let follows = match next.cause {
            Cause::Recheck => was_rechecked || is_unfinished || edge.is_some_and(is_commit),
            _ if was_rechecked => is_commit(&next.node),
            _ => edge == Some(&next.node) || (is_unfinished && next.node == last.node),
        };
        assert!(follows, "{next:?} came after {last:?} gave {status}");
    }
}

/// Gives the kinds of conclusion and dispatch that came up.
fn play(seed: u64) -> BTreeSet<String> {
    let mut random = StdRng::seed_from_u64(seed);
    let shape = random_shape(&mut random);
    let rules = Rules { shape: &shape, limits: LIMITS, own_worktree: random.random() };
    let (mut machine, mut witness) = (Machine::new(NAMES[0]), Witness::default());
    let (mut repository, mut kinds) = (Snapshot::default(), BTreeSet::new());
    for count in 0..MOST_WORDS {
        let meddles = count < MEDDLING_WORDS;
        let words = match witness.running.as_ref().and_then(|run| shape.node(&run.node)) {
            _ if count == 0 => &["go"],
            _ if meddles && random.random_bool(0.3) => MEDDLING,
            Some(Node::Agent(_)) => AGENT,
            Some(Node::Check(_)) => CHECK,
            Some(Node::Commit(_)) => COMMIT,
            None if witness.has_alarm => &["alarm"],
            None if meddles => &["go"],
            None => return kinds,
        };
        for event in events(words.choose(&mut random).unwrap(), &mut repository) {
            let stored = serde_json::to_string(&machine).unwrap();
            let restored = step(rules, serde_json::from_str(&stored).unwrap(), event.clone());
            witness.hear(&shape, &event);
            let stepped = step(rules, machine, event);
            assert_eq!(stepped, restored);
            machine = stepped.0;
            for effect in stepped.1 {
                match &effect {
                    Effect::Fold { onto } => repository.head.clone_from(onto),
                    Effect::Dispatch(run) => drop(kinds.insert(format!("{:?}", run.cause))),
                    Effect::Conclude(outcome) => {
                        kinds.extend(format!("{outcome:?}").split('(').next().map(String::from));
                    }
                    _ => {}
                }
                witness.see(rules, effect);
            }
            let Witness { running, has_alarm, conclusion, .. } = &witness;
            assert!(
                running.is_some() || *has_alarm || conclusion.is_some(),
                "it waits for nothing"
            );
        }
    }
    panic!("it never ends");
}

#[test]
fn every_spec_concludes_by_the_rules() {
    let mut kinds = BTreeSet::new();
    for seed in 0..SEEDS {
        let played = std::panic::catch_unwind(|| play(seed));
        kinds.extend(played.unwrap_or_else(|_| panic!("with the seed {seed}")));
    }
    let all = "Blocked Completed Continuation Failed Interrupted Paused Recheck Reminder Visit";
    assert_eq!(Vec::from_iter(kinds).join(" "), all);
}
