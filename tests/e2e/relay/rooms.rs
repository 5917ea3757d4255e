use serde_json::json;
use tungstenite::{ClientRequestBuilder, HandshakeError, Message};

use super::{Host, closed, device, fault, refusal_of_host};
use crate::support::{GitHub, Http, Relay, Signalling, eventually};

const ID: &str = "00000000000000ff";

#[test]
fn frames_pass_within_a_room_and_the_relay_names_the_sender() {
    let relay = Relay::start(&[]);
    let (mut host, mut phone) = (Host::join(&relay, "alice", 1), device(&relay, "alice"));
    let body = json!({"t": "offer", "sdp": "v=0\r\nß", "login": "bob"});
    let forged =
        json!({"to": host.address, "body": body, "from": "relay", "login": "bob", "uid": 7});
    assert_eq!(phone.post(&forged.to_string()).status, 204);
    let uid = GitHub::uid("alice");
    assert_eq!(
        host.next(),
        json!({"from": phone.address, "body": body, "login": "alice", "uid": uid})
    );

    host.send(&phone.address, json!({"t": "answer"}));
    let answer = phone.next_where(|frame| frame["from"] != "relay");
    assert_eq!(answer, json!({"from": host.address, "body": {"t": "answer"}}));

    let (mut other_host, mut stranger) = (Host::join(&relay, "bob", 2), device(&relay, "carol"));
    assert_eq!(stranger.next("hosts")["items"], json!([]));
    assert_eq!(fault(&mut stranger, json!({"to": host.address, "body": body})), "no_target");
    other_host.send(&phone.address, body);
    assert_eq!(other_host.next()["body"], json!({"t": "error", "code": "no_target"}));
}

#[test]
fn devices_hear_of_hosts_and_a_host_replaces_itself() {
    let relay = Relay::start(&[]);
    let mut phone = device(&relay, "alice");
    assert_eq!(phone.next("hosts")["items"], json!([]));
    let mut first = Host::join(&relay, "alice", 1);
    let listed = json!([{"host_id": "0000000000000001", "label": "café-1"}]);
    assert_eq!(phone.next("hosts")["items"], listed);

    let _namesake_in_another_room = Host::join(&relay, "bob", 1);
    assert!(first.drain().is_empty());
    let mut second = Host::join(&relay, "alice", 1);
    assert_eq!(first.closed(), "4000 replaced");
    drop(first);
    assert_eq!(phone.next("hosts")["items"], listed);
    phone.send(&second.address, json!({"t": "ice"}));
    assert_eq!(second.next()["body"]["t"], "ice");
    drop(second);
    assert_eq!(phone.next("hosts")["items"], json!([]));
}

#[test]
fn a_hosts_handshake_is_checked() {
    let relay = Relay::start(&[]);
    let token = relay.github.token_of("alice");
    assert_eq!(refusal_of_host(&relay, "gho_unknown", ID, "desk"), "401 unauthorized");
    assert_eq!(refusal_of_host(&relay, "", ID, "desk"), "401 unauthorized");
    for id in ["", "00000000000000FF", "ff", "00000000000000fff"] {
        assert_eq!(refusal_of_host(&relay, &token, id, "desk"), "400 bad_host_id", "{id}");
    }
    for label in ["", "%20", "a%0Ab", "%FF", &"%C3%A9".repeat(65)] {
        assert_eq!(refusal_of_host(&relay, &token, ID, label), "400 bad_label", "{label}");
    }
    // Once for the unknown token, and once for all uses of the good one.
    assert_eq!(relay.github.times_asked("/user").len(), 2);

    relay.github.records().is_down = true;
    let unchecked = relay.github.token_of("alice");
    assert_eq!(refusal_of_host(&relay, &unchecked, ID, "desk"), "502 github_unavailable");
    assert!(!relay.log().contains("gho_"));
}

#[test]
fn a_frame_that_cannot_be_passed_gets_its_error_and_the_stream_goes_on() {
    let relay = Relay::start(&[]);
    let (mut host, mut phone) = (Host::join(&relay, "alice", 1), device(&relay, "alice"));
    let tablet = device(&relay, "alice");
    let to = |to: &str| json!({"to": to, "body": {"t": "guest_allow", "uids": [], "invites": []}});
    for frame in ["", "{", "[]", r#"{"to":"relay"}"#, r#"{"to":"relay","body":7}"#] {
        assert_eq!(fault(&mut phone, frame), "bad_frame", "{frame}");
    }
    for (address, code) in [
        ("aé", "bad_frame"),
        ("relay", "bad_frame"),
        ("h:nobody", "no_target"),
        ("room", "forbidden"),
        (&tablet.address, "forbidden"),
    ] {
        assert_eq!(fault(&mut phone, to(address)), code, "{address}");
    }
    phone.send("relay", json!({"t": "ping"}));
    phone.next("pong");

    host.send(&host.address.clone(), json!({"t": "offer"}));
    host.socket.send(Message::binary(to("room").to_string())).unwrap();
    host.send("room", json!({"t": "guest_allow", "uids": [], "invites": [], "extra": 1}));
    let codes: Vec<_> = host.drain().iter().map(|frame| frame["body"]["code"].clone()).collect();
    assert_eq!(codes, ["forbidden", "bad_frame", "bad_frame"]);
    host.socket.send(Message::text("ping")).unwrap();
    assert_eq!(host.socket.read().unwrap(), Message::text("pong"));
}

#[test]
fn a_frame_holds_64_kib() {
    let relay = Relay::start(&[]);
    let (mut host, mut phone) = (Host::join(&relay, "alice", 1), device(&relay, "alice"));
    let sized = |to: &str, bytes: usize| {
        let frame = |filling: &str| json!({"to": to, "body": {"t": filling}}).to_string();
        frame(&"x".repeat(bytes - frame("").len()))
    };
    phone.post(&sized(&host.address, 65_536));
    assert_eq!(host.next()["from"], phone.address);
    assert_eq!(fault(&mut phone, sized(&host.address, 65_537)), "too_large");
    assert_eq!(phone.post(&sized(&host.address, 4 * 65_536 + 1)).refusal(), "413 too_large");
    host.socket.send(Message::text(sized(&phone.address, 65_537))).unwrap();
    assert_eq!(host.next()["body"]["code"], "too_large");
}

#[test]
fn a_browser_is_closed_at_its_31st_frame_and_a_host_at_its_2001st() {
    let relay = Relay::start(&[]);
    let (mut host, mut phone) = (Host::join(&relay, "alice", 1), device(&relay, "alice"));
    (0..31).for_each(|_| phone.send(&host.address, json!({"t": "ice"})));
    assert_eq!(phone.next("error")["code"], "rate_limited");
    assert_eq!(closed(&mut phone), "4009 rate_limited");
    assert_eq!(phone.post("{}").refusal(), "404 no_socket");
    assert_eq!(host.drain().len(), 30);

    let mut host = Host::join(&relay, "alice", 2);
    (0..2001).for_each(|_| host.send("relay", json!({"t": "ping"})));
    let pongs = std::iter::repeat_with(|| host.next()).take_while(|it| it["body"]["t"] == "pong");
    assert_eq!(pongs.count(), 2000);
    assert_eq!(host.closed(), "4009 rate_limited");
}

#[test]
fn a_room_takes_20_pairings_whoever_asks() {
    let relay = Relay::start(&[]);
    let mut host = Host::join(&relay, "alice", 1);
    for _ in 0..2 {
        let phone = device(&relay, "alice");
        (0..10).for_each(|_| phone.send(&host.address, json!({"t": "pair_init"})));
    }
    let mut phone = device(&relay, "alice");
    let one_more = json!({"to": host.address, "body": {"t": "pair_init"}});
    assert_eq!(fault(&mut phone, one_more), "rate_limited");
    phone.send(&host.address, json!({"t": "offer"}));
    assert_eq!(host.drain().len(), 21);
}

#[test]
fn a_room_takes_8_devices_and_one_that_hangs_up_frees_its_place() {
    let relay = Relay::start(&[]);
    let cookie = relay.cookie("alice");
    let open = || Signalling::open(&relay.url, &cookie, "");
    let mut devices: Vec<_> = (0..8).map(|_| open().unwrap()).collect();
    assert_eq!(open().err().unwrap(), "429 too_many_devices");
    device(&relay, "bob");
    let outlet = devices.pop().unwrap().outlet;
    eventually(open);
    assert_eq!(Http::ask("POST", &outlet, &[], "{}").refusal(), "404 no_socket");
}

#[test]
fn a_room_takes_16_hosts_and_the_relay_as_many_sockets_as_it_is_told() {
    let relay = Relay::start(&["--max-sockets", "17"]);
    let _hosts: Vec<_> = (0..16).map(|number| Host::join(&relay, "alice", number)).collect();
    let address = format!("ws://{}/ws/host", relay.place());
    let request = ClientRequestBuilder::new(address.parse().unwrap())
        .with_header("Authorization", format!("Bearer {}", relay.github.token_of("alice")))
        .with_header("X-Canopy-Host-Id", ID)
        .with_header("X-Canopy-Host-Label", "desk");
    let stream = std::net::TcpStream::connect(relay.place()).unwrap();
    let Err(HandshakeError::Failure(tungstenite::Error::Http(refusal))) =
        tungstenite::client(request, stream)
    else {
        panic!("the 17th host was let in");
    };
    assert_eq!(refusal.status(), 429);
    assert_eq!(refusal.into_body().unwrap(), br#"{"error":"too_many_hosts"}"#);

    let _last = device(&relay, "bob");
    let one_more = Signalling::open(&relay.url, &relay.cookie("carol"), "");
    assert_eq!(one_more.err().unwrap(), "503 relay_full");
}
