//! Reads what a harness said when it could not work.
//!
//! Wordings change with each release, so this reads phrases and forms of time, not sentences.

mod phrases;
mod reset;
mod talk;
mod zone;

use anstream::adapter::strip_str;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::config::Settings;
pub use reset::reset_time;

/// An error is short. Of a longer text, only the end is read.
const MAX_READ_BYTES: usize = 16 << 10;
const MAX_MESSAGE_CHARS: usize = 400;
/// A wait up to this long is a rate limit's, and a longer one a usage limit's.
const SHORT_WAIT: SignedDuration = SignedDuration::from_mins(15);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trouble {
    pub kind: TroubleKind,
    /// As the harness gave it, with no margin.
    pub resets_at: Option<Timestamp>,
    /// The harness's own sentence.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TroubleKind {
    /// A usage limit, which lifts by itself.
    Wait,
    /// A rate limit or an overload, which passes within minutes.
    Retry,
    Pay,
    Network,
    Login,
}

impl Trouble {
    /// Whether the account's other models can still work.
    pub fn is_of_one_model(&self) -> bool {
        matches!(self.kind, TroubleKind::Wait | TroubleKind::Retry)
            && phrases::name_one_model(&self.message.to_ascii_lowercase())
    }

    pub fn resume_at(&self, settings: &Settings, now: Timestamp) -> Option<Timestamp> {
        after_reset(self.resets_at?, settings, now)
    }
}

/// When to try again after a reset that is still to come. The margin is for clocks that differ
/// and times that were rounded, so a short wait gets a short one.
pub fn after_reset(reset: Timestamp, settings: &Settings, now: Timestamp) -> Option<Timestamp> {
    let margin = i64::from(settings.limit_margin_seconds);
    let share = (reset.duration_since(now) / 4).as_secs() + 1;
    reset.checked_add(SignedDuration::from_secs(margin.min(share))).ok().filter(|_| reset > now)
}

/// Reads text that may as well be ordinary work, in which limits are only talked about.
/// A time with no zone is in the zone of `now`.
pub fn read(text: &str, now: &ZonedDateTime) -> Option<Trouble> {
    let text = tidy(text);
    let lower = text.to_ascii_lowercase();
    let first = phrases::all_in(&lower).filter(|at| !talk::is_talk(&lower, at)).map(|at| at.start);
    let line = text[..first.min()?].rfind('\n').map_or(0, |end| end + 1);
    judge(&text[line..], now)
}

/// As `read`, for what is known to be the harness's own error.
pub fn read_error(text: &str, now: &ZonedDateTime) -> Option<Trouble> {
    judge(&tidy(text), now)
}

fn judge(report: &str, now: &ZonedDateTime) -> Option<Trouble> {
    use TroubleKind::{Login, Network, Pay, Retry, Wait};
    let said = phrases::kind_of(&report.to_ascii_lowercase())?;
    let resets_at = reset_time(report, now).filter(|_| !matches!(said, Login | Network));
    let is_short = resets_at.map(|at| at.duration_since(now.timestamp()) <= SHORT_WAIT);
    let kind = match (said, is_short) {
        // Billing words can hide a wait of seconds.
        (Pay, Some(true)) => Retry,
        (Pay | Retry, Some(false)) => Wait,
        _ => said,
    };
    let words: Vec<_> = report.split_whitespace().collect();
    let message = words.join(" ").chars().take(MAX_MESSAGE_CHARS).collect();
    Some(Trouble { kind, resets_at, message })
}

fn tidy(text: &str) -> String {
    let end = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_READ_BYTES))..];
    let plain = strip_str(end).to_string().replace("\r\n", "\n").replace("\\\"", "\"");
    let spell = |char: char| match char {
        '’' | '‘' => '\'',
        '\n' | '\r' => '\n',
        _ if char.is_whitespace() || char.is_control() => ' ',
        _ => char,
    };
    plain.chars().map(spell).collect()
}

/// Compiles a pattern for text in lower case. A space stands for any run of white space, since
/// a message may be wrapped anywhere. Line breaks and indentation stand for nothing.
#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests use each")]
fn pattern(source: &str) -> Regex {
    let source: String = source.lines().map(str::trim_start).collect();
    // Unicode's classes would make the patterns slow to compile and to run.
    let source = (source.replace(" ?", r"\s*").replace(' ', r"\s+"))
        .replace(r"\b", r"(?-u:\b)")
        .replace(r"\s", "[[:space:]]")
        .replace(r"\w", "[[:word:]]")
        .replace(r"\d", "[0-9]");
    Regex::new(&source).expect("a valid pattern")
}

#[cfg(test)]
mod fuzz;
#[cfg(test)]
mod tests;
