//! Keys, clicks and replies in an agent's panel, and acknowledging the agents' calls.

use canopy_protocol::layout::View;
use canopy_protocol::vista::{
    AckVista, Author, ClosePanelTab, FilledTab, GetPanelTab, Panel, Panels, VistaCall, WatchPanels,
};
use canopy_protocol::{Error, Event};

use super::daemon::read;
use super::perform::moved;
use super::{Purpose, Reply, Step};
use crate::action::panel::PanelAction;
use crate::state::laid::Laid;
use crate::state::panel::{Page, Spot};
use crate::text::plain_lines;

const SIDEWAYS_STEP: usize = 8;

#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    Panels,
    Tab(Author, String),
    Ack,
}

impl Step<'_> {
    fn front_page(&mut self, author: &Author) -> Option<&mut Page> {
        let view = self.state.panels.views.get_mut(author)?;
        view.tabs.get_mut(view.front)
    }

    pub(super) fn perform_in_panel(&mut self, author: &Author, action: PanelAction) {
        let Some(view) = self.state.panels.views.get_mut(author) else { return };
        let count = view.tabs.len();
        let Some(page) = view.tabs.get_mut(view.front) else { return };
        match action {
            PanelAction::Next => view.front = (view.front + 1) % count,
            PanelAction::Previous => view.front = (view.front + count - 1) % count,
            PanelAction::Top => page.top = 0,
            PanelAction::Bottom => page.top = usize::MAX,
            PanelAction::Left => {
                (page.shift, page.laid) =
                    (page.shift.saturating_sub(SIDEWAYS_STEP), Laid::default())
            }
            PanelAction::Right => {
                let source = page.source().unwrap_or_default();
                let longest = source.lines().map(str::len).max().unwrap_or_default();
                (page.shift, page.laid) =
                    (longest.min(page.shift + SIDEWAYS_STEP), Laid::default());
            }
            PanelAction::Copy => {
                let text = page.source().unwrap_or_default();
                self.copy_whole(&text);
            }
            PanelAction::CloseTab => {
                let tab_id = page.tab.tab_id.clone();
                self.tell(&ClosePanelTab { author: author.clone(), tab_id });
            }
            PanelAction::Author => self.open(author.view()),
        }
    }

    /// An agent's text, which may come to be pasted into a terminal.
    pub(super) fn copy_whole(&mut self, text: &str) {
        let text = plain_lines(text);
        self.state.last_selection = Some(text.clone());
        self.copy(text, "Copied");
    }

    /// By key or wheel. Negative `lines` go up.
    pub(super) fn scroll_panel(&mut self, author: &Author, lines: i64) {
        let last = self.state.extent(&View::Panel(author.clone())).overflow;
        if let Some(page) = self.front_page(author) {
            page.top = moved(page.top, lines, last + 1);
        }
    }

    /// The pane has the focus by now.
    pub(super) fn click_in_panel(&mut self, Spot(tab): Spot) {
        let View::Panel(author) = self.state.focused_view().clone() else { return };
        if let Some(view) = self.state.panels.views.get_mut(&author) {
            view.front = moved(tab, 0, view.tabs.len());
        }
    }

    /// Only a tab that is on screen is fetched.
    pub(super) fn follow_panels(&mut self, shown: &[View]) {
        if !std::mem::replace(&mut self.state.panels.is_watched, true) {
            self.ask(&WatchPanels {}, Purpose::Panel(Asked::Panels));
        }
        for view in shown {
            if let View::Panel(author) = view
                && let Some(page) = self.front_page(author)
                && !std::mem::replace(&mut page.is_asked, true)
            {
                let (author, tab_id) = (author.clone(), page.tab.tab_id.clone());
                let asked = Asked::Tab(author.clone(), tab_id.clone());
                self.ask(&GetPanelTab { author, tab_id }, Purpose::Panel(asked));
            }
        }
    }

    /// Events were missed, or the daemon went away and will answer nothing that was asked.
    pub(super) fn outdate_panels(&mut self) {
        self.state.panels.is_watched = false;
        let pages = self.state.panels.views.values_mut().flat_map(|view| &mut view.tabs);
        pages.for_each(|page| page.is_asked = false);
    }

    pub(super) fn panel_pushed(&mut self, event: &Event) {
        match event {
            Event::PanelChanged { item } => self.put_panel(item.clone()),
            Event::VistaCalled(call) => self.acknowledge(call),
            _ => {}
        }
    }

    fn put_panel(&mut self, Panel { author, tabs }: Panel) {
        let is_reading = *self.state.focused_view() == View::Panel(author.clone());
        let views = &mut self.state.panels.views;
        views.entry(author).or_default().put(tabs, is_reading);
        views.retain(|_, view| !view.tabs.is_empty());
        self.state.dirty = true;
    }

    fn acknowledge(&mut self, call: &VistaCall) {
        let answer = self.state.panels.answer(call);
        let (error, detail) = answer.clone().err().unzip();
        let ack = AckVista {
            turn_id: call.turn_id.clone(),
            tool_call_id: call.tool_call_id.clone(),
            tool_name: call.tool_name.clone(),
            ok: answer.is_ok(),
            value: answer.ok().and_then(|value| value.as_object().cloned()),
            error,
            detail,
            thread_id: None,
        };
        self.ask(&ack, Purpose::Panel(Asked::Ack));
    }

    pub(super) fn panel_replied(&mut self, asked: Asked, reply: Reply) -> Result<(), Error> {
        match asked {
            // Another client may have been first.
            Asked::Ack => {}
            // An older daemon has none.
            Asked::Panels => {
                let Panels { items } = reply.and_then(read).unwrap_or_default();
                self.state
                    .panels
                    .views
                    .retain(|known, _| items.iter().any(|it| it.author == *known));
                items.into_iter().for_each(|panel| self.put_panel(panel));
            }
            Asked::Tab(author, id) => {
                let view = self.state.panels.views.get_mut(&author);
                let mut pages = view.into_iter().flat_map(|view| &mut view.tabs);
                if let Some(page) = pages.find(|page| page.tab.tab_id == id) {
                    let filled = reply.and_then(read::<FilledTab>);
                    page.content = Some(filled.map(|it| it.content).map_err(|it| it.message));
                    page.laid = Laid::default();
                }
            }
        }
        Ok(())
    }
}
