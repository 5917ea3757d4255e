//! When a limit lifts: an epoch, a duration, or a date, weekday and time in any order.

use std::sync::LazyLock;

use jiff::civil::{Date, Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime};
use regex::{Captures, Regex};

use super::{pattern, tidy, zone};

/// A time that has passed by less than this was not meant for tomorrow.
const JUST_PASSED: SignedDuration = SignedDuration::from_mins(15);
/// Codex adds the date to every time that is not today's.
const PASSED_TODAY: SignedDuration = SignedDuration::from_hours(12);
/// Nothing resets later, so such a time is a misreading.
const FURTHEST: SignedDuration = SignedDuration::from_hours(400 * 24);

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// What comes before a time.
static CUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\||\b(?:(?:reset(?:s|ting)?|retry(?:ing)?)[-_]?(?:at|after|delay|in_seconds)?|again|until|wait
        |automatically|available|back|renews?|refresh(?:es)?|resumes?|lifts?|regain access)\b",
    )
});

static FILLER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(?:[\s,:=~"(]|(?:at|on|in|after|for|by|the|next|and|about|around|approximately)\b)*"#,
    )
});

static EPOCH: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\d{10})(?:\d{3})?\b"));
static SECONDS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d{1,7}\b"));

static LENGTH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(\d+(?:\.\d+)?|an?\b|one\b) ?
        (milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?|w)([a-z]?)",
    )
});

static PART: LazyLock<Regex> = LazyLock::new(|| {
    let month = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?";
    pattern(
        &r"^(?:(?<iso>\d{4}[-/]\d\d[-/]\d\d)t?
        |(?<month>{month}) (?<day>\d\d?)(?:st|nd|rd|th)?\b
        |(?<day_first>\d\d?)(?:st|nd|rd|th)? (?:of )?(?<month_last>{month})
        |(?<year>20\d\d)\b
        |(?<hour>\d\d?)(?:[:.](?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)?)?(?: ?(?<half>[ap])\.?m\b\.?)?
        |(?<word>[a-z]+(?:/ ?[\w+-]+)+|(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?|[a-z]+)\)?)"
            .replace("{month}", month),
    )
});

/// The first time in `text` that follows a word such as `resets`. It may have passed.
pub fn reset_time(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let text = tidy(text).to_ascii_lowercase();
    CUE.find_iter(&text).find_map(|cue| {
        let (cue, rest) = (cue.as_str(), past_filler(&text[cue.end()..]));
        let at = if let Some(epoch) = EPOCH.captures(rest) {
            Timestamp::from_second(epoch[1].parse().ok()?).ok()?
        } else if cue == "|" {
            return None;
        } else if let Some(length) = length(rest).or_else(|| bare_seconds(cue, rest)) {
            let whole = now.timestamp().as_second() + i64::from(now.subsec_nanosecond() > 0);
            Timestamp::from_second(whole.checked_add(length.as_secs())?).ok()?
        } else {
            Stated::read(rest)?.resolve(now, cue == "again")?
        };
        (at.duration_since(now.timestamp()) < FURTHEST).then_some(at)
    })
}

fn past_filler(text: &str) -> &str {
    &text[FILLER.find(text).map_or(0, |filler| filler.end())..]
}

/// As in `Retry-After: 3600`.
fn bare_seconds(cue: &str, text: &str) -> Option<SignedDuration> {
    let seconds = SECONDS.find(text).filter(|_| cue.ends_with("after") || cue.ends_with("seconds"));
    Some(SignedDuration::from_secs(seconds?.as_str().parse().ok()?))
}

/// As in `8h44m7s` or `5 days, 22 hours and 11 minutes`, rounded up to a second.
fn length(mut text: &str) -> Option<SignedDuration> {
    let mut seconds = None;
    while let Some(part) = LENGTH.captures(text).filter(|part| part[3].is_empty()) {
        let unit = match part[2].as_bytes() {
            b"ms" | [b'm', b'i', b'l', ..] => 0.001,
            [b's', ..] => 1.0,
            [b'm', ..] => 60.0,
            [b'h', ..] => 3600.0,
            [b'd', ..] => 86_400.0,
            _ => 604_800.0,
        };
        *seconds.get_or_insert(0.0) += part[1].parse().unwrap_or(1.0) * unit;
        text = past_filler(&text[part[0].len()..]);
    }
    SignedDuration::try_from_secs_f64(f64::ceil(seconds?)).ok()
}

#[derive(Default)]
struct Stated {
    year: Option<i16>,
    day: Option<Day>,
    time: Option<Time>,
    zone: Option<TimeZone>,
}

#[derive(Clone, Copy)]
enum Day {
    OfMonth { month: i8, day: i8 },
    OfWeek(Weekday),
    FromToday(i64),
}

impl Stated {
    fn read(mut text: &str) -> Option<Self> {
        let mut stated = Self::default();
        while let Some(part) = PART.captures(text) {
            if stated.take(&part).is_none() {
                // The host's zone in place of an unknown one could be wrong by half a day.
                if part.name("word").is_some_and(|word| word.as_str().contains('/')) {
                    return None;
                }
                break;
            }
            text = past_filler(&text[part[0].len()..]);
        }
        (stated.day.is_some() || stated.time.is_some()).then_some(stated)
    }

    /// `None` for what is no part of a time.
    fn take(&mut self, part: &Captures) -> Option<()> {
        let group = |name| part.name(name).map(|found| found.as_str());
        if let Some(date) = group("iso") {
            let date: Date = date.replace('/', "-").parse().ok()?;
            self.year = Some(date.year());
            self.day = Some(Day::OfMonth { month: date.month(), day: date.day() });
        } else if let Some(name) = group("month").or(group("month_last")) {
            let (month, _) = (1..).zip(MONTHS).find(|(_, month)| name.starts_with(month))?;
            let day = group("day").or(group("day_first"))?.parse().ok()?;
            self.day = Some(Day::OfMonth { month, day });
        } else if let Some(year) = group("year") {
            self.year = year.parse().ok();
        } else if let Some(word) = group("word") {
            self.take_word(&word.replace(char::is_whitespace, ""))?;
        } else if self.time.is_none() {
            let number = |name| group(name).and_then(|digits| digits.parse::<i8>().ok());
            let hour = match (number("hour")?, group("half")) {
                (hour @ 1..=12, Some(half)) => hour % 12 + if half == "p" { 12 } else { 0 },
                (hour, None) if part[0].contains(':') => hour,
                _ => return None,
            };
            let [minute, second] = ["minute", "second"].map(|name| number(name).unwrap_or(0));
            self.time = Some(Time::new(hour, minute, second, 0).ok()?);
        } else {
            return None;
        }
        Some(())
    }

    fn take_word(&mut self, word: &str) -> Option<()> {
        let is_weekday =
            |day: &str| word.starts_with(day) && (word.len() <= 4 || word.ends_with("day"));
        match (word, (0..).zip(WEEKDAYS).find(|(_, day)| is_weekday(day))) {
            (_, Some((offset, _))) => {
                self.day.get_or_insert(Day::OfWeek(Weekday::from_monday_zero_offset(offset).ok()?));
            }
            ("today", _) => self.day = Some(Day::FromToday(0)),
            ("tomorrow", _) => self.day = Some(Day::FromToday(1)),
            ("noon", _) => self.time = Some(Time::constant(12, 0, 0, 0)),
            ("midnight", _) => self.time = Some(Time::midnight()),
            _ => self.zone = Some(zone::named(word)?),
        }
        Some(())
    }

    /// The next such time by the calendar of its zone, in which a day need not have 24 hours.
    fn resolve(self, now: &ZonedDateTime, means_today: bool) -> Option<Timestamp> {
        let means_today = means_today && self.zone.is_none();
        let zone = self.zone.unwrap_or_else(|| now.time_zone().clone());
        let (now, time) = (now.timestamp(), self.time.unwrap_or(Time::midnight()));
        let today = zone.to_datetime(now).date();
        let in_days = |days: i64| today.checked_add(Span::new().days(days)).ok();
        // An hour that the clocks repeat is meant for its second time once the first has passed.
        let on = |date: Date| {
            let both = || zone.to_ambiguous_timestamp(date.to_datetime(time));
            let first = both().compatible().ok()?;
            if now.duration_since(first) > JUST_PASSED { both().later().ok() } else { Some(first) }
        };
        let recent = |date: Date, grace| on(date).filter(|at| now.duration_since(*at) <= grace);
        match self.day {
            Some(Day::FromToday(days)) => on(in_days(days)?),
            Some(Day::OfWeek(weekday)) => (0..=7)
                .filter_map(in_days)
                .filter(|date| date.weekday() == weekday)
                .find_map(|date| recent(date, JUST_PASSED)),
            Some(Day::OfMonth { month, day }) => match self.year {
                Some(year) => on(Date::new(year, month, day).ok()?),
                None => (today.year() - 1..=today.year() + 1)
                    .filter_map(|year| on(Date::new(year, month, day).ok()?))
                    .min_by_key(|at| at.duration_since(now).abs()),
            },
            None => (-1..=1).find_map(|days| {
                let grace = if means_today && days == 0 { PASSED_TODAY } else { JUST_PASSED };
                recent(in_days(days)?, grace)
            }),
        }
    }
}
