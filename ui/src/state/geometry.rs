//! Where the bars, the sidebar and the panes lie.

use canopy_protocol::layout::{Pane, PaneId, Side, Tab, Tile, WHOLE_SHARE};
use ratatui::layout::{Margin, Position, Rect, Size};

use super::State;
use crate::text::paragraphs;

const SIDEBAR_WIDTH: u16 = 28;
/// On a narrower screen the sidebar opens over the panes, so that no session is resized.
const SIDEBAR_FROM_WIDTH: u16 = 100;
pub const BANNER_MARGIN: u16 = 3;
const SMALLEST_FRAME: Size = Size::new(8, 3);

#[derive(Debug, Clone, Copy)]
pub struct Regions {
    pub tab_bar: Rect,
    pub sidebar: Rect,
    /// Whether the sidebar has room of its own.
    pub docked: bool,
    /// For what does not work. It takes its rows from the panes, so that it hides nothing.
    pub banner: Rect,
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
            banner: Rect::default(),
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

/// The line between the two parts of a split.
#[derive(Debug, Clone, Copy)]
pub struct Border<'a> {
    pub side: Side,
    area: Rect,
    share: u16,
    parts: [&'a Tile; 2],
}

impl Border<'_> {
    /// The pane that names it to the daemon.
    pub fn before(&self) -> PaneId {
        self.parts[1].panes().next().map(|pane| pane.id).unwrap_or_default()
    }

    /// The column or the row of a position, whichever runs across the border.
    pub fn across(&self, at: Position) -> i32 {
        i32::from(if self.side == Side::Right { at.x } else { at.y })
    }

    /// Where the second part starts.
    pub fn position(&self) -> i32 {
        self.across(divide(self.area, self.side, self.share).1.as_position())
    }

    /// The frames on both sides count.
    pub fn touches(&self, at: Position) -> bool {
        self.area.contains(at) && matches!(self.position() - self.across(at), 0 | 1)
    }

    /// The share that takes it as near to a position as the panes have room for, if it moves.
    pub fn share_for(&self, wanted: i32) -> Option<u16> {
        let start = self.across(self.area.as_position());
        let length = self.across(Position::new(self.area.width, self.area.height)).max(2);
        let (now, wanted) = (self.position() - start, (wanted - start).clamp(1, length - 1));
        let steps = (0..(now - wanted).abs()).map(|back| wanted + back * (now - wanted).signum());
        let mut shares = steps
            .map(|cells| (cells as u32 * u32::from(WHOLE_SHARE)).div_ceil(length as u32) as u16);
        shares.find(|&share| self.cramped(share) <= self.cramped(self.share))
    }

    /// How many columns and rows its panes would lack.
    fn cramped(&self, share: u16) -> u32 {
        let (areas, mut placed) = (divide(self.area, self.side, share), Vec::new());
        place(self.parts[0], areas.0, &mut placed);
        place(self.parts[1], areas.1, &mut placed);
        let lacking = placed.iter().map(|Placed { frame, .. }| {
            SMALLEST_FRAME.width.saturating_sub(frame.width)
                + SMALLEST_FRAME.height.saturating_sub(frame.height)
        });
        lacking.map(u32::from).sum()
    }
}

fn find_borders<'a>(tile: &'a Tile, area: Rect, found: &mut Vec<Border<'a>>) {
    if let &Tile::Split { side, share, ref first, ref second } = tile {
        found.push(Border { side, area, share, parts: [first, second] });
        let areas = divide(area, side, share);
        find_borders(first, areas.0, found);
        find_borders(second, areas.1, found);
    }
}

impl State {
    pub fn regions(&self) -> Regions {
        let mut regions = Regions::new(self.size, self.sidebar_hidden);
        let panes = &mut regions.panes;
        let width = panes.width.saturating_sub(2 * BANNER_MARGIN);
        let lines = paragraphs(&self.faults(), Default::default(), width.into()).len();
        let height = lines.min(usize::from(panes.height) / 3) as u16;
        regions.banner = Rect { height, ..*panes };
        (panes.y, panes.height) = (panes.y + height, panes.height - height);
        regions
    }

    pub fn tab(&self) -> Option<&Tab> {
        self.layout.tabs.get(self.tab_index()).filter(|_| self.loaded && !self.host.hidden)
    }

    pub fn is_zoomed(&self) -> bool {
        self.tab().is_some_and(|tab| tab.zoomed == Some(self.focus))
    }

    /// The panes in view.
    pub fn placements(&self) -> Vec<Placed<'_>> {
        match self.layout.pane(self.focus).filter(|_| self.is_zoomed()) {
            Some(pane) => vec![Placed { pane, frame: self.regions().panes }],
            None => self.tiles(),
        }
    }

    /// The panes of the tab in view, as they lie when none is zoomed.
    pub fn tiles(&self) -> Vec<Placed<'_>> {
        let mut placed = Vec::new();
        if let Some(tab) = self.tab() {
            place(&tab.root, self.regions().panes, &mut placed);
        }
        placed
    }

    /// The focused pane's frame when it is not zoomed.
    pub fn tile(&self) -> Option<Placed<'_>> {
        self.tiles().into_iter().find(|placed| placed.pane.id == self.focus)
    }

    /// Whether the focused pane has room for a second.
    pub fn can_split(&self, side: Side) -> bool {
        self.tile().is_some_and(|placed| {
            let (half, _) = divide(placed.frame, side, WHOLE_SHARE / 2);
            half.width >= SMALLEST_FRAME.width && half.height >= SMALLEST_FRAME.height
        })
    }

    /// The borders in view, the outermost first.
    pub fn borders(&self) -> Vec<Border<'_>> {
        let mut found = Vec::new();
        if let Some(tab) = self.tab().filter(|_| !self.is_zoomed()) {
            find_borders(&tab.root, self.regions().panes, &mut found);
        }
        found
    }

    /// As in tmux: the border after the focused pane, or for the last pane the one before it.
    pub fn border_to_move(&self, side: Side) -> Option<Border<'_>> {
        let frame = self.tile()?.frame;
        let corners = [Position::new(frame.right(), frame.bottom()), frame.as_position()];
        let mut borders = self.borders();
        borders.retain(|border| border.side == side && border.area.contains(corners[1]));
        let along =
            |corner| borders.iter().find(|border| border.position() == border.across(corner));
        corners.into_iter().find_map(along).copied()
    }

    pub fn placed(&self, id: PaneId) -> Option<Placed<'_>> {
        self.placements().into_iter().find(|placed| placed.pane.id == id)
    }

    /// The pane that touches the focused one on that side; of several, the one visited last.
    pub fn pane_towards(&self, dx: i32, dy: i32) -> Option<PaneId> {
        let beyond = self.tile()?.frame.offset(ratatui::layout::Offset::new(dx, dy));
        let placements = self.tiles();
        let touching = placements.iter().rev().filter(|placed| placed.frame.intersects(beyond));
        let others = touching.map(|placed| placed.pane.id).filter(|&pane| pane != self.focus);
        others.max_by_key(|pane| self.visited.iter().position(|visited| visited == pane))
    }
}
