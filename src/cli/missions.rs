//! `canopy missions`

use anyhow::Result;
use canopy_protocol::mission::{ListMissions, Mission, count_unlocked};
use canopy_ui::Keymap;
use jiff::Timestamp;
use serde::Serialize;

use super::context::is_unreachable;
use super::when::local;
use super::{Context, output, tui};
use crate::missions;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Scripts rely on this shape.
#[derive(Serialize)]
struct Listing<'a> {
    unlocked: usize,
    total: usize,
    missions: Vec<Listed<'a>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    id: &'a str,
    title: &'a str,
    icon: &'a str,
    category: &'a str,
    challenge: &'a str,
    unlocked_at: Option<Timestamp>,
}

pub fn run(context: &Context, Arguments { json }: Arguments) -> Result<()> {
    let missions = match context.connect() {
        Err(failure) if is_unreachable(&failure) => missions::as_written(&context.home)?,
        connection => connection?.call(&ListMissions {})?.missions,
    };
    let (unlocked, total) = (count_unlocked(&missions), missions.len());
    if json {
        return output::json(&Listing {
            unlocked,
            total,
            missions: missions.iter().map(listed).collect(),
        });
    }
    let keymap = tui::keymap(&context.home)?;
    for group in missions.chunk_by(|one, next| one.category == next.category) {
        let heading = group[0].category.to_uppercase();
        output::line(&format!("{heading}  {}/{}", count_unlocked(group), group.len()))?;
        group.iter().try_for_each(|mission| output::line(&described(mission, &keymap)))?;
        output::line("")?;
    }
    output::line(&format!("{unlocked} of {total} missions unlocked"))
}

fn listed(mission: &Mission) -> Listed<'_> {
    let Mission { id, title, icon, category, challenge, unlocked_at, .. } = mission;
    Listed { id, title, icon, category, challenge, unlocked_at: *unlocked_at }
}

fn described(mission: &Mission, keymap: &Keymap) -> String {
    let Mission { title, challenge, progress, goal, .. } = mission;
    if let Some(at) = mission.unlocked_at {
        return format!("✓ {title}: {challenge} Unlocked {}.", local(at));
    }
    let count = if *goal > 1 { format!(" ({progress}/{goal})") } else { String::new() };
    format!("○ {title}{count}: {challenge}\n    {}", keymap.spell_out(&mission.how))
}
