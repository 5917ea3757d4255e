//! The new-session and run-backlog dialogs.

use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use ratatui::text::Span;
use ratatui::widgets::Widget;
use ratatui_textarea::TextArea;

use super::canvas::{Canvas, row, take_left, take_top};
use crate::state::Target;
use crate::state::dialog::Part;
use crate::state::editor::style_cursor;
use crate::state::form::{Form, FormKind, Value};
use crate::theme::Role;

const LABEL_WIDTH: usize = 12;

pub fn draw(canvas: &mut Canvas, form: &Form) {
    let (title, verb) = match form.kind {
        FormKind::NewSession => ("New session", "start"),
        FormKind::RunBacklog => ("Run a backlog", "run"),
    };
    let width = canvas.dialog_width(62);
    let (role, note) = note(form);
    let mut note = canvas.paragraphs(role, note, width);
    // The box keeps its size as short notes come and go.
    note.resize(note.len().max(2), Default::default());
    let keys = [("enter", verb), ("tab", "next"), ("←→", "choose"), ("esc", "cancel")];
    let mut body = canvas.dialog(title, width, form.fields.len() + 1 + note.len(), &keys);
    let rows = take_top(&mut body, form.fields.len() + 1);
    for index in 0..form.fields.len() {
        field(canvas, row(rows, index), form, index);
    }
    canvas.write_lines(body, note);
}

fn note(form: &Form) -> (Role, &str) {
    match (&form.error, form.kind) {
        (Some(error), _) => (Role::Failed, error),
        _ if form.busy => (Role::Working, "Starting…"),
        (_, FormKind::RunBacklog) => (
            Role::Muted,
            "Agents will edit files and run commands in a new worktree. Your checkout is left alone.",
        ),
        _ if form.approvals_off() => {
            (Role::Attention, "The agent will run any command without asking you.")
        }
        _ if form.in_worktree() => {
            (Role::Muted, "It gets a branch and a folder of its own. Your checkout is left alone.")
        }
        _ => (Role::Muted, "It keeps running when you detach or close the terminal."),
    }
}

fn field(canvas: &mut Canvas, mut area: Rect, form: &Form, index: usize) {
    let (field, active) = (&form.fields[index], index == form.cursor);
    let applies = form.applies(field.name);
    if applies {
        canvas.target(area, Target::Dialog(Part::Row(index)));
    }
    let label = match active {
        true => canvas.strong(Role::Focus, field.name.label()),
        false => canvas.span(Role::Muted, field.name.label()),
    };
    canvas.write(take_left(&mut area, LABEL_WIDTH), label);
    match &field.value {
        _ if !applies => {
            canvas.write(area, canvas.span(Role::Border, " -"));
        }
        Value::Choice { options, chosen } => {
            choice(canvas, area, options, Some(*chosen), active, index)
        }
        Value::Text { editor, placeholder } => {
            if active {
                canvas.tint(area, Role::Selection);
            }
            take_left(&mut area, 1);
            text(canvas, area, editor, placeholder, active);
        }
    }
}

/// `row` tells a click which of the dialog's rows the options belong to.
pub fn choice(
    canvas: &mut Canvas,
    area: Rect,
    options: &[String],
    chosen: Option<usize>,
    active: bool,
    row: usize,
) {
    let span = |(index, option): (usize, &String)| {
        let role = match Some(index) == chosen {
            true if active => Role::Badge,
            true => Role::Selection,
            false => Role::Muted,
        };
        canvas.span(role, format!(" {option} "))
    };
    let spans = options.iter().enumerate().map(span).collect();
    chips(canvas, area, spans, chosen.unwrap_or_default(), row);
}

/// Options side by side, scrolled until the one at `shown` fits.
pub fn chips(
    canvas: &mut Canvas,
    mut area: Rect,
    spans: Vec<Span<'static>>,
    shown: usize,
    row: usize,
) {
    let mut used = 1;
    let too_far = spans.iter().take(shown + 1).rposition(|span| {
        used += span.width();
        used > area.width.into()
    });
    let first = too_far.map_or(0, |at| (at + 1).min(shown));
    if first > 0 {
        canvas.write(take_left(&mut area, 1), canvas.span(Role::Muted, "…"));
    }
    for (option, span) in spans.into_iter().enumerate().skip(first) {
        let taken = canvas.write(area, span);
        canvas.target(taken, Target::Dialog(Part::Choice { row, option }));
        take_left(&mut area, taken.width.into());
    }
}

pub fn text(
    canvas: &mut Canvas,
    area: Rect,
    editor: &TextArea<'static>,
    placeholder: &str,
    active: bool,
) {
    if area.is_empty() {
        return;
    }
    if !active {
        let (role, text) = if editor.is_empty() {
            (Role::Muted, placeholder)
        } else {
            (Role::Text, &*editor.lines()[0])
        };
        canvas.write(area, canvas.span(role, text));
        return;
    }
    let mut editor = editor.clone();
    style_cursor(&mut editor);
    if canvas.frame.buffer[area.as_position()].modifier.contains(Modifier::REVERSED) {
        editor.set_cursor_style(Style::new().not_reversed().underlined());
    }
    editor.set_placeholder_text(placeholder);
    editor.set_placeholder_style(canvas.style(Role::Muted));
    editor.render(area, &mut canvas.frame.buffer);
}
