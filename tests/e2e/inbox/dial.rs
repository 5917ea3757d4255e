//! Levels, the ceiling and grants.

use serde_json::json;

use super::{Desk, id_of, park, spec};
use crate::support::Socket;

#[test]
fn flow_announces_and_trusted_is_silent() {
    let desk = Desk::new();
    let (mut agent, mut client) = (desk.agent(), Socket::open(&desk.world));
    desk.world.canopy(&["autonomy", "trusted"]).ok();
    assert_eq!(client.next("autonomy_changed")["level"], "trusted");
    agent.call("spec_create", spec("one")).unwrap();
    desk.world.canopy(&["autonomy", "flow"]).ok();
    agent.call("queue_create", json!({"name": "q"})).unwrap();
    agent.call("spec_list", json!({})).unwrap();
    assert_eq!(client.next("announced")["entry"]["subject"], "queue_create");
    assert_eq!(desk.decisions(), "set passed set announced");
}

#[test]
fn the_ceiling_is_applied_as_it_is_read_and_the_choice_is_kept() {
    let desk = Desk::new();
    desk.world.canopy(&["autonomy", "trusted"]).ok();
    desk.world.write("policy.toml", "# Ours\nmax_autonomy = 'ask'\n");
    park(&mut desk.agent(), "spec_create", spec("one"));
    assert_eq!(desk.only_item()["consent"]["reason"], "org_ceiling");
    let dial = || desk.world.canopy(&["autonomy", "--json"]).json();
    assert_eq!(dial(), json!({"level": "ask", "requested": "trusted", "orgMaxAutonomy": "ask"}));
    let told = desk.world.canopy(&["autonomy"]).ok();
    assert_eq!(told, "ask (you chose trusted; your organisation caps it at ask)");

    let mut client = Socket::open(&desk.world);
    client.call(json!({"t": "autonomy_ceiling_set", "level": "flow"}));
    assert_eq!(desk.world.read("policy.toml"), "# Ours\nmax_autonomy = \"flow\"\n");
    client.call(json!({"t": "autonomy_ceiling_set", "level": null}));
    assert_eq!(dial(), json!({"level": "trusted", "requested": "trusted", "orgMaxAutonomy": null}));
}

#[test]
fn a_policy_or_a_choice_that_cannot_be_read_means_ask() {
    let desk = Desk::new();
    desk.world.canopy(&["autonomy", "trusted"]).ok();
    desk.world.write("policy.toml", "max_autonomy = 'flwo'\n");
    let level = || desk.world.canopy(&["autonomy", "--json"]).json()["level"].clone();
    assert_eq!(level(), "ask");
    let why = desk.world.canopy(&["autonomy"]).stderr;
    assert!(why.contains("policy.toml must be"), "{why}");

    desk.world.write("policy.toml", "");
    desk.world.write(".canopy/config.toml", "[consent]\nautonomy = 'aks'\n");
    desk.world.canopy(&["config", "list"]);
    assert_eq!(level(), "ask");
}

#[test]
fn always_grants_one_capability_until_it_is_revoked() {
    let desk = Desk::new();
    let mut agent = desk.agent();
    park(&mut agent, "spec_create", spec("one"));
    let item = desk.only_item();
    desk.answer(&["always"]).ok();
    let grant = &desk.json(&["inbox", "grants"])[0];
    assert_eq!(
        (&grant["capabilityRef"], &grant["maxRisk"]),
        (&json!("spec_create"), &json!("low"))
    );
    assert_eq!(grant["grantedFromRequestId"], item["id"]);

    agent.call("spec_create", spec("two")).unwrap();
    park(&mut agent, "queue_create", json!({"name": "q"}));
    desk.world.canopy(&["inbox", "revoke", "spec_create"]).ok();
    park(&mut agent, "spec_create", spec("three"));
    assert_eq!(desk.specs().len(), 2);
    assert_eq!(desk.decisions(), "asked always done granted asked revoked asked");
    assert!(desk.world.canopy(&["inbox", "revoke", "spec_create"]).refused().contains("no grant"));
}

#[test]
fn high_risk_asks_at_trusted_and_takes_no_always() {
    let desk = Desk::new();
    desk.world.canopy(&["autonomy", "trusted"]).ok();
    crate::support::Project::new(&desk.world, &[(".canopy/project.toml", "setup = 'true'")]);
    let workdir = desk.world.path("project");
    let start = json!({"cli": "claude", "name": "other", "workdir": workdir, "worktree": true});
    park(&mut desk.agent(), "session_launch", start);
    let item = desk.only_item();
    assert_eq!(item["consent"]["alwaysEligible"], false);
    let always = json!({"t": "inbox_answer", "id": id_of(&item), "answer": "always"});
    assert_eq!(Socket::open(&desk.world).call(always)["code"], "not_eligible");
    assert_eq!((desk.only_item(), desk.world.item("other")), (item, json!(null)));
}
