use serde_json::{Value, json};

use super::{Talk, assert_has};
use crate::support::{Project, Socket, wait_until};

fn escalation(talk: &Talk, key: &str, launch: Value) -> Value {
    let reason = "It needs the tests.";
    json!({"t": "thread_escalate", "id": talk.id, "reason": reason, "idempotency_key": key, "launch": launch})
}

fn folder_of_session(talk: &Talk) -> String {
    wait_until("the session runs", || talk.world.read("opened").ends_with('\n'));
    talk.world.read("opened").trim().into()
}

#[test]
fn the_reason_is_told_first_and_the_session_gets_the_conversation() {
    let talk = Talk::new();
    Project::new(&talk.world, &[("a", "")]);
    talk.thread("project", &["project"]).ok();
    talk.thread("send", &["Why is it red?"]).ok();
    let mut socket = Socket::open(&talk.world);
    let done = talk.thread("escalate", &["It needs the tests.", "--title=red", "--json"]).json();
    let first = socket.next_where(|it| it["t"] == "thread_row" || it["t"] == "session_added");
    assert_eq!(first["row"]["text"], "Opening a full agent session: It needs the tests.");
    let session = talk.world.item("red");
    assert_eq!(
        (&done["deepSessionId"], &done["thread"]["sessionId"]),
        (&session["id"], &session["id"])
    );
    assert_eq!(done["thread"]["tier"], "tier_b");
    assert_eq!(talk.world.path("project"), std::path::Path::new(&folder_of_session(&talk)));
    assert!(talk.story().ends_with("narration escalated"));
    talk.world.await_text("red", "❯");
    let prompt = talk.world.read("first-prompt");
    assert_has(&prompt, &["It needs the tests.", "User: Why is it red?\n\nAgent: Heard."]);

    let deep_id = done["deepThreadId"].as_str().unwrap();
    assert_has(
        &talk.world.canopy(&["thread", "send", deep_id, "Go on."]).stderr,
        &["canopy attach"],
    );
    wait_until("the session has it", || talk.world.read("submitted").contains("Go on."));
    assert_has(&talk.thread("escalate", &["More."]).refused(), &["already has a full session"]);
    talk.world.canopy(&["session", "kill", "red"]).ok();
    assert_has(&talk.thread("send", &["Hello?"]).refused(), &["escalate again"]);
    assert_ne!(talk.thread("escalate", &["More."]).ok(), deep_id);
}

#[test]
fn one_key_makes_one_session_however_it_is_sent() {
    let talk = Talk::new();
    let request = escalation(&talk, "k", json!({}));
    let send = || Socket::open(&talk.world).call(request.clone())["deepSessionId"].take();
    let ids = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(send)).map(|it| it.join().unwrap())
    });
    talk.kill_daemon();
    assert!(ids[0].is_string() && ids.iter().all(|id| *id == send()), "{ids:?}");
    assert_eq!((talk.listed("session").len(), talk.story().as_str()), (1, "narration escalated"));
    assert_has(&folder_of_session(&talk), &[".canopy/workspaces/"]);
    let other = Socket::open(&talk.world).call(escalation(&talk, "k", json!({"model": "opus"})));
    assert_eq!(other["code"], "busy");
    assert_has(other["message"].as_str().unwrap(), &["a different request"]);
}

#[test]
fn a_daemon_that_dies_while_escalating_never_makes_two() {
    let mut talk = Talk::new();
    for (round, moment) in ["thread_row", "session_added"].repeat(3).into_iter().enumerate() {
        talk.id = talk.world.canopy(&["thread", "new"]).ok();
        let (request, mut socket) =
            (escalation(&talk, &talk.id, json!({})), Socket::open(&talk.world));
        let daemon = talk.world.status()["pid"].as_u64().unwrap();
        socket.send(request.clone());
        socket.next(moment);
        crate::support::send_signal(daemon, rustix::process::Signal::KILL);
        wait_until("another daemon", || {
            talk.world.status()["pid"].as_u64().is_some_and(|it| it != daemon)
        });
        let done = Socket::open(&talk.world).call(request);
        assert_eq!(done["thread"]["tier"], "tier_b", "{done}");
        assert_eq!(talk.listed("session").len(), round + 1);
        assert_eq!(talk.story().matches("escalated").count(), 1);
    }
}

#[test]
fn a_launch_that_cannot_work_tells_nothing_and_leaves_the_key_free() {
    let talk = Talk::new();
    let mut socket = Socket::open(&talk.world);
    let launches = [
        (json!({"harness": "gemini"}), "not installed"),
        (json!({"folder": "here"}), "absolute path"),
        (json!({"worktree": true}), "needs a repository"),
        (json!({"yolo": true}), "yolo"),
    ];
    for (launch, why) in launches {
        assert_has(
            socket.call(escalation(&talk, "k", launch))["message"].as_str().unwrap(),
            &[why],
        );
    }
    assert_eq!(socket.call(escalation(&talk, "", json!({})))["code"], "bad_request");
    assert_eq!((talk.story().as_str(), &talk.shown()["thread"]["tier"]), ("", &json!("tier_a")));
    Project::new(&talk.world, &[("a", "")]);
    socket.call(escalation(&talk, "k", json!({"folder": "~/project", "worktree": true})));
    assert_has(&folder_of_session(&talk), &[".canopy/worktrees/"]);
}

#[test]
fn the_owners_escalation_stops_the_turn_and_hands_over_what_waits() {
    let talk = Talk::new();
    let (_, _agent) = talk.hold();
    talk.await_story("Before.");
    talk.begin("One more thing.");
    let session = talk.thread("escalate", &["Files."]).ok();
    assert!(
        talk.story().ends_with("narration escalated turn_ended turn_failed"),
        "{}",
        talk.story()
    );
    talk.world.await_text(&session, "❯");
    assert_has(&talk.world.read("first-prompt"), &["Agent: Before.\n\nUser: One more thing."]);
}

#[test]
fn the_agents_own_proposal_is_confirmed_at_every_level() {
    let talk = Talk::new();
    talk.set("consent.autonomy", "trusted");
    talk.set("consent.hold_seconds", "0");
    let (_, mut agent) = talk.hold();
    assert_eq!(agent.call("escalate", json!({"reason": "Files."})).unwrap()["pending"], true);
    talk.release();
    let terms = &talk.only_item()["consent"];
    assert_eq!(
        (&terms["effectiveRisk"], &terms["alwaysEligible"]),
        (&json!("high"), &json!(false))
    );
    assert!(talk.listed("session").is_empty());
    talk.answer("allow");
    assert_eq!(talk.shown()["thread"]["sessionId"], talk.listed("session")[0]["id"]);
    assert_eq!(talk.story().matches("turn_started").count(), 1);
}

#[test]
fn a_full_session_can_be_made_directly_and_once() {
    let talk = Talk::new();
    let mut socket = Socket::open(&talk.world);
    let request = json!({"t": "thread_session_create", "idempotency_key": "k", "title": "deep"});
    let thread = socket.call(request.clone());
    assert_eq!((&thread["tier"], &thread["title"]), (&json!("tier_b"), &json!("deep")));
    assert_eq!(socket.call(request.clone())["threadId"], thread["threadId"]);
    assert_eq!(thread["sessionId"], talk.world.item("deep")["id"]);
    assert_eq!(socket.call(escalation(&talk, "k", json!({})))["code"], "busy");
    socket.call(json!({"t": "thread_delete", "id": thread["threadId"]}));
    assert_eq!(socket.call(request)["code"], "not_found");
    assert_eq!(talk.listed("session").len(), 1);
}
