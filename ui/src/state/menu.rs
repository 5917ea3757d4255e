//! The menu that the right button opens.

use ratatui::layout::Position;

use crate::action::Action::{self, *};

pub const OF_PANE: &[Action] =
    &[SplitRight, SplitBelow, Zoom, CopyMode, Paste, SearchAll, RenameSession, Hide, Close];
pub const OF_TAB: &[Action] = &[RenameTab, NewShell, SplitRight, SplitBelow, Zoom, Hide, Close];

#[derive(Debug)]
pub struct Menu {
    pub at: Position,
    pub actions: &'static [Action],
    pub cursor: usize,
}
