//! A thread's rows, folded into what is shown: a call with its result, an ask with its answer.

use std::collections::VecDeque;

use canopy_protocol::thread::{RowBody, ThreadRow};
use jiff::Timestamp;
use serde_json::Value;

use crate::state::laid::Laid;

/// Of a longer thread, only this many of the newest rows are read and held.
pub const ROWS_HELD: usize = 2000;
/// More of a call's arguments than any pane has room for.
const LONGEST_GIST: usize = 300;

#[derive(Debug, Default)]
pub struct Conversation {
    pub entries: VecDeque<(Entry, Laid)>,
    /// Of the last row taken.
    pub seq: u64,
    pub lacks_start: bool,
    pub turn_started_at: Option<Timestamp>,
}

#[derive(Debug, PartialEq)]
pub enum Entry {
    Message(String),
    Answer(String),
    Call { id: String, name: String, gist: String, outcome: Option<Result<(), String>> },
    Narration(String),
    Ask { id: String, title: String, is_open: bool },
    Failure(String),
}

impl Conversation {
    /// A row that is known already is passed over.
    pub fn take(&mut self, row: ThreadRow) {
        if row.seq <= self.seq {
            return;
        }
        self.lacks_start |= row.seq > self.seq + 1;
        self.seq = row.seq;
        let entry = match row.body {
            RowBody::UserMessage { text } => Entry::Message(text),
            RowBody::AgentText { text } => Entry::Answer(text),
            RowBody::Narration { text } => Entry::Narration(text),
            RowBody::TurnFailed { error } => Entry::Failure(error),
            RowBody::ToolCallStarted { tool_call_id: id, tool_name: name, arguments } => {
                Entry::Call { id, name, gist: gist(&arguments), outcome: None }
            }
            RowBody::ConsentParked { request_id: id, title } => {
                Entry::Ask { id, title, is_open: true }
            }
            RowBody::TurnStarted => return self.turn_started_at = Some(row.at),
            other => return self.settle(other),
        };
        self.entries.push_back((entry, Laid::default()));
        if self.entries.len() > ROWS_HELD {
            self.lacks_start = self.entries.pop_front().is_some();
        }
    }

    fn settle(&mut self, row: RowBody) {
        for (entry, laid) in self.entries.iter_mut().rev() {
            match (entry, &row) {
                (
                    Entry::Call { id, outcome, .. },
                    RowBody::ToolCallEnded { tool_call_id, ok, text, .. },
                ) if id == tool_call_id => {
                    *outcome = Some(if *ok { Ok(()) } else { Err(text.clone()) })
                }
                (Entry::Ask { id, is_open, .. }, RowBody::ConsentResolved { request_id })
                    if id == request_id =>
                {
                    *is_open = false
                }
                _ => continue,
            }
            return *laid = Laid::default();
        }
    }

    pub fn last_answer(&self) -> Option<&str> {
        self.entries.iter().rev().find_map(|(entry, _)| match entry {
            Entry::Answer(text) => Some(text.as_str()),
            _ => None,
        })
    }
}

/// A call's values on one line: its action, then the shortest, which tend to be names.
fn gist(arguments: &Value) -> String {
    let given = arguments.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let mut values: Vec<_> = given
        .map(|(name, value)| match value {
            Value::String(text) if text.contains('\n') => (true, format!("{name}…")),
            Value::String(text) => (name != "action", text.clone()),
            Value::Array(items) => (true, format!("{name}[{}]", items.len())),
            other => (true, format!("{name}={other}")),
        })
        .collect();
    values.sort_by_key(|(is_detail, text)| (*is_detail, text.len()));
    let words =
        values.iter().map(|(_, text)| text.split_whitespace().collect::<Vec<_>>().join(" "));
    words.collect::<Vec<_>>().join(" · ").chars().take(LONGEST_GIST).collect()
}
