//! Programs in terminals that outlive whoever is looking at them.

mod activity;
mod delegating;
mod folders;
mod holding;
mod live;
mod memory;
mod outside;
mod place;
mod prompt;
mod pty;
mod pump;
mod records;
mod requests;
mod restoring;
mod resuming;
mod screen;
mod search;
mod sizing;
mod spawning;
mod ssh_agent;
mod status;
mod viewer;
mod waiting;
mod worktree;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use canopy_protocol::session::{HostColors, SessionKind, SessionStatus, Spawn};
use canopy_protocol::{Error, ErrorCode, Event};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::dispatch::Services;
use crate::id;
use crate::process::{self, Environment, Process};
use crate::text::printable;
pub use holding::{Opening, Trace};
use live::Live;
use memory::Slot;
pub use outside::Approvals;
pub use prompt::{SCHEMA as PROMPTS_SCHEMA, forget_due_prompts};
use pty::Pty;
use records::Record;
pub use records::SCHEMA;
use screen::{Screen, Screens};
pub use spawning::ID_VARIABLE;
use spawning::Plan;
use viewer::Viewer;
pub use worktree::Worktree;

/// How long a killed session's processes get to end by themselves.
const KILL_GRACE: Duration = Duration::from_secs(3);

pub struct Sessions {
    services: Arc<Services>,
    audience: Arc<status::Audience>,
    screens: Screens,
    /// From then on, output is left for the next daemon to read.
    leaving: CancellationToken,
    /// Oldest first.
    open: Mutex<Vec<Arc<Live>>>,
    /// Those of the terminal that attached last.
    host_colors: Mutex<HostColors>,
    /// How many have been killed and are not retired yet.
    closing: watch::Sender<usize>,
    resuming: tokio::sync::Mutex<()>,
    delegating: tokio::sync::Mutex<()>,
}

/// A process whose terminal is ready to be read.
struct Attached {
    process: Process,
    pty: Arc<Pty>,
}

impl Attached {
    fn to(mut process: Process) -> Result<Self> {
        let terminal = process.terminal.take().context("the session has no terminal")?;
        Ok(Self { pty: Arc::new(Pty::new(terminal)?), process })
    }
}

impl Sessions {
    /// Takes over the sessions that the keeper still holds, and restores the others.
    pub async fn start(services: Arc<Services>) -> Result<Arc<Self>> {
        let sessions = Arc::new(Self {
            screens: Screens::start(services.clone())?,
            leaving: CancellationToken::new(),
            services,
            audience: Arc::default(),
            open: Mutex::default(),
            host_colors: Mutex::default(),
            closing: Default::default(),
            resuming: Default::default(),
            delegating: Default::default(),
        });
        sessions.restore().await?;
        tokio::spawn(sessions.clone().follow_settings());
        let (audience, events) = (sessions.audience.clone(), sessions.services.events.subscribe());
        tokio::spawn(async move { audience.follow_inbox(events).await });
        Ok(sessions)
    }

    fn find(&self, wanted: &str) -> Result<Arc<Live>, Error> {
        let open = self.open.lock();
        // Every key comes this way, with a whole id.
        if let Some(live) = open.iter().find(|live| live.id == wanted) {
            return Ok(live.clone());
        }
        let named = open.iter().map(|live| (live, live.state().record.item.name.clone()));
        id::resolve("session", wanted, named, |(live, name)| (&live.id, name))
            .map(|(live, _)| live.clone())
    }

    pub fn exists(&self, id: &str) -> bool {
        self.open.lock().iter().any(|live| live.id == id)
    }

    fn is_name_taken(&self, name: &str) -> bool {
        self.open.lock().iter().any(|live| live.state().record.item.name == name)
    }

    fn check_name_is_free(&self, name: &str) -> Result<(), Error> {
        let taken = || format!("a session is already named `{name}`; choose another name");
        if self.is_name_taken(name) { Err(Error::bad_request(taken())) } else { Ok(()) }
    }

    async fn create(self: &Arc<Self>, request: Spawn, env: Environment) -> Result<String> {
        let record = spawning::describe(&self.services, &request, &env).await?;
        if request.name.is_some() {
            self.check_name_is_free(&record.item.name)?;
        }
        let plan = spawning::plan(&self.services, record.clone(), &request, env).await;
        self.launch_new(record, plan).await
    }

    /// A failure leaves nothing of it.
    async fn launch_new(self: &Arc<Self>, record: Record, plan: Result<Plan>) -> Result<String> {
        if let Err(failure) = async { self.launch(plan?).await }.await {
            self.release(&record).await;
            self.tidy(&record).await;
            return Err(failure);
        }
        Ok(record.item.id)
    }

    /// Starts a session that is not listed.
    async fn launch(self: &Arc<Self>, mut plan: Plan) -> Result<()> {
        (plan.record.listed_at, plan.record.output_from) = (Timestamp::now(), Default::default());
        let process = self.spawn_process(&plan).await;
        let Plan { mut record, banner, .. } = plan;
        let process =
            process.inspect_err(|_| records::delete(&self.services.kept, &record.item.id))?;
        let wanted = record.item.name.clone();
        let mut names = [wanted.clone()].into_iter().chain((2..).map(|n| format!("{wanted}-{n}")));
        record.item.name = names.find(|name| !self.is_name_taken(name)).unwrap_or_default();
        let screen = self.screens.blank(&record.item);
        let live = self.enlist(record, screen);
        show_banner(&live, &banner);
        self.run(&live, process);
        live.save();
        self.services.events.publish(Event::SessionAdded { item: live.item() });
        Ok(())
    }

    async fn spawn_process(&self, plan: &Plan) -> Result<Attached> {
        let Services { kept, processes, .. } = &*self.services;
        // Kept first, so that no process can exist that the next daemon does not know of.
        records::save(kept, &plan.record);
        Slot::Environment.put(processes, &plan.record.item.id, plan.asked_in.as_ref());
        let process = processes.spawn(plan.launch.clone()).await;
        let process = process.map_err(|error| Error::new(ErrorCode::SpawnFailed, error.message))?;
        Attached::to(process).inspect_err(|_| processes.end(&plan.launch.key, Duration::ZERO))
    }

    fn enlist(&self, record: Record, screen: Screen) -> Arc<Live> {
        let live = Live::new(self.services.clone(), self.audience.clone(), record, screen);
        live.state().emulator.set_host_colors(self.host_colors.lock().clone());
        self.open.lock().push(live.clone());
        tokio::spawn(screen::follow(live.clone()));
        live
    }

    /// Follows a listed session's program to its end.
    fn run(self: &Arc<Self>, live: &Arc<Live>, Attached { process, pty }: Attached) {
        let mut state = live.state();
        pty.resize(state.emulator.size());
        (state.record.item.pid, state.record.item.exit_code) = (Some(process.pid), None);
        state.tracker = status::tracker(&state.record.item, &self.services.config);
        (state.pty, state.asks) = (Some(pty.clone()), Default::default());
        let (sessions, live) = (self.clone(), live.clone());
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = sessions.leaving.cancelled() => {}
                code = pump::run(&live, &pty, &process) => sessions.ended(&live, code).await,
            }
        });
    }

    async fn ended(&self, live: &Arc<Live>, code: i32) {
        if live.item().holds.is_some() {
            // What it left running must not edit files under the next node.
            self.services.processes.end(&live.id, Duration::ZERO);
        }
        self.read_farewell(live);
        let (was_removed, closes) = {
            let mut state = live.state();
            let item = &mut state.record.item;
            item.status = if code == 0 { SessionStatus::Done } else { SessionStatus::Failed };
            (item.pid, item.exit_code, item.offer) = (None, Some(code), None);
            state.pty = None;
            let ended_well = code == 0 || state.record.is_shell;
            (state.record.is_closed, ended_well && state.viewers().next().is_some())
        };
        status::note_exit(live);
        if !was_removed {
            self.services.events.publish(Event::Exited { id: live.id.clone(), code });
            live.announce();
            live.save();
        }
        if was_removed || closes {
            self.close(live);
            self.finish_closing(live).await;
        } else {
            let record = live.state().record.clone();
            self.services.tokens.revoke(&record.scope());
        }
    }

    async fn kill(&self, live: &Arc<Live>) {
        self.close(live);
        if holding::must_be_asked_to_leave(live) {
            tokio::spawn(holding::ask_to_leave(live.clone()));
            return;
        }
        self.services.processes.end(&live.id, KILL_GRACE);
        // Otherwise its end does this, and until then its last output is still read.
        if live.item().exit_code.is_some() {
            self.finish_closing(live).await;
        }
    }

    fn close(&self, live: &Arc<Live>) {
        if std::mem::replace(&mut live.state().record.is_closed, true) {
            return;
        }
        self.closing.send_modify(|count| *count += 1);
        records::save(&self.services.kept, &live.state().record);
        live.journal.remove();
        live.looked.send_replace(());
        self.open.lock().retain(|open| open.id != live.id);
        let viewers: Vec<_> = live.state().viewers().collect();
        viewers.iter().for_each(|viewer| Viewer::detach(live, &viewer.client));
        self.services.events.publish(Event::SessionRemoved { id: live.id.clone() });
    }

    async fn killed_ones_retired(&self) {
        // The sender lives as long as `self` does.
        let _ = self.closing.subscribe().wait_for(|&count| count == 0).await;
    }

    /// Of a session that is over and unlisted, keeps only work and an agent's way back.
    async fn finish_closing(&self, live: &Live) {
        let record = live.state().record.clone();
        self.release(&record).await;
        self.tidy(&record).await;
        if record.item.kind == SessionKind::Agent
            && let Err(cause) = records::retire(&self.services.store, record).await
        {
            tracing::warn!("session {} cannot be resumed later: {cause:#}", live.id);
        }
        Slot::Screen.clear(&self.services.processes, &live.id);
        records::delete(&self.services.kept, &live.id);
        self.closing.send_modify(|count| *count -= 1);
    }

    async fn tidy(&self, record: &Record) {
        if let Some(worktree) = &record.worktree
            && let Err(cause) = worktree.tidy(&process::own_environment()).await
        {
            tracing::warn!("the worktree of session {} is kept: {cause:#}", record.item.id);
        }
    }

    /// Drops what was held for one launch.
    async fn release(&self, record: &Record) {
        let id = &record.item.id;
        self.services.processes.forget(id);
        memory::forget(&self.services.processes, id);
        self.services.tokens.revoke(&record.scope());
        // Most sessions have none.
        let _ = tokio::fs::remove_dir_all(spawning::scratch_folder(&self.services, id)).await;
    }

    async fn follow_settings(self: Arc<Self>) {
        let mut settings = self.services.config.subscribe();
        while settings.changed().await.is_ok() {
            let lines = settings.borrow_and_update().scrollback_lines;
            self.open.lock().iter().for_each(|live| live.state().emulator.set_scrollback(lines));
        }
    }
}

fn show_banner(live: &Live, lines: &[String]) {
    for line in lines {
        live.state().emulator.feed(format!("\x1b[2m{}\x1b[0m\r\n", printable(line)).as_bytes());
    }
    screen::save_whole(live);
}
