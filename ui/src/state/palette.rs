//! What the palette offers, and in which order.

use std::cmp::Reverse;

use canopy_protocol::agent::Resumable;
use canopy_protocol::consent::Level;
use canopy_protocol::graph::{SpecStatus, SpecSummary};
use canopy_protocol::layout::View;
use canopy_protocol::review::Subject;
use canopy_protocol::sandbox::{Sandbox, SandboxStatus};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use super::State;
use super::editor::{Editor, line_editor};
use super::graph::flight::title_of;
use super::host::HostId;
use super::inbox::explain;
use crate::action::Action;
use crate::keymap::Context;
use crate::text::{counted, has_words, plain};
use crate::when;

/// No title is this long, and matching costs by the letter.
const LONGEST_QUERY: usize = 200;

#[derive(Debug)]
pub struct Palette {
    pub query: Editor,
    pub cursor: usize,
    /// Each with the id of its graph.
    pub specs: Vec<(String, SpecSummary)>,
    pub resumables: Vec<Resumable>,
    /// Once the daemon has listed them.
    pub sandboxes: Option<Vec<Sandbox>>,
    pub only: Option<Only>,
}

/// What a palette that picks among things of one kind lists.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Only {
    Sandboxes,
    Threads,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Pick {
    Action(Action),
    View(View),
    Spec { graph: String, spec: String, status: SpecStatus },
    Resume(String),
    Level(Level),
    Host(HostId),
    Elsewhere(HostId, View),
}

#[derive(Debug)]
pub struct Offer {
    pub pick: Pick,
    pub title: String,
    pub about: String,
    /// Why it cannot be picked now.
    pub refusal: Option<&'static str>,
    /// Which graphemes of the title the query matched.
    pub matched: Vec<u32>,
}

impl Pick {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Action(_) => "action",
            Self::Level(_) => "dial",
            Self::Host(_) => "host",
            Self::View(View::Graph(_)) | Self::Elsewhere(_, View::Graph(_)) => "graph",
            Self::View(View::Diff(_)) => "sandbox",
            Self::View(View::Thread(_)) => "thread",
            Self::View(_) | Self::Elsewhere(..) => "session",
            Self::Spec { .. } => "spec",
            Self::Resume(_) => "resume",
        }
    }

    fn offered(self, title: &str, about: String) -> Offer {
        Offer { pick: self, title: plain(title), about, refusal: None, matched: Vec::new() }
    }
}

impl Default for Palette {
    fn default() -> Self {
        Self {
            query: line_editor(""),
            cursor: 0,
            specs: Vec::new(),
            resumables: Vec::new(),
            sandboxes: None,
            only: None,
        }
    }
}

impl Palette {
    /// The best first. Titles are matched fuzzily, and the rest of a row by whole pieces.
    pub fn offers(&self, state: &State) -> Vec<Offer> {
        let query: String = self.query.lines()[0].chars().take(LONGEST_QUERY).collect();
        let pattern =
            Pattern::new(&query, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT), Vec::new());
        let all =
            actions(state).chain(levels(state)).chain(hosts(state)).chain(self.fetched(state));
        let mut scored: Vec<_> = all
            .take_while(|_| self.only.is_none())
            .chain(threads(state).take_while(|_| self.only != Some(Only::Sandboxes)))
            .chain(self.sandboxes.iter().flatten().filter_map(|it| sandbox(state, it)))
            .filter_map(|mut offer| {
                let title = Utf32Str::new(&offer.title, &mut buffer);
                let fuzzy = pattern.indices(title, &mut matcher, &mut offer.matched);
                if fuzzy.is_none() {
                    offer.matched.clear();
                }
                let row = || format!("{} {} {}", offer.title, offer.about, offer.pick.kind());
                Some((fuzzy.or_else(|| has_words(&row(), &query).then_some(0))?, offer))
            })
            .collect();
        scored.sort_by_key(|(score, offer)| (Reverse(*score), offer.refusal.is_some()));
        scored.into_iter().map(|(_, offer)| offer).collect()
    }

    fn fetched(&self, state: &State) -> impl Iterator<Item = Offer> {
        let specs = self.specs.iter().map(|(graph, spec)| {
            let name = state.graph(graph).map_or("", |graph| &graph.name);
            Pick::Spec { graph: graph.clone(), spec: spec.id.clone(), status: spec.status }
                .offered(&title_of(spec), format!("{} in {name}", spec.status))
        });
        let resumables = self.resumables.iter().map(|ended| {
            // Several may have one name.
            let (age, _) = when::age(ended.started_at, state.now);
            let about = format!(
                "{}, {} in {}",
                ended.cli,
                when::ago(&age),
                state.short_path(&ended.workdir)
            );
            Pick::Resume(ended.id.clone()).offered(&ended.name, about)
        });
        specs.chain(resumables)
    }
}

fn actions(state: &State) -> impl Iterator<Item = Offer> {
    let tabs = (1..=u8::MAX).take(state.layout.tabs.len()).map(Action::Tab);
    let here = state.context().filter(|&context| context != Context::Copy);
    let shared =
        Action::SHARED.iter().copied().filter(|&it| it != Action::Palette && state.offers(it));
    here.into_iter().flat_map(Action::table).chain(shared).chain(tabs).map(|action| {
        let wording = action.wording();
        let title = match action {
            Action::Tab(number) => format!("tab {number}"),
            _ => wording.name.replace('-', " "),
        };
        let offer = Pick::Action(action).offered(&title, wording.description.into());
        Offer { refusal: state.refusal(action), ..offer }
    })
}

fn levels(state: &State) -> impl Iterator<Item = Offer> {
    let offer =
        |&level| Pick::Level(level).offered(&format!("autonomy {level}"), explain(level).into());
    Level::ALL.iter().filter(|_| state.has_feature("inbox")).map(offer)
}

fn threads(state: &State) -> impl Iterator<Item = Offer> {
    state.threads.list.iter().map(|thread| {
        let project = thread.project_context_id.as_deref().map(|path| state.short_path(path));
        let about = format!("about {}", project.as_deref().unwrap_or("this whole machine"));
        Pick::View(View::Thread(thread.thread_id.clone())).offered(&thread.title, about)
    })
}

fn sandbox(state: &State, sandbox: &Sandbox) -> Option<Offer> {
    let Sandbox { id, name, status, branch, session_id, workdir, .. } = sandbox;
    let subject = session_id.clone().map_or(Subject::Sandbox(id.clone()), Subject::Session);
    let about = format!("{status}, {branch} in {}", state.short_path(workdir));
    (*status != SandboxStatus::Cleaned)
        .then(|| Pick::View(View::Diff(subject)).offered(name, about))
}

/// Each host, and its sessions and graphs.
fn hosts(state: &State) -> impl Iterator<Item = Offer> {
    state.hosts().flat_map(|owner| {
        let (id, name) = (owner.host.id, &owner.host.name);
        let about = counted(owner.sessions.len(), "session");
        let host = owner.host.among_others.then(|| Pick::Host(id).offered(name, about));
        host.into_iter().chain(views(owner).map(move |mut offer| {
            if owner.host.among_others {
                offer.about = format!("{name} · {}", offer.about);
            }
            match offer.pick {
                Pick::View(view) if owner.host.hidden => {
                    Offer { pick: Pick::Elsewhere(id, view), ..offer }
                }
                _ => offer,
            }
        }))
    })
}

fn views(state: &State) -> impl Iterator<Item = Offer> {
    let sessions = state.sessions.iter().map(|session| {
        let about = format!("{} in {}", session.cli, state.short_path(&session.project));
        Pick::View(View::Terminal(session.id.clone())).offered(&session.name, about)
    });
    let graphs = state.graphs.iter().map(|graph| {
        let about = format!(
            "{}/{} in {}",
            graph.completed(),
            graph.total,
            state.short_path(&graph.workdir)
        );
        Pick::View(View::Graph(graph.id.clone())).offered(&graph.name, about)
    });
    sessions.chain(graphs)
}
