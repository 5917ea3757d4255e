//! Text from outside, made safe to draw and fitted by display width.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// One line with no control characters, and none of the marks that reorder text.
pub fn plain(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let spaced = text.replace('\t', "    ").replace('\n', " ");
    spaced.chars().filter(|&c| !c.is_control() && !reorders(c)).collect()
}

/// Keeps line breaks and tabs, and drops the other control characters.
pub fn plain_lines(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

/// Whether each word of the filter is somewhere in the text, in any case.
pub fn has_words(text: &str, filter: &str) -> bool {
    let text = text.to_lowercase();
    filter.to_lowercase().split_whitespace().all(|word| text.contains(word))
}

/// Cuts the line to `width` columns, ending it with an ellipsis if anything was lost.
pub fn fit(line: Line<'static>, width: usize) -> Line<'static> {
    if line.width() <= width {
        return line;
    }
    let Some(mut room) = width.checked_sub(1) else { return Line::default() };
    let mut spans = Vec::new();
    for span in line.spans {
        if span.width() > room {
            let kept = &span.content[..prefix_within(&span.content, room)];
            spans.push(Span::styled(format!("{kept}…"), span.style));
            break;
        }
        room -= span.width();
        spans.push(span);
    }
    Line::from(spans).style(line.style)
}

/// As much of the text's end as fits, which of a path says the most.
pub fn tail(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fitting = text.grapheme_indices(true).rev().take_while(|(_, grapheme)| {
        used += grapheme.width();
        used <= width
    });
    format!("…{}", fitting.last().map_or("", |(at, _)| &text[at..]))
}

/// How many bytes of the text fit in `width` columns.
pub fn prefix_within(text: &str, width: usize) -> usize {
    let mut used = 0;
    let past = text.grapheme_indices(true).find(|(_, grapheme)| {
        used += grapheme.width();
        used > width
    });
    past.map_or(text.len(), |(at, _)| at)
}

/// Breaks the line between words, and within a word that is longer than a line.
pub fn wrap(line: &Line, width: usize) -> Vec<Line<'static>> {
    let mut wrapped = Wrapped { full: Vec::new(), last: Vec::new(), used: 0 };
    let width = width.max(2);
    for span in &line.spans {
        for mut word in span.content.split_inclusive(' ') {
            let needed = word.trim_end().width();
            if needed > 0 && needed <= width && wrapped.used + needed > width {
                wrapped.break_line();
            }
            while needed > width && wrapped.used + word.trim_end().width() > width {
                let fitting = prefix_within(word, width.saturating_sub(wrapped.used));
                if fitting == 0 && wrapped.used == 0 {
                    break;
                }
                wrapped.push(&word[..fitting], span.style);
                wrapped.break_line();
                word = &word[fitting..];
            }
            wrapped.push(word, span.style);
        }
    }
    wrapped.break_line();
    wrapped.full
}

struct Wrapped {
    full: Vec<Line<'static>>,
    last: Vec<Span<'static>>,
    used: usize,
}

impl Wrapped {
    fn push(&mut self, text: &str, style: Style) {
        self.used += text.width();
        match self.last.last_mut() {
            Some(span) if span.style == style => span.content.to_mut().push_str(text),
            _ => self.last.push(Span::styled(text.to_owned(), style)),
        }
    }

    fn break_line(&mut self) {
        if let Some(span) = self.last.last_mut() {
            span.content = span.content.trim_end().to_owned().into();
        }
        self.full.push(Line::from(std::mem::take(&mut self.last)));
        self.used = 0;
    }
}

/// Wraps each line of a text from outside.
pub fn paragraphs(text: &str, style: Style, width: usize) -> Vec<Line<'static>> {
    text.lines().flat_map(|line| wrap(&Span::styled(plain(line), style).into(), width)).collect()
}

/// A message, with a full stop, and a capital unless it starts with a name. A first word with more
/// than small letters is one, such as a setting's, a file's or a host's.
pub fn sentence(text: &str) -> String {
    let mut text = text.trim().to_owned();
    let first = text.split_whitespace().next().unwrap_or_default();
    if first
        .trim_end_matches([',', ':', ';', '.'])
        .chars()
        .all(|it| it.is_ascii_lowercase() || it == '\'')
    {
        text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    }
    if !text.ends_with(['.', '?', '!']) {
        text.push('.');
    }
    text
}

/// A spec's code, if it has one, and its name.
pub fn spec_title(code: Option<&str>, name: &str) -> String {
    code.map_or(name.into(), |code| format!("{code} {name}"))
}

/// `1 commit`, `3 commits`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_cut_by_display_width() {
        let cut = |width| fit(Line::from("1 模块组织"), width).to_string();
        assert_eq!(
            [cut(10), cut(9), cut(8), cut(1), cut(0)],
            ["1 模块组织", "1 模块组…", "1 模块…", "…", ""]
        );
    }

    #[test]
    fn a_sentence_leaves_the_name_that_it_starts_with_as_it_is() {
        for name in [
            "remote.address",
            "log_retention_days",
            "config.toml:",
            "src/a",
            "https://a.example",
            "db2",
            "my-host",
            "macOS",
        ] {
            assert_eq!(sentence(&format!("{name} is wrong")), format!("{name} is wrong."));
        }
        assert_eq!(
            ["it's gone", "no: why?", "gone"].map(sentence),
            ["It's gone.", "No: why?", "Gone."]
        );
    }

    #[test]
    fn wrapping_breaks_between_words_and_loses_nothing() {
        let lines = paragraphs("a bb ccc\n模块组织模块 \x1b[2Jd", Style::new(), 5);
        let lines: Vec<_> = lines.iter().map(Line::to_string).collect();
        assert_eq!(lines, ["a bb", "ccc", "模块", "组织", "模块", "[2Jd"]);
    }
}
