//! Draws the background agents: their list, the selected one's history, or one run's transcript.

use canopy_protocol::background::{AgentRun, AgentStatus, BackgroundAgent, RunResult};
use canopy_protocol::layout::View;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;

use super::canvas::Canvas;
use super::empty::Empty;
use super::list::first_in_view;
use super::output;
use super::status::{DONE, FAILED, IDLE, Label, Mark, NEEDS_YOU, PAUSED, WAITING, WORKING};
use crate::action::Action;
use crate::action::background::BackgroundAction;
use crate::area::{take_left, take_top};
use crate::keymap::Context;
use crate::state::background::Spot;
use crate::state::{Extent, State, Target};
use crate::theme::Role;
use crate::when;

const PROMPT_ROWS: usize = 3;

pub fn label(state: &State) -> Label<'_> {
    let agents = state.background.agents().iter();
    let running = agents.filter(|agent| agent.status == AgentStatus::Running).count();
    let detail = if running > 0 { format!("{running} running") } else { String::new() };
    Label { detail, ..Label::named("background") }
}

pub fn draw(canvas: &mut Canvas, room: Rect) {
    let (view, mut area) = (&canvas.state.background, room.inner(Margin::new(1, 0)));
    let Some(agent) = view.agent() else {
        return view.agents.iter().for_each(|_| empty(canvas, area));
    };
    if let Some(run) = view.run_being_read() {
        return transcript(canvas, area, agent, run);
    }
    let rows = view.agents().len().min(usize::from(area.height / 2).max(1));
    agents(canvas, take_top(&mut area, rows));
    take_top(&mut area, 1);
    let facts = format!("{} · {}", agent.orders.worker(), canvas.state.short_path(&agent.workdir));
    heading(canvas, take_top(&mut area, 1), vec![canvas.strong(Role::Text, &agent.name)], &facts);
    if let Some(fault) = agent.warnings.first().filter(|_| agent.status == AgentStatus::NotWatching)
    {
        let lines = canvas.paragraphs(FAILED.role, fault, area.width);
        canvas.write_lines(take_top(&mut area, lines.len()), lines);
    }
    let mut prompt = canvas.paragraphs(Role::Muted, &agent.orders.prompt, area.width);
    if prompt.len() > PROMPT_ROWS {
        prompt.truncate(PROMPT_ROWS);
        prompt
            .last_mut()
            .into_iter()
            .for_each(|last| last.push_span(canvas.span(Role::Muted, " …")));
    }
    canvas.write_lines(take_top(&mut area, prompt.len() + 1), prompt);
    history(canvas, area);
}

fn empty(canvas: &mut Canvas, area: Rect) {
    let purpose = "A background agent is a prompt that runs by itself: on a schedule, at a \
                   time, or when files change. It works headless, or hands the prompt to \
                   one of your sessions.";
    let ways = &[(Action::InBackground(BackgroundAction::New), "makes one")];
    Empty { title: "No background agent yet", purpose, ways, ..Empty::default() }
        .draw(canvas, area);
}

fn heading(canvas: &mut Canvas, mut row: Rect, mut title: Vec<Span<'static>>, facts: &str) {
    title.push(canvas.span(Role::Muted, format!(" · {facts}")));
    let taken = canvas.write(row, title);
    take_left(&mut row, usize::from(taken.width) + 1);
    canvas.rule(row);
}

fn agents(canvas: &mut Canvas, area: Rect) {
    let view = &canvas.state.background;
    let row = |agent: &BackgroundAgent| {
        let (mark, outlook) = outlook(canvas.state, agent);
        let role = if mark == IDLE { Role::Text } else { mark.role };
        let trigger = canvas.span(Role::Muted, agent.orders.trigger());
        (
            Spot::Agent(agent.id.clone()),
            mark,
            [canvas.span(Role::Text, &agent.name), trigger, canvas.span(role, outlook)],
        )
    };
    let rows = view.agents().iter().map(row).collect();
    table(canvas, area, rows, Some(view.cursor()), view.run_cursor().is_none());
}

fn history(canvas: &mut Canvas, area: Rect) {
    let (state, view) = (canvas.state, &canvas.state.background);
    if view.runs().is_empty() {
        let mut line = vec![canvas.span(Role::Muted, "It has not run yet.  ")];
        let action = Action::InBackground(BackgroundAction::Run);
        line.extend(canvas.hint(Some(Context::Background), action, "runs it now"));
        canvas.write(area, line);
        return;
    }
    let row = |run: &AgentRun| {
        let time = state.zone.to_datetime(run.fired_at).strftime("%b %d %R").to_string();
        let mut said = match run.headline() {
            "" => run.result.to_string(),
            headline => headline.into(),
        };
        said.extend((run.passed_over > 0).then(|| format!(" ({} passed over)", run.passed_over)));
        let cells = [(Role::Text, time), (Role::Muted, run.cause()), (Role::Text, said)];
        (Spot::Run(run.fired_at), of_run(run), cells.map(|(role, text)| canvas.span(role, text)))
    };
    let rows = view.runs().iter().map(row).collect();
    table(canvas, area, rows, view.run_cursor(), true);
}

/// The first two columns take what they need, up to a share of the width each.
fn table(
    canvas: &mut Canvas,
    area: Rect,
    rows: Vec<(Spot, Mark, [Span<'static>; 3])>,
    cursor: Option<usize>,
    has_keys: bool,
) {
    let has_keys = has_keys && cursor.is_some();
    let earlier = if has_keys { canvas.state.extent(&View::Background).top } else { 0 };
    let top = first_in_view(earlier, cursor, rows.len(), area.height);
    if has_keys {
        canvas.frame.measures.extents.insert(View::Background, Extent { top, overflow: 0 });
    }
    canvas.scrollbar(area, top, rows.len());
    let widest =
        |column: usize| rows.iter().map(|(.., cells)| cells[column].width()).max().unwrap_or(0);
    let share = usize::from(area.width) * 3 / 10;
    let widths = [widest(0).min(share), widest(1).min(share), usize::MAX];
    for (mut line, (at, (spot, mark, cells))) in
        area.rows().zip(rows.into_iter().enumerate().skip(top))
    {
        canvas.target(line, Target::InBackground(spot));
        let is_active = has_keys && Some(at) == cursor;
        if is_active {
            canvas.tint(line, Role::Selection);
        }
        canvas.write(
            take_left(&mut line, 3),
            vec![canvas.cursor_bar(Some(at) == cursor), canvas.mark(mark)],
        );
        for (cell, width) in cells.into_iter().zip(widths) {
            let cell = if is_active { cell.style(canvas.style(Role::Selection)) } else { cell };
            canvas.write(take_left(&mut line, width), cell);
            take_left(&mut line, 2);
        }
    }
}

fn transcript(canvas: &mut Canvas, mut area: Rect, agent: &BackgroundAgent, run: &AgentRun) {
    let (state, view, mark) = (canvas.state, &canvas.state.background, of_run(run));
    let facts = [
        Some(when::describe(run.fired_at, state.now, &state.zone)),
        Some(run.cause()),
        Some(canvas.elapsed((run.fired_at, run.ended_at))),
        run.spend.usage(),
    ];
    let facts = Vec::from_iter(facts.into_iter().flatten()).join(" · ");
    heading(
        canvas,
        take_top(&mut area, 1),
        vec![canvas.mark(mark), canvas.strong(Role::Text, &agent.name)],
        &facts,
    );
    take_left(&mut area, 2);
    let is_told = run.result == RunResult::Passed && view.transcript.lines().next().is_some();
    let ending = match (run.result, &*run.summary) {
        (RunResult::Running, summary) => summary.into(),
        (result, summary) if summary.is_empty() || is_told => format!("It {}.", past(result)),
        (result, summary) => format!("It {}: {summary}", past(result)),
    };
    let ending = canvas.paragraphs(mark.role, &ending, area.width);
    let extent = output::from_the_end(canvas, area, &view.transcript, ending, view.scroll, true);
    canvas.frame.measures.extents.insert(View::Background, extent);
}

fn past(result: RunResult) -> &'static str {
    match result {
        RunResult::Blocked => "was blocked",
        RunResult::Stopped => "was stopped",
        RunResult::Sent => "was sent",
        result => result.as_str(),
    }
}

fn of_run(run: &AgentRun) -> Mark {
    match run.result {
        RunResult::Running => WORKING,
        RunResult::Passed | RunResult::Sent => DONE,
        RunResult::Failed => FAILED,
        RunResult::Blocked => NEEDS_YOU,
        RunResult::Stopped => PAUSED,
    }
}

/// How it stands, with when it runs next.
fn outlook(state: &State, agent: &BackgroundAgent) -> (Mark, String) {
    let next = agent.next_at.map(|at| when::describe(at, state.now, &state.zone));
    let (mark, word) = match agent.status {
        AgentStatus::Running => return (WORKING, "running".into()),
        AgentStatus::Idle if agent.orders.watch.is_some() => (IDLE, "watching"),
        AgentStatus::Idle => return (IDLE, next.unwrap_or_default()),
        AgentStatus::Waiting => (WAITING, "at a limit"),
        AgentStatus::Retrying | AgentStatus::Failed => (FAILED, "failed"),
        AgentStatus::HeldBack => (NEEDS_YOU, "held back, since it fires itself"),
        AgentStatus::NotWatching => (FAILED, "not watching"),
        AgentStatus::Blocked => (NEEDS_YOU, "blocked"),
        AgentStatus::Done => (DONE, "done"),
        AgentStatus::Disabled => (PAUSED, "disabled"),
    };
    (mark, next.map_or(word.into(), |next| format!("{word}; again {next}")))
}
