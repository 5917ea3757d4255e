//! Running a harness with Canopy's tools and no others, as a thread does.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use canopy_protocol::Error;
use serde::Deserialize;

use super::launch::write_file;
use super::linked_home::Inside;
use super::profile::{Variables, Words};
use super::{Harnesses, HeadlessRequest, Invocation, Profile};
use crate::process::Environment;

/// Stands for the folder of the launch's files.
const FILES: &str = "{files}";
const INSTRUCTIONS: &str = "instructions.md";

/// It takes the place of `unattended_args` and `unattended_env`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Confinement {
    args: Words,
    env: Variables,
    files: BTreeMap<Inside, String>,
    /// Whether it is handed `instructions.md` as its system prompt.
    reads_instructions: bool,
}

impl Profile {
    /// A harness that cannot be handed `instructions` gets them before its first prompt.
    pub fn confined(&self, request: HeadlessRequest, instructions: &str) -> Result<Invocation> {
        let Confinement { args, env, files, reads_instructions } = self.confinement()?;
        let folder = request.scratch_dir;
        write_file(&folder.join(INSTRUCTIONS), instructions)?;
        files.iter().try_for_each(|(name, text)| write_file(&folder.join(&name.0), text))?;
        let prompt = match *reads_instructions || request.resume.is_some() {
            true => request.prompt.to_owned(),
            false => format!("{instructions}\n{}", request.prompt),
        };
        let fill = |text: &str| text.replace(FILES, &folder.to_string_lossy());
        let mut narrowed = self.clone();
        narrowed.unattended_args = Words(args.0.iter().map(|word| fill(word)).collect());
        narrowed.unattended_env =
            env.iter().map(|(name, it)| (name.clone(), it.filled(&fill))).collect();
        narrowed.headless(HeadlessRequest { prompt: &prompt, yolo: false, ..request })
    }

    fn confinement(&self) -> Result<&Confinement> {
        self.confined.as_ref().with_context(|| {
            Error::bad_request(format!(
                "{} cannot run without its shell and file tools, as a thread's agent must; pick \
                 another, or give it a `confined` table under [[clis]] in config.toml",
                self.label
            ))
        })
    }
}

impl Harnesses {
    /// The one of this name, or else the first that is installed, if it can be confined.
    pub fn confinable(
        &self,
        name: Option<&str>,
        model: Option<&str>,
        env: &Environment,
    ) -> Result<&Profile> {
        let able = || self.iter().filter(|profile| profile.confined.is_some());
        let profile = match name {
            Some(name) => self.get(name)?,
            None => able().find(|profile| profile.installed(env)).with_context(|| {
                let labels: Vec<_> = able().map(|profile| profile.label.as_str()).collect();
                Error::bad_request(format!(
                    "asking Canopy needs an agent CLI that is not on your PATH; install one of {}",
                    labels.join(", ")
                ))
            })?,
        };
        profile.confinement()?;
        profile.check_headless(model)?;
        profile.program(env, Path::new("/")).map(|_| profile)
    }
}
