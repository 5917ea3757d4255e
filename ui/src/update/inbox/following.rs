//! Keeping the items, the dial and the log as the daemon has them, and telling of what is new.

use canopy_protocol::consent::{Autonomy, GetAutonomy, Grants, ListGrants};
use canopy_protocol::inbox::{Audit, AuditEntry, Item, Items, ListAudit, ListInbox};
use canopy_protocol::{Error, Event};
use jiff::SignedDuration;

use crate::state::inbox::{Announcement, LOG_LENGTH, Page, Selection};
use crate::state::{NEWS_LASTS, State};
use crate::theme::Role;
use crate::update::daemon::read;
use crate::update::{Effect, Purpose, Reply, Step};

/// An item that comes this long after the last one went is not taken for it.
const FORGOTTEN: SignedDuration = SignedDuration::from_secs(10);

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    Items,
    Dial,
    Grants,
    Log,
    Turned,
    /// To the item with this id.
    Answer(String),
}

impl Step<'_> {
    /// The items are always followed, since they count among what needs the person.
    pub(in crate::update) fn follow_inbox(&mut self, is_shown: bool) {
        if !self.state.has_feature("inbox") {
            return;
        }
        let (now, inbox) = (self.state.now, &mut self.state.inbox);
        if !std::mem::replace(&mut inbox.is_shown, is_shown) && is_shown {
            inbox.dial_refresh.hurry();
            inbox.log_refresh.hurry();
            self.effects.push(Effect::ReadTimeZone);
        }
        if !is_shown {
            inbox.sight.lose();
        }
        (inbox.dial_refresh.due, inbox.log_refresh.due) = (None, None);
        let items = inbox.items_refresh.begin(now);
        let dial = is_shown && inbox.dial_refresh.begin(now);
        let log = is_shown && inbox.page == Page::Log && inbox.log_refresh.begin(now);
        if items {
            self.ask(&ListInbox {}, Purpose::Inbox(Asked::Items));
        }
        if dial {
            self.ask(&ListGrants {}, Purpose::Inbox(Asked::Grants));
            self.ask(&GetAutonomy {}, Purpose::Inbox(Asked::Dial));
        }
        if log {
            self.ask(&ListAudit { limit: Some(LOG_LENGTH) }, Purpose::Inbox(Asked::Log));
        }
    }

    pub(in crate::update) fn outdate_inbox(&mut self) {
        let inbox = &mut self.state.inbox;
        (inbox.items_refresh, inbox.dial_refresh, inbox.log_refresh) = Default::default();
        if !self.state.connected {
            // Keys that wait out the outage must answer nothing.
            inbox.sight.lose();
            inbox.answered = None;
        }
        self.state.dirty = true;
    }

    pub(in crate::update) fn inbox_pushed(&mut self, event: &Event) {
        match event {
            Event::InboxItem { item } => self.change_items(|items| {
                items.retain(|known| known.id != item.id);
                let order = |item: &Item| (item.asked_at, item.id.clone());
                items.insert(items.partition_point(|it| order(it) < order(item)), item.clone());
            }),
            Event::InboxCleared { id } => {
                self.change_items(|items| items.retain(|it| it.id != *id))
            }
            Event::InboxAttention { item } => return self.tell_of(item),
            Event::Announced { entry } => self.announce_write(entry),
            Event::AutonomyChanged(dial) => self.state.inbox.dial = Some(*dial),
            Event::GrantsChanged => self.state.inbox.dial_refresh.hurry(),
            _ => return,
        }
        let inbox = &mut self.state.inbox;
        // A list that is on its way may be older than the event.
        if inbox.items_refresh.is_awaited() {
            inbox.items_refresh.outdate();
        }
        inbox.log_refresh.outdate();
        self.state.dirty = true;
    }

    fn change_items(&mut self, change: impl FnOnce(&mut Vec<Item>)) {
        self.state.keeping_selection(|State { inbox, now, .. }| {
            let place = match &inbox.selection {
                Selection::Item(id) => inbox.place_of(id),
                _ => None,
            };
            let before = place.map(|place| (place, inbox.items[place].clone()));
            let was_empty = inbox.items.is_empty();
            change(&mut inbox.items);
            let Some((place, old)) = before else {
                return match &inbox.selection {
                    Selection::Gone { at, .. }
                        if !was_empty || now.duration_since(*at) < FORGOTTEN => {}
                    // The successor of a changed item may be selected before it is listed.
                    Selection::Item(_) => {}
                    _ => inbox.select_place(0),
                };
            };
            let is_own = inbox.answered.as_ref().is_some_and(|(id, _)| *id == old.id);
            let is_in_view = inbox.is_shown && inbox.page == Page::Items;
            match inbox.item(&old.id) {
                Some(new) if *new == old => {}
                Some(_) => inbox.sight.lose(),
                None if is_own || !is_in_view => inbox.select_place(place),
                None => inbox.select(Selection::Gone { title: old.title, place, at: *now }),
            }
        });
    }

    fn tell_of(&mut self, item: &Item) {
        let state = &*self.state;
        let is_in_view = state.inbox.is_shown && state.inbox.page == Page::Items;
        if state.options.notifications && !(is_in_view && state.window_focused) {
            let host = state.host_name().map(|name| format!(" on {name}")).unwrap_or_default();
            let text = format!("{}{host} needs you: {}", item.asker, item.title);
            self.effects.push(Effect::Notify(text));
        }
    }

    fn announce_write(&mut self, entry: &AuditEntry) {
        let State { inbox, now, .. } = self.state;
        let burst = inbox.announcement.take().filter(|last| *now < last.until);
        inbox.announcement = Some(Announcement {
            entry: entry.clone(),
            earlier: burst.map_or(0, |last| last.earlier + 1),
            until: now.checked_add(NEWS_LASTS).unwrap_or(*now),
        });
    }

    pub(in crate::update) fn inbox_replied(
        &mut self,
        asked: Asked,
        reply: Reply,
    ) -> Result<(), Error> {
        let State { inbox, now, .. } = self.state;
        match asked {
            Asked::Items => {
                inbox.items_refresh.answered(*now);
                let Items { items } = read(reply?)?;
                inbox.is_listed = true;
                self.change_items(|known| *known = items);
                let inbox = &mut self.state.inbox;
                if matches!(&inbox.selection, Selection::Item(id) if inbox.item(id).is_none()) {
                    inbox.select_place(0);
                }
            }
            Asked::Grants => inbox.grants = read::<Grants>(reply?)?.grants,
            Asked::Dial => {
                inbox.dial_refresh.answered(*now);
                inbox.dial = Some(read(reply?)?);
            }
            Asked::Log => {
                inbox.log_refresh.answered(*now);
                inbox.log = Some(read::<Audit>(reply?)?.entries);
            }
            Asked::Turned => {
                let dial @ Autonomy { level, requested, .. } = read(reply?)?;
                inbox.dial = Some(dial);
                let capped =
                    format!("You chose {requested}; your organisation caps it at {level}.");
                match level == requested {
                    true => self.state.announce(Role::Done, format!("The dial is at {level}.")),
                    false => self.state.announce(Role::Attention, capped),
                }
            }
            Asked::Answer(id) => self.answer_replied(id, reply)?,
        }
        Ok(())
    }
}
