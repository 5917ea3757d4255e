//! Keys and clicks in the palette.

use canopy_protocol::agent::{ListResumable, Resumables};
use canopy_protocol::graph::{GetGraph, Graph};
use canopy_protocol::input::{Key, KeyCode};
use canopy_protocol::layout::View;
use canopy_protocol::sandbox::{ListSandboxes, Sandboxes};

use super::dialog::{edit_text, list_step};
use super::hosts::Arrival;
use super::perform::moved;
use super::{Purpose, Step};
use crate::state::AWAY;
use crate::state::dialog::Dialog;
use crate::state::palette::{Only, Palette, Pick};
use crate::state::sidebar::Entry;
use crate::theme::Role;

/// The specs of this many graphs are offered, the most recently active first.
const GRAPHS_SEARCHED: usize = 50;

impl Step<'_> {
    pub(super) fn open_palette(&mut self) {
        self.state.dialogs.push(Dialog::Palette(Palette::default()));
        self.fill_palette();
    }

    pub(super) fn fill_palette(&mut self) {
        if self.state.connected && self.palette().is_some() {
            let graphs = self.state.graphs.iter().take(GRAPHS_SEARCHED);
            let requests: Vec<_> =
                graphs.map(|graph| GetGraph { graph_id: graph.id.clone() }).collect();
            requests.iter().for_each(|request| self.ask(request, Purpose::Specs));
            self.ask(&ListResumable {}, Purpose::Resumables);
            self.ask(&ListSandboxes::default(), Purpose::Sandboxes);
        }
    }

    pub(super) fn pick_a_sandbox(&mut self) {
        let palette = Palette { only: Some(Only::Sandboxes), ..Palette::default() };
        self.state.dialogs.push(Dialog::Palette(palette));
        self.ask(&ListSandboxes::default(), Purpose::Sandboxes);
    }

    pub(super) fn offer_sandboxes(&mut self, listed: Sandboxes) {
        if let Some(palette) = self.palette() {
            palette.sandboxes = Some(listed.sandboxes);
        }
    }

    fn palette(&mut self) -> Option<&mut Palette> {
        let Dialog::Palette(palette) = self.state.dialogs.last_mut()? else { return None };
        Some(palette)
    }

    pub(super) fn offer_specs(&mut self, graph: Graph) {
        if let Some(palette) = self.palette() {
            palette.specs.retain(|(known, _)| *known != graph.id);
            palette
                .specs
                .extend(graph.state.specs.into_iter().map(|spec| (graph.id.clone(), spec)));
        }
    }

    pub(super) fn offer_resumables(&mut self, ended: Resumables) {
        if let Some(palette) = self.palette() {
            palette.resumables = ended.sessions;
        }
    }

    pub(super) fn palette_key(&mut self, key: Key) {
        let step = list_step(key, self.state.size);
        let Some(palette) = self.palette() else { return };
        let cursor = palette.cursor;
        match (step, key.code) {
            (Some(rows), _) => self.move_in_palette(rows),
            (_, KeyCode::Enter) => self.pick(cursor),
            _ => {
                edit_text(&mut palette.query, key);
                palette.cursor = 0;
            }
        }
    }

    pub(super) fn move_in_palette(&mut self, rows: i64) {
        let Some(Dialog::Palette(palette)) = self.state.dialogs.last() else { return };
        let count = palette.offers(self.state).len();
        self.palette().into_iter().for_each(|open| open.cursor = moved(open.cursor, rows, count));
    }

    /// What cannot run is only selected, and its row says why.
    pub(super) fn pick(&mut self, index: usize) {
        let Some(Dialog::Palette(palette)) = self.state.dialogs.last() else { return };
        let Some(offer) = palette.offers(self.state).into_iter().take(index + 1).next_back() else {
            return;
        };
        if offer.refusal.is_some() {
            return self.palette().into_iter().for_each(|palette| palette.cursor = index);
        }
        self.state.dialogs.pop();
        match offer.pick {
            Pick::Action(action) => self.perform(action),
            Pick::Host(host) => self.go_to_host(host, Arrival::AsLeft),
            Pick::Elsewhere(host, view) => self.go_to_host(host, Arrival::Open(Entry::View(view))),
            _ if !self.state.connected => self.state.notify(Role::Failed, AWAY),
            Pick::View(View::Thread(id)) => self.open_thread(id),
            Pick::View(view) => self.open(view),
            Pick::Spec { graph, spec, .. } => self.open_spec(graph, spec),
            Pick::Resume(id) => self.resume(id),
            Pick::Level(level) => self.turn_dial(level),
        }
    }
}
