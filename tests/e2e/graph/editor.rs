//! Editing a graph as a whole: in the TUI, and with `canopy graph edit`.

use serde_json::{Value, json};

use super::{GRAPH, Rig, agent, assert_has, check, ensemble};
use crate::support::{Terminal, wait_until};

const CLEAR: &str = "\x15";
const SAVE: &str = "\x13";

impl Rig {
    fn stored(&self) -> Value {
        self.must("graph_revision", json!({"graph_id": GRAPH}))
    }

    fn stored_node(&self, name: &str) -> Value {
        let nodes = self.stored()["document"]["nodes"].as_array().unwrap().clone();
        nodes.into_iter().find(|node| node["name"] == name).unwrap_or_default()
    }

    /// Its editor runs the script `edit` in the world's home, on the file `$1`.
    fn in_terminal(&self, args: &[&str]) -> Terminal {
        self.world.add_tool("sed");
        self.world.add_script("editor", ". ~/edit");
        let mut command = self.world.command(args);
        command.env("EDITOR", "editor").current_dir(self.world.path("project"));
        Terminal::open(command, 120, 36)
    }

    fn will_edit(&self, sed: &str) {
        self.world.write("edit", &format!("cat \"$1\" > ~/seen; sed '{sed}' ~/seen > \"$1\""));
    }
}

#[test]
fn a_graph_is_made_and_edited_by_keys_and_then_runs_in_lanes_and_lands() {
    let rig = Rig::new();
    let mut tui = rig.in_terminal(&[]);
    tui.wait_for("Make a graph");
    tui.send("n");
    tui.wait_for("○ implement");
    tui.send(format!("\t{GRAPH}\t\tscript\t\ttrue\r"));
    tui.wait("the graph view", |text| !text.contains("New graph") && text.contains("e edit"));
    tui.send("e");
    tui.wait_for("Nothing stands in the way of a run.");

    // A node that nothing leads to is the entry, so the rest is out of reach until it is wired.
    tui.send(format!("ln \t\x1b[D\r{CLEAR}lint\t\ttouch ~/linted{SAVE}"));
    assert_has(tui.wait_for("from `lint` to `commit`"), &["It cannot run yet.", "✗ review"]);
    tui.send("wk\r");
    tui.wait_for("led pass from `lint` to `implement`");
    tui.wait_for("It can run.");
    tui.send(format!("R{CLEAR}write\r"));
    let id = rig.stored_node("check")["id"].take();
    tui.wait_for("Saved: renamed");
    tui.send("u");
    tui.wait_for("Undone: renamed");

    rig.will_edit("s/on_pass = \"review\"/on_pass = \"reveiw\"/");
    tui.send("E");
    assert_has(tui.wait_for("Nothing was saved: line"), &["did you mean `review`?"]);
    rig.will_edit("s/\"reveiw\"/\"review\"/; s/timeout_seconds = 1800/timeout_seconds = 60/");
    tui.send("\x07");
    wait_until("the second edit", || rig.world.read("seen").contains("\"reveiw\"\n# ^ canopy: "));
    tui.wait_for("format_version");
    let theirs = json!({"graph_id": GRAPH, "description": "theirs"});
    rig.must("graph_update", theirs);
    tui.send(SAVE);
    tui.wait("a refusal", |text| text.contains("omeone else"));
    assert_eq!(rig.stored()["document"]["description"], "theirs");
    // The daemon refuses until the TUI has read their edit, and then the TUI does once.
    wait_until("the edit is saved", || {
        tui.send(SAVE);
        rig.stored_node("check")["config"]["timeout_seconds"] == 60
    });
    assert_eq!(rig.stored_node("check")["id"], id);

    rig.world.write("script-implement", "touch \"$CANOPY_SPEC_NAME\"; pass");
    rig.world.write("script-review", "pass");
    ["one", "two"].iter().for_each(|name| rig.bind_spec(name));
    rig.must("graph_run", json!({"graph_id": GRAPH, "lanes": 2}));
    rig.graph("wait", &[]).ok();
    rig.project().canopy(&["land", GRAPH]).ok();
    assert!(["project/one", "project/two", "linted"].iter().all(|it| rig.world.path(it).exists()));
}

#[test]
fn an_edited_text_keeps_ids_and_history_and_a_refused_one_is_not_lost() {
    let mut panel = ensemble("panel", "parallel", &["script", "other"], "pass");
    panel["config"]["prompt_template"] = "Judge {{output:work}}".into();
    let nodes = [agent("work", "hold; pass"), check("test", "true"), panel];
    let rig = Rig::started(&nodes, &["test pass panel", "test fail work", "work pass test"]);
    wait_until("the agent is at work", || rig.world.path("held").exists());
    let with = |from: &str, to: &str| {
        let text = rig.stored()["toml"].as_str().unwrap().replace(from, to);
        let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let file = rig.world.write("my graph.toml", &saved_on_windows);
        rig.graph("edit", &["--file", file.to_str().unwrap()])
    };
    let before = rig.stored();
    assert_has(with("\"true\"", "\"echo é\"").stderr, &["Saved `tasks`."]);
    assert_eq!(rig.stored()["document"]["edges"], before["document"]["edges"]);
    assert_has(with("on_fail = \"work\"", "").refused(), &["is running", "pause it first"]);
    let stale = json!({"t": "graph_replace", "graph_id": GRAPH, "revision": before["revision"],
                       "document": before["document"]});
    assert_has(rig.call(stale), &["someone else changed `tasks`"]);
    assert_eq!(rig.stored_node("test")["config"]["command"], "echo é");
    rig.world.write("go", "");
    rig.graph("wait", &[]).ok();

    let id = rig.stored_node("work")["id"].take();
    rig.will_edit("s/nodes.work/nodes.write/");
    let mut terminal = rig.in_terminal(&["graph", "edit", GRAPH]);
    assert_has(terminal.wait_for("Open it again?"), &["line ", "and 1 more"]);
    rig.will_edit("s/\"work\"/\"write\"/; s/output:work/output:write/");
    terminal.send("\r");
    assert_eq!(terminal.wait_for_exit(), 0);
    assert_eq!(rig.stored_node("write")["id"], id);
    assert_eq!(rig.state()["runs"][0]["node"], "write");
    assert_has(rig.graph("log", &[]).ok(), &["renamed `work` to `write`"]);

    rig.will_edit("s/^name = .*/name = my own words/");
    let mut terminal = rig.in_terminal(&["graph", "edit", GRAPH]);
    terminal.wait_for("Open it again?");
    terminal.send("n\r");
    let says_where = |text: &str| text.replace('\n', "").contains("mended");
    let text = terminal.wait("the advice", says_where).replace('\n', "");
    let kept = text.split_once("kept in ").unwrap().1.split_once(':').unwrap().0;
    assert_has(std::fs::read_to_string(kept).unwrap(), &["name = my own words"]);
    assert_eq!(terminal.wait_for_exit(), 1);
}
