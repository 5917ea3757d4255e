//! What a graph has done, as Markdown for the morning after.

use std::collections::HashMap;

use anyhow::Result;
use canopy_protocol::graph::{Finding, LogKind, SpecStatus, SpecSummary, Tokens};
use rusqlite::Connection;

use super::store::{log, runs, view};
use crate::redact::redact;
use crate::schedule::local;
use crate::text::printable;

const LIMITS_LISTED: u32 = 50;

/// `wanted` is an id, a name or an id's prefix.
pub fn markdown(db: &Connection, wanted: &str) -> Result<String> {
    let graph = view::graph(db, wanted)?;
    let (state, seconds) = (&graph.state, runs::seconds_by_spec(db, &graph.id)?);
    let with = |status: &[SpecStatus]| {
        Vec::from_iter(state.specs.iter().filter(|it| status.contains(&it.status)))
    };
    let (completed, total) = (with(&[SpecStatus::Completed]), state.specs.len());
    let status = if state.blocked { "blocked" } else { state.status.as_str() };
    let branch = state.branch.as_ref().map(|it| format!(" on {}", text(it))).unwrap_or_default();
    let mut page = format!(
        "# {}\n\nThe graph is {status}, with {} of {total} specs completed{branch}.",
        text(&graph.document.name),
        completed.len()
    );
    let time = state.specs.iter().filter_map(|spec| seconds.get(&spec.id)).sum();
    let tokens = state.specs.iter().filter_map(|spec| spec.tokens).reduce(Tokens::plus);
    page += &format!(" Its nodes took {}.\n", spent(time, tokens));
    page.extend(state.blocker.iter().map(|why| format!("\n{}\n", text(why))));
    page.extend(
        state
            .waiting
            .iter()
            .map(|it| format!("\nIt goes on at {}. {}\n", local(it.until), text(&it.reason))),
    );

    let mut findings = HashMap::<_, Vec<_>>::new();
    for (spec_id, node, found) in runs::last_findings(db, &graph.id)? {
        let line = |finding: Finding| text(&redact(&format!("{node}, {finding}")));
        findings.entry(spec_id).or_default().extend(found.into_iter().map(line));
    }
    let item = |spec: &SpecSummary| {
        let mut item =
            text(&Vec::from_iter(spec.code.iter().chain([&spec.name]).cloned()).join(" "));
        item.extend(spec.commit.iter().map(|commit| format!(" as `{commit:.7}`")));
        item.extend(seconds.get(&spec.id).map(|&time| format!(" ({})", spent(time, spec.tokens))));
        let details = spec
            .blocker
            .iter()
            .map(|why| text(why))
            .chain(findings.get(&spec.id).cloned().unwrap_or_default());
        item + &String::from_iter(details.map(|detail| format!("\n  - {detail}")))
    };
    let limits = log::latest(db, &graph.id, &[LogKind::LimitHit], LIMITS_LISTED)?;
    let limits = limits
        .iter()
        .rev()
        .map(|it| format!("{}: {}", local(it.created_at), text(&redact(&it.message))));
    let items = |specs: Vec<&SpecSummary>| Vec::from_iter(specs.into_iter().map(item));
    for (title, items) in [
        ("Completed", items(completed)),
        ("Failed", items(with(&[SpecStatus::Failed]))),
        ("Skipped", items(with(&[SpecStatus::Skipped]))),
        (
            "Still to do",
            items(with(&[SpecStatus::Running, SpecStatus::Interrupted, SpecStatus::Pending])),
        ),
        ("Limits", limits.collect()),
    ] {
        page.extend(
            (!items.is_empty()).then(|| format!("\n## {title}\n\n- {}\n", items.join("\n- "))),
        );
    }
    Ok(page)
}

fn spent(seconds: f64, tokens: Option<Tokens>) -> String {
    let tokens =
        tokens.map(|Tokens { input, output }| format!(", {input} tokens in and {output} out"));
    runs::as_duration(seconds) + &tokens.unwrap_or_default()
}

/// One line in which nothing is markup.
fn text(raw: &str) -> String {
    let line = printable(&Vec::from_iter(raw.split_whitespace()).join(" "));
    let escape = |(index, character): (usize, char)| {
        let is_markup =
            "\\`*_[]<>&~".contains(character) || (index == 0 && "#-+".contains(character));
        is_markup.then_some('\\').into_iter().chain([character])
    };
    line.chars().enumerate().flat_map(escape).collect()
}
