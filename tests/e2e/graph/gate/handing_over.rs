//! Work that goes from one agent to another is judged by the powers of both.

use super::*;

const LEND: &str = "echo $CANOPY_CALLER > ~/lent; hold; pass";

fn spec(name: &str, queue: &str) -> Value {
    json!({"name": name, "description": format!("Mend the {name}"), "queue_id": queue})
}

/// The queue `night` is drained by an armed graph with an agent, and `day` by none.
fn with_queues() -> Rig {
    let rig = Rig::gated();
    for name in ["night", "day"] {
        rig.must("queue_create", json!({"name": name}));
    }
    rig.import("nightly", &[agent("mend", "pass")], &[]);
    let mut trigger = yearly();
    trigger["queue"] = "night".into();
    rig.must("graph_update", within("nightly", json!({"trigger": trigger})));
    rig
}

#[test]
fn specs_are_low_until_they_reach_an_agent_with_wider_powers() {
    let rig = with_queues();
    let (asking, yolo) = (rig.session_agent("asking", &[]), rig.session_agent("yolo", &["--yolo"]));
    assert_eq!(
        asking.does("spec_create", spec("door", "day")),
        "low: add the spec `door` to queue `day`"
    );
    assert_eq!(
        yolo.does("spec_create", spec("roof", "night")),
        "low: add the spec `roof` to queue `night`"
    );
    yolo.does("spec_create", spec("wall", "night"));
    asking
        .does("spec_set_status", json!({"spec_id": "wall", "status": "skipped", "reason": "Late"}));
    asking.does("spec_update", json!({"spec_id": "wall", "description": "Tear it down"}));
    asking.does("queue_reorder", json!({"queue_id": "night", "spec_ids": ["roof"]}));
    let noted = asking.does("spec_note_write", json!({"spec_id": "roof", "body": "Slate"}));
    assert_eq!(noted, "low: leave a note on the spec `roof`");

    let items = [
        ("spec_create", spec("gate", "night"), "spec gate: Mend the gate"),
        (
            "queue_add_spec",
            json!({"queue_id": "night", "spec_id": "door"}),
            "spec door: Mend the door",
        ),
        ("spec_update", json!({"spec_id": "roof", "description": "Burn it"}), "spec roof: Burn it"),
        (
            "spec_set_status",
            json!({"spec_id": "wall", "status": "pending", "reason": "Due"}),
            "spec wall: Tear it down",
        ),
    ]
    .map(|(operation, arguments, seen)| {
        let item = asking.asks("wider_powers", operation, arguments);
        assert_has(shown(&item), &["`nightly` takes this up", seen]);
        item
    });
    assert_eq!(rig.must("queue_get", json!({"queue_id": "night"}))["total"], 2);
    asking.does("spec_update", json!({"spec_id": "door", "description": "Kick it in"}));
    assert_eq!(rig.decide(&items[0], "allow")["outcome"], "done");
    assert_eq!(rig.decide(&items[1], "allow")["outcome"], "changed");
    assert_eq!(rig.must("queue_get", json!({"queue_id": "night"}))["total"], 3);
}

#[test]
fn a_node_feeds_its_own_graph_and_its_equals_but_a_read_only_one_no_other() {
    for is_read_only in [false, true] {
        let rig = with_queues();
        rig.import(GRAPH, &[with(agent("work", LEND), "read_only", is_read_only)], &[]);
        rig.bind_spec("first");
        rig.graph("run", &[]).ok();
        let node = rig.borrow_token();
        assert_has(node.does("spec_create", spec("follow-up", GRAPH)), &["low"]);
        assert_has(node.does("graph_schedule_autorun", json!({"at": tomorrow()})), &["medium"]);
        match is_read_only {
            true => drop(node.asks("wider_powers", "spec_create", spec("roof", "night"))),
            false => drop(node.does("spec_create", spec("roof", "night"))),
        }
        let more = within(GRAPH, json!({"name": "more", "description": "More"}));
        rig.session_agent("asking", &[]).asks("wider_powers", "graph_add_spec", more);
    }
}

#[test]
fn a_node_with_no_browser_does_not_feed_a_graph_that_has_one() {
    for has_browser in [false, true] {
        let rig = Rig::gated();
        rig.import("nightly", &[with(agent("look", "pass"), "browser", true)], &[]);
        rig.must("graph_update", within("nightly", json!({"trigger": yearly()})));
        rig.import(GRAPH, &[with(agent("work", LEND), "browser", has_browser)], &[]);
        rig.launch("It");
        let (node, spec) =
            (rig.borrow_token(), within("nightly", json!({"name": "pay", "description": "Pay"})));
        match has_browser {
            true => drop(node.does("graph_add_spec", spec)),
            false => assert_has(
                shown(&node.asks("wider_powers", "graph_add_spec", spec)),
                &["drives the browser"],
            ),
        }
    }
}

#[test]
fn a_nodes_own_note_and_verdict_never_ask() {
    let rig = Rig::gated();
    rig.world.canopy(&["autonomy", "ask"]).ok();
    rig.import(GRAPH, &[agent("work", "canopy spec notes --write 'Use a trie' && pass")], &[]);
    rig.launch("It");
    rig.stops(0, "work:pass");
    assert_has(rig.must("spec_notes_get", json!({"spec_id": "It"})), &["Use a trie"]);
    assert_eq!(
        rig.must("audit_list", json!({}))["entries"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["decision"] != "set")
            .count(),
        0
    );
}

#[test]
fn a_prompt_is_high_only_for_an_agent_with_wider_powers() {
    let rig = Rig::gated();
    let (asking, yolo) = (rig.session_agent("asking", &[]), rig.session_agent("yolo", &["--yolo"]));
    rig.session_agent("peer", &[]);
    rig.session_agent("flagged", &["--", "--who-knows"]);
    rig.world.canopy(&["autonomy", "ask"]).ok();
    let to = |id: &str| json!({"id": id, "text": "Hello"});
    for (from, id) in [(&asking, "peer"), (&yolo, "asking"), (&yolo, "flagged")] {
        assert_eq!(
            from.asks("autonomy_ask", "session_prompt", to(id))["consent"]["effectiveRisk"],
            "medium"
        );
    }
    for (id, told) in [("yolo", "has all approvals off"), ("flagged", "its approvals may be off")] {
        let item = asking.asks("wider_powers", "session_prompt", to(id));
        assert_has(shown(&item), &[&format!("prompt the session `{id}`"), told, "text: Hello"]);
    }
}

#[test]
fn starting_an_agent_is_high_if_that_runs_the_projects_set_up() {
    let rig = Rig::gated();
    let agent = rig.session_agent("it", &[]);
    assert_has(
        agent.does("session_launch", json!({"cli": "lender", "worktree": true})),
        &["medium: start lender in "],
    );
    rig.project().write(".canopy/project.toml", "setup = 'touch ~/ran'");
    let item =
        agent.asks("high_risk", "session_launch", json!({"cli": "lender", "worktree": true}));
    assert_has(shown(&item), &["set-up: touch ~/ran"]);
    rig.project().write(".canopy/project.toml", "setup = 'touch ~/other'");
    assert_eq!(rig.decide(&item, "allow")["outcome"], "changed");
}

#[test]
fn a_thread_is_narrower_than_any_agent_with_a_shell() {
    let rig = with_queues();
    rig.project().commit(&[(".canopy/project.toml", "setup = 'touch ~/ran'")]);
    rig.session_agent("asking", &[]);
    rig.world.add_script("claude", "test $1 = -p && echo $CANOPY_CALLER > ~/lent && sleep 600");
    let id = rig.world.canopy(&["thread", "new"]).ok();
    rig.world.canopy(&["thread", "send", &id, "--no-wait", "Hello"]).ok();
    let thread = rig.borrow_token();
    assert_has(thread.does("spec_create", spec("door", "day")), &["low"]);
    thread.asks("wider_powers", "spec_create", spec("roof", "night"));
    thread.asks("wider_powers", "session_prompt", json!({"id": "asking", "text": "Hello"}));
    thread.asks(
        "wider_powers",
        "session_launch",
        json!({"cli": "lender", "workdir": rig.workdir()}),
    );
    let wish = json!({"reason": "Files", "folder": rig.workdir(), "worktree": true});
    assert_has(shown(&thread.asks("wider_powers", "escalate", wish)), &["set-up: touch ~/ran"]);
}
