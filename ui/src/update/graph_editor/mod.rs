//! Keys, clicks and replies in the graph editor.

mod forms;
mod saving;

use canopy_protocol::authoring::{Audit, AuditGraphs, Edited};
use canopy_protocol::documents::Imported;
use canopy_protocol::editing::{GetRevision, ListTemplates, Templates};
use canopy_protocol::graph::Condition;
use canopy_protocol::layout::View;
use canopy_protocol::{Error, Event};

use super::daemon::read;
use super::{Purpose, Reply, Step};
use crate::action::Action;
use crate::action::graph_editor::GraphEditorAction;
use crate::diagram;
use crate::state::dialog::{Dialog, Page};
use crate::state::graph_editor::{Direction, GraphEditorView, Spot, Wiring, wiring};
use crate::theme::Role;
use saving::Save;

/// What a request was sent for. A number is how many edits had been stored by then.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    Templates,
    MadeFromTemplate,
    MadeEmpty,
    Read(String, u64),
    Audit(String, u64),
    Save(Box<Save>),
}

impl Step<'_> {
    fn editor(&mut self, id: &str) -> &mut GraphEditorView {
        self.state.graph_editor_views.entry(id.into()).or_default()
    }

    pub(super) fn new_graph(&mut self) {
        self.need_catalog();
        self.ask(&ListTemplates {}, Purpose::GraphEditor(Asked::Templates));
    }

    pub(super) fn perform_in_graph_editor(&mut self, id: &str, action: GraphEditorAction) {
        use GraphEditorAction::*;
        let view = self.editor(id);
        if let Some(waiting) = &mut view.waiting {
            return waiting.push_back(action);
        }
        let Some(mut document) = view.document().cloned() else { return };
        let name = view.node().map(|node| node.name.clone()).unwrap_or_default();
        match (action, view.wiring.clone()) {
            (Left, _) => self.move_in_editor(id, -1, 0),
            (Right, _) => self.move_in_editor(id, 1, 0),
            (Wire, None) => self.wire_from(id, name, None),
            (Wire | Next, Some(Wiring { from, on })) => {
                let node = document.nodes.iter().find(|node| node.name == from);
                let results = node.map(|node| wiring::results(&document, node)).unwrap_or_default();
                self.wire_from(id, from, results.into_iter().skip_while(|it| *it != on).nth(1));
            }
            (Edit, Some(Wiring { from, on })) => {
                let deed = format!("led {} from `{from}` to `{name}`", on.as_str());
                wiring::wire(&mut document, &from, on, &name);
                self.save_at_once(id, document, Direction::New, deed, Some(from));
            }
            (Delete, Some(Wiring { from, on })) => {
                wiring::unwire(&mut document, &from, &on);
                let deed = format!("took away the {} edge of `{from}`", on.as_str());
                self.save_at_once(id, document, Direction::New, deed, Some(from));
            }
            (Delete, None) => {
                let cursor = wiring::delete(&mut document, &name);
                self.save_at_once(
                    id,
                    document,
                    Direction::New,
                    format!("deleted `{name}`"),
                    cursor,
                );
            }
            (Entry, _) if diagram::entry(&document) == Some(&name) => {
                self.state.announce(Role::Muted, format!("Specs start at `{name}` already."));
            }
            (Entry, _) => match wiring::set_entry(&mut document, &name) {
                Ok(()) => {
                    let deed = format!("made `{name}` the entry");
                    self.save_at_once(id, document, Direction::New, deed, Some(name));
                }
                Err(reason) => self.state.notify(Role::Attention, reason),
            },
            (Undo | Redo, _) => {
                let (direction, steps) = match action {
                    Undo => (Direction::Undo, &view.history.undo),
                    _ => (Direction::Redo, &view.history.redo),
                };
                if let Some((document, deed)) = steps.last().cloned() {
                    self.save_at_once(id, document, direction, deed, None);
                }
            }
            (Next, None) => {
                let names = document.nodes.iter().map(|node| &node.name);
                let mut onward = names.clone().chain(names).skip_while(|it| **it != name).skip(1);
                view.cursor = onward.find(|it| view.flaw_of(it).is_some()).cloned().or(Some(name));
            }
            (Problems, _) => {
                let lines = view.flaws.iter().map(|flaw| {
                    format!("{}: {}", if flaw.blocking { "Fault" } else { "Warning" }, flaw.message)
                });
                let page = Page::Text {
                    title: "Problems".into(),
                    text: Vec::from_iter(lines).join("\n\n"),
                };
                self.state.dialogs.push(Dialog::Page { page, scroll: 0 });
            }
            (Add | Edit | Members | Rename | Settings | Toml, _) => {
                self.open_editor_form(id, action)
            }
        }
    }

    /// Begins choosing where a result leads, by default the node's first, from where it does now.
    fn wire_from(&mut self, id: &str, from: String, on: Option<Condition>) {
        let view = self.editor(id);
        let Some(document) = view.document() else { return };
        let Some(node) = document.nodes.iter().find(|node| node.name == from) else { return };
        let Some(on) = on.or(wiring::results(document, node).into_iter().next()) else { return };
        view.cursor = Some(wiring::target(document, &from, &on).unwrap_or(&from).into());
        view.wiring = Some(Wiring { from, on });
    }

    fn move_in_editor(&mut self, id: &str, dx: isize, dy: isize) {
        let view = self.editor(id);
        let next = view.document().zip(view.node());
        if let Some(next) = next.and_then(|(it, node)| diagram::neighbour(it, &node.name, dx, dy)) {
            view.cursor = Some(next.into());
        }
    }

    /// By key or wheel. Negative `lines` go up.
    pub(super) fn scroll_graph_editor(&mut self, id: &str, lines: i64) {
        self.move_in_editor(id, 0, lines.signum() as isize);
    }

    /// Tells whether Escape had something to undo here. If not, it leaves the view.
    pub(super) fn back_in_graph_editor(&mut self, id: &str) -> bool {
        let view = self.editor(id);
        view.wiring.take().map(|wiring| view.cursor = Some(wiring.from)).is_some()
    }

    /// Asks for what is on screen and missing. It runs after every change.
    pub(super) fn follow_graph_editor(&mut self, shown: &[String]) {
        for (id, view) in &mut self.state.graph_editor_views {
            // What it lacks, such as a crew, may be made while it is out of sight.
            view.is_fresh &= shown.contains(id);
        }
        for id in shown {
            let view = self.editor(id);
            if !std::mem::replace(&mut view.is_fresh, true) {
                let (saves, graph_id) = (view.saves, id.clone());
                let [read, audit] = [Asked::Read, Asked::Audit].map(|it| it(id.clone(), saves));
                self.need_catalog();
                self.ask(&GetRevision { graph_id }, Purpose::GraphEditor(read));
                self.ask(&AuditGraphs { graph_id: Some(id.clone()) }, Purpose::GraphEditor(audit));
            }
        }
    }

    /// Events were missed, or the daemon went away and will answer nothing that was asked.
    pub(super) fn outdate_graph_editor(&mut self) {
        for view in self.state.graph_editor_views.values_mut() {
            (view.is_fresh, view.waiting) = (false, None);
        }
    }

    pub(super) fn graph_editor_pushed(&mut self, event: &Event) {
        if let Event::GraphEdited { id } = event
            && let Some(view) = self.state.graph_editor_views.get_mut(id)
        {
            (view.is_fresh, self.state.dirty) = (false, true);
        }
    }

    pub(super) fn graph_editor_replied(&mut self, asked: Asked, reply: Reply) -> Result<(), Error> {
        match asked {
            Asked::Templates => {
                let Templates { templates } = read(reply?)?;
                self.open_form(self.state.new_graph_form(templates));
            }
            Asked::MadeFromTemplate => {
                let Imported { graph, nodes_missing_platform, .. } = read(reply?)?;
                if !nodes_missing_platform.is_empty() {
                    let text = "No agent CLI was found, so name one for each node in the editor.";
                    self.state.notify(Role::Attention, text);
                }
                self.open(View::Graph(graph.id));
            }
            Asked::MadeEmpty => self.open(View::Graph(read::<Edited>(reply?)?.graph_id)),
            Asked::Read(id, saves) | Asked::Audit(id, saves) if saves != self.editor(&id).saves => {
            }
            Asked::Read(id, _) => match reply.and_then(read) {
                Ok(now) => self.take_revision(&id, now),
                Err(error) => self.editor(&id).error = Some(error.message),
            },
            Asked::Audit(id, _) => {
                // Whatever refuses this has refused the reading too, and is shown there.
                let Ok(Audit { mut problems, .. }) = reply.and_then(read) else { return Ok(()) };
                problems.retain(|flaw| flaw.spec_id.is_none());
                problems.sort_by_key(|flaw| !flaw.blocking);
                let view = self.editor(&id);
                (view.flaws, view.is_audited) = (problems, true);
            }
            Asked::Save(save) => self.saved(*save, reply)?,
        }
        Ok(())
    }

    /// The pane has the focus by now.
    pub(super) fn click_in_graph_editor(&mut self, spot: Spot, clicks: u8) {
        let View::GraphEditor(id) = self.state.focused_view().clone() else { return };
        let view = self.editor(&id);
        match spot {
            Spot::Node(name) => {
                view.cursor = Some(name);
                if clicks == 2 {
                    self.perform(Action::InGraphEditor(GraphEditorAction::Edit));
                }
            }
            Spot::Result(on) => {
                if view.wiring.is_none() {
                    self.perform(Action::InGraphEditor(GraphEditorAction::Wire));
                }
                if let Some(Wiring { from, .. }) = self.editor(&id).wiring.clone() {
                    self.wire_from(&id, from, Some(on));
                }
            }
        }
    }
}
