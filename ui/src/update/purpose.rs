//! What each request was sent for, and what follows from that while it is unanswered.

use canopy_protocol::layout::Side;
use canopy_protocol::session::Match;

use super::{
    aside, background, backlog, browser, diff, graph, graph_editor, inbox, models, panel, rag,
    remote, report, roster, scrollback, shelf, thread,
};
use crate::state::launch::Launch;

/// What a request was sent for. It comes back with the reply.
#[derive(Debug, Clone, PartialEq)]
pub enum Purpose {
    Sessions,
    Graphs,
    Layout,
    /// An edit whose pane gets the focus.
    Move,
    Catalog(Option<Launch>),
    /// For the form that runs a backlog.
    Templates,
    Spawn(Option<Side>),
    /// An edit that leaves the focus where it is.
    Reshape,
    Rename,
    Scrollback(String, scrollback::Errand),
    /// Of every session, for this text.
    Search(String),
    Hit(String, Match),
    Run,
    Settings,
    /// A change to the setting with this key.
    Setting(String),
    Advisories,
    /// To hear that the link still carries.
    Probe,
    /// By its number.
    Upload(u64),
    Specs,
    Resumables,
    Sandboxes,
    Continuing,
    /// By the number of its receipt.
    Prompt(u64),
    /// With the receipts of the prompts that were queued for a time.
    Cancelled(Vec<u64>),
    /// To say this once it is done.
    Announce(String),
    /// The request that a form waits for, by the number of its submission.
    Submitted(u64, Box<Purpose>),
    Aside(aside::Asked),
    Graph(graph::Asked),
    Thread(thread::Asked),
    Panel(panel::Asked),
    Backlog(backlog::Asked),
    Background(background::Asked),
    Roster(roster::Asked),
    Missions,
    Models(models::Asked),
    Shelf(shelf::Asked),
    Rag(rag::Asked),
    Browser(browser::Asked),
    Remote(remote::Asked),
    Inbox(inbox::Asked),
    Report(report::Asked),
    Diff(diff::Asked),
    GraphEditor(graph_editor::Asked),
}

impl Purpose {
    /// Whether keys wait for the reply, since they are meant for what it brings.
    pub(super) fn holds_keys(&self) -> bool {
        use Purpose::*;
        match self {
            Sessions | Move | Catalog(Some(_)) | Templates | Spawn(_) | Reshape | Rename
            | Scrollback(..) | Hit(..) => true,
            Submitted(_, purpose) => purpose.holds_keys(),
            Graph(asked) => asked.holds_keys(),
            Backlog(asked) => asked.holds_keys(),
            Browser(asked) => asked.holds_keys(),
            Background(background::Asked::Form { .. } | background::Asked::Saved)
            | Roster(roster::Asked::Saved(_)) => true,
            _ => false,
        }
    }

    /// Whether it only reads, and is asked again by itself after an outage.
    pub(super) fn is_routine(&self) -> bool {
        use Purpose::*;
        match self {
            Sessions | Graphs | Layout | Settings | Advisories | Catalog(None) | Probe | Specs
            | Resumables | Sandboxes | Scrollback(..) | Search(_) | Missions | Panel(_)
            | Report(_) => true,
            Graph(asked) => asked.is_routine(),
            Browser(asked) => asked.is_routine(),
            Inbox(asked) => !matches!(asked, inbox::Asked::Answer(_) | inbox::Asked::Turned),
            Aside(aside::Asked::Graph(_) | aside::Asked::Size)
            | Thread(thread::Asked::List | thread::Asked::Rows(_))
            | Backlog(
                backlog::Asked::Window { .. }
                | backlog::Asked::Detail(_)
                | backlog::Asked::Notes(_),
            )
            | Background(background::Asked::List | background::Asked::History(_))
            | Roster(roster::Asked::Entries | roster::Asked::Crews)
            | Shelf(shelf::Asked::List | shelf::Asked::Preview(_))
            | Rag(rag::Asked::Hits(_) | rag::Asked::Report)
            | Remote(remote::Asked::Status | remote::Asked::Code)
            | Diff(diff::Asked::Diff(_))
            | GraphEditor(graph_editor::Asked::Read(..) | graph_editor::Asked::Audit(..)) => true,
            _ => false,
        }
    }
}
