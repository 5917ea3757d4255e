//! One file's changes.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

/// The most files that a diff lists.
pub const MAX_FILES: usize = 10_000;
/// The most that the lines of one answer take up, and so those of one file.
pub const MAX_DIFF_BYTES: usize = 12 << 20;
pub const MAX_LINE_BYTES: usize = 64 << 10;

words! {
    #[derive(Default)]
    FileChange {
        Added = "added",
        Deleted = "deleted",
        #[default]
        Modified = "modified",
        Renamed = "renamed",
    }
}

words! {
    #[derive(Default)]
    Content {
        #[default]
        Text = "text",
        Binary = "binary",
        /// Its lines did not fit in this answer. Ask again `from` this file.
        Unfetched = "unfetched",
        /// Its lines would fit in no answer.
        TooLarge = "too_large",
        /// An untracked folder that is a repository of its own.
        Repository = "repository",
    }
}

/// In paths and lines, a byte that is not UTF-8 is written like `\xE9`.
#[derive(Debug, Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct FileDiff {
    pub path: String,
    /// Before it was renamed.
    pub old_path: Option<String>,
    pub change: FileChange,
    /// As git writes them, such as `100644`. A side that lacks the file has none.
    pub old_mode: Option<String>,
    pub new_mode: Option<String>,
    pub added: u32,
    pub removed: u32,
    pub content: Content,
    pub lines: Vec<DiffLine>,
}

words! {
    #[derive(Default)]
    LineKind {
        /// The `@@` line that begins a hunk.
        Hunk = "hunk",
        #[default]
        Context = "context",
        Added = "added",
        Removed = "removed",
    }
}

words! {
    /// How a line ends, if not in a line feed.
    LineEnd {
        CrLf = "crlf",
        /// The file has no final newline.
        Missing = "missing",
        /// It is longer than `MAX_LINE_BYTES`, and this is its start.
        Cut = "cut",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
pub struct DiffLine {
    pub kind: LineKind,
    /// Its number on each side that has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<u32>,
    /// As it is in the file, so pass it through `visible` for a terminal.
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<LineEnd>,
}

impl DiffLine {
    pub fn is_change(&self) -> bool {
        matches!(self.kind, LineKind::Added | LineKind::Removed)
    }

    pub fn sign(&self) -> &'static str {
        match self.kind {
            LineKind::Hunk => "",
            LineKind::Context => " ",
            LineKind::Added => "+",
            LineKind::Removed => "-",
        }
    }
}

impl FileDiff {
    /// Both modes, if it has two that differ.
    pub fn mode_change(&self) -> Option<(&str, &str)> {
        self.old_mode.as_deref().zip(self.new_mode.as_deref()).filter(|(old, new)| old != new)
    }
}

/// Spells out each character that would act on a terminal or hide from a reader. Tabs stay.
pub fn visible(text: &str) -> String {
    const CONTROL_PICTURES: u32 = 0x2400;
    let mut shown = String::with_capacity(text.len());
    for char in text.chars() {
        match char {
            '\t' => shown.push(char),
            '\0'..='\x1f' => shown.extend(char::from_u32(CONTROL_PICTURES + u32::from(char))),
            '\x7f'..='\u{9f}'
            | '\u{200b}'
            | '\u{2028}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}'
            | '\u{feff}' => drop(write!(shown, "<U+{:04X}>", u32::from(char))),
            _ => shown.push(char),
        }
    }
    shown
}
