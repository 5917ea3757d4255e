//! Cuts a harness's output, which arrives in any chunks, into events.

use std::mem;

use serde_json::Value;

use super::dialect::{Dialect, Event, Piece};

/// A longer line is a tool's bulky result, which no event needs.
const MAX_LINE_BYTES: usize = 4 << 20;
const MAX_SPEECH_BYTES: usize = 64 << 10;

pub struct Reader {
    dialect: Dialect,
    decoder: encoding_rs::Decoder,
    /// The line so far, or `None` while one that is too long is being passed over.
    line: Option<String>,
    /// Streamed words that do not make a whole message yet.
    speech: String,
    conversation: Option<String>,
    last_error: Option<String>,
}

impl Reader {
    pub(super) fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            decoder: encoding_rs::UTF_8.new_decoder_without_bom_handling(),
            line: Some(String::new()),
            speech: String::new(),
            conversation: None,
            last_error: None,
        }
    }

    /// A reader for a program that is no harness: all that it prints is `Event::Output`.
    pub fn plain() -> Self {
        Self::new(Dialect::Plain)
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Vec<Event> {
        self.read(bytes, false)
    }

    /// Gives what was held back, once the output has ended.
    pub fn finish(mut self) -> Vec<Event> {
        let mut events = self.read(&[], true);
        self.end_line(&mut events);
        self.end_speech(&mut events);
        events
    }

    fn read(&mut self, bytes: &[u8], last: bool) -> Vec<Event> {
        let room = self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default();
        let mut text = String::with_capacity(room);
        let _ = self.decoder.decode_to_string(bytes, &mut text, last);
        if self.dialect == Dialect::Plain {
            return Vec::from_iter((!text.is_empty()).then_some(Event::Output(text)));
        }
        let mut events = Vec::new();
        for part in text.split_inclusive('\n') {
            self.line.take_if(|line| line.len() + part.len() > MAX_LINE_BYTES);
            if let Some(line) = &mut self.line {
                line.push_str(part);
            }
            if part.ends_with('\n') {
                self.end_line(&mut events);
            }
        }
        events
    }

    fn end_line(&mut self, events: &mut Vec<Event>) {
        let line = self.line.replace(String::new()).unwrap_or_default();
        match serde_json::from_str(&line) {
            Ok(record @ Value::Object(_)) => {
                for piece in self.dialect.read(&record) {
                    self.take(piece, events);
                }
            }
            _ if line.trim().is_empty() => {}
            _ => self.take(Piece::Whole(Event::Output(line)), events),
        }
    }

    fn take(&mut self, piece: Piece, events: &mut Vec<Event>) {
        match piece {
            Piece::Speech(words) => {
                self.speech.push_str(&words);
                if self.speech.len() > MAX_SPEECH_BYTES {
                    self.end_speech(events);
                }
            }
            Piece::Whole(event) if self.repeats(&event) => {}
            Piece::Whole(event) => {
                self.end_speech(events);
                events.push(event);
            }
        }
    }

    /// Harnesses restate their conversation's id, and report a fatal error twice.
    fn repeats(&mut self, event: &Event) -> bool {
        match event {
            Event::Conversation(id) => self.conversation.replace(id.clone()).as_ref() == Some(id),
            Event::Error(text) => self.last_error.replace(text.clone()).as_ref() == Some(text),
            _ => false,
        }
    }

    fn end_speech(&mut self, events: &mut Vec<Event>) {
        if !self.speech.is_empty() {
            events.push(Event::Text(mem::take(&mut self.speech)));
        }
    }
}
