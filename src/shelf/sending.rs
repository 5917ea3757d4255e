//! Shelving files of this machine by their paths, as agents do and people at the host.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::session::Session;
use canopy_protocol::shelf::{
    FilesSent, MAX_FILE_BYTES, MAX_PATHS, SendFiles, Sender, ShelfItem, Unsent, name_of,
};
use canopy_protocol::{Error, Risk, Role};
use tokio::task::spawn_blocking;

use super::disk::{self, Disk, Staged};
use super::reach::Reach;
use super::{Shelf, label, named, new_file_id};
use crate::dispatch::{Assessment, Call, Scope};
use crate::session::ID_VARIABLE;
use crate::{home, redact};

impl Shelf {
    pub(super) async fn send_files(
        self: Arc<Self>,
        call: Call,
        request: SendFiles,
    ) -> Result<FilesSent> {
        let (session, label) = self.destination(&call, &request)?;
        let reach = (call.caller.role == Role::Agent).then(|| self.reach(&call, session.as_ref()));
        let workdir = reach.as_ref().and_then(|reach| reach.workdir.clone());
        let (here, reach) = (call.folder().or(workdir).unwrap_or_default(), Arc::new(reach));
        let mut sent = FilesSent::default();
        for written in request.paths {
            let path = here.join(home::expand(&written, call.environment().get("HOME")));
            let item = ShelfItem { file_id: new_file_id(), name: name_of(&path), ..label.clone() };
            let (disk, reach) = (self.disk.clone(), reach.clone());
            let copy = spawn_blocking(move || copy_in(&disk, &path, (*reach).as_ref()));
            match async { self.add(copy.await??, item).await }.await {
                Ok(item) => {
                    if item.from == Sender::User {
                        self.tell_of_arrival(&call, &item).await;
                    }
                    sent.items.push(item);
                }
                Err(cause) => {
                    sent.errors.push(Unsent { path: written, error: format!("{cause:#}") })
                }
            }
        }
        Ok(sent)
    }

    /// On its own shelf an agent only speaks to the user, as in a panel. Another session's shelf
    /// is seen by that session's agent and guests.
    pub(super) async fn assess_sending(
        self: Arc<Self>,
        call: Call,
        request: SendFiles,
        usual: Assessment,
    ) -> Result<Assessment> {
        let own = self.own_session(&call).map(|session| session.id);
        let (session, _) = self.destination(&call, &request)?;
        let Some(other) = session.filter(|session| Some(&session.id) != own.as_ref()) else {
            return Ok(Assessment { risk: Risk::Read, ..usual });
        };
        let title = format!("put files on the shelf of the session `{}`", other.name);
        Ok(Assessment { title, ..usual })
    }

    /// The session that an agent runs in, also if a person started it there in a shell.
    pub(super) fn own_session(&self, call: &Call) -> Option<Session> {
        let id = match &call.caller.scope {
            Some(scope) => scope.session()?.to_owned(),
            None if call.caller.role == Role::Agent => {
                call.given_environment()?.remove(ID_VARIABLE)?
            }
            None => return None,
        };
        self.sessions.item(&id).ok()
    }

    fn destination(
        &self,
        call: &Call,
        request: &SendFiles,
    ) -> Result<(Option<Session>, ShelfItem)> {
        // With `session_read_file`, it could read any file of its project.
        if let Some(Scope::Thread(_)) = call.caller.scope {
            bail!(Error::forbidden("a thread's agent has no files; escalate to a session"));
        }
        ensure!(
            (1..=MAX_PATHS).contains(&request.paths.len()),
            Error::bad_request(format!("give 1 to {MAX_PATHS} paths at a time"))
        );
        let session = match named(&request.session_id) {
            Some(wanted) => Some(self.sessions.item(wanted)?),
            None => self.own_session(call),
        };
        let from = if call.caller.role == Role::Agent { Sender::Agent } else { Sender::User };
        let label = label(session.as_ref(), from, request.caption.as_deref())?;
        Ok((session, label))
    }

    /// A launched agent's workdir is where it was launched, wherever it says that it is now.
    pub(super) fn reach(&self, call: &Call, session: Option<&Session>) -> Reach {
        let mut env = match &call.caller.scope {
            Some(scope) => self.services.tokens.environment_of(scope),
            None => call.given_environment(),
        };
        let mut folder = |name| env.as_mut()?.remove(name).map(PathBuf::from);
        let of_session = session.filter(|_| call.caller.scope.is_none());
        let workdir = folder("PWD").or(of_session.map(|session| session.workdir.clone().into()));
        let temporary = [folder("TMPDIR"), Some(std::env::temp_dir()), Some("/tmp".into())];
        let temporary = temporary.into_iter().flatten().collect();
        Reach { workdir, temporary, canopy_home: self.services.home.path().into() }
    }
}

fn copy_in(disk: &Disk, path: &Path, reach: Option<&Reach>) -> Result<Staged> {
    let bytes = read_in_reach(path, reach)?;
    let mut staged = disk.stage(&name_of(path))?;
    staged.file.write_all(&bytes).context("it cannot be stored")?;
    Ok(staged)
}

/// `reach` is an agent's.
pub(super) fn read_in_reach(path: &Path, reach: Option<&Reach>) -> Result<Vec<u8>> {
    ensure!(path.is_absolute(), "your folder is not known; give an absolute path");
    let real = path.canonicalize().context("it cannot be found")?;
    reach.map_or(Ok(()), |reach| reach.check(&real))?;
    let mut bytes = Vec::new();
    disk::open_regular(&real)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_FILE_BYTES,
        "it is over {} MiB; compress or split it",
        MAX_FILE_BYTES >> 20
    );
    // A copy or a hard link is in reach, whatever it was made from.
    ensure!(
        reach.is_none() || !redact::holds_token(&bytes),
        "it holds one of Canopy's tokens; take that out"
    );
    Ok(bytes)
}
