//! Where Canopy keeps its state.

use std::fs::{self, DirBuilder, Permissions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use sha2::{Digest, Sha256};

pub const HOME_VARIABLE: &str = "CANOPY_HOME";
/// What a container calls it.
const DATA_VARIABLE: &str = "CANOPY_DATA_DIR";
const LOG_BYTES: usize = 5 << 20;
pub const REGISTRY_FILE: &str = "registry.json";

/// macOS allows 103 bytes, Linux 107.
const LONGEST_SOCKET_PATH: usize = 100;
/// The mode bit of a folder that is meant for everyone, such as `/tmp`.
const STICKY: u32 = 0o1000;

/// A path as a person wrote it, in which a leading `~` is their folder.
pub fn expand(written: &str, of_user: Option<impl AsRef<Path>>) -> PathBuf {
    match (Path::new(written).strip_prefix("~"), of_user) {
        (Ok(inside), Some(folder)) => folder.as_ref().join(inside),
        _ => written.into(),
    }
}

#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    pub fn locate() -> Result<Self> {
        let set = |name| std::env::var_os(name).filter(|path| !path.is_empty());
        let path = match set(HOME_VARIABLE).or_else(|| set(DATA_VARIABLE)) {
            Some(path) => PathBuf::from(path),
            None => std::env::home_dir()
                .context("there is no home folder; set HOME or CANOPY_HOME")?
                .join(".canopy"),
        };
        Ok(Self(std::path::absolute(path)?.components().collect()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// Makes the folder, or closes to other users one that is there. All else rests on this.
    pub fn create(&self) -> Result<()> {
        create_private_folder(&self.0).with_context(|| {
            format!("set CANOPY_HOME to a folder that you can write, not {}", self.0.display())
        })?;
        let (found, shown) = (self.own_folder()?, self.0.display());
        if found.mode() & 0o077 != 0 {
            fs::set_permissions(&self.0, Permissions::from_mode(found.mode() & 0o700))
                .with_context(|| {
                    format!("cannot make {shown} private; choose another CANOPY_HOME")
                })?;
        }
        Ok(())
    }

    /// Refuses a folder that is not the user's to make private.
    pub fn own_folder(&self) -> Result<fs::Metadata> {
        let found = fs::metadata(&self.0)?;
        ensure!(
            found.uid() == rustix::process::geteuid().as_raw() && found.mode() & STICKY == 0,
            "{} is another user's, or shared; set CANOPY_HOME to a folder of your own",
            self.0.display()
        );
        Ok(found)
    }

    pub fn config(&self) -> PathBuf {
        self.join("config.toml")
    }

    /// What was taken from the registry of harnesses.
    pub fn registry(&self) -> PathBuf {
        self.join(REGISTRY_FILE)
    }

    pub fn database(&self) -> PathBuf {
        self.join("canopy.db")
    }

    pub fn token(&self) -> PathBuf {
        self.join("daemon.token")
    }

    pub fn lock(&self) -> PathBuf {
        self.join("daemon.lock")
    }

    pub fn plugins(&self) -> PathBuf {
        self.join("plugins")
    }

    pub fn log(&self) -> PathBuf {
        self.join("logs/daemon.log")
    }

    pub fn socket(&self) -> Result<PathBuf> {
        self.short_path("daemon.sock")
    }

    pub fn keeper_socket(&self) -> Result<PathBuf> {
        self.short_path("keeper.sock")
    }

    pub fn ssh_agent(&self) -> Result<PathBuf> {
        self.short_path("ssh-agent")
    }

    /// A private path that fits a socket address, however long the home's own path is.
    fn short_path(&self, name: &str) -> Result<PathBuf> {
        let inside = self.join(name);
        if inside.as_os_str().len() <= LONGEST_SOCKET_PATH {
            return Ok(inside);
        }
        let user = rustix::process::getuid().as_raw();
        let folder = PathBuf::from(format!("/tmp/canopy-{user}"));
        create_private_folder(&folder)?;
        let found = fs::symlink_metadata(&folder)?;
        ensure!(
            found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0,
            "{} is not private to you; remove it, or use a shorter CANOPY_HOME",
            folder.display()
        );
        let digest = Sha256::digest(self.0.as_os_str().as_bytes());
        Ok(folder.join(format!("{}-{name}", hex::encode(&digest[..8]))))
    }
}

pub fn create_private_folder(path: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// A private file to append to. Past its size it becomes `<name>.1`, and so on up to `old_files`.
pub fn rotating_log(path: &Path, old_files: usize) -> Result<impl Write + use<>> {
    let mut private = fs::File::options();
    private.read(true).create(true).append(true).mode(0o600);
    // `FileRotate` would keep quiet about a file that it cannot open.
    create_private_folder(path.parent().unwrap_or(path))
        .and_then(|()| private.open(path))
        .with_context(|| format!("cannot write {}", path.display()))?;
    let (names, limit) = (AppendCount::new(old_files), ContentLimit::BytesSurpassed(LOG_BYTES));
    Ok(FileRotate::new(path, names, limit, Compression::None, Some(private)))
}

/// Replaces a file whole or not at all, with mode 0600. A link to it stays a link.
pub fn replace_file(path: &Path, contents: &[u8]) -> Result<()> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let write = || -> Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(contents)?;
        file.as_file().sync_all()?;
        file.persist(&path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Makes a link or points it elsewhere, with no moment at which it is absent.
pub fn replace_link(link: &Path, target: &Path) -> std::io::Result<()> {
    let fresh = link.with_extension("new");
    let _ = fs::remove_file(&fresh);
    std::os::unix::fs::symlink(target, &fresh)?;
    fs::rename(fresh, link)
}
