//! All that a document would run or say, for a person to read before it is installed.

use std::sync::LazyLock;

use anyhow::Result;
use canopy_protocol::documents::{Review, ReviewItem};
use regex::RegexSet;
use serde_json::Value;

use super::reading::Bundle;
use super::{shelving, writing};

/// These draw the eye. A command that matches none is not thereby safe.
const RISKS: [(&str, &str); 6] = [
    (
        "pipes into a shell",
        r#"(?:^|[^|])\|&?\s*(?:sudo\s+(?:-\S+\s+)*)?(?:\S*/)?(?:env\s+)?(?:ba|z|da|k|fi)?sh\b|sh\s+(?:-c\s+)?["']?[<$]\(\s*(?:curl|wget)"#,
    ),
    ("runs as root", r"\b(?:sudo|doas)\b"),
    ("deletes folders", r"\brm\s+(?:[^\s;|&]+\s+)*?(?:-[a-zA-Z]*[rR][a-zA-Z]*|--recursive)\b"),
    ("pushes", r"\bgit\s+(?:-\S+\s+(?:[^\s-]\S*\s+)?)*push\b"),
    ("runs text with eval", r"\beval\b"),
    ("has characters that do not show", r"[\p{Cf}\p{Cc}&&[^\n\t]]"),
];

static PATTERNS: LazyLock<Result<RegexSet, regex::Error>> =
    LazyLock::new(|| RegexSet::new(RISKS.map(|risk| risk.1)));

/// The keys whose text is run, or read by an agent.
const TEXTS: &[&str] = &[
    "command",
    "prompt",
    "prompt_template",
    "prompt_override",
    "resume_prompt",
    "idea",
    "description",
];

pub fn of(bundle: &Bundle, source: &str) -> Result<Review> {
    let (document, mut texts) = (&bundle.document, Vec::new());
    if let Some(trigger) = &document.trigger {
        texts.push(("trigger, which starts it unasked".into(), serde_json::to_string(trigger)?));
    }
    for node in &document.nodes {
        gather(&format!("`{}`", node.name), &node.config.clone().into(), &mut texts);
    }
    for (event, hooks) in &document.hooks {
        for (hook, number) in hooks.iter().zip(1..) {
            let (place, mut keys) =
                (format!("hook {number} of {event}"), serde_json::to_value(hook)?);
            gather(&place, &keys, &mut texts);
            // Whom it prompts or launches matters as much as what it says.
            let target = keys.as_object_mut().map(|keys| {
                keys.retain(|key, _| !TEXTS.contains(&key.as_str()));
                keys.len()
            });
            texts.extend((target > Some(0)).then(|| (place, keys.to_string())));
        }
    }
    let presets = bundle.presets.iter();
    texts.extend(presets.map(|it| (format!("preset `{}`", it.name), it.content.clone())));
    let patterns = PATTERNS.as_ref().map_err(Clone::clone)?;
    let item = |(place, text): (String, String)| {
        let risks = patterns.matches(&text.replace("\\\n", " ").replace("\r\n", "\n"));
        ReviewItem { place, risks: risks.iter().map(|index| RISKS[index].0.into()).collect(), text }
    };
    Ok(Review {
        name: document.name.clone(),
        description: document.description.clone(),
        source: source.into(),
        digest: shelving::fingerprint(&writing::json(bundle)?.to_string()),
        items: texts.into_iter().map(item).collect(),
    })
}

fn gather(place: &str, value: &Value, texts: &mut Vec<(String, String)>) {
    for (key, value) in value.as_object().into_iter().flatten() {
        match value {
            Value::String(text) if TEXTS.contains(&key.as_str()) => {
                texts.push((format!("{key} of {place}"), text.clone()));
            }
            Value::Array(items) => {
                for (item, number) in items.iter().zip(1..) {
                    let noun = key.trim_end_matches('s');
                    gather(&format!("{noun} {number} of {place}"), item, texts);
                }
            }
            _ => {}
        }
    }
}
