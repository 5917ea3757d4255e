//! How much a room takes, and how fast.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub const FRAME_BYTES: usize = 64 << 10;
/// Up to here a frame is read and refused. Beyond, the connection is given up.
pub const READ_BYTES: usize = 4 * FRAME_BYTES;
/// What may wait for a member that is slow to read.
pub const QUEUE_BYTES: usize = 4 * FRAME_BYTES;
pub const LABEL_CHARS: usize = 64;

pub const HOSTS: usize = 16;
pub const DEVICES: usize = 8;
pub const GUESTS: usize = 8;
/// Signalling takes seconds, and a phone that changes network leaves its stream behind. So after
/// this long a browser gives way to one that finds no place.
pub const PLACE_HELD_FOR: Duration = Duration::from_secs(30);

pub const BROWSER_FRAMES: Rate = Rate { most: 30, within: Duration::from_secs(10) };
pub const HOST_FRAMES: Rate = Rate { most: 2000, within: Duration::from_secs(10) };
pub const PAIRINGS: Rate = Rate { most: 20, within: Duration::from_mins(10) };

#[derive(Clone, Copy)]
pub struct Rate {
    pub most: usize,
    pub within: Duration,
}

/// The times of the latest events.
#[derive(Default)]
pub struct Window(VecDeque<Instant>);

impl Window {
    /// Counts one more, unless that would be too many.
    pub fn admits(&mut self, rate: Rate, now: Instant) -> bool {
        while self.0.pop_front_if(|then| now - *then >= rate.within).is_some() {}
        let has_room = self.0.len() < rate.most;
        self.0.extend(has_room.then_some(now));
        has_room
    }

    pub fn forgive_one(&mut self) {
        self.0.pop_back();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_slides_and_refusals_do_not_count() {
        let (mut window, start) = (Window::default(), Instant::now());
        let mut admitted_at = |second| {
            let now = start + Duration::from_secs(second);
            (0..25).filter(|_| window.admits(BROWSER_FRAMES, now)).count()
        };
        assert_eq!([0, 6, 9, 10, 16].map(&mut admitted_at), [25, 5, 0, 25, 5]);
    }
}
