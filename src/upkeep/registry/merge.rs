//! Deciding what to take of a registry's offers.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::change::{Change, Outcome};
use super::source::Offer;
use crate::config::is_own;
use crate::harness::{self, Table};

/// These describe a harness, and run nothing.
const DESCRIBING: &[&str] = &[
    "label",
    "models",
    "untested",
    "identity_pattern",
    "infra_retry_limit",
    "infra_backoff_seconds",
    "infra_crash_max_seconds",
];

/// These decide what is run. No field that names a file to write is taken at all.
const RUNNING: &[&str] = &[
    "binary",
    "env_vars",
    "headless",
    "headless_mode",
    "interactive_args",
    "prompt_flag",
    "prompt_via_stdin",
    "output",
    "model_flag",
    "effort_flag",
    "yolo_flag",
    "unattended_args",
    "resume_args",
    "resume_last_args",
    "session_id_set_flag",
    "conversation_pattern",
    "login_command",
    "identity_args",
    "models_list_cmd",
];

/// Unless it `may_run`, it takes only what describes a harness that is already known.
pub fn merge(
    platforms: &mut BTreeMap<String, Table>,
    mut offers: Vec<Offer>,
    clis: &[Table],
    may_run: bool,
) -> Vec<Change> {
    let listed: BTreeSet<_> = offers.iter().map(|offer| offer.name.clone()).collect();
    let withdrawn = platforms.keys().filter(|name| !listed.contains(*name));
    offers.extend(withdrawn.map(|name| Offer { name: name.clone(), fields: Ok(Table::new()) }));
    let changes = offers.into_iter().map(|Offer { name, fields }| {
        let edits = edits_of(&name, clis);
        let change = match listed.contains(&name) {
            true => fields.and_then(|fields| take(platforms, &name, fields, &edits, may_run)),
            false => withdraw(platforms, &name, &edits, may_run),
        };
        let failed = |cause| Change {
            outcome: Outcome::Failed,
            error: Some(format!("{cause:#}")),
            ..Change::default()
        };
        Change { platform: name, ..change.unwrap_or_else(failed) }
    });
    changes.collect()
}

fn edits_of(name: &str, clis: &[Table]) -> Table {
    let own = clis.iter().filter(|table| is_own(table));
    own.filter(|table| table.get("name").is_some_and(|it| it == name))
        .flatten()
        .map(owned)
        .collect()
}

fn take(
    platforms: &mut BTreeMap<String, Table>,
    name: &str,
    offered: Table,
    edits: &Table,
    may_run: bool,
) -> Result<Change> {
    let is_taken = |key: &str| DESCRIBING.contains(&key) || RUNNING.contains(&key);
    let (mut fields, ignored): (Table, Table) =
        offered.into_iter().filter(|(key, _)| key != "name").partition(|(key, _)| is_taken(key));
    let after = harness::with_registry_fields(name, &fields)?;
    let old = platforms.get(name).cloned().unwrap_or_default();
    let before = harness::with_registry_fields(name, &old).ok();
    let mut changed = differences(before.as_ref().unwrap_or(&Table::new()), &after);
    let is_held = !may_run && changed.keys().any(|key| RUNNING.contains(&key.as_str()));
    changed.retain(|key, _| !edits.contains_key(key));
    let is_overridden =
        |(key, value): &(&String, &Value)| edits.get(*key).is_some_and(|it| it != *value);
    let kept = fields.iter().filter(is_overridden).map(|(key, _)| key.clone()).collect();
    if is_held {
        fields.retain(|key, _| DESCRIBING.contains(&key.as_str()));
        fields.extend(old.into_iter().filter(|(key, _)| RUNNING.contains(&key.as_str())));
    }
    if !is_held || before.is_some() {
        platforms.insert(name.into(), fields);
    }
    let outcome = match before {
        _ if is_held => Outcome::Held,
        None if edits.is_empty() => Outcome::Added,
        _ if changed.is_empty() => Outcome::Unchanged,
        _ => Outcome::Updated,
    };
    let ignored = ignored.keys().map(|key| format!("{key:.64}")).collect();
    Ok(Change { outcome, changed, kept, ignored, ..Change::default() })
}

fn withdraw(
    platforms: &mut BTreeMap<String, Table>,
    name: &str,
    edits: &Table,
    may_run: bool,
) -> Result<Change> {
    let is_built_in = harness::with_registry_fields(name, &Table::new()).is_ok();
    let outcome = if !is_built_in && !edits.is_empty() {
        // The user's table builds on it, and may be no profile without it.
        Outcome::Unchanged
    } else if may_run {
        platforms.remove(name);
        Outcome::Removed
    } else {
        Outcome::Held
    };
    Ok(Change { outcome, ..Change::default() })
}

fn differences(before: &Table, after: &Table) -> Table {
    let set = after.iter().filter(|(key, value)| before.get(*key) != Some(value)).map(owned);
    let unset = before.keys().filter(|key| !after.contains_key(*key));
    set.chain(unset.map(|key| (key.clone(), Value::Null)))
        .filter(|(key, _)| key != "name")
        .collect()
}

fn owned((key, value): (&String, &Value)) -> (String, Value) {
    (key.clone(), value.clone())
}
