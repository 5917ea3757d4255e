//! The listener's port. Browsers keep their keys by origin, so it must not change by itself.

use std::io::ErrorKind::AddrInUse;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tokio::net::TcpListener;
use tokio::task::spawn_blocking;

use crate::config::{Settings, listener_ip};

/// A daemon that is on its way out may hold the port a moment longer.
const TRIES: u32 = 5;
const BETWEEN_TRIES: Duration = Duration::from_millis(100);

#[derive(Debug, PartialEq)]
pub enum Wish {
    Exactly(SocketAddr),
    /// The port of last time, else this one, else any.
    Preferably(SocketAddr),
}

impl Wish {
    pub fn read(written: &str) -> Result<Self> {
        let default: SocketAddr = Settings::default().remote_listen.parse()?;
        match (written.trim().parse::<SocketAddr>(), listener_ip(written)) {
            (Ok(place), _) if place == default || place.port() == 0 => Ok(Self::Preferably(place)),
            (Ok(place), _) => Ok(Self::Exactly(place)),
            (_, address) => {
                let address = address.context("remote.listen is no IP address")?;
                Ok(Self::Preferably((address, default.port()).into()))
            }
        }
    }

    pub async fn bind(self, memory: PathBuf) -> Result<TcpListener> {
        let place = match self {
            Self::Exactly(place) => return insist(place).await.map_err(|it| failure(place, &it)),
            Self::Preferably(place) => place,
        };
        let remembered = tokio::fs::read(&memory).await.ok();
        let remembered: Option<u16> = remembered.and_then(|it| serde_json::from_slice(&it).ok());
        if let Some(port) = remembered.filter(|port| *port != 0) {
            match insist((place.ip(), port).into()).await {
                Err(fault) if fault.kind() == AddrInUse => {
                    tracing::warn!("Remote: port {port} is taken, so browsers must pair again");
                }
                bound => return bound.map_err(|fault| failure(place, &fault)),
            }
        }
        let listener = TcpListener::bind(&[place, (place.ip(), 0).into()][..]).await;
        let listener = listener.map_err(|fault| failure(place, &fault))?;
        let port = listener.local_addr()?.port();
        spawn_blocking(move || super::keep(&memory, &port)).await??;
        Ok(listener)
    }
}

async fn insist(place: SocketAddr) -> std::io::Result<TcpListener> {
    for _ in 1..TRIES {
        match TcpListener::bind(place).await {
            Err(fault) if fault.kind() == AddrInUse => tokio::time::sleep(BETWEEN_TRIES).await,
            bound => return bound,
        }
    }
    TcpListener::bind(place).await
}

fn failure(place: SocketAddr, fault: &std::io::Error) -> anyhow::Error {
    match fault.kind() {
        AddrInUse => anyhow!("port {} is taken; free it or change remote.listen", place.port()),
        kind => anyhow!("cannot listen on {place} ({kind}); change remote.listen"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_port_that_the_user_chose_is_insisted_on() {
        let place = |text: &str| text.parse().unwrap();
        for (written, wish) in [
            ("0.0.0.0:7756", Wish::Preferably(place("0.0.0.0:7756"))),
            ("127.0.0.1:0", Wish::Preferably(place("127.0.0.1:0"))),
            (" 127.0.0.1 ", Wish::Preferably(place("127.0.0.1:7756"))),
            ("[::1]", Wish::Preferably(place("[::1]:7756"))),
            ("0.0.0.0:8443", Wish::Exactly(place("0.0.0.0:8443"))),
        ] {
            assert_eq!(Wish::read(written).unwrap(), wish);
        }
        assert!(Wish::read("7756").is_err());
    }

    #[tokio::test]
    async fn a_free_port_stands_in_for_a_taken_one_even_once_that_is_free() {
        let folder = tempfile::tempdir().unwrap();
        let squatter = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let preferred = squatter.local_addr().unwrap();
        let bind = async || {
            let listener = Wish::Preferably(preferred).bind(folder.path().join("port.json")).await;
            listener.unwrap().local_addr().unwrap()
        };
        let first = bind().await;
        assert_ne!(first, preferred);
        drop(squatter);
        assert_eq!(bind().await, first);
    }
}
