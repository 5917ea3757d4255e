//! What this client holds of Remote, and the rows that it makes.

pub mod forms;
pub mod pairing;

use canopy_protocol::remote::{Device, Invite, InviteState, Phase, Remote, Trust};

use super::State;
use super::availability::unless;
use super::refresh::Refresh;
use crate::action::remote::RemoteAction;
pub use forms::Intent;

#[derive(Debug, Default)]
pub struct RemoteView {
    pub status: Option<Box<Remote>>,
    pub refresh: Refresh,
    /// Rows come and go, so the place is only for when the selected one has gone.
    pub selected: Option<Spot>,
    pub place: usize,
}

#[derive(Debug, Clone, Copy)]
pub enum Row<'a> {
    Device(&'a Device),
    Grant(&'a Trust),
    Invite(&'a Invite),
}

/// Names a row, however it changes.
#[derive(Debug, Clone, PartialEq)]
pub enum Spot {
    Device(String),
    Grant(String),
    Invite(String, jiff::Timestamp),
}

impl<'a> Row<'a> {
    pub fn spot(self) -> Spot {
        match self {
            Self::Device(device) => Spot::Device(device.id.clone()),
            Self::Grant(grant) => Spot::Grant(grant.login.clone()),
            Self::Invite(invite) => Spot::Invite(invite.login.clone(), invite.expires_at),
        }
    }

    /// The guest that it is about.
    pub fn login(self) -> Option<&'a str> {
        match self {
            Self::Device(device) => device.login.as_deref(),
            Self::Grant(Trust { login, .. }) | Self::Invite(Invite { login, .. }) => Some(login),
        }
    }
}

impl State {
    pub fn remote(&self) -> Option<&Remote> {
        self.remote_view.status.as_deref()
    }

    pub fn connected_devices(&self) -> usize {
        let devices =
            self.remote().filter(|_| self.connected).into_iter().flat_map(|it| &it.devices);
        devices.filter(|device| device.connected).count()
    }

    pub fn remote_rows(&self) -> Vec<Row<'_>> {
        let Some(Remote { devices, grants, invites, .. }) = self.remote() else {
            return Vec::new();
        };
        let (grants, invites) = (grants.iter().map(Row::Grant), invites.iter().map(Row::Invite));
        devices.iter().map(Row::Device).chain(grants).chain(invites).collect()
    }

    pub fn remote_cursor(&self, rows: &[Row]) -> usize {
        let RemoteView { selected, place, .. } = &self.remote_view;
        let found = rows.iter().position(|row| Some(row.spot()) == *selected);
        found.unwrap_or(*place).min(rows.len().saturating_sub(1))
    }

    pub fn remote_selection(&self) -> Option<Row<'_>> {
        let rows = self.remote_rows();
        rows.get(self.remote_cursor(&rows)).copied()
    }

    /// That of the guest whom the selected row is about.
    pub fn selected_grant(&self) -> Option<&Trust> {
        let login = self.remote_selection()?.login()?;
        self.remote()?.grants.iter().find(|grant| grant.login == login)
    }

    /// The daemon tells of no change when an invite runs out.
    pub fn invite_state(&self, invite: &Invite) -> InviteState {
        match invite.state {
            InviteState::Live if invite.expires_at <= self.now => InviteState::Expired,
            state => state,
        }
    }

    pub fn remote_refusal(&self, action: RemoteAction) -> Option<&'static str> {
        use RemoteAction::*;
        let Some(Remote { relay_url, link, .. }) = self.remote().filter(|_| self.connected) else {
            return Some("The daemon has not said how Remote stands.");
        };
        let (has_relay, is_signed_in) = (!relay_url.is_empty(), link.login.is_some());
        match (action, self.remote_selection()) {
            (Switch | Trust, _) => None,
            (Pair | PairGuest | Invite, _) if has_relay && !is_signed_in => {
                Some("The relay needs you to sign in to GitHub first.")
            }
            (Pair, _) => None,
            (Invite, _) => unless(
                has_relay,
                "An invite needs a relay; without one, trust the guest and pair their browser.",
            ),
            (SignIn, _) if !has_relay => Some("Only a relay needs an account, and none is set."),
            (SignIn, _) if link.sign_in.is_some() => Some("A sign-in is waiting for its code."),
            (SignIn, _) => {
                unless(!is_signed_in || link.phase == Phase::Rejected, "You are signed in already.")
            }
            (SignOut, _) => unless(is_signed_in || link.sign_in.is_some(), "Nobody is signed in."),
            (Copy, _) => {
                unless(link.url.is_some() || link.sign_in.is_some(), "There is no address yet.")
            }
            (Edit | PairGuest, _) => {
                unless(self.selected_grant().is_some(), "Select a trusted guest first.")
            }
            (Disconnect, row) => unless(
                matches!(row, Some(Row::Device(device)) if device.connected),
                "Select a connected device first.",
            ),
            (Remove, Some(Row::Invite(invite))) => unless(
                self.invite_state(invite) == InviteState::Live,
                "This invite is over already.",
            ),
            (Remove, row) => unless(row.is_some(), "There is no device, guest or invite."),
        }
    }
}
