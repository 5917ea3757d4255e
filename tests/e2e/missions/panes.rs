//! By keys, on a real terminal.

use super::*;
use crate::support::PREFIX;

pub fn first_split(trial: Trial) -> Unlocked {
    let world = World::new();
    let mut terminal = world.tui_with_shell("work");
    terminal.send(format!("{PREFIX}c"));
    terminal.wait_for(" 2 sh");
    trial.unlocked_by(&world, || terminal.send(format!("{PREFIX}%")))
}

pub fn look_around(trial: Trial) -> Unlocked {
    let world = World::new();
    let mut terminal = world.tui_with_shell("work");
    for (key, title) in [('R', "≡ roster"), ('F', "≡ shelf"), ('R', "≡ roster")] {
        terminal.send(format!("{PREFIX}{key}"));
        terminal.wait_for(title);
    }
    trial.has_counted(&world, 2);
    trial.unlocked_by(&world, || terminal.send(format!("{PREFIX}B")))
}

pub fn needle(trial: Trial) -> Unlocked {
    let world = World::new();
    let mut terminal = world.tui_running("echo haystack");
    terminal.wait_for("haystack");
    let missed = Socket::open(&world).call(json!({"t": "session_search", "query": "needle"}));
    assert_eq!(missed["matches"], json!([]));
    trial.unlocked_by(&world, || terminal.send(format!("{PREFIX}fhay")))
}

pub fn at_home(trial: Trial) -> Unlocked {
    let world = World::new();
    world.canopy(&["config", "set", "tui.mouse", "false"]).ok();
    trial.unlocked_by(&world, || world.canopy(&["config", "set", "tui.theme", "light"]).ok())
}
