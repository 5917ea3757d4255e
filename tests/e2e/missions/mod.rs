//! Missions: each is seen locked, and then unlocked by the real thing.

mod agents;
mod listing;
mod panes;
mod reach;

use serde_json::{Value, json};

use crate::graph::missions as graphs;
use crate::remote::missions as remote;
use crate::support::{Socket, World, eventually};

/// Makes a test of each function, for the mission of the same name.
macro_rules! trials {
    ($($(#[$attribute:meta])* $module:ident::$name:ident,)+) => {
        const TRIED: &[&str] = &[$(stringify!($name)),+];
        $(#[test]
        $(#[$attribute])*
        fn $name() {
            let Unlocked(()) = $module::$name(Trial(stringify!($name).replace('_', "-")));
        })+
    };
}

trials! {
    panes::first_split,
    panes::look_around,
    panes::needle,
    panes::at_home,
    agents::first_agent,
    agents::own_worktree,
    agents::prompt,
    agents::review,
    agents::answer,
    graphs::demo,
    graphs::write_specs,
    graphs::finish_specs,
    graphs::drained,
    graphs::land,
    graphs::own_graph,
    graphs::preflight,
    graphs::second_try,
    graphs::lanes,
    graphs::ensemble,
    graphs::budget,
    graphs::detour,
    graphs::take_over,
    graphs::background_run,
    remote::phone,
    reach::shelf,
    reach::thread,
    reach::documents,
    #[ignore = "needs Chromium"]
    reach::browser,
}

#[test]
fn no_mission_lacks_a_test() {
    let listed = World::new().canopy(&["missions", "--json"]).json()["missions"].take();
    let id = |mission: &Value| mission["id"].as_str().unwrap().replace('-', "_");
    assert_eq!(Vec::from_iter(listed.as_array().unwrap().iter().map(id)), TRIED);
}

/// Of the mission with this id.
pub struct Trial(String);

pub struct SeenLocked {
    id: String,
    goal: u64,
}

/// Only a trial gives one, so no test can leave that out.
pub struct Unlocked(());

impl Trial {
    #[track_caller]
    pub fn unlocked_by<T>(self, world: &World, deed: impl FnOnce() -> T) -> Unlocked {
        let begun = self.begin(world);
        let _held = deed();
        begun.end(world)
    }

    /// For a deed that needs the world for itself.
    #[track_caller]
    pub fn begin(self, world: &World) -> SeenLocked {
        let before = mission(world, &self.0);
        assert_eq!(before["unlocked_at"], Value::Null, "{before}");
        SeenLocked { id: self.0, goal: before["goal"].as_u64().unwrap() }
    }

    #[track_caller]
    pub fn has_counted(&self, world: &World, count: u64) {
        await_progress(world, &self.0, count);
    }
}

impl SeenLocked {
    #[track_caller]
    pub fn end(self, world: &World) -> Unlocked {
        await_progress(world, &self.id, self.goal);
        assert!(unlocked(world).contains(&self.id));
        Unlocked(())
    }
}

fn mission(world: &World, id: &str) -> Value {
    let listed = Socket::open(world).call(json!({"t": "mission_list"}));
    listed["missions"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap().clone()
}

#[track_caller]
pub fn await_progress(world: &World, id: &str, count: u64) {
    eventually(|| match mission(world, id) {
        mission if mission["progress"] == count => Ok(()),
        mission => Err(format!("{count} of {mission}")),
    });
}

/// Their ids, as the command lists them.
pub fn unlocked(world: &World) -> Vec<String> {
    let listed = world.canopy(&["missions", "--json"]).json();
    let all = listed["missions"].as_array().unwrap().iter();
    let unlocked = all.filter(|mission| mission["unlocked_at"].is_string());
    let ids = Vec::from_iter(unlocked.map(|mission| mission["id"].as_str().unwrap().to_owned()));
    assert_eq!(listed["unlocked"], ids.len());
    ids
}

fn started() -> World {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    world
}
