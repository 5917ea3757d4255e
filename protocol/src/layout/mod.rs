//! Tabs of tiled panes. The daemon keeps the layout, and clients change it by typed edits.

mod tile;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::backlog::Scope;
use crate::review::Subject;
use crate::vista::Author;
pub use tile::{Side, Tile};

/// Deeper than any screen has room for, and well within what a JSON reader will nest.
const MAX_DEPTH: usize = 32;
const MAX_TABS: usize = 1000;
const LONGEST_NAME: usize = 64;

/// What a split's `share` is counted out of.
pub const WHOLE_SHARE: u16 = 1000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PaneId(pub u64);

/// What a pane shows. Each but the empty one is in one pane at most.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum View {
    #[default]
    Empty,
    /// A session, by its whole id.
    Terminal(String),
    /// A graph, by its whole id.
    Graph(String),
    /// A thread, by its whole id. With an empty one, a thread that has not begun.
    Thread(String),
    Panel(Author),
    Backlog(Scope),
    Roster,
    Metrics,
    Missions,
    /// The background agents.
    Background,
    Shelf,
    /// Document search.
    Rag,
    Browser,
    Remote,
    Inbox,
    /// Of a graph, by its whole id.
    Report(String),
    /// Of a graph, by its whole id.
    GraphEditor(String),
    Diff(Subject),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pane {
    pub id: PaneId,
    pub view: View,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tab {
    pub root: Tile,
    /// Without one, a tab is called after its front pane.
    pub name: Option<String>,
    /// The pane that fills the tab for now.
    pub zoomed: Option<PaneId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// Grows with each change, so that a client can tell which of two copies is newer.
    pub revision: u64,
    /// Never empty.
    pub tabs: Vec<Tab>,
    /// The pane that any client focused last, which is where a new one opens.
    pub focus: PaneId,
    newest_pane: PaneId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    /// Goes to the pane that shows the view. If none does, it fills the pane `from` (by default
    /// the one focused last) when that is empty, or else gets a new tab.
    Open {
        view: View,
        from: Option<PaneId>,
    },
    Split {
        pane: PaneId,
        side: Side,
        view: View,
    },
    /// Puts the view in place of the pane's own, unless another pane shows it.
    Show {
        pane: PaneId,
        view: View,
    },
    Close {
        pane: PaneId,
    },
    Focus {
        pane: PaneId,
    },
    /// A zoom also ends when another pane of its tab is opened, focused or closed.
    Zoom {
        pane: PaneId,
        on: bool,
    },
    /// Moves the border of the split whose second part starts with the pane `before`.
    Resize {
        before: PaneId,
        share: u16,
    },
    Swap {
        pane: PaneId,
        with: PaneId,
    },
    /// Names the pane's tab. An empty name takes the name away.
    RenameTab {
        pane: PaneId,
        name: String,
    },
}

impl Default for Edit {
    fn default() -> Self {
        Self::Open { view: View::Empty, from: None }
    }
}

operation! {
    /// Gives the tabs and their panes.
    "layout_get", Read, [Owner],
    GetLayout {}
    -> Layout, "layout"
}

operation! {
    /// Changes the layout for every client. The reply's `focus` is the pane that the edit led to.
    "layout_edit", Low, [Owner],
    EditLayout { edit: Edit }
    -> Layout, "layout"
}

impl Tab {
    fn of(pane: Pane) -> Self {
        Self { root: Tile::Pane(pane), name: None, zoomed: None }
    }
}

impl Default for Layout {
    fn default() -> Self {
        let tabs = vec![Tab::of(Pane::default())];
        Self { revision: 0, tabs, focus: PaneId::default(), newest_pane: PaneId::default() }
    }
}

impl Layout {
    pub fn panes(&self) -> impl Iterator<Item = &Pane> {
        self.tabs.iter().flat_map(|tab| tab.root.panes())
    }

    pub fn pane(&self, id: PaneId) -> Option<&Pane> {
        self.panes().find(|pane| pane.id == id)
    }

    pub fn tab_of(&self, id: PaneId) -> Option<usize> {
        self.tabs.iter().position(|tab| tab.root.holds(id))
    }

    /// A refused edit changes nothing.
    pub fn apply(&mut self, edit: Edit) -> Result<(), Error> {
        match edit {
            Edit::Open { view, .. } | Edit::Split { view, .. } | Edit::Show { view, .. }
                if let Some(pane) = self.showing(&view) =>
            {
                self.focus = pane;
            }
            Edit::Open { view, from } => self.open(view, from.unwrap_or(self.focus))?,
            Edit::Split { pane, side, view } => self.split(pane, side, view)?,
            Edit::Show { pane, view } => {
                *self.leaf(pane).ok_or_else(gone)?.0 = Tile::Pane(Pane { id: pane, view });
                self.focus = pane;
            }
            Edit::Close { pane } => self.close(self.pane(pane).ok_or_else(gone)?.id),
            Edit::Focus { pane } => self.focus = self.pane(pane).ok_or_else(gone)?.id,
            Edit::Zoom { pane, on } => {
                self.tab_mut(pane)?.zoomed = on.then_some(pane);
                self.focus = pane;
            }
            Edit::Resize { before, share } => self.resize(before, share)?,
            Edit::Swap { pane, with } => self.swap(pane, with)?,
            Edit::RenameTab { pane, name } => self.tab_mut(pane)?.name = checked_name(&name)?,
        }
        let focus = self.focus;
        if let Ok(tab) = self.tab_mut(focus) {
            tab.zoomed.take_if(|zoomed| *zoomed != focus);
        }
        self.revision += 1;
        Ok(())
    }

    /// Closes the panes whose views fail the test, and tells whether there were any.
    pub fn retain(&mut self, keep: impl Fn(&View) -> bool) -> bool {
        let dropped: Vec<_> =
            self.panes().filter(|pane| !keep(&pane.view)).map(|pane| pane.id).collect();
        for &pane in &dropped {
            self.close(pane);
            self.revision += 1;
        }
        !dropped.is_empty()
    }

    /// The other panes, nearest first: those of the pane's own tab, then those of other tabs.
    pub fn neighbours(&self, id: PaneId) -> Vec<PaneId> {
        let home = self.tab_of(id);
        let at = self.panes().position(|pane| pane.id == id).unwrap_or_default();
        let tabs = self.tabs.iter().enumerate();
        let panes =
            tabs.flat_map(|(index, tab)| tab.root.panes().map(move |pane| (index, pane.id)));
        let mut others: Vec<_> = panes.enumerate().filter(|(_, (_, pane))| *pane != id).collect();
        others.sort_by_key(|&(place, (tab, _))| (Some(tab) != home, place.abs_diff(at)));
        others.into_iter().map(|(_, (_, pane))| pane).collect()
    }

    /// Gives the view a pane next to that of `anchor`, if that has one. Focus and zoom stay as they
    /// are. A pane that has been narrowed more than shortened is split the other way.
    pub fn put_beside(&mut self, view: View, anchor: &View) -> bool {
        let (focus, Some(pane)) = (self.focus, self.showing(anchor)) else { return false };
        let sides = self.tabs.iter().flat_map(|tab| tab.root.sides_above(pane));
        let narrowing: i32 = sides.map(|side| if side == Side::Right { 1 } else { -1 }).sum();
        let side = if narrowing > 0 { Side::Below } else { Side::Right };
        let is_put = self.split(pane, side, view).is_ok();
        (self.focus, self.revision) = (focus, self.revision + u64::from(is_put));
        is_put
    }

    pub fn showing(&self, view: &View) -> Option<PaneId> {
        self.panes().find(|pane| pane.view == *view && *view != View::Empty).map(|pane| pane.id)
    }

    fn leaf(&mut self, id: PaneId) -> Option<(&mut Tile, usize)> {
        self.tabs.iter_mut().find_map(|tab| tab.root.leaf(id))
    }

    fn tab_mut(&mut self, pane: PaneId) -> Result<&mut Tab, Error> {
        self.tabs.iter_mut().find(|tab| tab.root.holds(pane)).ok_or_else(gone)
    }

    fn resize(&mut self, before: PaneId, share: u16) -> Result<(), Error> {
        if !(1..WHOLE_SHARE).contains(&share) {
            return Err(Error::bad_request(format!("give a share from 1 to {}", WHOLE_SHARE - 1)));
        }
        *self.tab_mut(before)?.root.share_before(before).ok_or_else(gone)? = share;
        Ok(())
    }

    fn swap(&mut self, one: PaneId, other: PaneId) -> Result<(), Error> {
        let pane = |id| self.pane(id).cloned().ok_or_else(gone);
        let (first, second) = (pane(one)?, pane(other)?);
        // An id that no pane has keeps the first place while the second is filled.
        let spare = Pane { id: PaneId(self.newest_pane.0 + 1), view: View::Empty };
        for (place, pane) in [(one, spare.clone()), (other, first), (spare.id, second)] {
            if let Some((tile, _)) = self.leaf(place) {
                *tile = Tile::Pane(pane);
            }
        }
        self.tab_mut(one)?.zoomed = None;
        self.tab_mut(other)?.zoomed = None;
        Ok(())
    }

    fn open(&mut self, view: View, from: PaneId) -> Result<(), Error> {
        if let Some((Tile::Pane(pane @ Pane { view: View::Empty, .. }), _)) = self.leaf(from) {
            pane.view = view;
            self.focus = from;
        } else if self.tabs.len() < MAX_TABS {
            self.add_tab(view);
        } else {
            return Err(Error::too_large(format!("{MAX_TABS} tabs are open; close one first")));
        }
        Ok(())
    }

    fn add_tab(&mut self, view: View) {
        self.newest_pane.0 += 1;
        self.focus = self.newest_pane;
        self.tabs.push(Tab::of(Pane { id: self.focus, view }));
    }

    fn split(&mut self, pane: PaneId, side: Side, view: View) -> Result<(), Error> {
        let id = PaneId(self.newest_pane.0 + 1);
        let (tile, depth) = self.leaf(pane).ok_or_else(gone)?;
        if depth >= MAX_DEPTH {
            return Err(Error::too_large("this pane is split too often; open a new tab instead"));
        }
        let (first, second) = (tile.clone().into(), Tile::Pane(Pane { id, view }).into());
        *tile = Tile::Split { side, share: WHOLE_SHARE / 2, first, second };
        (self.newest_pane, self.focus) = (id, id);
        Ok(())
    }

    fn close(&mut self, pane: PaneId) {
        let heir = self.neighbours(pane).first().copied();
        let tabs = std::mem::take(&mut self.tabs).into_iter();
        self.tabs = tabs
            .filter_map(|tab| {
                let zoomed = tab.zoomed.filter(|_| !tab.root.holds(pane));
                Some(Tab { root: tab.root.without(pane)?, zoomed, ..tab })
            })
            .collect();
        match heir {
            None => self.add_tab(View::Empty),
            Some(heir) if self.focus == pane => self.focus = heir,
            Some(_) => {}
        }
    }
}

fn checked_name(name: &str) -> Result<Option<String>, Error> {
    let name = name.trim();
    if name.chars().count() > LONGEST_NAME || name.contains(char::is_control) {
        return Err(Error::bad_request(format!(
            "a tab's name is one line of up to {LONGEST_NAME} characters; choose another"
        )));
    }
    Ok(Some(name.to_owned()).filter(|name| !name.is_empty()))
}

fn gone() -> Error {
    Error::not_found("that pane has been closed; pick another")
}

#[cfg(test)]
mod tests;
