//! `canopy permit`: a harness's hook, which takes one of its prompts to the inbox.

use std::io::Read;

use anyhow::{Context as _, Result, ensure};
use canopy_protocol::permission::AskPermission;

use super::report::deliver;
use super::{Context, output};
use crate::harness::plugins::ASKER_VARIABLE;
use crate::id;
use crate::permission::dialects::{Claude, Dialect, OpenCode};

const MOST_INPUT_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Harness {
    Claude,
    Opencode,
}

/// Printing nothing leaves the prompt to the harness, which shows its dialog or else refuses.
pub fn run(context: &Context, harness: Harness) {
    let relayed = match harness {
        Harness::Claude => relay::<Claude>(context),
        Harness::Opencode => relay::<OpenCode>(context),
    };
    if let Err(cause) = relayed {
        output::note(&format!("canopy: the inbox has no answer to this prompt: {cause:#}"));
    }
}

fn relay<D: Dialect>(context: &Context) -> Result<()> {
    let mut input = Vec::new();
    std::io::stdin().take(MOST_INPUT_BYTES).read_to_end(&mut input)?;
    ensure!((input.len() as u64) < MOST_INPUT_BYTES, "it is larger than 16 MiB");
    let prompt: D = serde_json::from_slice(&input).context("it cannot be read")?;
    let asker = std::env::var(ASKER_VARIABLE).context("it is of no session or node")?;
    let Some(ask) = prompt.ask() else { return Ok(()) };
    let permission = deliver(context, &AskPermission { asker, key: id::new(), ..ask })?;
    output::line(&prompt.reply(&permission).to_string())
}
