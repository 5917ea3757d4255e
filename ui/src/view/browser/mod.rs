//! Draws the browser view: the tabs, the picture of one, and what was done there.

mod picture;
mod replay;
mod steps;
mod tabs;

use canopy_protocol::browser::{BrowserTab, Control};
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::canvas::Canvas;
use super::empty::Empty;
use super::status::{Label, Mark, NEEDS_YOU, PAUSED, TAKEN_OVER, WORKING};
use crate::action::Action;
use crate::action::browser::BrowserAction;
use crate::area::{row, take_top};
use crate::keymap::Context;
use crate::state::State;
use crate::state::browser::areas::Areas;
use crate::text::counted;
use crate::theme::Role;

fn standing(tab: &BrowserTab) -> (Mark, &'static str) {
    match tab.control {
        Control::Agent if tab.asking => (NEEDS_YOU, "asks in the inbox"),
        Control::Agent => (WORKING, "agent in control"),
        Control::TakenOver => (TAKEN_OVER, "taken over"),
        Control::Stopped => (PAUSED, "stopped"),
    }
}

/// For all the tabs together, if there are any.
pub fn mark(state: &State) -> Option<Mark> {
    let rank = |tab: &&BrowserTab| match tab.control {
        Control::Agent if tab.asking => 0,
        Control::TakenOver => 1,
        Control::Agent => 2,
        Control::Stopped => 3,
    };
    state.browser.lane.tabs.iter().min_by_key(rank).map(|tab| standing(tab).0)
}

pub fn label(state: &State) -> Label<'_> {
    let (view, label) = (&state.browser, Label::named("browser"));
    let about = match (&view.replay, &view.picker) {
        (Some(replay), _) => Some(format!("replay of {}", replay.name)),
        (None, picker) => picker.as_ref().map(|_| "recordings".into()),
    };
    let count = view.lane.tabs.len();
    let detail = if count > 0 { counted(count, "tab") } else { String::new() };
    Label { mark: mark(state).unwrap_or(label.mark), about, detail, ..label }
}

pub fn draw(canvas: &mut Canvas, room: Rect) {
    let view = &canvas.state.browser;
    let areas = Areas::new(room, view.is_enlarged);
    match (&view.replay, &view.picker, view.tab()) {
        (Some(replay), ..) => replay::draw(canvas, areas, replay),
        (None, Some(picker), _) => replay::picker(canvas, room, picker),
        (None, None, Some(tab)) => live(canvas, areas, tab),
        (None, None, None) => nothing(canvas, room),
    }
}

fn live(canvas: &mut Canvas, areas: Areas, tab: &BrowserTab) {
    let (mark, who) = standing(tab);
    let who = vec![canvas.mark(mark), canvas.span(mark.role, who)];
    canvas.write_ends(row(areas.head, 0), canvas.strong(Role::Text, tabs::title(tab)), who);
    let label = Some(&tab.label).filter(|label| **label != tab.session);
    let about = label.map_or(tab.url.clone(), |label| format!("{label} · {}", tab.url));
    canvas.write(row(areas.head, 1), canvas.span(Role::Muted, &about));
    picture::draw(canvas, areas.picture, "Waiting for the page…");
    canvas.write(areas.foot, foot(canvas, tab));

    let (list, log) = divide(canvas, &areas, tabs::rows(canvas.state).len());
    tabs::draw(canvas, list);
    steps::draw(canvas, log, &Vec::from_iter(&canvas.state.browser.log.steps), None);
}

/// Gives a list of this many rows its place, and the steps theirs.
fn divide(canvas: &mut Canvas, areas: &Areas, rows: usize) -> (Rect, Rect) {
    for line in areas.divider.rows() {
        canvas.write(line, canvas.span(Role::Border, " │"));
    }
    let (mut list, mut log) = (areas.lists, areas.steps);
    if log.is_empty() {
        log = areas.lists;
        list = take_top(&mut log, rows.min(areas.lists.height.div_ceil(2).into()));
    }
    canvas.rule(take_top(&mut log, 1));
    (list, log)
}

/// What the person can do about this tab, or else what its agent's last step came to.
fn foot(canvas: &Canvas, tab: &BrowserTab) -> Line<'static> {
    let hint =
        |action, words| canvas.hint(Some(Context::Browser), Action::InBrowser(action), words);
    let mut spans = Vec::new();
    if canvas.state.browser.in_use.is_some() {
        spans.extend([canvas.span(Role::Badge, " keys go to the page "), "  ".into()]);
        spans.extend(canvas.hint(Some(Context::Page), Action::Back, "leaves  "));
    }
    if let Some(dialog) = &tab.dialog {
        spans.extend([canvas.mark(NEEDS_YOU), canvas.span(Role::Attention, dialog)]);
    } else if tab.control == Control::Agent {
        let last = canvas.state.browser.log.steps.iter().rfind(|step| step.tab == tab.id);
        spans.extend(last.map(|step| steps::outcome(canvas, step, Role::Muted)));
    } else if spans.is_empty() {
        spans.extend(hint(BrowserAction::UsePage, "or a click uses the page  "));
        spans.extend(hint(BrowserAction::HandBack, "hands it back"));
    }
    spans.into()
}

fn nothing(canvas: &mut Canvas, area: Rect) {
    let title = "No agent is using a browser";
    let purpose = "Ask an agent that has Canopy's tools to open a page. It shows here live, for \
                   you to watch, take over or stop.\n\n`canopy browser setup` gives an agent the \
                   tools, and `canopy browser open <url>` opens a page yourself.";
    let ways = &[(Action::InBrowser(BrowserAction::Recordings), "replays an earlier session")];
    Empty { title, purpose, ways, ..Empty::default() }.draw(canvas, area.inner(Margin::new(1, 0)));
}
