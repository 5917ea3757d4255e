//! What each harness's JSON records mean.

use serde::Deserialize;
use serde_json::Value;

use super::usage::Reading;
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
        call: String,
        arguments: Value,
    },
    /// How the call of this id ended, with its result.
    Outcome {
        call: String,
        failed: bool,
        text: String,
    },
    /// What is no record, as it was printed. It may start and end within a line.
    Output(String),
    Usage(Reading),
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
    Copilot,
    /// Claude's, but for where it puts an error and how it counts.
    Qwen,
    Cline,
    Vibe,
}

impl Dialect {
    pub fn read(self, record: &Value) -> Vec<Piece> {
        let kind = record["type"].as_str().unwrap_or_default();
        let events = match self {
            Self::Plain => Vec::new(),
            Self::Claude | Self::Qwen => claude(kind, record),
            Self::Copilot => copilot(kind, record),
            Self::Cline => cline(kind, record),
            Self::Vibe => vibe(kind, record),
            Self::Codex => codex(kind, record),
            Self::Opencode => opencode(kind, record),
            Self::Gemini if kind == "message" && record["role"] == "assistant" => {
                return Vec::from_iter(text(&record["content"]).map(Piece::Speech));
            }
            Self::Gemini => gemini(kind, record),
        };
        let vitals = self.vitals(record).into_iter().map(Event::Vital);
        let usage = self.readings(record).into_iter().map(Event::Usage);
        events.into_iter().flatten().chain(usage).chain(vitals).map(Piece::Whole).collect()
    }
}

fn claude(kind: &str, record: &Value) -> Vec<Option<Event>> {
    let blocks = record["message"]["content"].as_array().into_iter().flatten();
    let read = |block: &Value| match block["type"].as_str()? {
        // Qwen Code marks its made-up message in no other way.
        "text" if kind == "assistant" => {
            text(&block["text"]).filter(|it| !it.starts_with("[API Error: ")).map(Event::Text)
        }
        "tool_use" => tool(&block["id"], &block["name"], &block["input"]),
        "tool_result" => {
            outcome(&block["tool_use_id"], block["is_error"] == true, &[&block["content"]])
        }
        _ => None,
    };
    match kind {
        "system" if record["subtype"] == "init" => {
            vec![text(&record["session_id"]).map(Event::Conversation)]
        }
        // An API error also comes as a made-up message, which the result repeats.
        "assistant" | "user" if record["error"].is_null() => blocks.map(read).collect(),
        "result" if record["is_error"] == true => {
            let reasons = [
                &record["result"],
                &record["errors"][0],
                &record["error"]["message"],
                &record["subtype"],
            ];
            vec![reasons.into_iter().find_map(text).map(Event::Error)]
        }
        _ => Vec::new(),
    }
}

fn codex(kind: &str, record: &Value) -> Vec<Option<Event>> {
    let (item, call) = (&record["item"], &record["item"]["id"]);
    let results =
        [&item["aggregated_output"], &item["error"]["message"], &item["result"]["content"]];
    let ended = || outcome(call, item["status"] != "completed", &results);
    vec![match (kind, item["type"].as_str().unwrap_or_default()) {
        ("thread.started", _) => text(&record["thread_id"]).map(Event::Conversation),
        ("item.completed", "agent_message") => text(&item["text"]).map(Event::Text),
        ("item.completed", "file_change") => {
            let changes = item["changes"].as_array().into_iter().flatten();
            return changes.flat_map(|file| [tool(call, &"edit".into(), file), ended()]).collect();
        }
        // It has no status, and its query may come only with its end.
        ("item.completed", "web_search") => {
            return vec![tool(call, &"web_search".into(), item), outcome(call, false, &[])];
        }
        ("item.started", "command_execution") => tool(call, &"shell".into(), item),
        ("item.started", "mcp_tool_call") => tool(call, &item["tool"], &item["arguments"]),
        ("item.completed", "command_execution" | "mcp_tool_call") => ended(),
        ("turn.failed", _) => text(&record["error"]["message"]).map(Event::Error),
        // These tell of retries, after which the turn may still succeed.
        ("error", _) => text(&record["message"]).map(|notice| Event::Output(notice + "\n")),
        _ => None,
    }]
}

fn opencode(kind: &str, record: &Value) -> Vec<Option<Event>> {
    let (part, error) = (&record["part"], &record["error"]);
    let mut events = vec![text(&record["sessionID"]).map(Event::Conversation)];
    match kind {
        "text" => events.push(text(&part["text"]).map(Event::Text)),
        "tool_use" => {
            let (call, state) = (&part["callID"], &part["state"]);
            let failed = state["status"] == "error"
                || state["metadata"]["exit"].as_i64().is_some_and(|code| code != 0);
            events.push(tool(call, &part["tool"], &state["input"]));
            events.push(outcome(call, failed, &[&state["error"], &state["output"]]));
        }
        "error" => {
            events.push(text(&error["data"]["message"]).or(text(&error["name"])).map(Event::Error));
        }
        _ => {}
    }
    events
}

fn gemini(kind: &str, record: &Value) -> Vec<Option<Event>> {
    let (call, error) = (&record["tool_id"], &record["error"]["message"]);
    vec![match kind {
        "init" => text(&record["session_id"]).map(Event::Conversation),
        "tool_use" => tool(call, &record["tool_name"], &record["parameters"]),
        "tool_result" => outcome(call, record["status"] == "error", &[error, &record["output"]]),
        // After an empty or blocked answer, the result says `error` and does not say why.
        "error" if record["severity"] == "error" => text(&record["message"]).map(Event::Error),
        "error" => text(&record["message"]).map(|notice| Event::Output(notice + "\n")),
        "result" => text(error).map(Event::Error),
        _ => None,
    }]
}

fn copilot(kind: &str, record: &Value) -> Vec<Option<Event>> {
    let (data, call) = (&record["data"], &record["data"]["toolCallId"]);
    let results = [&data["error"]["message"], &data["result"]["content"]];
    vec![match kind {
        "assistant.message" => text(&data["content"]).map(Event::Text),
        "tool.execution_start" => tool(call, &data["toolName"], &data["arguments"]),
        "tool.execution_complete" => {
            let exit = data["shellExecution"]["exitCode"].as_i64().unwrap_or_default();
            outcome(call, data["success"] == false || exit != 0, &results)
        }
        "session.error" => text(&data["message"]).map(Event::Error),
        "result" => text(&record["sessionId"]).map(Event::Conversation),
        _ => None,
    }]
}

fn cline(kind: &str, record: &Value) -> Vec<Option<Event>> {
    let (event, call) = (&record["event"], &record["event"]["toolCallId"]);
    let (output, first) = (&event["output"], &event["output"][0]);
    let step = [&event["type"], &event["contentType"]].map(|it| it.as_str().unwrap_or_default());
    vec![match step {
        _ if kind == "error" => text(&record["message"]).map(Event::Error),
        _ if record["finishReason"] == "error" => text(&record["text"]).map(Event::Error),
        ["content_end", "text"] => text(&event["text"]).map(Event::Text),
        ["content_start", "tool"] => tool(call, &event["toolName"], &event["input"]),
        ["content_end", "tool"] => {
            let failed =
                !event["error"].is_null() || first["success"] == false || output["isError"] == true;
            let results =
                [&event["error"], &first["error"], &first["result"], &output["content"], output];
            outcome(call, failed, &results)
        }
        _ => None,
    }]
}

fn vibe(kind: &str, record: &Value) -> Vec<Option<Event>> {
    let (call, detail, state) = (&record["id"], &record["detail"], &record["state"]);
    let mut events = vec![text(&record["sessionId"]).map(Event::Conversation)];
    match kind {
        "message" if record["role"] == "assistant" => {
            let blocks = record["content"].as_array().into_iter().flatten();
            events.extend(blocks.map(|block| text(&block["text"]).map(Event::Text)));
        }
        "effect" => {
            let results = [&state["error"]["message"], &state["outputText"]];
            events.push(tool(call, &detail["toolName"], &detail["input"]));
            events.push(outcome(call, state["status"] != "completed", &results));
        }
        _ => {}
    }
    events
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

fn tool(call: &Value, name: &Value, arguments: &Value) -> Option<Event> {
    let name = name.as_str()?;
    let prefixes =
        ["mcp__canopy__", "mcp_canopy_", "mcp_canopy.", "canopy__", "canopy_", "canopy-"];
    let name = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    let main = MAIN_ARGUMENTS.iter().find_map(|key| arguments[key].as_str());
    let main = main.or(arguments["commands"][0].as_str()).unwrap_or_default();
    let on_one_line = main.trim().chars().map(|char| if char.is_whitespace() { ' ' } else { char });
    Some(Event::Tool {
        name: name.to_owned(),
        detail: on_one_line.take(MAX_DETAIL_CHARS).collect(),
        call: text(call).unwrap_or_default(),
        arguments: arguments.clone(),
    })
}

/// Each of `results` is a text or a list of blocks, and the first that says something is meant.
fn outcome(call: &Value, failed: bool, results: &[&Value]) -> Option<Event> {
    let words = |result: &&Value| match result {
        Value::Array(blocks) => blocks.iter().rev().find_map(|block| text(&block["text"])),
        other => text(other),
    };
    Some(Event::Outcome {
        call: text(call)?,
        failed,
        text: results.iter().find_map(words).unwrap_or_default(),
    })
}
