//! What has been written and not sent. The program that runs the interface keeps it between runs.

use std::collections::BTreeMap;

use super::State;
use super::editor::resumed_editor;
use super::thread::UNBEGUN;

/// By where each was written: a host's composer, or one of its threads.
pub type Drafts = BTreeMap<String, String>;

impl State {
    fn draft_keys(&self) -> (String, String) {
        (format!("{}/composer", self.host.name), format!("{}/thread/", self.host.name))
    }

    pub fn resume_drafts(&mut self, drafts: &Drafts) {
        let (composer, thread) = self.draft_keys();
        for (key, text) in drafts {
            match key.strip_prefix(&thread) {
                Some(id) => self.threads.view(id).draft = resumed_editor(text),
                None if *key == composer => self.composer.text = resumed_editor(text),
                None => {}
            }
        }
        self.others.iter_mut().for_each(|other| other.resume_drafts(drafts));
    }

    /// Those of hosts that are not shown stay as they are.
    pub fn leave_drafts(&self, drafts: &mut Drafts) {
        for host in self.hosts() {
            let (composer, thread) = host.draft_keys();
            drafts.retain(|key, _| !key.starts_with(&thread));
            drafts.insert(composer, host.composer.unsent());
            let threads = &host.threads;
            let may_exist =
                |id: &str| id == UNBEGUN || !threads.is_known || threads.get(id).is_some();
            let views = threads.views.iter().filter(|(id, _)| may_exist(id));
            drafts.extend(views.map(|(id, view)| (format!("{thread}{id}"), view.draft_text())));
        }
        drafts.retain(|_, text| !text.trim().is_empty());
    }
}
