//! `canopy setup`. Canopy works without it: each step is optional, and has a command of its own.

use anyhow::{Result, ensure};

use super::owner::refuse_agents;
use super::{Context, block_on, mcp, output, person, registry, service};
use crate::harness::{Harnesses, Profile};
use crate::process::{self, Environment};
use crate::upkeep::registry::Taken;
use crate::upkeep::service::{Definition, Installed, Manager};
use crate::wording;

#[derive(clap::Args)]
pub struct Setup {
    /// Take every step without asking
    #[arg(long)]
    yes: bool,
}

enum Step<'a> {
    Registry,
    Tools(&'a Profile),
    Service,
}

pub fn run(context: &Context, Setup { yes }: Setup) -> Result<()> {
    refuse_agents("set up Canopy")?;
    let (settings, env) = (context.config()?.current(), process::own_environment());
    let harnesses = Harnesses::load(&settings.clis)?;
    let mut steps = Vec::new();
    let (look, address) =
        (block_on(async { Ok(Taken::read(&context.home).await) })?.look, &settings.registry_url);
    if !address.is_empty() && !look.is_some_and(|look| look.was_at(address)) {
        steps.push(Step::Registry);
    }
    // A file that cannot be read is offered too, so that the step says what is wrong with it.
    let lacks_tools = |profile: &&Profile| {
        profile.mcp_settings.as_ref().is_some_and(|own| !own.is_installed(&env).unwrap_or(false))
    };
    steps
        .extend(block_on(show(&harnesses, &env))?.into_iter().filter(lacks_tools).map(Step::Tools));
    let service =
        Manager::OF_THIS_SYSTEM.installed(&Definition::of_this_program(&context.home, None)?)?;
    if matches!(service, Installed::No | Installed::ForAnotherProgram) {
        steps.push(Step::Service);
    }

    let commands: Vec<_> = steps.iter().map(|step| format!("`{}`", step.command())).collect();
    ensure!(
        yes || steps.is_empty() || person::terminal().input,
        "there is no terminal to ask in; pass --yes for every optional step, or pick from {}",
        commands.join(", ")
    );
    let mut failures = 0;
    for step in steps.iter().filter(|step| yes || output::confirm(&step.offer(), "--yes").is_ok()) {
        if let Err(cause) = step.take(context, &env) {
            output::note(&format!("canopy: `{}` failed: {cause:#}", step.command()));
            failures += 1;
        }
    }
    ensure!(
        failures == 0,
        "{} failed; Canopy works without",
        wording::counted(failures, "optional step")
    );
    output::note("Canopy is ready: `canopy` opens it, and `canopy doctor` checks it.");
    Ok(())
}

/// Gives those that work.
async fn show<'a>(harnesses: &'a Harnesses, env: &Environment) -> Result<Vec<&'a Profile>> {
    let mut found = harnesses.find(env).await;
    found.retain(|it| !it.is_namesake());
    if found.is_empty() {
        output::note(&format!("canopy: {}", harnesses.none_found()));
    }
    let mut working = Vec::new();
    for harness in found {
        let name = &harness.profile.name;
        match harness.description() {
            Ok(description) => output::line(&format!("{name}: {description}"))?,
            Err(fault) => {
                output::note(&format!("canopy: {name}: {fault}"));
                continue;
            }
        }
        let listed = harness.profile.list_models(env).await;
        if let Some(fault) = listed.fault {
            output::note(&format!("canopy: {name} lists no models: {fault}"));
        } else if !listed.models.is_empty() {
            output::line(&format!("{name}: models {}", wording::listed(&listed.models)))?;
        }
        working.push(harness.profile);
    }
    Ok(working)
}

impl Step<'_> {
    fn offer(&self) -> String {
        match self {
            Self::Registry => "take the harness profiles at registry.url".into(),
            Self::Tools(profile) => format!(
                "add Canopy's tools to the settings of {}, for when you start it outside Canopy",
                profile.label
            ),
            Self::Service => {
                "start Canopy at each login, so that schedules and graphs go on after a reboot"
                    .into()
            }
        }
    }

    fn command(&self) -> String {
        match self {
            Self::Registry => "canopy registry refresh".into(),
            Self::Tools(profile) => format!("canopy mcp install {}", profile.name),
            Self::Service => "canopy daemon install-service".into(),
        }
    }

    fn take(&self, context: &Context, env: &Environment) -> Result<()> {
        match self {
            Self::Registry => registry::refresh(context, Default::default()),
            Self::Tools(profile) => {
                output::line(&format!("{}: {}", profile.name, mcp::install(context, profile, env)?))
            }
            Self::Service => service::install(context, &Default::default()),
        }
    }
}
