//! Notes that agents keep for each other. They are people's work, so they are in the main database.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, ensure};
use canopy_protocol::inbox::{Detail, Format};
use canopy_protocol::rag::{Forget, Hit, Hits, ListNotes, Note, Remember};
use canopy_protocol::{Done, Error, Event, Role};
use jiff::Timestamp;
use rusqlite::{Connection, Row, params};

use super::notebook::{is_for, path_of};
use super::{Rag, passages};
use crate::dispatch::{Assessment, Call, Scope};
use crate::planning::Asker;
use crate::{git, id};

const MAX_CHARS: usize = 4000;
const MOST_IN_A_PROJECT: u32 = 1000;
const SELECT: &str = "SELECT id, project, author, created_at, text FROM rag_notes";

impl Rag {
    pub(super) async fn remember(self: Arc<Self>, call: Call, request: Remember) -> Result<Note> {
        let (text, project) = (accepted(&request.text)?, self.project_of(&call).await?);
        let (id, author) = (id::short(&id::new()).into(), self.author(&call));
        let note = Note { id, project, author, created_at: Timestamp::now() };
        let note = self.services.store.transact(move |db| insert(db, note, &text)).await?;
        self.notes_changed();
        Ok(note)
    }

    pub(super) async fn forget(self: Arc<Self>, call: Call, request: Forget) -> Result<Done> {
        let (note, _) = self.find_note(&call, request).await?;
        let delete = "DELETE FROM rag_notes WHERE id = ?";
        self.services.store.transact(move |db| Ok(db.execute(delete, [note.id])?)).await?;
        self.notes_changed();
        Ok(Done {})
    }

    pub(super) async fn list_notes(self: Arc<Self>, _: Call, _: ListNotes) -> Result<Hits> {
        Ok(Hits { items: self.services.store.transact(|db| all(db)).await?, caveat: None })
    }

    pub(super) async fn assess_remembering(
        self: Arc<Self>,
        _: Call,
        request: Remember,
        usual: Assessment,
    ) -> Result<Assessment> {
        accepted(&request.text)?;
        Ok(Assessment { title: "keep a note that later agents will find".into(), ..usual })
    }

    pub(super) async fn assess_forgetting(
        self: Arc<Self>,
        call: Call,
        request: Forget,
        usual: Assessment,
    ) -> Result<Assessment> {
        let (note, text) = self.find_note(&call, request).await?;
        let details = vec![Detail::new("The note", &text, Format::Code)];
        Ok(Assessment { title: format!("delete the note {}", note.id), details, ..usual })
    }

    /// The project whose notes an agent is confined to. The owner has all of them.
    pub(super) async fn confinement(&self, call: &Call) -> Result<Option<String>> {
        match call.caller.role {
            Role::Agent => self.project_of(call).await,
            _ => Ok(None),
        }
    }

    /// A worktree counts as its main checkout, so a note outlives the worktree.
    async fn project_of(&self, call: &Call) -> Result<Option<String>> {
        let session = call.caller.session().and_then(|id| self.sessions.item(id).ok());
        let (call, of_session) = (call.clone(), session.map(|session| session.workdir));
        let project = move |db: &rusqlite::Transaction| {
            let workdir = Asker::of(db, &call)?.workdir().map(String::from).or(of_session);
            let folder = workdir.map(Into::into).or_else(|| call.folder());
            let project = folder.map(|it| git::locate(&it).map_or(it, |found| found.project));
            Ok(project.map(|it| it.canonicalize().unwrap_or(it).display().to_string()))
        };
        self.services.store.transact(project).await
    }

    fn author(&self, call: &Call) -> String {
        let session = call.caller.session().and_then(|id| self.sessions.item(id).ok());
        match (session, &call.caller.scope, call.caller.role) {
            (Some(session), ..) => session.name,
            (None, Some(Scope::Run(_)), _) => "a graph's node".into(),
            (None, Some(Scope::Thread(_)), _) => "a thread".into(),
            (None, _, Role::Owner) => "the user".into(),
            (None, ..) => "an agent".into(),
        }
    }

    /// With its text.
    async fn find_note(&self, call: &Call, Forget { id }: Forget) -> Result<(Note, String)> {
        let (project, wanted) =
            (self.confinement(call).await?, id.trim_start_matches("note:").to_owned());
        let find = move |db: &rusqlite::Transaction| {
            let mut query = db.prepare(&format!("{SELECT} WHERE id = ?"))?;
            Ok(query.query_map([wanted], read)?.next().transpose()?)
        };
        let found = self.services.store.transact(find).await?;
        found.filter(|(note, _)| is_for(note, project.as_deref())).context(Error::not_found(
            format!("there is no note `{id:.60}`; a search gives each note's id"),
        ))
    }

    fn notes_changed(&self) {
        self.notes_version.fetch_add(1, Ordering::Relaxed);
        self.services.events.publish(Event::RagChanged);
    }
}

fn accepted(text: &str) -> Result<String> {
    let text = passages::tidy(&text.replace("\r\n", "\n")).trim().to_owned();
    ensure!(!text.is_empty(), Error::bad_request("the note is empty; give it some text"));
    ensure!(
        text.chars().count() <= MAX_CHARS,
        Error::too_large(format!(
            "a note has {MAX_CHARS} characters at most; cut it, or write a document"
        ))
    );
    Ok(text)
}

/// If the project has a note with this text, gives that one.
fn insert(db: &Connection, note: Note, text: &str) -> Result<Note> {
    let mut same = db.prepare(&format!("{SELECT} WHERE project IS ? AND text = ?"))?;
    if let Some(found) = same.query_map(params![note.project, text], read)?.next() {
        return Ok(found?.0);
    }
    let count = "SELECT count(*) FROM rag_notes WHERE project IS ?";
    ensure!(
        db.query_row(count, [&note.project], |row| row.get::<_, u32>(0))? < MOST_IN_A_PROJECT,
        Error::too_large(format!("this project has {MOST_IN_A_PROJECT} notes; forget some first"))
    );
    db.execute(
        "INSERT INTO rag_notes (id, project, author, created_at, text) VALUES (?, ?, ?, ?, ?)",
        params![note.id, note.project, note.author, note.created_at, text],
    )?;
    Ok(note)
}

/// The newest first.
pub fn all(db: &Connection) -> Result<Vec<Hit>> {
    let mut query = db.prepare(&format!("{SELECT} ORDER BY rowid DESC"))?;
    let hit = |(note, text)| Hit {
        path: path_of(&note),
        line: 1,
        first_line: 1,
        text,
        note: Some(note),
        ..Hit::default()
    };
    Ok(query.query_map([], |row| read(row).map(hit))?.collect::<Result<_, _>>()?)
}

pub fn count(db: &Connection) -> Result<usize> {
    Ok(db.query_row("SELECT count(*) FROM rag_notes", [], |row| row.get::<_, u32>(0))? as usize)
}

fn read(row: &Row) -> rusqlite::Result<(Note, String)> {
    let (id, project, author, created_at, text) = row.try_into()?;
    Ok((Note { id, project, author, created_at }, text))
}
