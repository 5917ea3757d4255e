//! Storing an edit, and keeping what it replaced.

use canopy_protocol::Error;
use canopy_protocol::editing::{ReplaceGraph, Replaced, Revision};
use canopy_protocol::graph::GraphDocument;
use canopy_protocol::layout::View;

use super::Asked;
use crate::action::Action;
use crate::action::graph_editor::GraphEditorAction;
use crate::keymap::Context;
use crate::state::graph_editor::Direction;
use crate::theme::Role;
use crate::update::daemon::read;
use crate::update::{Purpose, Reply, Step};

#[derive(Debug, Clone, PartialEq)]
pub struct Save {
    pub before: Revision,
    pub direction: Direction,
    /// Such as "deleted `lint`".
    pub deed: String,
    /// The node to go to afterwards.
    pub cursor: Option<String>,
}

impl Step<'_> {
    pub(super) fn save(
        &mut self,
        save: Save,
        document: Option<GraphDocument>,
        text: Option<String>,
    ) {
        let Revision { graph_id, revision, .. } = save.before.clone();
        let request = ReplaceGraph { graph_id, revision, document, text };
        self.ask(&request, Purpose::GraphEditor(Asked::Save(save.into())));
    }

    /// For an edit that has no form to wait in.
    pub(super) fn save_at_once(
        &mut self,
        id: &str,
        document: GraphDocument,
        direction: Direction,
        deed: String,
        cursor: Option<String>,
    ) {
        let view = self.editor(id);
        let Some(before) = view.now.clone() else { return };
        (view.wiring, view.waiting) = (None, Some(Default::default()));
        self.save(Save { before, direction, deed, cursor }, Some(document), None);
    }

    /// The cursor stays on its node if that has been renamed.
    pub(super) fn take_revision(&mut self, id: &str, now: Revision) {
        let view = self.editor(id);
        let nodes = &now.document.nodes;
        let same = view.node().and_then(|old| nodes.iter().find(|node| node.id == old.id));
        view.cursor = same.map(|node| node.name.clone());
        view.wiring.take_if(|wiring| nodes.iter().all(|node| node.name != wiring.from));
        (view.now, view.error) = (Some(now), None);
    }

    pub(super) fn saved(&mut self, save: Save, reply: Reply) -> Result<(), Error> {
        let Save { before, direction, deed, cursor } = save;
        let id = before.graph_id.clone();
        // After a refusal, the keys that waited would not do what was meant.
        let waiting = self.editor(&id).waiting.take();
        let now = match read(reply?)? {
            Replaced::Saved { now, .. } => *now,
            Replaced::Rejected { text, line, message } => {
                self.reopen_toml(&before, &text, line, message);
                return Ok(());
            }
        };
        let undo = Action::InGraphEditor(GraphEditorAction::Undo);
        let key = self.state.options.keymap.chord(Some(Context::GraphEditor), undo);
        let news = match (direction, key) {
            _ if now.revision == before.revision => "Nothing has changed.".into(),
            (Direction::New, Some(key)) => format!("Saved: {deed}. {key} undoes it."),
            (Direction::New, None) => format!("Saved: {deed}."),
            (Direction::Undo, _) => format!("Undone: {deed}."),
            (Direction::Redo, _) => format!("Redone: {deed}."),
        };
        self.state.announce(Role::Done, news);
        if now.revision != before.revision {
            self.editor(&id).history.record(direction, before, deed, &now.revision);
        }
        self.take_revision(&id, now);
        let view = self.editor(&id);
        (view.saves, view.is_fresh) = (view.saves + 1, false);
        view.cursor = cursor.or(view.cursor.take());
        for action in waiting.into_iter().flatten() {
            if *self.state.focused_view() == View::GraphEditor(id.clone())
                && self.state.dialogs.is_empty()
            {
                self.perform(Action::InGraphEditor(action));
            }
        }
        Ok(())
    }
}
