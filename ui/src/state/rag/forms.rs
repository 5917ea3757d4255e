//! The dialogs of document search.

use canopy_protocol::rag::{Hit, Note};

use super::Intent;
use crate::state::State;
use crate::state::dialog::{self, Confirm};
use crate::state::form::{Field, Form};
use crate::state::sidebar::folder_name;

pub const FOLDER: &str = "Folder";
pub const AGENT: &str = "Agent";
pub const MESSAGE: &str = "Message";

fn form(title: &str, verb: &'static str, intent: Intent, fields: Vec<Field>) -> Form {
    Form::new(title, verb, dialog::Intent::Rag(intent), fields)
}

pub fn add_folder(state: &State) -> Form {
    let field = Field::text(FOLDER, &state.short_path(&state.options.workdir));
    form(
        "Index a folder",
        "index",
        Intent::AddFolder,
        vec![field.required("Type a folder's path.")],
    )
    .noting("Its Markdown, text and PDF files are indexed, but for those that git ignores.")
}

pub fn remove_folder(state: &State) -> Form {
    let folders = state.rag.report.iter().flat_map(|report| &report.folders);
    let field = Field::choice(FOLDER, folders.map(|folder| state.short_path(&folder.path)), "");
    form("Stop indexing a folder", "remove", Intent::RemoveFolder, vec![field])
        .noting("Its files are left alone.")
}

pub fn send(state: &State, hit: &Hit) -> Form {
    let (agents, last) = (state.live_agents(), state.last_visited_session());
    let agent =
        Field::choice(AGENT, agents.iter().map(|it| &it.name), last.map_or("", |it| &it.name));
    let fields = vec![agent, Field::text(MESSAGE, "").placeholder("none")];
    let intent = Intent::Send { place: hit.path.clone() + &hit.position(), text: hit.text.clone() };
    let name = hit.note.as_ref().map_or(folder_name(&hit.path), |_| "the note");
    form(&format!("Send {name}{}", hit.position()), "send", intent, fields)
        .starting_on(MESSAGE)
        .noting("The agent gets the passage and its place as a prompt, once it is ready.")
}

pub fn delete(note: &Note, text: &str) -> Confirm {
    let cut = if text.chars().count() > 100 { "…" } else { "" };
    Confirm {
        title: "Delete this note?".into(),
        consequence: format!("No agent will find it again: “{text:.100}{cut}”"),
        verb: "delete",
        intent: dialog::Intent::Rag(Intent::DeleteNote(note.id.clone())),
    }
}
