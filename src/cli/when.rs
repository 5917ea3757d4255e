//! Times as they are written on a command line, and as they are printed.

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::schedule;

/// A time of day is the next one. A time with no offset is local.
pub fn future_time(written: &str, now: &ZonedDateTime) -> Result<Timestamp> {
    let at = schedule::moment(written, now)?;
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
            ("in 2h", "2027-01-04T21:00:00Z"),
            ("tomorrow 9am", "2027-01-05T08:00:00Z"),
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
