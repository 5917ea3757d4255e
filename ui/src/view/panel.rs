//! Draws an agent's panel: its tabs, and what the front one holds.

use canopy_protocol::layout::View;
use canopy_protocol::review::visible;
use canopy_protocol::vista::{Author, TabContent};
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::canvas::Canvas;
use super::list::first_that_fits;
use super::status::Label;
use super::{diff, rich};
use crate::area::{take_left, take_top};
use crate::state::laid::Setting;
use crate::state::panel::{Page, PanelView, Spot};
use crate::state::{Extent, State, Target};
use crate::text::fit;
use crate::theme::Role;

/// A tab's name is not cut shorter. The strip scrolls instead.
const SHORTEST_NAME: usize = 10;

/// It names the author, so that nothing in a panel passes for Canopy's own word.
pub fn label<'a>(state: &'a State, author: &Author) -> Label<'a> {
    let page = state.panels.views.get(author).and_then(PanelView::page);
    let name = state.author_name(author);
    Label {
        detail: name.map(|name| format!("from {name}")).unwrap_or_default(),
        ..Label::named(page.map_or("panel", |page| &page.tab.title))
    }
}

pub fn draw(canvas: &mut Canvas, room: Rect, author: &Author) {
    let mut room = room.inner(Margin::new(1, 0));
    let Some(view) = canvas.state.panels.views.get(author) else { return };
    let Some(page) = view.page() else { return };
    if view.tabs.len() > 1 {
        strip(canvas, take_top(&mut room, 2), view);
    }
    let setting = Setting::new(&canvas.state.options.theme, room.width);
    let lines = page.laid.get(setting, || lay_out(canvas, page, room.width));
    let overflow = lines.len().saturating_sub(room.height.into());
    let top = page.top.min(overflow);
    canvas.frame.measures.extents.insert(View::Panel(author.clone()), Extent { top, overflow });
    canvas.scrollbar(room, top, lines.len());
    canvas.write_lines(room, lines[top..].iter().cloned());
}

fn strip(canvas: &mut Canvas, mut row: Rect, view: &PanelView) {
    let width = usize::from(row.width);
    let names =
        || view.tabs.iter().map(|page| Line::from(canvas.span(Role::Text, &page.tab.title)));
    let needed: usize = names().map(|name| name.width() + 3).sum();
    let share = (width / view.tabs.len()).saturating_sub(3).max(SHORTEST_NAME);
    let longest = if needed <= width { width } else { share };
    let chip = |(index, name)| {
        let role = if index == view.front { Role::Selection } else { Role::Muted };
        canvas.span(role, format!(" {} ", fit(name, longest)))
    };
    let chips: Vec<_> = names().enumerate().map(chip).collect();
    let first = first_that_fits(chips.iter().map(|chip| chip.width() + 1), view.front, width + 1);
    if first > 0 {
        canvas.write(take_left(&mut row, 1), canvas.span(Role::Muted, "…"));
    }
    for (index, chip) in chips.into_iter().enumerate().skip(first) {
        let taken = canvas.write(row, chip);
        canvas.target(taken, Target::InPanel(Spot(index)));
        take_left(&mut row, usize::from(taken.width) + 1);
    }
}

fn lay_out(canvas: &Canvas, page: &Page, width: u16) -> Vec<Line<'static>> {
    match &page.content {
        None => Vec::new(),
        Some(Err(error)) => canvas.paragraphs(Role::Failed, error, width),
        Some(Ok(TabContent::Markdown(text))) => rich::markdown(canvas, text, width.into()),
        Some(Ok(TabContent::Diff(text))) => diff::patch(canvas, text, page.shift, width.into()),
        Some(Ok(TabContent::Table(rows))) => {
            let cell = |text: &str| {
                canvas.span(Role::Text, visible(&text.lines().collect::<Vec<_>>().join(" "))).into()
            };
            let rows = rows.iter().map(|row| row.iter().map(|it| cell(&it.0)).collect());
            rich::table(canvas, rows.collect(), &[], width.into())
        }
    }
}
