//! Every process is gone, and Canopy is started again.

use serde_json::json;

use super::{
    arrange, await_saved, cut_power, history, layout, start, stop, stop_and_start, type_line,
};
use crate::status::await_fields;
use crate::support::{Project, World, wait_until};

const PROFILE: &str = r#"[[clis]]
name = "mine"
binary = "mine"
resume_args = "--again"
resume_last_args = "--last"
"#;

fn restores_shells_and_offers_commands(end_everything: fn(&World)) {
    let world = World::new();
    world.write("deep/folder/file", "");
    let shell = world.canopy(&["session", "new"]).ok();
    let command = world.session("build", "echo ran >> runs; echo building; cat");
    world.canopy(&["session", "rename", &shell, "desk"]).ok();
    let layout_before = arrange(&world, &shell, &command);
    type_line(&world, "desk", "seq 1 100; cd deep/folder; tail -f 'file'");
    await_saved(&world, &format!("kept/session-{shell}.json"), "tail -f file");
    await_saved(&world, &format!("kept/session-{shell}.json"), "deep/folder");
    await_saved(&world, &format!("screens/{command}"), "building");
    let shown = history(&world, "desk");

    end_everything(&world);
    start(&world);

    let names = world.canopy(&["session", "list"]).ok();
    assert!(names.find("desk") < names.find("build") && names.contains("offers sh -c"), "{names}");
    assert_eq!(layout(&world), layout_before);
    assert!(history(&world, "desk").starts_with(&shown));
    let folder = world.path("deep/folder");
    await_fields(&world, "desk", json!({"id": shell, "workdir": folder, "offer": "tail -f file"}));
    world.write("deep/folder/file", "followed again");
    world.canopy(&["session", "resume", "desk"]).ok();
    world.await_text("desk", "followed again");
    assert_eq!(world.item("desk")["offer"], json!(null));

    assert_eq!((history(&world, "build"), world.read("runs")), ("building".into(), "ran\n".into()));
    assert!(world.canopy(&["session", "send", "build", "x"]).refused().contains("session resume"));
    assert_eq!(world.canopy(&["session", "resume", "build"]).ok(), command);
    world.await_text("build", "building\nbuilding");
    assert_eq!((world.read("runs"), layout(&world)), ("ran\nran\n".into(), layout_before));
}

#[test]
fn a_stop_restores_shells_and_offers_commands() {
    restores_shells_and_offers_commands(stop);
}

#[test]
fn a_power_cut_restores_shells_and_offers_commands() {
    restores_shells_and_offers_commands(cut_power);
}

#[test]
fn an_offer_stands_until_something_else_is_entered() {
    let world = World::new();
    let shell = world.canopy(&["session", "new", "--name", "desk"]).ok();
    world.session("command", "cat");
    type_line(&world, "desk", "sleep 600");
    await_saved(&world, &format!("kept/session-{shell}.json"), "sleep 600");
    for _ in 0..2 {
        stop_and_start(&world);
        assert_eq!(world.item("desk")["offer"], "sleep 600");
        assert_eq!(world.item("command")["offer"], "sh -c cat");
    }
    type_line(&world, "desk", "true");
    assert_eq!(world.item("desk")["offer"], json!(null));
}

fn world_with_an_agent() -> World {
    let world = World::new();
    world.write(".canopy/config.toml", PROFILE);
    let tell = r#"while read id; do canopy session signal done --conversation "$id"; done"#;
    world.add_script("mine", &format!("echo \"started [$*] in ${{PWD##*/}}\"; {tell}"));
    world
}

#[test]
fn agents_in_one_folder_each_go_on_with_their_own_conversation() {
    let world = world_with_an_agent();
    for name in ["ash", "birch"] {
        let new = ["session", "new", "--cli", "mine", "--name", name, "--", "a first prompt"];
        let id = world.canopy(&new).ok();
        type_line(&world, name, &format!("of-{name}"));
        await_saved(&world, &format!("kept/session-{id}.json"), &format!("of-{name}"));
    }
    let unknown = world.canopy(&["session", "new", "--cli", "mine", "--name", "unknown"]).ok();
    await_saved(&world, &format!("screens/{unknown}"), "started");
    world.canopy(&["session", "prompt", "ash", "tomorrow", "--at", "600m"]).ok();

    cut_power(&world);
    start(&world);

    for name in ["ash", "birch"] {
        let screen = world.await_text(name, &format!("started [--again=of-{name}]"));
        assert!(screen.starts_with("Resumed without: a first prompt"), "{screen}");
        assert!(history(&world, name).starts_with("started [a first prompt]"));
    }
    assert_eq!(world.item("ash")["waiting_prompts"], 1);
    // The folder's last conversation may be another's, so only a person can ask for it.
    await_fields(&world, "unknown", json!({"offer": "mine", "pid": null}));
    world.canopy(&["session", "resume", "unknown"]).ok();
    world.await_text("unknown", "started [--last]");
}

#[test]
fn an_agent_that_was_started_in_a_shell_is_offered_on_its_conversation() {
    let world = world_with_an_agent();
    let shell = world.canopy(&["session", "new", "--name", "desk"]).ok();
    type_line(&world, "desk", "mine");
    await_fields(&world, "desk", json!({"kind": "agent"}));
    type_line(&world, "desk", "c7");
    await_saved(&world, &format!("kept/session-{shell}.json"), "--again=c7");
    stop_and_start(&world);
    assert_eq!(world.item("desk")["offer"], "mine --again=c7");
}

#[test]
fn a_folder_that_is_gone_moves_a_shell_and_holds_up_an_agent() {
    let world = world_with_an_agent();
    let folder = world.write("outer/inner/file", "").parent().unwrap().to_owned();
    world.canopy(&["session", "new", "--name", "desk", "--dir", "outer/inner"]).ok();
    let id = world.canopy(&["session", "new", "--cli", "mine", "--dir", "outer/inner"]).ok();
    type_line(&world, "mine", "c42");
    await_saved(&world, &format!("kept/session-{id}.json"), "c42");
    stop(&world);
    std::fs::remove_dir_all(&folder).unwrap();
    start(&world);

    world.await_text("desk", "inner is gone.");
    await_fields(&world, "desk", json!({"workdir": world.path("outer"), "exit_code": null}));
    let why = format!("the folder {} is gone; put it back, then resume `mine`", folder.display());
    await_fields(&world, "mine", json!({"offer": "mine", "detail": why}));
    assert_eq!(world.canopy(&["session", "resume", "mine"]).refused(), why);
    std::fs::create_dir(folder).unwrap();
    world.canopy(&["session", "resume", "mine"]).ok();
    world.await_text("mine", "started [--again=c42] in inner");
}

#[test]
fn a_shell_keeps_its_worktree_and_its_place_in_it() {
    let world = World::new();
    let project = Project::new(&world, &[("src/a", "")]);
    project.canopy(&["session", "new", "--name", "w", "--worktree"]).ok();
    type_line(&world, "w", "cd src; echo mo''ved");
    world.await_text("w", "moved");
    stop_and_start(&world);
    type_line(&world, "w", "echo ${PWD##*/} on $(git branch --show-current)");
    world.await_text("w", "src on canopy/w");
    world.canopy(&["session", "kill", "w"]).ok();
    wait_until("it is tidied away", || project.git(&["branch", "--list", "canopy/w"]).is_empty());
}
