//! What a view with nothing in it says: what it is for, and the keys that fill it.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::Canvas;
use crate::action::Action;
use crate::area::{centred, take_top};
use crate::state::Target;
use crate::text::wrap;
use crate::theme::Role;

const WIDTH: u16 = 58;

#[derive(Default)]
pub struct Empty<'a> {
    pub title: &'a str,
    pub purpose: &'a str,
    /// Between the purpose and the keys.
    pub facts: Vec<Line<'static>>,
    /// Each with what it does.
    pub ways: &'a [(Action, &'a str)],
}

impl Empty<'_> {
    pub fn draw(self, canvas: &mut Canvas, area: Rect) {
        let width = area.width.min(WIDTH);
        let title = vec![canvas.strong(Role::Text, self.title).into()];
        let mut parts =
            vec![title, canvas.paragraphs(Role::Muted, self.purpose, width), self.facts];
        parts.retain(|part| !part.is_empty());
        let lines = parts.join(&Line::default());
        let way = |&(action, does): &(Action, &str)| {
            (action, wrap(&canvas.hint(action.home(), action, does).into(), width.into()))
        };
        let ways: Vec<_> = self.ways.iter().map(way).collect();
        let key_rows: usize = ways.iter().map(|(_, lines)| lines.len()).sum();
        let mut area = centred(area, width.into(), lines.len() + 1 + key_rows);
        // In a low pane, the keys are what must show.
        let rows = usize::from(area.height).saturating_sub(key_rows);
        canvas.write_lines(take_top(&mut area, rows), lines);
        for (action, lines) in ways {
            let place = take_top(&mut area, lines.len());
            canvas.write_lines(place, lines);
            if canvas.state.dialogs.is_empty() {
                canvas.target(place, Target::Action(action));
            }
        }
    }
}
