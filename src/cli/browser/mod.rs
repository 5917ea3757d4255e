//! `canopy browser`

mod cockpit;
mod pair;
mod screenshot;
mod setup;
mod skill;
mod tabs;

use anyhow::Result;
use canopy_protocol::browser::Control;

pub use self::setup::which_browser;
use super::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find a browser, and give your agent CLIs its tools and a skill for them
    Setup(setup::Setup),
    /// Show which browser is connected, and the agents' tabs
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Open a page in a background tab, and print the tab's id
    Open(tabs::Open),
    /// List the open tabs
    Tabs {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Save a picture of a tab on this machine, as a PNG
    Screenshot(screenshot::Screenshot),
    /// Open the web cockpit, and print a link that signs in to it
    Cockpit(cockpit::Cockpit),
    /// Close a tab
    Close(Named),
    /// Take a tab from its agent, whose calls on it fail until you hand it back
    TakeOver(Named),
    /// Stop this tab's agent in all its tabs
    Stop(Named),
    /// Let the agent go on in a tab that was taken over or stopped
    HandBack(Named),
    /// Pair the extension, with which agents use your everyday browser
    Pair(pair::Args),
}

#[derive(clap::Args)]
pub struct Named {
    /// Its id, as in t1
    tab: String,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::Pair(arguments) => pair::run(context, arguments),
        Command::Setup(arguments) => setup::run(context, arguments),
        Command::Status { json } => tabs::status(context, json),
        Command::Open(arguments) => tabs::open(context, arguments),
        Command::Tabs { json } => tabs::list(context, json),
        Command::Screenshot(arguments) => arguments.save(context.connect()?),
        Command::Cockpit(arguments) => arguments.run(context),
        Command::Close(Named { tab }) => tabs::close(context, tab),
        Command::TakeOver(Named { tab }) => tabs::give(context, tab, Control::TakenOver),
        Command::Stop(Named { tab }) => tabs::give(context, tab, Control::Stopped),
        Command::HandBack(Named { tab }) => tabs::give(context, tab, Control::Agent),
    }
}
