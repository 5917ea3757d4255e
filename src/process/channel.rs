//! The protocol between keeper and daemon: length-prefixed JSON, each with at most one descriptor.
//!
//! A keeper outlives upgrades of the daemon, so messages only ever gain variants and optional
//! fields. Each side passes over what it cannot read, and `VERSION` says what a keeper can do.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, FdFlags, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Launch, SpawnError};

pub const VERSION: u32 = 1;
const LONGEST_MESSAGE: usize = 64 << 20;

/// From the daemon.
#[derive(Debug, Serialize, Deserialize)]
pub enum Order {
    Ready { version: String },
    CannotStart { reason: String },
    Spawn(Launch),
    End { key: String, grace: Duration },
    Forget { key: String },
    Remember { key: String, value: Option<String> },
    Stop,
}

/// From the keeper. A new daemon hears of all that is held, and then `Welcome`.
#[derive(Debug, Serialize, Deserialize)]
pub enum Notice {
    /// With the lock file, so that it stays locked for as long as either process lives.
    Lock,
    /// With the listening socket.
    LocalListener,
    /// With the listening socket.
    TcpListener,
    Welcome {
        version: u32,
        restarted: bool,
    },
    /// With the process's terminal, if it has one.
    Started {
        key: String,
        pid: u32,
    },
    NotStarted {
        key: String,
        error: SpawnError,
    },
    /// A process that a signal ended has 128 plus its number.
    Exited {
        key: String,
        code: i32,
    },
    Remembered {
        key: String,
        value: String,
    },
    /// Make way for another daemon.
    Leave,
    Stop,
}

/// Whether `receive` read a whole message that this version does not know.
pub fn is_unknown(failure: &io::Error) -> bool {
    failure.kind() == io::ErrorKind::InvalidData
}

pub fn send(
    mut socket: &UnixStream,
    message: &impl Serialize,
    descriptor: Option<BorrowedFd<'_>>,
) -> io::Result<()> {
    let body = serde_json::to_vec(message)?;
    let length = u32::try_from(body.len()).map_err(io::Error::other)?;
    let frame = [&length.to_le_bytes(), body.as_slice()].concat();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if descriptor.is_some() {
        control.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
    }
    let mut offer = || {
        retry_on_intr(|| {
            rustix::net::sendmsg(socket, &[IoSlice::new(&frame)], &mut control, SendFlags::empty())
        })
    };
    let sent = match offer() {
        // macOS refuses a descriptor while the socket is full, where Linux waits.
        Err(Errno::MSGSIZE) => {
            retry_on_intr(|| poll(&mut [PollFd::new(socket, PollFlags::OUT)], None))?;
            offer()?
        }
        sent => sent?,
    };
    socket.write_all(&frame[sent..])
}

pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<(T, Option<OwnedFd>)> {
    let mut length = [0; 4];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = retry_on_intr(|| {
        let buffers = &mut [IoSliceMut::new(&mut length)];
        rustix::net::recvmsg(socket, buffers, &mut control, RecvFlags::empty())
    })?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    if let Some(descriptor) = &descriptor {
        rustix::io::fcntl_setfd(descriptor, FdFlags::CLOEXEC)?;
    }
    socket.read_exact(&mut length[received.bytes..])?;
    let length = u32::from_le_bytes(length) as usize;
    if length > LONGEST_MESSAGE {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut body = vec![0; length];
    socket.read_exact(&mut body)?;
    Ok((serde_json::from_slice(&body)?, descriptor))
}
