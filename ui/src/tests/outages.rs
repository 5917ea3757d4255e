//! The daemon goes away: what is said, what is kept, and where keys end up.

use canopy_protocol::Event as Pushed;
use canopy_protocol::input::Input;
use canopy_protocol::layout::View;
use canopy_protocol::screen::Row;
use canopy_protocol::session::{Attach, Spawn};

use super::agents::composing;
use super::fixtures::{self, busy_day, watching};
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use crate::update::{Effect, Event};
use crate::{Absence, Exit, Reach};

const NOT_SENT: &str = "What you typed while the daemon was away was not sent.";
const GAVE_UP: &str = "the daemon failed 7 times in a row, and the keeper has given up (the port \
                       is taken). Sessions and nodes are still running";

const SCENES: &[(&str, Scene)] = &[
    ("outage", |cols, rows| away(busy_day(cols, rows), None)),
    ("outage_keys_dropped", |cols, rows| pressing(away(busy_day(cols, rows), None), "ls")),
    ("outage_keeper_gave_up", |cols, rows| {
        away(busy_day(cols, rows), Some(Absence::GaveUp(GAVE_UP.into())))
    }),
];

/// For longer than keys are kept.
fn away(mut rig: Rig, absence: Option<Absence>) -> Rig {
    rig.drop_link();
    absence.into_iter().for_each(|absence| rig.handle(Event::Absent(absence)));
    rig.wait(3000);
    rig
}

/// What the session was sent, with `\r` for Enter.
pub fn typed(rig: &Rig, id: &str) -> String {
    let each = rig.inputs(id).into_iter().map(|input| match input {
        Input::Text(text) | Input::Paste(text) => text,
        Input::Key(key) if key.to_string() == "enter" => "\r".into(),
        other => format!("{other:?}"),
    });
    each.collect()
}

#[test]
fn outages_look_as_recorded_at_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(SCENES);
}

#[test]
fn a_quick_restart_does_not_show_and_keys_typed_in_it_arrive_in_order() {
    let mut rig = busy_day(160, 45);
    let before = rig.text();
    rig.drop_link();
    rig.press("ls");
    rig.wait(500);
    rig.press(" -l\r");
    assert_eq!((rig.text(), typed(&rig, "s4")), (before.clone(), "".into()));
    rig.handle(Event::Connected);
    assert_eq!((rig.text(), typed(&rig, "s4")), (before, "ls -l\r".into()));
}

#[test]
fn after_a_long_outage_keys_are_dropped_to_the_end_of_their_line_and_that_is_said() {
    let mut rig = Rig::shell(80, 24);
    rig.drop_link();
    rig.press("echo ");
    rig.wait(2000);
    assert!(rig.says(NOT_SENT) && rig.says("Reconnecting…"), "{}", rig.text());
    rig.handle(Event::Connected);
    rig.press("rm -r src\r");
    assert!(rig.says(NOT_SENT) && !rig.says("Reconnecting…"), "{}", rig.text());
    rig.press("pwd\r");
    assert_eq!(typed(&rig, "s1"), "pwd\r");
    assert!(rig.says(NOT_SENT), "typing on does not wipe the message unread");
    rig.wait(5000);
    assert!(!pressing(rig, "l").says(NOT_SENT));
}

#[test]
fn held_keys_do_not_reach_a_program_that_has_taken_the_place_of_theirs() {
    let mut rig = Rig::shell(80, 24);
    rig.drop_link();
    rig.press("y\r");
    rig.sessions[0].pid = Some(77);
    rig.handle(Event::Connected);
    assert!(rig.says(NOT_SENT), "{}", rig.text());
    assert_eq!(typed(&rig, "s1"), "");
}

#[test]
fn the_rest_of_a_line_does_not_follow_keys_that_may_be_lost() {
    let mut rig = Rig::shell(80, 24);
    rig.press("# ");
    rig.drop_link();
    rig.handle(Event::Connected);
    assert!(rig.says("may not have arrived"), "{}", rig.text());
    rig.press("reboot\r");
    assert_eq!(typed(&rig, "s1"), "# ");

    rig.press("l");
    rig.show("s1", &[Row::plain("$ l")]);
    rig.drop_link();
    rig.press("s\r");
    rig.handle(Event::Connected);
    assert_eq!(typed(&rig, "s1"), "# ls\r", "what was echoed has arrived");
}

#[test]
fn keys_for_a_pane_that_was_asked_for_as_the_daemon_died_reach_no_other() {
    let mut rig = Rig::shell(80, 24);
    rig.unanswered = Some(Vec::new());
    rig.press("\x02cmake\r");
    rig.drop_link();
    rig.handle(Event::Connected);
    assert!(rig.says("see whether that was done"), "{}", rig.text());
    assert_eq!((typed(&rig, "s1"), rig.requests::<Spawn>()), ("".into(), vec![]));
}

#[test]
fn a_daemon_that_hangs_is_waited_for_aloud_and_can_be_left() {
    let mut rig = Rig::shell(80, 24);
    rig.unanswered = Some(Vec::new());
    rig.press("\x02cmake");
    rig.wait(1000);
    assert!(rig.says("Waiting for the daemon to answer…"), "{}", rig.text());
    rig.press("\x02d");
    assert!(rig.effects.contains(&Effect::Exit(Exit::Detached)));
    assert_eq!(typed(&rig, "s1"), "");
}

#[test]
fn the_focus_the_tab_and_a_draft_are_kept_wherever_another_client_has_gone() {
    let rig = pressing(composing(160, 45), "\x1b[27u\x02c\x02m");
    let (before, focus) = (rig.text(), rig.state.focus);
    let mut rig = away(rig, None);
    (rig.layout.focus, rig.layout.revision) = (rig.state.front_pane(0).unwrap(), 1);
    rig.sent.clear();
    rig.handle(Event::Connected);
    assert!(rig.says("Connected again."));
    rig.wait(5000);
    assert_eq!((rig.text(), rig.state.focus), (before, focus));
    assert_eq!(rig.requests::<Attach>().into_iter().map(|it| it.id).collect::<Vec<_>>(), ["s5"]);
}

#[test]
fn a_graphs_output_stays_through_an_outage_and_is_not_doubled_after_it() {
    let mut rig = away(watching(fixtures::graph(), 160, 45), None);
    rig.handle(Event::Connected);
    assert!(rig.says("cargo test limit"));
    let entries = serde_json::json!([{"kind": "text", "text": "cargo test limit, again"}]);
    let entries = serde_json::from_value(entries).unwrap();
    rig.push(Pushed::RunOutput { run_id: "review-1".into(), entries });
    assert_eq!(rig.text().matches("cargo test limit").count(), 1);
    assert_eq!(rig.state.focused_view(), &View::Graph("g".into()));
}

#[test]
fn a_stop_ends_the_interface_at_once_and_a_vanished_keeper_after_a_while() {
    let mut rig = Rig::shell(80, 24);
    rig.push(Pushed::Stopping);
    assert_eq!(rig.effects, [Effect::Exit(Exit::DaemonStopped)]);

    let mut rig = away(Rig::shell(80, 24), Some(Absence::Stopped));
    assert!(rig.says("No daemon is running. Enter starts it.") && rig.effects.is_empty());
    rig.wait(7000);
    assert_eq!(rig.effects, [Effect::GiveUp]);
}

#[test]
fn a_keeper_that_gave_up_is_waited_on_until_enter_asks_it_again() {
    let mut rig = away(Rig::shell(80, 24), Some(Absence::GaveUp(GAVE_UP.into())));
    rig.wait(3_600_000);
    assert!(rig.says("the port is taken") && rig.effects.is_empty(), "{}", rig.text());
    rig.press("\r");
    assert!(rig.effects.contains(&Effect::Connect(Reach::OrStart)));
    assert!(rig.says("Starting the daemon…"));
    rig.handle(Event::Connected);
    assert_eq!(typed(&rig, "s1"), "");
}
