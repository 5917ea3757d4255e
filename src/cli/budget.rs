//! The flags that bound what a launch may spend.

use anyhow::Result;
use canopy_protocol::graph::{Budget, TypedBudget};
use jiff::ZonedDateTime;

use crate::graph::budget::amended;

#[derive(clap::Args)]
pub struct BudgetFlags {
    /// Start no new work once this many US dollars are spent, such as 5 or 2.50, or `none`
    #[arg(long, value_name = "USD", allow_negative_numbers = true)]
    max_cost: Option<String>,
    /// Start no new work once this many tokens are spent, such as 500k or 2M, or `none`
    #[arg(long, value_name = "COUNT", allow_negative_numbers = true)]
    max_tokens: Option<String>,
    /// Start no new work after this time, such as 7am, 07:00 or 3h, or `none`
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
}

impl BudgetFlags {
    /// Refuses nonsense before anything is made. A time is read here, in the person's own zone.
    pub fn typed(self) -> Result<TypedBudget> {
        self.typed_for(&ZonedDateTime::now())
    }

    /// For launches to come, each of which reads the time anew.
    pub fn unread(self) -> TypedBudget {
        let Self { max_cost, max_tokens, until } = self;
        TypedBudget { max_cost, max_tokens, until }
    }

    /// As `typed`, for a launch at `start`.
    pub fn typed_for(self, start: &ZonedDateTime) -> Result<TypedBudget> {
        let typed = self.unread();
        let read = amended(Budget::default(), &typed, start)?;
        Ok(TypedBudget { until: read.until.map(|at| at.to_string()).or(typed.until), ..typed })
    }
}
