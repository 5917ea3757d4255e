//! What a terminal answers when it is asked about itself.

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Report {
    Foreground([u8; 3]),
    Background([u8; 3]),
    /// It is a pane of tmux.
    Tmux,
}

/// Reads a reply from the byte that opens it to the one before its end.
pub fn read(reply: &[u8]) -> Option<Report> {
    let reply = str::from_utf8(reply).ok()?;
    match reply.split_once([';', ' '])? {
        ("]10", spec) => color(spec).map(Report::Foreground),
        ("]11", spec) => color(spec).map(Report::Background),
        ("P>|tmux", _) => Some(Report::Tmux),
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
