//! `canopy roster`

use anyhow::Result;
use canopy_protocol::preflight::agent_label;
use canopy_protocol::roster::{Availability, CheckRoster, ClearRoster, ListRoster, SetRoster};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::json;

use super::when::{future_time, local};
use super::{Context, output};
use crate::harness::limit::{self, Trouble, TroubleKind};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List what you and the engine have marked
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Say whether a graph would use an agent now
    Check {
        platform: String,
        model: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Mark a platform, or some of its models
    #[command(group = clap::ArgGroup::new("state").required(true))]
    Set {
        platform: String,
        /// A model, or a prefix that ends in * [default: every model]
        pattern: Option<String>,
        /// Let graphs use it, whatever a wider entry or an earlier limit says
        #[arg(long, group = "state")]
        available: bool,
        /// Have graphs pass over it
        #[arg(long, group = "state")]
        unavailable: bool,
        /// Why, for whoever reads the list or a blocked graph
        #[arg(long, allow_hyphen_values = true)]
        reason: Option<String>,
        /// When it is back: an RFC 3339 time, 18:30, "2027-01-05 09:00", or in 45m
        #[arg(long, value_name = "TIME")]
        until: Option<String>,
    },
    /// Remove an entry, and the limits that the engine noted under it
    Clear { platform: String, pattern: Option<String> },
    /// Show how a harness's error is read
    Explain {
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Read it as of this RFC 3339 time
        #[arg(long, value_name = "TIME")]
        now: Option<Timestamp>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::List { json } => list(context, json),
        Command::Check { platform, model, json } => {
            let answer = context.connect()?.call(&CheckRoster { platform, model })?;
            if json {
                return output::json(&answer);
            }
            let agent = agent_label(&answer.platform, answer.model.as_deref());
            output::line(&standing(&agent, answer.state, answer.until, answer.reason))
        }
        Command::Set { platform, pattern: model_pattern, available, reason, until, .. } => {
            let state = if available { Availability::Available } else { Availability::Unavailable };
            let until = until.map(|it| future_time(&it, &ZonedDateTime::now())).transpose()?;
            let until = until.map(|until| until.to_string());
            let set = SetRoster { platform, model_pattern, state, reason, until };
            let reply = context.connect()?.call(&set)?;
            reply.warning.inspect(|warning| output::note(&format!("canopy: warning: {warning}")));
            let entry = reply.entry;
            let agent = agent_label(&entry.platform, entry.model_pattern.as_deref());
            output::line(&standing(&agent, entry.state, entry.until, entry.reason))
        }
        Command::Clear { platform, pattern: model_pattern } => {
            let agent = agent_label(&platform, model_pattern.as_deref());
            match context.connect()?.call(&ClearRoster { platform, model_pattern })?.cleared {
                0 => output::note(&format!("{agent} has no entry; see `canopy roster list`")),
                _ => output::line(&format!("{agent} is cleared"))?,
            }
            Ok(())
        }
        Command::Explain { text, now, json } => {
            let now = now.unwrap_or_else(Timestamp::now).to_zoned_datetime(TimeZone::system());
            explain(limit::read(&text, &now).as_ref(), json)
        }
    }
}

fn list(context: &Context, json: bool) -> Result<()> {
    let entries = context.connect()?.call(&ListRoster {})?.entries;
    if json {
        return output::json(&entries);
    }
    let rows = entries.into_iter().map(|entry| {
        let models = entry.model_pattern.unwrap_or_else(|| "*".into());
        let until = entry.until.map_or_else(|| "-".into(), local);
        let (state, set_by) = (entry.state.to_string(), entry.set_by.to_string());
        [entry.platform, models, state, until, set_by, entry.reason.unwrap_or_default()]
    });
    output::table(["platform", "models", "state", "until", "set by", "reason"], rows)
}

fn standing(
    agent: &str,
    state: Availability,
    until: Option<Timestamp>,
    reason: Option<String>,
) -> String {
    let until = until.map(|until| format!(" until {}", local(until))).unwrap_or_default();
    let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    format!("{agent} is {state}{until}{reason}")
}

/// `kind` says what is done about it, and `cause` tells apart what is treated alike.
fn explain(trouble: Option<&Trouble>, json: bool) -> Result<()> {
    let (kind, cause, meaning) = match trouble.map(|trouble| trouble.kind) {
        None => ("none", None, "no limit; a run that ends with it counts as a crash"),
        Some(TroubleKind::Wait) => ("wait", Some("usage_limit"), "a usage limit"),
        Some(TroubleKind::Retry) => ("retry", Some("rate_limit"), "a rate limit or an overload"),
        Some(TroubleKind::Network) => ("retry", Some("network"), "a network error"),
        Some(TroubleKind::Pay) => ("pay", Some("billing"), "the agent is out until someone pays"),
        Some(TroubleKind::Login) => {
            ("none", Some("login"), "no limit, but the agent is out until someone logs in")
        }
    };
    let resets_at = trouble.and_then(|trouble| trouble.resets_at);
    let scope = trouble.map(|it| if it.is_of_one_model() { "model" } else { "account" });
    if json {
        let reading = json!({"kind": kind, "resets_at": resets_at, "cause": cause, "scope": scope});
        return output::json(&reading);
    }
    output::line(&format!("kind       {kind} ({meaning})"))?;
    let reset = resets_at.map(|at| format!("{at} ({})", local(at)));
    output::line(&format!("resets_at  {}", reset.as_deref().unwrap_or("-")))?;
    output::line(&format!("scope      {}", scope.unwrap_or("-")))
}
