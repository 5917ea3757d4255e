//! `canopy queue`

use anyhow::Result;
use canopy_protocol::backlog::{
    AddToQueue, CreateQueue, DeleteQueue, GetQueue, ListQueues, MoveInQueue, QueueDetail, QueueRow,
    RemoveFromQueue, ReorderQueue, SetGroup,
};

use super::spec::show;
use super::{Context, output};
use crate::id;
use crate::wording::counted;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make an empty queue, and print its id
    Create { name: String },
    /// List the queues
    List {
        #[arg(long)]
        json: bool,
    },
    /// Print a queue's specs in order
    Show {
        /// A queue's id or name, or a graph's name for its own
        queue: String,
        #[arg(long)]
        json: bool,
    },
    /// Add specs at the end, or behind their group
    Add {
        queue: String,
        #[arg(required = true, value_name = "SPEC")]
        specs: Vec<String>,
        /// Specs of one group run in a row and share a warm session
        #[arg(long)]
        group: Option<String>,
    },
    /// Take specs out; they stay in `canopy spec list`
    Remove {
        queue: String,
        #[arg(required = true, value_name = "SPEC")]
        specs: Vec<String>,
    },
    /// Move a spec to another place
    Move {
        queue: String,
        spec: String,
        /// Counted from 1, as `queue show` does
        position: usize,
    },
    /// Put specs in this order, ahead of the other pending ones
    Reorder {
        queue: String,
        #[arg(required = true, value_name = "SPEC")]
        specs: Vec<String>,
    },
    /// Move a spec into a group, or out of its group
    Group {
        queue: String,
        spec: String,
        #[arg(required_unless_present = "clear")]
        group: Option<String>,
        /// Leave it in no group
        #[arg(long, conflicts_with = "group")]
        clear: bool,
    },
    /// Delete a queue; its specs stay
    Delete {
        queue: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let mut daemon = context.connect()?;
    let queue_id = match command {
        Command::Create { name } => return output::line(&daemon.call(&CreateQueue { name })?.id),
        Command::List { json } => {
            let queues = daemon.call(&ListQueues {})?.queues;
            let queues = super::faults::tell_if_empty(&mut daemon, queues);
            return if json { output::json(&queues) } else { list(&queues) };
        }
        Command::Show { queue, json } => {
            let queue = daemon.call(&GetQueue { queue_id: Some(queue) })?;
            return if json { output::json(&queue) } else { members(&queue) };
        }
        Command::Delete { queue, yes } => {
            let QueueRow { id, name, total, .. } =
                daemon.call(&GetQueue { queue_id: Some(queue) })?.queue;
            if !yes && total > 0 {
                let specs = counted(total as usize, "spec");
                output::confirm(&format!("`{name}` still holds {specs}"), "--yes")?;
            }
            daemon.call(&DeleteQueue { queue_id: id })?;
            return output::line(&format!("Deleted `{name}`."));
        }
        Command::Add { queue, specs, group } => {
            return specs.into_iter().try_for_each(|spec_id| {
                let add =
                    AddToQueue { queue_id: Some(queue.clone()), spec_id, group: group.clone() };
                let name = daemon.call(&add)?.name;
                output::line(&format!("Added {} to `{name}`.", add.spec_id))
            });
        }
        Command::Remove { queue, specs } => {
            return specs.into_iter().try_for_each(|spec_id| {
                let remove = RemoveFromQueue { queue_id: queue.clone(), spec_id };
                let name = daemon.call(&remove)?.name;
                output::line(&format!("Took {} out of `{name}`.", remove.spec_id))
            });
        }
        Command::Move { queue, spec, position } => {
            daemon.call(&MoveInQueue { queue_id: queue, spec_id: spec, position })?.id
        }
        Command::Reorder { queue, specs } => {
            daemon.call(&ReorderQueue { queue_id: queue, spec_ids: specs })?.id
        }
        Command::Group { queue, spec, group, clear: _ } => {
            daemon.call(&SetGroup { queue_id: queue, spec_id: spec, group })?.id
        }
    };
    members(&daemon.call(&GetQueue { queue_id: Some(queue_id) })?)
}

fn list(queues: &[QueueRow]) -> Result<()> {
    if queues.is_empty() {
        output::note("No queues; make one with `canopy queue create`.");
        return Ok(());
    }
    let row = |it: &QueueRow| {
        [id::short(&it.id).into(), it.name.clone(), format!("{}/{}", it.done, it.total)]
    };
    output::table(["id", "name", "done"], queues.iter().map(row))
}

fn members(QueueDetail { queue, specs }: &QueueDetail) -> Result<()> {
    if specs.is_empty() {
        output::note(&format!("`{}` is empty; fill it with `canopy queue add`.", queue.name));
        return Ok(());
    }
    let rows = (1..).zip(specs).map(|(place, member): (u32, _)| {
        let (spec, group) = (&member.spec, member.group.clone().unwrap_or_else(|| "-".into()));
        let (id, status) = (id::short(&spec.id).into(), spec.status.to_string());
        [place.to_string(), id, show::code(spec), status, group, show::name(spec)]
    });
    output::table(["#", "id", "code", "status", "group", "name"], rows)
}
