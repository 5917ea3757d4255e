//! Text as FTS5 is given it, and queries in its language. Nothing that is typed acts as syntax.

use std::ops::Range;

/// Parts the letters of scripts that have no spaces, so that a word of any length is a phrase of
/// them. No passage holds a control character, so it can be taken out again.
const GAP: char = '\u{1}';
pub const MARK_START: char = '\u{2}';
pub const MARK_END: char = '\u{3}';

const SHORTEST_BEGINNING: usize = 3;

/// A passage is not found for having only one of these.
const FILLERS: &str = "a an and are as at be by can do does for from how i in is it of on or \
                       that the this to was we what when where which who why with you";

fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{e00}'..='\u{eff}' // Thai and Lao
        | '\u{1000}'..='\u{109f}' // Burmese
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3005}'..='\u{3007}' | '\u{3040}'..='\u{9fff}' // Kana and Han
        | '\u{ac00}'..='\u{d7af}' // Hangul, whose particles are joined to their words
        | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

pub fn parted(text: &str) -> String {
    let (mut parted, mut was_unspaced) = (String::with_capacity(text.len()), false);
    for letter in text.chars() {
        let is_unspaced = is_unspaced(letter);
        if std::mem::replace(&mut was_unspaced, is_unspaced) || is_unspaced {
            parted.push(GAP);
        }
        parted.push(letter);
    }
    parted
}

/// Undoes `parted`, and gives the bytes that FTS5 had put between marks.
pub fn rejoined(stored: &str) -> (String, Vec<Range<usize>>) {
    let (mut text, mut marks, mut start) = (String::with_capacity(stored.len()), Vec::new(), 0);
    for letter in stored.chars() {
        match letter {
            GAP => {}
            MARK_START => start = text.len(),
            MARK_END => marks.push(start..text.len()),
            letter => text.push(letter),
        }
    }
    (text, marks)
}

/// One way to read a query.
pub struct Reading {
    pub expression: String,
    pub needs_every_word: bool,
}

/// The strictest first. There is none if the query has no letter or digit.
pub fn readings(query: &str) -> Vec<Reading> {
    let query = query.replace(char::is_control, " ");
    let terms = terms(&query);
    if terms.is_empty() {
        return Vec::new();
    }
    let exact = terms.iter().map(|term| phrase(term));
    // Each short beginning costs a good part of the index, so only the word being typed may be one.
    let begun = terms.iter().enumerate().map(|(place, term)| {
        let is_open = place + 1 == terms.len() || term.chars().count() >= SHORTEST_BEGINNING;
        phrase(term) + if is_open { "*" } else { "" }
    });
    let every = |all: Vec<String>| Reading { expression: all.join(" "), needs_every_word: true };
    let mut readings = vec![every(exact.collect()), every(begun.collect())];
    let is_filler = |term: &&&str| FILLERS.split(' ').any(|it| it.eq_ignore_ascii_case(term));
    let some = Vec::from_iter(terms.iter().filter(|it| !is_filler(it)).flat_map(|it| pairs(it)));
    if !some.is_empty() && (some.len() > 1 || terms.len() > 1) {
        readings.push(Reading { expression: some.join(" OR "), needs_every_word: false });
    }
    readings
}

/// Each word, and each text between two quotes. A quote with no partner is punctuation.
fn terms(query: &str) -> Vec<&str> {
    let parts = Vec::from_iter(query.split(['"', '“', '”']));
    let terms = parts.iter().enumerate().flat_map(|(place, part)| {
        let is_quoted = place % 2 == 1 && place + 1 < parts.len();
        if is_quoted { vec![*part] } else { part.split_whitespace().collect() }
    });
    terms.filter(|term| term.contains(char::is_alphanumeric)).collect()
}

/// `term` holds no quote. FTS5 splits it as it does a passage, so `main.rs` is two words in a row.
fn phrase(term: &str) -> String {
    format!("\"{}\"", parted(term))
}

/// A sentence with no spaces is taken two letters at a time, since most of its words have two.
fn pairs(term: &str) -> Vec<String> {
    let letters = Vec::from_iter(term.chars());
    let runs = letters.chunk_by(|one, next| is_unspaced(*one) == is_unspaced(*next));
    let pieces = runs.flat_map(|run| {
        run.windows(if is_unspaced(run[0]) { run.len().min(2) } else { run.len() })
    });
    pieces.map(|piece| phrase(&String::from_iter(piece))).collect()
}
