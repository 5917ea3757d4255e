//! A link as a QR code of half blocks, two modules to a cell.

use qrcode::bits::Bits;
use qrcode::{Color, EcLevel, QrCode, QrResult, Version};

/// The light border that the standard asks for, in modules.
pub const FULL_MARGIN: usize = 4;
/// From xterm's cube, which colour schemes leave alone.
pub const WHITE: u8 = 231;
pub const BLACK: u8 = 16;

/// The modules that the glyphs cover. The others are left to the background.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ink {
    Light,
    Dark,
}

/// None if the text is too long for any QR code.
pub fn rows(text: &str, margin: usize, ink: Ink) -> Option<Vec<String>> {
    let code = (1..=40).find_map(|version| encoded(text, Version::Normal(version)).ok())?;
    let module = |at: usize| at.checked_sub(margin).filter(|&at| at < code.width());
    let is_inked = |x, y| {
        let is_dark = module(x).zip(module(y)).is_some_and(|at| code[at] == Color::Dark);
        is_dark == (ink == Ink::Dark)
    };
    let cell = |x, y| match (is_inked(x, y), is_inked(x, y + 1)) {
        (true, true) => '█',
        (true, false) => '▀',
        (false, true) => '▄',
        (false, false) => ' ',
    };
    let side = code.width() + 2 * margin;
    Some((0..side).step_by(2).map(|y| (0..side).map(|x| cell(x, y)).collect()).collect())
}

/// As bytes alone: with the crate's mix of modes, one code fits where the next of its length does not.
fn encoded(text: &str, version: Version) -> QrResult<QrCode> {
    let mut bits = Bits::new(version);
    bits.push_byte_data(text.as_bytes())?;
    // A screen has no smudges, and the least correction makes the smallest code.
    bits.push_terminator(EcLevel::L)?;
    QrCode::with_bits(bits, EcLevel::L)
}

/// For white glyphs. Where a font's block is shorter than the line, black would show through.
pub fn background(glyph: char) -> u8 {
    if glyph == '█' { WHITE } else { BLACK }
}
