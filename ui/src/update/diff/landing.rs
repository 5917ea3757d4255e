//! Landing, discarding and restoring, each after saying what it would do.

use canopy_protocol::run::Landed;
use canopy_protocol::sandbox::{
    CommitSandbox, DiscardSandbox, LandSandbox, Sandbox, SandboxLanded, SandboxStatus,
};
use canopy_protocol::session::Kill;

use super::Asked;
use crate::action::diff::DiffAction;
use crate::state::dialog::{self, Confirm};
use crate::state::diff::Intent;
use crate::state::form::{Field, Form};
use crate::text::counted;
use crate::theme::Role;
use crate::update::{Purpose, Step};

pub const MESSAGE: &str = "Commit message";
const PATHS_NAMED: usize = 4;

impl Step<'_> {
    pub(super) fn confirm_in_diff(&mut self, action: DiffAction, sandbox: Sandbox) {
        // A dialog that opened under somebody's typing elsewhere would take a `y` for its answer.
        if self.state.focused_diff().is_none() || !self.state.dialogs.is_empty() {
            return;
        }
        match action {
            _ if let Some(problem) = sandbox.problem => self.state.notify(Role::Failed, problem),
            DiffAction::Land => self.confirm_landing_of(sandbox),
            DiffAction::Discard => self.confirm_discarding(sandbox),
            _ => self.confirm_first(Confirm {
                title: format!("Restore {}?", sandbox.name),
                consequence: format!(
                    "This makes {} and its worktrees again, with the commits, edits and untracked \
                     files that were saved. Your checkout does not change.",
                    sandbox.branch
                ),
                verb: "restore",
                intent: dialog::Intent::Diff(Intent::Restore(sandbox.id)),
            }),
        }
    }

    fn confirm_landing_of(&mut self, sandbox: Sandbox) {
        let Sandbox { branch, commits, uncommitted, .. } = &sandbox;
        let is_under_way = sandbox.status == SandboxStatus::Active && sandbox.session_id.is_none();
        let can_commit = !uncommitted.is_empty() && !is_under_way;
        let into = sandbox.lands_on.as_deref().unwrap_or("your checkout");
        if *commits == 0 && !can_commit {
            let text = format!("{into} has all of {branch}, so there is nothing to land.");
            return self.state.announce(Role::Attention, text);
        }
        let (title, place) =
            (format!("Land {}?", sandbox.name), self.state.short_path(&sandbox.workdir));
        let what =
            if *commits == 0 { "that commit".into() } else { counted(*commits as usize, "commit") };
        let mut text =
            format!("This merges {what} from {branch} into {into}, in {place}. Nothing is pushed.");
        let intent = dialog::Intent::Diff(Intent::Land(sandbox.id.clone()));
        if can_commit {
            let field = match commits {
                0 => {
                    Field::text(MESSAGE, "").required("Only commits can be landed; give a message.")
                }
                _ => Field::text(MESSAGE, "").placeholder("with none, those files stay behind"),
            };
            let note = format!(
                "Not committed yet: {}. The message commits them first. {text}",
                named(uncommitted)
            );
            return self.open_form(Form::new(&title, "land", intent, vec![field]).noting(&note));
        }
        text += &format!("\n\n{}", sandbox.newest.join("\n"));
        if let Some(more @ 1..) = (*commits as usize).checked_sub(sandbox.newest.len()) {
            text += &format!("\nand {more} more");
        }
        if is_under_way {
            text += "\n\nSpecs that are under way are left out.";
        }
        self.confirm_first(Confirm { title, consequence: text, verb: "land", intent });
    }

    fn confirm_discarding(&mut self, sandbox: Sandbox) {
        let Sandbox { branch, unique_commits, uncommitted, worktrees, .. } = &sandbox;
        if matches!(sandbox.status, SandboxStatus::Merged | SandboxStatus::Cleaned)
            && worktrees.is_empty()
        {
            return self.state.announce(Role::Attention, "It holds no work to discard.");
        }
        let session = sandbox.session_id.as_deref().and_then(|id| self.state.session(id));
        let session = session.filter(|session| session.exit_code.is_none());
        let ends = session.map(|it| format!("ends {} and ", it.name)).unwrap_or_default();
        let folders = (!worktrees.is_empty())
            .then(|| format!(" with {}", counted(worktrees.len(), "worktree")));
        let commits = (*unique_commits > 0)
            .then(|| format!("{} on no other branch", counted(*unique_commits as usize, "commit")));
        let files = (!uncommitted.is_empty())
            .then(|| format!("uncommitted work in {}", named(uncommitted)));
        let saved = match Vec::from_iter(commits.into_iter().chain(files)) {
            work if work.is_empty() => "It holds no work of its own.".into(),
            work => format!("Saved first, and can be restored: {}.", work.join("; ")),
        };
        let lost = if folders.is_some() { " Files that git ignores are lost." } else { "" };
        let session = session.map(|session| session.id.clone());
        self.confirm_first(Confirm {
            title: format!("Discard {}?", sandbox.name),
            consequence: format!(
                "This {ends}discards {branch}{}.\n\n{saved}{lost}",
                folders.unwrap_or_default()
            ),
            verb: "discard",
            intent: dialog::Intent::Diff(Intent::Discard { sandbox: sandbox.id, session }),
        });
    }

    /// With a message, its uncommitted work is committed first.
    pub(super) fn land_sandbox(&mut self, sandbox_id: String, message: Option<String>) {
        if let Some(message) = message {
            let purpose = Purpose::Diff(Asked::Commit(sandbox_id.clone()));
            return self.ask(&CommitSandbox { sandbox_id, message }, purpose);
        }
        self.ask(&LandSandbox { sandbox_id }, Purpose::Diff(Asked::Land));
    }

    pub(super) fn discard_sandbox(&mut self, sandbox_id: String, session: Option<String>) {
        self.state.notify(Role::Muted, "Discarding…");
        match session {
            Some(id) => self.ask(&Kill { id }, Purpose::Diff(Asked::EndSession(sandbox_id))),
            None => {
                self.ask(&DiscardSandbox { sandbox_id, force: true }, Purpose::Diff(Asked::Discard))
            }
        }
    }

    pub(super) fn sandbox_landed(&mut self, SandboxLanded { landed, sandbox }: SandboxLanded) {
        let Landed { branch, into, commits, .. } = landed;
        let text =
            format!("Landed {} from {branch} on {into}.", counted(commits as usize, "commit"));
        match sandbox.problem {
            Some(problem) => self
                .state
                .notify(Role::Attention, format!("{text} Its worktree is kept: {problem}")),
            None => self.state.announce(Role::Done, text),
        }
    }

    pub(super) fn sandbox_changed(&mut self, asked: &Asked, sandbox: Sandbox) {
        let Sandbox { branch, status, saved_as, path, .. } = sandbox;
        let text = match (asked, saved_as) {
            (Asked::Restore, _) => {
                format!(
                    "Restored {branch} in {}.",
                    self.state.short_path(&path.unwrap_or_default())
                )
            }
            (_, Some(saved)) if status == SandboxStatus::Discarded => {
                format!("Discarded {branch}. Its work is saved as {saved}.")
            }
            _ if status == SandboxStatus::Kept => {
                format!("The branch {branch} is yours to delete.")
            }
            _ => format!("{branch} held no work, and is gone."),
        };
        self.state.announce(Role::Done, text);
    }
}

fn named(paths: &[String]) -> String {
    let more = if paths.len() > PATHS_NAMED { " and more" } else { "" };
    paths[..paths.len().min(PATHS_NAMED)].join(", ") + more
}
