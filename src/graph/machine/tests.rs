use serde_json::json;

use super::*;
use crate::graph::shape::tests::document;

pub const LIMITS: Limits = Limits {
    visits: 3,
    infra_retries: 2,
    infra_backoff_seconds: 30,
    infra_crash_max_seconds: 60,
    verdict_grace: Duration::from_secs(15),
};

const BACKLOG: &[&str] = &[
    "agent pass check",
    "check pass review",
    "check fail agent",
    "review pass commit",
    "review fail agent",
    "commit fail agent",
];

/// A node's name gives its kind and config.
fn node(name: &str) -> (&str, &str, Value) {
    let check = |condition| json!({"command": "true", "success_condition": condition});
    match name {
        "check" | "lint" => (name, "check", check("exit_code_0")),
        "wants" => (name, "check", check("exit_code_0_and_output_contains:ok")),
        "forbids" => (name, "check", check("output_not_contains:bad")),
        "commit" => (name, "commit", json!({})),
        "strict" => (name, "agent", json!({"require_report": true, "infra_retry_limit": 0})),
        "cold" => (name, "agent", json!({"resume": false})),
        "committer" => (name, "agent", json!({"commit_rights": true})),
        _ => (name, "agent", json!({})),
    }
}

/// The events that a word of a script stands for. Some words change only the repository.
pub fn events(word: &str, repository: &mut Snapshot) -> Vec<Event> {
    let (summary, output) = (String::from("said"), Value::Null);
    let mut ending = Ending { exit: Exit::Code(0), ..Ending::default() };
    let mut events = Vec::new();
    match word {
        "edit" => repository.work.push('+'),
        "move-head" => repository.head.push('+'),
        _ => {}
    }
    match word {
        "edit" | "move-head" => return events,
        "go" => return vec![Event::Go(Some(repository.clone()))],
        "pause" => return vec![Event::Pause { interrupt: false }],
        "interrupt" => return vec![Event::Pause { interrupt: true }],
        "alarm" => return vec![Event::Alarm],
        "say-pass" => return vec![Event::Reported(Verdict::Pass { summary, output })],
        "pass" => events.push(Event::Reported(Verdict::Pass { summary, output })),
        "fail" => events.push(Event::Reported(Verdict::Fail { summary, output })),
        "block" => events.push(Event::Reported(Verdict::Blocked { description: summary })),
        "0" => {}
        "1" => ending.exit = Exit::Code(1),
        "talk" => ending.printed.stdout = "All done.".into(),
        "found" => ending.printed.has_needle = Some(true),
        "absent" => ending.printed.has_needle = Some(false),
        "missing" => ending.exit = Exit::Unstartable("not installed".into()),
        "lost" => ending.exit = Exit::Lost,
        "empty" => ending.exit = Exit::NothingToCommit,
        "committed" | "committed-lost" => {
            repository.head.push('+');
            ending.committed = true;
            ending.exit = if word == "committed" { Exit::Code(0) } else { Exit::Lost };
        }
        "pass-warm" => {
            events.push(Event::Reported(Verdict::Pass { summary, output }));
            ending.printed.conversation = Some("conversation".into());
        }
        _ => panic!("no script has the word {word}"),
    }
    ending.snapshot = Some(repository.clone());
    events.push(Event::Ended(Box::new(ending)));
    events
}

/// A dispatch reads as its node, with its cause unless that is a visit, and `~` if it is warm.
fn word_for(effect: &Effect, machine: &Machine) -> Option<String> {
    Some(match effect {
        Effect::Dispatch(Dispatch { node, cause, resume, .. }) => {
            let cause = if *cause == Cause::Visit { String::new() } else { format!(":{cause:?}") };
            format!("{node}{cause}{}", if resume.is_some() { "~" } else { "" })
        }
        Effect::Alarm(delay) if machine.phase == Phase::BackingOff => format!("wait:{delay:?}"),
        Effect::Alarm(_) => return None,
        Effect::Kill => "kill".into(),
        Effect::Fold { .. } => "fold".into(),
        Effect::Finish(finish) => format!("={}", finish.status),
        Effect::Conclude(Outcome::Failed(Failure { real: true, .. })) => "Failed".into(),
        Effect::Conclude(Outcome::Failed(_)) => "Unjudged".into(),
        Effect::Conclude(Outcome::Blocked(_)) => "Blocked".into(),
        Effect::Conclude(outcome) => format!("{outcome:?}"),
    })
}

/// Each row is a script, played after `go` from the first node named, and the effects that it has.
/// The word `worktree` in a script makes the folder Canopy's own.
#[track_caller]
fn assert_plays(edges: &[&str], rows: &[(&str, &str)]) {
    let mut names = Vec::new();
    for name in edges.iter().flat_map(|edge| edge.split(' ').step_by(2)) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    let nodes: Vec<_> = names.iter().map(|name| node(name)).collect();
    let edges: Vec<_> = edges.iter().copied().filter(|edge| edge.contains(' ')).collect();
    let shape = Shape::compile(&document(&nodes, &edges)).unwrap();
    for (script, expected) in rows {
        let rules =
            Rules { shape: &shape, limits: LIMITS, own_worktree: script.contains("worktree") };
        let mut repository = Snapshot { head: "head".into(), ..Snapshot::default() };
        let (mut machine, mut seen) = (Machine::new(names[0]), Vec::new());
        for word in ["go"].into_iter().chain(script.split(' ')).filter(|word| *word != "worktree") {
            for event in events(word, &mut repository) {
                let effects;
                (machine, effects) = step(rules, machine, event);
                seen.extend(effects.iter().filter_map(|effect| word_for(effect, &machine)));
                if let Some(Effect::Fold { onto }) = effects.get(1) {
                    repository.work = std::mem::replace(&mut repository.head, onto.clone());
                }
            }
        }
        assert_eq!(seen.join(" "), *expected, "after `{script}`");
    }
}

#[test]
fn only_a_verdict_passes_an_agent() {
    let crashes = "agent =error wait:30s agent:Continuation =error wait:60s agent:Continuation";
    assert_plays(
        &["agent"],
        &[
            ("pass", "agent =pass Completed"),
            ("fail", "agent =fail Failed"),
            ("say-pass 1", "agent =pass Completed"),
            ("say-pass fail", "agent =pass Completed"),
            ("say-pass alarm 1", "agent kill =pass Completed"),
            ("block go pass", "agent =fail Blocked agent:Continuation =pass Completed"),
            ("talk pass", "agent =error agent:Reminder =pass Completed"),
            ("talk talk", "agent =error agent:Reminder =error Unjudged"),
            ("0", "agent =error wait:30s"),
            ("1 alarm 1 alarm 1", &format!("{crashes} =error Unjudged")),
            ("1 alarm 1 alarm talk", &format!("{crashes} =error agent:Reminder")),
            ("missing", "agent =error Unjudged"),
            ("alarm pass", "agent kill =error Unjudged"),
        ],
    );
    assert_plays(
        &["strict"],
        &[
            ("talk talk", "strict =error strict:Reminder =fail Failed"),
            ("1", "strict =error Unjudged"),
        ],
    );
}

#[test]
fn a_check_is_judged_by_its_condition_alone() {
    assert_plays(
        &["check"],
        &[
            ("0", "check =pass Completed"),
            ("say-pass 1", "check =fail Failed"),
            ("alarm 0", "check kill =fail Failed"),
        ],
    );
    // After a plain `0`, some output went unread.
    let (pass, fail) = ("wants =pass Completed", "wants =fail Failed");
    assert_plays(&["wants"], &[("found", pass), ("absent", fail), ("0", fail), ("1", fail)]);
    let (pass, fail) = ("forbids =pass Completed", "forbids =fail Failed");
    assert_plays(&["forbids"], &[("absent", pass), ("found", fail), ("0", fail)]);
}

#[test]
fn each_result_takes_its_own_edge() {
    assert_plays(
        &["a pass b", "a fail c", "a error d"],
        &[
            ("pass", "a =pass b"),
            ("fail", "a =fail c"),
            ("missing", "a =error d"),
            ("block", "a =fail Blocked"),
        ],
    );
    assert_plays(
        &["a always b"],
        &[("pass", "a =pass b"), ("fail", "a =fail b"), ("missing", "a =error b")],
    );
}

#[test]
fn visits_are_limited_and_retries_and_pauses_are_none() {
    let retried = "a =error wait:30s a:Continuation kill =interrupted Interrupted a:Continuation";
    assert_plays(
        &["a fail a"],
        &[
            ("fail fail fail", "a =fail a =fail a =fail Failed"),
            ("missing missing missing", "a =error a =error a =error Unjudged"),
            ("fail fail fail go fail", "a =fail a =fail a =fail Failed a =fail a"),
            ("1 alarm interrupt 1 go fail fail", &format!("{retried} =fail a =fail a")),
        ],
    );
}

#[test]
fn a_pause_waits_for_the_node_and_repeats_nothing() {
    assert_plays(
        &["a pass b"],
        &[
            ("pause pass go", "a =pass Paused b"),
            ("pause go pass", "a =pass b"),
            ("interrupt pass go", "a kill =interrupted Interrupted a:Continuation"),
            ("interrupt go 1", "a kill =interrupted a:Continuation"),
            ("say-pass interrupt 1 go", "a kill =pass Paused b"),
            ("1 pause alarm go", "a =error wait:30s Paused a:Continuation"),
            ("lost go", "a =interrupted Interrupted a:Continuation"),
            ("say-pass lost go", "a =pass Paused b"),
            ("pass pause pass go pass", "a =pass b =pass Completed"),
        ],
    );
}

#[test]
fn an_agent_goes_on_in_its_conversation_while_that_works() {
    assert_plays(
        &["agent pass check", "check fail agent"],
        &[
            ("pass-warm 1", "agent =pass check =fail agent~"),
            ("pass-warm 1 1", "agent =pass check =fail agent~ =error agent"),
        ],
    );
    assert_plays(
        &["cold pass check", "check fail cold"],
        &[("pass-warm 1", "cold =pass check =fail cold")],
    );
}

#[test]
fn a_commit_without_the_rights_fails_or_is_folded() {
    assert_plays(
        BACKLOG,
        &[
            ("move-head pass", "agent =fail Failed"),
            ("worktree move-head pass", "agent =pass fold check"),
            (
                "worktree pass 0 move-head pass",
                "agent =pass check =pass review =pass fold check:Recheck",
            ),
        ],
    );
    assert_plays(
        &["committer pass a"],
        &[("move-head pass pass", "committer =pass a =pass Completed")],
    );
    assert_plays(&["a"], &[("move-head pass", "a =pass Completed")]);
}

#[test]
fn what_is_committed_has_been_checked() {
    let after = |rest: &str| format!("agent =pass check =pass review =pass {rest}");
    assert_plays(
        BACKLOG,
        &[
            ("edit pass 0 pass committed", &after("commit =pass Completed")),
            ("pass edit 0 pass", &after("commit")),
            ("pass 0 edit pass 0", &after("check:Recheck =pass commit")),
            ("pass 0 edit pass 1", &after("check:Recheck =fail agent")),
            ("pass 0 pause pass edit go", &after("Paused check:Recheck")),
            ("pass 0 pass empty", &after("commit =fail agent")),
            ("pass 0 pass committed-lost", &after("commit =pass Completed")),
        ],
    );
    assert_plays(
        &["lint pass a", "a pass commit"],
        &[("0 edit pass", "lint =pass a =pass commit")],
    );
    assert_plays(
        &["a pass lint", "lint pass check", "check pass b", "b pass commit"],
        &[(
            "pass 0 0 edit pass 0 0",
            "a =pass lint =pass check =pass b =pass lint:Recheck =pass check:Recheck =pass commit",
        )],
    );
}
