//! A tab's console and requests, and what of them the agent has yet to be told.

use std::collections::VecDeque;

use canopy_protocol::browser::{Exchange, Logged};
use serde_json::Value;

use crate::browser::cdp::words;

const MAX_LOGGED: usize = 200;
const MAX_REQUESTS: usize = 500;
const MAX_WARNINGS: usize = 8;
const MAX_TEXT_CHARS: usize = 1000;

#[derive(Default)]
pub struct Journal {
    pub console: VecDeque<Logged>,
    pub requests: VecDeque<Request>,
    pub last_request: u64,
    /// Each with how often it came.
    untold: Vec<(String, usize)>,
    more_untold: usize,
}

#[derive(Clone)]
pub struct Request {
    pub shown: Exchange,
    pub id: String,
    pub channel: String,
    pub is_under_way: bool,
}

impl Request {
    pub fn is_call(&self) -> bool {
        matches!(self.shown.kind.as_str(), "Fetch" | "XHR")
    }
}

impl Journal {
    pub fn hear(&mut self, method: &str, params: &Value, channel: &str) {
        match method {
            "Runtime.consoleAPICalled" => {
                let values = params["args"].as_array().into_iter().flatten();
                let text = Vec::from_iter(values.map(printed)).join(" ");
                match words(&params["type"]) {
                    "error" | "assert" => self.log("error", format!("console error: {text}")),
                    "warning" => self.log("warning", text),
                    _ => self.log("log", text),
                }
            }
            "Runtime.exceptionThrown" => {
                let details = &params["exceptionDetails"];
                let text =
                    format!("{} {}", words(&details["text"]), printed(&details["exception"]));
                self.log("error", text);
            }
            // The browser's own complaints, such as of a content security policy.
            // A page's policy may refuse the overlay's icon, which is no fault of the page.
            "Log.entryAdded" if words(&params["entry"]["text"]).contains("%22canopy-mark%22") => {}
            "Log.entryAdded" if params["entry"]["source"] != "network" => {
                if let level @ ("error" | "warning") = words(&params["entry"]["level"]) {
                    self.log(level, words(&params["entry"]["text"]).into());
                }
            }
            "Network.requestWillBeSent" => self.begin(params, channel),
            "Network.responseReceived" | "Network.loadingFinished" | "Network.loadingFailed" => {
                self.follow(method, params);
            }
            _ => {}
        }
    }

    fn begin(&mut self, params: &Value, channel: &str) {
        let (id, request) = (words(&params["requestId"]), &params["request"]);
        // A redirect goes on under the same id.
        self.requests.retain(|earlier| earlier.id != id);
        if self.requests.len() >= MAX_REQUESTS {
            let spare = self.requests.iter().position(|it| !it.is_call() && !it.is_under_way);
            self.requests.remove(spare.unwrap_or(0));
        }
        self.last_request += 1;
        let shown = Exchange {
            request: self.last_request,
            method: words(&request["method"]).into(),
            url: cut(words(&request["url"])),
            kind: words(&params["type"]).into(),
            sent: request["postData"].as_str().map(cut),
            ..Exchange::default()
        };
        let (id, channel) = (id.into(), channel.into());
        self.requests.push_back(Request { shown, id, channel, is_under_way: true });
    }

    fn follow(&mut self, method: &str, params: &Value) {
        let found = self.requests.iter_mut().rfind(|request| params["requestId"] == request.id);
        let Some(Request { shown, is_under_way, .. }) = found else { return };
        let fault = if method == "Network.responseReceived" {
            shown.status = params["response"]["status"].as_u64().and_then(|it| it.try_into().ok());
            shown.status.filter(|status| *status >= 400).map(|status| format!("HTTP {status}"))
        } else {
            *is_under_way = false;
            let cause = [&params["corsErrorStatus"]["corsError"], &params["blockedReason"]];
            let cause = cause.into_iter().find_map(Value::as_str).map(|it| format!(" ({it})"));
            // A page aborts what it no longer needs.
            let error = params["errorText"].as_str().filter(|_| params["canceled"] != true);
            shown.failure = error.map(|error| format!("{error}{}", cause.unwrap_or_default()));
            shown.failure.clone().filter(|_| shown.status.is_none_or(|status| status < 400))
        };
        // The browser asks for it by itself.
        if let Some(fault) = fault.filter(|_| !shown.url.ends_with("/favicon.ico")) {
            let text = format!("request failed: {} {:.300}: {fault}", shown.method, shown.url);
            self.log("error", text);
        }
    }

    /// Calls that a document leaves behind never end.
    pub fn leave_document(&mut self) {
        self.requests.iter_mut().filter(|it| it.is_call()).for_each(|it| it.is_under_way = false);
    }

    pub fn calls_after(&self, request: u64) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(move |it| it.shown.request > request && it.is_call())
    }

    fn log(&mut self, level: &str, text: String) {
        let text = cut(text.trim());
        if level == "error" {
            // Of a stack, the message and the place.
            self.warn(Vec::from_iter(text.lines().take(2).map(str::trim)).join(" "));
        }
        if self.console.len() >= MAX_LOGGED {
            let spare = self.console.iter().position(|entry| entry.level == "log");
            self.console.remove(spare.unwrap_or(0));
        }
        self.console.push_back(Logged { level: level.into(), text });
    }

    pub fn warn(&mut self, text: String) {
        match self.untold.iter().position(|(earlier, _)| *earlier == text) {
            Some(index) => self.untold[index].1 += 1,
            None if self.untold.len() < MAX_WARNINGS => self.untold.push((text, 1)),
            None => self.more_untold += 1,
        }
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        let more = Some(std::mem::take(&mut self.more_untold)).filter(|more| *more > 0);
        let told = self.untold.drain(..).map(|(text, times)| match times {
            1 => text,
            _ => format!("{text} ({times} times)"),
        });
        told.chain(more.map(|more| format!("and {more} more; see `browser_console`"))).collect()
    }
}

fn cut(text: &str) -> String {
    match text.char_indices().nth(MAX_TEXT_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// A value of the page, about as its own console shows it.
pub fn printed(value: &Value) -> String {
    let fields = value["preview"]["properties"].as_array().filter(|_| value["subtype"] != "error");
    let field = |field: &Value| format!("{}: {}", words(&field["name"]), words(&field["value"]));
    match (&value["value"], fields, value["description"].as_str()) {
        (Value::String(text), ..) => text.clone(),
        (_, Some(fields), _) => {
            format!("{{{}}}", Vec::from_iter(fields.iter().map(field)).join(", "))
        }
        (_, _, Some(description)) => description.into(),
        (Value::Null, ..) => value["subtype"].as_str().unwrap_or(words(&value["type"])).into(),
        (other, ..) => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_flood_of_logs_loses_no_error_and_warnings_stay_few() {
        let mut journal = Journal::default();
        let mut say = |kind: &str, text: String| {
            let params = json!({"type": kind, "args": [{"value": text}]});
            journal.hear("Runtime.consoleAPICalled", &params, "");
        };
        (0..12).for_each(|n| say("error", (n / 2).to_string()));
        (0..5).for_each(|n| say("error", format!("late {n}")));
        (0..1000).for_each(|n| say("log", n.to_string()));
        let warnings = journal.take_warnings();
        assert_eq!(warnings[0], "console error: 0 (2 times)");
        assert_eq!(warnings[MAX_WARNINGS..], ["and 3 more; see `browser_console`"]);
        assert!(journal.take_warnings().is_empty());
        assert_eq!(journal.console.len(), MAX_LOGGED);
        assert_eq!(journal.console.iter().filter(|entry| entry.level == "error").count(), 17);
    }
}
