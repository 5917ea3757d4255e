//! The daemons that the interface shows, and how it reaches them.

use canopy_protocol::client::Connection;

pub struct Host {
    /// For the sidebar and the bars.
    pub name: String,
    /// Its files are not this machine's.
    pub remote: bool,
    /// Where new work starts on a remote host. It may be relative to the home there.
    pub folder: Option<String>,
    /// Made already. Without one, `connect` is called at once.
    pub connection: Option<Connection>,
    pub connect: Connect,
}

/// It may block, since each host's has a thread of its own. It must leave the terminal alone.
pub type Connect = Box<dyn FnMut(Reach) -> Result<Connection, Absence> + Send>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    IfRunning,
    /// Only when the person asks for it, so that a daemon that was stopped stays stopped.
    OrStart,
}

/// Why there is no connection.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Absence {
    /// The machine answers, and nothing there is going to start a daemon.
    Stopped,
    /// The keeper holds the sessions, and starts no daemon until it is asked to. With its words.
    GaveUp(String),
    /// With the cause, in words for the person.
    Unreachable(String),
}
