//! What a daemon wants its person to know.

use std::cmp::Reverse;

use canopy_protocol::advisory::{Advisory, Level};

use super::Step;
use crate::state::dialog::{Dialog, Page};
use crate::state::host::urgency;
use crate::text::sentence;
use crate::theme::Role;

impl Step<'_> {
    /// Each is told once, when it is new. A fault of the host on screen has its banner instead.
    pub(super) fn put_advisories(&mut self, mut items: Vec<Advisory>) {
        let state = &mut *self.state;
        items.extend(state.host.hello.skew().map(|skew| Advisory {
            topic: "version".into(),
            level: Level::Warning,
            text: skew.to_string(),
        }));
        for item in &mut items {
            item.text = sentence(&item.text);
            if state.host.remote {
                let there = format!("`canopy --host {} ", state.host.name);
                item.text = item.text.replace("`canopy ", &there);
            }
        }
        items.sort_by_key(|item| Reverse(urgency(item.level)));
        let before = std::mem::replace(&mut state.host.advisories, items.clone());
        state.dirty |= before != items;
        state.notice.take_if(|notice| {
            let is_told = |item: &Advisory| item.text == notice.text;
            before.iter().any(is_told) && !items.iter().any(is_told)
        });
        for Advisory { level, text, .. } in items.iter().rev().filter(|it| !before.contains(it)) {
            match (level, state.host.hidden) {
                (Level::Fault, true) => state.notify(Role::Failed, text),
                (Level::Warning, _) => state.notify(Role::Attention, text),
                (Level::Notice, false) if state.notice.is_none() => {
                    state.announce(Role::Muted, text)
                }
                (Level::Notice | Level::Fault, _) => {}
            }
        }
    }

    pub(super) fn open_advisories(&mut self) {
        self.state.dialogs.push(Dialog::Page { page: Page::Advisories, scroll: 0 });
    }
}
