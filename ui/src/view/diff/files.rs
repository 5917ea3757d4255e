//! The list of a diff's files, and the heading of each.

use canopy_protocol::review::{Content, Diff, FileChange, FileDiff, visible};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::counts;
use crate::state::Target;
use crate::state::diff::{DiffView, Row, Spot};
use crate::text::tail;
use crate::theme::Role;
use crate::view::canvas::Canvas;

pub fn draw(canvas: &mut Canvas, room: Rect, view: &DiffView, diff: &Diff) {
    let (current, height) = (view.row().and_then(Row::file), usize::from(room.height));
    let first = current
        .unwrap_or(0)
        .saturating_sub(height / 2)
        .min(diff.files.len().saturating_sub(height));
    for (row, (index, file)) in room.rows().zip(diff.files.iter().enumerate().skip(first)) {
        let mut right = counts(canvas, file.added, file.removed);
        if file.content == Content::Binary {
            right.push(canvas.span(Role::Muted, " binary"));
        }
        if diff.comments.iter().any(|comment| comment.path == file.path) {
            right.insert(0, canvas.span(Role::Attention, " ◆"));
        }
        let right = Line::from(right);
        let path =
            tail(&visible(&file.path), usize::from(row.width).saturating_sub(right.width() + 3));
        canvas.write_ends(row, vec![letter(canvas, file), canvas.span(Role::Text, path)], right);
        if current == Some(index) {
            canvas.tint(row, Role::Selection);
        }
        canvas.target(row, Target::InDiff(Spot::File(index)));
    }
}

/// A rule with the file's name and counts in it.
pub fn heading(canvas: &Canvas, diff: &Diff, index: usize, width: usize) -> Line<'static> {
    let file = &diff.files[index];
    let mut right = Line::from(counts(canvas, file.added, file.removed));
    right.push_span(canvas.span(Role::Muted, format!("  {}/{}", index + 1, diff.files.len())));
    let old = file.old_path.as_ref().map(|old| format!("{old} → ")).unwrap_or_default();
    let mode = match (file.mode_change(), file.new_mode.as_deref()) {
        (Some((old, new)), _) => format!(" {} → {}", kind(old), kind(new)),
        (None, Some(new)) if file.old_mode.is_none() && new != "100644" => {
            format!(" {}", kind(new))
        }
        _ => String::new(),
    };
    let name =
        tail(&visible(&(old + &file.path)), width.saturating_sub(right.width() + mode.width() + 7));
    let mut line = Line::from(vec![
        canvas.span(Role::Border, "── "),
        letter(canvas, file),
        canvas.strong(Role::Text, name),
        canvas.span(Role::Muted, mode + " "),
    ]);
    line.push_span(
        canvas.span(Role::Border, "─".repeat(width.saturating_sub(line.width() + right.width()))),
    );
    line.extend(right.spans);
    line
}

/// Why it has no lines.
pub fn remark(file: &FileDiff) -> &'static str {
    match (file.content, file.change) {
        (Content::Binary, _) => "A binary file.",
        (Content::Unfetched, _) => {
            "The diff is large, so these lines are fetched when you get here."
        }
        (Content::TooLarge, _) => "Too large to show; use git to see it.",
        (Content::Repository, _) => "A repository of its own, which no commit here can hold.",
        (_, FileChange::Added | FileChange::Deleted) => "An empty file.",
        _ => "No line has changed.",
    }
}

fn kind(mode: &str) -> &'static str {
    match mode {
        "100755" => "executable",
        "120000" => "link",
        "160000" => "submodule",
        _ => "file",
    }
}

fn letter(canvas: &Canvas, file: &FileDiff) -> Span<'static> {
    match file.change {
        FileChange::Added => canvas.span(Role::Added, "A "),
        FileChange::Deleted => canvas.span(Role::Removed, "D "),
        FileChange::Modified => canvas.span(Role::Muted, "M "),
        FileChange::Renamed => canvas.span(Role::Muted, "R "),
    }
}
