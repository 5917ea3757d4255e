//! GitHub as a way to know who someone is. No scope is ever asked for.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use canopy_protocol::Error;
use reqwest::header::ACCEPT;
use reqwest::{RequestBuilder, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use crate::web::{self, Url};

/// Names a mock on loopback, which then stands for both the site and its API.
const MOCK_VARIABLE: &str = "CANOPY_GITHUB_API";
const PATIENCE: Duration = Duration::from_secs(15);
const MAX_ANSWER_KIB: u32 = 64;
pub const LONGEST_LOGIN: usize = 39;

pub struct GitHub {
    site: Url,
    api: Url,
    client: OnceCell<reqwest::Client>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct User {
    /// In lower case.
    pub login: String,
    #[serde(rename = "id")]
    pub uid: u64,
}

#[derive(Deserialize)]
pub struct DeviceCode {
    pub device_code: String,
    pub user_code: String,
    pub verification_uri: String,
    pub verification_uri_complete: Option<String>,
    pub expires_in: u32,
    pub interval: u32,
}

#[derive(Deserialize)]
pub struct Token {
    pub access_token: String,
}

/// The sign-in endpoints refuse in the body, whatever the status.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Answer<T> {
    Given(T),
    Refused {
        error: String,
        /// With `slow_down`: the seconds between polls from now on.
        interval: Option<u32>,
    },
}

impl GitHub {
    pub fn locate() -> Result<Self> {
        let named = std::env::var(MOCK_VARIABLE).ok();
        let mock = named.as_deref().and_then(loopback_origin);
        if named.is_some() && mock.is_none() {
            tracing::warn!(
                "{MOCK_VARIABLE} is ignored: it must be http://127.0.0.1 or http://[::1]"
            );
        }
        Ok(Self {
            site: mock.clone().unwrap_or("https://github.com".parse()?),
            api: mock.unwrap_or("https://api.github.com".parse()?),
            client: OnceCell::new(),
        })
    }

    /// Whose token it is. None if GitHub rejects it.
    pub async fn owner_of(&self, token: &str) -> Result<Option<User>> {
        self.user(&["user"], token).await.map(Some).or_else(|fault| match fault.downcast_ref() {
            Some(Status(StatusCode::UNAUTHORIZED)) => Ok(None),
            _ => Err(fault),
        })
    }

    pub async fn user_named(&self, login: &str, token: &str) -> Result<User> {
        let unknown = || Error::not_found(format!("GitHub has no user {login:?}; check the login"));
        ensure!(is_login(login), unknown());
        self.user(&["users", login], token).await.map_err(|fault| match fault.downcast_ref() {
            Some(Status(StatusCode::NOT_FOUND)) => unknown().into(),
            Some(Status(StatusCode::UNAUTHORIZED)) => Error::forbidden(TOKEN_REJECTED).into(),
            _ => fault,
        })
    }

    pub fn authorize_url(&self, client_id: &str, redirect_uri: &str, state: &str) -> Url {
        let mut url = web::inside(&self.site, &["login", "oauth", "authorize"]);
        let query = [("client_id", client_id), ("redirect_uri", redirect_uri), ("state", state)];
        url.query_pairs_mut().extend_pairs(query);
        url
    }

    pub async fn device_code(&self, client_id: &str) -> Result<Answer<DeviceCode>> {
        self.post(&["login", "device", "code"], &[("client_id", client_id)]).await
    }

    pub async fn token(&self, form: &[(&str, &str)]) -> Result<Answer<Token>> {
        self.post(&["login", "oauth", "access_token"], form).await
    }

    async fn user(&self, path: &[&str], token: &str) -> Result<User> {
        let request = self.client().await?.get(web::inside(&self.api, path)).bearer_auth(token);
        let user: User = answer(request.header(ACCEPT, "application/vnd.github+json")).await?;
        Ok(User { login: user.login.to_lowercase(), ..user })
    }

    async fn post<T: DeserializeOwned>(&self, path: &[&str], form: &[(&str, &str)]) -> Result<T> {
        let request = self.client().await?.post(web::inside(&self.site, path));
        answer(request.header(ACCEPT, "application/json").form(form)).await
    }

    async fn client(&self) -> Result<&reqwest::Client> {
        let options = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let options = options.timeout(PATIENCE).pool_max_idle_per_host(0);
        self.client.get_or_try_init(|| web::client(&self.api, options)).await
    }
}

pub const TOKEN_REJECTED: &str = "github token rejected: run canopy remote login";

#[derive(Debug, thiserror::Error)]
#[error("GitHub answered {0}; try again later")]
pub struct Status(pub StatusCode);

async fn answer<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let response = request.send().await.map_err(|fault| {
        let fault = anyhow::Error::from(fault.without_url());
        anyhow!("GitHub cannot be reached ({}); try again later", fault.root_cause())
    })?;
    let status = response.status();
    if !status.is_success() && status != StatusCode::BAD_REQUEST {
        bail!(Status(status));
    }
    // A parser's complaint would quote the answer, which may hold a token.
    let parsed = serde_json::from_slice(&web::body(response, MAX_ANSWER_KIB).await?).ok();
    parsed.context("GitHub's answer cannot be read; try again later")
}

pub fn is_login(text: &str) -> bool {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || matches!(it, '-' | '_');
    (1..=LONGEST_LOGIN).contains(&text.len()) && text.chars().all(is_allowed)
}

fn loopback_origin(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_bare = url.as_str().strip_suffix('/') == Some(&url.origin().ascii_serialization());
    (url.scheme() == "http" && web::ip_of(&url)?.is_loopback() && is_bare).then_some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bare_origin_on_loopback_stands_for_github() {
        for origin in ["http://127.0.0.1", "http://127.0.0.1:8080/", "http://[::1]:9"] {
            assert!(loopback_origin(origin).is_some(), "{origin}");
        }
        for other in [
            "",
            "https://127.0.0.1",
            "http://localhost",
            "http://127.0.0.1/api",
            "http://127.0.0.1?x",
            "http://user@127.0.0.1",
            "http://127.0.0.1@example.com",
            "http://127.0.0.1.example.com",
        ] {
            assert!(loopback_origin(other).is_none(), "{other}");
        }
    }
}
