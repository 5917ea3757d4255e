//! The backlog's forms and confirmations.

use canopy_protocol::backlog::{List, Listed, SpecDetail, SpecLink};
use canopy_protocol::graph::{GraphStatus, SpecStatus};
use canopy_protocol::session::Catalog;

use super::{BacklogView, body, title};
use crate::state::dialog::{self, Confirm};
use crate::state::form::{Field, Form};
use crate::state::{State, launch};
use crate::text::counted;

pub const NEW_GRAPH: &str = "a new one";
const BODY_HINT: &str = "What is to be done, and how to tell that it is. Markdown.";
const AFTER_HINT: &str = "codes or titles, with commas between";
const GROUP_HINT: &str = "none";

/// What a form or a confirmation is for. It names its spec, since the cursor may move meanwhile.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    Create {
        queue: Option<String>,
        workdir: String,
    },
    /// With `headed`, the spec's text repeats its title as a heading, as one from a file does.
    Edit {
        spec: String,
        title: String,
        headed: bool,
    },
    Import {
        queue: Option<String>,
    },
    Delete {
        spec: String,
    },
    Group {
        queue: String,
        spec: String,
    },
    After {
        spec: String,
    },
    Enqueue {
        spec: String,
        queues: Options,
    },
    Reopen {
        spec: String,
    },
    Abandon {
        graph: String,
        spec: String,
    },
    Run {
        queue: String,
        name: String,
        workdir: String,
        graphs: Options,
    },
    NewQueue,
    DeleteQueue {
        queue: String,
    },
}

/// The ids behind the options of a choice, whose names may repeat.
#[derive(Debug, Clone, PartialEq)]
pub struct Options(Vec<(String, String)>);

impl Options {
    fn new<'a>(named: impl Iterator<Item = (&'a String, &'a String)>) -> Self {
        let mut options: Vec<(String, String)> = Vec::new();
        for (name, id) in named {
            let taken = name == NEW_GRAPH || options.iter().any(|(known, _)| known == name);
            options
                .push((if taken { format!("{name} {id:.8}") } else { name.clone() }, id.clone()));
        }
        Self(options)
    }

    fn labels(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(label, _)| label.as_str())
    }

    pub fn id(&self, label: &str) -> Option<String> {
        self.0.iter().find(|(known, _)| known == label).map(|(_, id)| id.clone())
    }
}

fn form(title: &str, verb: &'static str, intent: Intent, fields: Vec<Field>) -> Form {
    Form::new(title, verb, dialog::Intent::Backlog(intent), fields)
}

fn confirm(title: String, consequence: String, verb: &'static str, intent: Intent) -> Confirm {
    Confirm { title, consequence, verb, intent: dialog::Intent::Backlog(intent) }
}

/// An editor gets one text, whose first line is the title.
fn text_fields(title: &str, body: &str, outside: bool) -> Vec<Field> {
    if outside {
        let text = format!("# {title}\n\n{body}");
        return vec![Field::lines("Spec", &text, ".md").placeholder("A title, then the text.")];
    }
    vec![
        Field::text("Title", title)
            .placeholder("as in fix(ui): wrap long rows")
            .required("Give the spec a title."),
        Field::lines("Text", body, ".md").placeholder(BODY_HINT).expected(),
    ]
}

/// The title and the body of what was written in an editor. A title alone is its own body.
pub fn split_text(text: &str) -> Result<(String, String), String> {
    let text = text.trim_start();
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let title = first.strip_prefix("# ").unwrap_or(first).trim();
    if matches!(title, "" | "#") {
        return Err("Give the spec a title on its first line.".into());
    }
    let body = Some(rest.trim_start_matches('\n')).filter(|body| !body.trim().is_empty());
    Ok((title.into(), body.unwrap_or(title).into()))
}

pub fn edit(detail: &SpecDetail, outside: bool) -> Form {
    let spec = &detail.spec;
    let typed = detail.commit_message.as_ref().unwrap_or(&spec.name);
    let headed = body(detail) != detail.description;
    let intent = Intent::Edit { spec: spec.id.clone(), title: typed.clone(), headed };
    let fields = text_fields(typed, body(detail), outside);
    let note = match spec.status {
        SpecStatus::Running => "An agent that has begun has read the old text.",
        _ => "",
    };
    form(&format!("Edit {}", title(spec)), "save", intent, fields).noting(note)
}

pub fn group(queue: &str, row: &Listed) -> Form {
    let intent = Intent::Group { queue: queue.into(), spec: row.spec.id.clone() };
    let field = Field::text("Group", row.group.as_deref().unwrap_or_default());
    form(&title(&row.spec), "save", intent, vec![field.placeholder(GROUP_HINT)])
        .noting("Specs of one group run in a row and share the agent's conversation.")
}

pub fn after(row: &Listed) -> Form {
    let word = |link: &SpecLink| match &link.code {
        Some(code) => code.clone(),
        None if link.name.contains(',') => format!("{:.8}", link.id),
        None => link.name.clone(),
    };
    let earlier = row.spec.after.iter().map(word).collect::<Vec<_>>().join(", ");
    let field = Field::text("After", &earlier).placeholder(AFTER_HINT);
    form(&title(&row.spec), "save", Intent::After { spec: row.spec.id.clone() }, vec![field])
        .noting("It waits until each of these is completed or skipped.")
}

pub fn enqueue(view: &BacklogView, row: &Listed) -> Form {
    let others = view.lists().iter().map(|list| &list.queue);
    let others = others.filter(|queue| view.list().is_none_or(|here| here.queue.id != queue.id));
    let queues = Options::new(others.map(|queue| (&queue.name, &queue.id)));
    let fields = vec![
        Field::choice("Queue", queues.labels(), ""),
        Field::text("Group", "").placeholder(GROUP_HINT),
    ];
    form(&title(&row.spec), "add", Intent::Enqueue { spec: row.spec.id.clone(), queues }, fields)
        .noting("It goes to the end of the queue, or behind its group.")
}

pub fn retry(graph: &str, row: &Listed) -> Form {
    crate::state::graph::forms::retry(graph, &row.spec.id, &title(&row.spec), None)
}

pub fn new_queue() -> Form {
    let name = Field::text("Name", "").required("Give the queue a name.");
    form("New queue", "create", Intent::NewQueue, vec![name])
        .noting("A queue is specs in order, and any graph can run it.")
}

pub fn delete(row: &Listed) -> Confirm {
    let lost = "Its text and notes are lost, and it leaves every queue. Commits made for it stay.";
    let intent = Intent::Delete { spec: row.spec.id.clone() };
    confirm(format!("Delete {}?", title(&row.spec)), lost.into(), "delete", intent)
}

pub fn reopen(row: &Listed) -> Confirm {
    let text = "It is completed, and a graph will do it again. Its commit stays.";
    let intent = Intent::Reopen { spec: row.spec.id.clone() };
    confirm(format!("Reopen {}?", title(&row.spec)), text.into(), "reopen", intent)
}

pub fn abandon(graph: &str, row: &Listed) -> Confirm {
    let text = "A graph is in the middle of it. It leaves the spec and goes on with the next, \
                so a graph that has stopped starts again.";
    let intent = Intent::Abandon { graph: graph.into(), spec: row.spec.id.clone() };
    confirm(format!("Skip {}?", title(&row.spec)), text.into(), "skip", intent)
}

pub fn delete_queue(List { queue, .. }: &List) -> Confirm {
    let specs = counted(queue.total as usize, "spec");
    let text = format!("The order and groups of its {specs} are lost. No spec is deleted.");
    let intent = Intent::DeleteQueue { queue: queue.id.clone() };
    confirm(format!("Delete the queue {}?", queue.name), text, "delete", intent)
}

impl State {
    /// The project that the view's specs are for.
    fn backlog_folder(&self, view: &BacklogView) -> String {
        let of_graph = self.graph_of_queue(view).map(|graph| graph.workdir.clone());
        let of_spec = || view.list().and(view.selected())?.spec.workdir.clone();
        of_graph.or_else(of_spec).unwrap_or_else(|| self.options.workdir.clone())
    }

    pub fn new_spec_form(&self, view: &BacklogView, outside: bool) -> Form {
        let queue = view.list().map(|list| &list.queue);
        let mut fields = text_fields("", "", outside);
        fields.push(Field::text("After", "").placeholder(AFTER_HINT));
        fields.extend(queue.map(|_| Field::text("Group", "").placeholder(GROUP_HINT)));
        let note = queue.map_or("It runs once it is in a queue.".into(), |queue| {
            format!("It goes to the end of {}, or behind its group.", queue.name)
        });
        let (queue, workdir) = (queue.map(|queue| queue.id.clone()), self.backlog_folder(view));
        form("New spec", "add", Intent::Create { queue, workdir }, fields).noting(&note)
    }

    pub fn import_form(&self, view: &BacklogView) -> Form {
        let queue = view.list().map(|list| list.queue.id.clone());
        let mut fields = vec![
            Field::text("From", "")
                .placeholder("a folder, a checklist, or issues as JSON")
                .required("Name a file or a folder."),
            Field::text("Project", &self.short_path(&self.backlog_folder(view))),
        ];
        fields.extend(queue.is_none().then(|| Field::text("Queue", "").placeholder("none")));
        form("Import specs", "import", Intent::Import { queue }, fields)
            .noting("Importing a file again updates its specs, and makes no second ones.")
    }

    pub fn run_queue_form(&self, view: &BacklogView, list: &List) -> Form {
        let workdir = self.backlog_folder(view);
        let mut idle: Vec<_> = self.graphs.iter().collect();
        idle.retain(|graph| graph.status != GraphStatus::Running && graph.workdir == workdir);
        idle.sort_by_key(|graph| Some(&graph.id) != list.graph_id.as_ref());
        let graphs = Options::new(idle.iter().map(|graph| (&graph.name, &graph.id)));
        let clis = self.catalog.iter().flat_map(Catalog::headless).map(|entry| &entry.cli);
        let mut fields = vec![
            Field::choice("Graph", graphs.labels().chain([NEW_GRAPH]), ""),
            Field::choice("Agent", clis, "")
                .only_if("Graph", [NEW_GRAPH])
                .required(launch::NO_HEADLESS_AGENT),
            Field::model("Model", "", "Agent").only_if("Graph", [NEW_GRAPH]),
            Field::text("Check", "")
                .placeholder("the project's test command")
                .only_if("Graph", [NEW_GRAPH]),
            launch::template_field(&self.templates).only_if("Graph", [NEW_GRAPH]),
            Field::switch("Worktree", list.graph_id.is_none()),
        ];
        fields.extend(launch::course_fields());
        let left = counted(list.queue.total.saturating_sub(list.queue.done) as usize, "spec");
        let note = format!(
            "Agents will edit files and run commands for {left}. Without a new worktree, the graph \
             works where it did before, or in {}.",
            self.short_path(&workdir)
        );
        let (queue, name) = (list.queue.id.clone(), list.queue.name.clone());
        form(&format!("Run {name}"), "run", Intent::Run { queue, name, workdir, graphs }, fields)
            .noting(&note)
    }
}
