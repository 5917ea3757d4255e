//! The common shapes, built with the calls that people's prompts already make.

use super::*;

#[test]
fn a_gated_graph_built_by_calls_runs_its_bound_spec() {
    let author = Author::new();
    let world = &author.rig.world;
    world.write("script-implement", "test $N = 1 || echo done > work; pass");
    world.write("script-review", "git add -A; git commit -qm reviewed; pass");
    let agent =
        json!({"platform": "script", "timeout_minutes": 40, "prompt_template": "{{spec_content}}"});
    let reviewer = json!({"cli": "script", "commit_rights": true, "prompt_template": "Review."});
    let nodes = [
        ("review", "agent", 3, reviewer),
        ("implement", "agent", 1, agent.clone()),
        ("gates", "check", 2, json!({"command": "test -e work"})),
        ("resilience", "agent", 4, agent),
    ];
    let ids = nodes.map(|(name, kind, position, config)| {
        let node = json!({"name": name, "kind": kind, "position": position, "config": config});
        author.ok("graph_add_node", node)["id"].as_str().unwrap().to_owned()
    });
    author.wire(&[&format!("{} pass {}", ids[1], &ids[2][..8]), "implement fail resilience"]);
    author.wire(&["gates pass review", "gates fail implement", "review fail implement"]);
    author.wire(&["resilience pass implement"]);
    author.ok(
        "graph_add_spec",
        json!({"name": "feat: work", "description": "Do it.", "position": 1}),
    );
    assert_eq!(author.obstacles(), [""; 0]);

    author.ok("graph_run", json!({}));
    author.rig.stops(0, "implement:pass gates:fail implement:pass gates:pass review:pass");
    assert_has(world.read("prompt-implement-1"), &["Do it."]);
    assert_eq!(author.rig.project().subjects("HEAD~..HEAD"), ["reviewed"]);
}

#[test]
fn a_cascade_is_added_and_tuned_in_one_call_each() {
    let author = Author::new();
    author.checks(&["entry", "review"]);
    let tiers = |minutes: [u32; 4]| -> Value {
        let tiers = ["cursor", "antigravity", "codex", "zed"].into_iter().zip(minutes);
        tiers
            .map(|it| json!({"platform": it.0, "timeout_minutes": it.1, "infra_retry_limit": 0}))
            .collect()
    };
    let added = author.ok(
        "graph_add_ensemble",
        json!({"name": "tiers", "kind": "cascade", "prompt_template": "...",
            "members": tiers([10, 10, 15, 15]), "from_node": "entry", "condition": "always",
            "min_pass": 1, "on_pass_to": "review", "on_fail_to": "fail"}),
    );
    assert_has(&added["warnings"], &["unknown agent", "zed"]);
    let tuned = tiers([8, 8, 12, 20]);
    let update = json!({"graph_id": null, "ensemble_id": added["id"], "members": tuned});
    assert_eq!(author.ok("graph_update_ensemble", update)["warnings"], json!([]));
    assert_eq!(author.edges(), ["entry always tiers", "tiers pass review"]);
    let config = json!({"kind": "cascade", "prompt_template": "...", "members": tuned,
        "min_pass": 1, "timeout_minutes": 30});
    assert_eq!(author.node("tiers")["config"], config);
    assert_eq!(author.log("ensemble_changed"), ["`tiers`: changed members"]);
}

#[test]
fn a_route_is_written_in_any_of_three_ways_and_leads_one_way() {
    let author = Author::new();
    let routes =
        ["exhausted", "transient", "broken"].map(|it| json!({"label": it, "description": it}));
    author.add(
        "why",
        "router",
        json!({"platform": "script", "routes": routes, "fallback": "broken"}),
    );
    author.checks(&["a", "b", "c"]);
    author.wire(&["why route:exhausted b"]);
    let route = |condition: Value, route: Value| json!({"from_node": "why", "to_node": "a", "condition": condition, "route": route});
    author.ok("graph_add_edge", route(json!("route"), json!("transient")));
    author.ok("graph_add_edge", route(json!({"route": "broken"}), Value::Null));
    assert_eq!(
        author.edges(),
        ["why route:broken a", "why route:exhausted b", "why route:transient a"]
    );

    author.refused("graph_add_edge", edge("why route:exhausted c"), &["both `b` and `c`"]);
    author.refused("graph_add_edge", route(json!("route"), Value::Null), &["label"]);
    author.refused("graph_add_edge", route(json!("pass"), json!("broken")), &["does not go with"]);
    author.refused("graph_add_edge", edge("why route:lost c"), &["lost"]);
}

#[test]
fn a_graph_is_made_with_its_trigger_and_each_setting_changes_alone() {
    let author = Author::new();
    let trigger =
        json!({"type": "watch", "path": "~/.canopy/inbox/issue.json", "events": ["modify"]});
    let made = author
        .ok("graph_create", json!({"name": "fix", "workdir": "~/project/", "trigger": trigger}));
    let graph = author.ok("graph_get", json!({"graph_id": made["id"]}));
    assert_eq!(graph["workdir"], author.ok("graph_get", json!({}))["workdir"]);
    assert_eq!(graph["document"]["trigger"]["kind"], "watch");
    assert_has(&author.create("fix")["warnings"], &["is named `fix` too"]);

    let settings = json!({"description": "Nightly", "on_spec_failure": "park", "enabled": false,
        "allow_dirty_start": true, "require_spec_type": true, "expires_at": "2999-01-01T00:00:00Z",
        "enable_at": "2998-01-01T00:00:00Z", "trigger": {"kind": "cron", "schedule": "0 3 * * *"},
        "hooks": {"on_failed": [{"command": "true"}]}});
    author.ok("graph_update", settings.clone());
    let mut document = author.document();
    settings.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&document[key], value));
    author.ok("graph_update", json!({"trigger": null, "hooks": null}));
    (document["trigger"], document["hooks"]) = (Value::Null, json!({}));
    assert_eq!(author.document(), document);
    assert_eq!(author.log("config_changed")[1], "changed hooks, trigger");

    for (fields, word) in [
        (json!({"alow_dirty_start": true}), "alow_dirty_start"),
        (json!({"enabled": "yes"}), "enabled"),
        (json!({"enable_at": "soon"}), "enable_at"),
        (json!({"trigger": {"kind": "cron", "schedule": "often"}}), "often"),
        (json!({"hooks": {"on_done": []}}), "on_done"),
        (json!({"hooks": {"on_failed": [{"crew": "ghosts", "prompt": "Look."}]}}), "no crew"),
        (json!({"workdir": "project"}), "relative"),
        (json!({"workdir": "~/gone"}), "not a folder"),
        (json!({"name": " "}), "cannot name a graph"),
    ] {
        author.refused("graph_update", fields, &[word]);
    }
    let half_made = json!({"name": "half", "workdir": "~/project", "enabled": 3});
    author.refused("graph_create", half_made, &["enabled"]);
    assert_eq!(
        author.ok("graph_list", json!({"graph_id": null}))["graphs"].as_array().unwrap().len(),
        3
    );
}

#[test]
fn a_trap_is_stored_and_told_once() {
    let author = Author::new();
    author.add("implement", "agent", json!({"platform": "script", "prompt_template": "Go."}));
    author.checks(&["gates"]);
    assert_has(
        &author.ok("graph_add_edge", edge("implement always gates"))["warnings"],
        &["always"],
    );
    assert_eq!(author.ok("graph_add_edge", edge("gates fail implement"))["warnings"], json!([]));
    assert_has(author.ok("graph_audit_node_configs", json!({})), &["always"]);
}

#[test]
fn the_audit_names_what_would_stop_a_run() {
    let author = Author::new();
    assert_has(&author.add("a", "agent", json!({}))["warnings"], &["no platform"]);
    author.add("b", "agent", json!({"platform": "absent", "prompt_preset": "lost"}));
    let obstacles = author.obstacles();
    assert_has(obstacles.join("\n"), &["entry", "no platform", "not-installed", "lost"]);
    assert_eq!(obstacles.len(), 4);

    author.rig.world.write(".canopy/prompts/lost.md", "{{spec_content}}");
    for node in ["a", "b"] {
        author.ok("graph_update_node", json!({"node_id": node, "config": {"platform": "script"}}));
    }
    author.wire(&["a pass b"]);
    assert_eq!(author.obstacles(), [""; 0]);
    let all = author.ok("graph_audit_node_configs", json!({"graph_id": null}));
    assert_eq!(all["nodes"], 2);
    assert_has(all, &["`a` has no prompt"]);
}

#[test]
fn a_node_document_is_a_start_that_overrides_change() {
    let author = Author::new();
    let file = json!({"format_version": 1, "name": "lint", "kind": "check",
        "config": {"command": "make lint", "timeout_seconds": 9}});
    author.rig.world.write(".canopy/nodes/lint.json", &file.to_string());
    author
        .ok("graph_add_node", json!({"node": "lint", "config_overrides": {"timeout_seconds": 5}}));
    assert_eq!(
        author.node("lint")["config"],
        json!({"command": "make lint", "timeout_seconds": 5})
    );

    let overrides = json!({"platform": "script"});
    author.ok(
        "graph_add_node",
        json!({"name": "a", "node": "implementer", "config_overrides": overrides}),
    );
    assert_eq!(author.node("a")["kind"], "agent");
    let members = members(&["x", "y"]);
    author.ok(
        "graph_add_ensemble",
        json!({"node": "ensemble-proposers", "members": members, "on_pass_to": "a"}),
    );
    assert_eq!(author.node("ensemble-proposers")["config"]["members"], members);

    author.refused("graph_add_node", json!({"node": "lost"}), &["no node `lost`", "lint"]);
    author.refused(
        "graph_add_node",
        json!({"name": "b", "node": "lint", "kind": "agent"}),
        &["check"],
    );
    author.refused("graph_add_ensemble", json!({"name": "b", "node": "lint"}), &["check"]);
}
