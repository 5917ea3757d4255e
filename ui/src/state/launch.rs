//! The forms that start a session and run a backlog, and the requests that they make.

use canopy_protocol::editing::Template;
use canopy_protocol::graph::{MAX_LANES, TypedBudget};
use canopy_protocol::layout::{Side, View};
use canopy_protocol::preflight::agent_label;
use canopy_protocol::run::RunBacklog;
use canopy_protocol::session::{Catalog, SessionKind, Spawn};

use super::dialog::Intent;
use super::form::{Answers, Field, Form};
use super::{START_CHOICES, State};
use crate::action::Action;
use crate::theme::Role;

pub const NO_HEADLESS_AGENT: &str =
    "No agent CLI that can work unattended is installed; install one first.";
pub const LANES: &str = "Lanes";
pub const BUDGET: [&str; 3] = ["Max cost", "Max tokens", "Until"];
pub const WORKTREE: &str = "Worktree";
const PLACE: &str = "Open";
const PLACES: [(&str, Option<Side>); 3] =
    [("in a tab", None), ("to the right", Some(Side::Right)), ("below", Some(Side::Below))];
const SHELL: &str = "shell";
const AUTO: &str = "auto";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Launch {
    Session,
    Backlog,
}

impl State {
    pub fn launch_form(&self, launch: Launch, catalog: &Catalog) -> Form {
        let folder = Field::text("Folder", &self.short_path(self.workdir()))
            .placeholder("where Canopy was started");
        match launch {
            Launch::Session => session_form(catalog, folder, self.place_field())
                .beside(self.background_form(catalog, None), ["Session", "Background"]),
            Launch::Backlog => backlog_form(catalog, &self.templates, folder),
        }
    }

    /// With no agent installed, the start screen opens on the demo, which needs none.
    pub fn put_catalog(&mut self, catalog: Catalog) {
        if self.catalog.is_none() && catalog.clis.is_empty() && self.start_cursor == 0 {
            self.start_cursor = START_CHOICES.iter().take_while(|it| **it != Action::Demo).count();
        }
        self.catalog = Some(catalog);
    }

    /// With the sides that the focused pane has room on. An empty pane is simply filled.
    fn place_field(&self) -> Option<Field> {
        let has_room = |side: Option<Side>| side.is_none_or(|side| self.can_split(side));
        let places = Vec::from_iter(PLACES.iter().filter(|it| has_room(it.1)).map(|it| it.0));
        (places.len() > 1 && *self.focused_view() != View::Empty)
            .then(|| Field::choice(PLACE, places, ""))
    }

    /// What was typed for a file or folder, as an absolute path.
    pub fn typed_path(&self, typed: &str) -> String {
        let workdir = &self.options.workdir;
        match (typed.strip_prefix('~'), &self.options.home) {
            _ if typed.is_empty() => workdir.clone(),
            (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => {
                format!("{home}{rest}")
            }
            _ => std::path::Path::new(workdir).join(typed).to_string_lossy().into_owned(),
        }
    }

    pub fn spawn_request(&self, answers: &Answers) -> Spawn {
        let cli = answers.given("Agent").filter(|cli| cli != SHELL);
        Spawn {
            kind: if cli.is_some() { SessionKind::Agent } else { SessionKind::Terminal },
            workdir: self.typed_path(answers.text("Folder")),
            cli,
            model: answers.given("Model"),
            name: answers.given("Name"),
            yolo: answers.given("Approvals").map(|approvals| approvals == "off"),
            worktree: answers.is_on(WORKTREE),
            ..Spawn::default()
        }
    }

    pub fn run_request(&self, answers: &Answers) -> Result<RunBacklog, String> {
        Ok(RunBacklog {
            workdir: self.typed_path(answers.text("Folder")),
            tasks: vec![answers.text("Tasks").into()],
            agent: agent(answers, "Agent", "Model"),
            reviewer: agent(answers, "Reviewer", "Its model"),
            check: answers.given("Check"),
            template: answers.changed("Template"),
            in_place: !answers.is_on(WORKTREE),
            lanes: lanes(answers)?,
            budget: budget(answers),
            ..RunBacklog::default()
        })
    }
}

/// It starts on the default, and describes any other that is chosen.
pub fn template_field(templates: &[Template]) -> Field {
    let usable = || templates.iter().filter(|template| template.takes_tasks);
    let field = Field::choice("Template", usable().map(|template| &template.name), "");
    usable().skip(1).fold(field, |field, it| field.note(&it.name, Role::Muted, &it.description))
}

/// How many specs a launch runs at once, and when it stops starting them.
pub fn course_fields() -> impl Iterator<Item = Field> {
    [lanes_field("")].into_iter().chain(budget_fields(["", "", ""]))
}

pub fn lanes_field(lanes: &str) -> Field {
    Field::text(LANES, lanes).placeholder("1; more run that many specs at once")
}

/// In the order of `BUDGET`.
pub fn budget_fields([cost, tokens, until]: [&str; 3]) -> [Field; 3] {
    [
        Field::text(BUDGET[0], cost).placeholder("no limit; as in $5"),
        Field::text(BUDGET[1], tokens).placeholder("no limit; as in 2M"),
        Field::text(BUDGET[2], until).placeholder("no deadline; as in 7am or 3h"),
    ]
}

pub fn lanes(answers: &Answers) -> Result<Option<u32>, String> {
    answers.parsed(LANES, &format!("a whole number from 1 to {MAX_LANES}"))
}

/// Of the focused pane, for a new session that is to have no tab of its own.
pub fn side(answers: &Answers) -> Option<Side> {
    PLACES.iter().find(|(words, _)| *words == answers.text(PLACE))?.1
}

pub fn budget(answers: &Answers) -> TypedBudget {
    let [max_cost, max_tokens, until] = BUDGET.map(|label| answers.given(label));
    TypedBudget { max_cost, max_tokens, until }
}

/// `cli/model`, from the fields with these labels.
pub fn agent(answers: &Answers, cli: &str, model: &str) -> Option<String> {
    let cli = answers.given(cli).filter(|choice| choice != AUTO)?;
    Some(agent_label(&cli, answers.given(model).as_deref()))
}

/// Has a choice of agents say so of one whose profile was never run.
pub fn noting_untested(choice: Field, catalog: &Catalog) -> Field {
    catalog.clis.iter().filter(|entry| entry.untested).fold(choice, |choice, entry| {
        let text =
            format!("Canopy's profile for {} is untested, so its flags may be wrong.", entry.label);
        choice.note(&entry.cli, Role::Attention, &text)
    })
}

fn clis(catalog: &Catalog) -> impl Iterator<Item = &str> {
    catalog.clis.iter().map(|entry| entry.cli.as_str())
}

fn session_form(catalog: &Catalog, folder: Field, place: Option<Field>) -> Form {
    let unaskable = catalog.clis.iter().filter(|entry| entry.yolo).map(|entry| &entry.cli);
    let own_branch = "It gets a branch and a folder of its own. Your checkout is left alone.";
    let mut agent = Field::choice("Agent", clis(catalog).chain([SHELL]), "");
    if catalog.clis.is_empty() {
        agent = agent.note(SHELL, Role::Attention, "No agent CLI was found; install one first.");
    }
    let mut fields = vec![
        noting_untested(agent, catalog),
        folder,
        Field::text("Name", "").placeholder("picked for you"),
        Field::model("Model", "", "Agent").only_if("Agent", clis(catalog)),
        Field::choice("Approvals", ["default", "off"], "").only_if("Agent", unaskable).note(
            "off",
            Role::Attention,
            "The agent will run any command without asking you.",
        ),
        Field::switch(WORKTREE, false).note("yes", Role::Muted, own_branch),
    ];
    fields.extend(place);
    Form::new("New agent", "start", Intent::Launch(Launch::Session), fields)
        .noting("It keeps running when you detach or close the terminal.")
}

fn backlog_form(catalog: &Catalog, templates: &[Template], folder: Field) -> Form {
    let headless = || catalog.headless().map(|entry| entry.cli.as_str());
    let agents = || [AUTO].into_iter().chain(headless());
    let in_place = "Agents will edit files and run commands in your checkout, and commit there.";
    let mut agent = Field::choice("Agent", agents(), AUTO);
    if headless().next().is_none() {
        agent = agent.note(AUTO, Role::Attention, NO_HEADLESS_AGENT);
    }
    let mut fields = vec![
        Field::text("Tasks", "")
            .placeholder("a folder, a .md file, or a task in words")
            .required("Name a folder of Markdown tasks, or type a task."),
        folder,
        noting_untested(agent, catalog),
        Field::model("Model", "", "Agent").only_if("Agent", headless()),
        noting_untested(Field::choice("Reviewer", agents(), AUTO), catalog),
        Field::model("Its model", "", "Reviewer").only_if("Reviewer", headless()),
        Field::text("Check", "").placeholder("the project's test command"),
        Field::switch(WORKTREE, true).note("no", Role::Attention, in_place),
        template_field(templates),
    ];
    fields.extend(course_fields());
    Form::new("Run a backlog", "run", Intent::Launch(Launch::Backlog), fields).noting(
        "Agents will edit files and run commands in a new worktree. Your checkout is left alone.",
    )
}
