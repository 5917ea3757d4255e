//! Tells of agents' writes that went ahead unasked. On the panes' lower edge it hides neither a
//! program nor the hints, and typing does not end it.

use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use crate::action::Action;
use crate::area::take_bottom;
use crate::state::Target;
use crate::text::fit;
use crate::theme::Role;
use crate::view::canvas::Canvas;

pub fn draw(canvas: &mut Canvas, mut panes: Rect) {
    let state = canvas.state;
    let all = state.hosts().filter_map(|host| Some((host, host.inbox.announcement.as_ref()?)));
    let latest = all.filter(|(_, it)| state.now < it.until).max_by_key(|(_, it)| it.until);
    let Some((owner, announcement)) = latest else { return };
    canvas.outdate_at([announcement.until]);

    let (entry, edge) = (&announcement.entry, take_bottom(&mut panes, 1).inner(Margin::new(1, 0)));
    let host = if owner.host.hidden { format!(" on {}", owner.host.name) } else { String::new() };
    let asker = format!(" » {}{host}: ", entry.asker.as_deref().unwrap_or("an agent"));
    let end = match announcement.earlier {
        0 => " ".into(),
        count => format!(" and {count} more "),
    };
    let text =
        Line::from(vec![canvas.span(Role::Muted, asker), canvas.span(Role::Text, &entry.text)]);
    let mut line = fit(text, usize::from(edge.width).saturating_sub(end.len()));
    line.push_span(canvas.span(Role::Muted, end));
    let width = edge.width.min(line.width() as u16);
    let area = Rect { x: edge.right() - width, width, ..edge };
    canvas.clear(area);
    canvas.write(area, line);
    if !owner.host.hidden {
        canvas.target(area, Target::Action(Action::AuditLog));
    }
}
