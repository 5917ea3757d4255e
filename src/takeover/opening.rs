//! What a take-over opens: the node's conversation, else its agent afresh, else a shell.

use std::path::Path;

use anyhow::Result;
use canopy_protocol::session::{SessionKind, Spawn};

use super::Takeovers;
use super::target::Target;
use crate::graph::Held;
use crate::graph::template::Template;
use crate::harness::{Harnesses, Profile};
use crate::id;
use crate::process::Environment;
use crate::session::{Opening, Trace};
use crate::text::printable;
use crate::wording::slug;

/// Wide enough that a conversation reads well before a pane shows it.
const SIZE: (u16, u16) = (120, 40);
/// Of the spec, and of the run's summary. Both go in one argument.
const MAX_QUOTED_BYTES: usize = 32 << 10;

pub struct Plan {
    pub opening: Opening,
    /// A prompt to submit when the agent has loaded its conversation.
    pub once_ready: Option<String>,
    pub notes: Vec<String>,
}

impl Takeovers {
    /// Refuses what `plan` and its session would, while the node still runs.
    pub(super) async fn check(&self, target: &Target, env: &Environment) -> Result<()> {
        let (run, env) = (&target.run, self.services.launch_environment(env.clone(), None));
        match self.profile(run.platform.as_deref())?.filter(Profile::can_be_taken_over) {
            Some(profile) => profile.check_take_over(run.model.as_deref(), &target.workdir, env),
            None => self.sessions.check_spawn(&shell(target, Path::new("/")), &env).await,
        }
    }

    /// `earlier` is the session in which the spec was taken over before.
    pub(super) async fn plan(
        &self,
        target: &Target,
        held: &Held,
        earlier: Trace,
        fresh: bool,
        env: &Environment,
    ) -> Result<Plan> {
        let (spawn, holds) = (shell(target, &held.folder), target.held_spec());
        let opening =
            Opening { spawn, holds, asks: held.asks, conversation: None, banner: Vec::new() };
        let mut plan = Plan { opening, once_ready: None, notes: Vec::new() };
        if let Some(old) = &held.moved_from {
            let (old, new) = (old.display(), held.folder.display());
            plan.notes.push(format!("Its work has moved from {old} to {new}."));
        }
        match self.profile(held.worker.platform.as_deref())? {
            Some(profile) if profile.can_be_taken_over() => {
                let spawn = &mut plan.opening.spawn;
                (spawn.kind, spawn.cli) = (SessionKind::Agent, Some(profile.name.clone()));
                spawn.model = held.worker.model.clone();
                spawn.yolo = Some(target.yolo && !held.asks && profile.has_yolo());
                let resumed = match fresh {
                    true => Err("You asked for a fresh start".into()),
                    false => plan.resume(&profile, held, earlier, env).await,
                };
                if let Err(reason) = resumed {
                    plan.notes.push(format!("{reason}, so this is a new conversation."));
                    plan.opening.spawn.prompt = Some(briefing(target, held));
                }
            }
            profile => {
                let reason = match profile {
                    Some(profile) => format!("{} has no interactive mode", profile.label),
                    None => format!("No agent runs `{}`", held.node),
                };
                plan.notes.push(format!("{reason}, so this is a shell in the spec's folder."));
                let graph = id::short(&target.graph_id);
                let way_back = format!("To go on: canopy graph hand-back {graph} pass|fail|retry");
                plan.opening.banner = [&plan.notes[..], &[way_back]].concat();
            }
        }
        Ok(plan)
    }

    fn profile(&self, platform: Option<&str>) -> Result<Option<Profile>> {
        let Some(platform) = platform else { return Ok(None) };
        Harnesses::load(&self.services.config.current().clis)?.get(platform).cloned().map(Some)
    }
}

impl Plan {
    /// Has the session go on with the conversation, or says why it cannot.
    async fn resume(
        &mut self,
        profile: &Profile,
        held: &Held,
        earlier: Trace,
        env: &Environment,
    ) -> Result<(), String> {
        let label = &profile.label;
        let moved_from = held.moved_from.as_ref().filter(|_| earlier.conversation.is_none());
        let id = earlier.conversation.or(held.conversation.clone());
        let id = id.ok_or_else(|| format!("{label} named no conversation for `{}`", held.node))?;
        if !profile.resumes_by_id() {
            return Err(format!("{label} has no `resume_args`"));
        }
        if let Some(old) = moved_from {
            let moved = profile.bring(&id, &held.folder, env).await;
            moved
                .map_err(|cause| format!("{label} could not bring its conversation ({cause:#})"))?;
            let text = fill(include_str!("moved.md"), |marker| match marker {
                "old" => printable(&old.to_string_lossy()),
                _ => printable(&held.folder.to_string_lossy()),
            });
            // Gemini CLI sends a first prompt before it has loaded the conversation.
            match profile.input_box {
                Some(_) => self.once_ready = Some(text),
                None => self.opening.spawn.prompt = Some(text),
            }
        }
        self.opening.conversation = Some(id);
        Ok(())
    }
}

fn shell(target: &Target, folder: &Path) -> Spawn {
    Spawn {
        workdir: folder.display().to_string(),
        name: Some(slug(&target.spec.name)),
        cols: Some(SIZE.0),
        rows: Some(SIZE.1),
        ..Spawn::default()
    }
}

/// What an agent is told that has not seen the spec.
fn briefing(target: &Target, held: &Held) -> String {
    fill(include_str!("afresh.md"), |marker| {
        let text = match marker {
            "node" => &held.node,
            "graph_name" => &target.graph_name,
            "spec_name" => &target.spec.name,
            "spec_content" => &target.task,
            _ => target.run.summary.as_deref().unwrap_or("(none)"),
        };
        text[..text.floor_char_boundary(MAX_QUOTED_BYTES)].replace('\0', "")
    })
}

fn fill(source: &str, value: impl Fn(&str) -> String) -> String {
    Template::parse(source.trim_end()).render(value)
}
