//! A diff as one list of rows, and keeping one's place in it when it changes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use canopy_protocol::review::{Comment, Content, Diff, DiffLine, FileDiff, LineKind};

use super::DiffView;

/// Files, lines and comments go by their places in the diff.
#[derive(Debug, Clone, PartialEq)]
pub enum Row {
    Note(String),
    File(usize),
    /// Why a file has no lines.
    Remark(usize),
    /// `twin` is the line that it replaces, or that replaces it.
    Line {
        file: usize,
        line: usize,
        twin: Option<usize>,
    },
    /// With its heading for `text`, or one line of what it says.
    Comment {
        file: Option<usize>,
        comment: usize,
        text: String,
        is_heading: bool,
    },
}

impl Row {
    pub fn file(&self) -> Option<usize> {
        match *self {
            Self::Note(_) => None,
            Self::File(file) | Self::Remark(file) | Self::Line { file, .. } => Some(file),
            Self::Comment { file, .. } => file,
        }
    }
}

/// A row, told by what it shows.
enum Place {
    Index(usize),
    Code(Comment),
}

impl DiffView {
    /// The cursor and the selection stay on their code, and that stays where it is on screen.
    pub fn put(&mut self, mut diff: Diff) {
        let (cursor, anchor) =
            (self.place_of(self.cursor), self.anchor.map(|it| self.place_of(it)));
        let depth = self.cursor.saturating_sub(self.top());
        let own = self.comment_at_cursor().map(|comment| comment.id.clone());
        let is_first = self.diff.as_ref().is_none_or(|old| old.files.is_empty());
        if let Some(old) = self.diff.take().filter(|old| old.version == diff.version) {
            diff.files = old.files;
        }
        self.rows = rows_of(&diff);
        let is_own = |row: &Row| matches!(row, Row::Comment { comment, .. } if Some(&diff.comments[*comment].id) == own.as_ref());
        let own = self.rows.iter().position(is_own);
        self.diff = Some(diff);
        self.anchor = anchor.map(|anchor| self.row_of(&anchor));
        self.cursor = own.unwrap_or_else(|| self.row_of(&cursor));
        self.wished_top = Some(self.cursor.saturating_sub(depth));
        if is_first && own.is_none() {
            let is_change = |row| self.line_of(row).is_some_and(DiffLine::is_change);
            let mut first_file = self.rows.iter().take_while(|row| row.file() < Some(1));
            (self.cursor, self.wished_top) = (first_file.position(is_change).unwrap_or(0), Some(0));
        }
    }

    fn place_of(&self, index: usize) -> Place {
        let above = self.rows.iter().take(index + 1).rev();
        let code = above.take_while(|row| row.file().is_some()).find_map(|row| match *row {
            Row::File(file) => Some((file, 0..0)),
            Row::Line { file, line, .. } => Some((file, line..line + 1)),
            _ => None,
        });
        match code.zip(self.diff.as_ref()) {
            Some(((file, range), diff)) => Place::Code(Comment::on(&diff.files[file], range)),
            None => Place::Index(index),
        }
    }

    fn row_of(&self, place: &Place) -> usize {
        let found = match place {
            Place::Index(index) => Some(*index),
            Place::Code(code) => self.row_of_code(code),
        };
        found.unwrap_or(self.cursor).min(self.rows.len().saturating_sub(1))
    }

    fn row_of_code(&self, code: &Comment) -> Option<usize> {
        let files = &self.diff.as_ref()?.files;
        let index = code.file_in(files)?;
        let number = |line: &DiffLine| line.new.or(line.old);
        let nearest = || {
            let wanted = number(code.lines.first()?)?;
            let numbered = files[index]
                .lines
                .iter()
                .enumerate()
                .filter_map(|(at, it)| Some((number(it)?, at)));
            numbered.min_by_key(|(number, _)| number.abs_diff(wanted)).map(|(_, at)| at)
        };
        let wanted = code.range_in(&files[index]).map(|range| range.start).or_else(nearest);
        self.rows.iter().position(|row| match *row {
            Row::File(file) => file == index && wanted.is_none(),
            Row::Line { file, line, .. } => file == index && wanted == Some(line),
            _ => false,
        })
    }
}

fn rows_of(diff: &Diff) -> Vec<Row> {
    // By the file and the line that they follow.
    let mut comments = BTreeMap::<_, Vec<_>>::new();
    for (comment, written) in diff.comments.iter().enumerate() {
        let file = written.file_in(&diff.files);
        let (line, heading) = heading(written, file.map(|file| &diff.files[file]));
        let texts = [heading].into_iter().chain(written.text.lines().map(str::to_owned));
        let rows = texts.enumerate().map(|(at, text)| Row::Comment {
            file,
            comment,
            text,
            is_heading: at == 0,
        });
        comments.entry((file, line)).or_default().extend(rows);
    }
    let mut after = |file, line| comments.remove(&(file, line)).unwrap_or_default();
    let mut rows = Vec::from_iter(
        diff.note.iter().flat_map(|note| note.lines()).map(|it| Row::Note(it.into())),
    );
    rows.extend(after(None, None));
    for (file, changes) in diff.files.iter().enumerate() {
        rows.push(Row::File(file));
        rows.extend(after(Some(file), None));
        rows.extend(changes.lines.is_empty().then_some(Row::Remark(file)));
        for (line, twin) in twins(&changes.lines).into_iter().enumerate() {
            rows.push(Row::Line { file, line, twin });
            rows.extend(after(Some(file), Some(line)));
        }
    }
    if diff.unlisted > 0 {
        rows.push(Row::Note(format!(
            "{} more files are not listed; use git to see them.",
            diff.unlisted
        )));
    }
    rows
}

/// The last line that a comment is on, and what it is said to be about.
fn heading(comment: &Comment, file: Option<&FileDiff>) -> (Option<usize>, String) {
    let Some(file) = file else {
        return (None, format!("{}, which is no longer in the diff", comment.place()));
    };
    match comment.range_in(file) {
        Some(range) => (Some(range.end - 1), Comment::on(file, range).place()),
        None if comment.lines.is_empty() || file.content == Content::Unfetched => {
            (None, comment.place())
        }
        None => {
            (None, format!("{}, changed since: {}", comment.place(), comment.lines[0].text.trim()))
        }
    }
}

/// Pairs each run of removed lines, in order, with the added ones that follow it.
pub fn twins(lines: &[DiffLine]) -> Vec<Option<usize>> {
    const LOOKAHEAD: usize = 8;
    let likeness = |old: usize, new: usize| {
        let [old, new] = [old, new].map(|at| lines[at].text.trim_start().bytes());
        old.zip(new).take_while(|(old, new)| old == new).count()
    };
    let (mut twins, mut start, mut removed) = (vec![None; lines.len()], 0, 0..0);
    for run in lines.chunk_by(|one, next| one.kind == next.kind) {
        let here = start..start + run.len();
        let mut added = if run[0].kind == LineKind::Added { here.clone() } else { 0..0 };
        for old in removed.clone() {
            // Where more came than went, some that came are new.
            let spare = added.len().saturating_sub(removed.end - old).min(LOOKAHEAD);
            let near = added.clone().take(spare + 1);
            let Some(new) = near.min_by_key(|&new| Reverse(likeness(old, new))) else { break };
            (twins[old], twins[new], added.start) = (Some(new), Some(old), new + 1);
        }
        start = here.end;
        removed = if run[0].kind == LineKind::Removed { here } else { 0..0 };
    }
    twins
}
