//! Threads, their events and their sessions.

use std::io::{BufRead, BufReader};
use std::time::Instant;

use serde_json::{Value, json};

use super::Rest;
use crate::inbox::begin;
use crate::prompts::AGENT;
use crate::support::{Bridge, Door, PATIENCE, Project, Socket, World, wait_until};
use crate::thread::HEADLESS;

pub fn world_with_harness() -> World {
    let mut world = World::new();
    world.env.insert("CANOPY_POLICY".into(), world.path("policy.toml").display().to_string());
    world.add_script("claude", &format!("{HEADLESS}{AGENT}"));
    world.canopy(&["daemon", "start"]).ok();
    world
}

/// Gives its path.
pub fn new_thread(rest: &Rest) -> String {
    let thread = rest.data("POST /threads", json!({"title": "Night"}));
    format!("/threads/{}", thread["threadId"].as_str().unwrap())
}

/// The rows that come as server-sent events, once the stream has begun.
fn follow(rest: &Rest, path: &str, headers: &str) -> impl Iterator<Item = Value> + use<> {
    let headers = format!("Accept: text/event-stream\r\nConnection: close\r\n{headers}");
    let stream = rest.begin(&format!("GET {path}"), &headers, b"");
    // The stream's comments keep a read from timing out.
    let deadline = Instant::now() + PATIENCE;
    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    let mut lines = lines.inspect(move |_| assert!(Instant::now() < deadline, "no row came"));
    let head: String = lines.by_ref().take_while(|line| !line.is_empty()).collect();
    assert!(head.contains(" 200 ") && head.contains("content-type: text/event-stream"), "{head}");
    std::iter::from_fn(move || {
        let id = lines.find_map(|line| line.strip_prefix("id: ").map(String::from))?;
        let row: Value = serde_json::from_str(lines.next()?.strip_prefix("data: ")?).unwrap();
        assert_eq!(row["seq"].to_string(), id);
        Some(row)
    })
}

#[test]
fn a_turn_s_rows_are_streamed_and_can_be_read_after_any_of_them() {
    let world = world_with_harness();
    let rest = Rest::of(&world);
    let thread = new_thread(&rest);
    let events = format!("{thread}/events");
    let mut stream = follow(&rest, &events, "");
    let turn = rest.data(&format!("POST {thread}/turns"), json!({"message": "Why\ndid it stop?"}));
    let rows: Vec<_> = stream.by_ref().take(4).collect();
    let types: Vec<_> = rows.iter().map(|row| &row["type"]).collect();
    assert_eq!(types, ["user_message", "turn_started", "agent_text", "turn_ended"]);
    assert_eq!((&rows[2]["text"], &rows[2]["turnId"]), (&json!("Heard."), &turn["turnId"]));

    assert_eq!(rest.get(&events), json!(rows));
    assert_eq!(rest.get(&format!("{events}?after=2")), json!(rows[2..]));
    let resumed = follow(&rest, &format!("{events}?after=1"), "Last-Event-ID: 3\r\n").next();
    assert_eq!(resumed.as_ref(), rows.last());
    rest.refuses(&format!("GET {events}?after=-1"), json!({}), "400 bad_request");
    let absent = rest.begin("GET /threads/nothing/events", "Accept: text/event-stream\r\n", b"");
    assert_eq!(Door::response(absent, true).0, 404);

    let id = &thread["/threads/".len()..];
    Socket::open(&world).call(json!({"t": "thread_delete", "id": id}));
    assert_eq!(stream.next(), None);
}

#[test]
fn a_project_is_switched_and_cleared_only_by_a_null_that_is_given() {
    let world = world_with_harness();
    let (rest, folder) = (Rest::of(&world), json!(world.path("project")));
    Project::new(&world, &[]);
    let thread = new_thread(&rest);
    let project = format!("PUT {thread}/project");
    assert_eq!(rest.data(&project, json!({"projectId": folder}))["projectContextId"], folder);
    rest.refuses(&project, json!({}), "400 bad_request: body: missing field `projectId`");
    rest.refuses(&project, json!({"projectId": "nowhere"}), "400 bad_request");
    let shown = rest.get(&thread);
    assert_eq!([&shown["projectContextId"], &shown["tier"]], [&folder, &json!("tier_a")]);
    assert_eq!(rest.data(&project, json!({"projectId": null}))["projectContextId"], Value::Null);
    assert_eq!(rest.send_bytes("POST /threads", b"").0, 200);
}

#[test]
fn one_key_makes_one_session_whether_it_escalates_or_starts_a_thread() {
    let world = world_with_harness();
    let rest = Rest::of(&world);
    let escalate = format!("POST {}/escalate", new_thread(&rest));
    let body = json!({"idempotencyKey": "one", "launch": {}, "reason": "It needs the tests."});
    let done = rest.data(&escalate, body.clone());
    assert_eq!(done["thread"]["tier"], "tier_b");
    assert_eq!(rest.data(&escalate, body)["deepSessionId"], done["deepSessionId"]);
    rest.refuses("POST /sessions", json!({"idempotencyKey": "one", "launch": {}}), "409 busy");

    let body = json!({"idempotencyKey": "two", "launch": {"harness": "claude"}, "title": "deep"});
    let [first, again] = [(); 2].map(|()| rest.data("POST /sessions", body.clone()));
    assert_eq!([&first["tier"], &again["threadId"]], [&json!("tier_b"), &first["threadId"]]);
    assert_eq!(first["sessionId"], world.item("deep")["id"]);
    assert_eq!(world.canopy(&["session", "list", "--json"]).json().as_array().unwrap().len(), 2);
}

#[test]
fn a_client_that_follows_a_thread_is_its_panel() {
    let world = world_with_harness();
    let rest = Rest::of(&world);
    let (thread, other) = (new_thread(&rest), new_thread(&rest));
    let mut stream = follow(&rest, &format!("{thread}/events"), "");
    rest.data(&format!("POST {thread}/turns"), json!({"message": "do hold go"}));
    wait_until("the agent runs", || world.read("token").ends_with('\n'));
    let token = world.read("token");
    let mut agent = Bridge::open(world.command(&["stdio"]).env("CANOPY_CALLER", token.trim()));
    let call = begin(&mut agent, "vista_open", json!({"markdown": "hello"}));
    let row = stream.find(|row| row["type"] == "tool_call_started").unwrap();
    let ack = json!({
        "turnId": row["turnId"], "toolCallId": row["toolCallId"], "toolName": row["toolName"],
        "ok": true, "value": {"tabId": "mine"},
    });
    rest.refuses(&format!("POST {other}/vista-ack"), ack.clone(), "404 not_found");
    assert_eq!(rest.data(&format!("POST {thread}/vista-ack"), ack.clone()), json!({}));
    assert_eq!(agent.answer(call)["structuredContent"], json!({"tabId": "mine"}));
    rest.refuses(&format!("POST {thread}/vista-ack"), ack, "404 not_found");
}
