//! Which spec wrote a line of a run's branch.

use std::ops::Range;

use anyhow::{Context, Result};
use canopy_protocol::review::{DiffLine, LineKind};

use super::Reviews;
use super::sending::Spot;
use super::source::{Sides, Source};
use crate::backlog::queue;
use crate::git::{Comparison, Repo};
use crate::graph::parked::{self, Work};
use crate::graph::{RUN_TRAILER, graphs, runs};

impl Reviews {
    /// The id of the spec whose commit last touched the lines, or the file if they have gone.
    pub(super) async fn spec_behind(
        &self,
        source: &Source,
        comparison: &Comparison,
        spot: Spot,
    ) -> Result<String> {
        let (Sides { repo, base, new }, (index, range)) =
            source.sides.as_ref().zip(spot).context("the branch no longer changes this file")?;
        let line = range.and_then(|range| nearest_change(&comparison.files[index].lines, range));
        let commit = repo.author_of(base, new, &comparison.paths[index], line).await?;
        let commit =
            commit.context("this is not committed yet; comment on it in its spec's diff")?;
        let graph_id = source.about.graph_id.clone().unwrap_or_default();
        let spec = self.spec_of_commit(repo, graph_id, &commit).await?;
        spec.with_context(|| format!("this comes from {commit:.7}, which no spec of the run made"))
    }

    async fn spec_of_commit(
        &self,
        repo: &Repo,
        graph_id: String,
        commit: &str,
    ) -> Result<Option<String>> {
        if let Some(run_id) = repo.trailer_of(commit, RUN_TRAILER).await?
            && let Ok((detail, graph)) =
                self.services.store.transact(move |tx| runs::get(tx, &run_id)).await
            && graph == graph_id
        {
            return Ok(detail.run.spec_id);
        }
        // An agent that commits by itself leaves no trailer.
        let landed = self.services.store.transact(move |tx| {
            let mut landed = Vec::new();
            for spec in queue::members(tx, graphs::get(tx, &graph_id)?.queue_id())? {
                if let Some(Work::Landed { base, commit }) =
                    parked::work_of(tx, &graph_id, &spec.id)?
                {
                    landed.push((spec.id, base, commit));
                }
            }
            Ok(landed)
        });
        let mut holders = Vec::new();
        for (spec_id, base, tip) in landed.await? {
            // The commits of a spec from long ago may have been pruned.
            let commits = repo.commits_between(&base, &tip).await.unwrap_or_default();
            holders
                .extend(commits.iter().any(|it| it == commit).then_some((commits.len(), spec_id)));
        }
        Ok(holders.into_iter().min().map(|(_, spec_id)| spec_id))
    }
}

/// A comment on unchanged lines is about the change that they stand beside.
fn nearest_change(lines: &[DiffLine], range: Range<usize>) -> Option<&DiffLine> {
    let changes = lines.iter().enumerate().filter(|(_, line)| line.is_change());
    let distance =
        |index: usize| range.start.saturating_sub(index) + (index + 1).saturating_sub(range.end);
    let nearest =
        changes.min_by_key(|(index, line)| (distance(*index), line.kind != LineKind::Added));
    nearest.map(|(_, line)| line)
}
