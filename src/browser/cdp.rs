//! A client of the DevTools protocol: commands with their replies, and events.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use canopy_protocol::{Error, ErrorCode};
use parking_lot::Mutex;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::Wire;

pub const PATIENCE: Duration = Duration::from_secs(30);
/// Reading a larger message would hold up a key's echo.
const LARGE_BYTES: usize = 32 << 10;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    id: Option<u64>,
    result: Value,
    error: Value,
    pub method: String,
    pub params: Value,
    #[serde(rename = "sessionId")]
    pub channel: String,
}

pub struct Cdp {
    outgoing: mpsc::UnboundedSender<String>,
    /// None once the browser has gone.
    calls: Mutex<Option<Calls>>,
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    open: HashMap<u64, oneshot::Sender<Message>>,
}

impl Cdp {
    /// The events end when the browser has gone.
    pub fn over(Wire { outgoing, mut incoming }: Wire) -> (Arc<Self>, mpsc::Receiver<Message>) {
        let cdp = Arc::new(Self { outgoing, calls: Mutex::new(Some(Calls::default())) });
        let ((heard, events), reading) = (mpsc::channel(64), Arc::downgrade(&cdp));
        tokio::spawn(async move {
            while let Some(text) = incoming.recv().await {
                let message = match text.len() > LARGE_BYTES {
                    true => tokio::task::spawn_blocking(move || parse(&text)).await.ok().flatten(),
                    false => parse(&text),
                };
                match message.zip(reading.upgrade()) {
                    Some((reply @ Message { id: Some(id), .. }, cdp)) => {
                        // What was said before a reply is known before it is acted on.
                        let _ = heard.reserve_many(heard.max_capacity()).await;
                        let caller = cdp.calls.lock().as_mut().and_then(|it| it.open.remove(&id));
                        if let Some(caller) = caller {
                            let _ = caller.send(reply);
                        }
                    }
                    Some((event, _)) => drop(heard.send(event).await),
                    None => {}
                }
            }
            reading.upgrade().inspect(|cdp| *cdp.calls.lock() = None);
        });
        (cdp, events)
    }

    /// Sends the command at once, so several can be under way. `channel` is the protocol's
    /// session, and empty for the browser itself.
    pub fn call(
        &self,
        channel: &str,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<Value, Error>> + use<> {
        self.call_within(PATIENCE, channel, method, params)
    }

    pub fn call_within(
        &self,
        patience: Duration,
        channel: &str,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<Value, Error>> + use<> {
        let (caller, reply) = oneshot::channel();
        if let Some(Calls { last_id, open }) = self.calls.lock().as_mut() {
            *last_id += 1;
            open.retain(|_, caller| !caller.is_closed());
            open.insert(*last_id, caller);
            let mut command = json!({"id": last_id, "method": method, "params": params});
            if !channel.is_empty() {
                command["sessionId"] = channel.into();
            }
            let _ = self.outgoing.send(command.to_string());
        }
        async move {
            let reply = tokio::time::timeout(patience, reply).await.map_err(|_| {
                fault(format!(
                    "the page did not answer within {} s; reload its tab, or close it",
                    patience.as_secs()
                ))
            })?;
            let Message { result, error, .. } = reply.map_err(|_| browser_has_gone())?;
            match error["message"].as_str() {
                Some(why) if error["is_canopys"] == true => Err(fault(why)),
                Some(why) => Err(fault(format!("the browser refused {method}: {why:.300}"))),
                None => Ok(result),
            }
        }
    }

    pub fn is_gone(&self) -> bool {
        self.calls.lock().is_none()
    }

    /// For a command whose outcome changes nothing.
    pub fn tell(&self, channel: &str, method: &'static str, params: Value) {
        drop(self.call(channel, method, params));
    }
}

/// A failure of the browser or the page, and not of Canopy.
pub fn fault(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::DeliveryFailed, message)
}

pub fn browser_has_gone() -> Error {
    fault(
        "the browser closed or was killed during this call, which may or may not have taken \
         effect; the next call starts a browser and reopens the tab",
    )
}

/// The text of a field, or nothing.
pub fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A page's strings may hold half of a surrogate pair, which is JSON but not Unicode.
pub fn well_formed(json: &str) -> std::borrow::Cow<'_, str> {
    static ESCAPES: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)").ok()
    });
    let mend = |found: &Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned();
    ESCAPES.as_ref().map_or(json.into(), |escapes| escapes.replace_all(json, mend))
}

fn parse(text: &str) -> Option<Message> {
    let message = serde_json::from_str(&well_formed(text));
    message.inspect_err(|cause| tracing::warn!("the browser is not understood: {cause}")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_does_not_lose_a_message() {
        let message = parse(r#"{"params":"\ud83d \ud83d\ude00 \ude00 \\ud83d"}"#).unwrap();
        assert_eq!(message.params, "\u{fffd} 😀 \u{fffd} \\ud83d");
    }
}
