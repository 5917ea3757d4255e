//! What the end of a run means. Only a verdict, or a check's own condition, passes a node.

use std::time::Duration;

use canopy_protocol::graph::RunStatus;
use serde_json::json;

use super::seats::{KilledBy, Run, Seat, time_limit};
use super::{Ending, Exit, Finish, Limits, Printed, Report, Verdict, choose};
use crate::graph::shape::{Agent, Check, Node, Success};

const LONGEST_BACKOFF: Duration = Duration::from_hours(24);
const LONGEST_ANSWER: usize = 2000;
pub const QUORUM_MET: &str = "quorum met";

/// What follows a run.
pub enum Then {
    Done,
    Remind,
    /// The conversation could not be resumed.
    StartCold,
    Retry(Duration),
    /// Its agent cannot work for now, and the roster knows.
    StandAside,
    Interrupted,
    Block(String),
}

pub struct Case<'a> {
    pub node: &'a Node,
    pub seat: &'a Seat,
    pub run: &'a Run,
    pub limits: Limits,
    pub ending: &'a Ending,
}

impl Case<'_> {
    pub fn judge(&self) -> (Finish, Then) {
        let Self { node, run, ending, .. } = *self;
        let printed = &ending.printed;
        if let Some(verdict) = &run.verdict {
            return reported(verdict, run.killed.is_some());
        }
        if ending.committed {
            let commit = ending.snapshot.as_ref().map(|snapshot| snapshot.head.as_str());
            let summary = format!("committed {:.7}", commit.unwrap_or_default());
            let output = json!({"kind": "commit", "commit": commit, "passed": true});
            return (Finish::judged(RunStatus::Pass, summary, output), Then::Done);
        }
        match (run.killed, &ending.exit, &printed.trouble) {
            (Some(KilledBy::Quorum), ..) => (quorum_met(), Then::Done),
            (Some(KilledBy::Pause), ..) => interrupted("stopped on request"),
            (_, _, Some(trouble)) => {
                let (kind, at) = (trouble.kind, trouble.resets_at);
                let output = json!({"error": trouble.message, "failure_kind": "unavailable",
                                    "trouble": kind, "resets_at": at});
                (Finish::new(RunStatus::Error, &trouble.message, output), Then::StandAside)
            }
            (Some(KilledBy::Alarm), ..) => (self.timed_out(), Then::Done),
            (_, Exit::Lost, _) => interrupted("its process ended when Canopy stopped"),
            (_, Exit::NothingToCommit, _) => {
                let summary = "nothing to commit: no file has changed";
                let output = json!({"kind": "commit", "error": summary});
                (Finish::judged(RunStatus::Fail, summary, output), Then::Done)
            }
            (_, Exit::NotStarted(cause), _) if node.agent().is_some() => self.crashed(cause),
            (_, Exit::NotStarted(cause), _) => self.unjudged(cause, "spawn_failed"),
            (_, Exit::Unstartable(cause), _) => self.unjudged(cause, "spawn_permanent"),
            (_, Exit::Code(code), _) => self.exited(*code),
        }
    }

    fn exited(&self, code: i32) -> (Finish, Then) {
        let printed = &self.ending.printed;
        let finish = match (self.node, &printed.stalled) {
            (Node::Agent(_), Some(why)) => return self.crashed(why),
            // Another member is a better bet than the same one again.
            (_, Some(why)) => return self.unjudged(why, "stalled"),
            (Node::Agent(_), _) if self.limits.exit_is_verdict => left(code, printed),
            (Node::Agent(agent) | Node::Ensemble(_, agent), _) => return self.silent(agent, code),
            (Node::Check(check), _) => checked(check, code, printed),
            (Node::Router(router), _) if code == 0 => {
                choose::routed(router, &printed.answer, router.fallback.as_deref())
            }
            (Node::Gate(_), _) => {
                command_result("gate", code == 0, "as told".into(), code, printed)
            }
            (Node::Router(_), _) => {
                let cause = with_last_line(format!("exited with {code}"), printed);
                return self.unjudged(&cause, "crashed");
            }
            (Node::Commit(_), _) => {
                let summary = with_last_line(format!("git commit exited with {code}"), printed);
                command_result("commit", false, summary, code, printed)
            }
        };
        (finish, Then::Done)
    }

    fn unjudged(&self, cause: &str, kind: &str) -> (Finish, Then) {
        let is_router = matches!(self.node, Node::Router(_));
        let status = if is_router { RunStatus::Fail } else { RunStatus::Error };
        (Finish::new(status, cause, json!({"error": cause, "failure_kind": kind})), Then::Done)
    }

    fn timed_out(&self) -> Finish {
        let (limit, is_straggler) = time_limit(self.node, &self.seat.worker);
        let Printed { stdout, stderr, .. } = &self.ending.printed;
        let output =
            json!({"error": "timed out", "stdout": stdout, "stderr": stderr, "passed": false});
        let summary = format!("timed out after {limit:?}");
        match self.node {
            _ if is_straggler => Finish::new(RunStatus::Fail, summary + " as a straggler", output),
            Node::Agent(_) | Node::Ensemble(..) => Finish::new(RunStatus::Error, summary, output),
            Node::Router(_) => Finish::new(RunStatus::Fail, summary, output),
            _ => Finish::judged(RunStatus::Fail, summary, output),
        }
    }

    /// An agent left by itself, with no verdict.
    fn silent(&self, agent: &Agent, code: i32) -> (Finish, Then) {
        let Self { seat, run, limits, ending, .. } = *self;
        let printed = &ending.printed;
        if code == 0 && (seat.tries.reminded || !printed.stdout.trim().is_empty()) {
            let (status, kind, then) = match (seat.tries.reminded, agent.require_report) {
                (false, _) => (RunStatus::Error, "unreported", Then::Remind),
                (true, false) => (RunStatus::Error, "unreported", Then::Done),
                (true, true) => (RunStatus::Fail, "no_report", Then::Done),
            };
            let output =
                json!({"unreported": true, "failure_kind": kind, "stdout": printed.stdout});
            let judged = status == RunStatus::Fail && matches!(self.node, Node::Agent(_));
            return (
                Finish { judged, ..Finish::new(status, "exited without a report", output) },
                then,
            );
        }
        let cause = with_last_line(format!("exited with {code} and no report"), printed);
        let quick = seat.worker.infra_crash_max_seconds.unwrap_or(limits.infra_crash_max_seconds);
        if run.resumed && code != 0 && ending.lasted <= Duration::from_secs(quick.into()) {
            return (self.unjudged(&cause, "resume_failed").0, Then::StartCold);
        }
        self.crashed(&cause)
    }

    fn crashed(&self, cause: &str) -> (Finish, Then) {
        let (Seat { worker, tries, .. }, limits) = (self.seat, self.limits);
        let limit = worker.infra_retry_limit.unwrap_or(limits.infra_retries);
        let mut output = json!({"error": cause, "infra_crash": true, "infra_attempt": tries.infra});
        if limit == 0 {
            output["infra_retry_skipped"] = true.into();
        }
        if tries.infra >= limit {
            return (Finish::new(RunStatus::Error, cause, output), Then::Done);
        }
        let base = worker.infra_backoff_seconds.unwrap_or(limits.infra_backoff_seconds);
        let seconds = u64::from(base).saturating_mul(2u64.saturating_pow(tries.infra));
        let delay = Duration::from_secs(seconds).min(LONGEST_BACKOFF);
        let summary = format!("{cause}; trying again in {delay:?}");
        (Finish::new(RunStatus::Error, summary, output), Then::Retry(delay))
    }
}

fn reported(verdict: &Verdict, killed: bool) -> (Finish, Then) {
    let (status, Report { summary, output: reported, findings }) = match verdict {
        Verdict::Pass(report) => (RunStatus::Pass, report),
        Verdict::Fail(report) => (RunStatus::Fail, report),
        Verdict::Blocked { description } => {
            let finish = Finish::new(RunStatus::Fail, description, json!({"blocker": description}));
            return (finish, Then::Block(description.clone()));
        }
    };
    let mut output = json!({
        "status": status,
        "summary": summary,
        "reported_output": reported,
        "ended_after_verdict": if killed { "terminated" } else { "exited" },
    });
    if !findings.is_empty() {
        output["findings"] = json!(findings);
    }
    (Finish::judged(status, summary, output), Then::Done)
}

pub fn quorum_met() -> Finish {
    Finish::new(RunStatus::Interrupted, QUORUM_MET, json!({"reason": QUORUM_MET}))
}

fn interrupted(summary: &str) -> (Finish, Then) {
    (Finish::new(RunStatus::Interrupted, summary, json!({"error": summary})), Then::Interrupted)
}

/// Some harnesses exit with 0 after an error, and then have said nothing.
fn left(code: i32, printed: &Printed) -> Finish {
    let answer = printed.answer.trim();
    let passed = code == 0 && (printed.error.is_none() || !answer.is_empty());
    let summary = match passed {
        true => format!("{answer:.LONGEST_ANSWER$}"),
        false => with_last_line(format!("exited with {code}"), printed),
    };
    command_result("agent", passed, summary, code, printed)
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
    Finish::judged(if passed { RunStatus::Pass } else { RunStatus::Fail }, summary, output)
}

/// Adds the program's own last word, which is most often the cause.
fn with_last_line(summary: String, printed: &Printed) -> String {
    let sources = printed.error.iter().chain([&printed.stderr, &printed.stdout]);
    match sources.filter_map(|text| text.trim().lines().next_back()).next() {
        Some(line) => format!("{summary}: {:.300}", line.trim()),
        None => summary,
    }
}
