//! The graph engine's MCP tools: what is listed, and every action under both of its names.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{GRAPH, Rig, agent, assert_has, check};
use crate::support::{Approver, Bridge};

/// The names that people's prompts use: a tool, then each action with its per-action name.
const NAMES: &str = "
graph list=graph_list get=graph_get export=graph_export audit=graph_audit_node_configs
graph events=graph_events node_runs=graph_node_runs_list node_run=graph_node_run_get
graph validate=graph_validate
graph_edit create=graph_create update=graph_update archive=graph_archive restore=graph_restore
graph_edit import=graph_import install=graph_install attach_spec=graph_add_spec
graph_edit update_spec=graph_update_spec detach_spec=graph_remove_spec
graph_node add=graph_add_node update=graph_update_node delete=graph_delete_node copy=graph_copy_node
graph_edge add=graph_add_edge update=graph_update_edge delete=graph_delete_edge
graph_ensemble add=graph_add_ensemble update=graph_update_ensemble
graph_ensemble delete=graph_delete_ensemble copy=graph_copy_ensemble
graph_control run=graph_run pause=graph_pause continue=graph_continue reset=graph_reset
graph_control schedule_autorun=graph_schedule_autorun schedule_continue=graph_schedule_continue
graph_control preflight=graph_preflight
spec list=spec_list get=spec_get section=spec_section_get notes=spec_notes_get
spec_edit create=spec_create update=spec_update delete=spec_delete set_status=spec_set_status
spec_edit note_write=spec_note_write
queue create=queue_create list=queue_list add_spec=queue_add_spec set_group=queue_set_group
queue remove_spec=queue_remove_spec reorder=queue_reorder
crew list=crew_list get=crew_get create=crew_create update=crew_update delete=crew_delete
crew assignments=graph_crew
harness roster_set=roster_set roster_clear=roster_clear roster_list=roster_list
harness roster_check=roster_check
node list=node_list get=node_get install=node_install remove=node_remove
sandbox list=sandbox_list get=sandbox_get land=sandbox_land discard=sandbox_discard
sandbox restore=sandbox_restore";

pub fn names() -> impl Iterator<Item = [&'static str; 3]> {
    NAMES.lines().filter_map(|line| line.split_once(' ')).flat_map(|(tool, actions)| {
        let actions = actions.split(' ').map(|pair| pair.split_once('=').unwrap());
        actions.map(move |(action, name)| [tool, action, name])
    })
}

impl Rig {
    fn bridge(&self) -> Bridge {
        Bridge::open(&mut self.world.command(&["stdio"]))
    }
}

/// Calls by per-action names, each spelled as its way has it.
struct Caller {
    bridge: Bridge,
    spell: fn([&'static str; 3], &mut Value) -> &'static str,
    called: BTreeSet<&'static str>,
}

impl Caller {
    #[track_caller]
    fn call(&mut self, name: &str, mut arguments: Value) -> Value {
        let names = names().find(|names| names[2] == name).unwrap();
        self.called.insert(names[2]);
        let tool = (self.spell)(names, &mut arguments);
        let reply = self.bridge.call(tool, arguments.clone());
        reply.unwrap_or_else(|refusal| panic!("{tool} {arguments}: {refusal}"))
    }

    fn builds(&mut self, workdir: &Value) {
        let graph = json!({"graph_id": GRAPH});
        self.call("graph_create", json!({"name": "new", "workdir": workdir}));
        self.call("graph_update", json!({"graph_id": "new", "name": GRAPH, "enabled": true}));
        let hold = "touch ~/held; until test -e ~/go; do sleep 0.02; done; echo a > a";
        for (position, mut node) in [check("work", hold), super::commit()].into_iter().enumerate() {
            (node["graph_id"], node["position"]) = (GRAPH.into(), position.into());
            self.call("graph_add_node", node);
        }
        let copy = self.call("graph_copy_node", json!({"node_id": "work", "name": "copy"}));
        let config = json!({"timeout_seconds": 5});
        self.call("graph_update_node", json!({"node_id": copy["id"], "config": config}));
        let edge = |to| json!({"graph_id": GRAPH, "from_node": "work", "to_node": to, "condition": "pass"});
        let first = self.call("graph_add_edge", edge("copy"));
        self.call("graph_update_edge", json!({"edge_id": first["id"], "condition": "fail"}));
        self.call("graph_delete_edge", json!({"edge_id": first["id"]}));
        self.call("graph_delete_node", json!({"node_id": "copy"}));
        self.call("graph_add_edge", edge("commit"));

        let members = json!([{"platform": "script"}, {"platform": "script", "timeout_minutes": 8}]);
        let panel = json!({
            "graph_id": GRAPH, "name": "panel", "prompt_template": "{{spec_content}}",
            "members": members, "from_node": "work", "condition": "fail", "on_pass_to": "commit",
        });
        self.call("graph_add_ensemble", panel);
        // The schema leaves this key out, and `false` is no blank here.
        self.call(
            "graph_update_ensemble",
            json!({"ensemble_id": "panel", "min_pass": 1, "resume": false}),
        );
        let copy =
            self.call("graph_copy_ensemble", json!({"ensemble_id": "panel", "name": "twin"}));
        self.call("crew_create", json!({"name": "pair", "from_ensemble": "twin"}));
        self.call("crew_update", json!({"name": "pair", "description": "Two"}));
        assert_eq!(self.call("crew_get", json!({"name": "pair"}))["description"], "Two");
        assert_has(self.call("crew_list", json!({})), &["pair"]);
        assert_has(self.call("graph_crew", graph.clone()), &["panel", "twin"]);
        self.call("crew_delete", json!({"name": "pair"}));
        assert_has(
            self.call("graph_get", graph.clone()),
            &[r#""min_pass":1"#, r#""resume":false"#],
        );
        self.call("graph_delete_ensemble", json!({"ensemble_id": copy["id"]}));
        self.call("graph_delete_ensemble", json!({"ensemble_id": "panel"}));
        self.call("graph_audit_node_configs", json!({}));
    }

    fn shares(&mut self, workdir: &Value, library: &str) {
        let document = self.call("graph_export", json!({"graph_id": GRAPH}))["document"].take();
        assert_eq!(self.call("graph_validate", json!({"document": document}))["valid"], true);
        self.call(
            "graph_import",
            json!({"document": document, "workdir": workdir, "name": "twin"}),
        );
        self.call("graph_archive", json!({"graph_id": "twin"}));
        assert!(!self.call("graph_list", json!({})).to_string().contains("twin"));
        assert_has(self.call("graph_list", json!({"include_archived": true})), &["twin"]);
        self.call("graph_restore", json!({"graph_id": "twin"}));
        let install = json!({"ref": format!("{library}#shared"), "workdir": workdir});
        assert_eq!(self.call("graph_install", install)["needs_review"], true);
        let lint = format!("{library}#lint");
        let digest = self.call("node_install", json!({"ref": lint}))["review"]["digest"].take();
        self.call("node_install", json!({"ref": lint, "accept": true, "digest": digest}));
        assert_has(self.call("node_list", json!({})), &["lint"]);
        assert_eq!(self.call("node_get", json!({"name": "lint"}))["config"]["command"], "true");
        self.call("node_remove", json!({"name": "lint"}));

        let platform = json!({"platform": "script"});
        self.call("roster_set", json!({"platform": "script", "state": "unavailable"}));
        assert_has(self.call("roster_list", json!({})), &["unavailable"]);
        self.call("roster_clear", platform.clone());
        assert_eq!(self.call("roster_check", platform)["available"], true);
    }

    fn plans(&mut self) {
        self.call(
            "graph_add_spec",
            json!({"graph_id": GRAPH, "name": "bound", "description": "x", "position": 1}),
        );
        self.call("graph_update_spec", json!({"spec_id": "bound", "description": "y"}));
        self.call("graph_remove_spec", json!({"spec_id": "bound"}));
        self.call("queue_create", json!({"name": "night"}));
        let mut ids = Vec::new();
        for name in ["one", "two"] {
            let id =
                self.call("spec_create", json!({"name": name, "description": "x"}))["id"].take();
            self.call("queue_add_spec", json!({"queue_id": "night", "spec_id": id}));
            ids.insert(0, id);
        }
        self.call("queue_reorder", json!({"queue_id": "night", "spec_ids": ids}));
        self.call("queue_set_group", json!({"queue_id": "night", "spec_id": "one", "group": "g"}));
        self.call("queue_remove_spec", json!({"queue_id": "night", "spec_id": "two"}));
        assert_has(self.call("queue_list", json!({})), &["night"]);
        self.call(
            "spec_set_status",
            json!({"spec_id": "two", "status": "skipped", "reason": "Late"}),
        );
        assert_has(self.call("spec_list", json!({"status": "skipped"})), &["two"]);
        self.call("spec_delete", json!({"spec_id": "two"}));
        self.call("spec_update", json!({"spec_id": "one", "description": "## Objective\nWin"}));
        assert_has(self.call("spec_get", json!({"spec_id": "one"})), &["Win"]);
        let section = json!({"spec_id": "one", "section": "objective"});
        assert_has(self.call("spec_section_get", section), &["Win"]);
        self.call("spec_note_write", json!({"spec_id": "one", "body": "[1, 2]"}));
        assert_has(self.call("spec_notes_get", json!({"spec_id": "one"})), &["[1, 2]"]);
    }

    fn runs(&mut self, rig: &Rig) {
        let (graph, sandbox) = (json!({"graph_id": GRAPH}), json!({"sandbox_id": GRAPH}));
        self.call("graph_preflight", json!({"graph_id": GRAPH, "timeout_seconds": 5}));
        self.call("graph_run", json!({"graph_id": GRAPH, "queue_id": "night", "sandbox": true}));
        crate::support::wait_until("the node runs", || rig.world.path("held").exists());
        self.call("graph_pause", json!({"graph_id": GRAPH, "interrupt": true}));
        assert_eq!(rig.graph("wait", &[]).code, 4);
        let at = (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(2)).to_string();
        let later = json!({"graph_id": GRAPH, "at": at, "action": "skip_next_spec"});
        self.call("graph_schedule_continue", later);
        self.call("graph_schedule_autorun", json!({"graph_id": GRAPH, "at": at}));
        rig.release();
        self.call("graph_continue", json!({"graph_id": GRAPH, "action": "retry_current_node"}));
        assert_eq!(rig.graph("wait", &[]).code, 0);

        let ended = json!({"graph_id": GRAPH, "kinds": ["graph_completed"], "limit": 5});
        assert_eq!(self.call("graph_events", ended)["events"].as_array().unwrap().len(), 1);
        let run_id = self.call("graph_node_runs_list", graph.clone())["runs"][0]["id"].take();
        assert_eq!(
            self.call("graph_node_run_get", json!({"run_id": run_id}))["run"]["node"],
            "commit"
        );
        assert_eq!(self.call("sandbox_list", json!({}))["sandboxes"][0]["status"], "kept");
        self.call("sandbox_discard", json!({"id": GRAPH, "force": true}));
        assert_eq!(self.call("sandbox_get", sandbox.clone())["status"], "discarded");
        self.call("sandbox_restore", sandbox.clone());
        assert_eq!(self.call("sandbox_land", sandbox)["commits"], 1);
        self.call("graph_reset", json!({"graph_id": GRAPH, "specs": ["one"], "clear_notes": true}));
        assert_eq!(self.call("graph_get", graph)["state"]["status"], "draft");
    }
}

fn every_action_works(spell: fn([&'static str; 3], &mut Value) -> &'static str) {
    let rig = Rig::new();
    let node = json!({"name": "lint", "kind": "check", "config": {"command": "true"}});
    let graph = json!({"format_version": 6, "name": "shared", "nodes": [node], "edges": []});
    let node =
        json!({"format_version": 1, "name": "lint", "kind": "check", "config": node["config"]});
    rig.project().commit(&[
        ("graphs/shared/graph.json", &graph.to_string()),
        ("nodes/lint/node.json", &node.to_string()),
    ]);
    let workdir = json!(rig.world.path("project"));
    let approver = Approver::start(&rig.world);
    let mut caller = Caller { bridge: rig.bridge(), spell, called: BTreeSet::new() };
    caller.builds(&workdir);
    caller.shares(&workdir, &format!("file://{}", workdir.as_str().unwrap()));
    caller.plans();
    caller.runs(&rig);
    assert_eq!(caller.called, names().map(|[.., name]| name).collect());
    let asked = "node_install node_remove roster_set roster_clear graph_run graph_schedule_continue \
                 graph_schedule_autorun graph_continue sandbox_discard sandbox_land graph_reset";
    assert_eq!(approver.finish().join(" "), asked);
}

#[test]
fn every_action_works_under_its_own_name() {
    every_action_works(|[.., name], _| name);
}

#[test]
fn every_action_works_in_its_consolidated_tool_with_all_its_arguments_as_strings() {
    every_action_works(|[tool, action, _], arguments| {
        let fields = arguments.as_object_mut().unwrap();
        fields.values_mut().filter(|it| !it.is_string()).for_each(|it| *it = it.to_string().into());
        if let Some(mode) = fields.insert("action".into(), action.into()) {
            fields.insert("mode".into(), mode);
        }
        tool
    });
}

fn listed(bridge: &mut Bridge) -> (Vec<Value>, usize) {
    let list = bridge.request("tools/list", json!({}));
    (list["tools"].as_array().unwrap().clone(), list.to_string().len())
}

#[test]
fn the_consolidated_tools_are_listed_within_their_budget() {
    let rig = Rig::new();
    let (tools, bytes) = listed(&mut rig.bridge());
    assert!(bytes <= 40_000, "{bytes} bytes are more than 40 KB");
    let tool = |name: &str| tools.iter().find(|tool| tool["name"] == name);
    for [name, action, own_name] in names() {
        let actions = &tool(name).unwrap()["inputSchema"]["properties"]["action"]["enum"];
        assert!(actions.as_array().unwrap().contains(&action.into()), "{name} {action}");
        assert_eq!(tool(own_name), None);
    }
    let control = tool("graph_control").unwrap();
    assert_has(&control["description"], &["continue(graph_id*, max_cost, max_tokens, mode, "]);
    assert_has(&control["inputSchema"]["properties"]["mode"]["enum"], &["run_from_node"]);
    assert_eq!(control["annotations"]["readOnlyHint"], Value::Null);
    assert_eq!(tool("graph").unwrap()["annotations"]["readOnlyHint"], true);
}

#[test]
fn a_refusal_says_what_to_send() {
    let rig = Rig::new();
    let mut bridge = rig.bridge();
    let continuing = json!({"action": "continue", "graph_id": "g", "mode": "again"});
    for (tool, arguments, advice) in [
        ("graph_edge", json!({}), &["needs `action`; send one of add, update, delete"][..]),
        ("graph", json!({"action": "metrics"}), &["no action `metrics`", "list, get"]),
        ("graph", json!({"action": "get"}), &["missing field `graph_id`", "graph_id*"]),
        ("graph_get", json!({"graph": "g"}), &["takes no `graph` (did you mean `graph_id`?)"]),
        ("graph", json!({"action": "list", "limit": 3}), &["takes no `limit`", "workdir"]),
        ("graph_events", json!({"graph_id": "g", "limit": "few"}), &["'limit'", "expected u32"]),
        ("graph_control", continuing, &["'mode'", "retry_current_node"]),
        // The frame of the same name is a device's.
        ("graph_control", json!({"action": "pause", "id": "g"}), &["did you mean `graph_id`"]),
        ("graph_creat", json!({}), &["no tool `graph_creat` (did you mean `graph_create`?)"]),
        ("land", json!({"graph": "g"}), &["no tool `land`"]),
    ] {
        assert_has(bridge.call(tool, arguments).unwrap_err(), advice);
    }
    let filled = json!({"action": "list", "graph_id": "", "kinds": [], "limit": 0, "run_id": null});
    assert_eq!(bridge.call("graph", filled), Ok(json!({"graphs": []})));
}

#[test]
fn a_nodes_bridge_is_listed_few_tools_and_reports_for_its_own_run_through_a_restart() {
    let keep_token = r#"printf %s "$CANOPY_CALLER" > ~/token; hold"#;
    let rig = Rig::started(&[check("a", "true"), agent("b", keep_token)], &["a pass b"]);
    rig.held();
    let mut command = rig.world.command(&["stdio"]);
    let mut bridge = Bridge::open(command.env("CANOPY_CALLER", rig.world.read("token")));
    let (tools, bytes) = listed(&mut bridge);
    assert!(tools.len() <= 12 && bytes <= 10_000, "{} tools in {bytes} bytes", tools.len());
    let wanted = "graph_complete_node graph_report_blocker graph_schedule_autorun spec_note_write spec_create queue_add_spec";
    for name in wanted.split(' ') {
        assert!(tools.iter().any(|tool| tool["name"] == name), "{name}");
    }
    assert_has(bridge.call("graph", json!({"action": "list"})).unwrap(), &[GRAPH]);

    let other = &rig.state()["runs"][0]["id"];
    let verdict = json!({"status": "fail", "run_id": other});
    assert_has(bridge.call("graph_complete_node", verdict).unwrap_err(), &["its own run"]);
    let blocker = json!({"description": "x", "run_id": other});
    assert_has(bridge.call("graph_report_blocker", blocker).unwrap_err(), &["its own run"]);
    let pid = rig.world.status()["pid"].as_u64().unwrap();
    crate::support::send_signal(pid, rustix::process::Signal::KILL);
    bridge.call("graph_complete_node", json!({"status": "pass", "graph_id": GRAPH})).unwrap();
    rig.release();
    rig.stops(0, "a:pass b:pass");
    assert_has(bridge.call("graph_list", json!({})).unwrap_err(), &["token"]);
}

#[test]
fn a_graph_that_is_run_through_the_bridge_gets_the_bridges_variables() {
    let rig = Rig::new();
    rig.import(GRAPH, &[check("look", r#"test "$MINE" = yes"#)], &[]);
    let mut bridge = Bridge::open(rig.world.command(&["stdio"]).env("MINE", "yes"));
    let _approver = Approver::start(&rig.world);
    bridge.call("graph_run", json!({"graph_id": GRAPH, "idea": "Look"})).unwrap();
    rig.stops(0, "look:pass");
}
