//! Serving HTTP to strangers.
//!
//! Connections that hold no place in a room are few and have little time. When there are too many,
//! the address with the most loses its oldest, so idle ones keep nobody else out.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Result;
use axum::http::StatusCode;
use axum::serve::Listener;
use axum::{Extension, Router};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::tls::Tls;

/// For a handshake, for a request's head, for its body, and between requests.
pub const PATIENCE: Duration = Duration::from_secs(15);
const HEAD_BYTES: usize = 32 << 10;
const TLS_HANDSHAKE: u8 = 0x16;

/// The connection that a request came on.
#[derive(Clone, Default)]
pub struct Connection {
    is_kept: Arc<AtomicBool>,
}

/// While it lives, its connection does not make way for others.
pub struct Kept(Connection);

impl Connection {
    pub fn keep(self) -> Kept {
        self.is_kept.store(true, Relaxed);
        Kept(self)
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.0.is_kept.store(false, Relaxed);
    }
}

struct Visitor {
    address: IpAddr,
    connection: Connection,
    task: JoinHandle<Result<()>>,
}

impl Drop for Visitor {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Dropping this closes the listener and its connections.
pub async fn serve(
    mut listener: TcpListener,
    tls: Option<Arc<Tls>>,
    routes: Router,
    most_waiting: usize,
) -> Infallible {
    let mut visitors: Vec<Visitor> = Vec::new();
    loop {
        let (stream, from) = Listener::accept(&mut listener).await;
        visitors.retain(|visitor| !visitor.task.is_finished());
        if let Some(place) = one_too_many(&visitors, most_waiting) {
            visitors.remove(place);
        }
        let connection = Connection::default();
        let routes = Router::new().fallback_service(routes.clone());
        let routes = routes.layer(Extension(connection.clone()));
        let task = tokio::spawn(greet(stream, tls.clone(), routes));
        visitors.push(Visitor { address: from.ip(), connection, task });
        // In a rush, those who came first get to speak.
        tokio::task::yield_now().await;
    }
}

fn one_too_many(visitors: &[Visitor], most_waiting: usize) -> Option<usize> {
    let is_waiting = |visitor: &Visitor| !visitor.connection.is_kept.load(Relaxed);
    let mut counts: HashMap<IpAddr, usize> = HashMap::new();
    for visitor in visitors.iter().filter(|visitor| is_waiting(visitor)) {
        *counts.entry(visitor.address).or_default() += 1;
    }
    let most = counts.values().max().filter(|_| counts.values().sum::<usize>() >= most_waiting)?;
    visitors.iter().position(|it| is_waiting(it) && counts.get(&it.address) == Some(most))
}

async fn greet(stream: TcpStream, tls: Option<Arc<Tls>>, routes: Router) -> Result<()> {
    stream.set_nodelay(true)?;
    let Some(tls) = tls else { return answer(stream, routes).await };
    let mut first = [0];
    timeout(PATIENCE, stream.peek(&mut first)).await??;
    if first != [TLS_HANDSHAKE] {
        let hint = (StatusCode::BAD_REQUEST, "Open this address with https:// at its start.\n");
        return answer(stream, Router::new().fallback(hint)).await;
    }
    answer(timeout(PATIENCE, tls.acceptor().await.accept(stream)).await??, routes).await
}

async fn answer(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    routes: Router,
) -> Result<()> {
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(HEAD_BYTES);
    let serving = http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes));
    Ok(serving.with_upgrades().await?)
}
