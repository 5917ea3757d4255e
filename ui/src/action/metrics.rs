//! The actions of the metrics view.

use super::Action::{self, InMetrics};
use MetricsAction::*;

table! {
    MetricsAction:
    GoToSession "go-to-session", "go to", "Go to the session";
    Reorder "order-by", "order", "Order the sessions by memory, or by CPU again";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[InMetrics(GoToSession), InMetrics(Reorder)];
