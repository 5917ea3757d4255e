//! Retrying, skipping, directing and resetting.

use super::*;

const LINE: &[&str] = &["a pass b", "b pass c"];

fn line([a, b, c]: [&str; 3]) -> [Value; 3] {
    [agent("a", a), agent("b", b), agent("c", c)]
}

#[test]
fn only_a_retry_repeats_a_node_that_had_finished() {
    let rig = Rig::started(&line(["pass first", "hold; pass", "pass"]), LINE);
    rig.held();
    rig.graph("pause", &[]).ok();
    let state = rig.state();
    assert_eq!((&state["status"], &state["pause_waiting_for"]), (&json!("running"), &json!("b")));
    rig.graph("run", &[]).ok();
    assert_eq!(rig.state()["pause_pending"], false);
    rig.graph("pause", &[]).ok();
    rig.release();
    rig.stops(4, "a:pass b:pass");
    rig.graph("continue", &["--retry-current-node"]).ok();
    rig.stops(0, "a:pass b:pass b:pass c:pass");
    assert_has(rig.world.read("prompt-b-2"), &["first"]);
    let run_id = rig.state()["runs"][2]["id"].as_str().unwrap()[..8].to_owned();
    assert_eq!(
        rig.must("graph_node_run_get", json!({"run_id": run_id}))["input"]["summary"],
        "first"
    );
}

#[test]
fn a_skip_goes_on_with_the_next_spec_and_ends_the_graph_after_the_last() {
    let nodes = [check("a", "test {{spec_name}} = Good")];
    let rig = Rig::with_specs(&nodes, &[], &["Bad", "Good", "Worse"]);
    rig.stops(1, "a:fail");
    assert_eq!(rig.graph("continue", &["--skip-next-spec", "--wait"]).code, 1);
    let last = rig.graph("continue", &["--skip-next-spec", "--wait"]).ok();
    assert_has(last, &["1 of 3 specs completed, 2 skipped"]);
    assert_has(rig.world.canopy(&["graph", "list"]).ok(), &[" 1/3 "]);
    assert_eq!(rig.specs(), "skipped1 completed skipped1");
}

#[test]
fn a_directed_run_reuses_what_came_before_and_refuses_to_build_on_a_failure() {
    let mut nodes = line(["pass plan", "test -e ~/mended && pass built || fail no", "pass"]);
    nodes[2]["config"]["prompt_template"] = "{{output:a}}".into();
    let rig = Rig::with_specs(&nodes, LINE, &["One", "Two", "Three"]);
    rig.stops(1, "a:pass b:fail");
    let from = |flags: &[&str]| rig.graph("continue", &[&["--from"], flags].concat());
    assert_has(from(&["c"]).refused(), &["`b` comes before `c`", "ended as fail"]);
    assert_has(from(&["b", "--spec", "Two"]).refused(), &["`c` needs the output of `a`"]);
    assert_has(from(&["d"]).refused(), &["`d`"]);
    assert_eq!(rig.specs(), "failed1 pending pending");

    rig.world.write("mended", "");
    rig.graph("run", &["--from", "b", "--wait"]).ok();
    assert_eq!(rig.launches(), "a b b c a b c a b c");
    assert_has(rig.world.read("prompt-b-2"), &["plan"]);
    assert_has(rig.world.read("prompt-c-1"), &["plan", "built"]);

    rig.graph("reset", &["--specs", "One", "Three", "--yes"]).ok();
    from(&["c", "--spec", "Three", "--wait"]).ok();
    assert_eq!(rig.specs(), "skipped completed completed");
}

#[test]
fn a_directed_run_starts_at_an_ensemble_and_never_inside_one() {
    let rig = Rig::new();
    rig.import(
        GRAPH,
        &[check("a", "false"), ensemble("e", "cascade", &["script"; 2], "pass")],
        &["a pass e"],
    );
    for part in ["e [2]", "e (quorum)"] {
        assert_has(
            rig.graph("run", &["--idea", "It", "--from", part]).refused(),
            &["start from `e`"],
        );
    }
    rig.graph("run", &["--idea", "It", "--from", "e"]).ok();
    rig.stops(0, "e1:pass e:pass");
}

#[test]
fn the_third_failure_blocks_and_only_a_reset_that_names_the_spec_forgets_it() {
    let rig = Rig::with_specs(&[check("a", "false")], &[], &["One"]);
    for code in [1, 1] {
        assert_eq!(rig.graph("wait", &[]).code, code);
        rig.graph("reset", &["--yes"]).ok();
        assert_eq!(rig.state()["status"], "draft");
        rig.graph("run", &[]).ok();
    }
    assert_has(rig.stops(4, "a:fail a:fail a:fail"), &["failed 3 times"]);
    assert_has(rig.graph("run", &[]).refused(), &["is blocked"]);
    assert_has(rig.graph("reset", &[]).refused(), &["--yes"]);
    rig.must("spec_note_write", json!({"spec_id": "One", "body": "Mind the gap"}));
    rig.graph("reset", &["--specs", "One", "--yes"]).ok();
    assert_eq!(rig.specs(), "pending");
    assert_has(rig.world.canopy(&["spec", "notes", "One"]).ok(), &["Mind the gap"]);
    rig.graph("reset", &["--clear-notes", "--yes"]).ok();
    assert!(!rig.world.canopy(&["spec", "notes", "One"]).ok().contains("Mind"));
}

#[test]
fn a_config_edit_applies_at_the_next_node_and_another_workdir_lasts_through_a_pause() {
    let rig = Rig::new();
    rig.import(GRAPH, &[agent("a", "hold; pass"), check("b", "false")], &["a pass b"]);
    rig.world.write("a folder/here", "");
    rig.graph("run", &["--idea", "It", "--workdir", "a folder"]).ok();
    rig.held();
    assert_has(rig.graph("reset", &["--yes"]).refused(), &["pause it first"]);
    let early = rig.graph("continue", &["--from", "b", "--spec", "It"]).refused();
    assert_has(early, &["`a` comes before `b`, and is still running"]);
    let config = json!({"command": "test -e here -a $CANOPY_NODE_ID = $(cat ~/id)"});
    let edited = rig.must("graph_update_node", json!({"node_id": "b", "config": config}));
    rig.world.write("id", edited["id"].as_str().unwrap());
    rig.release();
    rig.stops(0, "a:pass b:pass");
    rig.graph("continue", &["--from", "b", "--spec", "It"]).ok();
    rig.stops(0, "a:pass b:pass b:pass");
}

#[test]
fn a_launch_that_could_not_end_well_is_refused() {
    let rig = Rig::new();
    rig.import(GRAPH, &[agent("a", "pass"), commit()], &["a pass commit"]);
    let refused = |flags: &[&str], words| assert_has(rig.graph("run", flags).refused(), &[words]);
    refused(&[], "no spec left");
    refused(&["--idea", " "], "the idea is empty");
    refused(&["--queue", "nowhere"], "nowhere");
    refused(&["--idea", "It", "--workdir", "absent"], "folder that exists");
    refused(&["--idea", "It", "--workdir", "."], "not in a git repository");
    rig.must("graph_update", json!({"graph_id": GRAPH, "require_spec_type": true}));
    refused(&["--idea", "It"], "has no type");
    rig.must("graph_update_node", json!({"node_id": "a", "config": {}, "config_replace": true}));
    refused(&["--idea", "fix: it"], "no platform is set for `a`");
    rig.must("graph_update_node", json!({"node_id": "a", "config": {"platform": "cluade"}}));
    refused(&["--idea", "fix: it"], "cluade");
    rig.graph("archive", &[]).ok();
    assert_has(rig.world.canopy(&["graph", "list", "--archived"]).ok(), &["draft, archived"]);
    refused(&["--idea", "fix: it"], "archived");
    assert_eq!(rig.world.canopy(&["spec", "list", "--json"]).json(), json!([]));
}

#[test]
fn a_launch_warns_of_an_agent_that_cannot_start_and_of_edits_that_a_commit_would_take() {
    let rig = Rig::new();
    rig.import(GRAPH, &[with(agent("a", ""), "platform", "absent"), commit()], &["a pass commit"]);
    rig.project().write("notes.txt", "Mine");
    let outcome = rig.graph("run", &["--idea", "- a dash"]);
    assert_has(outcome.stderr, &["not-installed", "uncommitted already: notes.txt"]);
    rig.stops(1, "a:error");
}

#[test]
fn a_graph_s_file_is_mended_and_continued_and_the_edit_is_not_laid_to_the_spec() {
    let rig = Rig::new();
    let graph = |command| format!("[nodes.a]\ncommand = '{command}'\n");
    rig.project().commit(&[("night.toml", &graph("false"))]);
    let canopy = |args: &[&str]| rig.project().canopy(&[&["graph"], args].concat());
    assert_eq!(canopy(&["run", "night.toml", "--idea", "One", "--wait"]).code, 1);
    rig.project().write("night.toml", &graph("test {{spec_name}} = Two"));
    assert_has(canopy(&["info", "night.toml"]).ok(), &["night", "failed"]);
    assert_eq!(canopy(&["continue", "night.toml", "--wait"]).code, 1);
    assert_has(canopy(&["export", "night"]).ok(), &["= Two"]);
    canopy(&["run", "night.toml", "--idea", "Two", "--wait"]).ok();
}
