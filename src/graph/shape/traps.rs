//! What is allowed in a graph but seldom meant.

use canopy_protocol::graph::{Condition, EnsembleKind, GraphDocument};

use super::config::{Agent, Check, Ensemble, RouterMode};
use super::{Fault, Node, Shape, Wired, wiring};

const DEAD_END: &str = "has a pass edge but no fail edge, so a fail ends the spec";

/// Each trap, with its path. The graph need not be finished or sound.
pub fn traps(document: &GraphDocument) -> Vec<Fault> {
    if wiring::too_large(document.nodes.len(), document.edges.len()).is_some() {
        return Vec::new();
    }
    let (shape, _) = wiring::build(document);
    let mut traps = Vec::new();
    for (index, edge) in document.edges.iter().enumerate() {
        let (from, to) = (&edge.from_node, &edge.to_node);
        let message = match (&edge.condition, shape.node(from), shape.node(to)) {
            (Condition::Always, Some(work), Some(next))
                if work.agent().is_some() && !work.is_read_only() && !is_router(next) =>
            {
                format!(
                    "`{from}` leads to `{to}` always, so work that failed goes on as if it had \
                     passed; use a pass edge"
                )
            }
            (Condition::Pass, Some(Node::Router(_)), _) => {
                format!("`{from}` follows only the route it chose, never its pass edge")
            }
            (Condition::Fail, Some(_), Some(Node::Router(router)))
                if router.mode == RouterMode::Model && shape.entry().is_ok_and(|it| it == to) =>
            {
                format!(
                    "a failure of `{from}` goes back to the router `{to}`, which will judge the \
                     same spec the same way; lead it to the stronger agent"
                )
            }
            _ => continue,
        };
        traps.push(Fault::new(format!("edges[{index}]"), message));
    }
    let mut nodes: Vec<_> = shape.nodes.iter().filter(|(_, wired)| wired.is_sound).collect();
    nodes.sort_by_key(|(_, wired)| wired.index);
    for (name, wired) in nodes {
        let place = format!("nodes[{}]", wired.index);
        let found = Subject { shape: &shape, name, wired }.traps();
        traps.extend(found.into_iter().flatten().map(|message| Fault::new(&place, message)));
    }
    traps.extend(shape.tied_entry().map(|message| Fault::new("nodes", message)));
    traps
}

/// The sentences of `traps`.
pub fn warnings(document: &GraphDocument) -> Vec<String> {
    traps(document).into_iter().map(|trap| trap.message).collect()
}

pub fn is_dead_end(trap: &Fault) -> bool {
    trap.message.ends_with(DEAD_END)
}

fn is_router(node: &Node) -> bool {
    matches!(node, Node::Router(_))
}

struct Subject<'a> {
    shape: &'a Shape,
    name: &'a str,
    wired: &'a Wired,
}

impl Subject<'_> {
    fn traps(&self) -> Vec<Option<String>> {
        let mut traps = vec![self.dead_end()];
        match &self.wired.node {
            Node::Agent(agent) => traps.extend([
                self.unenforced_commit(agent),
                self.medic_on_the_same_quota(agent),
                self.chain_of_failures(),
            ]),
            Node::Ensemble(ensemble, shared) => traps.extend([
                self.unenforced_commit(shared),
                self.optional_specialist(ensemble),
                self.idle_grace(ensemble),
            ]),
            Node::Check(check) => {
                traps.extend([self.formatting_bounces(check), self.commit_without_rights(check)]);
            }
            _ => {}
        }
        traps
    }

    fn next(&self, result: &Condition) -> Option<(&str, &Node)> {
        let name = self.shape.next(self.name, result)?;
        Some((name, self.shape.node(name)?))
    }

    fn dead_end(&self) -> Option<String> {
        let (name, exits) = (self.name, &self.wired.exits);
        (exits.contains_key(&Condition::Pass) && !exits.contains_key(&Condition::Fail))
            .then(|| format!("`{name}` {DEAD_END}"))
    }

    fn unenforced_commit(&self, agent: &Agent) -> Option<String> {
        let speaks_of_it = agent.prompt_template.as_ref()?.text().contains("git commit");
        (speaks_of_it && !self.shape.guards_commits()).then(|| {
            format!(
                "the prompt of `{}` speaks of `git commit`, but no node has `commit_rights`, so \
                 any may commit; give them to the one that should",
                self.name
            )
        })
    }

    /// A medic is an agent that only failures lead to, and that hands the work back.
    fn medic_on_the_same_quota(&self, agent: &Agent) -> Option<String> {
        let (medic, node) = self.next(&Condition::Error).or(self.next(&Condition::Fail))?;
        let platform = agent.platform.as_ref()?;
        let is_trap = medic != self.name
            && node.agent()?.platform.as_ref() == Some(platform)
            && self.shape.next(medic, &Condition::Pass) == Some(self.name)
            && self.shape.nodes[medic].position > self.wired.position;
        is_trap.then(|| {
            format!(
                "`{medic}` handles the failures of `{}` on the same platform, {platform}, so one \
                 usage limit stops both; give it another",
                self.name
            )
        })
    }

    fn chain_of_failures(&self) -> Option<String> {
        let (second, Node::Agent(_)) = self.next(&Condition::Fail)? else { return None };
        let third = self.shape.next(second, &Condition::Fail)?;
        let passes_to = |name| self.shape.next(name, &Condition::Pass);
        let is_chain = matches!(self.shape.node(third), Some(Node::Agent(_)))
            && ![self.name, second].contains(&third)
            && [second, third].iter().all(|it| passes_to(it) == passes_to(self.name));
        is_chain.then(|| {
            format!(
                "`{}`, `{second}` and `{third}` hand a failure down a chain, which a usage limit \
                 does not follow; make them an ensemble of kind `cascade`",
                self.name
            )
        })
    }

    fn optional_specialist(&self, ensemble: &Ensemble) -> Option<String> {
        let members = &ensemble.members;
        let is_trap = ensemble.kind == EnsembleKind::Parallel
            && ensemble.block_on.is_none()
            && ensemble.min_pass? < members.len()
            && members.iter().all(|member| member.prompt_override.is_some());
        is_trap.then(|| {
            format!(
                "each member of `{}` has a job of its own, yet `min_pass` lets one fail; require \
                 all, or use `block_on`",
                self.name
            )
        })
    }

    fn idle_grace(&self, ensemble: &Ensemble) -> Option<String> {
        (ensemble.kind != EnsembleKind::Parallel && ensemble.quorum_grace_minutes.is_some()).then(
            || format!("`{}` is not parallel, so `quorum_grace_minutes` does nothing", self.name),
        )
    }

    fn formatting_bounces(&self, check: &Check) -> Option<String> {
        let (agent, _) = self.next(&Condition::Fail).filter(|it| it.1.agent().is_some())?;
        let only_looks = |step: &str| {
            step.contains("--check")
                && ["fmt", "format", "prettier", "black"].iter().any(|it| step.contains(it))
        };
        check.command.text().split(['&', ';', '\n']).any(only_looks).then(|| {
            format!(
                "`{}` sends work back to `{agent}` for its formatting alone; run the formatter \
                 without --check",
                self.name
            )
        })
    }

    fn commit_without_rights(&self, check: &Check) -> Option<String> {
        let (name, guarded) = (self.name, self.shape.guards_commits());
        if !guarded && check.command.markers().any(|marker| marker == "spec_committed_head") {
            return Some(format!(
                "`{name}` reads spec_committed_head, which stays empty until a node has \
                 `commit_rights`; give them to the committer"
            ));
        }
        (guarded && !check.commit_rights && check.command.text().contains("git commit ")).then(
            || format!("`{name}` runs `git commit` without `commit_rights`, and will fail for it"),
        )
    }
}

impl Shape {
    fn tied_entry(&self) -> Option<String> {
        let entry = self.entry().ok()?;
        let is_cycle = self.nodes.values().any(|it| it.exits.values().any(|to| to == entry));
        let position = self.nodes[entry].position;
        let (other, _) = self.nodes.iter().find(|it| it.0 != entry && it.1.position == position)?;
        is_cycle.then(|| {
            format!(
                "an edge leads into every node, and `{entry}` and `{other}` share the lowest \
                 position; give the entry a lower one"
            )
        })
    }
}
