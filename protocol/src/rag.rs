//! Document search: the passages of chosen folders' documents, and the notes that agents keep.

use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Done;
use crate::shelf::size_in_words;

pub const DEFAULT_HITS: usize = 10;
pub const MAX_HITS: usize = 100;
pub const MODEL_SETTING: &str = "rag.model";
pub const AUTO_INDEX_SETTING: &str = "rag.auto_index";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    /// A document's whole path, or `note:` and a note's id.
    pub path: String,
    /// The line that matches best, counted from 1. In a PDF, within its page.
    pub line: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
    /// The headings above the passage, the outermost first.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub heading: String,
    /// The passage around that line.
    pub text: String,
    pub first_line: usize,
    /// Up to 1, for what every ranking put first.
    pub score: f64,
    /// The bytes of `text` that match, in order. Agents are not given them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Range<usize>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<Note>,
}

impl Hit {
    /// What follows a document's path to say where in it the hit is.
    pub fn position(&self) -> String {
        match (&self.note, self.page) {
            (Some(_), _) => String::new(),
            (None, Some(page)) => format!(", page {page}"),
            (None, None) => format!(":{}", self.line),
        }
    }

    /// The bytes of `text` to show in one row of `room` columns, and whether their line starts earlier.
    pub fn excerpt(&self, room: usize, width: impl Fn(&str) -> usize) -> (Range<usize>, bool) {
        let line = self.line_range();
        let first = self.marks.iter().find(|mark| line.contains(&mark.start));
        let found = first.map_or(0..0, |it| {
            it.start - line.start..it.end.min(line.end).saturating_sub(line.start)
        });
        let (start, is_cut) = crate::excerpt::start(&self.text[line.clone()], found, room, width);
        (line.start + start..line.end, is_cut)
    }

    /// The bytes of `text` that are its `line`.
    pub fn line_range(&self) -> Range<usize> {
        let mut lines = self.text.split_inclusive('\n');
        let before = lines.by_ref().take(self.line.saturating_sub(self.first_line));
        let start: usize = before.map(str::len).sum();
        start..start + lines.next().map_or(0, |line| line.trim_end().len())
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub id: String,
    /// With none, every agent finds it.
    pub project: Option<String>,
    pub author: String,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Hits {
    pub items: Vec<Hit>,
    /// Why these may not be what was hoped for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
}

operation! {
    /// Finds passages, each with its path and line. "Quotes" make a phrase.
    "rag_search", Read, [Owner, Agent],
    SearchDocuments { query: String, limit: Option<usize> }
    -> Hits, "rag_hits"
}

operation! {
    /// Keeps a short note for this project's later agents.
    "rag_remember", Low, [Owner, Agent],
    Remember { text: String }
    -> Note, "rag_note"
}

operation! {
    /// Deletes a note.
    "rag_forget", Medium, [Owner, Agent],
    Forget { id: String }
    -> Done, "ok"
}

operation! {
    /// Lists every note, the newest first.
    "rag_notes", Read, [Owner],
    ListNotes {}
    -> Hits, "rag_hits"
}

operation! {
    /// Gives a hit to the agent in session `id`, as a prompt, once it is ready for one.
    "rag_send", Medium, [Owner],
    SendHit { id: String, place: String, text: String, message: Option<String> }
    -> Done, "ok"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct IndexReport {
    pub folders: Vec<Folder>,
    pub documents: usize,
    pub passages: usize,
    /// How many of the passages have a vector.
    pub embedded: usize,
    pub notes: usize,
    /// The size of the index's files.
    pub bytes: u64,
    /// How many files this daemon has read for the index.
    pub files_read: usize,
    pub auto_index: bool,
    pub model: Option<String>,
    /// Why the model is not in use.
    pub model_trouble: Option<String>,
    /// Why the index is behind.
    pub troubles: Vec<String>,
    /// The first of the files that could not be read, and how many there are.
    pub skipped: Vec<Skipped>,
    pub skipped_count: usize,
    pub progress: Option<Progress>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    pub path: String,
    pub documents: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

words! {
    Stage {
        /// Counted in files.
        Indexing = "indexing",
        /// In bytes of one of the model's files.
        Downloading = "downloading",
        /// In passages.
        Embedding = "embedding",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub stage: Stage,
    pub done: u64,
    /// 0 if it is not known.
    pub total: u64,
}

impl Progress {
    /// A bar of `width` cells, as its filled part and the rest.
    pub fn bar(self, width: usize) -> [String; 2] {
        let filled = self.done.saturating_mul(width as u64).checked_div(self.total).unwrap_or(0);
        let filled = width.min(filled as usize);
        ["━".repeat(filled), "─".repeat(width - filled)]
    }
}

impl std::fmt::Display for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { stage, done, total } = *self;
        let [come, all] = [done, total].map(size_in_words);
        match stage {
            Stage::Indexing => write!(f, "Indexing: {done} of {total} files"),
            Stage::Embedding => write!(f, "Embedding: {done} of {total} passages"),
            Stage::Downloading if total == 0 => write!(f, "Downloading the model: {come}"),
            Stage::Downloading => write!(f, "Downloading the model: {come} of {all}"),
        }
    }
}

operation! {
    /// Tells what is indexed, and what could not be.
    "rag_report", Read, [Owner],
    GetIndexReport {}
    -> IndexReport, "rag_report"
}

operation! {
    /// Adds a folder, by its whole path, and answers once it is indexed.
    "rag_add", Medium, [Owner],
    AddFolder { path: String }
    -> IndexReport, "rag_report"
}

operation! {
    /// Takes a folder and its documents out of the index.
    "rag_remove", Medium, [Owner],
    RemoveFolder { path: String }
    -> IndexReport, "rag_report"
}

operation! {
    /// Brings the whole index up to date, and tries again whatever failed.
    "rag_backfill", Low, [Owner],
    Backfill {}
    -> IndexReport, "rag_report"
}

operation! {
    /// Rewrites the index without the room that old passages took.
    "rag_compact", Low, [Owner],
    CompactIndex {}
    -> IndexReport, "rag_report"
}

operation! {
    /// Empties the index. The notes and the list of folders stay.
    "rag_purge", Medium, [Owner],
    PurgeIndex {}
    -> IndexReport, "rag_report"
}
