//! One run, for a person: what it was told, what it did, and how it ended.

use anstream::adapter::strip_str;
use anyhow::{Context as _, Result};
use canopy_protocol::graph::{GetRun, GetTranscript, ListRuns, RunDetail, TranscriptEntry};
use serde_json::json;

use super::{info, nearest};
use crate::cli::{Context, output};
use crate::graph::report::in_full;
use crate::id;
use crate::schedule::local;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List a graph's runs with what each spent, the newest last
    Runs {
        graph: String,
        /// Only this spec's runs
        #[arg(long)]
        spec: Option<String>,
        /// Only this node's runs
        #[arg(long)]
        node: Option<String>,
        /// How many of the latest to list
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a run's prompt, what it said and did, its verdict and its cost
    Transcript {
        /// A run's id or the start of one, as `graph runs` lists them
        run: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let mut connection = context.connect()?;
    match command {
        Command::Runs { graph, spec: spec_id, node: node_id, limit, json } => {
            let (graph_id, mut runs) = (nearest(context, graph), Vec::new());
            let mut page = ListRuns { graph_id, spec_id, node_id, ..ListRuns::default() };
            while runs.len() < limit {
                page.limit = Some((limit - runs.len()).try_into().unwrap_or(u32::MAX));
                page.offset = Some(runs.len().try_into().context("there are too many runs")?);
                match connection.call(&page)?.runs {
                    more if more.is_empty() => break,
                    more => runs.extend(more),
                }
            }
            runs.reverse();
            if json {
                return output::json(&runs);
            }
            info::print_runs(&runs, &super::get(context, page.graph_id)?.state.specs)
        }
        Command::Transcript { run: run_id, json } => {
            let detail = connection.call(&GetRun { run_id })?;
            let entries =
                connection.call(&GetTranscript { run_id: detail.run.id.clone() })?.entries;
            if json {
                let mut whole = json!(detail);
                whole["transcript"] = json!(entries);
                return output::json(&whole);
            }
            output::line(
                strip_str(&as_text(&detail, &entries)).to_string().replace('\t', "    ").trim_end(),
            )
        }
    }
}

fn as_text(detail: &RunDetail, entries: &[TranscriptEntry]) -> String {
    let RunDetail { run, prompt, findings, .. } = detail;
    let agent = run.agent().map(|agent| format!(" with {agent}")).unwrap_or_default();
    let (id, started) = (id::short(&run.id), local(run.started_at));
    let mut text = format!("{}{agent}, visit {}, run {id}, {started}\n", run.name(), run.iteration);
    let title = if run.platform.is_some() { "Prompt" } else { "Command" };
    text.extend(prompt.iter().map(|it| format!("\n── {title} ──\n{}\n", it.trim_end())));
    text.extend((!entries.is_empty()).then_some("\n── Transcript ──\n"));
    let mut last_call = "";
    for entry in entries {
        if !text.ends_with('\n') && !matches!(entry, TranscriptEntry::Output { .. }) {
            text.push('\n');
        }
        match entry {
            TranscriptEntry::Output { text: printed } => text += printed,
            TranscriptEntry::Text { text: said } => text += &format!("{}\n", said.trim_end()),
            TranscriptEntry::Error { text: error } => text += &format!("error: {error}\n"),
            TranscriptEntry::Tool { name, detail, call } => {
                text += format!("▸ {name} {detail}").trim_end();
                last_call = call;
            }
            TranscriptEntry::Outcome { call, failed, text: result } => {
                // Calls that run side by side end in any order.
                let own = (call != last_call).then(|| {
                    entries.iter().find_map(|it| match it {
                        TranscriptEntry::Tool { name, detail, call: id } if id == call => {
                            Some(format!("{name} {detail}\n"))
                        }
                        _ => None,
                    })
                });
                let result = own.flatten().unwrap_or_default() + result;
                let mark = if *failed { '✗' } else { '✓' };
                text += format!("  {mark} {}", result.replace('\n', "\n    ")).trim_end();
            }
        }
    }
    let halt =
        run.halt.filter(|it| it.as_str() != run.status.as_str()).map(|it| format!(" ({it})"));
    let summary = run.summary.as_ref().filter(|it| !it.is_empty()).map(|it| format!(": {it}"));
    let (halt, summary) = (halt.unwrap_or_default(), summary.unwrap_or_default());
    text = format!("{}\n\n── Verdict ──\n{}{halt}{summary}\n", text.trim_end(), run.status);
    text.extend(findings.iter().map(|finding| format!("- {finding}\n")));
    text.extend(run.ended_at.map(|_| format!("Spent: {}\n", in_full(&run.spend))));
    text
}
