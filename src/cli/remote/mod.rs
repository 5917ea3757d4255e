//! `canopy remote`

mod guests;
mod link;
mod pairing;

use anyhow::Result;
use canopy_protocol::remote::{Disconnect, Revoke};
use jiff::Timestamp;
use serde::Serialize;

use super::{Context, output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Let paired browsers reach this machine
    On,
    /// Close every browser's connection, and stop listening
    Off,
    /// Show how browsers reach this machine, or why they cannot
    Status(Format),
    /// Print a code and a QR code with which one browser pairs
    Pair(pairing::Arguments),
    /// List the paired browsers
    Devices(Format),
    /// Forget a browser, and close its connection
    Revoke { device_id: String },
    /// Close a browser's connection, and keep it paired
    Disconnect { device_id: String },
    /// Sign in to GitHub, as a relay requires
    Login,
    /// Forget the GitHub token
    Logout,
    /// Print a link with which a GitHub user comes in as a guest, through a relay
    Invite {
        login: String,
        /// How long it works, from 1 to 365 [default: 7]
        #[arg(long)]
        days: Option<u32>,
    },
    /// List the invites
    Invites(Format),
    /// Withdraw an invite, or every live one of a login
    Uninvite {
        #[arg(value_name = "CODE OR LOGIN")]
        target: String,
    },
    /// List, give and take away what guests may do
    Trust(guests::Trusting),
}

#[derive(clap::Args, Clone, Copy)]
pub struct Format {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let daemon = &mut context.connect()?;
    match command {
        Command::On => link::switch_on(daemon),
        Command::Off => link::switch_off(daemon),
        Command::Status(format) => link::status(daemon, format),
        Command::Login => link::log_in(daemon),
        Command::Logout => link::log_out(daemon),
        Command::Pair(arguments) => pairing::pair(daemon, arguments),
        Command::Devices(format) => pairing::devices(daemon, format),
        Command::Revoke { device_id } => {
            daemon.call(&Revoke { device_id: device_id.clone() })?;
            output::line(&format!("revoked {device_id}"))
        }
        Command::Disconnect { device_id } => {
            daemon.call(&Disconnect { device_id: device_id.clone() })?;
            output::line(&format!("disconnected {device_id}"))
        }
        Command::Invite { login, days } => guests::invite(daemon, login, days),
        Command::Invites(format) => guests::invites(daemon, format),
        Command::Uninvite { target } => guests::uninvite(daemon, target),
        Command::Trust(arguments) => guests::trust(daemon, arguments),
    }
}

impl Format {
    fn list<T: Serialize, const N: usize>(
        self,
        items: &[T],
        if_none: &str,
        headings: [&str; N],
        row: impl Fn(&T) -> [String; N],
    ) -> Result<()> {
        match items {
            _ if self.json => output::json(&items),
            [] => output::line(if_none),
            _ => output::table(headings, items.iter().map(row)),
        }
    }
}

/// Whoever gets a code may be in another time zone.
fn utc(at: Timestamp) -> String {
    at.strftime("%F %T UTC").to_string()
}

fn yes_or_no(is_so: bool) -> String {
    if is_so { "yes" } else { "no" }.into()
}
