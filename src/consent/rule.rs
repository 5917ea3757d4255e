//! Whether a call goes ahead, as a pure function.

use canopy_protocol::Risk;
use canopy_protocol::consent::{Autonomy, Level, Reason};

use crate::dispatch::Caution;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ruling {
    /// It changes nothing.
    Read,
    Pass,
    Granted,
    Announce,
    Ask(Reason),
}

/// Why no level and no grant can let it through, if that is so.
pub fn always_confirmed(risk: Risk, caution: Option<Caution>) -> Option<Reason> {
    match (risk, caution) {
        (Risk::Critical, _) => Some(Reason::CriticalRisk),
        (_, Some(Caution::RequiresApproval)) => Some(Reason::RequiresApproval),
        (_, Some(Caution::MachineWide)) => Some(Reason::OrgWide),
        (_, Some(Caution::WiderPowers)) => Some(Reason::WiderPowers),
        (Risk::High, None) => Some(Reason::HighRisk),
        _ => None,
    }
}

/// `granted` is the risk up to which the capability has a standing grant.
pub fn rule(dial: Autonomy, risk: Risk, caution: Option<Caution>, granted: Option<Risk>) -> Ruling {
    if let Some(reason) = always_confirmed(risk, caution) {
        return Ruling::Ask(reason);
    }
    match dial.level {
        _ if risk == Risk::Read => Ruling::Read,
        _ if granted >= Some(risk) => Ruling::Granted,
        Level::Trusted => Ruling::Pass,
        Level::Flow => Ruling::Announce,
        Level::Ask if granted.is_some() => Ruling::Ask(Reason::GrantExceeded),
        Level::Ask if dial.requested == Level::Ask => Ruling::Ask(Reason::AutonomyAsk),
        Level::Ask => Ruling::Ask(Reason::OrgCeiling),
    }
}

#[cfg(test)]
mod tests {
    use Level::{Ask, Flow, Trusted};
    use Risk::{Critical, High, Low, Medium, Read};

    use super::*;

    /// A group for each of read, low, medium, high and critical. In it, a letter for each of no
    /// grant and a grant at low, medium, high and critical.
    const TABLE: [(Level, Option<Level>, &str); 12] = [
        (Ask, None, "..... Agggg AXggg HHHHH CCCCC"),
        (Ask, Some(Ask), "..... Agggg AXggg HHHHH CCCCC"),
        (Ask, Some(Flow), "..... Agggg AXggg HHHHH CCCCC"),
        (Ask, Some(Trusted), "..... Agggg AXggg HHHHH CCCCC"),
        (Flow, None, "..... ngggg nnggg HHHHH CCCCC"),
        (Flow, Some(Ask), "..... Ogggg OXggg HHHHH CCCCC"),
        (Flow, Some(Flow), "..... ngggg nnggg HHHHH CCCCC"),
        (Flow, Some(Trusted), "..... ngggg nnggg HHHHH CCCCC"),
        (Trusted, None, "..... pgggg ppggg HHHHH CCCCC"),
        (Trusted, Some(Ask), "..... Ogggg OXggg HHHHH CCCCC"),
        (Trusted, Some(Flow), "..... ngggg nnggg HHHHH CCCCC"),
        (Trusted, Some(Trusted), "..... pgggg ppggg HHHHH CCCCC"),
    ];
    const GRANTS: [Option<Risk>; 5] = [None, Some(Low), Some(Medium), Some(High), Some(Critical)];

    fn row(dial: Autonomy, caution: Option<Caution>) -> String {
        let letter = |risk, grant| match rule(dial, risk, caution, grant) {
            Ruling::Read => '.',
            Ruling::Pass => 'p',
            Ruling::Granted => 'g',
            Ruling::Announce => 'n',
            Ruling::Ask(Reason::AutonomyAsk) => 'A',
            Ruling::Ask(Reason::OrgCeiling) => 'O',
            Ruling::Ask(Reason::GrantExceeded) => 'X',
            Ruling::Ask(Reason::HighRisk) => 'H',
            Ruling::Ask(Reason::CriticalRisk) => 'C',
            Ruling::Ask(Reason::RequiresApproval) => 'R',
            Ruling::Ask(Reason::OrgWide) => 'M',
            Ruling::Ask(Reason::WiderPowers) => 'W',
            Ruling::Ask(Reason::Changed) => '?',
        };
        let group = |risk| String::from_iter(GRANTS.map(|grant| letter(risk, grant)));
        [Read, Low, Medium, High, Critical].map(group).join(" ")
    }

    #[test]
    fn every_level_ceiling_risk_and_grant() {
        for (level, ceiling, expected) in TABLE {
            assert_eq!(row(Autonomy::new(level, ceiling), None), expected, "{level} {ceiling:?}");
        }
    }

    #[test]
    fn a_caution_asks_whatever_else_holds() {
        for (level, ceiling, _) in TABLE {
            let row = |caution| row(Autonomy::new(level, ceiling), Some(caution));
            assert_eq!(row(Caution::RequiresApproval), "RRRRR RRRRR RRRRR RRRRR CCCCC");
            assert_eq!(row(Caution::MachineWide), "MMMMM MMMMM MMMMM MMMMM CCCCC");
            assert_eq!(row(Caution::WiderPowers), "WWWWW WWWWW WWWWW WWWWW CCCCC");
        }
    }
}
