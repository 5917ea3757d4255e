//! A launch's budget: choosing it, saying it, and telling when it has been reached.
//! Every function works inside its caller's transaction.

mod notices;
mod operations;
mod typed;

use anyhow::Result;
use canopy_protocol::Error;
use canopy_protocol::graph::{Budget, Spend, TypedBudget, as_count, as_dollars};
use jiff::{Timestamp, ZonedDateTime};
use rusqlite::Connection;

pub use self::notices::note_unpriced;
pub use self::typed::amended;
use super::Course;
use super::engine::Going;
use super::store::graphs::{self, Record};
use super::store::spend;
use crate::config::Settings;
use crate::git;
use crate::project::{self, Project};
use crate::schedule::local;

/// The sentence that says which figure the latest launch has reached, if any.
pub fn reached(db: &Connection, graph: &Record) -> Result<Option<String>> {
    let Some(budget) = graph.course.budget.filter(Budget::is_set) else { return Ok(None) };
    Ok(overrun(&budget, &spend::of_launch(db, &graph.id)?, Timestamp::now()))
}

/// When `reached` changes its answer with no run ending.
pub fn deadline(graph: &Record) -> Option<Timestamp> {
    graph.course.budget?.until
}

fn overrun(budget: &Budget, spent: &Spend, now: Timestamp) -> Option<String> {
    let cost = budget.max_cost.zip(spent.cost_usd).filter(|(most, spent)| spent >= most);
    let cost = cost.map(|(most, spent)| (as_dollars(most), as_dollars(spent)));
    let tokens = budget.max_tokens.zip(spent.tokens).filter(|(most, it)| it.total() >= *most);
    let tokens = tokens.map(|(most, it)| (as_count(most) + " tokens", as_count(it.total())));
    match cost.or(tokens) {
        Some((most, spent)) => {
            Some(format!("The budget of {most} is reached, with {spent} spent."))
        }
        None => (budget.until.filter(|until| *until <= now))
            .map(|until| format!("The deadline of {} has passed.", local(until))),
    }
}

/// Puts what was typed in place of the graph's own figures. A new course has the defaults.
pub fn choose(db: &Connection, graph_id: &str, typed: &TypedBudget) -> Result<Budget> {
    let (graph, now) = (graphs::get(db, graph_id)?, ZonedDateTime::now());
    let kept = graph.course.budget.map_or_else(|| defaults(&graph, typed, &now), Ok)?;
    let budget = amended(kept, typed, &now)?;
    keep(db, graph, budget).map(|()| budget)
}

/// For the figures that were not typed, those that the graph was made with, else the project's.
fn defaults(graph: &Record, typed: &TypedBudget, now: &ZonedDateTime) -> Result<Budget> {
    let Project { max_cost, max_tokens, until, .. } =
        Project::read(git::checkout_holding(graph.workdir()).unwrap_or(graph.workdir()))?;
    let own = but_for(graph.definition.budget.clone(), typed);
    let of_project = but_for(but_for(TypedBudget { max_cost, max_tokens, until }, typed), &own);
    let from = |source: &str, fault: Error| Error::bad_request(format!("{source}: {fault}"));
    let budget =
        amended(Budget::default(), &of_project, now).map_err(|it| from(project::FILE, it))?;
    Ok(amended(budget, &own, now).map_err(|it| from("the graph's own budget", it))?)
}

fn but_for(figures: TypedBudget, given: &TypedBudget) -> TypedBudget {
    TypedBudget {
        max_cost: figures.max_cost.filter(|_| given.max_cost.is_none()),
        max_tokens: figures.max_tokens.filter(|_| given.max_tokens.is_none()),
        until: figures.until.filter(|_| given.until.is_none()),
    }
}

fn keep(db: &Connection, graph: Record, budget: Budget) -> Result<()> {
    graphs::set_course(db, &graph.id, &Course { budget: Some(budget), ..graph.course })
}

/// Says the budget of a graph that has just been set going. Its count goes on if that was only to
/// see to one spec, unless the spec could then do nothing.
pub(super) fn begin(
    db: &Connection,
    graph: Record,
    why: Going,
    settings: &Settings,
) -> Result<Record> {
    let id = graph.id.clone();
    if why != Going::ForOneSpec || reached(db, &graph)?.is_some() {
        spend::count_anew(db, &id)?;
    }
    let mut budget = choose(db, &id, &TypedBudget::default())?;
    let dropped = budget.until.take_if(|until| *until <= Timestamp::now());
    let dropped =
        dropped.map(|at| format!("The deadline of {} has passed, and is dropped.", local(at)));
    keep(db, graph, budget)?;
    spend::open_launch(db, &id)?;
    let graph = graphs::get(db, &id)?;
    notices::say(db, &graph, settings, dropped).map(|()| graph)
}

#[cfg(test)]
mod tests {
    use canopy_protocol::graph::Tokens;

    use super::*;

    #[test]
    fn a_budget_is_reached_at_its_figure_and_never_by_one_that_is_unknown() {
        let now = Timestamp::UNIX_EPOCH;
        let budget = Budget { max_cost: Some(5.0), max_tokens: Some(2000), until: None };
        let after = |cost_usd, input| {
            let tokens = Some(Tokens { input, output: 500 });
            overrun(&budget, &Spend { cost_usd, tokens, ..Spend::default() }, now)
        };
        assert_eq!((after(Some(4.99), 1499), after(None, 0)), (None, None));
        assert_eq!(
            after(Some(5.0), 0).unwrap(),
            "The budget of $5.00 is reached, with $5.00 spent."
        );
        assert_eq!(
            after(None, 1600).unwrap(),
            "The budget of 2k tokens is reached, with 2.1k spent."
        );
        let by = |until| overrun(&Budget { until: Some(until), ..budget }, &Spend::default(), now);
        assert!(by(now).unwrap().starts_with("The deadline of") && by(Timestamp::MAX).is_none());
    }
}
