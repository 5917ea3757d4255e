//! The lines of a thread's conversation.

use canopy_protocol::review::visible;
use ratatui::text::{Line, Span};

use crate::state::thread::conversation::Entry;
use crate::text::{fit, sentence};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::rich;
use crate::view::status::{DONE, FAILED, IDLE, Mark, NEEDS_YOU, PENDING};

const MESSAGE: Mark = Mark { glyph: "›", role: Role::Key };
const NARRATION: Mark = Mark { glyph: "—", ..IDLE };
/// Of a failed call's error.
const ERROR_ROWS: usize = 3;

/// Calls and asks in a row stand close together.
pub fn are_close(before: &Entry, after: &Entry) -> bool {
    [before, after].iter().all(|it| matches!(it, Entry::Call { .. } | Entry::Ask { .. }))
}

pub fn lines(canvas: &Canvas, entry: &Entry, width: u16) -> Vec<Line<'static>> {
    let inner = width.saturating_sub(2);
    match entry {
        Entry::Message(text) => {
            let mut lines = canvas.marked(MESSAGE, Role::Text, text, width);
            let spans = lines.iter_mut().flat_map(|line| &mut line.spans);
            spans.for_each(|span| span.style = span.style.bold());
            lines
        }
        Entry::Answer(text) => indented(rich::markdown(canvas, text, inner.into())),
        Entry::Call { name, gist, outcome, .. } => {
            let (mark, error) = match outcome {
                None => (PENDING, None),
                Some(Ok(())) => (DONE, None),
                Some(Err(error)) => (FAILED, Some(error)),
            };
            let name = canvas.strong(Role::Muted, format!("{name} "));
            let call = vec![canvas.mark(mark), name, canvas.span(Role::Muted, visible(gist))];
            let error =
                error.map(|text| canvas.paragraphs(Role::Muted, text, inner.saturating_sub(2)));
            let error = indented(error.into_iter().flatten().take(ERROR_ROWS));
            indented([fit(call.into(), inner.into())].into_iter().chain(error))
        }
        Entry::Ask { title, is_open: true, .. } => {
            indented(canvas.marked(NEEDS_YOU, Role::Attention, title, inner))
        }
        Entry::Ask { title, .. } => {
            indented(canvas.marked(Mark { glyph: "◇", ..IDLE }, Role::Muted, title, inner))
        }
        Entry::Narration(text) => canvas.marked(NARRATION, Role::Muted, text, width),
        Entry::Failure(error) => canvas.marked(FAILED, Role::Failed, &sentence(error), width),
    }
}

fn indented(lines: impl IntoIterator<Item = Line<'static>>) -> Vec<Line<'static>> {
    let indent = |line: Line<'static>| [Span::raw("  ")].into_iter().chain(line.spans).collect();
    lines.into_iter().map(indent).collect()
}
