//! Paired browsers: who they are, what they may see, and their WebRTC connections.

mod admission;
mod codes;
mod connections;
mod guests;
mod keys;
mod ledger;
mod pairing;
mod peer;
mod signalling;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use canopy_protocol::advisory::Level;
use canopy_protocol::remote::{self as wire, Disconnect, GetRemote, Phase, Revoke};
use canopy_protocol::{Done, Error, ErrorCode, Event};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, mpsc};

use crate::dispatch::{Call, Routes, Services};
use crate::id;
use crate::session::Sessions;
use crate::uplink::Uplink;
use connections::Connections;
pub use connections::Welcome;
use keys::HostKey;
use ledger::{Book, Ledger};
use pairing::CodeFile;
pub use peer::Visit;

const HOST_KEY: &str = "remote/host_key";
/// Time for channels to close.
const FAREWELL: Duration = Duration::from_millis(40);

pub struct Remote {
    services: Arc<Services>,
    sessions: Arc<Sessions>,
    uplink: Arc<Uplink>,
    key: OnceCell<Arc<HostKey>>,
    key_fault: Mutex<Option<String>>,
    ledger: Ledger,
    code: CodeFile,
    connections: Connections,
    visits: mpsc::UnboundedSender<Visit>,
    announced: Mutex<wire::Remote>,
}

impl Remote {
    /// Also gives each data channel as it opens.
    pub async fn start(
        services: Arc<Services>,
        sessions: Arc<Sessions>,
        uplink: Arc<Uplink>,
    ) -> (Arc<Self>, mpsc::UnboundedReceiver<Visit>) {
        let (visits, opened) = mpsc::unbounded_channel();
        let remote = Arc::new(Self {
            ledger: Ledger::load(services.home.join("remote/trust.json")),
            code: CodeFile::load(services.home.join("remote/pairing.json")).await,
            services,
            sessions,
            uplink,
            key: OnceCell::new(),
            key_fault: None.into(),
            connections: Connections::default(),
            visits,
            announced: Mutex::default(),
        });
        *remote.announced.lock() = remote.status();
        if remote.services.home.join(HOST_KEY).exists() {
            let _ = remote.key().await;
        }
        tokio::spawn(remote.clone().follow_switch());
        tokio::spawn(remote.clone().follow_link());
        (remote, opened)
    }

    pub fn routes(self: &Arc<Self>, routes: &mut Routes) {
        routes.add(self, Self::get);
        routes.add(self, Self::pair);
        routes.add(self, Self::cancel_pairing);
        routes.add(self, Self::revoke);
        routes.add(self, Self::disconnect);
        routes.add(self, Self::trust);
        routes.add(self, Self::untrust);
        routes.add(self, Self::invite);
        routes.add(self, Self::uninvite);
    }

    async fn get(self: Arc<Self>, _: Call, _: GetRemote) -> Result<wire::Remote> {
        Ok(self.status())
    }

    async fn revoke(self: Arc<Self>, _: Call, request: Revoke) -> Result<Done> {
        self.change(|book| {
            let id = device_meant(book, &request.device_id)?;
            book.devices.retain(|device| device.id != id);
            Ok(Done {})
        })
        .await
    }

    async fn disconnect(self: Arc<Self>, _: Call, request: Disconnect) -> Result<Done> {
        let id = self.ledger.read(|book| device_meant(book, &request.device_id))?;
        self.connections.end(Welcome::Dismissed, |device| device.id == id);
        self.announce();
        Ok(Done {})
    }

    /// For a daemon that is going. A browser that is not told takes seconds to notice.
    pub async fn part(&self) {
        if self.connections.end(Welcome::Interrupted, |_| true) > 0 {
            tokio::time::sleep(FAREWELL).await;
        }
    }

    /// It is made when first needed.
    async fn key(&self) -> Result<Arc<HostKey>> {
        let path = self.services.home.join(HOST_KEY);
        let load = || async {
            tokio::task::spawn_blocking(move || HostKey::load(&path).map(Arc::new)).await?
        };
        let key = self.key.get_or_try_init(load).await.cloned();
        *self.key_fault.lock() = key.as_ref().err().map(|cause| format!("{cause:#}"));
        self.announce();
        key
    }

    /// Connections, the relay and clients learn of it before it is on the disk.
    async fn change<T>(&self, edit: impl FnOnce(&mut Book) -> Result<T, Error>) -> Result<T> {
        let outcome = self.ledger.edit(edit)?;
        self.ledger.read(|book| self.connections.enforce(book));
        self.publish_guests();
        self.announce();
        self.ledger.save().await?;
        Ok(outcome)
    }

    /// A change that no person waits to hear of.
    async fn note(&self, edit: impl FnOnce(&mut Book)) {
        let edit = |book: &mut Book| {
            edit(book);
            Ok(())
        };
        if let Err(cause) = self.change(edit).await {
            tracing::warn!("a device was not saved: {cause:#}");
        }
    }

    async fn follow_link(self: Arc<Self>) {
        let (mut link, mut settings) =
            (self.uplink.link.subscribe(), self.services.config.subscribe());
        loop {
            self.announce();
            tokio::select! {
                Ok(()) = link.changed() => {}
                Ok(()) = settings.changed() => {}
                else => return,
            }
        }
    }

    fn announce(&self) {
        let now = self.status();
        match now.link.last_error.as_ref().filter(|_| now.link.phase == Phase::Rejected) {
            Some(cause) => {
                let text = format!("Remote is on but out of reach: {cause}");
                self.services.advisories.set("remote", Level::Fault, text);
            }
            None => self.services.advisories.clear("remote"),
        }
        if std::mem::replace(&mut *self.announced.lock(), now.clone()) != now {
            self.services.events.publish(Event::RemoteChanged(Box::new(now)));
        }
    }

    fn status(&self) -> wire::Remote {
        let (config, book) = (&self.services.config, self.ledger.read(Book::clone));
        let devices = book.devices.into_iter().map(|device| wire::Device {
            connected: self.connections.is_connected(&device.id),
            id: device.id,
            label: device.label,
            login: device.login,
            paired_at: device.paired_at,
            last_seen: device.last_seen,
        });
        let mut devices: Vec<_> = devices.collect();
        devices.sort_by_key(|device| device.paired_at);
        let invites = book.invites.into_iter().map(|invite| wire::Invite {
            state: invite.state(),
            login: invite.login,
            expires_at: invite.expires_at,
        });
        let mut settings = config.rows().into_iter().filter(|row| row.status != "ok");
        let broken =
            settings.find(|row| row.key == "config.toml" || row.key.starts_with("remote."));
        let broken = broken.map(|row| format!("{}: {}", row.key, row.status));
        wire::Remote {
            enabled: config.current().remote_enabled,
            relay_url: config.current().relay_url.clone(),
            host_id: self.key.get().map(|key| key.id.clone()),
            link: self.uplink.link.borrow().clone(),
            pairing: self.code.waiting(),
            devices,
            grants: book.grants,
            invites: invites.collect(),
            fault: self.key_fault.lock().clone().or(self.ledger.fault.clone()).or(broken),
        }
    }
}

/// By its id, a prefix of that, or its label.
fn device_meant(book: &Book, wanted: &str) -> Result<String, Error> {
    let found = id::resolve("device", wanted, &book.devices, |it| (&it.id, &it.label));
    found.map(|device| device.id.clone()).map_err(|error| match error.code {
        ErrorCode::NotFound => Error::not_found(format!("no paired device with id {wanted:.60}")),
        _ => error,
    })
}
