//! `canopy graph autorun` and `canopy graph preflight`

use std::process::ExitCode;

use anyhow::{Result, ensure};
use canopy_protocol::preflight::{Preflight, PreflightGraph};
use canopy_protocol::trigger::{ScheduleAutorun, ScheduleContinue};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::nearest;
use crate::cli::{Context, output};
use crate::schedule;

/// A time that is further back than this is a slip, and must not start a run at once.
const JUST_PAST: SignedDuration = SignedDuration::from_mins(1);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Have a failed graph go on, or a draft start, at a later time
    Autorun(Autorun),
    /// Check a graph and try each of its agents; exit 1 if a run would be stopped
    Preflight {
        graph: String,
        /// How many seconds each agent has, from 5 to 120 [default: 30]
        #[arg(long, alias = "timeout-seconds", value_name = "SECS")]
        timeout: Option<u32>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("when").required(true))]
pub struct Autorun {
    graph: String,
    /// Such as 2am, 14:30, "tomorrow 9:00", "in 2h" or an RFC 3339 time
    #[arg(long, group = "when", value_name = "TIME")]
    at: Option<String>,
    /// An agent's usage-limit message, from which the time is read
    #[arg(long, group = "when", value_name = "TEXT", allow_hyphen_values = true)]
    quota_reset_message: Option<String>,
    /// Drop what was scheduled
    #[arg(long, group = "when")]
    cancel: bool,
    /// With --at: have a paused or blocked graph go on
    #[arg(long = "continue", conflicts_with_all = ["quota_reset_message", "cancel"])]
    continues: bool,
}

pub fn run(context: &Context, command: Command) -> Result<ExitCode> {
    match command {
        Command::Autorun(request) => autorun(context, request).map(|()| ExitCode::SUCCESS),
        Command::Preflight { graph, timeout, json } => {
            let request =
                PreflightGraph { graph_id: nearest(context, graph), timeout_seconds: timeout };
            let preflight = context.connect()?.call(&request)?;
            if json {
                output::json(&preflight)?
            } else {
                print(&preflight)?
            }
            Ok(if preflight.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
        }
    }
}

fn autorun(context: &Context, request: Autorun) -> Result<()> {
    let Autorun { graph, at, quota_reset_message, cancel, continues } = request;
    let at = at.as_deref().map(to_come).transpose()?.map(|at| at.to_string());
    let graph_id = Some(nearest(context, graph));
    let mut connection = context.connect()?;
    let mut messages = Vec::new();
    if !continues {
        let (graph_id, at) = (graph_id.clone(), at.clone());
        messages.push(connection.call(&ScheduleAutorun { graph_id, at, quota_reset_message })?);
    }
    if continues || cancel {
        messages.push(connection.call(&ScheduleContinue { graph_id, at, action: None })?);
    }
    if !messages.iter().any(|reply| reply.changed) {
        return output::line("Nothing was scheduled.");
    }
    messages.iter().filter(|it| it.changed).try_for_each(|it| output::line(&it.message))
}

/// Read here, since the person's time zone may not be the daemon's.
pub fn to_come(typed: &str) -> Result<Timestamp> {
    let now = ZonedDateTime::now();
    let time = schedule::moment(typed, &now)?;
    let shown = schedule::local(time);
    ensure!(time > now.timestamp() - JUST_PAST, "{shown} has passed; give a later time, or `now`");
    Ok(time)
}

fn print(preflight: &Preflight) -> Result<()> {
    let Preflight { ok, problems, warnings, probes } = preflight;
    let rows = probes.iter().map(|probe| {
        let (outcome, time) = (probe.outcome.to_string(), format!("{:.1}s", probe.seconds));
        [probe.label(), outcome, time, probe.used_by.join(", "), probe.detail.clone()]
    });
    if !probes.is_empty() {
        output::table(["agent", "result", "time", "used by", "detail"], rows)?;
        output::line("")?;
    }
    problems.iter().try_for_each(|problem| output::line(&format!("problem: {problem}")))?;
    warnings.iter().try_for_each(|warning| output::line(&format!("warning: {warning}")))?;
    output::line(if *ok { "Ready to run." } else { "Not ready to run." })
}
