//! Sessions in a worktree of their own.

use std::path::PathBuf;

use serde_json::json;

use crate::support::{Project, World, wait_until};

/// Starts a shell in a worktree, and gives its folder.
fn start(project: &Project, name: &str) -> PathBuf {
    project.canopy(&["session", "new", "--worktree", "--name", name]).ok();
    project.0.item(name)["workdir"].as_str().unwrap().into()
}

fn type_line(world: &World, name: &str, line: &str) {
    world
        .canopy(&["session", "send", name, &format!("{line} && echo ' it' 'ran'"), "--enter"])
        .ok();
    world.await_text(name, " it ran");
}

/// Ends a session, and waits until all that follows from it is done.
fn kill(world: &World, name: &str) {
    world.canopy(&["session", "kill", name]).ok();
    world.canopy(&["session", "list", "--ended"]).ok();
}

#[test]
fn a_worktree_is_prepared_and_its_changes_are_counted() {
    let world = World::new();
    let setup = (".canopy/project.toml", "setup = 'echo installed > deps'");
    let project =
        Project::new(&world, &[(".gitignore", ".env\ndeps\n"), setup, ("src/a", "1\n2\n")]);
    project.write(".env", "KEY=1\n");
    let before = project.checkout();
    project.canopy(&["session", "new", "--worktree", "--name", "Fix login!", "--dir", "src"]).ok();

    type_line(
        &world,
        "Fix login!",
        "cat ../.env ../deps && echo 1 > a && git commit -qam cut && seq 3 > new",
    );
    world.await_text("Fix login!", "KEY=1\ninstalled");
    let counted = json!({"files": 2, "added": 3, "removed": 1});
    wait_until("the changes are counted", || world.item("Fix login!")["changes"] == counted);
    let item = world.item("Fix login!");
    assert_eq!(
        (&item["branch"], &item["project"]),
        (&json!("canopy/fix-login"), &json!(world.path("project")))
    );
    assert_eq!(project.checkout(), before);
}

#[test]
fn ending_a_session_removes_only_what_holds_no_work() {
    let world = World::new();
    let project = Project::new(&world, &[]);
    let [idle, committed, dirty, detached] =
        ["idle", "committed", "dirty", "detached"].map(|name| start(&project, name));
    let commit = "echo 1 > a && git add a && git commit -qm work";
    type_line(&world, "committed", commit);
    type_line(&world, "dirty", "echo unsaved > notes");
    type_line(&world, "detached", &format!("git checkout -q --detach && {commit}"));
    ["idle", "committed", "dirty", "detached"].into_iter().for_each(|name| kill(&world, name));

    assert!(!idle.exists() && !committed.exists());
    assert_eq!(
        (world.read(dirty.join("notes")), world.read(detached.join("a"))),
        ("unsaved\n".into(), "1\n".into())
    );
    assert_eq!(project.subjects("main..canopy/committed"), ["work"]);
    assert_eq!(project.git(&["branch", "--list", "canopy/idle"]), "");
    start(&project, "committed");
    assert_eq!(world.item("committed")["branch"], "canopy/committed-2");
}

#[test]
fn a_worktree_that_cannot_be_used_leaves_nothing() {
    let world = World::new();
    let outside = world.canopy(&["session", "new", "--worktree"]).refused();
    assert!(outside.contains("is not in a git repository"), "{outside}");
    let project = Project::new(&world, &[(".canopy/project.toml", "copy = ['secret']")]);
    project.canopy(&["session", "new", "--worktree", "--cli", "claude"]).refused();
    project.write("secret", "");
    assert!(project.canopy(&["session", "new", "--worktree"]).refused().contains("`secret`"));
    assert_eq!(project.git(&["branch", "--list", "canopy/*"]), "");
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_failed_set_up_is_shown_and_starts_nothing() {
    let world = World::new();
    let project =
        Project::new(&world, &[(".canopy/project.toml", "setup = 'echo no network; false'")]);
    project.canopy(&["session", "new", "--worktree", "--name", "w", "--", "touch", "started"]).ok();
    wait_until("it has ended", || world.item("w")["exit_code"] == 1);
    world.await_text("w", "no network\ncanopy: that failed");
    assert!(!PathBuf::from(world.item("w")["workdir"].as_str().unwrap()).join("started").exists());
}

#[test]
fn a_plain_shell_is_followed_into_another_project_and_branch() {
    let world = World::new();
    Project::new(&world, &[]);
    world.canopy(&["session", "new", "--name", "walker"]).ok();
    type_line(&world, "walker", "cd project && git switch -qc topic");
    wait_until("its branch is known", || world.item("walker")["branch"] == "topic");
}
