//! The cockpit: its shell, which holds no data, signing in, and `/ws`.

use std::collections::BTreeMap;

use axum::Extension;
use axum::extract::{Path, Query, Request, State, WebSocketUpgrade};
use axum::http::header::{CACHE_CONTROL, SET_COOKIE};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use canopy_protocol::skew::VERSION;
use canopy_protocol::{Error, PROTOCOL_VERSION, Role};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::entrance::Entrance;
use crate::dispatch::{Caller, pushes};
use crate::door::guard::{Refusal, TokenEnd};
use crate::door::rest;
use crate::door::websocket::{self, Pushes};
use crate::embedded::{self, Phone};

/// What it shares with the phone's page.
const SHARED: [&str; 4] = ["icon.svg", "styles/theme.css", "ui/dom.js", "ui/words.js"];

#[derive(rust_embed::Embed)]
#[folder = "web/cockpit"]
struct Cockpit;

pub async fn shell(
    State(entrance): State<Entrance>,
    request: Request,
) -> Result<Response, Refusal> {
    entrance.origin(&request)?;
    let page = |headers| found(embedded::file::<Cockpit>("index.html", headers));
    let Some(token) = parameter(request.uri(), "token") else { return Ok(page(request.headers())) };
    let Some(cookie) = entrance.sign_in(&request, &token) else {
        let mut page = page(&HeaderMap::new());
        page.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
        return Ok((StatusCode::UNAUTHORIZED, page).into_response());
    };
    let session = parameter(request.uri(), "session");
    let place = session.map_or("/".into(), |name| format!("/?{}", session_query(&name)));
    Ok(([(SET_COOKIE, cookie)], Redirect::to(&place)).into_response())
}

pub async fn asset(
    State(entrance): State<Entrance>,
    Path(path): Path<String>,
    request: Request,
) -> Result<Response, Refusal> {
    entrance.origin(&request)?;
    let headers = request.headers();
    Ok(found(match path.split_once('/') {
        Some(("cockpit", path)) => embedded::file::<Cockpit>(path, headers),
        Some(("phone", path)) if SHARED.contains(&path) => embedded::file::<Phone>(path, headers),
        _ => None,
    }))
}

fn found(file: Option<Response>) -> Response {
    file.unwrap_or_else(|| StatusCode::NOT_FOUND.into_response())
}

pub async fn upgrade(
    State(Entrance { dispatcher, cloud, .. }): State<Entrance>,
    Extension(caller): Extension<Caller>,
    Extension(ended): Extension<TokenEnd>,
    uri: Uri,
    upgrade: WebSocketUpgrade,
) -> Result<Response, rest::Refusal> {
    if caller.role != Role::Owner {
        return Err(Error::forbidden("the cockpit is the user's; use the browser tools").into());
    }
    // The daemon's own greeting tells of the machine.
    let hello = json!({
        "t": "hello",
        "proto": PROTOCOL_VERSION,
        "version": VERSION,
        "is_cloud": cloud.is_some(),
        "mcp_origin": cloud.as_ref().and_then(|cloud| cloud.mcp_origin.as_ref()),
    });
    let session = parameter(&uri, "session");
    let pushes = Pushes {
        hello: Box::new(move || Ok(hello.to_string())),
        filter: Box::new(move |event| pushes::for_cockpit(event, session.as_deref())),
    };
    let caller = Caller { is_lane_only: true, ..caller };
    Ok(websocket::accept(upgrade, dispatcher, caller, ended, pushes))
}

fn parameter(uri: &Uri, name: &str) -> Option<String> {
    let Query(mut all) = Query::<BTreeMap<String, String>>::try_from_uri(uri).ok()?;
    all.remove(name).filter(|value| !value.is_empty())
}

pub fn session_query(name: &str) -> String {
    format!("session={}", utf8_percent_encode(name, NON_ALPHANUMERIC))
}
