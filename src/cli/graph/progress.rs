//! A log entry as a line of a run's progress.

use canopy_protocol::graph::{LogEntry, LogKind};

use crate::text::printable;

/// `in_lanes` says that the entries of several specs are mixed, so each line has to name its own.
pub fn line(entry: LogEntry, in_lanes: bool) -> Option<String> {
    let LogEntry { kind, spec, node, message, .. } = entry;
    let place = [spec.as_ref().filter(|_| in_lanes), node.as_ref()];
    let place = Vec::from_iter(place.into_iter().flatten().cloned()).join(" › ");
    let (spec, is_join) = (spec.unwrap_or_default(), place.ends_with(" (quorum)"));
    Some(match kind {
        LogKind::GraphStarted | LogKind::GraphResumed | LogKind::GraphPaused => return None,
        LogKind::MutexAcquired | LogKind::BudgetSet => return None,
        LogKind::NodeStarted if in_lanes && is_join => return None,
        LogKind::NodeFinished if !in_lanes => printable(&format!("    {message}")),
        LogKind::SpecStarted if !in_lanes => format!("● {spec}"),
        LogKind::SpecStarted => format!("● {spec}: {message}"),
        LogKind::SpecSkipped => format!("- {spec}: {message}"),
        LogKind::SpecCompleted => format!("✓ {spec}: {message}"),
        LogKind::SpecFailed => format!("✗ {spec}: {message}"),
        LogKind::Warning => format!("warning: {message}"),
        LogKind::SpecRebased | LogKind::SpecSentBack | LogKind::SpecRetried => {
            printable(&format!("  {spec}: {message}"))
        }
        LogKind::NodeStarted
        | LogKind::NodeFinished
        | LogKind::NodeAsked
        | LogKind::MutexWaiting
        | LogKind::TakenOver
        | LogKind::HandedBack => printable(&format!("  {place}: {message}")),
        _ => message,
    })
}
