//! What every request must bring: a token, no web page behind it, and a body that fits.

use std::sync::Arc;

use axum::Router;
use axum::extract::{ConnectInfo, DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::http::header::{
    AUTHORIZATION, AsHeaderName, CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, HOST, ORIGIN,
};
use axum::http::uri::Authority;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use tokio_util::sync::CancellationToken;

use super::lobby::Ticket;
use crate::dispatch::{Caller, Dispatcher};

pub const MAX_BODY_BYTES: usize = 4 << 20;

/// Cancelled when the token that a request came with has ended.
#[derive(Clone)]
pub struct TokenEnd(pub CancellationToken);

/// Routes that can be reached only through a guard. None can be added beside them.
pub struct Guarded(Router);

impl Guarded {
    /// For `tokenless` only the Host is checked. Each gets its connection's `Ticket` as an
    /// extension, and must admit it once the caller has proved itself, or the lobby may close it.
    pub fn new(routes: Router, tokenless: Router, dispatcher: Arc<Dispatcher>) -> Self {
        let routes = routes.layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
        let guard = middleware::from_fn_with_state(dispatcher, admit);
        let guarded = Router::new().fallback_service(routes).layer(guard);
        Self(tokenless.layer(middleware::from_fn(admit_tokenless)).fallback_service(guarded))
    }

    pub fn serve(self, local: super::local::Listener, tcp: super::lobby::Listener) {
        let with_tickets = self.0.clone().into_make_service_with_connect_info::<Ticket>();
        tokio::spawn(axum::serve(tcp, with_tickets).into_future());
        tokio::spawn(axum::serve(local, self.0).into_future());
    }
}

/// Those with words say what to do instead.
pub enum Refusal {
    Host(&'static str),
    Origin,
    Token(&'static str),
    Size,
}

const NO_TOKEN: Refusal =
    Refusal::Token("send daemon.token or a running process's CANOPY_CALLER as a Bearer token");

async fn admit(
    State(dispatcher): State<Arc<Dispatcher>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    check_origin(&request, &format!("http://{}", loopback_host(&request)?))?;
    let known = bearer(&request).and_then(|token| dispatcher.services.tokens.caller(token));
    pass_on(known.ok_or(NO_TOKEN)?, request, next).await
}

/// Passes the request on with its `Caller` and `TokenEnd`, or refuses it with its body unread.
pub async fn pass_on(
    (caller, ended): (Caller, CancellationToken),
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let length = header(&request, CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok());
    if length.is_some_and(|length| length > MAX_BODY_BYTES as u64) {
        return Err(Refusal::Size);
    }
    let extensions = request.extensions_mut();
    extensions.get::<ConnectInfo<Ticket>>().inspect(|ticket| ticket.admit());
    extensions.insert(caller);
    extensions.insert(TokenEnd(ended.clone()));
    ended.run_until_cancelled(next.run(request)).await.ok_or(NO_TOKEN)
}

async fn admit_tokenless(mut request: Request, next: Next) -> Result<Response, Refusal> {
    loopback_host(&request)?;
    let extensions = request.extensions_mut();
    let ticket = extensions.get::<ConnectInfo<Ticket>>().map(|ticket| ticket.0.clone());
    extensions.insert(ticket.unwrap_or_default());
    Ok(next.run(request).await)
}

pub fn bearer(request: &Request) -> Option<&str> {
    let (scheme, token) = header(request, AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

pub fn loopback_host(request: &Request) -> Result<&str, Refusal> {
    host_among(request, is_loopback)
        .ok_or(Refusal::Host("address the daemon as localhost or 127.0.0.1"))
}

/// Any port will do, since a tunnel may forward one to another.
pub fn is_loopback(name: &Authority) -> bool {
    matches!(name.host(), "localhost" | "127.0.0.1" | "[::1]")
}

pub fn host_among(request: &Request, is_ours: impl Fn(&Authority) -> bool) -> Option<&str> {
    let is_ours = |name: &Authority| is_ours(name) && !name.as_str().contains('@');
    let host = header(request, HOST)?;
    (is_ours(&host.parse().ok()?) && request.uri().authority().is_none_or(is_ours)).then_some(host)
}

/// A program sends no `Origin`, and passes.
pub fn check_origin(request: &Request, own: &str) -> Result<(), Refusal> {
    let mut origins = request.headers().get_all(ORIGIN).iter();
    origins.all(|origin| origin == own).then_some(()).ok_or(Refusal::Origin)
}

/// One that is given twice counts as absent.
pub fn header(request: &Request, name: impl AsHeaderName) -> Option<&str> {
    let mut values = request.headers().get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, word, message) = match self {
            Self::Host(advice) => (StatusCode::FORBIDDEN, "forbidden_host", advice.into()),
            Self::Origin => (
                StatusCode::FORBIDDEN,
                "forbidden_origin",
                "another site's page may not call the daemon".into(),
            ),
            Self::Token(advice) => (StatusCode::UNAUTHORIZED, "unauthorized", advice.into()),
            Self::Size => (
                StatusCode::PAYLOAD_TOO_LARGE,
                "too_large",
                format!("a body may hold {} MiB at most", MAX_BODY_BYTES >> 20),
            ),
        };
        let body = serde_json::json!({"error": word, "message": message}).to_string();
        (status, [(CONTENT_TYPE, "application/json"), (CONNECTION, "close")], body).into_response()
    }
}
