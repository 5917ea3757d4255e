//! The dialogs of a thread, and the requests that they make.

use canopy_protocol::thread::{CreateThread, EscalateThread, SessionLaunch, Thread};

use super::{Intent, UNBEGUN};
use crate::state::State;
use crate::state::dialog::{self, Confirm};
use crate::state::form::{Answers, Field, Form};
use crate::theme::Role;

const AUTO: &str = "auto";

impl State {
    fn agent_field(&self, first: &str, chosen: &str) -> Field {
        let installed = self.host.hello.harnesses.iter().map(String::as_str);
        let known = self.catalog.iter().flat_map(|it| &it.clis).map(|entry| entry.cli.as_str());
        let mut names = vec![first];
        for name in known.chain(installed) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        Field::choice("Agent", names, chosen)
    }

    fn project_field(&self, label: &str, id: &str) -> Field {
        let project = self.threads.project_of(id).map(|path| self.short_path(path));
        Field::text(label, &project.unwrap_or_default())
    }

    /// Until it has begun, a thread's agent can be chosen too.
    pub fn thread_project_form(&self, id: &str) -> Form {
        let mut fields = vec![self.project_field("Project", id).placeholder("none")];
        if id == UNBEGUN {
            let CreateThread { harness, model, .. } = &self.threads.next;
            fields.push(self.agent_field(AUTO, harness.as_deref().unwrap_or(AUTO)));
            fields.push(Field::model("Model", model.as_deref().unwrap_or_default(), "Agent"));
        }
        let intent = dialog::Intent::Thread(Intent::Project(id.into()));
        Form::new("What the thread is about", "set", intent, fields)
            .noting("Name a project's folder. With none, the thread is about this whole machine.")
    }

    pub fn next_thread(&self, answers: &Answers) -> CreateThread {
        CreateThread {
            title: None,
            harness: answers.given("Agent").filter(|name| name != AUTO),
            model: answers.given("Model"),
            project: answers.given("Project").map(|path| self.typed_path(&path)),
        }
    }

    pub fn escalation_form(&self, thread: &Thread) -> Form {
        let id = &thread.thread_id;
        let own_branch = "It gets a branch and a folder of its own. Your checkout is left alone.";
        let fields = vec![
            Field::text("Reason", "")
                .placeholder("why it needs a shell or files")
                .required("Say why the task needs a shell or files."),
            self.project_field("Folder", id).placeholder("a new empty one"),
            self.agent_field(&thread.harness, &thread.harness),
            Field::switch("Worktree", false).note("yes", Role::Muted, own_branch),
        ];
        let intent = Intent::Escalate(id.clone(), format!("tui-{id}-{}", self.now));
        Form::new("Escalate", "escalate", dialog::Intent::Thread(intent), fields)
            .noting("A full agent session gets the conversation so far, and a shell and files.")
    }

    pub fn escalation(
        &self,
        id: String,
        idempotency_key: String,
        answers: &Answers,
    ) -> EscalateThread {
        let launch = SessionLaunch {
            harness: answers.changed("Agent"),
            folder: answers.given("Folder").map(|path| self.typed_path(&path)),
            worktree: answers.is_on("Worktree"),
            ..SessionLaunch::default()
        };
        let reason = answers.text("Reason").into();
        EscalateThread { id, reason, idempotency_key, launch, title: None }
    }
}

pub fn deletion(thread: &Thread) -> Confirm {
    Confirm {
        title: format!("Delete {}?", thread.title),
        consequence:
            "Its conversation and its panel are lost. What it has queued or started stays.".into(),
        verb: "delete",
        intent: dialog::Intent::Thread(Intent::Delete(thread.thread_id.clone())),
    }
}
