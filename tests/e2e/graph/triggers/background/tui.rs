use super::*;
use crate::support::{PREFIX, Terminal};

#[test]
fn one_is_made_in_the_dialog_and_its_run_is_read_live() {
    let rig = Rig::for_background("echo Looking around.; hold; echo All tidy.");
    let mut command = rig.world.command(&[]);
    command.current_dir(rig.world.path("project"));
    let mut tui = Terminal::open(command, 80, 24);
    tui.wait_for("demo");
    tui.send(format!("{PREFIX}a"));
    tui.wait_for("Background");
    tui.send("\x14chore\rTidy the folder.\t\t0 0 29 2 *\r");
    tui.wait_for("It has not run yet.");
    tui.wait_for(" at 00:00");
    tui.send("r");
    tui.wait_for("manual");
    tui.send("\r\r");
    tui.wait_for("Looking around.");
    rig.release();
    assert_has(tui.wait_for("It passed."), &["All tidy."]);
    assert!(rig.prompt_of_run(1).starts_with("Tidy the folder.\n"));

    tui.send("p");
    wait_until("its disabling", || rig.shown()["enabled"] == false);
    tui.send("xy");
    tui.wait_for("makes one");
}
