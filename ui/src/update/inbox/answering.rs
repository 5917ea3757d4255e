//! Sending an answer, and saying what came of it.

use canopy_protocol::Error;
use canopy_protocol::consent::{Decision, RevokeGrant};
use canopy_protocol::inbox::{AnswerItem, Answered, Outcome, RETRY};

use super::Asked;
use crate::action::Action;
use crate::action::inbox::InboxAction;
use crate::state::form::Answers;
use crate::state::inbox::answers::{self, ANSWER, NOTE};
use crate::state::inbox::{Intent, Selection};
use crate::theme::Role;
use crate::update::daemon::read;
use crate::update::{Purpose, Reply, Step};

const TOO_SOON: &str = "Not answered: that came too soon. Read this item, then press again.";
const UNSEEN: &str = "Not answered: this item is not on screen. Give it room, and read it first.";
const CHANGED: &str = "Nothing was run: it has changed since it was shown. Read it again.";

impl Step<'_> {
    pub(in crate::update) fn answer_selected(&mut self, action: Action) {
        let Some(item) = self.state.inbox.selected().cloned() else { return };
        let offer = answers::of(&item).into_iter().find(|offer| offer.action == action);
        let sight = &mut self.state.inbox.sight;
        match offer.and_then(|offer| offer.answer) {
            _ if !sight.is_shown() => {
                sight.press(self.state.typed_at);
                self.hold_back(UNSEEN)
            }
            Some(answer) if sight.press(self.state.typed_at) => {
                self.send_answer(item.id.clone(), answer, None)
            }
            Some(_) => self.hold_back(TOO_SOON),
            // A form names its item, so it needs no wait.
            None if action == Action::InInbox(InboxAction::Write) => {
                self.open_form(answers::answer_form(&item))
            }
            None => self.open_form(answers::denial_form(&item)),
        }
    }

    /// Someone may be typing to the wrong pane, so the keys that follow answer nothing.
    pub(in crate::update) fn stray_key_in_inbox(&mut self) {
        self.state.inbox.sight.press(self.state.typed_at);
        self.state.dirty = true;
    }

    /// A notice that has outlasted the key tells of the answer before, which matters more.
    fn hold_back(&mut self, why: &str) {
        if self.state.notice.is_none() {
            self.state.announce(Role::Attention, why);
        }
    }

    fn send_answer(&mut self, id: String, answer: &str, note: Option<String>) {
        self.state.inbox.answered = Some((id.clone(), true));
        self.state.inbox.sight.press(self.state.typed_at);
        let request = AnswerItem { id: id.clone(), answer: answer.into(), note };
        self.ask(&request, Purpose::Inbox(Asked::Answer(id)));
    }

    pub(in crate::update) fn carry_out_in_inbox(&mut self, intent: Intent, typed: &Answers) {
        match intent {
            Intent::Deny(id) => self.send_answer(id, Decision::Deny.as_str(), typed.given(NOTE)),
            Intent::Hint(id) => self.send_answer(id, RETRY, typed.given(ANSWER)),
            Intent::Answer(id) => self.send_answer(id, typed.text(ANSWER), None),
            Intent::Revoke { capability } => {
                let done = format!("Revoked: the dial decides on {capability} again.");
                self.ask(&RevokeGrant { capability }, Purpose::Announce(done));
            }
        }
    }

    pub(in crate::update) fn answer_refused(&mut self, id: &str) {
        self.state.inbox.answered.take_if(|(answered, _)| answered == id);
    }

    pub(super) fn answer_replied(&mut self, id: String, reply: Reply) -> Result<(), Error> {
        let Answered { outcome, text, asked_again } =
            reply.and_then(read).inspect_err(|_| self.answer_refused(&id))?;
        let state = &mut *self.state;
        if let Some((_, is_awaited)) = state.inbox.answered.as_mut().filter(|it| it.0 == id) {
            *is_awaited = false;
        }
        match (outcome, asked_again) {
            (Outcome::Done, _) => state.announce(Role::Done, text),
            (Outcome::Running, _) => state.announce(Role::Working, text),
            (Outcome::Failed, _) => state.insist(Role::Failed, text),
            (Outcome::Changed, None) => state.insist(Role::Attention, text),
            (Outcome::Changed, Some(successor)) => {
                state.inbox.select(Selection::Item(successor));
                // The reply may have overtaken the successor, or that may be answered already.
                state.inbox.items_refresh.hurry();
                state.insist(Role::Attention, CHANGED);
            }
        }
        Ok(())
    }
}
