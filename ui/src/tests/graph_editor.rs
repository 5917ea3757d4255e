//! The graph editor and the dialog that makes a graph, against a daemon that only stores.

use std::cell::RefCell;
use std::rc::Rc;

use canopy_protocol::authoring::{Audit, AuditGraphs, CreateGraph, Edited as Made, Flaw};
use canopy_protocol::documents::NewGraph;
use canopy_protocol::editing::{
    GetRevision, ListTemplates, ReplaceGraph, Replaced, Revision, Templates,
};
use canopy_protocol::graph::{GraphDocument, GraphStatus};
use canopy_protocol::layout::{Edit, View};
use canopy_protocol::{Error, Event as Pushed};
use serde_json::{Value, json};

use super::rig::Rig;
use super::views::{Scene, look_as_recorded, survive_any_size};
use super::{diagrams, fixtures};
use crate::update::{Edited, Effect, Event};

const CLEAR: &str = "\x15";
const SAVE: &str = "\x13";

#[derive(Clone)]
struct Stored(Rc<RefCell<Revision>>);

impl Stored {
    fn put(&self, mut document: GraphDocument) -> Revision {
        for node in document.nodes.iter_mut().filter(|node| node.id.is_empty()) {
            node.id = format!("id-{}", node.name);
        }
        let mut now = self.0.borrow_mut();
        (now.document, now.revision) = (document, format!("{}+", now.revision));
        now.clone()
    }

    fn document(&self) -> GraphDocument {
        self.0.borrow().document.clone()
    }

    fn config(&self, name: &str) -> Value {
        self.document().nodes.into_iter().find(|node| node.name == name).unwrap().config.into()
    }

    fn exits(&self, name: &str) -> String {
        let edges = self.document().edges.into_iter().filter(|edge| edge.from_node == name);
        let mut exits: Vec<_> =
            edges.map(|it| format!("{}>{}", it.condition, it.to_node)).collect();
        exits.sort();
        exits.join(" ")
    }

    /// As another client would.
    fn change_elsewhere(&self, rig: &mut Rig, node: usize, key: &str, value: &str) {
        let mut document = self.document();
        document.nodes[node].config.insert(key.into(), value.into());
        self.put(document);
        rig.push(Pushed::GraphEdited { id: "g".into() });
    }
}

fn template(name: &str) -> GraphDocument {
    diagrams::templates().into_iter().find(|it| it.name == name).unwrap()
}

fn editing(document: GraphDocument, status: GraphStatus, cols: u16, rows: u16) -> (Rig, Stored) {
    let (graph_id, toml) = ("g".into(), "name = \"nightly\"\n".into());
    let stored =
        Stored(Rc::new(Revision { graph_id, revision: String::new(), document, toml }.into()));
    let mut rig = Rig::new(fixtures::options(), cols, rows);
    let mut graph = fixtures::graph();
    graph.state.status = status;
    rig.graph = Some(graph);
    rig.layout.apply(Edit::Open { view: View::GraphEditor("g".into()), from: None }).unwrap();
    let (read, written) = (stored.clone(), stored.clone());
    rig.on(move |_: GetRevision| Ok(read.0.borrow().clone()));
    rig.on(|_: AuditGraphs| Ok(Audit { nodes: 0, problems: Vec::new() }));
    rig.on(move |request: ReplaceGraph| {
        if request.revision != written.0.borrow().revision {
            return Err(Error::busy("someone else changed it"));
        }
        let now = written.put(request.document.unwrap_or(written.document())).into();
        Ok(Replaced::Saved { now, warnings: Vec::new() })
    });
    rig.handle(Event::Connected);
    (rig, stored)
}

fn gated() -> (Rig, Stored) {
    editing(template("gated-implement"), GraphStatus::Draft, 100, 30)
}

/// One key at a time, so that each reply comes before the next.
fn type_in(rig: &mut Rig, keys: &str) {
    keys.chars().for_each(|key| rig.press(&key.to_string()));
}

fn scene(name: &str, keys: &str, cols: u16, rows: u16) -> Rig {
    let mut document = template(name);
    let prompt = "Implement this task: {{spec_name}}\n\n{{spec_content}}";
    document.nodes[0].config.insert("prompt_template".into(), prompt.into());
    let (mut rig, _) = editing(document, GraphStatus::Draft, cols, rows);
    type_in(&mut rig, keys);
    rig
}

fn with_problems(cols: u16, rows: u16) -> Rig {
    let (mut rig, _) = editing(diagrams::thirty_nodes(), GraphStatus::Paused, cols, rows);
    let flaw = |(node, blocking, message): (&str, bool, &str)| {
        let fields = json!({"graph_id": "g", "graph": "", "node": node, "blocking": blocking, "message": message});
        serde_json::from_value::<Flaw>(fields).unwrap()
    };
    let problems = [
        (
            "changelog",
            false,
            "`changelog` has a pass edge but no fail edge, so a fail ends the spec",
        ),
        ("review", true, "`review` is bound to the missing crew `judges`; create it"),
    ];
    rig.on(move |_: AuditGraphs| Ok(Audit { nodes: 30, problems: problems.map(flaw).into() }));
    rig.push(Pushed::GraphEdited { id: "g".into() });
    rig.press("\t");
    rig
}

fn new_graph(keys: &str, cols: u16, rows: u16) -> Rig {
    let mut rig = Rig::first_run(cols, rows);
    rig.on(|_: ListTemplates| Ok(Templates { templates: diagrams::outlines() }));
    type_in(&mut rig, &format!("n{keys}"));
    rig
}

const SCENES: &[(&str, Scene)] = &[
    ("new_graph", |cols, rows| new_graph("    ", cols, rows)),
    ("editor", |cols, rows| scene("resilience-branch", "", cols, rows)),
    ("editor_empty", |cols, rows| editing(Default::default(), GraphStatus::Draft, cols, rows).0),
    ("editor_problems", with_problems),
    ("editor_wiring", |cols, rows| scene("gated-implement", "llw\tl", cols, rows)),
    ("editor_node", |cols, rows| scene("gated-implement", "e", cols, rows)),
    ("editor_new_ensemble", |cols, rows| scene("gated-implement", "ln  \r", cols, rows)),
];

#[test]
fn the_editor_looks_as_recorded_and_survives_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(&SCENES[..5]);
}

#[test]
fn the_dialog_makes_a_graph_from_a_template_or_an_empty_one() {
    let mut rig = new_graph(" \tnight\t/app\tcodex/mini, claude\tgemini\tmake test", 80, 24);
    rig.on(|_: NewGraph| Err(Error::not_found("/srv/api/app is not a folder")));
    rig.press("\r");
    let [asked] = &rig.requests::<NewGraph>()[..] else { panic!() };
    let given = [&asked.template, &asked.agent, &asked.reviewer, &asked.check]
        .map(|it| it.as_deref().unwrap());
    assert_eq!(given, ["cross-platform-check", "codex/mini, claude", "gemini", "make test"]);
    assert!(asked.name == "night" && asked.workdir.ends_with("/app"));
    rig.find("is not a folder");
    rig.find("make test");

    let mut rig = new_graph("", 80, 24);
    rig.press("\x1b[D");
    rig.graph = Some(fixtures::graph());
    rig.on(|it: CreateGraph| {
        Ok(Made { id: "g".into(), name: it.name, graph_id: "g".into(), warnings: vec![] })
    });
    rig.press("\r");
    assert_eq!(*rig.state.focused_view(), View::Graph("g".into()));
}

#[test]
fn a_node_is_spliced_into_the_path_and_deleting_it_heals_the_path() {
    let (mut rig, stored) = gated();
    type_in(&mut rig, &format!("ln \r{CLEAR}lint\t\tcargo clippy{SAVE}"));
    assert_eq!(stored.config("lint"), json!({"command": "cargo clippy"}));
    assert_eq!(stored.exits("check"), "fail>implement pass>lint");
    assert_eq!(stored.exits("lint"), "fail>implement pass>review");
    rig.press("x");
    assert_eq!(stored.exits("check"), "fail>implement pass>review");
    rig.press("u");
    assert_eq!(stored.exits("check"), "fail>implement pass>lint");
    rig.press("u");
    assert_eq!(stored.document(), template("gated-implement"));
    rig.press("u");
    rig.find("There is nothing to undo.");
    type_in(&mut rig, "UU");
    assert_eq!(stored.exits("check"), "fail>implement pass>review");
    assert_eq!(stored.document().nodes.len(), 4);
}

#[test]
fn keys_pressed_before_an_edit_is_stored_wait_for_it() {
    let (mut rig, stored) = gated();
    rig.press("lxxuu");
    assert_eq!(stored.document(), template("gated-implement"));
    assert_eq!(rig.requests::<ReplaceGraph>().len(), 4);
}

#[test]
fn edges_are_wired_and_unwired_and_the_entry_is_moved() {
    let (mut rig, stored) = gated();
    type_in(&mut rig, "w\t\tll\r");
    assert_eq!(stored.exits("implement"), "error>review pass>check");
    type_in(&mut rig, "lw\t\t\tl\r");
    assert_eq!(stored.exits("check"), "always>review");
    type_in(&mut rig, "w\th\r");
    assert_eq!(stored.exits("check"), "fail>implement pass>review");
    type_in(&mut rig, "w\tx");
    assert_eq!(stored.exits("check"), "pass>review");
    type_in(&mut rig, "wl\x1bS");
    assert_eq!(crate::diagram::entry(&stored.document()), Some("check"));

    rig.click("commit");
    rig.click("error → ·");
    rig.click("○ review");
    rig.press("\r");
    assert_eq!(stored.exits("commit"), "error>review fail>implement");
}

#[test]
fn a_routers_edges_follow_its_routes() {
    let (mut rig, stored) = gated();
    type_in(&mut rig, &format!("n   \t \r{SAVE}"));
    assert_eq!(stored.exits("router"), "route:complex>implement route:simple>implement");
    rig.press("e");
    rig.click("Routes");
    rig.press("\x0b\x0b\x0beasy: a small task\rhard\rdocs");
    rig.press(SAVE);
    assert_eq!(stored.exits("router"), "route:easy>implement route:hard>implement");
    let routes = json!([{"label": "easy", "description": "a small task"}, "hard", "docs"]);
    assert_eq!(
        stored.config("router"),
        json!({"platform": "claude", "routes": routes, "fallback": "hard"})
    );
    type_in(&mut rig, "e\t \r");
    let by_type =
        json!({"mode": "value", "source": "spec_type", "routes": routes, "default_route": "hard"});
    assert_eq!(stored.config("router"), by_type);
}

#[test]
fn an_ensembles_members_keep_their_own_prompts() {
    let (mut rig, stored) = gated();
    type_in(&mut rig, &format!("n  \r\t\t2\t\t{CLEAR}claude, codex/mini, gemini\r"));
    type_in(&mut rig, &format!("m\t\t\tSecurity only.{SAVE}"));
    type_in(&mut rig, &format!("e\t\t\t\t{CLEAR}codex/mini, gemini\r"));
    let members = json!([
        {"platform": "codex", "model": "mini", "prompt_override": "Security only."},
        {"platform": "gemini"},
    ]);
    assert_eq!(stored.config("ensemble"), json!({"members": members, "min_pass": 2}));
    type_in(&mut rig, "e\t \r");
    assert_eq!(stored.config("ensemble"), json!({"members": members, "kind": "cascade"}));
}

#[test]
fn a_form_names_what_is_wrong_and_keeps_what_was_typed() {
    let (mut rig, stored) = gated();
    type_in(&mut rig, "e\t\t\tsoon\r");
    rig.find("Timeout takes a number, which `soon` is not.");
    rig.press("\x1b");
    type_in(&mut rig, &format!("\x1bR{CLEAR}check\r"));
    rig.find("There is a node named `check` already");
    assert_eq!(stored.document(), template("gated-implement"));
}

#[test]
fn a_nodes_agent_is_picked_with_its_model() {
    let (rig, stored) = gated();
    super::models::typing(super::models::with_models(rig), "e\t\x0fmini\r\r");
    let config = stored.config("implement");
    assert_eq!((&config["platform"], &config["model"]), (&json!("codex"), &json!("gpt-mini")));
}

#[test]
fn someone_elses_edit_is_never_lost_in_silence() {
    let (mut rig, stored) = gated();
    type_in(&mut rig, "e\t\t\t5");
    stored.change_elsewhere(&mut rig, 0, "model", "opus");
    rig.press("\r");
    rig.find("Someone else has changed this graph");
    assert_eq!(rig.requests::<ReplaceGraph>(), []);
    rig.press("\r");
    let both = json!({"platform": "claude", "model": "opus", "timeout_minutes": 5});
    assert_eq!(stored.config("implement"), both);

    stored.change_elsewhere(&mut rig, 1, "command", "make");
    rig.press("u");
    rig.find("this would lose their edit");
    assert_eq!(rig.requests::<ReplaceGraph>().len(), 1);
}

#[test]
fn a_running_graph_takes_a_new_command_and_no_new_shape() {
    let (mut rig, stored) = editing(template("gated-implement"), GraphStatus::Running, 100, 30);
    for key in ["n", "x", "w", "R", "S"] {
        rig.press(key);
        rig.find("The graph is running, so its nodes and edges cannot change");
    }
    type_in(&mut rig, &format!("le\t\tnice {SAVE}"));
    assert_eq!(stored.config("check")["command"], "nice cargo test");
}

#[test]
fn toml_that_is_refused_comes_back_with_its_fault_marked() {
    let (mut rig, _) = gated();
    let marked = "name = \"nightly\"\nnodes = 3\n# ^ canopy: expected a list";
    rig.on(move |_: ReplaceGraph| {
        Ok(Replaced::Rejected {
            text: marked.into(),
            line: 2,
            message: "line 2: expected a list".into(),
        })
    });
    rig.press("E");
    let text = Some("name = \"nightly\"\nnodes = 3\n".into());
    rig.handle(Event::Edited(Edited { text, failure: None }));
    rig.find("Nothing was saved: line 2: expected a list");
    rig.press("\x1b");
    rig.find("Press esc again");
    rig.press("\x07");
    assert!(matches!(rig.effects.last(), Some(Effect::Edit { text, .. }) if text == marked));
}
