//! Searching sessions a slice at a time, so that no key waits for it.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::screen::Query;
use canopy_protocol::session::{Match, Search};

use super::live::Live;

const SLICE_ROWS: u64 = 2000;
/// A slice is read with this many rows after it, for a match that wraps past its end.
const OVERLAP_ROWS: u64 = 16;
const USUAL_MATCHES: u32 = 50;
const MOST_MATCHES: u32 = 1000;

pub async fn search(sessions: &[Arc<Live>], request: &Search) -> Result<Vec<Match>> {
    let query = Query::new(&request.query)?;
    let limit = request.limit.unwrap_or(USUAL_MATCHES).min(MOST_MATCHES) as usize;
    let mut matches = Vec::new();
    for live in sessions {
        let state = live.state().emulator.state();
        let first = request.after.map_or(0, |after| after.line).max(state.oldest);
        let end = state.top + u64::from(state.rows);
        let end = request.before.map_or(end, |before| before.line.saturating_add(1).min(end));
        let mut slices: Vec<u64> = (first..end).step_by(SLICE_ROWS as usize).collect();
        if request.after.is_none() {
            slices.reverse();
        }
        let full = matches.len() + limit;
        for from in slices {
            matches.extend(in_slice(live, &query, request, from, full - matches.len()));
            if matches.len() == full {
                break;
            }
            tokio::task::yield_now().await;
        }
    }
    Ok(matches)
}

/// The nearest first.
fn in_slice(live: &Live, query: &Query, request: &Search, from: u64, limit: usize) -> Vec<Match> {
    let emulator = &mut live.state().emulator;
    let state = emulator.state();
    let (first, end) = (from.max(state.oldest), from + SLICE_ROWS);
    let rows = emulator.lines_from(first).take((SLICE_ROWS + OVERLAP_ROWS) as usize);
    let rows: Vec<_> = rows.collect();
    let mut places = query.find(rows.iter(), first);
    places.retain(|(start, _)| {
        let is_before = request.before.is_none_or(|before| *start < before);
        start.line < end && is_before && request.after.is_none_or(|after| *start >= after)
    });
    if request.after.is_none() {
        places.reverse();
    }
    let matches = places.into_iter().take(limit).map(|(start, end)| {
        let text = rows[(start.line - first) as usize].text.to_string();
        Match { id: live.id.clone(), epoch: state.epoch, start, end, text }
    });
    matches.collect()
}
