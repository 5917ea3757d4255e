//! A pane's frame and titles, around whichever view it shows.

use canopy_protocol::layout::{Pane, View};
use canopy_protocol::screen::Row;
use canopy_protocol::session::SessionKind;
use jiff::SignedDuration;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::status::{Label, OFFERED, TAKEN_OVER};
use super::{Hole, backlog, diff, graph, graph_editor, inbox, report, roster, scrollback, start};
use super::{browser, panel, shelf, thread};
use crate::action::Action;
use crate::area::take_bottom;
use crate::cell_style::to_ratatui;
use crate::keymap::Context;
use crate::state::geometry::{Placed, inside};
use crate::state::graph::flight::title_of;
use crate::state::host::Standing;
use crate::state::pointer::Grab;
use crate::state::terminal::TerminalView;
use crate::state::{State, Target};
use crate::text::{fit, plain};
use crate::theme::Role;
use crate::when;

/// How long the focused pane shows that its bell rang.
const BELL_SHOWS: SignedDuration = SignedDuration::from_secs(1);
const WORDY_FOOTER_WIDTH: u16 = 60;
const WINDOW_TITLE_WIDTH: usize = 120;

pub fn draw(canvas: &mut Canvas, placed: Placed) {
    let (state, Placed { pane, frame }) = (canvas.state, placed);
    let focused = pane.id == state.focus && state.sidebar_cursor.is_none();
    let awaits_drop =
        matches!(state.pointer.grab, Some(Grab::Title { over, .. }) if over == Some(pane.id));
    let role = if focused { Role::Focus } else { Role::Border };
    canvas.border(frame, if awaits_drop { Role::Attention } else { role });
    let edges = frame.inner(Margin::new(1, 0));
    title(canvas, edges, pane, focused);
    let room = inside(frame);
    if room.is_empty() {
        return;
    }
    match &pane.view {
        View::Empty => start::draw(canvas, room, focused),
        View::Graph(id) => graph::draw(canvas, room, id),
        View::Thread(id) => thread::draw(canvas, room, id),
        View::Panel(id) => panel::draw(canvas, room, id),
        View::Backlog(id) => backlog::draw(canvas, room, id),
        View::Background => super::background::draw(canvas, room),
        View::Roster => roster::draw(canvas, room),
        View::Metrics => super::metrics::draw(canvas, room),
        View::Missions => super::missions::draw(canvas, room.inner(Margin::new(1, 0))),
        View::Shelf => shelf::draw(canvas, room.inner(Margin::new(1, 0))),
        View::Rag => super::rag::draw(canvas, room.inner(Margin::new(1, 0))),
        View::Browser => browser::draw(canvas, room),
        View::Remote => super::remote::draw(canvas, room.inner(Margin::new(1, 0))),
        View::Inbox => inbox::draw(canvas, room, focused),
        View::Report(id) => report::draw(canvas, room, id),
        View::Diff(id) => diff::draw(canvas, room, id),
        View::GraphEditor(id) => graph_editor::draw(canvas, room, id),
        View::Terminal(id) if state.runs_inside(id) => mirror(canvas, room),
        View::Terminal(id) => {
            let Some(terminal) = state.terminals.get(id) else { return };
            footer(canvas, take_bottom(&mut edges.clone(), 1), id, terminal);
            let held = terminal.scrollback.as_ref().map(|held| scrollback::rows(canvas, held));
            let hole = Hole { session: id.clone(), area: room, held };
            match canvas.frame.measures.covered {
                true => cells(canvas, room, hole.rows(state)),
                false => canvas.frame.holes.push(hole),
            }
        }
    }
    if awaits_drop {
        let label = padded(vec![canvas.strong(Role::Attention, "release to swap")], edges.width);
        canvas.write(take_bottom(&mut edges.clone(), 1), label);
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

pub fn window_title(state: &State) -> String {
    let label = Label::of(state, state.focused_view());
    let (name, about) = (label.as_ref().map(|it| it.name), label.as_ref().and_then(Label::about));
    let signature = super::bars::signature(state);
    let parts: Vec<_> = [name, about, Some(&signature)].into_iter().flatten().collect();
    fit(plain(&parts.join(" · ")).into(), WINDOW_TITLE_WIDTH).to_string()
}

/// A pane without the focus shows its bell until it gets the focus.
fn shows_bell(canvas: &mut Canvas, pane: &Pane) -> bool {
    let state = canvas.state;
    let View::Terminal(id) = &pane.view else { return false };
    let Some(rang_at) = state.terminals.get(id).and_then(|view| view.rang_at) else { return false };
    if pane.id != state.focus {
        return true;
    }
    let until = rang_at.checked_add(BELL_SHOWS).ok().filter(|&until| state.now < until);
    canvas.outdate_at(until);
    until.is_some()
}

fn title(canvas: &mut Canvas, edge: Rect, pane: &Pane, focused: bool) {
    let (state, view) = (canvas.state, &pane.view);
    let Some(label) = Label::of(state, view) else { return };
    let name = if focused {
        canvas.strong(Role::Focus, label.name)
    } else {
        canvas.span(Role::Text, label.name)
    };
    let mut right = Vec::new();
    if shows_bell(canvas, pane) {
        right.push(canvas.span(Role::Attention, "bell"));
    }
    if state.is_zoomed() {
        right.push(canvas.span(Role::Accent, "zoomed"));
    }
    if !label.condition.is_empty() {
        right.push(canvas.span(label.mark.role, &label.condition));
    }
    right.extend((!label.detail.is_empty()).then(|| canvas.span(Role::Muted, &label.detail)));
    let right = right.into_iter().flat_map(|span| [Span::raw("  "), span]).skip(1);
    let right = padded(right.collect(), edge.width / 2);

    let mut left = vec![canvas.mark(label.mark), name];
    left.extend(label.about().map(|about| canvas.span(Role::Muted, format!(" · {about}"))));
    let room = edge.width.saturating_sub(right.width() as u16 + 1);
    let left = padded(left, room);
    let handle = Rect { width: left.width() as u16, height: edge.height.min(1), ..edge };
    canvas.target(handle, Target::Title(pane.id));
    canvas.write_ends(edge, left, right);
}

fn footer(canvas: &mut Canvas, edge: Rect, id: &str, terminal: &TerminalView) {
    // Its keys do nothing now, and the line that says why takes this edge.
    if canvas.state.standing() != Standing::Present {
        return;
    }
    let mut left = Vec::new();
    if let Some(held) = terminal.scrollback.as_ref().filter(|held| held.copy_mode) {
        left = scrollback::mode(canvas, held, edge.width);
    } else if let Some((_, flight)) = canvas.state.taken_over_in(id) {
        left.extend([canvas.mark(TAKEN_OVER), canvas.span(TAKEN_OVER.role, "taken over  ")]);
        left.extend(canvas.hint(None, Action::HandBack, "hands it back  "));
        let what = flight.spec.map(title_of).zip(flight.node());
        left.extend(what.map(|(spec, node)| canvas.span(Role::Muted, format!("{node} of {spec}"))));
    } else if let Some(session) = canvas.state.session(id)
        && let Some(command) = &session.offer
    {
        let context = session.exit_code.map(|_| Context::Ended);
        let words = if edge.width < WORDY_FOOTER_WIDTH { "reruns" } else { "runs it again" };
        let hint = Line::from(canvas.hint(context, Action::Resume, words));
        let room = usize::from(edge.width).saturating_sub(hint.width() + 4);
        let mark = canvas.span(Role::Attention, format!("{} ", OFFERED.glyph));
        left = fit(vec![mark, canvas.strong(Role::Text, command)].into(), room).spans;
        left.push("  ".into());
        left.extend(hint);
    } else if let Some(code) = canvas.state.session(id).and_then(|session| session.exit_code) {
        let role = if code == 0 { Role::Done } else { Role::Failed };
        left.push(canvas.span(role, format!("ended with code {code}  ")));
        if canvas.state.session(id).is_some_and(|ended| ended.kind == SessionKind::Agent) {
            left.extend(canvas.hint(Some(Context::Ended), Action::Resume, "resumes it  "));
        }
        left.extend(canvas.hint(Some(Context::Ended), Action::Close, "closes it"));
    } else if let Some(session) = canvas.state.session(id)
        && let Some(limit) = &session.limit
    {
        let State { now, zone, .. } = canvas.state;
        let until = limit.resets_at.map(|at| format!(" until {}", when::describe(at, *now, zone)));
        left.push(canvas.span(Role::Attention, format!("limit{}  ", until.unwrap_or_default())));
        if session.continues_at.is_some() {
            left.extend(canvas.hint(None, Action::CancelPrompts, "cancels going on"));
        } else if limit.resets_at.is_some() && !limit.resumes_itself {
            left.extend(canvas.hint(None, Action::ContinueAtReset, "goes on at the reset"));
        }
    }
    let screen = terminal.screen.state;
    let foreign = terminal
        .attached
        .is_some_and(|size| (size.width, size.height) != (screen.cols, screen.rows));
    let right = match &terminal.scrollback {
        Some(held) => scrollback::position(canvas, held),
        None if foreign && screen.rows > 0 && left.is_empty() => {
            vec![canvas.span(Role::Muted, format!("{}×{}", screen.cols, screen.rows))]
        }
        None => Vec::new(),
    };
    canvas.write_ends(edge, padded(left, edge.width), padded(right, edge.width));
}

fn cells(canvas: &mut Canvas, room: Rect, rows: &[Row]) {
    for (y, row) in (room.y..room.bottom()).zip(rows) {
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
