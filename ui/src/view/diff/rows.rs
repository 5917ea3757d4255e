//! The rows of a diff that are in view. Only those are ever laid out.

use canopy_protocol::layout::View;
use canopy_protocol::review::{Diff, Subject, visible};
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{code, files};
use crate::area::take_top;
use crate::state::diff::{DiffView, Row, Spot};
use crate::state::{Extent, Target};
use crate::theme::Role;
use crate::view::canvas::Canvas;

struct Page<'a> {
    view: &'a DiffView,
    diff: &'a Diff,
    width: usize,
    /// Of the widest line number.
    digits: usize,
}

pub fn draw(canvas: &mut Canvas, mut room: Rect, subject: &Subject, view: &DiffView, diff: &Diff) {
    let (own, count) = (View::Diff(subject.clone()), view.rows.len());
    let highest =
        diff.files.iter().filter_map(|it| it.lines.last()).filter_map(|it| it.old.max(it.new));
    let digits = highest.max().unwrap_or(0).to_string().len().max(2);
    let page = Page { view, diff, width: room.width.into(), digits };
    let height = usize::from(room.height);

    let wished = view.wished_top.unwrap_or(canvas.state.extent(&own).top);
    let below = view.rows.iter().skip(view.cursor + 1).take(height / 2);
    let comments = below.take_while(|row| matches!(row, Row::Comment { .. })).count();
    let last_top = page.top_for(canvas, count.saturating_sub(1), height);
    let top = wished
        .min(last_top)
        .max(page.top_for(canvas, view.cursor + comments, height))
        .min(view.cursor);
    let measures = &mut canvas.frame.measures;
    measures.extents.insert(own, Extent { top, overflow: last_top });
    measures.code_widths.insert(subject.clone(), page.width.saturating_sub(code::gutter(digits)));
    canvas.scrollbar(room, top, last_top + height);

    if let Some(file) = page.pinned(top) {
        canvas.write(take_top(&mut room, 1), files::heading(canvas, diff, file, page.width));
    }
    for (index, row) in view.rows.iter().enumerate().skip(top).take(height) {
        let lines = page.lines(canvas, row);
        let area = take_top(&mut room, lines.len());
        canvas.write_lines(area, lines);
        canvas.target(area, Target::InDiff(Spot::Row(index)));
        if view.selection().contains(&index) {
            canvas.tint(area, Role::Selection);
        }
    }
}

impl Page<'_> {
    /// The file whose heading stays above the rows, once it has scrolled away.
    fn pinned(&self, top: usize) -> Option<usize> {
        self.view.rows.get(top).filter(|row| !matches!(row, Row::File(_)))?.file()
    }

    /// The earliest first row with which `last` is still in view.
    fn top_for(&self, canvas: &Canvas, last: usize, height: usize) -> usize {
        let (mut used, mut top) = (0, last);
        for (index, row) in self.view.rows.iter().enumerate().take(last + 1).rev() {
            used += match row {
                Row::Note(_) | Row::Comment { .. } => self.lines(canvas, row).len(),
                _ => 1,
            };
            if used + usize::from(self.pinned(index).is_some()) > height {
                break;
            }
            top = index;
        }
        top
    }

    fn lines(&self, canvas: &Canvas, row: &Row) -> Vec<Line<'static>> {
        let margin = " ".repeat(code::gutter(self.digits) - 2);
        let prose = |role, text: &str, width: usize| {
            canvas.paragraphs(role, &(visible(text) + " "), width as u16)
        };
        match *row {
            Row::Note(ref text) => prose(Role::Text, text, self.width),
            Row::File(file) => vec![files::heading(canvas, self.diff, file, self.width)],
            Row::Remark(file) => {
                vec![
                    canvas
                        .span(Role::Muted, margin + "  " + files::remark(&self.diff.files[file]))
                        .into(),
                ]
            }
            Row::Line { file, line, twin } => {
                let lines = &self.diff.files[file].lines;
                let twin = twin.map(|twin| &lines[twin]);
                vec![code::line(canvas, self.view, &lines[line], twin, self.digits, self.width)]
            }
            Row::Comment { ref text, is_heading, .. } => {
                let mut lines = match is_heading {
                    true => vec![canvas.span(Role::Attention, visible(text)).into()],
                    false => prose(Role::Text, text, self.width.saturating_sub(margin.len() + 2)),
                };
                let bar =
                    canvas.span(Role::Attention, margin + if is_heading { "◆ " } else { "┃ " });
                lines.iter_mut().for_each(|line| line.spans.insert(0, bar.clone()));
                lines
            }
        }
    }
}
