//! How much an agent may do with nobody asked.

use anyhow::Result;
use canopy_protocol::crew::Crew;
use canopy_protocol::graph::NodeDocument;

use super::Risks;
use crate::authoring::assignments;
use crate::dispatch::{Caller, Scope};
use crate::graph::graphs::{self, Record};
use crate::graph::runs;
use crate::harness::{Harnesses, Profile};
use crate::session::Approvals;

/// From the narrowest to the widest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Powers {
    Tools,
    ReadOnly,
    Asking,
    Unattended,
    Browsing,
    Yolo,
}

impl Powers {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Tools => "has only Canopy's tools",
            Self::ReadOnly => "runs commands unasked, and fails if it changes a file",
            Self::Asking => "has its harness's approval prompts on",
            Self::Unattended => "edits files and runs commands unasked",
            Self::Browsing => "edits files, runs commands and drives the browser unasked",
            Self::Yolo => "has all approvals off",
        }
    }

    /// Of an agent that works at this node, or with none, at a hook.
    pub fn at(graph: &Record, node: Option<&NodeDocument>, is_unbounded: bool) -> Self {
        match node {
            _ if graph.definition.yolo || is_unbounded => Self::Yolo,
            Some(node) if is_read_only(node) => Self::ReadOnly,
            Some(node) if has_browser(node) => Self::Browsing,
            _ => Self::Unattended,
        }
    }

    /// What work that is handed to a graph gets, if it has agents. A read-only one has a shell too.
    pub fn behind(graph: &Record, crews: &[Crew], harnesses: &Harnesses) -> Option<Self> {
        let posts = assignments(graph, crews);
        let mut members = posts.iter().flat_map(|post| &post.members);
        let any_unbounded = members.any(|it| is_unbounded(harnesses, it.platform.as_deref()));
        let browsing = graph.definition.all_nodes().any(has_browser).then_some(Self::Browsing);
        let widest = Some(Self::at(graph, None, any_unbounded)).max(browsing);
        widest.filter(|_| !posts.is_empty())
    }

    /// `unknown` is the safe guess: narrow for who hands work over, and wide for who takes it.
    pub fn of_session(approvals: Approvals, unknown: Self) -> Self {
        match approvals {
            Approvals::On => Self::Asking,
            Approvals::Granted => Self::Unattended,
            Approvals::Off => Self::Yolo,
            Approvals::Unknown => unknown,
        }
    }
}

/// Whether a harness can run unattended only with all its approvals off.
pub fn is_unbounded(harnesses: &Harnesses, platform: Option<&str>) -> bool {
    platform.and_then(|it| harnesses.get(it).ok()).is_some_and(Profile::has_no_narrower_grant)
}

fn is_read_only(node: &NodeDocument) -> bool {
    node.config.get("read_only").is_some_and(|asked| asked == true)
}

pub fn has_browser(node: &NodeDocument) -> bool {
    node.config.get("browser").is_some_and(|asked| asked == true)
}

impl Risks {
    pub(super) fn harnesses(&self) -> Result<Harnesses> {
        Harnesses::load(&self.services.config.current().clis)
    }

    /// They are the same once the caller has ended, which it may have by the time of an answer.
    pub(super) async fn powers_of(&self, caller: &Caller) -> Result<Powers> {
        Ok(match (&caller.scope, caller.session()) {
            // A client that the user has set up, and started outside Canopy.
            (None, _) => Powers::Asking,
            (_, Some(id)) => (self.sessions.approvals(id).await?)
                .map_or(Powers::Tools, |it| Powers::of_session(it, Powers::Asking)),
            (Some(Scope::Run(id)), _) => self.powers_of_run(id.clone(), self.harnesses()?).await,
            (Some(Scope::Errand(_)), _) => Powers::Unattended,
            _ => Powers::Tools,
        })
    }

    async fn powers_of_run(&self, run_id: String, harnesses: Harnesses) -> Powers {
        let found = self.services.store.transact(move |tx| {
            let (detail, graph_id) = runs::get(tx, &run_id)?;
            let (graph, run) = (graphs::get(tx, &graph_id)?, detail.run);
            let nodes = graph.definition.nodes_for(run.spec_id.as_deref().unwrap_or_default());
            Ok(match nodes.iter().find(|node| node.name == run.node) {
                // Whatever its harness lets it do, it is not meant to have anything changed.
                Some(node) if is_read_only(node) => Powers::ReadOnly,
                node => Powers::at(&graph, node, is_unbounded(&harnesses, run.platform.as_deref())),
            })
        });
        found.await.unwrap_or(Powers::Tools)
    }
}
