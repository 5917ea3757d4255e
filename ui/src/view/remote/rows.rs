//! A device, a guest or an invite: its name, and what there is to say of it.

use canopy_protocol::remote::{Device, Invite, InviteState, Level, Trust};
use ratatui::text::Line;

use crate::state::State;
use crate::state::remote::Row;
use crate::theme::Role;
use crate::view::canvas::Canvas;
use crate::view::status::{DONE, IDLE, Mark, PENDING, WAITING};
use crate::when;

const CONNECTED: Mark = Mark { glyph: "⇄", ..DONE };

pub fn cells(canvas: &Canvas, row: Row) -> (Line<'static>, Line<'static>) {
    let state = canvas.state;
    let (mark, name, about) = match row {
        Row::Device(it) => {
            (if it.connected { CONNECTED } else { IDLE }, &it.label, device(state, it))
        }
        Row::Grant(it) => {
            let mut devices = state.remote().into_iter().flat_map(|remote| &remote.devices);
            let is_here = devices.any(|own| own.connected && own.login.as_ref() == Some(&it.login));
            (if is_here { CONNECTED } else { IDLE }, &it.login, grant(state, it))
        }
        Row::Invite(it) => {
            let (mark, about) = invite(state, it);
            (mark, &it.login, about)
        }
    };
    let name = vec![canvas.span(Role::Text, " "), canvas.mark(mark), canvas.span(Role::Text, name)];
    (name.into(), canvas.span(Role::Muted, about).into())
}

/// A browser chooses its own label, so whose it is stands apart from that.
fn device(state: &State, device: &Device) -> String {
    let whose = device.login.as_ref().map_or("yours".into(), |login| format!("guest {login}"));
    let time = |at| when::describe(at, state.now, &state.zone);
    match device.last_seen {
        _ if device.connected => format!("{whose} · connected"),
        Some(at) => format!("{whose} · seen {}", time(at)),
        None => format!("{whose} · paired {}", time(device.paired_at)),
    }
}

fn grant(state: &State, grant: &Trust) -> String {
    let name = |id: &String| state.session(id).map(|session| session.name.as_str());
    let names: Vec<_> = grant.sessions.iter().filter_map(name).collect();
    let sessions = match &names[..] {
        _ if grant.all_sessions => "all sessions".into(),
        [] => "only sessions that have ended".into(),
        names => names.join(", "),
    };
    let verb = if grant.level == Level::Type { "types" } else { "views" };
    format!("{verb}{} · {sessions}", if grant.upload { ", uploads" } else { "" })
}

fn invite(state: &State, invite: &Invite) -> (Mark, String) {
    let mut grants = state.remote().into_iter().flat_map(|remote| &remote.grants);
    let until = when::brief(invite.expires_at, state.now, &state.zone);
    match state.invite_state(invite) {
        InviteState::Live if grants.any(|it| it.login == invite.login) => {
            (WAITING, format!("live until {until}"))
        }
        InviteState::Live => (WAITING, format!("live until {until} · not trusted yet")),
        InviteState::Used => (DONE, "used".into()),
        InviteState::Expired => (PENDING, "expired".into()),
    }
}
