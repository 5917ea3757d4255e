//! `canopy daemon`

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail};
use canopy_protocol::background::{AgentStatus, ListAgents};
use canopy_protocol::client::ClientError;
use canopy_protocol::daemon::{GetStatus, Stop};
use canopy_protocol::graph::{GraphStatus, ListGraphs};
use canopy_protocol::session::ListSessions;
use canopy_protocol::skew::{self, VERSION};
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::context::OutOfOrder;
use super::owner::refuse_agents;
use super::waiting::Wait;
use super::{Context, EXIT_UNREACHABLE, output, service};
use crate::keeper::{self, AlreadyRunning, Mode};
use crate::wording;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start the daemon, and return once it is ready
    Start {
        /// Stay in the foreground, and log to standard error too
        #[arg(long)]
        foreground: bool,
    },
    /// Replace the daemon with one from this binary; sessions and graphs go on
    Restart,
    /// End the daemon with all its sessions and running graphs
    Stop {
        /// Do not ask first
        #[arg(long, visible_alias = "yes")]
        force: bool,
    },
    /// Tell whether the daemon is running; exit 3 if it is not
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the daemon's log
    Logs {
        /// Keep printing what is added
        #[arg(short, long)]
        follow: bool,
    },
    /// Have systemd or launchd start the daemon at each login; nothing that is running is ended
    InstallService {
        #[command(flatten)]
        choice: service::Choice,
        /// Print the unit or the property list, and change nothing
        #[arg(long)]
        print: bool,
    },
    /// Remove that service; a daemon that is running goes on
    UninstallService(service::Choice),
}

pub fn run(context: &Context, command: Command) -> Result<ExitCode> {
    if let Command::Start { .. } = command {
        refuse_agents("start the daemon")?;
    }
    match command {
        Command::Start { foreground: true } => {
            keeper::run(&context.home, context.port, Mode::Foreground)
                .map_err(|failure| name_the_older(context, failure))?;
        }
        Command::Start { foreground: false } if context.keeper_gave_up() => {
            restart(context)?;
            return status(context, false);
        }
        Command::Restart => {
            restart(context)?;
            return status(context, false);
        }
        Command::Start { foreground: false } => {
            keeper::start_in_background(&context.home, context.port)
                .map_err(|failure| name_the_older(context, failure))?;
            return status(context, false);
        }
        Command::Stop { force } => stop(context, force)?,
        Command::Status { json } => return status(context, json),
        Command::Logs { follow } => logs(&context.home.log(), follow)?,
        Command::InstallService { choice, print: true } => service::print(context, &choice)?,
        Command::InstallService { choice, .. } => service::install(context, &choice)?,
        Command::UninstallService(choice) => service::uninstall(context, &choice)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Starts a daemon if there is none. An older client leaves a newer daemon its own binary.
pub fn restart(context: &Context) -> Result<()> {
    refuse_agents("restart the daemon")?;
    let Some(keeper) = keeper::standing(&context.home) else {
        return keeper::start_in_background(&context.home, context.port);
    };
    let is_newer = |theirs: &String| skew::compare(theirs, VERSION).is_some_and(|it| it.is_gt());
    let own = crate::process::own_program()?;
    let keeps_binary = keeper.daemon_version.as_ref().is_some_and(is_newer) || !own.exists();
    keeper::restart(&context.home, (!keeps_binary).then_some(&own))
}

/// Whoever starts a daemon beside one of another version has upgraded, and must not stop it.
fn name_the_older(context: &Context, failure: anyhow::Error) -> anyhow::Error {
    let daemon = failure.is::<AlreadyRunning>().then(|| context.connect().ok()).flatten();
    let skew = daemon.and_then(|daemon| daemon.hello().skew());
    skew.map_or(failure, |skew| anyhow::anyhow!("a daemon is already running, and {skew}"))
}

fn status(context: &Context, json: bool) -> Result<ExitCode> {
    let (connection, fault) = match context.connect_if_running() {
        Ok(connection) => (connection, None),
        Err(failure) => (None, Some(failure.downcast::<OutOfOrder>()?.0)),
    };
    if let Some(skew) = connection.as_ref().and_then(|connection| connection.hello().skew()) {
        output::note(&format!("canopy: {skew}"));
    }
    let status = connection.map(|mut connection| connection.call(&GetStatus {})).transpose()?;
    let status = status.as_ref();
    match status {
        _ if json => output::json(&json!({
            "running": status.is_some(),
            "pid": status.map(|status| status.pid),
            "keeper_pid": status.map(|status| status.keeper_pid),
            "port": status.map(|status| status.port),
            "version": status.map(|status| &status.version),
            "fault": fault,
        }))?,
        Some(status) => output::line(&format!(
            "running: version {}, pid {}, port {}",
            status.version, status.pid, status.port
        ))?,
        None => match fault {
            Some(fault) => output::line(&format!("not running: {fault}"))?,
            None => output::line("not running")?,
        },
    }
    Ok(if status.is_some() { ExitCode::SUCCESS } else { ExitCode::from(EXIT_UNREACHABLE) })
}

fn stop(context: &Context, force: bool) -> Result<()> {
    let mut connection = match context.connect_if_running() {
        Ok(Some(connection)) => connection,
        Ok(None) => return output::line("not running"),
        Err(failure) if failure.is::<OutOfOrder>() => return stop_keeper(context, force),
        Err(failure) => return Err(failure),
    };
    let sessions = connection.call(&ListSessions {})?.items;
    let sessions = sessions.iter().filter(|session| session.exit_code.is_none()).count();
    // A damaged database must not keep anybody from stopping.
    let graphs = connection.call(&ListGraphs::default()).map(|it| it.graphs).unwrap_or_default();
    let graphs = graphs.iter().filter(|graph| graph.status == GraphStatus::Running).count();
    let agents = connection.call(&ListAgents {}).map(|it| it.agents).unwrap_or_default();
    let agents = agents.iter().filter(|agent| agent.status == AgentStatus::Running).count();
    if !force && let Some(live) = live_work(sessions, graphs, agents) {
        output::confirm(&format!("this ends {live}"), "--force")?;
    }
    match connection.call(&Stop {}) {
        Ok(_) => keeper::wait_until_stopped(&context.home)?,
        Err(ClientError::Unreachable) => return stop_keeper(context, true),
        Err(refusal) => bail!(refusal),
    }
    match graphs {
        0 => output::line("stopped"),
        _ => output::line(&format!(
            "stopped, and paused {}; go on with `canopy graph continue`",
            wording::counted(graphs, "graph")
        )),
    }
}

fn stop_keeper(context: &Context, force: bool) -> Result<()> {
    refuse_agents("stop the daemon")?;
    let live = keeper::standing(&context.home).map_or(0, |keeper| keeper.processes);
    if !force && live > 0 {
        output::confirm(&format!("this ends {}", wording::counted(live, "program")), "--force")?;
    }
    // A keeper that does not answer is on its way out.
    let _ = keeper::stop(&context.home);
    keeper::wait_until_stopped(&context.home)?;
    output::line("stopped")
}

fn live_work(sessions: usize, graphs: usize, agents: usize) -> Option<String> {
    let counted =
        [(sessions, "session"), (graphs, "running graph"), (agents, "running background agent")]
            .into_iter();
    let parts: Vec<_> = counted
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| wording::counted(count, noun))
        .collect();
    (!parts.is_empty()).then(|| parts.join(" and "))
}

fn logs(path: &Path, follow: bool) -> Result<()> {
    if !path.exists() {
        bail!("there is no log yet; start the daemon with `canopy daemon start`");
    }
    let mut tail = Tail::default();
    if follow { follow_log(path, tail) } else { tail.print(path) }
}

pub fn follow_log(path: &Path, mut tail: Tail) -> Result<()> {
    let (changed, changes) = std::sync::mpsc::channel();
    let writes = notify::Config::default().with_event_kinds(EventKindMask::CORE);
    let mut watcher = RecommendedWatcher::new(changed, writes)?;
    watcher.watch(path.parent().context("the log has no folder")?, RecursiveMode::NonRecursive)?;
    loop {
        Wait::DaemonLog(tail).mark()?;
        tail.print(path)?;
        match crate::process::output::UNANNOUNCED_WRITES {
            Some(pace) => drop(changes.recv_timeout(pace)),
            None => drop(changes.recv()?),
        }
    }
}

/// How much of which file has been printed.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tail {
    inode: u64,
    offset: u64,
}

impl Tail {
    fn print(&mut self, path: &Path) -> Result<()> {
        // It is absent for a moment while it is rotated.
        let Ok(mut file) = File::open(path) else { return Ok(()) };
        let inode = file.metadata()?.ino();
        if inode != self.inode {
            *self = Self { inode, offset: 0 };
        }
        let mut added = Vec::new();
        file.seek(SeekFrom::Start(self.offset))?;
        self.offset += file.read_to_end(&mut added)? as u64;
        String::from_utf8_lossy(&added).lines().try_for_each(output::line)
    }
}
