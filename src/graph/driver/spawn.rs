//! Starts a seat's process through the keeper, and has a task stay with it.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use canopy_protocol::graph::Member;
use tokio::task::spawn_blocking;

use super::Driver;
use super::fly::{KILL_GRACE, Pilot};
use super::monitor::{Digest, monitor};
use crate::dispatch::{Scope, Services};
use crate::graph::machine::Exit;
use crate::graph::prompt::{Briefing, Facts, of_background, variable_of};
use crate::graph::shape::Node;
use crate::graph::store::flights::OpenRun;
use crate::graph::transcript::RunFolder;
use crate::harness::{Approvals, Harnesses, HeadlessRequest, Invocation, Profile, plugins};
use crate::home::Home;
use crate::process::{self, Environment, Io, Launch, Process};
use crate::{git, home};

/// Names the run that made a commit, so that no restart makes it twice.
pub const RUN_TRAILER: &str = "Canopy-Run";
/// In a commit's run folder, the id of the tree that was staged for it.
pub const STAGED_TREE: &str = "tree";

/// The files that hold the body and the notes of a lane's spec.
pub fn lane_files(home: &Home, graph_id: &str, lane: u32) -> [PathBuf; 2] {
    ["spec", "notes"].map(|kind| home.join("runs").join(format!("{kind}-{graph_id}-{lane}.md")))
}

/// In the person's own checkout there is no `port`, and their `PORT` stands.
pub fn lane_variables(lane: u32, port: Option<u16>) -> impl Iterator<Item = (String, String)> {
    let port = port.map(|port| ("PORT".into(), port.to_string()));
    [("CANOPY_LANE".into(), lane.to_string())].into_iter().chain(port)
}

/// Ends a run whose result nobody will store. A flight that still has it finds it interrupted.
pub fn abandon(services: &Services, run_id: &str) {
    services.processes.end(run_id, KILL_GRACE);
    services.processes.forget(run_id);
    services.tokens.revoke(&Scope::Run(run_id.into()));
}

/// Abandons a run if its lane is cut off, even when the database can no longer name it.
struct Leash(Option<(Arc<Services>, String)>);

impl Leash {
    fn slip(&mut self) {
        self.0 = None;
    }
}

impl Drop for Leash {
    fn drop(&mut self) {
        self.0.take().inspect(|(services, run_id)| abandon(services, run_id));
    }
}

impl Driver {
    pub(super) fn spec_file(&self) -> PathBuf {
        let [spec, _] = lane_files(&self.services.home, &self.graph.id, self.lane);
        spec
    }

    pub(super) fn notes_file(&self) -> PathBuf {
        let [_, notes] = lane_files(&self.services.home, &self.graph.id, self.lane);
        notes
    }

    pub(super) fn profile(&self, worker: &Member) -> Result<Profile> {
        let platform = worker.platform.as_deref().context("the node names no `platform`")?;
        Harnesses::load(&self.services.config.current().clis)?.get(platform).cloned()
    }
}

impl Pilot<'_> {
    /// Gives the process, or why there is none.
    pub(super) async fn spawn(&mut self, seat: usize) -> Result<Result<Process, Exit>> {
        let run = self.flight.runs.get(&seat).cloned().context("a seat has no run to start")?;
        let services = self.driver.services.clone();
        let folder = RunFolder::new(&services.home, &run.id);
        if !matches!(self.node()?, Node::Check(_)) {
            let for_launch_files = folder.path().to_owned();
            spawn_blocking(move || home::create_private_folder(&for_launch_files)).await??;
        }
        let token = services.tokens.issue(Scope::Run(run.id.clone()));
        if self.node()?.has_browser() {
            services.tokens.allow_browser(&token);
        }
        let cwd = self.driver.graph.folder().to_owned();
        if !cwd.is_dir() {
            return Ok(Err(Exit::Unstartable(format!("the folder {} is gone", cwd.display()))));
        }
        let mut env = services.launch_environment((*self.driver.env).clone(), Some(&token));
        env.extend(self.facts(&run).variables());
        env.extend(lane_variables(self.driver.lane, self.driver.port));
        env.insert("PWD".into(), cwd.display().to_string());
        if self.spec.is_some() {
            let (spec, notes) = (self.driver.spec_file(), self.driver.notes_file());
            env.insert("CANOPY_SPEC_FILE".into(), spec.display().to_string());
            env.insert("CANOPY_SPEC_NOTES_FILE".into(), notes.display().to_string());
        }
        let invocation = match self.node()? {
            Node::Check(check) => {
                let facts = self.facts(&run);
                env.extend(check.command.markers().map(|it| (variable_of(it), facts.value(it))));
                let args = vec!["-c".into(), check.command.render_command(variable_of)];
                Ok(Some(Invocation { program: process::SHELL.into(), args, env, stdin: None }))
            }
            Node::Commit(_) => self.commit(&run.id, env).await,
            Node::Gate(_) => bail!("a gate has no process"),
            _ => self.harness(&run, env).await.map(Some),
        };
        let Invocation { program, args, env, stdin } = match invocation {
            Ok(Some(invocation)) => invocation,
            Ok(None) => return Ok(Err(Exit::NothingToCommit)),
            Err(cause) => return Ok(Err(Exit::Unstartable(format!("{cause:#}")))),
        };
        let io = Io::Files { stdin, stdout: folder.stdout(), stderr: folder.stderr() };
        let launch = Launch { key: run.id, program, args, env, cwd, io, sweep_on_exit: true };
        Ok(services.processes.spawn(launch).await.map_err(|error| match error.permanent {
            true => Exit::Unstartable(error.message),
            false => Exit::NotStarted(error.message),
        }))
    }

    fn facts<'a>(&'a self, run: &'a OpenRun) -> Facts<'a> {
        let (graph, spec, machine) =
            (&self.driver.graph, self.spec.as_deref(), &self.flight.machine);
        Facts { graph, spec, machine, run }
    }

    async fn harness(&self, run: &OpenRun, mut env: Environment) -> Result<Invocation> {
        let Driver { services, graph, .. } = &*self.driver;
        let (facts, worker) = (self.facts(run), run.dispatch.worker.clone());
        let profile = self.driver.profile(&worker)?;
        profile.refuse_namesake(&env).await?;
        let mut resume = run.dispatch.resume.clone().filter(|_| profile.can_resume());
        if let Some(moved) = resume.as_ref().filter(|it| it.is_away_from(graph.folder()))
            && let Err(cause) = profile.bring(&moved.id, graph.folder(), &env).await
        {
            tracing::warn!("run {} starts a new conversation: {cause:#}", run.id);
            resume = None;
        }
        let prompt = match graph.is_background() {
            true => of_background(&services.home, &facts),
            false => Briefing::gather(services, &self.shape, &facts, resume.as_ref(), &env)
                .await?
                .prompt(&facts),
        };
        env.insert("CANOPY_MCP_PROFILE".into(), "node".into());
        let approvals = self.node()?.agent().map(|agent| agent.approvals).unwrap_or_default();
        if approvals != Approvals::Grant {
            plugins::hand_over(&services.home.plugins(), &run.id, &mut env);
        }
        let (yolo, mcp_url) = (graph.definition.yolo, services.mcp_url());
        let (workdir, folder) =
            (graph.folder().to_owned(), RunFolder::new(&services.home, &run.id));
        spawn_blocking(move || {
            profile.headless(HeadlessRequest {
                prompt: &prompt,
                model: worker.model.as_deref(),
                effort: worker.effort.as_deref(),
                resume: resume.as_ref().map(|conversation| conversation.id.as_str()),
                yolo,
                approvals,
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
        if self.driver.graph.worktree().is_some() {
            let tree = workspace.repo.staged_tree().await?;
            tokio::fs::write(message.with_file_name(STAGED_TREE), tree).await?;
        }
        // A commit whose run a power cut has erased would be made again.
        self.driver.services.store.flush().await?;
        let args = git::SETTINGS.into_iter().chain(["commit", "--cleanup=whitespace", "--file=-"]);
        let args = args.map(String::from).collect();
        Ok(Some(Invocation { program, args, env: git::unattended(env), stdin: Some(message) }))
    }

    /// Has a task stay with the process, so that orders are still heard meanwhile.
    pub(super) fn follow(&mut self, seat: usize, process: Result<Process, Exit>) -> Result<()> {
        let run = self.flight.runs.get(&seat).context("a seat has no run to follow")?;
        let profile = self.driver.profile(&run.dispatch.worker).ok();
        let needle = match self.node()? {
            Node::Check(check) => check.success_condition.needle(),
            _ => None,
        };
        let services = &self.driver.services;
        let folder = RunFolder::new(&services.home, &run.id);
        let kept_bytes = services.config.current().check_output_max_kib << 10;
        let digest = Digest::new(&folder, profile, needle, kept_bytes).watched(services, &run.id);
        let ended = monitor(process, folder, digest);
        let mut leash = Leash(Some((services.clone(), run.id.clone())));
        self.monitors.spawn(async move {
            let (exit, printed) = ended.await?;
            leash.slip();
            Ok((seat, exit, printed))
        });
        Ok(())
    }
}
