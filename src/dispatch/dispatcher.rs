//! The one place where a request is checked and handed on.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::frame::Request;
use canopy_protocol::skew::{UNKNOWN_OPERATION, VERSION};
use canopy_protocol::{Declaration, Error, ErrorCode, Role, browser};
use futures_util::FutureExt;

use super::routes::Route;
use super::{Assessment, Call, Caller, Fields, Gate, Routes, Scope, Services, lane, peers};
use crate::redact::{hide_tokens, hide_tokens_in_json};

pub struct Reply {
    pub frame: &'static str,
    pub fields: Fields,
}

pub struct Dispatcher {
    pub services: Arc<Services>,
    routes: Routes,
    gate: Arc<dyn Gate>,
}

impl Dispatcher {
    pub fn new(services: Arc<Services>, routes: Routes, gate: Arc<dyn Gate>) -> Arc<Self> {
        let dispatcher = Arc::new(Self { services, routes, gate });
        dispatcher.gate.serve(&dispatcher);
        dispatcher
    }

    /// No token gets from an agent's request into what is stored or passed on.
    pub async fn dispatch(&self, call: Call, mut request: Request) -> Result<Reply, Error> {
        if call.caller.role == Role::Agent {
            request.fields.values_mut().for_each(hide_tokens_in_json);
        }
        if call.caller.is_lane_only {
            lane::permit(call.caller.role, &request)?;
        }
        let (call, route) = (self.placed(call), self.route(&request)?);
        let Declaration { name, reply, .. } = route.declaration;
        self.permit(&call.caller, &route.declaration)?;
        if matches!(call.caller.role, Role::Device | Role::Guest) {
            peers::permit(&call, &request, &route.declaration, &self.services.config.current())?;
            peers::lend_environment(&call, name).await;
        }
        let work = match route.is_gated && call.caller.role == Role::Agent {
            true => self.gate.clone().pass(call, request),
            false => (route.handler)(call, request),
        };
        Ok(Reply { frame: reply, fields: guarded(name, work).await? })
    }

    /// For the gate.
    pub async fn assess(&self, call: Call, request: Request) -> Result<Assessment, Error> {
        let route = self.route(&request)?;
        guarded(route.declaration.name, (route.assessor)(call, request)).await
    }

    /// For the gate, once it lets a call through. The caller's process may have ended by then.
    pub async fn perform(&self, call: Call, request: Request) -> Result<Fields, Error> {
        let route = self.route(&request)?;
        guarded(route.declaration.name, (route.handler)(call, request)).await
    }

    /// Whether this call is parked, so that sending it again only waits on.
    pub async fn is_parked(&self, call: &Call, request: &Request) -> bool {
        self.gate.holds(&self.placed(call.clone()), request).await
    }

    /// A thread's agent runs in an empty folder, and its calls are made from the thread's project.
    fn placed(&self, mut call: Call) -> Call {
        if let Some(Scope::Thread(id)) = &call.caller.scope {
            call.relayed = self.services.thread_environment(id);
        }
        call
    }

    fn route(&self, Request { name, .. }: &Request) -> Result<&Route, Error> {
        self.routes.0.get(name.as_str()).ok_or_else(|| {
            let mut name = name.clone();
            hide_tokens(&mut name);
            Error::bad_request(format!("{UNKNOWN_OPERATION} '{name:.60}' in Canopy {VERSION}"))
        })
    }

    fn permit(&self, caller: &Caller, declaration: &Declaration) -> Result<(), Error> {
        if caller.scope.as_ref().is_some_and(|scope| !self.services.tokens.is_live(scope)) {
            return Err(token_has_ended());
        }
        if !declaration.callers.contains(&caller.role) {
            let name = declaration.name;
            return Err(Error::forbidden(match caller.role {
                Role::Device => format!("`{name}` can be done only at the host"),
                Role::Guest => format!("`{name}` is not for guests"),
                _ => format!("`{name}` is for the user to do; ask them"),
            }));
        }
        if browser::is_operation(declaration.name) && !self.services.tokens.has_browser(caller) {
            return Err(Error::forbidden(
                "this node has no browser; only an agent node whose config has `browser = true` \
                 gets one, so do without or report a blocker",
            ));
        }
        Ok(())
    }

    /// Every operation, and whether an agent's call of it would come before the gate.
    pub fn declared(&self) -> impl Iterator<Item = (Declaration, bool)> {
        self.routes.0.values().map(|route| (route.declaration, route.is_gated))
    }

    /// The operations that are MCP tools, each with its name as one and whether nodes are shown it.
    pub fn tools(&self) -> impl Iterator<Item = (&'static str, Declaration, bool)> {
        let routes = self.routes.0.values();
        routes.filter_map(|route| Some((route.tool?, route.declaration, route.node_tool)))
    }
}

pub fn token_has_ended() -> Error {
    Error::forbidden("this token has ended with its process")
}

/// Turns a failure or a panic into a refusal, with no token in it.
async fn guarded<T>(operation: &str, work: impl Future<Output = Result<T>>) -> Result<T, Error> {
    let Ok(outcome) = AssertUnwindSafe(work).catch_unwind().await else {
        let bug = format!("{operation} hit a bug in Canopy; `canopy daemon logs` has the details");
        return Err(Error::new(ErrorCode::Internal, bug));
    };
    outcome.map_err(|failure| {
        let mut message = format!("{failure:#}");
        hide_tokens(&mut message);
        let code = failure.downcast_ref::<Error>().map_or(ErrorCode::Internal, |error| error.code);
        if code == ErrorCode::Internal {
            tracing::warn!("{operation} failed: {message}");
        }
        Error::new(code, message)
    })
}
