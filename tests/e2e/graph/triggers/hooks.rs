use super::*;

fn command(line: &str) -> Value {
    json!({"command": line})
}

impl Rig {
    fn hooked(node: Value, hooks: Value) -> Self {
        Self::standing(&[node], &[], json!({"hooks": hooks}))
    }

    /// Runs the graph on one spec, to this exit code.
    #[track_caller]
    fn run_through(&self, idea: &str, code: i32) {
        self.launch(idea);
        let outcome = self.graph("wait", &[]);
        assert_eq!(outcome.code, code, "{outcome:#?}");
    }

    /// The error of each hook so far, or `ok`.
    fn hook_results(&self, graph: &str) -> Vec<String> {
        let result = |entry: &Value| entry["payload"]["error"].as_str().unwrap_or("ok").to_owned();
        self.entries_of(graph, "hook_fired").iter().map(result).collect()
    }
}

#[test]
fn hooks_run_in_order_between_specs_and_their_values_stay_text() {
    let hooks = json!({
        "on_spec_completed": [
            command("echo no good >&2; exit 3"),
            command(r#"printf '%s\n' {{spec_name}} "$CANOPY_HOOK_EVENT {{blocker}}" >> ~/ran"#),
        ],
        "on_completed": [command("echo '{{graph_name}}: {{completed_specs}}' >> ~/ran; pwd")],
    });
    let rig = Rig::hooked(check("a", "echo node >> ~/ran"), hooks);
    let odd = "it's $(touch made) `touch made` {{node}}; *";
    ["One", odd].iter().for_each(|name| rig.bind_spec(name));
    rig.must("graph_run", json!({"graph_id": GRAPH}));
    rig.graph("wait", &[]).ok();
    let each = |name| format!("node\n{name}\non_spec_completed (none)\n");
    assert_eq!(rig.world.read("ran"), format!("{}{}tasks: One\n{odd}\n", each("One"), each(odd)));
    assert!(!rig.world.path("project/made").exists());

    let failed = "it exited with 3: no good";
    assert_eq!(rig.hook_results(GRAPH), [failed, "ok", failed, "ok", "ok"]);
    let last = &rig.entries_of(GRAPH, "hook_fired")[4]["payload"];
    assert_eq!(
        last["config"],
        json!({"command": "echo '{{graph_name}}: {{completed_specs}}' >> ~/ran; pwd"})
    );
    assert_eq!(last["output"], json!(rig.world.path("project")));
    assert_has(rig.graph("info", &[]).ok(), &["on_completed", failed]);

    rig.run_through("Three", 0);
    assert!(rig.world.read("ran").ends_with("tasks: Three\n"));
}

#[test]
fn a_failure_and_a_blocker_each_fire_their_hook() {
    let note = [command("echo $CANOPY_HOOK_EVENT {{spec_name}} {{node}} {{blocker}} >> ~/ran")];
    let script = "test $N = 1 && fail 'too hard' || canopy report blocked --summary 'needs a key'";
    let hooks = json!({"on_failed": note, "on_blocked": note, "on_completed": note});
    let rig = Rig::hooked(agent("a", script), hooks);
    rig.run_through("One", 1);
    assert_has(rig.world.read("ran"), &["on_failed One a ", "too hard"]);
    rig.graph("continue", &[]).ok();
    assert_eq!(rig.graph("wait", &[]).code, 4);
    assert_has(rig.world.read("ran"), &["on_blocked One a ", "needs a key"]);
    assert_eq!(rig.hook_results(GRAPH), ["ok", "ok"]);
}

#[test]
fn on_completed_needs_a_completed_spec() {
    let rig = Rig::hooked(agent("a", "fail no"), json!({"on_completed": [command("true")]}));
    rig.run_through("One", 1);
    rig.graph("continue", &["--skip-next-spec"]).ok();
    rig.graph("wait", &[]).ok();
    assert_eq!(rig.hook_results(GRAPH), [""; 0]);
}

#[test]
fn a_hook_is_bounded_in_time_output_and_token() {
    let hooks = [
        json!({"command": "sleep 600", "timeout_minutes": 0.002}),
        command("seq 300000; echo PASSWORD=hunter2hunter2"),
        command(
            "echo $CANOPY_CALLER > ~/token; canopy graph list --json && canopy daemon stop --force",
        ),
    ];
    let rig = Rig::hooked(check("a", "true"), json!({"on_completed": hooks}));
    rig.run_through("One", 0);
    let results = rig.hook_results(GRAPH);
    assert_eq!(results[..2], ["it timed out", "ok"]);
    assert_has(&results[2], &["is for the user to do"]);
    let flood = rig.entries_of(GRAPH, "hook_fired")[1]["payload"]["output"].take();
    let flood = flood.as_str().unwrap();
    assert!(flood.len() <= 4096 && flood.ends_with("300000\nPASSWORD=[redacted]"), "{flood}");

    let errands = rig.world.path(".canopy/errands");
    wait_until("no hook's files", || errands.read_dir().unwrap().count() == 0);
    let mut list = rig.world.command(&["graph", "list", "--json"]);
    assert_ne!(Outcome::of(list.env("CANOPY_CALLER", rig.world.read("token").trim())).code, 0);
}

#[test]
fn a_restart_neither_loses_nor_repeats_a_hook() {
    let slow = command(&format!("echo slow >> ~/ran; {HOLD}"));
    let hooks =
        json!({"on_completed": [command("echo a >> ~/ran"), slow, command("echo z >> ~/ran")]});
    let rig = Rig::hooked(check("a", "true"), hooks);
    rig.launch("One");
    rig.held();
    rig.crash();
    rig.release();
    rig.graph("wait", &[]).ok();
    assert_eq!(rig.hook_results(GRAPH), ["ok"; 3]);

    ["held", "go"].iter().for_each(|file| std::fs::remove_file(rig.world.path(file)).unwrap());
    rig.launch("Two");
    rig.held();
    rig.while_down(|| ());
    rig.graph("wait", &[]).ok();
    assert_eq!(rig.hook_results(GRAPH)[3..], ["ok", "Canopy was stopped while it ran", "ok"]);
    assert_eq!(rig.world.read("ran"), "a\nslow\nz\n".repeat(2));
}

#[test]
fn an_agent_hook_takes_the_first_of_its_crew_that_can_work() {
    let rig = Rig::standing(&[check("a", "true")], &[], json!({"description": "hooked"}));
    rig.world
        .add_script("claude", r#"echo "You've hit your limit · resets 1pm (UTC)" >&2; exit 1"#);
    rig.world.add_script("codex", "touch ~/unwanted");
    rig.world.write("script-", "echo Noted.");
    let members = ["codex", "absent", "claude", "script"].map(|name| json!({"platform": name}));
    rig.must("crew_create", json!({"name": "cheap", "members": members}));
    rig.world.canopy(&["roster", "set", "codex", "--unavailable", "--reason", "resting"]).ok();
    let hooks = [
        json!({"crew": "cheap", "prompt": "Sum up {{completed_specs}}."}),
        json!({"platform": "codex", "prompt": "Hello"}),
    ];
    rig.set_on(GRAPH, json!({"hooks": {"on_completed": hooks}}));
    rig.run_through("One", 0);
    assert_eq!(rig.world.read("prompt--1"), "Sum up One.");
    assert_eq!(rig.entries_of(GRAPH, "hook_fired")[0]["payload"]["output"], "Noted.");
    assert_has(&rig.hook_results(GRAPH)[1], &["no agent is available: codex (resting)"]);
    assert!(!rig.world.path("unwanted").exists());
}

#[test]
fn an_interactive_hook_leaves_a_prompt_for_a_live_agent() {
    let tell = |name| json!({"target_session_name": name, "prompt": "Look at {{completed_specs}}"});
    let hooks = json!({"on_completed": [tell("lead"), tell("nobody"), tell("shell")]});
    let rig = Rig::hooked(check("a", "true"), hooks);
    rig.world.add_script("claude", crate::prompts::AGENT);
    rig.world.canopy(&["session", "new", "--cli", "claude", "--name", "lead"]).ok();
    rig.world.session("shell", "cat");
    rig.run_through("One", 0);
    rig.await_file("submitted", "Look at One;");
    let results = rig.hook_results(GRAPH);
    assert_eq!(results[0], "ok");
    assert_has(&results[1], &["there is no session `nobody`"]);
    assert_has(&results[2], &["no agent is running in `shell`"]);
}

#[test]
fn a_graph_hook_chains_one_level_deep() {
    let rig = Rig::standing(&[check("a", "true")], &[], json!({"description": "first"}));
    rig.world.write("elsewhere/file", "");
    rig.import("docs", &[check("a", "echo {{spec_name}} in $(basename $PWD) >> ~/ran")], &[]);
    let back = json!({"target_graph_id": GRAPH, "idea": "Again"});
    rig.set_on("docs", json!({"hooks": {"on_completed": [back, command("echo end >> ~/ran")]}}));
    let on = json!({"target_graph_id": "docs", "idea": "Document {{completed_specs}}", "workdir_override": "~/elsewhere"});
    rig.set_on(GRAPH, json!({"hooks": {"on_completed": [on]}}));
    rig.run_through("One", 0);
    rig.world.canopy(&["graph", "wait", "docs"]).ok();
    assert_eq!(rig.world.read("ran"), "Document One in elsewhere\nend\n");
    assert_has(&rig.hook_results("docs")[0], &["only one level deep"]);
    assert_eq!(rig.entries_of(GRAPH, "graph_started").len(), 1);
}
