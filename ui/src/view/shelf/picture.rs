//! An image in half blocks: each cell shows two pixels, which are then about square.

use canopy_protocol::shelf::Thumbnail;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};

use crate::view::canvas::Canvas;

/// From dark to bright, for a terminal with no colour.
const SHADES: [&str; 5] = [" ", "░", "▒", "▓", "█"];

pub fn draw(canvas: &mut Canvas, area: Rect, thumbnail: &Thumbnail) {
    let [wide, high] = [thumbnail.original.0, thumbnail.original.1].map(f64::from);
    let scale = (f64::from(area.width) / wide).min(f64::from(area.height) * 2.0 / high).min(1.0);
    let (cols, rows) = ((wide * scale).round() as u16, (high * scale / 2.0).round() as u16);
    let shown = Rect { width: cols.max(1), height: rows.max(1), ..area }.intersection(area);
    let size = (u64::from(shown.width), u64::from(shown.height) * 2);
    for cell in shown.positions() {
        let (x, y) = (u64::from(cell.x - shown.x), u64::from(cell.y - shown.y) * 2);
        let halves = [y, y + 1].map(|y| average(thumbnail, (x, y), size));
        let [upper, lower] = halves.map(|[red, green, blue]| Color::Rgb(red, green, blue));
        let style = canvas.state.options.theme.foreign(Style::new().fg(upper).bg(lower));
        let light: usize = halves.as_flattened().iter().map(|shade| usize::from(*shade)).sum();
        let symbol =
            if style.fg.is_some() { "▀" } else { SHADES[light * SHADES.len() / (6 * 256)] };
        if let Some(cell) = canvas.frame.buffer.cell_mut(cell) {
            cell.set_symbol(symbol).set_style(style);
        }
    }
}

/// Of the thumbnail's pixels under this one, in a picture of that size.
fn average(thumbnail: &Thumbnail, (x, y): (u64, u64), (cols, rows): (u64, u64)) -> [u8; 3] {
    let (pixels, width) = (thumbnail.rgb.as_chunks::<3>().0, u64::from(thumbnail.width).max(1));
    let span = |at: u64, of: u64, whole: u64| {
        let first = at * whole / of;
        first..((at + 1) * whole / of).max(first + 1)
    };
    let (mut sums, mut count) = ([0_u64; 3], 0_u64);
    for row in span(y, rows, pixels.len() as u64 / width) {
        let under = span(x, cols, width).map_while(|col| pixels.get((row * width + col) as usize));
        for pixel in under {
            sums.iter_mut().zip(pixel).for_each(|(sum, shade)| *sum += u64::from(*shade));
            count += 1;
        }
    }
    sums.map(|sum| (sum / count.max(1)) as u8)
}
