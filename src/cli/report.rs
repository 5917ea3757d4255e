//! `canopy report`: a node's verdict, from inside its process.

use anyhow::{Result, bail, ensure};
use canopy_protocol::Operation;
use canopy_protocol::graph::{CompleteNode, Finding, Judgement, ReportBlocker};
use canopy_protocol::takeover::NO_REPORT_WHILE_TAKEN_OVER;

use super::context::{Context, is_unreachable};
use crate::dispatch::CALLER_VARIABLE;
use crate::keeper;
use crate::takeover::TAKEN_OVER_VARIABLE;

const RETRY_PAUSE: std::time::Duration = std::time::Duration::from_millis(200);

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
            let blocker = ReportBlocker { description: summary, ..Default::default() };
            return deliver(context, &blocker).map(drop);
        }
    };
    let output = output.map(Into::into);
    deliver(context, &CompleteNode { status, summary, output, findings, ..Default::default() })
        .map(drop)
}

/// For a request that counts once however often it is sent. It is, for as long as a daemon may come.
pub fn deliver<O: Operation>(context: &Context, request: &O) -> Result<O::Reply> {
    loop {
        match context.connect().and_then(|mut daemon| Ok(daemon.call(request)?)) {
            Err(failure)
                if is_unreachable(&failure) && keeper::standing(&context.home).is_some() =>
            {
                std::thread::sleep(RETRY_PAUSE);
            }
            outcome => return outcome,
        }
    }
}
