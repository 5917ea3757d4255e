//! Seeing to one spec while the others go on.

use super::*;

#[test]
fn a_parked_spec_goes_on_from_its_work_with_a_hint_and_a_landed_one_gets_a_further_commit() {
    let implement = r#"
        if grep -q 'a further change' "$P"; then echo more >> a.txt
        elif test $S = b; then hold; own
        elif grep -q 'use the key' "$P"; then echo done >> a.txt
        else own; fail stuck; exit; fi; pass"#;
    let rig = Rig::in_lanes(&["a", "b"], [implement, "true", "pass"], 2);
    rig.held();
    wait_until("the parking", || rig.state()["specs"][0]["parked"] == true);
    rig.graph("retry", &["a", "--hint", "use the key"]).ok();
    wait_until("its landing", || rig.landed() == "a");
    assert_has(rig.world.read("prompt-a.implement"), &["stuck"]);
    assert_has(rig.world.read("prompt-a.review"), &["use the key"]);
    rig.release();
    rig.ends(0);

    assert_has(rig.graph("retry", &["a"]).refused(), &["give a hint"]);
    rig.graph("retry", &["a", "--hint", "add a line"]).ok();
    rig.ends(0);
    assert_eq!((rig.landed(), rig.on_branch("a.txt")), ("a b a".into(), "a done more".into()));
    assert_eq!(rig.worktrees(), 0);
}

#[test]
fn one_lane_is_redirected_or_skipped_without_touching_the_other() {
    let implement = r#"own; echo $$ > ~/pid-$S; meet 3; grep -q hurry "$P" || hold; pass"#;
    let rig = Rig::in_lanes(&["a", "b", "c"], [implement, "true", "pass"], 3);
    rig.await_stages("working working working");
    wait_until("all three to start", || rig.world.path("held").exists());
    assert_has(rig.graph("info", &[]).ok(), &["LANE", "working"]);
    let runs_on =
        |spec: &str| is_alive(rig.world.read(format!("pid-{spec}")).trim().parse().unwrap());
    assert_has(
        rig.graph("continue", &["--from", "nowhere", "--spec", "a"]).refused(),
        &["no node"],
    );
    assert!(runs_on("a"));
    let skipped = rig.graph("continue", &["--skip-next-spec", "--spec", "a"]);
    assert_has(skipped.stderr, &["`a` is skipped. Running."]);
    assert_has(rig.graph("retry", &["b", "--hint", "hurry"]).stderr, &["`b` is sent back."]);
    wait_until("its landing", || rig.landed() == "b");
    assert!(!runs_on("a") && runs_on("c"));
    rig.release();
    rig.ends(0);
    assert_eq!(rig.specs(), "skipped completed completed");
    assert_eq!(rig.project().git(&["ls-tree", "canopy/tasks", "a.txt"]).trim(), "");
}

#[test]
fn a_blocker_stops_the_other_lanes_at_their_nodes_end_and_all_go_on_together() {
    let implement = r#"own; meet 2
        if test $S = b; then hold
        elif ! test -e ~/go; then canopy report blocked --summary 'no key'; exit; fi; pass"#;
    let rig = Rig::in_lanes(&["a", "b", "c"], [implement, "true", "pass"], 2);
    rig.held();
    wait_until("the stop's notice", || rig.state()["pause_pending"] == true);
    assert_has(&rig.state()["blocker"], &["no key"]);
    rig.crash();
    rig.release();
    rig.ends(4);
    let state = rig.state();
    assert_has(&state["blocker"], &["no key"]);
    assert_eq!(state["current_spec_id"], state["specs"][0]["id"]);
    assert_eq!(
        (rig.specs(), rig.launches()),
        ("interrupted running pending".into(), "implement implement".into())
    );
    rig.await_stages("stopped stopped");
    rig.graph("continue", &[]).ok();
    rig.ends(0);
    assert_eq!(rig.landed().len(), "a b c".len());
}

#[test]
fn seeing_to_one_spec_leaves_the_question_of_another_standing() {
    let implement = r#"own; meet 2; echo $S >> ~/ran
        if test $S != c && ! grep -q 'use the key' "$P"
        then canopy report blocked --summary "no key for $S"; exit; fi; pass"#;
    let rig = Rig::in_lanes(&["a", "b", "c"], [implement, "true", "pass"], 2);
    rig.ends(4);

    rig.graph("retry", &["b", "--hint", "use the key"]).ok();

    assert_has(rig.ends(4), &["no key for a.\nAnswer with `canopy graph retry"]);
    assert_eq!((rig.specs(), rig.landed()), ("interrupted completed pending".into(), "b".into()));
    assert_eq!(rig.world.read("ran").matches('a').count(), 1);
    let info = rig.graph("info", &[]).ok();
    assert!(info.lines().any(|row| row.split_whitespace().skip(1).take(2).eq(["a", "blocked"])));
    rig.graph("retry", &["a", "--hint", "use the key"]).ok();
    rig.ends(0);
    assert_eq!(rig.landed().len(), "a b c".len());
}

#[test]
fn a_parked_edit_of_a_file_that_the_set_up_made_comes_back_and_is_committed() {
    let implement = r#"grep -q again "$P" && pass || { echo edited > lock; fail stuck; }"#;
    let rig = Rig::in_lanes(&["a"], [implement, "test -e lock || echo made > lock", "pass"], 1);
    rig.ends(1);
    rig.graph("retry", &["a", "--hint", "again"]).ok();
    rig.ends(0);
    assert_eq!(rig.on_branch("lock"), "edited");
}

#[test]
fn a_deadline_ends_one_lanes_wait_for_a_limit_and_lets_the_other_land() {
    let implement = r#"own; meet 2; test $S = a && { hold; pass; exit; }
        echo "You've hit your usage limit. Try again in 3 hours." >&2; exit 1"#;
    let rig = Rig::in_lanes(&["a", "b", "c"], [implement, "true", "pass"], 2);
    rig.held();
    let lanes = || rig.state()["lanes"].to_string();
    wait_until("the wait", || lanes().contains("until"));
    assert!(rig.state()["waiting"].is_null());
    rig.graph("continue", &["--until", "1s"]).ok();
    wait_until("the deadline", || !lanes().contains("until"));
    rig.world.canopy(&["roster", "clear", "script"]).ok();
    rig.release();
    assert_has(rig.ends(4), &["The deadline of"]);
    assert_eq!((rig.landed(), rig.specs()), ("a".into(), "completed running pending".into()));
}

#[test]
fn running_again_redoes_what_was_discarded_and_warns_of_a_branch_deleted_by_hand() {
    let rig = Rig::in_lanes(&["a"], ["own; pass", "true", "pass"], 1);
    rig.ends(0);
    let again = || rig.project().canopy(&["run", "tasks", "--agent", "script", "--check", "true"]);
    rig.project().canopy(&["sandbox", "discard", GRAPH, "--discard-unique-commits"]).ok();
    rig.project().commit(&[("later", "x")]);
    assert_has(again().stderr, &["canopy/tasks was discarded"]);
    assert_eq!(rig.landed(), "a");
    rig.project().git(&["branch", "-D", "canopy/tasks"]);
    assert_has(again().stderr, &["canopy/tasks is gone, and your checkout lacks its commits"]);
}

#[test]
fn a_reviewer_that_knows_the_spec_is_told_the_hint_too() {
    let review = r#"grep -q 'it is wanted' "$P" && pass || fail unwanted"#;
    let rig = Rig::in_lanes(&["group: g, a"], ["own; pass", "true", review], 1);
    rig.ends(1);
    rig.graph("retry", &["a", "--hint", "it is wanted"]).ok();
    rig.ends(0);
    assert_eq!(rig.world.read("resumed").matches("a.review<a.review").count(), 2);
}

#[test]
fn a_new_sandbox_gets_the_specs_that_were_discarded_with_the_last() {
    let rig = Rig::new();
    let write = check("write", r#"touch "$CANOPY_SPEC_NAME""#);
    rig.import(GRAPH, &[write, commit()], &["write pass commit"]);
    rig.bind_spec("a");
    rig.graph("run", &["--sandbox", "--wait"]).ok();
    rig.project().canopy(&["sandbox", "discard", GRAPH, "--discard-unique-commits"]).ok();
    rig.bind_spec("b");
    rig.graph("run", &["--sandbox", "--wait"]).ok();
    rig.project().canopy(&["land", GRAPH]).ok();
    assert_eq!(rig.project().git(&["ls-files", "a", "b"]), "a\nb");
}
