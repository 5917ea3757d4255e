//! `canopy relay`, with hosts and browsers that the tests play.

mod guests;
mod rooms;
mod serving;
mod sign_in;
mod turn;

use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::{ClientRequestBuilder, Message, WebSocket};

use crate::support::{Http, PATIENCE, Relay, Signalling};

struct Host {
    socket: WebSocket<TcpStream>,
    address: String,
}

impl Host {
    /// Its id is made of the number.
    fn join(relay: &Relay, login: &str, number: u8) -> Self {
        let stream = TcpStream::connect(relay.place()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let address = format!("ws://{}/ws/host", relay.place());
        let request = ClientRequestBuilder::new(address.parse().unwrap())
            .with_header("Authorization", format!("Bearer {}", relay.github.token_of(login)))
            .with_header("X-Canopy-Host-Id", format!("{number:016x}"))
            .with_header("X-Canopy-Host-Label", format!("caf%C3%A9-{number}"));
        let socket = tungstenite::client(request, stream).unwrap().0;
        Self { socket, address: format!("h:{number:016x}") }
    }

    fn send(&mut self, to: &str, body: Value) {
        self.socket.send(Message::text(json!({"to": to, "body": body}).to_string())).unwrap();
    }

    fn next(&mut self) -> Value {
        serde_json::from_str(self.socket.read().unwrap().to_text().unwrap()).unwrap()
    }

    /// All that comes until the relay has dealt with what was sent so far.
    fn drain(&mut self) -> Vec<Value> {
        self.send("relay", json!({"t": "ping"}));
        let pong = json!({"from": "relay", "body": {"t": "pong"}});
        std::iter::repeat_with(|| self.next()).take_while(|frame| *frame != pong).collect()
    }

    /// Such as `4000 replaced`.
    fn closed(&mut self) -> String {
        loop {
            if let Message::Close(Some(close)) = self.socket.read().unwrap() {
                return format!("{} {}", close.code, close.reason);
            }
        }
    }
}

/// How the relay refuses a host's handshake.
fn refusal_of_host(relay: &Relay, token: &str, id: &str, label: &str) -> String {
    let headers = [
        ("Authorization", &*format!("Bearer {token}")),
        ("X-Canopy-Host-Id", id),
        ("X-Canopy-Host-Label", label),
    ];
    Http::get(&format!("{}/ws/host", relay.url), &headers).refusal()
}

fn device(relay: &Relay, login: &str) -> Signalling {
    Signalling::open(&relay.url, &relay.cookie(login), "").unwrap()
}

fn closed(browser: &mut Signalling) -> String {
    let close = browser.next("closed");
    format!("{} {}", close["code"], close["reason"].as_str().unwrap())
}

/// The code of the error that this frame gets.
fn fault(browser: &mut Signalling, frame: impl ToString) -> Value {
    assert_eq!(browser.post(&frame.to_string()).status, 204);
    browser.next("error")["code"].take()
}
