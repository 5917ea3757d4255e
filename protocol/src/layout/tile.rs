//! The tree of splits in one tab.

use serde::{Deserialize, Serialize};

use super::{Pane, PaneId};

words! {
    /// Where the second part of a split lies.
    Side { Right = "right", Below = "below" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tile {
    Pane(Pane),
    /// The first part takes `share` of the room.
    Split {
        side: Side,
        share: u16,
        first: Box<Tile>,
        second: Box<Tile>,
    },
}

impl Tile {
    /// From left to right and top to bottom.
    pub fn panes(&self) -> impl Iterator<Item = &Pane> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            loop {
                match waiting.pop()? {
                    Self::Pane(pane) => return Some(pane),
                    Self::Split { first, second, .. } => waiting.extend([&**second, &**first]),
                }
            }
        })
    }

    pub fn holds(&self, id: PaneId) -> bool {
        self.panes().any(|pane| pane.id == id)
    }

    /// The pane's own tile, and how many splits lie above it.
    pub(super) fn leaf(&mut self, id: PaneId) -> Option<(&mut Self, usize)> {
        match self {
            Self::Pane(pane) => (pane.id == id).then_some((self, 0)),
            Self::Split { first, second, .. } => {
                first.leaf(id).or_else(|| second.leaf(id)).map(|(tile, depth)| (tile, depth + 1))
            }
        }
    }

    /// Of the splits that hold the pane.
    pub(super) fn sides_above(&self, id: PaneId) -> Vec<Side> {
        match self {
            Self::Split { side, first, second, .. } if self.holds(id) => {
                [vec![*side], first.sides_above(id), second.sides_above(id)].concat()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn share_before(&mut self, id: PaneId) -> Option<&mut u16> {
        let Self::Split { share, first, second, .. } = self else { return None };
        if second.panes().next()?.id == id {
            return Some(share);
        }
        first.share_before(id).or_else(|| second.share_before(id))
    }

    pub(super) fn without(self, id: PaneId) -> Option<Self> {
        match self {
            Self::Pane(pane) => (pane.id != id).then_some(Self::Pane(pane)),
            Self::Split { side, share, first, second } => {
                match (first.without(id), second.without(id)) {
                    (Some(first), Some(second)) => Some(Self::Split {
                        side,
                        share,
                        first: first.into(),
                        second: second.into(),
                    }),
                    (first, second) => first.or(second),
                }
            }
        }
    }
}
