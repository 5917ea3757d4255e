//! What a terminal answers when it is asked about itself.

use ratatui::layout::Size;

use crate::picture::kitty;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Report {
    Foreground([u8; 3]),
    Background([u8; 3]),
    /// It is a pane of tmux.
    Tmux,
    /// It has kitty's graphics.
    Kitty,
    Sixel,
    SixelColors(u16),
    /// The most, in pixels.
    SixelWidth(u16),
    /// In pixels.
    CellSize(Size),
}

/// Reads a reply from the byte that opens it to the one before its end.
pub fn read(reply: &[u8]) -> Option<Report> {
    let reply = str::from_utf8(reply).ok()?;
    if reply == kitty::ANSWER {
        return Some(Report::Kitty);
    }
    match reply.split_once([';', ' '])? {
        ("]10", spec) => color(spec).map(Report::Foreground),
        ("]11", spec) => color(spec).map(Report::Background),
        ("P>|tmux", _) => Some(Report::Tmux),
        _ => None,
    }
}

/// Reads a reply that has the form of a key.
pub fn csi(parameters: &[u8], last: u8) -> Option<Report> {
    const SIXEL: u16 = 4;
    let text = str::from_utf8(parameters).ok().filter(|_| b"cSt".contains(&last))?;
    let numbers = text.trim_start_matches('?').split(';').map(|it| it.parse().unwrap_or(u16::MAX));
    match (text.starts_with('?'), &Vec::from_iter(numbers)[..], last) {
        (true, [_class, abilities @ ..], b'c') if abilities.contains(&SIXEL) => Some(Report::Sixel),
        (true, &[1, 0, count], b'S') => Some(Report::SixelColors(count)),
        (true, &[2, 0, width @ 1..=u16::MAX, _], b'S') => Some(Report::SixelWidth(width)),
        (false, &[6, height @ 1..=u16::MAX, width @ 1..=u16::MAX], b't') => {
            Some(Report::CellSize(Size::new(width, height)))
        }
        _ => None,
    }
}

/// `rgb:` and three parts of one to four hex digits each.
fn color(spec: &str) -> Option<[u8; 3]> {
    let parts = spec.strip_prefix("rgb:").or(spec.strip_prefix("rgba:"))?;
    let mut parts = parts.split('/').map(|part| {
        let value = u32::from_str_radix(part, 16).ok().filter(|_| part.len() <= 4)?;
        let most = (1 << (4 * part.len())) - 1;
        Some(((value * 255 + most / 2) / most) as u8)
    });
    Some([parts.next()??, parts.next()??, parts.next()??])
}
