//! An agent's own script, run in the page's world.

use std::time::Duration;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use serde_json::{Value, json};

use super::Tab;
use super::frames::Frame;
use super::journal::printed;
use crate::browser::cdp::{fault, words};

const GROUP: &str = "canopy-script";
const AS_JSON: &str = include_str!("../../../web/page/as-json.js");

impl Tab {
    /// Gives the JSON of its last value.
    pub async fn evaluate(
        &self,
        frame: &Frame,
        script: &str,
        patience: Duration,
    ) -> Result<String> {
        self.link.cdp.tell(
            &frame.channel,
            "Runtime.releaseObjectGroup",
            json!({"objectGroup": GROUP}),
        );
        let running = async {
            let mut reply = self.run_as_typed(frame, script, patience).await?;
            if thrown(&reply).is_some_and(|error| error.contains("Illegal return statement")) {
                let function = format!("(async () => {{{script}\n}})()");
                reply = self.run_as_typed(frame, &function, patience).await?;
            }
            if let (Some(object), None) = (reply["result"]["objectId"].as_str(), thrown(&reply)) {
                let params = json!({
                    "functionDeclaration": format!("function () {{ {AS_JSON}; return asJson(this); }}"),
                    "objectId": object,
                    "awaitPromise": true,
                });
                let cdp = &self.link.cdp;
                reply = cdp
                    .call_within(patience * 2, &frame.channel, "Runtime.callFunctionOn", params)
                    .await?;
                reply["is_json"] = true.into();
            }
            anyhow::Ok(reply)
        };
        let late = format!(
            "the script did not end within {} ms, and what it began may go on; raise `timeout_ms`",
            patience.as_millis()
        );
        let reply = tokio::time::timeout(patience, running).await.map_err(|_| fault(late))??;
        match (thrown(&reply), &reply["result"]["value"]) {
            (Some(error), _) if error.starts_with("SyntaxError") && reply["is_json"] != true => {
                bail!(Error::bad_request(format!("the script threw {error}")))
            }
            (Some(error), _) => bail!(fault(format!("the script threw {error}"))),
            (None, json) if reply["is_json"] == true => Ok(words(json).into()),
            (None, Value::Null) => Ok(match reply["result"]["unserializableValue"].as_str() {
                Some(number) if number != "NaN" => Value::from(number).to_string(),
                _ => "null".into(),
            }),
            (None, value) => Ok(value.to_string()),
        }
    }

    /// As in the browser's console: with `await`, and `const` that can be declared again.
    async fn run_as_typed(&self, frame: &Frame, script: &str, patience: Duration) -> Result<Value> {
        let params = json!({
            "expression": script,
            "uniqueContextId": frame.pages_world,
            "objectGroup": GROUP,
            "replMode": true,
            "awaitPromise": true,
            // Ends an endless loop, just after the caller has been told.
            "timeout": patience.as_millis() + 50,
        });
        let reply =
            self.link.cdp.call_within(patience * 2, &frame.channel, "Runtime.evaluate", params);
        reply.await.map_err(|cause| match self.frame(&frame.id).as_ref() == Some(frame) {
            false if !self.link.cdp.is_gone() => {
                fault("the page was left before the script ended").into()
            }
            _ => cause.into(),
        })
    }
}

fn thrown(reply: &Value) -> Option<String> {
    let exception = reply.get("exceptionDetails")?.get("exception")?;
    Some(format!(
        "{:.600}",
        Vec::from_iter(printed(exception).lines().take(2).map(str::trim)).join(" ")
    ))
}
