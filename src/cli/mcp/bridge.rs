//! `canopy stdio`: the daemon's MCP tools on standard input and output.
//!
//! Each request has a connection of its own, so none outlives a daemon and none waits for another.

use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use anyhow::Result;
use canopy_protocol::Operation;
use canopy_protocol::client::ClientError;
use canopy_protocol::tools::{CallTool, ListTools, Tool, ToolOutcome};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::task::spawn_blocking;

use crate::cli::Context;
use crate::door::{McpRequest, McpServer, ToolSource};

/// How many daemons in a row may die over one request.
const TRIES: usize = 5;

pub fn serve(context: &Context) -> Result<()> {
    context.connect_or_start()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        match McpServer(Bridge(context.clone())).serve(rmcp::transport::stdio()).await {
            Ok(server) => Ok(server.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(cause.into()),
        }
    });
    // A thread may still be waiting for an answer that nobody will read.
    runtime.shutdown_background();
    served
}

struct Bridge(Context);

impl ToolSource for Bridge {
    async fn tools(&self, request: &McpRequest) -> Result<Vec<Tool>> {
        Ok(self.ask(request, |_| ListTools {}).await?.tools)
    }

    async fn call(&self, request: &McpRequest, tool: CallTool) -> Result<ToolOutcome> {
        Ok(self.ask(request, |again| CallTool { again, ..tool.clone() }).await?.outcome)
    }
}

impl Bridge {
    /// `operation` is told whether it was sent before, to a daemon that never answered.
    async fn ask<O: Operation>(
        &self,
        request: &McpRequest,
        operation: impl Fn(bool) -> O,
    ) -> Result<O::Reply> {
        for earlier_tries in 0..TRIES {
            let (context, operation) = (self.0.clone(), operation(earlier_tries > 0));
            let mut connection = spawn_blocking(move || match earlier_tries {
                0 => context.connect_or_start(),
                // A daemon that was stopped in mid-request is not started against that wish.
                _ => context.connect(),
            })
            .await??;
            let socket = UnixStream::from(connection.as_fd().try_clone_to_owned()?);
            let answer = spawn_blocking(move || connection.call(&operation));
            let Some(answer) = request.ct.run_until_cancelled(answer).await else {
                socket.shutdown(Shutdown::Both)?;
                anyhow::bail!("the request was cancelled");
            };
            match answer? {
                Err(ClientError::Unreachable) => {}
                answer => return Ok(answer?),
            }
        }
        anyhow::bail!("the daemon keeps restarting; see `canopy daemon logs`")
    }
}
