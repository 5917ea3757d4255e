//! Reviewing a session's work: its diff, comments on it, and landing, discarding and restoring it.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::prompts::AGENT;
use crate::status::await_status;
use crate::support::{
    Outcome, PREFIX, Project, Terminal, World, is_alive, send_signal, wait_until,
};

/// As a real agent does when a new daemon resizes its terminal.
const REDRAWS: &str = r#"
again() { printf '\033[?2004h\033[2J\033[H────\r\n❯ \r\n────\033[2;3H\033]7501;state=idle\007'; }
(trap 'test -e ~/input || again' WINCH; while :; do sleep 0.02; done) &"#;

fn worktree_of(world: &World, session: &str) -> PathBuf {
    world.item(session)["workdir"].as_str().unwrap().into()
}

fn sandbox(world: &World) -> Value {
    world.canopy(&["sandbox", "list", "--json"]).json()[0].take()
}

#[test]
fn by_keys_alone_a_comment_outlives_a_crash_and_reaches_the_agent_whose_work_is_then_landed() {
    let world = World::new();
    world.add_script("claude", &format!("{REDRAWS}\n{AGENT}"));
    let project = Project::new(&world, &[("limit.rs", "one\ntwo\nthree\n")]);
    project.canopy(&["session", "new", "--cli", "claude", "--worktree", "--name", "it"]).ok();
    await_status(&world, "it", "idle");
    let folder = worktree_of(&world, "it");
    fs::write(folder.join("limit.rs"), "one\ntwo \x1b[2J\nthree\n").unwrap();
    fs::write(folder.join("new file"), "fresh\n").unwrap();

    let mut terminal = Terminal::open(world.command(&["attach", "it"]), 120, 30);
    terminal.wait_for("❯");
    terminal.send(format!("{PREFIX}D"));
    terminal.wait_for("+ two ␛[2J");
    terminal.wait_for("+ fresh");
    terminal.send("vj\rWhy clear the screen?\x13");
    terminal.wait_for("◆ limit.rs:2");
    drop(terminal);

    let daemon = world.status()["pid"].as_u64().unwrap();
    send_signal(daemon, Signal::KILL);
    wait_until("the daemon's end", || !is_alive(daemon));
    fs::write(folder.join("limit.rs"), "zero\none\ntwo \x1b[2J\nthree\n").unwrap();
    let mut terminal = Terminal::open(world.command(&[]), 120, 30);
    terminal.wait_for("◆ limit.rs:3");
    terminal.send("S");
    terminal.wait_for("Sent 1 comment to it.");
    let comment = "1. limit.rs:3\n> -two\n> +two ␛[2J\nWhy clear the screen?;";
    let submitted = || world.read("submitted");
    wait_until("the agent has the comment", || submitted().ends_with(comment));
    terminal.wait("no comment", |text| !text.contains("Why clear"));

    await_status(&world, "it", "done");
    terminal.send("L");
    terminal.wait_for("Not committed yet: limit.rs, new file.");
    terminal.send("Count from zero\r");
    terminal.wait_for("Landed 1 commit from canopy/it on main.");
    assert_eq!(project.subjects("main")[1..], ["Count from zero"]);
    assert_eq!(world.read("project/new file"), "fresh\n");

    fs::write(folder.join("afterthought"), "more\n").unwrap();
    terminal.send("X");
    terminal.wait_for("This ends it and discards canopy/it");
    terminal.send("y");
    terminal.wait_for("canopy/it, discarded");
    terminal.wait_for("+ more");
    assert!(!folder.exists());
    terminal.send("U");
    terminal.wait_for("Restore it?");
    terminal.send("y");
    terminal.wait_for("Restored canopy/it");
    assert_eq!(fs::read_to_string(folder.join("afterthought")).unwrap(), "more\n");
}

#[test]
fn a_commit_an_edit_and_an_untracked_file_outlive_their_session_four_days_and_a_discard() {
    let world = World::new();
    let project = Project::new(&world, &[("a", "1\n")]);
    let temporary = &world.env["TMPDIR"];
    project.canopy(&["session", "new", "--worktree", "--name", "w"]).ok();
    let folder = worktree_of(&world, "w");
    let git =
        |args: &[&str]| Outcome::of(world.program("git").args(args).current_dir(&folder)).ok();
    fs::write(folder.join("made"), "committed\n").unwrap();
    git(&["add", "made"]);
    git(&["commit", "-m", "Make it"]);
    fs::write(folder.join("a"), "2\r\n").unwrap();
    fs::write(folder.join("né w"), "untracked").unwrap();
    let diff = || world.canopy(&["diff", "--session", "w"]).ok();
    let (patch, status) = (diff(), git(&["status", "--porcelain", "--branch"]));
    let discard = ["sandbox", "discard", "w", "--discard-unique-commits"];
    assert!(world.canopy(&discard).refused().contains("the session `w` is running in it"));
    world.canopy(&["session", "kill", "w"]).ok();
    assert_eq!(sandbox(&world)["status"], "kept");

    // A reboot four days later, which empties the temporary folder.
    world.canopy(&["daemon", "stop", "--force"]).ok();
    fs::remove_dir_all(temporary).unwrap();
    fs::create_dir(temporary).unwrap();
    let then = SystemTime::now() - Duration::from_secs(4 * 24 * 3600);
    for path in ["", "a", "made", "né w", ".git"] {
        fs::File::open(folder.join(path)).unwrap().set_modified(then).unwrap();
    }
    let database = rusqlite::Connection::open(world.path(".canopy/canopy.db")).unwrap();
    let age = "UPDATE sandboxes SET record = json_set(record, '$.created_at', ?)";
    assert_eq!(
        database.execute(age, [jiff::Timestamp::try_from(then).unwrap().to_string()]),
        Ok(1)
    );
    world.canopy(&["daemon", "start"]).ok();
    assert!(folder.starts_with(world.path(".canopy/worktrees")));
    assert_eq!(
        (sandbox(&world)["uncommitted"].take(), diff()),
        (json!(["a", "né w"]), patch.clone())
    );

    assert!(world.canopy(&discard[..3]).refused().contains("1 commit on no other branch"));
    world.canopy(&discard).ok();
    project.git(&["reflog", "expire", "--expire=now", "--all"]);
    project.git(&["gc", "--quiet", "--prune=now"]);
    assert_eq!(
        (folder.exists(), project.git(&["branch"]), diff()),
        (false, "* main".into(), patch.clone())
    );
    let id = sandbox(&world)["id"].as_str().unwrap().to_owned();
    project.canopy(&["session", "new", "--worktree", "--name", "w"]).ok();
    let both = world.canopy(&["sandbox", "list", "--json"]).json();
    assert_eq!([0, 1].map(|at| &both[at]["status"]), ["active", "discarded"]);
    world.canopy(&["session", "kill", "w"]).ok();
    assert_eq!(sandbox(&world)["id"], id);
    world.canopy(&["sandbox", "restore", "w"]).ok();
    assert_eq!((git(&["status", "--porcelain", "--branch"]), diff()), (status, patch.clone()));

    // What it prints is a patch that git takes.
    project.git(&["apply", world.write("patch", &(patch + "\n")).to_str().unwrap()]);
    let files = ["a", "made", "né w"].map(|name| world.read(format!("project/{name}")));
    assert_eq!(files, ["2\r\n", "committed\n", "untracked"]);
}

#[test]
fn a_session_in_a_checkout_shows_what_is_uncommitted_however_much_that_is() {
    let world = World::new();
    let project = Project::new(&world, &[]);
    project.canopy(&["session", "new", "--name", "here"]).ok();
    world.canopy(&["session", "new", "--name", "outside"]).ok();
    assert!(
        world
            .canopy(&["diff", "--session", "outside"])
            .refused()
            .contains("not in a git repository")
    );
    assert!(
        world.canopy(&["diff", "--session", "nobody"]).refused().contains("there is no session")
    );
    assert_eq!(world.canopy(&["diff", "--session", "here", "--json"]).json()["files"], json!([]));

    // No two of these fit in one answer.
    let text = format!("{}\n", "x".repeat(50_000)).repeat(130);
    ["a", "b"].iter().for_each(|name| project.write(name, &text));
    let listed = world.canopy(&["diff", "--session", "here", "--stat", "--json"]).json();
    assert_eq!([0, 1].map(|at| &listed["files"][at]["content"]), ["text", "unfetched"]);
    let patch = world.canopy(&["diff", "--session", "here"]).ok();
    assert_eq!(patch.lines().filter(|line| line.starts_with("+x")).count(), 260);
}

#[test]
fn a_landing_with_a_commit_can_be_given_again_after_a_refusal() {
    let world = World::new();
    let project = Project::new(&world, &[]);
    project.canopy(&["session", "new", "--worktree", "--name", "w"]).ok();
    fs::write(worktree_of(&world, "w").join("new"), "made").unwrap();
    assert!(project.canopy(&["land", "w"]).refused().contains("use `canopy sandbox land "));
    assert!(project.canopy(&["sandbox", "land", "w"]).refused().contains(" --commit "));
    project.write("new", "in the way");
    let land = || project.canopy(&["sandbox", "land", "w", "--commit", "Make it"]);
    assert!(land().refused().contains("land again"));
    fs::remove_file(world.path("project/new")).unwrap();
    assert_eq!(land().ok(), "Landed 1 commit from canopy/w on main.");
}
