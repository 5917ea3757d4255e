//! Usage limits, the roster and mutexes.

use serde_json::{Value, json};

use super::*;

fn roster(world: &World, args: &[&str]) -> Outcome {
    world.canopy(&[&["roster"], args].concat())
}

#[test]
fn explain_reads_every_wording_without_a_daemon() {
    let mut world = World::new();
    for row in include_str!("../../../src/roster/limit/limits.tsv").lines().skip(1) {
        let cells: Vec<_> = row.split('\t').collect();
        world.env.insert("TZ".into(), cells[1].into());
        let reading = roster(&world, &["explain", cells[2], "--now", cells[0], "--json"]).json();
        let reset = cells.get(4).filter(|reset| !reset.is_empty());
        assert_eq!(
            json!([reading["kind"], reading["resets_at"]]),
            json!([cells[3], reset]),
            "{row}"
        );
    }
    assert_eq!(roster(&world, &["list"]).code, 3);
}

#[test]
fn a_person_sets_checks_and_clears_entries_that_outlive_the_daemon() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    assert_eq!(roster(&world, &["list", "--json"]).json(), json!([]));
    assert_eq!(world.canopy(&["mutex", "list", "--json"]).json(), json!([]));
    let mut listener = Socket::open(&world);
    let until = "2999-01-01T00:00:00Z";
    let out = ["set", "opencode", "go/*", "--unavailable", "--reason", "spent", "--until", until];
    roster(&world, &out).ok();
    listener.next("roster_changed");
    roster(&world, &["set", "opencode", "go/free", "--available"]).ok();
    world.canopy(&["daemon", "stop"]).ok();
    world.canopy(&["daemon", "start"]).ok();

    let check = |model| roster(&world, &["check", "opencode", model]).ok();
    assert_has(check("go/big"), &["unavailable until 299", "(spent)"]);
    assert_eq!(check("go/free"), "opencode/go/free is available");
    assert_eq!(
        roster(&world, &["list", "--json"]).json()[0],
        json!({"platform": "opencode", "model_pattern": "go/*", "state": "unavailable",
               "reason": "spent", "until": until, "set_by": "person"})
    );
    roster(&world, &["clear", "opencode", "go/*"]).ok();
    assert_eq!(check("go/big"), "opencode/go/big is available");
    assert_has(roster(&world, &["clear", "codex"]).stderr, &["has no entry"]);
    assert_has(roster(&world, &["set", "cluade", "--available"]).stderr, &["unknown agent"]);

    for (args, expected) in [
        (&["codex", "--unavailable", "--until", "2020-01-01T00:00:00Z"][..], "has passed"),
        (&["codex", "--unavailable", "--until", "soon"], "is not a time"),
        (&["codex", "--available", "--until", until], "only with `unavailable`"),
        (&["codex", "*-mini", "--unavailable"], "one `*` at its end"),
        (&["claude/opus", "--unavailable"], "give its model separately"),
    ] {
        assert_has(roster(&world, &[&["set"], args].concat()).refused(), &[expected]);
    }
    assert_eq!(roster(&world, &["set", "codex"]).code, 2);
    assert_eq!(roster(&world, &["check", "codex", "--json"]).json()["until"], Value::Null);
}
