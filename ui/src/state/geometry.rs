//! Where the bars, the sidebar and the panes lie.

use canopy_protocol::layout::{Pane, PaneId, Side, Tile, WHOLE_SHARE};
use ratatui::layout::{Margin, Rect, Size};

use super::State;

const SIDEBAR_WIDTH: u16 = 28;
/// On a narrower screen the sidebar opens over the panes, so that no session is resized.
const SIDEBAR_FROM_WIDTH: u16 = 100;
const SMALLEST_FRAME: Size = Size::new(8, 3);

#[derive(Debug, Clone, Copy)]
pub struct Regions {
    pub tab_bar: Rect,
    pub sidebar: Rect,
    /// Whether the sidebar has room of its own.
    pub docked: bool,
    pub panes: Rect,
    pub hint_bar: Rect,
}

impl Regions {
    pub fn new(size: Size, sidebar_hidden: bool) -> Self {
        let Size { width, height } = size;
        let bar = u16::from(height > 4);
        let body = Rect::new(0, bar, width, height - 2 * bar);
        let docked = !sidebar_hidden && width >= SIDEBAR_FROM_WIDTH;
        let taken = if docked { SIDEBAR_WIDTH } else { 0 };
        Self {
            tab_bar: Rect::new(0, 0, width, bar),
            sidebar: Rect { width: SIDEBAR_WIDTH.min(width), ..body },
            docked,
            panes: Rect { x: taken, width: width - taken, ..body },
            hint_bar: Rect::new(0, height - bar, width, bar),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Placed<'a> {
    pub pane: &'a Pane,
    /// With its border.
    pub frame: Rect,
}

pub fn inside(frame: Rect) -> Rect {
    frame.inner(Margin::new(1, 1))
}

pub fn divide(area: Rect, side: Side, share: u16) -> (Rect, Rect) {
    let part = |length: u16| {
        (u32::from(length) * u32::from(share.min(WHOLE_SHARE)) / u32::from(WHOLE_SHARE)) as u16
    };
    let (width, height) = (part(area.width), part(area.height));
    match side {
        Side::Right => {
            (Rect { width, ..area }, Rect { x: area.x + width, width: area.width - width, ..area })
        }
        Side::Below => (
            Rect { height, ..area },
            Rect { y: area.y + height, height: area.height - height, ..area },
        ),
    }
}

pub fn can_split(frame: Rect, side: Side) -> bool {
    let (half, _) = divide(frame, side, WHOLE_SHARE / 2);
    half.width >= SMALLEST_FRAME.width && half.height >= SMALLEST_FRAME.height
}

fn place<'a>(tile: &'a Tile, area: Rect, placed: &mut Vec<Placed<'a>>) {
    match tile {
        Tile::Pane(pane) => placed.push(Placed { pane, frame: area }),
        Tile::Split { side, share, first, second } => {
            let areas = divide(area, *side, *share);
            place(first, areas.0, placed);
            place(second, areas.1, placed);
        }
    }
}

impl State {
    pub fn regions(&self) -> Regions {
        Regions::new(self.size, self.sidebar_hidden)
    }

    /// The panes of the tab in view.
    pub fn placements(&self) -> Vec<Placed<'_>> {
        let mut placed = Vec::new();
        if let Some(tab) = self.layout.tabs.get(self.tab_index()).filter(|_| self.loaded) {
            place(&tab.root, self.regions().panes, &mut placed);
        }
        placed
    }

    pub fn placed(&self, id: PaneId) -> Option<Placed<'_>> {
        self.placements().into_iter().find(|placed| placed.pane.id == id)
    }

    /// The pane that touches the focused one on that side; of several, the one visited last.
    pub fn pane_towards(&self, dx: i32, dy: i32) -> Option<PaneId> {
        let beyond = self.placed(self.focus)?.frame.offset(ratatui::layout::Offset::new(dx, dy));
        let placements = self.placements();
        let touching = placements.iter().rev().filter(|placed| placed.frame.intersects(beyond));
        let others = touching.map(|placed| placed.pane.id).filter(|&pane| pane != self.focus);
        others.max_by_key(|pane| self.visited.iter().position(|visited| visited == pane))
    }
}
