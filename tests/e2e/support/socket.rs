//! A client of `/sessions/ws` over TCP that knows only JSON, as somebody else's would.

use std::collections::VecDeque;
use std::net::TcpStream;

use serde_json::Value;
use tungstenite::{ClientRequestBuilder, HandshakeError, Message, WebSocket};

use super::{PATIENCE, World};

pub struct Socket {
    pub raw: WebSocket<TcpStream>,
    set_aside: VecDeque<Value>,
}

impl Socket {
    pub fn open(world: &World) -> Self {
        let port = world.status()["port"].as_u64().unwrap();
        let bearer = format!("Bearer {}", world.read(".canopy/daemon.token"));
        Self::dial(port, "ws://127.0.0.1/sessions/ws", &[("Authorization", &bearer)]).unwrap()
    }

    /// Asks this port of loopback for `address`, whatever host that names. An error is a status.
    pub fn dial(port: u64, address: &str, headers: &[(&str, &str)]) -> Result<Self, u16> {
        let stream = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let request = ClientRequestBuilder::new(address.parse().unwrap());
        let request =
            headers.iter().fold(request, |it, (name, value)| it.with_header(*name, *value));
        match tungstenite::client(request, stream) {
            Ok((raw, _)) => Ok(Self { raw, set_aside: VecDeque::new() }),
            Err(HandshakeError::Failure(tungstenite::Error::Http(it))) => Err(it.status().as_u16()),
            Err(other) => panic!("{other}"),
        }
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

    /// The types of the frames that have come and that nothing has taken.
    pub fn passed_over(&self) -> Vec<&str> {
        self.set_aside.iter().filter_map(|frame| frame["t"].as_str()).collect()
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
