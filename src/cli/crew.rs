//! `canopy crew`

use anyhow::Result;
use canopy_protocol::crew::{
    Assignment, CreateCrew, CrewDetail, DeleteCrew, GetCrew, ListCrews, UpdateCrew,
};
use canopy_protocol::graph::Member;

use crate::cli::{Context, graph, output};
use crate::id;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the crews
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show a crew's members, and what is bound to it
    Show {
        name: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Make a crew: a list of agents that ensembles, nodes and hooks can share
    #[command(group = clap::ArgGroup::new("who").required(true).args(["member", "from_ensemble"]))]
    Create {
        name: String,
        #[command(flatten)]
        content: Content,
    },
    /// Change a crew; what is bound to it follows
    #[command(group = clap::ArgGroup::new("change").required(true).multiple(true)
        .args(["member", "from_ensemble", "description", "rename"]))]
    Edit {
        name: String,
        /// Its new name
        #[arg(long, value_name = "NAME")]
        rename: Option<String>,
        #[command(flatten)]
        content: Content,
    },
    /// Delete a crew that nothing is bound to
    Delete { name: String },
}

#[derive(clap::Args)]
pub struct Content {
    /// All its members, in order; repeat the flag, or separate them with commas
    #[arg(long, aliases = ["members", "agent"], value_name = "CLI[/MODEL]")]
    #[arg(value_delimiter = ',', value_parser = member)]
    member: Vec<Member>,
    /// Take the members of this ensemble
    #[arg(long, value_name = "ENSEMBLE", conflicts_with = "member")]
    from_ensemble: Option<String>,
    /// The graph that has that ensemble
    #[arg(long, requires = "from_ensemble")]
    graph: Option<String>,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let mut connection = context.connect()?;
    let request = |name, Content { member, from_ensemble, graph, description }| CreateCrew {
        name,
        description,
        members: (!member.is_empty()).then_some(member),
        from_ensemble,
        graph_id: graph.map(|graph| graph::nearest(context, graph)),
        others: Default::default(),
    };
    match command {
        Command::List { json: true } => output::json(&connection.call(&ListCrews {})?.crews),
        Command::List { json: false } => list(connection.call(&ListCrews {})?.crews),
        Command::Show { name, json: true } => output::json(&connection.call(&GetCrew { name })?),
        Command::Show { name, json: false } => show(connection.call(&GetCrew { name })?),
        Command::Create { name, content } => show(connection.call(&request(name, content))?),
        Command::Edit { name, rename, content } => {
            let CreateCrew { name, description, members, from_ensemble, graph_id, others } =
                request(name, content);
            let update =
                UpdateCrew { name, rename, description, members, from_ensemble, graph_id, others };
            show(connection.call(&update)?)
        }
        Command::Delete { name } => {
            connection.call(&DeleteCrew { name: name.clone() })?;
            output::note(&format!("Deleted `{name}`."));
            Ok(())
        }
    }
}

/// A model's own name may hold slashes.
fn member(text: &str) -> Result<Member, &'static str> {
    let text = text.trim();
    let (platform, model) =
        text.split_once('/').map_or((text, None), |(it, model)| (it, Some(model)));
    if platform.is_empty() || model == Some("") {
        return Err("write an agent as claude, or as claude/sonnet");
    }
    Ok(Member {
        platform: Some(platform.into()),
        model: model.map(Into::into),
        ..Member::default()
    })
}

fn list(crews: Vec<CrewDetail>) -> Result<()> {
    let rows = crews.into_iter().map(|CrewDetail { crew, bindings, .. }| {
        [crew.name, crew.version.to_string(), bindings.len().to_string(), labels(&crew.members)]
    });
    output::table(["name", "version", "bound", "members"], rows)
}

fn show(CrewDetail { crew, bindings, warnings, .. }: CrewDetail) -> Result<()> {
    output::line(&format!("{}, version {}", crew.name, crew.version))?;
    crew.description.iter().try_for_each(|text| output::line(text))?;
    for (number, member) in (1..).zip(&crew.members) {
        let effort = member.effort.as_ref().map(|effort| format!(", effort {effort}"));
        let timeout = member.timeout_minutes.map(|minutes| format!(", {minutes} min"));
        let details = String::from_iter(effort.into_iter().chain(timeout));
        output::line(&format!("{number:3}. {}{details}", member.label()))?;
    }
    for post in &bindings {
        output::line(&format!("Bound to {} in {}", place(post), post.graph))?;
    }
    warn(&warnings);
    Ok(())
}

pub fn labels(members: &[Member]) -> String {
    Vec::from_iter(members.iter().map(Member::label)).join(", ")
}

pub fn place(post: &Assignment) -> String {
    let of_spec = post.spec_id.as_ref().map(|id| format!(" (spec {})", id::short(id)));
    post.name.clone() + &of_spec.unwrap_or_default()
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| output::note(&format!("warning: {warning}")));
}
