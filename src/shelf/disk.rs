//! Each file is `<id>/<name>`, with its record in `<id>.json`, so none depends on the database.
//! A file is shelved once its folder has that name. Everything here blocks.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::shelf::{ShelfItem, check_name};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::content;
use crate::home;

/// Holds the files that are on their way in.
const UNFINISHED: &str = "unfinished";

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    #[serde(flatten)]
    pub item: ShelfItem,
    pub session_ended_at: Option<Timestamp>,
}

/// A file that is being written. Dropping it removes it.
pub struct Staged {
    folder: TempDir,
    pub file: File,
}

#[derive(Clone)]
pub struct Disk(PathBuf);

impl Disk {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// Also clears up after a daemon that was killed.
    pub fn load(&self) -> Vec<Record> {
        let _ = fs::remove_dir_all(self.0.join(UNFINISHED));
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut records = Vec::new();
        for name in entries.filter_map(|entry| entry.file_name().into_string().ok()) {
            match name.strip_suffix(".json") {
                Some(id) if is_file_id(id) && !self.0.join(id).exists() => drop(self.remove(id)),
                None if is_file_id(&name) => match self.read(&name) {
                    Ok(record) => records.push(record),
                    Err(cause) => tracing::warn!("shelf/{name} is not listed: {cause:#}"),
                },
                _ => {}
            }
        }
        records
    }

    fn read(&self, id: &str) -> Result<Record> {
        let stored = fs::read(self.record_path(id)).ok();
        let stored = stored.and_then(|json| serde_json::from_slice::<Record>(&json).ok());
        let mut record = stored.map_or_else(|| self.recover(id), Ok)?;
        check_name(&record.item.name)?;
        let path = self.0.join(id).join(&record.item.name);
        let item = &mut record.item;
        (item.file_id, item.path) = (id.into(), path.display().to_string());
        // One that was moved away stays listed, so that it can be deleted or expire.
        item.size = fs::symlink_metadata(&path).map_or(0, |found| found.len());
        Ok(record)
    }

    /// A file whose record is damaged goes on the host's shelf, out of the sight of guests.
    fn recover(&self, id: &str) -> Result<Record> {
        let entry = fs::read_dir(self.0.join(id))?.next().context("it is empty")??;
        let name = entry.file_name().to_string_lossy().into_owned();
        let item = ShelfItem {
            mime: mime_of(&entry.path(), &name)?,
            name,
            of_terminal: true,
            created_at: entry.metadata()?.modified()?.try_into()?,
            ..ShelfItem::default()
        };
        Ok(Record { item, session_ended_at: None })
    }

    pub fn stage(&self, name: &str) -> Result<Staged> {
        let stage = || -> io::Result<Staged> {
            let folder = self.unfinished_folder()?;
            let mut options = File::options();
            options.write(true).create_new(true).mode(0o600);
            Ok(Staged { file: options.open(folder.path().join(name))?, folder })
        };
        stage().with_context(|| format!("cannot write in {}", self.0.display()))
    }

    pub fn keep(&self, Staged { mut folder, file }: Staged, mut item: ShelfItem) -> Result<Record> {
        file.sync_all().with_context(|| format!("cannot store {}", item.name))?;
        let place = self.0.join(&item.file_id);
        item.size = file.metadata()?.len();
        item.mime = mime_of(&folder.path().join(&item.name), &item.name)?;
        item.path = place.join(&item.name).display().to_string();
        let record = Record { item, session_ended_at: None };
        self.save(&record)?;
        fs::rename(folder.path(), place)?;
        folder.disable_cleanup(true);
        File::open(&self.0)?.sync_all()?;
        Ok(record)
    }

    pub fn save(&self, record: &Record) -> Result<()> {
        home::replace_file(&self.record_path(&record.item.file_id), &serde_json::to_vec(record)?)
    }

    /// It needs no room, so it works on a full disk.
    pub fn remove(&self, id: &str) -> Result<()> {
        let unless_gone = |outcome: io::Result<()>| match outcome {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        };
        unless_gone(fs::remove_dir_all(self.0.join(id)))
            .and_then(|()| unless_gone(fs::remove_file(self.record_path(id))))
            .with_context(|| format!("cannot remove {}", self.0.join(id).display()))
    }

    fn unfinished_folder(&self) -> io::Result<TempDir> {
        let (parent, private) = (self.0.join(UNFINISHED), fs::Permissions::from_mode(0o700));
        home::create_private_folder(&parent)?;
        tempfile::Builder::new().permissions(private).tempdir_in(parent)
    }

    fn record_path(&self, id: &str) -> PathBuf {
        self.0.join(format!("{id}.json"))
    }
}

/// Agents know the path, so something else may be there by now.
pub fn open(item: &ShelfItem) -> Result<File> {
    open_regular(Path::new(&item.path)).map_err(|_| {
        let gone = format!("{} has been moved or removed on the host; delete it here", item.name);
        Error::not_found(gone).into()
    })
}

/// Follows no last link, and never waits for a pipe or a device.
pub fn open_regular(path: &Path) -> Result<File> {
    let irregular = "it is not a regular file; send files one by one, or pack them";
    ensure!(fs::symlink_metadata(path)?.is_file(), irregular);
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY;
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    ensure!(file.metadata()?.is_file(), irregular);
    Ok(file)
}

fn mime_of(path: &Path, name: &str) -> Result<String> {
    let mut head = Vec::new();
    open_regular(path)?.take(content::TELLING_BYTES).read_to_end(&mut head)?;
    Ok(content::mime(name, &head))
}

fn is_file_id(name: &str) -> bool {
    name.len() == 16 && name.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
}
