//! A cause as an item: what went wrong, and the ways on.

use anstream::adapter::strip_str;
use anyhow::Result;
use canopy_protocol::graph::RunDetail;
use canopy_protocol::graph::without_commands;
use canopy_protocol::inbox::RETRY;
use canopy_protocol::inbox::{Choice, Detail, Format, Item, ItemKind};
use canopy_protocol::layout::View;
use canopy_protocol::roster::RosterEntry;
use rusqlite::Connection;

use super::answering::{CONTINUE, DISMISS, PAID, SKIP};
use super::causes::{Cause, Matter, agent_of};
use crate::graph::stuck::{self, Stuck};
use crate::redact::redact;
use crate::roster::needs_paying;
use crate::wording::listed;

const TAIL_LINES: usize = 20;
const LONGEST_LINE: usize = 300;

pub fn item(db: &Connection, cause: &Cause) -> Result<Item> {
    let mut item = match &cause.matter {
        Matter::Graph(stop) => of_graph(db, cause, stop)?,
        Matter::Parked(parked) => {
            let title = format!("\"{}\" is parked", parked.spec.as_ref().map_or("", |it| &it.name));
            stuck_on(db, cause, parked, ItemKind::ParkedSpec, &title)?
        }
        Matter::Limit(mark) => of_limit(cause, mark),
    };
    item.choices.push(Choice::new(DISMISS, "leave it as it is, and drop this item"));
    Ok(item)
}

fn of_graph(db: &Connection, cause: &Cause, stop: &Stuck) -> Result<Item> {
    let (kind, how) = match stop.has_failed {
        true => (ItemKind::FailedGraph, "has failed"),
        false => (ItemKind::BlockedGraph, "is blocked"),
    };
    let place = stop.spec.as_ref().map(|spec| format!(" on \"{}\"", spec.name));
    let title = format!("{} {how}{}", stop.graph.name, place.unwrap_or_default());
    let mut item = stuck_on(db, cause, stop, kind, &title)?;
    let mut going_on = "go on from where it stopped";
    if stop.is_background {
        (item.view, going_on) = (Some(View::Background), "run it again now");
    }
    item.choices.insert(0, Choice::new(CONTINUE, going_on));
    Ok(item)
}

fn stuck_on(
    db: &Connection,
    cause: &Cause,
    Stuck { graph, spec, why, is_background, .. }: &Stuck,
    kind: ItemKind,
    title: &str,
) -> Result<Item> {
    let noun = if *is_background { "agent" } else { "graph" };
    let asker = format!("{noun} {}", graph.name);
    let mut item = Item::new(cause.id.clone(), kind, title, &asker, cause.since);
    item.view = Some(View::Graph(graph.id.clone()));
    item.details.push(Detail::new(
        "cause",
        &redact(&strip_str(without_commands(why)).to_string()),
        Format::Text,
    ));
    if let Some(spec) = spec {
        item.details.extend(stuck::failing_run(db, &graph.id, &spec.id)?.iter().flat_map(evidence));
        item.choices = vec![
            Choice::new(RETRY, "send it back to its implementer, with its work"),
            Choice::new(SKIP, "skip the spec, and go on"),
        ];
        item.takes_text = true;
    }
    Ok(item)
}

fn evidence(RunDetail { run, output, findings, .. }: &RunDetail) -> Vec<Detail> {
    let field = |key: &str| output[key].as_str().unwrap_or_default();
    // What an agent prints is its harness's records.
    let printed = |key| if run.platform.is_none() { tail(field(key)) } else { String::new() };
    let findings: Vec<_> = findings.iter().map(ToString::to_string).collect();
    let parts = [
        ("command", field("command").to_owned(), Format::Code),
        ("output", printed("stdout"), Format::Code),
        ("errors", printed("stderr"), Format::Code),
        ("findings", tail(&findings.join("\n")), Format::Text),
    ];
    let given = parts.into_iter().filter(|(_, text, _)| !text.is_empty());
    given.map(|(label, text, format)| Detail::new(label, &text, format)).collect()
}

fn tail(printed: &str) -> String {
    // Colours may have split a secret when it was first looked for.
    let plain = redact(&strip_str(printed).to_string());
    let mut lines: Vec<_> = plain.trim_end().lines().rev().take(TAIL_LINES).collect();
    lines.reverse();
    // Of a line that was drawn over, such as a progress bar, the last state.
    let last_drawn = lines.iter().filter_map(|line| line.rsplit('\r').next());
    Vec::from_iter(last_drawn.map(|line| format!("{line:.LONGEST_LINE$}"))).join("\n")
}

fn of_limit(cause: &Cause, mark: &RosterEntry) -> Item {
    let (need, answer, done) = match needs_paying(mark) {
        true => ("needs paying", PAID, "it is paid"),
        false => ("needs a login", RETRY, "you have logged in"),
    };
    let (title, asker) = (format!("{} {need}", agent_of(mark)), format!("agent {}", mark.platform));
    let mut item = Item::new(cause.id.clone(), ItemKind::Limit, &title, &asker, cause.since);
    let reason = redact(mark.reason.as_deref().unwrap_or_default());
    item.details.push(Detail::new("cause", &reason, Format::Text));
    let held: Vec<_> = cause.held_graphs().map(|held| held.graph.name.clone()).collect();
    item.details
        .extend((!held.is_empty()).then(|| Detail::new("blocks", &listed(&held), Format::Text)));
    item.choices
        .push(Choice::new(answer, &format!("{done}: use it again, and let its graphs go on")));
    item.view = Some(View::Roster);
    item
}
