//! The owner's token, and one for each launched process, which works while that process runs.
//!
//! Only hashes are kept, in the keeper's memory. So they outlive a daemon and no reboot, and a
//! launch needs no disk.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use canopy_protocol::Role;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Caller;
use crate::home::{self, Home};
use crate::process::{Environment, Processes};
use crate::redact::{self, TOKEN_MARK};

/// Where a launched process finds its token. Agent CLIs drop variables named `*_TOKEN`.
pub const CALLER_VARIABLE: &str = "CANOPY_CALLER";

/// With a hash after it, the key under which the keeper remembers a scope.
const REMEMBERED: &str = "token ";
/// The same for the environment that the token was handed over in.
const LAUNCHED_IN: &str = "launched in ";
/// The same for a run whose node asked for the browser.
const BROWSES: &str = "browses ";

/// What a token was issued for. Each id is also the key of its process.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Run(String),
    Session(String),
    /// A hook or a probe.
    Errand(String),
    /// A session in which a node's conversation goes on with a person.
    TakenOver(String),
    /// The same for each turn of a thread, so that its asks outlive the turn.
    Thread(String),
}

impl Scope {
    pub fn session(&self) -> Option<&str> {
        match self {
            Self::Session(id) | Self::TakenOver(id) => Some(id),
            _ => None,
        }
    }

    pub fn process(&self) -> &str {
        let (Self::Run(id)
        | Self::Session(id)
        | Self::Errand(id)
        | Self::TakenOver(id)
        | Self::Thread(id)) = self;
        id
    }
}

pub struct Tokens {
    processes: Processes,
    owner: String,
    /// By hash.
    issued: Mutex<HashMap<String, Grant>>,
}

struct Grant {
    scope: Scope,
    /// Cancelled as the grant is dropped.
    end: DropGuard,
}

impl Grant {
    fn new(scope: Scope) -> Self {
        Self { scope, end: CancellationToken::new().drop_guard() }
    }
}

impl Tokens {
    pub fn load(home: &Home, processes: Processes) -> Result<Self> {
        let mut issued = HashMap::new();
        for (key, scope) in processes.recall_all(REMEMBERED) {
            match serde_json::from_str::<Scope>(&scope) {
                Ok(scope) if processes.is_running(scope.process()) => {
                    issued.insert(key[REMEMBERED.len()..].into(), Grant::new(scope));
                }
                _ => forget(&processes, &key[REMEMBERED.len()..]),
            }
        }
        Ok(Self {
            processes,
            owner: hash(&private_token(&home.token())?),
            issued: Mutex::new(issued),
        })
    }

    /// Also gives what is cancelled when the token ends. Hashes are compared, so the time that
    /// this takes tells nothing about a token.
    pub fn caller(&self, token: &str) -> Option<(Caller, CancellationToken)> {
        let hash = hash(token);
        if hash == self.owner {
            return Some((Caller::new(Role::Owner, None), CancellationToken::new()));
        }
        let issued = self.issued.lock();
        let Grant { scope, end } = issued.get(&hash).filter(|grant| self.is_live(&grant.scope))?;
        Some((Caller::new(Role::Agent, Some(scope.clone())), end.token().clone()))
    }

    /// For signing what is to last as long as the owner's token.
    pub fn owner_secret(&self) -> &str {
        &self.owner
    }

    /// What is cancelled when that token ends.
    pub fn end_of(&self, scope: &Scope) -> Option<CancellationToken> {
        let issued = self.issued.lock();
        issued.values().find(|grant| grant.scope == *scope).map(|grant| grant.end.token().clone())
    }

    pub fn is_live(&self, scope: &Scope) -> bool {
        self.processes.is_running(scope.process())
    }

    /// Ends any earlier token of the same id, which the new process would bring back to life.
    pub fn issue(&self, scope: Scope) -> String {
        self.revoke(&scope);
        let token = new_token();
        let hash = hash(&token);
        self.processes.remember(&format!("{REMEMBERED}{hash}"), serde_json::to_string(&scope).ok());
        self.issued.lock().insert(hash, Grant::new(scope));
        token
    }

    /// Forgets the token, and so closes the connections that were opened with it.
    pub fn revoke(&self, scope: &Scope) {
        let mut issued = self.issued.lock();
        for (hash, _) in issued.extract_if(|_, grant| grant.scope.process() == scope.process()) {
            forget(&self.processes, &hash);
        }
    }

    pub(super) fn note_environment(&self, token: &str, env: &Environment) {
        let key = format!("{LAUNCHED_IN}{}", hash(token));
        self.processes.remember(&key, serde_json::to_string(env).ok());
    }

    /// What its process was launched with, whatever that has made of it since.
    pub fn environment_of(&self, scope: &Scope) -> Option<Environment> {
        serde_json::from_str(&self.recall(LAUNCHED_IN, scope)?).ok()
    }

    /// It holds for the token's life, whatever becomes of the node's config meanwhile.
    pub fn allow_browser(&self, token: &str) {
        self.processes.remember(&format!("{BROWSES}{}", hash(token)), Some("yes".into()));
    }

    /// Only a node has to ask for it.
    pub fn has_browser(&self, caller: &Caller) -> bool {
        match &caller.scope {
            Some(scope @ Scope::Run(_)) => self.recall(BROWSES, scope).is_some(),
            _ => true,
        }
    }

    fn recall(&self, kind: &str, scope: &Scope) -> Option<String> {
        let issued = self.issued.lock();
        let (hash, _) = issued.iter().find(|(_, grant)| grant.scope == *scope)?;
        self.processes.recall(&format!("{kind}{hash}"))
    }
}

fn forget(processes: &Processes, hash: &str) {
    for kind in [REMEMBERED, LAUNCHED_IN, BROWSES] {
        processes.remember(&format!("{kind}{hash}"), None);
    }
}

/// The token in that file. One that another user could have read or written is replaced.
pub fn private_token(path: &Path) -> Result<String> {
    let is_private = fs::metadata(path).is_ok_and(|file| {
        file.mode() & 0o077 == 0 && file.uid() == rustix::process::geteuid().as_raw()
    });
    let saved = fs::read_to_string(path).unwrap_or_default();
    if is_private && redact::is_token(saved.trim().as_bytes()) {
        return Ok(saved.trim().into());
    }
    let token = new_token();
    home::replace_file(path, token.as_bytes())?;
    Ok(token)
}

fn new_token() -> String {
    format!("{TOKEN_MARK}{}", hex::encode(rand::random::<[u8; 28]>()))
}

fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}
