//! Background agents and their runs, for a person.

use std::process::ExitCode;

use anyhow::Result;
use canopy_protocol::background::{AgentRun, AgentStatus, BackgroundAgent, RunResult};

use crate::cli::{EXIT_PAUSED, output};
use crate::id;
use crate::schedule::local;
use crate::wording::cut;

const SUMMARY_CHARS: usize = 80;

pub fn list(agents: &[BackgroundAgent]) -> Result<()> {
    if agents.is_empty() {
        output::note(
            "No background agents. Make one with `canopy agent add` or `canopy agent watch`.",
        );
        return Ok(());
    }
    let rows = agents.iter().map(|agent| {
        [
            id::short(&agent.id).into(),
            agent.name.clone(),
            agent.status.to_string(),
            agent.orders.trigger(),
            agent.next_at.map(local).unwrap_or_default(),
            agent.orders.worker(),
            agent.last.as_ref().map(|run| run.result.to_string()).unwrap_or_default(),
        ]
    });
    output::table(["id", "name", "status", "trigger", "next", "agent", "last"], rows)
}

pub fn show(agent: &BackgroundAgent) -> Result<()> {
    let BackgroundAgent { id, name, status, orders, .. } = agent;
    let mut trigger = orders.trigger();
    trigger.extend(orders.at.map(|at| format!(", at {}", local(at))));
    if let Some(watch) = &orders.watch {
        trigger.extend(watch.events.iter().map(|event| format!(", {event}")));
        trigger.extend(watch.recursive.then_some(", with the folders inside"));
        trigger
            .extend(watch.debounce_seconds.map(|seconds| format!(", after {seconds} s of quiet")));
        trigger.extend(watch.queue_changes.then_some(", also for changes during a run"));
    }
    let mut worker = orders.worker();
    worker.extend(
        orders.session.is_none().then(|| format!(", for up to {} min", orders.timeout_minutes)),
    );
    worker.extend(agent.yolo.then_some(", with approvals off"));
    let last = |run: &AgentRun| format!("{} {}: {}", local(run.fired_at), run.result, brief(run));
    let facts = [
        ("Trigger", Some(trigger)),
        ("Problem", agent.warnings.first().cloned()),
        ("Next", agent.next_at.map(local)),
        ("Agent", Some(worker)),
        ("Folder", Some(agent.workdir.clone())),
        ("Last run", agent.last.as_ref().map(last)),
        ("Spent", agent.spend.usage()),
    ];
    output::line(&format!("{name} ({}): {status}", id::short(id)))?;
    for (label, text) in facts {
        text.map(|text| output::line(&format!("{label}: {}", text.trim_end_matches(": "))))
            .transpose()?;
    }
    output::line(&format!("\n{}", orders.prompt))
}

pub fn runs(runs: &[AgentRun]) -> Result<()> {
    let rows = runs.iter().map(|run| {
        let run_id = run.run_id.as_deref().map(id::short).unwrap_or_default().into();
        let spent = run.spend.usage().unwrap_or_default();
        [local(run.fired_at), run.cause(), run.result.to_string(), run_id, spent, brief(run)]
    });
    output::table(["time", "cause", "result", "run", "spent", "summary"], rows)
}

fn brief(run: &AgentRun) -> String {
    let mut text = cut(run.headline(), SUMMARY_CHARS);
    text.extend((run.passed_over > 0).then(|| format!(" ({} passed over)", run.passed_over)));
    text.trim_start().into()
}

/// When it runs next, in a sentence.
pub fn outlook(agent: &BackgroundAgent) -> String {
    let name = &agent.name;
    match (agent.next_at, &agent.orders.watch) {
        _ if !agent.enabled => format!("`{name}` is disabled."),
        (_, Some(watch)) => {
            let whole = std::path::Path::new(&agent.workdir).join(&watch.path);
            let path = if watch.path.starts_with('~') { watch.path.as_ref() } else { &*whole };
            format!("`{name}` watches {}.", path.components().as_path().display())
        }
        (Some(at), _) => format!("`{name}` runs at {}.", local(at)),
        _ if agent.status == AgentStatus::Idle && agent.last.is_none() => {
            format!("`{name}` runs now.")
        }
        _ => format!("`{name}` has had its time; `canopy agent edit --at` gives it another."),
    }
}

pub fn result(name: &str, run: &AgentRun) -> Result<ExitCode> {
    let summary = &run.summary;
    let (said, code) = match run.result {
        RunResult::Running => {
            let quoted = shlex::try_quote(name)?;
            let advice = format!("`{name}` is running; see `canopy agent logs {quoted}`.");
            return output::advice(&advice).map(|()| ExitCode::SUCCESS);
        }
        RunResult::Passed => return output::line(summary).map(|()| ExitCode::SUCCESS),
        RunResult::Sent => {
            return output::line(&format!("The prompt is {summary}.")).map(|()| ExitCode::SUCCESS);
        }
        RunResult::Failed => (format!("failed: {summary}"), ExitCode::FAILURE),
        RunResult::Blocked => (format!("is blocked: {summary}"), EXIT_PAUSED.into()),
        RunResult::Stopped => ("was stopped".into(), EXIT_PAUSED.into()),
    };
    output::note(&format!("canopy: `{name}` {said}"));
    Ok(code)
}
