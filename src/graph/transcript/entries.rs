//! A run's output as a person reads it: text, tool calls and their outcomes, with secrets hidden.

use anyhow::Result;
use canopy_protocol::graph::{RunSummary, TranscriptEntry};

use super::{RunFolder, Stream};
use crate::dispatch::Services;
use crate::harness::{Event, Harnesses, Profile};
use crate::process::output::Follower;
use crate::redact::redact;

/// How far a reader of plain output that is still being written may lag behind.
const LIVE_WINDOW_BYTES: u64 = 128 << 10;
const CHUNKS_AT_A_TIME: usize = 16;
/// How much of the end of a tool's result is shown.
const OUTCOME_LINES: usize = 6;
const OUTCOME_LINE_CHARS: usize = 300;

pub const LEFT_OUT: &str = "\n[output left out]\n";

const EXPIRED: &str = "[this run's output is past its retention, and no longer kept]\n";

/// A run's two files. Its methods block.
pub struct Entries {
    /// Each with whether it is skimmed.
    streams: [(Stream, bool); 2],
    has_expired: bool,
}

impl Entries {
    /// From the start of all that is kept. With `is_live`, a flood of plain output is skimmed.
    pub fn open(services: &Services, run: &RunSummary, is_live: bool) -> Result<Self> {
        let harnesses = Harnesses::load(&services.config.current().clis)?;
        let profile = run.platform.as_ref().and_then(|name| harnesses.get(name).ok().cloned());
        let folder = RunFolder::new(&services.home, &run.id);
        let has_run = run.ended_at.is_some() && run.spend.seconds > 0.0;
        let streams =
            [(folder.stdout(), profile), (folder.stderr(), None)].map(|(path, profile)| {
                let is_skimmed = is_live && !profile.as_ref().is_some_and(Profile::streams);
                let follower = match is_skimmed {
                    true => Follower::tail(path, LIVE_WINDOW_BYTES),
                    false => Follower::whole(path),
                };
                (Stream::new(follower, profile), is_skimmed)
            });
        Ok(Self { streams, has_expired: has_run && !folder.path().exists() })
    }

    /// The next entries, and whether more can be read at once.
    pub fn read(&mut self, has_ended: bool) -> Result<(Vec<TranscriptEntry>, bool)> {
        let (mut events, mut has_more) = (Vec::new(), false);
        events.extend(std::mem::take(&mut self.has_expired).then(|| Event::Output(EXPIRED.into())));
        for (stream, is_skimmed) in &mut self.streams {
            let start = events.len();
            for _ in 0..CHUNKS_AT_A_TIME {
                let more = stream.read()?;
                has_more = more.is_some();
                if std::mem::take(&mut stream.has_gap) {
                    if *is_skimmed {
                        events.truncate(start);
                    }
                    events.push(Event::Output(LEFT_OUT.into()));
                }
                let Some(more) = more else { break };
                events.extend(more);
            }
            if has_more {
                break;
            }
            if has_ended {
                events.extend(stream.finish());
            }
        }
        Ok((joined(events).into_iter().filter_map(entry).collect(), has_more))
    }
}

/// A secret that two chunks share can only be found in the whole.
fn joined(mut events: Vec<Event>) -> Vec<Event> {
    events.dedup_by(|next, last| match (last, next) {
        (Event::Output(last), Event::Output(next)) => {
            last.push_str(next);
            true
        }
        _ => false,
    });
    events
}

fn entry(event: Event) -> Option<TranscriptEntry> {
    Some(match event {
        Event::Text(text) => TranscriptEntry::Text { text: redact(&text) },
        Event::Output(text) => TranscriptEntry::Output { text: redact(&text) },
        Event::Error(text) => TranscriptEntry::Error { text: redact(&text) },
        Event::Tool { name, detail, call, .. } => {
            TranscriptEntry::Tool { name, detail: redact(&detail), call }
        }
        Event::Outcome { call, failed, text } => {
            TranscriptEntry::Outcome { call, failed, text: last_lines(&redact(&text)) }
        }
        Event::Conversation(_) | Event::Usage(_) | Event::Vital(_) => return None,
    })
}

fn last_lines(text: &str) -> String {
    let lines = Vec::from_iter(text.trim_end().lines());
    let skipped = lines.len().saturating_sub(OUTCOME_LINES);
    let kept = lines[skipped..].iter().map(|line| format!("{line:.OUTCOME_LINE_CHARS$}"));
    let notice = (skipped > 0).then(|| format!("[{skipped} more above]"));
    Vec::from_iter(notice.into_iter().chain(kept)).join("\n")
}
