//! `canopy session prompt`, `continue`, `cancel`, `wait` and `signal`

use std::io::Read;

use anyhow::{Result, ensure};
use canopy_protocol::agent::{
    CancelPrompts, ContinueAfterLimit, Prompt, PromptSession, SignalStatus, WaitForSession, Waited,
};
use canopy_protocol::session::SessionStatus;
use jiff::ZonedDateTime;

use super::choice::one_of;
use super::waiting::{Wait, standing, through_restarts};
use super::when::{future_time, local};
use super::{Context, output, person};
use crate::text;

/// More than any prompt may hold, even in UTF-16.
const MOST_INPUT_BYTES: u64 = 3 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Submit a prompt to an agent exactly once, as soon as it is ready for one
    Prompt {
        session: String,
        /// The prompt, or - to read it from standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Return when that turn ends
        #[arg(long)]
        wait: bool,
        /// Give up after this many seconds
        #[arg(long, value_name = "SECS")]
        timeout: Option<u32>,
        /// Send it later: at 18:30, at "2027-01-05 09:00", or in 45m
        #[arg(long, value_name = "TIME", conflicts_with_all = ["wait", "timeout"])]
        at: Option<String>,
    },
    /// Have an agent that hit a usage limit go on when that resets
    Continue {
        session: String,
        /// The prompt to send then [default: continue]
        #[arg(long, allow_hyphen_values = true)]
        text: Option<String>,
        /// In place of the time that the agent gave: 18:30, "2027-01-05 09:00", or in 45m
        #[arg(long, value_name = "TIME")]
        at: Option<String>,
    },
    /// Drop the prompts that wait for a session
    Cancel { session: String },
    /// Wait for something to happen in a session
    Wait {
        session: String,
        /// idle, blocked, exit or text:<regex>
        #[arg(long = "for", value_name = "WHAT")]
        condition: String,
        /// Exit with 1 after this many seconds
        #[arg(long, value_name = "SECS")]
        timeout: Option<u32>,
    },
    /// Give an agent's status, from one of its hooks
    Signal {
        #[arg(value_parser = one_of(SessionStatus::ALL, SessionStatus::as_str))]
        status: SessionStatus,
        /// What it asks for, or why it failed
        #[arg(long, allow_hyphen_values = true)]
        detail: Option<String>,
        /// The id by which its conversation can be resumed
        #[arg(long)]
        conversation: Option<String>,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::Prompt { session: id, text, at: Some(at), .. } => {
            let at = future_time(&at, &ZonedDateTime::now())?;
            context.connect()?.call(&Prompt { id, text: prompt_text(text)?, at: Some(at) })?;
            output::note(&format!("Queued for {}", local(at)));
        }
        Command::Prompt { session: id, text, wait, timeout, at: None } => {
            let request =
                PromptSession { id, text: prompt_text(text)?, wait, ..Default::default() };
            if output::can_redraw() {
                let (context, id) = (context.clone(), request.id.clone());
                std::thread::spawn(move || tell_when_blocked(&context, id));
            }
            let Waited { timed_out, session } =
                through_restarts(context, timeout, |timeout_secs, asked_at| PromptSession {
                    timeout_secs,
                    asked_at,
                    ..request.clone()
                })?;
            let (standing, name) = (standing(&session), &session.name);
            ensure!(
                !timed_out,
                "the prompt was submitted, but the wait timed out while {standing}"
            );
            if wait {
                let has_failed = session.status == SessionStatus::Failed;
                ensure!(!has_failed, "the prompt was submitted, but {standing}");
                let name = shlex::try_quote(name)?;
                output::note(&format!("Now {standing}. Its answer: canopy session read {name}"));
            }
        }
        Command::Continue { session: id, text, at } => {
            let at = at.map(|at| future_time(&at, &ZonedDateTime::now())).transpose()?;
            let reply = context.connect()?.call(&ContinueAfterLimit { id, text, at })?;
            let time = reply.at.map_or_else(|| "the reset".into(), local);
            output::note(&match reply.by_itself {
                true => format!("It goes on by itself at {time}, so nothing will be sent"),
                false => format!("It will be told to go on at {time}"),
            });
        }
        Command::Cancel { session: id } => drop(context.connect()?.call(&CancelPrompts { id })?),
        Command::Wait { session: id, condition, timeout } => {
            let request = WaitForSession { id, condition, timeout_secs: timeout, asked_at: None };
            Wait::Session(request).run(context)?;
        }
        Command::Signal { status, detail, conversation } => {
            // The same hook also runs outside Canopy, where there is nobody to tell.
            if let Ok(id) = std::env::var("CANOPY_SESSION_ID") {
                let request = SignalStatus { id, status, detail, conversation };
                through_restarts(context, None, |_, _| request.clone())?;
            }
        }
    }
    Ok(())
}

/// A prompt that waits behind a question would otherwise look stuck.
fn tell_when_blocked(context: &Context, id: String) -> Result<()> {
    let condition = "blocked".into();
    let request = WaitForSession { id, condition, timeout_secs: None, asked_at: None };
    let session = context.connect()?.call(&request)?.session;
    let (standing, name) = (standing(&session), shlex::try_quote(&session.name)?);
    output::note(&format!("Waiting, since {standing}. To answer: canopy attach {name}"));
    Ok(())
}

fn prompt_text(argument: String) -> Result<String> {
    if argument != "-" {
        return Ok(argument);
    }
    let mut bytes = Vec::new();
    person::stdin()?.take(MOST_INPUT_BYTES).read_to_end(&mut bytes)?;
    ensure!(
        (bytes.len() as u64) < MOST_INPUT_BYTES,
        "a prompt may hold 1 MiB at most; put it in a file and name that instead"
    );
    text::decode(&bytes, "the prompt")
}
