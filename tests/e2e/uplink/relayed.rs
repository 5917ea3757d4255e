use serde_json::{Value, json};

use super::{await_error, await_phase, set};
use crate::support::{Relay, Signalling, Site, Socket, World, wait_until};

/// Waits until the room's hosts have these labels.
fn await_labels(phone: &mut Signalling, labels: &[&str]) {
    phone.next_where(|frame| {
        let items = frame["body"]["items"].as_array();
        items.is_some_and(|items| {
            items.iter().map(|it| it["label"].as_str().unwrap()).eq(labels.iter().copied())
        })
    });
}

#[test]
fn the_host_follows_the_sign_in_the_switch_and_its_label() {
    let (relay, mut world) = (Relay::start(&[]), World::new());
    relay.adopt(&mut world);
    let mut phone = Signalling::open(&relay.url, &relay.cookie("alice"), "").unwrap();
    await_labels(&mut phone, &[]);
    set(&world, "host_label", "café-ß 100%");
    set(&world, "enabled", "true");
    await_phase(&world, "signed_out");
    relay.sign_in(&world, "alice");
    await_labels(&mut phone, &["café-ß 100%"]);
    let remote = await_phase(&world, "online");
    assert_eq!((&remote["url"], &remote["fingerprint"]), (&json!(relay.url), &Value::Null));
    phone.send(&format!("h:{}", remote["host_id"].as_str().unwrap()), json!({"t": "pair_init"}));
    assert_eq!(phone.next("pair_fail")["reason"], "no_code");

    set(&world, "host_label", &"é".repeat(70));
    await_labels(&mut phone, &[&"é".repeat(64)]);
    let mut phone = Signalling::open(&relay.url, &relay.cookie("alice"), "").unwrap();
    set(&world, "enabled", "false");
    await_labels(&mut phone, &[]);
    set(&world, "enabled", "true");
    await_phase(&world, "online");
    Socket::open(&world).call(json!({"t": "remote_logout"}));
    await_phase(&world, "signed_out");
    await_labels(&mut phone, &[]);

    world.canopy(&["config", "reset", "remote.relay_url"]).ok();
    assert!(await_phase(&world, "online")["fingerprint"].is_string());
}

#[test]
fn a_lost_relay_is_shown_and_called_again() {
    let mut relay = Relay::start(&[]);
    let world = relay.host("alice");
    let first = await_phase(&world, "online")["last_reconnect"].take();
    relay.kill();
    assert_eq!(await_error(&world, "cannot reach the relay at 127.0.0.1:")["phase"], "retrying");
    relay.start_again();
    let remote = await_phase(&world, "online");
    assert!(remote["last_error"].is_null() && remote["last_reconnect"] != first, "{remote}");
}

#[test]
fn a_rejected_token_is_given_up_until_a_fresh_login_and_is_shown_nowhere() {
    let mut relay = Relay::start(&[]);
    let world = relay.host("alice");
    relay.github.records().tokens.clear();
    relay.kill();
    relay.start_again();
    let remote = await_phase(&world, "rejected");
    assert_eq!(remote["last_error"], "github token rejected: run canopy remote login");
    relay.sign_in(&world, "alice");
    let remote = await_phase(&world, "online");
    let log = world.canopy(&["daemon", "logs"]).ok();
    assert!(log.contains("github token rejected: run canopy remote login"), "{log}");
    assert!(!format!("{log}{remote}{}", relay.log()).contains("gho_"));
}

#[test]
fn a_400_waits_for_a_new_label_and_other_refusals_are_retried() {
    let (relay, odd) = (Relay::start(&[]), Site::serve());
    let world = relay.host("alice");
    odd.put("/ws/host", "400 Bad Request", json!({"error": "bad_label"}));
    set(&world, "relay_url", &odd.url);
    let remote = await_phase(&world, "rejected");
    assert_eq!(remote["last_error"], "relay rejected the handshake: HTTP 400 bad_label");

    let token = relay.github.records().tokens.keys().next().unwrap().clone();
    odd.put("/ws/host", "503 Service Unavailable", json!({"error": token}));
    assert_eq!(odd.asked("/ws/host"), 1);
    set(&world, "host_label", "desk");
    let remote = await_phase(&world, "retrying");
    assert_eq!(remote["last_error"], "the relay answered HTTP 503 Service Unavailable");

    // The token must not follow a redirect.
    odd.put("/ws/host", &format!("307 Temporary Redirect\r\nLocation: {}/there", odd.url), "");
    let before = odd.asked("/ws/host");
    wait_until("another try", || odd.asked("/ws/host") > before);
    await_error(&world, "HTTP 307");
    assert_eq!(odd.asked("/there"), 0);
}

#[test]
#[ignore = "needs 45 s"]
fn a_relay_that_falls_silent_is_pinged_twice_and_given_up() {
    let (relay, mute) = (Relay::start(&[]), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let world = relay.host("alice");
    set(&world, "relay_url", &format!("http://{}", mute.local_addr().unwrap()));
    let socket = tungstenite::accept(mute.accept().unwrap().0).unwrap();
    await_error(&world, "the relay has been silent for 45 s");
    // A WebSocket that read them would answer them.
    let mut frames = tungstenite::protocol::frame::FrameSocket::new(socket.into_inner());
    let sent = std::iter::from_fn(|| frames.read(None).unwrap());
    assert_eq!(sent.filter(|frame| frame.header().opcode.to_string() == "PING").count(), 2);
}
