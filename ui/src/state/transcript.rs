//! The end of a run's output, as lines that hold no escape sequences.

use std::collections::VecDeque;
use std::fmt;
use std::num::NonZeroU16;

use canopy_protocol::graph::TranscriptEntry;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

use crate::text::plain;

const MAX_LINES: usize = 5000;
const MAX_LINE_CHARS: usize = 4000;
/// Enough rows for a progress display that moves the cursor up. The view wraps lines itself.
const PRINTER_ROWS: NonZeroU16 = NonZeroU16::new(8).unwrap();
const PRINTER_COLS: NonZeroU16 = NonZeroU16::new(200).unwrap();

#[derive(Debug, Clone, PartialEq)]
pub enum TranscriptLine {
    Said(String),
    Tool { name: String, detail: String, call: String, outcome: Option<Outcome> },
    Error(String),
    Printed(Vec<Span<'static>>),
}

/// How a tool call ended.
#[derive(Debug, Clone, PartialEq)]
pub struct Outcome {
    pub failed: bool,
    pub lines: Vec<String>,
}

#[derive(Default)]
pub struct Transcript {
    settled: VecDeque<TranscriptLine>,
    /// The last settled line goes on in the printer's first row.
    unfinished: bool,
    printer: Option<vt100::Parser>,
    /// The printer's screen, which the program may still rewrite.
    live: Vec<TranscriptLine>,
}

impl fmt::Debug for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.lines()).finish()
    }
}

impl Transcript {
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = &TranscriptLine> {
        self.settled.iter().chain(&self.live)
    }

    /// Gives how many lines were added.
    pub fn extend(&mut self, entries: Vec<TranscriptEntry>) -> usize {
        let clean = |text: &str| plain(text).chars().take(MAX_LINE_CHARS).collect::<String>();
        let before = self.settled.len() + self.live.len();
        for entry in entries {
            match entry {
                TranscriptEntry::Output { text } => self.print(&text),
                TranscriptEntry::Text { text } => {
                    self.settle(text.lines().map(clean).map(TranscriptLine::Said));
                }
                TranscriptEntry::Error { text } => {
                    self.settle(text.lines().map(clean).map(TranscriptLine::Error));
                }
                TranscriptEntry::Outcome { call, failed, text } => {
                    let lines = text.lines().map(clean).collect();
                    self.conclude(&call, Outcome { failed, lines });
                }
                TranscriptEntry::Tool { name, detail, call } => {
                    self.settle([TranscriptLine::Tool {
                        name: clean(&name),
                        detail: clean(&detail),
                        call,
                        outcome: None,
                    }]);
                }
            }
        }
        let added = (self.settled.len() + self.live.len()).saturating_sub(before);
        self.settled.drain(..self.settled.len().saturating_sub(MAX_LINES));
        added
    }

    fn conclude(&mut self, id: &str, ending: Outcome) {
        let open = self.settled.iter_mut().rev().find_map(|line| match line {
            TranscriptLine::Tool { call, outcome: open @ None, .. } if call == id => Some(open),
            _ => None,
        });
        if let Some(open) = open {
            *open = Some(ending);
        }
    }

    fn settle(&mut self, lines: impl IntoIterator<Item = TranscriptLine>) {
        (self.printer, self.unfinished) = (None, false);
        self.settled.extend(self.live.drain(..).chain(lines));
    }

    fn print(&mut self, text: &str) {
        let printer = self
            .printer
            .get_or_insert_with(|| vt100::Parser::new(PRINTER_ROWS, PRINTER_COLS, MAX_LINES));
        // Small pieces keep the scrollback, at 32 bytes a cell, small.
        for piece in text.replace('\n', "\r\n").as_bytes().chunks(512) {
            printer.process(piece);
            let screen = printer.screen_mut();
            for back in (1..=screen.scrollback_len()).rev() {
                screen.set_scrollback(back);
                match (self.settled.back_mut(), read_row(screen, 0)) {
                    (Some(TranscriptLine::Printed(line)), row)
                        if self.unfinished && is_short(line) =>
                    {
                        line.extend(row);
                    }
                    (_, row) => self.settled.push_back(TranscriptLine::Printed(row)),
                }
                self.unfinished = screen.row_wrapped(0);
            }
            screen.set_scrollback(0);
            screen.clear_scrollback();
        }
        self.live = read_screen(printer.screen());
    }
}

fn is_short(line: &[Span]) -> bool {
    line.iter().map(|span| span.content.len()).sum::<usize>() < MAX_LINE_CHARS
}

fn read_screen(screen: &vt100::Screen) -> Vec<TranscriptLine> {
    let mut lines: Vec<Vec<Span>> = Vec::new();
    for row in 0..PRINTER_ROWS.get() {
        match lines.last_mut() {
            Some(line) if screen.row_wrapped(row - 1) => line.extend(read_row(screen, row)),
            _ => lines.push(read_row(screen, row)),
        }
    }
    while lines.pop_if(|line| line.is_empty()).is_some() {}
    lines.into_iter().map(TranscriptLine::Printed).collect()
}

fn read_row(screen: &vt100::Screen, row: u16) -> Vec<Span<'static>> {
    let mut cells: Vec<_> =
        (0..PRINTER_COLS.get()).filter_map(|col| screen.cell(row, col)).collect();
    while cells.pop_if(|cell| !cell.has_contents()).is_some() {}
    let mut spans: Vec<Span> = Vec::new();
    for cell in cells.into_iter().filter(|cell| !cell.is_wide_continuation()) {
        let text = if cell.has_contents() { cell.contents() } else { " " };
        match (spans.last_mut(), style_of(cell)) {
            (Some(span), style) if span.style == style => span.content.to_mut().push_str(text),
            (_, style) => spans.push(Span::styled(text.to_owned(), style)),
        }
    }
    spans
}

fn style_of(cell: &vt100::Cell) -> Style {
    let color = |color| match color {
        vt100::Color::Default => None,
        vt100::Color::Idx(index) => Some(Color::Indexed(index)),
        vt100::Color::Rgb(r, g, b) => Some(Color::Rgb(r, g, b)),
    };
    let mut add_modifier = Modifier::empty();
    add_modifier.set(Modifier::BOLD, cell.bold());
    add_modifier.set(Modifier::DIM, cell.dim());
    add_modifier.set(Modifier::ITALIC, cell.italic());
    add_modifier.set(Modifier::UNDERLINED, cell.underline());
    add_modifier.set(Modifier::REVERSED, cell.inverse());
    Style { fg: color(cell.fgcolor()), bg: color(cell.bgcolor()), add_modifier, ..Style::new() }
}
