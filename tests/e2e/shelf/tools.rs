//! The agents' side: MCP tools, and which files they reach.

use super::*;
use crate::support::{Bridge, Project, ScriptedModel, eventually};

/// The bridge of a session's agent, which was launched in `project`.
fn agent_in_project(world: &World) -> Bridge {
    world.add_script("claude", "printf %s $CANOPY_CALLER > ~/lent; exec cat");
    let project = Project::new(world, &[("notes.md", "# Notes\n")]);
    project.canopy(&["session", "new", "--cli", "claude", "--name", "it"]).ok();
    wait_until("its token", || !world.read("lent").is_empty());
    let mut bridge = world.command(&["stdio"]);
    Bridge::open(bridge.env("CANOPY_CALLER", world.read("lent")).current_dir(world.path("project")))
}

#[test]
fn an_agent_sends_lists_and_reads_files_unasked() {
    let world = started();
    let mut agent = agent_in_project(&world);
    world.canopy(&["autonomy", "ask"]).ok();
    write_picture(&world.path("project/shot"), 2000, 10);
    world.write("project/long.log", &"line\n".repeat(10_000));
    let paths = ["notes.md", "shot", "absent", "long.log"];
    let sent =
        agent.call("session_send_file", json!({"paths": paths, "caption": "See\x1b[2J"})).unwrap();
    let [notes, shot, long] = &sent["items"].as_array().unwrap()[..] else { panic!("{sent}") };
    assert_eq!(sent["errors"][0]["path"], "absent");
    let told = json!([shot["session_id"], shot["from"], shot["mime"], shot["caption"]]);
    assert_eq!(told, json!([world.item("it")["id"], "agent", "image/png", "See [2J"]));
    assert_eq!(world.item("it")["waiting_prompts"], 0);
    let listed = agent.call("session_list_files", json!({})).unwrap();
    assert_eq!(listed, json!({"items": [long, shot, notes], "total": 3}));

    let mut read = |item: &Value| {
        let arguments = json!({"file_id": item["file_id"]});
        agent.request("tools/call", json!({"name": "session_read_file", "arguments": arguments}))
    };
    assert_eq!(read(notes)["structuredContent"], json!({"item": notes, "text": "# Notes\n"}));
    let start = read(long)["structuredContent"].take();
    assert!(start["text"].as_str().unwrap().len() == 32 << 10 && start["note"].is_string());
    let image = read(shot)["content"][1].take();
    assert_eq!(json!([image["type"], image["mimeType"]]), json!(["image", "image/png"]));
    let bytes = BASE64_STANDARD.decode(image["data"].as_str().unwrap()).unwrap();
    assert_eq!(image::load_from_memory(&bytes).unwrap().width(), 1568);
}

#[test]
fn an_agent_shelves_only_regular_files_within_its_reach() {
    let world = started();
    let mut agent = agent_in_project(&world);
    let elsewhere = tempfile::NamedTempFile::new_in("/var/tmp").unwrap();
    let link =
        |to: &std::path::Path, name| std::os::unix::fs::symlink(to, world.path(name)).unwrap();
    link(elsewhere.path(), "project/out");
    link(&world.path(".canopy"), "project/home");
    link(&world.path("project/notes.md"), "project/alias");
    std::fs::hard_link(world.path(".canopy/daemon.token"), world.path("project/hard")).unwrap();
    assert!(world.program("mkfifo").arg("project/pipe").status().unwrap().success());
    for (name, size) in [("project/most", 20 << 20), ("project/over", (20 << 20) + 1)] {
        std::fs::File::create(world.path(name)).unwrap().set_len(size).unwrap();
    }
    for (path, why) in [
        (elsewhere.path().to_str().unwrap(), "outside your workdir"),
        ("out", "outside your workdir"),
        ("home/canopy.db", "Canopy's own files"),
        ("../.canopy/daemon.token", "Canopy's own files"),
        ("hard", "Canopy's tokens"),
        ("pipe", "not a regular file"),
        (".", "not a regular file"),
        ("over", "over 20 MiB"),
        ("a\0b", "cannot be found"),
    ] {
        let sent = agent.call("session_send_file", json!({"paths": [path]})).unwrap();
        assert!(sent["errors"][0]["error"].to_string().contains(why), "{path}: {sent}");
    }
    for (arguments, why) in [
        (json!({"paths": []}), "1 to 10"),
        (json!({"paths": vec!["notes.md"; 11]}), "1 to 10"),
        (json!({"paths": ["notes.md"], "caption": "c".repeat(501)}), "500 characters"),
        (json!({"paths": ["notes.md"], "session_id": "nobody"}), "no session"),
    ] {
        let refusal = agent.call("session_send_file", arguments).unwrap_err();
        assert!(refusal.contains(why), "{refusal}");
    }
    let temporary = format!("{}/two\nlines", world.env["TMPDIR"]);
    world.write(&temporary, "");
    agent.call("session_send_file", json!({"paths": ["alias", "most", temporary]})).unwrap();
    assert_eq!(names(&world), ["two_lines", "most", "alias"]);
    assert_eq!(unfinished(&world), 0);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_sees_a_picture_that_it_is_told_of_and_sends_a_file_back() {
    let mut world = World::new();
    let steps = json!([
        {"mcp": "session_read_file", "args": {"file_id": {"capture": "shelf/([0-9a-f]{16})/"}}},
        {"mcp": "session_send_file", "args": {"paths": ["notes.md"], "caption": "What I saw"}},
        {"say": "Sent."},
    ]);
    let rules = json!([{"when": "the user attached shot.png", "steps": steps}]);
    let model = ScriptedModel::start(&mut world, rules);
    let project = Project::new(&world, &[("notes.md", "Red above blue.")]);
    let new =
        ["session", "new", "--cli", "claude", "--name", "it", "--", "--allowedTools=mcp__canopy"];
    project.canopy(&new).ok();
    write_picture(&world.path("shot.png"), 64, 64);
    world.canopy(&["shelf", "add", "shot.png", "--session", "it"]).ok();
    world.await_text("it", "Sent.");
    assert_eq!(world.canopy(&["shelf", "get", "notes.md", "-o", "-"]).ok(), "Red above blue.");
    let image = eventually(|| {
        let results = model.requests(&world).into_iter().map(|it| it["results"][0].clone());
        let mut blocks = results.filter_map(|it| it.as_array().cloned()).flatten();
        blocks.find(|block| block["type"] == "image").ok_or("an image for the model".into())
    });
    assert_eq!(image["source"]["media_type"], "image/png");
}
