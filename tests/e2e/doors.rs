use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::Message;

use crate::support::{Socket, World};

/// Gives the status and the body.
pub fn post(world: &World, path: &str, headers: &str, body: &Value) -> (u16, String) {
    let mut stream = TcpStream::connect(format!("127.0.0.1:{}", world.status()["port"])).unwrap();
    let body = body.to_string();
    let head = format!(
        "POST {path} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    stream.write_all((head + &body).as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into())
}

fn bearer(world: &World) -> String {
    format!("Authorization: Bearer {}\r\n", world.read(".canopy/daemon.token"))
}

pub fn mcp(world: &World, method: &str, params: Value) -> Value {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    let headers = format!("Host: localhost\r\n{}", bearer(world));
    serde_json::from_str(&post(world, "/mcp", &headers, &request).1).unwrap()
}

#[test]
fn every_route_wants_the_token_and_no_web_page_behind_it() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let token = bearer(&world);
    for path in ["/mcp", "/sessions/ws", "/elsewhere"] {
        for (headers, status) in [
            ("Host: localhost\r\n".to_owned(), 401),
            ("Host: localhost\r\nAuthorization: Bearer wrong\r\n".to_owned(), 401),
            (format!("Host: rebound.example\r\n{token}"), 403),
            (format!("Host: localhost\r\nOrigin: http://page.example\r\n{token}"), 403),
        ] {
            assert_eq!(post(&world, path, &headers, &json!({})).0, status, "{path} {headers}");
        }
    }
}

#[test]
fn whoever_comes_by_mcp_is_an_agent() {
    let world = World::new();
    world.session("seen", "echo on screen; cat");
    world.await_text("seen", "on screen");
    let read =
        mcp(&world, "tools/call", json!({"name": "session_read", "arguments": {"id": "seen"}}));
    assert_eq!(read["result"]["structuredContent"]["text"], "on screen");

    let tools = mcp(&world, "tools/list", json!({}));
    let listed = tools["result"]["tools"].as_array().unwrap();
    let listed = |name: &str| listed.iter().find(|tool| tool["name"] == name);
    assert_eq!(listed("session_read").unwrap()["inputSchema"]["required"], json!(["id"]));
    assert_eq!(listed("daemon_stop"), None);
    let stop = mcp(&world, "tools/call", json!({"name": "daemon_stop"}));
    assert_eq!(stop["error"]["message"], "there is no tool `daemon_stop`");
}

#[test]
fn a_malformed_frame_is_named_and_the_connection_goes_on() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let mut socket = Socket::open(&world);
    assert_eq!(socket.next("hello")["proto"], 2);
    for (message, reason) in [
        (Message::text("{oops"), "must be a JSON object"),
        (Message::text("[".repeat(100_000)), "must be a JSON object"),
        (Message::binary(vec![1, 2]), "must be a text message"),
        (Message::text(r#"{"id":"a"}"#), "field 't'"),
        (Message::text(r#"{"t":"levitate"}"#), "unknown frame type 'levitate'"),
        (Message::text(r#"{"t":"kill"}"#), "kill: missing field `id`"),
        (Message::text(r#"{"t":"input","id":"a","data":"%"}"#), "input: field 'data': not base64"),
    ] {
        socket.raw.send(message).unwrap();
        let error = socket.next("error");
        assert_eq!(error["code"], "bad_request");
        assert!(error["message"].as_str().unwrap().contains(reason), "{error}");
    }
    assert_eq!(socket.call(json!({"t": "kill", "id": "nobody"}))["code"], "not_found");
    assert_eq!(
        socket.call(json!({"t": "list"})),
        json!({"t": "sessions", "req": "call", "items": []})
    );
}
