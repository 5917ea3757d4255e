//! `canopy new`, `canopy attach` and `canopy session`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use canopy_protocol::agent::{ListResumable, Resumable, Resume};
use canopy_protocol::input::{Input, KeyCode};
use canopy_protocol::session::{
    GetSession, Kill, ListSessions, ReadSession, Rename, Search, SendKeys, Session, SessionKind,
    Spawn,
};

use super::context::current_folder;
use super::tui::{self, Start};
use super::when::local;
use super::{Context, output, person, prompting};
use crate::id;

#[derive(clap::Args)]
pub struct New {
    /// The agent to start, such as claude, codex, opencode or gemini [default: a shell]
    #[arg(long, visible_alias = "agent")]
    cli: Option<String>,
    /// The agent's model
    #[arg(long, requires = "cli")]
    model: Option<String>,
    /// A name to find it by [default: its program's]
    #[arg(long)]
    name: Option<String>,
    /// The folder to start in [default: this one]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// Give it a worktree and a branch of its own
    #[arg(long)]
    worktree: bool,
    /// Turn the agent's approval prompts off
    #[arg(long, requires = "cli")]
    yolo: bool,
    /// A command to run instead of the shell, or more arguments for the agent
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(clap::Args)]
pub struct List {
    /// List the ended agents that can be resumed instead
    #[arg(long)]
    ended: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a session without opening the TUI, and print its id
    New(New),
    /// List the sessions
    List(List),
    /// Print a session's screen
    Read {
        session: String,
        /// Print its scrollback first
        #[arg(long)]
        history: bool,
        /// Keep colours and links
        #[arg(long)]
        ansi: bool,
    },
    /// Type into a session
    Send {
        session: String,
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Press Enter after it
        #[arg(long)]
        enter: bool,
    },
    #[command(flatten)]
    Prompting(prompting::Command),
    /// Find text in every session's screen and scrollback
    Search {
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Give a session another name
    Rename { session: String, name: String },
    /// Start an ended agent again on its conversation, or run what a restored session offers
    Resume { session: String },
    /// End a session with all that it started
    Kill { session: String },
}

impl New {
    fn request(self) -> Result<Spawn> {
        let folder = match self.dir {
            Some(folder) => std::path::absolute(folder)?,
            None => current_folder()?,
        };
        ensure!(folder.is_dir(), "{} is not a folder; check --dir", folder.display());
        Ok(Spawn {
            kind: if self.cli.is_some() { SessionKind::Agent } else { SessionKind::Terminal },
            workdir: folder.display().to_string(),
            cli: self.cli,
            model: self.model,
            name: self.name,
            yolo: self.yolo.then_some(true),
            worktree: self.worktree,
            command: self.command,
            ..Spawn::default()
        })
    }
}

pub fn open_new(context: &Context, new: New) -> Result<()> {
    person::require_terminal()?;
    let (cols, rows) = person::terminal().pane;
    let request = Spawn { cols: Some(cols), rows: Some(rows), ..new.request()? };
    let mut connection = context.connect_or_start()?;
    let id = connection.call(&request)?.id;
    tui::open(context, connection, Start::Session(id))
}

pub fn attach(context: &Context, session: Option<String>) -> Result<()> {
    let Some(id) = session else { return tui::resume(context) };
    person::require_terminal()?;
    let mut connection = context.connect_or_start()?;
    let id = connection.call(&GetSession { id })?.id;
    tui::open(context, connection, Start::Session(id))
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::New(new) => {
            let request = new.request()?;
            output::line(&context.connect_or_start()?.call(&request)?.id)
        }
        Command::Resume { session } => {
            output::line(&context.connect()?.call(&Resume { id: session })?.id)
        }
        Command::List(List { ended: true, json }) => {
            list_ended(context.connect()?.call(&ListResumable {})?.sessions, json)
        }
        Command::List(List { ended: false, json }) => {
            list(context.connect()?.call(&ListSessions {})?.items, json)
        }
        Command::Read { session, history, ansi } => {
            let screen = context.connect()?.call(&ReadSession { id: session, history, ansi })?;
            output::raw((screen.text + "\n").as_bytes())
        }
        Command::Send { session, text, enter } => {
            let mut inputs = vec![Input::Text(text)];
            inputs.extend(enter.then(|| Input::Key(KeyCode::Enter.into())));
            context.connect()?.call(&SendKeys { id: session, inputs })?;
            Ok(())
        }
        Command::Prompting(command) => prompting::run(context, command),
        Command::Search { text, json } => search(context, text, json),
        Command::Rename { session, name } => {
            context.connect()?.call(&Rename { id: session, name })?;
            Ok(())
        }
        Command::Kill { session } => kill(context, session),
    }
}

fn list(sessions: Vec<Session>, json: bool) -> Result<()> {
    if json {
        return output::json(&sessions);
    }
    let rows = sessions.into_iter().map(|session| {
        let status = match (&session.offer, session.exit_code) {
            (Some(offer), _) => format!("offers {offer}"),
            (None, Some(code)) => format!("{} (exit {code})", session.status),
            (None, None) => format!("{}{}", session.status, limit_note(&session)),
        };
        [id::short(&session.id).into(), session.name, session.cli, status, session.workdir]
    });
    output::table(["id", "name", "cli", "status", "folder"], rows)
}

fn limit_note(session: &Session) -> String {
    let Some(limit) = &session.limit else { return String::new() };
    match (session.continues_at, limit.resets_at) {
        (Some(at), _) => format!(" (limit, continues {})", local(at)),
        (_, Some(at)) if limit.resumes_itself => format!(" (limit, continues {})", local(at)),
        (_, Some(at)) => format!(" (limit, resets {})", local(at)),
        (None, None) => " (limit)".into(),
    }
}

fn search(context: &Context, query: String, json: bool) -> Result<()> {
    let mut connection = context.connect()?;
    let matches = connection.call(&Search { query, ..Search::default() })?.matches;
    if json {
        return output::json(&matches);
    }
    let sessions = connection.call(&ListSessions {})?.items;
    let rows = matches.into_iter().filter_map(|found| {
        let session = sessions.iter().find(|session| session.id == found.id)?;
        Some([session.name.clone(), (found.start.line + 1).to_string(), found.text])
    });
    output::table(["session", "line", "text"], rows)
}

fn list_ended(sessions: Vec<Resumable>, json: bool) -> Result<()> {
    if json {
        return output::json(&sessions);
    }
    let rows = sessions.into_iter().map(|ended| {
        let started = format!("{:.0}", ended.started_at);
        [id::short(&ended.id).into(), ended.name, ended.cli, started, ended.workdir]
    });
    output::table(["id", "name", "cli", "started", "folder"], rows)
}

fn kill(context: &Context, id: String) -> Result<()> {
    let mut connection = context.connect()?;
    let Session { id, changes, branch, workdir, .. } = connection.call(&GetSession { id })?;
    connection.call(&Kill { id })?;
    if let (Some(_), Some(branch)) = (changes, branch) {
        output::note(&format!(
            "{branch} is kept if it has commits, and {workdir} if it has edits."
        ));
    }
    Ok(())
}
