//! Stays with a node's process until it ends, keeping what the machine needs of its output.

use std::time::Duration;

use anstream::adapter::strip_str;
use anyhow::Result;
use canopy_protocol::graph::Tokens;
use tokio::task::spawn_blocking;

use crate::graph::machine::{Exit, Printed};
use crate::graph::transcript::{RunFolder, Stream};
use crate::harness::{Event, Profile};
use crate::process::Process;
use crate::process::output::{Follower, Growth};

/// Watching a folder costs more than a quick check does, so it starts only after this long.
/// It is also the least time between two looks at the output.
const PACE: Duration = Duration::from_millis(25);
/// How many chunks are read before the process is looked at again. It exceeds what a file keeps.
const CHUNKS_AT_A_TIME: usize = 2048;

pub struct Digest {
    streams: [(Stream, Tail); 2],
    can_resume: bool,
    printed: Printed,
}

/// The end of a stream's text, and whether some text has occurred anywhere in it.
struct Tail {
    text: String,
    kept_bytes: usize,
    needle: Option<String>,
    has_needle: bool,
}

impl Tail {
    fn push(&mut self, text: &str) {
        let overlap = self.needle.as_ref().map_or(0, String::len);
        let from = self.text.floor_char_boundary(self.text.len().saturating_sub(overlap));
        self.text.push_str(text);
        self.has_needle |= self.needle.as_ref().is_some_and(|n| self.text[from..].contains(n));
        let excess = self.text.len().saturating_sub(self.kept_bytes.max(overlap));
        self.text.drain(..self.text.ceil_char_boundary(excess));
    }
}

impl Digest {
    pub fn new(
        folder: &RunFolder,
        profile: Option<Profile>,
        needle: Option<&str>,
        kept_bytes: usize,
    ) -> Self {
        let can_resume = profile.as_ref().is_some_and(Profile::can_resume);
        let streams =
            [(folder.stdout(), profile), (folder.stderr(), None)].map(|(path, profile)| {
                let needle = needle.map(str::to_owned);
                let tail = Tail { text: String::new(), kept_bytes, needle, has_needle: false };
                (Stream::new(Follower::whole(path), profile), tail)
            });
        Self { streams, can_resume, printed: Printed::default() }
    }

    fn catch_up(&mut self) -> Result<()> {
        for _ in 0..CHUNKS_AT_A_TIME {
            let mut has_read = false;
            for (stream, tail) in &mut self.streams {
                let Some(events) = stream.read()? else { continue };
                has_read = true;
                events.into_iter().for_each(|event| note(event, tail, &mut self.printed));
                if let Err(cause) = stream.follower.trim() {
                    tracing::debug!("a run's output cannot be trimmed: {cause}");
                }
            }
            if !has_read {
                break;
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Printed> {
        self.catch_up()?;
        for (stream, tail) in &mut self.streams {
            stream.finish().into_iter().for_each(|event| note(event, tail, &mut self.printed));
        }
        let [(out, stdout), (err, stderr)] = self.streams;
        let found = stdout.has_needle || stderr.has_needle;
        Ok(Printed {
            // Colours are noise in a summary, and cost tokens in a prompt.
            stdout: strip_str(&stdout.text).to_string(),
            stderr: strip_str(&stderr.text).to_string(),
            has_needle: (found || !(out.has_gap || err.has_gap)).then_some(found),
            conversation: self.printed.conversation.filter(|_| self.can_resume),
            ..self.printed
        })
    }
}

fn note(event: Event, tail: &mut Tail, printed: &mut Printed) {
    match event {
        Event::Conversation(id) => printed.conversation = Some(id),
        Event::Error(text) => printed.error = Some(text),
        Event::Output(text) => tail.push(&text),
        Event::Text(text) => tail.push(&format!("{text}\n")),
        Event::Tool { name, detail } => tail.push(&format!("{name} {detail}\n")),
        Event::Usage { input_tokens: input, output_tokens: output } => {
            printed.tokens =
                Some(printed.tokens.unwrap_or_default().plus(Tokens { input, output }));
        }
    }
}

/// `process` is the live one, or else what became of it.
pub async fn monitor(
    process: Result<Process, Exit>,
    folder: RunFolder,
    mut digest: Digest,
) -> Result<(Exit, Printed)> {
    let exit = match process {
        Err(exit) => exit,
        Ok(process) => {
            let mut growth = None;
            loop {
                tokio::select! {
                    biased;
                    code = process.wait() => break Exit::Code(code),
                    () = more_output(&mut growth, &folder) => {}
                }
                digest = spawn_blocking(move || digest.catch_up().map(|()| digest)).await??;
            }
        }
    };
    Ok((exit, spawn_blocking(move || digest.finish()).await??))
}

async fn more_output(growth: &mut Option<notify::Result<Growth>>, folder: &RunFolder) {
    tokio::time::sleep(PACE).await;
    match growth {
        None => *growth = Some(Growth::watch(folder.path())),
        Some(Ok(growth)) => growth.written().await,
        Some(Err(cause)) => {
            tracing::warn!("a run's output is read only when it ends: {cause}");
            std::future::pending().await
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_found_across_chunks_and_after_it_has_left_the_tail() {
        let needle = Some("é-ok".into());
        let mut tail = Tail { text: String::new(), kept_bytes: 6, needle, has_needle: false };
        ["long start é", "-o", "k and a long énd"].iter().for_each(|text| tail.push(text));
        assert_eq!((tail.has_needle, tail.text.as_str()), (true, "g énd"));
    }
}
