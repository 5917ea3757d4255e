//! Keeps the terminal's graphics in step with the picture on screen, a few bands at a time.

use std::sync::Arc;

use canopy_protocol::screen::ansi::move_to;
use ratatui::layout::{Rect, Size};

use crate::picture::{Inlay, Protocol, kitty};

/// Past this, the remaining bands wait until keys have had their turn.
const BYTES_PER_TURN: usize = 16 << 10;

#[derive(Debug, Default, Clone)]
struct Band {
    shown: Option<Arc<str>>,
    /// Of kitty's image, which is deleted once the next one covers it.
    id: Option<u32>,
}

#[derive(Debug, Default)]
pub struct Layer {
    inlay: Option<Inlay>,
    bands: Vec<Band>,
    /// Bands take turns, so that a busy top cannot starve the bottom.
    next: usize,
    last_id: u32,
}

impl Layer {
    pub fn area(&self) -> Option<Rect> {
        self.inlay.as_ref().map(|inlay| inlay.area)
    }

    /// Only kitty's images need removing. Sixels go when their cells are written.
    pub fn holds_images(&self) -> bool {
        self.bands.iter().any(|band| band.id.is_some())
    }

    /// Tells whether the old picture is gone from its place.
    pub fn replace(&mut self, inlay: Option<Inlay>, out: &mut String) -> bool {
        let place = |inlay: &Option<Inlay>| inlay.as_ref().map(|it| (it.area, it.graphics.format));
        let has_moved = place(&self.inlay) != place(&inlay);
        if has_moved {
            out.push_str(if self.holds_images() { kitty::CLEAR } else { "" });
            let count = inlay.as_ref().map_or(0, |inlay| inlay.graphics.bands.len());
            self.bands = vec![Band::default(); count];
        }
        self.inlay = inlay;
        has_moved
    }

    /// The picture's cells on this row of the screen were written.
    pub fn lose_row(&mut self, y: u16) {
        if let Some(Inlay { area, graphics }) = &self.inlay {
            self.bands[usize::from((y - area.y) / graphics.band_rows)].shown = None;
        }
    }

    fn outdated(&self) -> Option<(usize, Inlay)> {
        let (inlay, count) = (self.inlay.as_ref()?, self.bands.len());
        let mut in_turn = (0..count).map(|step| (self.next + step) % count);
        let differs = |at: &usize| self.bands[*at].shown.as_ref() != inlay.graphics.bands.get(*at);
        Some((in_turn.find(differs)?, inlay.clone()))
    }

    pub fn has_more(&self) -> bool {
        self.outdated().is_some()
    }

    pub fn paint(&mut self, out: &mut String) {
        let enough = out.len() + BYTES_PER_TURN;
        while out.len() < enough
            && let Some((at, Inlay { area, graphics })) = self.outdated()
        {
            let (band, encoded) = (&mut self.bands[at], &graphics.bands[at]);
            let y = area.y + at as u16 * graphics.band_rows;
            move_to(out, area.x, y);
            match graphics.format.protocol {
                Protocol::Sixel { .. } => out.push_str(encoded),
                Protocol::Kitty => {
                    self.last_id = self.last_id.wrapping_add(1).max(1);
                    let size = Size::new(area.width, graphics.band_rows.min(area.bottom() - y));
                    kitty::show(out, self.last_id, size, encoded);
                    band.id.replace(self.last_id).into_iter().for_each(|id| kitty::delete(out, id));
                }
            }
            (band.shown, self.next) = (Some(encoded.clone()), at + 1);
        }
        // An equal band of a newer picture then compares by its address, and not byte by byte.
        let wanted = self.inlay.iter().flat_map(|inlay| &inlay.graphics.bands);
        for (band, wanted) in self.bands.iter_mut().zip(wanted) {
            band.shown.iter_mut().filter(|it| *it == wanted).for_each(|it| *it = wanted.clone());
        }
    }
}
