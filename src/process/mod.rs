//! Starting and ending processes, which the keeper does on the daemon's behalf.
//! What differs between Linux and macOS stays in here.

mod ask;
mod awake;
pub mod channel;
pub mod family;
pub mod foreground;
mod launch;
mod login;
pub mod output;
mod processes;
#[cfg(target_os = "linux")]
mod quick_start;
pub mod table;
pub mod usage;

use std::collections::BTreeMap;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub use ask::ask;
pub use awake::stay_awake;
pub use launch::{Io, Launch, SHELL, SpawnError};
pub use login::{joined_path, login_environment};
pub use processes::{Departure, Handover, Process, Processes};

/// A shutdown ends processes one by one, so the end of one is believed only after this long.
pub const SHUTDOWN_SPREAD: std::time::Duration = std::time::Duration::from_millis(300);

pub type Environment = BTreeMap<String, String>;

pub const CLOUD_TOKEN: &str = "CANOPY_TOKEN";
pub const SSO_SECRET: &str = "CANOPY_SSO_SECRET";

/// This process's environment, without cloud mode's secrets and the variables that are not UTF-8.
pub fn own_environment() -> Environment {
    std::env::vars_os()
        .filter(|(name, _)| name != CLOUD_TOKEN && name != SSO_SECRET)
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

/// This program's file. macOS would give the link that it was started by, which may be Canopy's own.
pub fn own_program() -> std::io::Result<PathBuf> {
    let named = std::env::current_exe()?;
    // An upgrade may have removed it.
    Ok(named.canonicalize().unwrap_or(named))
}

/// Finds a program as a shell with that environment would.
pub fn find_program(name: &str, env: &Environment, cwd: &Path) -> Option<PathBuf> {
    which::which_in(name, Some(env.get("PATH").map_or("/usr/bin:/bin", String::as_str)), cwd).ok()
}

/// Makes this thread, and whatever it starts, give way to all else. Only Linux can, for one thread.
pub fn lower_thread_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(19);
}

/// Hands back to the system what the allocator holds unused. Only glibc has to be asked.
pub fn return_free_memory() {
    // SAFETY: it takes no pointer, and touches only memory that is free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Raises the limit of open files to `count`, and tells whether it is now that high.
pub fn allow_descriptors(count: u64) -> bool {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Resource::Nofile);
    limit.current.is_none_or(|current| current >= count)
        || setrlimit(Resource::Nofile, Rlimit { current: Some(count), ..limit }).is_ok()
}

/// Has the async thread hear of a descriptor.
pub fn register<T>(file: T, interest: Interest) -> std::io::Result<AsyncFd<T>>
where
    T: AsRawFd + Into<OwnedFd>,
{
    // SAFETY: an owned descriptor stays open, and the same, for as long as its owner lives.
    unsafe { AsyncFd::register_with_interest(file, interest) }.map_err(|error| error.into_parts().1)
}

/// Ends when this process gets TERM or HUP, which no longer end it.
pub async fn asked_to_end() -> std::io::Result<()> {
    signalled(&[libc::SIGTERM, libc::SIGHUP])?.await
}

/// The signals are caught from this call on.
pub fn signalled(
    signals: &[libc::c_int],
) -> std::io::Result<impl Future<Output = std::io::Result<()>> + use<>> {
    let (heard, teller) = std::os::unix::net::UnixStream::pair()?;
    for signal in signals {
        signal_hook::low_level::pipe::register(*signal, teller.try_clone()?)?;
    }
    Ok(async { register(heard, Interest::READABLE)?.readable().await.map(drop) })
}
