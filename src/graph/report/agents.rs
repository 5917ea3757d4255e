//! What a graph's runs tell of its agents: what each spent, and which limits each met.

use std::collections::{BTreeMap, HashMap};

use canopy_protocol::graph::{AgentSpend, Halt, LimitMet, RunSummary, Spend};

use crate::graph::store::log::Payload;

pub fn spending(runs: &[RunSummary]) -> Vec<AgentSpend> {
    let mut sums = BTreeMap::<_, (u32, Spend)>::new();
    // A member that never got its turn has a run, but of no length.
    for run in runs.iter().filter(|run| run.spend.seconds > 0.0) {
        let (count, sum) = sums.entry(run.agent().unwrap_or_default()).or_default();
        (*count, *sum) = (*count + 1, sum.plus(run.spend));
    }
    let agents = sums.into_iter().map(|(agent, (runs, spend))| AgentSpend { agent, runs, spend });
    let mut agents = Vec::from_iter(agents);
    agents.sort_by(|a, b| b.spend.seconds.total_cmp(&a.spend.seconds));
    agents
}

/// `runs` are oldest first, and `marks` are the log's entries of the limits among them.
pub fn limits(runs: &[RunSummary], marks: &[Payload]) -> Vec<LimitMet> {
    let marks: HashMap<_, _> = marks.iter().map(|it| (it.run_id.as_deref(), &it.fields)).collect();
    let mut limits = Vec::<(Option<&str>, LimitMet)>::new();
    for (index, run) in runs.iter().enumerate().filter(|(_, run)| run.halt == Some(Halt::Limit)) {
        let (agent, at) = (run.agent().unwrap_or_default(), run.ended_at.unwrap_or(run.started_at));
        let mark = |key| marks.get(&Some(&*run.id)).and_then(|fields| fields[key].as_str());
        let kind = mark("kind");
        let known = limits.iter().position(|(other, limit)| *other == kind && limit.agent == agent);
        let known = known.unwrap_or_else(|| {
            let (reason, runs, until, taken_up_by, waited_seconds) = Default::default();
            let (agent, first_at) = (agent.clone(), at);
            let limit =
                LimitMet { agent, reason, runs, first_at, until, taken_up_by, waited_seconds };
            limits.push((kind, limit));
            limits.len() - 1
        });
        let limit = &mut limits[known].1;
        (limit.runs, limit.first_at) = (limit.runs + 1, limit.first_at.min(at));
        limit.reason = run.summary.clone().unwrap_or_default();
        limit.until = mark("until").and_then(|until| until.parse().ok());

        // A member that ran beside it did not take its place.
        let same_visit = |next: &&RunSummary| {
            (&next.spec_id, &next.node, next.iteration) == (&run.spec_id, &run.node, run.iteration)
                && next.started_at >= at
                && next.halt != Some(Halt::Limit)
        };
        let Some(next) = runs[index + 1..].iter().find(same_visit) else { continue };
        match next.agent().filter(|other| *other != agent) {
            Some(other) if limit.taken_up_by.contains(&other) => {}
            Some(other) => limit.taken_up_by.push(other),
            None => {
                let waited = next.started_at.duration_since(at).as_secs_f64();
                limit.waited_seconds = Some(waited.max(limit.waited_seconds.unwrap_or(0.0)));
            }
        }
    }
    limits.into_iter().map(|(_, limit)| limit).collect()
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use serde_json::json;

    use super::*;

    fn run(spec: &str, agent: &str, [from, to]: [i64; 2], halt: Option<Halt>) -> RunSummary {
        let at = |second| Timestamp::from_second(second).unwrap();
        let fields = json!({
            "id": format!("{spec}{from}"), "spec_id": spec, "node": "implement", "iteration": 1,
            "status": "error", "platform": agent, "summary": format!("said at {to}"), "halt": halt,
            "started_at": at(from), "ended_at": at(to), "spend": {"seconds": to - from},
        });
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn the_limits_of_one_agent_are_one_entry_that_says_how_the_work_went_on() {
        let limit = Some(Halt::Limit);
        let runs = [
            run("a", "claude", [0, 12], limit),
            run("b", "claude", [1, 10], limit),
            run("c", "claude", [2, 13], limit),
            run("c", "gemini", [2, 50], None),
            run("b", "codex", [10, 40], None),
            run("a", "claude", [612, 700], None),
        ];
        let [only] = &limits(&runs, &[])[..] else { panic!("the limits are not merged") };
        assert_eq!((only.runs, only.first_at.as_second(), &*only.reason), (3, 10, "said at 13"));
        assert_eq!(
            (&only.taken_up_by[..], only.waited_seconds),
            (&["codex".into()][..], Some(600.0))
        );
        let spent =
            spending(&runs).into_iter().map(|it| format!("{} {} {}", it.agent, it.runs, it.spend));
        assert_eq!(Vec::from_iter(spent), ["claude 4 2m 0s", "gemini 1 48s", "codex 1 30s"]);
    }
}
