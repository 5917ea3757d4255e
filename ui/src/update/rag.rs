//! Keys, clicks, replies and events of document search.

use canopy_protocol::input::Input;
use canopy_protocol::layout::View;
use canopy_protocol::rag::{
    AddFolder, Backfill, Forget, GetIndexReport, Hit, Hits, IndexReport, ListNotes, RemoveFolder,
    SearchDocuments, SendHit,
};
use canopy_protocol::{Error, Event};

use super::daemon::read;
use super::dialog::{edit_text, paste_line};
use super::perform::moved;
use super::{Effect, Purpose, Reply, Step};
use crate::action::rag::RagAction;
use crate::state::dialog::{self, Dialog};
use crate::state::editor::line_editor;
use crate::state::form::Answers;
use crate::state::rag::{HITS, Intent, Spot, forms};
use crate::text::counted;
use crate::theme::Role;

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    /// By the query.
    Hits(String),
    Report,
    Indexed,
}

impl Step<'_> {
    pub(super) fn perform_in_rag(&mut self, action: RagAction) {
        match (action, self.state.rag.selection().cloned()) {
            (RagAction::AddFolder, _) => self.open_form(forms::add_folder(self.state)),
            (RagAction::RemoveFolder, _) => self.open_form(forms::remove_folder(self.state)),
            (RagAction::Backfill, _) => self.ask(&Backfill {}, Purpose::Rag(Asked::Indexed)),
            (RagAction::Read, Some(_)) => self.state.rag.reading = Some(0),
            (RagAction::Send, Some(hit)) => self.open_form(forms::send(self.state, &hit)),
            (RagAction::CopyPlace, Some(hit)) => self.copy_path(hit.path.clone() + &hit.position()),
            (RagAction::DeleteNote, Some(Hit { note: Some(note), text, .. })) => {
                self.confirm_first(forms::delete(&note, &text))
            }
            _ => {}
        }
    }

    pub(super) fn carry_out_in_rag(
        &mut self,
        intent: Intent,
        answers: &Answers,
    ) -> Result<(), String> {
        let (folder, indexed) =
            (self.state.typed_path(answers.text(forms::FOLDER)), Purpose::Rag(Asked::Indexed));
        match intent {
            Intent::AddFolder => self.ask(&AddFolder { path: folder }, indexed),
            Intent::RemoveFolder => self.ask(&RemoveFolder { path: folder }, indexed),
            Intent::DeleteNote(id) => {
                self.ask(&Forget { id }, Purpose::Announce("The note is deleted.".into()))
            }
            Intent::Send { place, text } => {
                let (name, agents) = (answers.text(forms::AGENT), self.state.live_agents());
                let agent =
                    agents.iter().find(|it| it.name == name).ok_or("That agent has gone.")?;
                let (id, message) = (agent.id.clone(), answers.given(forms::MESSAGE));
                let done = Purpose::Announce(format!("{name} gets the passage once it is ready."));
                self.ask(&SendHit { id, place, text, message }, done);
            }
        }
        Ok(())
    }

    pub(super) fn type_in_query(&mut self, input: Input) {
        self.state.dirty = true;
        let view = &mut self.state.rag;
        let query = view.query();
        let outcome = match input {
            Input::Key(key) => {
                edit_text(&mut view.editor, key);
                Ok(())
            }
            Input::Text(text) if text == " " => {
                view.editor.insert_char(' ');
                Ok(())
            }
            Input::Text(text) | Input::Paste(text) => paste_line(&mut view.editor, &text),
            _ => Ok(()),
        };
        if view.query() != query {
            view.reading = None;
            view.refresh.hurry();
        }
        outcome.unwrap_or_else(|cause| self.state.notify(Role::Failed, cause));
    }

    pub(super) fn scroll_rag(&mut self, lines: i64) {
        let overflow = self.state.extent(&View::Rag).overflow;
        let view = &mut self.state.rag;
        match view.reading {
            Some(top) => view.reading = Some(moved(top, lines, overflow + 1)),
            None => view.cursor = moved(view.cursor, lines, view.hits().len()),
        }
    }

    pub(super) fn click_in_rag(&mut self, Spot(place): Spot, clicks: u8) {
        (self.state.rag.cursor, self.state.rag.reading) = (place, (clicks == 2).then_some(0));
    }

    pub(super) fn back_in_rag(&mut self) -> bool {
        let view = &mut self.state.rag;
        if view.reading.take().is_some() {
            return true;
        }
        view.refresh.hurry();
        !std::mem::replace(&mut view.editor, line_editor("")).is_empty()
    }

    /// One search is asked for at a time, so fast typing queues none.
    pub(super) fn follow_rag(&mut self, is_shown: bool) {
        if !is_shown || !self.state.has_feature("rag") {
            (self.state.rag.refresh.due, self.state.rag.report_refresh.due) = (None, None);
            return;
        }
        if self.state.rag.report_refresh.begin(self.state.now) {
            self.effects.extend(self.state.rag.report.is_none().then_some(Effect::ReadTimeZone));
            self.ask(&GetIndexReport {}, Purpose::Rag(Asked::Report));
        }
        if self.state.rag.refresh.begin(self.state.now) {
            let query = self.state.rag.query();
            let purpose = Purpose::Rag(Asked::Hits(query.clone()));
            match query.is_empty() {
                true => self.ask(&ListNotes {}, purpose),
                false => self.ask(&SearchDocuments { query, limit: Some(HITS) }, purpose),
            }
        }
    }

    pub(super) fn outdate_rag(&mut self) {
        let view = &mut self.state.rag;
        (view.refresh, view.report_refresh, view.progress) = Default::default();
    }

    pub(super) fn rag_pushed(&mut self, event: &Event) {
        let view = &mut self.state.rag;
        match event {
            Event::RagProgress { progress } => {
                view.progress = *progress;
                // The hits may have come with word that the index was not complete.
                if progress.is_none() {
                    view.refresh.outdate();
                }
                // The folder was accepted, and what has been read can be searched already.
                self.state.dialogs.retain(|open| {
                    !matches!(open, Dialog::Form(form) if form.awaited.is_some()
                        && form.intent == dialog::Intent::Rag(Intent::AddFolder))
                });
            }
            Event::RagChanged | Event::SettingsChanged { .. } => {
                view.refresh.outdate();
                view.report_refresh.outdate();
            }
            _ => return,
        }
        self.state.dirty |= self.state.layout.showing(&View::Rag).is_some();
    }

    pub(super) fn rag_replied(&mut self, asked: Asked, reply: Reply) -> Result<(), Error> {
        let (view, now) = (&mut self.state.rag, self.state.now);
        match asked {
            Asked::Report => {
                view.report_refresh.answered(now);
                view.report = Some(read(reply?)?);
            }
            Asked::Indexed => {
                let IndexReport { documents, .. } = read(reply?)?;
                let text = format!("The index has {}.", counted(documents, "document"));
                self.state.announce(Role::Done, text);
            }
            Asked::Hits(query) => {
                view.refresh.answered(now);
                let refused = |it: Error| Hits { items: Vec::new(), caveat: Some(it.message) };
                let hits: Hits = reply.and_then(read).unwrap_or_else(refused);
                // A change to the index must not put another hit under the person's key.
                let is_again = view.found.as_ref().is_some_and(|(known, _)| *known == query);
                let held = view.selection().filter(|_| is_again);
                let kept = held.and_then(|held| {
                    hits.items.iter().position(|it| it.path == held.path && it.text == held.text)
                });
                let near = if is_again { moved(view.cursor, 0, hits.items.len()) } else { 0 };
                (view.cursor, view.reading) = (kept.unwrap_or(near), kept.and(view.reading));
                view.found = Some((query, hits));
            }
        }
        Ok(())
    }
}
