//! An ensemble's one result, from those of its members.

use canopy_protocol::graph::{EnsembleKind, Finding, RunStatus};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Finish;
use super::seats::Seat;
use crate::graph::shape::Ensemble;

const UNAVAILABLE: &str = "it was unavailable";

#[derive(Clone, Copy)]
pub struct Panel<'a> {
    pub ensemble: &'a Ensemble,
    pub seats: &'a [Seat],
}

impl Panel<'_> {
    /// Whether a member counts as passing. With `block_on`, its findings decide and not its vote.
    pub fn vote(&self, seat: &Seat) -> Option<bool> {
        let finish = seat.result().filter(|finish| finish.judged)?;
        Some(match self.ensemble.block_on {
            Some(severity) => findings(finish).iter().all(|finding| finding.severity < severity),
            None => finish.status == RunStatus::Pass,
        })
    }

    pub fn passes(&self) -> usize {
        self.seats.iter().filter(|seat| self.vote(seat) == Some(true)).count()
    }

    pub fn verdicts(&self) -> usize {
        self.seats.iter().filter_map(|seat| self.vote(seat)).count()
    }

    pub fn needed(&self) -> usize {
        let asked = self.ensemble.min_pass.filter(|_| self.ensemble.block_on.is_none());
        asked.unwrap_or(usize::MAX).min(self.seats.len()).max(1)
    }

    /// The member whose verdict ends a cascade or a round robin.
    pub fn decider(&self) -> Option<usize> {
        self.seats.iter().position(|seat| match self.ensemble.kind {
            EnsembleKind::RoundRobin => self.vote(seat).is_some(),
            _ => self.vote(seat) == Some(true),
        })
    }

    pub fn result(&self) -> Finish {
        let mut finish = match self.ensemble.kind {
            EnsembleKind::Parallel => self.quorum(),
            EnsembleKind::Cascade | EnsembleKind::RoundRobin => self.succession(),
        };
        if self.verdicts() == 0 {
            finish.status = RunStatus::Error;
            finish.summary = format!("no member gave a verdict ({})", self.objections());
            finish.output["no_verdict"] = true.into();
        }
        let all: Vec<_> = self.seats.iter().filter_map(Seat::result).flat_map(findings).collect();
        if !all.is_empty() {
            finish.output["findings"] = json!(all);
        }
        finish.judged = self.seats.iter().any(|seat| self.vote(seat) == Some(false));
        finish
    }

    fn quorum(&self) -> Finish {
        let (passed, needed, total) = (self.passes(), self.needed(), self.seats.len());
        let sections: Vec<_> = self.numbered().map(|(n, seat)| self.section(n, seat)).collect();
        let output = json!({
            "members": self.members(),
            "passed": passed,
            "min_pass": needed,
            "consolidated_doc": sections.join("\n\n"),
        });
        let count = format!("{passed} of {total} members passed");
        if passed >= needed {
            return Finish::new(RunStatus::Pass, count, output);
        }
        let summary = format!("{count}, and {needed} must ({})", self.objections());
        Finish::new(RunStatus::Fail, summary, output)
    }

    fn succession(&self) -> Finish {
        let tried = self.seats.iter().filter(|seat| seat.cause.is_some()).count();
        let mut output = json!({"members_tried": tried, "members_total": self.seats.len()});
        let decider = self.decider().map(|index| &self.seats[index]);
        let Some((seat, finish)) = decider.and_then(|seat| Some((seat, seat.result()?))) else {
            output["error"] = "no member produced a passing verdict".into();
            output["members"] = self.members();
            let summary = format!("no member passed ({})", self.objections());
            return Finish::new(RunStatus::Fail, summary, output);
        };
        let (worker, status) = (&seat.worker, self.status(seat));
        output["winner"] = json!({
            "platform": worker.platform, "model": worker.model, "status": status,
            "output": finish.output,
        });
        let summary = format!("{}: {}", worker.label(), finish.summary);
        Finish::new(status, summary.trim_end_matches([':', ' ']), output)
    }

    fn numbered(&self) -> impl Iterator<Item = (usize, &Seat)> {
        (1..).zip(self.seats)
    }

    fn status(&self, seat: &Seat) -> RunStatus {
        if self.vote(seat) == Some(true) { RunStatus::Pass } else { RunStatus::Fail }
    }

    fn members(&self) -> Value {
        let member = |(number, seat): (usize, &Seat)| {
            let key = if self.vote(seat).is_some() { "summary" } else { "reason" };
            json!({
                "member": number, "platform": seat.worker.platform, "model": seat.worker.model,
                "status": self.status(seat), key: said(seat),
            })
        };
        self.numbered().map(member).collect()
    }

    fn objections(&self) -> String {
        let against = self.seats.iter().filter(|seat| self.vote(seat) != Some(true));
        let each = against.map(|seat| format!("{}: {:.200}", seat.worker.label(), said(seat)));
        each.collect::<Vec<_>>().join("; ")
    }

    fn section(&self, number: usize, seat: &Seat) -> String {
        let (label, status) = (seat.worker.label(), self.status(seat));
        let mut section = format!("## {label} #{number} [{status}]\n{}", said(seat));
        let Some(finish) = seat.result() else { return section };
        match &finish.output["reported_output"] {
            Value::Null => {}
            Value::String(text) => section += &format!("\n\n{text}"),
            other => section += &format!("\n\n{other:#}"),
        }
        section.extend(findings(finish).iter().map(|finding| format!("\n- {finding}")));
        section
    }
}

fn said(seat: &Seat) -> &str {
    seat.result().map_or(UNAVAILABLE, |finish| &finish.summary)
}

fn findings(finish: &Finish) -> Vec<Finding> {
    Vec::deserialize(&finish.output["findings"]).unwrap_or_default()
}
