//! The operations that make and cancel appointments.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use canopy_protocol::Error;
use canopy_protocol::graph::{Continuation, GraphStatus, LogKind, RunGraph};
use canopy_protocol::trigger::{ScheduleAutorun, ScheduleContinue, ScheduleRun, Scheduled};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use rusqlite::Connection;

use super::Triggers;
use super::appointments::{self, Appointment, Purpose};
use crate::dispatch::{Call, Scope};
use crate::graph::log::{self, Line};
use crate::graph::{budget, graphs, runs};
use crate::harness::limit::{self, TroubleKind};
use crate::schedule;

impl Triggers {
    pub(super) async fn schedule_autorun(
        self: Arc<Self>,
        call: Call,
        request: ScheduleAutorun,
    ) -> Result<Scheduled> {
        let due = self.autorun_time(&request)?;
        self.appoint(&call, request.graph_id, Purpose::Autorun, due, None, None).await
    }

    /// With none, the request cancels.
    pub fn autorun_time(&self, request: &ScheduleAutorun) -> Result<Option<Timestamp>> {
        let ScheduleAutorun { at, quota_reset_message, .. } = request.clone();
        let now = ZonedDateTime::now();
        Ok(match (given(at), quota_reset_message) {
            (Some(_), Some(message)) if !message.trim().is_empty() => {
                bail!(Error::bad_request("give `at` or `quota_reset_message`, not both"))
            }
            (Some(at), _) => Some(schedule::moment(&at, &now)?),
            (None, Some(message)) => Some(self.end_of_limit(&message, &now)?),
            (None, None) => None,
        })
    }

    pub(super) async fn schedule_continue(
        self: Arc<Self>,
        call: Call,
        request: ScheduleContinue,
    ) -> Result<Scheduled> {
        let due = continue_time(&request)?;
        self.appoint(&call, request.graph_id, Purpose::Continue, due, request.action, None).await
    }

    pub(super) async fn schedule_run(
        self: Arc<Self>,
        call: Call,
        ScheduleRun { at, run }: ScheduleRun,
    ) -> Result<Scheduled> {
        let due = schedule::moment(&at, &ZonedDateTime::now())?;
        // What can be refused now must not wait until nobody is there to see it.
        let (id, _) = self.engine.launch_of(run.clone()).await?;
        budget::amended(
            Default::default(),
            &run.budget,
            &due.to_zoned_datetime(TimeZone::system()),
        )?;
        let run = Some(RunGraph { graph_id: id.clone(), ..run });
        self.appoint(&call, Some(id), Purpose::Autorun, Some(due), None, run).await
    }

    fn end_of_limit(&self, message: &str, now: &ZonedDateTime) -> Result<Timestamp, Error> {
        let trouble = limit::read(message, now).or_else(|| limit::read_error(message, now));
        let why = match trouble.as_ref().map(|trouble| trouble.kind) {
            Some(TroubleKind::Pay) => "the limit lifts only when it is paid for",
            Some(TroubleKind::Login) => "it tells of a rejected login",
            _ => "it gives no time at which a limit resets",
        };
        // A message may have been cut down to its time, as in `resets 1pm (UTC)`.
        let trouble =
            trouble.or_else(|| limit::read_error(&format!("Usage limit: {message}"), now));
        let settings = self.services.config.current();
        let resume = |it: limit::Trouble| it.resume_at(&settings, now.timestamp()).or(it.resets_at);
        trouble.and_then(resume).ok_or_else(|| {
            Error::bad_request(format!(
                "could not derive a reset instant from the message: {why}; give `at`, or report a \
                 blocker"
            ))
        })
    }

    /// With no time, cancels.
    async fn appoint(
        &self,
        call: &Call,
        named: Option<String>,
        purpose: Purpose,
        due: Option<Timestamp>,
        action: Option<Continuation>,
        run: Option<RunGraph>,
    ) -> Result<Scheduled> {
        let scope = call.caller.scope.clone();
        let found = self.services.store.transact(move |tx| graph_meant(tx, named, scope));
        let graph_id = found.await?;
        let env = match call.caller.scope {
            Some(Scope::Run(_) | Scope::Errand(_)) => {
                Some(self.engine.environment_of(&graph_id).await)
            }
            Some(Scope::Thread(_)) => call.given_environment(),
            _ => call.client.as_ref().and_then(|client| client.environment()),
        };
        match env.filter(|_| due.is_some()) {
            Some(env) => self.environments.lock().insert((graph_id.clone(), purpose), env),
            None => self.environments.lock().remove(&(graph_id.clone(), purpose)),
        };
        let change = self.change(&graph_id, move |db, id| match due {
            Some(due) => {
                let graph_id = id.into();
                make(
                    db,
                    &Appointment {
                        graph_id,
                        purpose,
                        due,
                        action,
                        run,
                        tried_at: None,
                        has_waited: false,
                    },
                )
                .map(Some)
            }
            None => cancel(db, id, purpose),
        });
        let message = change.await?;
        self.rescheduled.notify_one();
        let changed = message.is_some();
        let message = message.unwrap_or(format!("There was no {} to cancel.", purpose.noun()));
        Ok(Scheduled { graph_id, at: due, changed, message })
    }
}

/// Models fill the parameters that they mean to leave out with empty text.
fn given(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.trim().is_empty())
}

/// With none, the request cancels.
pub fn continue_time(request: &ScheduleContinue) -> Result<Option<Timestamp>> {
    ensure!(
        request.action != Some(Continuation::RunFromNode),
        Error::bad_request(
            "`run_from_node` cannot be scheduled; use retry_current_node, skip_next_spec or no action"
        )
    );
    Ok(given(request.at.clone())
        .map(|at| schedule::moment(&at, &ZonedDateTime::now()))
        .transpose()?)
}

pub fn graph_meant(db: &Connection, named: Option<String>, scope: Option<Scope>) -> Result<String> {
    match (given(named), scope) {
        (Some(named), _) => graphs::resolve(db, &named),
        (None, Some(Scope::Run(run_id))) => {
            let own = graphs::get(db, &runs::get(db, &run_id)?.1)?;
            let refusal = "a background agent is tried again by itself; end your run instead";
            ensure!(!own.is_background(), Error::bad_request(refusal));
            Ok(own.id)
        }
        (None, _) => {
            bail!(Error::bad_request("only a node may leave out `graph_id`; name the graph"))
        }
    }
}

fn make(db: &Connection, appointment: &Appointment) -> Result<String> {
    let Appointment { graph_id, purpose, due, .. } = appointment;
    let graph = graphs::get(db, graph_id)?;
    let name = graph.name();
    ensure!(
        !graph.archived,
        Error::bad_request(format!(
            "`{name}` is archived; bring it back with `canopy graph restore`"
        ))
    );
    let when = match *due <= Timestamp::now() {
        true => "now".into(),
        false => format!("at {}", schedule::local(*due)),
    };
    let message = match (purpose, graph.status) {
        _ if appointment.run.is_some() => format!("`{name}` starts {when}."),
        (Purpose::Autorun, GraphStatus::Draft) => format!("`{name}` starts {when}."),
        (_, GraphStatus::Failed) | (Purpose::Continue, GraphStatus::Paused) => {
            format!("`{name}` goes on {when}.")
        }
        (Purpose::Autorun, GraphStatus::Running) => {
            format!("If `{name}` fails, it goes on {when} or as soon after as it does.")
        }
        (Purpose::Autorun, GraphStatus::Paused) => format!(
            "An autorun is set {when}, but it does not end a pause that you or a blocker made; to \
             have `{name}` go on, schedule a continue (`--continue`)."
        ),
        (Purpose::Autorun, status) => format!(
            "An autorun is set {when}, but `{name}` is {status} and is left so unless it is reset."
        ),
        (Purpose::Continue, _) => format!("If `{name}` is paused by then, it goes on {when}."),
    };
    appointments::make(db, appointment)?;
    log::append(db, graph_id, Line::new(LogKind::AutorunScheduled, &message)).map(|()| message)
}

fn cancel(db: &Connection, graph_id: &str, purpose: Purpose) -> Result<Option<String>> {
    if !appointments::cancel(db, graph_id, purpose)? {
        return Ok(None);
    }
    let message = format!("The {} is cancelled.", purpose.noun());
    log::append(db, graph_id, Line::new(LogKind::AutorunScheduled, &message))?;
    Ok(Some(message))
}
