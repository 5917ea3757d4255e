//! Keys and clicks in the inbox.

mod answering;
mod following;

use canopy_protocol::consent::{Level, SetAutonomy};
use canopy_protocol::layout::View;

use super::perform::moved;
use super::{Purpose, Step};
use crate::action::Action;
use crate::action::inbox::InboxAction;
use crate::state::inbox::{DialRow, PAGES, Page, Selection, Spot, answers};
pub use following::Asked;

impl Step<'_> {
    pub(super) fn open_inbox(&mut self, page: Page) {
        self.turn_to_page(page);
        if self.state.inbox.cursor().is_none() {
            self.state.inbox.select_place(0);
        }
        self.open(View::Inbox);
    }

    pub(super) fn open_item(&mut self, id: &str) {
        let inbox = &mut self.state.inbox;
        inbox.place_of(id).into_iter().for_each(|place| inbox.select_place(place));
        self.open_inbox(Page::Items);
    }

    /// The policy file is read at each use, and a silent write is in no event.
    fn turn_to_page(&mut self, page: Page) {
        let inbox = &mut self.state.inbox;
        if std::mem::replace(&mut inbox.page, page) != page {
            (inbox.scroll, inbox.dial_cursor) = (0, None);
            inbox.sight.lose();
        }
        inbox.dial_refresh.hurry();
        inbox.log_refresh.hurry();
    }

    pub(super) fn perform_in_inbox(&mut self, action: InboxAction) {
        use InboxAction::*;
        let inbox = &mut self.state.inbox;
        let page = PAGES.iter().position(|&page| page == inbox.page).unwrap_or_default();
        match (action, inbox.dial_row()) {
            (Allow | Always | Deny | DenyWithNote | Write, _) => {
                self.answer_selected(Action::InInbox(action))
            }
            (Enter, Some(DialRow::Level(level))) => self.turn_dial(level),
            (Enter, _) => self.go_to_asker(),
            (Revoke, Some(DialRow::Grant(grant))) => {
                let confirm = answers::revoking(grant);
                self.confirm_first(confirm);
            }
            (Revoke, _) => {}
            (Next, _) => self.move_in_inbox(1),
            (Previous, _) => self.move_in_inbox(-1),
            (Top, _) => self.scroll_inbox(i32::MIN.into()),
            (Bottom, _) => self.scroll_inbox(i32::MAX.into()),
            (NextPage, _) => self.turn_to_page(PAGES[(page + 1) % PAGES.len()]),
            (PreviousPage, _) => self.turn_to_page(PAGES[(page + PAGES.len() - 1) % PAGES.len()]),
            (Refresh, _) => self.turn_to_page(PAGES[page]),
        }
    }

    /// An Enter that sent a form and is still held must not run on into the next asker's prompt.
    fn go_to_asker(&mut self) {
        let (inbox, typed_at) = (&mut self.state.inbox, self.state.typed_at);
        if inbox.sight.has_just_pressed(typed_at) {
            inbox.sight.press(typed_at);
        } else if let Some(view) = inbox.selected().and_then(|item| item.view.clone()) {
            self.open(view);
        }
    }

    pub(super) fn turn_dial(&mut self, level: Level) {
        self.ask(&SetAutonomy { level }, Purpose::Inbox(Asked::Turned));
    }

    fn move_in_inbox(&mut self, rows: i64) {
        let inbox = &mut self.state.inbox;
        match (inbox.page, &inbox.selection) {
            (Page::Items, &Selection::Gone { place, .. }) => {
                inbox.select_place(place.saturating_sub(usize::from(rows < 0)))
            }
            (Page::Items, _) => {
                inbox.select_place(moved(inbox.cursor().unwrap_or(0), rows, inbox.items.len()))
            }
            (Page::Dial | Page::Log, _) => self.scroll_inbox(rows),
        }
    }

    /// Scrolling never selects another item.
    pub(super) fn scroll_inbox(&mut self, lines: i64) {
        let (extent, inbox) = (self.state.extent(&View::Inbox), &mut self.state.inbox);
        match inbox.page {
            Page::Dial => {
                inbox.dial_cursor = Some(moved(inbox.dial_place(), lines, inbox.dial_rows().len()))
            }
            Page::Items | Page::Log => {
                inbox.scroll = moved(inbox.scroll, lines, extent.overflow + 1)
            }
        }
    }

    /// Tells whether the dial or the log was in view.
    pub(super) fn back_in_inbox(&mut self) -> bool {
        let was_elsewhere = self.state.inbox.page != Page::Items;
        self.turn_to_page(Page::Items);
        was_elsewhere
    }

    pub(super) fn click_in_inbox(&mut self, spot: Spot, clicks: u8) {
        let inbox = &mut self.state.inbox;
        match spot {
            Spot::Page(page) => self.turn_to_page(page),
            Spot::Item(id) => {
                inbox.place_of(&id).into_iter().for_each(|place| inbox.select_place(place));
                if clicks == 2 {
                    self.perform(Action::InInbox(InboxAction::Enter));
                }
            }
            Spot::Answer(action) => {
                inbox.sight.clicked();
                self.perform(action);
            }
            Spot::DialRow(place) => {
                inbox.dial_cursor = Some(place);
                if let Some(DialRow::Level(_)) = inbox.dial_row() {
                    self.perform(Action::InInbox(InboxAction::Enter));
                }
            }
        }
    }
}
