//! What a graph has done, for the morning after: gathered here, and worded by `markdown`.

mod agents;
mod markdown;
mod screenshots;

use std::collections::HashMap;

use anyhow::Result;
use canopy_protocol::graph::{
    Graph, GraphStatus, LogKind, Report, ReportedSpec, SpecStatus, SpecSummary, Stage,
};
use canopy_protocol::shelf::ShelfItem;
use jiff::Timestamp;
use rusqlite::Connection;

pub use self::markdown::{as_progress, in_full, markdown};
pub use self::screenshots::screenshots;
use super::store::parked::{self, Work};
use super::store::{log, runs, spend, view};
use crate::backlog::{after, spec};
use crate::id;
use crate::redact::redact;
use crate::wording::listed;

/// `wanted` is an id, a name or an id's prefix. `shelved` is what runs have put on the shelf.
pub fn gather(db: &Connection, wanted: &str, shelved: Vec<ShelfItem>) -> Result<Report> {
    let Graph { id, document, state, .. } = view::graph(db, wanted)?;
    let (of_agents, launches) = (runs::of_agents(db, &id)?, spend::launches(db, &id)?);
    let mut report = Report {
        name: document.name,
        status: state.status,
        blocked: state.blocked,
        blocker: state.blocker,
        waiting: state.waiting,
        branch: state.branch,
        fate: None,
        launches: launches.len() as u32,
        wall_seconds: wall_seconds(launches, state.status),
        spend: state.spend,
        budget: state.budget,
        launch_spend: state.launch_spend,
        landed: Vec::new(),
        parked: Vec::new(),
        skipped: Vec::new(),
        remaining: Vec::new(),
        reopened: Vec::new(),
        limits: agents::limits(&of_agents, &log::payloads(db, &id, LogKind::LimitHit)?),
        agents: agents::spending(&of_agents),
        graph_id: id.clone(),
    };
    let mut histories = histories(db, &id)?;
    for (spec_id, taken) in screenshots(db, shelved, Some(&id))? {
        histories.entry(spec_id).or_default().screenshots = taken;
    }
    let mut landings = HashMap::<_, Vec<_>>::new();
    for (spec_id, commit) in parked::landings(db, &id, report.branch.as_deref())? {
        landings.entry(spec_id).or_default().push(commit);
    }
    let held = state.lanes.into_iter().filter(|lane| lane.stage == Stage::TakenOver);
    let held = Vec::from_iter(held.filter_map(|lane| lane.spec_id));
    for summary in state.specs {
        let SpecSummary { id: spec_id, code, name, status, commit, blocker, spend, .. } = summary;
        let history = histories.remove(&spec_id).unwrap_or_default();
        let mut spec = ReportedSpec { id: spec_id, code, name, spend, ..history };
        let graph = id::short(&id);
        let handle = spec.code.clone().unwrap_or_else(|| id::short(&spec.id).into());
        let mut earlier_commits = landings.remove(&spec.id).unwrap_or_default();
        let last = earlier_commits.pop();
        if status != SpecStatus::Completed && last.is_some() {
            report.reopened.push(ReportedSpec {
                id: spec.id.clone(),
                code: spec.code.clone(),
                name: spec.name.clone(),
                commit: last.clone(),
                earlier_commits: earlier_commits.clone(),
                why: Some("It was taken up again after this commit.".into()),
                ..ReportedSpec::default()
            });
        }
        match status {
            SpecStatus::Completed => report.landed.push(ReportedSpec {
                commit: last.or(commit),
                earlier_commits,
                ..spec
            }),
            _ if held.contains(&spec.id) => {
                let why = Some(format!(
                    "It is taken over, and waits until it is handed back with pass, fail or retry: \
                     `canopy graph hand-back {graph} retry --spec {handle}`"
                ));
                report.remaining.push(ReportedSpec { why, findings: Vec::new(), ..spec });
            }
            SpecStatus::Failed if summary.parked => {
                if let Some(Work::Saved { reference, .. }) = parked::work_of(db, &id, &spec.id)? {
                    spec.work = Some(reference);
                }
                spec.retry = Some(format!("canopy graph retry {graph} {handle} --hint \"…\""));
                report.parked.push(ReportedSpec { why: blocker, ..spec });
            }
            SpecStatus::Failed => {
                let why = blocker.map(|why| format!("It failed, because {why}"));
                report.remaining.push(ReportedSpec { why, ..spec });
            }
            SpecStatus::Skipped => {
                let why = spec::get(db, &spec.id)?.reason.as_deref().map(redact);
                report.skipped.push(ReportedSpec { why, findings: Vec::new(), ..spec });
            }
            SpecStatus::Pending | SpecStatus::Running | SpecStatus::Interrupted => {
                let why = standing(db, &spec.id, status)?;
                report.remaining.push(ReportedSpec { why, findings: Vec::new(), ..spec });
            }
        }
    }
    Ok(report)
}

fn wall_seconds(mut launches: Vec<(Timestamp, Timestamp)>, status: GraphStatus) -> f64 {
    if let Some((_, end)) = launches.last_mut().filter(|_| status == GraphStatus::Running) {
        *end = Timestamp::now();
    }
    let lengths = launches.iter().map(|(start, end)| end.duration_since(*start).as_secs_f64());
    lengths.fold(0.0, |sum, length| sum + length.max(0.0))
}

/// By the id of a spec, its findings and what stood in the way of its landing.
fn histories(db: &Connection, graph_id: &str) -> Result<HashMap<String, ReportedSpec>> {
    let mut specs = HashMap::<_, ReportedSpec>::new();
    for (spec_id, node, found) in runs::last_findings(db, graph_id)? {
        let lines = found.iter().map(|finding| redact(&format!("{node}, {finding}")));
        specs.entry(spec_id).or_default().findings.extend(lines);
    }
    for sent_back in log::payloads(db, graph_id, LogKind::SpecSentBack)? {
        let spec = specs.entry(sent_back.spec_id.unwrap_or_default()).or_default();
        spec.conflicts += u32::from(sent_back.fields["cause"] == "conflict");
        spec.failed_rechecks += u32::from(sent_back.fields["cause"] == "check");
        let paths = sent_back.fields["paths"].as_array().into_iter().flatten();
        spec.conflicted_files.extend(paths.filter_map(|path| path.as_str().map(String::from)));
        spec.conflicted_files.sort();
        spec.conflicted_files.dedup();
    }
    Ok(specs)
}

/// Why an unfinished spec is not merely next in line.
fn standing(db: &Connection, spec_id: &str, status: SpecStatus) -> Result<Option<String>> {
    if status != SpecStatus::Pending {
        return Ok(Some("It has been started.".into()));
    }
    let unmet = after::earlier(db, spec_id)?.into_iter().filter(|it| !it.status.is_done());
    let unmet = Vec::from_iter(unmet.map(|it| format!("\"{}\"", it.name)));
    Ok((!unmet.is_empty()).then(|| format!("It waits for {}.", listed(&unmet))))
}
