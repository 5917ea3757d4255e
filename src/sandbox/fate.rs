//! A graph's report is given here, since only git knows what has become of its branch.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::graph::{Fate, GraphReport, GraphStatus, Report, ReportOnGraph};
use canopy_protocol::sandbox::SandboxStatus;

use super::Sandboxes;
use crate::dispatch::Call;
use crate::graph::{parked, report};
use crate::process::Environment;

impl Sandboxes {
    pub(super) async fn report_on(
        self: Arc<Self>,
        call: Call,
        request: ReportOnGraph,
    ) -> Result<GraphReport> {
        let shelved = self.shelf.of_runs().await?;
        let gathered = self.services.store.transact(move |tx| {
            let report = report::gather(tx, &request.graph_id, shelved)?;
            let last = parked::landings(tx, &report.graph_id, report.branch.as_deref())?.pop();
            Ok((report, last.map(|(_, commit)| commit)))
        });
        let (mut report, last) = gathered.await?;
        if report.branch.is_some() && report.status != GraphStatus::Running {
            // The rest of the report holds even if the checkout cannot be read.
            report.fate = self.fate(&report, last, &call.environment()).await.ok();
        }
        Ok(GraphReport { markdown: report::markdown(&report), report })
    }

    /// `last` is the commit that landed last on the branch.
    async fn fate(&self, report: &Report, last: Option<String>, env: &Environment) -> Result<Fate> {
        let survey = self.survey(&report.graph_id, env).await?;
        let record = &survey.entry.record;
        if survey.status() == SandboxStatus::Discarded {
            return Ok(Fate::Discarded {
                restore: format!("canopy sandbox restore {}", record.id),
            });
        }
        if let Some(last) = last.filter(|_| survey.tip.is_none())
            && !matches!(survey.repo.count_unique_commits(&[&last], None).await, Ok(0))
        {
            let restore = format!("git branch {} {last:.12}", survey.branch());
            return Ok(Fate::Deleted { restore });
        }
        Ok(Fate::Kept { unmerged: survey.commits })
    }
}
