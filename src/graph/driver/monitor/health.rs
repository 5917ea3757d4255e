//! A harness's health, from its error channel alone. It is told the time, and reads no file.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use jiff::ZonedDateTime;

use super::tail::Tail;
use crate::harness::limit::{self, Trouble, TroubleKind};
use crate::harness::{Event, Profile, Vital};

const KEPT_BYTES: usize = 8 << 10;
const MOST_OPEN_CALLS: usize = 256;
/// How many of the last lines may hold the reason, after a failure and after exit code 0.
const LAST_LINES: usize = 6;
const LAST_LINES_OF_SUCCESS: usize = 3;
/// A harness may mend a rejected login by renewing its token.
const LOGIN_TRIES: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Out,
    Err,
}

/// With zero, that check is off.
#[derive(Clone, Copy)]
pub struct Patience {
    pub silence: Duration,
    pub retries: Duration,
}

/// When the harness is to be ended unless something changes, and why.
pub struct Deadline {
    pub at: Instant,
    pub reason: String,
}

/// Failed requests, with no answer from the model between them.
struct Retries {
    began: Instant,
    latest: Instant,
    count: u32,
    cause: String,
    delay: Option<Duration>,
}

pub struct Health {
    profile: Profile,
    heard_at: Instant,
    open_calls: BTreeSet<String>,
    unended_log_line: String,
    // The rest is forgotten whenever the model answers.
    retries: Option<Retries>,
    error: Option<String>,
    clues: Tail,
    /// What each channel held that was no record.
    loose: [Tail; 2],
}

impl Health {
    pub fn new(profile: Profile, now: Instant) -> Self {
        let tail = || Tail::new(KEPT_BYTES, None);
        Self {
            profile,
            heard_at: now,
            open_calls: BTreeSet::new(),
            unended_log_line: String::new(),
            retries: None,
            error: None,
            clues: tail(),
            loose: [tail(), tail()],
        }
    }

    pub fn streams(&self) -> bool {
        self.profile.streams()
    }

    pub fn heard(&mut self, now: Instant) {
        self.heard_at = now;
    }

    pub fn note(&mut self, channel: Channel, event: &Event) {
        match event {
            Event::Text(_) | Event::Tool { .. } => self.recover(),
            Event::Error(text) => self.error = Some(text.clone()),
            Event::Vital(vital) => self.note_vital(vital.clone()),
            Event::Output(text) => {
                self.loose[channel as usize].push(text);
                if channel == Channel::Err && self.streams() {
                    self.read_log(text);
                }
            }
            Event::Conversation(_) | Event::Outcome { .. } | Event::Usage(_) => {}
        }
    }

    fn read_log(&mut self, text: &str) {
        for part in text.split_inclusive('\n') {
            let room = KEPT_BYTES.saturating_sub(self.unended_log_line.len());
            self.unended_log_line.push_str(&part[..part.floor_char_boundary(room)]);
            if part.ends_with('\n') {
                let line = std::mem::take(&mut self.unended_log_line);
                self.profile.vital_in_log(&line).into_iter().for_each(|it| self.note_vital(it));
            }
        }
    }

    fn note_vital(&mut self, vital: Vital) {
        match vital {
            Vital::Clue(clue) => return self.clues.push(&format!("{clue}\n")),
            Vital::Retrying { cause, delay } => {
                let latest = self.heard_at;
                let (began, count) =
                    self.retries.take().map_or((latest, 0), |it| (it.began, it.count));
                let count = count.saturating_add(1);
                return self.retries = Some(Retries { began, latest, count, cause, delay });
            }
            Vital::CallBegan(id) if self.open_calls.len() < MOST_OPEN_CALLS => {
                self.open_calls.insert(id);
            }
            Vital::CallEnded(id) => drop(self.open_calls.remove(&id)),
            Vital::CallBegan(_) | Vital::Progress => {}
        }
        self.recover();
    }

    fn recover(&mut self) {
        (self.retries, self.error) = (None, None);
        self.loose.iter_mut().chain([&mut self.clues]).for_each(Tail::clear);
    }

    pub fn deadline(&self, patience: Patience, clock: &ZonedDateTime) -> Option<Deadline> {
        let retries = self.retries.as_ref().filter(|_| !patience.retries.is_zero());
        let of_retries = retries.and_then(|it| self.end_of_retries(it, patience.retries, clock));
        // A plain harness may print nothing until it has finished.
        let is_watched = self.streams() && !patience.silence.is_zero();
        let of_silence = (is_watched && self.open_calls.is_empty()).then(|| Deadline {
            at: self.heard_at + patience.silence,
            reason: format!("it printed nothing for {} s", patience.silence.as_secs()),
        });
        let of_last_words = self.end_of_last_words(patience.retries, clock);
        [of_retries, of_silence, of_last_words].into_iter().flatten().min_by_key(|it| it.at)
    }

    /// For a harness that says in plain text that it is out, and then stays.
    fn end_of_last_words(&self, patience: Duration, clock: &ZonedDateTime) -> Option<Deadline> {
        if patience.is_zero() || !self.open_calls.is_empty() {
            return None;
        }
        let trouble = self.trouble_in_last_lines(true, clock)?;
        stated_wait(&trouble, clock).map_or(is_lasting(&trouble), |wait| wait > patience).then(
            || {
                let reason = format!("it stayed after saying: {}", trouble.message);
                Deadline { at: self.heard_at + patience, reason }
            },
        )
    }

    fn end_of_retries(
        &self,
        retries: &Retries,
        patience: Duration,
        clock: &ZonedDateTime,
    ) -> Option<Deadline> {
        let Retries { began, latest, count, ref cause, delay } = *retries;
        let trouble = self.read_error(cause, clock);
        let kind = trouble.as_ref().map(|trouble| trouble.kind);
        let stated = trouble.and_then(|trouble| stated_wait(&trouble, clock));
        let is_hopeless = match kind {
            Some(TroubleKind::Wait | TroubleKind::Pay) => stated.is_none(),
            Some(TroubleKind::Login) => count >= LOGIN_TRIES,
            _ => false,
        };
        let wait = delay.max(stated).unwrap_or_default();
        let at = if is_hopeless || (latest - began).saturating_add(wait) > patience {
            latest
        } else if delay.is_none() && kind != Some(TroubleKind::Network) {
            // Codex and OpenCode sit out a `Retry-After` of any length without a word.
            latest + 2 * patience
        } else {
            return None;
        };
        Some(Deadline { at, reason: format!("it was waiting to retry after: {cause}") })
    }

    /// The trouble that it is retrying on, with the end of the wait that it announced.
    pub fn trouble_of_retries(&self, clock: &ZonedDateTime) -> Option<Trouble> {
        let Retries { cause, delay, .. } = self.retries.as_ref()?;
        // A short delay is the harness's own backoff, and says nothing of the limit.
        match delay.filter(|delay| *delay > Duration::from_mins(1)) {
            Some(delay) => {
                self.read_error(&format!("{cause}; retry in {}s", delay.as_secs()), clock)
            }
            None => self.read_error(cause, clock),
        }
    }

    /// Why it could not work, once it has ended.
    pub fn trouble(&self, succeeded: bool, clock: &ZonedDateTime) -> Option<Trouble> {
        match &self.error {
            Some(error) => self.read_error(error, clock).or_else(|| self.trouble_of_retries(clock)),
            None => (self.trouble_in_last_lines(succeeded, clock))
                .or_else(|| self.trouble_of_retries(clock).filter(|_| !succeeded)),
        }
    }

    /// The clues come first, since their time is exact.
    fn read_error(&self, error: &str, clock: &ZonedDateTime) -> Option<Trouble> {
        let (clues, own) = (self.clues.plain(), limit::read_error(error, clock));
        if clues.is_empty() {
            return own;
        }
        let trouble = limit::read_error(&format!("{clues}{error}"), clock)?;
        let told = own.or_else(|| limit::read_error(&format!("{error} ({})", clues.trim()), clock));
        Some(Trouble { message: told.map_or(trouble.message, |told| told.message), ..trouble })
    }

    fn trouble_in_last_lines(&self, succeeded: bool, clock: &ZonedDateTime) -> Option<Trouble> {
        let count = if succeeded { LAST_LINES_OF_SUCCESS } else { LAST_LINES };
        let [out, err] = self.loose.each_ref().map(|tail| last_lines(&tail.plain(), count));
        // Beside an answer, a complaint on standard error is mostly of something that passed.
        let has_answered = succeeded && !out.is_empty();
        limit::read(&out, clock)
            .or_else(|| limit::read(&err, clock).filter(|it| !has_answered || is_lasting(it)))
    }
}

fn is_lasting(trouble: &Trouble) -> bool {
    matches!(trouble.kind, TroubleKind::Wait | TroubleKind::Pay)
}

fn stated_wait(trouble: &Trouble, clock: &ZonedDateTime) -> Option<Duration> {
    trouble.resets_at?.duration_since(clock.timestamp()).try_into().ok()
}

/// Leaves out blank lines and the frames of a stack trace.
fn last_lines(text: &str, count: usize) -> String {
    let is_frame = |line: &str| line.starts_with(' ') && line.trim_start().starts_with("at ");
    let lines: Vec<_> = text.lines().filter(|it| !it.trim().is_empty() && !is_frame(it)).collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}
