//! Remote's forms and confirmations.

use canopy_protocol::remote::{Level, Trust};
use canopy_protocol::session::Session;

use super::Row;
use crate::state::dialog::{self, Confirm};
use crate::state::form::{Answers, Field, Form};
use crate::text::fit;
use crate::theme::Role;

const CHOSEN: &str = "those below";
const ALL: &str = "all, also later ones";
const NAME_WIDTH: usize = 24;

/// What a form or a confirmation is for.
#[derive(Debug, Clone, PartialEq)]
pub enum Intent {
    Trust {
        /// None if the form asks.
        login: Option<String>,
        /// The label of each session's switch, and its id.
        offered: Vec<(String, String)>,
    },
    Invite,
    Revoke(String),
    Untrust(String),
    Uninvite(String),
    SignOut,
}

fn login_field(login: &str) -> Field {
    Field::text("Login", login).placeholder("on GitHub").required("Say whose login it is.")
}

pub fn trust(sessions: &[Session], login: &str, old: Option<&Trust>) -> Form {
    let grant = old.cloned().unwrap_or_default();
    // The number keeps apart names that are cut alike, or are another field's.
    let label = |(session, number): (&Session, usize)| {
        let name = fit(session.name.clone().into(), NAME_WIDTH);
        (format!("{number:>3} {name}"), session.id.clone())
    };
    let offered: Vec<_> = sessions.iter().zip(1..).map(label).collect();
    let mut fields = Vec::from_iter(old.is_none().then(|| login_field(login)));
    fields.extend([
        Field::choice("Level", Level::ALL, grant.level.as_str()).note(
            Level::Type.as_str(),
            Role::Attention,
            "Whoever can type in a session can run anything that you can.",
        ),
        Field::switch("Upload", grant.upload),
        Field::choice("Sessions", [CHOSEN, ALL], if grant.all_sessions { ALL } else { CHOSEN }),
    ]);
    fields.extend(offered.iter().map(|(label, id)| {
        Field::switch(label, grant.sessions.contains(id)).only_if("Sessions", [CHOSEN])
    }));
    let title = old.map_or("Trust a guest".into(), |old| format!("What {} may do", old.login));
    let intent = Intent::Trust { login: old.map(|old| old.login.clone()), offered };
    Form::new(&title, "trust", dialog::Intent::Remote(intent), fields).noting(
        "A guest sees these sessions and agents' shelves, and nothing else. Upload lets them add and delete files there.",
    )
}

pub fn granted(
    answers: &Answers,
    login: Option<String>,
    offered: Vec<(String, String)>,
) -> Result<Trust, String> {
    let chosen = offered.into_iter().filter(|(label, _)| answers.is_on(label));
    let grant = Trust {
        login: login.unwrap_or_else(|| answers.text("Login").into()),
        all_sessions: answers.text("Sessions") == ALL,
        sessions: chosen.map(|(_, id)| id).collect(),
        level: answers.parsed("Level", "view or type")?.unwrap_or_default(),
        upload: answers.is_on("Upload"),
    };
    match grant.all_sessions || !grant.sessions.is_empty() {
        true => Ok(grant),
        false => Err("Say yes to a session, or choose all.".into()),
    }
}

pub fn invite(login: &str) -> Form {
    let fields = vec![login_field(login), Field::text("Days", "").placeholder("7; up to 365")];
    Form::new("Invite a guest", "invite", dialog::Intent::Remote(Intent::Invite), fields)
        .noting("You get a link to send. It works once, for that login alone, and shows only what you trust them with.")
}

fn confirm(title: String, consequence: &str, verb: &'static str, intent: Intent) -> Confirm {
    Confirm { title, consequence: consequence.into(), verb, intent: dialog::Intent::Remote(intent) }
}

pub fn remove(row: Row) -> Confirm {
    match row {
        Row::Device(device) => confirm(
            format!("Revoke {}?", fit(device.label.clone().into(), NAME_WIDTH)),
            &format!(
                "Device {} is cut off at once, and has to pair again to come back.",
                device.id
            ),
            "revoke",
            Intent::Revoke(device.id.clone()),
        ),
        Row::Grant(grant) => confirm(
            format!("Stop trusting {}?", grant.login),
            "Their browsers are cut off at once, and cannot connect until you trust them again.",
            "revoke",
            Intent::Untrust(grant.login.clone()),
        ),
        Row::Invite(invite) => confirm(
            format!("Withdraw the invite of {}?", invite.login),
            "Every link that this login has not used yet stops working.",
            "withdraw",
            Intent::Uninvite(invite.login.clone()),
        ),
    }
}

pub fn sign_out() -> Confirm {
    let consequence =
        "No browser can come through the relay until you sign in again. Pairings stay.";
    confirm("Sign out of GitHub?".into(), consequence, "sign out", Intent::SignOut)
}
