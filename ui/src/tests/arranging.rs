//! Moving borders.

use canopy_protocol::frame::fields_of;
use canopy_protocol::input::Input;

use super::fixtures;
use super::rig::Rig;
use crate::update::{Event, Purpose};

fn sizes(rig: &Rig) -> Vec<(u16, u16)> {
    rig.state.placements().iter().map(|placed| (placed.frame.width, placed.frame.height)).collect()
}

#[test]
fn a_resize_repeats_for_a_moment_however_slow_the_daemon_is() {
    let mut rig = Rig::shell(80, 24);
    rig.press("\x02%\x02L");
    rig.state.moves_awaited = 1;
    rig.press("L");
    rig.handle(Event::Clock(fixtures::after(5)));
    rig.handle(Event::Replied(Purpose::Reshape, Ok(fields_of(&rig.layout).unwrap())));
    rig.press("L");
    assert_eq!(sizes(&rig), [(44, 22), (36, 22)]);
    assert_eq!(rig.inputs("s2"), [Input::Text("L".into())]);
}

#[test]
fn keys_move_the_border_that_the_pane_touches_and_leave_every_pane_some_room() {
    let mut rig = Rig::shell(80, 24);
    rig.press("\x02%\x02%\x02-\x02HKK");
    assert_eq!(sizes(&rig), [(40, 22), (18, 22), (22, 9), (22, 13)]);
    rig.press(&format!("\x02o\x02{}", "L".repeat(40)));
    assert_eq!(sizes(&rig), [(62, 22), (8, 22), (10, 9), (10, 13)]);
}
