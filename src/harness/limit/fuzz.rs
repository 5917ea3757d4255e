//! Known wordings with damage, and their words in any order, at awkward hours.

use super::tests::{clock, rows};
use super::*;

const WORDS: &str = "usage limit reached|Error: 429 |resets |try again |in |at |Retry-After: |Feb 29|\
    Dec 31|31st of April|9999-12-31|0000-01-01T|2099|12am|2:30|:|.|pm|h|ms| weeks|tomorrow|Sunday|\
    midnight|(UTC+|GMT-|(Pacific/Apia)|America/|PST|Z|, | |\x1b[1m";

#[test]
fn any_message_gives_one_short_line_and_a_wait_that_ends() {
    let (words, samples) = (Vec::from_iter(WORDS.split('|')), Vec::from_iter(rows()));
    let clocks = [
        clock("2027-03-14T06:59:59.5Z", "America/New_York"),
        clock("2027-10-31T00:30:00Z", "Europe/London"),
        clock("2028-02-29T23:59:59Z", "Pacific/Kiritimati"),
        clock("1970-01-01T00:00:00Z", "Etc/GMT+12"),
    ];
    let settings = Settings::default();
    canopy_fuzz::run(1500, |fuzzer| {
        let (own_clock, sample, _) = fuzzer.pick(&samples);
        let now = if fuzzer.one_in(2) { own_clock } else { fuzzer.pick(&clocks) };
        let text = match fuzzer.one_in(2) {
            true => fuzzer.damage_text(sample, &words),
            false => format!("Usage limit reached, resets {}", fuzzer.text(&words, 8)),
        };
        for trouble in [read(&text, &now), read_error(&text, &now)].into_iter().flatten() {
            let Trouble { message, .. } = &trouble;
            assert!(!message.is_empty() && !message.contains(char::is_control), "{text:?}");
            assert!(message.chars().count() <= MAX_MESSAGE_CHARS, "{text:?}");
            if let Some(at) = trouble.resume_at(&settings, now.timestamp()) {
                let wait = at.duration_since(now.timestamp());
                assert!(wait.is_positive() && wait.as_hours() < 401 * 24, "{text:?}: {at}");
            }
            // It is kept with the run, for a later daemon to read.
            let stored = serde_json::to_string(&trouble).unwrap();
            assert_eq!(serde_json::from_str::<Trouble>(&stored).unwrap(), trouble, "{text:?}");
        }
    });
}
