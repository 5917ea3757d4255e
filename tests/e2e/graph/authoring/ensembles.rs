//! An ensemble's entries, exits and size.

use super::*;

fn ensemble(name: &str, mut fields: Value) -> Value {
    fields["name"] = name.into();
    fields.as_object_mut().unwrap().entry("members").or_insert(members(&["x", "y"]));
    fields
}

#[test]
fn entries_and_exits_are_edges_that_can_each_be_changed() {
    let author = Author::new();
    author.checks(&["go", "test", "fail"]);
    let wiring = json!({"from_node": "go", "on_pass_to": "test", "on_fail_to": "fail"});
    author.ok("graph_add_ensemble", ensemble("fix", wiring));
    assert_eq!(author.edges(), ["fix fail fail", "fix pass test", "go pass fix"]);
    author.ok(
        "graph_add_ensemble",
        ensemble("panel", json!({"from_node": "test", "block_on": "major"})),
    );
    let update = |mut fields: Value| {
        fields["ensemble_id"] = "fix (quorum)".into();
        fields
    };
    let edges_after = |fields: Value| {
        author.ok("graph_update_ensemble", update(fields));
        author.edges().into_iter().filter(|edge| edge.contains("fix")).collect::<Vec<_>>()
    };

    assert_eq!(edges_after(json!({"condition": "always"}))[2], "go always fix");
    let second = json!({"add_entry_from": "panel (quorum)", "add_entry_condition": "fail",
        "on_pass_to": {"ensemble": "panel"}, "on_fail_to": null});
    assert_eq!(edges_after(second), ["fix pass panel", "go always fix", "panel fail fix"]);
    author.refused("graph_update_ensemble", update(json!({"condition": "pass"})), &["several"]);
    assert_eq!(
        edges_after(json!({"remove_entry_from": "go"})),
        ["fix pass panel", "panel fail fix"]
    );
    author.refused(
        "graph_update_ensemble",
        update(json!({"remove_entry_from": "go"})),
        &["no edge"],
    );
    assert_eq!(edges_after(json!({"from_node": "go", "on_pass_to": null})), ["go fail fix"]);
    author.wire(&["fix always test"]);
    assert_eq!(edges_after(json!({"on_fail_to": "go"}))[..2], ["fix fail go", "fix pass test"]);

    author.refused("graph_add_edge", edge("go pass fix [1]"), &["is a member"]);
    author.refused("graph_delete_ensemble", json!({"ensemble_id": "go"}), &["no ensemble"]);
    author.refused("graph_add_ensemble", ensemble("b", json!({"from_node": "test"})), &["both"]);
    author.refused("graph_add_ensemble", ensemble("b", json!({"on_pass_to": "lost"})), &["`lost`"]);
    author.ok("graph_delete_ensemble", json!({"ensemble_id": "fix"}));
    assert_eq!(author.edges(), ["test pass panel"]);
}

#[test]
fn an_ensemble_put_before_the_first_node_stays_the_entry_of_a_cycle() {
    let author = Author::new();
    author.ok("graph_add_node", json!({"name": "test", "kind": "commit", "position": 0}));
    let wiring = json!({"on_pass_to": "test", "on_fail_to": "fail"});
    author.ok("graph_add_ensemble", ensemble("fix", wiring));
    author.ok("graph_add_ensemble", ensemble("later", json!({})));
    author.ok(
        "graph_add_ensemble",
        ensemble("plan", json!({"from_node": "entry", "condition": "always"})),
    );
    let positions =
        ["plan", "fix", "test", "later"].map(|name| author.node(name)["position"].take());
    assert_eq!(positions, [0, 1, 2, 3]);
    assert_eq!(author.edges(), ["fix pass test"]);
}

#[test]
fn the_settings_give_an_ensemble_its_timeout_and_its_largest_size() {
    let author = Author::new();
    let set = |key, value| author.rig.world.canopy(&["config", "set", key, value]).ok();
    let sized = |kind: &str, count: usize| {
        ensemble(kind, json!({"kind": kind, "members": members(&vec!["x"; count])}))
    };
    author.refused("graph_add_ensemble", sized("parallel", 1), &["2"]);
    author.refused("graph_add_ensemble", sized("parallel", 9), &["8", "max_members_parallel"]);
    author.refused("graph_add_ensemble", sized("cascade", 17), &["16", "max_members_sequential"]);
    author.refused("graph_add_ensemble", sized("random", 2), &["random"]);
    author.refused("graph_add_ensemble", ensemble("a", json!({"min_pass": 3})), &["min_pass"]);
    author.refused("graph_add_ensemble", ensemble("a", json!({"quorum": 1})), &["quorum"]);
    author.ok("graph_add_ensemble", sized("cascade", 16));
    let as_parallel = json!({"node_id": "cascade", "config": {"kind": "parallel"}});
    author.refused("graph_update_node", as_parallel, &["max_members_parallel"]);

    set("graphs.ensemble_max_members_parallel", "9");
    set("graphs.straggler_timeout_minutes", "7");
    author.ok("graph_add_ensemble", sized("parallel", 9));
    assert_eq!(author.node("parallel")["config"]["timeout_minutes"], 7);
    set("graphs.ensemble_max_members_parallel", "2");
    author.ok("graph_update_ensemble", json!({"ensemble_id": "parallel", "min_pass": 5}));
}

#[test]
fn a_copy_has_the_config_of_its_source_and_edges_of_its_own() {
    let author = Author::new();
    author.checks(&["go", "test"]);
    let fields = json!({"from_node": "go", "on_pass_to": "test", "min_pass": 1, "read_only": true});
    author.ok("graph_add_ensemble", ensemble("draft", fields));
    let copy =
        json!({"ensemble_id": "draft", "name": "review", "from_node": "test", "min_pass": 2});
    author.ok("graph_copy_ensemble", copy);
    let mut config = author.node("draft")["config"].take();
    config["min_pass"] = 2.into();
    assert_eq!(author.node("review")["config"], config);
    assert_eq!(author.edges(), ["draft pass test", "go pass draft", "test pass review"]);
    author.refused("graph_copy_ensemble", json!({"ensemble_id": "go"}), &["no ensemble"]);
}
