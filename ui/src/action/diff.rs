//! The actions of a diff.

use super::Action::{self, InDiff};
use DiffAction::*;

table! {
    DiffAction:
    NextFile "next-file", "next file", "Go to the next file";
    PreviousFile "previous-file", "previous file", "Go to the start of this file, or the one before";
    NextHunk "next-hunk", "next hunk", "Go to the next hunk";
    PreviousHunk "previous-hunk", "previous hunk", "Go to the start of this hunk, or the one before";
    First "first-line", "top", "Go to the start of the diff";
    Last "last-line", "bottom", "Go to the end of the diff";
    Left "scroll-left", "left", "Scroll long lines back";
    Right "scroll-right", "right", "Scroll long lines on";
    LineStart "line-start", "line start", "Scroll to the start of the lines";
    LineEnd "line-end", "line end", "Scroll to the end of this line";
    Find "find", "find", "Search the lines, file names and comments";
    NextMatch "next-match", "next match", "Go to the next match";
    PreviousMatch "previous-match", "previous match", "Go to the previous match";
    Select "select", "select", "Start or drop a range of lines to comment on";
    Comment "comment", "comment", "Comment on this line, range or file";
    Edit "edit-comment", "edit", "Edit this comment";
    Delete "delete-comment", "delete", "Delete this comment";
    NextComment "next-comment", "next comment", "Go to the next unsent comment";
    Send "send-comments", "send", "Send the comments to the agent";
    Land "land", "land", "Merge the branch into your checkout";
    Discard "discard", "discard", "Save the work under a ref, and remove its worktrees and branch";
    Restore "restore", "restore", "Bring back what was discarded";
    WholeBranch "whole-branch", "branch", "Show the branch that this spec is committed to";
    Files "toggle-files", "files", "Hide or show the list of files";
    Refresh "refresh", "refresh", "Read the changes again";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InDiff(Restore),
    InDiff(Edit),
    InDiff(Delete),
    InDiff(Comment),
    InDiff(Send),
    InDiff(Land),
    InDiff(NextMatch),
    InDiff(NextFile),
    InDiff(Find),
    InDiff(Select),
    InDiff(NextHunk),
    InDiff(Discard),
    InDiff(WholeBranch),
    InDiff(Refresh),
];
