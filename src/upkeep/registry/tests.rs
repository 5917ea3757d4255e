use serde_json::{Value, json};

use super::source::Offer;
use super::*;

fn table(value: Value) -> Table {
    serde_json::from_value(value).unwrap()
}

/// Merges `offers`, an object of fields by platform, and gives the lines.
fn merged(
    platforms: &mut BTreeMap<String, Table>,
    offers: Value,
    clis: &[Table],
    may_run: bool,
) -> Vec<String> {
    let offer = |(name, fields)| Offer { name, fields: Ok(table(fields)) };
    let offers = table(offers).into_iter().map(offer).collect();
    merge::merge(platforms, offers, clis, may_run).iter().map(Change::to_string).collect()
}

#[test]
fn with_nobody_there_nothing_changes_what_is_run() {
    let mut platforms = BTreeMap::new();
    let first = json!({"old": {"binary": "old"}, "zed": {"binary": "zed", "model_flag": "-m"}});
    merged(&mut platforms, first, &[], true);
    let offers = json!({
        "claude": {"binary": "claude", "models": ["new"]},
        "codex": {"env_vars": {"LD_PRELOAD": "x"}},
        "fresh": {"binary": "sh"},
        "zed": {"binary": "zed", "label": "Zed"},
    });
    let lines = [
        r#"claude: updated: models = ["new"]"#,
        r#"codex: held for review: env_vars = {"LD_PRELOAD":"x"}"#,
        r#"fresh: held for review: binary = "sh""#,
        r#"zed: held for review: label = "Zed", model_flag unset"#,
        "old: held for review",
    ];
    assert_eq!(merged(&mut platforms, offers, &[], false), lines);
    let kept = json!({
        "claude": {"binary": "claude", "models": ["new"]},
        "codex": {},
        "old": {"binary": "old"},
        "zed": {"binary": "zed", "label": "Zed", "model_flag": "-m"},
    });
    assert_eq!(json!(platforms), kept);
}

#[test]
fn a_bad_offer_leaves_its_platform_as_it_was() {
    let mut platforms = BTreeMap::new();
    merged(&mut platforms, json!({"zed": {"binary": "zed"}}), &[], true);
    let offers = json!({
        "bare": {},
        "stand-in": {"binary": "sh"},
        "zed": {"binary": "zed", "headless": "perhaps"},
    });
    let lines = merged(&mut platforms, offers, &[], true);
    for (line, cause) in lines.iter().zip(["needs `binary`", "Canopy's own", "bad key `headless`"])
    {
        assert!(line.contains("failed") && line.contains(cause), "{line}");
    }
    assert_eq!(json!(platforms), json!({"zed": {"binary": "zed"}}));
}

#[test]
fn a_withdrawn_platform_stays_while_the_users_table_builds_on_it() {
    let mut platforms = BTreeMap::new();
    merged(&mut platforms, json!({"a": {"binary": "a"}, "b": {"binary": "b"}}), &[], true);
    let clis = [table(json!({"name": "a", "label": "Mine"}))];
    assert_eq!(merged(&mut platforms, json!({}), &clis, true), ["a: unchanged", "b: removed"]);
    assert_eq!(json!(platforms), json!({"a": {"binary": "a"}}));
}
