//! Reads a QR code off a terminal's cells, as a camera would see their colours.

use vt100::{Cell, Color, Screen};

use super::{Terminal, eventually};

/// Pixels to a column, and to half a row.
const SCALE: usize = 4;

/// The terminal's own colours.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scheme {
    Dark,
    Light,
}

impl Terminal {
    /// Waits for a QR code that scans, and gives its text.
    #[track_caller]
    pub fn scan(&mut self, scheme: Scheme) -> String {
        eventually(|| {
            let text = self.text();
            decode(self.screen(), scheme).ok_or(format!("a QR code, but it shows:\n{text}"))
        })
    }
}

fn decode(screen: &Screen, scheme: Scheme) -> Option<String> {
    let (rows, cols) = screen.size();
    let (rows, cols) = (rows.get(), cols.get());
    let cells = (0..rows).flat_map(|row| (0..cols).map(move |col| screen.cell(row, col).unwrap()));
    let halves: Vec<_> = cells.map(|cell| halves(cell, scheme)).collect();
    if !screen.contents().contains('▀') {
        return None;
    }
    let (cols, rows) = (usize::from(cols), usize::from(rows));
    let pixel = |x: usize, y: usize| halves[y / SCALE / 2 * cols + x / SCALE][y / SCALE % 2];
    let mut image =
        rqrr::PreparedImage::prepare_from_greyscale(cols * SCALE, rows * 2 * SCALE, pixel);
    image.detect_grids().iter().find_map(|grid| Some(grid.decode().ok()?.1))
}

/// How bright the cell's upper and lower halves are.
fn halves(cell: &Cell, scheme: Scheme) -> [u8; 2] {
    let (text, background) = if scheme == Scheme::Dark { (220, 24) } else { (32, 250) };
    let (mut ink, mut paper) = (grey(cell.fgcolor(), text), grey(cell.bgcolor(), background));
    if cell.inverse() {
        (ink, paper) = (paper, ink);
    }
    if cell.dim() {
        ink = ink.midpoint(paper);
    }
    match cell.contents() {
        "█" => [ink, ink],
        "▀" => [ink, paper],
        "▄" => [paper, ink],
        "" | " " => [paper, paper],
        _ => [ink.midpoint(paper); 2],
    }
}

fn grey(color: Color, default: u8) -> u8 {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let rgb = match color {
        Color::Default => return default,
        // A colour scheme may make these anything.
        Color::Idx(..16) => return 128,
        Color::Idx(index @ 232..) => return 8 + 10 * (index - 232),
        Color::Idx(index) => [36, 6, 1].map(|place| level((index - 16) / place % 6)),
        Color::Rgb(r, g, b) => [r, g, b],
    };
    rgb.iter().map(|part| part / 3).sum()
}
