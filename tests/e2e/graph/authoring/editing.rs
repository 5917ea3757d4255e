//! Changing nodes and edges, in a graph at rest and in one that runs.

use super::*;

#[test]
fn a_config_is_merged_or_replaced_and_an_unknown_key_is_refused() {
    let author = Author::new();
    author.add("a", "agent", json!({"cli": "script", "model": "m", "prompt_template": "Go."}));
    let update = |mut fields: Value| {
        fields["node_id"] = "a".into();
        author.ok("graph_update_node", fields);
        author.node("a")["config"].take()
    };
    let merged =
        update(json!({"config": {"platform": "counting", "model": null, "resume": false}}));
    assert_eq!(merged, json!({"platform": "counting", "prompt_template": "Go.", "resume": false}));
    let preset = update(json!({"config": {"prompt_preset": "reviewer"}}));
    assert_eq!(
        preset,
        json!({"platform": "counting", "prompt_preset": "reviewer", "resume": false})
    );
    let bare = json!({"platform": "script"});
    assert_eq!(update(json!({"config": bare, "config_replace": true})), bare);

    for (fields, word) in [
        (json!({"node_id": "a", "config": {"prompt": "Go."}}), "prompt_template"),
        (json!({"node_id": "a", "config": {"prompt_template": "{{spec}}"}}), "{{spec}}"),
        (json!({"node_id": "a", "confg": {}}), "confg"),
        (json!({"node_id": "b", "position": 2}), "no node `b`; use one of a"),
    ] {
        author.refused("graph_update_node", fields, &[word]);
    }
    let check = json!({"command": "true"});
    assert_eq!(update(json!({"kind": "check", "config": check})), check);
    author.refused("graph_add_node", json!({"name": " a", "kind": "commit"}), &["already"]);
    author.refused("graph_add_node", json!({"name": "b"}), &["kind"]);
    author.refused(
        "graph_add_node",
        json!({"graph_id": null, "name": "b", "kind": "commit"}),
        &["graph_id"],
    );
}

#[test]
fn a_new_name_is_followed_by_edges_markers_and_the_infra_node() {
    let author = Author::new();
    author.checks(&["early", "medic"]);
    author.ok("graph_update", json!({"infra_node_id": author.node("medic")["id"]}));
    author.add("a", "agent", json!({"prompt_template": "{{output:medic}} medic"}));
    author.add("land", "commit", json!({}));
    let members = json!([{"prompt_override": "{{ output:medic }}"}, {}]);
    author.ok("graph_add_ensemble", json!({"name": "panel", "members": members}));
    author.wire(&["medic pass a"]);

    let id = author.ok("graph_update_node", json!({"node_id": "medic", "name": "Médico 1"}))["id"]
        .take();
    assert_eq!(author.node("Médico 1")["id"], id);
    assert_eq!(author.edges(), ["Médico 1 pass a", "a error Médico 1"]);
    assert_eq!(author.document()["infra_node"], "Médico 1");
    assert_eq!(author.node("a")["config"]["prompt_template"], "{{output:Médico 1}} medic");
    assert_has(author.node("panel"), &["{{output:Médico 1}}"]);

    author.refused("graph_update_node", json!({"node_id": id, "name": "a"}), &["already"]);
    author.refused("graph_delete_node", json!({"node_id": id}), &["`a` reads the output"]);
    author.ok("graph_update_node", json!({"node_id": "a", "config": {"prompt_template": "Go."}}));
    author.ok("graph_delete_ensemble", json!({"ensemble_id": "panel"}));
    author.ok("graph_delete_node", json!({"node_id": id}));
    assert_eq!((author.edges().len(), &author.document()["infra_node"]), (0, &Value::Null));
}

#[test]
fn an_edge_is_added_once_and_never_made_ambiguous() {
    let author = Author::new();
    author.checks(&["a", "b", "c"]);
    let id = author.ok("graph_add_edge", edge("a pass b"))["id"].take();
    assert_eq!(author.ok("graph_add_edge", edge("a pass b"))["id"], id);
    author.refused("graph_add_edge", edge("a always c"), &["both `b` and `c`"]);
    author.refused("graph_add_edge", edge("a maybe c"), &["not a condition"]);
    // Too short to be taken for the start of an id.
    let short = &author.node("c")["id"].as_str().unwrap()[..2].to_owned();
    author.refused("graph_add_edge", edge(&format!("a fail {short}")), &["no node"]);

    author.wire(&["a fail c", "a error c"]);
    author.refused("graph_update_edge", json!({"edge_id": id, "condition": "fail"}), &["both"]);
    author.ok("graph_update_edge", json!({"graph_id": null, "edge_id": id, "to_node": "c"}));
    assert_eq!(author.edges(), ["a error c", "a fail c", "a pass c"]);
    author.refused("graph_delete_edge", json!({"from_node": "a", "to_node": "c"}), &["several"]);
    author.ok("graph_delete_edge", edge("a error c"));
    author.ok("graph_delete_edge", json!({"edge_id": id}));
    assert_eq!(author.edges(), ["a fail c"]);
    author.refused("graph_delete_edge", json!({"edge_id": id}), &["no edge"]);
}

#[test]
fn a_copy_goes_beside_its_source_or_into_another_graph() {
    let author = Author::new();
    author.checks(&["lint", "b"]);
    author.wire(&["lint pass b"]);
    let overrides = json!({"timeout_seconds": 5});
    let copy =
        author.ok("graph_copy_node", json!({"node_id": "lint", "config_overrides": overrides}));
    assert_eq!(author.node("lint-2")["id"], copy["id"]);
    assert_eq!(author.node("lint-2")["config"], json!({"command": "true", "timeout_seconds": 5}));
    assert_eq!(author.edges(), ["lint pass b"]);

    let other = author.create("other")["id"].take();
    let copy = author.ok("graph_copy_node", json!({"graph_id": "other", "node_id": "lint"}));
    assert_eq!((&copy["graph_id"], &copy["name"]), (&other, &json!("lint")));
    let anywhere = json!({"graph_id": null, "node_id": "lint"});
    author.refused("graph_delete_node", anywhere.clone(), &["several", "graph_id"]);
    author.ok("graph_archive", json!({"graph_id": "other"}));
    author.ok("graph_delete_node", anywhere);
    assert_eq!(column(&author.document()["nodes"], "name"), ["b", "lint-2"]);
}

#[test]
fn a_running_graph_takes_config_edits_and_needs_a_pause_for_the_rest() {
    let author = Author::new();
    let rig = &author.rig;
    rig.world.write("script-work", "hold; pass");
    author.add("work", "agent", json!({"platform": "script"}));
    author.add("test", "check", json!({"command": "false"}));
    author.wire(&["work pass test"]);
    author.ok("graph_add_spec", json!({"name": "one"}));
    author.ok("graph_run", json!({}));
    rig.held();

    for (name, fields) in [
        ("graph_add_node", json!({"name": "land", "kind": "commit"})),
        ("graph_add_edge", edge("test fail work")),
        ("graph_delete_edge", edge("work pass test")),
        ("graph_delete_node", json!({"node_id": "test"})),
        ("graph_update_node", json!({"node_id": "test", "name": "other"})),
        ("graph_update", json!({"workdir": "~"})),
        ("graph_archive", json!({})),
        ("graph_remove_spec", json!({"spec_id": "one"})),
    ] {
        author.refused(name, fields, &["is running", "canopy graph pause"]);
    }
    author.ok("graph_update_node", json!({"node_id": "test", "config": {"command": "true"}}));
    author.ok("graph_update", json!({"hooks": {"on_failed": [{"command": "true"}]}}));
    assert_eq!(author.log("config_changed"), ["`test`: changed command", "changed hooks"]);

    rig.graph("pause", &[]).ok();
    rig.release();
    rig.stops(4, "work:pass");
    author.checks(&["more"]);
    author.wire(&["test pass more"]);
    rig.graph("continue", &[]).ok();
    rig.stops(0, "work:pass test:pass more:pass");
}

#[test]
fn renaming_the_node_at_which_a_graph_paused_repeats_no_work() {
    let author = Author::new();
    let rig = &author.rig;
    rig.world.write("script-work", "hold; pass planned");
    rig.world.write("script-judge", "pass");
    author.add("work", "agent", json!({"platform": "script"}));
    author.add(
        "review",
        "agent",
        json!({"platform": "script", "prompt_template": "<{{output:work}}>"}),
    );
    author.wire(&["work pass review"]);
    rig.launch("the task");
    rig.held();
    rig.graph("pause", &[]).ok();
    rig.release();
    rig.stops(4, "work:pass");

    author.ok("graph_update_node", json!({"node_id": "work", "name": "plan"}));
    author.ok("graph_update_node", json!({"node_id": "review", "name": "judge"}));
    rig.graph("continue", &[]).ok();
    rig.stops(0, "plan:pass judge:pass");
    let prompt = rig.world.read("prompt-judge-1");
    assert_has(prompt.split(['<', '>']).nth(1).unwrap(), &["planned"]);
    author.ok("graph_update_node", json!({"node_id": "judge", "name": "last"}));
    assert_eq!(rig.state()["nodes"], json!({"plan": "pass", "last": "pass"}));
}

#[test]
fn an_archived_graph_is_hidden_until_it_is_restored() {
    let author = Author::new();
    let listed = || column(&author.rig.world.canopy(&["graph", "list", "--json"]).json(), "name");
    assert_has(author.rig.graph("archive", &[]).stderr, &["canopy graph restore"]);
    assert_eq!(listed(), [""; 0]);
    author.rig.graph("restore", &[]).ok();
    assert_eq!(listed(), [GRAPH]);
    assert_eq!(author.log("config_changed"), ["archived", "restored"]);
}

#[test]
fn a_hook_still_reaches_a_graph_that_was_renamed() {
    let author = Author::new();
    let hooks = json!({"on_completed": [{"target_graph_id": "next", "queue_id": "next"}]});
    let warnings = author.ok("graph_update", json!({"hooks": hooks}))["warnings"].take();
    assert_has(warnings, &["on_completed #1: there is no graph `next`", "no queue `next`"]);
    let id = author.create("next")["id"].take();
    author.ok("graph_update", json!({"graph_id": id, "name": "later"}));
    let queue_id = author.ok("graph_get", json!({"graph_id": "later"}))["queue_id"].take();
    let pinned = json!({"target_graph_id": id, "queue_id": queue_id});
    assert_eq!(author.document()["hooks"]["on_completed"][0], pinned);
    author.rig.world.canopy(&["queue", "show", "later"]).ok();
}

#[test]
fn a_graph_goes_on_whatever_became_of_the_node_at_which_it_stopped() {
    let panel = json!({"platform": "script", "members": [{}, {}, {}]});
    let as_check = json!({"node_id": "work", "kind": "check", "config": {"command": "true"}});
    let smaller = json!({"node_id": "work", "config": {"members": [{}, {}]}});
    for (operation, fields, last) in [
        ("graph_update_node", as_check, "work"),
        ("graph_update_node", smaller, "work"),
        ("graph_delete_node", json!({"node_id": "work"}), "go"),
    ] {
        let author = Author::new();
        let rig = &author.rig;
        rig.world.write("script-work", "hold; pass");
        author.checks(&["go"]);
        author.add("work", "ensemble", panel.clone());
        author.wire(&["go pass work"]);
        rig.launch("the task");
        crate::support::wait_until("a member", || rig.world.path("held").exists());
        rig.graph("pause", &["--interrupt"]).ok();
        assert_eq!(rig.graph("wait", &[]).code, 4);
        author.ok(operation, fields);
        rig.release();
        rig.graph("continue", &[]).ok();
        rig.graph("wait", &[]).ok();
        let runs = rig.state()["runs"].take();
        let run = runs.as_array().unwrap().last().unwrap();
        assert_eq!([&run["node"], &run["status"]], [last, "pass"]);
    }
}
