//! Routes the mouse: to what was drawn under it, or to a program that asked for it.

use canopy_protocol::input::{Input, Key, KeyCode, Modifiers, Mouse, MouseAction, MouseButton};
use canopy_protocol::layout::{Edit, PaneId, View};
use canopy_protocol::screen::MouseMode;
use ratatui::layout::Position;

use super::Step;
use super::perform::moved;
use crate::action::Action;
use crate::state::dialog::{Dialog, Typed};
use crate::state::geometry::{Placed, inside};
use crate::state::menu::{self, Menu};
use crate::state::pointer::Grab;
use crate::state::{Prefix, Target};

impl Step<'_> {
    pub(super) fn mouse(&mut self, mouse: Mouse) {
        let step = i64::from(self.state.options.scroll_step);
        match mouse.action {
            MouseAction::Press(button) => self.press(mouse, button),
            MouseAction::Drag(_) => self.drag(mouse),
            MouseAction::Release(_) => self.release(mouse),
            MouseAction::WheelUp => self.wheel(mouse, -step),
            MouseAction::WheelDown => self.wheel(mouse, step),
            _ => self.wheel(mouse, 0),
        }
    }

    fn is_over_sidebar(&self, at: Position) -> bool {
        let regions = self.state.regions();
        (regions.docked || self.state.sidebar_cursor.is_some()) && regions.sidebar.contains(at)
    }

    fn pane_at(&self, at: Position) -> Option<Placed<'_>> {
        let placed = self.state.placements().into_iter().find(|placed| placed.frame.contains(at));
        placed.filter(|_| self.state.dialogs.is_empty() && !self.is_over_sidebar(at))
    }

    fn press(&mut self, mouse: Mouse, button: MouseButton) {
        let at = position(mouse);
        self.stop_lingering();
        let state = &mut *self.state;
        (state.notice, state.prefix, state.pointer.grab) = (None, Prefix::Idle, None);
        state.dirty = true;
        self.report_line(Typed::Accepted);
        let state = &mut *self.state;
        let clicks = state.pointer.count_click(at, state.typed_at);
        let hit = state.measures.targets.iter().rfind(|(area, _)| area.contains(at));
        let target = hit.map(|(_, target)| target.clone());
        let closed_menu = state.dialogs.pop_if(|top| matches!(top, Dialog::Menu(_))).is_some();
        match (target, button) {
            (Some(Target::Title(pane)), MouseButton::Left) => self.press_title(pane, clicks),
            (Some(Target::Pane(pane)), MouseButton::Right) => {
                self.open_menu(pane, at, menu::OF_TAB)
            }
            (Some(Target::Pane(_)), MouseButton::Left) if clicks == 2 => {
                self.perform(Action::RenameTab)
            }
            (Some(target), MouseButton::Left) => self.click(target, at, clicks),
            _ if closed_menu => self.state.pointer.forget_clicks(),
            _ => self.press_pane(mouse, button, clicks),
        }
    }

    fn press_pane(&mut self, mouse: Mouse, button: MouseButton, clicks: u8) {
        let at = position(mouse);
        let Some((pane, frame)) = self.pane_at(at).map(|placed| (placed.pane.id, placed.frame))
        else {
            return;
        };
        let within = inside(frame).contains(at);
        let border = self.state.borders().into_iter().find(|border| border.touches(at));
        if let (Some(border), MouseButton::Left) = (border, button) {
            let offset = border.position() - border.across(at);
            self.state.pointer.grab = Some(Grab::Border { before: border.before(), offset });
            return;
        }
        self.focus(pane);
        self.report_focus();
        match button {
            _ if within && self.offer_to_program(pane, mouse) => {
                self.state.pointer.grab = Some(Grab::Program(pane))
            }
            MouseButton::Left if within => self.press_text(pane, at, clicks),
            MouseButton::Left if at.y == frame.y => self.press_title(pane, clicks),
            MouseButton::Right => self.open_menu(pane, at, menu::OF_PANE),
            MouseButton::Left | MouseButton::Middle => {}
        }
    }

    fn press_title(&mut self, pane: PaneId, clicks: u8) {
        self.focus(pane);
        if clicks == 2 {
            self.state.pointer.forget_clicks();
            self.perform(Action::Zoom);
        } else {
            self.state.pointer.grab = Some(Grab::Title { pane, over: None });
        }
    }

    fn drag(&mut self, mouse: Mouse) {
        let at = position(mouse);
        self.state.pointer.forget_clicks();
        match self.state.pointer.grab {
            Some(Grab::Program(pane)) => drop(self.offer_to_program(pane, mouse)),
            Some(Grab::Text { .. }) => self.drag_text(at),
            Some(Grab::Timeline(track)) => self.scrub(track, at),
            Some(Grab::DiffRows) => self.drag_in_diff(at),
            Some(Grab::Title { pane, .. }) => {
                let over =
                    self.pane_at(at).map(|placed| placed.pane.id).filter(|&over| over != pane);
                self.state.pointer.grab = Some(Grab::Title { pane, over });
                self.state.dirty = true;
            }
            Some(Grab::Border { before, offset }) if self.state.connected => {
                let border =
                    self.state.borders().into_iter().find(|border| border.before() == before);
                if let Some(share) =
                    border.and_then(|border| border.share_for(border.across(at) + offset))
                {
                    self.reshape(Edit::Resize { before, share });
                }
            }
            Some(Grab::Border { .. }) | None => {}
        }
    }

    fn release(&mut self, mouse: Mouse) {
        match self.state.pointer.grab.take() {
            Some(Grab::Program(pane)) => drop(self.offer_to_program(pane, mouse)),
            Some(Grab::Text { pane, .. }) => self.release_text(pane),
            Some(Grab::Title { pane, over: Some(with) }) if self.state.connected => {
                self.reshape(Edit::Swap { pane, with })
            }
            _ => {}
        }
    }

    /// Mere motion, and the sideways wheel, have no `lines`.
    fn wheel(&mut self, mouse: Mouse, lines: i64) {
        let at = position(mouse);
        if !self.state.dialogs.is_empty() {
            self.move_in_hits(lines.signum());
            self.scroll_dialog(lines);
        } else if self.is_over_sidebar(at) {
            self.move_in_sidebar(lines.signum());
        } else if lines != 0 && self.wheel_on_page(at, lines) {
            // It scrolls the page, and not the list of tabs.
        } else if let Some(Placed { pane, frame }) = self.pane_at(at) {
            let (id, view) = (pane.id, pane.view.clone());
            if !(inside(frame).contains(at) && self.offer_to_program(id, mouse)) && lines != 0 {
                self.scroll(&view, lines);
            }
        }
    }

    /// Tells whether the pane's program takes the event. Shift keeps a press for Canopy.
    fn offer_to_program(&mut self, pane: PaneId, mouse: Mouse) -> bool {
        let shifted =
            matches!(mouse.action, MouseAction::Press(_)) && mouse.modifiers == Modifiers::SHIFT;
        let turns = matches!(mouse.action, MouseAction::WheelUp | MouseAction::WheelDown);
        if let Some(placed) = self.state.placed(pane)
            && let View::Terminal(id) = &placed.pane.view
            && let Some(terminal) = self.state.terminals.get(id)
            && self.state.session(id).is_some_and(|session| session.exit_code.is_none())
            && self.state.connected
            && !terminal.is_held()
            && !shifted
            && let modes = terminal.screen.state.modes
            && (wants(modes.mouse, mouse.action) || modes.alternate_screen && turns)
        {
            let room = inside(placed.frame);
            let col = mouse.col.saturating_sub(room.x).min(room.width.saturating_sub(1));
            let row = mouse.row.saturating_sub(room.y).min(room.height.saturating_sub(1));
            let row = row.saturating_add(terminal.rows_above(room.height));
            self.forward(id.clone(), Input::Mouse(Mouse { col, row, ..mouse }));
            return true;
        }
        false
    }

    fn open_menu(&mut self, pane: PaneId, at: Position, actions: &'static [Action]) {
        self.focus(pane);
        self.state.pointer.forget_clicks();
        self.state.dialogs.push(Dialog::Menu(Menu { at, actions, cursor: 0 }));
    }

    pub(super) fn menu_key(&mut self, key: Key) {
        let Some(Dialog::Menu(menu)) = self.state.dialogs.last_mut() else { return };
        let (cursor, actions) = (menu.cursor, menu.actions);
        match key.code {
            KeyCode::Up | KeyCode::Char('k') => menu.cursor = moved(cursor, -1, actions.len()),
            KeyCode::Down | KeyCode::Char('j') => menu.cursor = moved(cursor, 1, actions.len()),
            KeyCode::Enter => {
                self.state.dialogs.pop();
                self.perform(actions[cursor]);
            }
            _ => {}
        }
    }

    fn click(&mut self, target: Target, at: Position, clicks: u8) {
        self.state.dirty = true;
        // What a view draws acts on that view.
        let is_shared = matches!(target, Target::Action(action) if action.home().is_none());
        if let Some(pane) = self.pane_at(at).map(|placed| placed.pane.id).filter(|_| !is_shared) {
            self.focus(pane);
        }
        match target {
            Target::Pane(pane) | Target::Title(pane) => self.focus(pane),
            Target::Hit(index) => self.open_hit(Some(index)),
            Target::Action(action) => {
                // What it opens may come to lie under the pointer.
                self.state.pointer.forget_clicks();
                self.perform(action)
            }
            Target::Entry(entry) => self.open_entry(entry),
            Target::Dialog(part) => self.dialog_click(part),
            Target::InBrowser(spot) => self.click_in_browser(spot, at, clicks),
            within => self.click_in_view(within, clicks),
        }
    }
}

fn position(mouse: Mouse) -> Position {
    Position::new(mouse.col, mouse.row)
}

fn wants(mode: MouseMode, action: MouseAction) -> bool {
    mode >= match action {
        MouseAction::Move => MouseMode::Motion,
        MouseAction::Drag(_) => MouseMode::Drags,
        _ => MouseMode::Clicks,
    }
}
