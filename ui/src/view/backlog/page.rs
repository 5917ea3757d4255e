//! One spec: how it stands, why it stopped, its notes and its text.

use canopy_protocol::backlog::{Listed, SpecDetail};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::rows::named;
use crate::state::backlog::{BacklogView, body, title};
use crate::text::{counted, wrap};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::report::screenshots;
use crate::view::status::{FAILED, of_spec};
use crate::when;

const MOST_SCREENSHOTS: usize = 5;

/// Gives how far it can scroll, as far as that is known.
pub fn draw(canvas: &mut Canvas, area: Rect, view: &BacklogView) -> usize {
    let Some(row) = view.selected() else { return 0 };
    let (page, width, height) = (&view.page, area.width, usize::from(area.height));
    let detail = page.detail.as_ref().filter(|detail| detail.spec.id == row.spec.id);
    let scroll = if view.reading { page.scroll } else { 0 };
    // A text may be a megabyte, so no more is wrapped than a few screens can hold.
    let rows = scroll + if view.reading { 4 * height } else { height + 1 };
    let start =
        |text: &str| text[..text.floor_char_boundary(rows * usize::from(width) * 4)].to_owned();

    let mut lines = canvas.marked(of_spec(row.spec.status), Role::Text, &title(&row.spec), width);
    lines
        .iter_mut()
        .flat_map(|line| &mut line.spans)
        .for_each(|span| span.style = span.style.patch(Style::new().bold()));
    lines.extend(canvas.paragraphs(Role::Muted, &facts(row, detail), width));
    if let Some(blocker) = &row.spec.blocker {
        lines.push(Line::default());
        lines.extend(canvas.marked(FAILED, Role::Failed, &start(blocker), width));
    }
    if let Some(detail) = detail {
        lines.extend((!detail.screenshots.is_empty()).then(Line::default));
        lines.extend(screenshots(canvas, &detail.screenshots, MOST_SCREENSHOTS, width));
        lines.push(Line::default());
        for line in start(body(detail)).lines().take(rows) {
            lines.extend(match line.starts_with('#') {
                true => wrap(&canvas.strong(Role::Text, line).into(), width.into()),
                false => wrap(&canvas.span(Role::Text, line).into(), width.into()),
            });
        }
        for note in page.notes.iter().rev() {
            let time = when::describe(note.updated_at, canvas.state.now, &canvas.state.zone);
            let heading = vec![
                canvas.strong(Role::Heading, "NOTE"),
                canvas.span(Role::Muted, format!("  {}, {time}", note.owner)),
            ];
            lines.extend([Line::default(), heading.into()]);
            lines.extend(canvas.paragraphs(Role::Text, &note.body, width));
        }
    }
    let overflow = lines.len().saturating_sub(height);
    let scroll = scroll.min(overflow);
    canvas.scrollbar(area, scroll, lines.len());
    canvas.write_lines(area, lines.into_iter().skip(scroll));
    overflow
}

fn facts(Listed { spec, parked, .. }: &Listed, detail: Option<&SpecDetail>) -> String {
    let mut facts = vec![if *parked { "parked".into() } else { spec.status.to_string() }];
    facts.extend(spec.reason.clone());
    facts.extend((spec.attempts > 0).then(|| counted(spec.attempts as usize, "failed attempt")));
    facts.extend(spec.commit.as_ref().map(|commit| format!("{commit:.7}")));
    if !spec.after.is_empty() {
        facts
            .push(format!("after {}", spec.after.iter().map(named).collect::<Vec<_>>().join(", ")));
    }
    for queue in detail.iter().flat_map(|detail| &detail.queues) {
        let group = queue.group.as_ref().map(|group| format!(", group {group}"));
        facts.push(format!("in {}{}", queue.name, group.unwrap_or_default()));
    }
    facts.join(" · ")
}
