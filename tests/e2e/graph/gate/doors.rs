//! Every request that the daemon declares, through every door, with the dial at `ask`.

use std::collections::BTreeMap;

use canopy_protocol::tools::{Declared, Operations};
use canopy_protocol::{Risk, Role};

use super::*;
use crate::support::Bridge;

/// In each, an agent only speaks of itself or to the user.
const UNGATED: [&str; 8] = [
    "ask_user",
    "graph_complete_node",
    "graph_report_blocker",
    "permission_ask",
    "session_signal",
    "vista_close",
    "vista_open",
    "vista_update",
];
/// These ask for a site instead, by `OF_SITES`, which the browser's own tests cover.
const OF_BROWSING: [&str; 8] = [
    "browser_act",
    "browser_close",
    "browser_eval",
    "browser_navigate",
    "browser_open",
    "browser_resize",
    "session_end",
    "session_start",
];
const OF_SITES: &str = "browser_use_site";
/// Gated, and refused to all but a thread.
const OF_THREADS: &str = "escalate";
/// What is stored of an ask, and of telling its asker.
const OF_ASKING: [&str; 3] = ["asks", "audit", "timed_prompts"];

/// Sends a call, and gives all that came back as text.
type Way<'a> = Box<dyn FnMut(&str, Value) -> String + 'a>;

fn declared(rig: &Rig) -> Vec<Declared> {
    serde_json::from_value::<Operations>(rig.must("operation_list", json!({}))).unwrap().operations
}

/// All that a write could change.
fn everything(rig: &Rig) -> BTreeMap<String, String> {
    let database = rusqlite::Connection::open(rig.world.path(".canopy/canopy.db")).unwrap();
    let rows = |query: &str| {
        let mut query = database.prepare(query).unwrap();
        let width = query.column_count();
        let row = |row: &rusqlite::Row| (0..width).map(|it| row.get(it)).collect();
        query
            .query_map([], row)
            .unwrap()
            .map(Result::unwrap)
            .collect::<Vec<Vec<rusqlite::types::Value>>>()
    };
    let mut state = BTreeMap::new();
    for table in
        rows("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    {
        let rusqlite::types::Value::Text(name) = &table[0] else { panic!("{table:?}") };
        if !OF_ASKING.contains(&name.as_str()) {
            state.insert(name.clone(), format!("{:?}", rows(&format!("SELECT * FROM {name}"))));
        }
    }
    let sessions = rig.must("list", json!({}))["items"].take();
    state.extend([
        (
            "sessions".into(),
            sessions.as_array().unwrap().iter().map(|it| it["id"].to_string()).collect(),
        ),
        ("prompts".into(), rig.world.item("other")["waiting_prompts"].to_string()),
        ("layout".into(), rig.must("layout_get", json!({})).to_string()),
        ("library".into(), rig.must("node_list", json!({})).to_string()),
        ("settings".into(), rig.world.read(".canopy/config.toml")),
        ("refs".into(), rig.project().git(&["for-each-ref"])),
        ("worktrees".into(), rig.project().git(&["worktree", "list"])),
        ("launches".into(), rig.launches()),
    ]);
    state
}

fn by_frame(door: Door, token: &str) -> Way<'_> {
    Box::new(move |name, mut frame| {
        (frame["t"], frame["req"]) = (name.into(), "1".into());
        door.request(token, &frame).unwrap().to_string()
    })
}

fn by_mcp(door: Door, token: &str) -> Way<'_> {
    Box::new(move |name, arguments| Door::response(door.call_tool(token, name, arguments), true).1)
}

/// `is_frames` tells whether operations are named there, or tools.
fn walk(is_frames: bool, way: impl for<'a> FnOnce(&'a Rig, &'a str) -> Way<'a>) {
    let rig = Rig::gated();
    let writes = writes::prepare(&rig);
    let agent = rig.session_agent("walker", &["--yolo"]);
    rig.world.canopy(&["autonomy", "ask"]).ok();
    let (before, mut send) = (everything(&rig), way(&rig, &agent.token));
    let mut parked = 0;
    for Declared { name, risk, callers, gated } in declared(&rig) {
        let is_for_agents = callers.contains(&Role::Agent);
        // Such a call would wait for the user, as it is meant to.
        if name == "ask_user" {
            continue;
        }
        if name == OF_SITES || OF_BROWSING.contains(&name.as_str()) {
            continue;
        }
        if name == OF_THREADS {
            assert_has(send(&name, json!({"reason": "Files"})), &["only a thread's agent"]);
            continue;
        }
        let arguments = writes.get(&name).cloned();
        assert_eq!(arguments.is_some(), is_for_agents && gated, "{name} in writes.rs");
        let reply = send(&name, arguments.unwrap_or(json!({})));
        let asks = rig.asks();
        let is_no_tool = !is_frames && reply.contains("there is no tool");
        match asks.as_slice() {
            [] if is_no_tool => {}
            [] if !is_for_agents => {
                // The consolidated tool of this name is not the device's frame.
                let is_family = !is_frames && name == "graph_control";
                assert_has(
                    &reply,
                    &[if is_family { "needs `action`" } else { "is for the user to do" }],
                );
            }
            [] => {
                assert!(risk == Risk::Read || UNGATED.contains(&name.as_str()), "{name}: {reply}")
            }
            [item] => {
                assert_has(&reply, &["pending"]);
                assert_eq!(item["consent"]["capabilityRef"], name);
                assert_ne!(item["title"], format!("call {name}"), "it needs an assessor");
                rig.decide(item, "deny");
                parked += 1;
            }
            _ => panic!("{name} asked twice: {asks:?}"),
        }
    }
    // `graph_load` and `graph_new` are no tools.
    assert_eq!(parked, writes.as_object().unwrap().len() - if is_frames { 0 } else { 2 });
    assert_eq!(everything(&rig), before);
}

fn port(rig: &Rig) -> Door {
    let [port, _] = Door::both(&rig.world);
    port
}

fn socket(rig: &Rig) -> Door {
    let [_, socket] = Door::both(&rig.world);
    socket
}

#[test]
fn frames_at_the_port() {
    walk(true, |rig, token| by_frame(port(rig), token));
}

#[test]
fn frames_at_the_socket() {
    walk(true, |rig, token| by_frame(socket(rig), token));
}

#[test]
fn tools_by_their_own_names() {
    walk(false, |rig, token| by_mcp(port(rig), token));
}

#[test]
fn tools_as_actions_of_consolidated_ones() {
    walk(false, |rig, token| {
        let mut send = by_mcp(socket(rig), token);
        Box::new(move |name, mut arguments| {
            let Some([tool, action, _]) = mcp::names().find(|names| names[2] == name) else {
                return send(name, arguments);
            };
            arguments["action"] = action.into();
            send(tool, arguments)
        })
    });
}

#[test]
fn tools_with_the_owners_token() {
    walk(false, |rig, _| {
        let (door, token) = (port(rig), rig.world.read(".canopy/daemon.token"));
        Box::new(move |name, arguments| {
            Door::response(door.call_tool(&token, name, arguments), true).1
        })
    });
}

#[test]
fn tools_inside_a_frame() {
    walk(false, |rig, token| {
        let mut send = by_frame(port(rig), token);
        Box::new(move |name, arguments| {
            send("tool_call", json!({"name": name, "arguments": arguments}))
        })
    });
}

#[test]
fn tools_through_the_bridge() {
    walk(false, |rig, token| {
        let mut bridge = Bridge::open(rig.world.command(&["stdio"]).env("CANOPY_CALLER", token));
        Box::new(move |name, arguments| {
            bridge.request("tools/call", json!({"name": name, "arguments": arguments})).to_string()
        })
    });
}

#[test]
fn few_writes_are_ungated_and_consent_itself_is_never_an_agents() {
    let all = declared(&Rig::new());
    let of_agents = Vec::from_iter(all.iter().filter(|it| it.callers.contains(&Role::Agent)));
    let ungated = of_agents.iter().filter(|it| !it.gated && it.risk != Risk::Read);
    let (browsing, others): (Vec<_>, Vec<_>) =
        ungated.map(|it| it.name.as_str()).partition(|name| OF_BROWSING.contains(name));
    assert_eq!((browsing, others), (OF_BROWSING.into(), UNGATED.into()));
    let the_users = "inbox_answer inbox_list autonomy_set autonomy_ceiling_set grant_revoke \
                     config_set config_reset spawn input keys prompt";
    for name in the_users.split(' ') {
        assert!(all.iter().any(|it| it.name == name), "{name}");
        assert!(of_agents.iter().all(|it| it.name != name), "{name}");
    }
    assert!(of_agents.iter().all(|it| it.risk != Risk::Critical));
}
