//! Draws the state. The inside of a terminal pane is left as a hole for the painter, unless
//! something lies over the panes; then it is drawn here, so that nothing can paint over that.

mod background;
mod backlog;
mod bars;
mod browser;
pub mod canvas;
mod composer;
pub mod diagram;
mod dialog;
mod diff;
mod empty;
mod form;
mod graph;
mod graph_editor;
mod help;
mod host;
mod hub;
mod inbox;
mod list;
mod menu;
mod metrics;
mod missions;
mod models;
mod output;
mod palette;
mod pane;
mod panel;
mod rag;
mod remote;
mod rename;
mod report;
mod rich;
mod roster;
mod scrollback;
mod search;
mod shelf;
mod sidebar;
mod start;
pub mod status;
mod thread;

use canopy_protocol::screen::Row;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::picture::Inlay;
use crate::state::dialog::Dialog;
use crate::state::{Measures, Prefix, State};
use canvas::Canvas;
pub use pane::window_title;

#[derive(Debug)]
pub struct Frame {
    pub buffer: Buffer,
    pub holes: Vec<Hole>,
    pub inlay: Option<Inlay>,
    pub measures: Measures,
}

/// Where a session's rows go.
#[derive(Debug, Clone, PartialEq)]
pub struct Hole {
    pub session: String,
    pub area: Rect,
    /// In place of the live screen.
    held: Option<Vec<Row>>,
}

impl Hole {
    pub fn rows<'a>(&'a self, state: &'a State) -> &'a [Row] {
        let live = || Some(state.terminals.get(&self.session)?.rows(self.area.height));
        self.held.as_deref().or_else(live).unwrap_or_default()
    }
}

pub fn draw(state: &State) -> Frame {
    let regions = state.regions();
    let mut canvas = Canvas::new(state, Rect::from((Default::default(), state.size)));
    let notice = bars::notice_lines(&canvas);
    let floating_sidebar = state.sidebar_cursor.is_some() && !regions.docked;
    let status = bars::Status::new(&canvas, regions, notice.len());
    let covered = !state.dialogs.is_empty()
        || state.prefix == Prefix::Explained
        || floating_sidebar
        || status.covers_panes
        || notice.len() > regions.hint_bar.height.into();

    canvas.frame.measures.covered = covered;

    bars::tabs(&mut canvas, regions.tab_bar);
    host::banner(&mut canvas, regions.banner);
    if !state.loaded {
        host::page(&mut canvas, regions.panes);
    }
    for placed in state.placements() {
        pane::draw(&mut canvas, placed);
    }
    inbox::announcement::draw(&mut canvas, regions.panes);
    if regions.docked || floating_sidebar {
        sidebar::draw(&mut canvas, regions.sidebar, floating_sidebar);
    }
    if state.prefix == Prefix::Explained {
        help::prefix_box(&mut canvas, regions.panes);
    }
    // These are about as large as the dialog below, whose frame and keys would stick out.
    let alone =
        state.dialogs.iter().position(|it| matches!(it, Dialog::Pairing(_) | Dialog::Models(_)));
    for dialog in &state.dialogs[alone.unwrap_or_default()..] {
        dialog::draw(&mut canvas, dialog);
    }
    match notice.is_empty() {
        true => bars::hints(&mut canvas, regions.hint_bar),
        false => bars::notice(&mut canvas, notice),
    }
    status.draw(&mut canvas);
    canvas.frame
}
