//! The refs under which work was saved. Most are its only copy, so few go without `hard`.

use std::collections::BTreeSet;

use anyhow::Result;
use canopy_protocol::clean::Stale;

use super::sweep::Sweep;
use crate::git::{self, DatedRef, Repo, SAVED_REFS};
use crate::graph::{graphs, retention};
use crate::sandbox::{self, DISCARDED_REFS, Sandboxes};

impl Sweep<'_> {
    /// The old ones, in every repository that a graph or a sandbox has worked in.
    pub async fn old_refs(&mut self, sandboxes: &Sandboxes) -> Result<Vec<(Repo, DatedRef)>> {
        let graphs = self.services.store.transact(|tx| graphs::all(tx)).await?;
        let mut workdirs = Vec::from_iter(graphs.iter().map(|graph| graph.workdir().to_owned()));
        workdirs.extend(sandboxes.footprints().await?.into_iter().map(|it| it.workdir));
        let located = workdirs.iter().filter(|it| it.is_dir()).filter_map(|it| git::locate(it));
        let (projects, mut old) = (BTreeSet::from_iter(located.map(|it| it.project)), Vec::new());
        for project in projects {
            let listed = async {
                let repo = Repo::discover(&project, &self.env).await?;
                for folder in [SAVED_REFS, DISCARDED_REFS] {
                    let mut found = repo.refs_under(folder).await?;
                    found.retain(|it| it.committed_at <= self.cutoff);
                    old.extend(found.into_iter().map(|it| (repo.clone(), it)));
                }
                Ok(())
            };
            let listed = listed.await;
            self.note(listed);
        }
        Ok(old)
    }

    pub async fn saved_ref(&mut self, repo: &Repo, saved: DatedRef) -> Result<()> {
        let what = format!("{} ({:.12}) in {}", saved.name, saved.commit, repo.root().display());
        if let Some(why) = self.reason_to_keep(repo, saved.clone()).await? {
            self.kept(what, why);
            return Ok(());
        }
        if !self.dry_run {
            repo.delete_ref(&saved).await?;
            self.services.store.transact(move |tx| sandbox::forget_ref(tx, &saved.name)).await?;
        }
        self.removed(Stale::SavedRef, what, 0);
        Ok(())
    }

    async fn reason_to_keep(&self, repo: &Repo, saved: DatedRef) -> Result<Option<&'static str>> {
        let discarded = match saved.name.rsplit_once('/') {
            Some((folder, _)) if folder.starts_with(DISCARDED_REFS) => {
                repo.commits_only_under(&format!("{folder}/*")).await?
            }
            _ => Vec::new(),
        };
        let hard = self.hard;
        let judged = self.services.store.transact(move |tx| {
            let mut landed = tx.prepare_cached(
                "SELECT 1 FROM specs WHERE committed_head IN (SELECT value FROM json_each(?))",
            )?;
            if landed.exists([serde_json::to_string(&discarded)?])? {
                return Ok(Some("it tells the next run which specs were discarded"));
            }
            if retention::needs_ref(tx, &saved.name)? {
                return Ok(Some("it holds the work of a spec that is parked or unfinished"));
            }
            let parts = saved.name.strip_prefix(SAVED_REFS).unwrap_or_default().split('/');
            let is_superseded = match Vec::from_iter(parts)[..] {
                ["", graph, name] => retention::is_superseded(tx, graph, name, &saved.commit)?,
                _ => false,
            };
            Ok((!is_superseded && !hard).then_some("it may be the only copy; --hard removes it"))
        });
        judged.await
    }
}
