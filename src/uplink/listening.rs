//! The daemon as its own relay: one room and no accounts, over https.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Result, bail};
use tokio::task::spawn_blocking;

use super::port::Wish;
use super::{Host, Rejected, Uplink, address, certificate, file};
use crate::config::Settings;
use crate::home;
use crate::relay::{self, Certificate, OWN_ROOM, Outgoing, Rooms, Tls};

/// The room's own limits are lower. This also counts those who were put out and linger.
const MOST_MEMBERS: usize = 32;
const MOST_WAITING: usize = 64;
const NO_NETWORK: &str = "this machine is on no network; join one, or set remote.address";

#[derive(Clone, PartialEq)]
pub struct Listening {
    listen: String,
    address: String,
    chain: String,
    key: String,
}

impl Listening {
    pub fn of(settings: &Settings) -> Self {
        Self {
            listen: settings.remote_listen.clone(),
            address: settings.remote_address.clone(),
            chain: settings.remote_certificate.clone(),
            key: settings.remote_certificate_key.clone(),
        }
    }
}

impl Uplink {
    pub(super) async fn listen(&self, how: &Listening, host: &Host<'_>) -> Result<Infallible> {
        // A slip in either must not open a port to the network, as their defaults would.
        self.services.config.ensure_valid("remote.relay_url")?;
        self.services.config.ensure_valid("remote.listen")?;
        if how.chain.is_empty() != how.key.is_empty() {
            bail!(Rejected(
                "set both remote.certificate and remote.certificate_key, or neither".into()
            ));
        }
        let wish = Wish::read(&how.listen)?;
        address::check(&how.address)?;
        let listener = wish.bind(file(&self.services, "port.json")).await?;
        let bound = listener.local_addr()?;
        let tls = self.tls(how.clone(), bound).await?;
        *self.bound.lock() = Some(bound);
        self.refresh_url().await;

        let rooms = Rooms::new(MOST_MEMBERS);
        let mut seat = rooms.enter_as_host(OWN_ROOM, host.id, host.label.clone())?;
        let mut fingerprint = tls.fingerprint.subscribe();
        self.link.send_modify(|link| link.fingerprint = Some(fingerprint.borrow().clone()));
        let mut unsent = self.joined(host).await;
        let conversation = async {
            loop {
                tokio::select! {
                    biased;
                    Some(frame) = unsent.recv() => seat.say(frame.as_bytes()),
                    Ok(()) = fingerprint.changed() => {
                        self.link.send_modify(|link| link.fingerprint = Some(fingerprint.borrow().clone()));
                    }
                    outgoing = seat.next() => match outgoing {
                        Some(Outgoing::Frame(frame)) => host.hear(&frame).await,
                        _ => bail!("there was too much signalling; it is opened again shortly"),
                    },
                }
            }
        };
        let routes = relay::routes_without_accounts(rooms);
        tokio::select! {
            never = relay::serve(listener, Some(tls), routes, MOST_WAITING) => Ok(never),
            ended = conversation => ended,
        }
    }

    /// Makes `link.url` name the network that the machine is on now, since nothing watches that.
    pub async fn refresh_url(&self) {
        let Some(bound) = *self.bound.lock() else { return };
        let named = self.services.config.current().remote_address.clone();
        let host = spawn_blocking(move || address::host(&named, bound)).await.ok().flatten();
        let url = host.map(|host| address::url(&host, bound));
        if *self.bound.lock() == Some(bound) {
            self.link.send_if_modified(|link| {
                link.last_error = url.is_none().then(|| NO_NETWORK.into());
                std::mem::replace(&mut link.url, url) != link.url
            });
        }
    }

    async fn tls(&self, how: Listening, bound: SocketAddr) -> Result<Arc<Tls>> {
        let own = file(&self.services, "certificate.json");
        Tls::start(move || {
            let path = |written| home::expand(written, std::env::home_dir());
            match how.chain.as_str() {
                "" => {
                    let host = address::host(&how.address, bound);
                    certificate::kept_or_new(&own, host.as_deref().unwrap_or("localhost"))
                }
                chain => Certificate::from_files(&path(chain), &path(&how.key)),
            }
        })
        .await
    }
}
