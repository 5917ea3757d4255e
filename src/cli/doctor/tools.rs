//! The programs that Canopy runs: git and the agent CLIs.

use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use super::{Finding, Status};
use crate::config::{Settings, is_own};
use crate::harness::{Found, Harnesses};
use crate::process::{self, Environment};

/// The first with `rev-parse --end-of-options`.
const OLDEST_GIT: [u32; 2] = [2, 30];
const HARNESSES: &str = "harnesses";

pub async fn git(env: &Environment) -> Finding {
    let Some(git) = process::find_program("git", env, Path::new("/")) else {
        return Status::Fault
            .of("git", "it is not on PATH, and runs and worktrees need it; install it");
    };
    let version = Status::Fault.unless("git", git_version(&git, env).await);
    if version.status == Status::Ok
        && process::ask(&git, &["var", "GIT_COMMITTER_IDENT"], env).await.is_err()
    {
        return Status::Warning.of(
            "git",
            "it does not know who you are, so a run can commit only where a repository says so; \
             set user.name and user.email with `git config --global`",
        );
    }
    version
}

async fn git_version(git: &Path, env: &Environment) -> Result<String> {
    let said = process::ask(git, &["--version"], env).await;
    let said = said.with_context(|| format!("{} does not run; install it again", git.display()))?;
    let version = said.trim().trim_start_matches("git version ");
    let numbers = version.split('.').map_while(|number| number.parse::<u32>().ok());
    let [major, minor] = OLDEST_GIT;
    ensure!(numbers.ge(OLDEST_GIT), "it is {version:.40}; install {major}.{minor} or later");
    Ok(format!("{version} at {}", git.display()))
}

pub async fn harnesses(settings: &Settings, env: &Environment) -> Vec<Finding> {
    let harnesses = match Harnesses::load(&settings.clis) {
        Ok(harnesses) => harnesses,
        Err(fault) => return vec![Status::Fault.of(HARNESSES, format!("{fault:#}"))],
    };
    let mut found = harnesses.find(env).await;
    found.retain(|it| !it.is_namesake());
    let describe = |it: &Found| Status::Warning.unless(&it.profile.name, it.description());
    let mut findings: Vec<_> = found.iter().map(describe).collect();
    // Nobody has every built-in one, but whoever named a program expects it to be there.
    let named = settings.clis.iter().filter(|table| is_own(table) && table.contains_key("binary"));
    let named = named.filter_map(|table| harnesses.get(table.get("name")?.as_str()?).ok());
    findings.extend(named.filter_map(|profile| {
        let missing = profile.program(env, Path::new("/")).err()?;
        Some(Status::Warning.of(&profile.name, missing.to_string()))
    }));
    if found.is_empty() {
        findings.push(Status::Warning.of(HARNESSES, harnesses.none_found()));
    }
    findings
}
