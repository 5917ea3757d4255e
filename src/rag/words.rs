//! Text as FTS5 is given it, and queries in its language. Nothing that is typed acts as syntax.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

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

/// Accents, and the vowel signs that Hebrew and Arabic are mostly written without.
fn is_optional(mark: char) -> bool {
    is_combining_mark(mark)
        && matches!(mark, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{670}')
}

/// One spelling for a letter, whether it came as a ligature, at another width or in parts.
fn folded(grapheme: &str) -> Cow<'_, str> {
    if grapheme.is_ascii() || !grapheme.starts_with(char::is_alphanumeric) {
        return grapheme.into();
    }
    grapheme.nfkd().filter(|it| !is_optional(*it)).nfc().collect()
}

/// Gives `note` the length of `text` and of the result before each grapheme.
fn spell(text: &str, mut note: impl FnMut(usize, usize)) -> String {
    let (mut spelled, mut was_unspaced) = (String::with_capacity(text.len()), false);
    for (offset, grapheme) in text.grapheme_indices(true) {
        note(offset, spelled.len());
        for letter in folded(grapheme).chars() {
            let is_unspaced = is_unspaced(letter);
            if std::mem::replace(&mut was_unspaced, is_unspaced) || is_unspaced {
                spelled.push(GAP);
            }
            spelled.push(letter);
        }
    }
    spelled
}

pub fn indexed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { spell(text, |_, _| ()).into() }
}

/// For a model, which needs no gaps.
pub fn rejoined(indexed: &str) -> String {
    indexed.replace(GAP, "")
}

/// The bytes of `text` that FTS5 has put between marks in its `indexed` form.
pub fn marks_in(text: &str, marked: &str) -> Vec<Range<usize>> {
    let mut starts = Vec::new();
    let length = spell(text, |written, spelled| starts.push((written, spelled))).len();
    starts.push((text.len(), length));
    let marks = marked.match_indices([MARK_START, MARK_END]).enumerate();
    let edges = Vec::from_iter(marks.map(|(earlier, (offset, _))| offset - earlier));
    let within = |&[start, end]: &[usize; 2]| {
        let first = starts.partition_point(|(_, spelled)| *spelled <= start).checked_sub(1)?;
        let after = starts.partition_point(|(_, spelled)| *spelled < end);
        Some(starts[first].0..starts.get(after)?.0)
    };
    edges.as_chunks().0.iter().filter_map(within).collect()
}

/// One way to read a query.
pub struct Reading {
    pub expression: String,
    pub needs_every_word: bool,
}

/// The strictest first. There is none if the query has no letter or digit.
pub fn readings(query: &str) -> Vec<Reading> {
    let query = rejoined(&indexed(&query.replace(char::is_control, " ")));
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
    format!("\"{}\"", indexed(term))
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
