//! The registry of harness profiles. What is taken from it lies in a file of its own, over the
//! built-in profiles and under `[[clis]]`, so that a refresh never writes over a user's edit.

mod change;
mod merge;
mod source;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::record::{self, Look};
use crate::config::Settings;
use crate::harness::Table;
use crate::home::Home;
use crate::wording;
pub use change::{Change, Outcome};
pub use source::Source;

/// Whether a person wants what the registry offers now.
#[derive(Clone, Copy, PartialEq)]
pub enum Consent {
    Given,
    /// They only want to see it.
    Withheld,
    /// Nobody is there.
    Absent,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Taken {
    /// The last refresh from an address.
    pub look: Option<Look>,
    /// Each one's fields, by its name. `config` reads these.
    platforms: BTreeMap<String, Table>,
    /// Those with a change that waits for a person.
    held: Vec<String>,
}

impl Taken {
    pub async fn read(home: &Home) -> Self {
        record::read(&home.registry()).await
    }

    pub fn awaiting_review(&self) -> Option<String> {
        (!self.held.is_empty()).then(|| {
            format!(
                "The registry changes what is run for {}; see how with `canopy registry refresh --dry-run`",
                wording::listed(&self.held)
            )
        })
    }
}

/// Gives what became of each platform. Only a bad index is an error.
pub async fn refresh(
    home: &Home,
    source: &Source,
    settings: &Settings,
    consent: Consent,
) -> Result<Vec<Change>> {
    let offers = source.offers().await?;
    let mut taken = Taken::read(home).await;
    // Setting an address is consent to what it holds then, but not to whatever it comes to hold.
    let is_known = |address| taken.look.as_ref().is_some_and(|look| look.was_at(address));
    let may_run = consent != Consent::Absent || !source.address().is_some_and(is_known);
    let changes = merge::merge(&mut taken.platforms, offers, &settings.clis, may_run);
    let held = changes.iter().filter(|change| change.outcome == Outcome::Held);
    taken.held = held.map(|change| change.platform.clone()).collect();
    taken.look = source.address().map(Look::now).or(taken.look);
    if consent != Consent::Withheld {
        record::write(&home.registry(), &taken).await?;
    }
    Ok(changes)
}
