//! Cutting rectangles of the screen.

use ratatui::layout::Rect;

/// The nth row of an area, which is empty past the last.
pub fn row(area: Rect, index: usize) -> Rect {
    match u16::try_from(index) {
        Ok(index) if index < area.height => Rect { y: area.y + index, height: 1, ..area },
        _ => Rect { width: 0, height: 0, ..area },
    }
}

/// Cuts up to `rows` rows off the top of an area.
pub fn take_top(area: &mut Rect, rows: usize) -> Rect {
    let top = Rect { height: rows.min(area.height.into()) as u16, ..*area };
    (area.y, area.height) = (top.bottom(), area.height - top.height);
    top
}

pub fn take_bottom(area: &mut Rect, rows: usize) -> Rect {
    let height = rows.min(area.height.into()) as u16;
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

pub fn take_left(area: &mut Rect, columns: usize) -> Rect {
    let left = Rect { width: columns.min(area.width.into()) as u16, ..*area };
    (area.x, area.width) = (left.right(), area.width - left.width);
    left
}

pub fn centred(area: Rect, width: usize, height: usize) -> Rect {
    let (width, height) =
        (width.min(area.width.into()) as u16, height.min(area.height.into()) as u16);
    Rect::new(area.x + (area.width - width) / 2, area.y + (area.height - height) / 2, width, height)
}
