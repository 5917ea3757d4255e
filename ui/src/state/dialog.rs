//! What can lie over the panes. The top of the stack gets the keys.

use super::form::Form;
use super::menu::Menu;
use super::rename::Rename;
use super::search::SearchAll;

#[derive(Debug)]
pub enum Dialog {
    Form(Form),
    Confirm(Confirm),
    Menu(Menu),
    Rename(Rename),
    Search(SearchAll),
    Page { page: Page, scroll: usize },
}

/// Text to read.
#[derive(Debug, Clone, PartialEq)]
pub enum Page {
    Help,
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
}

impl RiskyStep {
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Kill { .. } => "end it",
            Self::Land { .. } => "land",
        }
    }
}
