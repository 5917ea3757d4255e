//! A look at the database and its backups that changes neither, and needs no daemon.

use std::path::Path;

use anyhow::Result;

use crate::home::Home;
use crate::store::backup::{self, Backup};
use crate::store::{self, TooNew, Trouble};

pub struct Examination {
    pub database: Condition,
    pub disk_is_full: bool,
    /// The newest first.
    pub backups: Vec<(Backup, Condition)>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    /// Nothing has been stored yet.
    Absent,
    Sound,
    /// A newer Canopy wrote it.
    TooNew,
    Damaged(String),
    /// Something other than damage kept it from being checked.
    Unreadable(String),
}

/// Runs a full integrity check of each file, so it blocks.
pub fn examine(home: &Home, migrations: &[&str]) -> Examination {
    let path = home.database();
    let judge = |file: &Path, checked: Result<()>| match checked {
        Ok(()) if file.exists() => Condition::Sound,
        Ok(()) => Condition::Absent,
        Err(failure) if failure.is::<TooNew>() => Condition::TooNew,
        Err(failure) => match Trouble::behind(&failure, &path) {
            Some(Trouble::Damaged(detail)) => Condition::Damaged(detail),
            Some(Trouble::Full) => Condition::Unreadable("the disk is full".into()),
            None => Condition::Unreadable(format!("{failure:#}")),
        },
    };
    let backups = backup::all(&path).into_iter().map(|backup| {
        let condition = match backup.bytes {
            0 => Condition::Damaged("its file is empty".into()),
            _ => judge(&backup.path, check(&backup.path, migrations)),
        };
        (backup, condition)
    });
    Examination {
        database: judge(
            &path,
            store::refuse_if_lost(&path).and_then(|()| check(&path, migrations)),
        ),
        disk_is_full: !store::has_room(home.path()),
        backups: backups.collect(),
    }
}

fn check(file: &Path, migrations: &[&str]) -> Result<()> {
    if !file.exists() {
        return Ok(());
    }
    let connection = backup::open(file)?;
    store::known_version(&connection, migrations)?;
    backup::check(&connection, "integrity_check")
}
