//! A machine to reach, and where Canopy is on it.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

const LONGEST_NAME: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Server {
    /// In `hosts.toml` it is the table's name.
    #[serde(skip_deserializing)]
    pub name: String,
    /// What `ssh` is given. In `hosts.toml` the name stands in for one that is left out.
    #[serde(default)]
    pub target: String,
    /// The binary, if it is not to be looked for.
    pub canopy: Option<String>,
    /// Where commands run, if not in the home folder.
    pub folder: Option<String>,
}

impl Server {
    pub fn unsaved(target: &str) -> Self {
        Self { name: target.into(), target: target.into(), ..Self::default() }
    }

    /// How a command for it begins, as a person would type it.
    pub fn command(&self) -> String {
        format!("canopy --host {}", shlex::try_quote(&self.name).unwrap_or_default())
    }

    pub(super) fn check(&self) -> Result<()> {
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_.@".contains(letter);
        ensure!(
            self.name.starts_with(char::is_alphanumeric)
                && self.name.chars().all(is_plain)
                && self.name.chars().count() <= LONGEST_NAME,
            "{:?} cannot name a host; use up to {LONGEST_NAME} letters, digits and - _ . @, as in \
             `canopy host add build ssh://me@build.example:2222`",
            self.name
        );
        ensure!(self.name != "local", "`local` is this machine; choose another name");
        checked_target(&self.target)?;
        for path in self.canopy.iter().chain(&self.folder) {
            ensure!(
                !path.is_empty() && !path.contains(char::is_control),
                "{path:?} is not a path; give one on the server, or leave it out"
            );
        }
        Ok(())
    }
}

pub fn checked_target(target: &str) -> Result<String> {
    let is_odd = |letter: char| letter.is_whitespace() || letter.is_control();
    ensure!(
        !target.is_empty() && !target.starts_with('-') && !target.contains(is_odd),
        "{target:?} is not an SSH target; give an alias, user@host or ssh://user@host:port, and \
         put ssh's options in ~/.ssh/config"
    );
    Ok(target.into())
}
