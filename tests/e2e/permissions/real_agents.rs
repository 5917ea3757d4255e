//! The real agent CLIs in panes, answered from the inbox. Only the model is a stand-in.

use super::*;
use crate::agents_live::trust_project;
use crate::support::{Project, ScriptedModel};

const MANUAL: &[&str] = &["--permission-mode=manual", "--allowedTools=mcp__canopy"];

struct Pane {
    world: World,
    model: ScriptedModel,
}

impl Pane {
    fn new(rules: impl FnOnce(&World) -> Value) -> Self {
        let mut world = World::new();
        let rules = rules(&world);
        let model = ScriptedModel::start(&mut world, rules);
        trust_project(&mut world);
        Project::new(&world, &[("make.sh", "echo $1 >> made")]);
        Self { world, model }
    }

    fn launch(&self, cli: &str, args: &[&str]) {
        let new = ["session", "new", "--name", "it", "--cli", cli, "--"];
        Project(&self.world).canopy(&[&new, args].concat()).ok();
    }

    #[track_caller]
    fn prompt(&self, text: &str) {
        self.world.canopy(&["session", "prompt", "it", text, "--timeout=90"]).ok();
    }

    /// The results of tools that the model has been sent.
    fn heard(&self) -> String {
        self.model.requests(&self.world).iter().map(|it| it["results"].to_string()).collect()
    }

    #[track_caller]
    fn await_heard(&self, text: &str) {
        wait_until(text, || self.heard().contains(text));
    }

    #[track_caller]
    fn await_made(&self, words: &str) {
        wait_until(words, || self.world.read("project/made") == words);
        await_status(&self.world, "it", "done");
    }
}

fn making(word: &str) -> Value {
    json!({"when": format!("make {word}"), "steps": [{"shell": format!("sh make.sh {word}")}]})
}

fn is_answered_from_the_inbox_or_its_pane(cli: &str, args: &[&str], edit: fn(&str) -> Value) {
    let pane = Pane::new(|world| {
        let edit = edit(world.path("project/notes.txt").to_str().unwrap());
        json!([making("oak"), making("ash"), making("elm"), {"when": "take notes", "steps": [edit]}])
    });
    let world = &pane.world;
    pane.launch(cli, args);

    pane.prompt("Please make ash");
    let item = await_item(world, "permission");
    assert_eq!(detail(&item, "command"), "sh make.sh ash");
    answer(world, &item, &["deny", "--note", "no ash today"]).ok();
    pane.await_heard("no ash today");

    pane.prompt("Please make oak");
    let item = await_item(world, "permission");
    crash(world);
    answer(world, &item, &["allow"]).ok();
    pane.await_made("oak\n");

    pane.prompt("Please make oak");
    await_item(world, "permission");
    crate::agents_live::approve(world);
    pane.await_made("oak\noak\n");
    assert_eq!(items(world), [] as [Value; 0]);

    pane.prompt("Please take notes");
    let item = await_item(world, "permission");
    assert!(detail(&item, "diff").contains("\n+A rowan"), "{item:#}");
    assert!(answer(world, &item, &["always"]).refused().contains("does not apply"));
    wait_until("the turn's end", || {
        world.canopy(&["session", "send", "it", "\x1b"]).ok();
        world.canopy(&["session", "wait", "it", "--for", "idle", "--timeout=2"]).code == 0
    });
    await_items(world, &[]);

    pane.prompt("Please make elm");
    answer(world, &await_item(world, "permission"), &["always"]).ok();
    pane.await_made("oak\noak\nelm\n");
    pane.prompt("Please make elm");
    pane.await_made("oak\noak\nelm\nelm\n");
    assert_eq!(Project(world).git(&["status", "--porcelain", "--ignored"]), "?? made");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claudes_prompts_are_answered_from_the_inbox_or_its_pane() {
    let write =
        |file: &str| json!({"mcp": "Write", "args": {"file_path": file, "content": "A rowan\n"}});
    is_answered_from_the_inbox_or_its_pane("claude", MANUAL, write);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencodes_prompts_are_answered_from_the_inbox_or_its_pane() {
    let write =
        |file: &str| json!({"mcp": "write", "args": {"filePath": file, "content": "A rowan\n"}});
    is_answered_from_the_inbox_or_its_pane("opencode", &[], write);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_in_a_shell_is_answered_from_the_inbox_too() {
    let pane = Pane::new(|_| json!([making("oak")]));
    Project(&pane.world).canopy(&["session", "new", "--name", "it"]).ok();
    pane.world
        .canopy(&["session", "send", "it", "claude --permission-mode=manual", "--enter"])
        .ok();
    await_fields(&pane.world, "it", json!({"cli": "claude", "status": "idle"}));
    pane.prompt("Please make oak");
    answer(&pane.world, &await_item(&pane.world, "permission"), &["allow"]).ok();
    pane.await_made("oak\n");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_is_parked_by_the_gate_and_goes_on_within_the_hold_or_when_told() {
    let queueing = |name: &str| {
        let call = json!({"mcp": "canopy__queue", "args": {"action": "create", "name": name}});
        json!({"when": format!("queue {name}"), "steps": [call, {"say": format!("Asked for {name}.")}]})
    };
    let told = json!({"when": "Canopy: ", "steps": [{"say": "So it is there."}]});
    let pane = Pane::new(|_| json!([told, queueing("oaks"), queueing("elms")]));
    let (world, queues) = (&pane.world, || pane.world.canopy(&["queue", "list"]).ok());
    world.canopy(&["daemon", "start"]).ok();
    world.canopy(&["autonomy", "ask"]).ok();
    pane.launch("claude", MANUAL);

    pane.prompt("Please queue oaks");
    let item = await_item(world, "consent");
    assert!(world.item("it")["status"] == "working" && !queues().contains("oaks"));
    answer(world, &item, &["allow"]).ok();
    world.await_text("it", "Asked for oaks.");
    assert!(queues().contains("oaks") && !pane.heard().contains("ask_wait"));

    world.canopy(&["config", "set", "consent.hold_seconds", "1"]).ok();
    pane.prompt("Please queue elms");
    world.await_text("it", "Asked for elms.");
    pane.await_heard("ask_wait");
    assert!(!queues().contains("elms"));
    answer(world, &await_item(world, "consent"), &["allow"]).ok();
    world.await_text("it", "So it is there.");
    assert_eq!(queues().matches("elms").count(), 1);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codexs_and_geminis_prompts_lead_to_their_panes() {
    let escalated = json!({"sandbox_permissions": "require_escalated", "justification": "May I?"});
    for (cli, args, asking) in
        [("codex", &[][..], escalated), ("gemini", &["--model=flash"], json!({}))]
    {
        let mut rule = making("oak");
        rule["steps"][0]["args"] = asking;
        let pane = Pane::new(|_| json!([rule]));
        pane.launch(cli, args);
        pane.prompt("Please make oak");
        let item = await_item(&pane.world, "pane");
        assert!(item["title"].as_str().unwrap().starts_with(cli) && item["choices"] == json!([]));
        crate::agents_live::approve(&pane.world);
        pane.await_made("oak\n");
        await_items(&pane.world, &[]);
    }
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencodes_prompt_for_an_mcp_tool_shows_its_arguments() {
    let call = json!({"mcp": "canopy_queue", "args": {"action": "create", "name": "oaks"}});
    let mut pane = Pane::new(|_| json!([{"when": "queue", "steps": [call]}]));
    let config = pane.world.env.get_mut("OPENCODE_CONFIG_CONTENT").unwrap();
    *config = config.replace(r#""edit""#, r#""canopy_*""#);
    pane.launch("opencode", &[]);
    pane.prompt("Please queue oaks");
    assert_eq!(detail(&await_item(&pane.world, "permission"), "name"), "oaks");
}
