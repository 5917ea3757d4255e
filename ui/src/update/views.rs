//! Hands each key, click, reply and event to the view that it is for.

use canopy_protocol::Event;
use canopy_protocol::layout::View;
use canopy_protocol::session::Kill;

use super::{Purpose, Step};
use crate::action::Action;
use crate::state::Target;
use crate::state::dialog::{Intent, Typed};
use crate::state::form::Answers;
use crate::state::launch::{self, Launch};

impl Step<'_> {
    pub(super) fn perform_in_view(&mut self, action: Action) {
        match (&self.state.focused_view().clone(), action) {
            (View::Graph(id), Action::InGraph(action)) => self.perform_in_graph(id, action),
            (View::Graph(id), Action::InReader(action)) => self.perform_in_reader(id, action),
            (View::Thread(id), Action::InThread(action)) => self.perform_in_thread(id, action),
            (View::Panel(id), Action::InPanel(action)) => self.perform_in_panel(id, action),
            (View::Backlog(id), Action::InBacklog(action)) => self.perform_in_backlog(id, action),
            (View::Background, Action::InBackground(action)) => self.perform_in_background(action),
            (View::Roster, Action::InRoster(action)) => self.perform_in_roster(action),
            (View::Metrics, Action::InMetrics(action)) => self.perform_in_metrics(action),
            (View::Missions, Action::InMissions(action)) => self.perform_in_missions(action),
            (View::Shelf, Action::InShelf(action)) => self.perform_in_shelf(action),
            (View::Rag, Action::InRag(action)) => self.perform_in_rag(action),
            (View::Browser, Action::InBrowser(action)) => self.perform_in_browser(action),
            (View::Browser, Action::InReplay(action)) => self.perform_in_replay(action),
            (View::Remote, Action::InRemote(action)) => self.perform_in_remote(action),
            (View::Inbox, Action::InInbox(action)) => self.perform_in_inbox(action),
            (View::Report(id), Action::InReport(action)) => self.perform_in_report(id, action),
            (View::Diff(id), Action::InDiff(action)) => self.perform_in_diff(id, action),
            (View::GraphEditor(id), Action::InGraphEditor(action)) => {
                self.perform_in_graph_editor(id, action)
            }
            _ => {}
        }
    }

    /// Negative `lines` go back.
    pub(super) fn scroll(&mut self, view: &View, lines: i64) {
        self.state.dirty = true;
        match view {
            View::Empty => self.move_on_start(lines),
            View::Terminal(id) => self.scroll_terminal(id, lines),
            View::Graph(id) => self.scroll_graph(id, lines),
            View::Thread(id) => self.scroll_thread(id, lines),
            View::Panel(id) => self.scroll_panel(id, lines),
            View::Backlog(id) => self.scroll_backlog(id, lines),
            View::Background => self.scroll_background(lines),
            View::Roster => self.scroll_roster(lines),
            View::Metrics => self.scroll_metrics(lines),
            View::Missions => self.scroll_missions(lines),
            View::Shelf => self.scroll_shelf(lines),
            View::Rag => self.scroll_rag(lines),
            View::Browser => self.scroll_browser(lines),
            View::Remote => self.scroll_remote(lines),
            View::Inbox => self.scroll_inbox(lines),
            View::Report(id) => self.scroll_report(id, lines),
            View::Diff(id) => self.scroll_diff(id, lines),
            View::GraphEditor(id) => self.scroll_graph_editor(id, lines),
        }
    }

    /// Tells whether there was something to undo within the focused view.
    pub(super) fn back_in_view(&mut self) -> bool {
        match &self.state.focused_view().clone() {
            View::Empty | View::Roster | View::Metrics | View::Panel(_) | View::Remote => false,
            View::Terminal(id) => {
                self.state.terminals.entry(id.clone()).or_default().return_to_live()
            }
            View::Graph(id) => self.back_in_graph(id),
            View::Thread(id) => self.back_in_thread(id),
            View::Background => self.back_in_background(),
            View::Backlog(id) => self.back_in_backlog(id),
            View::Missions => self.back_in_missions(),
            View::Shelf => self.back_in_shelf(),
            View::Rag => self.back_in_rag(),
            View::Browser => self.back_in_browser(),
            View::Inbox => self.back_in_inbox(),
            View::Report(id) => self.back_in_report(id),
            View::Diff(id) => self.back_in_diff(id),
            View::GraphEditor(id) => self.back_in_graph_editor(id),
        }
    }

    pub(super) fn line_typed(&mut self, text: &str, typed: Typed) {
        match &self.state.focused_view().clone() {
            View::Graph(id) => self.line_in_graph(id, text, typed),
            View::Backlog(id) => self.line_in_backlog(id, text, typed),
            View::Missions => self.line_in_missions(text, typed),
            View::Shelf => self.line_in_shelf(text, typed),
            View::Diff(id) => self.line_in_diff(id, text, typed),
            _ => {}
        }
    }

    pub(super) fn click_in_view(&mut self, target: Target, clicks: u8) {
        match target {
            Target::InGraph(spot) => self.click_in_graph(spot, clicks),
            Target::InThread(spot) => self.open_thread(spot.0),
            Target::InPanel(spot) => self.click_in_panel(spot),
            Target::InBacklog(spot) => self.click_in_backlog(spot, clicks),
            Target::InBackground(spot) => self.click_in_background(spot, clicks),
            Target::InRoster(spot) => self.click_in_roster(spot, clicks),
            Target::InMetrics(spot) => self.click_in_metrics(spot, clicks),
            Target::InMissions(spot) => self.click_in_missions(spot, clicks),
            Target::InShelf(spot) => self.click_in_shelf(spot, clicks),
            Target::InRag(spot) => self.click_in_rag(spot, clicks),
            Target::InRemote(spot) => self.click_in_remote(spot, clicks),
            Target::InInbox(spot) => self.click_in_inbox(spot, clicks),
            Target::InReport(spot) => self.click_in_report(spot, clicks),
            Target::InDiff(spot) => self.click_in_diff(spot, clicks),
            Target::InGraphEditor(spot) => self.click_in_graph_editor(spot, clicks),
            _ => {}
        }
    }

    /// A fault is shown in the form that was submitted.
    pub(super) fn carry_out(&mut self, intent: Intent, answers: &Answers) -> Result<(), String> {
        match intent {
            Intent::Launch(Launch::Session) => {
                self.spawn(self.state.spawn_request(answers), launch::side(answers))
            }
            Intent::Launch(Launch::Backlog) => {
                self.ask(&self.state.run_request(answers)?, Purpose::Run)
            }
            Intent::RunOffer { session } => self.resume(session),
            Intent::Kill { session } => self.tell(&Kill { id: session }),
            Intent::Dismiss { graph } => self.dismiss(graph),
            Intent::CancelPrompts { sessions } => {
                sessions.into_iter().for_each(|id| self.cancel_prompts(id))
            }
            Intent::CloseBrowserTab(tab) => self.close_browser_tab(tab),
            Intent::Graph(intent) => self.carry_out_in_graph(intent, answers)?,
            Intent::Thread(intent) => self.carry_out_in_thread(intent, answers),
            Intent::Backlog(intent) => self.carry_out_in_backlog(intent, answers)?,
            Intent::Background(intent) => self.carry_out_in_background(intent, answers)?,
            Intent::Roster(intent) => self.carry_out_in_roster(intent, answers)?,
            Intent::Shelf(intent) => self.carry_out_in_shelf(intent, answers)?,
            Intent::Rag(intent) => self.carry_out_in_rag(intent, answers)?,
            Intent::Remote(intent) => self.carry_out_in_remote(intent, answers)?,
            Intent::Inbox(intent) => self.carry_out_in_inbox(intent, answers),
            Intent::Diff(intent) => self.carry_out_in_diff(intent, answers)?,
            Intent::GraphEditor(intent) => self.carry_out_in_graph_editor(intent, answers)?,
        }
        Ok(())
    }

    pub(super) fn follow_views(&mut self, shown: &[View]) {
        let (mut graphs, mut backlogs, mut reports) = (Vec::new(), Vec::new(), Vec::new());
        let (mut diffs, mut editors) = (Vec::new(), Vec::new());
        for view in shown.iter().cloned() {
            match view {
                View::Graph(id) => graphs.push(id),
                View::Backlog(scope) => backlogs.push(scope),
                View::Report(id) => reports.push(id),
                View::Diff(subject) => diffs.push(subject),
                View::GraphEditor(id) => editors.push(id),
                _ => {}
            }
        }
        self.follow_asides();
        self.follow_graph(&graphs);
        self.follow_threads(shown);
        self.follow_panels(shown);
        self.follow_backlog(&backlogs);
        self.follow_background(shown.contains(&View::Background));
        self.follow_roster(shown.contains(&View::Roster));
        self.follow_metrics(shown.contains(&View::Metrics));
        self.follow_missions(shown.contains(&View::Missions));
        self.follow_shelf(shown.contains(&View::Shelf));
        self.follow_rag(shown.contains(&View::Rag));
        self.follow_inbox(shown.contains(&View::Inbox));
        self.follow_browser(shown.contains(&View::Browser));
        self.follow_remote();
        self.follow_report(&reports);
        self.follow_diff(&diffs);
        self.follow_graph_editor(&editors);
    }

    /// The graph view's watches outlast missed events, so it is not among these.
    pub(super) fn outdate_views(&mut self) {
        self.outdate_asides();
        self.outdate_threads();
        self.outdate_panels();
        self.outdate_backlog();
        self.outdate_background();
        self.outdate_roster();
        self.outdate_metrics();
        self.outdate_missions();
        self.outdate_shelf();
        self.outdate_rag();
        self.outdate_inbox();
        self.outdate_browser();
        self.outdate_remote();
        self.outdate_report();
        self.outdate_diff();
        self.outdate_graph_editor();
    }

    pub(super) fn push_to_views(&mut self, event: Event) {
        self.asides_pushed(&event);
        self.thread_pushed(&event);
        self.panel_pushed(&event);
        self.backlog_pushed(&event);
        self.background_pushed(&event);
        self.roster_pushed(&event);
        self.metrics_pushed(&event);
        self.missions_pushed(&event);
        self.shelf_pushed(&event);
        self.rag_pushed(&event);
        self.inbox_pushed(&event);
        self.browser_pushed(&event);
        self.remote_pushed(&event);
        self.report_pushed(&event);
        self.diff_pushed(&event);
        self.graph_editor_pushed(&event);
        self.graph_pushed(event);
    }
}
