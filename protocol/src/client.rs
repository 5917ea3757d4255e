//! A client's connection to the daemon. It needs no async runtime, so commands start fast.

use std::any::Any;
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use tungstenite::client::IntoClientRequest;
use tungstenite::handshake::client::generate_request;
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{ClientRequestBuilder, Message, WebSocket};

use crate::daemon::Hello;
use crate::frame::{self, Incoming, Request};
use crate::skew::Reader;
use crate::{Error, Event, MAX_FRAME_BYTES, Operation};

/// The socket accepts while the daemon restarts, so a handshake may have to wait for one.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("daemon not reachable")]
    Unreachable,
    #[error("the daemon does not accept this token; a launched process's token ends with it")]
    Unauthorized,
    #[error("the daemon sent a frame that this client cannot read: {0}")]
    Garbled(String),
    #[error(transparent)]
    Refused(#[from] Error),
}

pub struct Connection {
    socket: WebSocket<UnixStream>,
    hello: Hello,
    reader: Reader,
    /// What arrived while `call` waited for its own reply.
    set_aside: VecDeque<Incoming>,
    last_req: u64,
    /// Whatever carries the bytes to a daemon on another machine.
    _carrier: Box<dyn Any + Send + Sync>,
}

impl Connection {
    pub fn open(socket: &Path, token: &str) -> Result<Self, ClientError> {
        Self::over(admitted(socket, token)?, ())
    }

    /// Over a stream that leads to a `tunnel`. `carrier` is dropped with the connection.
    pub fn over(stream: UnixStream, carrier: impl Any + Send + Sync) -> Result<Self, ClientError> {
        stream.set_read_timeout(Some(HANDSHAKE_TIMEOUT)).map_err(unreachable)?;
        let limits = WebSocketConfig::default()
            // The buffer is zeroed before each read, which a key's echo would pay for.
            .read_buffer_size(16 << 10)
            .max_frame_size(Some(MAX_FRAME_BYTES))
            .max_message_size(Some(MAX_FRAME_BYTES));
        let mut connection = Self {
            socket: WebSocket::from_raw_socket(stream, Role::Client, Some(limits)),
            hello: Hello::default(),
            reader: Reader::default(),
            set_aside: VecDeque::new(),
            last_req: 0,
            _carrier: Box::new(carrier),
        };
        let Some(Incoming::Event(Event::Hello(hello))) = connection.read()? else {
            return Err(ClientError::Unreachable);
        };
        connection.hello = hello;
        connection.socket.get_ref().set_read_timeout(None).map_err(unreachable)?;
        Ok(connection)
    }

    pub fn hello(&self) -> &Hello {
        &self.hello
    }

    /// Sends a request and blocks until its reply. Other frames are kept for `receive`.
    pub fn call<O: Operation>(&mut self, operation: &O) -> Result<O::Reply, ClientError> {
        let sent = self.ask(Request::new(operation)?)?;
        loop {
            match self.read()?.ok_or(ClientError::Unreachable)? {
                Incoming::Reply { req, result } if req == sent => {
                    return frame::decode(O::DECLARATION.reply, result?)
                        .map_err(|error| ClientError::Garbled(self.hello.explain(&error.message)));
                }
                other => self.set_aside.push_back(other),
            }
        }
    }

    /// Sends a request and gives the `req` that its reply will carry.
    pub fn ask(&mut self, request: Request) -> Result<String, ClientError> {
        self.last_req += 1;
        let req = self.last_req.to_string();
        self.write(frame::encode(&request.name, Some(&req), request.fields))?;
        Ok(req)
    }

    /// Sends a request that gets no reply. If it fails, an `Event::Error` arrives.
    pub fn tell(&mut self, request: Request) -> Result<(), ClientError> {
        self.write(frame::encode(&request.name, None, request.fields))
    }

    /// The next frame. `None` means that a non-blocking connection has none yet.
    pub fn receive(&mut self) -> Result<Option<Incoming>, ClientError> {
        match self.set_aside.pop_front() {
            Some(incoming) => Ok(Some(incoming)),
            None => self.read(),
        }
    }

    /// Drops the frames that came while `call` was waiting for its replies.
    pub fn discard_set_aside(&mut self) {
        self.set_aside.clear();
    }

    /// For an event loop: sends are buffered from now on, and `call` must not be used.
    pub fn set_nonblocking(&self) -> Result<(), ClientError> {
        self.socket.get_ref().set_nonblocking(true).map_err(unreachable)
    }

    /// Writes what is buffered. `false` means that the socket must become writable first.
    pub fn flush(&mut self) -> Result<bool, ClientError> {
        Ok(unless_blocked(self.socket.flush())?.is_some())
    }

    fn write(&mut self, text: String) -> Result<(), ClientError> {
        if text.len() > MAX_FRAME_BYTES {
            let limit = MAX_FRAME_BYTES >> 20;
            return Err(Error::too_large(format!("a request may hold {limit} MiB at most")).into());
        }
        unless_blocked(self.socket.send(Message::text(text))).map(drop)
    }

    fn read(&mut self) -> Result<Option<Incoming>, ClientError> {
        loop {
            match unless_blocked(self.socket.read())? {
                None => return Ok(None),
                Some(Message::Text(text)) => return Ok(Some(self.reader.read(&text, &self.hello))),
                Some(_) => {}
            }
        }
    }
}

impl AsFd for Connection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.get_ref().as_fd()
    }
}

/// A stream to the daemon for a client that is elsewhere and so never sees the token. `first` is
/// sent in that client's name.
pub fn tunnel(socket: &Path, token: &str, first: Request) -> Result<UnixStream, ClientError> {
    let stream = admitted(socket, token)?;
    stream.set_read_timeout(None).map_err(unreachable)?;
    let first = Message::text(frame::encode(&first.name, None, first.fields));
    unless_blocked(WebSocket::from_raw_socket(&stream, Role::Client, None).send(first))?;
    Ok(stream)
}

/// Shakes hands, and reads no byte of the frames that follow.
fn admitted(socket: &Path, token: &str) -> Result<UnixStream, ClientError> {
    let mut stream = UnixStream::connect(socket).map_err(unreachable)?;
    stream.set_read_timeout(Some(HANDSHAKE_TIMEOUT)).map_err(unreachable)?;
    let address = tungstenite::http::Uri::from_static("ws://localhost/sessions/ws");
    let request = ClientRequestBuilder::new(address)
        .with_header("Authorization", format!("Bearer {token}"))
        .into_client_request();
    let (request, _) = request.and_then(generate_request).or(Err(ClientError::Unauthorized))?;
    stream.write_all(&request).map_err(unreachable)?;
    let (mut response, mut byte) = (Vec::new(), [0]);
    while !response.ends_with(b"\r\n\r\n") {
        stream.read_exact(&mut byte).map_err(unreachable)?;
        response.extend(byte);
    }
    match response.split(|byte| *byte == b' ').nth(1) {
        Some(b"101") => Ok(stream),
        Some(b"401") => Err(ClientError::Unauthorized),
        _ => Err(ClientError::Unreachable),
    }
}

fn unreachable(_: io::Error) -> ClientError {
    ClientError::Unreachable
}

fn unless_blocked<T>(result: tungstenite::Result<T>) -> Result<Option<T>, ClientError> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(tungstenite::Error::Io(error)) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
        Err(_) => Err(ClientError::Unreachable),
    }
}
