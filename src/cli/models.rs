//! `canopy models` and `canopy probe`

use std::process::ExitCode;

use anyhow::{Result, ensure};
use canopy_protocol::preflight::{ListModels, ProbeModel, ProbeOutcome, agent_label};
use canopy_protocol::session::GetCatalog;

use super::{Context, output};

#[derive(clap::Args)]
pub struct Models {
    /// Agent CLIs by name [default: each that is installed]
    #[arg(value_name = "CLI")]
    clis: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Probe {
    /// As cli or cli/model [default: each that is installed, with its default model]
    #[arg(value_name = "AGENT", value_delimiter = ',')]
    agents: Vec<String>,
    /// How many seconds each has, from 5 to 120 [default: 30]
    #[arg(long, value_name = "SECS")]
    timeout: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn list(context: &Context, Models { clis, json }: Models) -> Result<()> {
    let clis = or_installed(context, clis)?;
    let mut daemon = context.connect()?;
    let lists = clis.into_iter().map(|platform| daemon.call(&ListModels { platform }));
    let lists = lists.collect::<Result<Vec<_>, _>>()?;
    if json {
        return output::json(&lists);
    }
    for list in lists {
        let cli = &list.platform;
        match list.fault {
            Some(fault) => output::note(&format!("canopy: {cli} lists no models: {fault}")),
            None if list.models.is_empty() => {
                output::note(&format!("{cli} has no list of models; name any as {cli}/MODEL"));
            }
            None => {}
        }
        list.models.iter().try_for_each(|model| output::line(&agent_label(cli, Some(model))))?;
    }
    Ok(())
}

pub fn probe(context: &Context, Probe { agents, timeout, json }: Probe) -> Result<ExitCode> {
    let agents = or_installed(context, agents)?;
    let (mut daemon, mut probes) = (context.connect()?, Vec::new());
    for agent in &agents {
        let (platform, model) = agent.trim().split_once('/').unwrap_or((agent.trim(), ""));
        let model = (!model.is_empty()).then(|| model.into());
        let request = ProbeModel { platform: platform.into(), model, timeout_seconds: timeout };
        let probe = daemon.call(&request)?;
        if !json {
            let (agent, seconds, detail) = (probe.label(), probe.seconds, &probe.detail);
            output::line(&format!("{agent}: {} after {seconds:.1}s: {detail}", probe.outcome))?;
        }
        probes.push(probe);
    }
    if json {
        output::json(&probes)?;
    }
    let all_answer = probes.iter().all(|probe| probe.outcome == ProbeOutcome::Ok);
    Ok(if all_answer { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn or_installed(context: &Context, named: Vec<String>) -> Result<Vec<String>> {
    if !named.is_empty() {
        return Ok(named);
    }
    let installed = context.connect()?.call(&GetCatalog {})?.clis;
    ensure!(
        !installed.is_empty(),
        "no agent CLI is on PATH; `canopy doctor` names some to install"
    );
    Ok(installed.into_iter().map(|entry| entry.cli).collect())
}
