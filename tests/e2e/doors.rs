use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::Message;

use crate::support::{Door, Socket, World};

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
fn every_route_wants_the_token_no_web_page_behind_it_and_a_body_that_fits() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let (token, own) = (bearer(&world), "Host: localhost\r\n");
    let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\
                   Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n";
    let cut = format!("{}\r\n", &token[..token.len() - 3]);
    let refusals = [
        (own.to_owned(), 401, "unauthorized"),
        (format!("{own}Authorization: Bearer wrong\r\n"), 401, "unauthorized"),
        (format!("{own}Authorization: Bearer \r\n"), 401, "unauthorized"),
        (format!("{own}{cut}"), 401, "unauthorized"),
        (format!("{own}{}", token.replace("Bearer", "Basic")), 401, "unauthorized"),
        (token.clone(), 403, "forbidden_host"),
        (format!("Host: rebound.example\r\n{token}"), 403, "forbidden_host"),
        (format!("Host: localhost.rebound.example\r\n{token}"), 403, "forbidden_host"),
        (format!("Host: rebound.example@localhost\r\n{token}"), 403, "forbidden_host"),
        (format!("{own}Host: rebound.example\r\n{token}"), 403, "forbidden_host"),
        (format!("{own}Origin: http://page.example\r\n{token}"), 403, "forbidden_origin"),
        (format!("{own}Origin: http://localhost:3000\r\n{token}"), 403, "forbidden_origin"),
        (format!("{own}Origin: null\r\n{token}"), 403, "forbidden_origin"),
        (
            format!("{own}Origin: http://localhost\r\nOrigin: null\r\n{token}"),
            403,
            "forbidden_origin",
        ),
        // No body follows, so this is refused unread.
        (format!("{own}Content-Length: 4194305\r\n{token}"), 413, "4 MiB at most"),
    ];
    for door in Door::both(&world) {
        let document = door.knock("GET /canopy/openapi.json", &format!("{own}{token}")).1;
        let document: Value = serde_json::from_str(&document).unwrap();
        let rest =
            document["paths"].as_object().unwrap().keys().map(|it| it.replace(['{', '}'], ""));
        let others = ["/mcp", "/mcp/", "/sessions/ws", "/elsewhere", "/x/../mcp", "//mcp"];
        let others = others.into_iter().chain(["/status", "/tabs/t1/act", "/ws"]);
        for path in rest.chain(["/canopy/openapi.json"].into_iter().chain(others).map(String::from))
        {
            for method in ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"] {
                for (headers, status, word) in &refusals {
                    let (request, headers) =
                        (format!("{method} {path}"), format!("{headers}{upgrade}"));
                    let seen = door.knock(&request, &headers);
                    let is_named = method == "HEAD" || seen.1.contains(word);
                    assert!(seen.0 == *status && is_named, "{door:?} {request}\n{headers}{seen:?}");
                }
            }
        }
        let welcome = format!("{own}Origin: http://localhost\r\n{token}{upgrade}");
        assert_eq!(door.knock("GET /sessions/ws", &welcome).0, 101);
        assert_eq!(door.knock("GET /elsewhere", &welcome).0, 404);
        assert_eq!(door.knock("GET http://rebound.example/sessions/ws", &welcome).0, 403);
        let in_query = format!("GET /sessions/ws?token={}", world.read(".canopy/daemon.token"));
        assert_eq!(door.knock(&in_query, &format!("{own}{upgrade}")).0, 401);
    }
}

#[test]
fn what_is_too_large_is_refused_before_it_has_all_come() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let token = world.read(".canopy/daemon.token");
    // Of a masked frame, whose first byte says its kind and whether it is a message's last.
    let header =
        |first: u8, length: u64| [&[first, 0xff], &length.to_be_bytes()[..], &[0; 4]].concat();
    let assert_refused = |socket| {
        let refusal = json!({"t": "error", "code": "too_large", "message": "a frame may hold 64 MiB at most"});
        let (frames, code) = Door::last_words(socket);
        assert_eq!((frames.last(), code), (Some(&refusal), 1009));
    };
    let doors = Door::both(&world);
    for door in &doors {
        for length in [(64 << 20) + 1, 1 << 62] {
            let mut socket = door.websocket(&token).unwrap();
            socket.get_mut().write_all(&header(0x81, length)).unwrap();
            assert_refused(socket);
        }

        let mut stream = door.begin_mcp(&token, "Transfer-Encoding: chunked");
        let _ = stream.write_all(format!("40000000\r\n{}", " ".repeat((4 << 20) + 1)).as_bytes());
        let (status, body) = Door::response(stream, true);
        assert!(status == 413 && body.contains("Too Large"), "{status} {body}");

        let mut stream = door.connect();
        let _ =
            stream.write_all(format!("GET / HTTP/1.1\r\nLong: {}", "a".repeat(1 << 20)).as_bytes());
        assert_eq!(Door::response(stream, true).0, 431);
    }
    let mut in_parts = doors[1].websocket(&token).unwrap();
    for (first, length) in [(0x02, 64 << 20), (0x00, 1 << 16)] {
        in_parts.get_mut().write_all(&header(first, length)).unwrap();
        in_parts.get_mut().write_all(&vec![0; length as usize]).unwrap();
    }
    assert_refused(in_parts);
    assert_eq!(Socket::open(&world).call(json!({"t": "list"}))["t"], "sessions");
}

#[test]
fn the_keeper_hangs_up_on_a_plea_that_is_too_large_or_is_none() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let (keeper, door) =
        (world.status()["keeper_pid"].take(), Door::Socket(world.path(".canopy/keeper.sock")));
    for plea in [&b"\xff\xff\xff\xff"[..], b"\x02\0\0\0{}", b"\0\0\0\0"] {
        let mut stream = door.connect();
        stream.write_all(plea).unwrap();
        assert_eq!(stream.read(&mut [0]).unwrap(), 0);
    }
    assert_eq!(world.status()["keeper_pid"], keeper);
}

#[test]
fn the_owners_token_ends_when_it_is_deleted_and_the_daemon_restarted() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let (old, [door, _]) = (world.read(".canopy/daemon.token"), Door::both(&world));
    std::fs::remove_file(world.path(".canopy/daemon.token")).unwrap();
    world.canopy(&["daemon", "restart"]).ok();
    assert_eq!(door.websocket(&old).err(), Some(401));
    assert!(door.websocket(&world.read(".canopy/daemon.token")).is_ok());
}

#[test]
fn connections_with_no_token_make_way_and_keep_nobody_out() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let (mut earlier, [port, _]) = (Socket::open(&world), Door::both(&world));
    let idle: Vec<_> = (0..128).map(|_| port.connect()).collect();
    assert_eq!(Socket::open(&world).call(json!({"t": "list"}))["t"], "sessions");
    assert_eq!((&idle[0]).read(&mut [0]).unwrap(), 0);
    assert_eq!(earlier.call(json!({"t": "list"}))["t"], "sessions");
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
