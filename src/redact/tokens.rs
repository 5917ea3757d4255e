//! Canopy's own tokens, which are known by their form wherever they turn up.

use std::ops::Range;

use serde_json::Value;

use super::REDACTED;

/// The first of a token's hex digits. They tell it from a digest.
pub const TOKEN_MARK: &str = "ca11ab1e";
pub const TOKEN_DIGITS: usize = 64;
/// A message may quote only the start of a long value. Fewer digits than this tell too little.
const FEWEST_DIGITS: usize = 24;

pub fn is_token(text: &[u8]) -> bool {
    text.len() == TOKEN_DIGITS
        && text.starts_with(TOKEN_MARK.as_bytes())
        && text.iter().all(u8::is_ascii_hexdigit)
}

/// Each token, whole or cut short. They may overlap, since other digits may stand before one.
fn tokens_in(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let digits =
        |at: usize| text[at..].iter().take(TOKEN_DIGITS).take_while(|it| it.is_ascii_hexdigit());
    let found =
        memchr::memmem::find_iter(text, TOKEN_MARK).map(move |at| at..at + digits(at).count());
    found.filter(|token| token.len() >= FEWEST_DIGITS)
}

pub fn holds_token(bytes: &[u8]) -> bool {
    tokens_in(bytes).next().is_some()
}

pub fn hide_tokens(text: &mut String) {
    let (mut hidden, mut done) = (String::new(), 0);
    for token in tokens_in(text.as_bytes()) {
        hidden.extend([&text[done..token.start.max(done)], REDACTED]);
        done = token.end;
    }
    if done > 0 {
        *text = hidden + &text[done..];
    }
}

pub fn hide_tokens_in_json(value: &mut Value) {
    match value {
        Value::String(text) => hide_tokens(text),
        Value::Array(items) => items.iter_mut().for_each(hide_tokens_in_json),
        Value::Object(fields) => fields.values_mut().for_each(hide_tokens_in_json),
        _ => {}
    }
}

/// Each token's offset, with a text of its length to write over it.
pub fn token_covers(bytes: &[u8]) -> impl Iterator<Item = (usize, String)> {
    tokens_in(bytes).map(|token| (token.start, format!("{REDACTED:0$}", token.len())))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn token() -> String {
        format!("{TOKEN_MARK}{}", "5e".repeat(28))
    }

    #[test]
    fn a_token_goes_whatever_stands_around_it_and_a_digest_stays() {
        let (token, digest) = (token(), "5e".repeat(32));
        let mut text = format!("é{token}0 {TOKEN_MARK}{token} {digest} {TOKEN_MARK}é {token:.60}…");
        hide_tokens(&mut text);
        assert_eq!(
            text,
            format!("é[redacted]0 [redacted][redacted] {digest} {TOKEN_MARK}é [redacted]…")
        );
    }
}
