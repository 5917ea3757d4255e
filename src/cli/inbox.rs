//! `canopy inbox` and `canopy autonomy`

use std::process::ExitCode;

use anyhow::Result;
use canopy_protocol::advisory::ListAdvisories;
use canopy_protocol::consent::{GetAutonomy, Level, ListGrants, RevokeGrant, SetAutonomy};
use canopy_protocol::inbox::{AnswerItem, Item, ListAudit, ListInbox, Outcome};
use canopy_protocol::layout::View;

use super::choice::one_of;
use super::when::local;
use super::{Context, output};
use crate::{consent, id};

#[derive(clap::Args)]
pub struct Inbox {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List what waits for you, with each command, argument and diff
    List,
    /// Show one item
    Show { id: String },
    /// Answer an item
    Answer {
        id: String,
        /// allow, always or deny; another of the item's choices; or text, for a question
        #[arg(required = true)]
        answer: Vec<String>,
        /// For the agent, such as why it is denied
        #[arg(long, allow_hyphen_values = true)]
        note: Option<String>,
    },
    /// List what `always` has granted
    Grants,
    /// End a grant, so that the dial decides again
    Revoke { capability: String },
    /// List the gate's decisions and your answers
    Log {
        /// How many of the latest
        #[arg(short = 'n', long, default_value_t = 100)]
        limit: u32,
    },
}

#[derive(clap::Args)]
pub struct Autonomy {
    /// ask confirms every write, flow announces low and medium ones, trusted runs those silently
    #[arg(value_parser = one_of(Level::ALL, Level::as_str))]
    level: Option<Level>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, Inbox { command, json }: Inbox) -> Result<ExitCode> {
    let mut daemon = context.connect()?;
    match command.unwrap_or(Command::List) {
        Command::List => match daemon.call(&ListInbox {})?.items {
            items if json => output::json(&items)?,
            items if items.is_empty() => output::line("Nothing waits for you.")?,
            items => output::line(&items.iter().map(describe).collect::<Vec<_>>().join("\n\n"))?,
        },
        Command::Show { id } => {
            let item = crate::inbox::resolve(&id, &daemon.call(&ListInbox {})?.items)?.clone();
            if json { output::json(&item)? } else { output::line(&describe(&item))? }
        }
        Command::Answer { id, answer, note } => {
            let answered = daemon.call(&AnswerItem { id, answer: answer.join(" "), note })?;
            if json {
                output::json(&answered)?
            } else {
                output::line(&answered.text)?
            }
            if matches!(answered.outcome, Outcome::Failed | Outcome::Changed) {
                return Ok(ExitCode::FAILURE);
            }
        }
        Command::Grants => match daemon.call(&ListGrants {})?.grants {
            grants if json => output::json(&grants)?,
            grants => output::table(
                ["capability", "up to", "granted"],
                grants
                    .into_iter()
                    .map(|it| [it.capability_ref, it.max_risk.to_string(), local(it.created_at)]),
            )?,
        },
        Command::Revoke { capability } => {
            let done = daemon.call(&RevokeGrant { capability: capability.clone() })?;
            let text = format!("Revoked: the dial decides on {capability} again.");
            if json { output::json(&done)? } else { output::line(&text)? }
        }
        Command::Log { limit } => match daemon.call(&ListAudit { limit: Some(limit) })?.entries {
            entries if json => output::json(&entries)?,
            entries => output::table(
                ["time", "decision", "subject", "risk", "asker", "what"],
                entries.into_iter().rev().map(|it| {
                    let risk = it.risk.map(|risk| risk.to_string()).unwrap_or_default();
                    let (asker, text) = (it.asker.unwrap_or_default(), format!("{:.100}", it.text));
                    [local(it.at), it.decision, it.subject, risk, asker, text]
                }),
            )?,
        },
    }
    Ok(ExitCode::SUCCESS)
}

/// What an agent wrote is set off by a bar, so that it cannot pass for a line of Canopy's.
fn describe(item: &Item) -> String {
    let (id, since) = (id::short(&item.id), local(item.asked_at));
    let kind = item.kind.as_str().replace('_', " ");
    let mut lines = vec![format!("{id}  {kind}  {}  {since}", item.asker)];
    lines.push(format!("  {}", item.title));
    lines.extend(item.consent.iter().map(|terms| {
        let (capability, risk) = (&terms.capability_ref, terms.effective_risk);
        format!("  {capability}, {risk} risk: {}", terms.reason.explain())
    }));
    for detail in item.details.iter().filter(|detail| detail.text != item.title) {
        match detail.text.contains('\n') {
            false => lines.push(format!("  {} │ {}", detail.label, detail.text)),
            true => {
                lines.push(format!("  {}", detail.label));
                lines.extend(detail.text.lines().map(|line| format!("    │ {line}")));
            }
        }
    }
    let mut answers: Vec<_> = item.choices.iter().map(|choice| choice.answer.as_str()).collect();
    answers.extend(item.takes_text.then_some("<text>"));
    lines.push(match (answers.is_empty(), &item.view) {
        (true, Some(View::Terminal(session))) => {
            format!("  Answer it in its pane: canopy attach {}", id::short(session))
        }
        (true, _) => "  Answer it in its pane: open it from the TUI's inbox.".into(),
        (false, _) => format!("  canopy inbox answer {id} {}", answers.join(" / ")),
    });
    lines.join("\n")
}

pub fn autonomy(context: &Context, Autonomy { level, json }: Autonomy) -> Result<()> {
    let mut daemon = context.connect()?;
    let dial = match level {
        Some(level) => daemon.call(&SetAutonomy { level })?,
        None => daemon.call(&GetAutonomy {})?,
    };
    // An agent may not ask.
    let advisories = daemon.call(&ListAdvisories {}).unwrap_or_default().items;
    advisories.iter().filter(|it| it.topic == consent::TOPIC).for_each(|it| output::note(&it.text));
    if json {
        return output::json(&dial);
    }
    let (level, requested) = (dial.level, dial.requested);
    output::line(&match dial.org_max_autonomy {
        None => level.to_string(),
        Some(_) if level != requested => {
            format!("{level} (you chose {requested}; your organisation caps it at {level})")
        }
        Some(ceiling) => format!("{level} (your organisation's ceiling is {ceiling})"),
    })
}
