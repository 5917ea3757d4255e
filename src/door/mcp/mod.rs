//! Operations as MCP tools. No session is kept, so a restart of the daemon breaks none.

mod arguments;
mod families;
mod schema;
mod toolbox;

use std::sync::Arc;

use anyhow::{Context as _, Result};
use axum::http::request::Parts;
use canopy_protocol::tools::{CallTool, Image, Tool, ToolOutcome};
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::Value;

use crate::dispatch::{Call, Caller, Fields};
pub use arguments::read_for;
pub use toolbox::Toolbox;

pub type McpRequest = RequestContext<RoleServer>;

/// Who has the tools: this process, or a daemon that it reaches.
pub trait ToolSource: Send + Sync + 'static {
    fn tools(&self, request: &McpRequest) -> impl Future<Output = Result<Vec<Tool>>> + Send;

    fn call(
        &self,
        request: &McpRequest,
        tool: CallTool,
    ) -> impl Future<Output = Result<ToolOutcome>> + Send;
}

/// The same server over HTTP and over standard input and output.
pub struct McpServer<S>(pub S);

impl<S: ToolSource> ServerHandler for McpServer<S> {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("canopy", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        request: McpRequest,
    ) -> Result<ListToolsResult, ErrorData> {
        if page.and_then(|page| page.cursor).is_some_and(|cursor| !cursor.is_empty()) {
            return Err(ErrorData::invalid_params("the tools are one page; send no cursor", None));
        }
        let tools = self.0.tools(&request).await;
        let tools = tools.map_err(|cause| ErrorData::internal_error(format!("{cause:#}"), None))?;
        let tools = tools.into_iter().map(|Tool { name, description, schema, read_only }| {
            let tool = model::Tool::new(name, description, schema);
            if read_only { tool.annotate(ToolAnnotations::new().read_only(true)) } else { tool }
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        tool: CallToolRequestParams,
        request: McpRequest,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, arguments) = (tool.name.into(), tool.arguments.unwrap_or_default());
        let outcome = self.0.call(&request, CallTool { name, arguments, again: false }).await;
        match outcome.unwrap_or_else(|cause| ToolOutcome::Refused(format!("{cause:#}"))) {
            ToolOutcome::Answered(fields) => Ok(result_of(fields).into()),
            ToolOutcome::Refused(why) => {
                Ok(CallToolResult::error(vec![ContentBlock::text(why)]).into())
            }
            ToolOutcome::NoSuchTool(why) => Err(ErrorData::invalid_params(why, None)),
        }
    }
}

/// Beside an image the rest is plain text, since a client may drop all but structured content.
fn result_of(mut fields: Fields) -> CallToolResult {
    match fields.get("image").and_then(|image| Image::deserialize(image).ok()) {
        Some(Image { mime, base64 }) => {
            fields.remove("image");
            let rest = ContentBlock::text(Value::from(fields).to_string());
            CallToolResult::success(vec![rest, ContentBlock::image(base64, mime)])
        }
        None => CallToolResult::structured(fields.into()),
    }
}

pub struct OverHttp(Arc<Toolbox>);

pub fn service(
    toolbox: Arc<Toolbox>,
) -> StreamableHttpService<McpServer<OverHttp>, NeverSessionManager> {
    let config = StreamableHttpServerConfig::default()
        // The guard has checked the Host, and knows cloud mode's.
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_max_request_body_bytes(super::guard::MAX_BODY_BYTES)
        .with_json_response(true);
    let server = move || Ok(McpServer(OverHttp(toolbox.clone())));
    StreamableHttpService::new(server, Arc::default(), config)
}

impl ToolSource for OverHttp {
    async fn tools(&self, request: &McpRequest) -> Result<Vec<Tool>> {
        self.0.shown_to(&caller(request)?)
    }

    async fn call(&self, request: &McpRequest, tool: CallTool) -> Result<ToolOutcome> {
        let (caller, abandoned) = (caller(request)?, request.ct.clone());
        let parts = request.extensions.get::<Parts>();
        let browser_session = parts.and_then(|parts| super::lane::browser_session(&parts.headers));
        let call =
            Call { caller, client: None, req: None, relayed: None, browser_session, abandoned };
        self.0.call(call, tool).await
    }
}

fn caller(request: &McpRequest) -> Result<Caller> {
    let parts = request.extensions.get::<Parts>();
    parts.and_then(|parts| parts.extensions.get().cloned()).context("the caller is unknown")
}
