//! What the operations that launch a graph do about its budget.

use anyhow::Result;
use canopy_protocol::graph::{GraphStatus, TypedBudget};

use super::notices;
use crate::graph::{Engine, graphs};

impl Engine {
    /// A running graph takes the new figures up at once, and its count goes on.
    pub(in crate::graph) async fn amend_budget(&self, id: &str, typed: TypedBudget) -> Result<()> {
        if typed == TypedBudget::default() {
            return Ok(());
        }
        let (wanted, settings) = (id.to_owned(), self.services.config.current());
        let amended = self.services.store.transact(move |tx| {
            let opening = match super::choose(tx, &wanted, &typed)?.is_set() {
                true => "The budget is changed.",
                false => "The budget is lifted.",
            };
            match graphs::get(tx, &wanted)? {
                graph if graph.status != GraphStatus::Running => Ok(()),
                graph => notices::say(tx, &graph, &settings, Some(opening.into())),
            }
        });
        amended.await?;
        self.edited(id).await
    }

    /// What was last said of the latest launch's budget, a sentence each.
    pub async fn budget_notes(&self, id: &str) -> Result<Vec<String>> {
        let id = id.to_owned();
        self.services.store.transact(move |tx| notices::said(tx, &id)).await
    }
}
