//! The forms that make a graph, begin a new node, and change a graph's settings.

use canopy_protocol::editing::Template;
use canopy_protocol::graph::{GraphDocument, NodeDocument, NodeKind, OnSpecFailure};
use canopy_protocol::session::Catalog;

use super::wiring::Place;
use super::{Intent, node_form};
use crate::state::form::{Answers, Field, Form};
use crate::state::{State, dialog};
use crate::theme::Role;

pub const TEMPLATE: &str = "Template";
pub const EMPTY: &str = "empty";
const NO_NODE: &str = "(none)";

const KINDS: [(NodeKind, &str); 6] = [
    (NodeKind::Agent, "An agent gets a prompt, works, and reports pass or fail."),
    (NodeKind::Check, "A shell command, which passes on exit code 0."),
    (NodeKind::Ensemble, "Several agents as one node: side by side, in a cascade, or in turns."),
    (NodeKind::Router, "Sends each spec down one of its routes."),
    (NodeKind::Gate, "Passes if the output of the node before holds a text."),
    (NodeKind::Commit, "Canopy commits the work."),
];

const PLACES: [(&str, Option<Place>); 4] = [
    ("after it", Some(Place::After)),
    ("before it", Some(Place::Before)),
    ("on its fail", Some(Place::OnFail)),
    ("unwired", None),
];

impl State {
    fn agent_names(&self) -> Vec<&str> {
        self.catalog.iter().flat_map(Catalog::headless).map(|entry| entry.cli.as_str()).collect()
    }

    /// What a field for an agent takes.
    pub fn agent_advice(&self) -> String {
        match self.agent_names()[..] {
            [] => "cli or cli/model".into(),
            ref found => format!("{}; or cli/model", found.join(", ")),
        }
    }

    /// Who works in a new node: whoever does in the graph's first, or else the first one found.
    pub fn usual_agent(&self, document: &GraphDocument) -> String {
        let mut named = document.nodes.iter().map(|node| node_form::agent(&node.config));
        let found = self.agent_names().first().copied().unwrap_or_default().into();
        named.find(|agent| !agent.is_empty()).unwrap_or(found)
    }

    pub fn new_graph_form(&self, templates: Vec<Template>) -> Form {
        let names = || templates.iter().map(|template| template.name.as_str());
        let blank = "No nodes yet. Add them one by one in the editor.";
        let choice =
            Field::choice(TEMPLATE, names().chain([EMPTY]), "").note(EMPTY, Role::Text, blank);
        let staffed = |field: Field, placeholder: &str| {
            field.placeholder(placeholder).only_if(TEMPLATE, names())
        };
        let fields = vec![
            templates
                .iter()
                .fold(choice, |it, one| it.note(&one.name, Role::Text, &one.description)),
            Field::text("Name", "").placeholder("the template's"),
            Field::text("Folder", &self.short_path(self.workdir()))
                .placeholder("where Canopy was started"),
            staffed(
                Field::agents("Agents", ""),
                &format!("{}; several with commas", self.agent_advice()),
            ),
            staffed(Field::agents("Reviewer", ""), "the same as the agents"),
            staffed(Field::text("Check", ""), "the project's test command; `true` for none"),
        ];
        Form::new(
            "New graph",
            "create",
            dialog::Intent::GraphEditor(Intent::NewGraph(templates)),
            fields,
        )
    }
}

pub fn kind_fields(beside: Option<&NodeDocument>) -> Vec<Field> {
    let kind = Field::choice("Kind", KINDS.map(|(kind, _)| kind), "");
    let kind =
        KINDS.iter().fold(kind, |it, (kind, note)| it.note(kind.as_str(), Role::Muted, note));
    // A router has no one way on, so a node goes before what a route leads to.
    let places = beside.map(|node| &PLACES[usize::from(node.kind == NodeKind::Router)..]);
    let place = places.map(|places| Field::choice("Place", places.iter().map(|it| it.0), ""));
    [kind].into_iter().chain(place).collect()
}

pub fn chosen_kind(answers: &Answers) -> (NodeKind, Option<Place>) {
    let place = PLACES.iter().find(|(words, _)| *words == answers.text("Place"));
    (answers.text("Kind").parse().unwrap_or_default(), place.and_then(|(_, place)| *place))
}

pub fn settings_fields(document: &GraphDocument) -> Vec<Field> {
    let nodes = document.nodes.iter().map(|node| node.name.as_str());
    vec![
        Field::text("Name", &document.name).required("Give the graph a name."),
        Field::text("Description", document.description.as_deref().unwrap_or_default()),
        Field::choice(
            "A failed spec",
            [OnSpecFailure::Park, OnSpecFailure::Stop],
            document.on_spec_failure.as_str(),
        ),
        Field::switch("Dirty start", document.allow_dirty_start),
        Field::switch("Typed specs only", document.require_spec_type),
        Field::choice(
            "Infra node",
            [NO_NODE].into_iter().chain(nodes),
            document.infra_node.as_deref().unwrap_or(NO_NODE),
        ),
    ]
}

pub fn apply_settings(document: &mut GraphDocument, answers: &Answers) {
    let changed = |label| answers.changed(label).is_some();
    if let Some(name) = answers.changed("Name") {
        document.name = name;
    }
    if changed("Description") {
        document.description = answers.given("Description");
    }
    if changed("A failed spec") {
        document.on_spec_failure = answers.text("A failed spec").parse().unwrap_or_default();
    }
    if changed("Dirty start") {
        document.allow_dirty_start = answers.is_on("Dirty start");
    }
    if changed("Typed specs only") {
        document.require_spec_type = answers.is_on("Typed specs only");
    }
    if changed("Infra node") {
        document.infra_node = answers.given("Infra node").filter(|node| node != NO_NODE);
    }
}
