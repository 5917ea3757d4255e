//! The real agent CLIs. Only the model behind them is a stand-in.

use serde_json::{Value, json};

use crate::support::{Project, ScriptedModel, World};

fn text<'a>(request: &'a Value, key: &str) -> &'a str {
    request[key].as_str().unwrap_or_default()
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_takes_a_prompt_and_answers_in_a_session() {
    let mut world = World::new();
    let rules = json!([{"when": "name a tree", "steps": [{"say": "The rowan is one."}]}]);
    let model = ScriptedModel::start(&mut world, rules);
    let project = Project::new(&world, &[]);

    project.canopy(&["session", "new", "--cli", "claude", "--name", "helper"]).ok();
    world.await_text("helper", "❯");
    world.canopy(&["session", "send", "helper", "Please name a tree"]).ok();
    world.await_text("helper", "Please name a tree");
    world.canopy(&["session", "send", "helper", "", "--enter"]).ok();

    world.await_text("helper", "The rowan is one.");
    assert!(model.requests(&world).iter().any(|it| text(it, "prompt").contains("name a tree")));
}
