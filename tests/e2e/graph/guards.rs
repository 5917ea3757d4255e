//! What a node may do to the repository, and what a spec may start on.

use super::*;

#[test]
fn a_read_only_node_fails_on_an_edit_but_not_on_work_that_was_there() {
    let reader = |name, script| with(agent(name, script), "read_only", true);
    let nodes = [
        agent("a", "touch work; pass"),
        reader("b", "cat work; pass"),
        reader("c", "touch 'née w'; pass"),
    ];
    let rig = Rig::started(&nodes, &["a pass b", "b pass c"]);
    assert_has(rig.stops(1, "a:pass b:pass c:fail"), &["read-only: née w"]);
    assert_eq!(rig.output_of_run(2)["failure_kind"], "read_only_violation");
}

#[test]
fn an_ensemble_whose_member_commits_without_the_rights_fails_whole() {
    let script = "test $M = 2 && git commit -q --allow-empty -m Sneaked; pass";
    let rig = Rig::started(
        &[ensemble("e", "parallel", &["script"; 2], script), commit()],
        &["e pass commit"],
    );
    rig.stops(1, "e1:pass e2:pass e:fail");
    assert_has(&rig.output_of_run(2)["commits"], &["Sneaked"]);
}

#[test]
fn a_committer_that_rewrites_history_fails_and_spends_no_attempt() {
    let script = "git commit -q --amend --allow-empty -m Other; pass";
    let rig = Rig::started(&[with(agent("a", script), "commit_rights", true)], &[]);
    assert_has(rig.stops(1, "a:error"), &["rewrote history"]);
    assert_eq!(rig.specs(), "failed");
}

#[test]
fn no_spec_starts_on_what_a_failed_one_left_unless_that_is_allowed() {
    let nodes = [check("a", "touch {{spec_name}}; test {{spec_name}} != Bad")];
    let rig = Rig::with_specs(&nodes, &[], &["Bad", "Next"]);
    rig.stops(1, "a:fail");
    assert_has(rig.graph("run", &[]).refused(), &["\"Bad\" left Bad uncommitted"]);
    rig.must("graph_update", json!({"graph_id": GRAPH, "allow_dirty_start": true}));
    assert_has(rig.graph("run", &["--wait"]).stdout, &["left Bad uncommitted", "1 failed"]);
    assert_eq!(rig.specs(), "failed1 completed");

    rig.must("graph_update", json!({"graph_id": GRAPH, "allow_dirty_start": false}));
    rig.project().git(&["clean", "-f", "Bad"]);
    rig.graph("run", &["--idea", "Third", "--wait"]).ok();
}

#[test]
fn a_parked_spec_holds_back_only_those_that_come_after_it() {
    let rig = Rig::new();
    rig.import(GRAPH, &[check("a", "test {{spec_name}} != Bad")], &[]);
    rig.must("graph_update", json!({"graph_id": GRAPH, "on_spec_failure": "park"}));
    rig.world.canopy(&["queue", "create", "q"]).ok();
    for flags in [&["Bad"][..], &["Later", "--after", "Bad"], &["Free"]] {
        let create = ["spec", "create", "--queue", "q", "--description", "It", "--name"];
        rig.project().canopy(&[&create, flags].concat()).ok();
    }
    let outcome = rig.graph("run", &["--queue", "q", "--wait"]);
    assert_has(outcome.stdout, &["1 parked; 1 held back"]);
    assert_eq!(rig.specs(), "failed1 pending completed");
}

#[test]
fn a_skipped_spec_leaves_nothing_in_a_worktree_for_the_next_commit() {
    let rig = Rig::new();
    let implement =
        r#"touch "$CANOPY_SPEC_NAME"; test $N = 1 && canopy report blocked --summary key || pass"#;
    assert_eq!(rig.backlog(&["stuck", "fine"], [implement, "true", "pass"]).code, 4);
    assert_has(
        rig.graph("continue", &["--skip-next-spec", "--wait"]).ok(),
        &["saved as refs/canopy/saved/"],
    );
    assert_eq!(rig.project().git(&["diff", "--name-only", "main", "canopy/tasks"]), "fine");
}
