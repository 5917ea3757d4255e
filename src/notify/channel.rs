//! The two ways out. A message is only ever a body, standard input or a variable.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use canopy_protocol::advisory::Level;

use super::message::Message;
use crate::config::Settings;
use crate::dispatch::Services;
use crate::errand::{Errand, Task, Work};
use crate::redact::redact;
use crate::{id, process, web};

const FEED: &str = r#"printf '%s\n' "$CANOPY_MESSAGE" | /bin/sh -c "$CANOPY_NOTIFY""#;

#[derive(Debug, Clone, Copy)]
pub enum Channel {
    Command,
    Webhook,
}

impl Channel {
    pub const ALL: [Self; 2] = [Self::Command, Self::Webhook];

    pub fn setting(self) -> &'static str {
        match self {
            Self::Command => "notifications.command",
            Self::Webhook => "notifications.webhook",
        }
    }

    pub fn target(self, settings: &Settings) -> Option<&str> {
        let target = match self {
            Self::Command => &settings.notify_command,
            Self::Webhook => &settings.notify_webhook,
        };
        (!target.is_empty()).then_some(target)
    }

    /// A failure stands as an advisory until a message gets through.
    pub async fn send(
        self,
        services: &Arc<Services>,
        target: &str,
        message: &Message,
    ) -> Result<()> {
        let timeout = Duration::from_secs(services.config.current().notify_timeout_seconds);
        let sent = match self {
            Self::Command => run(services, target, message, timeout).await,
            Self::Webhook => post(target, message, timeout).await,
        };
        let setting = self.setting();
        match &sent {
            Ok(()) => services.advisories.clear(setting),
            Err(fault) => {
                let why = redact(&format!("{fault:#}"));
                let text =
                    format!("{setting} failed: {why}; mend it, then run `canopy notify test`");
                tracing::warn!("{text}");
                services.advisories.set(setting, Level::Warning, text);
            }
        }
        sent
    }
}

async fn post(address: &str, message: &Message, timeout: Duration) -> Result<()> {
    web::post(&web::address(address)?, message.text.clone(), timeout).await
}

async fn run(
    services: &Arc<Services>,
    command: &str,
    Message { event, id, text }: &Message,
    timeout: Duration,
) -> Result<()> {
    let mut env = process::login_environment().await;
    let given = [("NOTIFY", command), ("MESSAGE", text), ("EVENT", event), ("ID", id)];
    env.extend(given.map(|(name, value)| (format!("CANOPY_{name}"), value.into())));
    let cwd =
        std::env::home_dir().filter(|home| home.is_dir()).ok_or(anyhow!("HOME is not set"))?;
    let errand = Errand::new(services, id::new());
    let report = errand.run(Task { work: Work::Command(FEED.into()), cwd, env, timeout }).await;
    errand.clear().await?;
    match report?.failure() {
        Some(failure) => bail!(failure),
        None => Ok(()),
    }
}
