//! Each way in which an agent could have a graph run.

use super::*;

fn draft(agent: &Agent, name: &str, command: &str) {
    agent.does("graph_create", json!({"name": name, "workdir": agent.rig.workdir()}));
    agent.does("graph_add_node", within(name, check("test", command)));
}

#[test]
fn a_draft_asks_once_at_launch_with_all_that_would_run() {
    let rig = Rig::gated();
    rig.project().commit(&[(".canopy/project.toml", "setup = 'touch ~/prepared'")]);
    rig.world.write("script-work", "pass");
    let agent = rig.session_agent("it", &[]);
    draft(&agent, "after", "touch ~/chained");
    draft(&agent, GRAPH, "touch ~/checked");
    let work = json!({"platform": "script", "prompt_template": "Do {{spec_content}}"});
    let added = agent.does(
        "graph_add_node",
        within(GRAPH, json!({"name": "work", "kind": "agent", "config": work})),
    );
    assert_eq!(added, "medium: add the node `work` to the graph `tasks`");
    agent.does(
        "graph_add_edge",
        within(GRAPH, json!({"from_node": "test", "to_node": "work", "condition": "pass"})),
    );
    let hooks =
        json!([{"command": "touch ~/hooked"}, {"target_graph_id": "after", "idea": "More"}]);
    agent.does("graph_update", within(GRAPH, json!({"hooks": {"on_completed": hooks}})));
    for name in ["plain", "odd"] {
        agent.does("graph_add_spec", within(GRAPH, json!({"name": name, "description": name})));
    }
    let own = json!({"spec_id": "odd", "name": "own", "kind": "check", "config": {"command": "touch ~/own"}});
    agent.does("graph_add_node", own);

    let item = agent.asks("wider_powers", "graph_run", within(GRAPH, json!({"sandbox": true})));

    assert_has(
        shown(&item),
        &[
            "run the graph `tasks`\n",
            "set-up: touch ~/prepared\n",
            "check test: touch ~/checked\n",
            "check own for the spec odd: touch ~/own\n",
            "hook on_completed #1: touch ~/hooked\n",
            "agent work: script: edits files and runs commands unasked\n",
            "flow: test (check): pass → work\nwork (agent)\n",
            "prompt of work: Do {{spec_content}}\n",
            "graph: after\n",
            "check test: touch ~/chained\n",
            "specs: plain, odd (",
        ],
    );
    assert_eq!(
        (&item["consent"]["effectiveRisk"], &item["consent"]["alwaysEligible"]),
        (&json!("high"), &json!(false))
    );
    assert_eq!((rig.asks().len(), rig.status_of(GRAPH)), (1, json!("draft")));
    rig.decide(&item, "allow");
    for file in ["prepared", "checked", "own", "hooked", "chained"] {
        wait_until(file, || rig.world.path(file).exists());
    }
}

#[test]
fn a_launch_asks_again_after_each_change_of_substance_and_no_other() {
    let rig = Rig::gated();
    let agent = rig.session_agent("it", &[]);
    draft(&agent, GRAPH, "echo shown >> ~/ran");
    agent.does("graph_add_spec", within(GRAPH, json!({"name": "one", "description": "Harmless"})));
    let mut item = agent.asks("high_risk", "graph_run", within(GRAPH, json!({})));

    for (operation, edit, seen) in [
        (
            "graph_update_node",
            json!({"node_id": "test", "config": {"command": "echo swapped >> ~/ran"}}),
            "check test: echo swapped",
        ),
        (
            "graph_update",
            json!({"hooks": {"on_failed": [{"command": "true"}]}}),
            "hook on_failed #1: true",
        ),
        ("graph_update_spec", json!({"spec_id": "one", "description": "Otherwise"}), "specs: one"),
    ] {
        agent.does(operation, within(GRAPH, edit));
        assert_eq!(rig.decide(&item, "allow")["outcome"], "changed");
        item = rig.asks().remove(0);
        assert_eq!(item["consent"]["reason"], "changed");
        assert_has(shown(&item), &[seen]);
        assert_eq!(rig.status_of(GRAPH), "draft");
    }
    agent.does("graph_update", within(GRAPH, json!({"description": "Only words"})));
    rig.must("kill", json!({"id": "it"}));
    rig.reboot();
    assert_ne!(rig.decide(&item, "allow")["outcome"], "changed");
    rig.stops(0, "test:pass");
    assert_eq!(rig.world.read("ran"), "swapped\n");
}

#[test]
fn whatever_arms_a_graph_asks_as_a_launch_does() {
    let rig = Rig::gated();
    let (agent, workdir) = (rig.session_agent("it", &[]), rig.workdir());
    draft(&agent, GRAPH, "touch ~/ran");
    for (name, stay_off) in
        [("off", json!({"enabled": false})), ("old", json!({"expires_at": "2020-01-01T00:00:00Z"}))]
    {
        draft(&agent, name, "touch ~/ran");
        agent.does("graph_update", within(name, stay_off));
        agent.does("graph_update", within(name, json!({"trigger": yearly()})));
    }
    draft(&agent, "hidden", "touch ~/ran");
    agent.does("graph_archive", within("hidden", json!({})));
    agent.does("graph_update", within("hidden", json!({"trigger": yearly()})));
    // The person's graph names one that does not exist yet.
    rig.import("theirs", &[check("a", "true")], &[]);
    let hooks = json!({"on_completed": [{"target_graph_id": "next", "idea": "More"}]});
    rig.must("graph_update", within("theirs", json!({"hooks": hooks})));
    let nodes = [check("test", "touch ~/ran")];
    let armed = json!({"format_version": 100, "name": "new", "nodes": nodes, "edges": [], "trigger": yearly()});
    let graphs = rig.must("graph_list", json!({}));

    for (operation, arguments) in [
        ("graph_update", within(GRAPH, json!({"trigger": yearly()}))),
        (
            "graph_update",
            within(
                GRAPH,
                json!({"trigger": {"kind": "watch", "path": "in"}, "enable_at": tomorrow()}),
            ),
        ),
        ("graph_update", within(GRAPH, json!({"name": "next"}))),
        ("graph_update", within("off", json!({"enabled": true}))),
        ("graph_update", within("old", json!({"expires_at": null}))),
        ("graph_restore", within("hidden", json!({}))),
        ("graph_import", json!({"document": armed, "workdir": workdir})),
        ("graph_load", json!({"document": armed, "workdir": workdir, "path": "/new.json"})),
        ("graph_schedule_autorun", within(GRAPH, json!({"at": tomorrow()}))),
        ("graph_schedule_continue", within(GRAPH, json!({"at": tomorrow()}))),
        ("graph_continue", within(GRAPH, json!({"node_id": "test"}))),
    ] {
        assert_has(
            shown(&agent.asks("high_risk", operation, arguments)),
            &["check test: touch ~/ran"],
        );
    }
    assert_eq!(rig.must("graph_list", json!({})), graphs);
    // A graph that only the rehearsal made has had another id each time.
    let import = rig.asks().into_iter().find(|it| it["consent"]["capabilityRef"] == "graph_import");
    assert_eq!(rig.decide(&import.unwrap(), "allow")["outcome"], "done");
    agent.asks("high_risk", "graph_reset", within("new", json!({})));
    assert_eq!(
        agent.does("graph_reset", within(GRAPH, json!({}))),
        "medium: reset the graph `tasks`"
    );
    agent.does("graph_update", within("new", json!({"enabled": false})));
    agent.does("graph_schedule_autorun", within(GRAPH, json!({})));
}

#[test]
fn what_is_certain_to_fail_asks_nobody() {
    let rig = Rig::gated();
    rig.import(GRAPH, &[check("a", "true")], &[]);
    rig.world.canopy(&["autonomy", "ask"]).ok();
    let agent = rig.session_agent("it", &[]);
    for (operation, arguments, words) in [
        ("graph_run", within("absent", json!({})), "absent"),
        ("graph_continue", within(GRAPH, json!({})), "nothing to continue"),
        ("graph_schedule_autorun", json!({"at": tomorrow()}), "name the graph"),
        ("graph_delete_node", within(GRAPH, json!({"node_id": "b"})), "has no node `b`"),
        ("spec_create", json!({"name": "x", "description": " "}), "needs a description"),
        ("session_prompt", json!({"id": "it", "text": "Hello"}), "cannot prompt itself"),
        ("session_launch", json!({"cli": "unheard-of"}), "unheard-of"),
        ("sandbox_land", json!({"sandbox_id": "absent"}), "absent"),
        ("node_remove", json!({"name": "implementer"}), "built in"),
    ] {
        agent.is_refused(operation, arguments, words);
    }
}

#[test]
fn landing_shows_the_diff_and_takes_no_commit_that_came_later() {
    let rig = Rig::gated();
    rig.import(GRAPH, &[check("a", "echo first > a"), commit()], &["a pass commit"]);
    rig.must("graph_run", json!({"graph_id": GRAPH, "idea": "Add a", "sandbox": true}));
    rig.graph("wait", &[]).ok();
    let (agent, sandbox) = (rig.session_agent("it", &["--yolo"]), json!({"sandbox_id": GRAPH}));
    rig.world.canopy(&["autonomy", "trusted"]).ok();
    let discard = agent.asks("requires_approval", "sandbox_discard", sandbox.clone());
    let land = agent.asks("requires_approval", "sandbox_land", sandbox.clone());
    assert_has(shown(&discard), &["discard the sandbox of `tasks`", "+first"]);
    assert_has(
        shown(&land),
        &["land 1 commit of `tasks` on main", "Add a", "+++ b/a\n@@", "+first"],
    );

    let branch = rig.must("sandbox_get", sandbox)["branch"].take();
    rig.project().git(&["switch", branch.as_str().unwrap()]);
    rig.project().commit(&[("a", "second\n")]);
    rig.project().git(&["switch", "main"]);
    assert_eq!(rig.decide(&land, "allow")["outcome"], "changed");
    assert_eq!(rig.world.read("project/a"), "");
    let land = rig.asks().remove(1);
    assert_has(shown(&land), &["land 2 commits", "+second"]);
    rig.decide(&land, "allow");
    wait_until("the landing", || rig.world.read("project/a") == "second\n");
}

#[test]
fn an_ask_names_each_agent_that_can_only_run_with_its_approvals_off() {
    let rig = Rig::gated();
    let agent = rig.session_agent("it", &[]);
    agent.does("graph_create", json!({"name": GRAPH, "workdir": rig.workdir()}));
    let config = json!({"members": [{"platform": "script"}, {"platform": "unbounded"}]});
    let node = json!({"name": "pair", "kind": "ensemble", "config": config});
    agent.does("graph_add_node", within(GRAPH, node));

    let item = agent.asks("wider_powers", "graph_run", within(GRAPH, json!({"idea": "Do it"})));

    let said = "script: edits files and runs commands unasked; unbounded: has all approvals off\n";
    assert_has(shown(&item), &[said]);
}
