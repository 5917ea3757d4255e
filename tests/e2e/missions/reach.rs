//! What lies beyond terminals and graphs.

use super::*;
use crate::browser::support::Rig;
use crate::thread::HEADLESS;

pub fn shelf(trial: Trial) -> Unlocked {
    let world = started();
    world.canopy(&["shelf", "add", "plan.md"]).refused();
    world.write("plan.md", "Step one");
    trial.unlocked_by(&world, || world.canopy(&["shelf", "add", "plan.md"]).ok())
}

pub fn thread(trial: Trial) -> Unlocked {
    let world = started();
    world.add_script("claude", HEADLESS);
    assert_ne!(world.canopy(&["ask", "do exit 1"]).code, 0);
    trial.unlocked_by(&world, || world.canopy(&["ask", "How is it going?"]).ok())
}

pub fn browser(trial: Trial) -> Unlocked {
    let rig = Rig::launched();
    trial.unlocked_by(&rig.world, || rig.visit("/list"))
}
