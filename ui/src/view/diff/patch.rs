//! A diff that came as text, in the look of the diff view.

use canopy_protocol::review::Diff;
use ratatui::text::Line;

use super::{code, files};
use crate::state::diff::{DiffView, patch::parse, twins};
use crate::view::canvas::Canvas;

pub fn patch(canvas: &Canvas, text: &str, shift: usize, width: usize) -> Vec<Line<'static>> {
    let diff = Diff { files: parse(text), ..Diff::default() };
    let numbers =
        diff.files.iter().flat_map(|file| &file.lines).filter_map(|it| it.old.max(it.new));
    let digits = numbers.max().map_or(0, |highest| highest.to_string().len());
    let (view, mut lines) = (DiffView { shift, ..DiffView::default() }, Vec::new());
    for (index, file) in diff.files.iter().enumerate() {
        lines.extend((!file.path.is_empty()).then(|| files::heading(canvas, &diff, index, width)));
        lines.extend(file.lines.iter().zip(twins(&file.lines)).map(|(line, twin)| {
            code::line(canvas, &view, line, twin.map(|at| &file.lines[at]), digits, width)
        }));
    }
    lines
}
