//! Reading what agents have changed, and commenting on it.

mod comment;
mod file;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::comment::*;
pub use self::file::*;
use crate::Done;

/// Whose changes a diff shows. In a request, a name or a unique prefix will do for an id.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Spec {
        graph_id: String,
        spec_id: String,
    },
    /// Also a run's whole branch, by its graph's id.
    Sandbox(String),
    Session(String),
}

impl Default for Subject {
    fn default() -> Self {
        Self::Session(String::new())
    }
}

operation! {
    /// Gives what a spec, a sandbox or a session has changed. It changes no file and no index.
    "diff_get", Read, [Owner],
    GetDiff {
        subject: Subject,
        /// The file whose lines come first, if not all fit in one answer.
        from: Option<String>,
        /// The `version` whose files the client has.
        known: Option<String>,
    }
    -> Diff, "diff"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    /// With whole ids.
    pub subject: Subject,
    pub title: String,
    /// Where the work is, such as `parked` or `landed as 1a2b3c4`.
    pub standing: String,
    /// A landed commit's git note, why a spec is parked, or what the diff leaves out.
    pub note: Option<String>,
    /// The graph whose progress changes it.
    pub graph_id: Option<String>,
    /// The session whose work changes it.
    pub session_id: Option<String>,
    /// What there is to land, discard or restore.
    pub sandbox_id: Option<String>,
    pub is_discarded: bool,
    pub version: String,
    /// Empty if `version` is the known one.
    pub files: Vec<FileDiff>,
    /// How many more files there are than `MAX_FILES`.
    pub unlisted: u32,
    /// Those not sent yet, the oldest first.
    pub comments: Vec<Comment>,
}

operation! {
    /// Adds a comment, or replaces the one that has its id.
    "comment_save", Low, [Owner],
    SaveComment { subject: Subject, comment: Comment }
    -> Done, "ok"
}

operation! {
    /// Deletes a comment that has not been sent.
    "comment_delete", Low, [Owner],
    DeleteComment { id: String }
    -> Done, "ok"
}

operation! {
    /// Sends the comments to whoever wrote the code, each with its file, line and quoted code.
    "comments_send", High, [Owner],
    SendComments { subject: Subject }
    -> Sent, "comments_sent"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    pub count: u32,
    /// The names of the session or the specs that got them.
    pub to: Vec<String>,
    /// Why each of the others is still unsent.
    pub kept: Vec<String>,
}
