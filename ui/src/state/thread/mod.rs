//! What this client holds of the threads.

pub mod conversation;
pub mod forms;

use std::collections::BTreeMap;

use canopy_protocol::inbox::Item;
use canopy_protocol::layout::View;
use canopy_protocol::thread::{CreateThread, Thread, Tier};

use super::State;
use super::availability::unless;
use super::editor::{Editor, lines_editor};
use crate::action::thread::ThreadAction;
use conversation::Conversation;

/// The id in the view of a thread that has no message yet. The daemon hears of it with the first.
pub const UNBEGUN: &str = "";

#[derive(Debug, Default)]
pub struct Threads {
    /// The one that was last active first.
    pub list: Vec<Thread>,
    /// The daemon has been asked for them since this client last missed anything.
    pub is_listed: bool,
    /// It has answered at least once.
    pub is_known: bool,
    pub views: BTreeMap<String, ThreadView>,
    /// How the unbegun thread will be made.
    pub next: CreateThread,
    pub is_creating: bool,
}

#[derive(Debug)]
pub struct ThreadView {
    pub conversation: Conversation,
    /// Nothing is known to follow its rows, or that has been asked for.
    pub is_current: bool,
    /// The first line in view. With none, the view follows the end.
    pub top: Option<usize>,
    pub draft: Editor,
    /// Why the last message was refused, or the rows could not be had.
    pub error: Option<String>,
}

/// What a form or a confirmation is for, each with its thread's id.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    Project(String),
    /// With the idempotency key.
    Escalate(String, String),
    Delete(String),
}

/// What a click can hit: an earlier thread, by its id.
#[derive(Debug, Clone, PartialEq)]
pub struct Spot(pub String);

impl Default for ThreadView {
    fn default() -> Self {
        let (conversation, draft) = (Conversation::default(), lines_editor(""));
        Self { conversation, is_current: false, top: None, draft, error: None }
    }
}

impl ThreadView {
    pub fn draft_text(&self) -> String {
        self.draft.lines().join("\n")
    }
}

impl Threads {
    pub fn get(&self, id: &str) -> Option<&Thread> {
        self.list.iter().find(|thread| thread.thread_id == id)
    }

    pub fn view(&mut self, id: &str) -> &mut ThreadView {
        self.views.entry(id.into()).or_default()
    }

    pub fn put(&mut self, thread: Thread) {
        self.list.retain(|known| known.thread_id != thread.thread_id);
        self.list.insert(0, thread);
    }

    pub fn project_of(&self, id: &str) -> Option<&str> {
        match id {
            UNBEGUN => self.next.project.as_deref(),
            _ => self.get(id)?.project_context_id.as_deref(),
        }
    }
}

impl State {
    /// The inbox's items that the thread waits for, the oldest first.
    pub fn asks_of(&self, id: &str) -> impl Iterator<Item = &Item> {
        let view = Some(View::Thread(id.into()));
        self.inbox.items.iter().filter(move |item| item.view == view)
    }

    /// The thread whose message gets what is typed.
    pub fn drafting_for(&self) -> Option<&str> {
        let View::Thread(id) = self.focused_view() else { return None };
        (self.sidebar_cursor.is_none() && self.dialogs.is_empty()).then_some(id)
    }

    /// The view has the focus, and the daemon is there.
    pub(super) fn thread_refusal(&self, action: ThreadAction) -> Option<&'static str> {
        use ThreadAction::*;
        let View::Thread(id) = self.focused_view() else { return Some("Go to a thread first.") };
        let answer = || self.threads.views.get(id)?.conversation.last_answer();
        match (action, self.threads.get(id)) {
            (Send, None) => unless(!self.threads.is_creating, "The thread is being started."),
            (Send | NewLine | Project, _) => None,
            (_, None) => Some("Send a first message."),
            (Stop, Some(thread)) => unless(
                thread.running_turn_id.is_some() || thread.waiting_turns > 0,
                "No answer is under way.",
            ),
            (Answer, _) => {
                unless(self.asks_of(id).next().is_some(), "This thread asks you nothing.")
            }
            (Escalate, Some(thread)) => {
                unless(thread.tier == Tier::A, "This thread has its session already.")
            }
            (Session, Some(Thread { tier: Tier::A, .. })) => Some("Escalate the thread first."),
            (Session, Some(thread)) => {
                unless(self.session(&thread.session_id).is_some(), "Its session has been closed.")
            }
            (Copy, _) => unless(answer().is_some(), "There is no answer yet."),
            (Delete, _) => None,
        }
    }
}
