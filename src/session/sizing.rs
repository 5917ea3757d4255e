//! Whose room decides a session's size: the last client to type, so that looking never resizes.

use std::time::Duration;

use crate::terminal::Size;

/// The least time between two sizes from devices, since a program redraws for each.
pub const DEVICE_PACE: Duration = Duration::from_millis(100);

pub fn clamped_for_device(cols: u16, rows: u16) -> Size {
    Size { cols: cols.clamp(20, 500), rows: rows.clamp(5, 200) }
}

/// Clients are named by their ids.
#[derive(Default)]
pub struct Sizing {
    /// The first one decides.
    viewports: Vec<(u64, Size)>,
    /// A size that a client has set outright, which wins for as long as it is held.
    held: Option<(u64, Size)>,
    /// A device's size was taken less than `DEVICE_PACE` ago.
    is_resting: bool,
    /// The latest that a device has asked for meanwhile.
    deferred: Option<(u64, Size)>,
    /// From before a device set the size. It is gone back to if no pane shows the session.
    former: Option<Size>,
}

impl Sizing {
    pub fn offer(&mut self, client: u64, size: Size) {
        match self.place_of(client) {
            Some(place) => self.viewports[place].1 = size,
            None => self.viewports.push((client, size)),
        }
    }

    pub fn withdraw(&mut self, client: u64) {
        self.viewports.retain(|(viewer, _)| *viewer != client);
    }

    pub fn hold(&mut self, client: u64, size: Size) {
        (self.held, self.deferred) = (Some((client, size)), None);
    }

    pub fn keep_former(&mut self, size: Size) {
        self.former.get_or_insert(size);
    }

    /// Gives `true` if a rest begins, after which `end_rest` must be called.
    pub fn hold_paced(&mut self, client: u64, size: Size) -> bool {
        self.deferred = Some((client, size));
        !self.is_resting && self.end_rest()
    }

    /// Gives `true` if a size was waiting, with which another rest begins.
    pub fn end_rest(&mut self) -> bool {
        self.is_resting = self.deferred.is_some();
        self.held = self.deferred.take().or(self.held);
        self.is_resting
    }

    /// Gives `true` if this client held the size.
    pub fn release(&mut self, client: u64) -> bool {
        self.deferred.take_if(|(asker, _)| *asker == client);
        self.held.take_if(|(holder, _)| *holder == client).is_some()
    }

    pub fn note_typing(&mut self, client: u64) {
        if let Some(place) = self.place_of(client) {
            self.viewports[..=place].rotate_right(1);
        }
    }

    pub fn wanted(&mut self) -> Option<Size> {
        let former = self.former.take_if(|_| self.held.or(self.deferred).is_none());
        self.held.as_ref().or(self.viewports.first()).map(|(_, size)| *size).or(former)
    }

    fn place_of(&self, client: u64) -> Option<usize> {
        self.viewports.iter().position(|(viewer, _)| *viewer == client)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_s_size_is_clamped() {
        assert_eq!(clamped_for_device(0, 4), Size { cols: 20, rows: 5 });
        assert_eq!(clamped_for_device(501, u16::MAX), Size { cols: 500, rows: 200 });
    }

    #[test]
    fn of_a_device_s_sizes_the_first_and_the_latest_are_taken() {
        let (mut sizing, size) = (Sizing::default(), |cols| Size { cols, rows: 24 });
        assert_eq!([40, 50, 60].map(|cols| sizing.hold_paced(1, size(cols))), [true, false, false]);
        assert_eq!(sizing.wanted(), Some(size(40)));
        assert!(sizing.end_rest());
        assert_eq!(sizing.wanted(), Some(size(60)));

        // One that waits goes with its device.
        assert!(!sizing.hold_paced(1, size(70)));
        assert!(sizing.release(1));
        assert!(!sizing.end_rest());
        assert_eq!(sizing.wanted(), None);
        assert!(sizing.hold_paced(1, size(80)));
    }
}
