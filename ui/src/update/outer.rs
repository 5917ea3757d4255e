//! What passes between programs and the terminal that Canopy runs in.

use canopy_protocol::layout::{PaneId, View};
use canopy_protocol::session::HostColors;

use super::{Effect, Step};
use crate::input::Report;
use crate::theme::Role;

impl Step<'_> {
    pub(super) fn take_reports(&mut self, reports: &[Report]) {
        let state = &mut *self.state;
        let before = (state.host_foreground, state.host_background);
        let format = state.graphics_format();
        for report in reports {
            match *report {
                Report::Foreground(color) => state.host_foreground = Some(color),
                Report::Background(color) => state.host_background = Some(color),
                Report::Tmux => state.inside_tmux = true,
                Report::Kitty => state.graphics.has_kitty = true,
                Report::Sixel => state.graphics.has_sixel = true,
                Report::SixelColors(count) => state.graphics.sixel_colors = Some(count),
                Report::SixelWidth(pixels) => state.graphics.sixel_width = Some(pixels),
                Report::CellSize(size) => state.graphics.cell = Some(size),
            }
        }
        state.dirty |= format != state.graphics_format();
        if before != (state.host_foreground, state.host_background) {
            state.dirty = true;
            self.tell_host_colors();
        }
    }

    pub(super) fn tell_host_colors(&mut self) {
        let (foreground, background) = (self.state.host_foreground, self.state.host_background);
        if foreground.or(background).is_some() {
            self.tell(&HostColors { foreground, background });
        }
    }

    pub(super) fn ring(&mut self, id: &str) {
        if let Some(terminal) = self.state.terminals.get_mut(id) {
            (terminal.rang_at, self.state.dirty) = (Some(self.state.now), true);
        }
        self.effects.push(Effect::Bell);
    }

    pub(super) fn forget_bells(&mut self, panes: [PaneId; 2]) {
        for pane in panes.into_iter().filter_map(|pane| self.state.layout.pane(pane)) {
            if let View::Terminal(id) = &pane.view
                && let Some(terminal) = self.state.terminals.get_mut(id)
            {
                terminal.rang_at = None;
            }
        }
    }

    pub(super) fn program_copied(&mut self, id: &str, text: String) {
        self.copy(text, &format!("{} copied", self.name_of(id)));
    }

    pub(super) fn warn(&mut self, id: &str, text: &str) {
        self.state.notify(Role::Attention, format!("{}: {text}", self.name_of(id)));
    }

    fn name_of(&self, id: &str) -> String {
        self.state.session(id).map_or(id, |session| &session.name).to_owned()
    }
}
