//! The GitHub account that this host is signed in to, by the device flow.

use std::io::ErrorKind::NotFound;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::remote::{Link, LogIn, LogOut, SignIn};
use canopy_protocol::{Done, Error};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, OnceCell, watch};
use tokio::task::{AbortHandle, spawn_blocking};

use crate::dispatch::{Call, Routes, Services};
use crate::github::{Answer, DeviceCode, GitHub, Status, TOKEN_REJECTED};

const DEVICE_GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";
const SLOWER_BY: Duration = Duration::from_secs(5);
const EXPIRED: &str = "the code expired before it was entered; run canopy remote login again";

/// It has no `Debug`, which would print the token.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub token: String,
    login: String,
    id: u64,
}

pub struct Account {
    pub identity: watch::Sender<Option<Identity>>,
    services: Arc<Services>,
    link: watch::Sender<Link>,
    github: OnceCell<GitHub>,
    /// The sign-in under way. It is locked while the file changes.
    signing_in: Mutex<Option<AbortHandle>>,
}

impl Account {
    /// It is for the daemon's start, and blocks.
    pub fn load(services: Arc<Services>, link: watch::Sender<Link>) -> Arc<Self> {
        let (identity, github, signing_in) = Default::default();
        let account = Self { identity, services, link, github, signing_in };
        match std::fs::read(account.file()).map(|text| serde_json::from_slice(&text)) {
            Ok(Ok(identity)) => account.adopt(Some(identity)),
            Err(fault) if fault.kind() == NotFound => {}
            _ => account.fail("remote/github.json cannot be read; run canopy remote login".into()),
        }
        Arc::new(account)
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::log_in);
        routes.add(self, Self::log_out);
    }

    pub fn token(&self) -> Result<String, Error> {
        let token = self.identity.borrow().as_ref().map(|identity| identity.token.clone());
        token.ok_or_else(|| Error::bad_request("not signed in to GitHub; run canopy remote login"))
    }

    pub async fn uid_of(&self, login: &str) -> Result<u64> {
        let token = self.token()?;
        Ok(self.github().await?.user_named(login.trim(), &token).await?.uid)
    }

    async fn log_in(self: Arc<Self>, _: Call, _: LogIn) -> Result<SignIn> {
        let client_id = self.services.config.current().github_client_id.trim().to_owned();
        ensure!(
            !client_id.is_empty(),
            Error::bad_request(format!(
                "remote.github_client_id is not set in {}; ask the relay's operator for it",
                self.services.home.config().display()
            ))
        );
        let mut signing_in = self.signing_in.lock().await;
        let code = match self.github().await?.device_code(&client_id).await {
            Ok(Answer::Given(code)) => code,
            Ok(Answer::Refused { error, .. }) => bail!(Error::bad_request(explained(&error))),
            Err(fault) if fault.downcast_ref().is_some_and(|Status(it)| it.as_u16() == 404) => {
                bail!(Error::bad_request(explained("incorrect_client_credentials")))
            }
            Err(fault) => return Err(fault),
        };
        let shown = SignIn {
            user_code: code.user_code.clone(),
            verification_uri: code.verification_uri.clone(),
            verification_uri_complete: code.verification_uri_complete.clone(),
            expires_at: Timestamp::now() + SignedDuration::from_secs(code.expires_in.into()),
        };
        self.link.send_modify(|it| (it.sign_in, it.sign_in_error) = (Some(shown.clone()), None));
        let (account, expires_at) = (self.clone(), shown.expires_at);
        let following = tokio::spawn(async move {
            if let Err(fault) = account.follow(&client_id, &code, expires_at).await {
                account.fail(format!("{fault:#}"));
            }
        });
        signing_in.replace(following.abort_handle()).inspect(AbortHandle::abort);
        Ok(shown)
    }

    async fn follow(&self, client_id: &str, code: &DeviceCode, until: Timestamp) -> Result<()> {
        let github = self.github().await?;
        let form = [
            ("client_id", client_id),
            ("device_code", &code.device_code),
            ("grant_type", DEVICE_GRANT),
        ];
        let mut interval = Duration::from_secs(code.interval.max(1).into());
        let token = loop {
            tokio::time::sleep(interval).await;
            ensure!(Timestamp::now() < until, EXPIRED);
            match github.token(&form).await {
                Ok(Answer::Given(token)) => break token.access_token,
                Ok(Answer::Refused { error, .. }) if error == "authorization_pending" => {}
                Ok(Answer::Refused { error, interval: asked }) if error == "slow_down" => {
                    let asked = Duration::from_secs(asked.unwrap_or(0).into());
                    interval = asked.max(interval + SLOWER_BY);
                }
                Ok(Answer::Refused { error, .. }) => bail!(explained(&error)),
                // The code is still good, and the network may be back in time.
                Err(fault) => tracing::warn!("signing in: {fault:#}"),
            }
        };
        let user = github.owner_of(&token).await?.context(TOKEN_REJECTED)?;
        let identity = Identity { token, login: user.login, id: user.uid };
        let _changing = self.signing_in.lock().await;
        let (file, written) = (self.file(), identity.clone());
        spawn_blocking(move || super::keep(&file, &written)).await??;
        self.adopt(Some(identity));
        Ok(())
    }

    async fn log_out(self: Arc<Self>, _: Call, _: LogOut) -> Result<Done> {
        let mut signing_in = self.signing_in.lock().await;
        signing_in.take().inspect(AbortHandle::abort);
        self.adopt(None);
        match tokio::fs::remove_file(self.file()).await {
            Err(fault) if fault.kind() != NotFound => {
                Err(fault).with_context(|| format!("cannot remove {}", self.file().display()))
            }
            _ => Ok(Done {}),
        }
    }

    fn adopt(&self, identity: Option<Identity>) {
        self.link.send_modify(|link| {
            (link.login, link.uid) = identity.as_ref().map(|it| (it.login.clone(), it.id)).unzip();
            (link.sign_in, link.sign_in_error) = (None, None);
        });
        self.identity.send_replace(identity);
    }

    fn fail(&self, why: String) {
        self.link.send_modify(|link| (link.sign_in, link.sign_in_error) = (None, Some(why)));
    }

    async fn github(&self) -> Result<&GitHub> {
        self.github.get_or_try_init(async || GitHub::locate()).await
    }

    fn file(&self) -> PathBuf {
        super::file(&self.services, "github.json")
    }
}

fn explained(error: &str) -> String {
    match error {
        "expired_token" | "token_expired" => EXPIRED.into(),
        "access_denied" => "the sign-in was denied on GitHub; run canopy remote login again".into(),
        "incorrect_client_credentials" => {
            "GitHub knows no such OAuth app; check remote.github_client_id".into()
        }
        "device_flow_disabled" => {
            "the OAuth app has no device flow; ask the relay's operator to enable it".into()
        }
        "unverified_user_email" => {
            "verify your primary email address on GitHub, and run canopy remote login again".into()
        }
        other => format!("GitHub refused the sign-in ({other:?}); run canopy remote login again"),
    }
}
