//! Reads a run's two output files as they grow, in bounded memory. Its methods block.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use jiff::ZonedDateTime;

use super::health::{Channel, Deadline, Health};
use super::tail::Tail;
use super::watchdog::Watchdog;
use crate::dispatch::Services;
use crate::graph::machine::{Exit, Printed};
use crate::graph::transcript::{RunFolder, Stream};
use crate::harness::{Event, Meter, Profile, Reading};
use crate::process::output::Follower;
use crate::process::output::hide_tokens_in_file;
use crate::redact::hide_tokens;

/// How many chunks are read before the process is looked at again. It exceeds what a file keeps.
const CHUNKS_AT_A_TIME: usize = 2048;

pub struct Digest {
    files: [(PathBuf, Stream); 2],
    can_resume: bool,
    notes: Notes,
    watchdog: Option<Watchdog>,
    deadline: Option<Deadline>,
}

struct Notes {
    tails: [Tail; 2],
    last_said: Option<Tail>,
    kept_bytes: usize,
    /// Only a harness has any.
    health: Option<Health>,
    meter: Meter,
    printed: Printed,
}

impl Digest {
    pub fn new(
        folder: &RunFolder,
        profile: Option<Profile>,
        needle: Option<&str>,
        kept_bytes: usize,
    ) -> Self {
        let can_resume = profile.as_ref().is_some_and(Profile::can_resume);
        let notes = Notes {
            tails: [(); 2].map(|()| Tail::new(kept_bytes, needle)),
            last_said: None,
            kept_bytes,
            health: profile.clone().map(|profile| Health::new(profile, Instant::now())),
            meter: Meter::default(),
            printed: Printed::default(),
        };
        let files = [(folder.stdout(), profile), (folder.stderr(), None)]
            .map(|(path, profile)| (path.clone(), Stream::new(Follower::whole(path), profile)));
        Self { files, can_resume, notes, watchdog: None, deadline: None }
    }

    /// Has the monitor end a harness that stalls. `key` is the one that it was launched with.
    pub fn watched(self, services: &Services, key: &str) -> Self {
        Self { watchdog: Some(Watchdog::new(services, key)), ..self }
    }

    /// When to look again, even if nothing has been written.
    pub(super) fn due(&self) -> Option<Instant> {
        self.deadline.as_ref().map(|deadline| deadline.at)
    }

    /// Ends when the harness has begun or ceased to wait for a person.
    pub(super) async fn wait_turned(&mut self) -> Option<()> {
        self.notes.health.as_ref()?;
        self.watchdog.as_mut()?.wait_turned().await
    }

    /// Catches up, and ends the harness if it has stalled.
    pub(super) fn look(&mut self) -> Result<()> {
        self.catch_up()?;
        let (Some(watchdog), Some(health)) = (&mut self.watchdog, &mut self.notes.health) else {
            return Ok(());
        };
        if watchdog.has_excuse() {
            health.heard(Instant::now());
        }
        let clock = ZonedDateTime::now();
        self.deadline =
            health.deadline(watchdog.patience, &clock).filter(|_| !watchdog.is_waiting());
        if let Some(passed) = self.deadline.take_if(|deadline| deadline.at <= Instant::now()) {
            watchdog.end_process();
            self.watchdog = None;
            // What it says from here on is only that it was cancelled.
            self.notes.printed.trouble = health.trouble(false, &clock);
            self.notes.printed.stalled = Some(passed.reason);
        }
        Ok(())
    }

    fn catch_up(&mut self) -> Result<()> {
        let mut order = [Channel::Out, Channel::Err];
        // Whether the model has answered since a retry depends on which was written last.
        if self.notes.health.as_ref().is_some_and(Health::streams) {
            order.reverse();
            order.sort_by_cached_key(|channel| {
                self.files[*channel as usize].0.metadata().and_then(|file| file.modified()).ok()
            });
        }
        for channel in order {
            let (_, stream) = &mut self.files[channel as usize];
            for _ in 0..CHUNKS_AT_A_TIME {
                let Some(events) = stream.read()? else { break };
                self.notes.take(channel, events);
                if let Err(cause) = stream.follower.trim() {
                    tracing::debug!("a run's output cannot be trimmed: {cause}");
                }
            }
        }
        Ok(())
    }

    pub(super) fn finish(mut self, exit: &Exit) -> Result<Printed> {
        self.catch_up()?;
        for (channel, (_, stream)) in [Channel::Out, Channel::Err].into_iter().zip(&mut self.files)
        {
            self.notes.take(channel, stream.finish());
        }
        let Notes { tails, last_said, health, meter, mut printed, .. } = self.notes;
        let found = tails.iter().any(|tail| tail.has_needle);
        let has_gap = self.files.iter().any(|(_, stream)| stream.has_gap);
        [printed.stdout, printed.stderr] = tails.map(|tail| tail.plain());
        printed.has_needle = (found || !has_gap).then_some(found);
        if *exit == Exit::Lost {
            let written = self.files.iter().map(|(path, _)| path.metadata()?.modified());
            printed.last_seen = written.flatten().max().and_then(|at| at.try_into().ok());
        }
        printed.conversation.take_if(|_| !self.can_resume);
        if let Some(health) = health {
            printed.answer = last_said.map_or_else(|| printed.stdout.clone(), |said| said.plain());
            if printed.stalled.is_none() {
                printed.trouble = health.trouble(*exit == Exit::Code(0), &ZonedDateTime::now());
            }
            printed.usage = meter.usage();
            // A plain harness tells nothing of its work, so it has done some unless it could not.
            let has_run = matches!(exit, Exit::Code(_) | Exit::Lost) && printed.trouble.is_none();
            printed.usage.is_unpriced |= has_run && !health.streams();
        }
        // A check that prints its environment has printed its token.
        let said = printed.trouble.as_mut().map(|trouble| &mut trouble.message);
        let texts = [&mut printed.stdout, &mut printed.stderr, &mut printed.answer];
        texts.into_iter().chain(&mut printed.error).chain(said).for_each(hide_tokens);
        for (path, _) in self.files.iter().filter(|(_, stream)| stream.follower.offset() > 0) {
            if let Err(cause) = hide_tokens_in_file(path) {
                tracing::warn!("{} may still hold a token: {cause}", path.display());
            }
        }
        Ok(printed)
    }
}

impl Notes {
    fn take(&mut self, channel: Channel, events: Vec<Event>) {
        if let Some(health) = &mut self.health {
            health.heard(Instant::now());
            events.iter().for_each(|event| health.note(channel, event));
        }
        let (tail, printed) = (&mut self.tails[channel as usize], &mut self.printed);
        for event in events {
            if matches!(event, Event::Text(_) | Event::Tool { .. }) {
                self.meter.take(Reading::Working);
            }
            match event {
                Event::Conversation(id) => printed.conversation = Some(id),
                Event::Error(text) => printed.error = Some(text),
                Event::Output(text) => tail.push(&text),
                Event::Text(text) => {
                    tail.push(&format!("{text}\n"));
                    self.last_said.insert(Tail::new(self.kept_bytes, None)).push(&text);
                }
                Event::Tool { name, detail, .. } => tail.push(&format!("{name} {detail}\n")),
                Event::Usage(reading) => self.meter.take(reading),
                Event::Outcome { .. } | Event::Vital(_) => {}
            }
        }
    }
}
