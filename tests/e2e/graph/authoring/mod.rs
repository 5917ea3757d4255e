//! Building and editing graphs and crews, one call at a time.

mod crews;
mod editing;
mod ensembles;
mod own_graph;
mod shapes;
mod specs;

use std::cell::RefCell;

use serde_json::{Value, json};

use super::{GRAPH, Rig, assert_has};
use crate::support::Socket;

/// A rig with an empty graph, to which a call goes unless it has a `graph_id`.
struct Author {
    rig: Rig,
    socket: RefCell<Socket>,
}

fn members(models: &[&str]) -> Value {
    models.iter().map(|model| json!({"platform": "script", "model": model})).collect()
}

impl Author {
    fn new() -> Self {
        let rig = Rig::new();
        let author = Self { socket: RefCell::new(Socket::open(&rig.world)), rig };
        author.create(GRAPH);
        author
    }

    fn create(&self, name: &str) -> Value {
        self.ok("graph_create", json!({"name": name, "workdir": self.rig.world.path("project")}))
    }

    fn call(&self, name: &str, mut fields: Value) -> Value {
        if name.starts_with("graph_") && name != "graph_create" {
            fields.as_object_mut().unwrap().entry("graph_id").or_insert(GRAPH.into());
        }
        fields["t"] = name.into();
        self.socket.borrow_mut().call(fields)
    }

    #[track_caller]
    fn ok(&self, name: &str, fields: Value) -> Value {
        let reply = self.call(name, fields);
        assert_ne!(reply["t"], "error", "{reply}");
        reply
    }

    /// The call must be refused with these words, and leave the graph as it was.
    #[track_caller]
    fn refused(&self, name: &str, fields: Value, words: &[&str]) {
        let before = self.document();
        let reply = self.call(name, fields);
        assert!(reply["t"] == "error" && reply["code"] != "internal", "{reply}");
        assert_has(reply["message"].as_str().unwrap(), words);
        assert_eq!(self.document(), before);
    }

    #[track_caller]
    fn add(&self, name: &str, kind: &str, config: Value) -> Value {
        self.ok("graph_add_node", json!({"name": name, "kind": kind, "config": config}))
    }

    #[track_caller]
    fn checks(&self, names: &[&str]) {
        names.iter().for_each(|name| drop(self.add(name, "check", json!({"command": "true"}))));
    }

    /// An edge reads `from condition to`.
    #[track_caller]
    fn wire(&self, edges: &[&str]) {
        edges.iter().for_each(|text| drop(self.ok("graph_add_edge", edge(text))));
    }

    fn document(&self) -> Value {
        self.ok("graph_get", json!({}))["document"].take()
    }

    #[track_caller]
    fn node(&self, name: &str) -> Value {
        let nodes = self.document()["nodes"].take();
        nodes.as_array().unwrap().iter().find(|node| node["name"] == name).expect(name).clone()
    }

    /// Sorted, and written as `wire` takes them.
    fn edges(&self) -> Vec<String> {
        let text = |edge: &Value| {
            let route = edge["condition"]["route"].as_str().map(|label| format!("route:{label}"));
            let condition = route.unwrap_or(edge["condition"].to_string());
            format!("{} {condition} {}", edge["from_node"], edge["to_node"]).replace('"', "")
        };
        let mut edges =
            Vec::from_iter(self.document()["edges"].as_array().unwrap().iter().map(text));
        edges.sort();
        edges
    }

    fn log(&self, kind: &str) -> Vec<String> {
        column(&self.ok("graph_events", json!({"kinds": [kind]}))["events"], "message")
    }

    /// What the audit says would stop the graph.
    fn obstacles(&self) -> Vec<String> {
        let mut problems = self.ok("graph_audit_node_configs", json!({}))["problems"].take();
        problems.as_array_mut().unwrap().retain(|problem| problem["blocking"] == true);
        column(&problems, "message")
    }
}

fn edge(text: &str) -> Value {
    let words = Vec::from_iter(text.splitn(3, ' '));
    json!({"from_node": words[0], "condition": words[1], "to_node": words[2]})
}

fn column(rows: &Value, key: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap().into()).collect()
}
