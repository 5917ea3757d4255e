//! What one spec's failure means for the rest of the backlog.

/// So many parked specs in a row point at the set-up, not at the specs.
const PARKED_IN_A_ROW_LIMIT: u32 = 3;

#[derive(Debug, Clone, Copy)]
pub struct Tally {
    /// The spec was set aside, so the next can start from a clean tree.
    pub parked: bool,
    /// These two count the failure in hand.
    pub parked_in_a_row: u32,
    pub attempts: u32,
    pub attempt_limit: u32,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    GoOn,
    Fail,
    Block(String),
}

pub fn after_failure(tally: Tally) -> Next {
    if tally.attempts >= tally.attempt_limit {
        Next::Block(format!("The spec has now failed {} times.", tally.attempts))
    } else if !tally.parked {
        Next::Fail
    } else if tally.parked_in_a_row >= PARKED_IN_A_ROW_LIMIT {
        Next::Block(format!("{} specs in a row have failed.", tally.parked_in_a_row))
    } else {
        Next::GoOn
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_stops_parks_or_blocks() {
        for (parked, parked_in_a_row, attempts, expected) in [
            (false, 0, 2, Next::Fail),
            (false, 0, 3, Next::Block("The spec has now failed 3 times.".into())),
            (true, 2, 1, Next::GoOn),
            (true, 3, 1, Next::Block("3 specs in a row have failed.".into())),
        ] {
            let tally = Tally { parked, parked_in_a_row, attempts, attempt_limit: 3 };
            assert_eq!(after_failure(tally), expected);
        }
    }
}
