//! The latest frame, and the picture that was made of it or of the one before.

use std::sync::Arc;

use crate::picture::{Order, Picture};

#[derive(Debug, Clone, PartialEq)]
pub enum Shot {
    /// Of a tab.
    Live(String),
    /// Of a recording and a step's number.
    Recorded(String, u64),
}

#[derive(Debug)]
pub struct Still {
    pub shot: Shot,
    /// Or why there is none.
    pub jpeg: Result<Arc<[u8]>, String>,
}

#[derive(Debug, Default)]
pub struct Film {
    /// A newer one replaces it, developed or not.
    pub still: Option<Still>,
    /// Of the live page, in the pixels that its input counts in.
    pub viewport: (u32, u32),
    pub is_fetching: bool,
    /// What was ordered last.
    pub order: Option<(Shot, Order)>,
    pub is_developing: bool,
    pub picture: Option<(Shot, Result<Picture, String>)>,
}

impl Shot {
    /// Within a recording a frame stands until the next is ready, so that stepping does not flash.
    pub fn stands_for(&self, wanted: &Self) -> bool {
        match (self, wanted) {
            (Self::Recorded(id, _), Self::Recorded(wanted, _)) => id == wanted,
            _ => self == wanted,
        }
    }
}

impl Film {
    /// Or says why it cannot.
    pub fn shows(&self, wanted: &Shot) -> bool {
        self.picture.as_ref().is_some_and(|(shot, _)| shot == wanted)
            || self.still.as_ref().is_some_and(|still| still.shot == *wanted && still.jpeg.is_err())
    }

    /// Lets go of all that is not of use for this shot.
    pub fn keep_for(&mut self, wanted: Option<&Shot>) {
        let is_stale = |shot: &Shot| wanted.is_none_or(|wanted| !shot.stands_for(wanted));
        self.still.take_if(|still| wanted != Some(&still.shot));
        self.order.take_if(|(shot, _)| is_stale(shot));
        self.picture.take_if(|(shot, _)| is_stale(shot));
    }
}
