//! A profile's commands for an agent's saved conversation: moving it, and mending it.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::process::Command;

use super::{Invocation, Profile};
use crate::text::printable;

const PATIENCE: Duration = Duration::from_secs(60);

impl Profile {
    /// Makes the conversation one of `folder`, where its harness needs that done.
    pub async fn bring(
        &self,
        id: &str,
        folder: &Path,
        env: &BTreeMap<String, String>,
    ) -> Result<()> {
        ensure!(!self.resumes_in_place, "it keeps a conversation in the folder where that began");
        self.tend(self.move_command.as_deref(), id, folder, env).await
    }

    /// Repairs what the harness is known to do to the saved conversation. A failure is only logged.
    pub async fn mend(&self, id: &str, folder: &Path, env: &BTreeMap<String, String>) {
        if let Err(cause) = self.tend(self.mend_command.as_deref(), id, folder, env).await {
            tracing::warn!("the mend_command of {} failed: {cause:#}", self.name);
        }
    }

    async fn tend(
        &self,
        command: Option<&str>,
        id: &str,
        folder: &Path,
        env: &BTreeMap<String, String>,
    ) -> Result<()> {
        let Some(command) = command.filter(|it| !it.is_empty()) else { return Ok(()) };
        let Invocation { program, args, env, .. } =
            self.on_conversation(command, id, folder, env.clone())?;
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(env).env("PWD", folder).current_dir(folder);
        let ended = command.stdin(Stdio::null()).kill_on_drop(true).output();
        let output = tokio::time::timeout(PATIENCE, ended).await.context("it took too long")??;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            let last = complaint.trim().lines().last().map(printable);
            bail!("{:.200}", last.unwrap_or_else(|| output.status.to_string()));
        }
        Ok(())
    }
}
