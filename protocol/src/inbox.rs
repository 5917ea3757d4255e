//! All that waits for a person, and their answers.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Risk;
use crate::consent::{Decision, Terms};
use crate::layout::View;

words! {
    ItemKind {
        /// The gate has stopped an agent's call.
        Consent = "consent",
        Question = "question",
        /// A harness's own prompt before it uses a tool.
        Permission = "permission",
        /// An agent waits for something that can be answered only in its pane.
        Pane = "pane",
        BlockedGraph = "blocked_graph",
FailedGraph = "failed_graph",
        ParkedSpec = "parked_spec",
        /// A limit that no waiting will lift.
        Limit = "limit",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// An item whose substance changes gets another, so that an answer is to what was shown.
    pub id: String,
    pub kind: ItemKind,
    /// One line.
    pub title: String,
    /// Who or what waits, such as "session api".
    pub asker: String,
    pub asked_at: Timestamp,
    pub details: Vec<Detail>,
    /// With none, and no text taken, the item ends when its cause does.
    pub choices: Vec<Choice>,
    /// Any text is an answer too.
    pub takes_text: bool,
    /// Where to see it in full.
    pub view: Option<View>,
    pub consent: Option<Terms>,
}

impl Item {
    /// One that offers no answer yet.
    pub fn new(id: String, kind: ItemKind, title: &str, asker: &str, asked_at: Timestamp) -> Self {
        Self {
            id,
            kind,
            title: one_line(title),
            asker: one_line(asker),
            asked_at,
            details: Vec::new(),
            choices: Vec::new(),
            takes_text: false,
            view: None,
            consent: None,
        }
    }
}

words! {
    Format {
        Text = "text",
        /// Shown as it is, such as a command.
        Code = "code",
        /// In unified form.
        Diff = "diff",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Detail {
    pub label: String,
    pub text: String,
    pub format: Format,
}

impl Detail {
    pub fn new(label: &str, text: &str, format: Format) -> Self {
        Self { label: one_line(label), text: revealed(text), format }
    }

    /// One for each argument of a call.
    pub fn of_arguments(arguments: &Map<String, Value>) -> Vec<Self> {
        let given = arguments.iter().filter(|(_, value)| !value.is_null());
        given
            .map(|(name, value)| match value {
                Value::String(text) => Self::new(name, text, Format::Code),
                other => Self::new(name, &format!("{other:#}"), Format::Code),
            })
            .collect()
    }
}

/// Spells out each character that would hide or reorder what a person is asked to approve.
pub fn revealed(text: &str) -> String {
    let is_hidden = |it: char| {
        matches!(it, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(it, '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
            || it.is_control() && !matches!(it, '\n' | '\t')
    };
    text.chars().fold(String::new(), |mut shown, it| {
        if is_hidden(it) {
            shown.extend(it.escape_default())
        } else {
            shown.push(it)
        }
        shown
    })
}

fn one_line(text: &str) -> String {
    const LONGEST: usize = 200;
    let line = revealed(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    match line.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// What to send.
    pub answer: String,
    /// What it does, in a few words.
    pub label: String,
}

impl Choice {
    pub fn new(answer: &str, label: &str) -> Self {
        Self { answer: answer.into(), label: one_line(label) }
    }

    /// `always` says what that answer would stand for, where it is on offer.
    pub fn of_decisions(always: Option<&str>) -> Vec<Self> {
        let labels = [Some("allow once"), always, Some("deny")];
        let decisions = Decision::ALL.iter().zip(labels);
        decisions.filter_map(|(it, label)| Some(Self::new(it.as_str(), label?))).collect()
    }
}

operation! {
    /// Lists all that waits for a person, the oldest first.
    "inbox_list", Read, [Owner, Device],
    ListInbox {}
    -> Items, "inbox"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Items {
    pub items: Vec<Item>,
}

operation! {
    /// Answers an item of the inbox, for all clients.
    "inbox_answer", Critical, [Owner, Device],
    AnswerItem {
        /// Or a unique prefix.
        id: String,
        /// One of its choices, or any text if it takes that.
        answer: String,
        /// For the agent, such as why it is denied.
        note: Option<String>,
    }
    -> Answered, "inbox_answered"
}

/// The answer that sends a spec back, with the note as its hint.
pub const RETRY: &str = "retry";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    pub outcome: Outcome,
    /// What came of it, in a sentence.
    pub text: String,
    /// The item that has taken its place, after `changed`.
    pub asked_again: Option<String>,
}

impl Answered {
    pub fn new(outcome: Outcome, text: impl Into<String>) -> Self {
        Self { outcome, text: text.into(), asked_again: None }
    }
}

words! {
    Outcome {
        Done = "done",
        /// The action has begun, and its agent will be told how it ends.
        Running = "running",
        /// The action was allowed, and did not work.
        Failed = "failed",
        /// Nothing was run, since what was shown is no longer so.
        Changed = "changed",
    }
}

operation! {
    /// Asks the user a question in their inbox, and waits for the answer.
    "ask_user", Low, [Owner, Agent],
    AskUser {
        question: String,
        /// Up to 9 answers to pick from. The user may type another.
        #[serde(default)]
        options: Vec<String>,
    }
    -> UserAnswer, "user_answer"
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UserAnswer {
    pub answer: String,
}

operation! {
    /// Waits on for a call that came back pending, and gives that call's result.
    "ask_wait", Read, [Owner, Agent],
    AwaitAsk {
        /// By default, your oldest.
        id: Option<String>,
    }
    -> Map<String, Value>, "ask_result"
}

operation! {
    /// Lists decisions of the gate and answers of people, the newest first.
    "audit_list", Read, [Owner],
    ListAudit {
        /// By default, 100.
        limit: Option<u32>,
    }
    -> Audit, "audit"
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    pub entries: Vec<AuditEntry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AuditEntry {
    pub at: Timestamp,
    /// The gate's `passed`, `announced`, `granted`, `asked` or `withdrawn`; a person's answer,
    /// `revoked` or `set`; or how an allowed action ended, `done` or `failed`.
    pub decision: String,
    /// The capability, the kind of item, or the dial.
    pub subject: String,
    pub risk: Option<Risk>,
    /// Whose call or question it was.
    pub asker: Option<String>,
    /// The item's id.
    pub request_id: Option<String>,
    pub text: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_a_detail_can_hide() {
        let detail = Detail::new("a\nb", "ls\r\x1b[2K\u{202e}rm\u{e0041}\n\té👩‍💻", Format::Code);
        assert_eq!(detail.label, "a b");
        assert_eq!(detail.text, "ls\\r\\u{1b}[2K\\u{202e}rm\\u{e0041}\n\té👩‍💻");
    }
}
