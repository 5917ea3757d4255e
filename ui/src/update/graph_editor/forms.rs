//! Opening the editor's forms, and acting on what they were given.

use canopy_protocol::authoring::CreateGraph;
use canopy_protocol::documents::NewGraph;
use canopy_protocol::editing::Revision;
use canopy_protocol::graph::{GraphDocument, NodeDocument, NodeKind, OnSpecFailure};
use ratatui_textarea::CursorMove;

use super::Asked;
use super::saving::Save;
use crate::action::graph_editor::GraphEditorAction;
use crate::state::dialog;
use crate::state::editor::lines_editor;
use crate::state::form::{Answers, Field, Form, Value};
use crate::state::graph_editor::{Direction, Intent, Task, forms, node_form, wiring};
use crate::update::{Purpose, Step};

const TOML: &str = "TOML";

fn form(now: &Revision, title: &str, verb: &'static str, task: Task, fields: Vec<Field>) -> Form {
    let intent = Intent::Edit { graph: now.graph_id.clone(), revision: now.revision.clone(), task };
    Form::new(title, verb, dialog::Intent::GraphEditor(intent), fields)
}

fn toml_form(now: &Revision) -> Form {
    let field = Field::lines(TOML, &now.toml, ".toml");
    form(now, &format!("Edit {}", now.document.name), "save", Task::Toml, vec![field])
}

impl Step<'_> {
    pub(super) fn open_editor_form(&mut self, id: &str, action: GraphEditorAction) {
        let Some(view) = self.state.graph_editor_views.get(id) else { return };
        let Some(now) = &view.now else { return };
        let opened = match (action, view.node()) {
            (GraphEditorAction::Toml, _) => return self.open_in_editor(toml_form(now)),
            (GraphEditorAction::Settings, _) => form(
                now,
                "Graph settings",
                "save",
                Task::Settings,
                forms::settings_fields(&now.document),
            )
            .noting(
                "A parked spec keeps its work while the rest go on. New nodes get an error \
                     edge to the infra node. Triggers and hooks are in the TOML.",
            ),
            (GraphEditorAction::Add, node) => {
                let name = node.map(|node| node.name.clone());
                let title =
                    name.as_ref().map_or("New node".into(), |it| format!("New node beside {it}"));
                form(now, &title, "go on", Task::ChooseKind(name), forms::kind_fields(node))
            }
            (_, None) => return,
            (GraphEditorAction::Members, Some(node)) => {
                let (title, task) =
                    (format!("Members of {}", node.name), Task::Members(node.id.clone()));
                form(now, &title, "save", task, node_form::member_fields(node))
                    .noting("Empty an agent to remove that member. Fill in the last to add one.")
            }
            (GraphEditorAction::Rename, Some(node)) => {
                let fields = vec![node_form::name_field(node)];
                form(
                    now,
                    &format!("Rename {}", node.name),
                    "rename",
                    Task::Change(node.id.clone()),
                    fields,
                )
                .noting("Its edges, its runs and the prompts that read its output follow.")
            }
            (_, Some(node)) => {
                let fields = node_form::fields(node, &self.state.agent_advice());
                let title = format!("Edit the {} {}", node.kind, node.name);
                form(now, &title, "save", Task::Change(node.id.clone()), fields)
            }
        };
        self.open_form(opened);
    }

    /// With the text that was refused, and the cursor on its first fault.
    pub(super) fn reopen_toml(
        &mut self,
        before: &Revision,
        text: &str,
        line: usize,
        message: String,
    ) {
        let mut form = toml_form(before);
        if let Some(Value::Lines { editor, .. }) = form.active() {
            *editor = lines_editor(text.trim_end());
            // By way of the comment under it, so that both come into view.
            editor.move_cursor(CursorMove::Jump(u16::try_from(line).unwrap_or(u16::MAX), 0));
        }
        form.error = Some(format!("Nothing was saved: {message}"));
        self.open_form(form);
    }

    /// A form was submitted, or a confirmation given.
    pub(in crate::update) fn carry_out_in_graph_editor(
        &mut self,
        intent: Intent,
        answers: &Answers,
    ) -> Result<(), String> {
        let Intent::Edit { graph, revision, task } = intent else {
            self.make_graph(answers);
            return Ok(());
        };
        let view = self.editor(&graph);
        let before = view.now.clone().ok_or("The graph is gone.")?;
        let is_blind = before.revision != revision && !matches!(task, Task::ChooseKind(_));
        if is_blind
            && view.warned_of.replace(before.revision.clone()).as_ref() != Some(&before.revision)
        {
            let outcome = match task {
                Task::Toml => "replace their version with yours; undo brings theirs back",
                _ => "put what you changed on top of their version",
            };
            return Err(format!(
                "Someone else has changed this graph, so nothing was saved. Save again to {outcome}."
            ));
        }
        let mut document = before.document.clone();
        let (deed, cursor) = match &task {
            Task::ChooseKind(beside) => {
                self.open_new_node(&before, beside.clone(), answers);
                return Ok(());
            }
            Task::Add(node, beside) => {
                let mut node = NodeDocument { name: String::new(), ..node.clone() };
                node_form::apply(&mut node, &mut document, answers)?;
                let name = node.name.clone();
                wiring::add(&mut document, node, beside.as_ref());
                (format!("added `{name}`"), Some(name))
            }
            Task::Change(id) | Task::Members(id) => {
                let index = document.nodes.iter().position(|node| node.id == *id);
                let index = index.ok_or("Someone else has deleted this node.")?;
                let mut node = document.nodes[index].clone();
                match task {
                    Task::Members(_) => node_form::apply_members(&mut node, answers)?,
                    _ => node_form::apply(&mut node, &mut document, answers)?,
                }
                let old = std::mem::replace(&mut document.nodes[index], node).name;
                match &document.nodes[index].name {
                    new if *new == old => (format!("changed `{old}`"), None),
                    new => (format!("renamed `{old}` to `{new}`"), None),
                }
            }
            Task::Settings => {
                forms::apply_settings(&mut document, answers);
                ("changed the settings".into(), None)
            }
            Task::Toml => ("edited the TOML".into(), None),
        };
        let save = Save { before, direction: Direction::New, deed, cursor };
        match task {
            Task::Toml => self.save(save, None, Some(answers.text(TOML).into())),
            _ => self.save(save, Some(document), None),
        }
        Ok(())
    }

    fn open_new_node(&mut self, now: &Revision, beside: Option<String>, answers: &Answers) {
        let (kind, place) = forms::chosen_kind(answers);
        let usual = self.state.usual_agent(&now.document);
        let node = node_form::blank(kind, free_name(&now.document, kind), &usual);
        let fields = node_form::fields(&node, &self.state.agent_advice());
        self.open_form(form(
            now,
            &format!("New {kind}"),
            "add",
            Task::Add(node, place.zip(beside)),
            fields,
        ));
    }

    fn make_graph(&mut self, answers: &Answers) {
        let (template, workdir) =
            (answers.text(forms::TEMPLATE), self.state.typed_path(answers.text("Folder")));
        let name = answers.given("Name").unwrap_or(template.into());
        if template == forms::EMPTY {
            let parks = ("on_spec_failure".into(), OnSpecFailure::Park.as_str().into());
            let request = CreateGraph { name, workdir, settings: [parks].into_iter().collect() };
            return self.ask(&request, Purpose::GraphEditor(Asked::MadeEmpty));
        }
        let request = NewGraph {
            name,
            workdir,
            template: Some(template.into()),
            agent: answers.given("Agents"),
            reviewer: answers.given("Reviewer"),
            check: answers.given("Check"),
            ..NewGraph::default()
        };
        self.ask(&request, Purpose::GraphEditor(Asked::MadeFromTemplate));
    }
}

fn free_name(document: &GraphDocument, kind: NodeKind) -> String {
    let mut names = [kind.to_string()].into_iter().chain((2..).map(|it| format!("{kind}-{it}")));
    names.find(|name| document.nodes.iter().all(|node| node.name != *name)).unwrap_or_default()
}
