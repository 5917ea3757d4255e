//! A comment, and finding its lines again in a diff that has changed.

use std::cmp::Reverse;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{DiffLine, FileDiff, LineKind};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub struct Comment {
    /// Empty for a new one.
    pub id: String,
    pub path: String,
    /// What it is about, as that was when it was written. With none, it is about the whole file.
    pub lines: Vec<DiffLine>,
    /// The text of the lines on either side, which tells like lines apart.
    pub above: Option<String>,
    pub below: Option<String>,
    pub text: String,
}

impl Comment {
    /// One with no text yet, on some of a file's `lines`.
    pub fn on(file: &FileDiff, range: Range<usize>) -> Self {
        let (above, below) = neighbours(file, &range);
        Self {
            path: file.path.clone(),
            above: above.map(str::to_owned),
            below: below.map(str::to_owned),
            lines: file.lines.get(range).unwrap_or_default().to_vec(),
            ..Self::default()
        }
    }

    /// The index of its file, which may have been renamed since.
    pub fn file_in(&self, files: &[FileDiff]) -> Option<usize> {
        let renamed = || files.iter().position(|it| it.old_path.as_ref() == Some(&self.path));
        files.iter().position(|it| it.path == self.path).or_else(renamed)
    }

    /// Which of the file's `lines` it is on now, unless those have been changed.
    pub fn range_in(&self, file: &FileDiff) -> Option<Range<usize>> {
        let first = self.lines.first()?;
        let is_same = |(now, then): (&DiffLine, &DiffLine)| match (now.kind, then.kind) {
            (LineKind::Hunk, LineKind::Hunk) => true,
            _ => now.new.is_some() == then.new.is_some() && now.text == then.text,
        };
        let windows = file.lines.windows(self.lines.len()).enumerate();
        let fitting = windows.filter(|(_, lines)| lines.iter().zip(&self.lines).all(is_same));
        let ranges: Vec<_> = fitting.map(|(start, lines)| start..start + lines.len()).collect();
        let shared = |range: &Range<usize>| {
            let (above, below) = neighbours(file, range);
            let pairs = [(above, self.above.as_deref()), (below, self.below.as_deref())];
            pairs.iter().filter(|(now, then)| now.is_some() && now == then).count()
        };
        let number = |line: &DiffLine| line.new.or(line.old).unwrap_or_default();
        let distance = |at: &Range<usize>| number(&file.lines[at.start]).abs_diff(number(first));
        let best = ranges.iter().min_by_key(|range| (Reverse(shared(range)), distance(range)))?;
        // One closing brace is not another.
        let is_telling = self.lines.iter().any(|line| line.text.contains(char::is_alphanumeric));
        let is_sure = shared(best) > 0 || distance(best) == 0 || is_telling && ranges.len() == 1;
        is_sure.then(|| best.clone())
    }

    /// Such as `src/a.rs:3-5`. Lines that were all removed go by their old numbers.
    pub fn place(&self) -> String {
        let span = |side: fn(&DiffLine) -> Option<u32>| {
            let (first, last) =
                (self.lines.iter().find_map(side)?, self.lines.iter().rev().find_map(side)?);
            Some(if first == last { first.to_string() } else { format!("{first}-{last}") })
        };
        match (span(|line| line.new), span(|line| line.old)) {
            (Some(new), _) => format!("{}:{new}", self.path),
            (None, Some(old)) => format!("{}:{old} (removed)", self.path),
            (None, None) => self.path.clone(),
        }
    }
}

fn neighbours<'a>(file: &'a FileDiff, range: &Range<usize>) -> (Option<&'a str>, Option<&'a str>) {
    let text = |index: usize| {
        file.lines.get(index).filter(|line| line.kind != LineKind::Hunk).map(|line| &*line.text)
    };
    (range.start.checked_sub(1).and_then(text), text(range.end))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(text: &str) -> FileDiff {
        let line = |(number, text): (u32, &str)| DiffLine {
            kind: LineKind::Added,
            new: Some(number),
            text: text.into(),
            ..DiffLine::default()
        };
        FileDiff { lines: (1..).zip(text.split(' ')).map(line).collect(), ..FileDiff::default() }
    }

    #[test]
    fn a_comment_follows_its_lines_and_never_settles_on_their_like() {
        let brace = Comment::on(&added("a } b } c"), 3..4);
        assert_eq!(brace.range_in(&added("x y a } b } c")), Some(5..6));
        assert_eq!(brace.range_in(&added("a } d")), None);
        let pair = Comment::on(&added("a b c d"), 1..3);
        assert_eq!(pair.range_in(&added("x y b c z")), Some(2..4));
        assert_eq!(pair.range_in(&added("a b C d")), None);
        assert_eq!(pair.place(), ":2-3");
    }
}
