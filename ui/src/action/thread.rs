//! The actions of a thread. Any other key is typed into its message.

use super::Action::{self, InThread};
use ThreadAction::*;

table! {
    ThreadAction:
    Send "send-message", "send", "Send the message";
    NewLine "new-line", "new line", "Start a new line in the message";
    Stop "stop-turn", "stop", "Stop the answer, and drop the messages that wait";
    Answer "answer-ask", "inbox", "Go to the inbox, where the thread waits for you";
    Project "thread-project", "project", "Switch the thread's project, or clear it";
    Escalate "escalate", "escalate", "Go on in a full agent session, with a shell and files";
    Session "go-to-session", "session", "Go to the session that the thread was escalated to";
    Copy "copy-answer", "copy", "Copy the last answer";
    Delete "delete-thread", "delete", "Delete the thread";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InThread(Send),
    InThread(Project),
    InThread(Escalate),
    Action::Threads,
    InThread(NewLine),
    InThread(Copy),
];
