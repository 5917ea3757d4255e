//! The actions of the Remote view.

use super::Action::{self, InRemote};
use RemoteAction::*;

table! {
    RemoteAction:
    Pair "pair", "pair", "Switch Remote on, and show a QR code for your own browser";
    Switch "switch-remote", "on/off", "Switch Remote on or off";
    SignIn "sign-in", "sign in", "Sign in to GitHub, as a relay requires";
    SignOut "sign-out", "sign out", "Forget the GitHub token, or cancel the sign-in";
    Disconnect "disconnect", "disconnect", "Close the device's connection, and keep it paired";
    Remove "revoke", "revoke", "Revoke the device, the guest's grant or the invite";
    Trust "trust", "trust", "Trust a guest with some sessions";
    Edit "edit-grant", "edit", "Change what the guest may do";
    PairGuest "pair-guest", "pair guest", "Show a QR code for the guest's browser";
    Invite "invite", "invite", "Make a link with which a guest comes in through the relay";
    Copy "copy-address", "copy", "Copy the page's address, or the code of a sign-in";
}

/// The actions worth a hint, the most useful first.
pub const HINTED: &[Action] = &[
    InRemote(SignIn),
    InRemote(Pair),
    InRemote(Switch),
    InRemote(Remove),
    InRemote(Disconnect),
    InRemote(Edit),
    InRemote(PairGuest),
    InRemote(Trust),
    InRemote(Invite),
    InRemote(SignOut),
    InRemote(Copy),
];
