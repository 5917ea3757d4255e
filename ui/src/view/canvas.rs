//! What every view draws with. It clips to the area given, and takes the controls out of text.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use super::Frame;
use crate::action::Action;
use crate::area::take_left;
use crate::keymap::Context;
use crate::state::{Measures, State, Target};
use crate::text::{fit, paragraphs, plain};
use crate::theme::Role;

pub struct Canvas<'a> {
    pub state: &'a State,
    pub frame: Frame,
}

impl<'a> Canvas<'a> {
    pub fn new(state: &'a State, area: Rect) -> Self {
        let (buffer, measures) = (Buffer::empty(area), Measures::default());
        Self { state, frame: Frame { buffer, holes: Vec::new(), inlay: None, measures } }
    }

    pub fn style(&self, role: Role) -> Style {
        self.state.options.theme.style(role)
    }

    pub fn span(&self, role: Role, text: impl AsRef<str>) -> Span<'static> {
        Span::styled(plain(text.as_ref()), self.style(role))
    }

    pub fn strong(&self, role: Role, text: impl AsRef<str>) -> Span<'static> {
        self.span(role, text).patch_style(Style::new().bold())
    }

    pub fn paragraphs(&self, role: Role, text: &str, width: u16) -> Vec<Line<'static>> {
        paragraphs(text, self.style(role), width.into())
    }

    /// A key and what it does, or nothing if the action has no key.
    pub fn hint(
        &self,
        context: Option<Context>,
        action: Action,
        label: &str,
    ) -> Vec<Span<'static>> {
        let chord = self.state.options.keymap.chord(context, action);
        chord.map(|chord| self.key_hint(&chord, label)).unwrap_or_default()
    }

    pub fn key_hint(&self, key: &str, label: &str) -> Vec<Span<'static>> {
        vec![self.strong(Role::Key, key), self.span(Role::Muted, format!(" {label}"))]
    }

    /// Writes on the area's first row, and gives the cells that it took.
    pub fn write(&mut self, area: Rect, line: impl Into<Line<'static>>) -> Rect {
        if area.is_empty() {
            return area;
        }
        let line = fit(line.into(), area.width.into());
        self.frame.buffer.set_line(area.x, area.y, &line, area.width);
        Rect { width: line.width() as u16, height: 1, ..area }
    }

    pub fn write_right(&mut self, mut area: Rect, line: impl Into<Line<'static>>) -> Rect {
        let line = line.into();
        let spare = usize::from(area.width).saturating_sub(line.width());
        take_left(&mut area, spare);
        self.write(area, line)
    }

    /// Writes at both ends of a row. When they do not fit, the right one gets half at most.
    pub fn write_ends(
        &mut self,
        area: Rect,
        left: impl Into<Line<'static>>,
        right: impl Into<Line<'static>>,
    ) {
        let (left, width) = (left.into(), usize::from(area.width));
        let right = fit(right.into(), width.saturating_sub(left.width() + 1).max(width / 2));
        let taken = self.write_right(area, right).width;
        self.write(Rect { width: area.width.saturating_sub(taken + taken.min(1)), ..area }, left);
    }

    pub fn write_lines(&mut self, area: Rect, lines: impl IntoIterator<Item = Line<'static>>) {
        for (area, line) in area.rows().zip(lines) {
            self.write(area, line);
        }
    }

    pub fn border(&mut self, area: Rect, role: Role) {
        let block =
            Block::bordered().border_type(BorderType::Rounded).border_style(self.style(role));
        block.render(area, &mut self.frame.buffer);
    }

    /// Empties the area, so that nothing under it shows or can be clicked.
    pub fn clear(&mut self, area: Rect) {
        let buffer = &mut self.frame.buffer;
        for y in area.top()..area.bottom() {
            // A wide character that reaches into the area would hide its first column.
            let before = area.x.checked_sub(1).and_then(|x| buffer.cell_mut((x, y)));
            if let Some(cell) = before.filter(|cell| Span::raw(cell.symbol()).width() > 1) {
                cell.set_symbol(" ");
            }
        }
        Clear.render(area, buffer);
        self.frame.measures.targets.retain(|(target, _)| !target.intersects(area));
    }

    pub fn tint(&mut self, area: Rect, role: Role) {
        let style = self.style(role);
        self.frame.buffer.set_style(area, style);
    }

    pub fn target(&mut self, area: Rect, target: Target) {
        self.frame.measures.targets.push((area, target));
    }
}
