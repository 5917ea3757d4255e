//! Draws the roster: the agents with who is out, and the crews.

use canopy_protocol::layout::View;
use canopy_protocol::roster::Availability;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::canvas::Canvas;
use super::list::first_in_view;
use super::status::{FAILED, IDLE, Label, Mark, NEEDS_YOU, WAITING};
use crate::action::Action;
use crate::action::roster::RosterAction;
use crate::area::take_left;
use crate::keymap::Context;
use crate::state::roster::{Agent, Row};
use crate::state::{Extent, State, Target};
use crate::theme::Role;
use crate::when;

const NAME_WIDTH: std::ops::RangeInclusive<usize> = 18..=40;

enum Item<'a> {
    Text(Line<'static>),
    Row(&'a Row),
}

pub fn label(state: &State) -> Label<'_> {
    let out = state.roster_entries().filter(|it| it.state == Availability::Unavailable).count();
    let detail = if out > 0 { format!("{out} out") } else { String::new() };
    Label { detail, ..Label::named("roster") }
}

pub fn draw(canvas: &mut Canvas, room: Rect) {
    let (state, area) = (canvas.state, room.inner(Margin::new(1, 0)));
    if state.roster_view.crews.is_none() {
        return;
    }
    canvas.outdate_at(state.roster_entries().filter_map(|entry| entry.until));

    let rows = state.roster_rows();
    let (selected, items) =
        (rows.get(state.roster_cursor(&rows)), items(canvas, &rows, area.width));
    let at = items.iter().position(|item| matches!(item, Item::Row(row) if Some(*row) == selected));
    // With what stands before and after it, where there is room.
    let around = at.into_iter().flat_map(|at| [at + 2, at.saturating_sub(2), at]);
    let top = around.fold(state.extent(&View::Roster).top, |top, at| {
        first_in_view(top, Some(at), items.len(), area.height)
    });
    canvas.frame.measures.extents.insert(View::Roster, Extent { top, overflow: 0 });
    canvas.scrollbar(area, top, items.len());
    let widest = rows.iter().map(|row| cells(canvas, row).0.width() + 2).max().unwrap_or_default();
    let name_width = widest.clamp(*NAME_WIDTH.start(), *NAME_WIDTH.end());
    for (mut line, item) in area.rows().zip(items.into_iter().skip(top)) {
        match item {
            Item::Text(text) => drop(canvas.write(line, text)),
            Item::Row(row) => {
                let (mut name, mut about) = cells(canvas, row);
                canvas.target(line, Target::InRoster(row.clone()));
                if Some(row) == selected {
                    canvas.tint(line, Role::Selection);
                    let spans = name.spans.iter_mut().chain(&mut about.spans);
                    spans.for_each(|span| span.style = canvas.style(Role::Selection));
                }
                let width = name_width.min(usize::from(line.width) / 2);
                canvas.write(take_left(&mut line, width), name);
                canvas.write(line, about);
            }
        }
    }
}

fn items<'a>(canvas: &Canvas, rows: &'a [Row], width: u16) -> Vec<Item<'a>> {
    let heading = |text| Item::Text(canvas.strong(Role::Heading, text).into());
    let said =
        |text| canvas.paragraphs(Role::Muted, text, width.min(72)).into_iter().map(Item::Text);
    let (agents, crews) = rows.split_at(rows.partition_point(|row| row.crew().is_none()));
    let mut items = vec![heading("AGENTS")];
    items.extend(agents.iter().map(Item::Row));
    if agents.is_empty() {
        items.extend(said("No agent CLI is installed. Install one, and it shows here with any usage limit that keeps it out."));
    }
    items.extend([Item::Text(Line::default()), heading("CREWS")]);
    for (index, row) in crews.iter().enumerate() {
        items.extend(
            (index > 0 && matches!(row, Row::Crew(_))).then(|| Item::Text(Line::default())),
        );
        items.push(Item::Row(row));
    }
    if crews.is_empty() {
        items.extend(said(
            "A crew is a list of agents that graphs share, so that one change reaches them all.",
        ));
        let action = Action::InRoster(RosterAction::NewCrew);
        items.push(Item::Text(canvas.hint(Some(Context::Roster), action, "makes one").into()));
    }
    items
}

/// A row's name, and what there is to say of it.
fn cells(canvas: &Canvas, row: &Row) -> (Line<'static>, Line<'static>) {
    let state = canvas.state;
    let crew = row.crew().and_then(|name| state.crew(name));
    let muted = |text: &str| canvas.span(Role::Muted, text);
    match (row, state.agent_in(row), crew) {
        (Row::Member { at, .. }, Some(agent), Some(detail)) => {
            let (member, (mark, mut about)) = (&detail.crew.members[*at], standing(canvas, &agent));
            let effort = member.effort.iter().map(|effort| format!("effort {effort}  "));
            let minutes = member.timeout_minutes.map(|minutes| format!("{minutes} min  "));
            about.spans.insert(0, muted(&effort.chain(minutes).collect::<String>()));
            let name = canvas.span(Role::Text, agent.label());
            (vec![muted(&format!("{:>2} ", at + 1)), canvas.mark(mark), name].into(), about)
        }
        (_, Some(agent), _) => {
            let (mark, about) = standing(canvas, &agent);
            let (indent, name) = match &agent.models {
                Some(models) => ("   ", canvas.span(Role::Text, models)),
                None => (" ", canvas.strong(Role::Text, &agent.platform)),
            };
            (vec![muted(indent), canvas.mark(mark), name].into(), about)
        }
        (Row::User { graph, .. }, _, Some(detail)) => {
            let posts: Vec<_> = detail.bindings.iter().filter(|it| it.graph_id == *graph).collect();
            let name = canvas.span(Role::Text, posts.first().map_or("", |post| &post.graph));
            let nodes: Vec<_> = posts.iter().map(|post| post.name.as_str()).collect();
            (
                vec![muted("   used by "), name].into(),
                muted(&format!("at {}", nodes.join(", "))).into(),
            )
        }
        (_, _, Some(detail)) => {
            let about = detail.crew.description.as_deref().unwrap_or_default();
            (canvas.strong(Role::Text, format!(" {}", detail.id)).into(), muted(about).into())
        }
        _ => Default::default(),
    }
}

fn standing(canvas: &Canvas, agent: &Agent) -> (Mark, Line<'static>) {
    let state = canvas.state;
    let Some(entry) = state.absence(agent) else {
        let mut installed = state.catalog.iter().flat_map(|catalog| &catalog.clis);
        let (mark, text) = match installed.any(|entry| entry.cli == agent.platform) {
            false if state.catalog.is_some() => (FAILED, "not installed"),
            _ if state.roster_entries().any(|entry| agent.is_named_by(entry)) => {
                (IDLE, "marked in")
            }
            _ => (IDLE, if agent.models.is_none() { "available" } else { "" }),
        };
        return (mark, canvas.span(mark.role, text).into());
    };
    let (mark, out) = match entry.until {
        Some(until) => (
            Mark { role: Role::Attention, ..WAITING },
            format!("out until {}", when::brief(until, state.now, &state.zone)),
        ),
        None => (NEEDS_YOU, "out".into()),
    };
    // A mark that covers many rows gives its reason on its own.
    let reason = entry.reason.as_ref().filter(|_| agent.is_named_by(entry));
    let reason = reason.map(|reason| canvas.span(Role::Muted, format!("  {reason}")));
    (mark, [canvas.span(mark.role, out)].into_iter().chain(reason).collect())
}
