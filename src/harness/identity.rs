//! Finding the harnesses that are installed, and asking each what it is.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};

use super::{Harnesses, Profile};
use crate::process::{self, Environment};

pub struct Found<'a> {
    pub profile: &'a Profile,
    program: PathBuf,
    /// An error if it does not run, or is something else of the same name.
    version: Result<Option<String>>,
}

impl Harnesses {
    pub async fn find(&self, env: &Environment) -> Vec<Found<'_>> {
        let installed = self.iter().filter_map(|profile| {
            Some(profile.examine(profile.program(env, Path::new("/")).ok()?, env))
        });
        futures_util::future::join_all(installed).await
    }

    pub fn none_found(&self) -> String {
        let labels: Vec<_> = self.iter().map(|profile| profile.label.clone()).collect();
        format!(
            "no agent CLI is on PATH; install one ({}), or add yours under [[clis]] in config.toml",
            crate::wording::listed(&labels)
        )
    }
}

impl Found<'_> {
    /// What and where it is, or else what is wrong with it.
    pub fn description(&self) -> Result<String> {
        let (label, program) = (&self.profile.label, self.program.display());
        let caveat = match self.profile.untested {
            true => " (its profile is untested; try it with `canopy probe`)",
            false => "",
        };
        match &self.version {
            Ok(Some(version)) => Ok(format!("{label} {version} at {program}{caveat}")),
            Ok(None) => Ok(format!("{label} at {program}{caveat}")),
            Err(cause) => Err(anyhow!(
                "{program} does not answer as {label} ({cause:#}); install it again, or set its `binary` under [[clis]] in config.toml"
            )),
        }
    }

    /// Whether it is most likely no harness at all, and so nothing to mend.
    pub fn is_namesake(&self) -> bool {
        self.profile.has_namesakes && self.version.is_err()
    }
}

impl Profile {
    pub(super) async fn examine(&self, program: PathBuf, env: &Environment) -> Found<'_> {
        Found { profile: self, version: self.identify(&program, env).await, program }
    }

    async fn identify(&self, program: &Path, env: &Environment) -> Result<Option<String>> {
        let args = &self.identity_args.0;
        // A program whose profile does not say how to ask may take any flag for a task.
        if args.is_empty() {
            return Ok(None);
        }
        let said = process::ask(program, args, env).await?;
        let pattern = regex::Regex::new(self.identity_pattern.as_deref().unwrap_or_default())?;
        ensure!(
            pattern.is_match(&said),
            "its `{}` begins {:?}",
            args.join(" "),
            format!("{:.60}", said.trim().lines().next().unwrap_or_default())
        );
        let said = match args == &["--help"] {
            true => process::ask(program, &["--version"], env).await.unwrap_or_default(),
            false => said,
        };
        let version = regex::Regex::new(r"\d+\.\d+(\.\d+)?(-[\w.]+)?")?;
        Ok(version.find(&said).map(|found| found.as_str().into()))
    }
}
