//! An image in half blocks: each cell shows two pixels, which are then about square.

use canopy_protocol::shelf::Thumbnail;
use ratatui::buffer::Buffer;
use ratatui::layout::{Rect, Size};
use ratatui::style::{Color, Style};

use crate::theme::Theme;

pub const HALF: &str = "▀";
/// From dark to bright, for a terminal with no colour.
const SHADES: [&str; 5] = [" ", "░", "▒", "▓", "█"];

#[derive(Debug)]
pub struct Blocks {
    pub size: Size,
    /// Row by row.
    cells: Vec<(&'static str, Style)>,
}

impl Blocks {
    pub fn new(image: &Thumbnail, size: Size, theme: &Theme) -> Self {
        let in_pixels = (u64::from(size.width), u64::from(size.height) * 2);
        let cells = Rect::from(size).positions().map(|cell| {
            let (x, y) = (u64::from(cell.x), u64::from(cell.y) * 2);
            let halves = [y, y + 1].map(|y| average(image, (x, y), in_pixels));
            let [upper, lower] = halves.map(|[red, green, blue]| Color::Rgb(red, green, blue));
            let style = theme.foreign(Style::new().fg(upper).bg(lower));
            let light: usize = halves.as_flattened().iter().map(|shade| usize::from(*shade)).sum();
            let shade = SHADES[light * SHADES.len() / (6 * 256)];
            (if style.fg.is_some() { HALF } else { shade }, style)
        });
        Self { size, cells: cells.collect() }
    }

    /// From the area's corner, as far as they fit.
    pub fn draw(&self, area: Rect, buffer: &mut Buffer) {
        for (line, cells) in area.rows().zip(self.cells.chunks(self.size.width.max(1).into())) {
            for (at, (symbol, style)) in line.positions().zip(cells) {
                if let Some(cell) = buffer.cell_mut(at) {
                    cell.set_symbol(symbol).set_style(*style);
                }
            }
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
