//! A stand-in for the runner, on which the machine's tests play scripts of words.

use std::collections::BTreeSet;

use canopy_protocol::graph::{Finding, Severity};
use jiff::Timestamp;
use serde_json::json;

use super::*;
use crate::graph::shape::tests::document;
use crate::harness::limit::{Trouble, TroubleKind};
use crate::roster::Absence;

pub const LIMITS: Limits = Limits {
    visits: 3,
    infra_retries: 2,
    infra_backoff_seconds: 30,
    infra_crash_max_seconds: 60,
    verdict_grace: Duration::from_secs(15),
    exit_is_verdict: false,
};

/// A node's name, up to any `#`, gives its kind and config.
pub fn node(name: &str) -> (&str, &str, Value) {
    let check = |condition| json!({"command": "true", "success_condition": condition});
    let ensemble = |mut config: Value| {
        config["members"] = json!([{"platform": "x"}, {"platform": "y"}, {"platform": "z"}]);
        config["infra_retry_limit"] = 0.into();
        ("ensemble", config)
    };
    let routes =
        json!([{"label": "ready", "description": "r"}, {"label": "other", "description": "o"}]);
    let (kind, config) = match name.split('#').next().unwrap() {
        "check" | "lint" => ("check", check("exit_code_0")),
        "wants" => ("check", check("exit_code_0_and_output_contains:ok")),
        "forbids" => ("check", check("output_not_contains:bad")),
        "locked" => ("check", json!({"command": "true", "mutex": ["db"]})),
        "commit" => ("commit", json!({})),
        "strict" => {
            ("agent", json!({"platform": "p", "require_report": true, "infra_retry_limit": 0}))
        }
        "cold" => ("agent", json!({"platform": "p", "resume": false})),
        "committer" => ("agent", json!({"platform": "p", "commit_rights": true})),
        "reader" => ("agent", json!({"platform": "p", "read_only": true})),
        "crewed" => ("agent", json!({"crew": "pair"})),
        "orphan" => ("agent", json!({"crew": "gone"})),
        "cascade" => ensemble(json!({"kind": "cascade"})),
        "robin" => ensemble(json!({"kind": "round_robin"})),
        "two" => ensemble(json!({"min_pass": 2})),
        "hasty" => ensemble(json!({"min_pass": 1, "quorum_grace_minutes": 0, "mutex": ["db"]})),
        "panel" => ensemble(json!({"block_on": "major"})),
        "gate" => ("gate", json!({"value": "ready"})),
        "router" => ("router", json!({"platform": "p", "routes": routes, "fallback": "other"})),
        "by-output" => {
            ("router", json!({"mode": "value", "source": "previous_output", "routes": routes}))
        }
        "by-type" => {
            ("router", json!({"mode": "value", "source": "spec_type", "routes": ["fix", "feat"]}))
        }
        _ => ("agent", json!({"platform": "p"})),
    };
    (name, kind, config)
}

pub struct Cast {
    crew: Vec<Member>,
    pub away: BTreeMap<String, Absence>,
}

impl Staff for Cast {
    fn crew(&self, name: &str) -> Option<&[Member]> {
        (name == "pair").then_some(&self.crew)
    }

    fn absence(&self, worker: &Member) -> Option<Absence> {
        self.away.get(worker.platform.as_ref()?).cloned()
    }

    fn platform(&self, _: &str) -> Option<&Member> {
        None
    }

    fn turn(&self, _: &str) -> usize {
        4
    }
}

pub struct Stage<'a> {
    shape: &'a Shape,
    pub own_worktree: bool,
    is_over_budget: bool,
    pub cast: Cast,
    pub machine: Machine,
    pub repository: Snapshot,
    /// By seat.
    pub open: BTreeMap<usize, Dispatch>,
    pub running: BTreeSet<usize>,
}

impl<'a> Stage<'a> {
    pub fn new(shape: &'a Shape, entry: &str, own_worktree: bool) -> Self {
        let crew = ["x", "y"].map(|it| Member { platform: Some(it.into()), ..Member::default() });
        let cast = Cast { crew: crew.into(), away: BTreeMap::new() };
        let repository = Snapshot { head: "head".into(), ..Snapshot::default() };
        let (open, running) = Default::default();
        let (machine, is_over_budget) = (Machine::new(entry), false);
        Self { shape, own_worktree, is_over_budget, cast, machine, repository, open, running }
    }

    pub fn claiming(&self) -> Vec<usize> {
        self.open.keys().copied().filter(|seat| !self.running.contains(seat)).collect()
    }

    /// Also steps the machine as it would be read back after a restart, to the same result.
    pub fn step(&mut self, event: Event) -> Vec<Effect> {
        let (shape, own_worktree, spec_type) = (self.shape, self.own_worktree, Some("fix"));
        let rules = Rules {
            shape,
            staff: &self.cast,
            limits: LIMITS,
            own_worktree,
            spec_type,
            spec_scope: None,
            is_simulated: false,
            is_over_budget: self.is_over_budget,
        };
        let stored = serde_json::to_string(&self.machine).unwrap();
        let restored = step(rules, serde_json::from_str(&stored).unwrap(), event.clone());
        let stepped = step(rules, std::mem::take(&mut self.machine), event);
        assert_eq!(stepped, restored);
        self.machine = stepped.0;
        for effect in &stepped.1 {
            match effect {
                Effect::Open(run) => assert_eq!(self.open.insert(run.seat, (**run).clone()), None),
                Effect::Start(seat) => assert!(self.running.insert(*seat)),
                Effect::Finish(seat, _) => {
                    self.open.remove(seat).unwrap();
                    self.running.remove(seat);
                }
                Effect::Fold { onto } => {
                    self.repository.work =
                        std::mem::replace(&mut self.repository.head, onto.clone());
                }
                _ => {}
            }
        }
        stepped.1
    }

    /// The events that a word stands for in a seat. Some words change only the world.
    pub fn events(&mut self, word: &str, seat: usize) -> Vec<Event> {
        let mut ending = Ending { exit: Exit::Code(0), ..Ending::default() };
        let (verb, manner) = word.split_once('-').unwrap_or((word, ""));
        let findings = manner.parse::<Severity>().ok().into_iter();
        let findings = findings.map(|severity| Finding {
            severity,
            file: None,
            line: None,
            text: "it".into(),
        });
        let report =
            Report { summary: "said".into(), findings: findings.collect(), ..Report::default() };
        let mut events = Vec::new();
        match word {
            "edit" => self.repository.work.push('+'),
            "move-head" => self.repository.head.push('+'),
            "retry" if self.machine.is_stopped() => self.machine.retry(),
            "reset" => self.cast.away.clear(),
            "spent" => self.is_over_budget = !self.is_over_budget,
            "rebased" => self.repository.head = "rebased".into(),
            "conflict" => self.repository.head = "tip".into(),
            _ => {}
        }
        match word {
            "edit" | "move-head" | "retry" | "spent" => return events,
            "rebased" => {
                return vec![Event::Rebased { onto: "tip".into(), now: self.repository.clone() }];
            }
            "conflict" => {
                return vec![Event::Conflicted {
                    paths: vec!["a".into()],
                    own: None,
                    now: self.repository.clone(),
                }];
            }
            "reset" => return vec![Event::Reconsider],
            "go" => return vec![Event::Go(Some(self.repository.clone()))],
            "pause" => return vec![Event::Pause { interrupt: false }],
            "interrupt" => return vec![Event::Pause { interrupt: true }],
            "alarm" => return vec![Event::Alarm(Timer::Seat(seat))],
            "quorum" => return vec![Event::Alarm(Timer::Quorum)],
            "grant" => return vec![Event::Granted(seat)],
            "say-pass" => return vec![Event::Reported(seat, Verdict::Pass(report))],
            _ if verb == "pass" => events.push(Event::Reported(seat, Verdict::Pass(report))),
            _ if verb == "fail" => events.push(Event::Reported(seat, Verdict::Fail(report))),
            "block" => {
                events.push(Event::Reported(seat, Verdict::Blocked { description: "said".into() }))
            }
            "0" => {}
            "1" => ending.exit = Exit::Code(1),
            "talk" | "ready" => {
                (ending.printed.stdout, ending.printed.answer) = (word.into(), word.into())
            }
            "found" | "absent" => ending.printed.has_needle = Some(word == "found"),
            "missing" => ending.exit = Exit::Unstartable("not installed".into()),
            "lost" => ending.exit = Exit::Lost,
            "empty" => ending.exit = Exit::NothingToCommit,
            "stall" => ending.printed.stalled = Some("it went silent".into()),
            "limit" | "pay" => ending.printed.trouble = self.trouble(seat, word == "limit"),
            "committed" | "committed-lost" => {
                self.repository.head.push('+');
                ending.committed = true;
                ending.exit = if manner == "lost" { Exit::Lost } else { Exit::Code(0) };
            }
            _ => panic!("no script has the word {word}"),
        }
        ending.printed.conversation = (manner == "warm").then(|| "conversation".into());
        ending.snapshot = Some(self.repository.clone());
        events.push(Event::Ended(seat, Box::new(ending)));
        events
    }

    fn trouble(&mut self, seat: usize, lifts: bool) -> Option<Trouble> {
        let (platform, message) =
            (self.open.get(&seat)?.worker.platform.clone()?, "limit".to_owned());
        let until = lifts.then_some(Timestamp::UNIX_EPOCH);
        if self.machine.verdict(seat).is_none() {
            self.cast.away.insert(platform, Absence { reason: message.clone(), until });
        }
        let kind = if lifts { TroubleKind::Wait } else { TroubleKind::Pay };
        Some(Trouble { kind, resets_at: until, message })
    }

    /// A run reads as its node, with its member or its crew's choice, its cause unless that is a
    /// visit, and `~` if it is warm.
    fn word_for(&self, effect: &Effect) -> Option<String> {
        Some(match effect {
            Effect::Open(run) => {
                let mut word = run.node.clone();
                word.extend(run.member().map(|member| member.to_string()));
                word.extend((run.node == "crewed").then(|| format!("@{}", run.worker.label())));
                word.extend((run.cause != Cause::Visit).then(|| format!(":{:?}", run.cause)));
                word + if run.resume.is_some() { "~" } else { "" }
            }
            Effect::Alarm(Timer::Seat(seat), delay) if !self.running.contains(seat) => {
                format!("wait:{delay:?}")
            }
            Effect::Alarm(..) | Effect::Start(_) => return None,
            Effect::Kill(_) => "kill".into(),
            Effect::SentBack { .. } => "back".into(),
            Effect::Fold { .. } => "fold".into(),
            Effect::TakeTurn(_) => "turn".into(),
            Effect::Wait(_) => "Waits".into(),
            Effect::Finish(_, finish) => format!("={}", finish.status),
            Effect::Join { finish, .. } => format!("join={}", finish.status),
            Effect::Conclude(Outcome::Failed(Failure { real: true, .. })) => "Failed".into(),
            Effect::Conclude(Outcome::Failed(_)) => "Unjudged".into(),
            Effect::Conclude(Outcome::Blocked(_)) => "Blocked".into(),
            Effect::Conclude(outcome) => format!("{outcome:?}"),
        })
    }

    fn play(&mut self, event: Event, seen: &mut Vec<String>) {
        let effects = self.step(event);
        seen.extend(effects.iter().filter_map(|effect| self.word_for(effect)));
    }
}

/// Each row is a script, played after `go` from the first node named, and the effects that it has.
/// A word is meant for the first seat that runs. The word `worktree` makes the folder Canopy's own,
/// and without the word `contended` every claim is granted at once.
#[track_caller]
pub fn assert_plays(edges: &[&str], rows: &[(&str, &str)]) {
    let mut names = Vec::new();
    for name in edges.iter().flat_map(|edge| edge.split(' ').step_by(2)) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    let nodes: Vec<_> = names.iter().map(|name| node(name)).collect();
    let edges: Vec<_> = edges.iter().copied().filter(|edge| edge.contains(' ')).collect();
    let shape = Shape::compile(&document(&nodes, &edges)).unwrap();
    for (script, expected) in rows {
        let (mut stage, mut seen) =
            (Stage::new(&shape, names[0], script.contains("worktree")), Vec::new());
        let words = script.split(' ').filter(|word| !["worktree", "contended"].contains(word));
        for word in ["go"].into_iter().chain(words) {
            let seat = stage.running.first().copied().unwrap_or(0);
            stage.events(word, seat).into_iter().for_each(|event| stage.play(event, &mut seen));
            for seat in stage.claiming().into_iter().filter(|_| !script.contains("contended")) {
                stage.play(Event::Granted(seat), &mut seen);
            }
        }
        assert_eq!(seen.join(" "), *expected, "after `{script}`");
    }
}
