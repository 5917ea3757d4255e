use std::io::{BufRead, Read, Write};
use std::net::TcpStream;

use rustix::process::Signal;
use serde_json::json;

use super::{Host, closed, device};
use crate::support::{Http, PATIENCE, Relay, World, send_signal};

#[test]
fn the_page_comes_under_its_policy_and_no_other_file_does() {
    let relay = Relay::start(&[]);
    let get = |path: &str| Http::get(&format!("{}{path}", relay.url), &[]);
    let index = get("/app/index.html").text();
    for path in ["/", "/pair", "/g/1001/76805a63a6980c18"] {
        let page = get(path);
        let policy = page.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'; script-src 'self';"), "{policy}");
        assert!(policy.ends_with("frame-ancestors 'none'; require-trusted-types-for 'script'"));
        assert_eq!(page.header("x-content-type-options"), "nosniff");
        assert_eq!(page.header("content-type"), "text/html; charset=utf-8");
        assert_eq!(page.text(), index);
    }
    let script = get("/app/main.js");
    assert_eq!(script.header("content-type"), "text/javascript; charset=utf-8");
    let cached = [("If-None-Match", &*script.header("etag"))];
    assert_eq!(Http::get(&format!("{}/app/main.js", relay.url), &cached).status, 304);
    for path in
        ["/app/../../Cargo.toml", "/app/..%2F..%2FCargo.toml", "/app/link", "/app/%00", "/mcp"]
    {
        assert_eq!(get(path).refusal(), "404 not_found", "{path}");
    }
}

#[test]
fn idle_connections_make_way_and_never_cost_a_member_its_place() {
    let relay = Relay::start(&[]);
    let (mut host, mut phone) = (Host::join(&relay, "alice", 1), device(&relay, "alice"));
    let began = std::time::Instant::now();
    let mut idle: Vec<_> = (0..520).map(|_| TcpStream::connect(relay.place()).unwrap()).collect();
    idle[0].set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0);
    assert!(began.elapsed().as_secs() < 15, "it was closed for its silence, not to make way");
    device(&relay, "alice");
    host.send(&phone.address, json!({"t": "answer"}));
    phone.next("answer");
}

#[test]
fn a_request_that_is_never_finished_is_given_up() {
    let relay = Relay::start(&[]);
    let phone = device(&relay, "alice");
    let path = phone.outlet.strip_prefix(&relay.url).unwrap();
    let unfinished =
        ["GET / HT".into(), format!("POST {path} HTTP/1.1\r\nContent-Length: 9\r\n\r\n{{")];
    let streams = unfinished.map(|begun| {
        let mut stream = TcpStream::connect(relay.place()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(begun.as_bytes()).unwrap();
        stream
    });
    let [_, answer] = streams.map(|stream| std::io::read_to_string(stream).unwrap());
    assert!(answer.starts_with("HTTP/1.1 408") && answer.contains("too_slow"), "{answer}");
}

#[test]
fn a_signal_tells_everyone_and_ends_it() {
    for signal in [Signal::TERM, Signal::INT] {
        let mut relay = Relay::start(&[]);
        let (mut host, mut phone) = (Host::join(&relay, "alice", 1), device(&relay, "alice"));
        send_signal(relay.process.id().into(), signal);
        assert_eq!([host.closed(), closed(&mut phone)], ["1001 going_away"; 2]);
        assert!(relay.process.wait().unwrap().success());
    }
}

#[test]
fn what_is_missing_at_the_start_is_named_and_no_home_is_made() {
    let (mut world, taken) = (World::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let listen = taken.local_addr().unwrap().to_string();
    let run = |world: &World, more: &[&str]| {
        world.canopy(&[&["relay", "--github-client-id", "id", "--listen", &listen], more].concat())
    };
    assert!(run(&world, &[]).refused().contains("set CANOPY_GITHUB_CLIENT_SECRET"));
    world.env.insert("CANOPY_GITHUB_CLIENT_SECRET".into(), "secret".into());
    world.write("empty", "");
    for (more, cause) in [
        (&[][..], "give another --listen"),
        (&["--turn", "turn:127.0.0.1:9"], "set CANOPY_TURN_SECRET"),
        (&["--turn-only"], "--turn-only leaves no path"),
        (&["--github-client-secret-file", "absent"], "cannot read absent"),
        (&["--github-client-secret-file", "empty"], "is empty"),
        (&["--certificate", "empty", "--certificate-key", "empty"], "no PEM certificate"),
    ] {
        let refusal = run(&world, more).refused();
        assert!(refusal.contains(cause), "{refusal}");
    }
    for misuse in
        [["--url", "http://example.org"], ["--url", "https://example.org/a"], ["--turn", "x"]]
    {
        assert_eq!(run(&world, &misuse).code, 2, "{misuse:?}");
    }
    assert!(!world.path(".canopy").exists());
}

#[test]
#[ignore = "needs 60 s"]
fn a_host_that_falls_silent_is_dropped_while_a_quiet_stream_is_kept_alive() {
    let relay = Relay::start(&[]);
    let (_host, began) = (Host::join(&relay, "alice", 1), std::time::Instant::now());
    let stream = Http::get(&format!("{}/signal", relay.url), &[("Cookie", &relay.cookie("alice"))]);
    let lines = stream.body.lines().map(Result::unwrap).take(30);
    let before: Vec<_> = lines.take_while(|line| !line.contains(r#""items":[]"#)).collect();
    assert!((59..75).contains(&began.elapsed().as_secs()));
    assert!(before.iter().filter(|line| line.starts_with(':')).count() >= 2, "{before:?}");
}
