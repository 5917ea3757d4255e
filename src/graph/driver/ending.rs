//! Works out what a run has left behind, once its process is gone.

use std::time::Duration;

use anyhow::Result;

use super::fly::Pilot;
use super::spawn::{RUN_TRAILER, STAGED_TREE};
use crate::graph::machine::{Ending, Exit, Printed};
use crate::graph::shape::Node;
use crate::graph::store::flights::OpenRun;
use crate::graph::transcript::RunFolder;
use crate::graph::workspace::Author;
use crate::harness::Invocation;
use crate::process::{Io, Launch};

const SESSION_END_TIMEOUT: Duration = Duration::from_secs(10);
const PATHS_NAMED: usize = 20;

/// After a run's id, the key of the process that ends its conversation.
pub const SESSION_END_SUFFIX: &str = "-end";

impl Pilot<'_> {
    pub(super) async fn ending(
        &mut self,
        run: &OpenRun,
        exit: Exit,
        mut printed: Printed,
    ) -> Result<Ending> {
        let started = run.started_at.unwrap_or_default();
        let lasted = jiff::Timestamp::now().duration_since(started).unsigned_abs();
        if matches!(self.node()?, Node::Router(router) if router.has_route(printed.answer.trim())) {
            printed.trouble = None;
        }
        let mut ending = Ending { exit, lasted, printed, ..Ending::default() };
        if self.flight.machine.is_killing(run.dispatch.seat) || ending.printed.stalled.is_some() {
            ending.session_end = self.end_session(run, &ending.printed).await;
        }
        if self.is_guarded() && self.spec.is_some() && self.monitors.is_empty() {
            self.survey(run, &mut ending).await?;
        }
        Ok(ending)
    }

    async fn survey(&mut self, run: &OpenRun, ending: &mut Ending) -> Result<()> {
        let node = self.node()?;
        let is_commit = matches!(node, Node::Commit(_));
        let (may_commit, machine) = (node.may_commit(), &self.flight.machine);
        let author = if node.needs_harness() { Author::Editor } else { Author::Tool };
        let Some(workspace) = &mut self.driver.workspace else { return Ok(()) };
        let now = ending.snapshot.insert(workspace.snapshot(author).await?);
        ending.changed.extend(workspace.touched().iter().take(PATHS_NAMED).cloned());
        let Some(before) = machine.head().filter(|before| *before != now.head) else {
            return Ok(());
        };
        let repo = &workspace.repo;
        if is_commit {
            let range = if before.is_empty() { "HEAD".into() } else { format!("{before}..HEAD") };
            let commit = repo.find_by_trailer(&range, RUN_TRAILER, &run.id).await?;
            // A hook may have rewritten the message.
            ending.committed = commit.is_some() || ending.exit == Exit::Code(0);
            let folder = RunFolder::new(&self.driver.services.home, &run.id);
            if let Ok(staged) = tokio::fs::read_to_string(folder.path().join(STAGED_TREE)).await {
                ending.was_altered = staged != repo.head_tree().await?;
            }
        } else if !now.head.is_empty() && !before.is_empty() {
            ending.commits = repo.recent_commits(before, &now.head).await?;
            if let Some(start) =
                machine.start.as_ref().filter(|it| may_commit && !it.head.is_empty())
            {
                ending.rewrote_history = repo.count_commits(&now.head, &start.head).await? > 0;
            }
        }
        Ok(())
    }

    /// Some harnesses keep a conversation going on a server after their process is killed.
    async fn end_session(&self, run: &OpenRun, printed: &Printed) -> Option<String> {
        let resumed = run.dispatch.resume.as_ref().map(|conversation| &conversation.id);
        let conversation = printed.conversation.as_ref().or(resumed)?;
        let profile = self.driver.profile(&run.dispatch.worker).ok()?;
        let Invocation { program, args, env, stdin } =
            profile.session_end(conversation, (*self.driver.env).clone())?;
        let (services, key) = (&self.driver.services, format!("{}{SESSION_END_SUFFIX}", run.id));
        let log = RunFolder::new(&services.home, &run.id).path().join("session-end");
        let io = Io::Files { stdin, stdout: log.clone(), stderr: log };
        let cwd = self.driver.graph.folder().to_owned();
        let launch = Launch { key: key.clone(), program, args, env, cwd, io, sweep_on_exit: true };
        let process = match services.processes.spawn(launch).await {
            Ok(process) => process,
            Err(error) => return Some(error.message),
        };
        let outcome = match tokio::time::timeout(SESSION_END_TIMEOUT, process.wait()).await {
            Ok(0) => "ended".into(),
            Ok(code) => format!("exited with {code}"),
            Err(_) => {
                services.processes.end(&key, Duration::ZERO);
                process.wait().await;
                "timed out".into()
            }
        };
        services.processes.forget(&key);
        Some(outcome)
    }
}
