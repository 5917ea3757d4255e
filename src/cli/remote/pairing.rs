//! Pairing a browser, and listing those that are paired.

use anyhow::Result;
use canopy_protocol::client::Connection;
use canopy_protocol::remote::{GetRemote, Pair, Pairing};
use canopy_ui::qr::{self, Ink};

use super::{Format, utc, yes_or_no};
use crate::cli::{output, person};

#[derive(clap::Args)]
pub struct Arguments {
    /// Pair a trusted guest's browser [default: your own, which may do all that you can]
    #[arg(long = "for", value_name = "LOGIN")]
    login: Option<String>,
    /// Without colours, draw the QR code for a light background
    #[arg(long)]
    light: bool,
}

pub fn pair(daemon: &mut Connection, Arguments { login, light }: Arguments) -> Result<()> {
    let Pairing { code, link, expires_at, login } = daemon.call(&Pair { login })?;
    output::line(&format!("Pairing code: {code}\nLink: {link}\nExpires: {}", utc(expires_at)))?;
    print_qr_code(&link, light)?;
    login.inspect(|login| output::note(&format!("This code is for {login}'s browser.")));
    if let Some(fingerprint) = daemon.call(&GetRemote {})?.link.fingerprint {
        output::note("Expect the browser to warn of the certificate. Go on if its SHA-256 is");
        output::note(&fingerprint);
    }
    Ok(())
}

fn print_qr_code(link: &str, is_on_light: bool) -> Result<()> {
    let terminal = person::terminal();
    let ink = if is_on_light && !terminal.colours { Ink::Dark } else { Ink::Light };
    let rows = qr::rows(link, qr::FULL_MARGIN, ink).unwrap_or_default();
    if terminal.colours {
        return rows.iter().try_for_each(|row| output::raw(in_white_on_black(row).as_bytes()));
    }
    rows.iter().try_for_each(|row| output::line(row))?;
    if terminal.output && !is_on_light {
        output::note("This is drawn for a dark background; on a light one, pass --light.");
    }
    Ok(())
}

fn in_white_on_black(row: &str) -> String {
    let cells = row.chars().map(|glyph| format!("\x1b[48;5;{}m{glyph}", qr::background(glyph)));
    format!("\x1b[38;5;{}m{}\x1b[m\n", qr::WHITE, cells.collect::<String>())
}

pub fn devices(daemon: &mut Connection, format: Format) -> Result<()> {
    let headings = ["id", "label", "paired_at", "last_seen", "connected", "guest"];
    format.list(&daemon.call(&GetRemote {})?.devices, "no paired devices", headings, |device| {
        [
            device.id.clone(),
            device.label.clone(),
            utc(device.paired_at),
            device.last_seen.map_or("never".into(), utc),
            yes_or_no(device.connected),
            device.login.clone().unwrap_or_default(),
        ]
    })
}
