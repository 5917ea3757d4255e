//! What drawing finds out: where things lie, and how far they scroll.

use std::collections::BTreeMap;

use canopy_protocol::layout::{PaneId, View};
use canopy_protocol::review::Subject;
use jiff::Timestamp;
use ratatui::layout::Rect;

use super::{
    State, background, backlog, browser, dialog, diff, graph, graph_editor, inbox, metrics,
    missions, panel, rag, remote, report, roster, shelf, sidebar, thread,
};
use crate::action::Action;

/// What a click can hit, besides a pane.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    Pane(PaneId),
    Title(PaneId),
    /// A place among the hits of a search.
    Hit(usize),
    Action(Action),
    Entry(sidebar::Entry),
    InGraph(graph::Spot),
    InThread(thread::Spot),
    InPanel(panel::Spot),
    InBacklog(backlog::Spot),
    InBackground(background::Spot),
    InRoster(roster::Spot),
    InMetrics(metrics::Spot),
    InMissions(missions::Spot),
    InShelf(shelf::Spot),
    InRag(rag::Spot),
    InBrowser(browser::Spot),
    InRemote(remote::Spot),
    InInbox(inbox::Spot),
    InReport(report::Spot),
    InDiff(diff::Spot),
    InGraphEditor(graph_editor::Spot),
    Dialog(dialog::Part),
}

/// Where a view's list or text stood when it was drawn.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Extent {
    /// The first row in view.
    pub top: usize,
    /// How many rows did not fit.
    pub overflow: usize,
}

/// What only drawing can tell.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Measures {
    /// Later ones lie on top.
    pub targets: Vec<(Rect, Target)>,
    /// Something lies over the panes, so sessions' rows are drawn with the rest.
    pub covered: bool,
    /// How far the top dialog can scroll.
    pub dialog_overflow: usize,
    /// The first row in view of the top dialog's list, and of the sidebar's.
    pub dialog_top: usize,
    pub sidebar_top: usize,
    /// What had the focus when the sidebar was last drawn.
    pub sidebar_follows: Option<View>,
    pub extents: BTreeMap<View, Extent>,
    /// How many columns each diff has for code.
    pub code_widths: BTreeMap<Subject, usize>,
    /// The first item in view of the inbox's list.
    pub inbox_top: usize,
    /// How many lines of its selected item are in view.
    pub inbox_rows: u16,
    pub inbox_showing: Option<inbox::sight::Showing>,
    /// When a time on screen will be out of date.
    pub stale_at: Option<Timestamp>,
}

impl State {
    pub fn extent(&self, view: &View) -> Extent {
        self.measures.extents.get(view).copied().unwrap_or_default()
    }
}
