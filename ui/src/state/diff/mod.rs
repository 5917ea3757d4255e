//! What this client holds of a diff.

pub mod patch;
mod rows;
pub mod text;

use std::ops::RangeInclusive;

use canopy_protocol::layout::View;
use canopy_protocol::review::{Comment, Diff, DiffLine, Subject};
use canopy_protocol::session::{Changes, SessionStatus};

use super::State;
use super::availability::unless;
use super::refresh::Refresh;
use crate::action::diff::DiffAction;
pub use rows::{Row, twins};

#[derive(Debug, Default)]
pub struct DiffView {
    pub diff: Option<Diff>,
    /// Why the last request failed.
    pub error: Option<String>,
    pub rows: Vec<Row>,
    pub cursor: usize,
    /// The other end of the selection.
    pub anchor: Option<usize>,
    /// The row that was drawn first, and the one to draw first in its place.
    pub drawn_top: usize,
    pub wished_top: Option<usize>,
    /// How many columns of code are scrolled off to the left.
    pub shift: usize,
    pub query: String,
    /// Where the cursor was when the search that is being typed began.
    pub search_origin: usize,
    pub hides_files: bool,

    pub refresh: Refresh,
    /// The file from which lines are asked for, in a diff too large for one answer.
    pub from: Option<String>,
    /// Its session as last heard of. Most news of a session says nothing of its files.
    pub session: Option<(SessionStatus, Option<Changes>, String)>,
}

/// What a form or a confirmation is for.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    Comment(Subject, Box<Comment>),
    DeleteComment(String),
    Land(String),
    /// The session is ended first.
    Discard {
        sandbox: String,
        session: Option<String>,
    },
    Restore(String),
}

/// What a click can hit.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {
    Row(usize),
    File(usize),
}

impl DiffView {
    pub fn row(&self) -> Option<&Row> {
        self.rows.get(self.cursor)
    }

    pub fn top(&self) -> usize {
        self.wished_top.unwrap_or(self.drawn_top)
    }

    pub fn selection(&self) -> RangeInclusive<usize> {
        let anchor = self.anchor.unwrap_or(self.cursor);
        anchor.min(self.cursor)..=anchor.max(self.cursor)
    }

    pub fn line_of(&self, row: &Row) -> Option<&DiffLine> {
        let Row::Line { file, line, .. } = *row else { return None };
        self.diff.as_ref()?.files.get(file)?.lines.get(line)
    }

    pub fn comment_at_cursor(&self) -> Option<&Comment> {
        let Row::Comment { comment, .. } = *self.row()? else { return None };
        self.diff.as_ref()?.comments.get(comment)
    }

    /// A new comment on what is selected, unless that is in no file or in several.
    pub fn draft(&self) -> Option<Comment> {
        let rows = self.rows.get(self.selection())?;
        let file =
            rows.first()?.file().filter(|&file| rows.last().and_then(Row::file) == Some(file))?;
        let mut lines = rows.iter().filter_map(|row| match *row {
            Row::Line { line, .. } => Some(line),
            _ => None,
        });
        let range =
            lines.next().map_or(0..0, |first| first..lines.next_back().unwrap_or(first) + 1);
        let file = &self.diff.as_ref()?.files[file];
        // The line that begins a hunk stands for the code that follows it.
        let is_code =
            |at: &usize| file.lines.get(*at).is_some_and(|it| it.old.or(it.new).is_some());
        let start =
            if range.is_empty() || is_code(&range.start) { range.start } else { range.start + 1 };
        Some(Comment::on(file, start..range.end.max(start + usize::from(!range.is_empty()))))
    }
}

impl State {
    pub fn focused_diff(&self) -> Option<&DiffView> {
        let View::Diff(subject) = self.focused_view() else { return None };
        self.diff_views.get(subject)
    }

    /// The changes of the session or graph that is selected in the sidebar, or else focused.
    pub fn subject_at_hand(&self) -> Option<Subject> {
        match self.sidebar_selection().unwrap_or_else(|| self.focused_view().clone()) {
            View::Terminal(id) => Some(Subject::Session(id)),
            View::Graph(id) | View::Report(id) => Some(Subject::Sandbox(id)),
            _ => None,
        }
    }

    /// The view has the focus, and the daemon is there.
    pub(super) fn diff_refusal(&self, action: DiffAction) -> Option<&'static str> {
        use DiffAction::*;
        let view = self.focused_diff();
        let Some((view, diff)) = view.zip(view.and_then(|view| view.diff.as_ref())) else {
            return unless(action == Refresh, "There is no diff to act on yet.");
        };
        match action {
            Refresh => None,
            Land | Discard | Restore if diff.sandbox_id.is_none() => {
                Some("This work is in your own checkout, so it has no branch of its own.")
            }
            Land | Discard | Send if diff.is_discarded => {
                Some("It was discarded; restore it first.")
            }
            Discard if matches!(diff.subject, Subject::Spec { .. }) => {
                Some("Only a whole branch can be discarded; go to the branch first.")
            }
            Land | Discard => None,
            Restore => unless(diff.is_discarded, "It has not been discarded."),
            WholeBranch => unless(
                matches!(diff.subject, Subject::Spec { .. }) && diff.sandbox_id.is_some(),
                "Only a spec that is committed to a branch leads to one.",
            ),
            Send | NextComment => unless(!diff.comments.is_empty(), "There is no unsent comment."),
            Edit | Delete => unless(view.comment_at_cursor().is_some(), "Go to a comment first."),
            _ if diff.files.is_empty() => Some("Nothing has changed."),
            NextMatch | PreviousMatch => {
                unless(!view.query.is_empty(), "Search for something first.")
            }
            _ => None,
        }
    }
}
