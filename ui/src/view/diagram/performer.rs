//! Who works at a node, and how an ensemble's members stand.

use canopy_protocol::graph::{GraphState, NodeDocument, NodeKind, RunStatus, RunSummary};
use ratatui::text::{Line, Span};

use crate::state::visit::Visit;
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::status::{self, Mark, PENDING, WAITING};

const ROOM: usize = 18;

pub fn line(
    canvas: &Canvas,
    state: &GraphState,
    node: &NodeDocument,
    visit: Visit,
) -> Line<'static> {
    let named = |key| node.config.get(key).and_then(|value| value.as_str());
    let program = named("command").and_then(|command| command.split_whitespace().next());
    let own = named("platform").or(named("crew")).or(program.and_then(|it| it.rsplit('/').next()));
    let name = match node.kind {
        NodeKind::Ensemble => {
            let kind = named("kind").filter(|kind| *kind != "parallel").unwrap_or("panel");
            return ensemble(
                canvas,
                state,
                node,
                named("crew").unwrap_or(&kind.replace('_', " ")),
                visit,
            );
        }
        NodeKind::Commit => "git",
        kind => own.unwrap_or(kind.as_str()),
    };
    canvas.span(Role::Muted, name).into()
}

/// As wide before a visit as during one, so that nothing moves. A crew's size is not known.
fn ensemble(
    canvas: &Canvas,
    state: &GraphState,
    node: &NodeDocument,
    name: &str,
    visit: Visit,
) -> Line<'static> {
    let listed = node.config.get("members").and_then(|it| it.as_array()).map_or(0, Vec::len);
    let mut members = visit.members();
    let has_begun = !members.is_empty();
    members.resize(members.len().max(listed), None);
    let counted = if listed == 0 { name.into() } else { format!("{name} of {listed}") };
    let counted = Line::from(canvas.span(Role::Muted, counted));
    let marks = members.iter().map(|&run| member(state, node, run));
    let mut glyphs: Line = marks.map(|mark| canvas.span(mark.role, mark.glyph)).collect();
    let name = canvas.span(Role::Muted, format!("{name} "));
    if name.width() + glyphs.width() <= ROOM {
        glyphs.spans.insert(0, name);
    }
    let width = counted.width().max(glyphs.width()).min(ROOM);
    let mut line = if has_begun && glyphs.width() <= ROOM { glyphs } else { counted };
    line.push_span(Span::raw(" ".repeat(width.saturating_sub(line.width()))));
    line
}

fn member(state: &GraphState, node: &NodeDocument, run: Option<&RunSummary>) -> Mark {
    let waiting =
        state.waiting.as_ref().filter(|_| state.current_node.as_ref() == Some(&node.name));
    let Some(run) = run else { return if waiting.is_some() { WAITING } else { PENDING } };
    // The reason names each agent that is awaited, which tells a limit from a crash.
    let named = format!("{}: ", status::worker(run));
    let is_awaited =
        waiting.is_some_and(|it| it.reason.split("; ").any(|it| it.starts_with(&named)));
    if is_awaited && run.status == RunStatus::Error { WAITING } else { status::of_run(state, run) }
}
