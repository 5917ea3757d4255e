//! Adding files of this machine to a shelf. For a remote host they are uploaded first.

use std::path::{Path, PathBuf};

use canopy_protocol::shelf::{
    FilesSent, MAX_CAPTION_CHARS, MAX_FILE_BYTES, MAX_PATHS, SendFiles, size_in_words,
};

use super::Asked;
use crate::dropped::{self, LocalFile};
use crate::state::form::Form;
use crate::state::shelf::Addition;
use crate::state::upload::{Destination, Dropped};
use crate::text::{plain, plain_lines};
use crate::theme::Role;
use crate::update::{Effect, Purpose, Step};

impl Step<'_> {
    /// A drop only fills in the form, so no paste takes a file off this machine unasked.
    pub(in crate::update) fn drop_on_shelf(&mut self, text: &str) -> bool {
        let is_drop = self.state.is_at_shelf() && !dropped::readings(text).is_empty();
        if is_drop {
            let paths = plain(&plain_lines(text.trim()));
            let form = self.state.add_form(&Addition { paths, ..Addition::default() });
            self.open_form(form.starting_on("Shelf"));
        }
        is_drop
    }

    pub(super) fn look_for_files(&mut self, addition: Addition) {
        let (text, home) = (addition.paths.clone(), self.state.uploads.local_home.as_deref());
        let whole = |path: &str| match Path::new(path).strip_prefix("~").ok().zip(home) {
            Some((within, home)) => Path::new(home).join(within),
            None => PathBuf::from(path),
        };
        let mut readings = dropped::readings(&text);
        readings.push(vec![whole(&text)]);
        readings.extend(
            shlex::split(&text).map(|words| Vec::from_iter(words.iter().map(|it| whole(it)))),
        );
        let to = Destination::Shelf(addition);
        self.state.uploads.inspecting =
            Some(Dropped { text, to, files: Vec::new(), went_as_text: false });
        self.effects.push(Effect::Inspect(readings));
    }

    pub(in crate::update) fn files_found(&mut self, addition: Addition, dropped: Dropped) {
        if let Some(error) = fault(&addition, &dropped.files) {
            self.open_form(Form { error: Some(error), ..self.state.add_form(&addition) });
        } else if self.state.host.remote {
            self.upload(dropped);
        } else {
            let paths = dropped.files.iter().map(|file| file.path.display().to_string());
            self.shelve(addition, paths.collect());
        }
    }

    /// `paths` are the host's.
    pub(in crate::update) fn shelve(&mut self, addition: Addition, paths: Vec<String>) {
        let request = SendFiles { paths, caption: addition.caption, session_id: addition.session };
        self.ask(&request, Purpose::Shelf(Asked::Added));
    }

    pub(super) fn files_added(&mut self, FilesSent { items, errors }: FilesSent) {
        if let Some(item) = items.last() {
            let names = Vec::from_iter(items.iter().map(|item| item.name.as_str())).join(", ");
            self.state.announce(Role::Done, format!("Shelved {names}."));
            self.select_in_shelf(item.file_id.clone());
        }
        let failures =
            errors.iter().map(|it| format!("{} was not shelved: {}.", it.path, it.error));
        if !errors.is_empty() {
            self.state.insist(Role::Failed, Vec::from_iter(failures).join("\n"));
        }
    }
}

fn fault(addition: &Addition, files: &[LocalFile]) -> Option<String> {
    let of_file = |file: &LocalFile| match file.is_folder {
        true => Some(format!("{} is a folder; name a file, or pack it.", file.name())),
        false => (file.size > MAX_FILE_BYTES).then(|| {
            let [size, most] = [file.size, MAX_FILE_BYTES].map(size_in_words);
            format!("{} is {size}, and {most} is the most; compress or split it.", file.name())
        }),
    };
    let caption = addition.caption.as_ref().map_or(0, |caption| caption.chars().count());
    match files.len() {
        0 => Some("This machine has no such file; check the path.".into()),
        count if count > MAX_PATHS => Some(format!("Add up to {MAX_PATHS} files at a time.")),
        _ if caption > MAX_CAPTION_CHARS => {
            Some(format!("A caption has {MAX_CAPTION_CHARS} characters at most."))
        }
        _ => files.iter().find_map(of_file),
    }
}
