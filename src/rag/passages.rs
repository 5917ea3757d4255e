//! Cuts a text into passages: at each heading, and within a long section with some overlap.

use std::ops::Range;

const LONGEST_BYTES: usize = 1200;
const OVERLAP_BYTES: usize = 160;
const LONGEST_HEADING_CHARS: usize = 120;

#[derive(Debug, Default, PartialEq)]
pub struct Passage {
    pub page: Option<usize>,
    /// Of its first line.
    pub line: usize,
    pub heading: String,
    pub text: String,
}

/// Leaves line breaks and tabs, and no other control character.
pub fn tidy(text: &str) -> String {
    text.replace(|it: char| it.is_control() && !matches!(it, '\n' | '\t'), " ")
}

pub fn of_markdown(text: &str) -> Vec<Passage> {
    let text = tidy(text);
    cut(&text, &sections(&text), None)
}

pub fn of_plain_text(text: &str, page: Option<usize>) -> Vec<Passage> {
    cut(&tidy(text), &[(0, String::new())], page)
}

/// Each section is its first byte and its headings.
fn cut(text: &str, sections: &[(usize, String)], page: Option<usize>) -> Vec<Passage> {
    let ends = sections.iter().skip(1).map(|(start, _)| *start).chain([text.len()]);
    let (mut passages, mut line, mut counted) = (Vec::new(), 1, 0);
    for ((start, heading), end) in sections.iter().zip(ends) {
        for window in windows(text, *start..end) {
            let whole = &text[window.clone()];
            let Some(first_letter) = whole.find(|it: char| !it.is_whitespace()) else { continue };
            let blank = whole[..first_letter].rfind('\n').map_or(0, |at| at + 1);
            line += text[counted..window.start].matches('\n').count();
            counted = window.start;
            passages.push(Passage {
                page,
                line: line + whole[..blank].matches('\n').count(),
                heading: heading.clone(),
                text: whole[blank..].trim_end().into(),
            });
        }
    }
    passages
}

fn windows(text: &str, Range { mut start, end }: Range<usize>) -> Vec<Range<usize>> {
    let mut windows = Vec::new();
    while end - start > LONGEST_BYTES {
        let [half, full] =
            [LONGEST_BYTES / 2, LONGEST_BYTES].map(|it| text.floor_char_boundary(start + it));
        let mut breaks = ["\n\n", "\n", " "].into_iter();
        let stop = breaks.find_map(|it| text[half..full].rfind(it)).map_or(full, |at| half + at);
        windows.push(start..stop);
        let back = text.floor_char_boundary(stop - OVERLAP_BYTES);
        let (mut breaks, tail) = (['\n', ' '].into_iter(), text[back..stop].trim_end());
        start = breaks.find_map(|it| tail.find(it)).map_or(back, |at| back + at + 1);
    }
    windows.push(start..end);
    windows
}

fn sections(text: &str) -> Vec<(usize, String)> {
    let (mut sections, mut trail) = (vec![(0, String::new())], Vec::<(usize, String)>::new());
    let (mut lines, mut offset) = (text.split_inclusive('\n').peekable(), 0);
    let (mut fence, mut follows_blank) = (None, true);
    while let Some(line) = lines.next() {
        let underlined = || underlined(line, lines.peek()?).filter(|_| follows_blank);
        let opened = ["```", "~~~"].into_iter().find(|it| line.trim_start().starts_with(it));
        if fence.is_some() || opened.is_some() {
            fence = if fence == opened { None } else { fence.or(opened) };
        } else if let Some((level, title)) = hashed(line).or_else(underlined) {
            trail.retain(|(outer, _)| *outer < level);
            trail.push((level, format!("{title:.LONGEST_HEADING_CHARS$}")));
            sections.push((offset, Vec::from_iter(trail.iter().map(|it| &*it.1)).join(" › ")));
        }
        (offset, follows_blank) = (offset + line.len(), line.trim().is_empty());
    }
    sections
}

fn hashed(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    ((1..=6).contains(&level) && title.starts_with([' ', '\t'])).then(|| (level, title.trim()))
}

fn underlined<'a>(line: &'a str, next: &str) -> Option<(usize, &'a str)> {
    let (title, rule) = (line.trim(), next.trim());
    let is_rule = |of| rule.len() >= 3 && rule.chars().all(|it| it == of);
    let level = ['=', '-'].into_iter().position(is_rule)? + 1;
    (!title.is_empty()).then_some((level, title))
}
