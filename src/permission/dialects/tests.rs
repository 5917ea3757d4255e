use canopy_protocol::inbox::Format;
use serde_json::{from_value, json};

use super::*;

fn shown(prompt: &impl Dialect) -> Vec<(String, String)> {
    prompt.ask().unwrap().details.into_iter().map(|it| (it.label, it.text)).collect()
}

#[test]
fn claudes_edit_is_a_diff_of_the_file_or_else_its_very_arguments() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.txt");
    std::fs::write(&file, "oak\nash\noak\n").unwrap();
    let prompt = |tool: &str, mut input: Value| -> Claude {
        input["file_path"] = json!(file);
        from_value(json!({"tool_name": tool, "tool_input": input, "cwd": folder.path()})).unwrap()
    };
    let diff = |prompt: Claude| {
        let ask = prompt.ask().unwrap();
        assert_eq!((ask.title.as_str(), ask.details[1].format), ("edit a.txt", Format::Diff));
        ask.details[1].text.lines().skip(3).collect::<Vec<_>>().join("|")
    };
    let everywhere = json!({"old_string": "oak", "new_string": "elm", "replace_all": true});
    assert_eq!(diff(prompt("Edit", everywhere)), "-oak|+elm| ash|-oak|+elm");
    assert_eq!(diff(prompt("Write", json!({"content": "ash\n"}))), "-oak| ash|-oak");

    let unplaced = shown(&prompt("Edit", json!({"old_string": "fir", "new_string": "elm"})));
    assert!(unplaced.contains(&("old_string".into(), "fir".into())), "{unplaced:?}");
    assert!(unplaced.contains(&("new_string".into(), "elm".into())), "{unplaced:?}");
    assert!(prompt("AskUserQuestion", json!({})).ask().is_none());
}

#[test]
fn claudes_always_is_only_the_narrow_rules_and_writes_no_settings() {
    let rules = |rules| json!({"type": "addRules", "behavior": "allow", "destination": "localSettings", "rules": rules});
    let narrow = json!([{"toolName": "Bash", "ruleContent": "cargo test *"}]);
    let wide = vec![
        json!({"type": "setMode", "mode": "acceptEdits", "destination": "session"}),
        rules(json!([{"toolName": "Bash"}, {"toolName": "Bash", "ruleContent": "*"}])),
    ];
    let prompt = |suggestions: Vec<Value>| -> Claude {
        let input = json!({"command": "cargo test"});
        let prompt = json!({"tool_name": "Bash", "tool_input": input, "permission_suggestions": suggestions});
        from_value(prompt).unwrap()
    };
    assert_eq!(prompt(wide.clone()).ask().unwrap().always, None);

    let prompt = prompt([wide, vec![rules(narrow.clone())]].concat());
    assert_eq!(prompt.ask().unwrap().always.as_deref(), Some("Bash(cargo test *)"));
    let reply = prompt.reply(&Permission { decision: Decision::Always, note: None });
    assert_eq!(
        reply["hookSpecificOutput"]["decision"]["updatedPermissions"],
        json!([{"type": "addRules", "behavior": "allow", "destination": "session", "rules": narrow}])
    );
}

#[test]
fn opencodes_prompt_shows_the_call_and_offers_no_wildcard() {
    let prompt = json!({
        "permission": "tracker_close", "patterns": ["*"], "always": ["*"], "input": {"issue": "12"},
    });
    let prompt: OpenCode = from_value(prompt).unwrap();
    assert_eq!(shown(&prompt), [("issue".into(), "12".into())]);
    let ask = prompt.ask().unwrap();
    assert_eq!((ask.title.as_str(), ask.always), ("use tracker_close", None));
}
