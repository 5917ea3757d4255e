//! Times as people type them, and as they are said back.

use canopy_protocol::moment::moment;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::text::sentence;

/// A time to come. Nothing, or `now`, gives none.
pub fn parse(typed: &str, now: Timestamp, zone: &TimeZone) -> Result<Option<Timestamp>, String> {
    let typed = typed.trim();
    if typed.is_empty() || typed.eq_ignore_ascii_case("now") {
        return Ok(None);
    }
    match moment(typed, &now.to_zoned_datetime(zone.clone())) {
        Ok(at) if at > now => Ok(Some(at)),
        Ok(_) => Err("That time has passed; give a later one.".into()),
        Err(error) => Err(sentence(&error.message)),
    }
}

/// `today at 15:30`.
pub fn describe(at: Timestamp, now: Timestamp, zone: &TimeZone) -> String {
    let (at, today) = (zone.to_datetime(at), zone.to_datetime(now).date());
    let form = match at.date() {
        day if day == today => "today at %H:%M",
        day if today.tomorrow().ok() == Some(day) => "tomorrow at %H:%M",
        _ => "%F at %H:%M",
    };
    at.strftime(form).to_string()
}

/// `15:30`, `Fri` or `Jan 15`, for where there is little room.
pub fn brief(at: Timestamp, now: Timestamp, zone: &TimeZone) -> String {
    let form = match at.duration_since(now).as_hours() {
        ..20 => "%H:%M",
        20..144 => "%a",
        _ => "%b %-d",
    };
    zone.to_datetime(at).strftime(form).to_string()
}

/// `now`, `5m`, `3h` or `2d`, and when that will change.
pub fn age(start: Timestamp, now: Timestamp) -> (String, Option<Timestamp>) {
    let minutes = now.duration_since(start).as_mins().max(0);
    let (step, unit) = match minutes {
        ..60 => (1, "m"),
        60..2880 => (60, "h"),
        _ => (1440, "d"),
    };
    let age = if minutes == 0 { "now".into() } else { format!("{}{unit}", minutes / step) };
    (age, start.checked_add(SignedDuration::from_mins((minutes / step + 1) * step)).ok())
}

/// An `age` within a sentence.
pub fn ago(age: &str) -> String {
    if age == "now" { "just now".into() } else { format!("{age} ago") }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// At 14:00 on the day before the clocks go forward.
    fn read(typed: &str) -> Result<String, String> {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let now = "2026-03-28T13:00:00Z".parse().unwrap();
        Ok(parse(typed, now, &zone)?.map_or("now".into(), |at| describe(at, now, &zone)))
    }

    #[test]
    fn a_time_is_the_next_one_that_fits() {
        for (spellings, meant) in [
            (&["", " Now "][..], "now"),
            (
                &["15:30", "15.30", "3:30pm", "at 3:30 P.M.", "in 1h 30m", "90 min"],
                "today at 15:30",
            ),
            (&["3pm", "3 PM", "today at 3pm", "in an hour"], "today at 15:00"),
            (&["in 20m", "20m", "in 20 minutes"], "today at 14:20"),
            (&["9am", "9:00", "tomorrow 9am", "09:00 tomorrow"], "tomorrow at 09:00"),
            (&["14:00", "in 1 day", "in 23h"], "tomorrow at 14:00"),
            (&["noon", "12pm"], "tomorrow at 12:00"),
            (&["midnight", "12am"], "tomorrow at 00:00"),
            (&["in 3 days", "tue 14:00", "2026-03-31 14:00"], "2026-03-31 at 14:00"),
        ] {
            for typed in spellings {
                assert_eq!(read(typed).as_deref(), Ok(meant), "{typed}");
            }
        }
    }

    #[test]
    fn what_is_unclear_or_past_is_refused() {
        for typed in ["3", "25:00", "13pm", "in", "in 20", "soon", "tomorrow", "in 99999 years"] {
            assert!(read(typed).unwrap_err().contains("is not a time"), "{typed}");
        }
        for typed in ["today 9am", "5m ago", "in 0m"] {
            assert!(read(typed).unwrap_err().contains("has passed"), "{typed}");
        }
    }
}
