//! A pane's frame and titles, around whichever view it shows.

use canopy_protocol::layout::View;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, take_bottom};
use super::status::Label;
use super::{Hole, graph, start};
use crate::action::Action;
use crate::cell_style::to_ratatui;
use crate::keymap::Context;
use crate::state::geometry::{Placed, inside};
use crate::state::terminal::TerminalView;
use crate::text::fit;
use crate::theme::Role;

pub fn draw(canvas: &mut Canvas, placed: Placed) {
    let (state, Placed { pane, frame }) = (canvas.state, placed);
    let focused = pane.id == state.focus && state.sidebar_cursor.is_none();
    canvas.border(frame, if focused { Role::Focus } else { Role::Border });
    let edges = frame.inner(Margin::new(1, 0));
    title(canvas, edges, &pane.view, focused);
    let room = inside(frame);
    if room.is_empty() {
        return;
    }
    match &pane.view {
        View::Empty => start::draw(canvas, room, focused),
        View::Graph(id) => graph::draw(canvas, room, id),
        View::Terminal(id) if state.runs_inside(id) => mirror(canvas, room),
        View::Terminal(id) => {
            let Some(terminal) = state.terminals.get(id) else { return };
            footer(canvas, take_bottom(&mut edges.clone(), 1), id, terminal);
            match canvas.frame.measures.covered {
                true => cells(canvas, room, terminal),
                false => canvas.frame.holes.push(Hole { session: id.clone(), area: room }),
            }
        }
    }
}

fn mirror(canvas: &mut Canvas, room: Rect) {
    let room = room.inner(Margin::new(1, 0));
    let mut text = "This Canopy runs inside this session, so it cannot show it.".to_owned();
    let keymap = &canvas.state.options.keymap;
    if let Some((prefix, chord)) = keymap.prefix.zip(keymap.chord(None, Action::Detach)) {
        text += &format!(" To get back to the outer one, press {prefix} {chord}.");
    }
    canvas.write_lines(room, canvas.paragraphs(Role::Attention, &text, room.width));
}

/// Keeps text off the border's line.
fn padded(spans: Vec<Span<'static>>, width: u16) -> Line<'static> {
    let mut line = fit(spans.into(), width.saturating_sub(2).into());
    if line.width() > 0 {
        line.spans.insert(0, " ".into());
        line.spans.push(" ".into());
    }
    line
}

fn title(canvas: &mut Canvas, edge: Rect, view: &View, focused: bool) {
    let state = canvas.state;
    let Some(label) = Label::of(state, view) else { return };
    let about = match view {
        View::Terminal(id) => state.session(id).and_then(|session| session.title.as_ref()),
        View::Graph(id) => state.graph(id).and_then(|graph| graph.current_spec.as_ref()),
        View::Empty => None,
    };
    let name = if focused {
        canvas.strong(Role::Focus, label.name)
    } else {
        canvas.span(Role::Text, label.name)
    };
    let mut right = Vec::new();
    if !label.condition.is_empty() {
        right.push(canvas.span(label.mark.role, format!("{}  ", label.condition)));
    }
    right.push(canvas.span(Role::Muted, &label.detail));
    let right = padded(right, edge.width / 2);

    let mut left = vec![canvas.mark(label.mark), name];
    let about = about.filter(|about| !about.is_empty() && *about != label.name);
    left.extend(about.map(|about| canvas.span(Role::Muted, format!(" · {about}"))));
    let room = edge.width.saturating_sub(right.width() as u16 + 1);
    canvas.write_ends(edge, padded(left, room), right);
}

fn footer(canvas: &mut Canvas, edge: Rect, id: &str, terminal: &TerminalView) {
    let mut left = Vec::new();
    if let Some(code) = canvas.state.session(id).and_then(|session| session.exit_code) {
        let role = if code == 0 { Role::Done } else { Role::Failed };
        left.push(canvas.span(role, format!("ended with code {code}  ")));
        left.extend(canvas.hint(Some(Context::Ended), Action::Close, "closes it"));
    }
    let screen = terminal.screen.state;
    let foreign = terminal
        .attached
        .is_some_and(|size| (size.width, size.height) != (screen.cols, screen.rows));
    let right = match terminal.scroll_position() {
        Some((back, all)) => vec![canvas.span(Role::Attention, format!("↑ {back} of {all}"))],
        None if foreign && screen.rows > 0 && left.is_empty() => {
            vec![canvas.span(Role::Muted, format!("{}×{}", screen.cols, screen.rows))]
        }
        None => Vec::new(),
    };
    canvas.write_ends(edge, padded(left, edge.width), padded(right, edge.width));
}

fn cells(canvas: &mut Canvas, room: Rect, terminal: &TerminalView) {
    for (y, row) in (room.y..room.bottom()).zip(terminal.rows(room.height)) {
        let mut x = room.x;
        for cell in row.cells() {
            if cell.width > room.right() - x {
                break;
            }
            canvas.frame.buffer.set_stringn(
                x,
                y,
                cell.text,
                cell.width.into(),
                to_ratatui(cell.style),
            );
            x += cell.width;
        }
    }
}
