//! Pairing, offers and the data channel, through a relay that the test plays and that may lie.

mod browser;
mod channel;
mod commands;
mod graphs;
mod guests;
pub mod missions;
mod offers;
mod pairing;
mod shelf;
mod signing_in;
mod tab;

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use crate::support::{Site, Socket, World, eventually};
use browser::Browser;

const PATIENCE: Duration = Duration::from_secs(60);

/// A daemon that is signed in as `owner`, with Remote on.
struct Rig {
    world: World,
    owner: Socket,
    host_id: String,
    link: WebSocket<TcpStream>,
    links: mpsc::Receiver<WebSocket<TcpStream>>,
    /// The last `guest_allow` that has been read.
    allowed: Value,
    _github: Site,
}

impl Rig {
    fn new() -> Self {
        let (mut world, github) = (World::new(), Site::serve());
        for (login, id) in [("ada", 2), ("bob", 3)] {
            github.file(&format!("/users/{login}"), json!({"login": login, "id": id}).to_string());
        }
        world.env.insert("CANOPY_GITHUB_API".into(), github.url.clone());
        let relay = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", relay.local_addr().unwrap());
        world.canopy(&["config", "set", "remote.listen", "127.0.0.1"]).ok();
        world.canopy(&["daemon", "stop"]).ok();
        let identity = json!({"token": "gho_test", "login": "owner", "id": 1});
        world.write(".canopy/remote/github.json", &identity.to_string());
        let (linked, links) = mpsc::channel();
        std::thread::spawn(move || relay.incoming().flatten().for_each(|it| accept(it, &linked)));
        world.canopy(&["config", "set", "remote.relay_url", &url]).ok();
        world.canopy(&["config", "set", "remote.enabled", "true"]).ok();
        let (link, mut owner) = (links.recv_timeout(PATIENCE).unwrap(), Socket::open(&world));
        let host_id = text(&owner.call(json!({"t": "remote_status"}))["host_id"]);
        Self { world, owner, host_id, link, links, allowed: Value::Null, _github: github }
    }

    fn restart(&mut self) {
        self.world.canopy(&["daemon", "restart"]).ok();
        self.link = self.links.recv_timeout(PATIENCE).unwrap();
        self.owner = Socket::open(&self.world);
    }

    /// A request of the owner's that must work.
    fn ask(&mut self, frame: Value) -> Value {
        let reply = self.owner.call(frame);
        assert_ne!(reply["t"], "error", "{reply}");
        reply
    }

    fn status(&mut self) -> Value {
        self.ask(json!({"t": "remote_status"}))
    }

    fn code(&mut self, login: Option<&str>) -> String {
        text(&self.ask(json!({"t": "remote_pair", "login": login}))["code"])
    }

    fn forward(&mut self, from: &Browser, body: Value) {
        let (login, uid) = &from.signed_in_as;
        let frame = json!({"from": from.address, "login": login, "uid": uid, "body": body});
        self.link.send(Message::text(frame.to_string())).unwrap();
    }

    /// Forwards a body, and gives the host's answer to it.
    fn exchange(&mut self, from: &Browser, body: Value) -> Value {
        self.forward(from, body);
        loop {
            let frame = self.read();
            if frame["to"] == from.address && frame["body"]["t"] != "ice" {
                return frame["body"].clone();
            }
        }
    }

    fn read(&mut self) -> Value {
        let Message::Text(text) = self.link.read().unwrap() else { return Value::Null };
        let frame: Value = serde_json::from_str(&text).unwrap();
        if frame["to"] == "room" {
            self.allowed = frame["body"].clone();
        }
        frame
    }

    fn await_allowed(&mut self, holds: impl Fn(&Value) -> bool) {
        while !holds(&self.allowed) {
            self.read();
        }
    }

    fn paired(&mut self, login: Option<&str>) -> Browser {
        let (mut browser, code) = (Browser::new(), self.code(login));
        assert_eq!(browser.pair(self, &code), "pair_ok");
        browser
    }

    fn await_connected(&mut self, count: usize) {
        eventually(|| {
            let devices = self.status()["devices"].as_array().unwrap().clone();
            let connected = devices.iter().filter(|it| it["connected"] == true).count();
            (connected == count).then_some(()).ok_or(format!("{devices:?}"))
        });
    }
}

/// It has no TURN servers to give.
fn accept(mut stream: TcpStream, linked: &mpsc::Sender<WebSocket<TcpStream>>) {
    let mut head = [0; 4096];
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    if stream.peek(&mut head).is_ok() && head.starts_with(b"GET /ws/host") {
        let _ = linked.send(tungstenite::accept(stream).unwrap());
    } else if stream.read(&mut head).is_ok() {
        let _ =
            stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{\"iceServers\":[]}");
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).into()
}

/// The reason of a refusal, or else the body's type.
fn outcome(body: &Value) -> String {
    text(body.get("reason").or(body.get("code")).unwrap_or(&body["t"]))
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
