//! The tab bar at the top, and the hints or a notice at the bottom.

use canopy_protocol::layout::PaneId;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::canvas::Canvas;
use super::list::first_that_fits;
use super::status::{Label, NEEDS_YOU};
use super::{browser, host};
use crate::action::Action;
use crate::area::{take_bottom, take_left};
use crate::keymap::Context;
use crate::state::dialog::Dialog;
use crate::state::geometry::Regions;
use crate::state::{Prefix, State, Target};
use crate::text::{counted, fit};
use crate::theme::Role;

const TAB_NAME_WIDTH: usize = 18;
const SIGNATURE_WIDTH: usize = 28;
const HINT_GAP: usize = 3;

pub fn tabs(canvas: &mut Canvas, area: Rect) {
    let state = canvas.state;
    let mut area = area.inner(Margin::new(1, 0));
    if let devices @ 1.. = state.connected_devices() {
        let taken = canvas.write_right(area, canvas.span(Role::Done, format!("⇄ {devices}")));
        canvas.target(taken, Target::Action(Action::Remote));
        area.width = area.width.saturating_sub(taken.width + 3);
    }
    let waiting = state.needing_attention().len();
    if waiting > 0 {
        let text = format!("{waiting} {} you", if waiting == 1 { "needs" } else { "need" });
        let taken = canvas
            .write_right(area, vec![canvas.mark(NEEDS_YOU), canvas.span(Role::Attention, text)]);
        let is_empty = state.inbox.items.is_empty();
        let action = if is_empty { Action::NextAttention } else { Action::Inbox };
        canvas.target(taken, Target::Action(action));
        area.width = area.width.saturating_sub(taken.width + 1);
    }
    for (chip, action) in chips(canvas) {
        let taken = canvas.write_right(area, chip);
        canvas.target(taken, Target::Action(action));
        area.width = area.width.saturating_sub(taken.width + 1);
    }
    let name = fit(canvas.strong(Role::Accent, signature(state)).into(), SIGNATURE_WIDTH);
    let taken = canvas.write(area, name);
    take_left(&mut area, usize::from(taken.width) + 2);
    if state.host.among_others {
        canvas.target(taken, Target::Action(Action::NextHost));
    }
    if !state.loaded {
        return;
    }

    let fronts =
        (0..state.layout.tabs.len()).filter_map(|index| Some((index, state.front_pane(index)?)));
    let tabs: Vec<_> = fronts.map(|(index, pane)| (pane, tab(canvas, index, pane))).collect();
    let marked = tabs
        .into_iter()
        .zip(state.needs_by_tab())
        .map(|((pane, tab), need)| (pane, canvas.marked_tab(tab, need, pane == state.focus)));
    let tabs: Vec<_> = marked.collect();
    let widths = tabs.iter().map(|(_, line)| line.width() + 1);
    let first = first_that_fits(widths, state.tab_index(), area.width.into());
    for (pane, line) in tabs.into_iter().skip(first) {
        let taken = canvas.write(area, line);
        canvas.target(taken, Target::Pane(pane));
        take_left(&mut area, usize::from(taken.width) + 1);
    }
    if area.width >= 3 {
        let taken = canvas.write(area, canvas.span(Role::Muted, " + "));
        canvas.target(taken, Target::Action(Action::NewShell));
    }
}

/// Names the host that keys go to, as a shell's prompt would.
pub fn signature(state: &State) -> String {
    state.host_name().map_or("canopy".into(), |host| format!("canopy@{host}"))
}

/// For advisories, open browser tabs, missing hosts where no sidebar says so, and a new mission.
fn chips(canvas: &Canvas) -> Vec<(Line<'static>, Action)> {
    let (state, mut chips) = (canvas.state, Vec::new());
    let advisories = state.advisories();
    if let Some((_, first)) = advisories.first() {
        let (mark, more) = (host::of_level(first.level), advisories.len() - 1);
        let more = if more > 0 { format!(" +{more}") } else { String::new() };
        let text = format!("{} {}{more} ", mark.glyph, first.topic);
        chips.push((canvas.span(mark.role, text).into(), Action::Advisories));
    }
    if let Some(mark) = browser::mark(state) {
        let chip = vec![canvas.mark(mark), canvas.span(Role::Muted, "browser ")];
        chips.push((chip.into(), Action::Browser));
    }
    let missing = state.others.iter().filter_map(|other| other.standing().cause()).count();
    if missing > 0 && !state.regions().docked {
        let text = format!("{} away ", counted(missing, "host"));
        chips.push((canvas.span(Role::Muted, text).into(), Action::FocusSidebar));
    }
    chips.extend(super::missions::toast(canvas).map(|toast| (toast, Action::Missions)));
    chips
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

pub fn hints(canvas: &mut Canvas, area: Rect) {
    let (state, keymap) = (canvas.state, &canvas.state.options.keymap);
    let mut area = area.inner(Margin::new(1, 0));
    if let Some(Dialog::Line(editor)) = state.dialogs.last() {
        let taken = canvas.write(area, canvas.strong(Role::Key, "/"));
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
    let hint = |action: Action| Line::from(canvas.hint(section, action, action.wording().hint));
    // The way back is never what gets left out.
    let actions = state.hints(context);
    let back = actions.contains(&Action::Back).then(|| hint(Action::Back).width() + HINT_GAP);
    let (lines, mut reserved) =
        (Vec::from_iter(actions.into_iter().map(|it| (it, hint(it)))), back.unwrap_or(0));
    for (action, line) in lines {
        if action == Action::Back {
            reserved = 0;
        }
        if (1..=usize::from(area.width).saturating_sub(reserved)).contains(&line.width()) {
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
        None => Vec::new(),
    }
}

/// A long notice grows upwards, so that all of it can be read.
pub fn notice(canvas: &mut Canvas, lines: Vec<Line<'static>>) {
    let area = take_bottom(&mut canvas.frame.buffer.area.clone(), lines.len());
    canvas.clear(area);
    canvas.write_lines(area.inner(Margin::new(1, 0)), lines);
}

/// How the link or an upload stands. One line lies on the panes' lower edge, and more get a box.
pub struct Status {
    lines: Vec<Line<'static>>,
    action: Option<Action>,
    area: Rect,
    pub covers_panes: bool,
}

impl Status {
    pub fn new(canvas: &Canvas, regions: Regions, notice_rows: usize) -> Self {
        let mut room = Rect { y: 0, height: canvas.state.size.height, ..regions.panes };
        let has_hints = matches!(canvas.state.dialogs.last(), None | Some(Dialog::Line(_)));
        take_bottom(&mut room, notice_rows.max(usize::from(has_hints)));
        let (lines, action) = host::status(canvas, room.width.saturating_sub(4));
        let area = match lines.len() {
            rows @ (0 | 1) => take_bottom(&mut room, rows).inner(Margin::new(1, 0)),
            rows => take_bottom(&mut room, rows + 2),
        };
        let covers_panes = !lines.is_empty() && area.y + 1 < regions.panes.bottom();
        Self { lines, action, area, covers_panes }
    }

    pub fn draw(self, canvas: &mut Canvas) {
        let Some(widest) = self.lines.iter().map(Line::width).max() else { return };
        if self.lines.len() > 1 {
            canvas.clear(self.area);
            canvas.border(self.area, Role::Attention);
            return canvas.write_lines(self.area.inner(Margin::new(2, 1)), self.lines);
        }
        let area = take_left(&mut { self.area }, widest + 2);
        canvas.clear(area);
        canvas.write_lines(area.inner(Margin::new(1, 0)), self.lines);
        self.action.into_iter().for_each(|action| canvas.target(area, Target::Action(action)));
    }
}
