//! How browsers reach this host, or why they cannot.

use canopy_protocol::remote::{Link, Phase, Remote, SignIn};
use ratatui::text::Line;

use super::Item;
use crate::action::remote::RemoteAction;
use crate::text::{sentence, wrap};
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::status::{DONE, FAILED, IDLE, Mark, NEEDS_YOU, WAITING};

pub fn phase(canvas: &Canvas, link: &Link) -> Line<'static> {
    let (mark, word) = match link.phase {
        Phase::Off => (IDLE, "Off"),
        Phase::SignedOut => (NEEDS_YOU, "Signed out"),
        Phase::Connecting => (WAITING, "Connecting"),
        Phase::Online => (Mark { glyph: "●", ..DONE }, "Online"),
        Phase::Retrying => (Mark { role: Role::Attention, ..WAITING }, "Trying again"),
        Phase::Rejected => (FAILED, "Rejected"),
    };
    let mut line = Line::from(vec![canvas.mark(mark), canvas.strong(Role::Text, word)]);
    let url = link.url.as_ref().filter(|_| link.phase == Phase::Online);
    line.extend(url.map(|url| canvas.span(Role::Text, format!("  {url}"))));
    line
}

pub fn faults(canvas: &Canvas, remote: &Remote, width: u16) -> Vec<Line<'static>> {
    let Link { phase, last_error, sign_in_error, sign_in, .. } = &remote.link;
    let last_error = last_error.iter().filter(|_| *phase != Phase::Off);
    let faults = remote
        .fault
        .iter()
        .chain(last_error)
        .chain(sign_in_error.iter().filter(|_| sign_in.is_none()));
    faults.flat_map(|fault| canvas.paragraphs(Role::Failed, &sentence(fault), width)).collect()
}

pub(super) fn items<'a>(canvas: &Canvas, remote: &Remote, width: u16) -> Vec<Item<'a>> {
    let Remote { relay_url, link, .. } = remote;
    let way = match (relay_url.as_str(), &link.login) {
        ("", _) => "For this network or a VPN, with no account.".into(),
        (_, Some(login)) if link.phase == Phase::Online => {
            format!("Through a relay, as {login} on GitHub.")
        }
        (relay, Some(login)) => format!("Through {relay}, as {login} on GitHub."),
        (relay, None) => format!("Through {relay}, once you sign in to GitHub."),
    };
    let mut lines = vec![phase(canvas, link)];
    lines.extend(canvas.paragraphs(Role::Muted, &way, width));
    lines.extend(faults(canvas, remote, width));
    lines.extend(link.sign_in.iter().flat_map(|it| wrap(&sign_in(canvas, it), width.into())));
    let mut items: Vec<_> = lines.into_iter().map(Item::Text).collect();
    if link.sign_in.is_some() {
        items.push(Item::Offer(RemoteAction::Copy, "copy the code"));
        items.push(Item::Offer(RemoteAction::SignOut, "cancel, and sign out"));
    } else if canvas.state.remote_refusal(RemoteAction::SignIn).is_none() {
        items.push(Item::Offer(RemoteAction::SignIn, "sign in to GitHub"));
    }
    items
}

fn sign_in(canvas: &Canvas, SignIn { user_code, verification_uri, .. }: &SignIn) -> Line<'static> {
    let words = canvas.span(Role::Text, format!("Open {verification_uri} and enter "));
    vec![canvas.mark(NEEDS_YOU), words, canvas.strong(Role::Attention, user_code)].into()
}
