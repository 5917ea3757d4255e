//! Landing, discarding and restoring the work in a sandbox.

use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::inbox::{Detail, Format};
use canopy_protocol::review::{Content, FileDiff};
use canopy_protocol::sandbox::{DiscardSandbox, LandSandbox, RestoreSandbox};

use super::{Risks, clipped};
use crate::dispatch::{Assessment, Call, Caution, Routes};
use crate::git::NewSide;
use crate::sandbox::Stakes;
use crate::wording::counted;

const LONGEST_DIFF: usize = 256 << 10;

impl Risks {
    pub(super) fn assess_sandboxes(self: &Arc<Self>, routes: &mut Routes) {
        routes.assess(self, Self::land);
        routes.assess(self, Self::discard);
        routes.assess(self, Self::restore);
    }

    async fn land(
        self: Arc<Self>,
        call: Call,
        request: LandSandbox,
        mut usual: Assessment,
    ) -> Result<Assessment> {
        let stakes = self.sandboxes.stakes(&request.sandbox_id, &call.environment()).await?;
        let (sandbox, commits) =
            (&stakes.sandbox, counted(stakes.sandbox.commits as usize, "commit"));
        let onto = sandbox.lands_on.as_deref().unwrap_or("the checkout");
        usual.raise(Some(Caution::RequiresApproval), work(&stakes).await?);
        Ok(usual.titled(format!("land {commits} of `{}` on {onto}", sandbox.name)))
    }

    async fn discard(
        self: Arc<Self>,
        call: Call,
        request: DiscardSandbox,
        mut usual: Assessment,
    ) -> Result<Assessment> {
        let stakes = self.sandboxes.stakes(&request.sandbox_id, &call.environment()).await?;
        let (sandbox, mut details) = (&stakes.sandbox, work(&stakes).await?);
        if !sandbox.uncommitted.is_empty() {
            details.push(Detail::new("uncommitted", &sandbox.uncommitted.join("\n"), Format::Code));
        }
        usual.raise(Some(Caution::RequiresApproval), details);
        Ok(usual.titled(format!("discard the sandbox of `{}`", sandbox.name)))
    }

    async fn restore(
        self: Arc<Self>,
        call: Call,
        request: RestoreSandbox,
        usual: Assessment,
    ) -> Result<Assessment> {
        let stakes = self.sandboxes.stakes(&request.sandbox_id, &call.environment()).await?;
        Ok(usual.titled(format!("restore the sandbox of `{}`", stakes.sandbox.name)))
    }
}

async fn work(Stakes { sandbox, repo, range }: &Stakes) -> Result<Vec<Detail>> {
    let mut details = vec![Detail::new("checkout", &sandbox.workdir, Format::Code)];
    let Some((base, tip)) = range.as_ref().filter(|_| sandbox.commits > 0) else {
        return Ok(details);
    };
    let files = repo.compare(base, &NewSide::Commit(tip.clone()), None).await?.files;
    let diff = tokio::task::spawn_blocking(move || {
        Detail::new(
            "diff",
            &clipped(&String::from_iter(files.iter().map(patch)), LONGEST_DIFF),
            Format::Diff,
        )
    });
    details.extend([
        // The whole hash, so that no other commit can take the place of the one that was shown.
        Detail::new("branch", &format!("{} at {tip}", sandbox.branch), Format::Code),
        Detail::new("newest commits", &sandbox.newest.join("\n"), Format::Code),
        diff.await?,
    ]);
    Ok(details)
}

fn patch(file: &FileDiff) -> String {
    let (old, new) = (file.old_path.as_ref().unwrap_or(&file.path), &file.path);
    let mut patch = format!("--- a/{old}\n+++ b/{new}\n");
    patch.extend(file.mode_change().map(|(old, new)| format!("mode {old} → {new}\n")));
    if file.content != Content::Text {
        patch += &format!("{}, and not shown\n", file.change);
    }
    patch.extend(file.lines.iter().map(|line| format!("{}{}\n", line.sign(), line.text)));
    patch
}
