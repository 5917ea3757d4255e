//! Opening, listing and closing tabs, and saying who has them.

use anyhow::Result;
use canopy_protocol::browser::{
    BrowserTab, CloseTab, Connected, Control, GetLane, ListTabs, OpenTab, Report, SetControl,
    Transport,
};

use crate::cli::{Context, output};
use crate::text::printable;
use crate::wording::cut;

#[derive(clap::Args)]
pub struct Open {
    /// An http or https address
    url: String,
    /// What the tab is for, shown on the page and in lists
    #[arg(long, allow_hyphen_values = true)]
    label: Option<String>,
    /// Print JSON, with the page's snapshot
    #[arg(long)]
    json: bool,
}

pub fn status(context: &Context, json: bool) -> Result<()> {
    let lane = context.connect()?.call(&GetLane {})?;
    if json {
        return output::json(&lane);
    }
    output::line(&match lane.browser {
        None => "No browser is connected; one is found or started for the first tab.".into(),
        Some(Connected { transport, product }) => {
            let way = match transport {
                Transport::Launched => "started by Canopy, with a profile of its own",
                Transport::Address => "at its debugging address",
                Transport::Extension => "your own, through the extension",
            };
            let away =
                if lane.away { "; it is cut off, and has a minute to come back" } else { "" };
            format!("{}, {way}{away}", printable(&product))
        }
    })?;
    table(lane.tabs)
}

pub fn open(context: &Context, Open { url, label, json }: Open) -> Result<()> {
    let report = context.connect()?.call(&OpenTab { url, label, session: None })?;
    if json {
        return output::json(&report);
    }
    warn(&report);
    output::line(&report.tab)
}

pub fn warn(report: &Report) {
    for warning in &report.warnings {
        output::note(&format!("{}: {}", report.tab, printable(warning)));
    }
}

pub fn list(context: &Context, json: bool) -> Result<()> {
    let tabs = context.connect()?.call(&ListTabs { session: None })?.tabs;
    if json { output::json(&tabs) } else { table(tabs) }
}

fn table(tabs: Vec<BrowserTab>) -> Result<()> {
    if tabs.is_empty() {
        return output::advice("No tab is open; `canopy browser open <url>` opens one.");
    }
    let rows =
        tabs.into_iter().map(|BrowserTab { id, session, control, label, title, url, .. }| {
            let [session, label, title] = [session, label, title].map(|text| cut(&text, 40));
            [
                id,
                session,
                control.to_string().replace('_', " "),
                label,
                title,
                format!("{url:.200}"),
            ]
        });
    output::table(["tab", "session", "control", "label", "title", "url"], rows)
}

pub fn close(context: &Context, tab: String) -> Result<()> {
    context.connect()?.call(&CloseTab { tab: tab.clone() })?;
    output::line(&format!("Closed {tab}."))
}

pub fn give(context: &Context, tab: String, control: Control) -> Result<()> {
    context.connect()?.call(&SetControl { tab: tab.clone(), control })?;
    let undo = format!("`canopy browser hand-back {tab}`");
    output::advice(&match control {
        Control::TakenOver => format!("You have {tab}; {undo} gives it back to its agent."),
        Control::Stopped => format!("Stopped the agent of {tab}; {undo} lets it go on."),
        Control::Agent => format!("Its agent has {tab}."),
    })
}
