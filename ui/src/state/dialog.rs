//! What can lie over the panes. The top of the stack gets the keys.

use super::form::Form;

#[derive(Debug)]
pub enum Dialog {
    Form(Form),
    Confirm(Confirm),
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
