//! The search through every session.

use canopy_protocol::session::Match;
use ratatui_textarea::TextArea;

/// How many matches of each session are asked for.
pub const HITS_PER_SESSION: u32 = 50;

#[derive(Debug, Default)]
pub struct SearchAll {
    pub editor: Box<TextArea<'static>>,
    /// The text that `hits` are of.
    pub answered: String,
    /// One request is out at a time; what is typed meanwhile goes in the next.
    pub asking: bool,
    /// Enter came before the answer.
    pub opens_on_answer: bool,
    pub hits: Vec<Match>,
    pub cursor: usize,
    pub error: Option<String>,
}

impl SearchAll {
    pub fn text(&self) -> String {
        self.editor.lines().concat()
    }
}
