//! What this client holds of a backlog: the specs around the cursor, however many there are.

mod availability;
pub mod forms;

use canopy_protocol::backlog::{List, Listed, Note, Scope, SpecDetail, SpecRow, Window};
use canopy_protocol::graph::GraphSummary;
use canopy_protocol::layout::View;

use super::State;
use super::refresh::Refresh;
use crate::text::spec_title;
pub use forms::Intent;

#[derive(Debug, Default)]
pub struct BacklogView {
    pub window: Option<Window>,
    /// Why the window could not be had.
    pub error: Option<String>,
    pub refresh: Refresh,
    pub filter: String,
    /// A place among the specs that pass the filter.
    pub cursor: usize,
    /// Where the cursor is to go once the daemon has said where that is.
    pub goal: Option<Goal>,
    pub page: SpecPage,
    /// The selected spec fills the pane.
    pub reading: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Goal {
    Spec(String),
    /// The first that is not done, or under a filter, the first.
    Current,
}

/// What there is to read of one spec, besides its row.
#[derive(Debug, Default)]
pub struct SpecPage {
    /// The spec that was last asked for. What is held may still be another's.
    pub spec_id: String,
    pub refresh: Refresh,
    pub detail: Option<SpecDetail>,
    pub notes: Vec<Note>,
    pub scroll: usize,
}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {
    Row(usize),
    List(Scope),
    Page,
}

/// Its code and its name.
pub fn title(spec: &SpecRow) -> String {
    spec_title(spec.code.as_deref(), &spec.name)
}

/// Its text, without a first heading that only repeats its title.
pub fn body(detail: &SpecDetail) -> &str {
    let text = &detail.description;
    let (first, rest) = text.split_once('\n').unwrap_or_default();
    let typed = detail.commit_message.as_ref().unwrap_or(&detail.spec.name);
    match first.strip_prefix("# ") == Some(typed) && !rest.trim().is_empty() {
        true => rest.trim_start_matches('\n'),
        false => text,
    }
}

pub fn scope_of(list: &List) -> Scope {
    match &list.graph_id {
        Some(id) if list.own => Scope::Graph(id.clone()),
        _ => Scope::Queue(list.queue.id.clone()),
    }
}

impl BacklogView {
    pub fn total(&self) -> usize {
        self.window.as_ref().map_or(0, |window| window.total)
    }

    pub fn row(&self, place: usize) -> Option<&Listed> {
        let window = self.window.as_ref()?;
        window.rows.get(place.checked_sub(window.first)?)
    }

    pub fn selected(&self) -> Option<&Listed> {
        self.row(self.cursor)
    }

    pub fn list(&self) -> Option<&List> {
        self.window.as_ref()?.list.as_ref()
    }

    pub fn lists(&self) -> &[List] {
        self.window.as_ref().map_or(&[], |window| &window.lists)
    }

    /// Whether all the specs within `rows` of the cursor are here.
    pub fn covers(&self, rows: usize) -> bool {
        let Some(last) = self.total().checked_sub(1) else { return true };
        let ends = [self.cursor.saturating_sub(rows), (self.cursor + rows).min(last)];
        ends.into_iter().all(|place| self.row(place).is_some())
    }

    /// The cursor stays on its spec, wherever that has moved to.
    pub fn take(&mut self, window: Window, reached_goal: bool) {
        let selected = self.selected().map(|row| &row.spec.id);
        let moved = window.rows.iter().position(|row| Some(&row.spec.id) == selected);
        self.cursor = match moved {
            _ if reached_goal => window.centre,
            Some(at) => window.first + at,
            None => self.cursor.min(window.total.saturating_sub(1)),
        };
        self.reading &= reached_goal || moved.is_some();
        (self.window, self.error) = (Some(window), None);
    }
}

impl State {
    pub fn focused_backlog(&self) -> Option<&BacklogView> {
        let View::Backlog(scope) = self.focused_view() else { return None };
        self.backlog_views.get(scope)
    }

    /// The graph that drains the view's queue, or else the last that did.
    pub fn graph_of_queue(&self, view: &BacklogView) -> Option<&GraphSummary> {
        self.graph(view.list()?.graph_id.as_ref()?)
    }
}
