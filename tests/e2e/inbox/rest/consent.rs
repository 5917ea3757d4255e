//! The dial, the ceiling, asks and grants.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{Desk, Rest};
use crate::inbox::{id_of, park, spec};
use crate::support::Door;

fn answering(ask: &Value) -> String {
    format!("POST /consents/{}", ask["requestId"].as_str().unwrap())
}

#[test]
fn the_dial_shows_what_was_chosen_and_what_the_ceiling_leaves() {
    let desk = Desk::new();
    let rest = Rest::of(&desk.world);
    let free = json!({"level": "trusted", "requested": "trusted", "orgMaxAutonomy": null});
    assert_eq!(rest.data("PUT /autonomy", json!({"level": "trusted"})), free);
    let (capped, none) = (json!({"level": "ask"}), json!({"level": null}));
    assert_eq!(rest.get("/autonomy/ceiling"), none);
    assert_eq!(rest.data("PUT /autonomy/ceiling", capped.clone()), capped);
    let dial = json!({"level": "ask", "requested": "trusted", "orgMaxAutonomy": "ask"});
    assert_eq!(rest.get("/autonomy"), dial);

    let set_mode = |mode| {
        std::fs::set_permissions(desk.world.path("policy.toml"), PermissionsExt::from_mode(mode))
    };
    set_mode(0o444).unwrap();
    rest.refuses("PUT /autonomy/ceiling", none.clone(), "403 forbidden");
    assert_eq!(rest.get("/autonomy/ceiling"), capped);
    set_mode(0o644).unwrap();
    assert_eq!(rest.data("PUT /autonomy/ceiling", none.clone()), none);
    assert_eq!(rest.get("/autonomy"), free);
}

#[test]
fn always_makes_a_grant_that_is_listed_and_revoked() {
    let desk = Desk::new();
    let rest = Rest::of(&desk.world);
    park(&mut desk.agent(), "spec_create", spec("one"));
    let (ask, item) = (rest.get("/consents")[0].take(), desk.only_item());
    assert_eq!([&ask["requestId"], &ask["details"]], [&item["id"], &item["details"]]);
    item["consent"].as_object().unwrap().iter().for_each(|(key, it)| assert_eq!(&ask[key], it));
    let done = rest.data(&answering(&ask), json!({"decision": "always"}));
    assert_eq!((&done["outcome"], desk.specs().len()), (&json!("done"), 1));
    assert_eq!(rest.get("/consents"), json!([]));

    let grant = rest.get("/grants")[0].take();
    assert_eq!([&grant["capabilityRef"], &grant["maxRisk"]], ["spec_create", "low"]);
    assert_eq!(grant["grantedFromRequestId"], ask["requestId"]);
    let revoke = json!({"capabilityRef": "spec_create"});
    assert_eq!(rest.data("DELETE /grants", revoke.clone()), json!([]));
    rest.refuses("DELETE /grants", revoke, "404 not_found");
}

#[test]
fn always_is_422_where_it_is_not_eligible_and_the_ask_stays() {
    let desk = Desk::new();
    let rest = Rest::of(&desk.world);
    desk.world.add_script("codex", "exec cat");
    desk.world.canopy(&["session", "new", "--cli", "codex", "--name", "wide", "--yolo"]).ok();
    park(&mut desk.agent(), "session_prompt", json!({"id": "wide", "text": "ls"}));
    let ask = rest.get("/consents")[0].take();
    assert_eq!((&ask["effectiveRisk"], &ask["alwaysEligible"]), (&json!("high"), &json!(false)));
    rest.refuses(&answering(&ask), json!({"decision": "always"}), "422 not_eligible");
    assert_eq!((rest.get("/consents"), rest.get("/grants")), (json!([ask]), json!([])));
    rest.data(&answering(&ask), json!({"decision": "deny", "note": "not there"}));
    desk.await_told("not there");
}

#[test]
fn of_clients_that_answer_at_once_one_runs_the_action() {
    let desk = Desk::new();
    let rest = Rest::of(&desk.world);
    park(&mut desk.agent(), "spec_create", spec("one"));
    let request = answering(&rest.get("/consents")[0]);
    let sent = [(); 8].map(|()| rest.begin(&request, "", br#"{"decision": "allow"}"#));
    let mut statuses = sent.map(|stream| Door::response(stream, true).0);
    statuses.sort();
    assert_eq!(statuses, [200, 409, 409, 409, 409, 409, 409, 409]);
    assert_eq!((desk.specs().len(), desk.decisions().as_str()), (1, "asked allow done"));
}

#[test]
fn only_an_ask_of_the_gate_is_answered_and_by_its_whole_id() {
    let desk = Desk::new();
    let rest = Rest::of(&desk.world);
    park(&mut desk.agent(), "ask_user", json!({"question": "Which?"}));
    park(&mut desk.agent(), "spec_create", spec("one"));
    let items = desk.items();
    for id in [id_of(&items[0]), &id_of(&items[1])[..8], "nothing", "%20"] {
        rest.refuses(
            &format!("POST /consents/{id}"),
            json!({"decision": "allow"}),
            "404 not_found",
        );
    }
    assert_eq!((rest.get("/consents").as_array().unwrap().len(), desk.items()), (1, items));
}
