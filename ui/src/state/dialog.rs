//! What can lie over the panes. The top of the stack gets the keys.

use canopy_protocol::input::Key;
use canopy_protocol::remote::Invitation;

use super::editor::Editor;
use super::form::Form;
use super::hub::Hub;
use super::launch::Launch;
use super::menu::Menu;
use super::models::ModelPicker;
use super::palette::Palette;
use super::remote::{self, pairing::PairingDialog};
use super::rename::Rename;
use super::search::SearchAll;
use super::{backlog, diff, graph, graph_editor, inbox, roster, shelf, thread};

#[derive(Debug)]
pub enum Dialog {
    Form(Form),
    /// It fills the active field of the form below it.
    Models(ModelPicker),
    Hub(Hub),
    Palette(Palette),
    /// Its text is kept in the state, so that closing it loses nothing.
    Composer,
    /// Drawn by the sidebar.
    SidebarFilter(Editor),
    /// Drawn in place of the hints, and typed for the focused view.
    Line(Editor),
    Confirm(Confirm),
    Menu(Menu),
    Rename(Rename),
    Search(SearchAll),
    Pairing(PairingDialog),
    Invitation(Invitation),
    Page {
        page: Page,
        scroll: usize,
    },
}

/// What a click can hit in the top dialog.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Part {
    /// A hint, which presses its key.
    Key(Key),
    Tab(usize),
    Row(usize),
    Choice {
        row: usize,
        option: usize,
    },
}

/// Text to read.
#[derive(Debug, Clone, PartialEq)]
pub enum Page {
    /// Of the graph with this id.
    Details(String),
    Advisories,
    Text {
        title: String,
        text: String,
    },
}

#[derive(Debug)]
pub struct Confirm {
    pub title: String,
    /// Says what would change or be lost.
    pub consequence: String,
    /// What `y` is called.
    pub verb: &'static str,
    pub intent: Intent,
}

/// What submitting a form, or confirming, does.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    Launch(Launch),
    Kill { session: String },
    RunOffer { session: String },
    Dismiss { graph: String },
    CancelPrompts { sessions: Vec<String> },
    CloseBrowserTab(String),
    Graph(graph::Intent),
    Thread(thread::Intent),
    Backlog(backlog::Intent),
    Background(super::background::Intent),
    Roster(roster::Intent),
    Shelf(shelf::Intent),
    Rag(super::rag::Intent),
    Remote(remote::Intent),
    Inbox(inbox::Intent),
    Diff(diff::Intent),
    GraphEditor(graph_editor::Intent),
}

/// What has just happened to a `Dialog::Line`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Typed {
    Changed,
    Accepted,
    Cancelled,
}
