//! The actions of the shelf.

use super::Action::{self, InShelf};
use ShelfAction::*;

table! {
    ShelfAction:
    Look "look", "look", "Let the preview fill the view";
    Open "open-file", "open", "Open the file with this machine's program for its type";
    Send "send-file", "send", "Tell an agent of the file, or type its path into a shell";
    CopyPath "copy-path", "copy path", "Copy the file's path on the host";
    Add "add-file", "add", "Put files of this machine on a shelf";
    Delete "delete-file", "delete", "Delete the file";
    Filter "filter-files", "filter", "Narrow the list to what you type";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InShelf(Look),
    InShelf(Open),
    InShelf(Send),
    InShelf(CopyPath),
    InShelf(Add),
    InShelf(Delete),
    InShelf(Filter),
];
