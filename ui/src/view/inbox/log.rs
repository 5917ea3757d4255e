//! The audit log, the newest first.

use canopy_protocol::inbox::{AuditEntry, revealed};
use canopy_protocol::layout::View;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::role_of;
use crate::state::Extent;
use crate::state::inbox::LOG_LENGTH;
use crate::text::{fit, wrap};
use crate::theme::Role;
use crate::view::canvas::Canvas;

/// The time and the decision, which the rest hangs from where there is room.
const HEAD_WIDTH: usize = 17;
const HANGS_FROM_WIDTH: usize = 56;
/// In columns. An entry may quote arguments at length.
const LONGEST_TEXT: usize = 300;

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let state = canvas.state;
    let Some(entries) = &state.inbox.log else { return };
    let day = |entry: &AuditEntry| state.zone.to_datetime(entry.at).date();
    let mut lines = Vec::new();
    for of_day in entries.chunk_by(|a, b| day(a) == day(b)) {
        lines.extend((!lines.is_empty()).then(Line::default));
        let name = day(&of_day[0]).strftime("%A %-d %B").to_string().to_uppercase();
        lines.push(canvas.strong(Role::Heading, name).into());
        lines.extend(of_day.iter().flat_map(|it| entry(canvas, it, area.width.into())));
    }
    let remark = match entries.len() {
        0 => "Nothing yet. Each write of an agent, and each answer of yours, is logged here.",
        count if count >= LOG_LENGTH as usize => "\n`canopy inbox log -n COUNT` has older ones.",
        _ => "",
    };
    lines.extend(canvas.paragraphs(Role::Muted, remark, area.width));
    let overflow = lines.len().saturating_sub(area.height.into());
    let top = state.inbox.scroll.min(overflow);
    canvas.frame.measures.extents.insert(View::Inbox, Extent { top, overflow });
    canvas.scrollbar(area, top, lines.len());
    canvas.write_lines(area, lines.into_iter().skip(top));
}

fn entry(canvas: &Canvas, entry: &AuditEntry, width: usize) -> Vec<Line<'static>> {
    let role = match entry.decision.as_str() {
        "allow" | "always" | "done" => Role::Done,
        "deny" | "failed" => Role::Failed,
        "asked" | "changed" => Role::Attention,
        _ => Role::Text,
    };
    let time = canvas.state.zone.to_datetime(entry.at).strftime("%H:%M ").to_string();
    let head =
        [canvas.span(Role::Muted, time), canvas.span(role, format!("{:10} ", entry.decision))];
    let fact = |role, text: &str| canvas.span(role, format!(" · {text}"));
    let mut about = fit(canvas.span(Role::Text, revealed(&entry.text)).into(), LONGEST_TEXT).spans;
    about.extend((!entry.text.contains(&entry.subject)).then(|| fact(Role::Muted, &entry.subject)));
    about.extend(entry.risk.map(|risk| fact(role_of(risk), risk.as_str())));
    about.extend(entry.asker.as_ref().map(|asker| fact(Role::Muted, asker)));

    let mut lines = vec![Line::from(head.to_vec())];
    let hangs = width >= HANGS_FROM_WIDTH && lines[0].width() == HEAD_WIDTH;
    let indent = if hangs { HEAD_WIDTH } else { 2 };
    for (index, mut line) in
        wrap(&about.into(), width.saturating_sub(indent)).into_iter().enumerate()
    {
        if hangs && index == 0 {
            lines[0].extend(line);
        } else {
            line.spans.insert(0, Span::raw(" ".repeat(indent)));
            lines.push(line);
        }
    }
    lines
}
