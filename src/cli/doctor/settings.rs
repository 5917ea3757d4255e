//! `config.toml`, and what it names.

use super::{Finding, Status};
use crate::cli::tui;
use crate::cli::when::local;
use crate::config::{self, Config, Settings};
use crate::home::Home;
use crate::upkeep::record::Look;
use crate::upkeep::{registry, release};
use crate::web;

const PART: &str = "settings";

pub fn file(config: &Config) -> Vec<Finding> {
    let rows = config.rows().into_iter().filter(|row| row.status != "ok");
    let findings = rows.map(|row| match (row.key.as_str(), row.status.strip_prefix("invalid: ")) {
        // No daemon starts with it.
        ("config.toml", Some(fault)) => Status::Fault.of(PART, fault),
        (key, Some(fault)) => {
            Status::Warning.of(PART, format!("{key}: {fault}; mend it in config.toml"))
        }
        (key, None) => {
            let refusal = config::check_key(key).err().map(|refusal| refusal.message);
            Status::Warning.of(PART, refusal.unwrap_or(format!("{key}: {}", row.status)))
        }
    });
    let findings: Vec<_> = findings.collect();
    if findings.is_empty() { vec![Status::Ok.of(PART, "all are valid")] } else { findings }
}

pub fn appearance(home: &Home, settings: &Settings) -> Vec<Finding> {
    let faults = [("theme", &settings.theme), ("keymap", &settings.keymap)].map(|(part, name)| {
        let fault = tui::check_choice(home, &format!("tui.{part}"), name).err()?;
        Some(Status::Warning.of(part, format!("{fault:#}")))
    });
    faults.into_iter().flatten().collect()
}

/// What the last looks found. The daemon makes them, and logs those that fail.
pub async fn addresses(home: &Home, settings: &Settings) -> [Finding; 2] {
    let (known, taken) = (release::Known::read(home).await, registry::Taken::read(home).await);
    [
        address("release", "update.url", &settings.update_url, known.notice(), known.look),
        address(
            "registry",
            "registry.url",
            &settings.registry_url,
            taken.awaiting_review(),
            taken.look,
        ),
    ]
}

pub fn registry_file(home: &Home) -> Option<Finding> {
    let bytes = std::fs::read(home.registry()).ok()?;
    let fault = serde_json::from_slice::<registry::Taken>(&bytes).err()?;
    let fix = "so its profiles are not in use; delete it, or run `canopy registry refresh`";
    Some(Status::Warning.of("registry", format!("registry.json is damaged ({fault}), {fix}")))
}

fn address(part: &str, key: &str, url: &str, news: Option<String>, look: Option<Look>) -> Finding {
    let shown = web::without_password(url);
    match (look.filter(|look| look.was_at(url)), news) {
        _ if url.is_empty() => Status::Ok.of(part, format!("off, since {key} is not set")),
        (None, _) => Status::Ok.of(part, format!("no daily look at {shown} has been answered yet")),
        (Some(_), Some(news)) => Status::Warning.of(part, news),
        (Some(look), None) => Status::Ok.of(part, format!("{shown}, last read {}", local(look.at))),
    }
}
