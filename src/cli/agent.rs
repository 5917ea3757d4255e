//! `canopy session prompt`, `wait` and `signal`

use std::io::Read;

use anyhow::{Context as _, Result, bail, ensure};
use canopy_protocol::agent::{
    CancelPrompts, Prompt, PromptSession, SignalStatus, WaitForSession, Waited,
};
use canopy_protocol::session::{Session, SessionStatus};
use jiff::{SignedDuration, Timestamp, ZonedDateTime, civil};

use super::{Context, output};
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
        /// working, idle, blocked, done, failed or unknown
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
            let now = ZonedDateTime::now();
            let at = time_to_send(&at, &now)?;
            context.connect()?.call(&Prompt { id, text: prompt_text(text)?, at: Some(at) })?;
            let local = at.to_zoned_datetime(now.time_zone().clone());
            output::note(&format!("Queued for {}", local.strftime("%F %T %Z")));
        }
        Command::Prompt { session: id, text, wait, timeout, at: None } => {
            let request =
                PromptSession { id, text: prompt_text(text)?, wait, timeout_secs: timeout };
            let waited = context.connect()?.call(&request)?;
            let session = in_time(waited).context("the prompt was submitted")?;
            if wait && session.status == SessionStatus::Failed {
                bail!("the prompt was submitted, but {}", standing(&session));
            }
        }
        Command::Cancel { session: id } => drop(context.connect()?.call(&CancelPrompts { id })?),
        Command::Wait { session: id, condition, timeout } => {
            let request = WaitForSession { id, condition, timeout_secs: timeout };
            in_time(context.connect()?.call(&request)?)?;
        }
        Command::Signal { status, detail, conversation } => {
            // The same hook also runs outside Canopy, where there is nobody to tell.
            if let Ok(id) = std::env::var("CANOPY_SESSION_ID") {
                context.connect()?.call(&SignalStatus { id, status, detail, conversation })?;
            }
        }
    }
    Ok(())
}

fn prompt_text(argument: String) -> Result<String> {
    if argument != "-" {
        return Ok(argument);
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(MOST_INPUT_BYTES).read_to_end(&mut bytes)?;
    ensure!(
        (bytes.len() as u64) < MOST_INPUT_BYTES,
        "a prompt may hold 1 MiB at most; put it in a file and name that instead"
    );
    text::decode(&bytes, "the prompt")
}

fn in_time(waited: Waited) -> Result<Session> {
    ensure!(!waited.timed_out, "timed out while {}", standing(&waited.session));
    Ok(waited.session)
}

fn standing(session: &Session) -> String {
    let detail = session.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
    format!("the status of `{}` is {}{detail}", session.name, session.status)
}

/// A time of day is the next one. A time with no offset is local.
fn time_to_send(written: &str, now: &ZonedDateTime) -> Result<Timestamp> {
    let local = |time: civil::DateTime| time.to_zoned_datetime(now.time_zone().clone());
    let at = if let Ok(exact) = written.parse::<Timestamp>() {
        exact
    } else if let Ok(time) = written.parse::<civil::DateTime>() {
        local(time)?.timestamp()
    } else if let Ok(time) = civil::Time::strptime("%H:%M", written) {
        let day = if time > now.time() { now.date() } else { now.date().tomorrow()? };
        local(day.to_datetime(time))?.timestamp()
    } else if let Ok(delay) = written.parse::<SignedDuration>() {
        now.timestamp().checked_add(delay)?
    } else {
        bail!("{written:?} is not a time; write it as 18:30, as \"2027-01-05 09:00\" or as 45m");
    };
    ensure!(at >= now.timestamp(), "{written} has passed; give a later time, or leave out --at");
    Ok(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_to_send_is_the_next_such_time() {
        let now: ZonedDateTime = "2027-01-04T20:00+01:00[+01:00]".parse().unwrap();
        for (written, expected) in [
            ("21:30", "2027-01-04T20:30:00Z"),
            ("9:00", "2027-01-05T08:00:00Z"),
            ("1h 30m", "2027-01-04T20:30:00Z"),
            ("2027-01-06 09:00", "2027-01-06T08:00:00Z"),
            ("2027-01-06T09:00:00Z", "2027-01-06T09:00:00Z"),
        ] {
            assert_eq!(time_to_send(written, &now).unwrap().to_string(), expected);
        }
        for written in ["2026-01-06 09:00", "25:00", "45", "soon"] {
            assert!(time_to_send(written, &now).is_err(), "{written}");
        }
    }
}
