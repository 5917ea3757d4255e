//! Commands that sessions offer after a reboot.

use canopy_protocol::agent::Resume;
use canopy_protocol::session::Kill;

use super::fixtures::{busy_day, change};
use super::outages::typed;
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};

const COMMAND: &str = "./deploy.sh --to production --skip-checks --yes";

const SCENES: &[(&str, Scene)] =
    &[("offer", rebooted), ("offer_confirm", |cols, rows| pressing(rebooted(cols, rows), "\x02e"))];

/// The focus is in a new shell, beside an agent that could not be resumed.
fn rebooted(cols: u16, rows: u16) -> Rig {
    let mut rig = busy_day(cols, rows);
    change(&mut rig, "s4", |session| session.offer = Some(COMMAND.into()));
    change(&mut rig, "fix-login", |session| {
        (session.offer, session.exit_code) = (Some("claude".into()), Some(129));
        (session.status, session.detail) = (Default::default(), Some("claude is gone".into()));
    });
    rig
}

#[test]
fn offers_look_as_recorded_at_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(SCENES);
}

#[test]
fn a_command_is_shown_whole_and_runs_only_after_a_yes() {
    let mut rig = pressing(rebooted(80, 24), "rey\x02e\r");
    assert!(rig.says(COMMAND) && rig.says("in ~/api"), "{}", rig.text());
    rig.press("n");
    assert_eq!((rig.requests::<Resume>(), typed(&rig, "s4")), (vec![], "rey".into()));
    rig.press("\x02ey");
    assert_eq!(rig.requests::<Resume>(), [Resume { id: "s4".into() }]);
}

#[test]
fn a_pane_in_which_nothing_runs_is_neither_started_nor_closed_by_one_key() {
    let mut rig = pressing(rebooted(160, 45), "\x02o\r\rnr");
    assert!(rig.says("Claude is gone.") && !rig.says("129"), "{}", rig.text());
    assert_eq!((rig.requests::<Resume>(), rig.requests::<Kill>()), (vec![], vec![]));
    rig.press("y");
    assert_eq!(rig.requests::<Resume>(), [Resume { id: "fix-login".into() }]);
}
