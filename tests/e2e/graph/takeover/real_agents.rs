//! Take-over with the real agent CLIs. What the scripted model is sent shows whose conversation it is.

use serde_json::{Value, json};

use crate::support::{Project, ScriptedModel, Socket, World, eventually, wait_until};

struct Stage {
    model: ScriptedModel,
    world: World,
}

fn report(status: &str) -> Value {
    json!({"mcp": "graph_complete_node", "args": {"status": status, "summary": "As scripted."}})
}

impl Stage {
    /// Runs these tasks on one lane, until the agent is in the middle of the one called `slow`.
    fn new(agent: &str, tasks: &[&str]) -> Self {
        let mut world = World::new();
        let sleeps = json!({"shell": "touch started; until [ -e ~/go ]; do sleep 0.1; done"});
        let rules = json!([
            {"when": "Review the work", "steps": [report("pass")]},
            {"when": "Finish what we began", "steps": [{"shell": "echo agent >> answer"}, report("pass")]},
            {"when": "has moved to", "steps": [{"say": "Understood."}]},
            {"when": "Use the rowan", "steps": [{"shell": "echo rowan > answer"}, report("pass"), {"say": "Over to you."}]},
            {"when": "this task: slow", "steps": [{"say": "On it."}, sleeps.clone(), sleeps, report("fail")]},
            {"when": "this task: hopeless", "steps": [{"shell": "touch attempt"}, report("fail")]},
        ]);
        let model = ScriptedModel::start(&mut world, rules);
        if agent == KILO {
            model.add(&mut world, "kilo");
        }
        world.add_tool("mktemp");
        let project = Project::new(&world, &[]);
        for (number, task) in tasks.iter().enumerate() {
            project.write(&format!("tasks/{number}.md"), &format!("# {task}"));
        }
        world.canopy(&["daemon", "start"]).ok();
        let workdir = world.path("project");
        let run = json!({"t": "run", "workdir": workdir, "tasks": ["tasks"], "agent": agent, "check": "true"});
        assert_eq!(Socket::open(&world).call(run)["t"], "run_started");
        let stage = Self { model, world };
        tasks.iter().for_each(|task| drop(stage.asked(&format!("this task: {task}"))));
        wait_until("the agent's command", || {
            let worktrees = stage.world.path(".canopy/worktrees").read_dir().unwrap();
            worktrees.flatten().any(|folder| folder.path().join("started").exists())
        });
        stage
    }

    /// The latest request of the agent's own turn whose prompt has these words.
    #[track_caller]
    fn asked(&self, words: &str) -> Value {
        let fits = |it: &Value| {
            it["prompt"].to_string().contains(words)
                && it["tools"] != json!([])
                && it["schema"].is_null()
        };
        eventually(|| self.model.requests(&self.world).into_iter().rfind(fits).ok_or(words.into()))
    }

    fn take_over(&self, spec: &str) -> String {
        let outcome = self.world.canopy(&["graph", "take-over", "tasks", "--spec", spec]);
        assert!(outcome.code == 0 && !outcome.stderr.contains("new conversation"), "{outcome:#?}");
        outcome.stderr
    }

    #[track_caller]
    fn say(&self, spec: &str, text: &str) {
        let outcome = self.world.canopy(&["session", "prompt", spec, text, "--timeout=90"]);
        let screen = self.world.canopy(&["session", "read", spec]).stdout;
        assert_eq!(outcome.code, 0, "{outcome:?}\n{screen}");
    }

    fn direct_the_agent(&self, spec: &str) -> Value {
        self.say(spec, "Use the rowan");
        self.world.await_text(spec, "Over to you.");
        let request = self.asked("Use the rowan");
        assert!(request["results"].to_string().contains("a person has taken"), "{request:#}");
        request
    }

    /// Gives what the agent remembered when it went on by itself.
    fn retry_and_land(&self, spec: &str) -> String {
        let note = "--note=Finish what we began.";
        self.world.canopy(&["graph", "hand-back", "tasks", "retry", note]).ok();
        self.world.write("go", "");
        let request = self.asked("Finish what we began");
        let project = Project(&self.world);
        wait_until("the commit", || project.subjects("main..canopy/tasks") == [spec]);
        assert_eq!(project.git(&["show", "canopy/tasks:answer"]), "rowan\nagent");
        request["earlier"].to_string()
    }
}

fn goes_on_in_a_running_conversation(agent: &str) {
    let stage = Stage::new(agent, &["slow"]);

    stage.take_over("slow");

    let request = stage.direct_the_agent("slow");
    assert!(request["earlier"].to_string().contains("this task: slow"), "{request:#}");
    let remembered = stage.retry_and_land("slow");
    assert!(remembered.contains("this task: slow") && remembered.contains("Use the rowan"));
}

fn brings_a_parked_conversation_to_a_spare_lane(agent: &str) {
    let stage = Stage::new(agent, &["hopeless", "slow"]);

    assert!(stage.take_over("hopeless").contains("has moved"));

    let folder = stage.world.item("hopeless")["workdir"].as_str().unwrap().to_owned();
    let told = stage.asked("has moved to");
    assert!(told["prompt"].to_string().contains(&folder), "{told:#}");
    assert!(told["earlier"].to_string().contains("this task: hopeless"), "{told:#}");
    stage.direct_the_agent("hopeless");
    let remembered = stage.retry_and_land("hopeless");
    assert!(remembered.contains("this task: hopeless") && remembered.contains("Use the rowan"));
    let files = Project(&stage.world).git(&["diff", "--name-only", "main", "canopy/tasks"]);
    assert_eq!(files, "answer\nattempt");
}

fn retries_in_the_conversation_that_the_person_began(agent: &str, command: &str) {
    let stage = Stage::new(agent, &["slow"]);
    stage.take_over("slow");

    stage.say("slow", command);
    if agent == "codex" {
        stage.world.await_text("slow", "Use current Git worktree");
        stage.world.canopy(&["session", "send", "slow", "", "--enter"]).ok();
    }

    let request = stage.direct_the_agent("slow");
    assert!(!request["earlier"].to_string().contains("this task: slow"), "{request:#}");
    let remembered = stage.retry_and_land("slow");
    assert!(remembered.contains("Use the rowan"), "{remembered}");
}

const OPENCODE: &str = "opencode/scripted/m";
const KILO: &str = "kilo/scripted/m";

with_real_agents! {
    claude_is_taken_over: goes_on_in_a_running_conversation("claude");
    codex_is_taken_over: goes_on_in_a_running_conversation("codex");
    opencode_is_taken_over: goes_on_in_a_running_conversation(OPENCODE);
    gemini_is_taken_over: goes_on_in_a_running_conversation("gemini/flash");
    claude_moves: brings_a_parked_conversation_to_a_spare_lane("claude");
    codex_moves: brings_a_parked_conversation_to_a_spare_lane("codex");
    opencode_moves: brings_a_parked_conversation_to_a_spare_lane(OPENCODE);
    gemini_moves: brings_a_parked_conversation_to_a_spare_lane("gemini/flash");
    kilo_moves: brings_a_parked_conversation_to_a_spare_lane(KILO);
    claude_follows_a_new_id: retries_in_the_conversation_that_the_person_began("claude", "/clear");
    codex_follows_a_new_id: retries_in_the_conversation_that_the_person_began("codex", "/new");
    opencode_follows_a_new_id: retries_in_the_conversation_that_the_person_began(OPENCODE, "/new");
    gemini_follows_a_new_id: retries_in_the_conversation_that_the_person_began("gemini/flash", "/clear");
}
