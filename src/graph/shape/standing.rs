//! A graph's standing orders: its trigger and its hooks.

use canopy_protocol::Error;
use canopy_protocol::graph::GraphDocument;
use canopy_protocol::trigger::{Hook, HookMode, Trigger, TriggerKind};
use serde::Serialize;
use serde_json::Value;

use super::config::Minutes;
use crate::graph::template::Template;
use crate::schedule::Cron;

pub const HOOK_MARKERS: &[&str] =
    &["graph_name", "workdir", "completed_specs", "spec_name", "spec_id", "blocker", "node"];
const MOST_HOOKS_OF_AN_EVENT: usize = 32;
const LONGEST_DEBOUNCE_SECONDS: f64 = 3600.0;

/// Every fault, each with the path of its key.
pub fn faults(document: &GraphDocument) -> Vec<(String, Error)> {
    let mut faults = Vec::new();
    let mut add = |place: &str, found: Vec<Fault>| {
        for (key, problem) in found {
            let path = [place, key.as_str()].join(".").trim_matches('.').to_owned();
            faults.push((path.clone(), Error::bad_request(format!("`{path}`: {problem}"))));
        }
    };
    add("trigger", document.trigger.as_ref().map(of_trigger).unwrap_or_default());
    if document.enable_at.zip(document.expires_at).is_some_and(|(from, to)| to <= from) {
        add("", vec![fault("expires_at", "it is not after `enable_at`; give a later time")]);
    }
    for (event, hooks) in &document.hooks {
        if hooks.len() > MOST_HOOKS_OF_AN_EVENT {
            let problem = format!("an event may have {MOST_HOOKS_OF_AN_EVENT} hooks; merge some");
            add("hooks", vec![fault(event.as_str(), problem)]);
            continue;
        }
        for (index, hook) in hooks.iter().enumerate() {
            add(&format!("hooks.{event}[{index}]"), of_hook(hook));
        }
    }
    faults
}

/// A key, or none for the whole object, and what is wrong with it.
type Fault = (String, String);

fn fault(key: &str, problem: impl Into<String>) -> Fault {
    (key.into(), problem.into())
}

fn of_trigger(trigger: &Trigger) -> Vec<Fault> {
    let (needed, optional): (&[_], &[_]) = match trigger.kind {
        TriggerKind::Manual => (&[], &["kind"]),
        TriggerKind::Cron => (&["schedule"], &["kind", "queue"]),
        TriggerKind::Watch => {
            (&["path"], &["kind", "queue", "events", "debounce_seconds", "recursive"])
        }
    };
    let mut faults = of_keys(trigger, &format!("a {} trigger", trigger.kind), needed, optional);
    if let Some(Err(refusal)) = written(&trigger.schedule).map(Cron::parse) {
        faults.push(fault("schedule", refusal.message));
    }
    if let Some(path) = written(&trigger.path) {
        if path.starts_with('~') && !is_in_home(path) {
            faults.push(fault("path", "only your own `~` is expanded; write the whole path"));
        } else if path.contains('*') {
            faults.push(fault("path", "patterns are not matched; name a file or its folder"));
        }
    }
    if trigger.debounce_seconds.is_some_and(|it| !(0.0..=LONGEST_DEBOUNCE_SECONDS).contains(&it)) {
        faults.push(fault("debounce_seconds", format!("give 0 to {LONGEST_DEBOUNCE_SECONDS}")));
    }
    faults
}

fn of_hook(hook: &Hook) -> Vec<Fault> {
    let (what, needed, optional): (_, &[_], &[_]) = match hook.mode() {
        HookMode::Agent if *hook == Hook::default() => {
            let hint = "it does nothing; give it a `command`, a `target_graph_id`, or a `prompt` \
                        with a `platform`, a `crew` or a `target_session_name`";
            return vec![fault("", hint)];
        }
        HookMode::Agent => (
            "an agent hook",
            &["prompt"],
            &["platform", "crew", "model", "effort", "timeout_minutes"],
        ),
        HookMode::Command => ("a command hook", &["command"], &["timeout_minutes"]),
        HookMode::Interactive => {
            ("an interactive hook", &["prompt"], &["target_session_id", "target_session_name"])
        }
        HookMode::Graph => {
            ("a graph hook", &["target_graph_id"], &["queue_id", "idea", "workdir_override"])
        }
    };
    let mut faults = of_keys(hook, what, needed, optional);
    for (one, other, values) in [
        ("platform", "crew", [&hook.platform, &hook.crew]),
        ("crew", "model", [&hook.crew, &hook.model]),
        (
            "target_session_id",
            "target_session_name",
            [&hook.target_session_id, &hook.target_session_name],
        ),
        ("queue_id", "idea", [&hook.queue_id, &hook.idea]),
    ] {
        if values.iter().all(|value| value.is_some()) {
            faults.push(fault(other, format!("it excludes `{one}`; keep one of the two")));
        }
    }
    if let Some(Err(problem)) = hook.timeout_minutes.map(Minutes::try_from) {
        faults.push(fault("timeout_minutes", problem));
    }
    if written(&hook.workdir_override).is_some_and(|it| !it.starts_with('/') && !is_in_home(it)) {
        faults.push(fault("workdir_override", "give a path that starts with `/` or `~/`"));
    }
    for (key, text) in [("prompt", &hook.prompt), ("command", &hook.command), ("idea", &hook.idea)]
    {
        let template = Template::parse(text.as_deref().unwrap_or_default());
        faults.extend(template.markers().filter(|it| !HOOK_MARKERS.contains(it)).map(|marker| {
            let known = HOOK_MARKERS.join(", ");
            let hint =
                format!("put a backslash before it to keep it as text, or use one of {known}");
            fault(key, format!("{{{{{marker:.80}}}}} is an unknown marker; {hint}"))
        }));
    }
    let command = hook.command.as_deref().map(Template::parse);
    faults.extend(command.and_then(|it| it.command_fault()).map(|why| fault("command", why)));
    faults
}

/// The keys of `object` that are missing, empty or out of place in `what`.
fn of_keys(object: &impl Serialize, what: &str, needed: &[&str], optional: &[&str]) -> Vec<Fault> {
    let Ok(Value::Object(given)) = serde_json::to_value(object) else { return Vec::new() };
    let missing = needed.iter().filter(|key| !given.contains_key(**key));
    let missing = missing.map(|key| fault(key, format!("{what} needs this key; add it")));
    let wrong = given.iter().filter_map(|(key, value)| {
        let problem = match (key.as_str(), value.as_str()) {
            ("trigger_prompt", _) => {
                "this is not supported; a triggered run with no spec runs once on the trigger \
                 itself, so put the text in the entry node's prompt"
                    .into()
            }
            ("spec_ids", _) => {
                "hooks cannot be filtered by spec; test {{spec_id}} in a command instead".into()
            }
            (key, _) if !needed.contains(&key) && !optional.contains(&key) => {
                format!("{what} does not take this key; remove it")
            }
            (_, Some(text)) if text.trim().is_empty() => "it is empty; give it a value".into(),
            (_, Some(text)) if text.contains('\0') => "it holds a NUL; remove that".into(),
            _ => return None,
        };
        Some((key.clone(), problem))
    });
    missing.chain(wrong).collect()
}

fn written(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}

fn is_in_home(path: &str) -> bool {
    path == "~" || path.starts_with("~/")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn paths(document: Value) -> Vec<String> {
        let faults = faults(&serde_json::from_value(document).unwrap());
        faults.into_iter().map(|(path, _)| path).collect()
    }

    #[test]
    fn sound_triggers_and_hooks_have_no_fault() {
        let hooks = json!({"on_failed": [
            {"command": r"echo {{blocker}} \{{mine}}", "timeout_minutes": 0.5},
            {"platform": "codex", "model": "m", "effort": "low", "prompt": "{{node}}"},
            {"crew": "cheap", "prompt": "{{completed_specs}}"},
            {"target_session_name": "lead", "prompt": "{{spec_name}}"},
            {"target_graph_id": "docs", "idea": "{{spec_id}}", "workdir_override": "~/docs"},
        ]});
        for trigger in [
            json!({"kind": "manual"}),
            json!({"kind": "cron", "schedule": "*/5 * * * *", "queue": "nightly"}),
            json!({"type": "watch", "path": "~/in box", "events": ["all"], "debounce_seconds": 0}),
        ] {
            assert_eq!(paths(json!({"trigger": trigger, "hooks": hooks})), [""; 0]);
        }
    }

    #[test]
    fn each_fault_of_a_trigger_has_its_path() {
        for (trigger, keys) in [
            (json!({"kind": "cron", "path": "a"}), ["schedule", "path"]),
            (
                json!({"kind": "cron", "schedule": "x", "trigger_prompt": "go"}),
                ["trigger_prompt", "schedule"],
            ),
            (
                json!({"kind": "watch", "path": " ", "debounce_seconds": -1}),
                ["path", "debounce_seconds"],
            ),
            (json!({"kind": "watch", "path": "in/*.md", "queue": ""}), ["queue", "path"]),
        ] {
            assert_eq!(paths(json!({"trigger": trigger})), keys.map(|it| format!("trigger.{it}")));
        }
        let window =
            json!({"enable_at": "2027-02-01T00:00:00Z", "expires_at": "2027-01-01T00:00:00Z"});
        assert_eq!(paths(window), ["expires_at"]);
    }

    #[test]
    fn each_fault_of_a_hook_has_its_path() {
        let (hooks, keys): (Vec<_>, Vec<_>) = [
            (json!({}), ""),
            (json!({"command": "true", "prompt": "both"}), ".prompt"),
            (json!({"command": "echo {{spec_content}}"}), ".command"),
            (json!({"command": "true", "spec_ids": ["a"]}), ".spec_ids"),
            (json!({"command": "true", "timeout_minutes": 0}), ".timeout_minutes"),
            (json!({"command": "cat <<'EOF'\n{{blocker}}\nEOF"}), ".command"),
            (json!({"platform": "codex"}), ".prompt"),
            (json!({"platform": "codex", "crew": "cheap", "prompt": "hi"}), ".crew"),
            (json!({"idea": "go"}), ".target_graph_id"),
            (json!({"target_graph_id": "g", "idea": "go", "queue_id": "q"}), ".idea"),
            (json!({"target_graph_id": "g", "workdir_override": "here"}), ".workdir_override"),
        ]
        .into_iter()
        .unzip();
        let expected =
            keys.iter().enumerate().map(|(n, key)| format!("hooks.on_blocked[{n}]{key}"));
        assert_eq!(paths(json!({"hooks": {"on_blocked": hooks}})), Vec::from_iter(expected));
    }
}
