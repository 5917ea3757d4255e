//! What the system tells of processes that need not be ours. A process that has ended, or is
//! another user's, gives nothing. All of it blocks briefly.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(any(target_os = "macos", test))]
mod portable;

use std::time::Duration;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use {macos::*, portable::*};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Usage {
    /// Since they started. On Linux, with that of the children that they have waited for, so a
    /// compiler that lives between two readings counts too.
    pub cpu_time: Duration,
    pub resident_bytes: u64,
    pub processes: u32,
}

#[cfg(test)]
mod tests;
