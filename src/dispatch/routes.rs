//! The table of operations.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::frame::{self, Request};
use canopy_protocol::{Declaration, Operation, Risk, Role};
use futures_util::future::BoxFuture;

use super::{Assessment, Call, Fields};

type Step<T> = Box<dyn Fn(Call, Request) -> BoxFuture<'static, Result<T>> + Send + Sync>;

pub struct Route {
    pub(super) declaration: Declaration,
    pub(super) handler: Step<Fields>,
    pub(super) assessor: Step<Assessment>,
    /// Whether an agent's call comes before the gate.
    pub(super) is_gated: bool,
    /// Its name as an MCP tool, if it is one.
    pub(super) tool: Option<&'static str>,
    pub(super) node_tool: bool,
}

impl Route {
    /// For a write that is only an agent speaking of itself or to the user, so never asks.
    pub fn ungated(&mut self) -> &mut Self {
        self.is_gated = false;
        self
    }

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
pub struct Routes(pub(super) BTreeMap<&'static str, Route>);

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
        // A person is not asked about a call that could not even be read.
        let assessor: Step<Assessment> = Box::new(move |_, request| {
            Box::pin(async move { Ok(request.decode::<O>().map(|_| as_declared(declaration))?) })
        });
        let is_gated = declaration.risk != Risk::Read;
        let route = Route { declaration, handler, assessor, is_gated, tool, node_tool: false };
        self.0.entry(declaration.name).insert_entry(route).into_mut()
    }

    /// Has `method` work out what an agent's call would do, from what the operation declares. It
    /// changes nothing, and an error of its own refuses the call before anyone is asked.
    pub fn assess<C, O, F>(
        &mut self,
        assessor: &Arc<C>,
        method: fn(Arc<C>, Call, O, Assessment) -> F,
    ) where
        C: Send + Sync + 'static,
        O: Operation,
        F: Future<Output = Result<Assessment>> + Send + 'static,
    {
        let (name, assessor) = (O::DECLARATION.name, assessor.clone());
        let Some(route) = self.0.get_mut(name) else { unreachable!("{name} has no route") };
        route.assessor = Box::new(move |call, request| {
            let (assessor, declared) = (assessor.clone(), as_declared(O::DECLARATION));
            Box::pin(async move { method(assessor, call, request.decode()?, declared).await })
        });
    }

    /// Takes from an operation that has a route the requests for which `is_wanted` holds.
    pub fn divert<C, O, F>(
        &mut self,
        capability: &Arc<C>,
        is_wanted: fn(&Call, &O) -> bool,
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
            Ok(operation) if is_wanted(&call, &operation) => diverted(call, request),
            _ => usual(call, request),
        });
        self.0.insert(name, route);
    }

    /// Tells `observer` of each request of one operation that succeeds, if `is_wanted` holds for its
    /// call. Other operations pay nothing for it.
    pub fn observe<O: Operation>(
        &mut self,
        is_wanted: impl Fn(&Call) -> bool + Send + Sync + 'static,
        observer: impl Fn(O, O::Reply) + Send + Sync + 'static,
    ) {
        let observer = move |request: Request, reply: Fields| {
            if let (Ok(request), Ok(reply)) = (request.decode(), frame::decode("a reply", reply)) {
                observer(request, reply);
            }
        };
        self.observe_named(O::DECLARATION.name, Box::new(is_wanted), Arc::new(observer));
    }

    fn observe_named(
        &mut self,
        name: &'static str,
        is_wanted: Box<dyn Fn(&Call) -> bool + Send + Sync>,
        observer: Arc<dyn Fn(Request, Fields) + Send + Sync>,
    ) {
        let Some(mut route) = self.0.remove(name) else { unreachable!("{name} has no route") };
        let usual = route.handler;
        route.handler = Box::new(move |call, request| {
            if !is_wanted(&call) {
                return usual(call, request);
            }
            let (work, observer) = (usual(call, request.clone()), observer.clone());
            Box::pin(async move { work.await.inspect(|reply| observer(request, reply.clone())) })
        });
        self.0.insert(name, route);
    }
}

fn handler<C, O, F>(capability: Arc<C>, method: fn(Arc<C>, Call, O) -> F) -> Step<Fields>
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

/// What an operation is taken for if nothing looks closer.
fn as_declared(Declaration { name, risk, .. }: Declaration) -> Assessment {
    Assessment {
        risk,
        caution: None,
        title: format!("call {name}"),
        details: Vec::new(),
        allowing: None,
    }
}
