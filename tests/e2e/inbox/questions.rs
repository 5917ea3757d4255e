//! `ask_user`

use serde_json::json;

use super::{Desk, begin, park};
use crate::support::wait_until;

#[test]
fn a_question_is_answered_with_an_option_or_with_any_text() {
    let desk = Desk::new();
    let (mut agent, question) =
        (desk.agent(), json!({"question": "Which?", "options": ["Red", "Blue"]}));
    park(&mut agent, "ask_user", json!({"question": "And why?"}));
    assert!(desk.answer(&[" "]).refused().contains("empty"));
    desk.answer(&["/just", "because"]).ok();
    desk.await_told("your question \"And why?\":\n/just because");

    desk.hold_calls();
    let call = begin(&mut agent, "ask_user", question);
    assert!(
        desk.world
            .canopy(&["inbox", "show", super::id_of(&desk.only_item())])
            .ok()
            .contains("Red / Blue / <text>")
    );
    desk.answer(&["blue"]).ok();
    assert_eq!(agent.answer(call)["structuredContent"], json!({"answer": "Blue"}));
    assert_eq!(desk.decisions(), "asked answered asked answered");
}

#[test]
fn a_question_goes_with_its_session_and_an_action_stays() {
    let desk = Desk::new();
    let mut agent = desk.agent();
    park(&mut agent, "ask_user", json!({"question": "Which?"}));
    park(&mut agent, "spec_create", super::spec("one"));
    desk.world.canopy(&["session", "kill", "it"]).ok();
    wait_until("the question is withdrawn", || desk.decisions().ends_with("withdrawn"));
    desk.answer(&["allow"]).ok();
    assert_eq!(desk.specs(), ["one"]);
}
