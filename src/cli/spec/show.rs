//! How specs and notes are printed.

use anyhow::Result;
use canopy_protocol::backlog::{ImportOutcome, Imported, Note, SpecDetail, SpecLink, SpecRow};
use canopy_protocol::graph::SpecStatus;

use crate::cli::output;
use crate::graph::report::in_full;
use crate::id;
use crate::wording::listed;

pub fn code(spec: &SpecRow) -> String {
    spec.code.clone().unwrap_or_else(|| "-".into())
}

/// Its name, with the specs that it still waits for.
pub fn name(spec: &SpecRow) -> String {
    let unmet = spec.after.iter().filter(|earlier| !earlier.status.is_done());
    let unmet: Vec<_> = unmet.map(handle).collect();
    match unmet.is_empty() || !matches!(spec.status, SpecStatus::Pending | SpecStatus::Interrupted)
    {
        true => spec.name.clone(),
        false => format!("{} (waits for {})", spec.name, listed(&unmet)),
    }
}

fn handle(spec: &SpecLink) -> String {
    spec.code.clone().unwrap_or_else(|| id::short(&spec.id).into())
}

pub fn list(specs: &[SpecRow]) -> Result<()> {
    if specs.is_empty() {
        output::note("No specs; make some with `canopy spec create` or `canopy spec import`.");
        return Ok(());
    }
    let row = |spec: &SpecRow| {
        let (status, attempts) = (spec.status.to_string(), spec.attempts.to_string());
        [id::short(&spec.id).into(), code(spec), status, attempts, name(spec)]
    };
    output::table(["id", "code", "status", "attempts", "name"], specs.iter().map(row))
}

pub fn imported(imported: &Imported, json: bool) -> Result<()> {
    let Imported { specs, notes } = imported;
    if json {
        output::json(specs)?;
    } else if !specs.is_empty() {
        let rows = specs.iter().map(|it| {
            [id::short(&it.spec.id).into(), code(&it.spec), it.outcome.to_string(), name(&it.spec)]
        });
        output::table(["id", "code", "import", "name"], rows)?;
    }
    notes.iter().for_each(|note| output::note(note));
    let counts = ImportOutcome::ALL.iter().map(|&outcome| {
        format!("{} {outcome}", specs.iter().filter(|it| it.outcome == outcome).count())
    });
    output::note(&format!("{}.", counts.collect::<Vec<_>>().join(", ")));
    Ok(())
}

pub fn detail(detail: &SpecDetail) -> Result<()> {
    let SpecDetail { spec, description, commit_message, origin, queues, spend, screenshots } =
        detail;
    let after = spec.after.iter().map(|it| format!("{} {} ({})", handle(it), it.name, it.status));
    let queues = queues.iter().map(|queue| match &queue.group {
        Some(group) => format!("{}, group {group}", queue.name),
        None => queue.name.clone(),
    });
    let facts = [
        ("Id", Some(spec.id.clone())),
        ("Code", spec.code.clone()),
        ("Status", Some(spec.status.to_string())),
        ("Reason", spec.reason.clone().or(spec.blocker.clone())),
        ("Attempts", (spec.attempts > 0).then(|| spec.attempts.to_string())),
        ("Commit", spec.commit.clone()),
        ("Spent", (spend.seconds > 0.0).then(|| in_full(spend))),
        ("Workdir", spec.workdir.clone()),
        ("From", origin.clone().filter(|origin| !origin.starts_with("text:"))),
    ];
    output::line(commit_message.as_ref().unwrap_or(&spec.name))?;
    let facts = facts.into_iter().filter_map(|(label, value)| Some((label, value?)));
    let links = after.map(|it| ("After", it)).chain(queues.map(|it| ("Queue", it)));
    facts
        .chain(links)
        .chain(screenshots.iter().map(|it| ("Picture", format!("{}  {}", it.path, it.title()))))
        .try_for_each(|(label, value)| output::line(&format!("{label:<10}{value}")))?;
    output::line("")?;
    body(description)
}

pub fn notes(notes: &[Note]) -> Result<()> {
    if notes.is_empty() {
        output::note("No notes; leave one with --write.");
        return Ok(());
    }
    let sections = notes.iter().map(|note| format!("## {}\n{}", note.owner, note.body));
    body(&sections.collect::<Vec<_>>().join("\n\n"))
}

/// Tabs are kept, since code in a spec may depend on them.
pub fn body(text: &str) -> Result<()> {
    let is_unsafe = |char: char| char.is_control() && !matches!(char, '\n' | '\t');
    output::raw(
        format!("{}\n", text.trim_end().replace("\r\n", "\n").replace(is_unsafe, " ")).as_bytes(),
    )
}
