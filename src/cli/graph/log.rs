//! Printing a graph's event log, and following it until the graph stops.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use canopy_protocol::Event;
use canopy_protocol::client::{ClientError, Connection};
use canopy_protocol::frame::Incoming;
use canopy_protocol::graph::{GraphState, GraphStatus, GraphSummary, LogEntry, LogKind, ReadLog};
use jiff::{Span, Timestamp, ZonedDateTime};

use super::progress;
use crate::cli::waiting::Wait;
use crate::cli::{Context, EXIT_PAUSED, output};
use crate::graph::report::in_full;
use crate::id;
use crate::text::printable;

/// The least time between two reads, so that following a quick graph does not slow it.
const PACE: Duration = Duration::from_millis(30);

/// Turns `2h` into the time that long ago. The daemon reads anything else.
pub fn as_time(since: String) -> String {
    let ago = since.parse::<Span>().and_then(|span| ZonedDateTime::now().checked_sub(span.abs()));
    ago.map_or(since, |time| Timestamp::from(time).to_string())
}

pub fn print(context: &Context, request: ReadLog, follow: bool) -> Result<()> {
    let show = |entry: LogEntry, _: &GraphSummary| {
        let LogEntry { created_at, kind, spec, node, message, .. } = entry;
        let (spec, node) = (spec.unwrap_or("-".into()), node.unwrap_or("-".into()));
        let kind = kind.as_str().to_uppercase();
        output::line(&printable(&format!(
            "{created_at:.0} {kind} spec={spec} node={node} {message}"
        )))
    };
    let rest: Rest = &Wait::Log;
    read(context, context.connect()?, request, follow.then_some(rest), show).map(drop)
}

pub fn print_json(context: &Context, request: ReadLog) -> Result<()> {
    let (mut entries, request) = (Vec::new(), ReadLog { include_payload: true, ..request });
    read(context, context.connect()?, request, None, |entry, _| {
        entries.push(entry);
        Ok(())
    })?;
    output::json(&entries)
}

/// Repeats what the latest launch said of its budget.
pub fn say_budget(context: &Context, graph: &str) -> Result<()> {
    let (graph_id, kinds) = (graph.into(), vec![LogKind::BudgetSet]);
    let request = ReadLog { graph_id, kinds, latest_launch: true, ..ReadLog::default() };
    let page = context.connect()?.call(&request)?;
    page.events.last().inspect(|entry| output::note(&entry.message));
    Ok(())
}

/// Prints the progress of the graph's latest launch, and gives the exit code of its result.
pub fn wait(context: &Context, connection: Connection, graph: &str) -> Result<ExitCode> {
    follow(context, connection, latest_launch(graph), None)
}

pub fn latest_launch(graph: &str) -> ReadLog {
    ReadLog { graph_id: graph.into(), latest_launch: true, ..ReadLog::default() }
}

/// As `wait`, from where `request` begins. `farewell` is said if the graph completes.
pub fn follow(
    context: &Context,
    connection: Connection,
    request: ReadLog,
    farewell: Option<String>,
) -> Result<ExitCode> {
    let show = |entry, graph: &GraphSummary| {
        progress::line(entry, graph.lanes > 1).map_or(Ok(()), |line| output::advice(&line))
    };
    let rest = |log| Wait::Progress { log, farewell: farewell.clone() };
    let graph = read(context, connection, request, Some(&rest), show)?;
    if graph.spend.usage().is_some() {
        print_spending(context, &graph.id)?;
    }
    if graph.status == GraphStatus::Paused && !graph.blocked {
        let id = id::short(&graph.id);
        output::advice(&format!("Paused. Go on with `canopy graph continue {id}`."))?;
    }
    ensure!(
        graph.status != GraphStatus::Draft,
        "`{}` has not been started, so there is nothing to wait for",
        graph.name
    );
    Ok(match graph.status {
        GraphStatus::Completed => {
            farewell.inspect(|farewell| output::note(farewell));
            ExitCode::SUCCESS
        }
        GraphStatus::Failed => ExitCode::FAILURE,
        _ => ExitCode::from(EXIT_PAUSED),
    })
}

fn print_spending(context: &Context, graph_id: &str) -> Result<()> {
    let GraphState { spend, launch_spend, .. } = super::get(context, graph_id.into())?.state;
    let earlier = spend.usage().filter(|_| spend != launch_spend);
    let earlier = earlier.map(|all| format!(" With earlier launches: {all}.")).unwrap_or_default();
    output::line(&format!("Spent: {}.{earlier}", in_full(&launch_spend)))
}

/// What is left of a command that follows, when a request is its next.
type Rest<'a> = &'a dyn Fn(ReadLog) -> Wait;

/// Hands each entry to `take`, and gives the graph as it was after the last.
fn read(
    context: &Context,
    mut connection: Connection,
    mut request: ReadLog,
    rest: Option<Rest>,
    mut take: impl FnMut(LogEntry, &GraphSummary) -> Result<()>,
) -> Result<GraphSummary> {
    let follow = rest.is_some();
    loop {
        rest.map_or(Ok(()), |rest| rest(request.clone()).mark())?;
        let page = match connection.call(&request) {
            // The daemon may be starting again, and the graph goes on through that.
            Err(ClientError::Unreachable) if follow => {
                connection = context.connect()?;
                continue;
            }
            page => page?,
        };
        (request.since_id, request.latest_launch) = (Some(page.next_since_id), false);
        request.graph_id.clone_from(&page.graph.id);
        page.events.into_iter().try_for_each(|entry| take(entry, &page.graph))?;
        if page.has_more {
            continue;
        }
        if !follow || (page.graph.status != GraphStatus::Running && !page.graph.hooks_pending) {
            return Ok(page.graph);
        }
        std::thread::sleep(PACE);
        await_change(&mut connection, &request.graph_id);
        connection.discard_set_aside();
    }
}

/// A lost connection or missed events count as a change: reading again finds out.
fn await_change(connection: &mut Connection, graph_id: &str) {
    while let Ok(Some(incoming)) = connection.receive() {
        match incoming {
            Incoming::Event(Event::GraphChanged { item }) if item.id == graph_id => return,
            Incoming::Event(Event::Error(_)) => return,
            _ => {}
        }
    }
}
