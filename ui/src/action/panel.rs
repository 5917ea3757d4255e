//! The actions of an agent's panel.

use super::Action::{self, InPanel};
use PanelAction::*;

table! {
    PanelAction:
    Next "next-page", "next tab", "Go to the panel's next tab";
    Previous "previous-page", "previous tab", "Go to the panel's previous tab";
    Top "top", "top", "Go to the start";
    Bottom "bottom", "bottom", "Go to the end";
    Left "scroll-left", "left", "Scroll a diff's long lines back";
    Right "scroll-right", "right", "Scroll a diff's long lines on";
    Copy "copy-tab", "copy", "Copy the tab as its agent wrote it";
    CloseTab "close-tab", "close tab", "Close this tab";
    Author "go-to-agent", "agent", "Go to the agent that shows this";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] =
    &[InPanel(Next), InPanel(Copy), InPanel(CloseTab), InPanel(Author), InPanel(Right)];
