//! How soon a daemon that has ended is started again, and when that is given up.

use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A daemon that has served for this long is not in a loop of crashes.
const SOUND_LIFE: Duration = Duration::from_secs(30);
pub const MOST_FAILURES: u32 = 7;

#[derive(Default)]
pub struct Patience {
    /// In a row.
    failures: u32,
}

pub struct Life {
    /// Absent if it never became ready.
    pub served: Option<Duration>,
    /// Somebody ended it, which says nothing against the next one.
    pub was_killed: bool,
}

impl Patience {
    /// `None` means giving up.
    pub fn pause_after(&mut self, life: Life) -> Option<Duration> {
        self.failures = match life.served {
            Some(_) if life.was_killed => 0,
            Some(served) if served >= SOUND_LIFE => 1,
            _ => self.failures + 1,
        };
        match self.failures {
            0 | 1 => Some(Duration::ZERO),
            MOST_FAILURES.. => None,
            failures => Some(FIRST_PAUSE * (1 << (failures - 2))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(patience: &mut Patience, seconds: Option<u64>, was_killed: bool) -> Option<u128> {
        let life = Life { served: seconds.map(Duration::from_secs), was_killed };
        patience.pause_after(life).map(|pause| pause.as_millis())
    }

    #[test]
    fn crashes_in_a_row_double_the_pause_until_it_gives_up() {
        let mut patience = Patience::default();
        let pauses = [None, Some(1), None, Some(29), None, None, None];
        let pauses = pauses.map(|served| after(&mut patience, served, false));
        assert_eq!(pauses, [Some(0), Some(100), Some(200), Some(400), Some(800), Some(1600), None]);
    }

    #[test]
    fn a_long_life_or_a_kill_starts_the_count_again() {
        for (served, was_killed) in [(30, false), (0, true)] {
            let mut patience = Patience { failures: MOST_FAILURES - 1 };
            assert_eq!(after(&mut patience, Some(served), was_killed), Some(0));
            assert!(after(&mut patience, None, true).is_some_and(|pause| pause <= 100));
        }
    }
}
