//! Which keys the hint bar offers. Each view's own come first, then its way out, then help.

use canopy_protocol::layout::View;

use super::State;
use super::background::Depth;
use super::inbox::Page;
use crate::action::copy::CopyAction;
use crate::action::{self, Action};
use crate::keymap::Context;

impl State {
    /// Those that can run now, the most useful first. With no context, those after the prefix.
    pub fn hints(&self, context: Option<Context>) -> Vec<Action> {
        let mut hints = match context.and_then(|context| self.hints_of_view(context)) {
            Some(own) => {
                let way_out = if self.leads_back() { Action::Back } else { Action::Close };
                [own, vec![way_out, Action::Help]].concat()
            }
            None => self.other_hints(context),
        };
        hints.retain(|&action| self.refusal(action).is_none());
        hints
    }

    fn hints_of_view(&self, context: Context) -> Option<Vec<Action>> {
        let fixed = match context {
            Context::Graph => return Some(self.graph_hints()),
            Context::Reader => action::reader::HINTED,
            Context::Thread => action::thread::HINTED,
            Context::Panel => action::panel::HINTED,
            Context::Backlog => action::backlog::HINTED,
            Context::Background => action::background::HINTED,
            Context::Roster => action::roster::HINTED,
            Context::Metrics => action::metrics::HINTED,
            Context::Missions => action::missions::HINTED,
            Context::Shelf => action::shelf::HINTED,
            Context::Rag => action::rag::HINTED,
            Context::Browser => action::browser::HINTED,
            Context::Replay => action::replay::HINTED,
            Context::Remote => action::remote::HINTED,
            Context::Inbox if self.inbox.dial_row().is_some() => &action::inbox::HINTED[1..],
            Context::Inbox => action::inbox::HINTED,
            Context::Report => action::report::HINTED,
            Context::Diff => action::diff::HINTED,
            // An edge that is being wired has hints of its own, beside it.
            Context::GraphEditor if self.is_wiring() => &[],
            Context::GraphEditor => action::graph_editor::HINTED,
            _ => return None,
        };
        Some(fixed.into())
    }

    fn other_hints(&self, context: Option<Context>) -> Vec<Action> {
        use Action::*;
        use CopyAction::{FindBack, Leave, NextMatch, Select, SelectLines, Yank};
        match context {
            Some(Context::Start) if !self.connected => {
                vec![NextHost, Palette, FocusSidebar, Detach]
            }
            Some(Context::Start) => vec![Open, Palette, FocusSidebar, Detach],
            Some(Context::Sidebar) => {
                vec![Open, OpenRight, Filter, Review, Resume, Compose, NewAgent, Close, Back]
            }
            Some(Context::Page) => vec![Back],
            Some(Context::Scrollback) => vec![Back, PageUp, PageDown, CopyMode],
            Some(Context::Copy) => {
                [Select, Yank, FindBack, Leave, NextMatch, SelectLines].map(InCopyMode).into()
            }
            Some(Context::Ended) => vec![HandBack, Resume, Close, PageUp],
            _ => {
                let inbox = (!self.inbox.items.is_empty()).then_some(Inbox);
                let rest = [
                    HandBack,
                    Resume,
                    NextAttention,
                    NextHost,
                    Palette,
                    NewAgent,
                    Compose,
                    NewShell,
                    FocusSidebar,
                    Detach,
                    SplitRight,
                    Close,
                ];
                inbox.into_iter().chain(rest).collect()
            }
        }
    }

    /// Whether the focused view was opened from another, or is at some depth of its own.
    fn leads_back(&self) -> bool {
        let view = self.focused_view();
        self.ways_back.contains_key(view)
            || match view {
                View::Graph(_) => {
                    self.focused_graph().is_some_and(|it| it.reader.is_some() || !it.is_following())
                }
                View::Backlog(_) => {
                    self.focused_backlog().is_some_and(|it| it.reading || !it.filter.is_empty())
                }
                View::Diff(_) => self
                    .focused_diff()
                    .is_some_and(|it| it.anchor.is_some() || !it.query.is_empty()),
                View::Background => self.background.depth != Depth::Agents,
                View::Missions => !self.missions.filter.is_empty(),
                View::Shelf => self.shelf.looking.is_some() || !self.shelf.filter.is_empty(),
                View::Rag => self.rag.reading.is_some(),
                View::Browser => {
                    self.browser.is_enlarged || self.browser.context() == Context::Replay
                }
                View::Inbox => self.inbox.page != Page::Items,
                View::GraphEditor(_) => self.is_wiring(),
                View::Report(_) => true,
                _ => false,
            }
    }

    /// The keys of a view that the hub shows, for its lower edge.
    pub fn hints_in_hub(&self, context: Context) -> Vec<Action> {
        let mut hints = self.hints_of_view(context).unwrap_or_default();
        hints.retain(|&action| match action {
            Action::InMissions(action) => self.mission_refusal(action).is_none(),
            Action::InShelf(action) => self.shelf_refusal(action).is_none(),
            Action::InRemote(action) => self.remote_refusal(action).is_none(),
            _ => false,
        });
        hints
    }
}
