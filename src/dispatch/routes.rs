//! The table of operations, and the one place where a request is checked and handed on.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::frame::{self, Request};
use canopy_protocol::skew::{UNKNOWN_OPERATION, VERSION};
use canopy_protocol::{Declaration, Error, ErrorCode, Operation, Role};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

use super::{Call, Caller, Services};
use crate::redact::{hide_tokens, hide_tokens_in_json};

type Fields = Map<String, Value>;
type Handler = Box<dyn Fn(Call, Request) -> BoxFuture<'static, Result<Fields>> + Send + Sync>;

pub struct Route {
    declaration: Declaration,
    handler: Handler,
    /// Its name as an MCP tool, if it is one.
    tool: Option<&'static str>,
    node_tool: bool,
}

impl Route {
    /// Shows it to a node's agent, which is listed only a few tools but may call the others.
    pub fn node_tool(&mut self) -> &mut Self {
        self.node_tool = true;
        self
    }

    /// For a frame whose name says too little among an agent's other tools, or that is no tool.
    pub fn tool_name(&mut self, name: Option<&'static str>) -> &mut Self {
        self.tool = name;
        self
    }
}

#[derive(Default)]
pub struct Routes(BTreeMap<&'static str, Route>);

impl Routes {
    pub fn add<C, O, F>(
        &mut self,
        capability: &Arc<C>,
        method: fn(Arc<C>, Call, O) -> F,
    ) -> &mut Route
    where
        C: Send + Sync + 'static,
        O: Operation,
        F: Future<Output = Result<O::Reply>> + Send + 'static,
    {
        let handler = handler(capability.clone(), method);
        let declaration = O::DECLARATION;
        debug_assert!(!self.0.contains_key(declaration.name), "{} twice", declaration.name);
        let tool = declaration.callers.contains(&Role::Agent).then_some(declaration.name);
        let route = Route { declaration, handler, tool, node_tool: false };
        self.0.entry(declaration.name).insert_entry(route).into_mut()
    }

    /// Takes from an operation that has a route the requests for which `is_wanted` holds.
    pub fn divert<C, O, F>(
        &mut self,
        capability: &Arc<C>,
        is_wanted: fn(&O) -> bool,
        method: fn(Arc<C>, Call, O) -> F,
    ) where
        C: Send + Sync + 'static,
        O: Operation,
        F: Future<Output = Result<O::Reply>> + Send + 'static,
    {
        let name = O::DECLARATION.name;
        let Some(mut route) = self.0.remove(name) else { unreachable!("{name} has no route") };
        let (usual, diverted) = (route.handler, handler(capability.clone(), method));
        route.handler = Box::new(move |call, request| match request.clone().decode() {
            Ok(operation) if is_wanted(&operation) => diverted(call, request),
            _ => usual(call, request),
        });
        self.0.insert(name, route);
    }
}

fn handler<C, O, F>(capability: Arc<C>, method: fn(Arc<C>, Call, O) -> F) -> Handler
where
    C: Send + Sync + 'static,
    O: Operation,
    F: Future<Output = Result<O::Reply>> + Send + 'static,
{
    Box::new(move |call, request| {
        let capability = capability.clone();
        Box::pin(async move {
            Ok(frame::fields_of(&method(capability, call, request.decode()?).await?)?)
        })
    })
}

pub struct Reply {
    pub frame: &'static str,
    pub fields: Fields,
}

pub struct Dispatcher {
    pub services: Arc<Services>,
    routes: Routes,
}

impl Dispatcher {
    pub fn new(services: Arc<Services>, routes: Routes) -> Self {
        Self { services, routes }
    }

    /// No token gets into an error, nor from an agent's request into what is stored or passed on.
    pub async fn dispatch(&self, call: Call, mut request: Request) -> Result<Reply, Error> {
        if call.caller.role != Role::Owner {
            request.fields.values_mut().for_each(hide_tokens_in_json);
        }
        self.route(call, request).await.map_err(|mut error| {
            hide_tokens(&mut error.message);
            error
        })
    }

    async fn route(&self, call: Call, request: Request) -> Result<Reply, Error> {
        let route = self.routes.0.get(request.name.as_str()).ok_or_else(|| {
            let name = &request.name;
            Error::bad_request(format!("{UNKNOWN_OPERATION} '{name:.60}' in Canopy {VERSION}"))
        })?;
        let Declaration { name, reply, .. } = route.declaration;
        self.permit(&call.caller, &route.declaration)?;
        match AssertUnwindSafe((route.handler)(call, request)).catch_unwind().await {
            Ok(Ok(fields)) => Ok(Reply { frame: reply, fields }),
            Ok(Err(failure)) => Err(refusal(name, &failure)),
            Err(_) => Err(Error::new(
                ErrorCode::Internal,
                format!("{name} hit a bug in Canopy; `canopy daemon logs` has the details"),
            )),
        }
    }

    fn permit(&self, caller: &Caller, declaration: &Declaration) -> Result<(), Error> {
        if caller.scope.as_ref().is_some_and(|scope| !self.services.tokens.is_live(scope)) {
            return Err(token_has_ended());
        }
        if !declaration.callers.contains(&caller.role) {
            let name = declaration.name;
            return Err(Error::forbidden(format!("`{name}` is for the user to do; ask them")));
        }
        Ok(())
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

fn refusal(operation: &str, failure: &anyhow::Error) -> Error {
    let message = format!("{failure:#}");
    let code = failure.downcast_ref::<Error>().map_or(ErrorCode::Internal, |error| error.code);
    if code == ErrorCode::Internal {
        tracing::warn!("{operation} failed: {message}");
    }
    Error::new(code, message)
}
