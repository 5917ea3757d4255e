//! Forms, and the choices and text boxes that other dialogs borrow from them.

use ratatui::layout::{Margin, Rect};
use ratatui::style::{Modifier, Style};
use ratatui::text::Span;
use ratatui::widgets::Widget;
use ratatui_textarea::TextArea;
use unicode_width::UnicodeWidthStr;

use super::canvas::Canvas;
use super::graph_editor::preview;
use super::list::first_that_fits;
use crate::area::{take_bottom, take_left, take_top};
use crate::state::Target;
use crate::state::dialog::Part;
use crate::state::editor::style_cursor;
use crate::state::form::{Field, Form, Tabs, Value};
use crate::theme::Role;

const LABEL_WIDTH: usize = 12;
/// A click on it opens the model picker.
const OPENER: &str = " ▾ ";
/// The rows of a field of several lines, with its frame.
const BOX_ROWS: std::ops::RangeInclusive<usize> = 5..=18;

pub fn draw(canvas: &mut Canvas, form: &Form) {
    let boxes = form.fields.iter().filter(|field| field.is_lines()).count();
    let has_preview = preview::templates(form).is_some();
    let wanted = if boxes > 0 { 90 } else { 62 };
    let width = canvas.dialog_width(if has_preview { preview::WIDTH } else { wanted });
    let (role, note) = match &form.error {
        _ if form.leaving => (Role::Attention, "Press esc again to throw away what you wrote."),
        Some(error) => (Role::Failed, error.as_str()),
        None if form.awaited.is_some() => (Role::Working, "Working…"),
        None => form.note(),
    };
    let screen = usize::from(canvas.state.size.height);
    let mut note = canvas.paragraphs(role, note, width);
    // The box keeps its size as short notes come and go.
    note.resize(note.len().min(screen / 3).max(2), Default::default());
    let tab_rows = if form.tabs.is_some() { 2 } else { 0 };
    let spare = screen.saturating_sub(form.fields.len() - boxes + note.len() + tab_rows + 7);
    let box_rows = (spare / boxes.max(1)).clamp(*BOX_ROWS.start(), *BOX_ROWS.end());
    let rows = |field: &Field| if field.is_lines() { box_rows } else { 1 };
    let heights: Vec<_> = form.fields.iter().map(rows).collect();
    let preview_rows = if has_preview { preview::HEIGHT.min(spare + 2) } else { 0 };
    let height = heights.iter().sum::<usize>() + 1 + note.len() + preview_rows + tab_rows;
    let mut body = canvas.dialog(&form.title, width, height, &keys(form));
    form.tabs.iter().for_each(|it| tabs(canvas, take_top(&mut body, tab_rows), it));
    preview::draw(canvas, take_bottom(&mut body, preview_rows), form);
    canvas.write_lines(take_bottom(&mut body, note.len()), note);
    take_bottom(&mut body, 1);

    let first = first_that_fits(heights.iter().copied(), form.cursor, body.height.into());
    let total = heights.iter().sum::<usize>();
    let above = heights[..first].iter().sum::<usize>();
    canvas.dialog_scrollbar(body, above.min(total.saturating_sub(body.height.into())), total);
    for (index, &rows) in heights.iter().enumerate().skip(first) {
        field(canvas, take_top(&mut body, rows), form, index);
    }
}

fn tabs(canvas: &mut Canvas, mut area: Rect, tabs: &Tabs) {
    for (index, name) in tabs.names.iter().enumerate() {
        let role = if index == tabs.shown { Role::Badge } else { Role::Muted };
        let taken = canvas.write(area, canvas.span(role, format!(" {name} ")));
        canvas.target(taken, Target::Dialog(Part::Tab(index)));
        take_left(&mut area, usize::from(taken.width) + 1);
    }
    canvas.write_right(area, canvas.key_hint("ctrl+t", "switch"));
}

fn keys(form: &Form) -> Vec<(&str, &str)> {
    let is_choice = |field: &Field| matches!(field.value, Value::Choice { .. });
    let is_enter_taken = form.is_on_lines() || form.is_before_empty_lines();
    let mut keys = vec![(if is_enter_taken { "ctrl+s" } else { "enter" }, form.verb)];
    keys.extend((form.fields.len() > 1).then_some(("tab", "next")));
    match form.is_on_lines() {
        true => keys.push(("ctrl+g", "your editor")),
        false if form.fields.get(form.cursor).is_some_and(|field| field.picks.is_some()) => {
            keys.push(("ctrl+o", "models"))
        }
        false => keys.extend(form.fields.iter().any(is_choice).then_some(("←→", "choose"))),
    }
    keys.push(("esc", "cancel"));
    keys
}

fn field(canvas: &mut Canvas, mut area: Rect, form: &Form, index: usize) {
    let (field, active) = (&form.fields[index], index == form.cursor);
    let applies = form.applies(field);
    if applies {
        canvas.target(area, Target::Dialog(Part::Row(index)));
    }
    let label = |text: &str| match active {
        true => canvas.strong(Role::Focus, text),
        false => canvas.span(Role::Muted, text),
    };
    if let (Value::Lines { editor, .. }, true) = (&field.value, applies) {
        let label = label(&format!(" {} ", field.label));
        canvas.border(area, if active { Role::Focus } else { Role::Border });
        canvas.write(area.inner(Margin::new(1, 0)), label);
        return lines(canvas, area.inner(Margin::new(2, 1)), editor, &field.placeholder, active);
    }
    let widest = form.fields.iter().map(|field| field.label.width() + 1).max().unwrap_or_default();
    canvas.write(take_left(&mut area, widest.max(LABEL_WIDTH)), label(&field.label));
    match &field.value {
        Value::Choice { options, chosen } if applies => {
            choice(canvas, area, options, Some(*chosen), active, index)
        }
        Value::Text(editor) if applies => {
            if active {
                canvas.tint(area, Role::Selection);
            }
            take_left(&mut area, 1);
            if field.picks.is_some() {
                let role = if active { Role::Selection } else { Role::Muted };
                let opener = canvas.write_right(area, canvas.span(role, OPENER));
                canvas.target(opener, Target::Dialog(Part::Choice { row: index, option: 0 }));
                area.width = area.width.saturating_sub(opener.width);
            }
            text(canvas, area, editor, &field.placeholder, active);
        }
        Value::Choice { .. } if !field.placeholder.is_empty() => {
            canvas.write(area, canvas.span(Role::Muted, format!(" {}", field.placeholder)));
        }
        _ => drop(canvas.write(area, canvas.span(Role::Border, " -"))),
    }
}

/// A text of several lines.
pub fn lines(canvas: &mut Canvas, mut room: Rect, editor: &TextArea, hint: &str, active: bool) {
    if room.is_empty() {
        return;
    }
    canvas.tint(room, Role::Text);
    editor.render(room, &mut canvas.frame.buffer);
    if !active {
        canvas.frame.buffer.set_style(room, Style::new().not_reversed().not_underlined());
    }
    if editor.is_empty() {
        take_left(&mut room, 1);
        canvas.write_lines(room, canvas.paragraphs(Role::Muted, hint, room.width));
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
    let room = usize::from(area.width).saturating_sub(1);
    let first = first_that_fits(spans.iter().map(Span::width), shown, room);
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
