//! Draws the state. The inside of a terminal pane is left as a hole for the painter, unless
//! something lies over the panes; then it is drawn here, so that nothing can paint over that.

mod bars;
mod canvas;
mod diagram;
mod dialog;
mod form;
mod graph;
mod help;
mod output;
mod pane;
mod sidebar;
mod start;
mod status;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::state::{Measures, Prefix, State};
use canvas::Canvas;

#[derive(Debug)]
pub struct Frame {
    pub buffer: Buffer,
    pub holes: Vec<Hole>,
    pub measures: Measures,
}

/// Where a session's rows go.
#[derive(Debug, Clone, PartialEq)]
pub struct Hole {
    pub session: String,
    pub area: Rect,
}

pub fn draw(state: &State) -> Frame {
    let regions = state.regions();
    let mut canvas = Canvas::new(state, Rect::from((Default::default(), state.size)));
    let notice = bars::notice_lines(&canvas);
    let floating_sidebar = state.sidebar_cursor.is_some() && !regions.docked;
    let covered = !state.dialogs.is_empty()
        || state.prefix == Prefix::Explained
        || floating_sidebar
        || notice.len() > regions.hint_bar.height.into();

    canvas.frame.measures.covered = covered;

    if state.loaded {
        bars::tabs(&mut canvas, regions.tab_bar);
    }
    for placed in state.placements() {
        pane::draw(&mut canvas, placed);
    }
    if state.loaded && (regions.docked || floating_sidebar) {
        sidebar::draw(&mut canvas, regions.sidebar, floating_sidebar);
    }
    if state.prefix == Prefix::Explained {
        help::prefix_box(&mut canvas, regions.panes);
    }
    for dialog in &state.dialogs {
        dialog::draw(&mut canvas, dialog);
    }
    match notice.is_empty() {
        true if state.loaded => bars::hints(&mut canvas, regions.hint_bar),
        true => {}
        false => bars::notice(&mut canvas, notice),
    }
    canvas.frame
}
