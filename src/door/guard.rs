//! What every route asks of a request: a token, and that no web page is behind it.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderName, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::dispatch::Dispatcher;

/// Passes the request on with its `Caller`, or refuses it.
pub async fn admit(
    State(dispatcher): State<Arc<Dispatcher>>,
    mut request: Request,
    next: Next,
) -> Response {
    let host = header(&request, HOST).unwrap_or_default();
    // Any port will do, since a tunnel may forward one to another.
    let is_loopback = |host: Authority| matches!(host.host(), "localhost" | "127.0.0.1" | "[::1]");
    if !host.parse().is_ok_and(is_loopback) {
        return refuse(StatusCode::FORBIDDEN, "forbidden_host");
    }
    if request.headers().get(ORIGIN).is_some_and(|origin| *origin != format!("http://{host}")) {
        return refuse(StatusCode::FORBIDDEN, "forbidden_origin");
    }
    let caller = header(&request, AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .and_then(|(_, token)| dispatcher.services.tokens.caller(token.trim()));
    let Some(caller) = caller else {
        return refuse(StatusCode::UNAUTHORIZED, "unauthorized");
    };
    request.extensions_mut().insert(caller);
    next.run(request).await
}

fn header(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

fn refuse(status: StatusCode, word: &str) -> Response {
    let body = serde_json::json!({ "error": word }).to_string();
    (status, [(CONTENT_TYPE, "application/json")], body).into_response()
}
