//! Giving agents to a graph that names none.

use canopy_protocol::Error;
use canopy_protocol::graph::{GraphDocument, Member, NodeKind};
use canopy_protocol::trigger::{Hook, HookMode};
use serde_json::{Map, Value};

/// Reads `platform` or `platform/model`. A model's name may hold slashes of its own.
pub fn member(named: &str) -> Result<Member, Error> {
    let (platform, model) = named.trim().split_once('/').unwrap_or((named.trim(), ""));
    if platform.is_empty() || named.contains(',') || named.contains(char::is_control) {
        return Err(Error::bad_request(format!(
            "{named:?} is not one agent; write platform or platform/model"
        )));
    }
    let model = Some(model.to_owned()).filter(|model| !model.is_empty());
    Ok(Member { platform: Some(platform.into()), model, ..Member::default() })
}

/// Fills every node, member and hook that needs an agent and has none.
pub fn bind(document: &mut GraphDocument, agent: &Member) {
    let is_free =
        |keys: &Map<_, _>| ["platform", "cli", "crew"].iter().all(|it| !keys.contains_key(*it));
    for node in document.nodes.iter_mut().filter(|node| is_free(&node.config)) {
        let config = &mut node.config;
        match node.kind {
            NodeKind::Agent => assign(config, agent),
            NodeKind::Router if config.get("mode").is_none_or(|mode| mode != "value") => {
                assign(config, agent);
            }
            NodeKind::Ensemble => {
                members(config).filter(|it| is_free(it)).for_each(|it| assign(it, agent));
            }
            _ => {}
        }
    }
    for hook in document.hooks.values_mut().flatten().filter(|hook| is_unbound(hook)) {
        hook.platform = agent.platform.clone();
        hook.model = hook.model.take().or(agent.model.clone());
    }
}

pub fn is_unbound(hook: &Hook) -> bool {
    hook.mode() == HookMode::Agent && hook.platform.is_none() && hook.crew.is_none()
}

pub fn members(config: &mut Map<String, Value>) -> impl Iterator<Item = &mut Map<String, Value>> {
    let members = config.get_mut("members").and_then(Value::as_array_mut);
    members.into_iter().flatten().filter_map(Value::as_object_mut)
}

/// A model that the config names already is kept.
pub fn assign(config: &mut Map<String, Value>, agent: &Member) {
    let Member { platform, model, effort, .. } = agent;
    for (key, value) in [("platform", platform), ("model", model), ("effort", effort)] {
        if let Some(value) = value {
            config.entry(key).or_insert(value.as_str().into());
        }
    }
}
