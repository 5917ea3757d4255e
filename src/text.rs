//! Text that comes from outside: files that people save, and what programs print.

use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Reads a file as UTF-8, or as its byte order mark says, with each line ending in LF.
pub fn read(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    decode(&bytes, path.display())
}

/// As `read`, for the bytes of `source`.
pub fn decode(bytes: &[u8], source: impl std::fmt::Display) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!malformed && !text.contains('\0'), "{source} is not UTF-8 text; save it as UTF-8");
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// One line that a terminal shows as text, whatever was in it.
pub fn printable(text: &str) -> String {
    // These would reorder whatever follows on the line.
    let turns = |it| matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(|it: char| it.is_control() || turns(it), " ")
}
