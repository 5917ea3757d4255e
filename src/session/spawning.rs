//! From a request to a launch: where, what, under which name and in which environment.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::session::{Changes, Session, SessionKind, SessionStatus, Spawn};
use canopy_protocol::{Error, ErrorCode};
use jiff::Timestamp;

use super::records::Record;
use super::worktree::Worktree;
use super::{place, ssh_agent};
use crate::dispatch::Services;
use crate::harness::{Conversation, Harnesses, InteractiveRequest, Profile, plugins};
use crate::id;
use crate::process::{self, Environment, Io, Launch};
use crate::terminal::Size;

pub const ID_VARIABLE: &str = "CANOPY_SESSION_ID";
const LONGEST_NAME: usize = 100;

/// What tells a program that it runs in some other terminal, and so which quirks to rely on.
const HOST_IDENTITY: &[&str] = &[
    "ALACRITTY_",
    "COLUMNS",
    "GHOSTTY_",
    "GNOME_TERMINAL_",
    "ITERM_",
    "KITTY_",
    "KONSOLE_",
    "LC_TERMINAL",
    "LINES",
    "STY",
    "TERMCAP",
    "TERMINAL_EMULATOR",
    "TERM_SESSION_ID",
    "TMUX",
    "TMUX_PANE",
    "VTE_VERSION",
    "WEZTERM_",
    "WINDOWID",
    "WT_",
    "XTERM_VERSION",
    "ZELLIJ",
    "ZELLIJ_",
    "LC_TERMINAL_VERSION",
];

pub struct Plan {
    pub record: Record,
    pub launch: Launch,
    /// For an agent, the environment of whoever asked for it.
    pub asked_in: Option<Environment>,
    /// Lines that its screen shows before the program's first output.
    pub banner: Vec<String>,
}

/// The folder of a session's launch files.
pub fn scratch_folder(services: &Services, id: &str) -> PathBuf {
    services.home.join("sessions").join(id)
}

/// The record of a new session, named as asked or else after its program. Nothing is made yet.
pub async fn describe(services: &Services, request: &Spawn, env: &Environment) -> Result<Record> {
    let workdir = folder("spawn", "workdir", &request.workdir, env)?;
    let is_agent = request.kind == SessionKind::Agent;
    let (cli, conversation) = if is_agent {
        let profile = profile(services, request)?;
        profile.program(env, &workdir)?;
        // Arguments of the person's own may name another conversation.
        let is_ours_to_name = profile.takes_conversation_id() && request.command.is_empty();
        (profile.name, is_ours_to_name.then(id::new))
    } else {
        (terminal(request, &workdir, env.clone())?.cli, None)
    };
    let name = request.name.as_deref().map_or(Ok(cli.clone()), checked_name)?;
    let worktree = match request.worktree {
        true => Some(Worktree::plan(&services.home, &workdir, &name, env).await?),
        false => None,
    };
    let size = Size::clamped(request.cols.unwrap_or(80), request.rows.unwrap_or(24));
    let item = Session {
        id: id::new(),
        name,
        kind: request.kind,
        cli,
        model: request.model.clone(),
        workdir: workdir.display().to_string(),
        cols: size.cols,
        rows: size.rows,
        ..Session::default()
    };
    let (is_shell, yolo) = (!is_agent && request.command.is_empty(), request.yolo == Some(true));
    let command = match is_shell {
        true => request.cli.iter().cloned().collect(),
        false => request.command.clone(),
    };
    let (is_fresh, rest) = (true, Record::default());
    Ok(Record { item, is_shell, command, yolo, conversation, is_fresh, worktree, ..rest })
}

/// Makes what a new session needs, up to its process.
pub async fn plan(
    services: &Services,
    record: Record,
    request: &Spawn,
    env: Environment,
) -> Result<Plan> {
    let id = record.conversation.clone();
    prepare(services, record, request, Conversation::New(id.as_deref()), env).await
}

/// As `plan`, for a session that has run before. Unless the record `is_fresh`, an agent goes on with
/// its conversation, without the person's own arguments, which may hold a prompt.
pub async fn replan(services: &Services, mut record: Record, env: Environment) -> Result<Plan> {
    let Session { kind, cli, model, .. } = record.item.clone();
    let (cli, yolo) = ((kind == SessionKind::Agent).then_some(cli), Some(record.yolo));
    let mut request = Spawn { kind, cli, model, yolo, ..Spawn::default() };
    if record.is_fresh {
        request.command = record.command.clone();
        let is_ours_to_name = kind == SessionKind::Agent
            && request.command.is_empty()
            && profile(services, &request)?.takes_conversation_id();
        (record.conversation, record.has_turns) = (is_ours_to_name.then(id::new), false);
        return plan(services, record, &request, env).await;
    }
    let id = record.conversation.clone();
    if let (Some(id), SessionKind::Agent) = (&id, kind) {
        profile(services, &request)?.mend(id, record.launched_in.as_ref(), &env).await;
    }
    prepare(services, record, &request, Conversation::Resumed(id.as_deref()), env).await
}

pub async fn prepare(
    services: &Services,
    mut record: Record,
    request: &Spawn,
    conversation: Conversation<'_>,
    env: Environment,
) -> Result<Plan> {
    let (cwd, commands) = match &record.worktree {
        Some(worktree) => worktree.make(&env).await?,
        None => (folder("spawn", "workdir", &record.item.workdir, &env)?, Vec::new()),
    };
    let earlier = Some(PathBuf::from(&record.item.workdir)).filter(|it| it.is_dir());
    let cwd = earlier.filter(|_| !record.launched_in.is_empty()).unwrap_or(cwd);
    (record.launched_in, record.is_closed) = (cwd.display().to_string(), false);
    let Session { id, name, kind, cli, model, cols, rows, holds, .. } = record.item.clone();
    let asked_in = (kind == SessionKind::Agent).then(|| env.clone());
    let mut env = terminal_environment(ssh_agent::linked(&services.home, env), &id);
    plugins::hand_over(&services.home.plugins(), &id, &mut env);
    env.insert("PWD".into(), cwd.display().to_string());
    let is_agent = kind == SessionKind::Agent;
    let Program { path, args, env, .. } = match is_agent {
        true => agent(services, &record, request, conversation, &cwd, env).await?,
        false => terminal(request, &cwd, services.launch_environment(env, None))?,
    };
    let (key, now) = (id.clone(), Timestamp::now());
    record.item = Session {
        started_at: now,
        last_output_at: now,
        status: if is_agent { SessionStatus::Unknown } else { SessionStatus::Idle },
        changes: record.worktree.as_ref().map(|_| Changes::default()),
        ..Session { id, name, kind, cli, model, cols, rows, holds, ..Session::default() }
    };
    place::move_to(&mut record.item, &cwd);
    // What a person puts in the background of a shell is meant to outlive it; an agent's is not.
    let io = Io::Pty { cols, rows };
    let mut launch = Launch { key, program: path, args, env, cwd, io, sweep_on_exit: is_agent };
    if let Some(worktree) = &record.worktree {
        worktree.prepare_in(&mut launch, commands);
    }
    Ok(Plan { record, launch, asked_in, banner: Vec::new() })
}

fn profile(services: &Services, request: &Spawn) -> Result<Profile> {
    let missing = || Error::bad_request("spawn: field 'cli' is needed for kind 'agent'");
    let cli = request.cli.as_ref().with_context(missing)?;
    let profile = Harnesses::load(&services.config.current().clis)?.get(cli)?.clone();
    ensure!(
        request.yolo != Some(true) || profile.has_yolo(),
        Error::bad_request(format!("spawn: harness '{cli}' has no yolo mode"))
    );
    Ok(profile)
}

struct Program {
    cli: String,
    path: PathBuf,
    args: Vec<String>,
    env: Environment,
}

async fn agent(
    services: &Services,
    record: &Record,
    request: &Spawn,
    conversation: Conversation<'_>,
    workdir: &Path,
    env: Environment,
) -> Result<Program> {
    let profile = profile(services, request)?;
    profile.refuse_namesake(&env).await?;
    let token = services.tokens.issue(record.scope());
    let invocation = profile.interactive(InteractiveRequest {
        prompt: request.prompt.as_deref(),
        model: request.model.as_deref(),
        yolo: request.yolo == Some(true),
        takes_over: record.item.holds.is_some() && !record.is_ungranted,
        conversation,
        extra_args: &request.command,
        mcp_url: &services.mcp_url(),
        workdir,
        scratch_dir: &scratch_folder(services, &record.item.id),
        env: services.launch_environment(env, Some(&token)),
    })?;
    Ok(Program {
        cli: profile.name,
        path: invocation.program,
        args: invocation.args,
        env: invocation.env,
    })
}

fn terminal(request: &Spawn, workdir: &Path, env: Environment) -> Result<Program> {
    let for_agents = [
        ("yolo", request.yolo == Some(true)),
        ("model", request.model.is_some()),
        ("prompt", request.prompt.is_some()),
    ];
    if let Some((field, _)) = for_agents.iter().find(|(_, given)| *given) {
        bail!(Error::bad_request(format!(
            "spawn: field '{field}' is not allowed for kind 'terminal'"
        )));
    }
    let shell = env.get("SHELL").filter(|shell| !shell.is_empty());
    let name =
        request.command.first().or(request.cli.as_ref()).or(shell).map_or("sh", String::as_str);
    let path = process::find_program(name, &env, workdir).with_context(|| {
        let message =
            format!("`{name}` is not a program on your PATH; check its name or install it");
        Error::new(ErrorCode::SpawnFailed, message)
    })?;
    let cli = name.rsplit('/').next().unwrap_or(name).into();
    Ok(Program { cli, path, args: request.command.iter().skip(1).cloned().collect(), env })
}

/// Reads the field of a frame that names a folder.
pub fn folder(frame: &str, field: &str, asked: &str, env: &Environment) -> Result<PathBuf> {
    let path = crate::home::expand(asked, env.get("HOME"));
    ensure!(
        path.is_absolute(),
        Error::bad_request(format!("{frame}: field '{field}' must be an absolute path"))
    );
    path.canonicalize().ok().filter(|path| path.is_dir()).with_context(|| {
        let path = path.display();
        Error::bad_request(format!(
            "{frame}: {field} '{path}' does not exist or is not a directory"
        ))
    })
}

pub fn checked_name(name: &str) -> Result<String, Error> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > LONGEST_NAME || name.contains(char::is_control) {
        return Err(Error::bad_request(format!(
            "a session's name is one line of 1 to {LONGEST_NAME} characters; choose another"
        )));
    }
    Ok(name.into())
}

fn terminal_environment(mut env: Environment, id: &str) -> Environment {
    let names_host = |variable: &str, known: &str| match known.ends_with('_') {
        true => variable.starts_with(known),
        false => variable == known,
    };
    env.retain(|variable, _| !HOST_IDENTITY.iter().any(|known| names_host(variable, known)));
    let ours = [
        ("TERM", "xterm-256color"),
        ("COLORTERM", "truecolor"),
        ("TERM_PROGRAM", "canopy"),
        ("TERM_PROGRAM_VERSION", env!("CARGO_PKG_VERSION")),
        (ID_VARIABLE, id),
    ];
    env.extend(ours.map(|(variable, value)| (variable.into(), value.into())));
    env
}
