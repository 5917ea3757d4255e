//! What a harness lets slip of its own health: calls under way, retries, and their causes.

use std::time::Duration;

use serde_json::Value;

use super::dialect::Dialect;

#[derive(Debug, Clone, PartialEq)]
pub enum Vital {
    /// A tool call is running, under this id.
    CallBegan(String),
    CallEnded(String),
    /// The model has answered, with nothing to show for it yet.
    Progress,
    /// A request failed, and the harness will send it again.
    Retrying {
        cause: String,
        delay: Option<Duration>,
    },
    /// A fact of a failure that its message may leave out, such as `status 429`.
    Clue(String),
}

impl Dialect {
    pub fn vitals(self, record: &Value) -> Vec<Vital> {
        let kind = word(&record["type"]);
        match self {
            Self::Plain => Vec::new(),
            Self::Claude | Self::Qwen => claude(kind, record),
            Self::Copilot => Vec::from_iter(copilot(kind, &record["data"])),
            Self::Cline => Vec::from_iter(cline(&record["event"])),
            // It shows a call only once that has ended, so one may be running at any time.
            Self::Vibe => vec![Vital::CallBegan("turn".into())],
            Self::Codex => Vec::from_iter(codex(kind, record)),
            Self::Opencode => opencode(kind, record),
            Self::Gemini => Vec::from_iter(match kind {
                "tool_use" => id(&record["tool_id"]).map(Vital::CallBegan),
                "tool_result" => id(&record["tool_id"]).map(Vital::CallEnded),
                _ => None,
            }),
        }
    }

    /// Gemini CLI and OpenCode tell of their retries on standard error alone.
    pub fn vital_in_log(self, line: &str) -> Option<Vital> {
        let retrying = |cause: &str| Vital::Retrying { cause: cause.trim().into(), delay: None };
        match self {
            Self::Gemini if line.starts_with("Attempt ") && line.contains("Retrying") => {
                Some(retrying(line))
            }
            Self::Gemini if line.starts_with("Error when talking to Gemini API") => {
                line.split_once("Error: ").map(|(_, cause)| Vital::Clue(cause.into()))
            }
            // Its other requests, for a title or by a subagent, do not show their recovery.
            Self::Opencode => {
                let (fields, cause) = line.split_once(" error.error=")?;
                let marks = [r#" message="stream error""#, " small=false", " mode=primary"];
                let cause = cause.trim().trim_matches('"');
                let cause = cause.strip_prefix("AI_APICallError:").unwrap_or(cause);
                marks.iter().all(|mark| fields.contains(mark)).then(|| retrying(cause))
            }
            _ => None,
        }
    }
}

fn claude(kind: &str, record: &Value) -> Vec<Vital> {
    let blocks = record["message"]["content"].as_array().into_iter().flatten();
    match kind {
        "assistant" if record["error"].is_null() => blocks
            .map(|block| match word(&block["type"]) {
                "tool_use" => id(&block["id"]).map_or(Vital::Progress, Vital::CallBegan),
                _ => Vital::Progress,
            })
            .collect(),
        "user" => blocks.filter_map(|it| id(&it["tool_use_id"]).map(Vital::CallEnded)).collect(),
        "system" if record["subtype"] == "api_retry" => {
            let cause = match record["error_status"].as_u64() {
                Some(status) => format!("API Error: {status} {}", word(&record["error"])),
                None => "API Error: Connection error".into(),
            };
            let delay =
                record["retry_delay_ms"].as_f64().map(|ms| Duration::from_millis(ms as u64));
            vec![Vital::Retrying { cause, delay }]
        }
        "rate_limit_event" if record["rate_limit_info"]["status"] == "rejected" => {
            let reset = record["rate_limit_info"]["resetsAt"].as_u64();
            Vec::from_iter(reset.map(|at| Vital::Clue(format!("usage limit reached|{at}"))))
        }
        "result" => Vec::from_iter(status(&record["api_error_status"])),
        _ => Vec::new(),
    }
}

fn codex(kind: &str, record: &Value) -> Option<Vital> {
    let (item, message) = (&record["item"], word(&record["message"]));
    match kind {
        // A list of steps stays open for the whole turn.
        "item.started" if item["type"] != "todo_list" => id(&item["id"]).map(Vital::CallBegan),
        "item.completed" if item["type"] != "error" => id(&item["id"]).map(Vital::CallEnded),
        "error" if message.starts_with("Reconnecting") => {
            Some(Vital::Retrying { cause: message.into(), delay: None })
        }
        _ => None,
    }
}

fn opencode(kind: &str, record: &Value) -> Vec<Vital> {
    let failure = &record["error"]["data"];
    match kind {
        // It shows a call only once that has ended, so any step may hold one.
        "step_start" => vec![Vital::CallBegan("step".into())],
        "step_finish" => vec![Vital::CallEnded("step".into())],
        "error" => {
            let wait = failure["responseHeaders"]["retry-after"].as_str();
            let wait = wait.map(|wait| Vital::Clue(format!("retry-after: {wait}")));
            status(&failure["statusCode"]).into_iter().chain(wait).collect()
        }
        _ => Vec::new(),
    }
}

fn copilot(kind: &str, data: &Value) -> Option<Vital> {
    match kind {
        "tool.execution_start" => id(&data["toolCallId"]).map(Vital::CallBegan),
        "tool.execution_complete" => id(&data["toolCallId"]).map(Vital::CallEnded),
        "assistant.message_delta" | "assistant.reasoning_delta" => Some(Vital::Progress),
        "session.error" => status(&data["statusCode"]),
        _ => None,
    }
}

fn cline(event: &Value) -> Option<Vital> {
    match word(&event["type"]) {
        "content_start" => Some(id(&event["toolCallId"]).map_or(Vital::Progress, Vital::CallBegan)),
        "content_end" => id(&event["toolCallId"]).map(Vital::CallEnded),
        _ => None,
    }
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn id(value: &Value) -> Option<String> {
    value.as_str().map(|id| id.chars().take(200).collect())
}

fn status(code: &Value) -> Option<Vital> {
    code.as_u64().map(|code| Vital::Clue(format!("status {code}")))
}
