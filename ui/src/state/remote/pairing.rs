//! The dialog with the QR code.

use canopy_protocol::remote::{Device, Pairing, Remote};
use jiff::Timestamp;

#[derive(Debug)]
pub struct PairingDialog {
    /// The guest whose browser it is for.
    pub login: Option<String>,
    pub stage: Stage,
    /// Without colours: the terminal's background is not what it was taken for.
    pub is_inverted: bool,
    /// Pairing a browser again renews its time.
    earlier: Vec<(String, Timestamp)>,
}

#[derive(Debug, PartialEq)]
pub enum Stage {
    /// No code is made until a browser could use it.
    AwaitingLink,
    AwaitingCode,
    Showing {
        pairing: Pairing,
        /// The daemon's status has had this code, so its absence there now means something.
        was_listed: bool,
    },
    /// It was replaced, or was burned by wrong guesses.
    Void,
}

impl PairingDialog {
    pub fn new(login: Option<String>, remote: &Remote) -> Self {
        let earlier = remote.devices.iter().map(|it| (it.id.clone(), it.paired_at)).collect();
        Self { login, stage: Stage::AwaitingLink, is_inverted: false, earlier }
    }

    pub fn newcomer<'a>(&self, remote: &'a Remote) -> Option<&'a Device> {
        let is_new = |it: &&Device| !self.earlier.contains(&(it.id.clone(), it.paired_at));
        remote.devices.iter().filter(|device| device.login == self.login).find(is_new)
    }

    /// The code, while it can be used.
    pub fn live(&self, now: Timestamp) -> Option<&Pairing> {
        let Stage::Showing { pairing, .. } = &self.stage else { return None };
        (now < pairing.expires_at).then_some(pairing)
    }
}
