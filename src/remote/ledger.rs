//! Who may come in: devices, grants and invites, in `remote/trust.json`.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use canopy_protocol::Error;
use canopy_protocol::remote::{InviteState, Trust};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::keys::{PublicKey, SharedKey};
use crate::home;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Book {
    pub devices: Vec<Paired>,
    pub grants: Vec<Trust>,
    pub invites: Vec<Invited>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Paired {
    pub id: String,
    pub key: PublicKey,
    pub label: String,
    /// A guest's. It comes from the code or the invite, never from the browser.
    pub login: Option<String>,
    /// Of a guest that came by an invite.
    pub uid: Option<u64>,
    /// Who the browser was signed in as when it paired, which gives it no right.
    pub signed_in_as: Option<String>,
    pub paired_at: Timestamp,
    pub last_seen: Option<Timestamp>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Invited {
    pub login: String,
    pub uid: u64,
    pub code_hash: String,
    pub key: SharedKey,
    pub expires_at: Timestamp,
    pub is_used: bool,
}

impl Invited {
    pub fn state(&self) -> InviteState {
        match self.is_used {
            true => InviteState::Used,
            false if self.expires_at <= Timestamp::now() => InviteState::Expired,
            false => InviteState::Live,
        }
    }

    pub fn is_live(&self) -> bool {
        self.state() == InviteState::Live
    }
}

impl Book {
    pub fn device(&self, id: &str) -> Option<&Paired> {
        self.devices.iter().find(|device| device.id == id)
    }

    pub fn grant(&self, login: &str) -> Option<&Trust> {
        self.grants.iter().find(|grant| grant.login == login)
    }

    /// In place of one with the same id.
    pub fn add(&mut self, device: Paired) {
        self.devices.retain(|other| other.id != device.id);
        self.devices.push(device);
    }
}

pub struct Ledger {
    path: PathBuf,
    book: Mutex<Book>,
    /// Why the file cannot be read. Then nobody is known, and it is not written over.
    pub fault: Option<String>,
    writing: tokio::sync::Mutex<()>,
}

impl Ledger {
    pub fn load(path: PathBuf) -> Self {
        let read = match std::fs::read(&path) {
            Err(absent) if absent.kind() == ErrorKind::NotFound => Ok(Book::default()),
            read => {
                read.map_err(anyhow::Error::from).and_then(|it| Ok(serde_json::from_slice(&it)?))
            }
        };
        let fault = read.as_ref().err().map(|cause| {
            format!(
                "{} cannot be read ({cause}); mend or delete it, then run `canopy daemon restart`",
                path.display()
            )
        });
        Self { path, book: read.unwrap_or_default().into(), fault, writing: Default::default() }
    }

    pub fn read<T>(&self, look: impl FnOnce(&Book) -> T) -> T {
        look(&self.book.lock())
    }

    pub fn check(&self) -> Result<(), Error> {
        self.fault.as_ref().map_or(Ok(()), |fault| Err(Error::bad_request(fault)))
    }

    /// It holds at once, so that a full disk cannot keep a revoked device in.
    pub fn edit<T>(&self, edit: impl FnOnce(&mut Book) -> Result<T, Error>) -> Result<T, Error> {
        self.check()?;
        edit(&mut self.book.lock())
    }

    pub async fn save(&self) -> Result<()> {
        let _alone = self.writing.lock().await;
        let (path, json) = (self.path.clone(), self.read(serde_json::to_vec_pretty)?);
        let written = tokio::task::spawn_blocking(move || {
            home::create_private_folder(path.parent().unwrap_or(&path))?;
            home::replace_file(&path, &json)
        });
        written.await?.context("the change holds only until the daemon restarts")
    }
}
