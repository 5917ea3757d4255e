//! The shelf: every session's files and the host's, in one list. A pane and the hub share it.

pub mod forms;

use canopy_protocol::layout::View;
use canopy_protocol::shelf::{Preview, ShelfItem};

use super::dialog::Dialog;
use super::hub::{Hub, HubTab, Typing};
use super::{AWAY, State};
use crate::action::shelf::ShelfAction;
use crate::text::has_words;

#[derive(Debug, Default)]
pub struct ShelfView {
    /// The newest first.
    pub items: Option<Vec<ShelfItem>>,
    /// They have been asked for, and events keep them current from then on.
    pub is_followed: bool,
    /// A file's id. While that is not listed, `place` is selected.
    pub selected: Option<String>,
    pub place: usize,
    pub filter: String,
    /// With its file's id.
    pub preview: Option<(String, Preview)>,
    pub awaits_preview: bool,
    /// The first line in view, while the preview fills the view.
    pub looking: Option<usize>,
    /// What has come of a file that is to be opened on this machine.
    pub fetched: Option<Vec<u8>>,
}

/// What a click can hit: a file, by its id.
#[derive(Debug, Clone, PartialEq)]
pub struct Spot(pub String);

#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    Add,
    /// By the file's id.
    Send(String),
    Delete(String),
}

/// What was typed in the form that adds files.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Addition {
    pub paths: String,
    /// A session's name.
    pub session: Option<String>,
    pub caption: Option<String>,
}

impl State {
    pub fn hub_on_shelf(&self) -> Option<&Hub> {
        self.dialogs.iter().find_map(|dialog| match dialog {
            Dialog::Hub(hub) if hub.tab == HubTab::Shelf => Some(hub),
            _ => None,
        })
    }

    /// Whether a dropped file lands on it.
    pub fn is_at_shelf(&self) -> bool {
        match self.dialogs.last() {
            Some(Dialog::Hub(Hub { tab: HubTab::Shelf, typing: Typing::Nowhere, .. })) => true,
            Some(_) => false,
            None => *self.focused_view() == View::Shelf,
        }
    }

    pub fn shelf_rows(&self) -> Vec<&ShelfItem> {
        let filter = self.hub_on_shelf().map_or(&self.shelf.filter, |hub| &hub.filter.lines()[0]);
        let admits = |item: &&ShelfItem| {
            let (shelf, caption) =
                (self.shelf_name(item), item.caption.as_deref().unwrap_or_default());
            filter.is_empty() || has_words(&format!("{} {shelf} {caption}", item.name), filter)
        };
        self.shelf.items.iter().flatten().filter(admits).collect()
    }

    pub fn shelf_cursor(&self, rows: &[&ShelfItem]) -> usize {
        let found =
            rows.iter().position(|item| Some(&item.file_id) == self.shelf.selected.as_ref());
        found.unwrap_or(self.shelf.place.min(rows.len().saturating_sub(1)))
    }

    pub fn shelf_selection(&self) -> Option<&ShelfItem> {
        let rows = self.shelf_rows();
        rows.get(self.shelf_cursor(&rows)).copied()
    }

    pub fn preview_of(&self, item: &ShelfItem) -> Option<&Preview> {
        self.shelf.preview.as_ref().filter(|(id, _)| *id == item.file_id).map(|(_, it)| it)
    }

    pub fn shelf_name<'a>(&'a self, item: &'a ShelfItem) -> &'a str {
        let session = item.session_id.as_ref().and_then(|id| self.session(id));
        session.map(|it| &it.name).or(item.session_name.as_ref()).map_or("host", String::as_str)
    }

    pub fn shelf_refusal(&self, action: ShelfAction) -> Option<&'static str> {
        use ShelfAction::*;
        match action {
            _ if !self.connected => Some(AWAY),
            _ if !self.has_feature("shelf") => {
                Some("This daemon is too old to have a shelf; upgrade it.")
            }
            Add => None,
            Filter if self.shelf.items.iter().flatten().next().is_some() => None,
            _ if self.shelf_selection().is_none() => Some("There is no file here; add one first."),
            Look if self.shelf.looking.is_some() => Some("The preview fills the view already."),
            Send if self.running_sessions().is_empty() => {
                Some("No session is running; start one first.")
            }
            Open if self.shelf.fetched.is_some() => Some("Another file is still on its way here."),
            _ => None,
        }
    }
}
