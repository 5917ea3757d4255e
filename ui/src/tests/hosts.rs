//! Several hosts in one window.

use canopy_protocol::Event as Pushed;
use canopy_protocol::agent::Watching;
use canopy_protocol::layout::{Edit, View};
use canopy_protocol::screen::Row;
use canopy_protocol::session::{Attach, Detach, Kill, Session, SessionKind, SessionStatus, Spawn};

use super::fixtures::{self, hello, session};
use super::outages::typed;
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use crate::state::State;
use crate::state::host::HostId;
use crate::update::{Effect, Event};
use crate::{Absence, Exit, Host, Reach};

const LOCAL: HostId = 0;
pub const BUILD: HostId = 1;
const LAB: HostId = 2;
const REFUSED: &str = "connect to host lab port 22: Connection refused";

const SCENES: &[(&str, Scene)] = &[
    ("hosts", three_hosts),
    ("hosts_sidebar", |cols, rows| pressing(three_hosts(cols, rows), "\x02sjj")),
    ("hosts_remote", |cols, rows| pressing(three_hosts(cols, rows), "\x02 \x02 ")),
    ("hosts_unreachable", |cols, rows| pressing(three_hosts(cols, rows), "\x02(")),
];

/// Not yet connected. Only a host called `local` is on this machine.
pub fn of_hosts(names: &[&str], cols: u16, rows: u16) -> Rig {
    let daemon = || Rig::new(fixtures::options(), cols, rows);
    let host = |&name: &&str| Host {
        name: name.into(),
        remote: name != "local",
        folder: None,
        connection: None,
        connect: Box::new(|_| Err(Absence::Stopped)),
    };
    let (mut rig, hosts) = (daemon(), Vec::from_iter(names.iter().map(host)));
    rig.state =
        State::of_hosts(fixtures::options(), &hosts, rig.state.size, fixtures::now()).unwrap();
    rig.other_hosts = names[1..].iter().map(|_| daemon()).collect();
    rig
}

/// The first session is in a pane.
pub fn connect(rig: &mut Rig, host: HostId, sessions: Vec<Session>) {
    let view = View::Terminal(sessions[0].id.clone());
    rig.daemon(host).layout.apply(Edit::Open { view, from: None }).unwrap();
    rig.daemon(host).sessions = sessions;
    rig.handle_for(host, Event::Pushed(Pushed::Hello(hello())));
    rig.handle_for(host, Event::Connected);
}

fn asking(id: &str, detail: &str, place: Session) -> Session {
    let (kind, status, detail) = (SessionKind::Agent, SessionStatus::Blocked, Some(detail.into()));
    Session { id: id.into(), name: id.into(), cli: "claude".into(), kind, status, detail, ..place }
}

/// Each of two hosts has a shell with the id `sh` and an agent that asks. The third is down.
pub fn three_hosts(cols: u16, rows: u16) -> Rig {
    let mut rig = of_hosts(&["local", "build", "lab"], cols, rows);
    let here = session("sh", "zsh");
    let (workdir, project) = ("/srv/me/etl".to_owned(), "/srv/me/etl".to_owned());
    let there = Session { workdir, project, ..session("sh", "bash") };
    connect(&mut rig, LOCAL, vec![here.clone(), asking("fix-login", "Run the tests?", here)]);
    connect(&mut rig, BUILD, vec![there.clone(), asking("migrate", "Drop the table?", there)]);
    rig.handle_for(LAB, Event::Absent(Absence::Unreachable(REFUSED.into())));
    rig.show("sh", &[Row::plain("$")]);
    rig
}

fn place(rig: &Rig) -> (HostId, &str) {
    (rig.state.host.id, &rig.state.focused_session().unwrap().id)
}

#[test]
fn hosts_look_as_recorded_at_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(SCENES);
}

#[test]
fn this_machine_alone_is_never_named() {
    let mut alone = of_hosts(&["local"], 160, 45);
    alone.push(Pushed::Hello(hello()));
    alone.handle(Event::Connected);
    assert_eq!(alone.text(), Rig::first_run(160, 45).text());
}

#[test]
fn what_needs_you_is_gone_through_across_hosts_and_keys_go_along() {
    let mut rig = three_hosts(160, 45);
    rig.press("\x02 a\x02 b\x02 c");
    assert_eq!(place(&rig), (LOCAL, "fix-login"));
    assert_eq!([typed(&rig, "fix-login"), typed(rig.daemon(BUILD), "migrate")], ["ac", "b"]);
    assert_eq!([typed(&rig, "sh"), typed(rig.daemon(BUILD), "sh")], ["", ""]);
}

#[test]
fn only_the_host_on_screen_sends_screens_and_is_seen() {
    let mut rig = three_hosts(160, 45);
    assert_eq!(rig.daemon(BUILD).requests::<Attach>(), []);
    rig.press("one\x02)two");
    assert_eq!([typed(&rig, "sh"), typed(rig.daemon(BUILD), "sh")], ["one", "two"]);
    assert_eq!(rig.requests::<Detach>(), [Detach { id: "sh".into() }]);
    let seen = |daemon: &Rig| daemon.requests::<Watching>().pop().unwrap().ids;
    assert_eq!([seen(&rig), seen(rig.daemon(BUILD))], [vec![], vec!["sh"]]);
}

#[test]
fn a_hidden_host_updates_the_sidebar_and_notifies_under_its_name() {
    let mut rig = three_hosts(160, 45);
    let item = asking("backfill", "Go on?", session("", ""));
    rig.handle_for(BUILD, Event::Pushed(Pushed::SessionAdded { item: item.clone() }));
    assert!(rig.says("3 need you") && rig.says("◆ backfill build"), "{}", rig.text());
    rig.handle_for(BUILD, Event::Pushed(Pushed::Attention { item }));
    let notification = Effect::Notify("backfill on build needs you: Go on?".into());
    assert_eq!(rig.daemon(BUILD).effects, [notification]);
}

#[test]
fn the_sidebar_and_the_palette_act_on_the_host_of_their_entry() {
    let mut rig = three_hosts(160, 45);
    rig.press("\x02:migrate\r");
    assert_eq!(place(&rig), (BUILD, "migrate"));
    rig.click("fix-login");
    assert_eq!(place(&rig), (LOCAL, "fix-login"));

    rig.press("\x02sjjx");
    assert!(rig.says("End sh? · build"), "{}", rig.text());
    rig.press("y");
    assert_eq!(rig.daemon(BUILD).requests::<Kill>(), [Kill { id: "sh".into() }]);
    assert_eq!(rig.requests::<Kill>(), []);
}

#[test]
fn new_work_on_a_server_starts_in_its_folder_or_else_its_home() {
    let (home, api) = ("/srv/me", "/srv/me/api");
    for (folder, wanted) in [("", home), ("~", home), ("~/api/", api), ("api", api), ("/x", "/x")] {
        let mut rig = of_hosts(&["build"], 80, 24);
        rig.state.options.workdir += folder;
        (0..2).for_each(|_| rig.push(Pushed::Hello(hello())));
        rig.handle(Event::Connected);
        rig.press("c");
        assert_eq!(rig.requests::<Spawn>()[0].workdir, wanted);
    }
}

#[test]
fn enter_insists_on_a_host_that_cannot_be_reached() {
    let mut rig = pressing(three_hosts(160, 45), "\x02(\r");
    assert!(rig.daemon(LAB).effects.contains(&Effect::Connect(Reach::OrStart)));
    assert!(rig.says("Connecting to lab…") && !rig.says(REFUSED));
    rig.handle(Event::Absent(Absence::Unreachable(REFUSED.into())));
    assert!(rig.says(REFUSED));
}

#[test]
fn a_host_that_hangs_holds_up_no_other() {
    let mut rig = three_hosts(160, 45);
    rig.daemon(BUILD).unanswered = Some(Vec::new());
    rig.press("\x02)\x02cmake\r");
    rig.wait(1000);
    assert!(rig.says("Waiting for build to answer…"), "{}", rig.text());
    rig.press("\x02(ls\r");
    assert!(rig.says("was not sent"), "{}", rig.text());
    assert_eq!([typed(&rig, "sh"), typed(rig.daemon(BUILD), "sh")], ["ls\r", ""]);
}

#[test]
fn a_link_that_has_gone_silent_is_told_from_a_program_that_does_not_echo() {
    let mut rig = pressing(three_hosts(160, 45), "l");
    assert_eq!(rig.state.typing.probe.due(), None, "a key on this machine sets no timer");
    rig.press("\x02)secret");
    (0..3).for_each(|_| rig.wait(1000));
    assert!(!rig.says("Waiting for") && rig.state.typing.probe.due().is_none());

    rig.daemon(BUILD).unanswered = Some(Vec::new());
    rig.press("ls");
    (0..2).for_each(|_| rig.wait(1000));
    assert!(rig.says("Waiting for build to answer…"), "{}", rig.text());
    let probe = rig.daemon(BUILD).unanswered.take().unwrap().remove(0);
    rig.handle(Event::Replied(probe, Ok(Default::default())));
    assert!(!rig.says("Waiting for"));
}

#[test]
fn what_a_lost_host_needed_waits_for_its_return() {
    let mut rig = three_hosts(160, 45);
    rig.handle_for(BUILD, Event::Disconnected);
    rig.press("ls");
    assert_eq!(typed(&rig, "sh"), "ls");
    rig.wait(1000);
    assert!(rig.says("1 needs you") && rig.says("◔ connecting"), "{}", rig.text());
    rig.handle_for(BUILD, Event::Connected);
    assert!(rig.says("2 need you"));
}

#[test]
fn a_stop_ends_the_interface_only_when_no_host_is_left() {
    let mut rig = three_hosts(160, 45);
    rig.push(Pushed::Stopping);
    rig.drop_link();
    assert!(rig.says("No daemon is running on local.") && !rig.says("fix-login"));
    rig.wait(60_000);
    assert_eq!(rig.effects, []);
    rig.handle_for(LAB, Event::Absent(Absence::Stopped));
    rig.handle_for(BUILD, Event::Pushed(Pushed::Stopping));
    assert_eq!(rig.daemon(BUILD).effects, [Effect::Exit(Exit::DaemonStopped)]);
}

#[test]
fn a_stopped_host_is_started_only_on_request() {
    let mut rig = three_hosts(160, 45);
    rig.handle_for(LAB, Event::Absent(Absence::Stopped));
    let is_started =
        |rig: &mut Rig| rig.daemon(LAB).effects.contains(&Effect::Connect(Reach::OrStart));
    rig.press("\x02(x");
    assert!(!is_started(&mut rig));
    rig.press("\r");
    assert!(is_started(&mut rig) && rig.says("Starting the daemon on lab…"));
}

#[test]
fn a_servers_settings_leave_the_windows_keys_alone() {
    let mut rig = pressing(three_hosts(160, 45), "\x02)");
    let mut items = fixtures::settings();
    items.iter_mut().find(|row| row.key == "tui.keymap").unwrap().value = "alt".into();
    rig.push(Pushed::SettingsChanged { items });
    rig.press("\x02(");
    assert_eq!(place(&rig), (LOCAL, "sh"));
}

#[test]
fn a_hosts_words_are_never_escape_sequences() {
    let mut rig = three_hosts(160, 45);
    rig.handle_for(LAB, Event::Absent(Absence::Unreachable("a\x1b]52;c;eA==\x07b".into())));
    assert!(rig.says("a]52;c;eA==b") && !rig.painted.contains("\x1b]52"), "{:?}", rig.painted);
}
