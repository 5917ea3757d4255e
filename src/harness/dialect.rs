//! What each harness's JSON records mean.

use serde::Deserialize;
use serde_json::Value;

use super::vitals::Vital;

const MAX_DETAIL_CHARS: usize = 200;
/// The arguments that say most about a tool call, the most telling first.
const MAIN_ARGUMENTS: [&str; 9] = [
    "command",
    "file_path",
    "filePath",
    "pattern",
    "path",
    "url",
    "query",
    "description",
    "status",
];

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The id by which the conversation can be resumed.
    Conversation(String),
    /// A whole message of the agent's.
    Text(String),
    /// A tool call, with its main argument on one line.
    Tool {
        name: String,
        detail: String,
    },
    /// What is no record, as it was printed. It may start and end within a line.
    Output(String),
    /// Tokens spent since the last such event, cached ones included.
    Usage {
        input_tokens: u64,
        output_tokens: u64,
    },
    /// From the harness's own error channel, never from the text of its work.
    Error(String),
    Vital(Vital),
}

pub(super) enum Piece {
    Whole(Event),
    /// A part of a streamed message.
    Speech(String),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Dialect {
    #[default]
    Plain,
    Claude,
    Codex,
    Opencode,
    Gemini,
}

impl Dialect {
    pub fn read(self, record: &Value) -> Vec<Piece> {
        let kind = record["type"].as_str().unwrap_or_default();
        let events = match self {
            Self::Plain => Vec::new(),
            Self::Claude => claude(kind, record),
            Self::Codex => vec![codex(kind, record)],
            Self::Opencode => {
                vec![text(&record["sessionID"]).map(Event::Conversation), opencode(kind, record)]
            }
            Self::Gemini if kind == "message" && record["role"] == "assistant" => {
                return Vec::from_iter(text(&record["content"]).map(Piece::Speech));
            }
            Self::Gemini => gemini(kind, record),
        };
        let vitals = self.vitals(record).into_iter().map(Event::Vital);
        events.into_iter().flatten().chain(vitals).map(Piece::Whole).collect()
    }
}

fn claude(kind: &str, record: &Value) -> Vec<Option<Event>> {
    match kind {
        "system" if record["subtype"] == "init" => {
            vec![text(&record["session_id"]).map(Event::Conversation)]
        }
        // An API error also comes as a made-up message, which the result repeats.
        "assistant" if record["error"].is_null() => {
            let blocks = record["message"]["content"].as_array().into_iter().flatten();
            let read = |block: &Value| match block["type"].as_str()? {
                "text" => text(&block["text"]).map(Event::Text),
                "tool_use" => tool(&block["name"], &block["input"]),
                _ => None,
            };
            blocks.map(read).collect()
        }
        "result" => {
            let spent = &record["usage"];
            let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
            let reasons = [&record["result"], &record["errors"][0], &record["subtype"]];
            let error = reasons.into_iter().find_map(text).filter(|_| record["is_error"] == true);
            vec![
                usage(&input.map(|key| &spent[key]), &spent["output_tokens"]),
                error.map(Event::Error),
            ]
        }
        _ => Vec::new(),
    }
}

fn codex(kind: &str, record: &Value) -> Option<Event> {
    let item = &record["item"];
    match (kind, item["type"].as_str().unwrap_or_default()) {
        ("thread.started", _) => text(&record["thread_id"]).map(Event::Conversation),
        ("item.completed", "agent_message") => text(&item["text"]).map(Event::Text),
        ("item.completed", "file_change") => tool(&"edit".into(), &item["changes"][0]),
        ("item.started", "command_execution") => tool(&"shell".into(), item),
        ("item.started", "mcp_tool_call") => tool(&item["tool"], &item["arguments"]),
        ("turn.completed", _) => {
            usage(&[&record["usage"]["input_tokens"]], &record["usage"]["output_tokens"])
        }
        ("turn.failed", _) => text(&record["error"]["message"]).map(Event::Error),
        // These tell of retries, after which the turn may still succeed.
        ("error", _) => text(&record["message"]).map(|notice| Event::Output(notice + "\n")),
        _ => None,
    }
}

fn opencode(kind: &str, record: &Value) -> Option<Event> {
    let (part, error) = (&record["part"], &record["error"]);
    match kind {
        "text" => text(&part["text"]).map(Event::Text),
        "tool_use" => tool(&part["tool"], &part["state"]["input"]),
        "step_finish" => {
            let spent = &part["tokens"];
            let input = [&spent["input"], &spent["cache"]["read"], &spent["cache"]["write"]];
            usage(&input, &spent["output"])
        }
        "error" => text(&error["data"]["message"]).or(text(&error["name"])).map(Event::Error),
        _ => None,
    }
}

fn gemini(kind: &str, record: &Value) -> Vec<Option<Event>> {
    match kind {
        "init" => vec![text(&record["session_id"]).map(Event::Conversation)],
        "tool_use" => vec![tool(&record["tool_name"], &record["parameters"])],
        "error" => vec![text(&record["message"]).map(|notice| Event::Output(notice + "\n"))],
        "result" => vec![
            usage(&[&record["stats"]["input_tokens"]], &record["stats"]["output_tokens"]),
            text(&record["error"]["message"]).map(Event::Error),
        ],
        _ => Vec::new(),
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

fn tool(name: &Value, arguments: &Value) -> Option<Event> {
    let name = name.as_str()?;
    let prefixes = ["mcp__canopy__", "mcp_canopy_", "canopy_"];
    let name = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    let main = MAIN_ARGUMENTS.iter().find_map(|key| arguments[key].as_str()).unwrap_or_default();
    let on_one_line = main.trim().chars().map(|char| if char.is_whitespace() { ' ' } else { char });
    Some(Event::Tool {
        name: name.to_owned(),
        detail: on_one_line.take(MAX_DETAIL_CHARS).collect(),
    })
}

fn usage(input: &[&Value], output: &Value) -> Option<Event> {
    let input_tokens = input.iter().filter_map(|count| count.as_u64()).fold(0, u64::saturating_add);
    Some(Event::Usage { input_tokens, output_tokens: output.as_u64()? })
}
