//! A line to Canopy on a server. It carries lines of JSON, until it is given over to raw bytes.

use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use canopy_protocol::MAX_FRAME_BYTES;
use canopy_protocol::client::{ClientError, Connection};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::client::{Client, Shown};
use super::invocation::Invocation;
use super::{Prompts, Server, Unreachable};

/// The far end's first line on both of its outputs. What comes before it is a login's noise.
pub const GREETING: &str = "--canopy-over-ssh--";

/// A login that takes longer may be waiting for a touch of a key or a visit to a page, and says so.
const QUIET_LOGIN: Duration = Duration::from_secs(2);
/// For a login that nobody watches.
const LONGEST_LOGIN: Duration = Duration::from_secs(60);
const FAREWELL: Duration = Duration::from_secs(1);

pub struct Channel {
    stream: BufReader<UnixStream>,
    client: Arc<Client>,
}

impl Channel {
    /// When this fails, nothing has been asked of the server.
    pub fn open(server: &Server, prompts: Prompts) -> Result<Self, Unreachable> {
        let (client, stream) = Client::start(Invocation::of(server, prompts)?)
            .map_err(|cause| Unreachable::without_ssh(server, &cause))?;
        let mut channel = Self { stream: BufReader::new(stream), client };
        match channel.await_greeting(server, prompts) {
            Ok(()) => Ok(channel),
            Err(_) => Err(Unreachable::from_words(server, &channel.client.last_words())),
        }
    }

    fn await_greeting(&mut self, server: &Server, prompts: Prompts) -> io::Result<()> {
        writeln!(self.stream.get_ref(), "{}", server.canopy.as_deref().unwrap_or_default())?;
        self.set_patience(Some(QUIET_LOGIN))?;
        let (began, greeting) = (Instant::now(), format!("{GREETING}\n"));
        let mut heard = Vec::new();
        while !heard.ends_with(greeting.as_bytes()) {
            heard.drain(..heard.len().saturating_sub(greeting.len()));
            match self.stream.by_ref().take(4096).read_until(b'\n', &mut heard) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Err(cause) if cause.kind() != io::ErrorKind::WouldBlock => return Err(cause),
                _ if prompts == Prompts::Never && began.elapsed() > LONGEST_LOGIN => {
                    return Err(io::ErrorKind::TimedOut.into());
                }
                Err(_) if prompts == Prompts::Allowed && io::stderr().is_terminal() => {
                    self.client.show(Shown::All);
                }
                _ => {}
            }
        }
        self.client.show(Shown::Nothing);
        self.set_patience(None)
    }

    /// Passes on what `ssh` and the far end write to standard error from now on.
    pub fn show_errors(&self) {
        self.client.show(Shown::AfterGreeting);
    }

    /// After this long a silence, `receive` gives up.
    pub fn set_patience(&self, patience: Option<Duration>) -> io::Result<()> {
        self.stream.get_ref().set_read_timeout(patience)
    }

    pub fn send(&self, message: &impl Serialize) -> io::Result<()> {
        write_message(self.stream.get_ref(), message)
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        read_message(&mut self.stream)
    }

    /// Waits for the next message, and leaves it to be received.
    pub fn has_more(&mut self) -> bool {
        self.stream.fill_buf().is_ok_and(|bytes| !bytes.is_empty())
    }

    /// For when the far end has joined this channel to its daemon.
    pub fn into_connection(self) -> Result<Connection, ClientError> {
        self.client.show(Shown::Nothing);
        Connection::over(self.stream.into_inner(), self.client)
    }

    /// Joins it to this program's standard input and output, and tells whether the input ended first.
    pub fn join_to_stdio(mut self) -> io::Result<bool> {
        let (mut upward, (ended, end)) =
            (self.stream.get_ref().try_clone()?, std::sync::mpsc::channel());
        std::thread::spawn(move || {
            let _ = ended.send(io::copy(&mut io::stdin(), &mut upward).is_ok());
            upward.shutdown(Shutdown::Write)
        });
        // MCP's messages are lines, which standard output does not hold back.
        while self.has_more() {
            io::stdout().write_all(self.stream.buffer())?;
            self.stream.consume(self.stream.buffer().len());
        }
        Ok(end.try_recv() == Ok(true))
    }

    /// Lets `ssh` log out, which dropping does not.
    pub fn close(mut self) {
        let _ = self.stream.get_ref().shutdown(Shutdown::Write);
        if self.set_patience(Some(FAREWELL)).is_ok() && !self.has_more() {
            self.client.last_words();
        }
    }
}

pub fn write_message(mut sink: impl Write, message: &impl Serialize) -> io::Result<()> {
    sink.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

/// A message that is whole but cannot be read is `InvalidData`.
pub fn read_message<T: DeserializeOwned>(source: impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    source.take(MAX_FRAME_BYTES as u64).read_until(b'\n', &mut line)?;
    if !line.ends_with(b"\n") {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    serde_json::from_slice(&line).map_err(|cause| io::Error::new(io::ErrorKind::InvalidData, cause))
}
