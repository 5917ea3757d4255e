//! Guests' grants and invites.

use anyhow::Result;
use canopy_protocol::client::Connection;
use canopy_protocol::remote::{
    GetRemote, Invitation, InviteGuest, Level, Trust, Uninvite, Untrust,
};
use canopy_protocol::session::{ListSessions, Session};

use super::{Format, utc, yes_or_no};
use crate::cli::choice::one_of;
use crate::cli::output;
use crate::id;

#[derive(clap::Args)]
pub struct Trusting {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the guests and what each may do
    List,
    /// Grant a guest sessions, in place of what they had
    #[command(group = clap::ArgGroup::new("scope").required(true))]
    Add {
        /// A GitHub login. With no relay, any name of that form
        login: String,
        /// A session's name or id; may be repeated
        #[arg(long, group = "scope")]
        session: Vec<String>,
        /// Every session, also those started later
        #[arg(long, group = "scope")]
        all: bool,
        /// With type, they can run anything that you can
        #[arg(long, default_value_t, value_parser = one_of(Level::ALL, Level::as_str))]
        level: Level,
        /// Let them put files on the shelves that they see, and delete them
        #[arg(long)]
        upload: bool,
    },
    /// Take a guest's grant away, and close their connections
    Remove { login: String },
}

pub fn trust(daemon: &mut Connection, Trusting { command, format }: Trusting) -> Result<()> {
    let sessions = daemon.call(&ListSessions {})?.items;
    match command.unwrap_or(Command::List) {
        Command::List => {
            let grants = daemon.call(&GetRemote {})?.grants;
            let headings = ["login", "level", "upload", "sessions"];
            format.list(&grants, "no trusted guests", headings, |it| {
                [it.login.clone(), it.level.to_string(), yes_or_no(it.upload), scope(it, &sessions)]
            })
        }
        Command::Add { login, session, all, level, upload } => {
            let asked = Trust { login, all_sessions: all, sessions: session, level, upload };
            let grant = daemon.call(&asked)?;
            if format.json {
                return output::json(&grant);
            }
            let verb = if grant.level == Level::Type { "type in" } else { "view" };
            let files = if grant.upload { ", and upload files to agents" } else { "" };
            output::line(&format!("{} may {verb} {}{files}", grant.login, scope(&grant, &sessions)))
        }
        Command::Remove { login } => {
            let done = daemon.call(&Untrust { login: login.clone() })?;
            if format.json {
                output::json(&done)
            } else {
                output::line(&format!("untrusted {login}"))
            }
        }
    }
}

fn scope(grant: &Trust, sessions: &[Session]) -> String {
    let name = |id: &String| match sessions.iter().find(|session| session.id == *id) {
        Some(session) => session.name.clone(),
        None => format!("{} (ended)", id::short(id)),
    };
    match grant.all_sessions {
        true => "all sessions".into(),
        false => grant.sessions.iter().map(name).collect::<Vec<_>>().join(", "),
    }
}

pub fn invite(daemon: &mut Connection, login: String, days: Option<u32>) -> Result<()> {
    let Invitation { login, code, link, expires_at, notes } =
        daemon.call(&InviteGuest { login, days })?;
    output::line(&format!(
        "Invite code for {login}: {code}\nGuest link: {link}\nExpires: {}\n\
         Send {login} the link: it works once, after {login} signs in with GitHub.",
        utc(expires_at)
    ))?;
    notes.iter().for_each(|note| output::note(note));
    Ok(())
}

pub fn invites(daemon: &mut Connection, format: Format) -> Result<()> {
    let invites = daemon.call(&GetRemote {})?.invites;
    format.list(&invites, "no invites", ["login", "expires_at", "state"], |invite| {
        [invite.login.clone(), utc(invite.expires_at), invite.state.to_string()]
    })
}

pub fn uninvite(daemon: &mut Connection, target: String) -> Result<()> {
    daemon.call(&Uninvite { target: target.clone() })?;
    output::line(&format!("uninvited {target}"))
}
