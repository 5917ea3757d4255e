//! The owner's token, and one for each launched process. Of those, only hashes are kept.

use std::collections::HashMap;

use anyhow::Result;
use canopy_protocol::Role;
use parking_lot::Mutex;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Caller;
use crate::home::{self, Home};
use crate::store::Store;

/// Where a launched process finds its token. Agent CLIs drop variables named `*_TOKEN`.
pub const CALLER_VARIABLE: &str = "CANOPY_CALLER";

type Hash = [u8; 32];

/// What a token was issued for, by id.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Run(String),
    Session(String),
    /// A hook or a probe.
    Errand(String),
    /// A session in which a node's conversation goes on with a person.
    TakenOver(String),
}

pub struct Tokens {
    store: Store,
    owner: Hash,
    issued: Mutex<HashMap<Hash, Scope>>,
}

impl Tokens {
    pub async fn load(home: &Home, store: Store) -> Result<Self> {
        let issued = store.transact(|tx| {
            let mut rows = tx.prepare("SELECT hash, scope FROM tokens")?;
            let rows = rows.query_and_then([], |row| {
                Ok((row.get(0)?, serde_json::from_value(row.get(1)?)?))
            })?;
            rows.collect::<Result<_>>()
        });
        let owner = hash(&owner_token(home)?);
        Ok(Self { store, owner, issued: Mutex::new(issued.await?) })
    }

    /// Hashes are compared, so the time that it takes tells nothing about a token.
    pub fn caller(&self, token: &str) -> Option<Caller> {
        let hash = hash(token);
        if hash == self.owner {
            return Some(Caller { role: Role::Owner, scope: None });
        }
        let scope = self.issued.lock().get(&hash).cloned()?;
        Some(Caller { role: Role::Agent, scope: Some(scope) })
    }

    pub fn is_live(&self, scope: &Scope) -> bool {
        self.issued.lock().values().any(|issued| issued == scope)
    }

    pub async fn issue(&self, scope: Scope) -> Result<String> {
        let minted = self.store.transact(move |tx| Minted::new(tx, scope)).await?;
        Ok(self.admit(minted))
    }

    /// Puts a token in force, once the transaction that made it has committed.
    pub fn admit(&self, Minted { token, scope }: Minted) -> String {
        self.issued.lock().insert(hash(&token), scope);
        token
    }

    pub async fn revoke(&self, scope: &Scope) -> Result<()> {
        self.dismiss(scope);
        let scope = scope.clone();
        self.store.transact(move |tx| Minted::erase(tx, &scope)).await
    }

    /// Takes out of force a token that a transaction has erased.
    pub fn dismiss(&self, scope: &Scope) {
        self.issued.lock().retain(|_, issued| issued != scope);
    }
}

/// A token that is stored with whatever it is for, which saves that a transaction.
pub struct Minted {
    token: String,
    scope: Scope,
}

impl Minted {
    pub fn new(db: &Connection, scope: Scope) -> Result<Self> {
        let token = new_token();
        let row = (hash(&token), serde_json::to_string(&scope)?);
        db.prepare_cached("INSERT INTO tokens (hash, scope) VALUES (?, ?)")?.execute(row)?;
        Ok(Self { token, scope })
    }

    pub fn erase(db: &Connection, scope: &Scope) -> Result<()> {
        let scope = serde_json::to_string(scope)?;
        db.prepare_cached("DELETE FROM tokens WHERE scope = ?")?.execute([scope])?;
        Ok(())
    }
}

fn owner_token(home: &Home) -> Result<String> {
    let saved = std::fs::read_to_string(home.token()).unwrap_or_default();
    if hex::decode(saved.trim()).is_ok_and(|bytes| bytes.len() == 32) {
        return Ok(saved.trim().into());
    }
    let token = new_token();
    home::replace_file(&home.token(), token.as_bytes())?;
    Ok(token)
}

fn new_token() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

fn hash(token: &str) -> Hash {
    Sha256::digest(token).into()
}
