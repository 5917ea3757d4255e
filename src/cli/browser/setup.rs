//! `canopy browser setup`. It starts neither the daemon nor a browser.

use anyhow::{Result, ensure};

use super::skill;
use crate::browser::{Options, find_chromium};
use crate::cli::owner::refuse_agents;
use crate::cli::{Context, mcp, output};
use crate::config::Settings;
use crate::harness::{Harnesses, Profile};
use crate::home::HOME_VARIABLE;
use crate::process::{self, Environment};
use crate::upkeep::binary;

#[derive(clap::Args)]
pub struct Setup {
    /// Replace a skill that you have edited, and keep yours as SKILL.md.bak
    #[arg(long)]
    replace_skill: bool,
    /// Only print the skill, for another agent or machine
    #[arg(long, conflicts_with = "replace_skill")]
    print_skill: bool,
}

pub fn run(context: &Context, Setup { replace_skill, print_skill }: Setup) -> Result<()> {
    if print_skill {
        return output::raw(skill::TEXT.as_bytes());
    }
    refuse_agents("change an agent CLI's settings")?;
    let (settings, env) = (context.config()?.current(), process::own_environment());
    let browser = which_browser(&settings, &env).unwrap_or_else(|fault| format!("{fault:#}"));
    output::line(&format!("Browser: {browser}"))?;

    let (harnesses, mut failures) = (Harnesses::load(&settings.clis)?, Vec::new());
    let installed = Vec::from_iter(harnesses.iter().filter(|profile| profile.installed(&env)));
    if installed.is_empty() {
        output::line("No agent CLI is on PATH; run this again once one is installed.")?;
    }
    for profile in installed {
        for (part, outcome) in equip(context, profile, &env, replace_skill) {
            match outcome {
                Ok(what) => output::line(&format!("{}, {part}: {what}", profile.label))?,
                Err(cause) => failures.push(format!("{}, {part}: {cause:#}", profile.label)),
            }
        }
    }
    for line in [
        "",
        "Any other agent gets the tools from an MCP server with this command:",
        &format!("  {}", server_command(context)?),
        "and the skill from `canopy browser setup --print-skill`.",
        "",
        "To let agents work in your everyday browser, with its logins, run `canopy browser pair`.",
    ] {
        output::line(line)?;
    }
    ensure!(failures.is_empty(), "{}", failures.join("\ncanopy: "));
    Ok(())
}

/// The one that agents get while no extension is connected. Having none is no failure.
pub fn which_browser(settings: &Settings, env: &Environment) -> Result<String> {
    let options = Options::read(env, settings)?;
    if options.cdp_url.is_some() {
        // The address may hold a credential.
        return Ok("the one at browser.cdp_url or CANOPY_CDP_URL, which was not tried".into());
    }
    match find_chromium(&options, env) {
        Ok(program) => Ok(format!("{}, started on first use", program.display())),
        Err(_) if options.binary.is_none() => Ok(format!(
            "no Chromium or Chrome is on PATH; for agents to have one, {}, or set browser.binary",
            match cfg!(target_os = "macos") {
                true => "install Google Chrome",
                false => "install your system's `chromium` package",
            }
        )),
        Err(fault) => Err(fault),
    }
}

/// Does each step that the profile has a place for.
fn equip(
    context: &Context,
    profile: &Profile,
    env: &Environment,
    replace_skill: bool,
) -> impl Iterator<Item = (&'static str, Result<String>)> {
    let tools =
        profile.mcp_settings.as_ref().map(|_| ("tools", mcp::install(context, profile, env)));
    let skill = profile.skills.as_ref().map(|skills| {
        ("skill", skills.folder(env).and_then(|folder| skill::install(&folder, replace_skill)))
    });
    tools.into_iter().chain(skill)
}

fn server_command(context: &Context) -> Result<String> {
    let home = mcp::unusual_home(context).map(|home| format!("{HOME_VARIABLE}={}", home.display()));
    let program = binary::lasting_path(&context.home)?.display().to_string();
    let variable = home.iter().flat_map(|home| ["env", home]);
    Ok(shlex::try_join(variable.chain([program.as_str(), "stdio"]))?)
}
