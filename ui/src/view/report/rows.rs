//! What each row of a report says.

use canopy_protocol::graph::{
    LimitMet, ReportedSpec, Screenshot, SpecStatus, Spend, as_count, as_duration,
};
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::state::report::{Row, title_of};
use crate::text::{counted, fit};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::status::{DONE, FAILED, IDLE, PENDING, WAITING, of_spec};
use crate::when;

/// The cursor and the mark come before a row's notes.
const INDENT: u16 = 3;
const MOST_NOTE_LINES: usize = 8;
const MOST_SCREENSHOTS: usize = 3;
/// With less, a row leaves out its time and tokens.
const ALL_FIGURES_FROM_WIDTH: u16 = 64;

pub fn section(row: Row, is_gone: bool) -> &'static str {
    match row {
        Row::Parked(_) => "PARKED",
        Row::Limit(_) => "LIMITS",
        Row::Landed(_) if is_gone => "DISCARDED",
        Row::Landed(_) => "COMMITTED",
        Row::Remaining(_) => "STILL TO DO",
        Row::Skipped(_) => "SKIPPED",
        Row::Agent(_) => "AGENTS",
    }
}

pub fn head(canvas: &mut Canvas, area: Rect, row: Row, is_selected: bool) {
    let of = |mark, spec: &ReportedSpec| {
        let commit = spec.commit.as_ref().map(|commit| format!("{commit:.7}")).unwrap_or_default();
        (mark, title_of(spec), commit + &figures(spec.spend, area.width))
    };
    let (mark, name, facts) = match row {
        Row::Parked(spec) => of(FAILED, spec),
        Row::Landed(spec) => of(DONE, spec),
        Row::Remaining(spec) => of(PENDING, spec),
        Row::Skipped(spec) => of(of_spec(SpecStatus::Skipped), spec),
        Row::Limit(limit) => {
            let time = |at| when::brief(at, canvas.state.now, &canvas.state.zone);
            let until = limit.until.map(|at| format!(" until {}", time(at))).unwrap_or_default();
            (WAITING, limit.agent.clone(), format!("from {}{until}", time(limit.first_at)))
        }
        Row::Agent(agent) => {
            let runs = counted(agent.runs as usize, "run");
            (IDLE, agent.agent.clone(), runs + &figures(agent.spend, area.width))
        }
    };
    let name =
        if is_selected { canvas.strong(Role::Text, name) } else { canvas.span(Role::Text, name) };
    canvas.write_ends(area, vec![canvas.mark(mark), name], canvas.span(Role::Muted, facts));
}

/// In columns. What no harness gave is left blank.
fn figures(spend: Spend, width: u16) -> String {
    let time = if spend.seconds > 0.0 { as_duration(spend.seconds) } else { String::new() };
    let tokens = spend.tokens.map(|tokens| as_count(tokens.total())).unwrap_or_default();
    let cost = spend.cost().unwrap_or_default();
    match width >= ALL_FIGURES_FROM_WIDTH {
        true => format!(" {time:>8} {tokens:>7} {cost:>8}"),
        false => format!(" {cost:>7}"),
    }
}

/// The lines under a row's head.
pub fn notes(canvas: &Canvas, row: Row, width: u16) -> Vec<Line<'static>> {
    let notes = match row {
        Row::Limit(limit) => vec![(Role::Muted, of_limit(limit))],
        _ => row.spec().map(of_reported).unwrap_or_default(),
    };
    let width = width.saturating_sub(INDENT);
    let mut lines: Vec<_> =
        notes.iter().flat_map(|(role, text)| canvas.paragraphs(*role, text, width)).collect();
    if lines.len() > MOST_NOTE_LINES {
        lines.truncate(MOST_NOTE_LINES - 1);
        lines.push(canvas.span(Role::Muted, "… its runs have the rest").into());
    }
    let taken = row.spec().map_or(&[][..], |spec| &spec.screenshots);
    lines.extend(screenshots(canvas, taken, MOST_SCREENSHOTS, width));
    lines
}

/// Each one's title, and under it its path.
pub fn screenshots(
    canvas: &Canvas,
    taken: &[Screenshot],
    most: usize,
    width: u16,
) -> Vec<Line<'static>> {
    let (shown, mut lines) = (Screenshot::latest(taken, most), Vec::new());
    for screenshot in shown {
        let title = canvas.span(Role::Text, format!("Screenshot by {}", screenshot.title()));
        lines.push(fit(title.into(), width.into()));
        lines.extend(canvas.paragraphs(Role::Muted, &screenshot.path, width));
    }
    let rest = taken.len() - shown.len();
    let more = format!("… and {} on the shelf", counted(rest, "earlier screenshot"));
    lines.extend((rest > 0).then(|| canvas.span(Role::Muted, more).into()));
    lines
}

fn of_reported(spec: &ReportedSpec) -> Vec<(Role, String)> {
    let conflicts = (spec.conflicts > 0).then(|| {
        format!(
            "{} in {}",
            counted(spec.conflicts as usize, "conflict"),
            spec.conflicted_files.join(", ")
        )
    });
    let rechecks = (spec.failed_rechecks > 0).then(|| {
        format!(
            "{} on other specs' commits",
            counted(spec.failed_rechecks as usize, "failed check")
        )
    });
    let is_unsaid = |work: &&String| spec.why.as_ref().is_none_or(|why| !why.contains(*work));
    let work =
        spec.work.as_ref().filter(is_unsaid).map(|work| format!("Its work is kept in {work}"));
    let earlier = Vec::from_iter(spec.earlier_commits.iter().map(|commit| format!("{commit:.7}")));
    let earlier =
        (!earlier.is_empty()).then(|| format!("Committed earlier as {}", earlier.join(", ")));
    let minor = [earlier, conflicts, rechecks]
        .into_iter()
        .flatten()
        .chain(spec.findings.iter().cloned())
        .chain(work);
    spec.why
        .iter()
        .map(|why| (Role::Text, why.clone()))
        .chain(minor.map(|it| (Role::Muted, it)))
        .collect()
}

fn of_limit(limit: &LimitMet) -> String {
    let mut text = format!("{}\nStopped {}", limit.reason, counted(limit.runs as usize, "run"));
    if !limit.taken_up_by.is_empty() {
        text += &format!("; {} went on in its place", limit.taken_up_by.join(", "));
    }
    text.extend(limit.waited_seconds.map(|it| format!("; waited for it {}", as_duration(it))));
    text + "."
}
