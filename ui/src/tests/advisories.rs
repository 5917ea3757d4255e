//! What daemons want their person to know.

use canopy_protocol::advisory::{Advisory, Level, ListAdvisories};
use canopy_protocol::daemon::Hello;
use canopy_protocol::{Error, Event as Pushed};

use super::fixtures::{busy_day, hello};
use super::hosts::{BUILD, three_hosts};
use super::outages::typed;
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use crate::update::Event;

const UPDATE: &str = "Canopy 9.1.0 is out; `canopy update` installs it.";
const DISK: &str = "The disk is full, so graphs are paused; free some room, or run `canopy clean`.";

const SCENES: &[(&str, Scene)] = &[
    ("advisory_update", |cols, rows| advised(busy_day(cols, rows), &[update()])),
    ("advisory_fault", |cols, rows| advised(busy_day(cols, rows), &[disk()])),
    ("advisories", |cols, rows| {
        pressing(advised(busy_day(cols, rows), &[update(), disk()]), "\x02!")
    }),
];

fn update() -> Advisory {
    Advisory { topic: "update".into(), level: Level::Notice, text: UPDATE.into() }
}

fn disk() -> Advisory {
    Advisory { topic: "disk".into(), level: Level::Fault, text: DISK.into() }
}

fn advised(mut rig: Rig, items: &[Advisory]) -> Rig {
    rig.push(Pushed::AdvisoriesChanged { items: items.into() });
    rig
}

#[test]
fn advisories_look_as_recorded_at_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(SCENES);
}

#[test]
fn a_notice_is_told_once_and_stays_a_click_away() {
    let mut rig = advised(Rig::shell(80, 24), &[update()]);
    assert!(rig.says(UPDATE));
    rig.wait(5000);
    let mut rig = advised(rig, &[update()]);
    assert!(!rig.says(UPDATE));
    rig.click("i update");
    assert!(rig.says(UPDATE));
}

#[test]
fn a_fault_stays_until_it_is_over_and_terminals_work_under_it() {
    let before = Rig::shell(100, 24).text();
    let rig = pressing(advised(Rig::shell(100, 24), &[disk()]), "df\r");
    assert!(rig.says("The disk is full"));
    assert_eq!(typed(&rig, "s1"), "df\r");
    assert_eq!(advised(rig, &[]).text(), before);
}

#[test]
fn a_hidden_hosts_fault_is_told_under_its_name() {
    let mut rig = three_hosts(160, 45);
    rig.handle_for(BUILD, Event::Pushed(Pushed::AdvisoriesChanged { items: vec![disk()] }));
    assert!(rig.says("build: The disk is full"), "{}", rig.text());
    assert!(rig.says("run `canopy --host build clean`"));
}

#[test]
fn the_older_side_is_named_even_by_a_daemon_that_has_no_advisories() {
    for (version, words) in [
        ("0.0.1", "The daemon (0.0.1) is older than this client"),
        ("99.0.0", "is older than the daemon (99.0.0): upgrade this client"),
    ] {
        let mut rig = Rig::shell(80, 24);
        rig.on(|_: ListAdvisories| Err(Error::bad_request("unknown frame type")));
        rig.drop_link();
        rig.push(Pushed::Hello(Hello { version: version.into(), ..hello() }));
        rig.handle(Event::Connected);
        assert!(rig.says(words) && !rig.says("unknown frame"), "{}", rig.text());
        rig.press("ls");
        assert!(rig.says("! version") && typed(&rig, "s1") == "ls");

        rig.drop_link();
        rig.push(Pushed::Hello(hello()));
        rig.handle(Event::Connected);
        assert!(!rig.says("version"), "{}", rig.text());
    }
}
