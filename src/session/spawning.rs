//! From a request to a launch: where, what, under which name and in which environment.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::session::{Session, SessionKind, SessionStatus, Spawn};
use canopy_protocol::{Error, ErrorCode};
use jiff::Timestamp;

use super::records::Record;
use super::ssh_agent;
use crate::dispatch::{Scope, Services};
use crate::git;
use crate::harness::{Harnesses, InteractiveRequest};
use crate::process::{self, Environment, Io, Launch};
use crate::terminal::Size;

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
}

/// The folder of a session's launch files.
pub fn scratch_folder(services: &Services, id: &str) -> PathBuf {
    services.home.join("sessions").join(id)
}

/// The name in the plan is the one asked for, or else the program's.
pub async fn plan(services: &Services, id: &str, request: Spawn, env: Environment) -> Result<Plan> {
    let workdir = folder("spawn", "workdir", &request.workdir, &env)?;
    let name = request.name.as_deref().map(checked_name).transpose()?;
    let env = terminal_environment(ssh_agent::linked(&services.home, env), id);
    let size = Size::clamped(request.cols.unwrap_or(80), request.rows.unwrap_or(24));
    let is_agent = request.kind == SessionKind::Agent;
    let Program { cli, path, args, env } = match request.kind {
        SessionKind::Agent => agent(services, id, &request, &workdir, env).await?,
        SessionKind::Terminal => {
            terminal(&request, &workdir, services.launch_environment(env, None))?
        }
    };
    let now = Timestamp::now();
    let mut item = Session {
        id: id.into(),
        name: name.unwrap_or_else(|| cli.clone()),
        kind: request.kind,
        cli,
        model: request.model,
        workdir: String::new(),
        project: String::new(),
        branch: None,
        title: None,
        started_at: now,
        pid: None,
        cols: size.cols,
        rows: size.rows,
        last_output_at: now,
        status: if is_agent { SessionStatus::Unknown } else { SessionStatus::Idle },
        exit_code: None,
        detail: None,
        unseen: false,
        background_jobs: 0,
        waiting_prompts: 0,
        changes: None,
    };
    move_to(&mut item, &workdir);
    let io = Io::Pty { cols: size.cols, rows: size.rows };
    // What a person puts in the background of a shell is meant to outlive it; an agent's is not.
    let launch = Launch {
        key: id.into(),
        program: path,
        args,
        env,
        cwd: workdir,
        io,
        sweep_on_exit: is_agent,
    };
    Ok(Plan { record: Record { item, is_shell: !is_agent && request.command.is_empty() }, launch })
}

/// Sets a session's folder, and the project and branch that go with it.
pub fn move_to(item: &mut Session, folder: &Path) {
    let location = git::locate(folder);
    item.workdir = folder.display().to_string();
    item.project = location.as_ref().map_or(folder, |found| &found.project).display().to_string();
    item.branch = location.and_then(|found| found.branch);
}

struct Program {
    cli: String,
    path: PathBuf,
    args: Vec<String>,
    env: Environment,
}

async fn agent(
    services: &Services,
    id: &str,
    request: &Spawn,
    workdir: &Path,
    env: Environment,
) -> Result<Program> {
    let missing = || Error::bad_request("spawn: field 'cli' is needed for kind 'agent'");
    let cli = request.cli.clone().with_context(missing)?;
    let harnesses = Harnesses::load(&services.config.current().clis)?;
    let profile = harnesses.get(&cli)?;
    let yolo = request.yolo.unwrap_or(false);
    ensure!(
        !yolo || profile.has_yolo(),
        Error::bad_request(format!("spawn: harness '{cli}' has no yolo mode"))
    );
    let token = services.tokens.issue(Scope::Session(id.into())).await?;
    let invocation = profile.interactive(InteractiveRequest {
        prompt: request.prompt.as_deref(),
        model: request.model.as_deref(),
        yolo,
        extra_args: &request.command,
        mcp_url: &services.mcp_url(),
        workdir,
        scratch_dir: &scratch_folder(services, id),
        env: services.launch_environment(env, Some(&token)),
    })?;
    Ok(Program { cli, path: invocation.program, args: invocation.args, env: invocation.env })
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
    let path = match (Path::new(asked).strip_prefix("~"), env.get("HOME")) {
        (Ok(inside), Some(home)) => Path::new(home).join(inside),
        _ => PathBuf::from(asked),
    };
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
        ("CANOPY_SESSION_ID", id),
    ];
    env.extend(ours.map(|(variable, value)| (variable.into(), value.into())));
    env
}
