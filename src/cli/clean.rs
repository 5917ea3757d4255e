//! `canopy clean`

use anyhow::{Result, ensure};
use canopy_protocol::clean::{self, Cleaned, MAX_RETENTION_DAYS, Removed, Spared, Stale};

use super::{Context, output};
use crate::wording::{counted, listed};

#[derive(clap::Args)]
pub struct Clean {
    /// Say what would go, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove what is older than this, in place of the retention settings
    #[arg(long, value_name = "DAYS", value_parser = clap::value_parser!(u32).range(..=MAX_RETENTION_DAYS as i64))]
    older_than: Option<u32>,
    /// Also forget projects whose folder is gone, and drop saved work that no spec needs
    #[arg(long)]
    hard: bool,
    /// Do not rewrite the database to give its free room back
    #[arg(long)]
    no_reclaim: bool,
    /// With --hard, do not ask first
    #[arg(short, long)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, arguments: Clean) -> Result<()> {
    let Clean { dry_run, older_than: older_than_days, hard, no_reclaim, yes, json } = arguments;
    let request = |dry_run| clean::Clean { dry_run, older_than_days, hard, no_reclaim };
    let mut connection = context.connect()?;
    if hard && !dry_run && !yes {
        let planned = connection.call(&request(true))?.removed.into_iter();
        let grave = planned.filter(|it| matches!(it.kind, Stale::Project | Stale::SavedRef));
        let grave = Vec::from_iter(grave.map(|it| it.what));
        if !grave.is_empty() {
            output::confirm(&format!("this removes for good {}", listed(&grave)), "--yes")?;
        }
    }
    let cleaned = connection.call(&request(dry_run))?;
    if json {
        output::json(&cleaned)?
    } else {
        print(&cleaned, dry_run)?
    }
    ensure!(cleaned.failures.is_empty(), "not all was cleaned: {}", listed(&cleaned.failures));
    Ok(())
}

fn print(cleaned: &Cleaned, dry_run: bool) -> Result<()> {
    let [remove, keep, free] = match dry_run {
        true => ["Would remove", "Would keep", "Would free"],
        false => ["Removed", "Kept", "Freed"],
    };
    for Removed { what, bytes, .. } in &cleaned.removed {
        let size = (*bytes > 0).then(|| format!(" ({})", size(*bytes)));
        output::line(&format!("{remove} {what}{}.", size.unwrap_or_default()))?;
    }
    for Spared { what, why } in &cleaned.kept {
        output::line(&format!("{keep} {what}: {why}."))?;
    }
    if let Some(bytes) = cleaned.reclaimed_bytes {
        output::line(&format!("Rewrote the database, which is {} smaller.", size(bytes)))?;
    }
    if cleaned.removed.is_empty() {
        return output::line("There is nothing to remove.");
    }
    let bytes = cleaned.removed.iter().map(|it| it.bytes).chain(cleaned.reclaimed_bytes).sum();
    output::line(&format!("{free} {} and {}.", size(bytes), counted(cleaned.rows as usize, "row")))
}

fn size(bytes: u64) -> String {
    match bytes >> 10 {
        kib @ ..1024 => format!("{kib} KiB"),
        kib @ ..0x10_0000 => format!("{:.1} MiB", kib as f64 / 1024.0),
        kib => format!("{:.1} GiB", kib as f64 / 1024.0 / 1024.0),
    }
}
