//! Keys and clicks in a thread.

mod following;

use canopy_protocol::input::Input;
use canopy_protocol::layout::{Edit, View};
use canopy_protocol::thread::{
    DeleteThread, MAX_MESSAGE_BYTES, SendTurn, SetThreadProject, StopTurn,
};

use super::dialog::edit_text;
use super::perform::moved;
use super::{Purpose, Step};
use crate::action::thread::ThreadAction;
use crate::state::dialog::Dialog;
use crate::state::editor::lines_editor;
use crate::state::form::Answers;
use crate::state::palette::{Only, Palette};
use crate::state::thread::{Intent, UNBEGUN, forms};
use crate::text::plain_lines;
pub use following::Asked;

impl Step<'_> {
    /// A new thread is about the project that the person is in.
    pub(super) fn ask_canopy(&mut self) {
        let state = &*self.state;
        let project = match state.focused_view() {
            View::Thread(id) => state.threads.project_of(id),
            View::Graph(id) | View::Report(id) => state.graph(id).map(|graph| &*graph.workdir),
            _ => Some(state.focused_session().map_or(&*state.options.workdir, |it| &it.project)),
        };
        let project = project.filter(|path| Some(*path) != state.options.home.as_deref());
        self.state.threads.next.project = project.map(Into::into);
        self.open_thread(UNBEGUN.into());
    }

    pub(super) fn pick_a_thread(&mut self) {
        let palette = Palette { only: Some(Only::Threads), ..Palette::default() };
        self.state.dialogs.push(Dialog::Palette(palette));
    }

    /// One thread takes the place of another, so that they do not pile up as tabs.
    pub(super) fn open_thread(&mut self, id: String) {
        let (view, pane) = (View::Thread(id), self.state.focus);
        match self.state.focused_view() {
            View::Thread(_) => self.edit_and_follow(Edit::Show { pane, view }),
            _ => self.open(view),
        }
    }

    pub(super) fn perform_in_thread(&mut self, id: &str, action: ThreadAction) {
        let done = Purpose::Thread(Asked::Done);
        match (action, self.state.threads.get(id).cloned()) {
            (ThreadAction::Send, _) => self.send_draft(id),
            (ThreadAction::NewLine, _) => self.state.threads.view(id).draft.insert_newline(),
            (ThreadAction::Project, _) => self.open_form(self.state.thread_project_form(id)),
            (_, None) => {}
            (ThreadAction::Stop, _) => self.ask(&StopTurn { id: id.into() }, done),
            (ThreadAction::Answer, _) => self.go_to_ask(id),
            (ThreadAction::Escalate, Some(it)) => self.open_form(self.state.escalation_form(&it)),
            (ThreadAction::Session, Some(it)) => self.open(View::Terminal(it.session_id)),
            (ThreadAction::Copy, _) => {
                let answer = self.state.threads.view(id).conversation.last_answer();
                let answer = answer.unwrap_or_default().to_owned();
                self.copy_whole(&answer);
            }
            (ThreadAction::Delete, Some(it)) => self.confirm_first(forms::deletion(&it)),
        }
    }

    fn go_to_ask(&mut self, id: &str) {
        let oldest = self.state.asks_of(id).next().map(|item| item.id.clone());
        oldest.into_iter().for_each(|item| self.open_item(&item));
    }

    pub(super) fn type_in_draft(&mut self, id: &str, input: Input) {
        self.state.dirty = true;
        let view = self.state.threads.view(id);
        view.error = None;
        match input {
            Input::Key(key) => edit_text(&mut view.draft, key),
            Input::Text(text) | Input::Paste(text) => {
                let held: usize = view.draft.lines().iter().map(|line| line.len() + 1).sum();
                if held + text.len() > MAX_MESSAGE_BYTES {
                    let limit = MAX_MESSAGE_BYTES >> 10;
                    view.error = Some(format!("a message holds {limit} KiB; give less at a time"));
                } else {
                    view.draft.insert_str(plain_lines(&text));
                }
            }
            _ => {}
        }
    }

    /// The request carries the message, and hands it back if it is refused.
    fn send_draft(&mut self, id: &str) {
        let view = self.state.threads.view(id);
        let message = view.draft_text();
        if message.trim().is_empty() {
            return;
        }
        (view.draft, view.top, view.error) = (lines_editor(""), None, None);
        if id == UNBEGUN {
            self.state.threads.is_creating = true;
            self.ask(&self.state.threads.next.clone(), Purpose::Thread(Asked::Create(message)));
        } else {
            self.send_message(id.into(), message);
        }
    }

    fn send_message(&mut self, id: String, message: String) {
        let asked = Asked::Send(id.clone(), message.clone());
        self.ask(&SendTurn { id, message }, Purpose::Thread(asked));
    }

    /// By key or wheel. Negative `lines` go up.
    pub(super) fn scroll_thread(&mut self, id: &str, lines: i64) {
        let last = self.state.extent(&View::Thread(id.into())).overflow;
        let top = &mut self.state.threads.view(id).top;
        *top = Some(moved(top.unwrap_or(last), lines, last + 1)).filter(|top| *top < last);
    }

    pub(super) fn back_in_thread(&mut self, id: &str) -> bool {
        self.state.threads.view(id).top.take().is_some()
    }

    pub(super) fn carry_out_in_thread(&mut self, intent: Intent, answers: &Answers) {
        let done = Purpose::Thread(Asked::Done);
        match intent {
            Intent::Project(id) if id == UNBEGUN => {
                self.state.threads.next = self.state.next_thread(answers)
            }
            Intent::Project(id) => {
                let project = self.state.next_thread(answers).project;
                self.ask(&SetThreadProject { id, project }, done);
            }
            Intent::Escalate(id, key) => {
                self.ask(&self.state.escalation(id, key, answers), Purpose::Thread(Asked::Escalate))
            }
            Intent::Delete(id) => self.ask(&DeleteThread { id }, done),
        }
    }
}
