//! The graph engine, with a shell script as the harness.

mod authoring;
mod backlog;
mod commands;
mod commits;
mod documents;
mod limits;
mod mcp;
mod recovery;
mod sandboxes;
mod sdk;
mod triggers;
mod verdicts;

use serde_json::{Value, json};

use crate::support::{Outcome, Project, Socket, World, wait_until};

/// Keeps its prompt, and runs its node's script with `$N` counting that node's launches.
const HARNESS: &str = r#"
echo "$CANOPY_NODE_NAME" >> ~/launches
N=$(grep -cx "$CANOPY_NODE_NAME" ~/launches)
cat > ~/prompt-"$CANOPY_NODE_NAME-$N"
pass() { canopy report pass --summary "${1:-fine}"; }
fail() { canopy report fail --summary "$1"; }
hold() { echo $$ > ~/pid; touch ~/held; until test -e ~/go; do sleep 0.02; done; }
. ~/script-"$CANOPY_NODE_NAME""#;

const CONFIG: &str = "
graphs = { infra_backoff_seconds = 0, max_iterations_per_node = 3, verdict_grace_seconds = 0 }
[[clis]]
name = 'script'
binary = 'harness'
prompt_via_stdin = true
[[clis]]
name = 'counting'
binary = 'harness'
prompt_via_stdin = true
output = 'claude'
[[clis]]
name = 'absent'
binary = 'not-installed'
";

/// The name of every test's graph.
const GRAPH: &str = "tasks";

struct Rig {
    world: World,
}

/// The key `script` is the harness's, and does not reach the graph.
fn agent(name: &str, script: &str) -> Value {
    json!({"name": name, "kind": "agent", "config": {"platform": "script"}, "script": script})
}

fn check(name: &str, command: &str) -> Value {
    json!({"name": name, "kind": "check", "config": {"command": command}})
}

fn commit() -> Value {
    json!({"name": "commit", "kind": "commit", "config": {}})
}

fn with(mut node: Value, key: &str, value: impl Into<Value>) -> Value {
    node["config"][key] = value.into();
    node
}

#[track_caller]
fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} in:\n{text}"));
}

impl Rig {
    fn new() -> Self {
        let world = World::new();
        world.add_script("harness", HARNESS);
        world.write(".canopy/config.toml", CONFIG);
        Project::new(&world, &[]);
        world.canopy(&["daemon", "start"]).ok();
        Self { world }
    }

    fn project(&self) -> Project<'_> {
        Project(&self.world)
    }

    fn call(&self, frame: Value) -> Value {
        Socket::open(&self.world).call(frame)
    }

    /// Makes a graph in the user's checkout. An edge reads `from condition to`.
    fn import(&self, name: &str, nodes: &[Value], edges: &[&str]) {
        let mut nodes = nodes.to_vec();
        for (position, node) in nodes.iter_mut().enumerate() {
            node["position"] = position.into();
            if let Some(Value::String(script)) = node.as_object_mut().unwrap().remove("script") {
                self.world.write(format!("script-{}", node["name"].as_str().unwrap()), &script);
            }
        }
        let edges = edges.iter().map(|edge| Vec::from_iter(edge.split(' ')));
        let edges: Vec<_> = edges
            .map(|it| json!({"from_node": it[0], "condition": it[1], "to_node": it[2]}))
            .collect();
        let document = json!({"format_version": 100, "name": name, "nodes": nodes, "edges": edges});
        let workdir = self.world.path("project");
        let reply =
            self.call(json!({"t": "graph_import", "document": document, "workdir": workdir}));
        assert_eq!(reply["t"], "graph", "{reply}");
    }

    fn launch(&self, idea: &str) {
        let reply = self.call(json!({"t": "graph_run", "graph_id": GRAPH, "idea": idea}));
        assert_eq!(reply["t"], "ok", "{reply}");
    }

    fn started(nodes: &[Value], edges: &[&str]) -> Self {
        let rig = Self::new();
        rig.import(GRAPH, nodes, edges);
        rig.launch("feat: the task");
        rig
    }

    /// Runs the graph of `canopy run` in a worktree, on a task for each name.
    fn backlog(&self, tasks: &[&str], [implement, check, review]: [&str; 3]) -> Outcome {
        self.world.write("script-implement", implement);
        self.world.write("script-review", review);
        for (number, task) in tasks.iter().enumerate() {
            self.project().write(&format!("tasks/{number}.md"), &format!("# {task}"));
        }
        self.project().canopy(&["run", "tasks", "--agent", "script", "--check", check])
    }

    fn graph(&self, verb: &str, flags: &[&str]) -> Outcome {
        self.world.canopy(&[&["graph", verb, GRAPH], flags].concat())
    }

    fn state(&self) -> Value {
        self.graph("info", &["--json"]).json()["state"].take()
    }

    /// Waits for the graph to stop, with this exit code and these runs of its last spec.
    #[track_caller]
    fn stops(&self, code: i32, runs: &str) -> String {
        let outcome = self.graph("wait", &[]);
        let word = |run: &Value| format!("{}:{}", run["node"], run["status"]).replace('"', "");
        let seen: Vec<_> = self.state()["runs"].as_array().unwrap().iter().map(word).collect();
        assert_eq!((outcome.code, seen.join(" ").as_str()), (code, runs), "{}", outcome.stdout);
        outcome.stdout
    }

    fn output_of_run(&self, index: usize) -> Value {
        let run_id = &self.state()["runs"][index]["id"];
        self.call(json!({"t": "graph_node_run_get", "run_id": run_id}))["output"].take()
    }

    /// Waits until a script is in `hold`, and gives its process id.
    #[track_caller]
    fn held(&self) -> u64 {
        wait_until("a script that holds", || self.world.path("held").exists());
        self.world.read("pid").trim().parse().unwrap()
    }

    fn release(&self) {
        self.world.write("go", "");
    }
}
