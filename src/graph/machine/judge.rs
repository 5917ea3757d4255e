//! What the end of a run means. Only a verdict, or a check's own condition, passes a node.

use std::time::Duration;

use canopy_protocol::graph::RunStatus;
use serde_json::{Value, json};

use super::{Ending, Exit, Finish, Killed, Limits, Outcome, Printed, Run, Tries, Verdict};
use crate::graph::shape::{Agent, Check, Node, Success};

const LONGEST_BACKOFF: Duration = Duration::from_hours(24);

/// What follows a run.
pub(super) enum Then {
    Route,
    Remind,
    /// The conversation could not be resumed.
    StartCold,
    Retry(Duration),
    Halt(Outcome),
}

pub(super) fn judge(
    node: &Node,
    run: &Run,
    tries: &Tries,
    limits: Limits,
    ending: &Ending,
) -> (Finish, Then) {
    if let Some(verdict) = &run.verdict {
        return reported(verdict, run.killed.is_some());
    }
    if ending.committed {
        let commit = ending.snapshot.as_ref().map(|snapshot| snapshot.head.as_str());
        let summary = format!("committed {:.7}", commit.unwrap_or_default());
        let output = json!({"kind": "commit", "commit": commit, "passed": true});
        return (finish(RunStatus::Pass, summary, output), Then::Route);
    }
    let routed = |status, summary: &str, output| (finish(status, summary, output), Then::Route);
    match (&ending.exit, run.killed, node) {
        (_, Some(Killed::ByAlarm), _) => {
            let status =
                if matches!(node, Node::Agent(_)) { RunStatus::Error } else { RunStatus::Fail };
            let Printed { stdout, stderr, .. } = &ending.printed;
            let output =
                json!({"error": "timed out", "stdout": stdout, "stderr": stderr, "passed": false});
            routed(status, &format!("timed out after {:?}", node.timeout()), output)
        }
        (_, Some(Killed::ByPause), _) => interrupted("ended by a pause"),
        (Exit::Lost, ..) => interrupted("its process was lost"),
        (Exit::NothingToCommit, ..) => {
            let summary = "nothing to commit: no file has changed";
            routed(RunStatus::Fail, summary, json!({"kind": "commit", "error": summary}))
        }
        (Exit::NotStarted(cause), _, Node::Agent(agent)) => crashed(agent, tries, limits, cause),
        (Exit::NotStarted(cause), ..) => routed(RunStatus::Error, cause, json!({"error": cause})),
        (Exit::Unstartable(cause), ..) => {
            let output = json!({"error": cause, "failure_kind": "spawn_permanent"});
            routed(RunStatus::Error, cause, output)
        }
        (Exit::Code(code), _, Node::Agent(agent)) => {
            silent(agent, run, tries, limits, *code, ending)
        }
        (Exit::Code(code), _, Node::Check(check)) => {
            (checked(check, *code, &ending.printed), Then::Route)
        }
        (Exit::Code(code), ..) => {
            let summary = with_last_line(format!("git commit exited with {code}"), &ending.printed);
            (command_result("commit", false, summary, *code, &ending.printed), Then::Route)
        }
    }
}

fn reported(verdict: &Verdict, killed: bool) -> (Finish, Then) {
    let (status, summary, reported) = match verdict {
        Verdict::Pass { summary, output } => (RunStatus::Pass, summary, output),
        Verdict::Fail { summary, output } => (RunStatus::Fail, summary, output),
        Verdict::Blocked { description } => {
            let finish = finish(RunStatus::Fail, description, json!({"blocker": description}));
            return (finish, Then::Halt(Outcome::Blocked(description.clone())));
        }
    };
    let output = json!({
        "status": status,
        "summary": summary,
        "reported_output": reported,
        "ended_after_verdict": if killed { "terminated" } else { "exited" },
    });
    (finish(status, summary, output), Then::Route)
}

fn interrupted(summary: &str) -> (Finish, Then) {
    let finish = finish(RunStatus::Interrupted, summary, json!({"error": summary}));
    (finish, Then::Halt(Outcome::Interrupted))
}

/// An agent left by itself, with no verdict.
fn silent(
    agent: &Agent,
    run: &Run,
    tries: &Tries,
    limits: Limits,
    code: i32,
    ending: &Ending,
) -> (Finish, Then) {
    let printed = &ending.printed;
    if code == 0 && (tries.reminded || !printed.stdout.trim().is_empty()) {
        let (status, kind, then) = match (tries.reminded, agent.require_report) {
            (false, _) => (RunStatus::Error, "unreported", Then::Remind),
            (true, false) => (RunStatus::Error, "unreported", Then::Route),
            (true, true) => (RunStatus::Fail, "no_report", Then::Route),
        };
        let output = json!({"unreported": true, "failure_kind": kind, "stdout": printed.stdout});
        return (finish(status, "exited without a report", output), then);
    }
    let cause = with_last_line(format!("exited with {code} and no report"), printed);
    let quick = agent.infra_crash_max_seconds.unwrap_or(limits.infra_crash_max_seconds);
    if run.resumed && code != 0 && ending.lasted <= Duration::from_secs(quick.into()) {
        let output = json!({"error": cause, "failure_kind": "resume_failed"});
        return (finish(RunStatus::Error, cause, output), Then::StartCold);
    }
    crashed(agent, tries, limits, &cause)
}

fn crashed(agent: &Agent, tries: &Tries, limits: Limits, cause: &str) -> (Finish, Then) {
    let limit = agent.infra_retry_limit.unwrap_or(limits.infra_retries);
    let mut output = json!({"error": cause, "infra_crash": true, "infra_attempt": tries.infra});
    if limit == 0 {
        output["infra_retry_skipped"] = true.into();
    }
    if tries.infra >= limit {
        return (finish(RunStatus::Error, cause, output), Then::Route);
    }
    let base = agent.infra_backoff_seconds.unwrap_or(limits.infra_backoff_seconds);
    let seconds = u64::from(base).saturating_mul(2u64.saturating_pow(tries.infra));
    let delay = Duration::from_secs(seconds).min(LONGEST_BACKOFF);
    let summary = format!("{cause}; trying again in {delay:?}");
    (finish(RunStatus::Error, summary, output), Then::Retry(delay))
}

fn checked(check: &Check, code: i32, printed: &Printed) -> Finish {
    let fault = match (&check.success_condition, printed.has_needle) {
        (Success::NotContains(_), Some(false)) => None,
        (Success::NotContains(text), Some(true)) => Some(format!("printed `{text}`")),
        (Success::NotContains(text), None) => {
            Some(format!("printed too much to rule out `{text}`"))
        }
        _ if code != 0 => Some(with_last_line(format!("exited with {code}"), printed)),
        (Success::ExitZero, _) | (Success::ExitZeroAndContains(_), Some(true)) => None,
        (Success::ExitZeroAndContains(text), Some(false)) => {
            Some(format!("did not print `{text}`"))
        }
        (Success::ExitZeroAndContains(text), None) => {
            Some(format!("printed too much to find `{text}` in it"))
        }
    };
    let passed = fault.is_none();
    let summary = fault.unwrap_or_else(|| format!("exited with {code}"));
    let mut finish = command_result("check", passed, summary, code, printed);
    finish.output["command"] = check.command.render(|marker| format!("{{{{{marker}}}}}")).into();
    finish
}

fn command_result(
    kind: &str,
    passed: bool,
    summary: String,
    code: i32,
    printed: &Printed,
) -> Finish {
    let Printed { stdout, stderr, .. } = printed;
    let output = json!({
        "kind": kind, "exit_code": code, "stdout": stdout, "stderr": stderr, "passed": passed,
    });
    finish(if passed { RunStatus::Pass } else { RunStatus::Fail }, summary, output)
}

pub(super) fn commit_violation(before: &str, after: &str, commits: &[String]) -> Finish {
    let summary = format!("moved HEAD from {before:.7} to {after:.7} without commit rights");
    let output = json!({
        "error": summary,
        "failure_kind": "commit_rights",
        "head_before": before,
        "head_after": after,
        "commits": commits,
    });
    finish(RunStatus::Fail, summary, output)
}

/// Adds the program's own last word, which is most often the cause.
fn with_last_line(summary: String, printed: &Printed) -> String {
    let sources = printed.error.iter().chain([&printed.stderr, &printed.stdout]);
    match sources.filter_map(|text| text.trim().lines().next_back()).next() {
        Some(line) => format!("{summary}: {:.300}", line.trim()),
        None => summary,
    }
}

fn finish(status: RunStatus, summary: impl Into<String>, output: Value) -> Finish {
    Finish { status, summary: summary.into(), output }
}
