//! The agents that a document names, set against the harnesses of this machine.

use canopy_protocol::graph::GraphDocument;
use serde_json::Value;

use crate::graph::shape::Fault;
use crate::harness::Harnesses;

/// Each platform that is unknown here or cannot run as asked. Another machine may have it.
pub fn unusable(document: &GraphDocument, harnesses: &Harnesses) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut judge = |path: String, name: &str, platform: Option<&str>, model: Option<&str>| {
        let refusal = platform.and_then(|platform| harnesses.headless(platform, model).err());
        faults.extend(refusal.map(|why| Fault::new(path, format!("`{name}`: {why}"))));
    };
    for (index, node) in document.nodes.iter().enumerate() {
        let shared = |key: &str| node.config.get(key).and_then(Value::as_str);
        let (platform, model) = (shared("platform").or(shared("cli")), shared("model"));
        let place = format!("nodes[{index}].config");
        let Some(members) = node.config.get("members").and_then(Value::as_array) else {
            judge(format!("{place}.platform"), &node.name, platform, model);
            continue;
        };
        for (index, member) in members.iter().enumerate() {
            let own = |key: &str| member[key].as_str();
            let name = format!("{} [{}]", node.name, index + 1);
            let platform = own("platform").or(own("cli")).or(platform);
            judge(format!("{place}.members[{index}]"), &name, platform, own("model").or(model));
        }
    }
    for (event, hooks) in &document.hooks {
        for (index, hook) in hooks.iter().enumerate() {
            let (path, name) =
                (format!("hooks.{event}[{index}].platform"), format!("{event} #{}", index + 1));
            judge(path, &name, hook.platform.as_deref(), hook.model.as_deref());
        }
    }
    faults
}
