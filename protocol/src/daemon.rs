//! The connection's greeting, and the daemon's own life.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Done;

/// The first frame of every connection.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub proto: u32,
    pub version: String,
    pub host_label: String,
    pub features: Vec<String>,
    /// The installed agent CLIs, sorted.
    pub harnesses: Vec<String>,
    /// The user's home folder on the daemon's machine.
    #[serde(default)]
    pub home: Option<String>,
    /// For a guest, what it may do. A wider grant comes in another `hello`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grant: Option<crate::remote::Trust>,
}

operation! {
    /// Gives the environment for the processes that this connection asks for.
    "introduce", Read, [Owner, Agent],
    Introduce { env: BTreeMap<String, String> }
    -> Done, "ok"
}

operation! {
    /// Tells which daemon this is.
    "daemon_status", Read, [Owner, Agent],
    GetStatus {}
    -> Status, "daemon_status"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub keeper_pid: u32,
    pub port: u16,
    pub version: String,
}

operation! {
    /// Ends the daemon and every process that it started.
    "daemon_stop", Critical, [Owner],
    Stop {}
    -> Done, "ok"
}
