//! One hit: as a row of the list, and as its whole passage.

use std::ops::Range;
use std::path::Path;

use canopy_protocol::rag::Hit;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::area::{take_left, take_top};
use crate::state::State;
use crate::text::{tail, wrap};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::when;

/// Within its indexed folder, or for a note its project's name.
pub fn short_place(state: &State, hit: &Hit) -> String {
    if let Some(note) = &hit.note {
        let project = note.project.as_ref().and_then(|it| it.rsplit('/').next());
        return project.map_or("note".into(), |project| format!("note · {project}"));
    }
    let mut folders = state.rag.report.iter().flat_map(|report| &report.folders);
    let inside = folders.find_map(|folder| Path::new(&hit.path).strip_prefix(&folder.path).ok());
    inside.map_or_else(|| state.short_path(&hit.path), |it| it.display().to_string())
        + &hit.position()
}

pub fn row(canvas: &mut Canvas, mut area: Rect, hit: &Hit, column: usize, is_selected: bool) {
    let role = |usual| if is_selected { Role::Selection } else { usual };
    if is_selected {
        canvas.tint(area, Role::Selection);
    }
    take_left(&mut area, 1);
    let place = tail(&short_place(canvas.state, hit), column);
    canvas.write(take_left(&mut area, column + 2), canvas.span(role(Role::Muted), place));
    let (line, is_cut) = hit.excerpt(area.width.into(), str::width);
    let mut spans = Vec::from_iter(is_cut.then(|| canvas.span(role(Role::Muted), "…")));
    spans.extend(marked(canvas, hit, line, role(Role::Text)));
    canvas.write(area, spans);
}

/// The marks come from another process, so none is trusted to fit the text.
fn marked(canvas: &Canvas, hit: &Hit, line: Range<usize>, usual: Role) -> Vec<Span<'static>> {
    let (mut spans, mut at) = (Vec::new(), line.start);
    let part = |range: Range<usize>| hit.text.get(range).unwrap_or_default();
    for mark in hit.marks.iter().filter(|mark| mark.end > line.start && mark.start < line.end) {
        let mark = mark.start.max(at)..mark.end.min(line.end);
        spans.push(canvas.span(usual, part(at..mark.start)));
        at = mark.end;
        spans.push(canvas.strong(Role::Attention, part(mark)));
    }
    spans.push(canvas.span(usual, part(at..line.end)));
    spans
}

/// Gives how many lines did not fit.
pub fn passage(canvas: &mut Canvas, mut area: Rect, hit: &Hit) -> usize {
    let state = canvas.state;
    let (title, about) = match &hit.note {
        Some(note) => {
            let project =
                note.project.as_ref().map_or("any project".into(), |it| state.short_path(it));
            let kept = when::describe(note.created_at, state.now, &state.zone);
            (format!("Note by {}", note.author), format!("{project} · {kept}"))
        }
        None => (state.short_path(&hit.path) + &hit.position(), hit.heading.clone()),
    };
    let title = canvas.strong(Role::Text, tail(&title, area.width.into()));
    canvas
        .write(take_top(&mut area, 1), vec![title, canvas.span(Role::Muted, format!("  {about}"))]);

    let is_numbered = hit.note.is_none() && hit.page.is_none();
    let last = hit.first_line + hit.text.lines().count();
    let gutter = if is_numbered { last.to_string().len() + 1 } else { 0 };
    let (mut rows, mut start, mut best) = (Vec::<Line>::new(), 0, 0);
    for (number, text) in (hit.first_line..).zip(hit.text.split_inclusive('\n')) {
        let line = marked(canvas, hit, start..start + text.trim_end().len(), Role::Text).into();
        let mut label = if is_numbered { format!("{number} ") } else { String::new() };
        best = if number == hit.line { rows.len() } else { best };
        for mut row in wrap(&line, usize::from(area.width).saturating_sub(gutter)) {
            row.spans.insert(
                0,
                canvas.span(Role::Muted, format!("{:>gutter$}", std::mem::take(&mut label))),
            );
            rows.push(row);
        }
        start += text.len();
    }
    let (count, height) = (rows.len(), usize::from(area.height));
    let overflow = count.saturating_sub(height);
    let top = state.rag.reading.unwrap_or(best.saturating_sub(height / 3)).min(overflow);
    canvas.write_lines(area, rows.into_iter().skip(top));
    canvas.scrollbar(area, top, count);
    overflow
}
