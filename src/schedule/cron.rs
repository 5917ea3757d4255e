//! Five-field cron schedules, in local time.

use canopy_protocol::Error;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::Timestamp;
use jiff::tz::TimeZone;

const LONGEST_SCHEDULE: usize = 1000;

#[derive(Debug, Clone)]
pub struct Cron(croner::Cron);

impl Cron {
    pub fn parse(schedule: &str) -> Result<Self, Error> {
        let refuse = |why: &str| {
            Error::bad_request(format!(
                "`{schedule:.80}` is not a cron schedule ({why}); write minute, hour, day, month \
                 and weekday, as in `30 2 * * 1-5`"
            ))
        };
        let fields: Vec<_> = schedule.split_whitespace().collect();
        if !schedule.is_ascii() || schedule.len() > LONGEST_SCHEDULE {
            return Err(refuse("it is not a short line of ASCII"));
        }
        // What names its hours runs once in an hour that the clocks skip or repeat. What runs in
        // every hour keeps its pace through both.
        let rule = match fields.as_slice() {
            [_, "*", _, _, _] | ["@hourly"] => FixedTimeRule::SingleValue,
            [_, _, _, _, _] => FixedTimeRule::All,
            [nickname] if nickname.starts_with('@') => FixedTimeRule::All,
            _ => return Err(refuse("it needs five fields")),
        };
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
        let parsed = parser.sloppy_ranges(true).fixed_time_rule(rule).build().parse(schedule);
        let cron = Self(parsed.map_err(|why| refuse(why.to_string().trim_end_matches('.')))?);
        match cron.next_after(Timestamp::UNIX_EPOCH, &TimeZone::UTC) {
            Some(_) => Ok(cron),
            None => Err(refuse("that day never comes")),
        }
    }

    pub fn next_after(&self, time: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let next = self.0.find_next_occurrence(&time.to_zoned_datetime(zone.clone()), false);
        next.ok().map(Timestamp::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In New York, which skips 02:00 on 14 March 2027 and repeats 01:00 on 7 November.
    fn slots(schedule: &str, after: &str) -> String {
        let zone = TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap();
        let cron = Cron::parse(schedule).unwrap();
        let slots = std::iter::successors(after.parse().ok(), |at| cron.next_after(*at, &zone));
        let show =
            |at: Timestamp| at.to_zoned_datetime(zone.clone()).strftime("%d %H:%M %Z").to_string();
        slots.skip(1).take(3).map(show).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_skipped_hour_fires_once() {
        let eve = "2027-03-14T00:00:00.25-05:00";
        assert_eq!(slots("30 2 * * *", eve), "14 03:00 EDT, 15 02:30 EDT, 16 02:30 EDT");
        assert_eq!(slots("*/30 2 * * *", eve), "14 03:00 EDT, 15 02:00 EDT, 15 02:30 EDT");
        assert_eq!(slots("0 2,3 * * *", eve), "14 03:00 EDT, 15 02:00 EDT, 15 03:00 EDT");
    }

    #[test]
    fn a_repeated_hour_fires_once() {
        let eve = "2027-11-07T00:40:00-04:00";
        assert_eq!(slots("30 1 * * *", eve), "07 01:30 EDT, 08 01:30 EST, 09 01:30 EST");
        assert_eq!(slots("30 1,2 * * *", eve), "07 01:30 EDT, 07 02:30 EST, 08 01:30 EST");
        let second_pass = "2027-11-07T01:10:00-05:00";
        assert!(slots("30 1 * * *", second_pass).starts_with("08 01:30 EST"));
    }

    #[test]
    fn what_runs_in_every_hour_keeps_its_pace() {
        let eve = "2027-11-07T01:10:00-04:00";
        assert_eq!(slots("0/30 * * * *", eve), "07 01:30 EDT, 07 01:00 EST, 07 01:30 EST");
    }

    #[test]
    fn weekdays_and_nicknames_are_those_of_cron() {
        let friday = "2027-01-01T12:00:00-05:00";
        assert_eq!(slots("0 9 * * mon-tue", friday), "04 09:00 EST, 05 09:00 EST, 11 09:00 EST");
        assert_eq!(slots("0 0 * * 7", friday), slots("@weekly", friday));
    }

    #[test]
    fn what_is_no_schedule_is_refused() {
        for schedule in ["", "* * * *", "0 0 2 * * *", "61 * * * *", "*/0 * * * *", "0 0 30 2 *"] {
            assert!(Cron::parse(schedule).is_err(), "{schedule}");
        }
        assert!(Cron::parse("@reboot").is_err() && Cron::parse("é * * * *").is_err());
    }
}
