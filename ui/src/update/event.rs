//! What `update` is told, and what it asks for.

use std::path::PathBuf;

use canopy_protocol::frame::Request;
use jiff::Timestamp;
use ratatui::layout::Size;

use super::hosts::Arrival;
use super::{Edited, Purpose, Reply};
use crate::appearance::{Appearance, Names};
use crate::dropped::LocalFile;
use crate::host::{Absence, Reach};
use crate::input::{Parsed, Report};
use crate::picture::{Order, Picture};
use crate::state::Measures;
use crate::state::host::HostId;

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "an event is handled at once, and never stored")]
pub enum Event {
    Clock(Timestamp),
    Resized(Size),
    Typed(Parsed),
    Drawn(Measures),
    AppearanceRead(Box<Appearance>),
    TimeZoneRead(jiff::tz::TimeZone),
    Connected,
    Disconnected,
    /// An attempt to connect has failed.
    Absent(Absence),
    /// The link dropped before the reply came.
    Unanswered(Purpose),
    Shown(Arrival),
    Hidden,
    Pushed(canopy_protocol::Event),
    Replied(Purpose, Reply),
    Edited(Edited),
    Inspected(Vec<LocalFile>),
    /// For the upload with this number.
    FileRead(u64, Result<Vec<u8>, String>),
    Opened(Result<(), String>),
    /// By the terminal's device, and not among its input.
    Reported(Report),
    Developed(Result<Picture, String>),
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    Ask(Request, Purpose),
    Tell(Request),
    /// Sent once the screen shows the state.
    TellPainted(Request),
    Bell,
    Copy(String),
    Notify(String),
    TakeMouse(bool),
    ReadAppearance(Names),
    ReadTimeZone,
    /// After the first time, only the size of a cell.
    AskAboutGraphics {
        is_first: bool,
    },
    Develop(Order),
    /// Runs `$EDITOR` on a file that holds the text and whose name ends with `suffix`.
    Edit {
        text: String,
        suffix: &'static str,
    },
    /// Finds which of these lists of paths names files of this machine.
    Inspect(Vec<Vec<PathBuf>>),
    ReadFile {
        number: u64,
        path: PathBuf,
        offset: u64,
        length: usize,
    },
    /// With this machine's program for the file's type.
    Open(PathBuf),
    /// The same for a file of another machine.
    OpenCopy {
        name: String,
        bytes: Vec<u8>,
    },
    /// Without waiting out the pause between attempts.
    Connect(Reach),
    /// Carried out by `route`.
    Show(HostId, Arrival),
    /// The only daemon is gone, and nothing is going to start it.
    GiveUp,
    Suspend,
    Exit(Exit),
}

/// Why the interface closed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Detached,
    DaemonStopped,
    /// By a signal, or because the terminal is gone.
    HungUp,
}
