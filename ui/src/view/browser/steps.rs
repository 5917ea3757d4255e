//! The action log: a line for each step, the latest last.

use canopy_protocol::browser::Step;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::state::Target;
use crate::state::browser::Spot;
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::status::FAILED;

/// From this width on, a line also has its time and its outcome.
const WORDY_WIDTH: u16 = 50;

pub fn draw(canvas: &mut Canvas, area: Rect, steps: &[&Step], cursor: Option<usize>) {
    let height = usize::from(area.height);
    let last_top = steps.len().saturating_sub(height);
    let top = cursor.map_or(last_top, |at| at.saturating_sub(height / 2).min(last_top));
    let widest_tab = steps[top..].iter().take(height).map(|it| it.tab.len()).max().unwrap_or(0);
    for (line, (place, step)) in area.rows().zip(steps.iter().enumerate().skip(top)) {
        let is_selected = cursor == Some(place);
        let role = |usual| if is_selected { Role::Selection } else { usual };
        if is_selected {
            canvas.tint(line, Role::Selection);
        }
        let (is_wordy, mut spans) = (area.width >= WORDY_WIDTH, Vec::new());
        if is_wordy {
            spans.push(canvas.span(role(Role::Muted), format!("{}  ", time(canvas, step))));
        }
        spans.push(canvas.span(role(Role::Muted), format!("{:widest_tab$} ", step.tab)));
        spans.extend(deed(canvas, step, role(Role::Text), is_wordy));
        if is_wordy {
            spans.extend(["  ".into(), outcome(canvas, step, role(Role::Muted))]);
        }
        canvas.write(line, spans);
        canvas.target(line, Target::InBrowser(Spot::Step(step.n)));
    }
    if cursor.is_some() {
        canvas.scrollbar(area, top, steps.len());
    }
}

pub fn without_scheme(text: &str) -> &str {
    text.strip_prefix("https://").or(text.strip_prefix("http://")).unwrap_or(text)
}

pub fn time(canvas: &Canvas, step: &Step) -> String {
    canvas.state.zone.to_datetime(step.at).strftime("%H:%M:%S").to_string()
}

pub fn deed(canvas: &Canvas, step: &Step, role: Role, is_wordy: bool) -> Vec<Span<'static>> {
    let mut spans = Vec::from_iter(step.failed.then(|| canvas.mark(FAILED)));
    spans.push(canvas.strong(role, step.action.replace('_', " ")));
    // In a narrow log, the host would leave no room for what tells one page from another.
    let detail = without_scheme(&step.detail);
    let path = detail.find('/').filter(|at| detail != step.detail && at + 1 < detail.len());
    // Nor would an element's ref and role.
    let name = detail.find('"').filter(|_| detail.starts_with('['));
    let detail = &detail[path.or(name).filter(|_| !is_wordy).unwrap_or(0)..];
    spans.push(canvas.span(role, format!(" {detail}").trim_end()));
    spans
}

pub fn outcome(canvas: &Canvas, step: &Step, role: Role) -> Span<'static> {
    canvas.span(if step.failed { Role::Failed } else { role }, &step.outcome)
}
