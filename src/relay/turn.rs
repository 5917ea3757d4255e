//! `/turn`: credentials that last an hour, in the shared-secret scheme of coturn.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::extract::State;
use axum::http::HeaderMap;
use axum::routing::get;
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use ring::hmac;
use serde_json::{Value, json};

use super::accounts::Accounts;
use super::refusal::Refusal;
use super::rooms::Rooms;

const VALID_SECONDS: i64 = 3600;

pub struct Turn {
    /// `stun:`, `turn:` and `turns:` addresses.
    pub urls: Vec<String>,
    pub secret: Option<Secret>,
    pub is_the_only_path: bool,
}

pub enum Secret {
    Given(String),
    /// It is read at each use, so it can be changed with no restart.
    File(PathBuf),
}

impl Secret {
    pub async fn read(&self) -> Result<String> {
        let path = match self {
            Self::Given(secret) => return Ok(secret.clone()),
            Self::File(path) => path,
        };
        let file = path.clone();
        let text = tokio::task::spawn_blocking(move || crate::text::read(&file)).await??;
        let (secret, name) = (text.trim(), path.display());
        ensure!(!secret.is_empty(), "{name} is empty; put the secret in it");
        ensure!(secret.lines().count() == 1, "{name} must hold the secret alone, on one line");
        ensure!(
            !is_copied_setting(secret),
            "{name} must hold the secret alone, with no quotes and no `name=` before it"
        );
        Ok(secret.into())
    }
}

/// As a line of `turnserver.conf` or of a `.env` file has it.
fn is_copied_setting(line: &str) -> bool {
    let is_quoted = ['"', '\''].iter().any(|&mark| line.starts_with(mark) && line.ends_with(mark));
    let name = line.split_once('=').filter(|(_, value)| !value.is_empty()).unwrap_or_default().0;
    is_quoted || name.trim_end().to_lowercase().ends_with("secret")
}

pub fn routes(rooms: Arc<Rooms>, accounts: Arc<Accounts>, turn: Turn) -> Router {
    Router::new().route("/turn", get(grant)).with_state((rooms, accounts, Arc::new(turn)))
}

async fn grant(
    State((rooms, accounts, turn)): State<(Arc<Rooms>, Arc<Accounts>, Arc<Turn>)>,
    headers: HeaderMap,
) -> Result<Json<Value>, Refusal> {
    let user = match accounts.signed_in(&headers) {
        Ok((_, user)) => user,
        Err(_) => accounts.bearer(&headers).await?,
    };
    if accounts.room_of(&user).is_err() && !rooms.expects(user.uid) {
        return Err(Refusal::NotAllowed);
    }
    turn.paths_for(user.uid).await.map(Json).map_err(|fault| {
        tracing::warn!("no TURN credentials can be made: {fault:#}");
        Refusal::TurnUnavailable
    })
}

impl Turn {
    async fn paths_for(&self, uid: u64) -> Result<Value> {
        let (stun, turn): (Vec<_>, Vec<_>) =
            self.urls.iter().partition(|it| it.starts_with("stun"));
        let mut servers = Vec::from_iter((!stun.is_empty()).then(|| json!({"urls": stun})));
        if let Some(secret) = self.secret.as_ref().filter(|_| !turn.is_empty()) {
            let username = format!("{}:{uid}", Timestamp::now().as_second() + VALID_SECONDS);
            let secret = secret.read().await?;
            let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, secret.as_bytes());
            let credential = BASE64_STANDARD.encode(hmac::sign(&key, username.as_bytes()));
            servers.push(json!({"urls": turn, "username": username, "credential": credential}));
        }
        let mut paths = json!({"iceServers": servers});
        if self.is_the_only_path {
            paths["iceTransportPolicy"] = "relay".into();
        }
        Ok(paths)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_file_holds_the_secret_and_not_the_setting_that_it_was_copied_from() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let read = async |text: &str| {
            std::fs::write(&file, text).unwrap();
            Secret::File(file.path().into()).read().await.map_err(|it| it.to_string())
        };
        assert_eq!(read("\u{feff} c2VjcmV0==\r\n").await.unwrap(), "c2VjcmV0==");
        assert!(read("\n").await.unwrap_err().contains("is empty"));
        for copied in ["static-auth-secret=abc", "CANOPY_TURN_SECRET = abc", "\"abc\"", "'abc'"] {
            assert!(
                read(copied).await.unwrap_err().contains("no quotes and no `name=`"),
                "{copied}"
            );
        }
    }
}
