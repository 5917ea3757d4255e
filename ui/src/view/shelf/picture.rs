//! An image's preview, as large as it fits.

use canopy_protocol::shelf::Thumbnail;
use ratatui::layout::Rect;

use crate::picture::blocks::Blocks;
use crate::view::canvas::Canvas;

pub fn draw(canvas: &mut Canvas, area: Rect, thumbnail: &Thumbnail) {
    let [wide, high] = [thumbnail.original.0, thumbnail.original.1].map(f64::from);
    let scale = (f64::from(area.width) / wide).min(f64::from(area.height) * 2.0 / high).min(1.0);
    let (cols, rows) = ((wide * scale).round() as u16, (high * scale / 2.0).round() as u16);
    let shown = Rect { width: cols.max(1), height: rows.max(1), ..area }.intersection(area);
    let blocks = Blocks::new(thumbnail, shown.as_size(), &canvas.state.options.theme);
    blocks.draw(shown, &mut canvas.frame.buffer);
}
