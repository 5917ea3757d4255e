//! The lines of a diff, from git's patch.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, Read};

use anyhow::{Context, Result};
use canopy_protocol::review::{Content, DiffLine, FileDiff, LineEnd, LineKind, MAX_LINE_BYTES};

use super::Comparison;
use super::listing::{Paths, spelled};

/// What a line takes up in an answer, apart from its text.
const LINE_OVERHEAD: usize = 50;

/// Gives the files their lines, as far as there is `room`. Tells whether it read to the end.
pub fn read(
    output: &mut impl BufRead,
    comparison: &mut Comparison,
    from: Option<&str>,
    room: usize,
) -> Result<bool> {
    let Comparison { files, paths, .. } = comparison;
    // A header cannot be split into its two paths, so it is known by what it must be.
    let headers: HashMap<_, _> = paths.iter().map(header).zip(0..).collect();
    let from = files.iter().position(|file| Some(&*file.path) == from).unwrap_or(0);
    let mut window = Window { kept: VecDeque::new(), used: 0, from, room };
    let (mut current, mut line) = (None::<Reading>, Vec::new());
    loop {
        let end = next_line(output, &mut line)?;
        if !line.is_empty() && !line.starts_with(b"diff --git ") {
            if let Some(reading) = &mut current {
                reading.take(&line, end, &mut files[reading.index], room)?;
            }
            continue;
        }
        let next = headers.get(&line).copied();
        // A file that became a link has two patches.
        if let Some(reading) = current.as_mut().filter(|reading| Some(reading.index) == next) {
            reading.numbers = None;
            continue;
        }
        if let Some(read) = current.take()
            && !window.admit(&read, files)
        {
            files[read.index..].iter_mut().for_each(leave_unfetched);
            return Ok(false);
        }
        if line.is_empty() {
            return Ok(true);
        }
        current = next.map(|index| Reading { index, numbers: None, size: 0 });
    }
}

struct Reading {
    index: usize,
    /// Of the next line on each side, once a hunk has begun.
    numbers: Option<(u32, u32)>,
    size: usize,
}

impl Reading {
    fn take(
        &mut self,
        line: &[u8],
        end: Option<LineEnd>,
        file: &mut FileDiff,
        room: usize,
    ) -> Result<()> {
        if file.content == Content::TooLarge {
            return Ok(());
        }
        let step = |number: &mut u32| Some(std::mem::replace(number, *number + 1));
        let (kind, old, new) = match (line[0], &mut self.numbers) {
            (b'@', numbers) => {
                *numbers = Some(starts(line).context("git's patch is garbled")?);
                (LineKind::Hunk, None, None)
            }
            (b' ', Some((old, new))) => (LineKind::Context, step(old), step(new)),
            (b'-', Some((old, _))) => (LineKind::Removed, step(old), None),
            (b'+', Some((_, new))) => (LineKind::Added, None, step(new)),
            (b'\\', Some(_)) => {
                if let Some(last) = file.lines.last_mut().filter(|it| it.end != Some(LineEnd::Cut))
                {
                    last.text.extend(last.end.map(|_| '\r'));
                    last.end = Some(LineEnd::Missing);
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        let text = spelled(if kind == LineKind::Hunk { line } else { &line[1..] });
        let escapes = text.bytes().filter(|&byte| byte < b' ' && byte != b'\t').count();
        self.size += LINE_OVERHEAD + text.len() + 5 * escapes;
        file.lines.push(DiffLine { kind, old, new, text, end });
        if self.size > room {
            (file.content, file.lines, self.size) = (Content::TooLarge, Vec::new(), 0);
        }
        Ok(())
    }
}

/// The files that have their lines. Those before `from` make way for later ones.
struct Window {
    /// The index and size of each.
    kept: VecDeque<(usize, usize)>,
    used: usize,
    from: usize,
    room: usize,
}

impl Window {
    fn admit(&mut self, read: &Reading, files: &mut [FileDiff]) -> bool {
        while self.used + read.size > self.room {
            let Some((index, size)) = self.kept.pop_front_if(|(index, _)| *index < self.from)
            else {
                return false;
            };
            leave_unfetched(&mut files[index]);
            self.used -= size;
        }
        self.kept.push_back((read.index, read.size));
        self.used += read.size;
        true
    }
}

fn leave_unfetched(file: &mut FileDiff) {
    if file.content == Content::Text && file.added + file.removed > 0 {
        (file.content, file.lines) = (Content::Unfetched, Vec::new());
    }
}

/// Leaves `line` empty at the end of the patch, in which no line is.
fn next_line(output: &mut impl BufRead, line: &mut Vec<u8>) -> Result<Option<LineEnd>> {
    line.clear();
    output.take(MAX_LINE_BYTES as u64 + 2).read_until(b'\n', line)?;
    if line.pop_if(|byte| *byte == b'\n').is_some() {
        return Ok(line.pop_if(|byte| *byte == b'\r').map(|_| LineEnd::CrLf));
    }
    output.skip_until(b'\n')?;
    line.truncate(MAX_LINE_BYTES + 1);
    Ok(Some(LineEnd::Cut))
}

/// From `@@ -3,7 +4,8 @@`.
fn starts(line: &[u8]) -> Option<(u32, u32)> {
    let mut words = line.split(|&byte| byte == b' ').skip(1);
    let mut start =
        || str::from_utf8(words.next()?.get(1..)?).ok()?.split(',').next()?.parse().ok();
    start().zip(start())
}

fn header(paths: &Paths) -> Vec<u8> {
    format!("diff --git {} {}", quoted("a/", &paths.old), quoted("b/", &paths.new)).into_bytes()
}

/// As git writes a path under `core.quotePath`.
fn quoted(prefix: &str, path: &[u8]) -> String {
    let mut text = prefix.to_owned();
    for &byte in path {
        match byte {
            7..=13 => text.extend(['\\', char::from(b"abtnvfr"[usize::from(byte - 7)])]),
            b'"' | b'\\' => text.extend(['\\', char::from(byte)]),
            b' '..=b'~' => text.push(char::from(byte)),
            _ => text.push_str(&format!("\\{byte:03o}")),
        }
    }
    if text.contains('\\') { format!("\"{text}\"") } else { text }
}
