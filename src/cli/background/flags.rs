//! The flags that `agent add`, `watch` and `edit` share.

use canopy_protocol::background as request;
use canopy_protocol::trigger::WatchEvent;

/// A bare switch is on, and `=false` lets an edit turn it off.
fn switch(flag: clap::Arg) -> clap::Arg {
    if !["recursive", "queue_changes", "yolo"].contains(&flag.get_id().as_str()) {
        return flag;
    }
    flag.num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .value_name("BOOL")
        .hide_possible_values(true)
}

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Timing {
    /// Minute, hour, day, month and weekday in local time, or a name such as @daily
    #[arg(long, visible_alias = "cron", value_name = "CRON")]
    schedule: Option<String>,
    /// One time: 14:30, "tomorrow 9am", "in 2h" or "2027-01-31 09:00"
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
}

#[derive(clap::Args)]
#[command(mut_args(switch))]
pub struct Watching {
    /// Any of create, modify, delete and move [default: all]
    #[arg(long, value_delimiter = ',')]
    events: Option<Vec<WatchEvent>>,
    /// Watch the folders inside too
    #[arg(long)]
    recursive: Option<bool>,
    /// How long a file must be left alone [default: 2]
    #[arg(long, value_name = "SECS")]
    debounce: Option<f64>,
    /// Let changes during a run fire the next. For an agent that never writes what it watches
    #[arg(long)]
    queue_changes: Option<bool>,
}

#[derive(clap::Args)]
#[command(mut_args(switch))]
pub struct Work {
    /// The agent CLI that runs it headless [default: the first that is installed]
    #[arg(long)]
    cli: Option<String>,
    /// The model [default: the CLI's own]
    #[arg(long)]
    model: Option<String>,
    /// Send the prompt to this live agent instead
    #[arg(long, conflicts_with_all = ["cli", "model", "timeout", "yolo"])]
    session: Option<String>,
    /// The folder that it works in [default: this one]
    #[arg(long)]
    dir: Option<String>,
    /// How long a run may take [default: 15]
    #[arg(long, value_name = "MINUTES")]
    timeout: Option<f64>,
    /// Turn all of the CLI's approvals and its sandbox off
    #[arg(long)]
    yolo: Option<bool>,
}

impl From<Timing> for request::Timing {
    fn from(Timing { schedule, at }: Timing) -> Self {
        Self { schedule, at }
    }
}

impl From<Watching> for request::Watching {
    fn from(Watching { events, recursive, debounce, queue_changes }: Watching) -> Self {
        Self { events, recursive, debounce_seconds: debounce, queue_changes }
    }
}

impl From<Work> for request::Work {
    fn from(Work { cli, model, session, dir, timeout, yolo }: Work) -> Self {
        let (platform, workdir, timeout_minutes) = (cli, dir, timeout);
        Self { delivery: None, session, platform, model, workdir, timeout_minutes, yolo }
    }
}
