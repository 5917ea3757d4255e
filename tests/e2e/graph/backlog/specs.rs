use serde_json::json;

use super::{Desk, TAGGED};
use crate::graph::assert_has;
use crate::support::Terminal;

#[test]
fn codes_count_by_project_and_type_and_are_never_reused() {
    let desk = Desk::new();
    assert_eq!(desk.run("spec list --json").json(), json!([]));
    let first = desk.spec("fix(ui): wrap rows", "");
    desk.spec("second", "--spec-type fix");
    desk.spec("plain", "");
    assert_has(desk.run("spec delete FIX-2").refused(), &["pass --yes"]);
    desk.run("spec delete fix-2 --yes").ok();
    desk.spec("fix: third", "");
    desk.run("spec edit plain --spec-type docs").ok();
    assert_eq!(desk.column("code"), json!(["FIX-1", "DOCS-1", "FIX-3"]));
    for name in ["FIX-1", "'wrap rows'", "'fix(ui): wrap rows'", &first[..8]] {
        let shown = desk.run(&format!("spec show {name} --json")).json();
        assert_eq!(
            (&shown["id"], &shown["commit_message"]),
            (&json!(first), &json!("fix(ui): wrap rows"))
        );
    }

    let other = desk.spec("fix: elsewhere", "--workdir ..");
    assert_eq!(desk.run("spec show FIX-1 --json").json()["id"], first);
    let show_in = |folder: &str| {
        let world = &desk.0.world;
        world.write(format!("{folder}/file"), "");
        let mut show = world.command(&["spec", "show", "FIX-1", "--json"]);
        crate::support::Outcome::of(show.current_dir(world.path(folder)))
    };
    desk.0.project().git(&["worktree", "add", "../linked"]);
    assert_eq!(show_in("linked/src").json()["id"], first);
    assert_has(show_in("neither").refused(), &["fits several", &first[..8], &other[..8]]);
    let count = |flags: &str| {
        desk.run(&format!("spec list --json {flags}")).json().as_array().unwrap().len()
    };
    assert_eq!(["--workdir ./", "--spec-type fix", "--status failed"].map(count), [3, 3, 0]);
}

#[test]
fn a_tagged_body_is_checked_on_each_write_and_read_by_section() {
    let desk = Desk::new();
    let made = desk.tool("spec_create", json!({"name": "wrap", "description": TAGGED})).unwrap();
    let section =
        |name| desk.tool("spec_section_get", json!({"spec_id": made["id"], "section": name}));
    assert_eq!(section("out_of_scope").unwrap()["content"], "Reflow");
    assert_has(section("constraints").unwrap_err(), &["it has objective, functional_requirements"]);

    for (description, expected) in [
        (TAGGED.replace("guidelines", "hints"), "unknown tag <hints>"),
        ("x".repeat((1 << 20) + 1), "over 1 MiB"),
        (" \n".into(), "needs a description"),
    ] {
        let change = json!({"spec_id": "wrap", "name": "renamed", "description": description});
        assert_has(desk.tool("spec_update", change).unwrap_err(), &[expected]);
        let new = json!({"name": "new", "description": description});
        assert_has(desk.tool("spec_create", new).unwrap_err(), &[expected]);
    }
    assert_eq!(desk.column("name"), json!(["wrap"]));
    assert_eq!(desk.run("spec show wrap --section Objective").ok(), "Wrap rows");

    let largest = json!({"name": "large", "description": "x".repeat(1 << 20)});
    desk.tool("spec_create", largest).unwrap();
    desk.run("spec edit wrap --description 'a\tb \u{1b}[31m'").ok();
    assert!(desk.run("spec show wrap").ok().ends_with("a\tb  [31m"));
}

#[test]
fn after_refuses_a_cycle_and_a_deletion_that_would_let_work_start_early() {
    let desk = Desk::new();
    desk.spec("feat: a", "");
    desk.spec("b", "--after FEAT-1");
    desk.spec("c", "--after a --after b");
    assert_has(desk.run("spec list").ok(), &["b (waits for FEAT-1)"]);

    let refusal = desk.run("spec edit a --after b --name renamed").refused();
    assert_has(refusal, &["`renamed` after `b` after `renamed` is a cycle"]);
    assert_has(desk.run("spec edit a --after a").refused(), &["is a cycle"]);
    assert_has(
        desk.run("spec create --name d --description d --after nothing").refused(),
        &["no spec"],
    );
    assert_has(desk.run("spec delete b --yes").refused(), &["`b` must be done before `c`"]);
    assert_eq!(desk.column("name"), json!(["a", "b", "c"]));

    desk.run("spec edit c --clear-after").ok();
    desk.run("spec delete b --yes").ok();
    assert_eq!(desk.column("after"), json!([[], []]));
}

#[test]
fn a_status_set_by_hand_keeps_its_reason() {
    let desk = Desk::new();
    desk.spec("a", "");
    for (verb, status) in [("complete", "completed"), ("reopen", "pending"), ("skip", "skipped")] {
        desk.run(&format!("spec {verb} a --reason 'to {verb}'")).ok();
        assert_eq!(desk.column("status"), json!([status]));
        assert_eq!(desk.column("reason"), json!([format!("to {verb}")]));
    }
    assert_eq!(desk.run("spec reopen a").code, 2);
    let running = json!({"spec_id": "a", "status": "running", "reason": "why"});
    assert_has(
        desk.tool("spec_set_status", running).unwrap_err(),
        &["use completed, skipped or pending"],
    );
}

#[test]
fn the_operator_has_one_note_of_at_most_2500_characters() {
    let desk = Desk::new();
    desk.spec("a", "");
    let write = |body: String| desk.tool("spec_note_write", json!({"spec_id": "a", "body": body}));
    assert_eq!(write("é".repeat(2500)).unwrap()["chars"], 2500);
    desk.run("spec notes a --write '- mind the cache'").ok();
    assert_has(write("é".repeat(2501)).unwrap_err(), &["2501 characters"]);
    assert_eq!(desk.run("spec notes a").ok(), "## operator\n- mind the cache");
    desk.run("spec notes a --write ''").ok();
    assert_eq!(desk.run("spec notes a --json").json(), json!([]));
}

#[test]
fn an_edit_that_is_refused_keeps_what_was_typed() {
    let desk = Desk::new();
    desk.spec("a", "");
    let edit = |text: &str| {
        desk.0.world.add_script("editor", &format!("printf '{text}' > \"$2\""));
        let mut command = desk.0.world.command(&["spec", "edit", "a"]);
        command.env("EDITOR", "editor --wait");
        Terminal::open(command, 300, 10)
    };
    let screen = edit("<spec>typed").wait_for("stray text");
    let kept = screen.split_once("kept in ").unwrap().1.split_once(':').unwrap().0;
    assert_eq!(desk.0.world.read(kept), "<spec>typed");

    edit("New\\r\\nbody").wait_for("Saved `a`");
    assert_eq!(desk.run("spec show a --json").json()["description"], "New\nbody");
    assert_has(desk.run("spec edit a").refused(), &["no terminal"]);
}
