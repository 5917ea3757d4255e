//! The `rag` tool, and the notes that agents keep with it.

use super::*;
use crate::support::Project;

fn agent_in(world: &World, folder: &str) -> Bridge {
    Bridge::open(world.command(&["stdio"]).current_dir(world.path(folder)))
}

fn search(agent: &mut Bridge, query: &str) -> Vec<Value> {
    let found = agent.call("rag", json!({"action": "search", "query": query})).unwrap();
    found["items"].as_array().unwrap().clone()
}

#[test]
fn a_note_is_its_projects_and_outlives_a_worktree_a_purge_and_the_daemon() {
    let world = indexed(&[("a.md", "The staging database is slow.")]);
    Project::new(&world, &[("README.md", "")]).git(&["worktree", "add", "../tree"]);
    let remember = json!({"action": "remember", "text": "Reset the staging database first\x1b[2J"});
    let id = agent_in(&world, "tree").call("rag", remember.clone()).unwrap()["id"].take();
    assert_eq!(agent_in(&world, "tree").call("rag", remember).unwrap()["id"], id);
    std::fs::remove_dir_all(world.path("tree")).unwrap();

    let (mut own, mut stranger) = (agent_in(&world, "project"), agent_in(&world, "docs"));
    let [note, document] = &search(&mut own, "staging")[..] else { panic!() };
    assert_eq!(note["text"], "Reset the staging database first [2J");
    assert_eq!(json!([document["line"], document["marks"]]), json!([1, null]));
    assert_eq!(search(&mut stranger, "staging"), std::slice::from_ref(document));
    let forget = json!({"action": "forget", "id": id});
    assert!(stranger.call("rag", forget.clone()).unwrap_err().contains("there is no note"));

    rag(&world, &["purge", "--yes"]);
    assert_eq!(search(&mut own, "staging"), std::slice::from_ref(note));
    world.canopy(&["daemon", "stop"]).ok();
    std::fs::remove_file(world.path(".canopy/rag.db")).unwrap();
    world.canopy(&["daemon", "start"]).ok();
    assert_eq!(hits(&world, "reset")[0]["note"]["id"], id);
    assert!(rag(&world, &["notes"]).contains("Reset the staging"));

    let mut own = agent_in(&world, "project");
    own.call("rag", forget).unwrap();
    assert!(search(&mut own, "reset").is_empty());
    assert_eq!(rag(&world, &["notes", "--json"]), "[]");
}

#[test]
fn an_agent_cannot_choose_folders_or_keep_an_unfit_note() {
    let world = indexed(&[]);
    let mut agent = agent_in(&world, "docs");
    assert!(agent.call("rag_add", json!({"path": world.path("docs")})).is_err());
    let mut refusal = |text: &str| agent.call("rag_remember", json!({"text": text})).unwrap_err();
    assert!(refusal(" \n").contains("empty"));
    assert!(refusal(&"x".repeat(4001)).contains("4000 characters"));
}
