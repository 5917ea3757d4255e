//! Document search: the query, its hits, and how the index stands. With no query, the notes.

pub mod forms;

use canopy_protocol::layout::View;
use canopy_protocol::rag::{Hit, Hits, IndexReport, Progress};

use super::State;
use super::editor::{Editor, line_editor};
use super::refresh::Refresh;
use crate::action::rag::RagAction;

pub const HITS: usize = 40;

#[derive(Debug)]
pub struct RagView {
    pub editor: Editor,
    /// With the query that they answer.
    pub found: Option<(String, Hits)>,
    pub refresh: Refresh,
    pub cursor: usize,
    /// The first line in view, while the selected hit fills the view.
    pub reading: Option<usize>,
    pub report: Option<IndexReport>,
    pub report_refresh: Refresh,
    pub progress: Option<Progress>,
}

impl Default for RagView {
    fn default() -> Self {
        Self {
            editor: line_editor(""),
            found: None,
            refresh: Refresh::default(),
            cursor: 0,
            reading: None,
            report: None,
            report_refresh: Refresh::default(),
            progress: None,
        }
    }
}

/// What a click can hit: a place among the hits.
#[derive(Debug, Clone, PartialEq)]
pub struct Spot(pub usize);

#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    AddFolder,
    RemoveFolder,
    Send {
        place: String,
        text: String,
    },
    /// By its id.
    DeleteNote(String),
}

impl RagView {
    pub fn query(&self) -> String {
        self.editor.lines().concat().trim().into()
    }

    pub fn hits(&self) -> &[Hit] {
        self.found.as_ref().map_or(&[], |(_, hits)| &hits.items)
    }

    pub fn selection(&self) -> Option<&Hit> {
        self.hits().get(self.cursor)
    }

    pub fn has_folders(&self) -> bool {
        self.report.as_ref().is_some_and(|report| !report.folders.is_empty())
    }
}

impl State {
    /// Whether the query gets what is typed.
    pub fn is_querying(&self) -> bool {
        *self.focused_view() == View::Rag
            && self.sidebar_cursor.is_none()
            && self.dialogs.is_empty()
    }

    pub(super) fn rag_refusal(&self, action: RagAction) -> Option<&'static str> {
        use RagAction::*;
        let is_note = self.rag.selection().map(|hit| hit.note.is_some());
        match action {
            AddFolder => None,
            RemoveFolder | Backfill if self.rag.has_folders() => None,
            RemoveFolder | Backfill => Some("No folder is indexed; add one first."),
            _ if is_note.is_none() => Some("Nothing is selected; type some words first."),
            Read if self.rag.reading.is_some() => Some("It fills the view already."),
            Send if self.live_agents().is_empty() => Some("No agent is running; start one first."),
            CopyPlace if is_note == Some(true) => Some("A note is in no file."),
            DeleteNote if is_note == Some(false) => Some("Only a note can be deleted here."),
            _ => None,
        }
    }
}
