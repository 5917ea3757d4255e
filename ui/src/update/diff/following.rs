//! Asking for a diff again when something may have changed it.

use canopy_protocol::layout::View;
use canopy_protocol::review::{Content, Diff, GetDiff, Subject};
use canopy_protocol::{Error, Event};

use super::Asked;
use crate::state::State;
use crate::state::diff::{DiffView, Row};
use crate::update::{Purpose, Step};

impl Step<'_> {
    /// Asks for what is on screen and missing. It runs after every change.
    pub(in crate::update) fn follow_diff(&mut self, shown: &[Subject]) {
        let State { diff_views, layout, ways_back, .. } = &mut *self.state;
        diff_views.retain(|subject, view| {
            if !shown.contains(subject) {
                view.refresh.hurry();
                view.refresh.due = None;
            }
            let own = View::Diff(subject.clone());
            let leads_back = |view: &View| *view == own;
            // An answer leaves out the files that the view had when it asked.
            view.refresh.is_awaited()
                || layout.panes().any(|pane| pane.view == own)
                || ways_back.values().any(leads_back)
        });
        for subject in shown {
            let (now, view) = (self.state.now, self.diff_view(subject));
            if let Some(path) =
                unfetched_at_cursor(view).filter(|it| view.from.as_ref() != Some(it))
            {
                view.from = Some(path);
                view.refresh.hurry();
            }
            if !view.refresh.begin(now) {
                continue;
            }
            let known = view.diff.as_ref().map(|diff| diff.version.clone());
            let request = GetDiff { subject: subject.clone(), from: view.from.clone(), known };
            self.ask(&request, Purpose::Diff(Asked::Diff(subject.clone())));
        }
    }

    /// Events were missed, or the daemon went away and will answer nothing that was asked.
    pub(in crate::update) fn outdate_diff(&mut self) {
        for view in self.state.diff_views.values_mut() {
            match self.state.connected {
                true => view.refresh.outdate(),
                false => view.refresh = Default::default(),
            }
        }
    }

    pub(in crate::update) fn diff_pushed(&mut self, event: &Event) {
        for view in self.state.diff_views.values_mut() {
            // Until the first answer, anything may be about it.
            let diff = view.diff.as_ref();
            let is_graph = |id| diff.is_none_or(|diff| diff.graph_id.as_ref() == Some(id));
            let may_differ = match event {
                Event::SandboxesChanged | Event::CommentsChanged => true,
                Event::GraphChanged { item } => is_graph(&item.id),
                Event::GraphState { id, .. } => is_graph(id),
                Event::SessionChanged { item } | Event::SessionAdded { item }
                    if diff.is_some_and(|diff| diff.session_id.as_ref() == Some(&item.id)) =>
                {
                    let now = (item.status, item.changes, item.workdir.clone());
                    view.session.replace(now.clone()) != Some(now)
                }
                _ => false,
            };
            match event {
                Event::SandboxesChanged | Event::CommentsChanged => view.refresh.hurry(),
                _ if may_differ => view.refresh.outdate(),
                _ => {}
            }
            self.state.dirty |= may_differ;
        }
    }

    pub(super) fn put_diff(&mut self, subject: &Subject, reply: Result<Diff, Error>) {
        let (now, view) = (self.state.now, self.diff_view(subject));
        view.refresh.answered(now);
        view.error = reply.map(|diff| view.put(diff)).err().map(|error| error.message);
    }
}

fn unfetched_at_cursor(view: &DiffView) -> Option<String> {
    let file = &view.diff.as_ref()?.files[view.row().and_then(Row::file)?];
    (file.content == Content::Unfetched).then(|| file.path.clone())
}
