//! Stacks the level stretches of one channel so that they cross little, and places their labels.

use std::collections::BTreeSet;

/// A net's level stretch in a channel.
#[derive(Debug, Default)]
pub struct Run {
    /// Where wires leave it upward, and downward.
    pub up: BTreeSet<usize>,
    pub down: BTreeSet<usize>,
    /// Where it leaves for its target.
    pub exit: usize,
    pub label_width: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Track {
    /// Counted from the top of the channel.
    pub line: usize,
    pub label_x: usize,
    /// There is room for a space at each end of the label.
    pub is_padded: bool,
}

impl Run {
    fn span(&self) -> (usize, usize) {
        let stops = self.up.iter().chain(&self.down);
        stops.fold((self.exit, self.exit), |(left, right), &x| (left.min(x), right.max(x)))
    }

    /// On the wire if it fits between crossings, and otherwise against one of its ends.
    fn label(&self, crossing: impl Iterator<Item = usize>) -> (usize, bool) {
        let (width, (left, right)) = (self.label_width, self.span());
        let near =
            crossing.filter(|x| (left.saturating_sub(width + 1)..right + width + 2).contains(x));
        let posts: BTreeSet<_> = near.chain(self.up.union(&self.down).copied()).collect();
        let inside: Vec<_> = posts.range(left..=right).copied().collect();
        let places = inside.windows(2).filter(|pair| pair[1] - pair[0] > width).map(|pair| {
            let is_padded = pair[1] - pair[0] > width + 4;
            // A long wire has its label near the end, where the eye looks for it.
            let reach = (pair[1] - pair[0]).min(width + 16);
            let start = if self.exit <= pair[0] { pair[0] } else { pair[1] - reach };
            (start + (reach + 1 - width) / 2, is_padded)
        });
        let best = places.min_by_key(|&(x, is_padded)| (!is_padded, x.abs_diff(self.exit)));
        let fits_left = left >= width && posts.first() == Some(&left);
        let beside =
            if posts.last() != Some(&right) && fits_left { left - width } else { right + 1 };
        best.unwrap_or((beside, false))
    }
}

/// `through` is where wires cross the whole channel.
pub fn stack(runs: &[&Run], through: &[usize]) -> Vec<Track> {
    let order = order(runs);
    let mut tracks = vec![Track::default(); runs.len()];
    // What each run covers with its label. A bare upright wire covers nothing.
    let mut extents = Vec::new();
    for (at, &index) in order.iter().enumerate() {
        let (run, track) = (runs[index], &mut tracks[index]);
        let (mut left, mut right) = run.span();
        if run.label_width > 0 {
            let from_above = order[..at].iter().flat_map(|&other| &runs[other].down);
            let from_below = order[at + 1..].iter().flat_map(|&other| &runs[other].up);
            (track.label_x, track.is_padded) =
                run.label(from_above.chain(from_below).chain(through).copied());
            (left, right) =
                (left.min(track.label_x), right.max(track.label_x + run.label_width - 1));
        }
        if left < right {
            extents.push((index, left, right));
        }
    }
    let meet =
        |a: &(usize, usize, usize), b: &(usize, usize, usize)| a.1 <= b.2 + 1 && b.1 <= a.2 + 1;
    for (at, extent) in extents.iter().enumerate() {
        let over = extents[..at].iter().filter(|other| meet(extent, other));
        tracks[extent.0].line = over.map(|other| tracks[other.0].line + 1).max().unwrap_or(0);
    }
    // A run that belongs to the row below keeps close to it.
    let height = height(&tracks);
    for (at, extent) in extents.iter().enumerate().rev().filter(|(_, it)| runs[it.0].up.is_empty())
    {
        let under = extents[at + 1..].iter().filter(|other| meet(extent, other));
        tracks[extent.0].line = under.map(|other| tracks[other.0].line).min().unwrap_or(height) - 1;
    }
    tracks
}

pub fn height(tracks: &[Track]) -> usize {
    tracks.iter().map(|track| track.line + 1).max().unwrap_or(0)
}

/// From the top down. Next is always the run that loses least by lying above all that are left.
fn order(runs: &[&Run]) -> Vec<usize> {
    let spans: Vec<_> = runs.iter().map(|run| run.span()).collect();
    let within =
        |stops: &BTreeSet<usize>, run: usize| stops.range(spans[run].0..=spans[run].1).count();
    let crossings = |upper: usize, lower: usize| {
        (within(&runs[upper].down, lower) + within(&runs[lower].up, upper)) as isize
    };
    let loss = |upper: usize, lower: usize| {
        let are_apart = spans[upper].1 < spans[lower].0 || spans[lower].1 < spans[upper].0;
        if are_apart { 0 } else { crossings(upper, lower) - crossings(lower, upper) }
    };
    let all = 0..runs.len();
    let total = |run| all.clone().map(|other| loss(run, other).max(0)).sum::<isize>();
    let mut left: Vec<_> = all.clone().map(|run| (total(run), run)).collect();
    let mut order = Vec::new();
    // Among equals, those that hang from the row above come first.
    while let Some(best) = (0..left.len()).min_by_key(|&at| {
        let (loss, run) = left[at];
        (loss, runs[run].up.is_empty(), !runs[run].down.is_empty())
    }) {
        let (_, run) = left.remove(best);
        left.iter_mut().for_each(|(total, other)| *total -= loss(*other, run).max(0));
        order.push(run);
    }
    order
}
