//! Threads, their sessions, and the acknowledgement of a panel's call.

use axum::http::Method;
use canopy_protocol::thread::{
    CreateThread, CreateThreadSession, EscalateThread, Escalation, GetThread, SendTurn,
    SessionLaunch, SetThreadProject, Thread, TurnAccepted,
};
use canopy_protocol::vista::AckVista;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::nullable::Nullable;
use super::{Answer, Api, Endpoint, Exchange};

pub fn declare(api: &mut Api) {
    let (at, post) =
        (Endpoint::new, |path, name, what| Endpoint::new(Method::POST, path, name, what));
    api.write(post("/sessions", "createSession", "Start a thread with a full agent session"), open);
    api.write(post("/threads", "createThread", "Start a thread"), create);
    api.read(at(Method::GET, "/threads/{threadId}", "getThread", "Read a thread"), get);
    api.write(post("/threads/{threadId}/turns", "sendMessage", "Send a message"), send);
    let project = "/threads/{threadId}/project";
    api.write(at(Method::PUT, project, "setProject", "Switch or clear its project"), set_project);
    api.write(post("/threads/{threadId}/escalate", "escalate", "Open its full session"), escalate);
    api.write(post("/threads/{threadId}/vista-ack", "ackVista", "Answer a `vista_*` call"), ack);
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CreateCanopySessionDto {
    /// The same key never makes two sessions.
    idempotency_key: String,
    launch: SessionLaunch,
    title: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CreateCanopyThreadDto {
    /// By default, the start of its first message.
    title: Option<String>,
    /// By default, the first installed one that can run with no shell or file tools.
    harness: Option<String>,
    model: Option<String>,
    /// An absolute path in the project that it is about.
    project_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct SendCanopyMessageDto {
    message: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SetProjectContextDto {
    /// An absolute path in the project. Null means the whole machine.
    project_id: Nullable<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EscalateDto {
    /// The same key never makes two sessions.
    idempotency_key: String,
    launch: SessionLaunch,
    /// Why the task needs a shell or files. It is told in the thread first.
    reason: String,
    /// The session's name.
    title: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct EmptyDto {}

async fn open(exchange: Exchange, body: CreateCanopySessionDto) -> Answer<Thread> {
    let CreateCanopySessionDto { idempotency_key, launch, title } = body;
    Ok(exchange.call(CreateThreadSession { idempotency_key, launch, title }).await?)
}

async fn create(exchange: Exchange, body: CreateCanopyThreadDto) -> Answer<Thread> {
    let CreateCanopyThreadDto { title, harness, model, project_id: project } = body;
    Ok(exchange.call(CreateThread { title, harness, model, project }).await?)
}

async fn get(exchange: Exchange) -> Answer<Thread> {
    Ok(exchange.call(GetThread { id: exchange.id.clone() }).await?)
}

async fn send(exchange: Exchange, body: SendCanopyMessageDto) -> Answer<TurnAccepted> {
    Ok(exchange.call(SendTurn { id: exchange.id.clone(), message: body.message }).await?)
}

async fn set_project(exchange: Exchange, body: SetProjectContextDto) -> Answer<Thread> {
    let request = SetThreadProject { id: exchange.id.clone(), project: body.project_id.0 };
    Ok(exchange.call(request).await?)
}

async fn escalate(exchange: Exchange, body: EscalateDto) -> Answer<Escalation> {
    let (id, EscalateDto { idempotency_key, launch, reason, title }) = (exchange.id.clone(), body);
    Ok(exchange.call(EscalateThread { id, reason, idempotency_key, launch, title }).await?)
}

async fn ack(exchange: Exchange, body: AckVista) -> Answer<EmptyDto> {
    let thread_id = Some(exchange.call(GetThread { id: exchange.id.clone() }).await?.thread_id);
    exchange.call(AckVista { thread_id, ..body }).await?;
    Ok(EmptyDto {})
}
