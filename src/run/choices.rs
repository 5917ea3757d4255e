//! Settles who works and what judges the work: from the request, else the project's file, else
//! what is found. Each choice is said in a note.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use canopy_protocol::Error;
use canopy_protocol::graph::Member;
use canopy_protocol::run::RunBacklog;

use crate::documents::binding;
use crate::documents::templates::{self, DEFAULT_CHECK_MINUTES, NO_CHECK};
use crate::graph::Preparation;
use crate::harness::{Harnesses, Profile};
use crate::process::{self, Environment};
use crate::project::{self, Project};
use crate::project::{Conventions, Guess};

const LONGEST_CHECK_MINUTES: u32 = 24 * 60;
const SET_UP: &str = "set-up";
pub const BASE_CHECK: &str = "base check";

pub struct Choices {
    pub template: &'static str,
    /// What the template is filled with.
    pub filling: templates::Choices,
    pub preparation: Vec<Preparation>,
    pub notes: Vec<String>,
}

/// All that a choice may depend on.
pub struct Chooser<'a> {
    pub request: &'a RunBacklog,
    pub project: &'a Project,
    pub conventions: &'a Conventions,
    pub harnesses: &'a Harnesses,
    pub env: &'a Environment,
    pub root: &'a Path,
    /// That of the last run of the same name.
    pub earlier_check: Option<&'a str>,
}

/// A value, and the words that say where it came from.
type Sourced = (String, String);

impl Choices {
    /// Refuses a check that starts with a name that no shell would find, unless a set-up may bring it.
    pub async fn check_is_runnable(&self, env: &Environment) -> Result<()> {
        let program = self.filling.check.split_whitespace().next().unwrap_or_default();
        let is_bare_name = program.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
        if !is_bare_name || self.preparation.iter().any(|step| step.name == SET_UP) {
            return Ok(());
        }
        let mut lookup = tokio::process::Command::new("/bin/sh");
        lookup.args(["-c", r#"command -v -- "$0""#, program]).env_clear().envs(env);
        if !lookup.output().await?.status.success() {
            bail!(Error::not_found(format!(
                "the check starts with `{program}`, which is not on PATH; install it, or change --check"
            )));
        }
        Ok(())
    }
}

impl Chooser<'_> {
    pub fn choose(&self) -> Result<Choices> {
        let (agent, agent_source) = match given(&self.request.agent, &self.project.agent) {
            Some(given) => given,
            None => {
                (self.first_installed()?, " (the first one installed; --agent changes it)".into())
            }
        };
        let (reviewer, reviewer_source) = given(&self.request.reviewer, &self.project.reviewer)
            .unwrap_or((agent.clone(), " (in a fresh conversation; --reviewer changes it)".into()));
        let (agents, mut profiles) = self.team(&agent)?;
        let (reviewers, reviewer_profiles) = self.team(&reviewer)?;
        profiles.extend(reviewer_profiles);
        let (check, check_source) = self.check()?;
        let check_timeout = self.check_timeout()?;
        let mut notes = vec![
            format!("{}{agent_source}.", said("Agent", &agent, "tried in this order")),
            format!("{}{reviewer_source}.", said("Reviewer", &reviewer, "taking turns")),
            format!("Check: `{check}`{check_source}."),
        ];
        let mut template = templates::DEFAULT;
        if let Some((named, source)) = given(&self.request.template, &self.project.template) {
            template = templates::resolve(&named)?;
            notes.push(format!("Template: {template}{source}."));
        }
        let preparation = self.preparation(&check, check_timeout, &mut notes)?;
        notes.extend(self.permissions(&profiles));
        let filling = templates::Choices { agents, reviewers, check, check_timeout };
        Ok(Choices { template, filling, preparation, notes })
    }

    fn first_installed(&self) -> Result<String> {
        let usable = || self.harnesses.iter().filter(|profile| profile.can_run_headless());
        let Some(found) = usable().find(|profile| profile.installed(self.env)) else {
            let names: Vec<_> = usable().map(|profile| profile.name.as_str()).collect();
            bail!(Error::not_found(format!(
                "no agent CLI is installed; install one of {}, or see a run without any in `canopy demo`",
                names.join(", ")
            )));
        };
        Ok(found.name.clone())
    }

    fn team(&self, named: &str) -> Result<(Vec<Member>, Vec<&Profile>)> {
        if names(named).any(str::is_empty) {
            bail!(Error::bad_request(format!(
                "`{named}` has an empty name in it; write agents as in claude,codex/gpt-5"
            )));
        }
        names(named).map(|name| self.worker(name)).collect()
    }

    fn worker(&self, named: &str) -> Result<(Member, &Profile)> {
        let member = binding::member(named)?;
        let platform = member.platform.as_deref().unwrap_or_default();
        let profile = self.harnesses.headless(platform, member.model.as_deref())?;
        profile.program(self.env, self.root)?;
        Ok((member, profile))
    }

    fn check(&self) -> Result<Sourced> {
        let given = given(&self.request.check, &self.project.check);
        match (given, self.conventions.check) {
            (Some(given), _) if !given.0.is_empty() => Ok(given),
            (None, Some(guess)) => self.usable(guess, "--check"),
            (None, None) if let Some(check) = self.earlier_check => {
                Ok((check.into(), " (as in the last run; --check changes it)".into()))
            }
            _ => bail!(Error::bad_request(NO_CHECK)),
        }
    }

    fn check_timeout(&self) -> Result<Duration> {
        let given = self.request.check_timeout_minutes.or(self.project.check_timeout_minutes);
        match given.unwrap_or(DEFAULT_CHECK_MINUTES) {
            minutes @ 1..=LONGEST_CHECK_MINUTES => Ok(Duration::from_mins(minutes.into())),
            minutes => bail!(Error::bad_request(format!(
                "a check cannot have {minutes} minutes; give it from 1 to {LONGEST_CHECK_MINUTES}"
            ))),
        }
    }

    /// Refuses a guess whose program is missing. `remedy` is what overrides the guess.
    fn usable(&self, Guess { command, from }: Guess, remedy: &str) -> Result<Sourced> {
        let program = command.split(' ').next().unwrap_or(command);
        if process::find_program(program, self.env, self.root).is_none() {
            bail!(Error::not_found(format!(
                "{from} calls for `{command}`, but {program} is not on PATH; install it, or use {remedy}"
            )));
        }
        Ok((command.into(), format!(" (from {from}; {remedy} changes it)")))
    }

    fn preparation(
        &self,
        check: &str,
        check_timeout: Duration,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Preparation>> {
        let step = |name: &str, command: &str, timeout, on_failure: String| Preparation {
            name: name.into(),
            command: command.into(),
            timeout,
            on_failure,
        };
        let mut steps = Vec::new();
        // The person's own checkout is set up already.
        let is_fresh = !self.request.in_place;
        if is_fresh && self.conventions.has_submodules {
            let failure = "The submodules could not be fetched; make `git submodule update --init` work without a prompt, then run again.";
            steps.push(step(
                "submodules",
                project::FETCH_SUBMODULES,
                project::SETUP_TIMEOUT,
                failure.into(),
            ));
        }
        let remedy = format!("`setup` in {}", project::FILE);
        let mut setups = match given(&None, &self.project.setup) {
            _ if !is_fresh => Vec::new(),
            Some(given) => vec![given],
            None => (self.conventions.setups.iter().map(|&guess| self.usable(guess, &remedy)))
                .collect::<Result<_>>()?,
        };
        setups.retain(|(command, _)| !command.is_empty());
        notes
            .extend(setups.iter().map(|(command, source)| format!("Set-up: `{command}`{source}.")));
        if !setups.is_empty() {
            let command = setups.into_iter().map(|setup| setup.0).collect::<Vec<_>>().join(" && ");
            let failure = format!(
                "The set-up `{command}` failed; fix it or change {remedy}, then run again."
            );
            steps.push(step(SET_UP, &command, project::SETUP_TIMEOUT, failure));
        }
        if !self.request.allow_red_base {
            let failure = format!(
                "`{check}` fails before any work is done; commit a fix and repeat your `canopy run` command, or pass --allow-red-base if that failure is the task."
            );
            steps.push(step(BASE_CHECK, check, check_timeout, failure));
        }
        Ok(steps)
    }

    fn permissions(&self, profiles: &[&Profile]) -> Vec<String> {
        let folder = if self.request.in_place { "your checkout" } else { "the worktree" };
        let mut notes = Vec::from_iter(profiles.iter().filter_map(|profile| {
            let label = &profile.label;
            if self.request.yolo && profile.has_yolo() {
                Some(format!("{label} runs with all approvals off (--yolo)."))
            } else if profile.has_no_narrower_grant() {
                Some(format!("{label} runs with all approvals off, having no narrower grant."))
            } else {
                let grant = "edits files and runs commands unasked";
                profile
                    .grants_permissions()
                    .then(|| format!("{label} trusts {folder}, and {grant}."))
            }
        }));
        notes.sort();
        notes.dedup();
        notes
    }
}

fn given(flag: &Option<String>, in_file: &Option<String>) -> Option<Sourced> {
    let from_flag = flag.as_ref().map(|value| (value.trim().into(), String::new()));
    let from_file = |value: &String| (value.trim().into(), format!(" (from {})", project::FILE));
    from_flag.or(in_file.as_ref().map(from_file))
}

fn names(team: &str) -> impl Iterator<Item = &str> {
    team.split(',').map(str::trim)
}

fn said(role: &str, team: &str, if_several: &str) -> String {
    match names(team).collect::<Vec<_>>().as_slice() {
        [only] => format!("{role}: {only}"),
        several => format!("{role}s, {if_several}: {}", several.join(", ")),
    }
}
