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
/// The acknowledgement of a lone last packet is put off, so it is not waited for.
const LAST_PACKET: u64 = 1200;

pub struct Window {
    size: usize,
    sent: u64,
    /// For each bulky message, the count of acknowledged bytes at which it has arrived.
    under_way: VecDeque<(u64, Instant)>,
    fastest: Duration,
}

impl Default for Window {
    fn default() -> Self {
        Self { size: 4 * STEP, sent: 0, under_way: VecDeque::new(), fastest: Duration::MAX }
    }
}

impl Window {
    pub fn note_sent(&mut self, bytes: usize, now: Instant) {
        self.sent += bytes as u64;
        if bytes >= BULKY_BYTES {
            self.under_way.push_back((self.sent - LAST_PACKET, now));
        }
    }

    /// More may be sent while less than this is unacknowledged.
    pub fn size(&mut self, unacknowledged: usize, now: Instant) -> usize {
        let arrived = self.sent.saturating_sub(unacknowledged as u64);
        while let Some((_, left_at)) = self.under_way.pop_front_if(|(end, _)| *end <= arrived) {
            let taken = now - left_at;
            self.fastest = self.fastest.min(taken);
            self.size = match taken <= self.fastest + QUEUEING {
                true => (self.size + STEP).min(LARGEST),
                false => (self.size - STEP).max(STEP),
            };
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
    fn a_download_fills_a_link_and_leaves_a_short_queue() {
        for (bytes_per_ms, round_trip_ms) in [(5_000, 3), (20_000, 2), (3_000, 40), (4_000, 80)] {
            let (used, wait) = download(bytes_per_ms, round_trip_ms);
            assert!(used > 0.8 && wait < 10.0, "{bytes_per_ms} {round_trip_ms}: {used} {wait}");
        }
    }
}
