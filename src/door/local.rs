//! The Unix socket, on which the daemon listens for room to write only while it lacks some.
//!
//! A socket that is always registered for writing wakes the daemon each time that its client reads,
//! and a key's echo would wait for that.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};
use tokio::net::UnixListener;

use crate::process::register;

pub struct Listener(pub UnixListener);

impl axum::serve::Listener for Listener {
    type Io = Stream;
    type Addr = ();

    async fn accept(&mut self) -> (Stream, ()) {
        loop {
            let (stream, _) = axum::serve::Listener::accept(&mut self.0).await;
            match stream.into_std().and_then(|stream| register(stream, Interest::READABLE)) {
                Ok(socket) => return (Stream { socket, until_writable: None }, ()),
                Err(cause) => tracing::warn!("a client was turned away: {cause}"),
            }
        }
    }

    fn local_addr(&self) -> io::Result<()> {
        Ok(())
    }
}

pub struct Stream {
    socket: AsyncFd<UnixStream>,
    until_writable: Option<AsyncFd<UnixStream>>,
}

impl AsyncRead for Stream {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        loop {
            let mut ready = ready!(self.socket.poll_read_ready(context))?;
            let (room, space) = (buffer.remaining(), buffer.initialize_unfilled());
            if let Ok(count) = ready.try_io(|socket| socket.get_ref().read(space)) {
                let count = count?;
                // A short read has emptied the socket, and asking again would only say so.
                if (1..room).contains(&count) {
                    ready.clear_ready();
                }
                buffer.advance(count);
                return Poll::Ready(Ok(()));
            }
        }
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        loop {
            match self.socket.get_ref().write(bytes) {
                Err(full) if full.kind() == io::ErrorKind::WouldBlock => {}
                written => {
                    self.until_writable = None;
                    return Poll::Ready(written);
                }
            }
            let waiting = match self.until_writable.take() {
                Some(waiting) => waiting,
                None => register(self.socket.get_ref().try_clone()?, Interest::WRITABLE)?,
            };
            ready!(self.until_writable.insert(waiting).poll_write_ready(context))?.clear_ready();
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(self.socket.get_ref().shutdown(Shutdown::Write))
    }
}
