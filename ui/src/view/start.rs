//! The first screen, and any pane with nothing in it: the agents found, and the ways on.

use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::status::{DONE, IDLE};
use crate::action::Action;
use crate::area::{centred, row, take_left, take_top};
use crate::keymap::Context;
use crate::state::{START_CHOICES, Target};
use crate::text::wrap;
use crate::theme::Role;

const WIDTH: usize = 64;
/// Agents that are not installed are named only to make up this many.
const AGENTS_NAMED: usize = 4;
#[rustfmt::skip]
const WORDMARK: [&str; 4] = [
    "╭──╴ ╶──╮ ╭──╮ ╭──╮ ╭──╮ ╷  ╷",
    "│    ╭──┤ │  │ │  │ │  │ │  │",
    "╰──╴ ╰──╯ ╵  ╵ ╰──╯ ├──╯ ╰──┤",
    "                    ╵    ╶──╯",
];

fn wording(action: Action) -> (&'static str, &'static str) {
    match action {
        Action::NewAgent => ("Start an agent", "it keeps working when you leave"),
        Action::NewShell => ("Open a shell", "with tabs and splits, as in tmux"),
        Action::RunBacklog => ("Run a backlog", "tasks go in, reviewed commits come out"),
        Action::NewGraph => ("Make a graph", "choose how each task is done and checked"),
        Action::AskCanopy => ("Ask Canopy", "about your runs, or to queue some work"),
        _ => ("Watch the demo", "under a minute, with no agent needed"),
    }
}

pub fn draw(canvas: &mut Canvas, room: Rect, focused: bool) {
    let width = WIDTH.min(room.width.into());
    let agents = agents(canvas, width.saturating_sub(2));
    let mut head: Vec<Line> = Vec::new();
    let below_head = START_CHOICES.len() + 1 + agents.len();
    if usize::from(room.height) >= below_head + 8 {
        head.extend(WORDMARK.map(|line| canvas.strong(Role::Accent, line).into()));
    }
    if usize::from(room.height) >= below_head + 2 {
        head.push(
            canvas.span(Role::Muted, "The terminal multiplexer that finishes your backlog").into(),
        );
        head.push(Line::default());
    }
    let mut area = centred(room, width, head.len() + below_head);
    canvas.write_lines(take_top(&mut area, head.len()).inner(Margin::new(1, 0)), head);
    let choices = take_top(&mut area, START_CHOICES.len() + 1);
    for (index, action) in START_CHOICES.into_iter().enumerate() {
        choice(canvas, row(choices, index), action, focused && index == canvas.state.start_cursor);
    }
    canvas.write_lines(area.inner(Margin::new(1, 0)), agents);
}

fn choice(canvas: &mut Canvas, row: Rect, action: Action, selected: bool) {
    let (title, gloss) = wording(action);
    let key = canvas.state.options.keymap.key(Context::Start, action).map(|key| key.to_string());
    let mut rest = row.inner(Margin::new(1, 0));
    if selected {
        canvas.tint(row, Role::Selection);
    }
    let key = canvas.strong(Role::Key, format!("{:3}", key.unwrap_or_default()));
    let taken = canvas.write(rest, key);
    take_left(&mut rest, taken.width.into());
    let role = if selected { Role::Selection } else { Role::Text };
    canvas.write(take_left(&mut rest, 18), canvas.strong(role, title));
    canvas.write(rest, canvas.span(if selected { role } else { Role::Muted }, gloss));
    canvas.target(row, Target::Action(action));
}

/// Always two lines or more, so that the screen holds still when the answer comes.
fn agents(canvas: &Canvas, width: usize) -> Vec<Line<'static>> {
    let Some(catalog) = &canvas.state.catalog else { return vec![Line::default(); 2] };
    let heading = match catalog.clis.is_empty() {
        true => canvas
            .span(Role::Attention, "No agent CLI was found on your PATH. Install one of these:"),
        false => canvas.span(Role::Muted, "Agents on your PATH"),
    };
    let found = catalog.clis.iter().map(|entry| (DONE, Role::Text, entry));
    let missing = catalog.missing_clis.iter().map(|entry| (IDLE, Role::Muted, entry));
    let missing = missing.take(AGENTS_NAMED.saturating_sub(catalog.clis.len()));
    let names = found.chain(missing).flat_map(|(mark, role, entry)| {
        let caveat = canvas.span(Role::Muted, if entry.untested { " (untested)" } else { "" });
        [canvas.mark(mark), canvas.span(role, &entry.cli), caveat, Span::raw("   ")]
    });
    let others = catalog.missing_clis.len().saturating_sub(AGENTS_NAMED);
    let more = (catalog.clis.is_empty() && others > 0).then(|| format!("or {others} more"));
    let names = names.chain(more.map(|text| canvas.span(Role::Muted, text)));
    [wrap(&heading.into(), width), wrap(&names.collect(), width)].concat()
}
