//! All that a graph would run, as lines for a person to read and for two versions to be compared by.

use anyhow::Result;
use canopy_protocol::crew::Crew;
use canopy_protocol::graph::{EdgeDocument, Member, NodeDocument};
use canopy_protocol::inbox::{Detail, Format};
use canopy_protocol::trigger::TriggerKind;
use rusqlite::Connection;
use serde_json::Value;

use super::clipped;
use super::powers::{Powers, has_browser, is_unbounded};
use crate::authoring::assignments;
use crate::backlog::spec;
use crate::graph::graphs::Record;
use crate::harness::Harnesses;

pub const LONGEST_PROMPT: usize = 4000;

/// The keys of a node that have lines of their own.
const SHOWN_APART: [&str; 9] = [
    "command",
    "platform",
    "cli",
    "model",
    "members",
    "read_only",
    "browser",
    "prompt_template",
    "resume_prompt",
];
/// The keys that have one of these in their name only set a node's pace.
const PACE: [&str; 4] = ["_minutes", "_seconds", "infra_", "mutex"];

/// In the order in which they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// A person launches it by this.
    Name,
    /// The same command does something else in another.
    Folder,
    Trigger,
    SetUp,
    Check,
    Hook,
    Browser,
    Agent,
    Flow,
    Prompt,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Line {
    pub part: Part,
    pub detail: Detail,
}

impl Line {
    /// Whether it has a say in which commands Canopy itself runs, or in who gets the browser.
    pub fn is_command(&self) -> bool {
        self.part <= Part::Browser
    }
}

struct Program<'a> {
    db: &'a Connection,
    graph: &'a Record,
    lines: Vec<Line>,
}

pub fn of(
    db: &Connection,
    graph: &Record,
    crews: &[Crew],
    harnesses: &Harnesses,
) -> Result<Vec<Line>> {
    let (mut program, definition) = (Program { db, graph, lines: Vec::new() }, &graph.definition);
    program.add(Part::Name, "graph", graph.name());
    program.add(Part::Folder, "folder", &graph.workdir().to_string_lossy());
    for step in graph.preparation() {
        program.add(Part::SetUp, &step.name, &step.command);
    }
    program.add_standing_orders()?;
    program.add_nodes(None, &definition.document.nodes, &definition.document.edges);
    for (spec_id, own) in &definition.overrides {
        program.add_nodes(Some(spec_id), &own.nodes, &own.edges);
    }
    program.add_agents(crews, harnesses);
    program.lines.sort_by_key(|line| line.part);
    Ok(program.lines)
}

/// The names of the presets that its nodes are prompted with.
pub fn presets(graph: &Record) -> impl Iterator<Item = &str> {
    let nodes = graph.definition.all_nodes();
    nodes.filter_map(|node| node.config.get("prompt_preset")?.as_str())
}

impl Program<'_> {
    fn add(&mut self, part: Part, label: &str, text: &str) {
        let detail = match part {
            Part::Prompt => Detail::new(label, &clipped(text, LONGEST_PROMPT), Format::Text),
            Part::Browser | Part::Agent => Detail::new(label, text, Format::Text),
            _ => Detail::new(label, text, Format::Code),
        };
        self.lines.push(Line { part, detail });
    }

    fn add_standing_orders(&mut self) -> Result<()> {
        let document = &self.graph.definition.document;
        if let Some(trigger) = document.trigger.as_ref().filter(|it| it.kind != TriggerKind::Manual)
        {
            let mut text = serde_json::to_string(trigger)?;
            text.extend(document.enable_at.map(|at| format!(" from {at}")));
            text.extend(document.expires_at.map(|at| format!(" until {at}")));
            self.add(Part::Trigger, "trigger", &text);
        }
        for (event, hooks) in &document.hooks {
            for (hook, number) in hooks.iter().zip(1..) {
                let text = hook.command.clone().map_or_else(|| serde_json::to_string(hook), Ok)?;
                self.add(Part::Hook, &format!("hook {event} #{number}"), &text);
            }
        }
        Ok(())
    }

    fn add_nodes(&mut self, spec_id: Option<&str>, nodes: &[NodeDocument], edges: &[EdgeDocument]) {
        let (mut nodes, place) = (Vec::from_iter(nodes), self.place(spec_id));
        nodes.sort_by_key(|node| node.position);
        for node @ NodeDocument { name, config, .. } in &nodes {
            if has_browser(node) {
                let text = format!("`{name}`{place} drives the browser, with the logins in it");
                self.add(Part::Browser, "browser", &text);
            }
            let text = |key: &str| config.get(key).and_then(Value::as_str);
            if let Some(command) = text("command") {
                self.add(Part::Check, &format!("check {name}{place}"), command);
            }
            let members = config.get("members").and_then(Value::as_array).into_iter().flatten();
            let of_members = members.map(|member| member["prompt_override"].as_str());
            let own = [text("prompt_template"), text("resume_prompt")];
            for prompt in own.into_iter().chain(of_members).flatten() {
                self.add(Part::Prompt, &format!("prompt of {name}{place}"), prompt);
            }
        }
        let steps = Vec::from_iter(nodes.iter().map(|node| step(node, edges)));
        if !steps.is_empty() {
            self.add(Part::Flow, &format!("flow{place}"), &steps.join("\n"));
        }
    }

    fn add_agents(&mut self, crews: &[Crew], harnesses: &Harnesses) {
        for post in assignments(self.graph, crews) {
            let spec_id = post.spec_id.as_deref();
            let nodes = self.graph.definition.nodes_for(spec_id.unwrap_or_default());
            let node = nodes.iter().find(|node| node.name == post.name && post.kind != "hook");
            let powers = |member: &Member| {
                Powers::at(self.graph, node, is_unbounded(harnesses, member.platform.as_deref()))
            };
            let alike = post.members.chunk_by(|one, next| powers(one) == powers(next));
            let said = Vec::from_iter(alike.map(|members| {
                let labels = Vec::from_iter(members.iter().map(Member::label)).join(", ");
                format!("{labels}: {}", powers(&members[0]).describe())
            }));
            let label = format!("agent {}{}", post.name, self.place(spec_id));
            self.add(Part::Agent, &label, &said.join("; "));
        }
    }

    fn place(&self, spec_id: Option<&str>) -> String {
        let name = |id| spec::get(self.db, id).map(|spec| spec.name).unwrap_or_default();
        spec_id.map(|id| format!(" for the spec {}", name(id))).unwrap_or_default()
    }
}

/// Such as `review (agent, commit_rights=true): pass → commit`.
fn step(NodeDocument { name, kind, config, .. }: &NodeDocument, edges: &[EdgeDocument]) -> String {
    let matters =
        |key: &str| !SHOWN_APART.contains(&key) && !PACE.iter().any(|word| key.contains(word));
    let rules = config.iter().filter(|(key, _)| matters(key));
    let rules: String = rules.map(|(key, value)| format!(", {key}={value}")).collect();
    let exits = edges.iter().filter(|edge| edge.from_node == *name);
    let exits = Vec::from_iter(exits.map(|edge| format!("{} → {}", edge.condition, edge.to_node)));
    match exits.is_empty() {
        true => format!("{name} ({kind}{rules})"),
        false => format!("{name} ({kind}{rules}): {}", exits.join(", ")),
    }
}
