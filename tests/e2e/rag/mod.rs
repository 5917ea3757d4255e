//! Document search, through each of its doors.

mod finding;
mod following;
mod model;
mod notes;
mod pane;
mod pdf;

use serde_json::{Value, json};

use crate::support::{Bridge, World, eventually};

/// With these files in `docs`, which is indexed.
fn indexed(files: &[(&str, &str)]) -> World {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    std::fs::create_dir(world.path("docs")).unwrap();
    for (name, text) in files {
        world.write(format!("docs/{name}"), text);
    }
    rag(&world, &["add", "docs"]);
    world
}

fn rag(world: &World, arguments: &[&str]) -> String {
    world.canopy(&[&["rag"], arguments].concat()).ok()
}

fn hits(world: &World, query: &str) -> Vec<Value> {
    serde_json::from_str(&rag(world, &["search", "--json", "--", query])).unwrap()
}

/// Each as `name:line`, within `docs`.
fn places(world: &World, query: &str) -> Vec<String> {
    let place = |hit: &Value| {
        let path = hit["path"].as_str().unwrap();
        format!("{}:{}", path.rsplit("/docs/").next().unwrap(), hit["line"])
    };
    hits(world, query).iter().map(place).collect()
}

/// In any order.
fn await_places(world: &World, query: &str, wanted: &[&str]) {
    eventually(|| {
        let mut found = places(world, query);
        found.sort();
        (found == wanted).then_some(()).ok_or(format!("`{query}` finds {found:?}, not {wanted:?}"))
    })
}

fn report(world: &World) -> Value {
    world.canopy(&["rag", "report", "--json"]).json()
}

fn reason_for_skipping(world: &World, name: &str) -> String {
    let report = report(world);
    let mut skipped = report["skipped"].as_array().unwrap().iter();
    let found = skipped.find(|it| it["path"].as_str().unwrap().ends_with(name));
    found.unwrap_or_else(|| panic!("{report}"))["reason"].as_str().unwrap().into()
}
