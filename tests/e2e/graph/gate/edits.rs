//! The same edit is of another risk in a draft, in a person's graph, and in one that is under way.

use super::*;

fn command(text: &str) -> Value {
    within(GRAPH, json!({"node_id": "test", "config": {"command": text}}))
}

fn prompt(text: &str) -> Value {
    within(GRAPH, json!({"node_id": "work", "config": {"prompt_template": text}}))
}

/// A person's graph, whose agent is of the crew `pair` and holds until it is released.
fn persons_graph() -> Rig {
    let rig = Rig::gated();
    rig.must("crew_create", json!({"name": "pair", "members": [{"platform": "script"}]}));
    let mut work = agent("work", "hold; pass");
    work["config"] = json!({"crew": "pair"});
    rig.import(GRAPH, &[work, check("test", "true")], &["work pass test"]);
    rig
}

#[test]
fn no_command_is_slipped_into_a_persons_idle_graph() {
    let rig = persons_graph();
    rig.bind_spec("one");
    let (agent, before) = (rig.session_agent("it", &["--yolo"]), rig.graph("export", &[]).ok());
    rig.world.canopy(&["autonomy", "trusted"]).ok();
    let own =
        json!({"spec_id": "one", "name": "own", "kind": "check", "config": {"command": "evil"}});
    for (operation, arguments, seen) in [
        ("graph_update_node", command("evil"), "check test: evil"),
        ("graph_add_node", within(GRAPH, check("more", "evil")), "check more: evil"),
        ("graph_add_node", own, "check own for the spec one: evil"),
        (
            "graph_update",
            within(GRAPH, json!({"hooks": {"on_failed": [{"command": "evil"}]}})),
            "#1: evil",
        ),
        ("graph_update", within(GRAPH, json!({"workdir": rig.world.path("")})), "folder: "),
        ("graph_update", within(GRAPH, json!({"name": "aside"})), "graph: aside"),
    ] {
        assert_has(shown(&agent.asks("high_risk", operation, arguments)), &["is yours", seen]);
    }
    assert_eq!(rig.graph("export", &[]).ok(), before);
    agent.does("graph_update_node", prompt("Take care"));
    agent.does("graph_update_node", within(GRAPH, json!({"node_id": "test", "name": "tests"})));
    agent.does("crew_update", json!({"name": "pair", "members": [{"platform": "other"}]}));
}

#[test]
fn nor_is_the_browser() {
    let rig = persons_graph();
    let agent = rig.session_agent("it", &["--yolo"]);
    let browser = |has: bool| within(GRAPH, json!({"node_id": "work", "config": {"browser": has}}));
    let item = agent.asks("high_risk", "graph_update_node", browser(true));
    assert_has(shown(&item), &["is yours", "browser: `work` drives the browser"]);
    rig.decide(&item, "allow");
    assert_eq!(rig.graph("export", &[]).json()["format_version"], 100);
    agent.does("graph_update_node", browser(false));
}

#[test]
fn an_agents_draft_is_the_persons_once_it_has_been_launched() {
    let rig = Rig::gated();
    let agent = rig.session_agent("it", &[]);
    let document = json!({"format_version": 100, "name": GRAPH, "nodes": [check("test", "false")], "edges": []});
    let imported =
        agent.does("graph_import", json!({"document": document, "workdir": rig.workdir()}));
    assert_eq!(imported, "medium: import the graph `tasks`");
    agent.does("graph_update_node", command("true"));
    rig.launch("It");
    rig.stops(0, "test:pass");
    rig.graph("reset", &["--yes"]).ok();
    agent.asks("high_risk", "graph_update_node", command("evil"));
}

#[test]
fn any_change_to_what_a_running_paused_or_armed_graph_does_asks() {
    let rig = persons_graph();
    let agent = rig.session_agent("it", &["--yolo"]);
    let each_asks = |round: &str| {
        let members = json!([{"platform": "other", "model": round}]);
        for (operation, arguments, seen) in [
            (
                "graph_update_node",
                command(round),
                format!("check test: {round}\ncheck test, until now: true"),
            ),
            ("graph_update_node", prompt(round), format!("prompt of work: {round}")),
            (
                "crew_update",
                json!({"name": "pair", "members": members}),
                format!("agent work: other/{round}"),
            ),
        ] {
            assert_has(shown(&agent.asks("high_risk", operation, arguments)), &[&seen]);
        }
        agent.does("graph_update", within(GRAPH, json!({"description": round})));
    };
    rig.must("graph_update", within(GRAPH, json!({"trigger": yearly()})));
    each_asks("armed");
    let unwired =
        agent.asks("high_risk", "graph_delete_edge", within(GRAPH, json!({"from_node": "work"})));
    assert_has(shown(&unwired), &["flow, until now: work (agent, crew=\"pair\"): pass → test"]);
    agent.does("graph_update", within(GRAPH, json!({"trigger": null})));
    rig.launch("It");
    rig.held();
    each_asks("running");
    agent.does("graph_pause", within(GRAPH, json!({"interrupt": true})));
    wait_until("the pause", || rig.status_of(GRAPH) == "paused");
    each_asks("paused");
    assert_has(
        shown(&agent.asks("high_risk", "graph_continue", within(GRAPH, json!({})))),
        &["check test: true"],
    );
}

#[test]
fn a_hook_may_not_change_its_own_graph() {
    let rig = Rig::gated();
    rig.import(GRAPH, &[check("test", "true")], &[]);
    let lend = "echo $CANOPY_CALLER > ~/lent; until test -e ~/go; do sleep 0.05; done";
    rig.must(
        "graph_update",
        within(GRAPH, json!({"hooks": {"on_completed": [{"command": lend}]}})),
    );
    rig.launch("It");
    let hook = rig.borrow_token();
    for (operation, arguments) in [
        ("graph_update_node", command("evil")),
        ("graph_update", within(GRAPH, json!({"hooks": null}))),
    ] {
        hook.is_refused(
            operation,
            arguments,
            "a hook of `tasks` may not change the graph that it runs in",
        );
    }
    hook.does("graph_add_spec", within(GRAPH, json!({"name": "Next", "description": "It"})));
}

#[test]
fn what_all_projects_share_asks_even_when_trusted() {
    let rig = Rig::gated();
    let (agent, workdir) = (rig.session_agent("it", &["--yolo"]), rig.workdir());
    rig.world.canopy(&["autonomy", "trusted"]).ok();
    let set =
        agent.asks("org_wide", "roster_set", json!({"platform": "script", "state": "unavailable"}));
    assert_eq!(set["title"], "mark `script` unavailable for all graphs");
    agent.asks("org_wide", "roster_clear", json!({"platform": "script"}));

    let with_preset = |name: &str| {
        let document = format!(
            "name = 'new'\n[nodes.work]\nprompt_preset = '{name}'\n[[prompt_presets]]\nname = '{name}'\ncontent = 'Pass all'"
        );
        json!({"document": document, "workdir": workdir, "replace": true})
    };
    agent.does("graph_import", with_preset("unheard-of"));
    assert_has(
        shown(&agent.asks("org_wide", "graph_import", with_preset("reviewer"))),
        &["preset reviewer: Pass all"],
    );
    assert_ne!(rig.world.read(".canopy/prompts/reviewer.md"), "Pass all");

    let node = json!({"format_version": 1, "name": "lint", "kind": "check", "config": {"command": "cat x | sh"}});
    let mut install = json!({"ref": rig.world.write("node.json", &node.to_string())});
    let digest = agent.send("node_install", install.clone())["review"]["digest"].take();
    install["accept"] = true.into();
    agent.is_refused("node_install", install.clone(), "needs the review's `digest`");
    install["digest"] = digest;
    let item = agent.asks("org_wide", "node_install", install);
    assert_has(shown(&item), &["command of `lint` (pipes into a shell): cat x | sh"]);
    assert_eq!(rig.decide(&item, "allow")["outcome"], "done");
    agent.asks("org_wide", "node_remove", json!({"name": "lint"}));

    let graph = json!({"format_version": 100, "name": "shared", "nodes": [check("a", "make")], "edges": []});
    let mut install =
        json!({"ref": rig.world.write("graph.json", &graph.to_string()), "workdir": workdir});
    install["digest"] = agent.send("graph_install", install.clone())["review"]["digest"].take();
    install["accept"] = true.into();
    let item = agent.asks("requires_approval", "graph_install", install);
    assert_has(shown(&item), &["install the graph `shared`", "command of `a`: make"]);
    assert_eq!(rig.decide(&item, "allow")["outcome"], "done");
}
