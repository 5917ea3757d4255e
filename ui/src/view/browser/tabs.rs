//! The open tabs under their sessions, each with the mark of who has it.

use canopy_protocol::browser::BrowserTab;
use canopy_protocol::layout::View;
use ratatui::layout::Rect;

use super::standing;
use crate::state::browser::Spot;
use crate::state::{Extent, State, Target};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::list::first_in_view;

/// What a driven page puts before its own title.
const TITLE_MARK: &str = "AI · ";

pub enum Row<'a> {
    /// With its first tab.
    Session(&'a BrowserTab),
    Tab(&'a BrowserTab),
}

pub fn title(tab: &BrowserTab) -> &str {
    let own = tab.title.strip_prefix(TITLE_MARK).unwrap_or(&tab.title);
    [own, &tab.label].into_iter().find(|text| !text.is_empty()).unwrap_or(&tab.url)
}

pub fn rows(state: &State) -> Vec<Row<'_>> {
    let sessions = state.browser.lane.tabs.chunk_by(|one, next| one.recording == next.recording);
    let rows =
        sessions.map(|tabs| [Row::Session(&tabs[0])].into_iter().chain(tabs.iter().map(Row::Tab)));
    rows.flatten().collect()
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let (state, rows) = (canvas.state, rows(canvas.state));
    let is_selected = |row: &Row| matches!(row, Row::Tab(tab) if Some(*tab) == state.browser.tab());
    let cursor = rows.iter().position(is_selected).unwrap_or_default();
    // The row above comes into view too, since it may name the session.
    let around = [cursor.saturating_sub(1), cursor].into_iter();
    let top = around.fold(state.extent(&View::Browser).top, |top, at| {
        first_in_view(top, Some(at), rows.len(), area.height)
    });
    canvas.frame.measures.extents.insert(View::Browser, Extent { top, overflow: 0 });
    for (line, row) in area.rows().zip(rows.iter().skip(top)) {
        match row {
            Row::Session(first) => session(canvas, line, first),
            Row::Tab(it) => tab(canvas, line, it, is_selected(row)),
        }
    }
    canvas.scrollbar(area, top, rows.len());
}

fn session(canvas: &mut Canvas, line: Rect, first: &BrowserTab) {
    let state = canvas.state;
    let session = state.browser.lane.sessions.iter().find(|it| it.id == first.recording);
    let driver = session.and_then(|it| state.session(it.process.as_ref()?)).map(|it| &it.name);
    let driver = driver.filter(|name| **name != first.session).map_or("", String::as_str);
    let name = canvas.span(Role::Heading, &first.session);
    canvas.write_ends(line, name, canvas.span(Role::Muted, driver));
}

fn tab(canvas: &mut Canvas, line: Rect, tab: &BrowserTab, is_selected: bool) {
    let role = |usual| if is_selected { Role::Selection } else { usual };
    if is_selected {
        canvas.tint(line, Role::Selection);
    }
    let mark = canvas.mark(standing(tab).0);
    let name = vec![mark, canvas.span(role(Role::Text), title(tab))];
    canvas.write_ends(line, name, canvas.span(role(Role::Muted), &tab.id));
    canvas.target(line, Target::InBrowser(Spot::Tab(tab.id.clone())));
}
