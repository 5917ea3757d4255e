//! What this client holds of the inbox, the dial, the grants and the audit log.

pub mod answers;
pub mod sight;

use std::cell::RefCell;
use std::rc::Rc;

use canopy_protocol::consent::{Autonomy, Grant, Level};
use canopy_protocol::inbox::{AuditEntry, Detail, Item};
use canopy_protocol::layout::View;
use jiff::Timestamp;
use ratatui::style::Style;
use ratatui::text::Line;

use super::State;
use super::availability::unless;
use super::refresh::Refresh;
use crate::action::Action;
use crate::action::inbox::InboxAction;
pub use answers::Intent;
use sight::Sight;

/// How many of the audit log's newest entries are read.
pub const LOG_LENGTH: u32 = 500;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Page {
    #[default]
    Items,
    Dial,
    Log,
}

pub const PAGES: [Page; 3] = [Page::Items, Page::Dial, Page::Log];

#[derive(Debug, Default)]
pub struct Inbox {
    /// The oldest first.
    pub items: Vec<Item>,
    pub is_listed: bool,
    pub dial: Option<Autonomy>,
    pub grants: Vec<Grant>,
    pub log: Option<Vec<AuditEntry>>,
    pub items_refresh: Refresh,
    /// Of the grants too.
    pub dial_refresh: Refresh,
    pub log_refresh: Refresh,
    pub announcement: Option<Announcement>,

    pub is_shown: bool,
    pub page: Page,
    pub selection: Selection,
    /// Among the levels, and then the grants. At first it is on the chosen level.
    pub dial_cursor: Option<usize>,
    /// The first line in view, of the selected item or of the log.
    pub scroll: usize,
    pub sight: Sight,
    pub wrapped: RefCell<Option<Wrapped>>,
    /// The item that this client answered last, and whether the reply is still to come.
    pub answered: Option<(String, bool)>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Selection {
    /// Only while there is no item.
    #[default]
    Nothing,
    Item(String),
    /// It went while the person may have been about to answer it, so no other takes its place.
    Gone {
        title: String,
        place: usize,
        at: Timestamp,
    },
}

/// The details that were drawn last. A megabyte is too much to wrap for each frame.
#[derive(Debug)]
pub struct Wrapped {
    pub details: Vec<Detail>,
    pub width: u16,
    pub styles: [Style; 5],
    pub lines: Rc<[Line<'static>]>,
}

/// The latest of a burst of writes that went ahead unasked.
#[derive(Debug)]
pub struct Announcement {
    pub entry: AuditEntry,
    pub earlier: usize,
    pub until: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum DialRow<'a> {
    Level(Level),
    Grant(&'a Grant),
}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {
    Page(Page),
    Item(String),
    Answer(Action),
    /// A place among the dial's rows.
    DialRow(usize),
}

pub fn explain(level: Level) -> &'static str {
    match level {
        Level::Ask => "Every write waits for your answer",
        Level::Flow => "Low and medium writes are announced, and go ahead",
        Level::Trusted => "Low and medium writes run silently",
    }
}

impl Inbox {
    pub fn place_of(&self, id: &str) -> Option<usize> {
        self.items.iter().position(|item| item.id == id)
    }

    pub fn item(&self, id: &str) -> Option<&Item> {
        self.items.get(self.place_of(id)?)
    }

    /// The place of the selected item, while the items are in view.
    pub fn cursor(&self) -> Option<usize> {
        match (&self.selection, self.page) {
            (Selection::Item(id), Page::Items) => self.place_of(id),
            _ => None,
        }
    }

    pub fn selected(&self) -> Option<&Item> {
        self.items.get(self.cursor()?)
    }

    pub fn select(&mut self, selection: Selection) {
        if self.selection != selection {
            self.selection = selection;
            self.sight.lose();
            self.scroll = if self.page == Page::Items { 0 } else { self.scroll };
        }
    }

    /// Past the end, it is the last.
    pub fn select_place(&mut self, place: usize) {
        let item = self.items.get(place).or(self.items.last());
        self.select(item.map_or(Selection::Nothing, |item| Selection::Item(item.id.clone())));
    }

    pub fn is_being_answered(&self, item: &Item) -> bool {
        matches!(&self.answered, Some((id, true)) if *id == item.id)
    }

    pub fn dial_rows(&self) -> Vec<DialRow<'_>> {
        let levels = Level::ALL.iter().copied().map(DialRow::Level);
        levels.chain(self.grants.iter().map(DialRow::Grant)).collect()
    }

    pub fn dial_place(&self) -> usize {
        let chosen = Level::ALL.iter().position(|&it| Some(it) == self.dial.map(|it| it.requested));
        self.dial_cursor.or(chosen).unwrap_or_default().min(self.dial_rows().len() - 1)
    }

    /// While the dial is in view.
    pub fn dial_row(&self) -> Option<DialRow<'_>> {
        let is_in_view = self.page == Page::Dial && self.dial.is_some();
        is_in_view.then(|| self.dial_rows()[self.dial_place()])
    }
}

impl State {
    pub(super) fn inbox_refusal(&self, action: Action) -> Option<&'static str> {
        use InboxAction::*;
        let inbox = &self.inbox;
        match (action, inbox.selected()) {
            _ if *self.focused_view() != View::Inbox || self.sidebar_cursor.is_some() => {
                Some("That key belongs to another view.")
            }
            (Action::InInbox(NextPage | PreviousPage | Top | Bottom), _) => None,
            (Action::InInbox(Next | Previous), _) => {
                unless(inbox.page != Page::Items || !inbox.items.is_empty(), "No item waits.")
            }
            (Action::InInbox(Refresh), _) => {
                unless(inbox.page != Page::Items, "The items keep themselves up to date.")
            }
            (Action::InInbox(Revoke), _) => {
                unless(matches!(inbox.dial_row(), Some(DialRow::Grant(_))), "Select a grant first.")
            }
            (Action::InInbox(Enter), _) if inbox.page == Page::Dial => {
                unless(matches!(inbox.dial_row(), Some(DialRow::Level(_))), "Select a level first.")
            }
            (_, None) => Some("Nothing was answered; select an item first."),
            (Action::InInbox(Enter), Some(item)) => {
                unless(item.view.is_some(), "This item has no pane to go to.")
            }
            (_, Some(item)) if inbox.is_being_answered(item) => Some("Your answer is on its way."),
            (_, Some(item)) if answers::of(item).iter().any(|it| it.action == action) => None,
            (Action::InInbox(Always), Some(item)) if item.consent.is_some() => {
                Some("This is confirmed each time, so it cannot be allowed for good.")
            }
            _ => Some("That does not answer this item."),
        }
    }
}
