//! What a node may edit with its own token.

use serde_json::json;

use crate::graph::*;

#[test]
fn a_node_may_add_a_spec_and_edit_other_graphs_but_not_its_own() {
    let rig = Rig::new();
    let crew =
        |name: &str, platform: &str| json!({"name": name, "members": [{"platform": platform}]});
    for name in ["bound", "free"] {
        rig.must("crew_create", crew(name, "script"));
    }
    rig.world.write("script-work", "echo $CANOPY_CALLER > ~/token; hold; pass");
    let file = |command: &str| {
        let work = "crew = 'bound'\nprompt_preset = 'mine'\non_pass = 'judge'";
        let preset = "[[prompt_presets]]\nname = 'mine'\ncontent = 'Work'";
        format!(
            "[nodes.work]\nkind = 'agent'\n{work}\n[nodes.judge]\ncommand = '{command}'\n{preset}"
        )
    };
    rig.project().commit(&[("tasks.toml", &file("false"))]);
    rig.import("other", &[check("judge", "false")], &[]);
    rig.project().canopy(&["graph", "run", "tasks.toml", "--idea", "It"]).ok();
    rig.held();

    let before = rig.graph("export", &[]).ok();
    let (workdir, members) = (rig.world.path("project"), json!([{"platform": "other"}]));
    let passing = json!({"node_id": "judge", "config": {"command": "true"}});
    let with_preset = format!("name = 'new'\n{}", file("true").replace("'Work'", "'Rest'"));
    let as_node = |tool: &str, graph: &str, mut arguments: Value| {
        if tool.starts_with("graph_") && tool != "graph_import" {
            arguments["graph_id"] = graph.into();
        }
        rig.tool_with("token", tool, arguments)
    };
    for (tool, arguments) in [
        ("graph_update_node", json!({"node_id": "work", "config": {"commit_rights": true}})),
        ("graph_update_node", passing.clone()),
        ("graph_delete_node", json!({"node_id": "judge"})),
        ("graph_delete_edge", json!({"from_node": "work"})),
        (
            "graph_add_ensemble",
            json!({"name": "more", "kind": "cascade", "members": [members[0], members[0]]}),
        ),
        ("graph_update", json!({"allow_dirty_start": true})),
        ("graph_update", json!({"hooks": {"on_failed": [{"command": "true"}]}})),
        ("crew_update", crew("bound", "other")),
        ("graph_import", json!({"document": with_preset, "workdir": workdir, "replace": true})),
    ] {
        assert_has(
            as_node(tool, GRAPH, arguments).unwrap_err(),
            &["a node of `tasks` may not change"],
        );
    }
    rig.project().write("tasks.toml", &file("true"));
    let mut load = rig.world.command(&["graph", "run", "tasks.toml"]);
    load.current_dir(workdir).env("CANOPY_CALLER", rig.world.read("token").trim());
    assert_has(Outcome::of(&mut load).refused(), &["may not change the graph that it runs in"]);
    assert_eq!(rig.graph("export", &[]).ok(), before);

    let approver = crate::support::Approver::start(&rig.world);
    as_node("graph_add_spec", GRAPH, json!({"name": "Next", "description": "It"})).unwrap();
    as_node("graph_update_node", "other", passing).unwrap();
    as_node("crew_update", GRAPH, crew("free", "other")).unwrap();
    assert_eq!(approver.finish(), ["graph_update_node"]);
    rig.release();
    rig.stops(1, "work:pass judge:fail");
}
