//! Specs that are bound to a graph, and the nodes that they own.

use super::*;

fn bound(author: &Author) -> Vec<String> {
    column(&author.rig.state()["specs"], "name")
}

#[test]
fn bound_specs_keep_the_order_of_their_positions() {
    let author = Author::new();
    for (name, position) in
        [("c", json!(30)), ("b", json!(20)), ("fix(ui): a", json!(10)), ("d", Value::Null)]
    {
        author.ok(
            "graph_add_spec",
            json!({"name": name, "description": "Do.", "position": position}),
        );
    }
    assert_eq!(bound(&author), ["a", "b", "c", "d"]);
    let moved = json!({"graph_id": null, "spec_id": "FIX-1", "name": "z", "position": 25});
    author.ok("graph_update_spec", moved);
    assert_eq!(bound(&author), ["b", "z", "c", "d"]);

    author.rig.graph("remove-spec", &["b"]).ok();
    author.rig.world.canopy(&["graph", "remove-spec", "c"]).ok();
    assert_has(author.rig.graph("remove-spec", &["b"]).refused(), &["`b` is not bound"]);
    author.refused(
        "graph_add_spec",
        json!({"name": "e", "description": "<spec></spec>"}),
        &["objective"],
    );
    author.ok("graph_update", json!({"require_spec_type": true}));
    author.refused("graph_add_spec", json!({"name": "e"}), &["spec_type"]);
    author.refused("graph_update_spec", json!({"spec_id": "z", "spec_type": ""}), &["spec_type"]);
    author.ok("graph_add_spec", json!({"name": "e", "spec_type": "docs"}));
    assert_eq!(bound(&author), ["z", "d", "e"]);
}

#[test]
fn the_nodes_of_a_spec_replace_those_of_its_graph() {
    let author = Author::new();
    let note = |word: &str| json!({"command": format!("echo {word} {{{{spec_name}}}} >> ~/ran")});
    author.add("work", "check", note("shared"));
    let ids = ["one", "two", "three"]
        .map(|name| author.ok("graph_add_spec", json!({"name": name}))["id"].take());
    let own = |spec: &Value, name: &str| json!({"graph_id": null, "spec_id": spec, "name": name, "kind": "check", "config": note(name)});
    let work = author.ok("graph_add_node", own(&ids[1], "work"))["id"].take();
    author.ok("graph_add_node", own(&ids[1], "then"));
    let edge =
        json!({"spec_id": "two", "from_node": "work", "to_node": "then", "condition": "pass"});
    author.ok("graph_add_edge", edge);
    author.ok("graph_update_node", json!({"node_id": work, "config": note("own")}));
    author.ok("graph_add_node", own(&ids[2], "brief"));
    author.ok("graph_delete_node", json!({"node_id": "brief"}));
    assert_eq!(
        (column(&author.document()["nodes"], "name"), author.edges().len()),
        (vec!["work".into()], 0)
    );

    let owned = author.ok("graph_get", json!({}))["spec_nodes"].take();
    assert_eq!(column(&owned[ids[1].as_str().unwrap()]["nodes"], "name"), ["work", "then"]);
    assert_eq!(owned.as_object().unwrap().len(), 1);

    author.ok("graph_run", json!({}));
    author.rig.stops(0, "work:pass");
    assert_eq!(author.rig.world.read("ran"), "shared one\nown two\nthen two\nshared three\n");
    assert_has(author.rig.graph("remove-spec", &["two"]).stderr, &["deleted: work, then"]);
    author.refused("graph_delete_node", json!({"node_id": work}), &["no node"]);
}

#[test]
fn a_paused_graph_goes_on_without_the_spec_that_was_taken_from_it() {
    let author = Author::new();
    let rig = &author.rig;
    rig.world.write("script-work", "test $N = 1 && hold; pass");
    author.add("work", "agent", json!({"platform": "script"}));
    for name in ["one", "two", "three"] {
        author.ok("graph_add_spec", json!({"name": name, "description": format!("Do {name}.")}));
    }
    author.ok("graph_run", json!({}));
    rig.held();
    rig.graph("remove-spec", &["two"]).ok();
    rig.graph("pause", &["--interrupt"]).ok();
    rig.stops(4, "work:interrupted");
    rig.graph("remove-spec", &["one"]).ok();
    rig.graph("continue", &[]).ok();
    rig.stops(0, "work:pass");
    assert_eq!(rig.world.read("launches"), "work\nwork\n");
    assert_has(rig.world.read("prompt-work-2"), &["Do three."]);
}
