//! The acknowledgements, with a socket for a panel.

use serde_json::{Value, json};

use super::{agent, refusal, stored, world};
use crate::support::{Bridge, Socket, World};

fn panel(world: &World) -> Socket {
    let mut socket = Socket::open(world);
    assert_eq!(socket.call(json!({"t": "panels_watch"}))["t"], "panels");
    socket
}

/// Gives the request's id, and the acknowledgement without its verdict.
fn relay(agent: &mut Bridge, panel: &mut Socket, tool: &str, arguments: Value) -> (u64, Value) {
    let request = agent.send("tools/call", json!({"name": tool, "arguments": arguments}));
    let call = panel.next("vista_called");
    assert_eq!(call["toolName"], tool);
    let (turn, id) = (&call["turnId"], &call["toolCallId"]);
    (request, json!({"t": "vista_ack", "turnId": turn, "toolCallId": id, "toolName": tool}))
}

fn with(ack: &Value, more: Value) -> Value {
    let mut ack = ack.clone();
    ack.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    ack
}

#[test]
fn with_no_client_or_a_silent_one_nothing_is_shown_or_kept() {
    let world = world();
    let mut it = agent(&world, "it");
    let note = json!({"markdown": "hello"});
    for (tool, arguments) in [
        ("vista_open", note.clone()),
        ("vista_list", json!({})),
        ("vista_update", json!({"tabId": "a", "title": "b"})),
        ("vista_close", json!({"tabId": "a"})),
    ] {
        let said = it.call(tool, arguments).unwrap_err();
        assert!(said.starts_with("no-panel: no TUI is attached"), "{said}");
    }

    let mut silent = panel(&world);
    let (request, ack) = relay(&mut it, &mut silent, "vista_open", note.clone());
    assert!(it.answer(request).to_string().contains("no-panel: no client answered"));
    let late = silent.call(with(&ack, json!({"ok": true, "value": {"tabId": "a"}})));
    assert_eq!(late["code"], "not_found");
    assert_eq!(stored(&world), [] as [Value; 0]);

    let mut outsider = Bridge::open(&mut world.command(&["stdio"]));
    assert!(outsider.call("vista_open", note).unwrap_err().starts_with("no-panel: you run in"));
}

#[test]
fn the_first_acknowledgement_that_makes_sense_decides() {
    let world = world();
    let (mut it, mut panel) = (agent(&world, "it"), panel(&world));
    let (request, ack) = relay(&mut it, &mut panel, "vista_open", json!({"markdown": "hello"}));
    let good = with(&ack, json!({"ok": true, "value": {"tabId": "mine"}}));
    for (fault, code) in [
        (json!({"value": {"tabId": 7}}), "bad_request"),
        (json!({"value": {"updated": true}}), "bad_request"),
        (json!({"ok": false}), "bad_request"),
        (json!({"error": "no-panel"}), "bad_request"),
        (json!({"toolName": "vista_list"}), "bad_request"),
        (json!({"turnId": "another"}), "bad_request"),
        (json!({"toolCallId": "another"}), "not_found"),
        (json!({"threadId": "another"}), "not_found"),
    ] {
        assert_eq!(panel.call(with(&good, fault.clone()))["code"], code, "{fault}");
    }
    assert_eq!(panel.call(good.clone())["t"], "ok");
    assert_eq!(panel.call(good)["code"], "not_found");
    assert_eq!(it.answer(request)["structuredContent"], json!({"tabId": "mine"}));

    for error in ["no-panel", "invalid-args", "unknown-tool", "unknown-tab", "tab-refused"] {
        let (request, ack) = relay(&mut it, &mut panel, "vista_close", json!({"tabId": "mine"}));
        panel.call(with(&ack, json!({"ok": false, "error": error, "detail": "not now"})));
        assert_eq!(it.answer(request)["content"][0]["text"], format!("{error}: not now"));
    }
    assert_eq!(stored(&world)[0]["tabs"][0]["tabId"], "mine");
}

#[test]
fn what_no_panel_could_show_is_refused_before_any_is_asked() {
    let world = world();
    let mut it = agent(&world, "it");
    for (tool, arguments, error) in [
        ("vista_open", json!({"title": "nothing"}), "invalid-args"),
        ("vista_open", json!({"markdown": " ", "table": [[]]}), "invalid-args"),
        ("vista_open", json!({"markdown": "a", "diff": "+b"}), "invalid-args"),
        ("vista_update", json!({"tabId": "a"}), "invalid-args"),
        ("vista_open", json!({"markdown": "x".repeat((256 << 10) + 1)}), "tab-refused"),
        ("vista_open", json!({"table": [vec!["a"; 33]]}), "tab-refused"),
    ] {
        assert_eq!(refusal(&mut it, tool, arguments), error);
    }
}
