//! The settings, with all that is known of the selected one below them.

use canopy_protocol::settings::{ApplyTime, SettingRow, Source};
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use crate::area::{take_bottom, take_left, take_top};
use crate::state::Target;
use crate::state::dialog::Part;
use crate::state::hub::{Hub, Typing};
use crate::state::settings::typed;
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::form;

const KEY_WIDTH: usize = 36;
const MARK_WIDTH: usize = 10;
/// A rule, two lines of words, and one of facts.
const DETAILS_HEIGHT: usize = 4;

pub fn draw(canvas: &mut Canvas, mut area: Rect, hub: &Hub) {
    let state = canvas.state;
    let (rows, Some(selected)) = (hub.settings(state), hub.selected_setting(state)) else {
        let why = match state.settings.rows.is_empty() {
            true => "Waiting for the daemon…",
            false => "No setting matches.",
        };
        canvas.write(area, canvas.span(Role::Muted, why));
        return;
    };
    details(canvas, take_bottom(&mut area, DETAILS_HEIGHT), hub, selected);
    let first = canvas.scroll_to(area, hub.cursor, rows.len());
    for (line, (index, row)) in area.rows().zip(rows.into_iter().enumerate().skip(first)) {
        canvas.target(line, Target::Dialog(Part::Row(index)));
        setting(canvas, line, hub, row, row.key == selected.key);
    }
}

fn setting(canvas: &mut Canvas, line: Rect, hub: &Hub, row: &SettingRow, selected: bool) {
    let (settings, mut rest) = (&canvas.state.settings, line.inner(Margin::new(1, 0)));
    let role = |role| if selected { Role::Selection } else { role };
    let mut key = take_left(&mut rest, KEY_WIDTH.min(usize::from(line.width) / 2));
    key.width = key.width.saturating_sub(1);
    if let Typing::Value { key: edited, editor } = &hub.typing
        && *edited == row.key
    {
        canvas.write(key, canvas.strong(Role::Focus, &row.key));
        return form::text(canvas, rest, editor, &row.accepts, true);
    }
    if selected {
        canvas.tint(line, Role::Selection);
    }
    canvas.write(key, canvas.span(role(Role::Text), &row.key));
    let mark = match settings.fault(row) {
        Some((word, _)) => canvas.span(role(Role::Failed), format!("✗ {word}")),
        None if row.source == Source::File => canvas.span(role(Role::Muted), "set"),
        None => Default::default(),
    };
    canvas.write_right(rest, mark);
    rest.width = rest.width.saturating_sub(MARK_WIDTH as u16);
    let value = match row.source {
        Source::File => canvas.strong(role(Role::Text), typed(&row.value)),
        Source::Default => canvas.span(role(Role::Muted), typed(&row.value)),
    };
    canvas.write(rest, value);
}

fn details(canvas: &mut Canvas, mut area: Rect, hub: &Hub, row: &SettingRow) {
    let settings = &canvas.state.settings;
    canvas.rule(take_top(&mut area, 1));
    area = area.inner(Margin::new(1, 0));
    let refusal = hub.refusal.as_ref().filter(|(key, _)| *key == row.key);
    let fault = refusal.map(|(_, cause)| &**cause).or(settings.fault(row).map(|(_, cause)| cause));
    let mut lines = match fault {
        Some(cause) => canvas.paragraphs(Role::Failed, cause, area.width),
        None => canvas.paragraphs(Role::Text, &row.description, area.width),
    };
    if row.default.is_null() {
        return canvas.write_lines(area, lines);
    }
    let (mut accepted, choices) = (take_bottom(&mut area, 1), settings.choices(row));
    let apply = match row.apply {
        ApplyTime::Now => "applies at once".into(),
        later => later.to_string(),
    };
    let facts = format!("default: {} · {apply}", typed(&row.default));
    lines.push(Line::from(canvas.span(Role::Muted, facts)));
    canvas.write_lines(area, lines);
    canvas.write(take_left(&mut accepted, 9), canvas.span(Role::Muted, "accepts:"));
    if choices.is_empty() {
        canvas.write(accepted, canvas.span(Role::Muted, &row.accepts));
    } else {
        let chosen = choices.iter().position(|choice| *choice == typed(&row.value));
        form::choice(canvas, accepted, &choices, chosen, true, hub.cursor);
    }
}
