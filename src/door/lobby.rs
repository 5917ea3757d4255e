//! The TCP port, which every user of the machine can connect to.
//!
//! Connections that have shown no token yet are few, and the oldest makes way for the next. So
//! idle ones can neither use up the daemon's descriptors nor keep a real client out.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};

const MOST_WAITING: usize = 128;

pub struct Listener {
    socket: TcpListener,
    waiting: VecDeque<Ticket>,
}

struct Visitor {
    socket: Mutex<TcpStream>,
    is_admitted: AtomicBool,
}

pub struct Stream(Arc<Visitor>);

#[derive(Debug, Clone, Default)]
pub struct Ticket(Weak<Visitor>);

impl Ticket {
    pub fn admit(&self) {
        self.0.upgrade().inspect(|visitor| visitor.is_admitted.store(true, Relaxed));
    }

    fn is_waiting(&self) -> bool {
        self.0.upgrade().is_some_and(|visitor| !visitor.is_admitted.load(Relaxed))
    }
}

impl Connected<IncomingStream<'_, Listener>> for Ticket {
    fn connect_info(stream: IncomingStream<'_, Listener>) -> Self {
        stream.remote_addr().clone()
    }
}

impl Listener {
    pub fn new(socket: TcpListener) -> Self {
        Self { socket, waiting: VecDeque::new() }
    }
}

impl axum::serve::Listener for Listener {
    type Io = Stream;
    type Addr = Ticket;

    async fn accept(&mut self) -> (Stream, Ticket) {
        // In a rush, those who came first get to show their tokens.
        tokio::task::yield_now().await;
        let (socket, _) = axum::serve::Listener::accept(&mut self.socket).await;
        let _ = socket.set_nodelay(true);
        self.waiting.retain(Ticket::is_waiting);
        if self.waiting.len() == MOST_WAITING
            && let Some(oldest) = self.waiting.pop_front().and_then(|ticket| ticket.0.upgrade())
        {
            let _ = rustix::net::shutdown(&*oldest.socket.lock(), rustix::net::Shutdown::Both);
        }
        let visitor = Arc::new(Visitor { socket: socket.into(), is_admitted: false.into() });
        let ticket = Ticket(Arc::downgrade(&visitor));
        self.waiting.push_back(ticket.clone());
        (Stream(visitor), ticket)
    }

    fn local_addr(&self) -> io::Result<Ticket> {
        Ok(Ticket::default())
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.0.socket.lock()).poll_read(context, buffer)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.0.socket.lock()).poll_write(context, bytes)
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.0.socket.lock()).poll_shutdown(context)
    }
}
