//! `canopy doctor --restore`

use std::fs::{File, TryLockError};

use anyhow::{Context as _, Result, bail, ensure};

use super::{Context, block_on, daemon, output};
use crate::daemon::MIGRATIONS;
use crate::data::{self, Condition, restore};
use crate::graph::restored::Recovered;
use crate::graph::restored::ledger::Landing;
use crate::store::backup::Backup;
use crate::wording::{counted, listed};

/// Asks first, unless `yes`.
pub fn run(context: &Context, yes: bool) -> Result<()> {
    super::owner::refuse_agents("restore the database")?;
    let home = &context.home;
    let (backup, consequence) = choose(context)?;
    if !yes {
        output::confirm(&consequence, "--yes")?;
    }
    data::outlive_size_limits()?;
    let aside_before = restore::set_aside(home);
    let recovered = block_on(restore::stage(home, backup.as_ref(), MIGRATIONS))?;
    let lock = File::options().create(true).append(true).open(home.lock())?;
    let finished = match lock.try_lock() {
        Ok(()) => block_on(restore::finish(home)),
        // The next daemon exchanges the files before it opens either.
        Err(TryLockError::WouldBlock) => daemon::restart(context),
        Err(TryLockError::Error(cause)) => Err(cause.into()),
    };
    if restore::call_off(home) {
        finished.context("the database was not restored")?;
        bail!("the database was not restored; see `canopy daemon logs`, then try again");
    }
    output::line(&match &backup {
        Some(backup) => format!("Restored the database to {}.", data::moment(backup.made_at)),
        None => "Started an empty database.".into(),
    })?;
    if let Some(aside) = restore::set_aside(home).iter().find(|it| !aside_before.contains(it)) {
        output::line(&format!("The one that it replaces is kept as {}.", aside.display()))?;
    }
    tell_of_graphs(&recovered)?;
    finished
}

/// The backup to go back to, and what that will mean.
fn choose(context: &Context) -> Result<(Option<Backup>, String)> {
    let found = data::examine(&context.home, MIGRATIONS);
    ensure!(!found.disk_is_full, "the disk is full; free some room, then restore");
    for (backup, condition) in found.backups {
        let fault = match condition {
            Condition::Sound => {
                let sound = match found.database {
                    Condition::Sound => "the database checks clean, but ",
                    _ => "",
                };
                let consequence = format!(
                    "{sound}this takes graphs, specs and logs back to {}, and pauses every graph",
                    data::moment(backup.made_at)
                );
                return Ok((Some(backup), consequence));
            }
            Condition::Absent => continue,
            Condition::TooNew => "a newer Canopy wrote it".into(),
            Condition::Damaged(detail) => format!("it is damaged ({detail})"),
            Condition::Unreadable(why) => bail!("cannot read {}: {why}", backup.path.display()),
        };
        output::note(&format!("Passing over {}: {fault}.", backup.path.display()));
    }
    match found.database {
        Condition::Damaged(_) => {
            Ok((None, "there is no sound backup, so this starts with no graphs or specs".into()))
        }
        Condition::TooNew => bail!("no backup is old enough for this Canopy; run `canopy update`"),
        Condition::Unreadable(why) => {
            bail!("there is no backup, and the database cannot be read: {why}")
        }
        Condition::Sound | Condition::Absent => {
            bail!("there is no backup to restore, and the database is not damaged")
        }
    }
}

fn tell_of_graphs(Recovered { paused, landed, forgotten }: &Recovered) -> Result<()> {
    let names = |all: &[Landing]| listed(&Vec::from_iter(all.iter().map(|it| it.name.clone())));
    if !landed.is_empty() {
        let count = counted(landed.len(), "spec");
        output::line(&format!(
            "{count} committed since, and will not run again: {}.",
            names(landed)
        ))?;
    }
    if !forgotten.is_empty() {
        output::line(&format!(
            "{} committed since, which the backup lacks, will be passed over by a run on the same branch: {}.",
            counted(forgotten.len(), "task"),
            names(forgotten)
        ))?;
    }
    if !paused.is_empty() {
        output::advice(&format!(
            "Paused: {}. Go on with `canopy graph continue`.",
            listed(paused)
        ))?;
    }
    Ok(())
}
