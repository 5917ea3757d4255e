//! The roster and the library of nodes, which all projects on the machine share.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::documents::RemoveNode;
use canopy_protocol::roster::{ClearRoster, SetRoster};
use jiff::Timestamp;

use super::Risks;
use crate::dispatch::{Assessment, Call, Caution, Routes};
use crate::documents::library;
use crate::roster;

impl Risks {
    pub(super) fn assess_machine_wide(self: &Arc<Self>, routes: &mut Routes) {
        routes.assess(self, Self::set_roster);
        routes.assess(self, Self::clear_roster);
        routes.assess(self, Self::remove_node);
    }

    async fn set_roster(
        self: Arc<Self>,
        _: Call,
        request: SetRoster,
        usual: Assessment,
    ) -> Result<Assessment> {
        let entry = roster::entry_of(request, Timestamp::now())?;
        let agents = agents(&entry.platform, entry.model_pattern.as_deref());
        Ok(machine_wide(usual, format!("mark {agents} {} for all graphs", entry.state)))
    }

    async fn clear_roster(
        self: Arc<Self>,
        _: Call,
        request: ClearRoster,
        usual: Assessment,
    ) -> Result<Assessment> {
        let agents = agents(&request.platform, request.model_pattern.as_deref());
        Ok(machine_wide(usual, format!("clear what the roster says of {agents}")))
    }

    async fn remove_node(
        self: Arc<Self>,
        _: Call,
        request: RemoveNode,
        usual: Assessment,
    ) -> Result<Assessment> {
        let (home, title) = (
            self.services.home.clone(),
            format!("remove the node `{}` from the library", request.name),
        );
        tokio::task::spawn_blocking(move || library::removable(&home, &request.name)).await??;
        Ok(machine_wide(usual, title))
    }
}

fn agents(platform: &str, pattern: Option<&str>) -> String {
    pattern.map_or(format!("`{platform}`"), |pattern| format!("`{platform}/{pattern}`"))
}

fn machine_wide(usual: Assessment, title: String) -> Assessment {
    Assessment { caution: Some(Caution::MachineWide), title, ..usual }
}
