//! Keys, clicks, replies and events of the shelf.

mod adding;

use canopy_protocol::input::Key;
use canopy_protocol::layout::View;
use canopy_protocol::session::SessionKind;
use canopy_protocol::shelf::{
    DeleteFile, FilePart, GetFile, GetPreview, ListShelf, Preview, Previewed, Sender, ShelfItem,
    Shelved, TellOfFile, size_in_words,
};
use canopy_protocol::{Error, Event};

use super::daemon::read;
use super::perform::moved;
use super::{Effect, Purpose, Reply, Step};
use crate::action::Action;
use crate::action::shelf::ShelfAction;
use crate::keymap::Context;
use crate::state::dialog::Typed;
use crate::state::form::Answers;
use crate::state::shelf::{Addition, Intent, Spot, forms};
use crate::text::sentence;
use crate::theme::Role;

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    List,
    /// By the file's id.
    Preview(String),
    /// To open it. Each part is a reply.
    Parts {
        name: String,
        size: u64,
    },
    Added,
}

impl Step<'_> {
    /// The list is asked for first, so that keys typed ahead find it there.
    pub(super) fn open_shelf(&mut self) {
        self.follow_shelf(true);
        self.open(View::Shelf);
    }

    pub(super) fn perform_in_shelf(&mut self, action: ShelfAction) {
        use ShelfAction::*;
        match (action, self.state.shelf_selection().cloned()) {
            (Add, _) => self.open_form(self.state.add_form(&Addition::default())),
            (Filter, _) => self.read_line(&self.state.shelf.filter.clone()),
            (_, None) => {}
            (Look, _) => self.state.shelf.looking = Some(0),
            (Open, Some(ShelfItem { file_id, name, size, .. })) if self.state.host.remote => {
                self.state.shelf.fetched = Some(Vec::new());
                self.ask(&GetFile { file_id }, Purpose::Shelf(Asked::Parts { name, size }));
            }
            (Open, Some(item)) => self.effects.push(Effect::Open(item.path.into())),
            (Send, Some(item)) => self.open_form(self.state.send_form(&item)),
            (CopyPath, Some(item)) => self.copy_path(item.path),
            (Delete, Some(item)) => self.confirm_first(forms::delete(&item)),
        }
    }

    pub(super) fn copy_path(&mut self, path: String) {
        self.state.announce(Role::Done, format!("Copied {path}"));
        self.state.last_selection = Some(path.clone());
        self.effects.push(Effect::Copy(path));
    }

    /// The hub has the keys that a pane has.
    pub(super) fn shelf_key_in_hub(&mut self, key: Key) {
        if let Some(Action::InShelf(action)) = self.state.options.keymap.action(Context::Shelf, key)
        {
            match self.state.shelf_refusal(action) {
                Some(reason) => self.state.announce(Role::Attention, reason),
                None => self.perform_in_shelf(action),
            }
        }
    }

    pub(super) fn carry_out_in_shelf(
        &mut self,
        intent: Intent,
        answers: &Answers,
    ) -> Result<(), String> {
        match intent {
            Intent::Add => self.look_for_files(forms::addition(answers)),
            Intent::Delete(file_id) => {
                self.ask(&DeleteFile { file_id }, Purpose::Announce("The file is deleted.".into()))
            }
            Intent::Send(file_id) => {
                let (name, mut sessions) =
                    (answers.text(forms::SESSION), self.state.sessions.iter());
                let session =
                    sessions.find(|it| it.name == name).ok_or("That session has gone.")?;
                let done = match session.kind {
                    SessionKind::Agent => format!("{name} is told of the file once it is ready."),
                    SessionKind::Terminal => format!("Typed the file's path into {name}."),
                };
                self.ask(&TellOfFile { file_id, id: session.id.clone() }, Purpose::Announce(done));
            }
        }
        Ok(())
    }

    pub(super) fn scroll_shelf(&mut self, lines: i64) {
        if let Some(top) = self.state.shelf.looking {
            let count = self.state.extent(&View::Shelf).overflow + 1;
            self.state.shelf.looking = Some(moved(top, lines, count));
            return;
        }
        let rows = self.state.shelf_rows();
        let place = moved(self.state.shelf_cursor(&rows), lines, rows.len());
        let selected = rows.get(place).map(|item| item.file_id.clone());
        (self.state.shelf.selected, self.state.shelf.place) = (selected, place);
    }

    fn select_in_shelf(&mut self, file_id: String) {
        (self.state.shelf.selected, self.state.shelf.looking) = (Some(file_id), None);
        self.scroll_shelf(0);
    }

    pub(super) fn click_in_shelf(&mut self, Spot(file_id): Spot, clicks: u8) {
        self.select_in_shelf(file_id);
        self.state.shelf.looking = (clicks == 2).then_some(0);
    }

    pub(super) fn back_in_shelf(&mut self) -> bool {
        let view = &mut self.state.shelf;
        view.looking.take().is_some() || !std::mem::take(&mut view.filter).is_empty()
    }

    pub(super) fn line_in_shelf(&mut self, text: &str, typed: Typed) {
        let view = &mut self.state.shelf;
        view.filter = if typed == Typed::Cancelled { String::new() } else { text.into() };
        view.looking = None;
    }

    /// One preview is asked for at a time, so a held key queues none.
    pub(super) fn follow_shelf(&mut self, in_a_pane: bool) {
        if !self.state.has_feature("shelf") || !in_a_pane && self.state.hub_on_shelf().is_none() {
            return;
        }
        if !std::mem::replace(&mut self.state.shelf.is_followed, true) {
            self.effects.push(Effect::ReadTimeZone);
            self.ask(&ListShelf { id: None, all: true }, Purpose::Shelf(Asked::List));
        }
        let unseen = self.state.shelf_selection().filter(|it| self.state.preview_of(it).is_none());
        if let Some(file_id) = unseen.map(|item| item.file_id.clone())
            && !std::mem::replace(&mut self.state.shelf.awaits_preview, true)
        {
            let purpose = Purpose::Shelf(Asked::Preview(file_id.clone()));
            self.ask(&GetPreview { file_id }, purpose);
        }
    }

    pub(super) fn outdate_shelf(&mut self) {
        (self.state.shelf.is_followed, self.state.shelf.awaits_preview) = (false, false);
    }

    pub(super) fn shelf_pushed(&mut self, event: &Event) {
        match event {
            Event::ShelfAdded { item } => self.shelved(item),
            Event::ShelfRemoved { file_id, .. } => {
                if self.state.shelf_selection().is_some_and(|item| item.file_id == *file_id) {
                    self.state.shelf.looking = None;
                }
                self.state
                    .shelf
                    .items
                    .iter_mut()
                    .for_each(|it| it.retain(|it| it.file_id != *file_id));
            }
            _ => return,
        }
        self.state.dirty = true;
    }

    /// A new file takes the selection only while nobody could be acting on the old one.
    fn shelved(&mut self, item: &ShelfItem) {
        let is_in_use =
            self.state.hub_on_shelf().is_some() || *self.state.focused_view() == View::Shelf;
        let held = self.state.shelf_selection().filter(|_| is_in_use).map(|it| it.file_id.clone());
        if let Some(items) = &mut self.state.shelf.items {
            items.retain(|known| known.file_id != item.file_id);
            items.insert(0, item.clone());
        }
        match held {
            Some(file_id) => self.state.shelf.selected = Some(file_id),
            None => self.select_in_shelf(item.file_id.clone()),
        }
        if item.from == Sender::Agent {
            let sender =
                item.session_id.as_ref().map_or("An agent", |_| self.state.shelf_name(item));
            let chord = self.state.options.keymap.chord(None, Action::Shelf).filter(|_| !is_in_use);
            let way = chord.map(|chord| format!(" {chord} shows the shelf.")).unwrap_or_default();
            self.state.announce(Role::Done, format!("{sender} sent {}.{way}", item.name));
        }
    }

    pub(super) fn shelf_replied(&mut self, asked: Asked, reply: Reply) -> Result<(), Error> {
        let view = &mut self.state.shelf;
        match asked {
            Asked::List => view.items = Some(read::<Shelved>(reply?)?.items),
            Asked::Preview(file_id) => {
                let preview = reply.and_then(read::<Previewed>);
                let preview =
                    preview.map_or_else(|it| Preview::None { why: it.message }, |it| it.preview);
                (view.preview, view.awaits_preview) = (Some((file_id, preview)), false);
            }
            Asked::Parts { name, size } => {
                let Some(mut bytes) = view.fetched.take() else { return Ok(()) };
                let part: FilePart = read(reply?)?;
                bytes.extend(part.data);
                if part.last {
                    self.effects.push(Effect::OpenCopy { name, bytes });
                } else {
                    let [come, all] = [bytes.len() as u64, size].map(size_in_words);
                    view.fetched = Some(bytes);
                    self.state.announce(Role::Muted, format!("Fetching {name}: {come} of {all}"));
                }
            }
            Asked::Added => self.files_added(read(reply?)?),
        }
        Ok(())
    }

    pub(super) fn opened(&mut self, outcome: Result<(), String>) {
        match outcome {
            Ok(()) => self.state.announce(Role::Done, "Handed to this machine's desktop."),
            Err(cause) => self.state.notify(Role::Failed, sentence(&cause)),
        }
    }
}
