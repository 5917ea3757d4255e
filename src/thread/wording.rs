//! What agents are told about a thread.

use anyhow::Result;
use canopy_protocol::inbox::revealed;
use canopy_protocol::thread::{RowBody, Thread, ThreadRow};
use jiff::ZonedDateTime;
use rusqlite::Connection;

use super::prompts::Prompt;
use super::records;

pub const INSTRUCTIONS: &str = include_str!("instructions.md");

/// With a reason of `REASON_CHARS`, it fits in the one argument that a first prompt is.
const HISTORY_BYTES: usize = 80 << 10;
const REASON_CHARS: usize = 1500;
const HISTORY_ROWS: u32 = 500;
const TITLE_CHARS: usize = 60;

pub fn subject(project: Option<&str>) -> String {
    project.map_or("the whole machine".into(), |project| format!("the project {project}"))
}

pub fn title_of(message: &str) -> String {
    let words = message.split(|it: char| it.is_whitespace() || it.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(TITLE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// `history` is for an agent that does not remember it. The first line is always Canopy's, so that
/// no message is taken for one of the harness's slash commands.
pub fn turn(thread: &Thread, prompt: &Prompt, history: &str) -> String {
    let now = ZonedDateTime::now().strftime("%A %Y-%m-%d %H:%M %:z").to_string();
    let subject = subject(thread.project_context_id.as_deref());
    let mut parts = vec![inert(&format!("[It is {now}. This conversation is about {subject}.]"))];
    if !history.is_empty() {
        parts.push(format!("<earlier-conversation>\n{history}\n</earlier-conversation>"));
    }
    parts.push(if prompt.is_users { prompt.text.clone() } else { inert(&prompt.text) });
    parts.join("\n\n")
}

/// The first prompt of the full session.
pub fn handover(reason: &str, history: &str) -> String {
    let reason = inert(&format!("{reason:.REASON_CHARS$}"));
    format!(
        "This session continues a conversation in which the agent had Canopy's tools, and no shell \
         or files. It was moved here for this reason:\n\n{reason}\n\n\
         <earlier-conversation>\n{history}\n</earlier-conversation>\n\nGo on from there."
    )
}

/// The end of the conversation, without the messages of the turns in `left_out`.
pub fn history(db: &Connection, thread: &Thread, left_out: &[Prompt]) -> Result<String> {
    let after = thread.last_seq.saturating_sub(HISTORY_ROWS.into());
    let mut rows = records::rows(db, &thread.thread_id, after, HISTORY_ROWS)?;
    rows.retain(|row| {
        !left_out.iter().any(|it| it.is_users && Some(&it.turn_id) == row.turn_id.as_ref())
    });
    Ok(newest_that_fit(rows, after > 0))
}

fn newest_that_fit(rows: Vec<ThreadRow>, is_cut: bool) -> String {
    let lines: Vec<_> = rows.into_iter().filter_map(|row| line(row.body)).collect();
    let whole = inert(&lines.join("\n\n"));
    let start = whole.len().saturating_sub(HISTORY_BYTES);
    let start = (start..).find(|&at| whole.is_char_boundary(at) && !whole[at..].starts_with('@'));
    match start.filter(|&start| is_cut || start > 0) {
        Some(start) => format!("[The start is left out.]\n{}", &whole[start..]),
        None => whole,
    }
}

fn line(body: RowBody) -> Option<String> {
    Some(match body {
        RowBody::UserMessage { text } => format!("User: {text}"),
        RowBody::AgentText { text } => format!("Agent: {text}"),
        RowBody::Narration { text } => format!("Canopy: {text}"),
        RowBody::ToolCallStarted { tool_name, arguments, .. } => {
            format!("Agent calls {tool_name}: {:.1000}", arguments.to_string())
        }
        RowBody::ToolCallEnded { ok: true, text, .. } => format!("Result: {text:.500}"),
        RowBody::ToolCallEnded { text, .. } => format!("Error: {text:.500}"),
        _ => return None,
    })
}

/// Agent CLIs attach the file that an `@path` names, which no text but the user's own may cause.
pub fn inert(text: &str) -> String {
    revealed(text).replace('@', "\\@")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(text: String) -> ThreadRow {
        let body = RowBody::AgentText { text };
        ThreadRow { seq: 1, at: Default::default(), turn_id: None, body }
    }

    #[test]
    fn a_long_history_keeps_its_end_and_fits_a_first_prompt() {
        for tail in ["a", "ab", "abc", "abcd"] {
            let rows = vec![said("first".into()), said("é@".repeat(60_000)), said(tail.into())];
            let history = newest_that_fit(rows, false);
            assert!(history.starts_with("[The start is left out.]") && history.ends_with(tail));
            assert_eq!(history.matches('@').count(), history.matches("\\@").count());
            assert!(handover(&"\u{e0041}".repeat(16_000), &history).len() < 100 << 10);
        }
    }
}
