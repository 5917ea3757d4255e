//! Taking a node over and handing it back.

mod real_agents;

use serde_json::{Value, json};

use super::{CONFIG, GRAPH, Rig, agent, assert_has, check, ensemble, with};
use crate::support::{eventually, is_alive, wait_until};

/// In a terminal it says how it was started and becomes a shell, so a test types for the agent.
const TALKER: &str = r#"
test -t 0 || exec warm-harness "$@"
echo "with <$*>"
exec sh"#;

const PROFILE: &str = r#"
[[clis]]
name = 'talker'
binary = 'talker'
prompt_via_stdin = true
output = 'claude'
resume_args = '--resume'
move_command = 'echo "$1 $PWD" >> ~/moved; test ! -e ~/stuck || { echo no such luck >&2; false; }'
"#;

/// Waits in the file `at-<spec>` until the spec is let go.
const WAIT: &str = r#"echo $$ > ~/pid-$CANOPY_SPEC_NAME; mv ~/pid-$CANOPY_SPEC_NAME ~/at-$CANOPY_SPEC_NAME
until test -e ~/go-$CANOPY_SPEC_NAME; do sleep 0.02; done"#;

impl Rig {
    fn with_talker() -> Self {
        let rig = Self::configured(&format!("{CONFIG}{PROFILE}"));
        rig.world.add_script("talker", TALKER);
        rig
    }

    /// Starts the graph of `canopy run` on a task for each name.
    fn start_tasks(&self, tasks: &[&str], lanes: u32, implement: &str) {
        self.world.write("script-implement", implement);
        self.world.write("script-review", "pass");
        for (number, task) in tasks.iter().enumerate() {
            self.project().write(&format!("tasks/{number}.md"), &format!("# {task}"));
        }
        let workdir = self.world.path("project");
        let request = json!({"workdir": workdir, "tasks": ["tasks"], "agent": "talker", "check": "true", "lanes": lanes});
        self.must("run", request);
    }

    #[track_caller]
    fn await_spec(&self, name: &str) -> u64 {
        let file = format!("at-{name}");
        wait_until(&file, || self.world.path(&file).exists());
        self.world.read(file).trim().parse().unwrap()
    }

    /// Has the session run a command, and gives its screen once that has ended.
    #[track_caller]
    fn typed(&self, session: &str, command: &str) -> String {
        let mark = jiff::Timestamp::now().as_nanosecond();
        let line = format!("{command}; echo ran''{mark}");
        self.world.canopy(&["session", "send", session, &line, "--enter"]).ok();
        self.world.await_text(session, &format!("ran{mark}"))
    }

    fn sessions(&self) -> Value {
        self.world.canopy(&["session", "list", "--json"]).json()
    }

    fn held_lane(&self) -> Value {
        let lanes = self.state()["lanes"].take();
        let held = lanes.as_array().unwrap().iter().find(|lane| lane["stage"] == "taken_over");
        held.cloned().unwrap_or_default()
    }

    #[track_caller]
    fn await_specs(&self, wanted: &str) {
        eventually(|| Some(self.specs()).filter(|it| it != wanted).map_or(Ok(()), Err));
    }
}

#[test]
fn a_running_node_is_taken_over_while_another_lane_goes_on() {
    let rig = Rig::with_talker();
    let implement = format!("{WAIT}\necho agent >> $CANOPY_SPEC_NAME.txt; pass");
    rig.start_tasks(&["one", "two"], 2, &implement);
    let [node, _] = ["one", "two"].map(|name| rig.await_spec(name));

    // A refusal leaves the node running.
    assert_has(rig.graph("take-over", &[]).refused(), &["several specs", "(one)", "(two)"]);
    assert_has(rig.graph("hand-back", &["pass", "--spec=one"]).refused(), &["not taken over"]);
    std::fs::remove_file(rig.world.add_script("talker", "")).unwrap();
    assert_has(rig.graph("take-over", &["--spec=one"]).refused(), &["not installed"]);
    rig.world.add_script("talker", TALKER);
    assert!(is_alive(node) && rig.held_lane().is_null());

    let session = rig.graph("take-over", &["--spec=one"]).ok();

    assert!(!is_alive(node));
    rig.world.await_text("one", "with <--resume=one.implement>");
    let lane = rig.held_lane();
    assert_eq!(lane["session_id"], session);
    assert_has(rig.graph("report", &[]).ok(), &["It is taken over", "`canopy graph hand-back "]);
    let screen = rig.typed("one", r#"echo "$CANOPY_SPEC_NAME in $CANOPY_LANE, ${PORT:+a port}""#);
    assert_has(screen, &[&format!("one in {}, a port", lane["number"])]);
    assert_eq!(rig.graph("take-over", &[]).ok(), session);

    // The agent cannot hand back for the person.
    assert_has(rig.typed("one", "canopy report pass"), &["a person has taken this node over"]);
    assert_has(
        rig.typed("one", "canopy graph hand-back tasks pass || echo re''fused"),
        &["refused"],
    );
    rig.world.write("go-two", "");
    wait_until("the other lane's commit", || rig.specs().ends_with("completed"));
    rig.crash();
    assert_eq!(rig.graph("take-over", &[]).ok(), session);

    // The person starts another conversation, and leaves a job that ignores a polite signal.
    rig.typed("one", "echo person > one.txt; canopy session signal idle --conversation=second");
    rig.typed("one", r#"sh -c 'trap "" TERM HUP; echo $$ > ~/at-job; sleep 600' & :"#);
    wait_until("the job", || rig.world.read("at-job").ends_with('\n'));
    let job = rig.await_spec("job");
    rig.world.canopy(&["session", "kill", "one"]).ok();
    assert_eq!(rig.held_lane()["node"], "implement");
    assert_ne!(rig.graph("take-over", &[]).ok(), session);
    rig.world.await_text("one", "with <--resume=second>");
    wait_until("the job's end", || !is_alive(job));

    let agent = rig.world.item("one")["pid"].as_u64().unwrap();
    rig.world.write("go-one", "");
    rig.graph("hand-back", &["retry", "--note=Keep my line.", "--wait"]).ok();

    assert!(!is_alive(agent));
    assert_eq!(rig.sessions(), json!([]));
    assert_has(rig.world.read("resumed"), &["one.implement<second"]);
    assert_has(rig.world.read("prompt-implement-3"), &["Keep my line."]);
    assert_eq!(rig.project().subjects("main..canopy/tasks"), ["two", "one"]);
    assert_eq!(rig.project().git(&["show", "canopy/tasks:one.txt"]), "person\nagent");
    assert_eq!(rig.world.canopy(&["session", "list", "--ended", "--json"]).json(), json!([]));
}

#[test]
fn a_parked_spec_is_opened_with_its_work_in_its_own_lane_or_a_spare_one() {
    let rig = Rig::with_talker();
    let implement = format!(
        "echo $PWD > $CANOPY_SPEC_NAME.txt\ncase $CANOPY_SPEC_NAME in slow) {WAIT}; pass;; *) test $N = 3 && pass || fail stuck;; esac"
    );
    rig.start_tasks(&["early", "slow", "late"], 1, &implement);
    rig.await_spec("slow");

    let outcome = rig.graph("take-over", &["--spec=early"]);

    assert_has(&outcome.stderr, &["Its work has moved from"]);
    let folder = rig.world.item("early")["workdir"].as_str().unwrap().to_owned();
    let old = rig.world.read(format!("{folder}/early.txt"));
    assert!(old.starts_with('/') && old.trim() != folder, "{old} and {folder}");
    assert_eq!(rig.world.read("moved"), format!("early.implement {folder}\n"));
    let screen = rig.world.await_text("early", "wait for them.>");
    assert_has(screen, &["--resume=early.implement", &format!("moved to {folder}."), old.trim()]);
    assert!(!rig.world.path(format!("{folder}/slow.txt")).exists());

    // It goes back to a lane that is set up, and its conversation with it.
    rig.graph("hand-back", &["retry"]).ok();
    rig.world.write("go-slow", "");
    assert_eq!(rig.graph("wait", &[]).code, 1);
    assert_eq!(rig.world.read("resumed"), "early.implement<early.implement\n");
    assert!(rig.world.read("moved").ends_with(&old));
    assert_has(rig.world.read("prompt-implement-3"), &[&format!("moved to {}.", old.trim())]);

    // The graph has stopped, so the lane is free. The hold outlives the daemon and the session.
    let first = rig.graph("take-over", &[]).ok();
    rig.world.await_text("late", "with <--resume=late.implement>");
    rig.typed("late", "echo person > late.txt");
    rig.world.canopy(&["daemon", "stop", "--force"]).ok();
    rig.world.canopy(&["daemon", "start"]).ok();
    assert_ne!(rig.graph("take-over", &[]).ok(), first);
    rig.world.await_text("late", "with <--resume=late.implement>");
    assert_eq!(rig.world.read("moved").lines().count(), 2);

    rig.graph("hand-back", &["pass", "--wait"]).ok();
    assert_eq!(rig.project().subjects("main..canopy/tasks"), ["slow", "early", "late"]);
    assert_eq!(rig.project().git(&["show", "canopy/tasks:late.txt"]), "person");
}

#[test]
fn a_conversation_that_cannot_move_gives_way_to_a_new_one_that_knows_the_task() {
    let rig = Rig::with_talker();
    rig.world.write("stuck", "");
    let implement = format!(
        "touch work; test $CANOPY_SPEC_NAME = slow || exec canopy report fail --summary 'a dead end'\n{WAIT}"
    );
    rig.start_tasks(&["early", "slow"], 1, &implement);
    rig.await_spec("slow");

    let outcome = rig.graph("take-over", &["--spec=early"]);

    assert_has(&outcome.stderr, &["(no such luck), so this is a new conversation."]);
    let screen = rig.world.await_text("early", "ask otherwise.>");
    assert_has(screen, &["with <A person has taken over", "\"early\"", "a dead end"]);
}

#[test]
fn a_failed_script_or_check_gives_a_shell_from_which_it_is_handed_back() {
    let nodes = [agent("write", "fail no"), check("test", "test -e made"), agent("mend", "pass")];
    let rig = Rig::started(&nodes, &["write pass test", "test fail mend"]);
    rig.stops(1, "write:fail");

    let outcome = rig.graph("take-over", &[]);
    assert_has(&outcome.stderr, &["script has no interactive mode, so this is a shell"]);
    let session = outcome.ok();
    let screen = rig.typed(&session, "canopy report pass");
    assert_has(screen, &["this is a shell", "a person has taken this node over"]);
    let line = "touch made; canopy graph hand-back tasks pass";
    rig.world.canopy(&["session", "send", &session, line, "--enter"]).ok();
    rig.await_specs("completed");
    assert_eq!((rig.launches().as_str(), rig.sessions()), ("write", json!([])));

    rig.import(
        "other",
        &[check("test", "touch ~/at-check; sleep 600"), agent("mend", "pass")],
        &["test fail mend"],
    );
    let run = rig.state()["runs"][0]["id"].as_str().unwrap().to_owned();
    let other =
        |args: &[&str]| rig.world.canopy(&[&["graph", args[0], "other"], &args[1..]].concat());
    other(&["run", "--idea=check it"]).ok();
    wait_until("the check", || rig.world.path("at-check").exists());
    assert_has(other(&["take-over", "--run", &run]).refused(), &["of another graph"]);
    assert_has(other(&["take-over"]).stderr, &["No agent runs `test`, so this is a shell"]);
    other(&["hand-back", "fail", "--note", "-- it hangs", "--wait"]).ok();
    assert_has(rig.world.read("prompt-mend-1"), &["-- it hangs"]);
}

#[test]
fn a_member_of_an_ensemble_is_taken_over_by_its_run() {
    let rig = Rig::with_talker();
    let script = "touch ~/at-$M; until test -e ~/go; do sleep 0.02; done; pass";
    let panel = with(ensemble("panel", "parallel", &["talker", "talker"], script), "min_pass", 2);
    rig.import(GRAPH, &[panel], &[]);
    rig.launch("judge");
    wait_until("both members", || ["at-1", "at-2"].iter().all(|it| rig.world.path(it).exists()));
    let runs = rig.state()["runs"].take();
    let first = runs.as_array().unwrap().iter().find(|run| run["member"] == 1).unwrap();

    rig.graph("take-over", &["--run", first["id"].as_str().unwrap()]).ok();
    rig.world.await_text("judge", "with <--resume=judge.panel1>");
    rig.graph("take-over", &[]).ok();
    assert_eq!(rig.sessions().as_array().unwrap().len(), 1);

    rig.release();
    rig.graph("hand-back", &["retry", "--wait"]).ok();
    assert_has(rig.world.read("resumed"), &["judge.panel1<judge.panel1"]);
}
