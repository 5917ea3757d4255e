//! The route that made-up verdicts would take through a graph. Nothing is run or stored.

use std::collections::VecDeque;

use canopy_protocol::Error;
use canopy_protocol::graph::{Finding, GraphDocument, Member, RunStatus, Severity};
use serde::Serialize;

use super::machine::{
    self, Effect, Ending, Event, Exit, Limits, Machine, Outcome, Report, Rules, Staff, Verdict,
};
use super::shape::{Node, Shape, Success, nearest, without_join};
use crate::config::Settings;
use crate::roster::Absence;

/// What one visit to a node is to give. With none left, it passes, or takes its first route.
#[derive(Debug, Clone, PartialEq)]
pub enum Wish {
    Fail,
    NoVerdict,
    Route(String),
}

#[derive(Serialize)]
pub struct Simulation {
    pub route: Vec<Stop>,
    /// `completed`, `failed` or `blocked`.
    pub outcome: &'static str,
    pub reason: Option<String>,
}

#[derive(Serialize)]
pub struct Stop {
    pub node: String,
    pub status: RunStatus,
    /// The label that a router chose.
    pub label: Option<String>,
}

/// Everybody is available, and every crew has one member.
struct FullStaff([Member; 1]);

impl Staff for FullStaff {
    fn crew(&self, _: &str) -> Option<&[Member]> {
        Some(&self.0)
    }

    fn absence(&self, _: &Member) -> Option<Absence> {
        None
    }

    fn platform(&self, _: &str) -> Option<&Member> {
        None
    }

    fn turn(&self, _: &str) -> usize {
        0
    }
}

pub fn simulate(
    document: &GraphDocument,
    mut wishes: Vec<(String, Wish)>,
    settings: &Settings,
) -> Result<Simulation, Error> {
    let (shape, staff) = (Shape::compile(document)?, FullStaff(Default::default()));
    for (name, wish) in &mut wishes {
        *name = without_join(name).into();
        check(&shape, name, wish)?;
    }
    let rules = Rules {
        shape: &shape,
        staff: &staff,
        limits: Limits::from(settings),
        own_worktree: false,
        spec_type: None,
        spec_scope: None,
        is_simulated: true,
        is_over_budget: false,
    };
    let (mut machine, mut route) = (Machine::new(shape.entry()?), Vec::new());
    let (mut events, mut node) = (VecDeque::from([Event::Go(None)]), String::new());
    while let Some(event) = events.pop_front() {
        let effects;
        (machine, effects) = machine::step(rules, machine, event);
        for effect in effects {
            let wish = wishes.iter().position(|(name, _)| *name == node);
            let finish = match (effect, shape.node(&node)) {
                (Effect::Open(run), _) => {
                    events.extend(run.claims.then_some(Event::Granted(run.seat)));
                    node = run.node;
                    continue;
                }
                (Effect::Start(seat), Some(at)) => {
                    events.extend(made_up(at, seat, wish.map(|index| &wishes[index].1)));
                    continue;
                }
                (Effect::Finish(..), Some(Node::Ensemble(..))) => continue,
                (Effect::Finish(_, finish) | Effect::Join { finish, .. }, _) => finish,
                (Effect::Conclude(outcome), _) => return Ok(concluded(route, outcome)),
                _ => continue,
            };
            wish.map(|index| wishes.remove(index));
            route.push(Stop { node: node.clone(), status: finish.status, label: finish.route });
        }
    }
    Err(Error::bad_request("the simulation came to no end"))
}

fn check(shape: &Shape, name: &str, wish: &Wish) -> Result<(), Error> {
    let names = Vec::from_iter(shape.nodes().map(|(name, _)| name));
    let fault = match (shape.node(name), wish) {
        (None, _) => match nearest(name, names.into_iter()) {
            Some(near) => format!("the graph has no node `{name}`; did you mean `{near}`?"),
            None => format!("the graph has no node `{name}`"),
        },
        (Some(Node::Router(router)), Wish::Route(label)) if router.has_route(label) => {
            return Ok(());
        }
        (Some(_), Wish::Route(label)) => format!("`{name}` is no router with a route `{label}`"),
        _ => return Ok(()),
    };
    Err(Error::bad_request(fault))
}

fn made_up(node: &Node, seat: usize, wish: Option<&Wish>) -> Vec<Event> {
    let fails = wish == Some(&Wish::Fail);
    let mut ending = Ending { exit: Exit::Code(fails.into()), ..Ending::default() };
    let mut report = Report { summary: "as simulated".into(), ..Report::default() };
    let mut events = Vec::new();
    match (node, wish) {
        (_, Some(Wish::NoVerdict)) => ending.exit = Exit::Unstartable(report.summary),
        (_, Some(Wish::Route(label))) => ending.printed.answer = label.clone(),
        (Node::Router(router), _) => {
            ending.printed.answer.extend(router.routes.first().map(|it| it.label()))
        }
        (Node::Commit(_), _) => ending.committed = !fails,
        (Node::Check(check), _) => {
            let forbids = matches!(check.success_condition, Success::NotContains(_));
            ending.printed.has_needle = Some(forbids == fails);
        }
        (_, Some(Wish::Fail)) => {
            let (severity, text) = (Severity::Blocker, report.summary.clone());
            report.findings.push(Finding { severity, file: None, line: None, text });
            events.push(Event::Reported(seat, Verdict::Fail(report)));
        }
        _ => events.push(Event::Reported(seat, Verdict::Pass(report))),
    }
    events.push(Event::Ended(seat, Box::new(ending)));
    events
}

fn concluded(route: Vec<Stop>, outcome: Outcome) -> Simulation {
    let (outcome, reason) = match outcome {
        Outcome::Completed => ("completed", None),
        Outcome::Failed(failure) => ("failed", Some(failure.reason)),
        Outcome::Blocked(reason) => ("blocked", Some(reason)),
        Outcome::Paused | Outcome::Interrupted => ("blocked", None),
    };
    Simulation { route, outcome, reason }
}
