use serde_json::json;

use super::{Talk, assert_has, spec};

fn at_ask(hold_seconds: &str) -> Talk {
    let talk = Talk::new();
    talk.set("consent.autonomy", "ask");
    talk.set("consent.hold_seconds", hold_seconds);
    talk
}

#[test]
fn an_answer_during_the_turn_continues_the_call() {
    let talk = at_ask("600");
    let (turn, mut agent) = talk.hold();
    let call = agent.send("tools/call", json!({"name": "spec_create", "arguments": spec("one")}));
    talk.await_story("Before. consent_parked");
    let terms = &talk.only_item()["consent"];
    assert_eq!((&terms["threadId"], &terms["turnId"]), (&json!(talk.id), &json!(turn)));
    talk.answer("allow");
    assert_has(&agent.answer(call).to_string(), &[r#""name":"one""#]);
    talk.await_story("consent_resolved");
    talk.release();
    assert!(talk.story().ends_with("consent_parked consent_resolved After. turn_ended"));
}

#[test]
fn an_answer_after_a_reboot_and_other_turns_reopens_the_turn_that_asked() {
    let talk = at_ask("0");
    let (turn, mut agent) = talk.hold();
    assert_eq!(agent.call("spec_create", spec("see @secret")).unwrap()["pending"], true);
    talk.release();
    talk.thread("send", &["Something else."]).ok();
    drop(agent);
    talk.reboot();
    talk.answer("allow");
    talk.await_story("turn_ended consent_resolved turn_started Heard. turn_ended");
    assert!(talk.rows().iter().rev().take(4).all(|row| row["turnId"] == turn));
    assert_has(&talk.world.read("prompt"), &["the user allowed your request", "see \\@secret"]);
    assert_has(&talk.world.read("arguments"), &["--resume=talk-1"]);
    assert_eq!(talk.listed("spec").len(), 1);
}

#[test]
fn a_question_outlives_its_turn_and_goes_with_its_thread() {
    let talk = at_ask("0");
    let (turn, mut agent) = talk.hold();
    agent.call("ask_user", json!({"question": "Which?"})).unwrap();
    talk.release();
    talk.kill_daemon();
    talk.answer("The blue one");
    talk.await_story("consent_resolved turn_started Heard. turn_ended");
    assert_eq!(talk.rows().pop().unwrap()["turnId"], turn);
    assert!(talk.world.read("prompt").ends_with("The blue one"));

    let (_, mut agent) = talk.hold();
    agent.call("ask_user", json!({"question": "Sure?"})).unwrap();
    talk.only_item();
    talk.thread("delete", &[]).ok();
    assert!(talk.listed("inbox").is_empty() && talk.listed("thread").is_empty());
    assert!(!talk.world.path(".canopy/threads").join(&talk.id).exists());
}
