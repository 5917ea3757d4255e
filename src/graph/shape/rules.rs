//! What a config must keep to, beyond the types of its keys. Paths start inside the config.

use std::collections::BTreeSet;

use canopy_protocol::graph::{EnsembleKind, GraphDocument};

use super::config::{Agent, Ensemble, Minutes, Router, RouterMode};
use super::{Fault, Node};
use crate::config::Settings;
use crate::graph::presets;
use crate::harness::{Approvals, Harnesses};

const MAX_ROUTES: usize = 8;
/// Linux passes a program no argument above 128 KiB.
const MAX_COMMAND_BYTES: usize = 100 << 10;
const MAX_MUTEX_CHARS: usize = 32;
/// The most that the settings can allow.
const MOST_MEMBERS: Sizes = Sizes { parallel: 16, sequential: 32 };

struct Sizes {
    parallel: usize,
    sequential: usize,
}

#[derive(Default)]
struct Rules(Vec<Fault>);

pub(super) fn faults(node: &Node) -> Vec<Fault> {
    let mut rules = Rules::default();
    match node {
        Node::Agent(agent) => rules.agent(agent),
        Node::Ensemble(ensemble, shared) => {
            rules.agent(shared);
            rules.ensemble(ensemble, shared.crew.is_some());
        }
        Node::Check(check) => {
            rules.refuse_if(check.command.is_blank(), "command", "it is empty; give a command");
            let text = check.command.text();
            let message = "a shell takes up to 100 KiB, with no NUL; put the script in a file";
            rules.refuse_if(
                text.len() > MAX_COMMAND_BYTES || text.contains('\0'),
                "command",
                message,
            );
        }
        Node::Gate(gate) => {
            rules.refuse_if(gate.value.is_empty(), "value", "it is empty; give text to look for");
        }
        Node::Router(router) => rules.router(router),
        Node::Commit(_) => {}
    }
    for (index, name) in node.mutexes().iter().enumerate() {
        let is_name = name.starts_with(|it: char| it.is_ascii_lowercase())
            && name.len() <= MAX_MUTEX_CHARS
            && name.chars().all(|it| matches!(it, 'a'..='z' | '0'..='9' | '-'));
        let advice = format!("up to {MAX_MUTEX_CHARS} of a-z, 0-9 and -, starting with a letter");
        let message = format!("`{name}` cannot name a mutex; use {advice}");
        rules.refuse_if(!is_name, &format!("mutex[{index}]"), &message);
    }
    rules.0
}

/// What the settings or a node's harness do not allow. This is judged when a graph is written, so
/// that a changed setting does not stop one that runs.
pub fn beyond_settings(document: &GraphDocument, settings: &Settings) -> Vec<Fault> {
    let faults = document.nodes.iter().enumerate().filter_map(|(index, node)| {
        let read = Node::read(node, |_| true, &mut Vec::new())?;
        let fault = oversized(&read, settings).or_else(|| unable_to_ask(&read, settings))?;
        let fault = fault.under(&format!("nodes[{index}].config"));
        Some(Fault { node: Some(node.name.clone()), ..fault })
    });
    faults.collect()
}

fn oversized(node: &Node, settings: &Settings) -> Option<Fault> {
    let Node::Ensemble(ensemble, _) = node else { return None };
    let (parallel, sequential) = (settings.max_members_parallel, settings.max_members_sequential);
    // One past the most of all has that fault already.
    let is_new = too_many(ensemble, &MOST_MEMBERS).is_none();
    too_many(ensemble, &Sizes { parallel, sequential }).filter(|_| is_new)
}

/// A crew's members may change, so one of those is refused as it starts.
fn unable_to_ask(node: &Node, settings: &Settings) -> Option<Fault> {
    let approvals = node.agent().map(|it| it.approvals).filter(|it| *it != Approvals::Grant)?;
    let harnesses = Harnesses::load(&settings.clis).ok()?;
    let refusal = node
        .named_agents()
        .into_iter()
        .find_map(|agent| harnesses.get(&agent.platform?).ok()?.check_approvals(approvals).err());
    Some(Fault::new("approvals", refusal?.message))
}

fn too_many(ensemble: &Ensemble, sizes: &Sizes) -> Option<Fault> {
    let (most, setting) = match ensemble.kind {
        EnsembleKind::Parallel => (sizes.parallel, "parallel"),
        _ => (sizes.sequential, "sequential"),
    };
    let (kind, count) = (ensemble.kind, ensemble.members.len());
    let message = format!(
        "a {kind} ensemble may have {most} members, not {count}; remove some, or see the setting \
         graphs.ensemble_max_members_{setting}"
    );
    (count > most).then(|| Fault::new("members", message))
}

impl Rules {
    fn refuse_if(&mut self, broken: bool, path: &str, message: &str) {
        self.0.extend(broken.then(|| Fault::new(path, message)));
    }

    fn name(&mut self, path: &str, name: &Option<String>) {
        let is_bad = |name: &String| name.trim().is_empty() || name.contains(char::is_control);
        self.refuse_if(name.as_ref().is_some_and(is_bad), path, "give a name, or leave it out");
    }

    fn agent(&mut self, agent: &Agent) {
        self.name("platform", &agent.platform);
        self.name("crew", &agent.crew);
        let both = agent.platform.is_some() && agent.crew.is_some();
        self.refuse_if(both, "crew", "it has both a platform and a crew; set one of them to null");
        self.refuse_if(
            agent.read_only && agent.commit_rights,
            "read_only",
            "`read_only` excludes `commit_rights`; keep one of them",
        );
        if let Some(Err(error)) = agent.prompt_preset.as_deref().map(presets::check_name) {
            self.0.push(Fault::new("prompt_preset", error.message));
        }
        for (index, skill) in agent.skills.iter().enumerate() {
            let is_path = skill.is_empty() || skill.starts_with('.') || skill.contains(['/', '\0']);
            self.refuse_if(is_path, &format!("skills[{index}]"), "give a skill's name, not a path");
        }
    }

    fn ensemble(&mut self, ensemble: &Ensemble, has_crew: bool) {
        let count = ensemble.members.len();
        match count {
            _ if has_crew => {}
            0 => self.0.push(Fault::new("members", "it has neither members nor a crew; give one")),
            1 => self.0.push(Fault::new(
                "members",
                "an ensemble needs at least 2 members; add one, or use an agent node",
            )),
            _ => {}
        }
        self.0.extend(too_many(ensemble, &MOST_MEMBERS));
        // A crew's size may change, and the quorum is then lowered to it.
        let most = if has_crew || count == 0 { MOST_MEMBERS.sequential } else { count };
        if let Some(quorum) = ensemble.min_pass.filter(|quorum| !(1..=most).contains(quorum)) {
            let message = format!("min_pass is {quorum}; give from 1 to {most}");
            self.0.push(Fault::new("min_pass", message));
        }
        self.time("quorum_grace_minutes", ensemble.quorum_grace_minutes.filter(|it| *it != 0.0));
        for (index, member) in ensemble.members.iter().enumerate() {
            self.name(&format!("members[{index}].platform"), &member.platform);
            self.time(&format!("members[{index}].timeout_minutes"), member.timeout_minutes);
        }
    }

    fn time(&mut self, path: &str, minutes: Option<f64>) {
        if let Some(Err(message)) = minutes.map(Minutes::try_from) {
            self.0.push(Fault::new(path, message));
        }
    }

    fn router(&mut self, router: &Router) {
        self.name("platform", &router.platform);
        let by_value = router.mode == RouterMode::Value;
        let (fewest, count) = (if by_value { 1 } else { 2 }, router.routes.len());
        let message = format!("give from {fewest} to {MAX_ROUTES} routes, not {count}");
        self.refuse_if(!(fewest..=MAX_ROUTES).contains(&count), "routes", &message);
        let mut labels = BTreeSet::new();
        for (index, route) in router.routes.iter().enumerate() {
            let (label, path) = (route.label(), format!("routes[{index}]"));
            // An answer is trimmed before it is matched, so such a label could never be chosen.
            let is_bad = label.is_empty() || label.trim() != label || label.contains('\n');
            self.refuse_if(is_bad, &path, "a label is one line, with no space at its ends");
            let message = format!("two routes are labelled `{label}`; keep one");
            self.refuse_if(!labels.insert(label), &path, &message);
        }
        let known = Vec::from_iter(labels).join(", ");
        for (key, label) in
            [("fallback", &router.fallback), ("default_route", &router.default_route)]
        {
            if let Some(label) = label.as_ref().filter(|label| !router.has_route(label)) {
                self.0.push(Fault::new(key, format!("`{label}` is no route; use one of {known}")));
            }
        }
        if by_value {
            let message = "say what to match: spec_type, spec_scope or previous_output";
            self.refuse_if(router.source.is_none(), "source", message);
        } else if router.source.is_some() || router.default_route.is_some() {
            let message = "`source` and `default_route` are for mode `value`; set that mode";
            self.0.push(Fault::new("mode", message));
        } else {
            let message = "a `fallback` is needed: the route for an answer that is no label";
            self.refuse_if(router.fallback.is_none(), "fallback", message);
        }
    }
}
