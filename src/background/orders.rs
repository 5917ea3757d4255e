//! From what a request gives to a sound background agent, and from that to its graph.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use canopy_protocol::agent::PromptSession;
use canopy_protocol::background::{
    DEFAULT_TIMEOUT_MINUTES, Delivery, Orders, Timing, UpdateAgent, Watch, Watching, Work,
};
use canopy_protocol::graph::{GraphDocument, NodeDocument};
use canopy_protocol::trigger::{Trigger, TriggerKind};
use canopy_protocol::{Error, Role};
use jiff::ZonedDateTime;
use serde_json::json;

use super::Background;
use crate::dispatch::{Call, Caller};
use crate::graph::Definition;
use crate::graph::background::MARKERS;
use crate::graph::graphs::Record;
use crate::graph::shape::config::Minutes;
use crate::graph::shape::standing;
use crate::graph::template::Template;
use crate::harness::Harnesses;
use crate::home;
use crate::schedule::{Cron, local, moment};

const LONGEST_NAME: usize = 64;
const LONGEST_PROMPT: usize = 64 << 10;

/// An agent as it would be stored.
pub struct Draft {
    /// Absent for a new one.
    pub id: Option<String>,
    pub name: String,
    pub workdir: PathBuf,
    pub orders: Orders,
    pub yolo: bool,
    pub warnings: Vec<String>,
}

impl Background {
    /// Lays what is given over what was there, and refuses what could never run.
    pub async fn draft(
        &self,
        call: &Call,
        before: Option<&Record>,
        request: UpdateAgent,
    ) -> Result<Draft> {
        let UpdateAgent { name, prompt, path, timing, watching, work, .. } = request;
        let mut draft = match before {
            Some(before) => Draft::of(before),
            None => Draft {
                id: None,
                name: String::new(),
                workdir: call.folder().unwrap_or_default(),
                orders: Orders { timeout_minutes: DEFAULT_TIMEOUT_MINUTES, ..Orders::default() },
                yolo: false,
                warnings: Vec::new(),
            },
        };
        draft.name = checked_name(name.unwrap_or(draft.name))?;
        draft.orders.prompt = checked_prompt(prompt.unwrap_or(draft.orders.prompt))?;
        set_trigger(&mut draft.orders, timing, path, watching)?;
        self.set_work(call, &mut draft, work).await?;
        let document = draft.definition(String::new()).document;
        if let Some((_, fault)) = standing::faults(&document).into_iter().next() {
            bail!(Error::bad_request(fault.message.replacen("`trigger.", "`", 1)));
        }
        let watched =
            draft.orders.watch.as_ref().map(|it| home::expand(&it.path, std::env::home_dir()));
        let absent = watched.map(|path| draft.workdir.join(path)).filter(|path| !path.exists());
        draft.warnings.extend(absent.map(|path| format!("{} does not exist yet.", path.display())));
        Ok(draft)
    }

    async fn set_work(&self, call: &Call, draft: &mut Draft, work: Work) -> Result<()> {
        let Work { delivery, session, platform, model, workdir, timeout_minutes, yolo } = work;
        if let Some(written) = workdir {
            let from = call.folder().unwrap_or_default();
            draft.workdir = from.join(home::expand(&written, std::env::home_dir()));
        }
        draft.workdir = existing_folder(&draft.workdir)?;
        ensure!(
            call.caller.role == Role::Owner || yolo != Some(true),
            Error::forbidden("only the user may turn approvals off; leave `yolo` out")
        );
        let orders = &mut draft.orders;
        let is_for_headless = platform.is_some()
            || model.is_some()
            || timeout_minutes.is_some()
            || yolo == Some(true);
        orders.delivery = delivery.unwrap_or(match &session {
            Some(_) => Delivery::SendToSession,
            None if platform.is_some() => Delivery::Headless,
            None => orders.delivery,
        });
        if orders.delivery == Delivery::SendToSession {
            let mixed = "a session has its own agent; give it no harness, model, timeout or yolo";
            ensure!(!is_for_headless, Error::bad_request(mixed));
            let is_named_anew = session.is_some();
            let session = session.or(orders.session.take());
            let session =
                session.ok_or_else(|| Error::bad_request("name the `session` to send to"))?;
            (orders.platform, orders.model, draft.yolo) = (None, None, false);
            orders.session = Some(self.checked_session(session, is_named_anew, &orders.prompt)?);
            return Ok(());
        }
        ensure!(
            session.is_none(),
            Error::bad_request("a headless agent has no `session`; leave one out")
        );
        // A model's name means nothing to another harness.
        let kept_model =
            orders.model.take().filter(|_| platform.is_none() || platform == orders.platform);
        orders.model = model.or(kept_model).filter(|model| !model.trim().is_empty());
        let harnesses = Harnesses::load(&self.services.config.current().clis)?;
        let platform = match platform.or(orders.platform.take()) {
            Some(platform) => platform,
            None => {
                let env = call.environment();
                harnesses.check_namesakes(&env).await;
                let usable =
                    harnesses.iter().find(|it| it.can_run_headless() && it.installed(&env));
                let none = "no agent CLI is installed; install one, or see `canopy setup`";
                usable.ok_or_else(|| Error::not_found(none))?.name.clone()
            }
        };
        let profile = harnesses.headless(&platform, orders.model.as_deref())?;
        let missing = profile.program(&call.environment(), &draft.workdir).err();
        draft.warnings.extend(missing.map(|why| format!("{why:#}.")));
        (orders.platform, orders.session) = (Some(platform), None);
        orders.timeout_minutes = timeout_minutes.unwrap_or(orders.timeout_minutes);
        Minutes::try_from(orders.timeout_minutes)
            .map_err(|hint| Error::bad_request(format!("the timeout: {hint}")))?;
        draft.yolo = yolo.unwrap_or(draft.yolo);
        Ok(())
    }

    /// Gives its name, which a later session may take over. One that was named before may be away.
    fn checked_session(&self, session: String, must_exist: bool, prompt: &str) -> Result<String> {
        let sample = |marker: &str| if marker.ends_with("_PATH") { "/" } else { "x" }.to_owned();
        let text = Template::parse(prompt).render(sample);
        ensure!(
            !text.trim_start().starts_with(['/', '!']),
            Error::bad_request(
                "a session takes a leading `/`, `!` or path for a command; start it with a word"
            )
        );
        if !must_exist {
            return Ok(session);
        }
        let request = PromptSession { id: session, text, ..PromptSession::default() };
        Ok(self.sessions.vet_prompt(&Caller::new(Role::Agent, None), &request)?.name)
    }
}

impl Draft {
    pub fn of(agent: &Record) -> Self {
        let Definition { workdir, background, yolo, .. } = agent.definition.clone();
        let (id, name) = (Some(agent.id.clone()), agent.name().into());
        Self {
            id,
            name,
            workdir,
            orders: background.unwrap_or_default(),
            yolo,
            warnings: Vec::new(),
        }
    }

    pub(super) fn definition(&self, queue_id: String) -> Definition {
        let Orders { platform, model, timeout_minutes, schedule, watch, .. } = self.orders.clone();
        // The scheduler's retries take the place of the engine's.
        let config = [
            ("platform", json!(platform)),
            ("model", json!(model)),
            ("timeout_minutes", json!(timeout_minutes)),
            ("infra_retry_limit", json!(0)),
        ];
        let config = config.into_iter().filter(|(_, value)| !value.is_null());
        let config = config.map(|(key, value)| (key.into(), value)).collect();
        let node = NodeDocument { name: "agent".into(), config, ..NodeDocument::default() };
        let kind = if watch.is_some() { TriggerKind::Watch } else { TriggerKind::Cron };
        let path = watch.as_ref().map(|watch| watch.path.clone());
        let Watch { events, recursive, debounce_seconds, .. } = watch.unwrap_or_default();
        let (queue, trigger_prompt) = (None, None);
        let trigger = Trigger {
            kind,
            schedule,
            path,
            events,
            debounce_seconds,
            recursive,
            queue,
            trigger_prompt,
        };
        let document = GraphDocument {
            name: self.name.clone(),
            nodes: vec![node],
            trigger: self.orders.at.is_none().then_some(trigger),
            ..GraphDocument::default()
        };
        Definition {
            yolo: self.yolo,
            background: Some(self.orders.clone()),
            ..Definition::new(document, self.workdir.clone(), queue_id)
        }
    }
}

fn checked_name(name: String) -> Result<String> {
    let name = name.trim();
    ensure!(
        (1..=LONGEST_NAME).contains(&name.chars().count()) && !name.contains(char::is_control),
        Error::bad_request(format!(
            "an agent's name is one line of 1 to {LONGEST_NAME} characters"
        ))
    );
    Ok(name.into())
}

fn checked_prompt(prompt: String) -> Result<String> {
    ensure!(
        prompt.len() <= LONGEST_PROMPT,
        Error::too_large("a prompt may hold 64 KiB; put the rest in a file and name that")
    );
    let prompt = prompt.replace("\r\n", "\n").trim().to_owned();
    ensure!(!prompt.is_empty(), Error::bad_request("the prompt is empty; give it some text"));
    ensure!(!prompt.contains('\0'), Error::bad_request("the prompt holds a NUL; remove that"));
    if let Some(marker) = Template::parse(&prompt).markers().find(|it| !MARKERS.contains(it)) {
        bail!(Error::bad_request(format!(
            "{{{{{marker:.80}}}}} is an unknown variable; put a backslash before it to keep it as \
             text, or use one of {}",
            MARKERS.join(", ")
        )));
    }
    Ok(prompt)
}

/// A trigger of another kind takes the place of the one that it had.
fn set_trigger(
    orders: &mut Orders,
    timing: Timing,
    path: Option<String>,
    watching: Watching,
) -> Result<()> {
    match (timing.schedule, timing.at, path) {
        (Some(schedule), None, None) => {
            Cron::parse(&schedule)?;
            (orders.schedule, orders.at, orders.watch) = (Some(schedule.trim().into()), None, None);
        }
        (None, Some(typed), None) => {
            let now = ZonedDateTime::now();
            let at = moment(&typed, &now)?;
            let passed =
                || Error::bad_request(format!("{} has passed; give a later time", local(at)));
            ensure!(at >= now.timestamp(), passed());
            (orders.schedule, orders.at, orders.watch) = (None, Some(at), None);
        }
        (None, None, Some(path)) => {
            let watch = Watch { path, ..orders.watch.take().unwrap_or_default() };
            (orders.schedule, orders.at, orders.watch) = (None, None, Some(watch));
        }
        (None, None, None) => ensure!(
            orders.schedule.is_some() || orders.at.is_some() || orders.watch.is_some(),
            Error::bad_request("say when it runs: give a `schedule`, or a time in `at`")
        ),
        _ => bail!(Error::bad_request("give one of a schedule, a time and a path to watch")),
    }
    if watching == Watching::default() {
        return Ok(());
    }
    let unwatched =
        || Error::bad_request("this agent watches no files; give it a path to watch too");
    let watch = orders.watch.as_mut().ok_or_else(unwatched)?;
    let Watching { events, recursive, debounce_seconds, queue_changes } = watching;
    watch.events = events.unwrap_or(watch.events.clone());
    watch.recursive = recursive.unwrap_or(watch.recursive);
    watch.debounce_seconds = debounce_seconds.or(watch.debounce_seconds);
    watch.queue_changes = queue_changes.unwrap_or(watch.queue_changes);
    Ok(())
}

fn existing_folder(path: &Path) -> Result<PathBuf> {
    ensure!(path.is_absolute(), Error::bad_request("give `workdir` as an absolute path"));
    let found = path.canonicalize().ok().filter(|it| it.is_dir());
    let hint = || format!("{} is not a folder; give one that exists", path.display());
    Ok(found.ok_or_else(|| Error::bad_request(hint()))?)
}
