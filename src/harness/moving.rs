//! Some agents bind a conversation to its folder, and a parked spec may be opened in another.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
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
        let invocation = self.move_conversation(id, folder, env.clone())?;
        let Some(Invocation { program, args, env, .. }) = invocation else { return Ok(()) };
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
