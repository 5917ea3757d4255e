//! `canopy browser pair`

use anyhow::Result;
use canopy_protocol::browser::{BrowserPairing, PairBrowser};

use crate::cli::{Context, output};

#[derive(clap::Args)]
pub struct Args {
    /// Make a new secret, which unpairs every browser
    #[arg(long)]
    reset: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, Args { reset, json }: Args) -> Result<()> {
    let pairing = context.connect()?.call(&PairBrowser { reset })?;
    if json {
        return output::json(&pairing);
    }
    let BrowserPairing { code, folder, connected } = pairing;
    let steps = [
        "1. In your browser, open chrome://extensions and turn on Developer mode.",
        "2. Press Load unpacked and choose this folder. If Canopy is listed, reload it.",
        &format!("\n     {folder}\n"),
        "3. Click Canopy in the toolbar's menu of extensions, and paste this code.",
        &format!("\n     {code}\n"),
        "Keep the code to yourself. The extension's badge reads \"on\" once it is paired.",
    ];
    for line in steps.iter().flat_map(|step| step.split('\n')) {
        output::line(line)?;
    }
    if connected {
        output::line("A browser is connected already. To unpair it, add --reset.")?;
    }
    Ok(())
}
