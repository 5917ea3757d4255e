//! A sound call of each write that an agent may ask for, and the things that those calls are about.

use super::*;

/// Gives the arguments by operation. None of them would be refused.
pub fn prepare(rig: &Rig) -> Value {
    let (workdir, members) =
        (rig.workdir(), json!([{"platform": "script"}, {"platform": "other"}]));
    let lint = json!({"format_version": 1, "name": "lint", "kind": "check", "config": {"command": "true"}});
    let document =
        json!({"format_version": 100, "name": "new", "nodes": [check("a", "true")], "edges": []});
    let node_file = rig.world.write("node.json", &lint.to_string());
    let graph_file = rig.world.write("graph.json", &document.to_string());
    rig.must("node_install", json!({"ref": node_file, "accept": true}));

    rig.import("boxed", &[check("a", "echo a > a"), commit()], &["a pass commit"]);
    rig.must("graph_run", json!({"graph_id": "boxed", "idea": "Box", "sandbox": true}));
    rig.world.canopy(&["graph", "wait", "boxed"]).ok();
    rig.import("failed", &[check("a", "false")], &[]);
    rig.must("graph_run", json!({"graph_id": "failed", "idea": "Fail", "sandbox": true}));
    assert_eq!(rig.world.canopy(&["graph", "wait", "failed"]).code, 1);
    let panel = ensemble("panel", "cascade", &["script", "other"], "pass");
    rig.import(
        GRAPH,
        &[check("a", "true"), check("b", "true"), panel],
        &["a pass b", "b pass panel"],
    );
    rig.bind_spec("bound");
    rig.must("crew_create", json!({"name": "pair", "members": members}));
    rig.must("queue_create", json!({"name": "night"}));
    rig.must("spec_create", json!({"name": "queued", "description": "x", "queue_id": "night"}));
    rig.must("spec_create", json!({"name": "loose", "description": "x"}));
    rig.session_agent("other", &[]);
    let note = rig.must("rag_remember", json!({"text": "Old"}))["id"].take();

    let chore = json!({"name": "chore", "prompt": "x", "schedule": "@yearly", "workdir": workdir});
    rig.must("agent_add", chore);

    let edge = &rig.must("graph_get", json!({"graph_id": GRAPH}))["document"]["edges"][0]["id"];
    let of_graph = json!({
        "graph_update": {"description": "Changed"},
        "graph_archive": {},
        "graph_restore": {},
        "graph_add_spec": {"name": "more", "description": "x"},
        "graph_update_spec": {"spec_id": "bound", "description": "y"},
        "graph_remove_spec": {"spec_id": "bound"},
        "graph_add_node": check("c", "touch ~/ran"),
        "graph_update_node": {"node_id": "a", "config": {"command": "touch ~/ran"}},
        "graph_delete_node": {"node_id": "b"},
        "graph_copy_node": {"node_id": "b"},
        "graph_add_edge": {"from_node": "a", "to_node": "panel", "condition": "fail"},
        "graph_update_edge": {"edge_id": edge, "condition": "always"},
        "graph_delete_edge": {"edge_id": edge},
        "graph_add_ensemble": {"name": "jury", "members": members},
        "graph_update_ensemble": {"ensemble_id": "panel", "read_only": true},
        "graph_delete_ensemble": {"ensemble_id": "panel"},
        "graph_copy_ensemble": {"ensemble_id": "panel"},
        "graph_run": {},
        "graph_pause": {},
        "graph_reset": {},
        "graph_preflight": {},
        "graph_schedule_autorun": {"at": tomorrow()},
        "graph_schedule_continue": {"at": tomorrow()},
    });
    let mut all = json!({
        "graph_create": {"name": "new", "workdir": workdir},
        "graph_import": {"document": document, "workdir": workdir},
        "graph_load": {"document": document, "workdir": workdir, "path": graph_file},
        "graph_new": {"name": "new", "workdir": workdir, "agent": "script", "check": "true"},
        "graph_install": {"ref": graph_file, "workdir": workdir},
        "graph_continue": {"graph_id": "failed"},
        "node_install": {"ref": node_file},
        "node_remove": {"name": "lint"},
        "crew_create": {"name": "new", "members": members},
        "crew_update": {"name": "pair", "description": "Two"},
        "crew_delete": {"name": "pair"},
        "roster_set": {"platform": "script", "state": "unavailable"},
        "roster_clear": {"platform": "script"},
        "sandbox_land": {"sandbox_id": "boxed"},
        "sandbox_discard": {"sandbox_id": "boxed", "force": true},
        "sandbox_restore": {"sandbox_id": "boxed"},
        "session_launch": {"cli": "lender", "workdir": workdir},
        "session_send_file": {"paths": [node_file], "session_id": "other"},
        "rag_remember": {"text": "New"},
        "rag_forget": {"id": note},
        "session_prompt": {"id": "other", "text": "Hello"},
    });
    let of_backlog = json!({
        "spec_create": {"name": "new", "description": "x"},
        "spec_update": {"spec_id": "loose", "description": "y"},
        "spec_delete": {"spec_id": "loose"},
        "spec_set_status": {"spec_id": "loose", "status": "skipped", "reason": "Late"},
        "spec_note_write": {"spec_id": "loose", "body": "Noted"},
        "queue_create": {"name": "day"},
        "queue_add_spec": {"queue_id": "night", "spec_id": "loose"},
        "queue_set_group": {"queue_id": "night", "spec_id": "queued", "group": "g"},
        "queue_remove_spec": {"queue_id": "night", "spec_id": "queued"},
        "queue_reorder": {"queue_id": "night", "spec_ids": ["queued"]},
    });
    let of_agents = json!({
        "agent_add": {"name": "new", "prompt": "x", "at": "now", "workdir": workdir},
        "agent_watch": {"name": "new", "prompt": "x", "path": "in", "workdir": workdir},
        "agent_update": {"id": "chore", "prompt": "y"},
        "agent_remove": {"id": "chore"},
        "agent_enable": {"id": "chore"},
        "agent_disable": {"id": "chore"},
        "agent_run": {"id": "chore"},
    });
    all.as_object_mut().unwrap().extend(of_agents.as_object().unwrap().clone());
    for (name, arguments) in of_graph.as_object().unwrap() {
        all[name] = within(GRAPH, arguments.clone());
    }
    all.as_object_mut().unwrap().extend(of_backlog.as_object().unwrap().clone());
    all
}
