//! Tells clients how far long work has come, a few times a second at most.

use std::time::{Duration, Instant};

use canopy_protocol::Event;
use canopy_protocol::rag::{Progress, Stage};
use parking_lot::Mutex;

use crate::dispatch::Events;

const PACE: Duration = Duration::from_millis(100);

pub struct Meter {
    events: Events,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each stage that is under way, the earliest begun first.
    running: Vec<Progress>,
    told_at: Option<Instant>,
}

/// The stage ends when this is dropped.
pub struct Gauge<'a>(&'a Meter, Stage);

impl Meter {
    pub fn new(events: Events) -> Self {
        Self { events, state: Mutex::default() }
    }

    pub fn current(&self) -> Option<Progress> {
        self.state.lock().running.first().copied()
    }

    pub fn gauge(&self, stage: Stage) -> Gauge<'_> {
        Gauge(self, stage)
    }
}

impl Gauge<'_> {
    pub fn show(&self, done: u64, total: u64) {
        let (Self(meter, stage), mut state) = (self, self.0.state.lock());
        let progress = Progress { stage: *stage, done, total };
        match state.running.iter_mut().find(|it| it.stage == *stage) {
            Some(known) => *known = progress,
            None => state.running.push(progress),
        }
        if state.told_at.is_none_or(|at| at.elapsed() >= PACE) {
            state.told_at = Some(Instant::now());
            meter.events.publish(Event::RagProgress { progress: state.running.first().copied() });
        }
    }
}

impl Drop for Gauge<'_> {
    fn drop(&mut self) {
        let (Self(meter, stage), mut state) = (&*self, self.0.state.lock());
        if state.running.extract_if(.., |it| it.stage == *stage).count() > 0 {
            state.told_at = None;
            meter.events.publish(Event::RagProgress { progress: state.running.first().copied() });
        }
    }
}
