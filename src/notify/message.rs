//! What is said, in plain text that is short and has no secret in it.

use canopy_protocol::inbox::{Item, revealed};

use crate::graph::stuck::RunEnd;
use crate::id;
use crate::redact::redact;

/// ntfy makes an attachment of a message that passes 4,096.
const MOST_BYTES: usize = 1500;

pub struct Message {
    /// The kind of an item, `run_completed`, `run_failed` or `test`.
    pub event: &'static str,
    /// Of the item or the graph.
    pub id: String,
    pub text: String,
}

impl Message {
    pub fn of_item(item: &Item) -> Self {
        let news = item.details.iter().filter(|detail| detail.text != item.title);
        let details: String = news.map(|it| format!("\n{}: {}", it.label, it.text)).collect();
        let text = format!("{}: {}{details}", item.asker, item.title);
        Self::new(item.kind.as_str(), &item.id, &text, "inbox show")
    }

    pub fn of_end(RunEnd { graph, has_failed, how, .. }: &RunEnd) -> Self {
        let (event, verb) = match has_failed {
            true => ("run_failed", "has finished"),
            false => ("run_completed", "is complete"),
        };
        let text = format!("{} {verb}: {}", graph.name, how.lines().next().unwrap_or_default());
        Self::new(event, &graph.id, &text, "graph report")
    }

    pub fn test() -> Self {
        let text = "Canopy can reach you here.".into();
        Self { event: "test", id: String::new(), text }
    }

    /// `command` shows the whole of it.
    fn new(event: &'static str, id: &str, text: &str, command: &str) -> Self {
        // A secret that is cut in two would no longer be known as one.
        let mut text = revealed(&redact(&text[..text.floor_char_boundary(8 * MOST_BYTES)]));
        if text.len() > MOST_BYTES {
            text.truncate(text.floor_char_boundary(MOST_BYTES));
            text.push('…');
        }
        Self { event, id: id.into(), text: format!("{text}\ncanopy {command} {}", id::short(id)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_cut_after_its_secrets_are_hidden() {
        let text = format!("{} ghp_{} \0{}", "é".repeat(740), "a1".repeat(20), "x".repeat(1 << 20));
        let said = Message::new("question", "0123456789", &text, "inbox show").text;
        assert!(said.ends_with("é [redacted] \\u{0}xxx…\ncanopy inbox show 01234567"), "{said}");
    }
}
