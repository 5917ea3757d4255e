//! The tools that run an agent's own script, or wait for something in the page.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use canopy_protocol::Error;
use canopy_protocol::browser::{Evaluate, Report, WaitInTab};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::Browser;
use super::cdp::well_formed;
use super::tab::Tab;
use crate::dispatch::Call;

const MAX_SCRIPT_BYTES: usize = 256 << 10;
const MAX_VALUE_CHARS: usize = 40_000;
const MAX_TIMEOUT_MS: u64 = 120_000;
const LOOK_EVERY: Duration = Duration::from_millis(100);

impl Browser {
    pub(super) async fn evaluate(self: Arc<Self>, call: Call, wish: Evaluate) -> Result<Report> {
        let patience = patience(wish.timeout_ms, 30_000)?;
        let tab = self.tab_for(&call, &wish.tab).await?;
        let running = async {
            let json = self.run_script(&call, &tab, &wish.script, patience).await?;
            let length = json.chars().count();
            ensure!(
                length <= MAX_VALUE_CHARS,
                Error::too_large(format!(
                    "the script ran, but its value has {length} characters; keep it in a variable \
                     and return up to {MAX_VALUE_CHARS} at a time"
                ))
            );
            tab.catch_up().await;
            tab.take_stock().await;
            let mut value = serde_json::from_str(&well_formed(&json)).unwrap_or(Value::from(json));
            tab.session.passwords.lock().hide_in_value(&mut value);
            Ok(Report { value: Some(value), ..Report::default() })
        };
        self.drive(&call, &tab, "eval", &|| wish.script.clone(), running).await
    }

    /// It runs in the very document whose origin was allowed, or not at all.
    async fn run_script(
        &self,
        call: &Call,
        tab: &Tab,
        script: &str,
        patience: Duration,
    ) -> Result<String> {
        let long = format!("a script has {} KiB at most", MAX_SCRIPT_BYTES >> 10);
        ensure!(script.len() <= MAX_SCRIPT_BYTES, Error::too_large(long));
        let frame = tab.loaded_frame().await?;
        self.ask_for_site(call, tab, &frame.origin).await?;
        tab.take_stock().await;
        tab.evaluate(&frame, script, patience).await
    }

    pub(super) async fn wait(self: Arc<Self>, call: Call, wish: WaitInTab) -> Result<Report> {
        let patience = patience(wish.timeout_ms, 10_000)?;
        let tab = self.tab_for(&call, &wish.tab).await?;
        let wanted = [("selector", &wish.selector), ("text", &wish.text), ("js", &wish.js)];
        let wanted =
            wanted.iter().filter_map(|(kind, it)| Some(format!("{kind} `{:.200}`", it.as_ref()?)));
        let wanted = Some(Vec::from_iter(wanted).join(" and ")).filter(|words| !words.is_empty());
        let wanted = wanted.unwrap_or("the page to load".into());
        let waiting = async {
            if wish.js.is_some() {
                self.ask_for_site(&call, &tab, &tab.loaded_frame().await?.origin).await?;
            }
            let began = Instant::now();
            loop {
                let last_look = match self.holds(&call, &tab, &wish, patience).await {
                    Ok(true) => break,
                    Ok(false) => String::new(),
                    // The page may be between two documents, or not have what the script names yet.
                    Err(cause) if is_passing(&cause) => format!("; at the last look, {cause}"),
                    Err(cause) => return Err(cause),
                };
                if began.elapsed() >= patience || call.abandoned.is_cancelled() {
                    let ms = patience.as_millis();
                    let message = format!("waited {ms} ms in vain for {wanted}{last_look}");
                    bail!(Error::new(canopy_protocol::ErrorCode::TimedOut, message));
                }
                tokio::time::sleep(LOOK_EVERY).await;
            }
            let after = format!("it holds after {} ms", began.elapsed().as_millis());
            Ok(Report { after: Some(after), ..Report::default() })
        };
        self.drive(&call, &tab, "wait", &|| wanted.clone(), waiting).await
    }

    async fn holds(
        &self,
        call: &Call,
        tab: &Tab,
        wish: &WaitInTab,
        patience: Duration,
    ) -> Result<bool> {
        let WaitInTab { selector, text, js, .. } = wish;
        if selector.is_none() && text.is_none() && js.is_none() {
            tab.loaded_frame().await?;
            return Ok(!tab.is_loading());
        }
        if selector.is_some() || text.is_some() {
            let arguments = json!([selector, text]);
            let found = tab.probe(&tab.loaded_frame().await?, "has", arguments.clone()).await?;
            if found != true && !tab.probe_all("has", arguments).await.contains(&true.into()) {
                return Ok(false);
            }
        }
        let Some(script) = js else { return Ok(true) };
        let json = self.run_script(call, tab, script, patience.max(Duration::from_secs(1))).await?;
        Ok(!matches!(json.as_str(), "null" | "false" | "0" | "\"\""))
    }
}

fn is_passing(cause: &anyhow::Error) -> bool {
    let code = cause.downcast_ref().map(|error: &Error| error.code);
    code == Some(canopy_protocol::ErrorCode::DeliveryFailed)
}

fn patience(timeout_ms: Option<u64>, usual: u64) -> Result<Duration, Error> {
    match timeout_ms.unwrap_or(usual) {
        ms @ 1..=MAX_TIMEOUT_MS => Ok(Duration::from_millis(ms)),
        _ => Err(Error::bad_request(format!("`timeout_ms` is from 1 to {MAX_TIMEOUT_MS}"))),
    }
}
