//! The daemon's part in reading and searching a session's scrollback.

use canopy_protocol::screen::{Bookmark, Query, Row};
use canopy_protocol::session::{HistoryRows, Locate, Located, Match, Matches, ReadHistory, Search};

/// Of the session `s1`, numbered from 0.
#[derive(Default)]
pub struct SessionText {
    pub rows: Vec<Row>,
    /// The rows before this one are gone.
    pub oldest: u64,
    pub epoch: u32,
}

impl SessionText {
    pub fn history(&self, request: &ReadHistory) -> HistoryRows {
        let from = request.from.max(self.oldest);
        let bookmark =
            self.rows.iter().take(from as usize).fold(Bookmark::default(), Bookmark::after);
        let rows = self.rows.iter().skip(from as usize).take(request.count as usize);
        HistoryRows { epoch: self.epoch, from, rows: rows.cloned().collect(), bookmark }
    }

    pub fn locate(&self, request: &Locate) -> Located {
        let place = |bookmark: Bookmark| bookmark.among(self.rows.iter(), Bookmark::default(), 0);
        Located {
            epoch: self.epoch,
            cursor: place(request.cursor),
            anchor: request.anchor.map(place),
        }
    }

    pub fn search(&self, request: &Search) -> Matches {
        let mut places = Query::new(&request.query).unwrap().find(self.rows.iter(), 0);
        places.retain(|(start, _)| request.before.is_none_or(|before| *start < before));
        match request.after {
            Some(after) => places.retain(|(start, _)| *start >= after),
            None => places.reverse(),
        }
        let matches = places.into_iter().map(|(start, end)| {
            let text = self.rows[start.line as usize].text.to_string();
            Match { id: "s1".into(), epoch: self.epoch, start, end, text }
        });
        Matches { matches: matches.collect() }
    }
}
