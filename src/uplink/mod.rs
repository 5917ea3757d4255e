//! How signalling reaches this host: through a relay, or the daemon's own listener.

mod account;
mod address;
mod certificate;
mod listening;
mod port;
mod proxy;
mod relayed;
mod timing;

use std::convert::Infallible;
use std::future::pending;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use canopy_protocol::remote::{Link, Phase};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

use crate::dispatch::{Routes, Services};
use crate::relay::LABEL_CHARS;
use crate::web;
use account::Account;
use listening::Listening;
use timing::Backoff;

const MOST_UNSENT: usize = 512;

pub enum Heard {
    /// The host is in its room, which knows nothing of it yet.
    Joined,
    Frame(Delivery),
}

/// A body, with what the relay says of its sender. With no account there is no login.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delivery {
    pub from: String,
    pub body: Value,
    pub login: Option<String>,
    pub uid: Option<u64>,
}

/// The relay's answer to `GET /turn`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Paths {
    pub ice_servers: Vec<IceServer>,
    /// `relay`, if only TURN may be used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ice_transport_policy: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct IceServer {
    pub urls: Vec<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub username: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub credential: String,
}

pub struct Uplink {
    pub link: watch::Sender<Link>,
    services: Arc<Services>,
    account: Arc<Account>,
    /// Leads to the room, while the host is in one.
    outlet: Mutex<Option<mpsc::Sender<String>>>,
    /// That of the daemon's own listener, while it is open.
    bound: Mutex<Option<SocketAddr>>,
}

/// The settings that the link depends on. When they change, it is made anew.
#[derive(PartialEq)]
enum Way {
    Own(Listening),
    Relay(String),
}

/// A failure that trying again cannot mend.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Rejected(String);

/// The host as a room is to know it, and where what it hears goes.
struct Host<'a> {
    id: &'a str,
    label: String,
    heard: &'a mpsc::Sender<Heard>,
}

impl Uplink {
    pub fn start(services: Arc<Services>) -> Arc<Self> {
        let link = watch::Sender::default();
        let account = Account::load(services.clone(), link.clone());
        Arc::new(Self {
            link,
            services,
            account,
            outlet: Mutex::default(),
            bound: Mutex::default(),
        })
    }

    /// `remote_login` and `remote_logout`.
    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        self.account.routes(routes);
    }

    /// Keeps the host reachable, following the settings and the sign-in, until it is dropped.
    pub async fn run(&self, host_id: &str, heard: mpsc::Sender<Heard>) -> Infallible {
        let _off = SwitchesOff(self);
        let mut settings = self.services.config.subscribe();
        let mut identity = self.account.identity.subscribe();
        loop {
            let (way, label) = (self.way(), self.label());
            let token = identity.borrow_and_update().as_ref().map(|it| it.token.clone());
            let host = Host { id: host_id, label: label.clone(), heard: &heard };
            let changed = async {
                while way == self.way() && label == self.label() {
                    let _ = settings.changed().await;
                }
            };
            tokio::select! {
                () = async { self.keep_up(&way, token, &host).await; pending().await } => {}
                () = changed => {}
                _ = identity.changed(), if matches!(way, Way::Relay(_)) => {}
            }
        }
    }

    /// While the link is down, it is lost.
    pub fn send(&self, to: &str, body: Value) {
        if let Some(outlet) = &*self.outlet.lock() {
            let _ = outlet.try_send(json!({"to": to, "body": body}).to_string());
        }
    }

    /// With no relay, or one that does not answer, there are none.
    pub async fn paths(&self) -> Paths {
        let (Way::Relay(url), Ok(token)) = (self.way(), self.account.token()) else {
            return Paths::default();
        };
        relayed::paths(&url, &token).await.unwrap_or_else(|fault| {
            tracing::warn!("the relay gave no TURN credentials: {fault:#}");
            Paths::default()
        })
    }

    /// Asks GitHub, as the user who is signed in.
    pub async fn uid_of(&self, login: &str) -> Result<u64> {
        self.account.uid_of(login).await
    }

    /// Ends only if nothing more can be done until a setting or the sign-in changes.
    async fn keep_up(&self, way: &Way, token: Option<String>, host: &Host<'_>) {
        let url = match way {
            Way::Own(_) => None,
            Way::Relay(url) => Some(web::without_password(url).trim_end_matches('/').into()),
        };
        let is_signed_out = url.is_some() && token.is_none();
        self.fall_to(if is_signed_out { Phase::SignedOut } else { Phase::Connecting }, url, None);
        let mut backoff = Backoff::default();
        loop {
            let began = Instant::now();
            let Err(fault) = match (way, &token) {
                (Way::Own(listening), _) => self.listen(listening, host).await,
                (Way::Relay(url), Some(token)) => self.call_relay(url, token, host).await,
                (Way::Relay(_), None) => return,
            };
            let Link { url, phase, last_error, .. } = self.link.borrow().clone();
            let reason = Some(format!("{fault:#}"));
            if reason != last_error {
                tracing::warn!("Remote: {fault:#}");
            }
            if fault.is::<Rejected>() {
                return self.fall_to(Phase::Rejected, url, reason);
            }
            self.fall_to(Phase::Retrying, url, reason);
            let was_up_for = if phase == Phase::Online { began.elapsed() } else { Duration::ZERO };
            tokio::time::sleep(backoff.next(was_up_for, rand::random())).await;
        }
    }

    /// Gives the frames that the host sends from now on.
    async fn joined(&self, host: &Host<'_>) -> mpsc::Receiver<String> {
        let (outlet, unsent) = mpsc::channel(MOST_UNSENT);
        *self.outlet.lock() = Some(outlet);
        let _ = host.heard.send(Heard::Joined).await;
        self.link.send_modify(|link| {
            link.phase = Phase::Online;
            // A listener with no address to give keeps the reason for that.
            link.last_error.take_if(|_| link.url.is_some());
            link.last_reconnect = Some(Timestamp::now());
        });
        unsent
    }

    fn fall_to(&self, phase: Phase, url: Option<String>, last_error: Option<String>) {
        (*self.outlet.lock(), *self.bound.lock()) = (None, None);
        self.link.send_if_modified(|link| {
            let fallen = Link { phase, url, fingerprint: None, last_error, ..link.clone() };
            std::mem::replace(link, fallen) != *link
        });
    }

    fn way(&self) -> Way {
        let settings = self.services.config.current();
        match settings.relay_url.as_str() {
            "" => Way::Own(Listening::of(&settings)),
            url => Way::Relay(url.into()),
        }
    }

    fn label(&self) -> String {
        let label = self.services.host_label().replace(char::is_control, " ");
        match label.trim() {
            "" => "canopy".into(),
            label => label.chars().take(LABEL_CHARS).collect(),
        }
    }
}

impl Host<'_> {
    async fn hear(&self, frame: &str) {
        if let Ok(delivery) = serde_json::from_str(frame) {
            let _ = self.heard.send(Heard::Frame(delivery)).await;
        }
    }
}

struct SwitchesOff<'a>(&'a Uplink);

impl Drop for SwitchesOff<'_> {
    fn drop(&mut self) {
        self.0.fall_to(Phase::Off, None, None);
    }
}

fn file(services: &Services, name: &str) -> PathBuf {
    services.home.join("remote").join(name)
}

/// It blocks.
fn keep(path: &Path, document: &impl Serialize) -> Result<()> {
    path.parent().map(crate::home::create_private_folder).transpose()?;
    crate::home::replace_file(path, &serde_json::to_vec(document)?)
}
