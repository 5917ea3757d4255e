//! A line of code as it is shown, what a search finds in it, and where it differs from another.

use std::ops::Range;

use canopy_protocol::review::visible;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

const TAB_STOP: usize = 4;

pub fn shown(code: &str) -> String {
    let (mut text, mut width) = (String::new(), 0);
    for (index, piece) in visible(code).split('\t').enumerate() {
        let padding = if index == 0 { 0 } else { TAB_STOP - width % TAB_STOP };
        text.extend(std::iter::repeat_n(' ', padding));
        text.push_str(piece);
        width += padding + piece.width();
    }
    text
}

/// Case matters only if the query has a capital.
pub fn matches(text: &str, query: &str) -> Vec<Range<usize>> {
    let find = |text: &str| text.match_indices(query).map(|(at, it)| at..at + it.len()).collect();
    let lower = |it: char| it.to_lowercase().next().filter(|low| low.len_utf8() == it.len_utf8());
    match query {
        "" => Vec::new(),
        _ if query.contains(char::is_uppercase) => find(text),
        _ if text.is_ascii() => find(&text.to_ascii_lowercase()),
        _ => find(&text.chars().map(|it| lower(it).unwrap_or(it)).collect::<String>()),
    }
}

/// The words of `text` between what it shares with `twin` at either end. Two lines that have little
/// in common differ as wholes, and have none.
pub fn changed_part(text: &str, twin: &str) -> Range<usize> {
    let shared = |(own, other): (&str, &str)| (own == other).then_some(own.len());
    let start: usize =
        text.split_word_bounds().zip(twin.split_word_bounds()).map_while(shared).sum();
    let ends = text[start..].split_word_bounds().rev().zip(twin[start..].split_word_bounds().rev());
    let end = text.len() - ends.map_while(shared).sum::<usize>();
    let common = text[..start].trim().len() + text[end..].trim().len();
    if common * 3 >= text.trim().len().min(twin.trim().len()) { start..end } else { 0..0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_that_differ_are_marked() {
        let part = |text: &'static str, twin| &text[changed_part(text, twin)];
        assert_eq!(part("let größe = 10;", "let größer = 10;"), "größe");
        assert_eq!(part("call(a, b)", "call(a)"), ", b");
        assert_eq!(part("call(a)", "call(a, b)"), "");
        assert_eq!(part("    return total;", "    while busy {"), "");
    }

    #[test]
    fn tabs_reach_their_stops_and_a_capital_makes_case_matter() {
        assert_eq!(shown("\ta\t模\tb\x1b\u{202e}"), "    a   模  b␛<U+202E>");
        assert_eq!(matches("İ École école", "école"), [3..9, 10..16]);
        assert_eq!(matches("École école", "É").len(), 1);
    }
}
