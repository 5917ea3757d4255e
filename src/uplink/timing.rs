//! When to ping, when to give up, and when to try again.

use std::time::{Duration, Instant};

const PING_EVERY: Duration = Duration::from_secs(20);
pub const DEAD_AFTER: Duration = Duration::from_secs(45);
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub struct Pulse {
    last_heard: Instant,
    last_ping: Instant,
}

#[derive(Debug, PartialEq)]
pub enum Due {
    Ping,
    Death,
}

impl Pulse {
    pub fn new(now: Instant) -> Self {
        Self { last_heard: now, last_ping: now }
    }

    pub fn heard(&mut self, now: Instant) {
        self.last_heard = now;
    }

    pub fn pinged(&mut self, now: Instant) {
        self.last_ping = now;
    }

    pub fn death(&self) -> Instant {
        self.last_heard + DEAD_AFTER
    }

    pub fn next(&self) -> (Instant, Due) {
        match self.last_ping + PING_EVERY {
            ping if ping < self.death() => (ping, Due::Ping),
            _ => (self.death(), Due::Death),
        }
    }
}

#[derive(Default)]
pub struct Backoff {
    last: Duration,
}

impl Backoff {
    /// `chance` is from 0 to 1, and takes up to a quarter off. Only a link that lasted starts the
    /// waits anew, so a relay that accepts and drops at once is not hammered.
    pub fn next(&mut self, was_up_for: Duration, chance: f64) -> Duration {
        let doubled = if was_up_for >= LONGEST_WAIT { FIRST_WAIT } else { self.last * 2 };
        self.last = doubled.clamp(FIRST_WAIT, LONGEST_WAIT);
        self.last.mul_f64(1.0 - chance / 4.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds of the pings, then that of the death, if the relay falls silent at this second.
    fn course(silent_from: u64) -> Vec<u64> {
        let start = Instant::now();
        let (mut pulse, mut seconds) = (Pulse::new(start), Vec::new());
        loop {
            let (now, due) = pulse.next();
            seconds.push((now - start).as_secs());
            if due == Due::Death {
                return seconds;
            }
            pulse.pinged(now);
            if (now - start).as_secs() < silent_from {
                pulse.heard(now);
            }
        }
    }

    #[test]
    fn pings_go_every_20_s_and_45_s_of_silence_is_death() {
        assert_eq!(course(0), [20, 40, 45]);
        assert_eq!(course(70), [20, 40, 60, 80, 100, 105]);
    }

    #[test]
    fn waits_double_to_30_s_until_a_link_lasts() {
        let mut backoff = Backoff::default();
        let waits = [0, 0, 0, 2, 0, 0, 0, 30, 0]
            .map(|was_up_for| backoff.next(Duration::from_secs(was_up_for), 0.0).as_secs());
        assert_eq!(waits, [1, 2, 4, 8, 16, 30, 30, 1, 2]);
    }

    #[test]
    fn jitter_does_not_add_up() {
        let mut backoff = Backoff::default();
        assert_eq!([1.0, 0.5].map(|it| backoff.next(Duration::ZERO, it).as_millis()), [750, 1750]);
    }
}
