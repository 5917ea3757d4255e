//! Tells talk about a limit from the report of one, by the words around the phrase.
//!
//! A report leads its clause, or follows an error's label. Talk has it in a condition, a
//! quotation, a test's name or a line of code.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

/// `Your organization has` may lead up to a phrase, and not much more.
const MOST_LEADING_WORDS: usize = 5;

/// These show anywhere in a line that it is work.
static WORK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:add(?:s|ed|ing)?|implement\w*|handl(?:e|es|ed|ing)|fix(?:es|ed|ing)?|feat|refactor\w*
        |tests?|tested|test_\w+|assert\w*|expect(?:s|ed|ing)?|mock\w*|simulat\w*|todo|wrote|updated|docs?
        |document\w*|detects?|pars(?:es|ed|er)|should|now|i|i'\w+)\b
        |\.(?:rs|py|[jt]sx?|go|java|rb|c|cpp|md|toml|json|ya?ml)\b
        |^ ?(?:\d+[\s|:]+)?(?://|#|/\*|\+|✓|✔|ok\b|pass\b|let\b|const\b|return\b|raise\b|throw\b|echo\b)",
    )
});

/// These make talk of the sentence that they stand in.
static SUPPOSING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:when|whenever|if|whether|once|unless|until|after|before|case|on|upon|about|like|as|avoid\w*
        |prevent\w*|never|not|no|without|may|might|can|could|will|would|returns?|responds?|throws?|raises?
        |shows?|says?|prints?|gets?|logs?|retries|users|clients|callers)\b",
    )
});

static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(?:[^a-z]|\d[tz])*(?:[\w.-]+:? ){0,2}?
        (?:\w*(?:error|exception)\b|err\b|fatal\b|unexpected status|request failed|attempt \d+ failed
        |reconnecting|exceeded retry limit|type"?: ?"error)"#,
    )
});

/// After these, the phrase was the name of something.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(?:\w|[-/]\w|["'`]?[^\n\w.:·(]{0,2}(?:messages?|handl\w+|cases?|paths?|tests?|responses?|logic|banner
        |page|screen|branch|events?|errors|requests|endpoints?|routes?|now|are|per|to \d+|in the|during
        |lines|files|warnings|bytes|rows|is (?:now|handled|shown|returned))\b
        |[^\n]*(?:\.\.\. (?:ok|failed)|\bpassed\b))"#,
    )
});

/// `text` is in lower case.
pub fn is_talk(text: &str, phrase: &Range<usize>) -> bool {
    let before = &text[start_of_line(text, phrase.start)..phrase.start];
    if WORK.is_match(before) || NAMED.is_match(&text[phrase.end..]) {
        return true;
    }
    if LABEL.is_match(&text[phrase.start - before.len()..phrase.end]) {
        return false;
    }
    let sentence = before.rsplit(". ").next().unwrap_or(before);
    let clause = sentence.rsplit([':', '·', '∙', '|', '(', '[', '—']).next().unwrap_or(sentence);
    let words = clause.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
    let is_quoted = before.contains(['"', '`', '“', '=']) || sentence.contains(" '");
    is_quoted || SUPPOSING.is_match(sentence) || words.count() > MOST_LEADING_WORDS
}

/// A line that follows one which broke off at a word such as `the` is the rest of that one.
fn start_of_line(text: &str, at: usize) -> usize {
    static BROKEN_OFF: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\b(?:the|an?|when|if|that|of|for|with|on|to|and|or|says|returns) ?$")
    });
    let start = |at: usize| text[..at].rfind('\n').map_or(0, |end| end + 1);
    let own = start(at);
    let above = start(own.saturating_sub(1));
    if BROKEN_OFF.is_match(&text[above..own]) { above } else { own }
}
