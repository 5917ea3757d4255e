//! `canopy update`

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail, ensure};
use canopy_protocol::skew::{self, VERSION};

use super::owner::refuse_agents;
use super::{Context, block_on, output};
use crate::upkeep::binary::{self, Replacement};
use crate::upkeep::release;
use crate::{keeper, web};

const EXIT_NEWER_EXISTS: u8 = 1;
const EXIT_LOOKUP_FAILED: u8 = 2;

#[derive(clap::Args)]
pub struct Update {
    /// Only look: exit 0 if this is current, 1 if there is a newer release, 2 if the lookup fails
    #[arg(long)]
    check: bool,
}

pub fn run(context: &Context, Update { check }: Update) -> Result<ExitCode> {
    let (address, latest) = match look_up(context) {
        Ok(found) => found,
        Err(cause) => {
            output::note(&format!("canopy: {cause:#}"));
            return Ok(EXIT_LOOKUP_FAILED.into());
        }
    };
    match release::notice_of(&latest) {
        None => {
            output::line(&format!(
                "Canopy {VERSION} is up to date; the latest release is {latest}"
            ))?;
            if let Some(skew) = context.connect().ok().and_then(|daemon| daemon.hello().skew()) {
                output::note(&format!("canopy: {skew}"));
            }
        }
        Some(notice) if check => return output::line(&notice).map(|()| EXIT_NEWER_EXISTS.into()),
        Some(_) => install(context, &address, &latest)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn look_up(context: &Context) -> Result<(String, String)> {
    let address = context.config()?.address("update.url")?;
    let latest = block_on(release::latest(&address)).with_context(|| {
        format!("cannot look up the latest release at {}", web::without_password(&address))
    })?;
    Ok((address, latest))
}

fn install(context: &Context, address: &str, version: &str) -> Result<()> {
    let path = binary::path()?;
    if let Some(root) = binary::cargo_root(&path) {
        return output::line(&cargo_advice(root, version)?);
    }
    refuse_agents("update Canopy")?;
    let left = || format!("Canopy {version} was not installed");
    let replacement = Replacement::prepare(&path).with_context(left)?;
    block_on(async {
        replacement.make(&release::download(address, version).await?, version).await
    })
    .with_context(left)?;
    let restarts = keeper::standing(&context.home).is_some_and(|keeper| {
        let order = keeper.daemon_version.and_then(|theirs| skew::compare(&theirs, version));
        order.is_none_or(|order| order.is_le())
    });
    if restarts && let Err(cause) = keeper::restart(&context.home, Some(&path)) {
        replacement.undo()?;
        let restarted = keeper::restart(&context.home, Some(&path));
        ensure!(restarted.is_ok(), "{VERSION} was put back, and neither version starts: {cause:#}");
        bail!(
            "the daemon of Canopy {version} does not start, so {VERSION} is back and running, with every session; see `canopy daemon logs`"
        );
    }
    output::line(&format!("updated {} from {VERSION} to {version}", path.display()))?;
    if restarts {
        output::line("restarted the daemon; sessions and graphs go on")?;
    }
    Ok(())
}

fn cargo_advice(root: &Path, version: &str) -> Result<String> {
    let mut command =
        format!("cargo install {} --version {version} --locked", env!("CARGO_PKG_NAME"));
    if !binary::is_cargo_home(root) {
        command += &format!(" --root {}", shlex::try_quote(&root.to_string_lossy())?);
    }
    Ok(format!(
        "Canopy {version} is out, and this one was installed with cargo; run: {command} && canopy daemon restart"
    ))
}
