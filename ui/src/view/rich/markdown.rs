//! Markdown as lines. A link shows its address, and HTML is shown as it was written.

use pulldown_cmark::{Alignment, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::table::{Row, table};
use crate::state::diff::text::shown;
use crate::text::wrap;
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::status::{DONE, IDLE, Mark};

pub fn markdown(canvas: &Canvas, text: &str, width: usize) -> Vec<Line<'static>> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut page = Page::default();
    let mut writer = Writer { canvas, width, page: &mut page };
    Parser::new_ext(text, options).for_each(|event| writer.take(event));
    writer.end_line();
    page.lines
}

/// What a quote, an item or a block of code puts before its first line, and before the others.
struct Margin {
    first: Option<Span<'static>>,
    rest: Span<'static>,
}

#[derive(Default)]
struct Page {
    lines: Vec<Line<'static>>,
    /// The text since the last line ended.
    spans: Vec<Span<'static>>,
    /// A blank line is owed before the next.
    wants_gap: bool,
    /// These are stacks, the innermost last.
    margins: Vec<Margin>,
    styles: Vec<Style>,
    /// The next number of each list that has them.
    lists: Vec<Option<u64>>,
    addresses: Vec<String>,
    /// The block of code or HTML so far.
    verbatim: Option<String>,
    rows: Vec<Row>,
    alignments: Vec<Alignment>,
}

struct Writer<'a> {
    canvas: &'a Canvas<'a>,
    width: usize,
    page: &'a mut Page,
}

impl Writer<'_> {
    fn take(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) if let Some(block) = &mut self.page.verbatim => {
                block.push_str(&text)
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.write(&text, Style::new())
            }
            Event::Code(text) => self.write(&text, self.canvas.style(Role::Accent)),
            Event::SoftBreak => self.write(" ", Style::new()),
            Event::HardBreak => self.end_line(),
            Event::Rule => {
                self.end_line();
                self.put(vec![self.canvas.span(Role::Border, "─".repeat(self.room())).into()]);
                self.page.wants_gap = true;
            }
            Event::TaskListMarker(is_done) => self.tick(if is_done { DONE } else { IDLE }),
            // Their syntax is not switched on.
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {}
        }
    }

    fn start(&mut self, tag: Tag) {
        let style = Style::new();
        match tag {
            Tag::Emphasis => self.push_style(style.italic()),
            Tag::Strong => self.push_style(style.bold()),
            Tag::Strikethrough => self.push_style(style.crossed_out()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.page.addresses.push(dest_url.into_string());
                self.push_style(style.underlined());
            }
            Tag::Heading { level, .. } => {
                self.end_line();
                self.push_style(match level {
                    HeadingLevel::H1 => self.canvas.style(Role::Accent).bold().underlined(),
                    HeadingLevel::H2 => self.canvas.style(Role::Accent).bold(),
                    _ => style.bold(),
                });
            }
            Tag::List(first) => {
                self.end_line();
                self.page.lists.push(first);
            }
            Tag::Item => {
                let bullet = if self.page.lists.len() % 2 == 1 { "• " } else { "◦ " };
                let number = self.page.lists.last_mut().and_then(Option::as_mut);
                let number = number.map(|next| std::mem::replace(next, *next + 1));
                let marker = number.map_or(bullet.into(), |number| format!("{number}. "));
                self.indent(&marker, &" ".repeat(marker.chars().count()), Role::Muted);
            }
            Tag::BlockQuote(_) => {
                self.indent("▎ ", "▎ ", Role::Muted);
                self.push_style(style.italic());
            }
            Tag::CodeBlock(_) | Tag::HtmlBlock => {
                self.indent("│ ", "│ ", Role::Border);
                self.page.verbatim = Some(String::new());
            }
            Tag::Table(alignments) => {
                self.end_line();
                self.page.alignments = alignments;
            }
            Tag::TableHead | Tag::TableRow => self.page.rows.push(Row::new()),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough => {
                self.page.styles.pop();
            }
            TagEnd::Link | TagEnd::Image => {
                self.page.styles.pop();
                let address = self.page.addresses.pop().unwrap_or_default();
                let is_shown = self.page.spans.last().is_some_and(|text| text.content == address);
                if !is_shown && !address.is_empty() {
                    self.write(&format!(" ({address})"), self.canvas.style(Role::Muted));
                }
            }
            TagEnd::Paragraph => self.end_block(),
            TagEnd::Heading(_) => {
                self.page.styles.pop();
                self.end_block();
            }
            TagEnd::List(_) => {
                self.page.lists.pop();
                self.page.wants_gap |= self.page.lists.is_empty();
            }
            TagEnd::Item => {
                self.end_line();
                self.page.margins.pop();
            }
            TagEnd::BlockQuote(_) => {
                self.page.styles.pop();
                self.page.margins.pop();
            }
            TagEnd::CodeBlock | TagEnd::HtmlBlock => {
                let (block, room) = (self.page.verbatim.take().unwrap_or_default(), self.room());
                let line = |text| wrap(&self.canvas.span(Role::Text, shown(text)).into(), room);
                self.put(block.lines().flat_map(line).collect());
                self.page.margins.pop();
                self.end_block();
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.page.spans).into();
                if let Some(row) = self.page.rows.last_mut() {
                    row.push(cell);
                }
            }
            TagEnd::Table => {
                let rows = std::mem::take(&mut self.page.rows);
                self.put(table(self.canvas, rows, &self.page.alignments, self.room()));
                self.end_block();
            }
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.page.styles.last().copied().unwrap_or(self.canvas.style(Role::Text))
    }

    fn push_style(&mut self, style: Style) {
        self.page.styles.push(self.style().patch(style));
    }

    fn write(&mut self, text: &str, style: Style) {
        let text = shown(&text.replace('\n', " "));
        self.page.spans.push(Span::styled(text, self.style().patch(style)));
    }

    /// It takes the place of a bullet, and follows a number.
    fn tick(&mut self, mark: Mark) {
        match (self.page.lists.last(), self.page.margins.last_mut()) {
            (Some(None), Some(margin)) => margin.first = Some(self.canvas.mark(mark)),
            _ => self.page.spans.push(self.canvas.mark(mark)),
        }
    }

    fn indent(&mut self, first: &str, rest: &str, role: Role) {
        self.end_line();
        self.pay_gap();
        let [first, rest] = [first, rest].map(|text| self.canvas.span(role, text));
        self.page.margins.push(Margin { first: Some(first), rest });
    }

    /// How many margins are drawn, and their width. They leave the text half of the room.
    fn drawn_margins(&self) -> (usize, usize) {
        let ends = self.page.margins.iter().scan(0, |end, margin| {
            *end += margin.rest.width();
            Some(*end)
        });
        (1..).zip(ends).take_while(|(_, end)| *end <= self.width / 2).last().unwrap_or_default()
    }

    fn room(&self) -> usize {
        self.width - self.drawn_margins().1
    }

    fn end_line(&mut self) {
        if !self.page.spans.is_empty() {
            let line = Line::from(std::mem::take(&mut self.page.spans));
            self.put(wrap(&line, self.room()));
        }
    }

    fn end_block(&mut self) {
        self.end_line();
        self.page.wants_gap = true;
    }

    fn pay_gap(&mut self) {
        if std::mem::take(&mut self.page.wants_gap) {
            let margins = self.page.margins.iter().take(self.drawn_margins().0);
            self.page.lines.push(margins.map(|margin| margin.rest.clone()).collect());
        }
    }

    fn put(&mut self, lines: Vec<Line<'static>>) {
        self.pay_gap();
        let count = self.drawn_margins().0;
        for line in lines {
            let margins = self.page.margins.iter_mut().take(count);
            let margins = margins.map(|it| it.first.take().unwrap_or_else(|| it.rest.clone()));
            self.page.lines.push(margins.chain(line.spans).collect());
        }
    }
}
