//! `canopy doctor`. Without `--restore` it changes nothing, starts no daemon and contacts no server.

mod daemon;
mod finding;
mod installation;
mod settings;
mod stored;
mod tools;

use std::process::ExitCode;

use anyhow::Result;

use super::{Context, block_on, output};
use crate::config::Config;
use crate::{process, wording};
use finding::{Finding, Status};

#[derive(clap::Args)]
pub struct Doctor {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Take the database back to its latest sound backup, and keep the present one aside
    #[arg(long, conflicts_with = "json")]
    restore: bool,
    /// With --restore, do not ask first
    #[arg(short, long, requires = "restore")]
    yes: bool,
}

pub fn run(context: &Context, Doctor { json, restore, yes }: Doctor) -> Result<ExitCode> {
    if restore {
        return super::restore::run(context, yes).map(|()| ExitCode::SUCCESS);
    }
    crate::data::outlive_size_limits()?;
    let findings = block_on(async { Ok(examine(context).await) })?;
    let count = |status| findings.iter().filter(|finding| finding.status == status).count();
    let (faults, warnings) = (count(Status::Fault), count(Status::Warning));
    if json {
        output::json(&findings)?;
    } else {
        let row = |it: Finding| [it.status.word().into(), it.part, it.detail];
        output::table(["status", "part", "detail"], findings.into_iter().map(row))?;
        output::note(&match (faults, warnings) {
            (0, 0) => "All is well.".into(),
            _ => format!(
                "{}, {}.",
                wording::counted(faults, "fault"),
                wording::counted(warnings, "warning")
            ),
        });
    }
    Ok(if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn examine(context: &Context) -> Vec<Finding> {
    let (home, env) = (&context.home, process::own_environment());
    let config = Config::new(home.config());
    // A file that does not parse is one of the rows.
    let _ = config.reload();
    let settings = config.current();
    let mut findings = vec![installation::binary(home), installation::home(home)];
    findings.extend(settings::file(&config));
    findings.extend(settings::appearance(home, &settings));
    let (daemon, advisories) = daemon::examine(context);
    findings.extend(daemon);
    findings.extend(stored::examine(home));
    findings.push(installation::service(home));
    findings.push(tools::git(&env).await);
    findings.extend(tools::harnesses(&settings, &env).await);
    findings
        .push(Status::Warning.unless("browser", super::browser::which_browser(&settings, &env)));
    findings.extend(settings::addresses(home, &settings).await);
    findings.extend(settings::registry_file(home));
    // The daemon's advisories say again some of what was found without it.
    for advisory in advisories {
        if !findings.iter().any(|it| it.part == advisory.part && it.status == advisory.status) {
            findings.push(advisory);
        }
    }
    findings
}
