//! The daemon and its keeper, if they run.

use anyhow::Result;
use canopy_protocol::advisory::{Level, ListAdvisories};
use canopy_protocol::client::Connection;
use canopy_protocol::daemon::GetStatus;

use super::{Finding, Status};
use crate::cli::Context;
use crate::cli::context::OutOfOrder;
use crate::keeper;

const PART: &str = "daemon";

/// What is found of it, and what it advises.
pub fn examine(context: &Context) -> (Vec<Finding>, Vec<Finding>) {
    let found = context.connect_if_running().and_then(|connection| match connection {
        Some(connection) => running(context, connection),
        None => Ok((vec![Status::Ok.of(PART, "not running; `canopy` starts it")], Vec::new())),
    });
    found.unwrap_or_else(|failure| {
        let why = failure.downcast_ref::<OutOfOrder>().map(ToString::to_string);
        (vec![Status::Fault.of(PART, why.unwrap_or_else(|| format!("{failure:#}")))], Vec::new())
    })
}

fn running(context: &Context, mut connection: Connection) -> Result<(Vec<Finding>, Vec<Finding>)> {
    let status = connection.call(&GetStatus {})?;
    let mut detail =
        format!("version {}, pid {}, port {}", status.version, status.pid, status.port);
    if let Some(keeper) = keeper::standing(&context.home).filter(|it| it.version != status.version)
    {
        detail += &format!(", under a keeper of {}, which may stay", keeper.version);
    }
    let mut findings = vec![Status::Ok.of(PART, detail)];
    findings.extend(connection.hello().skew().map(|it| Status::Warning.of(PART, it.to_string())));
    // An agent may not list them.
    let advisories = connection.call(&ListAdvisories {}).unwrap_or_default().items;
    let advised = advisories.into_iter().map(|advisory| {
        let status = if advisory.level == Level::Fault { Status::Fault } else { Status::Warning };
        status.of(&advisory.topic, advisory.text)
    });
    Ok((findings, advised.collect()))
}
