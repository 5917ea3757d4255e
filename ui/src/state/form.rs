//! The dialogs that ask for a few values.

use canopy_protocol::run::RunBacklog;
use canopy_protocol::session::{Catalog, CatalogCli, SessionKind, Spawn};

use super::editor::{Editor, line_editor};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FormKind {
    NewSession,
    RunBacklog,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Name {
    Agent,
    Reviewer,
    Folder,
    Session,
    Model,
    Approvals,
    Worktree,
    Tasks,
    Check,
}

#[derive(Debug)]
pub enum Value {
    Text { editor: Editor, placeholder: &'static str },
    Choice { options: Vec<String>, chosen: usize },
}

#[derive(Debug)]
pub struct Field {
    pub name: Name,
    pub value: Value,
}

#[derive(Debug)]
pub struct Form {
    pub kind: FormKind,
    clis: Vec<CatalogCli>,
    pub fields: Vec<Field>,
    /// A place in `fields`.
    pub cursor: usize,
    /// It was sent, and the daemon has not answered.
    pub busy: bool,
    pub error: Option<String>,
}

impl Name {
    pub fn label(self) -> &'static str {
        match self {
            Self::Agent => "Agent",
            Self::Reviewer => "Reviewer",
            Self::Folder => "Folder",
            Self::Session => "Name",
            Self::Model => "Model",
            Self::Approvals => "Approvals",
            Self::Worktree => "Worktree",
            Self::Tasks => "Tasks",
            Self::Check => "Check",
        }
    }

    fn text(self, text: &str, placeholder: &'static str) -> Field {
        Field { name: self, value: Value::Text { editor: line_editor(text), placeholder } }
    }

    fn choice<'a>(self, options: impl IntoIterator<Item = &'a str>) -> Field {
        let options = options.into_iter().map(str::to_owned).collect();
        Field { name: self, value: Value::Choice { options, chosen: 0 } }
    }
}

impl Form {
    pub fn new(kind: FormKind, catalog: &Catalog, folder: &str) -> Self {
        let clis = || catalog.clis.iter().map(|entry| entry.cli.as_str());
        let folder = Name::Folder.text(folder, "where Canopy was started");
        let fields = match kind {
            FormKind::NewSession => vec![
                Name::Agent.choice(clis().chain(["shell"])),
                folder,
                Name::Session.text("", "picked for you"),
                Name::Model.text("", "the agent's default"),
                Name::Approvals.choice(["default", "off"]),
                Name::Worktree.choice(["no", "yes"]),
            ],
            FormKind::RunBacklog => vec![
                Name::Tasks.text("", "a folder, a .md file, or a task in words"),
                folder,
                Name::Agent.choice(["auto"].into_iter().chain(clis())),
                Name::Reviewer.choice(["auto"].into_iter().chain(clis())),
                Name::Check.text("", "the project's test command"),
            ],
        };
        Self { kind, clis: catalog.clis.clone(), fields, cursor: 0, busy: false, error: None }
    }

    /// Whether the field means anything for what is chosen.
    pub fn applies(&self, name: Name) -> bool {
        match name {
            Name::Model => self.cli(Name::Agent).is_some(),
            Name::Approvals => self.cli(Name::Agent).is_some_and(|cli| cli.yolo),
            _ => true,
        }
    }

    pub fn move_cursor(&mut self, forward: bool) {
        let count = self.fields.len();
        let step = if forward { 1 } else { count - 1 };
        let mut places = (1..=count).map(|moves| (self.cursor + moves * step) % count);
        self.cursor = places.find(|&at| self.applies(self.fields[at].name)).unwrap_or(self.cursor);
    }

    pub fn approvals_off(&self) -> bool {
        self.applies(Name::Approvals) && self.chosen(Name::Approvals) == Some(1)
    }

    pub fn in_worktree(&self) -> bool {
        self.chosen(Name::Worktree) == Some(1)
    }

    fn value(&self, name: Name) -> Option<&Value> {
        self.fields.iter().find(|field| field.name == name).map(|field| &field.value)
    }

    fn chosen(&self, name: Name) -> Option<usize> {
        let Value::Choice { chosen, .. } = self.value(name)? else { return None };
        Some(*chosen)
    }

    fn cli(&self, name: Name) -> Option<&CatalogCli> {
        let before_clis = usize::from(self.kind == FormKind::RunBacklog);
        self.clis.get(self.chosen(name)?.checked_sub(before_clis)?)
    }

    fn text(&self, name: Name) -> Option<String> {
        let Value::Text { editor, .. } = self.value(name)? else { return None };
        Some(editor.lines().concat().trim().to_owned())
            .filter(|text| !text.is_empty() && self.applies(name))
    }

    /// The folder as an absolute path.
    fn folder(&self, workdir: &str, home: Option<&str>) -> String {
        let Some(typed) = self.text(Name::Folder) else { return workdir.to_owned() };
        match (typed.strip_prefix('~'), home) {
            (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => {
                format!("{home}{rest}")
            }
            _ => std::path::Path::new(workdir).join(typed).to_string_lossy().into_owned(),
        }
    }

    pub fn spawn(&self, workdir: &str, home: Option<&str>) -> Spawn {
        let cli = self.cli(Name::Agent).map(|entry| entry.cli.clone());
        Spawn {
            kind: if cli.is_some() { SessionKind::Agent } else { SessionKind::Terminal },
            workdir: self.folder(workdir, home),
            cli,
            model: self.text(Name::Model),
            name: self.text(Name::Session),
            yolo: self.applies(Name::Approvals).then(|| self.approvals_off()),
            worktree: self.in_worktree(),
            ..Spawn::default()
        }
    }

    pub fn run(&self, workdir: &str, home: Option<&str>) -> Result<RunBacklog, &'static str> {
        let tasks =
            self.text(Name::Tasks).ok_or("Name a folder of Markdown tasks, or type a task.")?;
        Ok(RunBacklog {
            workdir: self.folder(workdir, home),
            tasks: vec![tasks],
            agent: self.cli(Name::Agent).map(|entry| entry.cli.clone()),
            reviewer: self.cli(Name::Reviewer).map(|entry| entry.cli.clone()),
            check: self.text(Name::Check),
            ..RunBacklog::default()
        })
    }
}
