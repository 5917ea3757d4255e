//! The backlog and the roster, in a real terminal against a real daemon.

use serde_json::json;

use super::Desk;
use crate::graph::{GRAPH, agent};
use crate::support::{PREFIX, Terminal, wait_until};

impl Desk {
    fn tui(&self, editor: &str) -> Terminal {
        let mut command = self.0.world.command(&[]);
        command.current_dir(self.0.world.path("project")).env("VISUAL", editor);
        let mut terminal = Terminal::open(command, 150, 36);
        terminal.wait_for("canopy");
        terminal
    }
}

#[test]
fn a_backlog_is_written_ordered_and_run_from_the_keyboard() {
    let desk = Desk::new();
    let world = &desk.0.world;
    desk.0.import(GRAPH, &[agent("work", "hold; pass")], &[]);
    desk.0.project().commit(&[("to do.md", "- [ ] Alpha\n- [ ] Beta\n- [ ] Gamma\n")]);
    let mut terminal = desk.tui("my-editor --wait");
    terminal.send(format!("{PREFIX}B"));
    terminal.wait_for("A spec is one task");
    terminal.send("Qnight\r");
    terminal.wait_for("This queue is empty");
    terminal.send("inowhere.md\r");
    terminal.wait("a refusal in the form", |text| text.matches("nowhere.md").count() > 1);
    terminal.send("\x15to do.md\r");
    terminal.wait_for("Made 3 specs");
    terminal.send("r\t\x1b[D\r");
    desk.0.held();
    terminal.wait_for("tasks · Alpha");
    terminal.send(format!("{PREFIX}B"));
    terminal.wait_for("● Alpha");

    terminal.send("N");
    terminal.wait_for("The editor `my-editor --wait` failed");
    let editor = r#"stty -a > ~/modes; printf '# fix: Delta\r\n\r\nFrom the editor\r\n' > "$2""#;
    world.add_script("my-editor", editor);
    terminal.send("\x07");
    terminal.wait_for("From the editor");
    assert!(world.read("modes").contains(" icanon"), "the editor gets the terminal as it was");
    terminal.send("\x13");
    terminal.wait_for("Added FIX-1 Delta");
    terminal.send("!/gam\raFIX-1\r");
    terminal.wait_for("after FIX-1");
    terminal.send("K");
    terminal.wait_for("Clear the filter");
    terminal.send("\x1b");
    terminal.wait_for("4 of 4");
    terminal.send("K=late\rGs");
    terminal.wait_for("skipped");
    assert_eq!(desk.order("night"), "Alpha Delta Gamma:late Beta");
    terminal.send("gxy");
    terminal.wait_for("in the middle of `Alpha`");

    desk.0.release();
    terminal.wait_for("night ✓");
    assert_eq!(desk.column("status"), json!(["completed", "skipped", "completed", "completed"]));
}

#[test]
fn a_parked_spec_is_found_in_the_sidebar_and_retried_with_a_hint() {
    let desk = Desk::new();
    let implement =
        r#"echo "$N" > work; grep -q 'Mind the gap' ~/prompt-implement-$N && touch fine; pass"#;
    desk.0.backlog(&["fix: Gap"], [implement, "test ! -e work || test -e fine", "pass"]);
    let mut terminal = desk.tui("");
    let row = terminal.find("✗ FIX-1");
    terminal.click(0, row, 1);
    terminal.wait_for("parked · ");
    terminal.send("RMind the gap\x13");
    terminal.wait_for("✓ FIX-1");
    terminal.wait("nothing to need anyone", |text| !text.contains("NEEDS YOU"));

    desk.0.graph("wait", &[]).ok();
    terminal.wait_for("✓ tasks");
    terminal.send(format!("{PREFIX}g{PREFIX}sxy"));
    terminal.wait("the graph to be dismissed", |text| !text.contains("GRAPHS"));
    assert_eq!(desk.run("graph list --json").json(), json!([]));
}

#[test]
fn agents_are_marked_and_crews_are_edited_from_the_keyboard() {
    let desk = Desk::new();
    let mut terminal = desk.tui("");
    terminal.send(format!("{PREFIX}R"));
    terminal.wait_for("A crew is a list");
    terminal.send("nnight\tscript/big, other\rjJ");
    terminal.wait_for("2 ○ script/big");
    let members = || desk.run("crew show night --json").json()["members"].take();
    assert_eq!(members(), json!([{"platform": "other"}, {"platform": "script", "model": "big"}]));

    terminal.send("oin 2h\ttoo slow\r");
    terminal.wait_for("2 ◔ script/big");
    let standing = || desk.run("roster check script big --json").json();
    assert_eq!(
        (&standing()["available"], &standing()["reason"]),
        (&json!(false), &json!("too slow"))
    );
    terminal.send("i");
    wait_until("it is back", || standing()["available"] == true);
    desk.run("roster set other --unavailable --reason unpaid").ok();
    terminal.wait_for("out  unpaid");

    terminal.send("xykxy");
    terminal.wait_for("Deleted night");
    assert_eq!(desk.run("crew list --json").json(), json!([]));
}
