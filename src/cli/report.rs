//! `canopy report`: a node's verdict, from inside its process.

use anyhow::{Result, bail, ensure};
use canopy_protocol::Operation;
use canopy_protocol::graph::{CompleteNode, Finding, Judgement, ReportBlocker};
use canopy_protocol::takeover::NO_REPORT_WHILE_TAKEN_OVER;

use super::context::{Context, is_unreachable};
use crate::dispatch::CALLER_VARIABLE;
use crate::takeover::TAKEN_OVER_VARIABLE;

/// The same verdict twice is one report, so one that a restart cut off is sent again.
const TRIES: usize = 5;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Verdict {
    Pass,
    Fail,
    /// Stops the graph until a person has dealt with it
    Blocked,
}

pub fn send(
    context: &Context,
    verdict: Verdict,
    summary: String,
    output: Option<String>,
    findings: Vec<Finding>,
) -> Result<()> {
    if std::env::var_os(CALLER_VARIABLE).is_none() {
        ensure!(std::env::var_os(TAKEN_OVER_VARIABLE).is_none(), NO_REPORT_WHILE_TAKEN_OVER);
        bail!("only a graph's node can report, and this is not one; start one with `canopy run`");
    }
    let status = match verdict {
        Verdict::Pass => Judgement::Pass,
        Verdict::Fail => Judgement::Fail,
        Verdict::Blocked => {
            ensure!(!summary.trim().is_empty(), "say what is in the way, with --summary");
            return deliver(context, &ReportBlocker { description: summary, ..Default::default() });
        }
    };
    let output = output.map(Into::into);
    deliver(context, &CompleteNode { status, summary, output, findings, ..Default::default() })
}

/// The keeper holds the socket, so connecting waits for a daemon that is starting again.
fn deliver(context: &Context, report: &impl Operation) -> Result<()> {
    let attempt = || anyhow::Ok(context.connect()?.call(report).map(drop)?);
    for _ in 1..TRIES {
        match attempt() {
            Err(failure) if is_unreachable(&failure) => {}
            outcome => return outcome,
        }
    }
    attempt()
}
