//! What the operations that launch a graph do about its budget.

use anyhow::Result;
use canopy_protocol::graph::{LogKind, ReadLog, TypedBudget};

use crate::graph::Engine;
use crate::graph::store::log;

impl Engine {
    /// A running graph takes the new figures up at once.
    pub(in crate::graph) async fn amend_budget(&self, id: &str, typed: TypedBudget) -> Result<()> {
        if typed == TypedBudget::default() {
            return Ok(());
        }
        let wanted = id.to_owned();
        self.services.store.transact(move |tx| super::choose(tx, &wanted, &typed)).await?;
        self.edited(id).await
    }

    /// What was said of the budget at the latest launch, a sentence each.
    pub async fn budget_notes(&self, id: &str) -> Result<Vec<String>> {
        let (id, kinds) = (id.to_owned(), vec![LogKind::BudgetSet]);
        let request = ReadLog { latest_launch: true, kinds, ..ReadLog::default() };
        let page = self.services.store.transact(move |tx| log::read(tx, &id, &request)).await?;
        Ok(page.events.into_iter().map(|entry| entry.message).collect())
    }
}
