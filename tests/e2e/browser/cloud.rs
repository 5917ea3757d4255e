//! Cloud mode, bound to loopback.

use std::net::TcpListener;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::cockpit_door::visit;
use super::mirror::{Curl, Headers};
use super::shop::Shop;
use super::support::{add_chromium, assert_has};
use crate::support::{Socket, World, send_signal, wait_until};

const HOST: &str = "canopy.example";
const TOKEN: &str = "a-token-that-is-long-enough";
const SECRET: &str = "what-only-the-proxy-knows";
const SIGN_ON: Headers = &[
    ("CANOPY_PUBLIC_HOST", "canopy.example, People.example"),
    ("CANOPY_SSO_HOST", "people.example"),
    ("CANOPY_SSO_SECRET", SECRET),
];

/// Also gives a client that has the right Host and no token.
pub fn configured(variables: Headers) -> (World, Curl) {
    let (mut world, free) = (World::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = free.local_addr().unwrap();
    let bind = address.to_string();
    let usual = [("CANOPY_BIND", &*bind), ("CANOPY_PUBLIC_HOST", HOST), ("CANOPY_TOKEN", TOKEN)];
    world.env.extend(usual.iter().chain(variables).map(|&(name, it)| (name.into(), it.into())));
    (world, Curl::to(address.port().into()).with(&[("Host", HOST)]))
}

fn started(variables: Headers) -> (World, Curl) {
    let (world, stranger) = configured(variables);
    world.canopy(&["daemon", "start"]).ok();
    (world, stranger)
}

fn mcp(agent: &Curl, method: &str, params: Value) -> Value {
    let kinds =
        [("Content-Type", "application/json"), ("Accept", "application/json, text/event-stream")];
    agent
        .with(&kinds)
        .post("/mcp", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}

#[test]
fn an_unsafe_or_unreadable_setting_keeps_it_from_starting() {
    for (name, value, words) in [
        ("CANOPY_NO_AUTH", "1", "always needs a token"),
        ("CANOPY_TOKEN", "short", "CANOPY_TOKEN needs at least 24"),
        ("CANOPY_SSO_SECRET", "short", "CANOPY_SSO_SECRET needs at least 24"),
        ("CANOPY_BIND", "everywhere", "CANOPY_BIND is `everywhere`"),
        ("CANOPY_PUBLIC_HOST", "https://canopy.example", "give a bare name"),
        ("CANOPY_SSO_HOST", "third.example", "add it to CANOPY_PUBLIC_HOST"),
        ("CANOPY_SSO_HEADER", "who is it", "must be the name of a header"),
        ("CANOPY_MCP_ORIGIN", "canopy.example", "must be an origin"),
    ] {
        let (world, _) = configured(&[SIGN_ON, &[(name, value)]].concat());
        assert_has(world.canopy(&["daemon", "start"]).refused(), words);
    }
    let (mut world, stranger) = started(&[]);
    world.canopy(&["daemon", "stop"]).ok();
    let taken = TcpListener::bind(format!("127.0.0.1:{}", stranger.port)).unwrap();
    assert_has(world.canopy(&["daemon", "start"]).refused(), "which CANOPY_BIND gives");
    drop(taken);
    world.env.insert("CANOPY_TOKEN".into(), world.read(".canopy/daemon.token"));
    assert_has(world.canopy(&["daemon", "start"]).refused(), "is daemon.token");
}

#[test]
fn it_takes_only_its_own_token_under_its_own_names() {
    let (world, stranger) = started(&[]);
    let agent = stranger.bearing(TOKEN);
    assert_eq!(agent.get("/status")["cockpit"], "https://canopy.example/");
    assert_eq!(stranger.status("GET /"), 200);
    for request in ["GET /status", "POST /mcp", "GET /ws", "GET /elsewhere"] {
        assert_eq!(stranger.status(request), 401);
        assert_eq!(stranger.bearing(&world.read(".canopy/daemon.token")).status(request), 401);
        assert_eq!(agent.with(&[("Origin", "http://canopy.example")]).status(request), 403);
    }
    for host in ["localhost", "127.0.0.1", "canopy.example.net", "sub.canopy.example"] {
        for request in ["GET /", "GET /app/cockpit/main.js", "GET /status", "POST /mcp"] {
            assert_eq!(
                agent.with(&[("Host", host)]).send(request, "").refusal(),
                "403 forbidden_host"
            );
        }
    }
    assert_eq!(agent.with(&[("Host", "Canopy.example:8443")]).status("GET /status"), 200);
    assert_eq!(Curl::stranger(&world).bearing(TOKEN).status("GET /status"), 401);

    send_signal(world.status()["pid"].as_u64().unwrap(), Signal::KILL);
    wait_until("another daemon", || world.status()["running"] == true);
    assert_eq!(agent.status("GET /status"), 200);
}

#[test]
fn it_serves_the_lane_alone_and_not_the_hosts_files_or_shelf() {
    let (_world, stranger) = started(&[]);
    let agent = stranger.bearing(TOKEN);
    for path in ["/sessions/ws", "/canopy/openapi.json", "/canopy/threads", "/ext"] {
        assert_eq!(agent.status(&format!("GET {path}")), 404, "{path}");
    }
    let listed = mcp(&agent, "tools/list", json!({}))["result"]["tools"].take();
    let names: Vec<_> =
        listed.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect();
    let others: Vec<_> = names.iter().filter(|name| !name.starts_with("browser_")).collect();
    assert_eq!((names.len(), others), (17, vec![&"session_end", &"session_start"]));
    let call =
        |name, arguments| mcp(&agent, "tools/call", json!({"name": name, "arguments": arguments}));
    assert_eq!(call("browser_tabs", json!({}))["result"]["structuredContent"], json!({"tabs": []}));
    for name in ["session_launch", "graph_list", "graph", "browser_control", "browser_use_site"] {
        assert_has(call(name, json!({}))["error"].take(), "there is no tool");
    }
    let upload = json!({"tab": "t1", "action": "upload", "ref": "1", "files": "/etc/hostname"});
    assert_has(call("browser_act", upload.clone()), "the host's files cannot be uploaded");
    agent.expect(403, "POST /tabs/t1/act", upload);
    assert_has(call("browser_screenshot", json!({"tab": "t1", "caption": 7})), "the host's shelf");
    assert_eq!(agent.status("GET /tabs/t1/screenshot?caption=look"), 403);

    let bearer = format!("Bearer {TOKEN}");
    let mut socket =
        Socket::dial(agent.port, "ws://canopy.example/ws", &[("Authorization", &bearer)]).unwrap();
    assert_eq!(socket.call(json!({"t": "spawn"}))["code"], "forbidden");
}

#[test]
fn its_cookie_is_secure_and_of_no_use_on_the_daemons_own_port() {
    let (world, stranger) = started(&[("CANOPY_MCP_ORIGIN", "https://agents.example/")]);
    let link = world.canopy(&["browser", "cockpit"]).ok();
    assert!(link.starts_with("https://canopy.example/?token="), "{link}");
    assert_eq!(stranger.status(&visit(&link)), 303);
    let answer = stranger.send(&format!("GET /?token={TOKEN}"), "");
    assert_eq!((answer.status, &*answer.header("location")), (303, "/"));
    assert_has(answer.header("set-cookie"), "; HttpOnly; SameSite=Strict; Secure;");
    let cookie = answer.cookie("canopy_cockpit");
    assert!(!cookie.contains(TOKEN));
    let headers = [("Cookie", &*cookie), ("Origin", "https://canopy.example")];
    let mut socket = Socket::dial(stranger.port, "ws://canopy.example/ws", &headers).unwrap();
    assert_eq!(socket.next("hello")["mcp_origin"], "https://agents.example");
    let local = [headers[0], ("Origin", "http://localhost")];
    assert_eq!(
        Socket::dial(Curl::stranger(&world).port, "ws://localhost/ws", &local).err(),
        Some(401)
    );
}

#[test]
fn sign_on_needs_its_host_an_identity_the_secret_and_for_a_write_the_origin() {
    let (_world, stranger) = started(SIGN_ON);
    let proxied = [("X-Auth-Request-Email", "ada@people.example"), ("X-Canopy-SSO-Secret", SECRET)];
    let person = stranger.with(&[("Host", "people.example")]).with(&proxied);
    assert_eq!(person.get("/status")["cockpit"], "https://people.example/");
    for (header, status) in [
        (("Authorization", "Bearer of-the-proxy"), 200),
        (("Host", HOST), 401),
        (("X-Auth-Request-Email", ""), 401),
        (("X-Canopy-SSO-Secret", &SECRET[1..]), 401),
        (("X-Canopy-SSO-Secret", ""), 401),
        (("Sec-Fetch-Site", "cross-site"), 403),
    ] {
        assert_eq!(person.with(&[header]).status("GET /status"), status, "{header:?}");
    }
    let write = "POST /sessions/start?name=one";
    assert_eq!(person.status(write), 403);
    for (origin, status, refusal) in
        [("https://people.example", 201, None), ("https://page.example", 403, Some(403))]
    {
        assert_eq!(person.with(&[("Origin", origin)]).status(write), status);
        let headers = [proxied[0], proxied[1], ("Origin", origin)];
        assert_eq!(Socket::dial(person.port, "ws://people.example/ws", &headers).err(), refusal);
    }

    let (_world, stranger) = started(&[SIGN_ON, &[("CANOPY_SSO_HEADER", "X-User")]].concat());
    let person = stranger.with(&[("Host", "people.example")]).with(&proxied);
    assert_eq!(person.status("GET /status"), 401);
    assert_eq!(person.with(&[("X-User", "ada")]).status("GET /status"), 200);

    let (world, stranger) = started(&SIGN_ON[..2]);
    let person = stranger.with(&[("Host", "people.example")]).with(&proxied);
    assert_eq!(person.status("GET /status"), 401);
    assert_eq!(person.with(&[("X-Canopy-SSO-Secret", "")]).status("GET /status"), 401);
    assert_has(world.canopy(&["daemon", "logs"]).ok(), "ignored without CANOPY_SSO_SECRET");
}

#[test]
fn its_secrets_reach_nothing_that_the_daemon_launches() {
    let (world, stranger) = started(SIGN_ON);
    let note = |name| format!("env > \"$HOME/{name}.env\"; echo noted");
    world.add_script("chromium", &note("browser"));
    stranger.bearing(TOKEN).send("POST /tabs?url=http://shop.example", "");
    world.session("from the command line", &format!("{}; cat", note("pane")));
    world.await_text("from the command line", "noted");
    for name in ["browser", "pane"] {
        let env = world.read(format!("{name}.env"));
        assert!(env.contains("HOME=") && !env.contains(TOKEN) && !env.contains(SECRET), "{env}");
    }
    assert!(!world.canopy(&["daemon", "logs"]).ok().contains(TOKEN));
}

#[test]
fn the_images_command_mints_a_token_in_its_volume_and_ends_on_term() {
    let lines = |word| {
        include_str!("../../../Dockerfile").lines().filter_map(move |it| it.strip_prefix(word))
    };
    let command = |word| serde_json::from_str::<Vec<&str>>(lines(word).next().unwrap()).unwrap();
    // As compose passes what is not set.
    let (mut world, stranger) = configured(&[("CANOPY_TOKEN", ""), ("CANOPY_SSO_HOST", "")]);
    for (name, value) in lines("ENV ").filter_map(|line| line.split_once('=')) {
        let value = value.replace("0.0.0.0", &format!("127.0.0.1:{}", stranger.port));
        world.env.insert(name.into(), value.replace("/data", world.path("data").to_str().unwrap()));
    }
    let mut tokens = Vec::new();
    for _ in 0..2 {
        let mut container = world.command(&command("CMD ")[1..]);
        let mut container = container.stderr(std::process::Stdio::null()).spawn().unwrap();
        wait_until("its health", || world.canopy(&command("HEALTHCHECK CMD ")[1..]).code == 0);
        tokens.push(world.read("data/token"));
        assert_eq!(stranger.bearing(&tokens[0]).status("GET /status"), 200);
        send_signal(container.id().into(), Signal::TERM);
        assert!(container.wait().unwrap().success());
    }
    assert!(tokens[0] == tokens[1] && tokens[0] != world.read("data/daemon.token"));
    assert!(!world.path(".canopy").exists());
}

#[test]
#[ignore = "needs Chromium"]
fn sessions_share_a_login_unless_they_are_isolated() {
    let shop = Shop::serve();
    for (isolates, seen_by_bob) in [("0", "/account"), ("1", "/login")] {
        let (world, stranger) = configured(&[("CANOPY_ISOLATE_SESSIONS", isolates)]);
        add_chromium(&world);
        world.canopy(&["daemon", "start"]).ok();
        let [ada, bob] =
            ["ada", "bob"].map(|it| stranger.bearing(TOKEN).with(&[("X-Canopy-Session", it)]));
        let open = |agent: &Curl| {
            agent.expect(201, "POST /tabs", json!({"url": shop.public_url("/account")}))
        };
        assert_eq!(open(&ada)["url"], shop.public_url("/login"));
        let script = "localStorage.note = 'ada was here'; \
                      await fetch('/login', {method: 'POST', body: 'user=ada&secret=hunter2+%26+co'})";
        ada.post("/tabs/t1/eval", json!({"script": script}));
        assert_eq!(open(&ada)["url"], shop.public_url("/account"));
        assert_eq!(open(&bob)["url"], shop.public_url(seen_by_bob));
        let note = bob.post("/tabs/t3/eval", json!({"script": "'note' in localStorage"}));
        assert_eq!(note["value"], isolates == "0");
        assert_eq!(bob.status("GET /tabs/t1/snapshot"), 404);
    }
}
