//! Either of the daemon's listeners, spoken to in bare HTTP.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use serde_json::Value;
use tungstenite::{ClientRequestBuilder, HandshakeError, WebSocket};

use super::{PATIENCE, World};

#[derive(Debug)]
pub enum Door {
    Port(u16),
    Socket(PathBuf),
}

impl Door {
    pub fn both(world: &World) -> [Self; 2] {
        let port = world.status()["port"].as_u64().unwrap().try_into().unwrap();
        [Self::Port(port), Self::Socket(world.path(".canopy/daemon.sock"))]
    }

    /// Sockets of both kinds are read and written alike.
    pub fn connect(&self) -> UnixStream {
        let stream = match self {
            Self::Port(port) => {
                OwnedFd::from(TcpStream::connect(("127.0.0.1", *port)).unwrap()).into()
            }
            Self::Socket(path) => UnixStream::connect(path).unwrap(),
        };
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// Sends a request such as `GET /mcp` with these lines of headers, and no body.
    pub fn knock(&self, request: &str, headers: &str) -> (u16, String) {
        let mut stream = self.connect();
        stream.write_all(format!("{request} HTTP/1.1\r\n{headers}\r\n").as_bytes()).unwrap();
        Self::response(stream, !request.starts_with("HEAD"))
    }

    /// The status and the body. The daemon may have hung up on the rest of the request.
    pub fn response(stream: UnixStream, has_body: bool) -> (u16, String) {
        let mut stream = BufReader::new(stream);
        let lines = stream.by_ref().lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.filter(|_| has_body).map_or(0, |it| it.parse().unwrap())];
        stream.read_exact(&mut body).unwrap();
        (head[0][9..12].parse().unwrap(), String::from_utf8(body).unwrap())
    }

    /// The start of a request to `/mcp`. `framing` is the header that says how its body ends.
    pub fn begin_mcp(&self, token: &str, framing: &str) -> UnixStream {
        let mut stream = self.connect();
        let head = format!(
            "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n{framing}\r\n\
             Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n\r\n"
        );
        stream.write_all(head.as_bytes()).unwrap();
        stream
    }

    /// Sends the call of a tool, and leaves its response to be read.
    pub fn call_tool(&self, token: &str, name: &str, arguments: Value) -> UnixStream {
        let params = serde_json::json!({"name": name, "arguments": arguments});
        let body = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#);
        let mut stream = self.begin_mcp(token, &format!("Content-Length: {}", body.len()));
        // A refusal does not wait for the body.
        let _ = stream.write_all(body.as_bytes());
        stream
    }

    /// A connection that has been greeted, or the status that refused it.
    pub fn websocket(&self, token: &str) -> Result<WebSocket<UnixStream>, u16> {
        let request = ClientRequestBuilder::new("ws://localhost/sessions/ws".parse().unwrap())
            .with_header("Authorization", format!("Bearer {token}"));
        match tungstenite::client(request, self.connect()) {
            Ok((mut socket, _)) => socket.read().map(|_| Ok(socket)).unwrap(),
            Err(HandshakeError::Failure(tungstenite::Error::Http(it))) => Err(it.status().as_u16()),
            Err(other) => panic!("{other}"),
        }
    }

    /// Sends a frame that has a `req`, and gives its reply if one comes.
    pub fn request(&self, token: &str, frame: &Value) -> Option<Value> {
        let mut socket = self.websocket(token).unwrap();
        socket.send(frame.to_string().into()).unwrap();
        loop {
            let reply: Value = serde_json::from_str(socket.read().ok()?.to_text().ok()?).ok()?;
            if reply["req"] == frame["req"] {
                return Some(reply);
            }
        }
    }

    /// The frames that come until the daemon closes, and the code with which it does.
    pub fn last_words(mut socket: WebSocket<UnixStream>) -> (Vec<Value>, u16) {
        let mut frames = Vec::new();
        loop {
            match socket.read().unwrap() {
                tungstenite::Message::Close(close) => return (frames, close.unwrap().code.into()),
                frame => frames.push(serde_json::from_str(frame.to_text().unwrap()).unwrap()),
            }
        }
    }
}
