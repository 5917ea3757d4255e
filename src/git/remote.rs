//! Reading from a repository that is not the user's.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use canopy_protocol::Error;

use super::{Repo, run, succeeded, unattended};

impl Repo {
    /// One file as it is at a branch, tag or commit. Nothing is checked out, so no hook, filter or
    /// link of that repository has any effect.
    pub async fn remote_file(
        url: &str,
        version: &str,
        path: &str,
        max_bytes: usize,
        env: &BTreeMap<String, String>,
    ) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let mut repo = Self { root: folder.path().into(), env: unattended(env.clone()) };
        // Other transports run a command that the URL names, or travel unprotected.
        repo.env.insert("GIT_ALLOW_PROTOCOL".into(), "file:http:https:ssh".into());
        repo.git(["init", "--quiet", "--bare", "--template=", "."]).await?;
        repo.env.insert("GIT_DIR".into(), ".".into());
        repo.git(["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, version]).await?;
        let object = format!("FETCH_HEAD:{path}");
        let size = repo.git(["cat-file", "-s", &object]).await.ok();
        let size = size.with_context(|| format!("the repository has no {path}; check the name"))?;
        let too_large = Error::too_large(format!("it is larger than {} MiB", max_bytes >> 20));
        ensure!(size.parse::<usize>()? <= max_bytes, too_large);
        let output = run(&mut repo.command(["cat-file", "blob", &object])).await?;
        let bytes = output.stdout.clone();
        succeeded(output).map(|_| bytes)
    }
}
