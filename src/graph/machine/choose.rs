//! Gates and routers: the nodes that do no work and only choose the way.

use canopy_protocol::graph::RunStatus;
use serde_json::{Value, json};

use super::{Finish, Rules};
use crate::graph::shape::config::{RouterMode, Source};
use crate::graph::shape::{Node, Router};

/// The result of a node that needs no process.
pub fn at_once(node: &Node, input: Option<&Value>, rules: Rules) -> Option<Finish> {
    match node {
        _ if rules.is_simulated => None,
        Node::Gate(gate) => Some(gated(&gate.value, input)),
        Node::Router(router) if router.mode == RouterMode::Value => {
            let value = match router.source {
                Some(Source::SpecType) => rules.spec_type,
                Some(Source::SpecScope) => rules.spec_scope,
                Some(Source::PreviousOutput) | None => input.and_then(gist),
            };
            Some(routed(router, value.unwrap_or_default(), router.default_route.as_deref()))
        }
        _ => None,
    }
}

pub fn routed(router: &Router, answer: &str, fallback: Option<&str>) -> Finish {
    let answer = answer.trim();
    let used_fallback = !router.has_route(answer);
    let route = if used_fallback { fallback } else { Some(answer) };
    let output = json!({"route": route, "raw_answer": answer, "used_fallback": used_fallback});
    let unknown = format!("`{:.80}` is none of its routes", answer.replace('\n', " "));
    let (status, summary) = match route {
        Some(route) if used_fallback => (RunStatus::Pass, format!("chose {route}, as {unknown}")),
        Some(route) => (RunStatus::Pass, format!("chose {route}")),
        None => (RunStatus::Fail, unknown),
    };
    Finish { route: route.map(String::from), ..Finish::judged(status, summary, output) }
}

/// What a check printed, or else what an agent reported.
fn gist(output: &Value) -> Option<&str> {
    let output = output.pointer("/winner/output").unwrap_or(output);
    ["stdout", "reported_output", "summary"].iter().find_map(|key| output[key].as_str())
}

fn gated(wanted: &str, input: Option<&Value>) -> Finish {
    let mut input = input.cloned().unwrap_or_default();
    // `echo READY` holds the word, whether or not it ran.
    input.as_object_mut().and_then(|keys| keys.remove("command"));
    let passed = [input.to_string(), format!("{input:#}")].iter().any(|it| it.contains(wanted))
        || gist(&input).is_some_and(|text| text.contains(wanted));
    let (status, has) = if passed { (RunStatus::Pass, "has") } else { (RunStatus::Fail, "lacks") };
    let output = json!({"kind": "gate", "value": wanted, "passed": passed});
    Finish::judged(status, format!("the previous output {has} `{wanted}`"), output)
}
