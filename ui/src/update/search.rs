//! Searching every session as the text is typed, and going to a hit.

use canopy_protocol::Error;
use canopy_protocol::input::{Key, KeyCode};
use canopy_protocol::layout::View;
use canopy_protocol::session::{HistoryRows, Match, Matches, ReadHistory, Search};

use super::dialog::{edit_text, list_step};
use super::perform::moved;
use super::{Purpose, Step};
use crate::state::dialog::Dialog;
use crate::state::scrollback::{Bookmarks, Sought};
use crate::state::search::{HITS_PER_SESSION, SearchAll};

impl Step<'_> {
    fn search_dialog(&mut self) -> Option<&mut SearchAll> {
        let Dialog::Search(search) = self.state.dialogs.last_mut()? else { return None };
        Some(search)
    }

    pub(super) fn search_key(&mut self, key: Key) {
        let step = list_step(key, self.state.size);
        let Some(search) = self.search_dialog() else { return };
        match key.code {
            KeyCode::Enter if search.asking => search.opens_on_answer = true,
            KeyCode::Enter => self.open_hit(None),
            KeyCode::Tab => self.move_in_hits(1),
            _ if let Some(rows) = step => self.move_in_hits(rows),
            _ => {
                edit_text(&mut search.editor, key);
                self.search_again();
            }
        }
    }

    pub(super) fn move_in_hits(&mut self, rows: i64) {
        if let Some(search) = self.search_dialog().filter(|_| rows != 0) {
            search.cursor = moved(search.cursor, rows, search.hits.len());
            self.state.dirty = true;
        }
    }

    pub(super) fn search_again(&mut self) {
        let connected = self.state.connected;
        let Some(search) = self.search_dialog() else { return };
        let query = search.text();
        if search.asking || query == search.answered || !connected {
            return;
        }
        if query.is_empty() {
            *search = SearchAll::default();
        } else {
            search.asking = true;
            let limit = Some(HITS_PER_SESSION);
            let request = Search { query: query.clone(), limit, ..Search::default() };
            self.ask(&request, Purpose::Search(query));
        }
    }

    /// The focused session's hits come first.
    pub(super) fn searched(&mut self, query: String, result: Result<Matches, Error>) {
        let here = self.state.focused_session().map(|session| session.id.clone());
        let Some(search) = self.search_dialog() else { return };
        (search.hits, search.error) = match result {
            Ok(found) => (found.matches, None),
            Err(error) => (Vec::new(), Some(error.message)),
        };
        search.hits.sort_by_key(|hit| Some(&hit.id) != here.as_ref());
        (search.answered, search.asking, search.cursor) = (query, false, 0);
        if search.answered != search.text() {
            self.search_again();
        } else if std::mem::take(&mut search.opens_on_answer) {
            self.open_hit(None);
        }
    }

    /// Showing a session may wrap it anew, so the hit's bookmark is fetched first.
    pub(super) fn open_hit(&mut self, index: Option<usize>) {
        let connected = self.state.connected;
        let Some(search) = self.search_dialog().filter(|_| connected) else { return };
        let Some(hit) = search.hits.get(index.unwrap_or(search.cursor)).cloned() else { return };
        let query = std::mem::take(&mut search.answered);
        self.state.dialogs.pop();
        let request = ReadHistory { id: hit.id.clone(), from: hit.start.line, count: 0 };
        self.ask(&request, Purpose::Hit(query, hit));
    }

    pub(super) fn show_hit(&mut self, query: String, hit: Match, row: &HistoryRows) {
        let middle = self.state.regions().panes.height / 3;
        let terminal = self.state.terminals.entry(hit.id.clone()).or_default();
        terminal.return_to_live();
        let held = terminal.hold();
        (held.copy_mode, held.search) = (true, Some(Sought::new(query, false)));
        let cursor = row.bookmark.right(hit.start.col);
        held.bookmarks = Some(Bookmarks { cursor, anchor: None, row: middle });
        self.open(View::Terminal(hit.id));
    }
}
