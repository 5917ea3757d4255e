//! Draws the graph editor: the diagram, the node under the cursor, and what is wrong.

mod inspector;
pub mod preview;

use canopy_protocol::authoring::Flaw;
use canopy_protocol::graph::GraphDocument;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::diagram::{self, Picture, Step};
use super::empty::Empty;
use super::status::{DONE, FAILED, Label, Mark, WORKING};
use crate::action::Action;
use crate::action::graph_editor::GraphEditorAction;
use crate::area::{take_bottom, take_top};
use crate::keymap::Context;
use crate::state::graph_editor::{GraphEditorView, Spot, wiring};
use crate::state::{State, Target};
use crate::text::counted;
use crate::theme::Role;

const WARNING: Mark = Mark { glyph: "!", role: Role::Attention };
const ENTRY: Mark = Mark { glyph: "▸", role: Role::Accent };
/// The node that an edge is being led from.
const SOURCE: Mark = Mark { glyph: "◆", role: Role::Attention };
/// The rows that the diagram leaves for the node under the cursor and for one problem.
const BELOW_DIAGRAM: u16 = 8;

/// What its pane and its tab are called.
pub fn label<'a>(state: &'a State, id: &str) -> Label<'a> {
    Label { about: state.graph(id).map(|graph| graph.name.clone()), ..Label::named("edit") }
}

pub fn draw(canvas: &mut Canvas, room: Rect, id: &str) {
    let mut area = room.inner(Margin::new(1, 0));
    let Some(view) = canvas.state.graph_editor_views.get(id) else { return };
    if let Some(error) = &view.error {
        return canvas.write_lines(area, canvas.paragraphs(Role::Failed, error, area.width));
    }
    let Some(document) = view.document() else { return };
    let is_roomy = area.height >= 28;
    take_top(&mut area, is_roomy.into());
    if document.nodes.is_empty() {
        return empty(canvas, area);
    }
    if canvas.state.is_running(id) {
        let text =
            "Running. Prompts, agents and commands can change now; nodes and edges after a pause.";
        let lines = canvas.marked(WORKING, Role::Muted, text, area.width);
        canvas.write_lines(take_top(&mut area, lines.len()), lines);
    }
    let below = if area.height >= 16 { BELOW_DIAGRAM } else { area.height / 3 };
    let picture = picture(canvas, view, document);
    let used = diagram::draw(canvas, Rect { height: area.height - below, ..area }, &picture);
    take_top(&mut area, usize::from(used) + 1);
    if let Some(wiring) = &view.wiring {
        return inspector::wiring(canvas, area, view, wiring);
    }
    if view.is_audited {
        problems(canvas, &mut area, view);
    }
    view.node().into_iter().for_each(|node| inspector::node(canvas, area, document, node));
}

fn hint(canvas: &Canvas, action: GraphEditorAction, label: &str) -> Vec<Span<'static>> {
    canvas.hint(Some(Context::GraphEditor), Action::InGraphEditor(action), label)
}

fn empty(canvas: &mut Canvas, area: Rect) {
    let purpose =
        "A graph is the way that each spec goes: an agent works, a check runs, Canopy commits.";
    let ways = &[
        (Action::InGraphEditor(GraphEditorAction::Add), "adds the first"),
        (Action::InGraphEditor(GraphEditorAction::Toml), "opens the graph as TOML"),
    ];
    Empty { title: "This graph has no nodes yet", purpose, ways, ..Empty::default() }
        .draw(canvas, area);
}

fn mark(flaw: &Flaw) -> Mark {
    if flaw.blocking { FAILED } else { WARNING }
}

fn picture<'a>(
    canvas: &Canvas,
    view: &'a GraphEditorView,
    document: &'a GraphDocument,
) -> Picture<'a> {
    let mut picture = Picture::idle(canvas, document);
    let entry = crate::diagram::entry(document);
    for (look, node) in picture.looks.iter_mut().zip(&document.nodes) {
        look.target = Some(Target::InGraphEditor(Spot::Node(node.name.clone())));
        look.mark = match view.flaw_of(&node.name) {
            _ if view.wiring.as_ref().is_some_and(|it| it.from == node.name) => SOURCE,
            Some(flaw) => mark(flaw),
            None if entry == Some(&node.name) => ENTRY,
            None => look.mark,
        };
    }
    picture.selected = view.node().map(|node| node.name.as_str());
    picture.taken.extend(view.wiring.as_ref().and_then(|it| {
        Some(Step { from: &it.from, to: wiring::target(document, &it.from, &it.on)? })
    }));
    picture
}

/// At the bottom of the area. Those of the node under the cursor come first.
fn problems(canvas: &mut Canvas, area: &mut Rect, view: &GraphEditorView) {
    if view.flaws.is_empty() {
        let line = vec![
            canvas.mark(DONE),
            canvas.span(Role::Muted, "Nothing stands in the way of a run."),
        ];
        canvas.write(take_bottom(area, 1), line);
        take_bottom(area, 1);
        return;
    }
    let here = view.node().map(|node| &node.name);
    let mut flaws: Vec<_> = view.flaws.iter().collect();
    flaws.sort_by_key(|flaw| flaw.node.as_ref() != here);
    let mut rows = Vec::new();
    for flaw in flaws.into_iter().take(area.height.into()) {
        let lines = canvas.marked(mark(flaw), Role::Text, &flaw.message, area.width);
        rows.extend(lines.into_iter().map(|line| (line, &flaw.node)));
    }
    rows.truncate(usize::from(area.height / 2).max(2) - 1);

    let faults = view.flaws.iter().filter(|flaw| flaw.blocking).count();
    let mut block = take_bottom(area, rows.len() + 1);
    let counts =
        [(faults, "fault", Role::Failed), (view.flaws.len() - faults, "warning", Role::Attention)];
    let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
    let mut heading: Line = counts
        .map(|(count, noun, role)| canvas.strong(role, counted(count, noun) + "  "))
        .collect();
    heading.push_span(
        canvas.span(Role::Muted, if faults > 0 { "It cannot run yet." } else { "It can run." }),
    );
    let keys = [
        hint(canvas, GraphEditorAction::Next, "next   "),
        hint(canvas, GraphEditorAction::Problems, "read all"),
    ];
    canvas.write_ends(take_top(&mut block, 1), heading, keys.concat());
    for (row, (line, node)) in block.rows().zip(rows) {
        canvas.write(row, line);
        node.iter()
            .for_each(|node| canvas.target(row, Target::InGraphEditor(Spot::Node(node.clone()))));
    }
    take_bottom(area, usize::from(area.height > 3));
}
