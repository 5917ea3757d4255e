//! Hands out the mutexes and the places under the concurrency cap, for all graphs together.

use std::collections::HashMap;
use std::sync::Arc;

use canopy_protocol::roster::NamedMutex;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken as Signal;

use super::line::{Claim, Line};

#[derive(Clone)]
pub struct Arbiter(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    line: Line,
    waiters: HashMap<u64, Signal>,
}

/// A place in the line. Dropping it releases what was granted, or gives up waiting.
#[must_use]
pub struct Ticket {
    arbiter: Arbiter,
    number: u64,
    grant: Signal,
}

impl Arbiter {
    pub fn new(cap: usize) -> Self {
        let arbiter = Self(Arc::default());
        arbiter.set_cap(cap);
        arbiter
    }

    /// A lower cap ends no run: it holds back the next.
    pub(super) fn set_cap(&self, cap: usize) {
        self.change(|state| state.line.cap = cap);
    }

    pub fn claim(&self, claim: Claim) -> Ticket {
        let grant = Signal::new();
        let number = self.change(|state| {
            let number = state.line.join(claim, false, Timestamp::now());
            state.waiters.insert(number, grant.clone());
            number
        });
        Ticket { arbiter: self.clone(), number, grant }
    }

    /// Grants at once, to a run that is already at work.
    pub fn seize(&self, claim: Claim) -> Ticket {
        let number = self.change(|state| state.line.join(claim, true, Timestamp::now()));
        let grant = Signal::new();
        grant.cancel();
        Ticket { arbiter: self.clone(), number, grant }
    }

    pub(super) fn mutexes(&self) -> Vec<NamedMutex> {
        self.0.lock().line.mutexes()
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.0.lock();
        let result = change(&mut state);
        for number in state.line.advance(Timestamp::now()) {
            state.waiters.remove(&number).inspect(|grant| grant.cancel());
        }
        result
    }
}

impl Ticket {
    pub fn is_granted(&self) -> bool {
        self.grant.is_cancelled()
    }

    /// Never ends if the ticket is dropped first.
    pub fn granted(&self) -> impl Future<Output = ()> + Send + 'static + use<> {
        self.grant.clone().cancelled_owned()
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.arbiter.change(|state| {
            state.line.leave(self.number);
            state.waiters.remove(&self.number);
        });
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn claim(run_id: &str, mutexes: &[&str]) -> Claim {
        let mutexes = mutexes.iter().map(|&name| name.into()).collect();
        Claim { run_id: run_id.into(), mutexes, ..Claim::default() }
    }

    #[test]
    fn a_dropped_ticket_passes_its_mutexes_to_the_first_who_still_waits() {
        let arbiter = Arbiter::new(4);
        let survivor = arbiter.seize(claim("survivor", &["db"]));
        let quitter = arbiter.claim(claim("quitter", &["db"]));
        let both = arbiter.claim(claim("both", &["db", "gpu"]));
        let late = arbiter.claim(claim("late", &["gpu"]));
        assert_eq!([&survivor, &both, &late].map(Ticket::is_granted), [true, false, true]);
        let db = &arbiter.mutexes()[0];
        assert_eq!(
            (db.holder.as_ref().unwrap().run_id.as_str(), db.waiting.len()),
            ("survivor", 2)
        );

        let (never, soon) = (quitter.granted(), both.granted());
        drop((quitter, survivor));
        assert!(!both.is_granted());
        drop(late);
        assert_eq!((never.now_or_never(), soon.now_or_never()), (None, Some(())));
        drop(both);
        assert_eq!(arbiter.mutexes(), []);
    }

    #[test]
    fn a_higher_cap_lets_the_next_member_in() {
        let arbiter = Arbiter::new(1);
        let members = [(); 3].map(|()| arbiter.claim(Claim { capped: true, ..Claim::default() }));
        assert!(arbiter.claim(claim("a lone node", &[])).is_granted());
        arbiter.set_cap(2);
        assert_eq!(members.each_ref().map(Ticket::is_granted), [true, true, false]);
    }
}
