//! `canopy graph simulate`

use std::path::Path;

use anyhow::Result;

use super::control::is_file;
use super::{documents, get, nearest};
use crate::cli::{Context, installing, output};
use crate::graph::simulation::{Wish, simulate};

#[derive(clap::Args)]
pub struct Arguments {
    /// A graph, or the path of its file
    graph: String,
    /// This node fails once; repeat it for later visits, or for other nodes
    #[arg(long, value_name = "NODE")]
    fail: Vec<String>,
    /// This node gives no verdict once; may be repeated
    #[arg(long, value_name = "NODE")]
    error: Vec<String>,
    /// This router takes that route once, in place of its first; may be repeated
    #[arg(long, value_name = "NODE=LABEL", value_parser = route)]
    route: Vec<(String, Wish)>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn route(written: &str) -> Result<(String, Wish), &'static str> {
    let (node, label) = written.rsplit_once('=').ok_or("write it as NODE=LABEL")?;
    Ok((node.into(), Wish::Route(label.into())))
}

pub fn run(
    context: &Context,
    Arguments { graph, fail, error, route, json }: Arguments,
) -> Result<()> {
    let document = match is_file(&graph) {
        true => documents::document(context, Path::new(&graph))?,
        false => get(context, nearest(context, graph))?.document,
    };
    let failures = fail.into_iter().map(|node| (node, Wish::Fail));
    let wishes = failures.chain(error.into_iter().map(|node| (node, Wish::NoVerdict))).chain(route);
    let simulation = simulate(&document, wishes.collect(), &installing::settings(context))?;
    if json {
        return output::json(&simulation);
    }
    let rows = simulation.route.into_iter().map(|stop| {
        [stop.node, stop.label.map_or(stop.status.to_string(), |label| format!("route:{label}"))]
    });
    output::table(["node", "result"], rows)?;
    let why = simulation.reason.map_or(".".into(), |reason| format!(": {reason}"));
    output::line(&format!("\nThe spec ends {}{why}", simulation.outcome))
}
