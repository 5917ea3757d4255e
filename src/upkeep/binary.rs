//! Canopy's own file: where it is, who put it there, and replacing it.

use std::fs::{self, Metadata};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::home::Home;
use crate::process;

/// With every link followed.
pub fn path() -> Result<PathBuf> {
    let own = std::env::current_exe().and_then(|path| path.canonicalize());
    own.context("cannot tell where this program is")
}

/// By its name on PATH if it has one, since a package manager's link outlives an upgrade.
pub fn lasting_path(home: &Home) -> Result<PathBuf> {
    let own = path()?;
    let mut on_path = which::which_all("canopy").into_iter().flatten();
    let is_own = |found: &PathBuf| {
        found.is_absolute()
            && !found.starts_with(home.path())
            && found.canonicalize().is_ok_and(|it| it == own)
    };
    Ok(on_path.find(is_own).unwrap_or(own))
}

/// The folder that `cargo install` put it under, if it did.
pub fn cargo_root(binary: &Path) -> Option<&Path> {
    let root = binary.parent().filter(|folder| folder.ends_with("bin"))?.parent()?;
    let installed = fs::read_to_string(root.join(".crates.toml")).unwrap_or_default();
    let is_listed = installed.contains(concat!('"', env!("CARGO_PKG_NAME"), ' '));
    (is_listed || is_cargo_home(root)).then_some(root)
}

pub fn is_cargo_home(folder: &Path) -> bool {
    let named = std::env::var_os("CARGO_HOME").and_then(|home| fs::canonicalize(home).ok());
    folder.ends_with(".cargo") || named.as_deref() == Some(folder)
}

/// The file that this process was started from, as it was then.
pub struct Running {
    path: PathBuf,
    file: Metadata,
}

impl Running {
    pub fn note() -> Result<Self> {
        let path = path()?;
        Ok(Self { file: path.metadata()?, path })
    }

    pub fn was_replaced(&self) -> bool {
        let identity = |file: &Metadata| (file.ino(), file.mtime(), file.len());
        !self.path.metadata().is_ok_and(|now| identity(&now) == identity(&self.file))
    }
}

/// A replacement under way. Until it is dropped, it can be undone.
pub struct Replacement {
    binary: PathBuf,
    /// Beside the binary, since only a rename within one file system is atomic.
    folder: TempDir,
}

impl Replacement {
    pub fn prepare(binary: &Path) -> Result<Self> {
        let beside = binary.parent().context("this program is in no folder")?;
        let folder = TempDir::with_prefix_in(".canopy-update-", beside).map_err(|cause| {
            anyhow::anyhow!(
                "cannot write in {} ({}); update Canopy the way it was installed",
                beside.display(),
                cause.kind()
            )
        })?;
        Ok(Self { binary: binary.into(), folder })
    }

    /// Puts `contents` in the binary's place, if they run here and are `version`.
    pub async fn make(&self, contents: &[u8], version: &str) -> Result<()> {
        let fresh = self.folder.path().join("canopy");
        let mut file = fs::File::create(&fresh)?;
        file.write_all(contents)?;
        file.set_permissions(self.binary.metadata()?.permissions())?;
        file.sync_all()?;
        // A file that is open for writing cannot be run.
        drop(file);
        let said = process::ask(&fresh, &["--version"], &process::own_environment()).await;
        let said = said.context("the new binary does not run on this machine")?;
        ensure!(
            said.trim() == format!("canopy {version}"),
            "the new binary calls itself `{:.60}`; tell whoever publishes it",
            said.trim()
        );
        fs::copy(&self.binary, self.previous())?;
        Ok(fs::rename(fresh, &self.binary)?)
    }

    pub fn undo(&self) -> Result<()> {
        fs::File::open(self.previous())?.sync_all()?;
        Ok(fs::rename(self.previous(), &self.binary)?)
    }

    fn previous(&self) -> PathBuf {
        self.folder.path().join("previous")
    }
}
