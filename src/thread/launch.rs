//! The harness's process for one prompt: starting or adopting it, and reading how it ended.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use canopy_protocol::thread::Thread;
use tokio::task::spawn_blocking;

use super::driver::KILL_GRACE;
use super::prompts::{self, Prompt, State};
use super::scribe::Scribe;
use super::{Threads, records, wording};
use crate::dispatch::Scope;
use crate::graph::transcript::RunFolder;
use crate::graph::{Digest, Exit, Printed, monitor};
use crate::harness::{Approvals, Harnesses, HeadlessRequest, Invocation, Profile};
use crate::home;
use crate::process::{self, Environment, Io, Launch, Process};
use crate::redact::redact;

/// Of each of the two output streams, which is all that a plain harness can answer.
const KEPT_BYTES: usize = 64 << 10;

impl Threads {
    /// `PWD` is the project, which is where the defaults of the agent's calls point.
    pub(super) fn set_environment(&self, thread: &Thread, mut env: Environment) {
        env.remove("PWD");
        env.extend(thread.project_context_id.clone().map(|project| ("PWD".into(), project)));
        self.services.set_thread_environment(&thread.thread_id, Some(&env));
    }

    pub(super) fn prompt_folder(&self, id: &str, prompt: &Prompt) -> PathBuf {
        self.folder(id).join(prompt.id.to_string())
    }

    /// An error is why the turn failed. Unless it `is_new`, an earlier daemon began it.
    pub(super) async fn run(
        self: &Arc<Self>,
        id: &str,
        prompt: &Prompt,
        is_new: bool,
    ) -> Result<()> {
        let thread = self.find(id).await?;
        let profile = Harnesses::load(&self.services.config.current().clis)?;
        let profile = profile.get(&thread.harness)?.clone();
        let folder = self.prompt_folder(id, prompt);
        let adopted = self.services.processes.adopt(id);
        // The keeper makes this file as it starts the process, and a power cut may take it back.
        let never_started = || {
            !RunFolder::at(folder.clone()).stdout().exists()
                && self.services.thread_environment(id).is_some()
                && prompt.state == State::Running
        };
        let (mut process, mut is_resumed) = match adopted {
            None if is_new || never_started() => self.start_harness(id, prompt, &profile).await?,
            adopted => (adopted.ok_or(Exit::Lost), false),
        };
        loop {
            let (exit, printed, has_worked) = self.follow(id, prompt, &profile, process).await?;
            let has_forgotten = is_resumed
                && !has_worked
                && printed.conversation.is_none()
                && printed.stalled.is_none()
                && matches!(exit, Exit::Code(1..128));
            if !has_forgotten {
                return verdict(&profile, &exit, printed);
            }
            // Harnesses prune their old conversations. The rows still hold this one.
            self.end_process(id);
            self.write(id, |db, id| records::set_conversation(db, id, None)).await?;
            (process, is_resumed) = self.start_harness(id, prompt, &profile).await?;
        }
    }

    /// Also gives whether the agent said or did anything.
    async fn follow(
        self: &Arc<Self>,
        id: &str,
        prompt: &Prompt,
        profile: &Profile,
        process: Result<Process, Exit>,
    ) -> Result<(Exit, Printed, bool)> {
        let files = RunFolder::at(self.prompt_folder(id, prompt));
        let scribe = Arc::new(Scribe::new(id, prompt, profile, &files));
        self.scribes.lock().insert(id.into(), scribe.clone());
        // A stop that came while it was being started found no process to end.
        let wanted = id.to_owned();
        let now = self.services.store.transact(move |tx| prompts::first(tx, &wanted)).await?;
        if now.is_none_or(|now| now.state == State::Stopped) {
            self.services.processes.end(id, KILL_GRACE);
        }
        let digest = Digest::new(&files, Some(profile.clone()), None, KEPT_BYTES);
        let ended = monitor(process, files, digest.watched(&self.services, id));
        let (exit, printed) = scribe.follow_until(self, ended).await?;
        let has_worked =
            scribe.finish(self, (!profile.streams()).then_some(&printed.answer)).await?;
        if let Some(conversation) = printed.conversation.clone().filter(|_| has_worked) {
            self.write(id, move |db, id| records::set_conversation(db, id, Some(&conversation)))
                .await?;
        }
        Ok((exit, printed, has_worked))
    }

    /// Also gives whether it goes on with a conversation of its own.
    async fn start_harness(
        &self,
        id: &str,
        prompt: &Prompt,
        profile: &Profile,
    ) -> Result<(Result<Process, Exit>, bool)> {
        let (wanted, told) = (id.to_owned(), prompt.clone());
        let read = self.services.store.transact(move |tx| {
            let (thread, resume) =
                (records::require(tx, &wanted)?, records::conversation(tx, &wanted)?);
            let history = match resume {
                Some(_) => String::new(),
                None => wording::history(tx, &thread, &prompts::of(tx, &wanted)?)?,
            };
            Ok((wording::turn(&thread, &told, &history), thread, resume))
        });
        let (text, thread, resume) = read.await?;
        let env = match self.services.thread_environment(id) {
            Some(env) => env,
            None => {
                let env = process::login_environment().await;
                self.set_environment(&thread, env.clone());
                env
            }
        };
        // The same for each turn, since some harnesses keep each folder's conversations apart.
        let (cwd, folder) = (self.folder(id).join("empty"), self.prompt_folder(id, prompt));
        let token = self.services.tokens.issue(Scope::Thread(id.into()));
        let mut env = self.services.launch_environment(env, Some(&token));
        env.insert("PWD".into(), cwd.display().to_string());
        let (files, is_resumed) = (RunFolder::at(folder.clone()), resume.is_some());
        let (profile, workdir, mcp_url) = (profile.clone(), cwd.clone(), self.services.mcp_url());
        let invoke = move || {
            make_afresh(&folder)?;
            home::create_private_folder(&workdir)?;
            let request = HeadlessRequest {
                approvals: Approvals::Grant,
                prompt: &text,
                model: thread.model.as_deref(),
                effort: None,
                resume: resume.as_deref(),
                yolo: false,
                mcp_url: &mcp_url,
                workdir: &workdir,
                scratch_dir: &folder,
                env,
            };
            profile.confined(request, wording::INSTRUCTIONS)
        };
        let Invocation { program, args, env, stdin } = spawn_blocking(invoke).await??;
        let io = Io::Files { stdin, stdout: files.stdout(), stderr: files.stderr() };
        let launch = Launch { key: id.into(), program, args, env, cwd, io, sweep_on_exit: true };
        Ok((Ok(self.services.processes.spawn(launch).await?), is_resumed))
    }
}

fn make_afresh(folder: &Path) -> std::io::Result<()> {
    if folder.exists() {
        std::fs::remove_dir_all(folder)?;
    }
    home::create_private_folder(folder)
}

fn verdict(profile: &Profile, exit: &Exit, printed: Printed) -> Result<()> {
    let label = &profile.label;
    let Exit::Code(code) = exit else {
        bail!("it was cut off when Canopy or the machine stopped; send the message again")
    };
    let said = printed.trouble.map(|trouble| trouble.message).or(printed.stalled).or(printed.error);
    if let Some(said) = said {
        bail!("{label}: {:.1000}", redact(&said));
    }
    let last_words = redact(printed.stderr.trim().lines().last().unwrap_or("it did not say why"));
    ensure!(*code == 0, "{label} ended with code {code}: {last_words:.1000}");
    Ok(())
}
