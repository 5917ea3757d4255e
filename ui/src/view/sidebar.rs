//! What needs you, the sessions by project and branch, the graphs, and the backlog's size.

use canopy_protocol::layout::View;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;

use super::canvas::{Canvas, take_bottom, take_top};
use super::status::Label;
use crate::action::Action;
use crate::state::Target;
use crate::state::geometry::inside;
use crate::state::sidebar::Heading;
use crate::theme::Role;

enum Item<'a> {
    Gap,
    Heading(&'a Heading<'a>),
    Entry { view: &'a View, urgent: bool, selected: bool },
}

pub fn draw(canvas: &mut Canvas, mut area: Rect, floating: bool) {
    let state = canvas.state;
    if floating {
        canvas.clear(area);
        canvas.border(area, Role::Focus);
        area = inside(area);
    } else {
        take_top(&mut area, 1);
        take_bottom(&mut area, 1);
    }
    if state.backlog() > 0 {
        let line = take_bottom(&mut area, 1).inner(Margin::new(1, 0));
        let count = canvas.span(Role::Muted, state.backlog().to_string());
        canvas.write_ends(line, canvas.strong(Role::Heading, "BACKLOG"), count);
        take_bottom(&mut area, 1);
    }
    let sections = state.sidebar();
    if sections.is_empty() {
        return empty(canvas, area.inner(Margin::new(1, 0)));
    }
    let last = sections.iter().map(|section| section.entries.len()).sum::<usize>() - 1;
    let cursor = state.sidebar_cursor.map(|cursor| cursor.min(last));
    let (mut items, mut places) = (Vec::new(), 0..);
    for section in &sections {
        items.extend((!items.is_empty()).then_some(Item::Gap));
        items.push(Item::Heading(&section.heading));
        let urgent = matches!(section.heading, Heading::NeedsYou);
        for view in &section.entries {
            items.push(Item::Entry { view, urgent, selected: places.next() == cursor });
        }
    }
    list(canvas, area, &items);
}

fn list(canvas: &mut Canvas, mut area: Rect, items: &[Item]) {
    let selected = items.iter().position(|item| matches!(item, Item::Entry { selected: true, .. }));
    let overflows = items.len() > area.height.into();
    let more = take_bottom(&mut area, overflows.into());
    let first = selected.map_or(0, |at| (at + 1).saturating_sub(area.height.into()));
    for (row, item) in area.rows().zip(&items[first..]) {
        match *item {
            Item::Gap => {}
            Item::Heading(kind) => heading(canvas, row.inner(Margin::new(1, 0)), kind),
            Item::Entry { view, urgent, selected } => entry(canvas, row, view, urgent, selected),
        }
    }
    let below = items.iter().skip(first + usize::from(area.height));
    let unseen = below.filter(|item| matches!(item, Item::Entry { .. })).count();
    if unseen > 0 {
        canvas.write(more, canvas.span(Role::Muted, format!(" ↓ {unseen} more")));
    }
}

fn heading(canvas: &mut Canvas, row: Rect, heading: &Heading) {
    let line = match *heading {
        Heading::NeedsYou => vec![canvas.strong(Role::Attention, "NEEDS YOU")],
        Heading::Graphs => vec![canvas.strong(Role::Heading, "GRAPHS")],
        Heading::Project { path, branch } => {
            let path = canvas.state.short_path(path);
            let name = path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(&path);
            let branch = canvas.span(Role::Muted, format!("  {}", branch.unwrap_or_default()));
            vec![canvas.strong(Role::Text, name), branch]
        }
    };
    canvas.write(row, line);
}

fn entry(canvas: &mut Canvas, row: Rect, view: &View, urgent: bool, selected: bool) {
    let Some(label) = Label::of(canvas.state, view) else { return };
    let detail = match urgent {
        true => canvas.span(label.mark.role, &label.condition),
        false => canvas.span(Role::Muted, &label.detail),
    };
    let name = if selected {
        canvas.span(Role::Selection, label.name)
    } else {
        canvas.span(Role::Text, label.name)
    };
    if selected {
        canvas.tint(row, Role::Selection);
    }
    if !urgent && view == canvas.state.focused_view() {
        canvas.write(row, canvas.span(Role::Accent, "▎"));
    }
    canvas.write_ends(row.inner(Margin::new(1, 0)), vec![canvas.mark(label.mark), name], detail);
    canvas.target(row, Target::View(view.clone()));
}

fn empty(canvas: &mut Canvas, area: Rect) {
    let mut lines = vec![canvas.strong(Role::Heading, "SESSIONS").into()];
    lines.extend(canvas.paragraphs(
        Role::Muted,
        "Agents, shells and runs will be listed here.",
        area.width,
    ));
    lines.push(Span::raw("").into());
    lines.push(canvas.hint(canvas.state.context(), Action::NewAgent, "starts one").into());
    canvas.write_lines(area, lines);
}
