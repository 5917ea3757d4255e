//! Writing, deleting and sending comments.

use canopy_protocol::review::{DiffLine, Sent, Subject};

use crate::state::dialog::{self, Confirm};
use crate::state::diff::Intent;
use crate::state::diff::text::shown;
use crate::state::form::{Field, Form};
use crate::text::counted;
use crate::theme::Role;
use crate::update::Step;

pub const TEXT: &str = "Comment";
/// The form may cover the code.
const LINES_QUOTED: usize = 4;

impl Step<'_> {
    /// Opens the comment at the cursor, or a new one.
    pub(super) fn write_comment(&mut self, subject: &Subject) {
        let view = self.diff_view(subject);
        let written = view.comment_at_cursor().filter(|_| view.anchor.is_none()).cloned();
        let Some(comment) = written.or_else(|| view.draft()) else {
            return self.state.announce(Role::Attention, "A comment goes on lines of one file.");
        };
        let field = Field::lines(TEXT, &comment.text, ".md")
            .placeholder("what should change, and why")
            .required("Write the comment first.");
        let quote = |line: &DiffLine| format!("{} {:.70}\n", line.sign(), shown(&line.text));
        let code: String = comment.lines.iter().take(LINES_QUOTED).map(quote).collect();
        let (title, note) = (comment.place(), code + "It is kept until you send it.");
        let intent = dialog::Intent::Diff(Intent::Comment(subject.clone(), comment.into()));
        self.open_form(Form::new(&title, "save", intent, vec![field]).noting(&note));
    }

    pub(super) fn confirm_deleting_comment(&mut self, subject: &Subject) {
        let Some(comment) = self.diff_view(subject).comment_at_cursor().cloned() else { return };
        self.confirm_first(Confirm {
            title: "Delete this comment?".into(),
            consequence: format!("It has not been sent, and is lost:\n\n{:.200}", comment.text),
            verb: "delete",
            intent: dialog::Intent::Diff(Intent::DeleteComment(comment.id)),
        });
    }

    pub(super) fn comments_sent(&mut self, Sent { count, to, kept }: Sent, restarts: bool) {
        let lead = if restarts && count > 0 { "The whole graph is running again. " } else { "" };
        let sent =
            format!("{lead}Sent {} to {}.", counted(count as usize, "comment"), to.join(", "));
        match kept.is_empty() {
            true => self.state.announce(Role::Done, sent),
            false => {
                self.state.notify(Role::Attention, format!("{sent} Not sent: {}.", kept.join("; ")))
            }
        }
    }
}
