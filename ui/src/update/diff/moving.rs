//! Moving about a diff by key, search and mouse.

use canopy_protocol::layout::View;
use canopy_protocol::review::{Content, LineKind, Subject};
use ratatui::layout::Position;
use unicode_width::UnicodeWidthStr;

use crate::action::Action;
use crate::action::diff::DiffAction;
use crate::state::Target;
use crate::state::dialog::Typed;
use crate::state::diff::text::{matches, shown};
use crate::state::diff::{DiffView, Row, Spot};
use crate::state::pointer::Grab;
use crate::theme::Role;
use crate::update::Step;
use crate::update::perform::moved;

/// How many rows stay in view above a match or a comment.
const LEAD: usize = 4;

impl Step<'_> {
    pub(super) fn move_in_diff(&mut self, subject: &Subject, action: DiffAction) {
        use DiffAction::*;
        let (width, view) = (self.code_width(subject), self.diff_view(subject));
        let is_stop = |row: &Row| match (action, row) {
            (NextFile | PreviousFile, _) => matches!(row, Row::File(_)),
            (_, Row::Remark(_)) => true,
            _ => view.line_of(row).is_some_and(|line| line.kind == LineKind::Hunk),
        };
        let stop = match action {
            NextFile | NextHunk => {
                (view.cursor + 1..view.rows.len()).find(|&at| is_stop(&view.rows[at]))
            }
            PreviousFile | PreviousHunk => view.rows.iter().take(view.cursor).rposition(is_stop),
            First => Some(0),
            Last => view.rows.len().checked_sub(1),
            _ => None,
        };
        if let Some(stop) = stop {
            (view.cursor, view.wished_top) = (stop, Some(stop));
        }
        match action {
            Left => view.shift = view.shift.saturating_sub(width / 2),
            Right if view.shift + width < widest_near_cursor(view) => view.shift += width / 2,
            LineStart => view.shift = 0,
            LineEnd => view.shift = width_of(view, view.cursor).saturating_sub(width * 3 / 4),
            NextComment => {
                let is_heading =
                    |at: &usize| matches!(view.rows[*at], Row::Comment { is_heading: true, .. });
                let next = around(view.cursor + 1, view.rows.len()).find(is_heading);
                next.into_iter().for_each(|row| show(view, row));
            }
            Find => {
                view.search_origin = view.cursor;
                self.read_line("");
            }
            NextMatch | PreviousMatch => {
                let from = view.cursor + usize::from(action == NextMatch);
                if !find(view, from, action == NextMatch, width) {
                    self.say_not_found(subject);
                }
            }
            _ => {}
        }
    }

    /// By key or wheel. Negative `lines` go up.
    pub(in crate::update) fn scroll_diff(&mut self, subject: &Subject, lines: i64) {
        let view = self.diff_view(subject);
        view.cursor = moved(view.cursor, lines, view.rows.len());
        if lines.abs() > 1 {
            view.wished_top = Some(moved(view.top(), lines, view.rows.len()));
        }
    }

    /// What `read_line` took.
    pub(in crate::update) fn line_in_diff(&mut self, subject: &Subject, text: &str, typed: Typed) {
        let (width, view) = (self.code_width(subject), self.diff_view(subject));
        view.query = if typed == Typed::Cancelled { String::new() } else { text.into() };
        view.cursor = moved(view.search_origin, 0, view.rows.len());
        if !view.query.is_empty()
            && !find(view, view.cursor, true, width)
            && typed == Typed::Accepted
        {
            self.say_not_found(subject);
        }
    }

    fn say_not_found(&mut self, subject: &Subject) {
        let DiffView { diff, query, .. } = self.diff_view(subject);
        let is_partial =
            diff.iter().flat_map(|it| &it.files).any(|it| it.content == Content::Unfetched);
        let place = if is_partial {
            "the files that are fetched; go to others to fetch them"
        } else {
            "the diff"
        };
        let text = format!("`{query}` is not in {place}.");
        self.state.announce(Role::Attention, text);
    }

    /// The pane has the focus by now.
    pub(in crate::update) fn click_in_diff(&mut self, spot: Spot, clicks: u8) {
        let View::Diff(subject) = self.state.focused_view().clone() else { return };
        let view = self.diff_view(&subject);
        match spot {
            Spot::File(file) => {
                let row = view.rows.iter().position(|row| *row == Row::File(file));
                (view.cursor, view.wished_top, view.anchor) =
                    (row.unwrap_or(view.cursor), row, None);
            }
            Spot::Row(row) => {
                (view.cursor, view.wished_top, view.anchor) =
                    (moved(row, 0, view.rows.len()), None, None);
                match clicks {
                    2 => self.perform(Action::InDiff(DiffAction::Comment)),
                    _ => self.state.pointer.grab = Some(Grab::DiffRows),
                }
            }
        }
    }

    pub(in crate::update) fn drag_in_diff(&mut self, at: Position) {
        let View::Diff(subject) = self.state.focused_view().clone() else { return };
        let frame = self.state.placed(self.state.focus).map(|placed| placed.frame);
        let hit = self.state.measures.targets.iter().rfind(|(area, _)| area.contains(at));
        if let Some(&(_, Target::InDiff(Spot::Row(row)))) = hit
            && frame.is_some_and(|frame| frame.contains(at))
        {
            let view = self.diff_view(&subject);
            view.anchor.get_or_insert(view.cursor);
            (view.cursor, self.state.dirty) = (moved(row, 0, view.rows.len()), true);
        }
    }

    fn code_width(&self, subject: &Subject) -> usize {
        self.state.measures.code_widths.get(subject).copied().unwrap_or_default().max(2)
    }
}

/// Every place among `count`, beginning at `start`.
fn around(start: usize, count: usize) -> impl DoubleEndedIterator<Item = usize> {
    (start..start + count).map(move |at| at % count)
}

fn show(view: &mut DiffView, row: usize) {
    (view.cursor, view.wished_top) = (row, Some(row.saturating_sub(LEAD)));
}

fn width_of(view: &DiffView, row: usize) -> usize {
    view.rows.get(row).and_then(|row| view.line_of(row)).map_or(0, |line| shown(&line.text).width())
}

fn widest_near_cursor(view: &DiffView) -> usize {
    const ROWS: usize = 60;
    let near = view.cursor.saturating_sub(ROWS)..view.cursor + ROWS;
    near.map(|row| width_of(view, row)).max().unwrap_or(0)
}

/// Goes to the first match from the row `from` on, or to the last before it, and brings it into view.
fn find(view: &mut DiffView, from: usize, is_forward: bool, width: usize) -> bool {
    let Some(diff) = &view.diff else { return false };
    let is_match = |at: &usize| {
        let text = match &view.rows[*at] {
            Row::Note(text) | Row::Comment { text, .. } => text,
            Row::File(file) => &diff.files[*file].path,
            Row::Line { file, line, .. } => &diff.files[*file].lines[*line].text,
            Row::Remark(_) => return false,
        };
        !matches(text, &view.query).is_empty()
    };
    let mut rows = around(from, view.rows.len());
    let Some(row) = (if is_forward { rows.find(is_match) } else { rows.rfind(is_match) }) else {
        return false;
    };
    let code = view.line_of(&view.rows[row]).map(|line| shown(&line.text)).unwrap_or_default();
    let end = matches(&code, &view.query).first().map_or(0, |found| code[..found.end].width());
    view.shift = if end < width { 0 } else { end - width * 3 / 4 };
    show(view, row);
    true
}
