//! One moment, as a person types it.

use std::sync::LazyLock;

use jiff::civil::{Date, DateTime, Time};
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};
use regex::Regex;

use crate::Error;

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// Reads `2am`, `tomorrow 9:30`, `fri 18:00`, `in 2h`, `2027-01-31 09:00` or RFC 3339. A time of day
/// is its next occurrence in the zone of `now`.
pub fn moment(typed: &str, now: &ZonedDateTime) -> Result<Timestamp, Error> {
    let lowered = typed.to_lowercase();
    let words = lowered.split_whitespace().filter(|word| !matches!(*word, "at" | "in" | "on"));
    let words =
        Vec::from_iter(words.map(|word| if matches!(word, "a" | "an") { "1" } else { word }));
    let exact = typed.trim().parse().ok();
    exact.or_else(|| on_a_day(&words, now)).or_else(|| after(&words.join(" "), now)).ok_or_else(|| {
        Error::bad_request(format!(
            "`{typed:.80}` is not a time; write one like 2am, 14:30, \"tomorrow 9:00\", \"in 2h\", \
             \"2027-01-31 09:00\" or 2027-01-31T09:00:00Z"
        ))
    })
}

fn after(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let span = if text == "now" { Span::new() } else { text.parse().ok()? };
    now.checked_add(span).ok().map(Timestamp::from)
}

fn on_a_day(words: &[&str], now: &ZonedDateTime) -> Option<Timestamp> {
    let in_zone =
        |time: DateTime| time.to_zoned_datetime(now.time_zone().clone()).ok().map(Timestamp::from);
    let next = |days: &[Date], clock: &[&str]| {
        let time = time_of_day(&clock.concat())?;
        let times: Vec<_> = days.iter().filter_map(|day| in_zone(day.to_datetime(time))).collect();
        times.iter().find(|time| **time > Timestamp::from(now)).or(times.last()).copied()
    };
    let ((first, after_first), (last, before_last)) = (words.split_first()?, words.split_last()?);
    next(&days("today", now).into_iter().chain(days("tomorrow", now)).collect::<Vec<_>>(), words)
        .or_else(|| next(&days(first, now), after_first))
        .or_else(|| next(&days(last, now), before_last))
        .or_else(|| in_zone(words.join(" ").parse().ok()?))
}

/// The days that a word may mean, the nearest first.
fn days(word: &str, now: &ZonedDateTime) -> Vec<Date> {
    let coming = now.date().series(1.day());
    let is_named = |day: &Date| {
        word.len() >= 3
            && WEEKDAYS[day.weekday().to_monday_zero_offset() as usize].starts_with(word)
    };
    match word {
        "today" => coming.take(1).collect(),
        "tomorrow" => coming.skip(1).take(1).collect(),
        _ => coming.take(8).filter(is_named).chain(word.parse()).collect(),
    }
}

fn time_of_day(text: &str) -> Option<Time> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]{1,2})(?:[:.]([0-9]{2})(?::([0-9]{2}))?)?(?:([ap])\.?m\.?)?$")
            .expect("the pattern is tested")
    });
    let parts = CLOCK.captures(match text {
        "noon" => "12:00",
        "midnight" => "0:00",
        text => text,
    })?;
    let number = |group| parts.get(group).and_then(|it| it.as_str().parse::<i8>().ok());
    let hour = match (number(1)?, parts.get(4).map(|half| half.as_str())) {
        (hour @ 1..=12, Some(half)) => hour % 12 + if half == "p" { 12 } else { 0 },
        // A bare number could be either half of the day, or a count of minutes.
        (hour, None) if number(2).is_some() => hour,
        _ => return None,
    };
    Time::new(hour, number(2).unwrap_or(0), number(3).unwrap_or(0), 0).ok()
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;

    /// On Saturday 13 March 2027 at 15:00, the day before the clocks go forward.
    fn read(typed: &str) -> Option<String> {
        let zone = TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap();
        let now = "2027-03-13T15:00:00-05:00"
            .parse::<Timestamp>()
            .unwrap()
            .to_zoned_datetime(zone.clone());
        Some(moment(typed, &now).ok()?.to_zoned_datetime(zone).strftime("%d %H:%M").to_string())
    }

    #[test]
    fn the_times_that_people_type_are_read() {
        for (typed, expected) in [
            ("5pm", "13 17:00"),
            (" 5:50 P.M. ", "13 17:50"),
            ("12am", "14 00:00"),
            ("noon", "14 12:00"),
            ("15:00", "14 15:00"),
            ("2:30", "14 03:30"),
            ("today 9am", "13 09:00"),
            ("Tomorrow at 16:00", "14 16:00"),
            ("9am tomorrow", "14 09:00"),
            ("mon 9:00", "15 09:00"),
            ("saturday 9:00", "20 09:00"),
            ("in 1h30m", "13 16:30"),
            ("in an hour", "13 16:00"),
            ("15.30", "13 15:30"),
            ("+45m", "13 15:45"),
            ("in 2 days", "15 15:00"),
            ("now", "13 15:00"),
            ("2027-03-20 7pm", "20 19:00"),
            ("2027-03-20T07:15", "20 07:15"),
            ("2027-03-20T12:00:00Z", "20 08:00"),
        ] {
            assert_eq!(read(typed).as_deref(), Some(expected), "{typed}");
        }
    }

    #[test]
    fn what_is_unclear_is_refused() {
        for typed in ["", "5", "13pm", "25:00", "tomorrow", "soon", "in 99999 years", "٣:٠٠"] {
            assert_eq!(read(typed), None, "{typed}");
        }
    }
}
