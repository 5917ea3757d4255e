//! A graph's whole life in the real TUI, by keys alone.

use super::{CONFIG, Rig};
use crate::support::{PREFIX, Terminal, wait_until};

const ESCAPE: &str = "\x1b[27u";
const SUBMIT: &str = "\x13";

/// Headless, it runs its node's script. In a terminal it is an agent that is told what to run.
const PARTNER: &str = r#"
test -t 0 || exec warm-harness "$@"
echo "talking in $1"
exec sh"#;

const PROFILE: &str = "
[[clis]]
name = 'partner'
binary = 'partner'
prompt_via_stdin = true
output = 'claude'
resume_args = '--resume'
";

/// `greet` waits until it is stopped. `count` is refused until someone has given a hint.
const IMPLEMENT: &str = r#"
say() { echo '{"type":"assistant","message":{"content":[{"type":"text","text":"'"$1"'"}]}}'; }
say "working on $CANOPY_SPEC_NAME"
case $CANOPY_SPEC_NAME in
greet) hold ;;
count) echo two > count.txt; ! grep -q 'say three' ~/prompt-implement-$N || echo three > count.txt ;;
esac
pass"#;

const REVIEW: &str = r#"
if grep -qs two count.txt; then fail "it counts to two"; else pass; fi"#;

impl Terminal {
    #[track_caller]
    fn press_for(&mut self, keys: &str, wanted: &str) -> String {
        self.send(keys);
        self.wait_for(wanted)
    }

    /// Fills in the form with this title, and waits until the daemon has taken it.
    #[track_caller]
    fn fill_in(&mut self, key: &str, title: &str, keys: &str) {
        self.press_for(key, title);
        self.send(keys);
        self.wait(&format!("`{title}` to close"), |text| !text.contains(title));
    }
}

#[test]
fn a_graph_is_made_run_taken_over_reviewed_and_landed_by_keys_alone() {
    let rig = Rig::configured(&format!("{CONFIG}{PROFILE}"));
    let (world, project) = (&rig.world, rig.project());
    world.add_script("partner", PARTNER);
    world.write("script-implement", IMPLEMENT);
    world.write("script-review", REVIEW);
    let mut command = world.command(&[]);
    command.current_dir(world.path("project"));
    let mut tui = Terminal::open(command, 120, 36);
    tui.wait_for("Start an agent");

    tui.fill_in(&format!("{PREFIX}G"), "─ New graph ─", "\tnight\t\tpartner\t\ttrue\r");
    tui.wait_for("This graph has no specs yet.");
    tui.press_for("b", "backlog");
    tui.fill_in("n", "─ New spec ─", &format!("greet\tWrite a greeting.{SUBMIT}"));
    tui.fill_in("n", "─ New spec ─", &format!("count\tCount the files.{SUBMIT}"));
    tui.press_for(ESCAPE, "A draft, with 2 specs to do");

    // Two lanes: one stays at its implementer, while the other's spec is refused and parked.
    tui.fill_in("r", "─ Run night ─", "\x152\r");
    tui.wait_for("1 parked");
    wait_until("the implementer to be at work", || world.path("held").exists());
    tui.wait_for("working on greet");
    tui.press_for("\r\t", "Write a greeting.");
    tui.send(ESCAPE);

    tui.press_for("p", "p interrupts now");
    tui.press_for("p", "‖ Paused.");

    tui.press_for("t", "talking in --resume=greet.implement");
    tui.wait_for("taken over");
    tui.press_for("echo hello > greet.txt; echo writ''ten\r", "written");
    tui.press_for("exit\r", "─ Hand back");
    tui.fill_in("", "─ Hand back", " wrote it myself\r");
    tui.wait_for("Finished, with 1 commit");

    // The report says why the other is parked, and a hint gets it through.
    assert!(tui.press_for("o", "1 of 2 specs committed").contains("it counts to two"));
    tui.fill_in("R", "─ Retry", "say three\r");
    tui.wait_for("Finished: 2 of 2 specs committed");

    let diff = tui.press_for("D", "three");
    assert!(diff.contains("hello") && diff.contains("greet.txt"), "{diff}");
    tui.press_for(ESCAPE, "2 of 2 specs committed");
    tui.press_for(ESCAPE, "Finished, with 2 commits");
    assert!(!world.path("project/greet.txt").exists());
    tui.press_for("L", "This merges 2 commits");
    tui.press_for("y", "✓ Landed 2 commits.");

    assert_eq!(project.subjects("main"), ["By the user", "greet", "count"]);
    let landed = ["greet", "count"].map(|name| world.read(format!("project/{name}.txt")));
    assert_eq!(landed, ["hello\n", "three\n"]);
}
