//! Threads on the real agent CLIs, with a scripted model.

use serde_json::{Value, json};

use super::{Talk, assert_has};
use crate::support::{Project, ScriptedModel, World, wait_until};

fn queueing(name: &str) -> Value {
    let args =
        json!({"action": "create", "name": name, "description": "Fix it.", "queue_id": "bugs"});
    json!([{"say": "Queueing."}, {"mcp": "spec_edit", "args": args}, {"say": "Over."}])
}

fn start(agent: &str) -> (Talk, ScriptedModel) {
    let mut world = World::new();
    world.env.insert("CANOPY_POLICY".into(), world.path("policy.toml").display().to_string());
    let rules = json!([
        {"when": "This session continues", "steps": [{"say": "Here with a shell."}]},
        {"when": "Still there?", "steps": [{"say": "Yes."}]},
        {"when": "the user allowed", "steps": [{"say": "Thanks."}]},
        {"when": "first bug", "steps": queueing("first")},
        {"when": "second bug", "steps": queueing("second")},
        {"when": "third bug", "steps": queueing("see @../../../../private.txt too")},
        {"when": "Fix them", "steps": [{"mcp": "escalate", "args": {"reason": "It takes edits."}}]},
    ]);
    let model = ScriptedModel::start(&mut world, rules);
    Project::new(&world, &[("a", "")]);
    world.canopy(&["daemon", "start"]).ok();
    world.canopy(&["queue", "create", "bugs"]).ok();
    (Talk::within(world, &["--agent", agent, "--project", "project"]), model)
}

/// `prefix` is what the harness puts before the names of Canopy's tools.
fn queues_through_the_gate_with_only_canopys_tools(agent: &str, prefix: &str) {
    let (talk, model) = start(agent);
    assert_eq!(talk.thread("send", &["Queue the first bug."]).ok(), "Queueing.\nOver.");
    let queued = talk.world.canopy(&["queue", "show", "bugs"]).ok();
    assert_has(&queued, &["first"]);
    let spent = talk.shown()["thread"]["spend"]["tokens"].take();
    assert!(spent["input"].as_u64() >= Some(200), "two requests of 100 tokens: {spent}");
    assert_eq!(talk.listed("spec")[0]["workdir"], json!(talk.world.path("project")));
    assert_has(&talk.world.canopy(&["inbox", "log"]).ok(), &["announced", "thread "]);

    talk.set("consent.autonomy", "ask");
    talk.set("consent.hold_seconds", "0");
    talk.world.write("private.txt", "the-private-text");
    talk.thread("send", &["Queue the third bug."]).ok();
    assert_eq!(talk.listed("spec").len(), 1);
    talk.answer("allow");
    talk.await_story("consent_resolved turn_started Thanks. turn_ended");
    assert_eq!(talk.listed("spec").len(), 2);

    let mut requests = model.requests(&talk.world);
    assert!(!json!(requests).to_string().contains("the-private-text"));
    requests.retain(|it| it["tools"].as_array().is_some_and(|tools| !tools.is_empty()));
    assert_has(&requests.last().unwrap()["earlier"].to_string(), &["first bug", "third bug"]);
    for tool in requests.iter().flat_map(|it| it["tools"].as_array().unwrap()) {
        assert!(tool.as_str().unwrap().starts_with(prefix), "{agent} was offered {tool}");
    }

    // Harnesses prune their old conversations.
    for folder in [".claude/projects", ".local/share/opencode", ".gemini/tmp"] {
        let _ = std::fs::remove_dir_all(talk.world.path(folder));
    }
    assert_eq!(talk.thread("send", &["Still there?"]).ok(), "Yes.");
    assert_has(&json!(model.requests(&talk.world)).to_string(), &["User: Queue the first bug."]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_queues_with_only_canopys_tools() {
    queues_through_the_gate_with_only_canopys_tools("claude", "mcp__canopy__");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_queues_with_only_canopys_tools() {
    queues_through_the_gate_with_only_canopys_tools("opencode", "canopy_");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_queues_with_only_canopys_tools() {
    queues_through_the_gate_with_only_canopys_tools("gemini", "mcp_canopy_");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_is_parked_goes_on_when_answered_and_escalates() {
    let (talk, model) = start("claude");
    talk.set("consent.autonomy", "ask");
    talk.begin("Queue the second bug.");
    talk.await_story("Queueing. tool_call_started consent_parked");
    assert!(talk.listed("spec").is_empty());
    talk.answer("allow");
    talk.await_story("consent_resolved tool_call_ended Over. turn_ended");
    assert_has(&talk.world.canopy(&["queue", "show", "bugs"]).ok(), &["second"]);

    talk.begin("Fix them.");
    assert_eq!(talk.only_item()["consent"]["capabilityRef"], "escalate");
    talk.answer("allow");
    talk.await_rest();
    let thread = &talk.shown()["thread"];
    assert_eq!(thread["tier"], "tier_b");
    talk.world.await_text(thread["sessionId"].as_str().unwrap(), "Here with a shell.");
    wait_until("the full session has a shell, and the conversation", || {
        model.requests(&talk.world).iter().any(|it| {
            let prompt = it["prompt"].as_str().unwrap_or_default();
            it["tools"].to_string().contains("\"Bash\"")
                && ["It takes edits.", "User: Queue the second bug."]
                    .iter()
                    .all(|it| prompt.contains(it))
        })
    });
}
