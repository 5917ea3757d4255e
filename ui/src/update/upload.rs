//! Sends the files that are dropped on a remote host there, and pastes their new paths.

use canopy_protocol::input::Input;
use canopy_protocol::shelf::size_in_words;
use canopy_protocol::upload::{BeginUpload, CHUNK_BYTES, MAX_UPLOAD_BYTES, Upload, UploadChunk};
use jiff::SignedDuration;

use super::daemon::read;
use super::{Effect, Purpose, Reply, Step};
use crate::action::Action;
use crate::dropped::{self, LocalFile};
use crate::state::composer::Field;
use crate::state::dialog::Dialog;
use crate::state::upload::{Destination, Dropped, Transfer};
use crate::text::plain;
use crate::theme::Role;

const SMALLEST_CHUNK: usize = 16 << 10;
/// A key waits behind the chunk that is under way, so chunks are sized to take about this long.
const CHUNK_TIME: SignedDuration = SignedDuration::from_millis(50);

impl Step<'_> {
    /// Tells whether the paste may be a drop, and is being looked at.
    pub(super) fn inspect_paste(&mut self, text: &str) -> bool {
        let state = &*self.state;
        let to = match (state.dialogs.last(), state.typing_into()) {
            _ if !state.host.remote => return false,
            (Some(Dialog::Composer), _) if state.composer.field != Field::When => {
                Destination::Draft
            }
            (None, Some(id)) if !self.is_typing_a_search() => Destination::Session(id.into()),
            _ => return false,
        };
        let readings = dropped::readings(text);
        if readings.is_empty() {
            return false;
        }
        let dropped = Dropped { text: text.into(), to, files: Vec::new(), went_as_text: false };
        self.state.uploads.inspecting = Some(dropped);
        self.effects.push(Effect::Inspect(readings));
        true
    }

    pub(super) fn inspected(&mut self, files: Vec<LocalFile>) {
        let Some(dropped) = self.state.uploads.inspecting.take() else { return };
        let (dropped, home) = (Dropped { files, ..dropped }, &self.state.uploads.local_home);
        if let Destination::Shelf(addition) = &dropped.to {
            self.files_found(addition.clone(), dropped);
        } else if dropped.files.is_empty() {
            self.deliver(&dropped.to, dropped.text);
        } else if let Some(folder) = dropped.files.iter().find(|file| file.is_folder) {
            let text = format!(
                "Pasted as text: {} is a folder, and only files are uploaded.",
                folder.name()
            );
            self.deliver(&dropped.to, dropped.text);
            self.state.announce(Role::Attention, text);
        } else if dropped.files.iter().any(|file| file.is_private(home.as_deref())) {
            let other_way = format!("uploads this machine's {}", dropped.title());
            self.paste_as_text(dropped);
            let text = format!("Pasted as text.{}", self.other_way(&other_way));
            self.state.notify(Role::Muted, text);
        } else {
            self.upload(dropped);
        }
    }

    fn other_way(&self, does: &str) -> String {
        let chord = self.state.options.keymap.chord(None, Action::Repaste);
        let chord = chord.filter(|_| self.state.uploads.last.is_some());
        chord.map(|chord| format!(" {chord} {does} instead.")).unwrap_or_default()
    }

    fn paste_as_text(&mut self, dropped: Dropped) {
        self.deliver(&dropped.to, dropped.text.clone());
        self.state.uploads.last = Some(Dropped { went_as_text: true, ..dropped });
    }

    pub(super) fn repaste(&mut self) {
        match self.state.uploads.last.take() {
            Some(dropped) if dropped.went_as_text => self.upload(dropped),
            Some(dropped) => {
                self.state.uploads.queue.pop_back();
                self.paste_as_text(dropped);
            }
            None => {}
        }
    }

    pub(super) fn cancel_uploads(&mut self) {
        self.state.uploads.queue.clear();
        self.state.announce(Role::Muted, "The upload is cancelled, and nothing was pasted.");
    }

    pub(super) fn abandon_uploads(&mut self) {
        if let Some(transfer) = std::mem::take(&mut self.state.uploads.queue).front() {
            let title = transfer.dropped.title();
            let text = format!("The link dropped while {title} was uploading; drop it again.");
            self.state.insist(Role::Failed, text);
        }
    }

    pub(super) fn upload(&mut self, dropped: Dropped) {
        let dropped = Dropped { went_as_text: false, ..dropped };
        let is_pasted = !matches!(dropped.to, Destination::Shelf(_));
        (self.state.uploads.last, self.state.dirty) = (is_pasted.then(|| dropped.clone()), true);
        if let Some(file) = dropped.files.iter().find(|file| file.size > MAX_UPLOAD_BYTES) {
            let (size, limit) = (size_in_words(file.size), MAX_UPLOAD_BYTES >> 20);
            let cause = format!("it is {size}, and {limit} MiB is the most; copy it with scp");
            return self.refuse_upload(&file.name(), &cause);
        }
        if !self.state.connected {
            return self.refuse_upload(&dropped.title(), "the host is away; drop it again later");
        }
        self.state.notice = None;
        let uploads = &mut self.state.uploads;
        uploads.begun += 1;
        uploads.queue.push_back(Transfer {
            number: uploads.begun,
            dropped,
            paths: Vec::new(),
            id: String::new(),
            received: 0,
            chunk: SMALLEST_CHUNK,
            asked_at: self.state.now,
            round_trip: SignedDuration::ZERO,
        });
        if uploads.queue.len() == 1 {
            self.begin_next_file();
        }
    }

    fn refuse_upload(&mut self, name: &str, cause: &str) {
        let (cause, other_way) = (cause.trim_end_matches('.'), self.other_way("pastes its path"));
        self.state.insist(Role::Failed, format!("{name} was not uploaded: {cause}.{other_way}"));
    }

    fn begin_next_file(&mut self) {
        while let Some(transfer) = self.state.uploads.queue.front_mut() {
            if let Some(file) = transfer.file() {
                let (request, number) =
                    (BeginUpload { name: file.name(), size: file.size }, transfer.number);
                transfer.asked_at = self.state.now;
                return self.ask(&request, Purpose::Upload(number));
            }
            self.state.uploads.queue.pop_front().into_iter().for_each(|it| self.uploaded(it));
        }
    }

    fn transfer(&mut self, number: u64) -> Option<&mut Transfer> {
        self.state.uploads.queue.front_mut().filter(|transfer| transfer.number == number)
    }

    pub(super) fn upload_replied(&mut self, number: u64, reply: Reply) {
        let now = self.state.now;
        let (transfer, upload) = match (self.transfer(number), reply.and_then(read::<Upload>)) {
            (Some(transfer), Ok(upload)) => (transfer, upload),
            (Some(_), Err(error)) => return self.upload_failed(&error.message),
            // It was cancelled. A chunk that is refused has the daemon drop what has come.
            (None, Ok(Upload { id, path: None, .. })) => {
                let end = UploadChunk { id, offset: u64::MAX, data: Vec::new() };
                return self.ask(&end, Purpose::Upload(number));
            }
            (None, _) => return,
        };
        if let Some(path) = upload.path {
            transfer.paths.push(plain(&path));
            transfer.received = 0;
            return self.begin_next_file();
        }
        match now.duration_since(transfer.asked_at) {
            took if upload.received == 0 => transfer.round_trip = took,
            took if took < transfer.round_trip + CHUNK_TIME => transfer.chunk *= 2,
            took if took > transfer.round_trip + CHUNK_TIME * 2 => transfer.chunk /= 2,
            _ => {}
        }
        transfer.chunk = transfer.chunk.clamp(SMALLEST_CHUNK, CHUNK_BYTES);
        (transfer.id, transfer.received, transfer.asked_at) = (upload.id, upload.received, now);
        if let Some(LocalFile { path, size, .. }) = transfer.file().cloned() {
            let offset = upload.received;
            let length = size.saturating_sub(offset).min(transfer.chunk as u64) as usize;
            self.effects.push(Effect::ReadFile { number, path, offset, length });
        }
    }

    pub(super) fn file_read(&mut self, number: u64, outcome: Result<Vec<u8>, String>) {
        let Some(Transfer { id, received, .. }) = self.transfer(number) else { return };
        let (id, offset) = (id.clone(), *received);
        let chunk = match outcome {
            Ok(data) => UploadChunk { id, offset, data },
            Err(cause) => {
                self.upload_failed(&cause);
                UploadChunk { id, offset: u64::MAX, data: Vec::new() }
            }
        };
        self.ask(&chunk, Purpose::Upload(number));
    }

    fn upload_failed(&mut self, cause: &str) {
        if let Some(transfer) = self.state.uploads.queue.pop_front() {
            self.refuse_upload(&transfer.file().map(LocalFile::name).unwrap_or_default(), cause);
            self.begin_next_file();
        }
    }

    fn uploaded(&mut self, Transfer { dropped, paths, .. }: Transfer) {
        if let Destination::Shelf(addition) = dropped.to {
            return self.shelve(addition, paths);
        }
        let words = shlex::try_join(paths.iter().map(String::as_str)).unwrap_or_default();
        let space = if dropped.text.ends_with(' ') { " " } else { "" };
        if self.deliver(&dropped.to, format!("{words}{space}")) {
            let other_way = self.other_way("pastes the path as text");
            self.state.announce(Role::Done, format!("Uploaded {}.{other_way}", dropped.title()));
        } else {
            let text =
                format!("The session has ended, so nothing was pasted. The upload is {words}");
            self.state.insist(Role::Attention, text);
        }
    }

    /// To where it was dropped, wherever the focus is by now. Tells whether that is still there.
    fn deliver(&mut self, to: &Destination, text: String) -> bool {
        self.state.dirty = true;
        match to {
            Destination::Draft => self.insert_in_draft(&text),
            Destination::Session(id) if self.state.typing_into() == Some(id) => {
                self.type_in(Input::Paste(text))
            }
            Destination::Session(id)
                if self
                    .state
                    .session(id)
                    .is_some_and(|it| it.pid.is_some() && it.exit_code.is_none()) =>
            {
                self.forward(id.clone(), Input::Paste(text))
            }
            Destination::Session(_) | Destination::Shelf(_) => return false,
        }
        true
    }
}
