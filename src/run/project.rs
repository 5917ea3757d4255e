//! `.canopy/project.toml`: what a project says about being worked on.

use std::path::{Component, Path};

use anyhow::{Result, bail};
use canopy_protocol::Error;
use serde::Deserialize;

use crate::text;

pub const FILE: &str = ".canopy/project.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    pub agent: Option<String>,
    pub reviewer: Option<String>,
    pub check: Option<String>,
    pub check_timeout_minutes: Option<u32>,
    /// Runs in each new worktree. An empty one turns the guess off.
    pub setup: Option<String>,
    /// Ignored files that a worktree needs. An empty list turns the guess off.
    pub copy: Option<Vec<String>>,
}

impl Project {
    pub fn read(root: &Path) -> Result<Self> {
        let path = root.join(FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let content = text::read(&path)?;
        let project: Self = toml_edit::de::from_str(&content).map_err(|fault| {
            let offset = fault.span().map_or(0, |span| span.start);
            let line = content.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            let cause = text::printable(fault.message());
            Error::bad_request(format!("{FILE}, line {line}: {cause}; fix that line"))
        })?;
        for file in project.copy.iter().flatten() {
            let is_inward = |part| matches!(part, Component::Normal(_) | Component::CurDir);
            if !Path::new(file).components().all(is_inward) || !root.join(file).is_file() {
                bail!(Error::bad_request(format!(
                    "`{file}` is not a file inside the project; fix `copy` in {FILE}"
                )));
            }
        }
        Ok(project)
    }
}
