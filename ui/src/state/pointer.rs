//! What the mouse is in the middle of.

use canopy_protocol::layout::PaneId;
use canopy_protocol::session::Place;
use jiff::{SignedDuration, Timestamp};
use ratatui::layout::{Position, Rect};

const DOUBLE_CLICK: SignedDuration = SignedDuration::from_millis(400);

#[derive(Debug, Default)]
pub struct Pointer {
    /// What a button went down on, which gets the mouse until it comes up.
    pub grab: Option<Grab>,
    /// When a selection scrolls on, or lets go of the screen.
    pub due: Option<Timestamp>,
    /// The session whose selection stays in view until then.
    pub lingering: Option<String>,
    last_click: Option<(Position, Timestamp, u8)>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Grab {
    Program(PaneId),
    DiffRows,
    /// Of a replay.
    Timeline(Rect),
    /// `offset` is from the pointer to the border.
    Border {
        before: PaneId,
        offset: i32,
    },
    Title {
        pane: PaneId,
        over: Option<PaneId>,
    },
    /// Nothing is selected until the pointer moves from `origin`.
    Text {
        pane: PaneId,
        origin: Option<Place>,
        at: Position,
    },
}

impl Pointer {
    /// Gives 1, 2 or 3 for a single, double or triple click.
    pub fn count_click(&mut self, at: Position, now: Timestamp) -> u8 {
        let count = match self.last_click {
            Some((place, then, count))
                if place == at && now.duration_since(then) < DOUBLE_CLICK =>
            {
                count % 3 + 1
            }
            _ => 1,
        };
        self.last_click = Some((at, now, count));
        count
    }

    pub fn forget_clicks(&mut self) {
        self.last_click = None;
    }
}
