//! Hides what looks like a secret in the text that is read back from runs.

mod tokens;

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

pub use tokens::{
    TOKEN_DIGITS, TOKEN_MARK, hide_tokens, hide_tokens_in_json, holds_token, is_token, token_covers,
};

const REDACTED: &str = "[redacted]";

/// What stands before a secret is captured, and kept.
const PATTERN: &str = r#"(?x-u)
    -----BEGIN[A-Z\x20]*PRIVATE\x20KEY-----[A-Za-z0-9+/=\s]*(?:-----END[A-Z\x20]*-----)?
  | (?: \b | (?<escape> \x1b[\[(][0-9;?]*[A-Za-z] ) )
      (?: sk-[\w-]{20,} | [sr]k_live_\w{16,} | gh[pousr]_\w{30,} | github_pat_\w{30,}
        | glpat-[\w-]{20,} | xox[a-z]-[\w-]{10,} | npm_\w{36} | AIza[\w-]{35}
        | A[KS]IA[A-Z0-9]{16} | eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,} )
  | (?<scheme> (?i:bearer)\x20 ) [\w.~+/=-]{16,}
  | (?<variable> (?:TOKEN|SECRET|PASSWORD|_KEY|CANOPY_CALLER)["']?\x20?[=:]\x20?["']? ) [!\x23-&(-~]{8,}
  | (?<field> (?i:token|secret|password|api_?key)(?: = | ["']?\x20?[=:]\x20?["'] ) ) [\w.~+/=-]{8,}
  | (?<user> ://[\w.%-]+: ) [\w.%~+=!$-]+ (?<host>@)
"#;

pub fn redact(text: &str) -> String {
    static SECRETS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(PATTERN).expect("the pattern is tested"));
    let kept = "${escape}${scheme}${variable}${field}${user}[redacted]${host}";
    let mut text = SECRETS.replace_all(text, kept).into_owned();
    hide_tokens(&mut text);
    text
}

pub fn redact_json(value: Value) -> Value {
    match value {
        Value::String(text) => redact(&text).into(),
        Value::Array(items) => items.into_iter().map(redact_json).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (key, redact_json(value))).collect()
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_the_text_around_them_stays() {
        let filler = "a1".repeat(20);
        for (text, expected) in [
            (format!("key sk-{filler}."), "key [redacted]."),
            (format!("\x1b[1;31mghp_{filler}\x1b[m"), "\x1b[1;31m[redacted]\x1b[m"),
            (format!("ghp_{filler} é"), "[redacted] é"),
            (format!("Authorization: Bearer {filler}"), "Authorization: Bearer [redacted]"),
            (format!("CANOPY_CALLER={filler}\nA=b"), "CANOPY_CALLER=[redacted]\nA=b"),
            (format!(r#"{{"password": "{filler}"}}"#), r#"{"password": "[redacted]"}"#),
            ("postgres://app:hunter2@db/main".into(), "postgres://app:[redacted]@db/main"),
        ] {
            assert_eq!(redact(&text), expected);
        }
    }

    #[test]
    fn code_and_hashes_are_left_alone() {
        let text =
            "let token = next_token(); task-list-of-many-long-words http://host:8080/a 54d0af5";
        assert_eq!(redact(text), text);
    }
}
