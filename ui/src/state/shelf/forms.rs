//! The dialogs of the shelf.

use canopy_protocol::session::{Session, SessionKind};
use canopy_protocol::shelf::ShelfItem;

use super::{Addition, Intent};
use crate::state::State;
use crate::state::dialog::{self, Confirm};
use crate::state::form::{Answers, Field, Form};
use crate::theme::Role;

pub const SESSION: &str = "Session";
const HOSTS: &str = "the host's";

impl State {
    /// The sessions that can be sent a file, agents first.
    pub fn running_sessions(&self) -> Vec<&Session> {
        let mut running = Vec::from_iter(self.sessions.iter().filter(|it| it.exit_code.is_none()));
        running.sort_by_key(|session| session.kind != SessionKind::Agent);
        running
    }

    pub fn add_form(&self, typed: &Addition) -> Form {
        let sessions = self.running_sessions();
        let names = [HOSTS].into_iter().chain(sessions.iter().map(|it| it.name.as_str()));
        let shelf = Field::choice("Shelf", names, typed.session.as_deref().unwrap_or(HOSTS));
        let agents = sessions.iter().filter(|session| session.kind == SessionKind::Agent);
        let shelf = agents.fold(shelf, |field, agent| {
            field.note(&agent.name, Role::Muted, "Its agent is told of the file once it is ready.")
        });
        let fields = vec![
            Field::text("File", &typed.paths)
                .placeholder("type a path, or drop a file here")
                .required("Type a file's path, or drop one here."),
            shelf,
            Field::text("Caption", typed.caption.as_deref().unwrap_or_default())
                .placeholder("none"),
        ];
        let form = Form::new("Add to the shelf", "add", dialog::Intent::Shelf(Intent::Add), fields);
        form.noting(match self.host.remote {
            true => "The file is on this machine, and is uploaded. It may have 20 MiB.",
            false => "The shelf keeps a copy, of up to 20 MiB.",
        })
    }

    /// It starts on the session that had the focus last.
    pub fn send_form(&self, item: &ShelfItem) -> Form {
        let sessions = self.running_sessions();
        let last = self.last_visited_session().map_or("", |it| &it.name);
        let field = Field::choice(SESSION, sessions.iter().map(|it| &it.name), last);
        let field = sessions.iter().fold(field, |field, session| {
            let note = match session.kind {
                SessionKind::Agent => "Its agent is told of the file once it is ready.",
                SessionKind::Terminal => "The file's path is typed there, with no Enter.",
            };
            field.note(&session.name, Role::Muted, note)
        });
        let intent = dialog::Intent::Shelf(Intent::Send(item.file_id.clone()));
        Form::new(&format!("Send {}", item.name), "send", intent, vec![field])
    }
}

pub fn addition(answers: &Answers) -> Addition {
    Addition {
        paths: answers.text("File").into(),
        session: answers.given("Shelf").filter(|name| name != HOSTS),
        caption: answers.given("Caption"),
    }
}

pub fn delete(item: &ShelfItem) -> Confirm {
    Confirm {
        title: "Delete this file?".into(),
        consequence: format!(
            "The shelf's copy of {} is removed for good, and its path stops working.",
            item.name
        ),
        verb: "delete",
        intent: dialog::Intent::Shelf(Intent::Delete(item.file_id.clone())),
    }
}
