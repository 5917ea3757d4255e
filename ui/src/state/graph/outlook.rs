//! How much of a launch's budget is used, and how long the rest may take.

use canopy_protocol::graph::{GraphState, GraphStatus, SpecStatus, Stage, as_count, as_dollars};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::when;

/// Fewer finished specs than this say too little about the rest.
const SPECS_TO_JUDGE_BY: usize = 2;

/// Each figure of the budget with what is used of it, and whether it is reached.
pub fn budgets(state: &GraphState, now: Timestamp, zone: &TimeZone) -> Vec<(String, bool)> {
    let (budget, spent) = (state.budget, state.launch_spend);
    let span = if spent == state.spend { "" } else { " this launch" };
    let cost = budget.max_cost.map(|most| {
        let used = spent.cost().map_or("at most".into(), |cost| format!("{cost} of"));
        (
            format!("{used} {}{span}", as_dollars(most)),
            spent.cost_usd.is_some_and(|cost| cost >= most),
        )
    });
    let tokens = budget.max_tokens.map(|most| {
        let used = spent.tokens.map_or(0, |tokens| tokens.total());
        (format!("{} of {} tokens{span}", as_count(used), as_count(most)), used >= most)
    });
    let deadline =
        budget.until.map(|at| (format!("until {}", when::brief(at, now, zone)), at <= now));
    [cost, tokens, deadline].into_iter().flatten().collect()
}

/// From the mean time of the specs that have ended. There is none while anything stands still,
/// since nobody knows for how long.
pub fn estimate(state: &GraphState) -> Option<String> {
    let lanes = &state.lanes;
    let is_held = lanes.iter().any(|lane| {
        lane.waiting.is_some() || matches!(lane.stage, Stage::TakenOver | Stage::Stopped)
    });
    let seconds_of = |statuses: &[SpecStatus]| -> Vec<f64> {
        let specs = state.specs.iter().filter(|spec| statuses.contains(&spec.status));
        specs.map(|spec| spec.spend.seconds).collect()
    };
    let mut ended = seconds_of(&[SpecStatus::Completed, SpecStatus::Failed]);
    ended.retain(|&seconds| seconds > 0.0);
    let is_going = state.status == GraphStatus::Running && !state.pause_pending && !is_held;
    if !is_going || ended.len() < SPECS_TO_JUDGE_BY {
        return None;
    }
    let mean = ended.iter().sum::<f64>() / ended.len() as f64;
    let open = seconds_of(&[SpecStatus::Pending, SpecStatus::Running, SpecStatus::Interrupted]);
    // A spec that has overrun the mean still needs some time.
    let left: Vec<_> = open.iter().map(|spent| (mean - spent).max(mean / 4.0)).collect();
    let shared = left.iter().sum::<f64>() / lanes.len().max(1) as f64;
    Some(roughly(left.into_iter().reduce(f64::max)?.max(shared)))
}

fn roughly(seconds: f64) -> String {
    match (seconds / 60.0).round() as u64 {
        0 => "under a minute left".into(),
        minutes @ 1..15 => format!("about {minutes} min left"),
        minutes @ 15..90 => format!("about {} min left", (minutes + 2) / 5 * 5),
        minutes => format!("about {} h left", (minutes + 30) / 60),
    }
}
