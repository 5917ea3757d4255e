//! The table of operations, and the one place where a request is checked and handed on.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::frame::{self, Request};
use canopy_protocol::{Declaration, Error, ErrorCode, Operation, Role};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

use super::{Call, Caller, Scope, Services};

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
        let capability = capability.clone();
        let handler: Handler = Box::new(move |call, request| {
            let capability = capability.clone();
            Box::pin(async move {
                Ok(frame::fields_of(&method(capability, call, request.decode()?).await?)?)
            })
        });
        let declaration = O::DECLARATION;
        debug_assert!(!self.0.contains_key(declaration.name), "{} twice", declaration.name);
        let tool = declaration.callers.contains(&Role::Agent).then_some(declaration.name);
        let route = Route { declaration, handler, tool, node_tool: false };
        self.0.entry(declaration.name).insert_entry(route).into_mut()
    }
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

    pub async fn dispatch(&self, call: Call, request: Request) -> Result<Reply, Error> {
        let route = self.routes.0.get(request.name.as_str()).ok_or_else(|| {
            let (name, version) = (&request.name, env!("CARGO_PKG_VERSION"));
            Error::bad_request(format!(
                "unknown frame type '{name}'; this daemon ({version}) may be older than its client"
            ))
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
            return Err(Error::forbidden("this token has ended with its process"));
        }
        if !declaration.callers.contains(&caller.role) {
            let name = declaration.name;
            return Err(Error::forbidden(format!("`{name}` is for the user to do; ask them")));
        }
        Ok(())
    }

    /// The MCP tools that `caller` is shown, by name.
    pub fn tools(&self, caller: &Caller) -> impl Iterator<Item = (&'static str, &Declaration)> {
        let is_node = matches!(caller.scope, Some(Scope::Run(_)));
        let shown = self.routes.0.values().filter(move |route| route.node_tool || !is_node);
        shown.filter_map(|route| Some((route.tool?, &route.declaration)))
    }

    /// The name of the operation behind an MCP tool.
    pub fn operation_of(&self, tool: &str) -> Option<&'static str> {
        let route = self.routes.0.values().find(|route| route.tool == Some(tool))?;
        Some(route.declaration.name)
    }
}

fn refusal(operation: &str, failure: &anyhow::Error) -> Error {
    let message = format!("{failure:#}");
    let code = failure.downcast_ref::<Error>().map_or(ErrorCode::Internal, |error| error.code);
    if code == ErrorCode::Internal {
        tracing::warn!("{operation} failed: {message}");
    }
    Error::new(code, message)
}
