//! Cutting a long line so that what was found in it shows.

use std::ops::Range;

/// The byte from which to show `line` in `room` columns: its first text, or if `found` would then be
/// cut off, a third of the room before that. Tells whether text is left out.
pub fn start(
    line: &str,
    found: Range<usize>,
    room: usize,
    width: impl Fn(&str) -> usize,
) -> (usize, bool) {
    let indent = line.len() - line.trim_start().len();
    let is_far = line.get(indent..found.end).is_some_and(|text| width(text) >= room);
    let Some(lead) = line.get(indent..found.start).filter(|_| is_far) else {
        return (indent, false);
    };
    let starts = lead.char_indices().rev().map(|(at, _)| at).take(room);
    let kept = starts.take_while(|&at| width(&lead[at..]) < room / 3).last().unwrap_or(lead.len());
    (indent + kept, kept > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_cut_only_for_a_match_that_would_not_show() {
        let shown = |line: &'static str| {
            let at = line.find("key").unwrap();
            let (start, is_cut) = start(line, at..at + 3, 12, |text| text.chars().count());
            (&line[start..], is_cut)
        };
        assert_eq!(shown("            a key, and on"), ("a key, and on", false));
        assert_eq!(shown("größer und größer key"), ("er key", true));
        assert_eq!(start("é", 1..9, 0, str::len), (0, false), "a range that does not fit the text");
    }
}
