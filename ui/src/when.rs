//! Times as people type them, and as they are said back.

use jiff::civil::Time;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

/// Reads `15:30`, `3pm`, `tomorrow 9am` or `in 20m`. Nothing, or `now`, gives no time.
pub fn parse(typed: &str, now: Timestamp, zone: &TimeZone) -> Result<Option<Timestamp>, String> {
    let text = typed.to_lowercase();
    let words: Vec<_> = text.split_whitespace().filter(|&word| word != "at").collect();
    let at = match words[..] {
        [] | ["now"] => return Ok(None),
        ["in", ref length @ ..] => after(length, now, zone),
        ["tomorrow", ref time @ ..] | [ref time @ .., "tomorrow"] => on_day(time, 1, now, zone),
        ["today", ref time @ ..] | [ref time @ .., "today"] => on_day(time, 0, now, zone),
        _ => (on_day(&words, 0, now, zone).filter(|&at| at > now))
            .or_else(|| on_day(&words, 1, now, zone))
            .or_else(|| after(&words, now, zone)),
    };
    match at {
        Some(at) if at > now => Ok(Some(at)),
        Some(_) => Err("That time has passed; give a later one.".into()),
        None => Err(format!("`{}` is not a time; write 15:30, 3pm or in 20m.", typed.trim())),
    }
}

fn after(words: &[&str], now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let words = words.iter().map(|&word| if matches!(word, "a" | "an") { "1" } else { word });
    let text = words.collect::<Vec<_>>().join(" ");
    // As a length, 25:30 would be hours and minutes.
    let length: Span = text.parse().ok().filter(|_| !text.contains(':'))?;
    Some(now.to_zoned_datetime(zone.clone()).checked_add(length).ok()?.timestamp())
}

fn on_day(words: &[&str], days: i64, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    let day = zone.to_datetime(now).date().checked_add(Span::new().days(days)).ok()?;
    zone.to_timestamp(day.to_datetime(clock(&words.concat())?)).ok()
}

/// A bare hour is no time: it may be of the morning or of the afternoon.
fn clock(text: &str) -> Option<Time> {
    let text = match text {
        "noon" => "12pm".into(),
        "midnight" => "12am".into(),
        _ => text.replace("a.m.", "am").replace("p.m.", "pm").replace('.', ":"),
    };
    ["%H:%M", "%I:%M%p", "%I%p"].into_iter().find_map(|form| Time::strptime(form, &text).ok())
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
            (&["in 3 days"], "2026-03-31 at 14:00"),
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
