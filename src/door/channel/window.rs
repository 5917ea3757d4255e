//! How much of a file may be under way. A channel is ordered, so a key's echo waits behind all of it
//! that the network has queued: the window grows only while that queue stays short.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A message of this size is part of a transfer.
pub const BULKY_BYTES: usize = 4 << 10;
const STEP: usize = 4 << 10;
const LARGEST: usize = 512 << 10;
/// How much longer than the fastest one a part may take.
const QUEUEING: Duration = Duration::from_millis(4);
/// For this long after a key, parts leave this far apart.
const TYPING: Duration = Duration::from_secs(2);
const SPACING: Duration = Duration::from_millis(5);
/// The acknowledgement of a lone last packet is put off, so it is not waited for.
const LAST_PACKET: u64 = 1200;

pub struct Window {
    size: usize,
    sent: u64,
    arrived: u64,
    under_way: VecDeque<Part>,
    fastest: Duration,
    /// Until then, parts are spaced out.
    yields_until: Option<Instant>,
    last_left_at: Option<Instant>,
}

struct Part {
    /// The count of acknowledged bytes at which it has arrived.
    end: u64,
    left_at: Instant,
    /// A window that is hardly used has not shown that the network could carry more.
    fills_window: bool,
}

impl Default for Window {
    fn default() -> Self {
        Self {
            size: 4 * STEP,
            sent: 0,
            arrived: 0,
            under_way: VecDeque::new(),
            fastest: Duration::MAX,
            yields_until: None,
            last_left_at: None,
        }
    }
}

impl Window {
    pub fn note_sent(&mut self, bytes: usize, now: Instant) {
        self.sent += bytes as u64;
        if bytes >= BULKY_BYTES {
            let fills_window = 2 * (self.sent - self.arrived) >= self.size as u64;
            self.under_way.push_back(Part {
                end: self.sent - LAST_PACKET,
                left_at: now,
                fills_window,
            });
            self.last_left_at = Some(now);
        }
    }

    pub fn note_key(&mut self, now: Instant) {
        self.yields_until = Some(now + TYPING);
    }

    /// A browser also queues what its network has acknowledged, and no window can see that.
    pub fn is_yielding(&self, now: Instant) -> bool {
        self.yields_until.is_some_and(|until| now < until)
            && self.last_left_at.is_some_and(|left_at| now < left_at + SPACING)
    }

    /// More may be sent while less than this is unacknowledged.
    pub fn size(&mut self, unacknowledged: usize, now: Instant) -> usize {
        let arrived = self.sent.saturating_sub(unacknowledged as u64);
        self.arrived = arrived;
        while let Some(part) = self.under_way.pop_front_if(|part| part.end <= arrived) {
            let taken = now - part.left_at;
            self.fastest = self.fastest.min(taken);
            if taken > self.fastest + QUEUEING {
                self.size = (self.size - STEP).max(STEP);
            } else if part.fills_window {
                self.size = (self.size + STEP).min(LARGEST);
            }
        }
        self.size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends for 20 s over a link, and gives the share of it that is used and the mean wait in ms.
    fn download(bytes_per_ms: usize, round_trip_ms: usize) -> (f64, f64) {
        const MS: usize = 20_000;
        let (mut window, start) = (Window::default(), Instant::now());
        let (mut queued, mut unacknowledged, mut carried, mut waits) = (0, 0, 0, 0);
        let mut travelling = VecDeque::from(vec![0; round_trip_ms]);
        for ms in 0..MS {
            let now = start + Duration::from_millis(ms as u64);
            unacknowledged -= travelling.pop_front().unwrap();
            while unacknowledged < window.size(unacknowledged, now) {
                window.note_sent(16_000, now);
                (queued, unacknowledged) = (queued + 16_000, unacknowledged + 16_000);
            }
            waits += queued;
            let leaving = queued.min(bytes_per_ms);
            (queued, carried) = (queued - leaving, carried + leaving);
            travelling.push_back(leaving);
        }
        let capacity = (bytes_per_ms * MS) as f64;
        (carried as f64 / capacity, waits as f64 / capacity)
    }

    #[test]
    fn parts_are_spaced_out_only_while_someone_types() {
        let (mut window, start) = (Window::default(), Instant::now());
        let at = |ms| start + Duration::from_millis(ms);
        window.note_sent(16_000, at(0));
        assert!(!window.is_yielding(at(1)));
        window.note_key(at(1));
        assert_eq!([4, 5].map(|ms| window.is_yielding(at(ms))), [true, false]);
        window.note_sent(16_000, at(2_001));
        assert!(!window.is_yielding(at(2_002)));
    }

    #[test]
    fn a_download_fills_a_link_and_leaves_a_short_queue() {
        for (bytes_per_ms, round_trip_ms) in [(5_000, 3), (20_000, 2), (3_000, 40), (4_000, 80)] {
            let (used, wait) = download(bytes_per_ms, round_trip_ms);
            assert!(used > 0.8 && wait < 10.0, "{bytes_per_ms} {round_trip_ms}: {used} {wait}");
        }
    }
}
