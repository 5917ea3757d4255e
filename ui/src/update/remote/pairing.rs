//! Takes the QR code's dialog from switching Remote on to a paired device.

use canopy_protocol::input::{Key, KeyCode};
use canopy_protocol::remote::{CancelPairing, Pair, Pairing, Phase};

use super::Asked;
use crate::state::dialog::Dialog;
use crate::state::remote::Spot;
use crate::state::remote::pairing::{PairingDialog, Stage};
use crate::text::plain;
use crate::theme::Role;
use crate::update::dialog::cancels;
use crate::update::{Purpose, Step};

fn open_in(dialogs: &mut [Dialog]) -> Option<&mut PairingDialog> {
    dialogs.iter_mut().find_map(|it| if let Dialog::Pairing(open) = it { Some(open) } else { None })
}

impl Step<'_> {
    pub(super) fn open_pairing(&mut self, login: Option<String>) {
        let Some(remote) = self.state.remote() else { return };
        let (dialog, is_on) = (PairingDialog::new(login, remote), remote.enabled);
        self.state.dialogs.push(Dialog::Pairing(dialog));
        if !is_on {
            self.switch_remote(true, Asked::LinkForPairing);
        }
        self.advance_pairing();
    }

    pub(super) fn take_pairing(&mut self) -> Option<PairingDialog> {
        let at = self.state.dialogs.iter().position(|it| matches!(it, Dialog::Pairing(_)))?;
        let Dialog::Pairing(dialog) = self.state.dialogs.remove(at) else { return None };
        Some(dialog)
    }

    pub(super) fn advance_pairing(&mut self) {
        let state = &mut *self.state;
        let (Some(dialog), Some(remote)) = (open_in(&mut state.dialogs), &state.remote_view.status)
        else {
            return;
        };
        if let Some(device) = dialog.newcomer(remote) {
            let news = format!("Paired with {}.", plain(&device.label));
            state.remote_view.selected = Some(Spot::Device(device.id.clone()));
            state.announce(Role::Done, news);
            return drop(self.take_pairing());
        }
        match &mut dialog.stage {
            Stage::AwaitingLink if remote.link.phase == Phase::Online && state.connected => {
                dialog.stage = Stage::AwaitingCode;
                let request = Pair { login: dialog.login.clone() };
                self.ask(&request, Purpose::Remote(Asked::Code));
            }
            Stage::Showing { pairing, was_listed } => {
                if remote.pairing.as_ref().is_some_and(|listed| listed.code == pairing.code) {
                    *was_listed = true;
                } else if *was_listed && state.now < pairing.expires_at {
                    dialog.stage = Stage::Void;
                }
            }
            _ => {}
        }
    }

    pub(super) fn code_made(&mut self, pairing: Pairing) {
        // Nobody has seen it, so it is not left to be guessed.
        let Some(dialog) = open_in(&mut self.state.dialogs) else {
            return self.tell(&CancelPairing {});
        };
        dialog.stage = Stage::Showing { pairing, was_listed: false };
        self.advance_pairing();
    }

    /// The next status asks again for a code whose reply may be lost.
    pub(super) fn pairing_interrupted(&mut self) {
        let dialog = open_in(&mut self.state.dialogs);
        if let Some(dialog) = dialog.filter(|it| it.stage == Stage::AwaitingCode) {
            dialog.stage = Stage::AwaitingLink;
        }
    }

    pub(in crate::update) fn pairing_key(&mut self, key: Key) {
        let Some(dialog) = open_in(&mut self.state.dialogs) else { return };
        let is_spent = !matches!(dialog.stage, Stage::AwaitingLink | Stage::AwaitingCode);
        match (key.code, dialog.live(self.state.now).map(|pairing| pairing.link.clone())) {
            (code, link) if cancels(key) || code == KeyCode::Char('q') => {
                self.take_pairing();
                match link {
                    Some(_) if self.state.connected => self.tell(&CancelPairing {}),
                    Some(_) => self.state.notify(
                        Role::Attention,
                        "The daemon is away, so the code works until it expires.",
                    ),
                    None => {}
                }
            }
            (KeyCode::Char('y'), Some(link)) => self.copy(link, "Copied"),
            (KeyCode::Char('i'), Some(_)) => dialog.is_inverted ^= true,
            (KeyCode::Char('p'), None) if is_spent && self.state.connected => {
                let login = self.take_pairing().and_then(|old| old.login);
                self.open_pairing(login);
            }
            _ => {}
        }
    }
}
