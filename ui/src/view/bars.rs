//! The tab bar at the top, and the hints or a notice at the bottom.

use canopy_protocol::layout::PaneId;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::canvas::{Canvas, take_bottom, take_left};
use super::status::{Label, NEEDS_YOU};
use crate::action::copy::CopyAction;
use crate::action::{self, Action};
use crate::keymap::Context;
use crate::state::dialog::Dialog;
use crate::state::{Prefix, State, Target};
use crate::text::fit;
use crate::theme::Role;

const TAB_NAME_WIDTH: usize = 18;
const HINT_GAP: usize = 3;

pub fn tabs(canvas: &mut Canvas, area: Rect) {
    let state = canvas.state;
    let mut area = area.inner(Margin::new(1, 0));
    let waiting = state.needing_attention().len();
    if waiting > 0 {
        let text = format!("{waiting} {} you", if waiting == 1 { "needs" } else { "need" });
        let taken = canvas
            .write_right(area, vec![canvas.mark(NEEDS_YOU), canvas.span(Role::Attention, text)]);
        canvas.target(taken, Target::Action(Action::NextAttention));
        area.width = area.width.saturating_sub(taken.width + 1);
    }
    canvas.write(take_left(&mut area, 8), canvas.strong(Role::Accent, "canopy"));

    let fronts =
        (0..state.layout.tabs.len()).filter_map(|index| Some((index, state.front_pane(index)?)));
    let tabs: Vec<_> = fronts.map(|(index, pane)| (pane, tab(canvas, index, pane))).collect();
    let marked = tabs
        .into_iter()
        .zip(state.needs_by_tab())
        .map(|((pane, tab), need)| (pane, canvas.marked_tab(tab, need, pane == state.focus)));
    let tabs: Vec<_> = marked.collect();
    // Tabs scroll off to the left until the current one fits.
    let mut used = 0;
    let hidden = tabs.iter().take(state.tab_index() + 1).rposition(|(_, line)| {
        used += line.width() + 1;
        used > area.width.into()
    });
    for (pane, line) in
        tabs.into_iter().skip(hidden.map_or(0, |at| (at + 1).min(state.tab_index())))
    {
        let taken = canvas.write(area, line);
        canvas.target(taken, Target::Pane(pane));
        take_left(&mut area, usize::from(taken.width) + 1);
    }
    if area.width >= 3 {
        let taken = canvas.write(area, canvas.span(Role::Muted, " + "));
        canvas.target(taken, Target::Action(Action::NewShell));
    }
}

fn tab(canvas: &Canvas, index: usize, front: PaneId) -> Line<'static> {
    let state = canvas.state;
    let label = state.layout.pane(front).and_then(|pane| Label::of(state, &pane.view));
    let tab = &state.layout.tabs[index];
    let name = tab.name.as_deref().or(label.map(|label| label.name)).unwrap_or("start");
    let name = fit(canvas.span(Role::Text, name).into(), TAB_NAME_WIDTH);
    let zoomed = if tab.zoomed.is_some() { "Z " } else { "" };
    let role = if index == state.tab_index() { Role::Badge } else { Role::Muted };
    canvas.span(role, format!(" {} {name} {zoomed}", index + 1)).into()
}

/// The actions worth a hint, the most useful first.
fn hinted(state: &State, context: Option<Context>) -> Vec<Action> {
    use Action::*;
    let fixed: &[Action] = match context {
        Some(Context::Start) => &[Open, Palette, FocusSidebar, Detach],
        Some(Context::Sidebar) => &[Open, Filter, Review, Resume, Compose, NewAgent, Close, Back],
        Some(Context::Graph) => return state.graph_hints(),
        Some(Context::Reader) => action::reader::HINTED,
        Some(Context::Backlog) => action::backlog::HINTED,
        Some(Context::Roster) => action::roster::HINTED,
        Some(Context::Report) => action::report::HINTED,
        Some(Context::Diff) => action::diff::HINTED,
        Some(Context::GraphEditor) => action::graph_editor::HINTED,
        Some(Context::Scrollback) => &[Back, PageUp, PageDown, CopyMode],
        Some(Context::Copy) => &[
            InCopyMode(CopyAction::Select),
            InCopyMode(CopyAction::Yank),
            InCopyMode(CopyAction::FindBack),
            InCopyMode(CopyAction::Leave),
            InCopyMode(CopyAction::NextMatch),
            InCopyMode(CopyAction::SelectLines),
        ],
        Some(Context::Ended) => &[HandBack, Resume, Close, PageUp],
        _ => &[
            HandBack,
            NextAttention,
            Palette,
            NewAgent,
            Compose,
            NewShell,
            FocusSidebar,
            Detach,
            SplitRight,
            Close,
        ],
    };
    fixed.into()
}

pub fn hints(canvas: &mut Canvas, area: Rect) {
    let (state, keymap) = (canvas.state, &canvas.state.options.keymap);
    let mut area = area.inner(Margin::new(1, 0));
    if let Some(Dialog::Line { label, editor }) = state.dialogs.last() {
        let taken = canvas.write(area, canvas.strong(Role::Key, label));
        take_left(&mut area, usize::from(taken.width) + 1);
        return super::form::text(canvas, area, editor, "", true);
    }
    if !state.dialogs.is_empty() {
        return;
    }
    let pressed = state.prefix != Prefix::Idle;
    let context = state.context().filter(|_| !pressed);
    let mut right = canvas.hint(None, Action::Hub, "hub");
    if let Some(prefix) = keymap.prefix {
        if context.is_some() {
            right.splice(..0, canvas.key_hint(&prefix.to_string(), "keys   "));
        } else {
            let lead = match pressed {
                true => canvas.span(Role::Badge, format!(" {prefix} ")),
                false => canvas.span(Role::Muted, format!("{prefix} then")),
            };
            let taken = canvas.write(area, lead);
            take_left(&mut area, usize::from(taken.width) + 2);
        }
    }
    let taken = canvas.write_right(area, right);
    canvas.target(taken, Target::Action(Action::Hub));
    area.width = area.width.saturating_sub(taken.width + 2);

    let section = context.or(keymap.prefix.map(|_| Context::AfterPrefix));
    // An edge that is being wired has hints of its own, beside it.
    let actions =
        if state.is_wiring() { vec![Action::Back, Action::Help] } else { hinted(state, context) };
    for &action in actions.iter().filter(|&&action| state.refusal(action).is_none()) {
        let line = Line::from(canvas.hint(section, action, action.wording().hint));
        if (1..=area.width.into()).contains(&line.width()) {
            let taken = canvas.write(area, line);
            canvas.target(taken, Target::Action(action));
            take_left(&mut area, usize::from(taken.width) + HINT_GAP);
        }
    }
}

pub fn notice_lines(canvas: &Canvas) -> Vec<Line<'static>> {
    let state = canvas.state;
    let width = state.size.width.saturating_sub(2);
    match &state.notice {
        Some(notice) => canvas.paragraphs(notice.role, &notice.text, width),
        None if state.loaded && !state.connected => {
            canvas.paragraphs(Role::Attention, "The daemon went away. Reconnecting…", width)
        }
        None => Vec::new(),
    }
}

/// A long notice grows upwards, so that all of it can be read.
pub fn notice(canvas: &mut Canvas, lines: Vec<Line<'static>>) {
    let area = take_bottom(&mut canvas.frame.buffer.area.clone(), lines.len());
    canvas.clear(area);
    canvas.write_lines(area.inner(Margin::new(1, 0)), lines);
}
