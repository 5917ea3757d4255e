//! What `sysinfo` does not tell on macOS, or only by reading every process.

use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::time::Duration;

use rustix::event::kqueue::{Event, EventFilter, EventFlags, ProcessEvents, kevent, kqueue};
use rustix::process::Pid;

const MOST_CHILDREN: usize = 4096;

pub fn children(parent: Pid) -> Vec<Pid> {
    let mut pids: Vec<libc::pid_t> = vec![0; MOST_CHILDREN];
    let bytes = size_of_val(pids.as_slice()) as libc::c_int;
    // SAFETY: it writes no more than `bytes`, which is the buffer's size.
    unsafe { libc::proc_listchildpids(parent.as_raw_pid(), pids.as_mut_ptr().cast(), bytes) };
    pids.into_iter().map_while(Pid::from_raw).collect()
}

/// `libc` does not declare the record that holds a descriptor's path, so none is found.
pub fn open_files(_: Pid) -> Vec<PathBuf> {
    Vec::new()
}

/// A descriptor that becomes readable when the process ends.
pub fn watch_end(pid: Pid) -> rustix::io::Result<OwnedFd> {
    let (queue, exit) = (kqueue()?, EventFilter::Proc { pid, flags: ProcessEvents::EXIT });
    let change = Event::new(exit, EventFlags::ADD, std::ptr::null_mut());
    let no_events: &mut [MaybeUninit<Event>] = &mut [];
    // SAFETY: the change names no descriptor that could be closed.
    unsafe { kevent(&queue, &[change], no_events, Some(Duration::ZERO)) }?;
    Ok(queue)
}
