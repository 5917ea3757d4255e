//! A relay for many accounts, as `canopy relay` runs it.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::Router;
use tokio::net::TcpListener;

use super::accounts::{Accounts, OAuthApp};
use super::{Certificate, Close, Rooms, Tls, Turn, hosts, page, sign_in, signal, turn};
use crate::github::GitHub;

const MOST_WAITING: usize = 512;
/// Time for everyone to be told that the relay is going.
const FAREWELL: Duration = Duration::from_secs(2);

pub struct Options {
    pub listen: SocketAddr,
    /// Where browsers and hosts reach it. On loopback, the listener's own will do.
    pub origin: Option<String>,
    /// The files of a chain and of its key. With none, a proxy must speak https.
    pub certificate: Option<(PathBuf, PathBuf)>,
    pub app: OAuthApp,
    pub turn: Turn,
    pub allowed: Vec<String>,
    pub most_members: usize,
}

pub struct PublicRelay {
    pub address: SocketAddr,
    pub origin: String,
    listener: TcpListener,
    tls: Option<Arc<Tls>>,
    rooms: Arc<Rooms>,
    routes: Router,
}

impl PublicRelay {
    /// Whatever is wrong with the options shows here, and not at somebody's sign-in.
    pub async fn bind(options: Options) -> Result<Self> {
        let Options { listen, origin, certificate, app, turn, allowed, most_members } = options;
        ensure!(
            origin.is_some() || listen.ip().is_loopback(),
            "give --url, the https address at which browsers reach this relay"
        );
        for secret in turn.secret.iter().chain([&app.client_secret]) {
            secret.read().await?;
        }
        let tls = match certificate {
            Some((chain, key)) => {
                Some(Tls::start(move || Certificate::from_files(&chain, &key)).await?)
            }
            None => None,
        };
        allow_descriptors(most_members + 2 * MOST_WAITING);
        let listener = TcpListener::bind(listen).await;
        let listener = listener
            .with_context(|| format!("give another --listen, as {listen} cannot be used"))?;
        let address = listener.local_addr()?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        let origin = origin.unwrap_or(format!("{scheme}://{address}"));
        let accounts = Arc::new(Accounts::new(origin.clone(), app, GitHub::locate()?, &allowed));
        let rooms = Rooms::new(most_members);
        let routes = signal::routes(rooms.clone(), Some(accounts.clone()))
            .merge(hosts::routes(rooms.clone(), accounts.clone()))
            .merge(sign_in::routes(rooms.clone(), accounts.clone()))
            .merge(turn::routes(rooms.clone(), accounts, turn));
        Ok(Self { address, origin, listener, tls, rooms, routes: page::around(routes) })
    }

    pub async fn serve_until(self, stop: impl Future) {
        let leave = async {
            stop.await;
            self.rooms.close_where(Close::GOING_AWAY, |_| true);
            let _ = tokio::time::timeout(FAREWELL, self.rooms.emptied()).await;
        };
        tokio::select! {
            never = super::serve(self.listener, self.tls, self.routes, MOST_WAITING) => match never {},
            () = leave => {}
        }
    }
}

fn allow_descriptors(count: usize) {
    if !crate::process::allow_descriptors(count as u64) {
        tracing::warn!("{count} open files may be needed; raise the limit or lower --max-sockets");
    }
}
