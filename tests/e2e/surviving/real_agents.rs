//! The real agent CLIs. What the scripted model is sent shows whose conversation it is.

use std::fs;

use serde_json::{Value, json};

use super::{await_saved, crash, cut_power, history, start};
use crate::agents_live::trust_project;
use crate::status::{await_fields, await_status};
use crate::support::{Outcome, Project, ScriptedModel, Socket, World, wait_until};

#[track_caller]
fn prompt(world: &World, name: &str, text: &str, more: &[&str]) {
    let outcome =
        world.canopy(&[&["session", "prompt", name, text, "--timeout=90"], more].concat());
    assert_eq!(outcome.code, 0, "{outcome:?}\n{}", history(world, name));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn an_upgrade_disturbs_claude_neither_in_a_pane_nor_in_a_node() {
    let mut world = World::new();
    let work = |who: &str| json!({"shell": format!("sh work.sh {who}")});
    let pass =
        json!({"mcp": "graph_complete_node", "args": {"status": "pass", "summary": "Done."}});
    let rules = json!([
        {"when": "Review the work", "steps": [pass]},
        {"when": "this task: slow", "steps": [work("node"), pass]},
        {"when": "take your time", "steps": [work("pane"), {"mcp": "session_list"}, {"say": "All done."}]},
    ]);
    let model = ScriptedModel::start(&mut world, rules);
    let script = "echo $1 >> ~/began; until [ -e ~/go ]; do sleep 0.1; done; echo $1 > $1.txt";
    let project = Project::new(&world, &[("work.sh", script), ("tasks/1.md", "# slow")]);
    let (installed, download) = (world.path("canopy"), world.path("canopy.new"));
    let install = || {
        // By another process, since one that this one forks could hold the file open for writing.
        Outcome::of(world.program("cp").arg(env!("CARGO_BIN_EXE_canopy")).arg(&download)).ok();
        fs::rename(&download, &installed).unwrap();
    };
    let daemon = |verb| Outcome::of(world.program(&installed).args(["daemon", verb])).ok();
    install();
    daemon("start");
    let allowed = ["--", "--permission-mode=manual", "--allowedTools=Bash,mcp__canopy"];
    project.canopy(&[&["session", "new", "--cli", "claude"][..], &allowed].concat()).ok();
    prompt(&world, "claude", "Please take your time", &[]);
    let workdir = world.path("project");
    let run = json!({"t": "run", "workdir": workdir, "tasks": ["tasks"], "agent": "claude", "check": "true"});
    assert_eq!(Socket::open(&world).call(run)["t"], "run_started");
    wait_until("both are in mid-turn", || world.read("began").lines().count() == 2);
    let (old, pid) = (world.status()["pid"].take(), world.item("claude")["pid"].take());

    install();
    daemon("restart");

    let new = world.status()["pid"].take();
    assert!(new != old && fs::read_link(format!("/proc/{new}/exe")).unwrap() == installed);
    for crashes in [false, true] {
        if crashes {
            crash(&world);
        }
        let item = world.item("claude");
        assert_eq!((&item["pid"], &item["status"]), (&pid, &json!("working")));
        assert!(history(&world, "claude").contains("take your time"));
    }
    world.write("go", "");
    world.await_text("claude", "All done.");
    await_status(&world, "claude", "done");
    let last = model
        .requests(&world)
        .into_iter()
        .rfind(|it| it["results"][1] != Value::Null && it["prompt"] == "Please take your time");
    assert!(last.unwrap()["results"][1].to_string().contains("workdir"));
    wait_until("the commit", || project.subjects("main..canopy/tasks") == ["slow"]);
    assert_eq!(project.git(&["show", "canopy/tasks:node.txt"]), "node");
    assert_eq!(world.read("began").lines().count(), 2);
}

/// Two of them share a folder, and a third has not been spoken to.
fn go_on_after_a_power_cut(cli: &str, args: &[&str], before: &[&str]) {
    let mut world = World::new();
    let model =
        ScriptedModel::start(&mut world, json!([{"when": "", "steps": [{"say": "Noted."}]}]));
    trust_project(&mut world);
    let project = Project::new(&world, &[]);
    let new = |name, args: &[&str]| {
        project
            .canopy(&[&["session", "new", "--cli", cli, "--name", name, "--"], args].concat())
            .ok()
    };
    // One at a time, since the first to start in a new home sets that up.
    let ids = [("alder", &[][..]), ("birch", args)].map(|(name, args)| {
        let id = new(name, args);
        await_status(&world, name, "idle");
        (name, id)
    });
    before.iter().for_each(|text| prompt(&world, "alder", text, &["--wait"]));
    for (name, _) in &ids {
        prompt(&world, name, &format!("My tree is the {name}"), &["--wait"]);
    }
    let silent = new("silent", &[]);
    await_saved(&world, &format!("kept/session-{silent}.json"), r#""has_spoken":true"#);
    await_status(&world, "silent", "idle");
    for (name, id) in &ids {
        await_saved(&world, &format!("kept/session-{id}.json"), r#""conversation":""#);
        // An agent writes its conversation down a moment after the turn.
        wait_until("the agent has saved it", || {
            let mut search = world.program("grep");
            search.args(["-rqs", &format!("tree is the {name}"), "--exclude=*history*"]);
            search.args([".claude/projects", ".codex/sessions", ".gemini/tmp", ".local/share"]);
            Outcome::of(&mut search).code == 0
        });
    }

    cut_power(&world);
    start(&world);

    for (name, other) in [("alder", "birch"), ("birch", "alder")] {
        let question = format!("What did I say, {}?", name.to_uppercase());
        prompt(&world, name, &question, &["--wait"]);
        let asked = |it: &Value| {
            it["prompt"] == question && it["tools"] != json!([]) && it["schema"].is_null()
        };
        let earlier =
            model.requests(&world).into_iter().rfind(asked).unwrap()["earlier"].to_string();
        assert!(earlier.contains(&format!("is the {name}")), "{earlier}");
        assert!(!earlier.contains(&format!("is the {other}")), "{earlier}");
    }
    await_fields(&world, "silent", json!({"status": "idle", "exit_code": null}));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_goes_on_after_a_power_cut() {
    go_on_after_a_power_cut("claude", &["--permission-mode=manual"], &["Hello", "/clear"]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_goes_on_after_a_power_cut() {
    go_on_after_a_power_cut("codex", &[], &[]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_goes_on_after_a_power_cut() {
    go_on_after_a_power_cut("opencode", &[], &[]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_goes_on_after_a_power_cut() {
    go_on_after_a_power_cut("gemini", &[], &[]);
}
