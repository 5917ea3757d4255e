use canopy_protocol::roster::Availability::{self, Available, Unavailable};
use canopy_protocol::roster::{Author, RosterEntry};
use jiff::Timestamp;
use rusqlite::Connection;

use super::*;
use crate::config::Settings;

const ONE_HOUR: &str = "You've hit your usage limit. Try again in 1 hour.";

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

/// A roster of one platform, with times in seconds.
struct Stored(Connection);

impl Stored {
    fn new() -> Self {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(SCHEMA).unwrap();
        Self(db)
    }

    fn set(&self, pattern: Option<&str>, state: Availability, until: Option<i64>) {
        let entry = RosterEntry {
            platform: "p".into(),
            model_pattern: pattern.map(Into::into),
            state,
            reason: None,
            until: until.map(at),
            set_by: Author::Person,
        };
        entries::set(&self.0, &entry, at(0)).unwrap();
    }

    fn mark(&self, model: Option<&str>, said: &str, now: i64) -> Absence {
        let clock = at(now).to_zoned_datetime(jiff::tz::TimeZone::UTC);
        let trouble = crate::harness::limit::read(said, &clock).unwrap();
        let settings = Settings { limit_backoff_seconds: 30, ..Settings::default() };
        let absence = mark_trouble(&self.0, &settings, "p", model, &trouble, "p login", at(now));
        assert_eq!(self.absence(model, now).as_ref(), absence.as_ref().ok());
        absence.unwrap()
    }

    fn wait(&self, said: &str, now: i64) -> i64 {
        self.mark(None, said, now).until.unwrap().as_second() - now
    }

    fn absence(&self, model: Option<&str>, now: i64) -> Option<Absence> {
        Roster::load(&self.0).unwrap().absence("p", model, at(now))
    }

    fn absent<const N: usize>(&self, models: [&str; N], now: i64) -> [bool; N] {
        models.map(|model| self.absence(Some(model), now).is_some())
    }
}

#[test]
fn the_narrowest_entry_in_force_decides() {
    let roster = Stored::new();
    roster.set(Some("go/big"), Available, None);
    roster.set(Some("go/b*"), Unavailable, Some(60));
    roster.set(Some("go/*"), Available, None);
    roster.set(None, Unavailable, None);
    let models = ["go/big", "go/bad", "go/small", "other"];
    assert_eq!(roster.absent(models, 59), [false, true, false, true]);
    assert_eq!(roster.absent(models, 60), [false, false, false, true]);
    assert!(roster.absence(None, 0).is_some());
    assert_eq!(Roster::load(&roster.0).unwrap().absence("q", None, at(0)), None);
}

#[test]
fn a_limit_marks_the_account_unless_its_words_name_the_model() {
    let roster = Stored::new();
    let of_one = "You have exhausted your daily quota on this model.";
    roster.mark(Some("pro"), of_one, 0);
    roster.mark(None, of_one, 0);
    roster.mark(Some("go/big"), ONE_HOUR, 0);
    let models = ["pro", "flash", "go/small", "zen/big"];
    assert_eq!(roster.absent(models, 0), [true, false, true, false]);
    assert_eq!(roster.mark(Some("flash"), ONE_HOUR, 0).until, Some(at(3720)));
    assert_eq!(roster.absent(models, 3719), [true; 4]);
    assert_eq!(roster.absent(models, 3720), [false; 4]);
}

#[test]
fn with_no_time_the_wait_doubles_once_for_each_probe_until_a_success() {
    let (roster, mut now) = (Stored::new(), 0);
    for expected in [30, 60, 120, 240, 300, 300] {
        for _run_in_parallel in 0..3 {
            assert_eq!(roster.wait("API Error: Connection error.", now), expected);
        }
        now += expected;
    }
    note_success(&roster.0, "p", Some("any")).unwrap();
    assert_eq!(roster.wait("API Error: Connection error.", now), 30);
}

#[test]
fn a_stated_time_is_believed_once_and_may_move() {
    let roster = Stored::new();
    assert_eq!(roster.wait("Rate limited. Retry in 4s.", 0), 6);
    assert_eq!(roster.wait("Rate limited. Retry in 4s.", 6), 60);
    assert_eq!(roster.wait("Usage limit reached. Try again in 5 hours.", 100), 18_120);
    assert_eq!(roster.wait("Rate limited. Retry in 4s.", 100), 18_120);
    assert_eq!(roster.wait(ONE_HOUR, 100), 3720);
    assert_eq!(Stored::new().wait("Usage limit reached · resets 1am", 3660), 30);
}

#[test]
fn the_later_word_wins_between_a_mark_and_a_person() {
    let roster = Stored::new();
    roster.set(Some("big"), Available, None);
    roster.mark(Some("big"), ONE_HOUR, 0);
    roster.set(Some("big"), Available, None);
    assert_eq!(roster.absent(["big", "small"], 0), [false, true]);
    roster.mark(Some("big"), "Rate limited", 0);
    assert_eq!(entries::clear(&roster.0, "p", None, at(0)).unwrap(), 1);
    assert_eq!(roster.absent(["big", "small"], 0), [false, false]);
}

#[test]
fn forgiving_drops_only_the_engines_guesses() {
    let roster = Stored::new();
    roster.set(Some("own/*"), Unavailable, None);
    roster.mark(Some("stated/m"), ONE_HOUR, 0);
    roster.mark(Some("guessed/m"), "Rate limited", 0);
    let unpaid = roster.mark(Some("unpaid/m"), "Credit balance is too low", 0);
    let rejected = roster.mark(Some("rejected/m"), "Invalid API key", 0);
    assert!(unpaid.until.is_none() && unpaid.reason.contains("Credit balance is too low"));
    assert!(rejected.until.is_none() && rejected.reason.contains("`p login`"));
    forgive(&roster.0, "p").unwrap();
    let models = ["own/m", "stated/m", "guessed/m", "unpaid/m", "rejected/m"];
    assert_eq!(roster.absent(models, 0), [true, true, false, false, false]);
}
