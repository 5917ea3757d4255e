//! What keys, clicks and the daemon's events lead to.

use canopy_protocol::graph::{PauseGraph, SpecStatus, TranscriptEntry, WatchRun};
use canopy_protocol::input::{Input, Modifiers, Mouse, MouseAction};
use canopy_protocol::layout::View;
use canopy_protocol::run::{Land, RunBacklog};
use canopy_protocol::screen::{MouseMode, Row};
use canopy_protocol::session::{Attach, Detach, Kill, Session, Spawn};
use canopy_protocol::{Error, Event as Pushed};

use super::fixtures::{self, busy_day, watching};
use super::rig::Rig;
use crate::update::{Effect, Event};

fn text(typed: &str) -> Input {
    Input::Text(typed.into())
}

fn terminal(id: &str) -> View {
    View::Terminal(id.into())
}

#[test]
fn keys_typed_ahead_of_a_new_pane_reach_that_pane() {
    let mut rig = Rig::shell(80, 24);
    rig.press("one\x02\x02\x02%two");
    assert_eq!(rig.inputs("s1"), [text("one"), Input::Key("ctrl+b".parse().unwrap())]);
    assert_eq!(rig.inputs("s2"), [text("two")]);
}

#[test]
fn keys_meant_for_a_pane_that_failed_to_open_reach_no_other() {
    let mut rig = Rig::shell(80, 24);
    rig.refusal = Some(Error::bad_request("no such folder"));
    rig.press("\x02crm x\r");
    assert_eq!(rig.inputs("s1"), []);
    assert!(rig.text().contains("no such folder"));
}

#[test]
fn only_the_tab_in_view_is_attached_and_again_after_a_reconnection() {
    let mut rig = Rig::shell(80, 24);
    rig.press("\x02c");
    assert_eq!(rig.requests::<Detach>(), [Detach { id: "s1".into() }]);
    rig.handle(Event::Disconnected);
    rig.sent.clear();
    rig.handle(Event::Connected);
    let attached: Vec<_> = rig.requests::<Attach>().into_iter().map(|attach| attach.id).collect();
    assert_eq!(attached, ["s2"]);
}

#[test]
fn arrows_and_clicks_move_the_focus() {
    let mut rig = busy_day(160, 45);
    rig.press("\x02\"\x02\x1b[D");
    assert_eq!(rig.state.focused_view(), &terminal("fix-login"));
    rig.press("\x02\x1b[C");
    assert_eq!(rig.state.focused_view(), &terminal("s5"));
    rig.click("git status");
    assert_eq!(rig.state.focused_view(), &terminal("s4"));
    rig.click("add-search");
    assert_eq!(rig.state.focused_view(), &terminal("add-search"));
    rig.click("1 s4");
    assert_eq!((rig.state.focused_view(), rig.layout.focus), (&terminal("s4"), rig.state.focus));
}

#[test]
fn a_running_session_is_killed_only_after_a_yes() {
    let mut rig = Rig::shell(80, 24);
    rig.press("\x02x\rn");
    assert_eq!((rig.requests::<Kill>(), rig.inputs("s1")), (vec![], vec![]));
    rig.press("\x02xy");
    assert_eq!(rig.requests::<Kill>(), [Kill { id: "s1".into() }]);
}

#[test]
fn the_wheel_scrolls_back_unless_the_program_takes_it() {
    let mut rig = Rig::shell(80, 24);
    let mut update = rig.screen_of("s1", &[Row::plain("$")]);
    update.state.top = 100;
    rig.session_text.rows = (0..100).map(|line| Row::plain(&format!("line {line}"))).collect();
    rig.push(Pushed::Rows { id: "s1".into(), update: update.clone() });
    rig.press("\x1b[<64;10;5M");
    assert_eq!(rig.find("line 97"), (1, 2));

    update.state.modes.mouse = MouseMode::Clicks;
    rig.push(Pushed::Rows { id: "s1".into(), update });
    rig.press("a\x1b[<64;10;5M");
    let wheel =
        Mouse { action: MouseAction::WheelUp, col: 8, row: 2, modifiers: Modifiers::empty() };
    assert_eq!(rig.inputs("s1"), [text("a"), Input::Mouse(wheel)]);
}

#[test]
fn bells_and_clipboard_writes_are_passed_on() {
    let mut rig = Rig::shell(80, 24);
    rig.push(Pushed::Bell { id: "s1".into() });
    rig.push(Pushed::Clipboard { id: "s1".into(), text: "copied".into() });
    assert_eq!(rig.effects, [Effect::Bell, Effect::Copy("copied".into())]);
}

#[test]
fn the_session_form_sends_only_what_applies_to_its_agent() {
    let mut rig = Rig::first_run(80, 24);
    rig.press("a\t\x15~/my web\tfix\topus\t \r");
    rig.press("\x02a\t\t\t\t \t\t\t \r");
    let [claude, codex] = &rig.requests::<Spawn>()[..] else { panic!("{:?}", rig.sent) };
    let named = [claude.cli.as_deref(), claude.name.as_deref(), claude.model.as_deref()];
    assert_eq!(named, ["claude", "fix", "opus"].map(Some));
    assert_eq!((claude.workdir.as_str(), claude.yolo), ("/home/me/my web", Some(true)));
    assert_eq!((codex.cli.as_deref(), codex.yolo), (Some("codex"), None));
}

#[test]
fn the_run_form_asks_for_tasks_before_it_sends_anything() {
    let mut rig = Rig::first_run(80, 24);
    rig.press("r\r");
    assert!(rig.text().contains("Name a folder") && rig.requests::<RunBacklog>().is_empty());
    rig.press("\x1b[200~tasks\n\x1b[201~\t\t\t  \r");
    let (workdir, tasks, reviewer) =
        ("/home/me/api".into(), vec!["tasks".into()], Some("codex".into()));
    assert_eq!(
        rig.requests::<RunBacklog>(),
        [RunBacklog { workdir, tasks, reviewer, ..Default::default() }]
    );
}

#[test]
fn graph_keys_act_when_they_can_and_otherwise_say_why() {
    let mut rig = watching(fixtures::graph(), 80, 24);
    rig.press("L");
    assert!(rig.text().contains("still running"));
    rig.handle(Event::Clock(fixtures::after(5)));
    assert!(rig.text().contains("p pause"));
    rig.press("ph");
    assert_eq!(rig.requests::<PauseGraph>().len(), 1);
    assert_eq!(rig.requests::<WatchRun>().pop().unwrap().run_id, "check-2");

    let mut rig = watching(fixtures::finished(), 80, 24);
    rig.press("L");
    assert!(rig.text().contains("merges 5 commits") && rig.requests::<Land>().is_empty());
    rig.press("y");
    assert_eq!(rig.requests::<Land>(), [Land { graph: "g".into() }]);
}

#[test]
fn many_notes_leave_room_for_the_boxes_and_can_all_be_read() {
    let mut graph = fixtures::graph();
    graph.state.specs.iter_mut().for_each(|spec| spec.status = SpecStatus::Pending);
    let mut rig = watching(graph, 80, 24);
    rig.state.graph_views.get_mut("g").unwrap().notes =
        (1..=9).map(|n| format!("Note {n}.")).collect();
    rig.resize(80, 24);
    assert!(rig.text().contains("─▶│") && rig.text().contains("Note 5."), "{}", rig.text());
    rig.press("i");
    assert!(rig.text().contains("Note 9."));
}

#[test]
fn only_a_running_node_on_screen_sets_a_timer() {
    let mut rig = watching(fixtures::graph(), 80, 24);
    assert_eq!(rig.state.next_due(), Some(fixtures::after(45)));
    rig.handle(Event::Clock(fixtures::after(45)));
    assert!(rig.text().contains("codex · 2m"));
    rig.press("\x02c");
    assert_eq!(rig.state.next_due(), None);
    assert_eq!(watching(fixtures::finished(), 80, 24).state.next_due(), None);
}

#[test]
fn long_output_keeps_its_colour_and_can_be_read_from_its_start() {
    let mut rig = watching(fixtures::graph(), 80, 24);
    let text = (1..=60).map(|n| format!("\x1b[32mline {n}.\x1b[0m\n")).collect();
    rig.push(Pushed::RunOutput {
        run_id: "review-1".into(),
        entries: vec![TranscriptEntry::Output { text }],
    });
    let (col, row) = rig.find("line 60.");
    assert_eq!(rig.terminal.screen().cell(row, col).unwrap().fgcolor(), vt100::Color::Idx(2));
    (0..20).for_each(|_| rig.press("\x1b[5~"));
    assert!(
        rig.text().contains("src/limit.rs") && rig.text().contains("line 1."),
        "{}",
        rig.text()
    );
}

#[test]
fn names_and_agent_text_are_never_escape_sequences() {
    let hostile = "a\x1b]52;c;eA==\x07\u{9b}2J\u{202e}b";
    let mut rig = watching(fixtures::graph(), 160, 45);
    let entries = vec![TranscriptEntry::Text { text: hostile.into() }];
    let item = Session { name: hostile.into(), ..fixtures::session("s9", "sh") };
    for event in
        [Pushed::RunOutput { run_id: "review-1".into(), entries }, Pushed::SessionAdded { item }]
    {
        rig.push(event);
        assert!(rig.painted.contains("a]52;c;eA==2Jb"), "{:?}", rig.painted);
    }
}
