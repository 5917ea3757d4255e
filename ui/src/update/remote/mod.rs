//! Keys, clicks and replies in the Remote view.

mod pairing;

use canopy_protocol::input::{Key, KeyCode};
use canopy_protocol::remote::{
    Disconnect, GetRemote, InviteGuest, Link, LogIn, LogOut, Remote, Revoke, Trust, Uninvite,
    Untrust,
};
use canopy_protocol::settings::SetSetting;
use canopy_protocol::{Error, Event};

use super::daemon::read;
use super::dialog::cancels;
use super::perform::moved;
use super::{Effect, Purpose, Reply, Step};
use crate::action::Action;
use crate::action::remote::RemoteAction;
use crate::keymap::Context;
use crate::state::dialog::Dialog;
use crate::state::form::Answers;
use crate::state::remote::{Intent, Row, Spot, forms};
use crate::theme::Role;

/// What a request was sent for.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    Status,
    /// What follows from it is pushed.
    Change,
    /// A change without which there is no pairing.
    LinkForPairing,
    Code,
    Trusted,
    Invited,
}

impl Step<'_> {
    pub(super) fn perform_in_remote(&mut self, action: RemoteAction) {
        use RemoteAction::*;
        let Some(remote) = self.state.remote() else { return };
        let (row, grant) = (self.state.remote_selection(), self.state.selected_grant());
        let login = row.and_then(Row::login).unwrap_or_default();
        let change = Purpose::Remote(Asked::Change);
        match (action, row) {
            (Switch, _) => self.switch_remote(!remote.enabled, Asked::Change),
            (Pair, _) => self.open_pairing(None),
            (PairGuest, _) => self.open_pairing(Some(login.into())),
            (SignIn, _) => self.ask(&LogIn {}, change),
            (SignOut, _) if remote.link.login.is_none() => self.ask(&LogOut {}, change),
            (SignOut, _) => self.confirm_first(forms::sign_out()),
            (Trust, _) => {
                let untrusted = if grant.is_none() { login } else { "" };
                self.open_form(forms::trust(&self.state.sessions, untrusted, None))
            }
            (Edit, _) => self.open_form(forms::trust(&self.state.sessions, login, grant)),
            (Invite, _) => self.open_form(forms::invite(login)),
            (Copy, _) => {
                let code = remote.link.sign_in.as_ref().map(|it| &it.user_code);
                self.copy(code.or(remote.link.url.as_ref()).cloned().unwrap_or_default(), "Copied")
            }
            (Remove, Some(row)) => self.confirm_first(forms::remove(row)),
            (Disconnect, Some(Row::Device(device))) => {
                let said = Purpose::Announce("Disconnected. It stays paired.".into());
                self.ask(&self::Disconnect { device_id: device.id.clone() }, said)
            }
            (Remove | Disconnect, _) => {}
        }
    }

    /// In the hub, where the focused pane has other keys.
    pub(super) fn remote_tab_key(&mut self, key: Key) {
        let action = self.state.options.keymap.action(Context::Remote, key);
        let Some(Action::InRemote(action)) = action else { return };
        match self.state.remote_refusal(action) {
            Some(reason) => self.state.announce(Role::Attention, reason),
            None => self.perform_in_remote(action),
        }
    }

    fn switch_remote(&mut self, on: bool, asked: Asked) {
        let request = SetSetting { key: "remote.enabled".into(), value: on.to_string() };
        self.ask(&request, Purpose::Remote(asked));
    }

    pub(super) fn carry_out_in_remote(
        &mut self,
        intent: Intent,
        answers: &Answers,
    ) -> Result<(), String> {
        let said = |text: &str| Purpose::Announce(text.into());
        match intent {
            Intent::Trust { login, offered } => {
                self.ask(&forms::granted(answers, login, offered)?, Purpose::Remote(Asked::Trusted))
            }
            Intent::Invite => {
                let days = answers.parsed("Days", "a whole number")?;
                let request = InviteGuest { login: answers.text("Login").into(), days };
                self.ask(&request, Purpose::Remote(Asked::Invited));
            }
            Intent::Revoke(device_id) => self.ask(&Revoke { device_id }, said("Revoked.")),
            Intent::Untrust(login) => self.ask(&Untrust { login }, said("Revoked.")),
            Intent::Uninvite(target) => self.ask(&Uninvite { target }, said("Withdrawn.")),
            Intent::SignOut => self.ask(&LogOut {}, said("Signed out of GitHub.")),
        }
        Ok(())
    }

    pub(super) fn invitation_key(&mut self, key: Key) {
        let Some(Dialog::Invitation(invitation)) = self.state.dialogs.last() else { return };
        if key.code == KeyCode::Char('y') {
            self.copy(invitation.link.clone(), "Copied");
        } else if cancels(key) {
            self.state.dialogs.pop();
        }
    }

    pub(super) fn scroll_remote(&mut self, lines: i64) {
        let rows = self.state.remote_rows();
        let place = moved(self.state.remote_cursor(&rows), lines, rows.len());
        let selected = rows.get(place).map(|row| row.spot());
        (self.state.remote_view.selected, self.state.remote_view.place) = (selected, place);
    }

    pub(super) fn click_in_remote(&mut self, spot: Spot, clicks: u8) {
        let opens = clicks == 2 && matches!(spot, Spot::Grant(_));
        self.state.remote_view.selected = Some(spot);
        self.scroll_remote(0);
        if opens && self.state.remote_refusal(RemoteAction::Edit).is_none() {
            self.perform_in_remote(RemoteAction::Edit);
        }
    }

    /// Shown or not, since the top bar counts the devices.
    pub(super) fn follow_remote(&mut self) {
        if self.state.has_feature("remote") && self.state.remote_view.refresh.begin(self.state.now)
        {
            self.ask(&GetRemote {}, Purpose::Remote(Asked::Status));
        }
    }

    pub(super) fn outdate_remote(&mut self) {
        self.state.remote_view.refresh = Default::default();
        self.pairing_interrupted();
    }

    pub(super) fn remote_pushed(&mut self, event: &Event) {
        if let Event::RemoteChanged(remote) = event {
            self.put_remote(remote.clone());
        }
    }

    fn put_remote(&mut self, remote: Box<Remote>) {
        let has_times = |remote: &Remote| !remote.devices.is_empty() || !remote.invites.is_empty();
        let old = self.state.remote();
        if has_times(&remote) && !old.is_some_and(has_times) {
            self.effects.push(Effect::ReadTimeZone);
        }
        if old.is_some_and(|old| old.link.sign_in.is_some())
            && let Link { sign_in: None, sign_in_error: None, login: Some(login), .. } =
                &remote.link
        {
            self.state.announce(Role::Done, format!("Signed in to GitHub as {login}."));
        }
        (self.state.remote_view.status, self.state.dirty) = (Some(remote), true);
        // A device that pairs must not slip under a key that was meant for another row.
        if self.state.remote_view.selected.is_none() {
            self.scroll_remote(0);
        }
        self.advance_pairing();
    }

    pub(super) fn remote_replied(&mut self, asked: Asked, reply: Reply) -> Result<(), Error> {
        if reply.is_err() && matches!(asked, Asked::LinkForPairing | Asked::Code) {
            self.take_pairing();
        }
        match asked {
            Asked::Status => {
                self.state.remote_view.refresh.answered(self.state.now);
                self.put_remote(read(reply?)?);
            }
            Asked::Change | Asked::LinkForPairing => drop(reply?),
            Asked::Code => self.code_made(read(reply?)?),
            Asked::Trusted => {
                let Trust { login, .. } = read(reply?)?;
                self.state.announce(Role::Done, format!("{login} is trusted."));
                self.state.remote_view.selected = Some(Spot::Grant(login));
            }
            Asked::Invited => self.state.dialogs.push(Dialog::Invitation(read(reply?)?)),
        }
        Ok(())
    }
}
