//! Programs in terminals that outlive whoever is looking at them.

mod catalog;
mod delegating;
mod holding;
mod live;
mod outside;
mod place;
mod prompt;
mod pty;
mod pump;
mod records;
mod requests;
mod resuming;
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
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::dispatch::Services;
use crate::id;
use crate::process::{self, Environment, Process};
use crate::terminal::Size;
pub use holding::{Opening, Trace};
use live::Live;
pub use prompt::SCHEMA as PROMPTS_SCHEMA;
use pty::Pty;
use records::Record;
pub use records::SCHEMA;
pub use spawning::ID_VARIABLE;
use spawning::Plan;
use viewer::Viewer;
pub use worktree::Worktree;

/// How long a killed session's processes get to end by themselves.
const KILL_GRACE: Duration = Duration::from_secs(3);

pub struct Sessions {
    services: Arc<Services>,
    observer: Arc<status::Observer>,
    /// Oldest first.
    open: Mutex<Vec<Arc<Live>>>,
    /// Those of the terminal that attached last.
    host_colors: Mutex<HostColors>,
    /// How many have been killed and are not retired yet.
    closing: watch::Sender<usize>,
    resuming: tokio::sync::Mutex<()>,
    delegating: tokio::sync::Mutex<()>,
}

impl Sessions {
    /// Takes over the sessions that the keeper still holds.
    pub async fn start(services: Arc<Services>) -> Result<Arc<Self>> {
        let sessions = Arc::new(Self {
            services,
            observer: Arc::default(),
            open: Mutex::default(),
            host_colors: Mutex::default(),
            closing: Default::default(),
            resuming: Default::default(),
            delegating: Default::default(),
        });
        for record in records::load(&sessions.services.store, false).await? {
            match sessions.services.processes.adopt(&record.item.id) {
                Some(process) => redraw(sessions.run(record, process)?),
                None => sessions.retire(record).await,
            }
        }
        sessions.restore_timed_prompts().await?;
        tokio::spawn(sessions.clone().follow_settings());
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
            records::delete(&self.services.store, record.item.id).await?;
            return Err(failure);
        }
        Ok(record.item.id)
    }

    async fn launch(self: &Arc<Self>, plan: Plan) -> Result<()> {
        let Plan { mut record, launch, asked_in, banner } = plan;
        let wanted = record.item.name.clone();
        // Stored first, so that no process can exist that the next daemon does not know of.
        records::save(&self.services.store, record.clone()).await?;
        let process = self.services.processes.spawn(launch).await;
        let process = process.map_err(|error| Error::new(ErrorCode::SpawnFailed, error.message))?;
        let mut names = [wanted.clone()].into_iter().chain((2..).map(|n| format!("{wanted}-{n}")));
        record.item.name = names.find(|name| !self.is_name_taken(name)).unwrap_or_default();
        let live = self.run(record, process)?;
        live.state().emulator.feed(banner.as_bytes());
        if let Some(env) = asked_in {
            live.environment.get_or_init(|| env);
        }
        self.services.events.publish(Event::SessionAdded { item: live.item() });
        if live.item().name != wanted {
            live.save().await?;
        }
        Ok(())
    }

    /// Lists the session and follows its program to the end.
    fn run(self: &Arc<Self>, mut record: Record, mut process: Process) -> Result<Arc<Live>> {
        let pty = Pty::new(process.terminal.take().context("the session has no terminal")?)?;
        let Size { cols, rows } = pty.size()?;
        (record.item.pid, record.item.cols, record.item.rows) = (Some(process.pid), cols, rows);
        let live = Live::new(self.services.clone(), self.observer.clone(), record, pty);
        live.state().emulator.set_host_colors(self.host_colors.lock().clone());
        self.open.lock().push(live.clone());
        let (sessions, followed) = (self.clone(), live.clone());
        tokio::spawn(async move {
            let code = pump::run(&followed, &process).await;
            sessions.ended(&followed, code).await;
        });
        Ok(live)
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
            (item.pid, item.exit_code) = (None, Some(code));
            let ended_well = code == 0 || state.record.is_shell;
            (state.removed, ended_well && state.viewers().next().is_some())
        };
        status::note_exit(live);
        if !was_removed {
            self.services.events.publish(Event::Exited { id: live.id.clone(), code });
            live.announce();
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
        if !live.state().removed {
            self.closing.send_modify(|count| *count += 1);
            self.unlist(live);
        }
    }

    async fn finish_closing(&self, live: &Live) {
        let record = live.state().record.clone();
        self.retire(record).await;
        self.closing.send_modify(|count| *count -= 1);
    }

    fn unlist(&self, live: &Arc<Live>) {
        if std::mem::replace(&mut live.state().removed, true) {
            return;
        }
        self.open.lock().retain(|open| open.id != live.id);
        let viewers: Vec<_> = live.state().viewers().collect();
        viewers.iter().for_each(|viewer| Viewer::detach(live, &viewer.client));
        self.services.events.publish(Event::SessionRemoved { id: live.id.clone() });
    }

    /// Of a session that is over and unlisted, keeps only work and an agent's way back.
    async fn retire(&self, record: Record) {
        let (store, id) = (&self.services.store, record.item.id.clone());
        self.release(&record).await;
        self.tidy(&record).await;
        let stored = match record.item.kind {
            SessionKind::Agent => records::retire(store, record).await,
            SessionKind::Terminal => records::delete(store, id.clone()).await,
        };
        if let Err(cause) = stored {
            tracing::warn!("the end of session {id} is not stored: {cause:#}");
        }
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

/// Has a program draw itself again, for a screen that this daemon has not seen.
fn redraw(live: Arc<Live>) {
    const LONG_ENOUGH_TO_NOTICE: Duration = Duration::from_millis(100);
    let size = live.state().emulator.size();
    live.pty.resize(Size::clamped(size.cols - 1, size.rows));
    tokio::spawn(async move {
        tokio::time::sleep(LONG_ENOUGH_TO_NOTICE).await;
        live.pty.resize(live.state().emulator.size());
    });
}
