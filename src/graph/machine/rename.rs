//! A stopped machine follows a node to its new name.

use super::Machine;

impl Machine {
    pub fn rename(&mut self, old: &str, new: &str) {
        let marks = self.trail.iter_mut().map(|mark| &mut mark.node);
        let places = self.finished.iter_mut().chain(&mut self.setback).map(|it| &mut it.node);
        let talks = self.conversations.iter_mut().map(|it| &mut it.node);
        let names = marks.chain(places).chain(talks).chain(&mut self.after_recheck);
        let names = names.chain(self.landing.iter_mut().flat_map(|it| &mut it.checks));
        names.chain([&mut self.node]).filter(|name| *name == old).for_each(|it| *it = new.into());
        let (visits, seat) = (self.visits.remove(old), self.first_seats.remove(old));
        self.visits.extend(visits.map(|visits| (new.into(), visits)));
        self.first_seats.extend(seat.map(|seat| (new.into(), seat)));
    }
}
