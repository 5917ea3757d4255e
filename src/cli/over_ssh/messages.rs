//! What the two sides say. They may be of different versions, so only add to these.

use std::ffi::OsString;

use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::skew::VERSION;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::cli::person::Terminal;
use crate::cli::tui::Start;
use crate::ssh::Server;

/// The near side's first message.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub job: Job,
    pub terminal: Terminal,
    /// A saved host's folder.
    pub folder: Option<String>,
    pub version: String,
}

impl Order {
    pub fn new(job: Job, terminal: Terminal, server: &Server) -> Self {
        Self { job, terminal, folder: server.folder.clone(), version: VERSION.into() }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// A command line as it was typed. No shell sees it, so it needs no quoting.
    Command(Vec<OsString>),
    /// What `Told::Waiting` last gave, before the connection dropped.
    Resume { wait: serde_json::Value, waited_secs: u32 },
    /// A connection for a TUI that is open already.
    Connect { may_start: bool },
}

/// From the far side.
#[derive(Serialize, Deserialize)]
pub enum Told {
    Output(Bytes),
    /// A line of output that may advise a command.
    Advice(String),
    Note(String),
    /// Wants `Answer::Line`.
    Question(String),
    /// Wants `Answer::Input`.
    WantsInput,
    /// Wants `Answer::Edited`.
    Edit {
        body: String,
        suffix: String,
    },
    /// Nothing more will be changed, and `wait` prints all that follows this message.
    Waiting {
        wait: serde_json::Value,
        timeout_secs: Option<u32>,
    },
    /// After `Answer::Ready`, the channel is a connection to the daemon.
    Tui {
        start: Opening,
        workdir: String,
    },
    /// In answer to `Job::Connect`, as is the next.
    NoDaemon,
    KeeperGaveUp(String),
    /// From now on the channel is the command's standard input and output.
    Stdio,
    Exit(u8),
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Line(Option<String>),
    Input(Bytes),
    Edited(String),
    Ready,
}

#[derive(Serialize, Deserialize)]
pub struct Opening(#[serde(with = "StartAsSent")] pub Start);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Start")]
enum StartAsSent {
    AsLeft,
    Session(String),
    Graph { id: String, notes: Vec<String> },
}

pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        BASE64_STANDARD.decode(text).map(Self).map_err(serde::de::Error::custom)
    }
}
