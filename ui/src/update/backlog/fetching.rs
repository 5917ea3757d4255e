//! Keeps the specs around the cursor current, with work that does not grow with the backlog.

use canopy_protocol::backlog::{
    GetNotes, GetSpec, GetWindow, ImportOutcome, Imported, Notes, QueueRow, Scope, SpecRow,
};
use canopy_protocol::documents;
use canopy_protocol::editing::Templates;
use canopy_protocol::graph::{Controlled, RunGraph};
use canopy_protocol::layout::View;
use canopy_protocol::{Error, Event};

use crate::state::backlog::{Goal, forms, title};
use crate::state::dialog::{Dialog, Page};
use crate::text::counted;
use crate::theme::Role;
use crate::update::daemon::read;
use crate::update::{Purpose, Reply, Step};

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    Window {
        scope: Scope,
        filter: String,
        goal: Option<Goal>,
        awaited: bool,
    },
    Detail(Scope),
    Notes(Scope),
    Editing {
        outside: bool,
    },
    /// To say this, unless it is empty.
    Changed(String),
    Created,
    Imported,
    QueueMade,
    QueueDeleted,
    /// The templates, for the form that runs a queue.
    Running,
    /// To be launched so, once it has an id.
    GraphMade(Box<RunGraph>),
    Launched,
}

impl Asked {
    pub fn holds_keys(&self) -> bool {
        matches!(self, Self::Window { awaited: true, .. } | Self::Editing { .. })
            || matches!(self, Self::Changed(_) | Self::Created | Self::QueueMade | Self::Running)
    }
}

impl Step<'_> {
    pub(in crate::update) fn follow_backlog(&mut self, shown: &[Scope]) {
        for (_, view) in self.state.backlog_views.iter_mut().filter(|(it, _)| !shown.contains(it)) {
            (view.refresh.due, view.page.refresh.due) = (None, None);
        }
        let (now, rows) = (self.state.now, usize::from(self.state.size.height));
        for scope in shown {
            self.need_catalog();
            let view = self.backlog(scope);
            if !view.covers(rows) && !view.refresh.is_awaited() && view.error.is_none() {
                view.refresh.hurry();
            }
            if view.refresh.is_due(now) {
                self.fetch(scope, false);
            }
            self.follow_page(scope);
        }
    }

    /// Keys wait for the answer, since they are meant for a spec that it brings.
    pub(in crate::update) fn fetch_now(&mut self, scope: &Scope) {
        self.fetch(scope, true);
    }

    fn fetch(&mut self, scope: &Scope, awaited: bool) {
        let height = usize::from(self.state.size.height);
        let view = self.backlog(scope);
        view.refresh.asked();
        if view.window.is_none() {
            view.goal.get_or_insert(Goal::Current);
        }
        let (spec_id, place) = match &view.goal {
            Some(Goal::Current) => (None, None),
            Some(Goal::Spec(id)) => (Some(id.clone()), Some(view.cursor)),
            None => (view.selected().map(|row| row.spec.id.clone()), Some(view.cursor)),
        };
        let (scope, filter, goal) = (scope.clone(), view.filter.clone(), view.goal.clone());
        // A screen each way may be in view, and the rest is scrolled through before asking again.
        let reach = height + height / 2 + 1;
        let request =
            GetWindow { scope: scope.clone(), filter: filter.clone(), spec_id, place, reach };
        self.ask(&request, Purpose::Backlog(Asked::Window { scope, filter, goal, awaited }));
    }

    fn follow_page(&mut self, scope: &Scope) {
        let (now, view) = (self.state.now, self.backlog(scope));
        let Some(id) = view.selected().map(|row| row.spec.id.clone()) else {
            view.page.refresh.due = None;
            return;
        };
        let page = &mut view.page;
        if page.spec_id != id {
            (page.spec_id, page.scroll, page.notes) = (id.clone(), 0, Vec::new());
            page.refresh.hurry();
        }
        if page.refresh.begin(now) {
            let spec_id = Some(id);
            let [detail, notes] =
                [Asked::Detail, Asked::Notes].map(|asked| Purpose::Backlog(asked(scope.clone())));
            self.ask(&GetNotes { spec_id: spec_id.clone() }, notes);
            self.ask(&GetSpec { spec_id }, detail);
        }
    }

    pub(in crate::update) fn outdate_backlog(&mut self) {
        for view in self.state.backlog_views.values_mut() {
            (view.refresh, view.page.refresh) = Default::default();
        }
    }

    pub(in crate::update) fn backlog_pushed(&mut self, event: &Event) {
        for view in self.state.backlog_views.values_mut() {
            match event {
                Event::BacklogChanged => view.page.refresh.outdate(),
                Event::GraphChanged { .. } => {}
                _ => return,
            }
            view.refresh.outdate();
            self.state.dirty = true;
        }
    }

    pub(in crate::update) fn backlog_replied(
        &mut self,
        asked: Asked,
        reply: Reply,
    ) -> Result<(), Error> {
        let now = self.state.now;
        match asked {
            Asked::Window { scope, filter, goal, .. } => {
                let view = self.backlog(&scope);
                view.refresh.answered(now);
                match reply.and_then(read) {
                    _ if filter != view.filter => {}
                    Ok(window) => {
                        let reached = view.goal.take_if(|it| Some(&*it) == goal.as_ref()).is_some();
                        view.take(window, reached);
                    }
                    Err(error) => (view.window, view.error) = (None, Some(error.message)),
                }
            }
            // A spec that cannot be read has been deleted, and the next window will lack it.
            Asked::Detail(scope) => {
                let page = &mut self.backlog(&scope).page;
                page.refresh.answered(now);
                page.detail = reply.and_then(read).ok();
            }
            Asked::Notes(scope) => {
                let page = &mut self.backlog(&scope).page;
                if let Ok(Notes { spec_id, notes }) = reply.and_then(read)
                    && spec_id == page.spec_id
                {
                    page.notes = notes;
                }
            }
            Asked::Editing { outside: true } => {
                self.open_in_editor(forms::edit(&read(reply?)?, true))
            }
            Asked::Editing { outside: false } => self.open_form(forms::edit(&read(reply?)?, false)),
            Asked::Changed(said) => self.show_change(reply.map(|_| None)?, said),
            Asked::Created => {
                let spec: SpecRow = read(reply?)?;
                self.show_change(Some(spec.id.clone()), format!("Added {}.", title(&spec)));
            }
            Asked::Imported => self.imported(read(reply?)?),
            Asked::QueueMade => self.show_list(Scope::Queue(read::<QueueRow>(reply?)?.id)),
            Asked::QueueDeleted => reply.map(|_| self.show_list(Scope::All))?,
            Asked::Running => {
                self.state.templates = read::<Templates>(reply?)?.templates;
                if let Some(view) = self.state.focused_backlog()
                    && let Some(list) = view.list()
                {
                    self.open_form(self.state.run_queue_form(view, list));
                }
            }
            Asked::GraphMade(launch) => {
                let graph_id = read::<documents::Imported>(reply?)?.graph.id;
                self.ask(&RunGraph { graph_id, ..*launch }, Purpose::Backlog(Asked::Launched));
            }
            Asked::Launched => {
                let Controlled { graph_id, message, warnings, .. } = read(reply?)?;
                self.open_run(graph_id, message.into_iter().chain(warnings).collect());
            }
        }
        Ok(())
    }

    /// A person's own change is shown without the usual rest, with the cursor on any new spec.
    fn show_change(&mut self, new_spec: Option<String>, said: String) {
        if !said.is_empty() {
            self.state.announce(Role::Text, said);
        }
        let View::Backlog(scope) = self.state.focused_view().clone() else { return };
        let view = self.backlog(&scope);
        if let Some(id) = new_spec {
            (view.goal, view.filter) = (Some(Goal::Spec(id)), String::new());
        }
        view.page.refresh.hurry();
        self.fetch_now(&scope);
    }

    fn imported(&mut self, Imported { specs, notes }: Imported) {
        let count = |outcome| specs.iter().filter(|spec| spec.outcome == outcome).count();
        let said = format!(
            "Made {}; {} updated, {} unchanged.",
            counted(count(ImportOutcome::Created), "spec"),
            count(ImportOutcome::Updated),
            count(ImportOutcome::Unchanged),
        );
        self.show_change(specs.first().map(|first| first.spec.id.clone()), String::new());
        let lines: Vec<_> = [said].into_iter().chain(notes).collect();
        match lines.len() {
            ..=3 => self.state.notify(Role::Text, lines.join("\n")),
            _ => {
                let page = Page::Text { title: "Imported".into(), text: lines.join("\n") };
                self.state.dialogs.push(Dialog::Page { page, scroll: 0 });
            }
        }
    }
}
