//! What a power cut does to a test's own Canopy.

use rand::seq::SliceRandom;
use rustix::process::Signal;

use super::{as_pid, send_signal, wait_until};

/// Kills all that a keeper has started, in a random order, and then the keeper.
pub fn kill_tree(keeper: u64, random: &mut impl rand::Rng) {
    // Stopped, it still inherits every orphan, and lets no pid go to a stranger.
    send_signal(keeper, Signal::STOP);
    wait_until("the end of all that the keeper started", || {
        let mut living = descendants(keeper);
        living.retain(|&pid| is_running(pid));
        living.shuffle(random);
        living.iter().for_each(|&pid| _ = rustix::process::kill_process(as_pid(pid), Signal::KILL));
        living.is_empty()
    });
    send_signal(keeper, Signal::KILL);
    wait_until("the keeper's end", || !is_running(keeper));
}

fn descendants(parent: u64) -> Vec<u64> {
    let lists = threads(parent).flat_map(|it| std::fs::read_to_string(it.join("children")));
    let lists: String = lists.collect();
    let children = lists.split_whitespace().map(|pid| pid.parse().unwrap());
    children.flat_map(|child| [vec![child], descendants(child)].concat()).collect()
}

/// A process whose first thread has ended holds its files until the last one has.
pub fn is_running(pid: u64) -> bool {
    let mut states = threads(pid).flat_map(|it| std::fs::read_to_string(it.join("status")));
    states.any(|status| !status.contains("State:\tZ"))
}

fn threads(pid: u64) -> impl Iterator<Item = std::path::PathBuf> {
    std::fs::read_dir(format!("/proc/{pid}/task"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path())
}
