//! Times as they are written on a command line, and as they are printed.

use anyhow::{Result, bail, ensure};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime, civil};

/// A time of day is the next one. A time with no offset is local.
pub fn future_time(written: &str, now: &ZonedDateTime) -> Result<Timestamp> {
    let local = |time: civil::DateTime| time.to_zoned_datetime(now.time_zone().clone());
    let at = if let Ok(exact) = written.parse::<Timestamp>() {
        exact
    } else if let Ok(time) = written.parse::<civil::DateTime>() {
        local(time)?.timestamp()
    } else if let Ok(time) = civil::Time::strptime("%H:%M", written) {
        let day = if time > now.time() { now.date() } else { now.date().tomorrow()? };
        local(day.to_datetime(time))?.timestamp()
    } else if let Ok(delay) = written.parse::<SignedDuration>() {
        now.timestamp().checked_add(delay)?
    } else {
        bail!("{written:?} is not a time; write it as 18:30, as \"2027-01-05 09:00\" or as 45m");
    };
    ensure!(at >= now.timestamp(), "{written} has passed; give a later time");
    Ok(at)
}

pub fn local(at: Timestamp) -> String {
    at.to_zoned_datetime(TimeZone::system()).strftime("%F %T %Z").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_the_next_such_time() {
        let now: ZonedDateTime = "2027-01-04T20:00+01:00[+01:00]".parse().unwrap();
        for (written, expected) in [
            ("21:30", "2027-01-04T20:30:00Z"),
            ("9:00", "2027-01-05T08:00:00Z"),
            ("1h 30m", "2027-01-04T20:30:00Z"),
            ("2027-01-06 09:00", "2027-01-06T08:00:00Z"),
            ("2027-01-06T09:00:00Z", "2027-01-06T09:00:00Z"),
        ] {
            assert_eq!(future_time(written, &now).unwrap().to_string(), expected);
        }
        for written in ["2026-01-06 09:00", "25:00", "45", "soon"] {
            assert!(future_time(written, &now).is_err(), "{written}");
        }
    }
}
