//! `canopy browser cockpit`

use anyhow::Result;
use canopy_protocol::browser::GetCockpitLink;

use crate::cli::{Context, output};

#[derive(clap::Args)]
pub struct Cockpit {
    /// Show only the browser session of this name
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Only print the link
    #[arg(long)]
    no_open: bool,
}

impl Cockpit {
    pub fn run(self, context: &Context) -> Result<()> {
        let (mut daemon, request) = (context.connect()?, GetCockpitLink { session: self.session });
        output::line(&daemon.call(&request)?.link)?;
        // A link works once, so the one that is printed is left for another browser.
        let is_open = !self.no_open && open(&daemon.call(&request)?.link).is_ok();
        let done = if is_open { "Opened in your browser. " } else { "" };
        output::note(&format!("{done}The link signs one browser in, within five minutes."));
        Ok(())
    }
}

/// Other users can read a program's arguments, so the link goes in a private page that leads on.
fn open(link: &str) -> std::io::Result<()> {
    let link = link.replace('&', "&amp;");
    let page = format!(r#"<!doctype html><meta http-equiv="refresh" content="0;url={link}">"#);
    canopy_ui::open_on_desktop(&canopy_ui::temporary_copy("cockpit.html", page.as_bytes())?)
}
