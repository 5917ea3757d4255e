//! Listing a harness's models and trying one, from the command line and from the picker.

use serde_json::json;

use crate::support::{Terminal, World, wait_until};

const MINE: &str = r#"
case "$*" in
    models) printf 'Available models\r\n\r\n\033[1mbig\033[0m - Big (default)\r\nsmall\tSmall\nbroke\n%s\n' "$EXTRA" ;;
    *--pane*) echo "pane with $*"; exec cat ;;
    *=mute) echo "No such model" >&2 ;;
    *=broke) echo "Credit balance is too low" >&2; exit 1 ;;
    *) echo "$* in $PWD" >>"$HOME/asked"; echo OK ;;
esac"#;

fn world() -> World {
    let world = World::new();
    world.add_script("mine", MINE);
    let profile = r#"[[clis]]
        name = "mine"
        binary = "mine"
        models = ["small"]
        models_list_cmd = "models"
        model_flag = "--model"
        interactive_args = "--pane"
        prompt_via_stdin = true
        env_vars = { EXTRA = "org/extra" }"#;
    world.write(".canopy/config.toml", profile);
    world.canopy(&["daemon", "start"]).ok();
    world
}

#[test]
fn models_come_from_the_profile_and_from_the_harness() {
    let world = world();
    let mine = "mine/small\nmine/big\nmine/broke\nmine/org/extra";
    assert_eq!(world.canopy(&["models"]).ok(), mine);
    assert_eq!(world.canopy(&["models", "gemini"]).ok(), "gemini/pro\ngemini/flash");
    assert!(world.canopy(&["models", "codex"]).stderr.contains("name any as codex/MODEL"));
    assert!(world.canopy(&["models", "cladue"]).refused().contains("did you mean \"claude\""));

    world.add_script("mine", "echo 'Log in first' >&2; exit 1");
    assert_eq!(
        world.canopy(&["models", "--json"]).json(),
        json!([{"platform": "mine", "models": ["small"], "fault": "Log in first"}])
    );
}

#[test]
fn a_probe_runs_in_an_empty_folder_whatever_the_roster_says() {
    let world = world();
    world.canopy(&["roster", "set", "mine", "--unavailable"]).ok();
    let said = world.canopy(&["probe", "mine/org/extra"]).ok();
    assert!(said.starts_with("mine/org/extra: ok after ") && said.ends_with("s: OK"), "{said}");
    let folder = world.path(".canopy/probe");
    assert_eq!(world.read("asked"), format!("--model=org/extra in {}\n", folder.display()));
    assert_eq!(world.canopy(&["probe", "--json"]).json()[0]["outcome"], "ok");
}

#[test]
fn a_probe_says_why_an_agent_does_not_answer() {
    let world = world();
    let outcome = world.canopy(&["probe", "mine/broke,codex", "mine"]);
    let lines: Vec<_> = outcome.stdout.lines().collect();
    assert_eq!((outcome.code, lines.len()), (1, 3), "{outcome:?}");
    assert!(lines[0].starts_with("mine/broke: limit") && lines[0].contains("Credit balance"));
    assert!(lines[1].starts_with("codex: failed") && lines[1].contains("is not installed"));
    assert!(lines[2].starts_with("mine: ok"));
    assert!(world.canopy(&["probe", "--timeout=1"]).refused().contains("5 to 120"));
    assert!(world.canopy(&["probe", "mine/mute"]).stdout.contains("no answer: No such model"));
    let bare = World::new();
    assert_eq!(bare.canopy(&["probe"]).code, 3);
    bare.canopy(&["daemon", "start"]).ok();
    assert!(bare.canopy(&["probe"]).refused().contains("no agent CLI"));
}

#[test]
fn the_new_session_dialog_lists_tries_and_starts_a_model() {
    let world = world();
    let mut terminal = Terminal::open(world.command(&[]), 100, 30);
    terminal.wait_for("✓ mine");
    terminal.send("a\t\t\t\x0f");
    terminal.wait_for("org/extra");
    terminal.send("broke\x14");
    terminal.wait_for("mine/broke did not answer: Credit balance is too low");
    terminal.send("\x15bi\x14");
    terminal.wait_for("mine/big answered: OK");
    terminal.send("\r\r");
    terminal.wait_for("pane with --pane --model=big");
    wait_until("the probes' files are gone", || {
        world.path(".canopy/errands").read_dir().unwrap().next().is_none()
    });
}
