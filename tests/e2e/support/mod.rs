mod approver;
mod bridge;
mod door;
mod github;
mod http;
mod person;
mod project;
mod qr;
#[macro_use]
mod real_agents;
mod relay;
mod signalling;
mod site;
mod socket;
mod sshd;
mod terminal;
mod tree;
mod webhook;
mod world;

use std::cell::Cell;
use std::time::{Duration, Instant};

pub use approver::Approver;
pub use bridge::Bridge;
pub use door::Door;
pub use github::GitHub;
pub use http::Http;
pub use person::PREFIX;
pub use project::Project;
pub use qr::Scheme;
pub use real_agents::ScriptedModel;
pub use relay::Relay;
pub use signalling::Signalling;
pub use site::Site;
pub use socket::Socket;
pub use sshd::Sshd;
pub use terminal::Terminal;
pub use tree::{is_running, kill_tree};
pub use webhook::Webhook;
pub use world::{Outcome, World};

/// Far longer than anything should take, even beside a compiler.
pub const PATIENCE: Duration = Duration::from_secs(60);

thread_local! {
    /// How long this test's waits go on.
    static GIVE_UP_AFTER: Cell<Duration> = const { Cell::new(PATIENCE) };
}

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Waits until `probe` gives `Ok`, or fails the test with its last `Err`.
#[track_caller]
pub fn eventually<T>(mut probe: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match probe() {
            Ok(value) => return value,
            Err(seen) if began.elapsed() > GIVE_UP_AFTER.get() => panic!("gave up waiting: {seen}"),
            // Many a probe starts a process, which would take a core from what is waited for.
            Err(_) => std::thread::sleep((began.elapsed() / 4).clamp(FIRST_PAUSE, LONGEST_PAUSE)),
        }
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(|| if holds() { Ok(()) } else { Err(what.into()) });
}

pub fn is_alive(pid: u64) -> bool {
    rustix::process::test_kill_process(as_pid(pid)).is_ok()
}

/// Only for a process that the test's own Canopy started.
pub fn send_signal(pid: u64, signal: rustix::process::Signal) {
    rustix::process::kill_process(as_pid(pid), signal).unwrap();
}

fn as_pid(pid: u64) -> rustix::process::Pid {
    rustix::process::Pid::from_raw(pid.try_into().unwrap()).unwrap()
}
