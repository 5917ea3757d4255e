//! `--host` and `canopy host`, through the real `ssh` and a real `sshd`.

mod commands;
mod drops;
mod failures;
mod saved;
mod tui;

use crate::support::{Outcome, Sshd, Terminal, World};

/// The person's machine, and a server that their SSH config calls `box`.
fn near_and_far() -> (World, Sshd) {
    let near = World::new();
    let far = Sshd::start(&near, "box", "");
    (near, far)
}

fn on_box(near: &World, args: &[&str]) -> Outcome {
    near.canopy(&[&["--host", "box"], args].concat())
}

fn in_terminal_on_box(near: &World, args: &[&str]) -> Terminal {
    Terminal::open(near.command(&[&["--host", "box"], args].concat()), 160, 50)
}
