//! Moving among lanes, specs, nodes and runs, and reading one run.

use canopy_protocol::layout::View;

use crate::action::reader::ReaderAction;
use crate::diagram;
use crate::state::dialog::Typed;
use crate::state::graph::flight::is_busy;
use crate::state::graph::{PAGES, Page, Picked, Reader, Search, Spot};
use crate::update::Step;
use crate::update::perform::moved;

/// Past the end of any page. Drawing finds out where that is.
const FARTHEST: usize = u32::MAX as usize / 2;

impl Step<'_> {
    pub(super) fn step_lane(&mut self, id: &str, forward: bool) {
        let view = self.graph_view(id);
        let Some(flight) = view.flight() else { return };
        let lanes = flight.state.lanes.iter().filter(|lane| is_busy(lane));
        let mut numbers: Vec<_> = lanes.map(|lane| lane.number).collect();
        if !forward {
            numbers.reverse();
        }
        let here = flight.lane.and_then(|lane| numbers.iter().position(|&it| it == lane.number));
        if let Some(&next) = here.and_then(|here| numbers.get(here + 1)).or(numbers.first()) {
            view.follow(next);
        }
    }

    pub(super) fn step_spec(&mut self, id: &str, by: i64) {
        let view = self.graph_view(id);
        let (specs, shown) = (view.listed_specs(), view.spec());
        let next = match shown.and_then(|shown| specs.iter().position(|it| it.id == shown.id)) {
            Some(here) => specs.get(moved(here, by, specs.len())),
            None if by < 0 => specs.last(),
            None => specs.first(),
        };
        if let Some(next) = next.map(|spec| spec.id.clone()) {
            view.pick_spec(&next);
        }
    }

    /// The cursor sets out from the node whose run is shown.
    pub(super) fn step_node(&mut self, id: &str, dx: isize, dy: isize) {
        let view = self.graph_view(id);
        let Some(document) = view.document() else { return };
        let shown = view.picked.node.as_ref().or(view.shown_run().map(|run| &run.node));
        let node = match shown.filter(|&name| document.nodes.iter().any(|it| it.name == *name)) {
            Some(from) => diagram::neighbour(&document, from, dx, dy).or(Some(from)),
            None => diagram::entry(&document),
        };
        if let Some(node) = node.map(String::from) {
            view.pick_node(node);
        }
    }

    pub(super) fn step_run(&mut self, id: &str, step: isize) {
        let view = self.graph_view(id);
        if let Some(run) = view.neighbour_run(step).map(|run| run.id.clone()) {
            view.pick_run(&run);
        }
    }

    pub(super) fn find_spec(&mut self, id: &str) {
        let view = self.graph_view(id);
        view.search = Some(Search { text: String::new(), before: view.picked.clone() });
        self.read_line("");
    }

    pub(in crate::update) fn line_in_graph(&mut self, id: &str, text: &str, typed: Typed) {
        let view = self.graph_view(id);
        let Some(search) = view.search.take() else { return };
        match typed {
            Typed::Accepted => {}
            Typed::Cancelled => view.picked = search.before,
            Typed::Changed => {
                view.search = Some(Search { text: text.into(), ..search });
                if let Some(first) = view.listed_specs().first().map(|spec| spec.id.clone()) {
                    view.pick_spec(&first);
                }
            }
        }
    }

    /// The run stays in view while it is read, whatever the graph goes on to.
    pub(super) fn open_reader(&mut self, id: &str) {
        let view = self.graph_view(id);
        let Some(run) = view.shown_run().map(|run| run.id.clone()) else { return };
        view.reader = Some(Reader { page: Page::Output, was_following: view.is_following() });
        view.pick_run(&run);
    }

    pub(in crate::update) fn perform_in_reader(&mut self, id: &str, action: ReaderAction) {
        if let Some(action) = action.in_graph() {
            return self.perform_in_graph(id, action);
        }
        let view = self.graph_view(id);
        let Some(page) = view.reader.as_ref().map(|reader| reader.page) else { return };
        let turned = |by: usize| PAGES[(page as usize + by) % PAGES.len()].0;
        match (action, page) {
            (ReaderAction::NextPage, _) => view.turn_to(turned(1)),
            (ReaderAction::PreviousPage, _) => view.turn_to(turned(PAGES.len() - 1)),
            (ReaderAction::Top, Page::Output) => view.scroll = FARTHEST,
            (ReaderAction::Top, _) | (_, Page::Output) => view.scroll = 0,
            _ => view.scroll = FARTHEST,
        }
    }

    pub(in crate::update) fn scroll_graph(&mut self, id: &str, lines: i64) {
        let overflow = self.state.extent(&View::Graph(id.into())).overflow;
        let view = self.graph_view(id);
        let from_top =
            view.is_summed_up() || view.reader.as_ref().is_some_and(|it| it.page != Page::Output);
        match view.search {
            Some(_) => self.step_spec(id, lines),
            None => {
                view.scroll =
                    moved(view.scroll, if from_top { lines } else { -lines }, overflow + 1)
            }
        }
    }

    /// Tells whether Escape had something to undo here. If not, it leaves the view.
    pub(in crate::update) fn back_in_graph(&mut self, id: &str) -> bool {
        let view = self.graph_view(id);
        let was_scrolled = std::mem::take(&mut view.scroll) > 0;
        match view.reader.take() {
            Some(Reader { was_following: false, .. }) => true,
            reader => {
                (std::mem::take(&mut view.picked) != Picked::default())
                    | was_scrolled
                    | reader.is_some()
            }
        }
    }

    /// The pane has the focus by now.
    pub(in crate::update) fn click_in_graph(&mut self, spot: Spot, clicks: u8) {
        let View::Graph(id) = self.state.focused_view().clone() else { return };
        let view = self.graph_view(&id);
        match spot {
            Spot::Run(run) => view.pick_run(&run),
            Spot::Node(node) => view.pick_node(node),
            Spot::Spec(spec) => view.pick_spec(&spec),
            Spot::Lane(lane) => view.follow(lane),
            Spot::Page(page) => view.turn_to(page),
        }
        if clicks == 2 && view.reader.is_none() {
            self.open_reader(&id);
        }
    }

    /// From another view.
    pub(in crate::update) fn select_spec(&mut self, id: &str, spec: String) {
        let view = self.graph_view(id);
        (view.picked, view.reader) = (Picked { spec: Some(spec), ..Picked::default() }, None);
    }
}
