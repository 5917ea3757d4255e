//! `/mcp`: operations as tools. It keeps no session, so a restart of the daemon breaks none.

use std::sync::Arc;

use axum::http::request::Parts;
use canopy_protocol::Role;
use canopy_protocol::frame::Request;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use crate::dispatch::{Call, Caller, Dispatcher};

pub fn service(dispatcher: Arc<Dispatcher>) -> StreamableHttpService<Tools, NeverSessionManager> {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    StreamableHttpService::new(move || Ok(Tools(dispatcher.clone())), Arc::default(), config)
}

pub struct Tools(Arc<Dispatcher>);

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("canopy", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let caller = agent(&context)?;
        let tools = self.0.tools(&caller);
        let tools =
            tools.map(|(name, declared)| Tool::new(name, declared.doc, (declared.schema)()));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        tool: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown =
            || ErrorData::invalid_params(format!("there is no tool `{}`", tool.name), None);
        let name = self.0.operation_of(&tool.name).ok_or_else(unknown)?.into();
        let request = Request { name, fields: tool.arguments.unwrap_or_default() };
        let call = Call { caller: agent(&context)?, client: None, abandoned: context.ct.clone() };
        let result = match self.0.dispatch(call, request).await {
            Ok(reply) => CallToolResult::structured(reply.fields.into()),
            Err(refusal) => CallToolResult::error(vec![ContentBlock::text(refusal.message)]),
        };
        Ok(result.into())
    }
}

/// Whoever comes by MCP is an agent, whatever its token.
fn agent(context: &RequestContext<RoleServer>) -> Result<Caller, ErrorData> {
    let caller =
        context.extensions.get::<Parts>().and_then(|parts| parts.extensions.get::<Caller>());
    let caller = caller.ok_or_else(|| ErrorData::internal_error("the caller is unknown", None))?;
    Ok(Caller { role: Role::Agent, scope: caller.scope.clone() })
}
