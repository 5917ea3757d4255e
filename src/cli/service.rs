//! `canopy daemon install-service` and `uninstall-service`. Neither ends a session.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::owner::refuse_agents;
use super::{Context, block_on, output};
use crate::keeper;
use crate::upkeep::service::{Definition, Installed, Manager, Step};

const TIME_TO_START: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_millis(20);

#[derive(Default, clap::Args)]
pub struct Choice {
    /// The service manager [default: launchd on macOS, else systemd]
    #[arg(long)]
    manager: Option<Manager>,
}

impl Choice {
    fn manager(&self) -> Manager {
        self.manager.unwrap_or(Manager::OF_THIS_SYSTEM)
    }
}

pub fn print(context: &Context, choice: &Choice) -> Result<()> {
    let definition = Definition::of_this_program(&context.home, context.port)?;
    output::line(choice.manager().text(&definition).trim_end())
}

pub fn install(context: &Context, choice: &Choice) -> Result<()> {
    refuse_agents("install a service")?;
    let (manager, definition) =
        (choice.manager(), Definition::of_this_program(&context.home, context.port)?);
    manager.claim(&definition)?;
    manager.write(&definition)?;
    output::line(&format!("wrote {}", manager.file()?.display()))?;
    let is_running = keeper::standing(&context.home).is_some();
    let login = match manager {
        Manager::Systemd => "a login of your own, not su or sudo",
        Manager::Launchd => "the desktop's login, not ssh alone",
    };
    match block_on(manager.take_up(is_running)) {
        Err(cause) => output::note(&format!(
            "It starts at your next login, but not now: {cause:#}\nFrom {login}, run: {}",
            typed(&manager.taking_up(is_running)?)
        )),
        Ok(()) if is_running => output::line(&format!(
            "enabled from the next login; the daemon that is running is left as it is. If the \
             service did not start it, `canopy daemon stop && {}` moves it there, and ends what is running",
            typed(&[manager.starting()?])
        ))?,
        Ok(()) if comes_up(context) => output::line("enabled and running")?,
        Ok(()) => output::line("enabled, but not answering yet; see `canopy daemon logs`")?,
    }
    if manager == Manager::Systemd {
        output::note(
            "On a server, `loginctl enable-linger` starts it at boot and keeps it after you log out.",
        );
    }
    Ok(())
}

pub fn uninstall(context: &Context, choice: &Choice) -> Result<()> {
    refuse_agents("remove the service")?;
    let manager = choice.manager();
    if manager.claim(&Definition::of_this_program(&context.home, None)?)? == Installed::No {
        return output::line("no service is installed");
    }
    let is_running = keeper::standing(&context.home).is_some();
    block_on(manager.remove(is_running))?;
    output::line(&format!("removed {}", manager.file()?.display()))?;
    if is_running {
        output::note("The daemon goes on until `canopy daemon stop`.");
    }
    Ok(())
}

fn comes_up(context: &Context) -> bool {
    let deadline = Instant::now() + TIME_TO_START;
    while keeper::standing(&context.home).is_none() && Instant::now() < deadline {
        std::thread::sleep(RETRY_PAUSE);
    }
    context.connect().is_ok()
}

fn typed(steps: &[Step]) -> String {
    let line = |step: &Step| shlex::try_join(step.iter().map(String::as_str)).unwrap_or_default();
    steps.iter().map(line).collect::<Vec<_>>().join(" && ")
}
