//! Who is asking: a browser by its cookie, a host by its GitHub token. All is kept in memory.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, COOKIE};
use cookie::Cookie;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

use super::refusal::Refusal;
use super::turn::Secret;
use crate::github::{GitHub, User};

pub const SESSION_COOKIE: &str = "cr_session";
pub const SESSION_LASTS: Duration = Duration::from_hours(12);
const CHECK_LASTS: Duration = Duration::from_mins(5);
const MOST_REMEMBERED: usize = 20_000;
const MOST_FOR_ONE_USER: usize = 32;
const CALLS_TO_GITHUB_AT_ONCE: usize = 32;
const LONGEST_TOKEN: usize = 255;

pub struct OAuthApp {
    pub client_id: String,
    pub client_secret: Secret,
}

pub struct Accounts {
    /// That of the relay's public address.
    pub origin: String,
    pub app: OAuthApp,
    pub github: GitHub,
    /// The logins that may have a room, in lower case. If empty, all may.
    allowed: Vec<String>,
    sessions: Mutex<Known>,
    tokens: Mutex<Known>,
    calls: Semaphore,
}

/// Users by the hash of a secret, for a time.
#[derive(Default)]
struct Known(HashMap<[u8; 32], (User, Instant)>);

impl Known {
    fn get(&self, secret: &str, now: Instant) -> Option<User> {
        self.0.get(&hash(secret)).filter(|(_, until)| now < *until).map(|(user, _)| user.clone())
    }

    /// One user's oldest goes first, so that nobody can push the others out.
    fn put(&mut self, secret: &str, user: User, until: Instant) {
        let own = self.0.values().filter(|(other, _)| other.uid == user.uid).count();
        if own >= MOST_FOR_ONE_USER || self.0.len() >= MOST_REMEMBERED {
            let all = self.0.iter();
            let may_go = all.filter(|(_, (it, _))| own < MOST_FOR_ONE_USER || it.uid == user.uid);
            let oldest = may_go.min_by_key(|(_, (_, until))| *until).map(|(key, _)| *key);
            oldest.and_then(|key| self.0.remove(&key));
        }
        self.0.insert(hash(secret), (user, until));
    }
}

fn hash(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}

impl Accounts {
    pub fn new(origin: String, app: OAuthApp, github: GitHub, allowed: &[String]) -> Self {
        Self {
            origin,
            app,
            github,
            allowed: allowed.iter().map(|login| login.trim().to_lowercase()).collect(),
            sessions: Mutex::default(),
            tokens: Mutex::default(),
            calls: Semaphore::new(CALLS_TO_GITHUB_AT_ONCE),
        }
    }

    pub fn room_of(&self, user: &User) -> Result<u64, Refusal> {
        let is_allowed = self.allowed.is_empty() || self.allowed.contains(&user.login);
        is_allowed.then_some(user.uid).ok_or(Refusal::NotAllowed)
    }

    pub fn begin_session(&self, user: User) -> String {
        let session = super::secret();
        self.sessions.lock().put(&session, user, Instant::now() + SESSION_LASTS);
        session
    }

    pub fn end_session(&self, session: &str) {
        self.sessions.lock().0.remove(&hash(session));
    }

    /// A browser's session, and whose it is.
    pub fn signed_in(&self, headers: &HeaderMap) -> Result<(String, User), Refusal> {
        let session = cookie(headers, SESSION_COOKIE).ok_or(Refusal::Unauthorized)?;
        let user = self.sessions.lock().get(&session, Instant::now());
        Ok((session, user.ok_or(Refusal::Unauthorized)?))
    }

    pub async fn bearer(&self, headers: &HeaderMap) -> Result<User, Refusal> {
        let token = (headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' ')))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| token.trim())
            .filter(|token| (1..=LONGEST_TOKEN).contains(&token.len()))
            .ok_or(Refusal::Unauthorized)?;
        if let Some(user) = self.tokens.lock().get(token, Instant::now()) {
            return Ok(user);
        }
        let user = self.ask(self.github.owner_of(token)).await?.ok_or(Refusal::Unauthorized)?;
        self.tokens.lock().put(token, user.clone(), Instant::now() + CHECK_LASTS);
        Ok(user)
    }

    /// An outage of GitHub is no 401, on which a host would give its token up.
    pub async fn ask<T>(
        &self,
        call: impl Future<Output = anyhow::Result<T>>,
    ) -> Result<T, Refusal> {
        let _turn = self.calls.acquire().await;
        call.await.map_err(|fault| {
            tracing::warn!("{fault:#}");
            Refusal::GithubUnavailable
        })
    }
}

pub fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    let lines = headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok());
    let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn user(uid: u64) -> User {
        User { login: format!("user{uid}"), uid }
    }

    #[test]
    fn a_secret_is_known_until_its_time_is_up() {
        let (mut known, now) = (Known::default(), Instant::now());
        known.put("secret", user(1), now + CHECK_LASTS);
        assert_eq!(known.get("secret", now + Duration::from_secs(299)), Some(user(1)));
        assert_eq!(known.get("secret", now + Duration::from_secs(300)), None);
        assert_eq!(known.get("another", now), None);
    }

    #[test]
    fn signing_in_again_and_again_pushes_out_only_ones_own() {
        let (mut known, now) = (Known::default(), Instant::now());
        known.put("bystander", user(1), now + SESSION_LASTS);
        for count in 1..=100 {
            known.put(&count.to_string(), user(2), now + SESSION_LASTS * count);
        }
        assert_eq!(known.0.len(), MOST_FOR_ONE_USER + 1);
        let found = ["bystander", "1", "100"].map(|secret| known.get(secret, now));
        assert_eq!(found, [Some(user(1)), None, Some(user(2))]);
    }
}
