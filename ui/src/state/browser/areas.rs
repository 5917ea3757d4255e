//! Where the parts of the browser view lie. The picture is made to fit before it is drawn.

use ratatui::layout::{Margin, Rect};

use crate::area::{take_bottom, take_left, take_top};

/// In a narrower view the lists lie under the picture.
const SIDE_BY_SIDE: u16 = 68;
const SIDE_WIDTH: std::ops::RangeInclusive<u16> = 24..=44;
/// With fewer rows under the picture, the steps lie beside it.
const LEAST_STEP_ROWS: u16 = 6;

#[derive(Debug, Default)]
pub struct Areas {
    /// The tabs, and under them the steps if `steps` is empty.
    pub lists: Rect,
    pub divider: Rect,
    pub head: Rect,
    pub picture: Rect,
    pub foot: Rect,
    pub steps: Rect,
}

/// How many rows a desktop page of this width takes.
fn page_rows(cols: u16) -> u16 {
    (u32::from(cols) * 5).div_ceil(16) as u16
}

impl Areas {
    pub fn new(room: Rect, is_enlarged: bool) -> Self {
        let (mut rest, mut areas) = (room.inner(Margin::new(1, 0)), Self::default());
        let is_beside = !is_enlarged && rest.width >= SIDE_BY_SIDE;
        if is_beside {
            let width = (rest.width / 4).clamp(*SIDE_WIDTH.start(), *SIDE_WIDTH.end());
            areas.lists = take_left(&mut rest, width.into());
            areas.divider = take_left(&mut rest, 3);
        }
        areas.head = take_top(&mut rest, 2);
        let spare = rest.height.saturating_sub(page_rows(rest.width) + 1);
        if !is_enlarged && !is_beside {
            let rows = spare.max(rest.height / 3);
            areas.lists = take_bottom(&mut rest, rows.into());
        } else if !is_enlarged && spare >= LEAST_STEP_ROWS {
            areas.steps = take_bottom(&mut rest, spare.into());
        }
        areas.foot = take_bottom(&mut rest, 1);
        Self { picture: rest, ..areas }
    }
}
