//! A parked call, from its asking to its one run.

use rand::SeedableRng;
use rustix::process::Signal;
use serde_json::json;

use super::{Desk, begin, id_of, park, spec};
use crate::support::{Outcome, Socket, kill_tree, send_signal};

#[test]
fn a_held_call_gets_its_own_result_once_it_is_allowed() {
    let desk = Desk::new();
    desk.hold_calls();
    let mut agent = desk.agent();
    let call = begin(&mut agent, "spec_create", spec("one\u{202e}"));
    let item = desk.only_item();
    assert_eq!((&item["kind"], &item["asker"]), (&json!("consent"), &json!("session it")));
    assert_eq!(item["consent"]["reason"], "autonomy_ask");
    let listed = desk.world.canopy(&["inbox"]).ok();
    assert!(listed.contains("name │ one\\u{202e}") && listed.contains("Make it so."), "{listed}");
    let command = format!("canopy inbox answer {:.8} allow / ", item["id"].as_str().unwrap());
    assert!(listed.contains(&command), "{listed}");
    assert!(desk.specs().is_empty());

    desk.answer(&["allow"]).ok();
    assert!(agent.answer(call)["structuredContent"].to_string().contains("one"));
    assert_eq!((desk.specs().len(), desk.items().len()), (1, 0));
    assert_eq!(desk.decisions(), "asked allow done");
}

#[test]
fn a_denial_reaches_the_agent_with_its_note() {
    let desk = Desk::new();
    park(&mut desk.agent(), "spec_create", spec("one"));
    desk.answer(&["DENY", "--note", "not\x1b today"]).ok();
    assert!(desk.await_told("not\\u{1b} today").contains("the user denied"));
    assert!(desk.specs().is_empty());
}

#[test]
fn a_call_that_cannot_be_read_troubles_nobody() {
    let desk = Desk::new();
    assert!(desk.agent().call("spec_create", json!({"name": "one"})).is_err());
    assert_eq!(desk.decisions(), "");
}

#[test]
fn an_ask_outlives_its_call_and_the_daemon_and_runs_once() {
    let desk = Desk::new();
    let mut agent = desk.agent();
    park(&mut agent, "spec_create", spec("one"));
    park(
        &mut agent,
        "spec_edit",
        json!({"description": "Make it so.", "name": "one", "action": "create"}),
    );
    let item = desk.only_item();
    send_signal(desk.world.status()["pid"].as_u64().unwrap(), Signal::KILL);
    assert_eq!(desk.only_item(), item);

    desk.answer(&["allow"]).ok();
    assert_eq!(desk.await_told("It is done").matches("Canopy:").count(), 1);
    let again = desk.world.canopy(&["inbox", "answer", id_of(&item), "allow"]).refused();
    assert!(again.contains("is no longer open"), "{again}");
    desk.hold_calls();
    let result = agent.call("ask_wait", json!({"id": &id_of(&item)[..8]})).unwrap();
    assert!(result.to_string().contains("one"), "{result}");
    assert_eq!(desk.specs(), ["one"]);
}

#[test]
fn a_held_call_rides_through_a_restart() {
    let desk = Desk::new();
    desk.hold_calls();
    let mut agent = desk.agent();
    let call = begin(&mut agent, "spec_create", spec("one"));
    desk.only_item();
    desk.world.canopy(&["daemon", "restart"]).ok();
    desk.answer(&["allow"]).ok();
    assert!(agent.answer(call)["structuredContent"].to_string().contains("one"));
    assert_eq!(desk.specs(), ["one"]);
}

#[test]
fn an_ask_outlives_a_reboot() {
    let desk = Desk::new();
    park(&mut desk.agent(), "spec_create", spec("one"));
    let keeper = desk.world.status()["keeper_pid"].as_u64().unwrap();
    kill_tree(keeper, &mut rand::rngs::StdRng::seed_from_u64(1));
    desk.world.canopy(&["daemon", "start"]).ok();
    desk.answer(&["allow"]).ok();
    assert_eq!(desk.specs(), ["one"]);
    desk.await_told("It is done");
}

#[test]
fn clients_that_answer_at_once_run_the_action_once_and_all_see_it_go() {
    let desk = Desk::new();
    let mut clients: Vec<_> = (0..4).map(|_| Socket::open(&desk.world)).collect();
    for round in 1..=5 {
        park(&mut desk.agent(), "spec_create", spec(&format!("spec {round}")));
        let item = desk.only_item();
        let answer = json!({"t": "inbox_answer", "req": "a", "id": item["id"], "answer": "allow"});
        clients.iter_mut().for_each(|client| client.send(answer.clone()));
        let mut replies: Vec<_> = clients
            .iter_mut()
            .map(|client| {
                assert_eq!(client.next("inbox_cleared")["id"], item["id"]);
                let reply = client.next_where(|frame| frame["req"] == "a");
                reply["outcome"].as_str().or(reply["code"].as_str()).unwrap().to_owned()
            })
            .collect();
        replies.sort();
        assert_eq!((replies.join(" "), desk.specs().len()), ("busy busy busy done".into(), round));
    }
}

#[test]
fn an_agent_can_change_neither_answers_nor_the_dial_nor_grants() {
    let desk = Desk::new();
    park(&mut desk.agent(), "spec_create", spec("one"));
    let item = desk.only_item();
    for command in [
        &["inbox", "answer", id_of(&item), "allow"][..],
        &["inbox", "revoke", "spec_create"],
        &["autonomy", "trusted"],
        &["config", "set", "consent.autonomy", "trusted"],
    ] {
        let refusal = Outcome::of(&mut desk.as_agent(command)).refused();
        assert!(refusal.contains("for the user to do"), "{refusal}");
    }
    assert_eq!(desk.decisions(), "asked");
}

#[test]
fn one_agent_cannot_fill_the_inbox() {
    let desk = Desk::new();
    let mut agent = desk.agent();
    (0..50).for_each(|n| park(&mut agent, "spec_create", spec(&format!("spec {n}"))));
    let refusal = agent.call("spec_create", spec("more")).unwrap_err();
    assert!(refusal.starts_with("the inbox is full"), "{refusal}");
    assert_eq!(desk.items().len(), 50);
}

#[test]
fn a_restore_brings_back_no_ask_that_has_run_and_no_grant() {
    let desk = Desk::new();
    let mut agent = desk.agent();
    park(&mut agent, "queue_create", json!({"name": "q"}));
    desk.answer(&["always"]).ok();
    park(&mut agent, "spec_create", spec("one"));
    desk.world.canopy(&["daemon", "stop", "--force"]).ok();
    let _ = std::fs::remove_dir_all(desk.world.path(".canopy/backups"));
    desk.world.canopy(&["daemon", "start"]).ok();
    desk.world.canopy(&["daemon", "stop", "--force"]).ok();
    assert_eq!(desk.world.canopy(&["inbox"]).code, 3);
    desk.world.canopy(&["daemon", "start"]).ok();
    desk.answer(&["allow"]).ok();

    desk.world.canopy(&["doctor", "--restore", "--yes"]).ok();
    assert_eq!(desk.decisions(), "asked always done asked");
    assert_eq!((desk.items().len(), desk.json(&["inbox", "grants"]).len()), (0, 0));
}

#[test]
fn a_late_answer_neither_overwrites_nor_deletes_newer_text() {
    let desk = Desk::new();
    let mut agent = desk.agent();
    park(&mut agent, "spec_create", spec("one"));
    desk.answer(&["allow"]).ok();
    for (tool, arguments) in [
        ("spec_update", json!({"spec_id": "one", "description": "The agent's."})),
        ("spec_delete", json!({"spec_id": "one"})),
    ] {
        park(&mut agent, tool, arguments);
        let mine = format!("Mine, since {tool}.");
        desk.world.canopy(&["spec", "edit", "one", "--description", &mine]).ok();
        assert!(desk.answer(&["allow"]).stdout.starts_with("Nothing was run"), "{tool}");
        assert!(desk.world.canopy(&["inbox"]).ok().contains(&format!("until now │ {mine}")));
        desk.answer(&["deny"]).ok();
    }
}
