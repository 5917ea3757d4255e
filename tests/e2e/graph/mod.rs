//! The graph engine, with a shell script as the harness.

mod asking;
mod authoring;
mod backlog;
mod browsing;
mod commands;
mod commits;
mod control;
mod costs;
mod data;
mod documents;
mod doors;
mod editor;
mod ensembles;
mod gate;
mod guards;
mod keyboard;
mod lanes;
mod limits;
mod mcp;
pub mod missions;
mod notifying;
mod recipes;
mod recovery;
mod review;
mod routing;
mod sandboxes;
mod sdk;
mod skills;
mod standing;
mod takeover;
mod triggers;
mod verdicts;
mod waiting;
mod watching;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Outcome, Project, Socket, World, is_alive, send_signal, wait_until};

/// Keeps its prompt, and runs its node's script with `$N` counting that node's launches.
/// A member has its number in `$M`, and counts as a node of its own.
const HARNESS: &str = r#"
M=$CANOPY_NODE_MEMBER
echo "$CANOPY_NODE_NAME$M" >> ~/launches
N=$(grep -cx "$CANOPY_NODE_NAME$M" ~/launches)
cat > ~/prompt-"$CANOPY_NODE_NAME$M-$N"
pass() { canopy report pass --summary "${1:-fine}"; }
fail() { canopy report fail --summary "$1"; }
hold() { echo $$ > ~/pid; touch ~/held; until test -e ~/go; do sleep 0.02; done; }
. ~/script-"$CANOPY_NODE_NAME""#;

/// Holds conversations, and notes in `resumed` which one each launch went on in.
const WARM_HARNESS: &str = r#"
test "$1" = end && { echo "$2" >> ~/ended; exit; }
own=$CANOPY_SPEC_NAME.$CANOPY_NODE_NAME$CANOPY_NODE_MEMBER
test -n "$1" && echo "$own<${1#--resume=}" >> ~/resumed
echo '{"type":"system","subtype":"init","session_id":"'"$own"'"}'
exec harness"#;

const CONFIG: &str = "
graphs = { infra_backoff_seconds = 0, max_iterations_per_node = 3, verdict_grace_seconds = 0, limit_margin_seconds = 0, limit_backoff_seconds = 1 }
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
name = 'other'
binary = 'harness'
prompt_via_stdin = true
[[clis]]
name = 'warm'
binary = 'warm-harness'
prompt_via_stdin = true
output = 'claude'
resume_args = '--resume'
session_end_args = 'end'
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

/// Each member is a platform.
fn ensemble(name: &str, kind: &str, members: &[&str], script: &str) -> Value {
    let members: Value = members.iter().map(|platform| json!({"platform": platform})).collect();
    let config = json!({"kind": kind, "members": members, "infra_retry_limit": 0});
    json!({"name": name, "kind": "ensemble", "config": config, "script": script})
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
        Self::configured(CONFIG)
    }

    fn configured(config: &str) -> Self {
        let world = World::new();
        world.add_script("harness", HARNESS);
        world.add_script("warm-harness", WARM_HARNESS);
        world.write(".canopy/config.toml", config);
        Project::new(&world, &[]);
        world.canopy(&["daemon", "start"]).ok();
        Self { world }
    }

    /// Also gives the harness the names of others, and a spec five visits to a node.
    fn with_stand_ins() -> Self {
        let names = ["claude", "codex", "opencode", "cursor", "antigravity", "kiro"];
        let entries = names.map(|name| {
            format!("[[clis]]\nname = '{name}'\nbinary = 'harness'\nprompt_via_stdin = true\noutput = 'plain'\n")
        });
        Self::configured(&(CONFIG.replace("per_node = 3", "per_node = 5") + &entries.concat()))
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

    #[track_caller]
    fn must(&self, operation: &str, mut frame: Value) -> Value {
        frame["t"] = operation.into();
        let reply = self.call(frame);
        assert_ne!(reply["t"], "error", "{reply}");
        reply
    }

    /// Makes the graph with these specs bound to it, and runs it.
    fn with_specs(nodes: &[Value], edges: &[&str], specs: &[&str]) -> Self {
        let rig = Self::new();
        rig.import(GRAPH, nodes, edges);
        specs.iter().for_each(|name| rig.bind_spec(name));
        rig.graph("run", &[]).ok();
        rig
    }

    fn bind_spec(&self, name: &str) {
        self.must("graph_add_spec", json!({"graph_id": GRAPH, "name": name, "description": name}));
    }

    /// The specs' statuses, each with its attempts if it has any.
    fn specs(&self) -> String {
        let word = |spec: &Value| format!("{}{}", spec["status"], spec["attempts"]);
        let words = Vec::from_iter(self.state()["specs"].as_array().unwrap().iter().map(word));
        words.join(" ").replace(['"', '0'], "")
    }

    fn launches(&self) -> String {
        self.world.read("launches").trim().replace('\n', " ")
    }

    /// The keeper starts the next one.
    fn crash(&self) {
        let pid = self.world.status()["pid"].as_u64().unwrap();
        send_signal(pid, Signal::KILL);
        wait_until("the daemon's end", || !is_alive(pid));
    }

    fn reboot(&self) {
        let keeper = self.world.status()["keeper_pid"].as_u64().unwrap();
        crate::support::kill_tree(keeper, &mut rand::rng());
        self.world.canopy(&["daemon", "start"]).ok();
    }

    /// Has the next slot of the graph's schedule pass while the daemon is down.
    fn fire_schedule(&self) {
        let starts = || self.graph("log", &["--kind", "graph_started"]).ok().lines().count();
        let before = starts();
        self.world.canopy(&["daemon", "stop", "--force"]).ok();
        let database = rusqlite::Connection::open(self.world.path(".canopy/canopy.db")).unwrap();
        let slot = jiff::Timestamp::now().to_string();
        assert_eq!(database.execute("UPDATE armed_triggers SET mark = ?", [slot]).unwrap(), 1);
        self.world.canopy(&["daemon", "start"]).ok();
        wait_until("the slot's run", || starts() > before);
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
        let word = |run: &Value| {
            let word = format!("{}{}:{}", run["node"], run["member"], run["status"]);
            word.replace("null", "").replace('"', "")
        };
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
