//! Keeps a held session supplied with rows, and finds text in it.

use canopy_protocol::Error;
use canopy_protocol::screen::Query;
use canopy_protocol::session::{HistoryRows, Locate, Located, Matches, Place, ReadHistory, Search};
use serde_json::{Map, Value};

use super::daemon::read;
use super::{Purpose, Step};
use crate::state::scrollback::{Fetch, Scrollback};
use crate::theme::Role;

/// What a request about a session's scrollback is for. Keys wait for each, so that a motion
/// always has the rows around the cursor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Errand {
    Page,
    Locate,
    Find { forward: bool, leg: usize },
}

/// A part of the text that a search goes through.
#[derive(Clone, Copy)]
enum Leg {
    /// Searched here, as it was when it was held.
    Screen,
    /// Searched by the daemon.
    History,
}

impl Step<'_> {
    pub(super) fn held(&mut self, id: &str) -> Option<&mut Scrollback> {
        self.state.terminals.get_mut(id)?.scrollback.as_mut()
    }

    /// Takes the next step towards showing, or copying, what is wanted.
    pub(super) fn supply(&mut self, id: &str) {
        let Some(terminal) = self.state.terminals.get_mut(id) else { return };
        let Some(size) = terminal.attached.filter(|_| terminal.current) else { return };
        let Some(held) = &mut terminal.scrollback else { return };
        held.set_height(size.height);
        if let Some(yank) = held.yank.take_if(|yank| yank.is_done()) {
            return self.yanked(id, yank);
        }
        if held.bookmarks.is_none() {
            held.refresh_shown();
        }
        let purpose = |errand| Purpose::Scrollback(id.into(), errand);
        if held.fetch != Fetch::Idle {
            return;
        }
        if let Some(marks) = held.bookmarks {
            held.fetch = Fetch::Asked;
            let request = Locate { id: id.into(), cursor: marks.cursor, anchor: marks.anchor };
            self.ask(&request, purpose(Errand::Locate));
        } else if let Some((from, count)) = held.wanted() {
            held.fetch = Fetch::Asked;
            self.ask(&ReadHistory { id: id.into(), from, count }, purpose(Errand::Page));
        }
    }

    pub(super) fn scrollback_replied(
        &mut self,
        id: &str,
        errand: Errand,
        fields: Map<String, Value>,
    ) -> Result<(), Error> {
        let Some(terminal) = self.state.terminals.get_mut(id) else { return Ok(()) };
        let Some(held) = &mut terminal.scrollback else { return Ok(()) };
        match errand {
            Errand::Page => {
                let page: HistoryRows = read(fields)?;
                let fits = page.epoch == held.lines.epoch();
                let awaits_screen = !fits && held.bookmarks.is_none();
                held.fetch = if awaits_screen { Fetch::Stalled } else { Fetch::Idle };
                if fits {
                    held.take_page(page);
                }
            }
            Errand::Locate => {
                let located: Located = read(fields)?;
                held.fetch = Fetch::Stalled;
                if located.epoch == terminal.screen.state.epoch {
                    held.resume(&terminal.screen, &located);
                    held.fetch = Fetch::Idle;
                }
            }
            Errand::Find { forward, leg } => {
                let found = read::<Matches>(fields)?.matches.into_iter().next();
                match found.filter(|found| found.epoch == held.lines.epoch()) {
                    Some(found) => self.found(id, found.start, leg),
                    None => self.find(id, forward, leg + 1),
                }
            }
        }
        self.supply(id);
        Ok(())
    }

    pub(super) fn scrollback_failed(&mut self, id: &str, error: Error) {
        if let Some(terminal) = self.state.terminals.get_mut(id) {
            terminal.return_to_live();
            self.state.notify(Role::Failed, error.message);
        }
    }

    /// Legs 0 and 1 lead from the cursor to one end of the text; 2 and 3 come round from the other.
    pub(super) fn find(&mut self, id: &str, forward: bool, first_leg: usize) {
        let Some(held) = self.held(id) else { return };
        let Some((text, query)) =
            held.search.as_ref().and_then(|search| Some((&search.text, search.query.as_ref()?)))
        else {
            return self.state.announce(Role::Attention, "Nothing has been searched for yet.");
        };
        let screen = Place { line: held.lines.screen_top(), col: 0 };
        let legs = if forward { [Leg::History, Leg::Screen] } else { [Leg::Screen, Leg::History] };
        for leg in first_leg..4 {
            let from = Some(held.cursor).filter(|_| leg < 2);
            if let Leg::History = legs[leg % 2] {
                let next = from.map(|from| Place { col: from.col + 1, ..from });
                let request = Search {
                    query: text.clone(),
                    id: Some(id.into()),
                    before: Some(from.filter(|_| !forward).map_or(screen, |from| from.min(screen))),
                    after: forward.then(|| next.unwrap_or_default()),
                    limit: Some(1),
                };
                if held.lines.first() < screen.line {
                    let errand = Errand::Find { forward, leg };
                    return self.ask(&request, Purpose::Scrollback(id.into(), errand));
                }
            } else if let Some(place) = on_screen(held, query, from, forward) {
                return self.found(id, place, leg);
            }
        }
        let text = format!("“{text}” is not in this session.");
        self.state.announce(Role::Attention, text);
    }

    fn found(&mut self, id: &str, place: Place, leg: usize) {
        if let Some(held) = self.held(id) {
            held.jump_to(place);
        }
        if leg >= 2 {
            self.state.announce(Role::Muted, "The search went round to the other end.");
        }
    }
}

fn on_screen(
    held: &Scrollback,
    query: &Query,
    from: Option<Place>,
    forward: bool,
) -> Option<Place> {
    let mut places = held.lines.find_on_screen(query);
    match forward {
        true => places.find(|place| from.is_none_or(|from| *place > from)),
        false => places.rfind(|place| from.is_none_or(|from| *place < from)),
    }
}
