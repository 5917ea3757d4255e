//! The pairing of the extension, and those who would pass for either side of it.

use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;

use ring::hmac;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tungstenite::{ClientRequestBuilder, HandshakeError, WebSocket};

use super::extension_support::{EverydayBrowser, await_transport};
use super::hands::Hands;
use super::support::{MAPPED, Rig, assert_has};
use crate::support::{Door, PATIENCE, World, eventually};

const EXTENSION: &str = "chrome-extension://abcdefghijklmnop";

fn dial(world: &World, host: &str, origin: &str) -> Result<WebSocket<UnixStream>, u16> {
    let request = ClientRequestBuilder::new(format!("ws://{host}/ext").parse().unwrap());
    let request = if origin.is_empty() { request } else { request.with_header("Origin", origin) };
    match tungstenite::client(request, Door::both(world)[0].connect()) {
        Ok((socket, _)) => Ok(socket),
        Err(HandshakeError::Failure(tungstenite::Error::Http(it))) => Err(it.status().as_u16()),
        Err(other) => panic!("{other}"),
    }
}

/// Null once the other side has hung up.
fn hear(socket: &mut WebSocket<impl std::io::Read + Write>) -> Value {
    match socket.read() {
        Err(tungstenite::Error::Io(it)) if it.kind() == std::io::ErrorKind::WouldBlock => {
            panic!("it neither spoke nor hung up")
        }
        heard => heard
            .ok()
            .and_then(|it| serde_json::from_slice(&it.into_data()).ok())
            .unwrap_or_default(),
    }
}

fn proof(secret: &str, claim: &str) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA256, &hex::decode(secret).unwrap());
    hex::encode(hmac::sign(&key, format!("canopy {claim}").as_bytes()))
}

#[track_caller]
fn await_status(options: &mut Hands, words: &str) {
    eventually(|| {
        let text = options.eval("document.body.innerText").to_string();
        if text.contains(words) { Ok(()) } else { Err(text) }
    });
}

#[test]
fn pair_writes_the_extension_and_keeps_its_code_until_a_reset() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let code = |more: &[&str]| {
        world.canopy(&[&["browser", "pair", "--json"], more].concat()).json()["code"].take()
    };
    let (steps, first) = (world.canopy(&["browser", "pair"]).ok(), code(&[]));
    assert_has(steps.as_str(), first.as_str().unwrap());
    assert_has(steps, world.path(".canopy/browser/extension").to_str().unwrap());
    assert_has(world.read(".canopy/browser/extension/manifest.json"), "worker.js");
    let secret = world.path(".canopy/browser/extension.secret");
    assert_eq!(secret.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    world.canopy(&["daemon", "restart"]).ok();
    assert_eq!(code(&[]), first);
    assert_ne!(code(&["--reset"]), first);

    let token = world.read(".canopy/daemon.token");
    let by_an_agent = Door::both(&world)[0].call_tool(&token, "browser_pair", json!({}));
    let reply = Door::response(by_an_agent, true).1;
    assert!(reply.contains("browser_pair") && !reply.contains("folder"), "{reply}");
}

#[test]
fn the_daemon_takes_only_a_fresh_proof_by_the_extension_for_its_own_port() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let port = world.status()["port"].as_u64().unwrap();
    let attempt = |prove: &dyn Fn(&str) -> String| {
        let mut socket = dial(&world, "127.0.0.1", EXTENSION).unwrap();
        let nonce = hear(&mut socket)["nonce"].as_str().unwrap().to_owned();
        socket.send(json!({"nonce": "mine", "proof": prove(&nonce)}).to_string().into()).unwrap();
        (hear(&mut socket), nonce, socket)
    };
    let by = |secret: &str, maker: &str, port: u64| {
        attempt(&|nonce| proof(secret, &format!("{maker} {port} {nonce} mine")))
    };
    let mismatch = json!({"refused": "mismatch"});
    assert_eq!(by("", "extension", port).0, mismatch);
    assert!(!world.path(".canopy/browser").exists());

    world.canopy(&["browser", "pair"]).ok();
    let secret = world.read(".canopy/browser/extension.secret");
    assert_eq!(by(&"00".repeat(16), "extension", port).0, mismatch);
    assert_eq!(by(&secret, "daemon", port).0, mismatch);
    assert_eq!(by(&secret, "extension", port + 1).0, mismatch);
    let (welcome, nonce, mut socket) = by(&secret, "extension", port);
    assert_eq!(welcome["proof"], proof(&secret, &format!("daemon {port} {nonce} mine")));
    assert_eq!(hear(&mut socket)["method"], "Browser.getVersion");
    assert_eq!(attempt(&|_| proof(&secret, &format!("extension {port} {nonce} mine"))).0, mismatch);
    assert_eq!(by(&secret, "extension", port).0, json!({"refused": "busy"}));

    world.canopy(&["browser", "pair", "--reset"]).ok();
    assert_eq!(hear(&mut socket), Value::Null);
    assert_eq!(by(&secret, "extension", port).0, mismatch);
}

#[test]
fn a_stranger_at_the_extensions_door_is_turned_away() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    world.canopy(&["browser", "pair"]).ok();
    for (host, origin) in [
        ("127.0.0.1", ""),
        ("127.0.0.1", "null"),
        ("127.0.0.1", "http://127.0.0.1"),
        ("shop.example", EXTENSION),
    ] {
        assert_eq!(dial(&world, host, origin).err(), Some(403), "{host} from {origin}");
    }
    let large = json!({"nonce": "n".repeat(70_000), "proof": ""}).to_string();
    for message in [Some(large), Some("{}".into()), None] {
        let mut socket = dial(&world, "localhost", EXTENSION).unwrap();
        assert_eq!(hear(&mut socket)["version"], 1);
        let _ = message.map(|message| socket.send(message.into()));
        assert_eq!(hear(&mut socket), Value::Null);
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_web_page_cannot_dial_the_extensions_door() {
    let rig = Rig::paired();
    let dialling = format!(
        "new Promise((tell) => {{
            const socket = new WebSocket('ws://127.0.0.1:{}/ext');
            socket.onopen = socket.onerror = (event) => tell(event.type);
        }})",
        rig.world.status()["port"]
    );
    assert_eq!(rig.browser().open(&rig.shop.url("/guarded")).eval(&dialling), "error");
    assert_eq!(rig.browser().options().eval(&dialling), "open");
}

#[test]
#[ignore = "needs Chromium"]
fn the_code_works_as_people_paste_it_and_no_other_does() {
    let world = World::new();
    let (browser, code) = EverydayBrowser::with_extension(&world, &[MAPPED.into()]);
    let (alarms, badge) = ("chrome.alarms.getAll()", "chrome.action.getBadgeText({})");
    let mut options = browser.options();
    options.await_value(badge, "pair");
    for part in [&code[5..], &code[..code.len() - 1], "hello"] {
        options.eval("fault.textContent = ''");
        await_status(&mut browser.paste(part), "not a whole code");
    }
    for pasted in [
        format!("  {}\r\n", code.to_lowercase()),
        code.replace('-', " \n"),
        format!("“{}”", code.replace('-', "\u{2011}")),
        world.canopy(&["browser", "pair"]).ok(),
    ] {
        await_status(&mut browser.paste(&pasted), "Connected to Canopy");
        await_transport(&world, "extension");
        options.await_value(badge, "on");
        options.click_on("Unpair");
        await_transport(&world, Value::Null);
        options.await_value(alarms, json!([]));
    }

    browser.paste(&code);
    await_transport(&world, "extension");
    let fresh = world.canopy(&["browser", "pair", "--reset"]).ok();
    await_status(&mut options, "has another secret");
    options.await_value(badge, "!");
    await_transport(&world, Value::Null);
    browser.paste(&fresh);
    await_transport(&world, "extension");
}

#[test]
#[ignore = "needs Chromium"]
fn the_extension_obeys_no_daemon_that_lacks_the_secret() {
    let world = World::new();
    let (browser, _) = EverydayBrowser::with_extension(&world, &[MAPPED.into()]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, secret) = (listener.local_addr().unwrap().port(), "5a".repeat(16));
    let code = format!("{port:04x}{secret}");
    let check = hex::encode(&Sha256::digest(hex::decode(&code).unwrap())[..4]);
    let mut options = browser.paste(&format!("{code}{check}"));
    // Gives the reply to a command that is sent right behind the proof.
    let pose = |prove: &dyn Fn(&Value, &str) -> Value| {
        let stream = listener.accept().unwrap().0;
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut socket = tungstenite::accept(stream).unwrap();
        socket.send(json!({"version": 1, "nonce": "n"}).to_string().into()).unwrap();
        let answer = hear(&mut socket);
        assert!(!answer.to_string().contains(&secret));
        let claim = format!("daemon {port} n {}", answer["nonce"].as_str().unwrap());
        let welcome = json!({"proof": prove(&answer, &claim), "link": "l"});
        for message in [welcome, json!({"id": 1, "method": "Target.getTargets"})] {
            let _ = socket.send(message.to_string().into());
        }
        hear(&mut socket)
    };
    assert_eq!(pose(&|_, claim| proof(&"00".repeat(16), claim).into()), Value::Null);
    await_status(&mut options, "is not your Canopy");
    assert_eq!(pose(&|answer, _| answer["proof"].clone()), Value::Null);
    assert_eq!(pose(&|_, _| Value::Null), Value::Null);
    assert_has(pose(&|_, claim| proof(&secret, claim).into()), "does not offer Target.getTargets");
}
