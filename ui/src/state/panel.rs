//! What this client holds of the agents' panels, and how it answers their calls.

use std::collections::BTreeMap;

use canopy_protocol::layout::View;
use canopy_protocol::vista::{
    Author, Cell, MAX_TABS, PanelTab, TabContent, TabKind, VistaCall, VistaError, VistaTool,
    no_such_tab, too_many_tabs,
};
use serde_json::{Value, json};

use super::State;
use super::laid::Laid;
use crate::action::panel::PanelAction;

#[derive(Debug, Default)]
pub struct Panels {
    pub views: BTreeMap<Author, PanelView>,
    /// The daemon has been asked for them since this client last missed anything.
    pub is_watched: bool,
}

#[derive(Debug, Default)]
pub struct PanelView {
    pub tabs: Vec<Page>,
    /// A place in `tabs`.
    pub front: usize,
}

#[derive(Debug)]
pub struct Page {
    pub tab: PanelTab,
    /// Or why it could not be had. An outdated one shows until the next comes.
    pub content: Option<Result<TabContent, String>>,
    pub is_asked: bool,
    pub laid: Laid,
    pub top: usize,
    /// How many columns of a diff are scrolled off to the left.
    pub shift: usize,
}

/// What a click can hit: a tab, by its place.
#[derive(Debug, Clone, PartialEq)]
pub struct Spot(pub usize);

impl Page {
    fn new(tab: PanelTab) -> Self {
        Self { tab, content: None, is_asked: false, laid: Laid::default(), top: 0, shift: 0 }
    }

    /// As it was written. A table's cells are parted by tabs, which a spreadsheet takes.
    pub fn source(&self) -> Option<String> {
        Some(match self.content.as_ref()?.as_ref().ok()? {
            TabContent::Markdown(text) | TabContent::Diff(text) => text.clone(),
            TabContent::Table(rows) => {
                let row = |cells: &Vec<Cell>| {
                    let cells = cells.iter().map(|cell| cell.0.replace(['\t', '\r', '\n'], " "));
                    cells.collect::<Vec<_>>().join("\t")
                };
                rows.iter().map(row).collect::<Vec<_>>().join("\n")
            }
        })
    }
}

impl PanelView {
    pub fn page(&self) -> Option<&Page> {
        self.tabs.get(self.front)
    }

    /// A new tab comes to the front, unless the person `is_reading` another.
    pub fn put(&mut self, tabs: Vec<PanelTab>, is_reading: bool) {
        let mut front = self.page().map(|page| page.tab.tab_id.clone());
        let mut known = std::mem::take(&mut self.tabs);
        for tab in tabs {
            let page = match known.iter().position(|page| page.tab.tab_id == tab.tab_id) {
                Some(at) => {
                    let old = known.swap_remove(at);
                    Page { is_asked: old.is_asked && old.tab == tab, tab, ..old }
                }
                None => {
                    front = front.filter(|_| is_reading).or_else(|| Some(tab.tab_id.clone()));
                    Page::new(tab)
                }
            };
            self.tabs.push(page);
        }
        let place = self.tabs.iter().position(|page| Some(&page.tab.tab_id) == front.as_ref());
        self.front = place.unwrap_or(self.front.min(self.tabs.len().saturating_sub(1)));
    }
}

impl Panels {
    /// The value that the call succeeds with. The daemon then makes the change, for every client.
    pub fn answer(&self, call: &VistaCall) -> Result<Value, (VistaError, String)> {
        let pages = self.views.get(&call.author).map_or(&[][..], |view| &view.tabs);
        let Ok(tool) = call.tool_name.parse() else {
            return Err((VistaError::UnknownTool, "this TUI is older than the daemon".into()));
        };
        match (tool, &call.tab_id) {
            (VistaTool::List, _) => {
                Ok(json!({"tabs": pages.iter().map(|page| &page.tab).collect::<Vec<_>>()}))
            }
            (_, None) => Err((VistaError::InvalidArgs, "the call names no tab".into())),
            (VistaTool::Open, _) if pages.len() >= MAX_TABS => {
                Err((VistaError::TabRefused, too_many_tabs()))
            }
            (VistaTool::Open, Some(id)) => Ok(json!({"tabId": id})),
            (_, Some(id)) if pages.iter().all(|page| page.tab.tab_id != *id) => {
                Err((VistaError::UnknownTab, no_such_tab(id)))
            }
            (VistaTool::Update, _) => Ok(json!({"updated": true})),
            (VistaTool::Close, _) => Ok(json!({"closed": true})),
        }
    }
}

impl State {
    pub fn author_name(&self, author: &Author) -> Option<&str> {
        match author {
            Author::Session(id) => self.session(id).map(|session| &*session.name),
            Author::Thread(id) => self.threads.get(id).map(|thread| &*thread.title),
        }
    }

    /// The view has the focus, and the daemon is there.
    pub(super) fn panel_refusal(&self, action: PanelAction) -> Option<&'static str> {
        use PanelAction::*;
        let View::Panel(author) = self.focused_view() else { return Some("Go to a panel first.") };
        let view = self.panels.views.get(author);
        let Some((view, page)) = view.and_then(|view| Some((view, view.page()?))) else {
            return Some("The panel has not been read yet.");
        };
        match action {
            Next | Previous => (view.tabs.len() < 2).then_some("This is the panel's only tab."),
            Left | Right => {
                (page.tab.kind != TabKind::Diff).then_some("Only a diff scrolls sideways.")
            }
            Copy => (!matches!(page.content, Some(Ok(_)))).then_some("The tab has not been read."),
            Top | Bottom | CloseTab | Author => None,
        }
    }
}
