//! Runs a command or a harness once, outside any graph's nodes: a hook, or a probe.
//!
//! An errand has a token and a folder of its own. The keeper holds its process, so a daemon that
//! has stored its id can take it over from one that died.

mod allowance;
mod report;

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use canopy_protocol::graph::Member;
use tokio::task::spawn_blocking;

pub use self::report::Report;
use crate::dispatch::{Scope, Services};
use crate::graph::transcript::RunFolder;
use crate::graph::{Digest, Exit, monitor};
use crate::harness::{Approvals, Harnesses, HeadlessRequest, Invocation, Profile};
use crate::home;
use crate::process::{Environment, Io, Launch, Process};

const FOLDER: &str = "errands";
const KILL_GRACE: Duration = Duration::from_secs(3);
/// Of each of the two output streams.
const KEPT_BYTES: usize = 4 << 10;

pub enum Work {
    Command(String),
    Agent { agent: Member, prompt: String, yolo: bool },
}

pub struct Task {
    pub work: Work,
    pub cwd: PathBuf,
    pub env: Environment,
    pub timeout: Duration,
}

pub struct Errand {
    services: Arc<Services>,
    id: String,
    folder: PathBuf,
}

impl Errand {
    pub fn new(services: &Arc<Services>, id: String) -> Self {
        Self { services: services.clone(), folder: services.home.join(FOLDER).join(&id), id }
    }

    /// Never starts an errand that was started before. An error means that it could not start.
    pub async fn run(&self, task: Task) -> Result<Report> {
        let timeout = allowance::recall(&self.services, &self.id).unwrap_or(task.timeout);
        let profile = self.profile(&task.work);
        let folder = self.files();
        let reader = profile.as_ref().ok().and_then(Clone::clone);
        let digest = Digest::new(&folder, reader, None, KEPT_BYTES);
        let process = match self.services.processes.adopt(&self.id) {
            Some(process) => Ok(process),
            // The keeper makes this file as it starts the process.
            None if folder.stdout().exists() => Err(Exit::Lost),
            None => Ok(self.start(task, profile?).await?),
        };
        let mut ended = pin!(monitor(process, folder, digest.watched(&self.services, &self.id)));
        tokio::select! {
            biased;
            ended = &mut ended => {
                return ended.map(|(exit, printed)| Report { exit, timed_out: false, printed });
            }
            () = allowance::run_out(&self.services, &self.id, timeout) => {}
        }
        self.services.processes.end(&self.id, KILL_GRACE);
        let (exit, printed) = ended.await?;
        // One that is taken over late may have ended long before.
        let had_ended = timeout.is_zero() && matches!(exit, Exit::Lost | Exit::Code(0..128));
        Ok(Report { exit, timed_out: !had_ended, printed })
    }

    /// Ends the process, the token and the files. Whatever came of it must be stored by now.
    pub async fn clear(&self) -> Result<()> {
        self.services.processes.end(&self.id, KILL_GRACE);
        self.services.processes.forget(&self.id);
        allowance::forget(&self.services, &self.id);
        self.services.tokens.revoke(&Scope::Errand(self.id.clone()));
        // One that is left is removed at the next start.
        let _ = tokio::fs::remove_dir_all(&self.folder).await;
        Ok(())
    }

    fn files(&self) -> RunFolder {
        RunFolder::at(self.folder.clone())
    }

    fn profile(&self, work: &Work) -> Result<Option<Profile>> {
        let Work::Agent { agent, .. } = work else { return Ok(None) };
        let platform = agent.platform.as_deref();
        let platform = platform.context("it names no agent; give it a `platform` or a `crew`")?;
        Ok(Some(Harnesses::load(&self.services.config.current().clis)?.get(platform)?.clone()))
    }

    async fn start(&self, task: Task, profile: Option<Profile>) -> Result<Process> {
        let Task { work, cwd, env, .. } = task;
        ensure!(cwd.is_dir(), "the folder {} is gone", cwd.display());
        let (folder, workdir) = (self.folder.clone(), cwd.clone());
        spawn_blocking(move || home::create_private_folder(&folder)).await??;
        let token = self.services.tokens.issue(Scope::Errand(self.id.clone()));
        let mut env = self.services.launch_environment(env, Some(&token));
        env.insert("PWD".into(), cwd.display().to_string());
        let Invocation { program, args, env, stdin } = match work {
            Work::Command(command) => {
                let args = vec!["-c".into(), command];
                Invocation { program: "/bin/sh".into(), args, env, stdin: None }
            }
            Work::Agent { agent, prompt, yolo } => {
                let profile = profile.context("an agent has a profile")?;
                profile.refuse_namesake(&env).await?;
                let (mcp_url, folder) = (self.services.mcp_url(), self.folder.clone());
                let invoke = move || {
                    profile.headless(HeadlessRequest {
                        prompt: &prompt,
                        model: agent.model.as_deref(),
                        effort: agent.effort.as_deref(),
                        resume: None,
                        yolo,
                        approvals: Approvals::Grant,
                        mcp_url: &mcp_url,
                        workdir: &workdir,
                        scratch_dir: &folder,
                        env,
                    })
                };
                spawn_blocking(invoke).await??
            }
        };
        let io = Io::Files { stdin, stdout: self.files().stdout(), stderr: self.files().stderr() };
        let key = self.id.clone();
        let launch = Launch { key, program, args, env, cwd, io, sweep_on_exit: true };
        Ok(self.services.processes.spawn(launch).await?)
    }
}

/// Clears the errands that an earlier daemon left, but for those that are still wanted.
pub async fn clear_all_but(services: &Arc<Services>, wanted: &[String]) -> Result<()> {
    let Ok(mut folders) = tokio::fs::read_dir(services.home.join(FOLDER)).await else {
        return Ok(());
    };
    while let Some(folder) = folders.next_entry().await? {
        let id = folder.file_name().to_string_lossy().into_owned();
        if !wanted.contains(&id) {
            Errand::new(services, id).clear().await?;
        }
    }
    Ok(())
}
