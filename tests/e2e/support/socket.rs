//! A client of `/sessions/ws` over TCP that knows only JSON, as somebody else's would.

use std::collections::VecDeque;
use std::net::TcpStream;

use serde_json::Value;
use tungstenite::{ClientRequestBuilder, Message, WebSocket};

use super::{PATIENCE, World};

pub struct Socket {
    pub raw: WebSocket<TcpStream>,
    set_aside: VecDeque<Value>,
}

impl Socket {
    pub fn open(world: &World) -> Self {
        let port = world.status()["port"].as_u64().unwrap();
        let stream = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let address = format!("ws://127.0.0.1:{port}/sessions/ws").parse().unwrap();
        let bearer = format!("Bearer {}", world.read(".canopy/daemon.token"));
        let request = ClientRequestBuilder::new(address).with_header("Authorization", bearer);
        Self { raw: tungstenite::client(request, stream).unwrap().0, set_aside: VecDeque::new() }
    }

    pub fn send(&mut self, frame: Value) {
        self.raw.send(Message::text(frame.to_string())).unwrap();
    }

    /// Sends a request and gives its reply.
    pub fn call(&mut self, mut frame: Value) -> Value {
        frame["req"] = "call".into();
        self.send(frame);
        self.next_where(|frame| frame["req"] == "call")
    }

    pub fn forget_pushed(&mut self) {
        self.set_aside.clear();
    }

    /// The next frame of this type.
    pub fn next(&mut self, kind: &str) -> Value {
        self.next_where(|frame| frame["t"] == kind)
    }

    pub fn next_where(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(place) = self.set_aside.iter().position(&wanted) {
                return self.set_aside.remove(place).unwrap();
            }
            let message = self.raw.read().unwrap();
            self.set_aside.push_back(serde_json::from_str(message.to_text().unwrap()).unwrap());
        }
    }
}
