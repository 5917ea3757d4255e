//! The forms for one node. Only what was changed in them is written, so the keys of a config that
//! they do not show are kept.

use canopy_protocol::graph::{Condition, GraphDocument, NodeDocument, NodeKind};
use serde_json::{Map, Number, Value, json};

use super::wiring::route_labels;
use crate::state::form::{Answers, Field};
use crate::theme::Role;

type Config = Map<String, Value>;

pub const NAME: &str = "Name";
const BY_AGENT: &str = "agent";
const VOTES: &str = "votes";

/// A field that is one key of the config. Left empty, it takes the key out.
#[derive(Clone, Copy)]
enum Plain {
    Text,
    Number,
    Lines(&'static str),
    Switch,
}

/// Each is a label, a key, a type and a placeholder.
fn plain_fields(kind: NodeKind) -> &'static [(&'static str, &'static str, Plain, &'static str)] {
    use Plain::*;
    const MINUTES: (&str, &str, Plain, &str) =
        ("Timeout", "timeout_minutes", Number, "minutes; 30 if empty");
    const SECONDS: (&str, &str, Plain, &str) =
        ("Timeout", "timeout_seconds", Number, "seconds; 1800 if empty");
    const CREW: (&str, &str, Plain, &str) =
        ("Crew", "crew", Text, "a crew's name, in place of the above");
    const READS: (&str, &str, Plain, &str) = ("Read only", "read_only", Switch, "");
    const BROWSES: (&str, &str, Plain, &str) = ("Browser", "browser", Switch, "");
    const PROMPT: (&str, &str, Plain, &str) = (
        "Prompt",
        "prompt_template",
        Lines(".md"),
        "With none, it gets its preset, or else the spec and any feedback. Markers: \
         {{spec_name}}, {{spec_content}}, {{previous_feedback}}, {{output:node}}",
    );
    match kind {
        NodeKind::Agent | NodeKind::Ensemble => &[CREW, MINUTES, READS, BROWSES, PROMPT],
        NodeKind::Check => {
            &[SECONDS, ("Command", "command", Lines(".sh"), "Run by sh; it passes on exit code 0")]
        }
        NodeKind::Gate => &[("Looks for", "value", Text, "text in the output of the node before")],
        NodeKind::Router => &[MINUTES],
        NodeKind::Commit => &[SECONDS],
    }
}

fn text(config: &Config, key: &str) -> String {
    config.get(key).map_or(String::new(), |it| it.as_str().map_or(it.to_string(), str::to_owned))
}

fn set(config: &mut Config, key: &str, value: impl Into<Value>) {
    match value.into() {
        Value::Null => config.remove(key),
        Value::String(text) if text.is_empty() => config.remove(key),
        value => config.insert(key.into(), value),
    };
}

/// `platform/model`, or nothing.
pub fn agent(config: &Config) -> String {
    let platform = text(config, if config.contains_key("cli") { "cli" } else { "platform" });
    config
        .get("model")
        .and_then(Value::as_str)
        .map_or(platform.clone(), |it| format!("{platform}/{it}"))
}

fn set_agent(config: &mut Config, typed: &str) -> Result<(), String> {
    if typed.contains(',') {
        return Err(format!("`{typed}` is not one agent; for several, add an ensemble."));
    }
    let (platform, model) = typed.split_once('/').unwrap_or((typed, ""));
    config.remove("cli");
    set(config, "platform", platform.trim());
    set(config, "model", model.trim());
    Ok(())
}

pub fn members(config: &Config) -> Vec<Config> {
    let members = config.get("members").and_then(Value::as_array);
    members.into_iter().flatten().filter_map(|member| member.as_object().cloned()).collect()
}

/// A node to start from, in which `usual` works.
pub fn blank(kind: NodeKind, name: String, usual: &str) -> NodeDocument {
    let mut worker = Config::new();
    set_agent(&mut worker, usual).ok();
    let mut config = match kind {
        NodeKind::Agent | NodeKind::Router => worker,
        NodeKind::Ensemble => Config::from_iter([("members".into(), json!([worker, worker]))]),
        _ => Config::new(),
    };
    if kind == NodeKind::Router {
        set(&mut config, "routes", json!(["simple", "complex"]));
        set(&mut config, "fallback", "complex");
    }
    NodeDocument { name, kind, config, ..NodeDocument::default() }
}

pub fn name_field(node: &NodeDocument) -> Field {
    Field::text(NAME, &node.name).required("Give the node a name.")
}

/// `agents` says which there are.
pub fn fields(node: &NodeDocument, agents: &str) -> Vec<Field> {
    let config = &node.config;
    let worker = Field::agent("Agent", &agent(config)).placeholder(agents);
    let mut fields = vec![name_field(node)];
    match node.kind {
        NodeKind::Agent => fields.push(worker),
        NodeKind::Ensemble => fields.extend(ensemble_fields(config)),
        NodeKind::Router => fields.extend([
            Field::choice(
                "Decided by",
                [BY_AGENT, "spec_type", "spec_scope", "previous_output"],
                &text(config, "source"),
            ),
            worker.only_if("Decided by", [BY_AGENT]),
            Field::text("Otherwise", &(text(config, "fallback") + &text(config, "default_route")))
                .placeholder("the route for an answer that is no label"),
        ]),
        _ => {}
    }
    for &(label, key, plain, placeholder) in plain_fields(node.kind) {
        let field = match plain {
            Plain::Text | Plain::Number => Field::text(label, &text(config, key)),
            Plain::Lines(suffix) => Field::lines(label, &text(config, key), suffix),
            Plain::Switch => Field::switch(label, config.get(key) == Some(&json!(true))),
        };
        fields.push(match key {
            "command" => field.placeholder(placeholder).required("Give the command to run."),
            "value" => field.placeholder(placeholder).required("Give the text to look for."),
            _ => field.placeholder(placeholder),
        });
    }
    if node.kind == NodeKind::Router {
        let line = |(label, route): (&str, &Value)| match route["description"].as_str() {
            Some(description) => format!("{label}: {}", description.replace('\n', " ")),
            None => label.into(),
        };
        let routes = config.get("routes").and_then(Value::as_array).into_iter().flatten();
        let lines: Vec<_> = route_labels(node).into_iter().zip(routes).map(line).collect();
        let advice = "One to a line: label: when to take it";
        fields.push(Field::lines("Routes", &lines.join("\n"), ".txt").placeholder(advice));
    }
    fields
}

fn ensemble_fields(config: &Config) -> [Field; 4] {
    let listed: Vec<_> = members(config).iter().map(agent).collect();
    let strategies = [
        ("parallel", "The members work side by side, and their verdicts are counted."),
        ("cascade", "The members are tried in order, until one passes."),
        ("round_robin", "The members take turns."),
    ];
    let strategy = Field::choice("Strategy", strategies.map(|it| it.0), &text(config, "kind"));
    [
        strategies.iter().fold(strategy, |field, (it, note)| field.note(it, Role::Muted, note)),
        Field::text("Quorum", &text(config, "min_pass"))
            .placeholder("how many must pass; all if empty")
            .only_if("Strategy", ["parallel"]),
        Field::choice("Fails on", [VOTES, "blocker", "major", "note"], &text(config, "block_on"))
            .only_if("Strategy", ["parallel"]),
        Field::agents("Members", &listed.join(", ")).placeholder("agents, with commas between"),
    ]
}

/// Writes the answers into a node, and follows its routes in the edges. Renaming is the daemon's
/// work: it knows the node by its id, and changes the edges and prompts that name it.
pub fn apply(
    node: &mut NodeDocument,
    document: &mut GraphDocument,
    answers: &Answers,
) -> Result<(), String> {
    let config = &mut node.config;
    if let Some(typed) = answers.changed("Agent") {
        set_agent(config, &typed)?;
    }
    if let Some(typed) = answers.changed("Members") {
        let listed = relisted(members(config), &typed)?;
        set(config, "members", json!(listed));
    }
    if answers.changed("Agent").or(answers.changed("Members")).is_some_and(|it| !it.is_empty()) {
        config.remove("crew");
    }
    if let Some(strategy) = answers.changed("Strategy") {
        config.retain(|key, _| !["min_pass", "block_on", "quorum_grace_minutes"].contains(&&**key));
        set(config, "kind", strategy);
    }
    if answers.changed("Quorum").is_some() {
        set(config, "min_pass", answers.parsed::<u32>("Quorum", "a whole number")?);
    }
    if let Some(severity) = answers.changed("Fails on") {
        set(config, "block_on", Some(severity).filter(|it| it != VOTES));
    }
    for &(label, key, plain, _) in plain_fields(node.kind) {
        let Some(typed) = answers.changed(label) else { continue };
        match plain {
            Plain::Text | Plain::Lines(_) => set(config, key, typed),
            Plain::Number => set(config, key, answers.parsed::<Number>(label, "a number")?),
            Plain::Switch => set(config, key, answers.is_on(label).then_some(true)),
        }
    }
    if answers.changed("Prompt").is_some_and(|prompt| !prompt.is_empty()) {
        config.remove("prompt_preset");
    }
    if ["Routes", "Decided by", "Otherwise"].iter().any(|label| answers.changed(label).is_some()) {
        reroute(node, document, answers);
    }
    let name = answers.text(NAME);
    if name != node.name && document.nodes.iter().any(|other| other.name == name) {
        return Err(format!("There is a node named `{name}` already; choose another name."));
    }
    node.name = name.into();
    Ok(())
}

/// A member that is named again keeps its own settings, and so does one whose agent is replaced.
fn relisted(old: Vec<Config>, typed: &str) -> Result<Vec<Config>, String> {
    let typed: Vec<_> = typed.split(',').map(str::trim).filter(|it| !it.is_empty()).collect();
    let mut old: Vec<_> = old.into_iter().map(Some).collect();
    let mut kept = vec![None; typed.len()];
    if typed.len() != old.len() {
        for (name, kept) in typed.iter().zip(&mut kept) {
            *kept = old.iter_mut().find_map(|member| member.take_if(|it| agent(it) == *name));
        }
    }
    let mut rest = old.into_iter().flatten();
    let member = |(name, kept): (&str, Option<Config>)| {
        let mut member = kept.or_else(|| rest.next()).unwrap_or_default();
        set_agent(&mut member, name).map(|()| member)
    };
    typed.into_iter().zip(kept).map(member).collect()
}

fn reroute(node: &mut NodeDocument, document: &mut GraphDocument, answers: &Answers) {
    let before: Vec<_> = route_labels(node).into_iter().map(str::to_owned).collect();
    if let Some(lines) = answers.changed("Routes") {
        let route = |line: &str| match line.split_once(": ") {
            Some((label, when)) => json!({"label": label.trim(), "description": when.trim()}),
            None => json!(line.trim().trim_end_matches(':')),
        };
        let routes: Value = lines.lines().filter(|it| !it.trim().is_empty()).map(route).collect();
        set(&mut node.config, "routes", routes);
    }
    let after: Vec<_> = route_labels(node).into_iter().map(str::to_owned).collect();
    // A new label on the line of one that is gone is that route, renamed.
    let heir = |label: &String| match before.iter().position(|it| it == label) {
        Some(line) if !after.contains(label) => {
            after.get(line).filter(|it| !before.contains(it)).cloned()
        }
        _ => Some(label.clone()),
    };
    document.edges.retain_mut(|edge| match &mut edge.condition {
        Condition::Route(label) if edge.from_node == node.name => {
            heir(label).map(|it| *label = it).is_some()
        }
        _ => true,
    });
    let (config, source) = (&mut node.config, answers.text("Decided by"));
    let otherwise = answers.given("Otherwise").and_then(|label| heir(&label));
    config.retain(|key, _| !["mode", "source", "fallback", "default_route"].contains(&&**key));
    if source == BY_AGENT {
        set(config, "fallback", otherwise.or(after.last().cloned()));
    } else {
        config.retain(|key, _| !["platform", "cli", "model"].contains(&&**key));
        set(config, "mode", "value");
        set(config, "source", source);
        set(config, "default_route", otherwise);
    }
}

/// Each member's agent and prompt, and room for one more.
pub fn member_fields(node: &NodeDocument) -> Vec<Field> {
    let members = members(&node.config).into_iter().chain([Config::new()]);
    let fields = (1..).zip(members).flat_map(|(number, member)| {
        [
            Field::agent(&format!("Agent {number}"), &agent(&member)).placeholder("nobody"),
            Field::lines(&format!("Prompt {number}"), &text(&member, "prompt_override"), ".md")
                .placeholder("With none of its own, it gets the ensemble's."),
        ]
    });
    fields.collect()
}

pub fn apply_members(node: &mut NodeDocument, answers: &Answers) -> Result<(), String> {
    let (old, mut kept) = (members(&node.config), Vec::new());
    let count = old.len();
    for (number, mut member) in (1..).zip(old.into_iter().chain([Config::new()])) {
        if let Some(prompt) = answers.changed(&format!("Prompt {number}")) {
            set(&mut member, "prompt_override", prompt);
        }
        match answers.changed(&format!("Agent {number}")) {
            Some(typed) if typed.is_empty() => continue,
            Some(typed) => set_agent(&mut member, &typed)?,
            None if number <= count => {}
            None if member.is_empty() => continue,
            None => return Err(format!("Member {number} has a prompt; give it an agent too.")),
        }
        kept.push(member);
    }
    set(&mut node.config, "members", json!(kept));
    Ok(())
}
