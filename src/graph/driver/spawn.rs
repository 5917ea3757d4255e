//! Starts a node's process through the keeper, and works out what it left when it has ended.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use tokio::task::spawn_blocking;

use super::Driver;
use super::fly::Pilot;
use super::monitor::{Digest, monitor};
use crate::dispatch::Scope;
use crate::git;
use crate::graph::machine::{Dispatch, Ending, Exit, Printed};
use crate::graph::prompt::{Facts, Occasion, variable_of};
use crate::graph::shape::{Agent, Node, OUTPUT_MARKER};
use crate::graph::store::flights::OpenRun;
use crate::graph::store::runs;
use crate::graph::transcript::RunFolder;
use crate::graph::workspace::Author;
use crate::harness::{Harnesses, HeadlessRequest, Invocation, Profile};
use crate::home;
use crate::process::{self, Environment, Io, Launch, Process};

/// Names the run that made a commit, so that no restart makes it twice.
const RUN_TRAILER: &str = "Canopy-Run";

impl Driver {
    pub(super) fn spec_file(&self, spec_id: &str) -> PathBuf {
        self.services.home.join("runs").join(format!("spec-{spec_id}.md"))
    }

    fn profile(&self, agent: &Agent) -> Result<Profile> {
        let platform = agent.platform.as_deref().context("the node names no `platform`")?;
        Harnesses::load(&self.services.config.current().clis)?.get(platform).cloned()
    }
}

impl Pilot<'_> {
    /// Gives the process, or why there is none.
    pub(super) async fn spawn(
        &mut self,
        run_id: &str,
        dispatch: &Dispatch,
    ) -> Result<Result<Process, Exit>> {
        let services = self.driver.services.clone();
        let folder = RunFolder::new(&services.home, run_id);
        let path = folder.path().to_owned();
        let made = spawn_blocking(move || home::create_private_folder(&path));
        let token = services.tokens.issue(Scope::Run(run_id.into())).await?;
        made.await??;
        let cwd = self.driver.graph.folder().to_owned();
        let mut env = services.launch_environment(self.driver.env.clone(), Some(&token));
        env.extend(self.facts(run_id).variables());
        env.insert("PWD".into(), cwd.display().to_string());
        if let Some(spec) = &self.spec {
            let file = self.driver.spec_file(&spec.id);
            env.insert("CANOPY_SPEC_FILE".into(), file.display().to_string());
        }
        let invocation = match self.node()?.clone() {
            Node::Agent(agent) => self.agent(&agent, run_id, dispatch, env).await.map(Some),
            Node::Check(check) => {
                let args = vec!["-c".into(), check.command.render_command(variable_of)];
                Ok(Some(Invocation { program: "/bin/sh".into(), args, env, stdin: None }))
            }
            Node::Commit(_) => self.commit(run_id, env).await,
            _ => Err(anyhow::anyhow!("this kind of node cannot run yet")),
        };
        let Invocation { program, args, env, stdin } = match invocation {
            Ok(Some(invocation)) => invocation,
            Ok(None) => return Ok(Err(Exit::NothingToCommit)),
            Err(cause) => return Ok(Err(Exit::Unstartable(format!("{cause:#}")))),
        };
        let io = Io::Files { stdin, stdout: folder.stdout(), stderr: folder.stderr() };
        let launch =
            Launch { key: run_id.into(), program, args, env, cwd, io, sweep_on_exit: true };
        Ok(services.processes.spawn(launch).await.map_err(|error| match error.permanent {
            true => Exit::Unstartable(error.message),
            false => Exit::NotStarted(error.message),
        }))
    }

    fn facts<'a>(&'a self, run_id: &'a str) -> Facts<'a> {
        let (graph, spec, machine) = (&self.driver.graph, self.spec.as_ref(), &self.flight.machine);
        Facts { graph, spec, machine, run_id, outputs: BTreeMap::new() }
    }

    async fn agent(
        &self,
        agent: &Agent,
        run_id: &str,
        dispatch: &Dispatch,
        mut env: Environment,
    ) -> Result<Invocation> {
        let Driver { services, graph, .. } = &*self.driver;
        let profile = self.driver.profile(agent)?;
        let mut facts = self.facts(run_id);
        for name in agent
            .prompt_template
            .iter()
            .chain(&agent.resume_prompt)
            .flat_map(|it| it.markers())
            .filter_map(|marker| marker.strip_prefix(OUTPUT_MARKER))
        {
            let (id, spec, node) = (graph.id.clone(), self.flight.spec_id.clone(), name.to_owned());
            let output = services
                .store
                .transact(move |tx| runs::last_output(tx, &id, spec.as_deref(), &node));
            facts.outputs.extend(output.await?.map(|output| (name.to_owned(), output)));
        }
        let resume = dispatch.resume.clone().filter(|_| profile.can_resume());
        let must_not_commit = self.shape.guards_commits() && !self.node()?.may_commit();
        let occasion = Occasion { cause: dispatch.cause, warm: resume.is_some(), must_not_commit };
        let prompt = facts.prompt(agent, occasion);
        env.insert("CANOPY_MCP_PROFILE".into(), "node".into());
        let (model, yolo, mcp_url) =
            (agent.model.clone(), graph.definition.yolo, services.mcp_url());
        let workdir = graph.folder().to_owned();
        let folder = RunFolder::new(&services.home, run_id);
        spawn_blocking(move || {
            profile.headless(HeadlessRequest {
                prompt: &prompt,
                model: model.as_deref(),
                effort: None,
                resume: resume.as_deref(),
                yolo,
                mcp_url: &mcp_url,
                workdir: &workdir,
                scratch_dir: folder.path(),
                env,
            })
        })
        .await?
    }

    /// Stages the work. `None` means that there is none.
    async fn commit(&mut self, run_id: &str, env: Environment) -> Result<Option<Invocation>> {
        let spec = self.spec.as_ref().context("there is no spec to commit")?;
        let workspace = self.driver.workspace.as_mut().context("the folder is not in git")?;
        if !workspace.stage_work().await? {
            return Ok(None);
        }
        let program = process::find_program("git", &env, workspace.repo.root())
            .context("cannot run git; install it, or add it to PATH")?;
        let subject = spec.typed_message().unwrap_or_else(|| spec.name.clone());
        let message = RunFolder::new(&self.driver.services.home, run_id).path().join("message");
        tokio::fs::write(&message, format!("{subject}\n\n{RUN_TRAILER}: {run_id}\n")).await?;
        let args = ["commit", "--cleanup=whitespace", "--file=-"].map(String::from).into();
        Ok(Some(Invocation { program, args, env: git::unattended(env), stdin: Some(message) }))
    }

    /// Has a task stay with the process, so that orders are still heard meanwhile.
    pub(super) fn follow(&mut self, run_id: &str, process: Result<Process, Exit>) -> Result<()> {
        let (profile, needle) = match self.node()? {
            Node::Agent(agent) => (self.driver.profile(agent).ok(), None),
            Node::Check(check) => (None, check.success_condition.needle()),
            _ => (None, None),
        };
        let services = &self.driver.services;
        let folder = RunFolder::new(&services.home, run_id);
        let kept_bytes = services.config.current().check_output_max_kib << 10;
        let digest = Digest::new(&folder, profile, needle, kept_bytes).watched(services, run_id);
        self.monitor = Some(tokio::spawn(monitor(process, folder, digest)));
        Ok(())
    }

    pub(super) async fn ending(
        &mut self,
        run: &OpenRun,
        exit: Exit,
        printed: Printed,
    ) -> Result<Ending> {
        let lasted = jiff::Timestamp::now().duration_since(run.started_at).unsigned_abs();
        let mut ending = Ending { exit, lasted, printed, ..Ending::default() };
        let node = self.node()?;
        let is_commit = matches!(node, Node::Commit(_));
        let author = if matches!(node, Node::Agent(_)) { Author::Editor } else { Author::Tool };
        let matters = self.shape.guards_commits() || self.driver.graph.worktree().is_some();
        let workspace = self.driver.workspace.as_mut().filter(|_| matters && self.spec.is_some());
        let Some(workspace) = workspace else { return Ok(ending) };
        let now = ending.snapshot.insert(workspace.snapshot(author).await?);
        if let Some(before) = self.flight.machine.head().filter(|before| *before != now.head) {
            let repo = &workspace.repo;
            if is_commit {
                let range =
                    if before.is_empty() { "HEAD".into() } else { format!("{before}..HEAD") };
                let commit = repo.find_by_trailer(&range, RUN_TRAILER, &run.id).await?;
                // A hook may have rewritten the message.
                ending.committed = commit.is_some() || ending.exit == Exit::Code(0);
            } else if !now.head.is_empty() {
                ending.commits = repo.recent_commits(before, &now.head).await?;
            }
        }
        Ok(ending)
    }
}
