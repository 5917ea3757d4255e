//! The four things that a hook can do.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::graph::Member;
use canopy_protocol::trigger::Hook;
use jiff::Timestamp;
use rusqlite::Connection;

use super::{Outcome, record, values};
use crate::backlog::queue;
use crate::errand::{Errand, Report, Task, Work};
use crate::graph::owed::{self, Owed};
use crate::graph::{Course, Launch, graphs};
use crate::roster::{Roster, crews};
use crate::trigger::{Triggers, has_started_since, whole_path};

const DEFAULT_TIMEOUT_MINUTES: f64 = 30.0;

impl Triggers {
    pub(super) async fn run_command(
        &self,
        owed: &Owed,
        hook: &Hook,
        errand: &Errand,
    ) -> Result<Outcome> {
        let work = Work::Command(values::command(hook.command.as_deref()));
        Ok(outcome(&self.run_errand(owed, hook, errand, work).await?))
    }

    /// `None` means that a member of its crew met a limit, and the next is to be tried.
    pub(super) async fn run_agent(
        &self,
        owed: &mut Owed,
        hook: &Hook,
        errand: &Errand,
    ) -> Result<Option<Outcome>> {
        let attempt = owed.debt.attempt.as_mut().context("the hook has not begun")?;
        let agent = match attempt.agent.clone() {
            Some(agent) => agent,
            None => attempt.agent.insert(self.pick(hook, &owed.debt.passed_over).await?).clone(),
        };
        let prompt = values::text(&owed.debt, hook.prompt.as_deref());
        let work = Work::Agent { agent: agent.clone(), prompt, yolo: owed.debt.yolo };
        let report = self.run_errand(owed, hook, errand, work).await;
        let could_not_work = |report: &Report| report.printed.trouble.is_some();
        owed.debt.passed_over.push(agent);
        if report.as_ref().map_or(true, could_not_work)
            && self.pick(hook, &owed.debt.passed_over).await.is_ok()
        {
            owed.debt.attempt = None;
            return self.save(owed).await.map(|()| None);
        }
        Ok(Some(outcome(&report?)))
    }

    /// The prompt is stored with the hook's record, and waits until the agent is ready for it.
    pub(super) async fn prompt_session(&self, owed: &Owed, hook: &Hook) -> Result<()> {
        let session = hook.target_session_id.as_ref().or(hook.target_session_name.as_ref());
        let session = session.context("it names no session")?;
        let prompt = values::text(&owed.debt, hook.prompt.as_deref());
        let (owed, outcome) = (owed.clone(), Outcome::done(format!("left a prompt for {session}")));
        self.sessions.leave_prompt(session, &prompt, |db| record(db, owed, outcome)).await
    }

    pub(super) async fn launch_graph(&self, owed: &Owed, hook: &Hook) -> Result<Outcome> {
        ensure!(
            !owed.debt.chained,
            "a hook launched this run, and hooks chain graphs only one level deep"
        );
        let (stored, config) = (owed.clone(), hook.clone());
        let aimed = self.services.store.transact(move |tx| aim(tx, &stored, &config));
        let (target, launch) = aimed.await?;
        let outcome = Outcome::done(format!("launched {}", target.name()));
        if let Some(launch) = launch {
            let env = self.engine.environment_of(&owed.graph_id).await;
            self.engine.run(target.id, launch, env).await?;
        }
        Ok(outcome)
    }

    async fn run_errand(
        &self,
        owed: &Owed,
        hook: &Hook,
        errand: &Errand,
        work: Work,
    ) -> Result<Report> {
        self.save(owed).await?;
        let mut env = self.engine.environment_of(&owed.graph_id).await;
        env.extend(values::variables(&owed.debt));
        let minutes = hook.timeout_minutes.unwrap_or(DEFAULT_TIMEOUT_MINUTES);
        // Some of its time may have passed under an earlier daemon.
        let spent =
            started_at(owed).and_then(|at| Timestamp::now().duration_since(at).try_into().ok());
        let timeout =
            Duration::try_from_secs_f64(minutes * 60.0)?.saturating_sub(spent.unwrap_or_default());
        errand.run(Task { work, cwd: owed.debt.folder.clone(), env, timeout }).await
    }

    /// The hook's own agent, or the first of its crew, that the roster has as available.
    async fn pick(&self, hook: &Hook, passed_over: &[Member]) -> Result<Member> {
        let Hook { platform, model, effort, crew, .. } = hook.clone();
        let stored = self.services.store.transact(move |tx| {
            let members = match crew {
                Some(crew) => crews::get(tx, &crew)?.members,
                None => vec![Member { platform, model, ..Member::default() }],
            };
            Ok((members, Roster::load(tx)?))
        });
        let ((members, roster), mut absent) = (stored.await?, Vec::new());
        for member in members {
            let member = Member { effort: member.effort.or(effort.clone()), ..member };
            let platform = member.platform.as_deref().unwrap_or_default();
            match roster.absence(platform, member.model.as_deref(), Timestamp::now()) {
                Some(absence) => absent.push(format!("{} ({})", member.label(), absence.reason)),
                None if passed_over.contains(&member) => {}
                None => return Ok(member),
            }
        }
        bail!("no agent is available: {}; see `canopy roster list`", absent.join(", "))
    }
}

/// The graph to launch, and how. There is no launch if an earlier daemon has made it.
fn aim(db: &Connection, owed: &Owed, hook: &Hook) -> Result<(graphs::Record, Option<Launch>)> {
    let target = graphs::resolve(db, hook.target_graph_id.as_deref().unwrap_or_default())?;
    let target = graphs::get(db, &target)?;
    if has_started_since(db, &target.id, started_at(owed))? {
        return Ok((target, None));
    }
    let workdir = hook.workdir_override.as_deref().map(|written| {
        let found = whole_path(written, Path::new("/")).canonicalize().ok();
        let hint = || format!("`workdir_override` is no folder: {written}; change the hook");
        found.filter(|path| path.is_dir()).with_context(hint)
    });
    let course = Course {
        queue_id: hook.queue_id.as_deref().map(|queue| queue::resolve(db, queue)).transpose()?,
        workdir: workdir.transpose()?,
        chained: true,
        ..Course::default()
    };
    let idea = hook.idea.as_deref().map(|idea| values::text(&owed.debt, Some(idea)));
    owed::save(db, owed)?;
    Ok((target, Some(Launch { course, idea, ..Launch::default() })))
}

fn started_at(owed: &Owed) -> Option<Timestamp> {
    owed.debt.attempt.as_ref().map(|attempt| attempt.started_at)
}

fn outcome(report: &Report) -> Outcome {
    let output =
        [report.printed.stdout.trim(), report.printed.stderr.trim()].join("\n").trim().into();
    Outcome { error: report.failure(), output }
}
