//! Who has their turn and who waits, with no clock and no task.

use std::collections::{BTreeMap, BTreeSet};

use canopy_protocol::roster::{Claimant, NamedMutex};
use jiff::Timestamp;

/// What a run needs before it may start.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Claim {
    pub run_id: String,
    pub graph: String,
    pub node: String,
    pub mutexes: Vec<String>,
    /// It counts against `ensemble_concurrency_cap`.
    pub capped: bool,
}

struct Place {
    claim: Claim,
    is_granted: bool,
    since: Timestamp,
}

#[derive(Default)]
pub(super) struct Line {
    pub cap: usize,
    /// By order of arrival.
    places: BTreeMap<u64, Place>,
    arrivals: u64,
}

impl Line {
    /// Gives the number of its place.
    pub fn join(&mut self, claim: Claim, is_granted: bool, now: Timestamp) -> u64 {
        self.arrivals += 1;
        self.places.insert(self.arrivals, Place { claim, is_granted, since: now });
        self.arrivals
    }

    pub fn leave(&mut self, number: u64) {
        self.places.remove(&number);
    }

    /// Grants, by order of arrival, every claim that can have all it needs, and names them.
    pub fn advance(&mut self, now: Timestamp) -> Vec<u64> {
        let granted = || self.places.values().filter(|place| place.is_granted).map(|it| &it.claim);
        let mut held: BTreeSet<_> = granted().flat_map(|claim| claim.mutexes.clone()).collect();
        let mut capped = granted().filter(|claim| claim.capped).count();
        let mut numbers = Vec::new();
        for (number, place) in self.places.iter_mut().filter(|(_, place)| !place.is_granted) {
            let claim = &place.claim;
            let has_room = !claim.capped || capped < self.cap;
            if has_room && !claim.mutexes.iter().any(|name| held.contains(name)) {
                held.extend(claim.mutexes.iter().cloned());
                capped += usize::from(claim.capped);
                (place.is_granted, place.since) = (true, now);
                numbers.push(*number);
            }
        }
        numbers
    }

    pub fn mutexes(&self) -> Vec<NamedMutex> {
        let names: BTreeSet<_> = self.places.values().flat_map(|it| &it.claim.mutexes).collect();
        let claimants = |name: &String, is_granted: bool| -> Vec<_> {
            (self.places.values())
                .filter(|it| it.is_granted == is_granted && it.claim.mutexes.contains(name))
                .map(|Place { claim, since, .. }| Claimant {
                    run_id: claim.run_id.clone(),
                    graph: claim.graph.clone(),
                    node: claim.node.clone(),
                    since: *since,
                })
                .collect()
        };
        let describe = |name: &String| NamedMutex {
            name: name.clone(),
            holder: claimants(name, true).into_iter().next(),
            waiting: claimants(name, false),
        };
        names.into_iter().map(describe).collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    fn clash(one: &Claim, other: &Claim) -> bool {
        one.mutexes.iter().any(|name| other.mutexes.contains(name))
    }

    /// Advances, and checks that a claim was granted exactly if it fitted beside the holders
    /// and the earlier arrivals that were granted with it.
    fn advance(line: &mut Line, seed: u64) {
        let (holders, waiters): (Vec<_>, Vec<_>) =
            line.places.iter().partition(|(_, place)| place.is_granted);
        let mut holders: Vec<_> = holders.iter().map(|(_, place)| place.claim.clone()).collect();
        let waiters: Vec<_> = waiters.iter().map(|(n, place)| (**n, place.claim.clone())).collect();
        let granted = line.advance(NOW);
        for (number, claim) in waiters {
            let is_full = holders.iter().filter(|holder| holder.capped).count() >= line.cap;
            let is_barred =
                (claim.capped && is_full) || holders.iter().any(|holder| clash(holder, &claim));
            assert_eq!(granted.contains(&number), !is_barred, "seed {seed}: {claim:?}");
            holders.extend((!is_barred).then_some(claim));
        }
        assert_eq!(line.places.values().filter(|place| place.is_granted).count(), holders.len());
        for (index, holder) in holders.iter().enumerate() {
            assert!(!holders[..index].iter().any(|other| clash(holder, other)), "seed {seed}");
        }
    }

    #[test]
    fn a_mutex_has_one_holder_nobody_waits_in_vain_and_everyone_gets_a_turn() {
        for seed in 0..200 {
            let mut random = StdRng::seed_from_u64(seed);
            let mut line = Line { cap: 2, ..Line::default() };
            for _ in 0..80 {
                match random.random_range(0..10) {
                    0 => line.cap = random.random_range(1..5),
                    1..4 => line.leave(random.random_range(0..=line.arrivals)),
                    _ => {
                        let count = random.random_range(0..4);
                        let mutexes = (0..count).map(|_| random.random_range('a'..'f').into());
                        let claim = Claim { mutexes: mutexes.collect(), ..Claim::default() };
                        line.join(Claim { capped: random.random(), ..claim }, false, NOW);
                    }
                }
                advance(&mut line, seed);
            }
            while let Some((&number, _)) = line.places.iter().find(|(_, it)| it.is_granted) {
                line.leave(number);
                advance(&mut line, seed);
            }
            assert!(line.places.is_empty() && line.mutexes().is_empty(), "seed {seed}");
        }
    }
}
