//! `canopy ask` and `canopy thread`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use canopy_protocol::client::{ClientError, Connection};
use canopy_protocol::thread::{
    CreateThread, DeleteThread, EscalateThread, GetThread, ListThreads, ReadThread, RowBody,
    SendTurn, SessionLaunch, SetThreadProject, StopTurn, Thread, ThreadRow, Tier, TurnAccepted,
};
use serde_json::json;

use super::context::current_folder;
use super::{Context, output};
use crate::{git, id};

const WAIT_SECS: u32 = 60;

#[derive(clap::Args)]
pub struct Ask {
    #[arg(required = true)]
    text: Vec<String>,
    /// Go on with the thread that was last active
    #[arg(short, long = "continue", conflicts_with = "Opening")]
    continues: bool,
    #[command(flatten)]
    new: Opening,
    /// Print the thread and the turn's rows as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Opening {
    /// The harness, as NAME or NAME/MODEL [default: threads.agent, or the first that is able]
    #[arg(long)]
    agent: Option<String>,
    /// The project that it is about [default: the repository that you are in]
    #[arg(long, value_name = "FOLDER")]
    project: Option<PathBuf>,
    /// Make it about the whole machine
    #[arg(long, conflicts_with = "project")]
    no_project: bool,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Start a thread, and print its id
    New {
        title: Option<String>,
        #[command(flatten)]
        new: Opening,
    },
    /// List the threads, the one that was last active first
    List,
    /// Print a thread's conversation
    Show { id: String },
    /// Send a message, and print the answer
    Send {
        id: String,
        #[arg(required = true)]
        text: Vec<String>,
        /// Print the turn's id, and do not wait for the answer
        #[arg(long)]
        no_wait: bool,
    },
    /// Stop the turn that is under way, and drop the messages that wait
    Stop { id: String },
    /// Point a thread at a project, or at the whole machine
    Project {
        id: String,
        #[arg(required_unless_present = "clear")]
        folder: Option<PathBuf>,
        /// Make it about the whole machine
        #[arg(long, conflicts_with = "folder")]
        clear: bool,
    },
    /// Go on in a full agent session, which has a shell and files, and print its id
    Escalate {
        id: String,
        /// Why it needs those
        #[arg(required = true)]
        reason: Vec<String>,
        /// The harness, as NAME or NAME/MODEL [default: the thread's]
        #[arg(long)]
        agent: Option<String>,
        /// Where it works [default: the thread's project, or a new empty folder]
        #[arg(long)]
        folder: Option<PathBuf>,
        /// Give it a worktree and a branch of its own
        #[arg(long)]
        worktree: bool,
        /// The session's name
        #[arg(long)]
        title: Option<String>,
        /// Sent again with this key, it gives the same session
        #[arg(long)]
        key: Option<String>,
    },
    /// Stop a thread and forget it
    Delete { id: String },
}

pub fn ask(context: &Context, Ask { text, continues, new, json }: Ask) -> Result<ExitCode> {
    let mut daemon = context.connect_or_start()?;
    let id = match continues {
        false => daemon.call(&creation(None, new)?)?.thread_id,
        true => match daemon.call(&ListThreads {})?.threads.into_iter().next() {
            Some(latest) => latest.thread_id,
            None => bail!("there is no thread to go on with; leave out --continue"),
        },
    };
    let sent = daemon.call(&SendTurn { id: id.clone(), message: text.join(" ") });
    if sent.is_err() && !continues {
        // The refusal is what matters, and an empty thread does no harm.
        let _ = daemon.call(&DeleteThread { id });
    }
    print_turn(context, daemon, &sent?, json)
}

pub fn run(context: &Context, Arguments { command, json }: Arguments) -> Result<ExitCode> {
    let mut daemon = match command {
        Command::New { .. } => context.connect_or_start(),
        _ => context.connect(),
    }?;
    let (reply, text) = match command {
        Command::New { title, new } => {
            let thread = daemon.call(&creation(title, new)?)?;
            (json!(thread), thread.thread_id)
        }
        Command::List => match daemon.call(&ListThreads {})?.threads {
            threads if json => (json!(threads), String::new()),
            threads => return list(threads).map(|()| ExitCode::SUCCESS),
        },
        Command::Show { id } => {
            let (thread, rows) = whole(&mut daemon, id)?;
            let lines = rows.iter().filter_map(|row| describe(&row.body));
            let text = [heading(&thread)].into_iter().chain(lines).collect::<Vec<_>>().join("\n");
            (json!({"thread": thread, "rows": rows}), text)
        }
        Command::Send { id, text, no_wait } => {
            let sent = daemon.call(&SendTurn { id, message: text.join(" ") })?;
            if !no_wait {
                return print_turn(context, daemon, &sent, json);
            }
            (json!(sent), sent.turn_id)
        }
        Command::Stop { id } => (json!(daemon.call(&StopTurn { id })?), "Stopped.".into()),
        Command::Project { id, folder, .. } => {
            let thread = daemon.call(&SetThreadProject { id, project: absolute(folder)? })?;
            (json!(thread), heading(&thread))
        }
        Command::Escalate { id, reason, agent, folder, worktree, title, key } => {
            let (harness, model) = parted(agent);
            let launch = SessionLaunch { harness, model, folder: absolute(folder)?, worktree };
            let (reason, idempotency_key) = (reason.join(" "), key.unwrap_or_else(id::new));
            let done =
                daemon.call(&EscalateThread { id, reason, idempotency_key, launch, title })?;
            (json!(done), done.deep_session_id)
        }
        Command::Delete { id } => (json!(daemon.call(&DeleteThread { id })?), "Deleted.".into()),
    };
    if json { output::json(&reply) } else { output::line(&text) }.map(|()| ExitCode::SUCCESS)
}

fn creation(title: Option<String>, new: Opening) -> Result<CreateThread> {
    let here = current_folder().ok().filter(|_| !new.no_project);
    let project = new.project.or(here.filter(|here| git::checkout_holding(here).is_some()));
    let (harness, model) = parted(new.agent);
    Ok(CreateThread { title, harness, model, project: absolute(project)? })
}

fn parted(agent: Option<String>) -> (Option<String>, Option<String>) {
    let mut parts = agent.iter().flat_map(|agent| agent.splitn(2, '/')).map(String::from);
    (parts.next(), parts.next())
}

fn absolute(folder: Option<PathBuf>) -> Result<Option<String>> {
    let Some(folder) = folder else { return Ok(None) };
    let folder = crate::home::expand(&folder.to_string_lossy(), std::env::home_dir());
    Ok(Some(std::path::absolute(folder)?.display().to_string()))
}

fn list(threads: Vec<Thread>) -> Result<()> {
    let rows = threads.into_iter().map(|it| {
        let state = match it.tier {
            _ if it.running_turn_id.is_some() => "answering",
            Tier::A => "idle",
            Tier::B => "escalated",
        };
        let (id, project) = (id::short(&it.thread_id), it.project_context_id.unwrap_or_default());
        let spent = it.spend.usage().unwrap_or_default();
        [id.into(), state.into(), it.harness, spent, project, it.title]
    });
    output::table(["id", "state", "agent", "spent", "project", "title"], rows)
}

fn whole(daemon: &mut Connection, id: String) -> Result<(Thread, Vec<ThreadRow>)> {
    let (thread, mut rows) = (daemon.call(&GetThread { id })?, Vec::new());
    while (rows.len() as u64) < thread.last_seq {
        let (id, after) = (thread.thread_id.clone(), rows.len() as u64);
        rows.extend(daemon.call(&ReadThread { id, after, ..ReadThread::default() })?.rows);
    }
    Ok((thread, rows))
}

/// The answer goes to standard output, and what happens on the way to standard error.
fn print_turn(
    context: &Context,
    mut daemon: Connection,
    sent: &TurnAccepted,
    json: bool,
) -> Result<ExitCode> {
    let (id, wait_secs) = (sent.thread_id.clone(), Some(WAIT_SECS));
    let mut read = ReadThread { id, after: sent.seq - 1, limit: None, wait_secs };
    let mut turn: Vec<ThreadRow> = Vec::new();
    let thread = loop {
        let page = match daemon.call(&read) {
            Err(ClientError::Unreachable) => {
                daemon = context.connect()?;
                continue;
            }
            page => page?,
        };
        daemon.discard_set_aside();
        read.after = page.rows.last().map_or(read.after, |row| row.seq);
        for row in page.rows.into_iter().filter(|it| it.turn_id.as_ref() == Some(&sent.turn_id)) {
            match &row.body {
                _ if json => {}
                RowBody::AgentText { text } => output::line(text)?,
                RowBody::UserMessage { .. } | RowBody::TurnFailed { .. } => {}
                other => describe(other).iter().for_each(|line| output::note(line)),
            }
            turn.push(row);
        }
        if turn.iter().any(|row| row.body.ends_turn()) {
            break page.thread;
        }
    };
    if json {
        output::json(&json!({"thread": thread, "rows": turn}))?;
    }
    if let Some(RowBody::TurnFailed { error }) = turn.pop().map(|row| row.body) {
        bail!("the turn failed: {error}");
    }
    if thread.tier == Tier::B && !json {
        let session = id::short(&thread.session_id);
        output::note(&format!("This goes on in a full session: `canopy attach {session}`"));
    }
    Ok(ExitCode::SUCCESS)
}

fn heading(thread: &Thread) -> String {
    let Thread { thread_id, title, harness, project_context_id, .. } = thread;
    let about = project_context_id.as_deref().unwrap_or("the whole machine");
    let spent = thread.spend.usage().map(|usage| format!(", {usage}")).unwrap_or_default();
    format!("{}  {title}  ({harness}, about {about}{spent})", id::short(thread_id))
}

/// What an agent wrote is set off by a bar, so that it cannot pass for a line of Canopy's.
fn describe(body: &RowBody) -> Option<String> {
    let marked = |mark: &str, text: &str| {
        text.lines().map(|line| format!("{mark} {line}")).collect::<Vec<_>>().join("\n")
    };
    Some(match body {
        RowBody::UserMessage { text } => format!("\n{}", marked(">", text)),
        RowBody::AgentText { text } => marked("│", text),
        RowBody::Narration { text } => marked("·", text),
        RowBody::ToolCallStarted { tool_name, arguments, .. } => {
            marked("→", &format!("{tool_name} {:.120}", arguments.to_string()))
        }
        RowBody::ToolCallEnded { ok: false, text, .. } => marked("✗", &format!("{text:.300}")),
        RowBody::ConsentParked { request_id, title } => {
            format!("· Waits for you: {title} (`canopy inbox show {}`)", id::short(request_id))
        }
        RowBody::Escalated { deep_session_id } => {
            format!("· It goes on in session {}.", id::short(deep_session_id))
        }
        RowBody::TurnFailed { error } => marked("✗", &format!("The turn failed: {error}")),
        RowBody::ToolCallEnded { .. }
        | RowBody::ConsentResolved { .. }
        | RowBody::TurnStarted
        | RowBody::TurnEnded => return None,
    })
}
