//! Writes what a turn's harness prints down as rows, each once whatever becomes of the daemon.

use std::collections::HashMap;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use canopy_protocol::thread::RowBody;
use jiff::Timestamp;
use serde_json::Value;
use tokio::task::spawn_blocking;

use super::prompts::Prompt;
use super::{Threads, records};
use crate::graph::transcript::{RunFolder, Stream};
use crate::harness::{Event, Meter, Profile, Usage};
use crate::process::output::{Follower, Growth};
use crate::redact::{hide_tokens, hide_tokens_in_json};

/// An agent that gets this far is going round in circles, at the user's cost.
const MOST_ROWS_OF_A_TURN: u32 = 1000;
const LONGEST_TEXT: usize = 64 << 10;
const LONGEST_RESULT: usize = 2 << 10;
const LARGEST_ARGUMENTS: usize = 16 << 10;
/// The least time between two looks at the output, and the time between them with no watch.
const PACE: Duration = Duration::from_millis(25);
const UNWATCHED_PACE: Duration = Duration::from_millis(250);
/// Their rows are written by whoever relays them, under the ids that a client acknowledges.
const RELAYED_TOOLS: &str = "vista_";

pub struct Scribe {
    thread_id: String,
    prompt: Prompt,
    folder: PathBuf,
    /// Held until what was read is stored.
    reading: Arc<tokio::sync::Mutex<Reading>>,
}

struct Reading {
    stream: Stream,
    /// The names of the calls that have not ended, by id.
    calls: HashMap<String, String>,
    /// With those that an earlier daemon stored.
    rows: u32,
    meter: Meter,
}

impl Scribe {
    pub fn new(thread_id: &str, prompt: &Prompt, profile: &Profile, files: &RunFolder) -> Self {
        let stream = Stream::new(Follower::whole(files.stdout()), Some(profile.clone()));
        let (calls, meter) = Default::default();
        let reading = Arc::new(Reading { stream, calls, rows: 0, meter }.into());
        Self {
            thread_id: thread_id.into(),
            prompt: prompt.clone(),
            folder: files.path().into(),
            reading,
        }
    }

    pub async fn follow_until<T>(
        &self,
        threads: &Arc<Threads>,
        ended: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (mut ended, growth) = (pin!(ended), Growth::watch(&self.folder));
        loop {
            self.catch_up(threads).await?;
            let more = async {
                tokio::time::sleep(PACE).await;
                match &growth {
                    Ok(growth) => growth.written().await,
                    Err(_) => tokio::time::sleep(UNWATCHED_PACE).await,
                }
            };
            tokio::select! {
                outcome = &mut ended => return outcome,
                () = more => {}
            }
        }
    }

    /// Comes before a row from elsewhere, so that it follows what the agent said before.
    pub async fn catch_up(&self, threads: &Arc<Threads>) -> Result<()> {
        self.take(threads, |_| Vec::new()).await.map(drop)
    }

    /// Gives whether there were any rows. `answer` is all that a plain harness printed.
    pub async fn finish(&self, threads: &Arc<Threads>, answer: Option<&String>) -> Result<bool> {
        let answer = answer.cloned().map(Event::Text);
        let rest = |stream: &mut Stream| stream.finish().into_iter().chain(answer).collect();
        Ok(self.take(threads, rest).await? > 0)
    }

    /// What the harness has said that it spent, and when it last printed, if it ever ran.
    pub async fn spent(&self) -> Option<(Usage, Timestamp)> {
        let output = tokio::fs::metadata(RunFolder::at(self.folder.clone()).stdout()).await.ok()?;
        Some((self.reading.lock().await.meter.usage(), output.modified().ok()?.try_into().ok()?))
    }

    /// Gives how many rows there have been.
    async fn take(
        &self,
        threads: &Arc<Threads>,
        rest: impl FnOnce(&mut Stream) -> Vec<Event> + Send + 'static,
    ) -> Result<u32> {
        let mut reading = self.reading.clone().lock_owned().await;
        let (threads, id, prompt) = (threads.clone(), self.thread_id.clone(), self.prompt.clone());
        // On a task of its own, since what has been read must be stored.
        let taken = tokio::spawn(async move {
            let read = spawn_blocking(move || (reading.read(rest, prompt.rows_taken), reading));
            let (rows, reading) = read.await?;
            let (rows, count) = (rows?, reading.rows);
            if !rows.is_empty() {
                let stored = threads.write(&id, move |db, id| {
                    for body in rows {
                        records::append(db, id, Some(&prompt.turn_id), body)?;
                    }
                    prompt.note_rows_taken(db, count)
                });
                stored.await?;
            }
            ensure!(
                count < MOST_ROWS_OF_A_TURN,
                "it was ended at {MOST_ROWS_OF_A_TURN} rows; ask for less at a time"
            );
            Ok(count)
        });
        taken.await?
    }
}

impl Reading {
    /// The rows that are new, beyond the first `stored`. It blocks.
    fn read(
        &mut self,
        rest: impl FnOnce(&mut Stream) -> Vec<Event>,
        stored: u32,
    ) -> Result<Vec<RowBody>> {
        let mut rows = Vec::new();
        while self.rows < MOST_ROWS_OF_A_TURN
            && let Some(events) = self.stream.read()?
        {
            self.add(events, stored, &mut rows);
        }
        let events = rest(&mut self.stream);
        self.add(events, stored, &mut rows);
        Ok(rows)
    }

    fn add(&mut self, events: Vec<Event>, stored: u32, rows: &mut Vec<RowBody>) {
        for event in events {
            if let Some(row) = self.row_of(event).filter(|_| self.rows < MOST_ROWS_OF_A_TURN) {
                self.rows += 1;
                rows.extend((self.rows > stored).then_some(row));
            }
        }
    }

    fn row_of(&mut self, event: Event) -> Option<RowBody> {
        match event {
            Event::Text(text) if !text.trim().is_empty() => {
                Some(RowBody::AgentText { text: within(LONGEST_TEXT, text.trim()) })
            }
            Event::Tool { name, call, arguments, .. } if !name.starts_with(RELAYED_TOOLS) => {
                self.calls.insert(call.clone(), name.clone());
                Some(started(&call, &name, arguments))
            }
            Event::Outcome { call, failed, text } => {
                Some(ended(&call, &self.calls.remove(&call)?, !failed, &text))
            }
            Event::Usage(reading) => {
                self.meter.take(reading);
                None
            }
            _ => None,
        }
    }
}

impl Threads {
    /// Writes the row of a call that is relayed to clients, and gives the turn that it belongs
    /// to. `None` means that the thread has no turn under way.
    pub async fn start_tool_call(
        self: &Arc<Self>,
        thread_id: &str,
        call_id: &str,
        tool_name: &str,
        arguments: Value,
    ) -> Result<Option<String>> {
        self.add_to_turn(thread_id, started(call_id, tool_name, arguments)).await
    }

    /// Follows `start_tool_call`, with the result or the error as text.
    pub async fn end_tool_call(
        self: &Arc<Self>,
        thread_id: &str,
        call_id: &str,
        tool_name: &str,
        result: Result<&str, &str>,
    ) -> Result<()> {
        let (Ok(text) | Err(text)) = result;
        self.add_to_turn(thread_id, ended(call_id, tool_name, result.is_ok(), text)).await.map(drop)
    }

    async fn add_to_turn(self: &Arc<Self>, id: &str, body: RowBody) -> Result<Option<String>> {
        self.catch_up(id).await;
        self.write(id, move |db, id| {
            let Some(turn_id) = records::require(db, id)?.running_turn_id else { return Ok(None) };
            records::append(db, id, Some(&turn_id), body).map(|_| Some(turn_id))
        })
        .await
    }

    pub(super) async fn catch_up(self: &Arc<Self>, id: &str) {
        let scribe = self.scribes.lock().get(id).cloned();
        if let Some(scribe) = scribe {
            // The turn's own driver meets the same failure, and ends the turn with it.
            let _ = scribe.catch_up(self).await;
        }
    }
}

fn started(call_id: &str, name: &str, mut arguments: Value) -> RowBody {
    hide_tokens_in_json(&mut arguments);
    if arguments.to_string().len() > LARGEST_ARGUMENTS {
        let fields = arguments.as_object().into_iter().flatten().take(16);
        let shortened = fields.map(|(name, value)| {
            let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
            (within(100, name), Value::from(within(LARGEST_ARGUMENTS / 16, &text)))
        });
        arguments = Value::Object(shortened.collect());
    }
    RowBody::ToolCallStarted { tool_call_id: call_id.into(), tool_name: name.into(), arguments }
}

fn ended(call_id: &str, name: &str, ok: bool, text: &str) -> RowBody {
    let text = within(LONGEST_RESULT, text);
    RowBody::ToolCallEnded { tool_call_id: call_id.into(), tool_name: name.into(), ok, text }
}

fn within(bytes: usize, text: &str) -> String {
    let mut text = text.to_owned();
    hide_tokens(&mut text);
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes));
        text.push('…');
    }
    text
}
