//! Draws the missions, in a pane or in the hub: the totals, the groups, and the selected one.

use canopy_protocol::layout::View;
use canopy_protocol::mission::{Mission, count_unlocked};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::canvas::Canvas;
use super::list::first_in_view;
use super::status::{DONE, IDLE, Label};
use crate::area::{centred, take_bottom, take_left, take_top};
use crate::instructions::Piece;
use crate::state::missions::{Spot, TOO_OLD};
use crate::state::{State, Target};
use crate::text::wrap;
use crate::theme::Role;

/// In a narrower view the list lies above the mission.
const SIDE_BY_SIDE: u16 = 62;
const LIST_WIDTH: usize = 28;
const WIDEST_TEXT: u16 = 64;

enum Row<'a> {
    Gap,
    Heading(&'a str),
    Mission(&'a Mission),
}

pub fn label(state: &State) -> Label<'_> {
    let (all, filter) = (&state.missions.items, &state.missions.filter);
    let detail = match all.len() {
        0 => String::new(),
        total if filter.is_empty() => format!("{}/{total}", count_unlocked(all)),
        _ => format!("/{filter}"),
    };
    Label { detail, ..Label::named("missions") }
}

/// For the tab bar, where it covers no hint and no message.
pub fn toast(canvas: &Canvas) -> Option<Line<'static>> {
    let text = match canvas.state.missions.toast.as_ref()?.titles.as_slice() {
        [title] => format!("Mission: {title} "),
        several => format!("{} missions unlocked ", several.len()),
    };
    Some(vec![canvas.mark(DONE), canvas.span(Role::Muted, text)].into())
}

pub fn draw(canvas: &mut Canvas, mut area: Rect) {
    let state = canvas.state;
    let Some(selected) = state.selected_mission() else { return nothing(canvas, area) };
    let all = &state.missions.items;
    let mut totals = meter(canvas, count_unlocked(all), all.len(), 1, "unlocked");
    // A bar that is cut short would look fuller than it is.
    if totals.width() > area.width.into() {
        totals.spans.truncate(2);
    }
    let spacing = usize::from(area.height > 12);
    canvas.write(take_top(&mut area, 1 + spacing), totals);
    if area.width >= SIDE_BY_SIDE {
        let left = take_left(&mut area, LIST_WIDTH);
        for row in take_left(&mut area, 4).rows() {
            canvas.write(row, canvas.span(Role::Border, " │"));
        }
        // Its scrollbar lies on the rule.
        list(canvas, left, selected);
        canvas.write_lines(area, details(canvas, selected, area.width.min(WIDEST_TEXT)));
    } else {
        let mut lines = details(canvas, selected, area.width);
        lines.retain(|line| line.width() > 0);
        let height = lines.len().min(area.height.saturating_sub(4).into());
        canvas.write_lines(take_bottom(&mut area, height), lines);
        canvas.rule(take_bottom(&mut area, 1));
        list(canvas, area, selected);
    }
}

/// As in `2 of 4 unlocked  ━━──`, with this many cells for each.
fn meter(canvas: &Canvas, done: usize, total: usize, cells: usize, word: &str) -> Line<'static> {
    let bar =
        |role, glyph: &str, count: usize| canvas.span(role, glyph.repeat(count.min(99) * cells));
    Line::from(vec![
        canvas.strong(Role::Text, format!("{done} of {total}")),
        canvas.span(Role::Muted, format!(" {word}  ")),
        bar(Role::Done, "━", done),
        bar(Role::Border, "─", total.saturating_sub(done)),
    ])
}

fn list(canvas: &mut Canvas, area: Rect, selected: &Mission) {
    let (state, mut rows) = (canvas.state, Vec::new());
    for group in state.mission_rows().chunk_by(|one, next| one.category == next.category) {
        rows.extend((!rows.is_empty()).then_some(Row::Gap));
        rows.push(Row::Heading(&group[0].category));
        rows.extend(group.iter().copied().map(Row::Mission));
    }
    let mut extent = state.extent(&View::Missions);
    let cursor =
        rows.iter().position(|row| matches!(row, Row::Mission(it) if it.id == selected.id));
    // The row above it too, which may be its heading.
    for wanted in [cursor.map(|at| at.saturating_sub(1)), cursor] {
        extent.top = first_in_view(extent.top, wanted, rows.len(), area.height);
    }
    for (line, row) in area.rows().zip(rows.iter().skip(extent.top)) {
        match row {
            Row::Gap => {}
            Row::Heading(category) => heading(canvas, line, category),
            Row::Mission(mission) => entry(canvas, line, mission, mission.id == selected.id),
        }
    }
    canvas.scrollbar(area, extent.top, rows.len());
    canvas.frame.measures.extents.insert(View::Missions, extent);
}

/// It counts the whole group, whatever the filter hides.
fn heading(canvas: &mut Canvas, line: Rect, category: &str) {
    let group = canvas.state.missions.items.iter().filter(|it| it.category == category);
    let (unlocked, total) = (count_unlocked(group.clone()), group.count());
    let role = if unlocked == total { Role::Done } else { Role::Muted };
    let count = canvas.span(role, format!("{unlocked}/{total} "));
    canvas.write_ends(line, canvas.strong(Role::Heading, category.to_uppercase()), count);
}

fn entry(canvas: &mut Canvas, line: Rect, mission: &Mission, is_selected: bool) {
    let role = |usual| if is_selected { Role::Selection } else { usual };
    if is_selected {
        canvas.tint(line, Role::Selection);
    }
    let Mission { title, progress, goal, .. } = mission;
    let mark = if mission.is_unlocked() { DONE } else { IDLE };
    let mark = canvas.span(role(mark.role), format!(" {} ", mark.glyph));
    let is_counting = *goal > 1 && !mission.is_unlocked();
    let count = if is_counting { format!("{progress} of {goal} ") } else { String::new() };
    let title = vec![mark, canvas.span(role(Role::Text), title)];
    canvas.write_ends(line, title, canvas.span(role(Role::Muted), count));
    canvas.target(line, Target::InMissions(Spot(mission.id.clone())));
}

fn details(canvas: &Canvas, mission: &Mission, width: u16) -> Vec<Line<'static>> {
    let (state, Mission { icon, title, challenge, how, .. }) = (canvas.state, mission);
    let mut lines = vec![canvas.strong(Role::Text, format!("{icon} {title}")).into()];
    lines.extend(canvas.paragraphs(Role::Text, challenge, width));
    let how = state.options.keymap.pieces(how).into_iter().map(|piece| match piece {
        Piece::Words(words) => canvas.span(Role::Muted, words),
        Piece::Keys(keys) => unbroken(canvas.strong(Role::Key, keys)),
    });
    lines.push(Line::default());
    lines.extend(wrap(&how.collect(), width.into()));
    lines.push(Line::default());
    if let Some(at) = mission.unlocked_at {
        let when = state.zone.to_datetime(at).strftime("Unlocked on %F at %H:%M").to_string();
        lines.push(vec![canvas.mark(DONE), canvas.span(Role::Done, when)].into());
    } else if mission.goal > 1 {
        lines.push(meter(canvas, mission.progress, mission.goal, 4, "so far"));
    }
    lines
}

/// Keeps a prefix and its key on one line.
fn unbroken(keys: Span<'static>) -> Span<'static> {
    Span::styled(keys.content.replace(' ', "\u{a0}"), keys.style)
}

fn nothing(canvas: &mut Canvas, area: Rect) {
    let (view, width) = (&canvas.state.missions, area.width.min(54));
    let (role, text) = match &view.fault {
        _ if !canvas.state.has_feature("missions") => (Role::Muted, TOO_OLD),
        Some(fault) => (Role::Failed, fault.as_str()),
        None if view.items.is_empty() => return,
        None => (Role::Muted, "No mission has those words; esc clears the filter."),
    };
    let lines = canvas.paragraphs(role, text, width);
    canvas.write_lines(centred(area, width.into(), lines.len()), lines);
}
