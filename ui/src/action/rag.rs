//! The actions of document search.

use super::Action::{self, InRag};
use RagAction::*;

table! {
    RagAction:
    Read "read-hit", "read", "Let the passage or the note fill the view";
    Send "send-hit", "send", "Give the passage to an agent, with a message of yours";
    CopyPlace "copy-place", "copy place", "Copy the file and the line";
    DeleteNote "delete-note", "delete note", "Delete the note";
    AddFolder "add-folder", "add folder", "Index the documents of a folder";
    RemoveFolder "remove-folder", "remove folder", "Take a folder out of the index";
    Backfill "backfill", "backfill", "Index what is new or changed, and try again what failed";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InRag(Read),
    InRag(Send),
    InRag(DeleteNote),
    InRag(AddFolder),
    InRag(CopyPlace),
    InRag(Backfill),
    InRag(RemoveFolder),
];
