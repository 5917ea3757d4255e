//! The files of a diff, from git's `--raw` and `--numstat` with `-z`.

use std::collections::HashMap;
use std::io::BufRead;

use anyhow::{Context, Result};
use canopy_protocol::review::{Content, FileChange, FileDiff, MAX_FILES};

use super::Comparison;

/// They differ only for a renamed file.
#[derive(Debug, Clone)]
pub struct Paths {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// Reads up to the empty field after which the patch begins.
pub fn read(output: &mut impl BufRead) -> Result<Comparison> {
    let (mut comparison, mut by_path) = (Comparison::default(), HashMap::new());
    let mut next = || {
        let mut field = Vec::new();
        output.read_until(0, &mut field)?;
        field.pop();
        anyhow::Ok(field)
    };
    loop {
        let field = next()?;
        if field.is_empty() {
            return Ok(comparison);
        }
        if let Some(raw) = field.strip_prefix(b":") {
            let mut file = described(str::from_utf8(raw)?).context("git's listing is garbled")?;
            let (old, is_renamed) = (next()?, file.change == FileChange::Renamed);
            let new = if is_renamed { next()? } else { old.clone() };
            if comparison.files.len() == MAX_FILES {
                comparison.unlisted += 1;
                continue;
            }
            (file.path, file.old_path) = (spelled(&new), is_renamed.then(|| spelled(&old)));
            by_path.insert(new.clone(), comparison.files.len());
            comparison.files.push(file);
            comparison.paths.push(Paths { old, new });
            continue;
        }
        let mut parts = field.splitn(3, |&byte| byte == b'\t');
        let mut count = || str::from_utf8(parts.next()?).ok()?.parse().ok();
        let (added, removed) = (count(), count());
        let path = match parts.next() {
            // A renamed file's two paths follow.
            None | Some([]) => next().and_then(|_| next())?,
            Some(path) => path.to_vec(),
        };
        if let Some(file) = by_path.get(&path).map(|&index| &mut comparison.files[index]) {
            match added.zip(removed) {
                Some(counts) => (file.added, file.removed) = counts,
                None => file.content = Content::Binary,
            }
        }
    }
}

/// From two modes, two hashes and a letter.
fn described(raw: &str) -> Option<FileDiff> {
    let mut words = raw.split(' ');
    let mut mode = || words.next().filter(|mode| *mode != "000000").map(str::to_owned);
    let (old_mode, new_mode) = (mode(), mode());
    let change = match words.nth(2)?.chars().next()? {
        'A' => FileChange::Added,
        'D' => FileChange::Deleted,
        'R' => FileChange::Renamed,
        _ => FileChange::Modified,
    };
    Some(FileDiff { old_mode, new_mode, change, ..FileDiff::default() })
}

/// Keeps each byte that is not UTF-8 apart from the others, so that a change to one shows.
pub fn spelled(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    text
}
