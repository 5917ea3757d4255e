//! What can lie over the panes. The top of the stack gets the keys.

use canopy_protocol::input::Key;

use super::editor::Editor;
use super::form::Form;
use super::hub::Hub;
use super::menu::Menu;
use super::palette::Palette;
use super::rename::Rename;
use super::search::SearchAll;

#[derive(Debug)]
pub enum Dialog {
    Form(Form),
    Hub(Hub),
    Palette(Palette),
    /// Its text is kept in the state, so that closing it loses nothing.
    Composer,
    /// Drawn by the sidebar.
    SidebarFilter(Editor),
    Confirm(Confirm),
    Menu(Menu),
    Rename(Rename),
    Search(SearchAll),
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
}

#[derive(Debug)]
pub struct Confirm {
    pub title: String,
    /// Says what would change or be lost.
    pub consequence: String,
    pub step: RiskyStep,
}

#[derive(Debug)]
pub enum RiskyStep {
    Kill { session: String },
    Land { graph: String },
    CancelPrompts { sessions: Vec<String> },
}

impl RiskyStep {
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Kill { .. } => "end it",
            Self::Land { .. } => "land",
            Self::CancelPrompts { .. } => "drop",
        }
    }
}
