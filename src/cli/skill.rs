//! `canopy skill`, which needs no daemon.

use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::context::current_folder;
use super::{Context, block_on, output};
use crate::skills::{Fetched, Library, Listed};
use crate::wording::{counted, cut};
use crate::{git, process};

const DESCRIPTION_CHARS: usize = 60;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the skills that a node of this project can name, and where each comes from
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a skill as a node's prompt gets it
    Show { name: String },
    /// Fetch the repositories of skills.sources into the cache
    Refresh,
}

pub fn run(context: &Context, command: Command) -> Result<ExitCode> {
    let here = current_folder()?;
    let checkout = git::checkout_holding(&here);
    let projects = [here.as_path(), checkout.unwrap_or(&here)];
    let (config, env) = (context.config()?, process::own_environment());
    let library = Library::new(&projects, &context.home, &config, &env);
    match command {
        Command::List { json } => list(&library, json)?,
        Command::Show { name } => output::line(block_on(library.sections(&[name]))?.trim())?,
        Command::Refresh => return refresh(context, &library),
    }
    Ok(ExitCode::SUCCESS)
}

fn list(library: &Library, json: bool) -> Result<()> {
    library.setting_fault.iter().for_each(|fault| output::note(&format!("canopy: {fault}")));
    for source in library.sources.iter().filter(|source| !source.is_cached()) {
        let label = &source.label;
        output::note(&format!("{label} has not been fetched; run `canopy skill refresh`."));
    }
    let skills = library.list();
    if json {
        return output::json(&skills);
    }
    if skills.is_empty() {
        output::note("No skills. Write one as .canopy/skills/NAME/SKILL.md.");
        return Ok(());
    }
    let rows = skills.into_iter().map(|Listed { skill, description, shadowed, fault }| {
        let about = match (fault, description.unwrap_or_default()) {
            _ if shadowed => "(unused: the one above is nearer)".into(),
            (Some(fault), _) => format!("(unusable: {fault})"),
            (None, text) => cut(&text, DESCRIPTION_CHARS),
        };
        [skill.name, skill.origin, about]
    });
    output::table(["name", "origin", "description"], rows)
}

fn refresh(context: &Context, library: &Library) -> Result<ExitCode> {
    if let Some(fault) = &library.setting_fault {
        bail!("{fault}");
    }
    ensure!(
        !library.sources.is_empty(),
        "there is no source to fetch; add a [[skills.sources]] table with a `url` to {}",
        context.home.config().display()
    );
    let mut code = ExitCode::SUCCESS;
    let outcomes = block_on(async { Ok(library.refresh().await) })?;
    for (source, outcome) in library.sources.iter().zip(outcomes) {
        match outcome {
            Ok(Fetched { commit, is_new }) => {
                let count = counted(source.skills().len(), "skill");
                let news = if is_new { "updated to" } else { "unchanged at" };
                output::line(&format!("{}: {count}, {news} {commit:.7}", source.label))?;
            }
            Err(failure) => {
                let kept = if source.is_cached() { "; its cached skills stay in use" } else { "" };
                output::note(&format!("canopy: {failure:#}{kept}"));
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}
