//! The box that prompts are written in, with their receipts under it.

use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::form;
use super::status::{DONE, FAILED, WAITING};
use crate::area::{take_bottom, take_left, take_top};
use crate::state::Target;
use crate::state::composer::{Field, Outcome, Receipt};
use crate::state::dialog::Part;
use crate::text::{fit, wrap};
use crate::theme::Role;
use crate::when;

const LABEL_WIDTH: usize = 6;
const NAME_WIDTH: usize = 20;
const WHEN_WIDTH: usize = 26;
const RECEIPT_ROWS: usize = 4;

pub fn draw(canvas: &mut Canvas) {
    let (state, composer) = (canvas.state, &canvas.state.composer);
    let mut keys = vec![("ctrl+s", "send"), ("tab", "next")];
    match composer.field {
        Field::To => keys.push(("space", "tick")),
        _ => keys.extend(state.last_selection.as_ref().map(|_| ("ctrl+v", "selection"))),
    }
    if state.recipients().iter().any(|agent| agent.waiting_prompts > 0) {
        keys.push(("ctrl+x", "drop waiting"));
    }
    keys.push(("esc", "close"));
    let height = usize::from(state.size.height).saturating_sub(6).clamp(8, 22);
    let mut body = canvas.dialog("Prompt", canvas.dialog_width(90), height, &keys);
    let to = labelled(canvas, take_top(&mut body, 1), "To", Field::To);
    recipients(canvas, to);
    let notes_height = RECEIPT_ROWS.min(usize::from(body.height) / 3);
    notes(canvas, take_bottom(&mut body, notes_height));
    take_bottom(&mut body, 1);
    let time = labelled(canvas, take_bottom(&mut body, 1), "When", Field::When);
    schedule(canvas, time);
    draft(canvas, body);
}

fn labelled(canvas: &mut Canvas, mut row: Rect, label: &str, field: Field) -> Rect {
    canvas.target(row, Target::Dialog(Part::Row(field as usize)));
    let label = match canvas.state.composer.field == field {
        true => canvas.strong(Role::Focus, label),
        false => canvas.span(Role::Muted, label),
    };
    canvas.write(take_left(&mut row, LABEL_WIDTH), label);
    row
}

fn recipients(canvas: &mut Canvas, mut row: Rect) {
    let (state, composer) = (canvas.state, &canvas.state.composer);
    let agents = state.live_agents();
    let count = format!(" {} of {}", state.recipients().len(), agents.len());
    row.width -= canvas.write_right(row, canvas.span(Role::Muted, count)).width;
    let cursor = composer.cursor.min(agents.len().saturating_sub(1));
    let chips = agents.iter().enumerate().map(|(index, agent)| {
        let ticked = composer.recipients.contains(&agent.id);
        let role = match ticked {
            _ if composer.field == Field::To && index == cursor => Role::Badge,
            true => Role::Selection,
            false => Role::Muted,
        };
        let name = fit(canvas.span(role, &agent.name).into(), NAME_WIDTH);
        canvas.span(role, format!(" [{}] {name} ", if ticked { "✓" } else { " " }))
    });
    let chips = chips.collect();
    form::chips(canvas, row, chips, cursor, Field::To as usize);
}

fn draft(canvas: &mut Canvas, area: Rect) {
    let composer = &canvas.state.composer;
    let active = composer.field == Field::Text;
    canvas.border(area, if active { Role::Focus } else { Role::Border });
    canvas.target(area, Target::Dialog(Part::Row(Field::Text as usize)));
    let hint = "What should they do? Enter starts a new line.";
    form::lines(canvas, area.inner(Margin::new(2, 1)), &composer.text, hint, active);
}

fn schedule(canvas: &mut Canvas, mut row: Rect) {
    let (state, composer) = (canvas.state, &canvas.state.composer);
    let (mut field, active) = (take_left(&mut row, WHEN_WIDTH), composer.field == Field::When);
    if active {
        canvas.tint(field, Role::Selection);
    }
    take_left(&mut field, 1);
    form::text(canvas, field, &composer.when, "now", active);
    let meaning = match when::parse(&composer.when.lines()[0], state.now, &state.zone) {
        Ok(Some(at)) => canvas.span(Role::Text, when::describe(at, state.now, &state.zone)),
        _ => canvas.span(Role::Muted, "15:30, 3pm, tomorrow 9am, in 20m"),
    };
    canvas.write_right(row, meaning);
}

/// What went wrong first, so that it is never what gets cut off.
fn notes(canvas: &mut Canvas, area: Rect) {
    let composer = &canvas.state.composer;
    let error = composer.error.as_deref().unwrap_or_default();
    let mut lines = canvas.paragraphs(Role::Failed, error, area.width);
    let mut receipts: Vec<_> = composer.receipts.iter().collect();
    receipts.sort_by_key(|receipt| match receipt.outcome {
        Outcome::Refused { .. } => 0,
        Outcome::Waiting => 1,
        Outcome::Accepted => 2,
    });
    for (index, sent) in receipts.iter().enumerate() {
        let (more, left) =
            (wrap(&receipt(canvas, sent), area.width.into()), receipts.len() - index);
        if !lines.is_empty()
            && lines.len() + more.len() + usize::from(left > 1) > area.height.into()
        {
            lines.push(canvas.span(Role::Muted, format!("and {left} more")).into());
            break;
        }
        lines.extend(more);
    }
    if lines.is_empty() {
        let text = "A prompt waits until its agent is free. Closing or detaching keeps the text.";
        lines = canvas.paragraphs(Role::Muted, text, area.width);
    }
    canvas.write_lines(area, lines);
}

fn receipt(canvas: &Canvas, receipt: &Receipt) -> Line<'static> {
    let (now, zone) = (canvas.state.now, &canvas.state.zone);
    let (mark, words) = match (&receipt.outcome, receipt.at) {
        (Outcome::Waiting, _) => (WAITING, "waiting until it is free and holds no draft".into()),
        (Outcome::Accepted, None) => (DONE, "took the prompt".into()),
        (Outcome::Accepted, Some(at)) => {
            (WAITING, format!("queued for {}", when::describe(at, now, zone)))
        }
        (Outcome::Refused { cause, .. }, _) => (FAILED, cause.clone()),
    };
    let name = canvas.span(Role::Text, format!("{}  ", receipt.name));
    let mut line = Line::from(vec![canvas.mark(mark), name, canvas.span(mark.role, words)]);
    if receipt.is_stranded() {
        line.push_span(Span::raw("  "));
        line.extend(canvas.key_hint("ctrl+r", "brings it back"));
    }
    line
}
