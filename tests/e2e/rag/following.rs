//! The watcher, and the rules that exclude.

use std::fs;

use super::*;

#[test]
fn editing_one_file_reads_only_that_file() {
    let world = indexed(&[("a.md", "apple"), ("b.md", "banana"), ("sub/c.md", "cherry")]);
    assert_eq!(report(&world)["files_read"], 3);
    for (round, word) in (1..).zip(["grape", "melon"]) {
        // As an editor saves it.
        fs::rename(world.write("draft", word), world.path("docs/a.md")).unwrap();
        await_places(&world, word, &["a.md:1"]);
        rag(&world, &["backfill"]);
        assert_eq!(report(&world)["files_read"], 3 + round);
    }
    assert_eq!(places(&world, "apple"), [""; 0]);
}

#[test]
fn folders_that_come_move_and_go_are_followed() {
    let world = indexed(&[("a.md", "zebra")]);
    world.write("docs/new/deep/b.md", "zebra");
    await_places(&world, "zebra", &["a.md:1", "new/deep/b.md:1"]);
    fs::rename(world.path("docs/new"), world.path("docs/moved")).unwrap();
    fs::remove_file(world.path("docs/a.md")).unwrap();
    await_places(&world, "zebra", &["moved/deep/b.md:1"]);
    world.write("docs/moved/deep/b.md", "\nzebra");
    await_places(&world, "zebra", &["moved/deep/b.md:2"]);

    fs::remove_dir_all(world.path("docs")).unwrap();
    await_places(&world, "zebra", &[]);
    eventually(|| report(&world)["troubles"][0].as_str().map(drop).ok_or("no trouble".into()));
    world.write("docs/back.md", "zebra");
    await_places(&world, "zebra", &["back.md:1"]);
    assert_eq!(report(&world)["troubles"], json!([]));
}

#[test]
fn what_changed_while_nothing_watched_is_taken_up() {
    let world = indexed(&[("a.md", "zebra"), ("same.md", "other")]);
    world.canopy(&["daemon", "stop"]).ok();
    fs::rename(world.path("docs/a.md"), world.path("docs/b.md")).unwrap();
    world.canopy(&["daemon", "start"]).ok();
    await_places(&world, "zebra", &["b.md:1"]);
    assert_eq!(report(&world)["files_read"], 1);

    rag(&world, &["auto-index", "stop"]);
    world.canopy(&["daemon", "restart"]).ok();
    world.write("docs/c.md", "zebra");
    assert_eq!(places(&world, "zebra"), ["b.md:1"]);
    world.canopy(&["config", "set", "rag.auto_index", "true"]).ok();
    await_places(&world, "zebra", &["b.md:1", "c.md:1"]);
}

#[test]
fn gitignore_and_ragignore_exclude_as_they_are_edited() {
    let files =
        ["a.md", "build/b.md", "drafts/c.md", "sub/d.md", ".hidden/e.md"].map(|it| (it, "zebra"));
    let rules = [(".gitignore", "build/\n"), (".canopy/ragignore", "\u{feff}/drafts\r\n")];
    let world = indexed(&[&files[..], &rules].concat());
    await_places(&world, "zebra", &["a.md:1", "sub/d.md:1"]);
    world.write("docs/build/new.md", "zebra");
    world.write("docs/sub/.canopy/ragignore", "d.md");
    await_places(&world, "zebra", &["a.md:1"]);
    world.write("docs/.gitignore", "a.md");
    await_places(&world, "zebra", &["build/b.md:1", "build/new.md:1"]);

    world.write("docs/.canopy/ragignore", "\n{drafts");
    assert!(world.canopy(&["rag", "backfill"]).refused().contains("line 2 of"));
    await_places(&world, "zebra", &["build/b.md:1", "build/new.md:1"]);
    world.write(".canopy/ragignore", "new.md");
    world.write("docs/.canopy/ragignore", "");
    await_places(&world, "zebra", &["build/b.md:1", "drafts/c.md:1"]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_indexer_starts_at_first_use_and_runs_at_the_lowest_priority() {
    let world = indexed(&[("a.md", "zebra")]);
    world.canopy(&["daemon", "restart"]).ok();
    let indexer = || {
        let mut threads = fs::read_dir(format!("/proc/{}/task", world.status()["pid"])).unwrap();
        threads.find_map(|thread| {
            let path = thread.ok()?.path();
            (fs::read_to_string(path.join("comm")).ok()? == "indexer\n").then_some(path)
        })
    };
    assert_eq!(indexer(), None);
    world.write("docs/a.md", "yak");
    await_places(&world, "yak", &["a.md:1"]);
    let thread = indexer().unwrap();
    assert_eq!(fs::read_to_string(thread.join("stat")).unwrap().split(' ').nth(18), Some("19"));
}
