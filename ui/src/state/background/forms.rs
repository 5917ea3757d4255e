//! The form that makes or changes a background agent, and the request that it makes.

use canopy_protocol::background::{
    BackgroundAgent, DEFAULT_TIMEOUT_MINUTES, Delivery, Timing, UpdateAgent, Watching, Work,
};
use canopy_protocol::session::{Catalog, SessionKind};

use crate::state::State;
use crate::state::dialog::{self, Confirm};
use crate::state::form::{Answers, Field, Form};
use crate::state::launch::{NO_HEADLESS_AGENT, noting_untested};
use crate::theme::Role;

/// Each with what the field `When` then takes.
const TRIGGERS: [(&str, &str); 3] = [
    ("schedule", "When: minute, hour, day, month and weekday, as in 0 9 * * 1-5, or @daily."),
    ("once", "When: a time, as in 14:30, tomorrow 9am or in 2h."),
    ("files", "When: a file or folder to watch. Changes during a run fire nothing."),
];
const PROMPT_HINT: &str = "What to do each time. It may hold {{TIMESTAMP}}, {{FILE_PATH}}, \
                           {{EVENT_TYPE}}, {{LOG_PATH}} and {{TASK_ID}}.";
/// Before a session's name among the agents to choose from.
const TO_SESSION: &str = "→ ";

#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    /// With no id, a new one.
    Save(Option<String>),
    Delete(String),
}

impl State {
    pub fn background_form(&self, catalog: &Catalog, agent: Option<&BackgroundAgent>) -> Form {
        let orders = agent.map(|agent| agent.orders.clone()).unwrap_or_default();
        let [schedule, once, files] = TRIGGERS.map(|(name, _)| name);
        let (trigger, when) = match (orders.at, &orders.watch) {
            (Some(at), _) => (once, self.zone.to_datetime(at).strftime("%F %R").to_string()),
            (_, Some(watch)) => (files, watch.path.clone()),
            _ => (schedule, orders.schedule.unwrap_or_default()),
        };
        let mut clis = Vec::from_iter(catalog.headless().map(|entry| entry.cli.clone()));
        clis.extend(orders.platform.clone().filter(|platform| !clis.contains(platform)));
        let live = self
            .sessions
            .iter()
            .filter(|it| it.kind == SessionKind::Agent && it.exit_code.is_none());
        let mut sessions = Vec::from_iter(live.map(|session| session.name.clone()));
        sessions.extend(orders.session.clone().filter(|session| !sessions.contains(session)));
        let workers =
            clis.iter().cloned().chain(sessions.iter().map(|name| format!("{TO_SESSION}{name}")));
        let worker = orders.session.map(|name| format!("{TO_SESSION}{name}")).or(orders.platform);
        let timeout = agent.map(|_| orders.timeout_minutes.to_string());
        let triggers = Field::choice("Trigger", TRIGGERS.map(|(name, _)| name), trigger);
        let workers = Field::choice("Agent", workers, &worker.unwrap_or_default());
        let fields = vec![
            Field::text("Name", agent.map_or("", |it| &it.name)).required("Give it a name."),
            Field::lines("Prompt", &orders.prompt, ".md")
                .placeholder(PROMPT_HINT)
                .required("Write what it is to do."),
            TRIGGERS
                .iter()
                .fold(triggers, |field, (name, hint)| field.note(name, Role::Muted, hint)),
            Field::text("When", &when)
                .placeholder("a cron line, a time or a path, as its trigger needs")
                .required("Say when it runs."),
            Field::switch("Subfolders", orders.watch.is_some_and(|it| it.recursive))
                .only_if("Trigger", [files]),
            noting_untested(workers, catalog).required(NO_HEADLESS_AGENT),
            Field::model("Model", &orders.model.unwrap_or_default(), "Agent")
                .only_if("Agent", &clis),
            Field::text("Folder", &self.short_path(agent.map_or(self.workdir(), |it| &it.workdir))),
            Field::text("Timeout", &timeout.unwrap_or_default())
                .placeholder(&format!("{DEFAULT_TIMEOUT_MINUTES} minutes"))
                .only_if("Agent", &clis),
        ];
        let intent = dialog::Intent::Background(Intent::Save(agent.map(|it| it.id.clone())));
        let title = agent.map_or("New background agent".into(), |it| format!("Edit {}", it.name));
        Form::new(&title, "save", intent, fields)
    }

    /// For an agent that exists, a trigger that was not touched is left out, since its time may
    /// have passed.
    pub fn background_request(
        &self,
        id: Option<String>,
        answers: &Answers,
    ) -> Result<UpdateAgent, String> {
        let [schedule, once, files] = TRIGGERS.map(|(name, _)| name);
        let is_touched = ["Trigger", "When"].iter().any(|label| answers.changed(label).is_some());
        let when =
            |kind| answers.given("When").filter(|_| is_touched && answers.text("Trigger") == kind);
        let worker = answers.text("Agent");
        let session = worker.strip_prefix(TO_SESSION);
        let is_headless = session.is_none();
        let work = Work {
            delivery: Some(if is_headless { Delivery::Headless } else { Delivery::SendToSession }),
            session: session
                .filter(|_| id.is_none() || answers.changed("Agent").is_some())
                .map(String::from),
            platform: is_headless.then(|| worker.into()),
            model: is_headless.then(|| answers.text("Model").into()),
            workdir: Some(self.typed_path(answers.text("Folder"))),
            timeout_minutes: answers.parsed("Timeout", "a number of minutes")?,
            yolo: None,
        };
        let recursive = answers.given("Subfolders").map(|_| answers.is_on("Subfolders"));
        Ok(UpdateAgent {
            id: id.unwrap_or_default(),
            name: answers.given("Name"),
            prompt: answers.given("Prompt"),
            path: when(files),
            timing: Timing { schedule: when(schedule), at: when(once) },
            watching: Watching { recursive, ..Watching::default() },
            work,
        })
    }
}

pub fn delete(agent: &BackgroundAgent) -> Confirm {
    let consequence = "Its prompt and its history go, and a run that has begun is ended. \
                       The files that it wrote stay.";
    Confirm {
        title: format!("Delete {}?", agent.name),
        consequence: consequence.into(),
        verb: "delete",
        intent: dialog::Intent::Background(Intent::Delete(agent.id.clone())),
    }
}
