//! Routes the mouse: to what was drawn under it, or to a program that asked for it.

use canopy_protocol::input::{Input, Mouse, MouseAction, MouseButton};
use canopy_protocol::layout::{PaneId, View};
use canopy_protocol::screen::MouseMode;
use ratatui::layout::{Position, Rect};

use super::Step;
use crate::state::dialog::Dialog;
use crate::state::geometry::inside;
use crate::state::{Prefix, Target};

impl Step<'_> {
    pub(super) fn mouse(&mut self, mouse: Mouse) {
        let at = Position::new(mouse.col, mouse.row);
        let lines = match mouse.action {
            MouseAction::WheelUp => -i64::from(self.state.options.scroll_step),
            MouseAction::WheelDown => i64::from(self.state.options.scroll_step),
            _ => 0,
        };
        if let MouseAction::Press(button) = mouse.action {
            self.state.dirty |=
                self.state.notice.take().is_some() || self.state.prefix != Prefix::Idle;
            self.state.prefix = Prefix::Idle;
            let hit = self.state.measures.targets.iter().rfind(|(area, _)| area.contains(at));
            if let (Some((_, target)), MouseButton::Left) = (hit, button) {
                return self.click(target.clone());
            }
        }
        if !self.state.dialogs.is_empty() {
            return self.scroll_dialog(lines);
        }
        let regions = self.state.regions();
        let over_sidebar =
            (regions.docked || self.state.sidebar_cursor.is_some()) && regions.sidebar.contains(at);
        let held = matches!(mouse.action, MouseAction::Drag(_) | MouseAction::Release(_));
        let placed = match held {
            true => self.state.mouse_owner.and_then(|pane| self.state.placed(pane)),
            false if over_sidebar => return self.move_in_sidebar(lines.signum()),
            false => self.state.placements().into_iter().find(|placed| placed.frame.contains(at)),
        };
        if let Some(placed) = placed {
            self.mouse_in_pane(
                placed.pane.id,
                placed.pane.view.clone(),
                inside(placed.frame),
                mouse,
                lines,
            );
        }
    }

    fn mouse_in_pane(&mut self, pane: PaneId, view: View, room: Rect, mouse: Mouse, lines: i64) {
        let within = room.contains(Position::new(mouse.col, mouse.row));
        match mouse.action {
            MouseAction::Press(_) => {
                self.focus(pane);
                self.state.mouse_owner = within.then_some(pane);
                self.report_focus();
            }
            MouseAction::Release(_) => self.state.mouse_owner = None,
            _ => {}
        }
        let held = matches!(mouse.action, MouseAction::Drag(_) | MouseAction::Release(_));
        if let View::Terminal(id) = &view
            && let Some(terminal) = self.state.terminals.get(id)
            && self.state.session(id).is_some_and(|session| session.exit_code.is_none())
            && self.state.connected
            && !terminal.is_scrolled()
            && (within || held)
            && let modes = terminal.screen.state.modes
            && (wants(modes.mouse, mouse.action) || modes.alternate_screen && lines != 0)
        {
            let col = mouse.col.saturating_sub(room.x).min(room.width.saturating_sub(1));
            let row = mouse.row.saturating_sub(room.y).min(room.height.saturating_sub(1));
            let row = row.saturating_add(terminal.rows_above(room.height));
            self.forward(id.clone(), Input::Mouse(Mouse { col, row, ..mouse }));
        } else if lines != 0 {
            self.scroll(&view, lines);
        }
    }

    fn click(&mut self, target: Target) {
        self.state.dirty = true;
        match target {
            Target::Pane(pane) => self.focus(pane),
            Target::Action(action) => self.perform(action),
            Target::View(view) if self.state.connected => self.open(view),
            Target::View(_) => {}
            Target::Run { graph, run } => {
                self.state.graph_views.entry(graph).or_default().pick(run)
            }
            Target::Field(index) => {
                if let Some(Dialog::Form(form)) = self.state.dialogs.last_mut() {
                    form.cursor = index.min(form.fields.len() - 1);
                }
            }
        }
    }
}

fn wants(mode: MouseMode, action: MouseAction) -> bool {
    mode >= match action {
        MouseAction::Move => MouseMode::Motion,
        MouseAction::Drag(_) => MouseMode::Drags,
        _ => MouseMode::Clicks,
    }
}
