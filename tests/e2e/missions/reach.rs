//! What lies beyond terminals and graphs.

use super::*;
use crate::browser::support::Rig;
use crate::support::Bridge;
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

pub fn documents(trial: Trial) -> Unlocked {
    let world = started();
    world.write("docs/limits.md", "# Limits\n\nRequests back off after a refusal.\n");
    world.canopy(&["rag", "add", "docs"]).ok();
    assert_eq!(world.canopy(&["rag", "search", "--json", "zebra"]).json(), json!([]));
    let mut agent = Bridge::open(&mut world.command(&["stdio"]));
    let found = agent.call("rag", json!({"action": "search", "query": "refusal"})).unwrap();
    assert!(found.to_string().contains("limits.md"), "{found}");
    trial.unlocked_by(&world, || world.canopy(&["rag", "search", "refusal"]).ok())
}

pub fn browser(trial: Trial) -> Unlocked {
    let rig = Rig::launched();
    trial.unlocked_by(&rig.world, || rig.visit("/list"))
}
