use std::process::Stdio;

use super::{Talk, assert_has};

#[test]
fn a_turn_goes_on_through_a_killed_daemon_with_no_row_lost_or_doubled() {
    let talk = Talk::new();
    let script = "do say One.; hold a; say Two.; hold b; say Three.";
    let mut sender = talk.world.command(&["thread", "send", &talk.id, script]);
    let sender = sender.stdout(Stdio::piped()).spawn().unwrap();
    talk.await_story("One.");
    talk.begin("Next.");
    talk.kill_daemon();
    talk.world.write("a", "");
    talk.await_story("Two.");
    talk.world.write("b", "");
    talk.kill_daemon();
    talk.await_rest();
    assert_eq!(
        talk.story(),
        "user_message turn_started One. user_message Two. Three. turn_ended turn_started Heard. turn_ended"
    );
    assert_has(&talk.world.read("arguments"), &["--resume=talk-1"]);
    assert_eq!(sender.wait_with_output().unwrap().stdout, b"One.\nTwo.\nThree.\n");
}

#[test]
fn a_reboot_ends_the_turn_with_a_row_and_the_next_message_is_answered() {
    let talk = Talk::new();
    talk.begin("do say One.; hold never");
    talk.await_story("One.");
    talk.begin("Next.");
    talk.reboot();
    talk.await_story("One. user_message turn_failed turn_started Heard. turn_ended");
    assert_has(
        &talk.thread("show", &[]).ok(),
        &["it was cut off when Canopy or the machine stopped"],
    );
}
