//! The keys in force, as a page and as the box that follows the prefix.

use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::canvas::{Canvas, row, take_bottom, take_left};
use crate::keymap::{CONTEXTS, Context};
use crate::state::Target;
use crate::text::fit;
use crate::theme::Role;

const COLUMN_WIDTH: u16 = 60;
const BOX_COLUMN_WIDTH: usize = 24;

/// The page's width and lines: two columns where they fit, the keys for where you are first.
pub fn page(canvas: &Canvas) -> (u16, Vec<Line<'static>>) {
    let mut contexts = CONTEXTS;
    contexts.sort_by_key(|&(context, ..)| Some(context) != canvas.state.context());
    let mut sections: Vec<_> =
        contexts.iter().map(|&(context, _, title)| section(canvas, context, title)).collect();
    sections.retain(|lines| lines.len() > 2);
    let width = canvas.dialog_width(2 * COLUMN_WIDTH);
    if width < 2 * COLUMN_WIDTH {
        return (width.min(COLUMN_WIDTH), sections.concat());
    }
    let mut columns = [Vec::new(), Vec::new()];
    for lines in sections {
        columns[usize::from(columns[1].len() < columns[0].len())].extend(lines);
    }
    let lines = (0..columns[0].len().max(columns[1].len())).map(|index| {
        let [left, right] =
            columns.each_ref().map(|column| column.get(index).cloned().unwrap_or_default());
        let mut line = fit(left, usize::from(COLUMN_WIDTH) - 2);
        line.push_span(" ".repeat(usize::from(COLUMN_WIDTH) - line.width()));
        line.extend(right);
        line
    });
    (width, lines.collect())
}

fn section(canvas: &Canvas, context: Context, title: &str) -> Vec<Line<'static>> {
    let keymap = &canvas.state.options.keymap;
    let mut heading = Line::from(canvas.strong(Role::Text, title));
    if context == Context::AfterPrefix {
        let Some(prefix) = keymap.prefix else { return Vec::new() };
        heading.push_span(canvas.strong(Role::Key, format!("  {prefix}")));
    }
    let rows = keymap.table(context).into_iter().map(|(keys, action)| {
        let keys = canvas.span(Role::Key, format!("{:11} ", keys.join(" ")));
        Line::from(vec![keys, canvas.span(Role::Text, action.wording().description)])
    });
    [heading].into_iter().chain(rows).chain([Line::default()]).collect()
}

pub fn prefix_box(canvas: &mut Canvas, mut panes: Rect) {
    let (state, keymap) = (canvas.state, &canvas.state.options.keymap);
    let table = keymap.table(Context::AfterPrefix);
    let columns = (usize::from(panes.width).saturating_sub(4) / BOX_COLUMN_WIDTH).clamp(1, 3);
    let rows = table.len().div_ceil(columns).max(1);
    let mut area = take_bottom(&mut panes, rows + 2);
    let spare = usize::from(area.width).saturating_sub(columns * BOX_COLUMN_WIDTH + 4);
    take_left(&mut area, spare);
    canvas.titled_box(area, &keymap.prefix.map(|key| key.to_string()).unwrap_or_default());
    let mut body = area.inner(Margin::new(2, 1));
    for entries in table.chunks(rows) {
        let column = take_left(&mut body, BOX_COLUMN_WIDTH);
        for (index, (keys, action)) in entries.iter().enumerate() {
            let (key, text) = match state.refusal(*action) {
                None => (Role::Key, Role::Text),
                Some(_) => (Role::Muted, Role::Muted),
            };
            let all = Some(keys.join(" ")).filter(|all| all.chars().count() <= 6);
            let key = canvas.strong(key, format!("{:>6}", all.as_ref().unwrap_or(&keys[0])));
            canvas.write(
                row(column, index),
                vec![key, Span::raw("  "), canvas.span(text, action.wording().hint)],
            );
            canvas.target(row(column, index), Target::Action(*action));
        }
    }
}
