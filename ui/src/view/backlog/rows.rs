//! The specs in view, one to a row.

use canopy_protocol::backlog::{Listed, SpecLink};
use canopy_protocol::graph::SpecStatus;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use crate::area::take_left;
use crate::state::Target;
use crate::state::backlog::{BacklogView, Spot};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::list::first_in_view;
use crate::view::status::{Mark, of_spec};

const WIDEST_CODE: usize = 14;

/// Gives the first row in view.
pub fn draw(canvas: &mut Canvas, area: Rect, view: &BacklogView, top: usize) -> usize {
    // Some of what comes before and after stays in sight.
    let margin = usize::from(area.height / 4).min(3);
    let last = view.total().saturating_sub(1);
    let around = [view.cursor.saturating_sub(margin), last.min(view.cursor + margin), view.cursor];
    let top = (around.into_iter())
        .fold(top, |top, at| first_in_view(top, Some(at), view.total(), area.height));
    canvas.scrollbar(area, top, view.total());
    let shown = (top..).take(area.height.into()).filter_map(|place| view.row(place));
    let codes = shown.filter_map(|row| row.spec.code.as_deref()).map(|code| code.width() + 2);
    let code_width = codes.max().unwrap_or_default().min(WIDEST_CODE);
    for (line, place) in area.rows().zip(top..view.total()) {
        canvas.target(line, Target::InBacklog(Spot::Row(place)));
        if place == view.cursor {
            canvas.tint(line, Role::Selection);
        }
        if let Some(row) = view.row(place) {
            spec(canvas, line, view, (place, row), code_width);
        }
    }
    top
}

fn spec(
    canvas: &mut Canvas,
    mut line: Rect,
    view: &BacklogView,
    (place, row): (usize, &Listed),
    code_width: usize,
) {
    let role = |role| if place == view.cursor { Role::Selection } else { role };
    let shares = |other: Option<usize>| {
        other.and_then(|other| view.row(other)).is_some_and(|other| other.group == row.group)
    };
    let (bracket, leads) = match (shares(place.checked_sub(1)), shares(Some(place + 1))) {
        _ if row.group.is_none() => (" ", false),
        (false, false) => ("╶", true),
        (false, true) => ("╭", true),
        (true, true) => ("│", false),
        (true, false) => ("╰", false),
    };
    let mark = of_spec(row.spec.status);
    let start = vec![
        canvas.span(role(Role::Muted), bracket),
        canvas.mark(Mark { role: role(mark.role), ..mark }),
    ];
    canvas.write(take_left(&mut line, 3), start);
    let code = canvas.span(role(Role::Muted), row.spec.code.as_deref().unwrap_or_default());
    canvas.write(take_left(&mut line, code_width), code);
    let mut left = vec![match row.spec.status {
        SpecStatus::Running => canvas.strong(role(Role::Text), &row.spec.name),
        status if status.is_done() => canvas.span(role(Role::Muted), &row.spec.name),
        _ => canvas.span(role(Role::Text), &row.spec.name),
    }];
    let group = row.group.as_ref().filter(|_| leads);
    left.extend(group.map(|group| canvas.span(role(Role::Muted), format!("  {group}"))));
    let (tone, standing) = standing(row);
    canvas.write_ends(line, left, canvas.span(role(tone), format!("{standing} ")));
}

/// What is worth saying besides the glyph.
fn standing(Listed { spec, parked, queued, .. }: &Listed) -> (Role, String) {
    let mut unmet = spec.after.iter().filter(|link| !link.status.is_done());
    match spec.status {
        SpecStatus::Completed => {
            (Role::Muted, format!("{:.7}", spec.commit.as_deref().unwrap_or_default()))
        }
        SpecStatus::Failed => (Role::Failed, if *parked { "parked" } else { "failed" }.into()),
        SpecStatus::Running if spec.attempts > 0 => {
            (Role::Working, format!("try {}", spec.attempts + 1))
        }
        SpecStatus::Running => (Role::Working, "running".into()),
        SpecStatus::Pending if let Some(first) = unmet.next() => {
            let more = Some(unmet.count()).filter(|&more| more > 0).map(|more| format!(" +{more}"));
            (Role::Muted, format!("after {}{}", named(first), more.unwrap_or_default()))
        }
        SpecStatus::Pending => (Role::Muted, if *queued { "" } else { "not queued" }.into()),
        other => (Role::Muted, other.to_string()),
    }
}

pub fn named(link: &SpecLink) -> &str {
    link.code.as_ref().unwrap_or(&link.name)
}
