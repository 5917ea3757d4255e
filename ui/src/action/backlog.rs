//! The actions of the backlog.

use super::Action::{self, InBacklog};
use BacklogAction::*;

table! {
    BacklogAction:
    Read "read-spec", "read", "Read the spec with its notes, in the whole pane";
    New "new-spec", "new", "Write a spec";
    NewOutside "new-spec-in-editor", "new in editor", "Write a spec in your editor";
    Edit "edit-spec", "edit", "Change the spec's title and text";
    EditOutside "edit-spec-in-editor", "editor", "Change the spec in your editor";
    Import "import-specs", "import", "Make specs from Markdown files or a checklist";
    Delete "delete-spec", "delete", "Delete the spec";
    MoveUp "move-up", "move up", "Move the spec up its queue";
    MoveDown "move-down", "move down", "Move the spec down its queue";
    MoveNext "run-next", "run next", "Put the spec ahead of all that wait";
    Group "group", "group", "Put the spec in a group, or take it out";
    After "after", "after", "Say which specs must be done before this one";
    Enqueue "queue", "queue", "Add the spec to a queue";
    Unqueue "unqueue", "unqueue", "Take the spec out of this queue";
    Skip "skip-spec", "skip", "Skip the spec";
    Reopen "reopen-spec", "reopen", "Make the spec pending again";
    Retry "retry-spec", "retry", "Send the spec back to its implementer with a hint";
    TakeOver "take-over-spec", "take over", "Step into the conversation of the spec's agent";
    Diff "spec-diff", "diff", "Read what the spec has changed";
    Run "run-queue", "run", "Have a graph run this queue";
    Pause "pause-queue", "pause", "Pause the graph that runs this queue";
    Graph "show-graph", "graph", "Go to the graph that runs this queue";
    NextQueue "next-queue", "queues", "Go to the next queue";
    PreviousQueue "previous-queue", "queue before", "Go to the queue before";
    NewQueue "new-queue", "new queue", "Make a queue";
    DeleteQueue "delete-queue", "delete queue", "Delete this queue and keep its specs";
    Filter "filter-specs", "filter", "Narrow the list by code, title, status or group";
    First "first-spec", "first", "Go to the first spec";
    Last "last-spec", "last", "Go to the last spec";
    Current "current-spec", "current", "Go to the first spec that is not done";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InBacklog(Retry),
    InBacklog(TakeOver),
    InBacklog(Diff),
    InBacklog(New),
    InBacklog(Edit),
    InBacklog(Run),
    InBacklog(Filter),
    InBacklog(Enqueue),
    InBacklog(MoveUp),
    InBacklog(MoveDown),
    InBacklog(Skip),
    InBacklog(Reopen),
    InBacklog(Import),
    InBacklog(NextQueue),
    InBacklog(Delete),
];
