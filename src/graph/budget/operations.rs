//! What the operations that launch a graph do about its budget.

use anyhow::Result;
use canopy_protocol::graph::{GraphStatus, TypedBudget};

use super::notices;
use crate::graph::{Course, Engine, graphs};

impl Engine {
    /// Changes the budget for `going_on`, and changes it back if that is refused. A running graph
    /// takes the new figures up at once, and its count goes on.
    pub(in crate::graph) async fn with_budget(
        &self,
        id: &str,
        typed: TypedBudget,
        going_on: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        if typed == TypedBudget::default() {
            return going_on.await;
        }
        let (store, wanted) = (&self.services.store, id.to_owned());
        let amended = store.transact(move |tx| {
            let before = graphs::get(tx, &wanted)?;
            super::choose(tx, &wanted, &typed).map(|_| before)
        });
        let (before, settings) = (amended.await?, self.services.config.current());
        let outcome = going_on.await;
        let is_refused = outcome.is_err();
        let settled = store.transact(move |tx| {
            let graph = graphs::get(tx, &before.id)?;
            if is_refused {
                let course = Course { budget: before.course.budget, ..graph.course };
                return graphs::set_course(tx, &graph.id, &course);
            }
            let opening = match graph.course.budget.unwrap_or_default().is_set() {
                _ if before.status != GraphStatus::Running => return Ok(()),
                true => "The budget is changed.",
                false => "The budget is lifted.",
            };
            notices::say(tx, &graph, &settings, Some(opening.into()))
        });
        settled.await?;
        self.edited(id).await.and(outcome)
    }

    /// `budget_notes` as one text, if there are any.
    pub(in crate::graph) async fn budget_message(&self, id: &str) -> Result<Option<String>> {
        Ok(Some(self.budget_notes(id).await?.join(" ")).filter(|message| !message.is_empty()))
    }

    /// What was last said of the latest launch's budget, a sentence each.
    pub async fn budget_notes(&self, id: &str) -> Result<Vec<String>> {
        let id = id.to_owned();
        self.services.store.transact(move |tx| notices::said(tx, &id)).await
    }
}
