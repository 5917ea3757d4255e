//! Keys, clicks and replies in a diff.

mod comments;
mod following;
mod landing;
mod moving;

use canopy_protocol::Error;
use canopy_protocol::graph::GraphStatus;
use canopy_protocol::layout::View;
use canopy_protocol::review::{DeleteComment, SaveComment, SendComments, Subject};
use canopy_protocol::sandbox::{GetSandbox, RestoreSandbox};

use super::daemon::read;
use super::{Purpose, Reply, Step};
use crate::action::diff::DiffAction;
use crate::state::diff::{DiffView, Intent};
use crate::state::form::Answers;
use crate::theme::Role;

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    Diff(Subject),
    Comment(Subject),
    /// `restarts` if the graph that gets them had stopped.
    Send {
        restarts: bool,
    },
    /// What a sandbox holds at this moment, for the confirmation of this action.
    Before(DiffAction),
    /// The first step of landing this sandbox.
    Commit(String),
    Land,
    /// The first step of discarding this sandbox.
    EndSession(String),
    Discard,
    Restore,
}

impl Step<'_> {
    fn diff_view(&mut self, subject: &Subject) -> &mut DiffView {
        let top = self.state.extent(&View::Diff(subject.clone())).top;
        let view = self.state.diff_views.entry(subject.clone()).or_default();
        // Several keys may come before the next drawing, so a wish stands until one has moved.
        if std::mem::replace(&mut view.drawn_top, top) != top {
            view.wished_top = None;
        }
        view
    }

    pub(super) fn open_diff(&mut self) {
        let Some(view) = self.state.subject_at_hand().map(View::Diff) else { return };
        match self.state.sidebar_cursor {
            Some(_) => self.open(view),
            None => self.visit(view),
        }
    }

    pub(super) fn perform_in_diff(&mut self, subject: &Subject, action: DiffAction) {
        use DiffAction::*;
        let view = self.diff_view(subject);
        let sandbox_id =
            view.diff.as_ref().and_then(|it| it.sandbox_id.clone()).unwrap_or_default();
        match action {
            Refresh => view.refresh.hurry(),
            Files => view.hides_files ^= true,
            Select => view.anchor = view.anchor.xor(Some(view.cursor)),
            Comment | Edit => self.write_comment(subject),
            Delete => self.confirm_deleting_comment(subject),
            Send => {
                self.state.notify(Role::Muted, "Sending…");
                let graph = match subject {
                    Subject::Spec { graph_id: id, .. } | Subject::Sandbox(id) => {
                        self.state.graph(id)
                    }
                    Subject::Session(_) => None,
                };
                let restarts = graph.is_some_and(|graph| graph.status != GraphStatus::Running);
                self.ask(
                    &SendComments { subject: subject.clone() },
                    Purpose::Diff(Asked::Send { restarts }),
                );
            }
            Land | Discard | Restore => {
                self.ask(&GetSandbox { sandbox_id }, Purpose::Diff(Asked::Before(action)))
            }
            WholeBranch => self.visit(View::Diff(Subject::Sandbox(sandbox_id))),
            _ => self.move_in_diff(subject, action),
        }
    }

    /// Tells whether Escape had something to undo here. If not, it leaves the view.
    pub(super) fn back_in_diff(&mut self, subject: &Subject) -> bool {
        let view = self.diff_view(subject);
        view.anchor.take().is_some() || !std::mem::take(&mut view.query).is_empty()
    }

    pub(super) fn diff_replied(&mut self, asked: Asked, reply: Reply) -> Result<(), Error> {
        match asked {
            Asked::Diff(subject) => self.put_diff(&subject, reply.and_then(read)),
            Asked::Comment(subject) => reply.map(|_| self.diff_view(&subject).anchor = None)?,
            Asked::Send { restarts } => self.comments_sent(read(reply?)?, restarts),
            Asked::Before(action) => self.confirm_in_diff(action, read(reply?)?),
            Asked::Commit(sandbox) => reply.map(|_| self.land_sandbox(sandbox, None))?,
            Asked::Land => self.sandbox_landed(read(reply?)?),
            Asked::EndSession(sandbox) => reply.map(|_| self.discard_sandbox(sandbox, None))?,
            Asked::Discard | Asked::Restore => self.sandbox_changed(&asked, read(reply?)?),
        }
        Ok(())
    }

    /// A form was submitted, or a confirmation given.
    pub(super) fn carry_out_in_diff(
        &mut self,
        intent: Intent,
        answers: &Answers,
    ) -> Result<(), String> {
        match intent {
            Intent::Comment(subject, mut comment) => {
                comment.text = answers.text(comments::TEXT).to_owned();
                let request = SaveComment { subject: subject.clone(), comment: *comment };
                self.ask(&request, Purpose::Diff(Asked::Comment(subject)));
            }
            Intent::DeleteComment(id) => {
                self.ask(&DeleteComment { id }, Purpose::Announce("Deleted the comment.".into()))
            }
            Intent::Land(sandbox) => self.land_sandbox(sandbox, answers.given(landing::MESSAGE)),
            Intent::Discard { sandbox, session } => self.discard_sandbox(sandbox, session),
            Intent::Restore(sandbox_id) => {
                self.state.notify(Role::Muted, "Restoring…");
                self.ask(&RestoreSandbox { sandbox_id }, Purpose::Diff(Asked::Restore));
            }
        }
        Ok(())
    }
}
