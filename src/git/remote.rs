//! Reading from a repository that is not the user's.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use canopy_protocol::Error;

use super::{Repo, raw_output, run, succeeded, unattended};

const FETCHING: [(&str, &str); 6] = [
    // One of git's complaints is read.
    ("LC_ALL", "C"),
    // Other transports run a command that the URL names, or travel unprotected.
    ("GIT_ALLOW_PROTOCOL", "file:http:https:ssh"),
    // Nobody is there to answer a window, or what `ssh` asks on the terminal.
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
];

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
        let repo = Self::fetched_into(folder.path(), url, version, env).await?;
        let object = format!("FETCH_HEAD:{path}");
        let size = repo.git(["cat-file", "-s", &object]).await.ok();
        let size = size.with_context(|| format!("the repository has no {path}; check the name"))?;
        let too_large = Error::too_large(format!("it is larger than {} MiB", max_bytes >> 20));
        ensure!(size.parse::<usize>()? <= max_bytes, too_large);
        raw_output(&mut repo.command(["cat-file", "blob", &object])).await
    }

    /// Writes the files of a branch, tag or commit into an empty folder, and gives the commit.
    /// A link becomes a plain file, so that none leads out of the folder.
    pub async fn remote_tree(
        url: &str,
        version: &str,
        folder: &Path,
        env: &BTreeMap<String, String>,
    ) -> Result<String> {
        let objects = folder.join(".git");
        tokio::fs::create_dir(&objects).await?;
        let mut repo = Self::fetched_into(&objects, url, version, env).await?;
        let commit = repo.git(["rev-parse", "FETCH_HEAD^{commit}"]).await?;
        repo.env.insert("GIT_WORK_TREE".into(), "..".into());
        let plain = ["-c", "core.symlinks=false", "-c", "core.hooksPath=/dev/null"];
        let mut write = repo.command(plain);
        write.args(["-c", "core.autocrlf=false"]);
        succeeded(run(write.args(["read-tree", "--reset", "-u", &commit])).await?)?;
        tokio::fs::remove_dir_all(objects).await?;
        Ok(commit)
    }

    /// A bare repository whose `FETCH_HEAD` is that version.
    async fn fetched_into(
        folder: &Path,
        url: &str,
        version: &str,
        env: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let mut repo = Self { root: folder.into(), env: unattended(env.clone()) };
        repo.env.extend(FETCHING.map(|(name, value)| (name.into(), value.into())));
        repo.env.insert("GIT_DIR".into(), ".".into());
        // A fetch cannot change the kind of hash, and only the server's refusal tells of its own.
        match repo.init_and_fetch("--object-format=sha1", url, version).await {
            Err(refusal) if refusal.to_string().contains("mismatched algorithms") => {
                tokio::fs::remove_dir_all(folder).await?;
                crate::home::create_private_folder(folder)?;
                repo.init_and_fetch("--object-format=sha256", url, version).await?;
            }
            fetched => fetched?,
        }
        Ok(repo)
    }

    async fn init_and_fetch(&self, format: &str, url: &str, version: &str) -> Result<()> {
        self.git(["init", "--quiet", "--bare", "--template=", format]).await?;
        self.git(["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, version]).await.map(drop)
    }
}
