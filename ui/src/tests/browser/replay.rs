//! Going through a recording.

use super::*;

#[test]
fn a_step_with_no_frame_shows_the_last_one_of_its_own_tab() {
    let mut rig = pressing(watching(80, 24), "r");
    let mut shades = vec![shade(&rig)];
    for _ in 0..4 {
        rig.press("h");
        shades.push(shade(&rig));
    }
    assert_eq!(shades, [200, 40, 80, 80, 40]);
}

#[test]
fn playing_goes_to_the_end_and_leaves_nothing_ticking() {
    let mut rig = pressing(watching(80, 24), "Rj\r");
    assert!(rig.says("replay of old") && rig.says("playing") && rig.says("1/5"), "{}", rig.text());
    rig.wait(900);
    assert!(rig.says("1/5"));
    for place in 2..=5 {
        rig.wait(1000);
        assert!(rig.says(&format!("{place}/5")), "{}", rig.text());
    }
    assert!(rig.says("paused"));
    assert_eq!(rig.state.browser.replay.unwrap().next_at, None);
}

#[test]
fn a_replay_pauses_when_it_is_hidden_or_the_daemon_goes() {
    let leaves: [fn(&mut Rig); 2] = [|rig| rig.press("\x021"), Rig::drop_link];
    for leave in leaves {
        let mut rig = pressing(watching(80, 24), "r ");
        assert!(rig.state.browser.replay.as_ref().unwrap().next_at.is_some());
        leave(&mut rig);
        assert_eq!(rig.state.browser.replay.unwrap().next_at, None);
    }
}

#[test]
fn the_timeline_is_dragged_and_the_steps_are_narrowed_to_a_tab() {
    let mut rig = pressing(watching(80, 24), "r");
    let (col, row) = rig.find("━");
    rig.press(&mouse(0, (col, row)));
    assert!(rig.says("1/5"));
    rig.press(&mouse(32, (col + 18, row - 3)));
    assert!(rig.says("3/5") && rig.says("it is covered"), "{}", rig.text());
    rig.press("\t");
    assert!(rig.says("2/2") && !rig.says("Pay"), "{}", rig.text());
    rig.press("\t\t\x1b");
    assert!(rig.says("agent in control"));
}

#[test]
fn a_frame_that_is_gone_is_said_and_playing_goes_on() {
    let mut rig = watching(80, 24);
    rig.on(|_: GetRecordedFrame| Err(Error::bad_request("its file was deleted")));
    rig.press("r ");
    assert!(rig.says("No picture: its file was deleted."));
    rig.wait(1000);
    assert!(rig.says("2/5"));
}
