//! DEC's sixel graphics: rows of six pixels, drawn once in each colour.

use std::fmt::Write;

use super::palette::Palette;

/// More would add passes over each row, and little that shows.
const MOST_COLORS: usize = 96;

pub fn encode(rgb: &[u8], width: usize, colors: usize) -> String {
    let pixels = rgb.as_chunks::<3>().0;
    let palette = Palette::new(pixels, colors.min(MOST_COLORS));
    // Square pixels, and what is not drawn stays as it is.
    let mut out = format!("\x1bP0;1q\"1;1;{width};{}", pixels.len() / width);
    for (index, color) in palette.colors.iter().enumerate() {
        let [red, green, blue] = color.map(|channel| (u32::from(channel) * 100 + 127) / 255);
        let _ = write!(out, "#{index};2;{red};{green};{blue}");
    }
    for row in pixels.chunks(width * 6) {
        let mut passes = vec![Vec::<u8>::new(); palette.colors.len()];
        for (y, line) in row.chunks(width).enumerate() {
            for (x, &pixel) in line.iter().enumerate() {
                let pass = &mut passes[palette.index(pixel)];
                pass.resize(pass.len().max(x + 1), 0);
                pass[x] |= 1 << y;
            }
        }
        for (index, pass) in passes.iter().enumerate().filter(|(_, pass)| !pass.is_empty()) {
            let _ = write!(out, "#{index}");
            pass.chunk_by(PartialEq::eq).for_each(|run| push_run(&mut out, run));
            out.push('$');
        }
        out.pop();
        out.push('-');
    }
    out.pop();
    out + "\x1b\\"
}

fn push_run(out: &mut String, run: &[u8]) {
    let sixel = char::from(b'?' + run[0]);
    match run.len() {
        count @ ..4 => out.extend(std::iter::repeat_n(sixel, count)),
        count => drop(write!(out, "!{count}{sixel}")),
    }
}
