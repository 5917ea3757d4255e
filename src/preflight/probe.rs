//! Tries each platform and model with a real headless run.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use canopy_protocol::crew::Assignment;
use canopy_protocol::graph::Member;
use canopy_protocol::preflight::{Probe, ProbeOutcome};
use futures_util::{StreamExt, stream};
use jiff::Timestamp;

use crate::dispatch::Services;
use crate::errand::{Errand, Report, Task, Work};
use crate::harness::Harnesses;
use crate::harness::limit::TroubleKind;
use crate::process::Environment;
use crate::redact::redact;
use crate::roster::Roster;
use crate::{id, schedule};

const PROMPT: &str = "This is a test of the connection. Use no tool, and reply with only: OK";
const AT_ONCE: usize = 8;

pub struct Bench {
    pub services: Arc<Services>,
    pub cwd: PathBuf,
    pub env: Environment,
    pub timeout: Duration,
}

impl Bench {
    pub async fn try_all(self, posts: Vec<Assignment>, roster: Roster) -> Vec<Probe> {
        let tries = planned(&posts).into_iter().map(|probe| self.try_if_in(probe, &roster));
        stream::iter(tries).buffered(AT_ONCE).collect().await
    }

    async fn try_if_in(&self, probe: Probe, roster: &Roster) -> Probe {
        match roster.absence(&probe.platform, probe.model.as_deref(), Timestamp::now()) {
            Some(absence) => {
                let detail = redact(&until(absence.reason, absence.until));
                Probe { outcome: ProbeOutcome::Unavailable, detail, ..probe }
            }
            None => self.try_one(probe).await,
        }
    }

    pub async fn try_one(&self, probe: Probe) -> Probe {
        let began = Instant::now();
        let (outcome, detail) = match self.run(&probe).await {
            Ok(report) => judge(&report, &self.login_hint(&probe)),
            Err(cause) => (ProbeOutcome::Failed, format!("{cause:#}")),
        };
        let seconds = began.elapsed().as_millis() as f64 / 1000.0;
        Probe { outcome, detail: redact(&detail), seconds, ..probe }
    }

    fn login_hint(&self, probe: &Probe) -> String {
        let harnesses = Harnesses::load(&self.services.config.current().clis);
        harnesses.and_then(|it| Ok(it.get(&probe.platform)?.login_hint())).unwrap_or_default()
    }

    async fn run(&self, probe: &Probe) -> Result<Report> {
        let (platform, model) = (Some(probe.platform.clone()), probe.model.clone());
        let agent = Member { platform, model, ..Member::default() };
        let work = Work::Agent { agent, prompt: PROMPT.into(), yolo: false };
        let task =
            Task { work, cwd: self.cwd.clone(), env: self.env.clone(), timeout: self.timeout };
        let errand = Errand::new(&self.services, id::new());
        let report = errand.run(task).await;
        errand.clear().await.and(report)
    }
}

pub fn untried(platform: String, model: Option<String>) -> Probe {
    let (used_by, detail, seconds) = Default::default();
    Probe { platform, model, used_by, outcome: ProbeOutcome::Failed, detail, seconds }
}

/// One for each platform and model, in the order of their first use.
fn planned(posts: &[Assignment]) -> Vec<Probe> {
    let mut probes: Vec<Probe> = Vec::new();
    for (post, member) in
        posts.iter().flat_map(|post| post.members.iter().map(move |it| (post, it)))
    {
        let Member { platform: Some(platform), model, .. } = member.clone() else { continue };
        match probes.iter_mut().find(|probe| probe.platform == platform && probe.model == model) {
            Some(probe) if probe.used_by.contains(&post.name) => {}
            Some(probe) => probe.used_by.push(post.name.clone()),
            None => {
                probes.push(Probe { used_by: vec![post.name.clone()], ..untried(platform, model) })
            }
        }
    }
    probes
}

fn judge(report: &Report, login_hint: &str) -> (ProbeOutcome, String) {
    if let Some(trouble) = report.printed.trouble.clone() {
        let outcome = match trouble.kind {
            TroubleKind::Wait | TroubleKind::Retry | TroubleKind::Pay => ProbeOutcome::Limit,
            TroubleKind::Login => {
                return (ProbeOutcome::Login, format!("run `{login_hint}`: {}", trouble.message));
            }
            TroubleKind::Network => ProbeOutcome::Network,
        };
        return (outcome, until(trouble.message, trouble.resets_at));
    }
    match report.failure() {
        Some(why) if report.timed_out => (ProbeOutcome::TimedOut, why),
        Some(why) => (ProbeOutcome::Failed, why),
        None => match (last_line(&report.printed.answer), last_line(&report.printed.stderr)) {
            (Some(answer), _) => (ProbeOutcome::Ok, format!("{answer:.80}")),
            (None, Some(error)) => {
                (ProbeOutcome::Failed, format!("it gave no answer: {error:.300}"))
            }
            (None, None) => (ProbeOutcome::Failed, "it gave no answer".into()),
        },
    }
}

fn last_line(text: &str) -> Option<&str> {
    text.trim().lines().next_back()
}

fn until(reason: String, end: Option<Timestamp>) -> String {
    match end {
        Some(end) => format!("{reason} (until {})", schedule::local(end)),
        None => reason,
    }
}
