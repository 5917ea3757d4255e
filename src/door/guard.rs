//! What every request must bring: a token, no web page behind it, and a body that fits.

use std::sync::Arc;

use axum::Router;
use axum::extract::{ConnectInfo, DefaultBodyLimit, Request, State};
use axum::http::header::{AUTHORIZATION, CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderName, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use tokio_util::sync::CancellationToken;

use super::lobby::Ticket;
use crate::dispatch::Dispatcher;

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

enum Refusal {
    Host,
    Origin,
    Token,
    Size,
}

/// Passes the request on with its `Caller` and `TokenEnd`, or refuses it with its body unread.
async fn admit(
    State(dispatcher): State<Arc<Dispatcher>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let host = loopback_host(&request)?;
    if request.headers().get_all(ORIGIN).iter().any(|origin| *origin != format!("http://{host}")) {
        return Err(Refusal::Origin);
    }
    let (caller, ended) = header(&request, AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .and_then(|(_, token)| dispatcher.services.tokens.caller(token.trim()))
        .ok_or(Refusal::Token)?;
    let length = header(&request, CONTENT_LENGTH).and_then(|length| length.parse::<u64>().ok());
    if length.is_some_and(|length| length > MAX_BODY_BYTES as u64) {
        return Err(Refusal::Size);
    }
    let extensions = request.extensions_mut();
    extensions.get::<ConnectInfo<Ticket>>().inspect(|ticket| ticket.admit());
    extensions.insert(caller);
    extensions.insert(TokenEnd(ended.clone()));
    ended.run_until_cancelled(next.run(request)).await.ok_or(Refusal::Token)
}

async fn admit_tokenless(mut request: Request, next: Next) -> Result<Response, Refusal> {
    loopback_host(&request)?;
    let extensions = request.extensions_mut();
    let ticket = extensions.get::<ConnectInfo<Ticket>>().map(|ticket| ticket.0.clone());
    extensions.insert(ticket.unwrap_or_default());
    Ok(next.run(request).await)
}

fn loopback_host(request: &Request) -> Result<&str, Refusal> {
    // Any port will do, since a tunnel may forward one to another.
    let is_loopback = |name: &Authority| {
        matches!(name.host(), "localhost" | "127.0.0.1" | "[::1]") && !name.as_str().contains('@')
    };
    let host = header(request, HOST).unwrap_or_default();
    if !host.parse().is_ok_and(|host| is_loopback(&host))
        || !request.uri().authority().is_none_or(is_loopback)
    {
        return Err(Refusal::Host);
    }
    Ok(host)
}

/// One that is given twice counts as absent.
fn header(request: &Request, name: HeaderName) -> Option<&str> {
    let mut values = request.headers().get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, word, message) = match self {
            Self::Host => (
                StatusCode::FORBIDDEN,
                "forbidden_host",
                "address the daemon as localhost or 127.0.0.1".into(),
            ),
            Self::Origin => (
                StatusCode::FORBIDDEN,
                "forbidden_origin",
                "another site's page may not call the daemon".into(),
            ),
            Self::Token => (
                StatusCode::UNAUTHORIZED,
                "unauthorized",
                "send daemon.token or a running process's CANOPY_CALLER as a Bearer token".into(),
            ),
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
