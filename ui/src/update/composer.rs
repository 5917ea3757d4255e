//! Writing prompts, sending them, and their receipts.

use canopy_protocol::Error;
use canopy_protocol::agent::{CancelPrompts, Prompt};
use canopy_protocol::input::{Key, KeyCode, Modifiers};

use super::dialog::{edit_text, paste_line};
use super::perform::moved;
use super::{Effect, Purpose, Step};
use crate::action::Action;
use crate::state::AWAY;
use crate::state::composer::{FIELDS, Field, Outcome, Receipt};
use crate::state::dialog::{Confirm, Dialog, Intent, Part};
use crate::text::{counted, plain_lines};
use crate::theme::Role;
use crate::when;

/// Beyond this, editing gets slow, and the agent is better given a file.
const MAX_DRAFT_BYTES: usize = 256 << 10;

impl Step<'_> {
    /// A draft keeps the agents that it was begun for.
    pub(super) fn open_composer(&mut self) {
        let agents = self.state.live_agents();
        let here = self.state.session_at_hand().map(|session| &session.id);
        let at = agents.iter().position(|agent| Some(&agent.id) == here);
        let at = at.or((agents.len() == 1).then_some(0));
        if let Some(at) = at.filter(|_| self.state.composer.text.is_empty() || agents.len() == 1) {
            (self.state.composer.recipients, self.state.composer.cursor) =
                (vec![agents[at].id.clone()], at);
        }
        let field = if self.state.recipients().is_empty() { Field::To } else { Field::Text };
        (self.state.composer.field, self.state.composer.error) = (field, None);
        self.state.dialogs.push(Dialog::Composer);
        self.effects.push(Effect::ReadTimeZone);
    }

    pub(super) fn composer_key(&mut self, key: Key) {
        use KeyCode::*;
        let (ctrl, count) = (key.modifiers == Modifiers::CTRL, self.state.live_agents().len());
        let composer = &mut self.state.composer;
        composer.error = None;
        match (composer.field, key.code) {
            (_, Char('s') | Enter) if ctrl => self.send_prompts(),
            (_, Char('v')) if ctrl => self.insert_selection(),
            (_, Char('r')) if ctrl => self.recall(),
            (_, Char('x')) if ctrl => {
                let ids = self.state.recipients().iter().map(|agent| agent.id.clone()).collect();
                self.confirm_cancelling(ids);
            }
            (field, Tab) => {
                let back = key.modifiers.contains(Modifiers::SHIFT);
                let step = if back { FIELDS.len() - 1 } else { 1 };
                composer.field = FIELDS[(field as usize + step) % FIELDS.len()];
            }
            (Field::To, Left) => composer.cursor = moved(composer.cursor, -1, count),
            (Field::To, Right) => composer.cursor = moved(composer.cursor, 1, count),
            (Field::To, Char(' ')) => {
                let cursor = moved(composer.cursor, 0, count);
                self.tick(cursor);
            }
            (Field::To, Enter | Down) | (Field::When, Up) => composer.field = Field::Text,
            // Whoever starts to write means the prompt, and is asked for an agent on sending.
            (Field::To, Char(_)) if !ctrl => {
                composer.field = Field::Text;
                edit_text(&mut composer.text, key);
            }
            (Field::To, _) => {}
            (Field::Text, Enter) => composer.text.insert_newline(),
            (Field::Text, Char('j')) if ctrl => composer.text.insert_newline(),
            (Field::Text, _) => edit_text(&mut composer.text, key),
            (Field::When, Enter) => self.send_prompts(),
            (Field::When, _) => edit_text(&mut composer.when, key),
        }
    }

    fn tick(&mut self, index: usize) {
        if let Some(id) = self.state.live_agents().get(index).map(|agent| agent.id.clone()) {
            self.state.composer.toggle(&id);
            (self.state.composer.field, self.state.composer.cursor) = (Field::To, index);
        }
    }

    pub(super) fn click_in_composer(&mut self, part: Part) {
        match part {
            Part::Row(field) => self.state.composer.field = FIELDS[field],
            Part::Choice { option, .. } => self.tick(option),
            _ => {}
        }
    }

    pub(super) fn composer_paste(&mut self, text: &str) {
        let composer = &mut self.state.composer;
        match composer.field {
            Field::When => composer.error = paste_line(&mut composer.when, text).err(),
            _ => self.insert_in_draft(text),
        }
    }

    pub(super) fn insert_in_draft(&mut self, text: &str) {
        let composer = &mut self.state.composer;
        if composer.draft().len() + text.len() > MAX_DRAFT_BYTES {
            let limit = MAX_DRAFT_BYTES >> 10;
            composer.error =
                Some(format!("A prompt holds {limit} KiB at most; name a file instead."));
        } else {
            composer.text.insert_str(plain_lines(text));
            composer.field = Field::Text;
        }
    }

    fn insert_selection(&mut self) {
        match self.state.last_selection.clone() {
            Some(text) => self.insert_in_draft(&text),
            None => self.composer_refuses("Nothing has been copied; select text in a pane first."),
        }
    }

    /// A refused prompt if there is one, or else the last that was sent.
    fn recall(&mut self) {
        let composer = &mut self.state.composer;
        match (composer.receipts.iter().position(Receipt::is_stranded), composer.receipts.last()) {
            (_, None) => self.composer_refuses("Nothing has been sent yet."),
            _ if !composer.text.is_empty() => {
                self.composer_refuses("Send or clear what is in the box first.")
            }
            (Some(index), _) => composer.take_back(index),
            (None, Some(last)) => drop(composer.text.insert_str(&last.text)),
        }
    }

    fn composer_refuses(&mut self, cause: &str) {
        self.state.composer.error = Some(cause.into());
    }

    fn send_prompts(&mut self) {
        let (state, text) = (&*self.state, self.state.composer.draft());
        let recipients: Vec<_> =
            state.recipients().iter().map(|agent| (agent.id.clone(), agent.name.clone())).collect();
        let at = match when::parse(&state.composer.when.lines()[0], state.now, &state.zone) {
            _ if text.trim().is_empty() => return self.composer_refuses("Write a prompt first."),
            _ if recipients.is_empty() => {
                self.state.composer.field = Field::To;
                return self.composer_refuses("Tick an agent to send it to, with Space.");
            }
            _ if !state.connected => {
                return self.composer_refuses(AWAY);
            }
            Err(cause) => return self.composer_refuses(&cause),
            Ok(at) => at,
        };
        let composer = &mut self.state.composer;
        composer.receipts.retain(|old| old.outcome == Outcome::Waiting || old.is_stranded());
        composer.text.clear();
        composer.field = Field::Text;
        for (session, name) in recipients {
            let composer = &mut self.state.composer;
            composer.sent += 1;
            let prompt = Prompt { id: session.clone(), text: text.clone(), at };
            let (number, text, outcome) = (composer.sent, text.clone(), Outcome::Waiting);
            composer.receipts.push(Receipt { number, session, name, text, at, outcome });
            self.ask(&prompt, Purpose::Prompt(number));
        }
    }

    pub(super) fn prompt_answered(&mut self, number: u64, answer: Result<(), Error>) {
        let closed = !self.state.dialogs.iter().any(|dialog| matches!(dialog, Dialog::Composer));
        let composer = &mut self.state.composer;
        let Some(index) = composer.receipts.iter().position(|sent| sent.number == number) else {
            return;
        };
        let receipt = &mut composer.receipts[index];
        let name = receipt.name.clone();
        let Err(Error { message: cause, .. }) = answer else {
            receipt.outcome = Outcome::Accepted;
            // The time was for this prompt, unless it has come back or another has been begun.
            if composer.text.is_empty() {
                composer.when.clear();
            }
            if closed && receipt.at.is_none() {
                self.state.announce(Role::Done, format!("{name} took the prompt."));
            }
            return;
        };
        receipt.outcome = Outcome::Refused { cause: cause.clone(), returned: false };
        composer.take_back(index);
        if closed {
            let chord = self.state.options.keymap.any_chord(None, Action::Compose);
            let place = chord.map(|chord| format!(" ({chord})")).unwrap_or_default();
            let text = format!("{name}: {cause}\nThe prompt is kept in the composer{place}.");
            self.state.notify(Role::Failed, text);
        }
    }

    /// No answer will come for these, and each may or may not have reached its agent.
    pub(super) fn abandon_prompts(&mut self) {
        let receipts = self.state.composer.receipts.iter();
        let waiting = receipts.filter(|receipt| receipt.outcome == Outcome::Waiting);
        for number in waiting.map(|receipt| receipt.number).collect::<Vec<_>>() {
            let cause = "the daemon went away; look at the agent before you send it again";
            self.prompt_answered(number, Err(Error::busy(cause)));
        }
    }

    pub(super) fn confirm_cancelling(&mut self, mut sessions: Vec<String>) {
        let waiting = |id: &String| self.state.session(id).map_or(0, |agent| agent.waiting_prompts);
        sessions.retain(|id| waiting(id) > 0);
        if sessions.is_empty() {
            return self.composer_refuses("No prompt waits for the agents that are ticked.");
        }
        let prompts = counted(sessions.iter().map(waiting).sum::<u32>() as usize, "waiting prompt");
        let agents = sessions.iter().filter_map(|id| self.state.session(id));
        let names = agents.map(|agent| agent.name.as_str()).collect::<Vec<_>>().join(", ");
        self.state.dialogs.push(Dialog::Confirm(Confirm {
            title: format!("Drop {prompts}?"),
            consequence: format!("What waits for {names} will not be sent, whoever queued it."),
            verb: "drop",
            intent: Intent::CancelPrompts { sessions },
        }));
    }

    pub(super) fn cancel_prompts(&mut self, id: String) {
        let queued = |receipt: &Receipt| receipt.session == id && receipt.at.is_some();
        let receipts = self.state.composer.receipts.iter().filter(|receipt| queued(receipt));
        let due = receipts.filter(|receipt| receipt.at > Some(self.state.now));
        let numbers = due.map(|receipt| receipt.number).collect();
        self.ask(&CancelPrompts { id }, Purpose::Cancelled(numbers));
    }

    /// A prompt with a time had its answer when it was queued, and gets no other.
    pub(super) fn prompts_cancelled(&mut self, numbers: Vec<u64>) {
        for number in numbers {
            self.prompt_answered(number, Err(Error::busy("cancelled")));
        }
    }
}
