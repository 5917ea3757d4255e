//! The browser tools as REST, for curl. A route takes its tool's arguments, and gives its result.

use axum::Router;
use axum::extract::rejection::RawPathParamsRejection;
use axum::extract::{Query, RawPathParams, Request, State};
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use base64::prelude::{BASE64_STANDARD, Engine};
use canopy_protocol::browser::{
    Act, CloseTab, EndBrowsing, Evaluate, GetLane, ListRequests, ListTabs, Navigate, OpenTab,
    ReadConsole, ReadPage, ReadResponse, Report, ResizeTab, StartBrowsing, TakeScreenshot,
    TakeSnapshot, WaitInTab,
};
use canopy_protocol::{Declaration, Error, ErrorCode, Operation, Role, frame};
use percent_encoding::{CONTROLS, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::entrance::Entrance;
use crate::dispatch::{Caller, Fields};
use crate::door::mcp;
use crate::door::rest::{Exchange, Refusal, json_response};

const GET: MethodFilter = MethodFilter::GET;
const POST: MethodFilter = MethodFilter::POST;

/// A parameter of a path is the argument of its name.
const ROUTES: [(MethodFilter, &str, Declaration); 17] = [
    (GET, "/status", GetLane::DECLARATION),
    (POST, "/sessions/start", StartBrowsing::DECLARATION),
    (POST, "/sessions/end", EndBrowsing::DECLARATION),
    (GET, "/tabs", ListTabs::DECLARATION),
    (POST, "/tabs", OpenTab::DECLARATION),
    (MethodFilter::DELETE, "/tabs/{tab}", CloseTab::DECLARATION),
    (POST, "/tabs/{tab}/navigate", Navigate::DECLARATION),
    (POST, "/tabs/{tab}/act", Act::DECLARATION),
    (POST, "/tabs/{tab}/eval", Evaluate::DECLARATION),
    (POST, "/tabs/{tab}/wait", WaitInTab::DECLARATION),
    (POST, "/tabs/{tab}/resize", ResizeTab::DECLARATION),
    (GET, "/tabs/{tab}/snapshot", TakeSnapshot::DECLARATION),
    (GET, "/tabs/{tab}/read", ReadPage::DECLARATION),
    (GET, "/tabs/{tab}/screenshot", TakeScreenshot::DECLARATION),
    (GET, "/tabs/{tab}/console", ReadConsole::DECLARATION),
    (GET, "/tabs/{tab}/requests", ListRequests::DECLARATION),
    (GET, "/tabs/{tab}/requests/{request}", ReadResponse::DECLARATION),
];

const CREATING: [&str; 2] = [OpenTab::DECLARATION.name, StartBrowsing::DECLARATION.name];
/// A proxy refuses a long head.
const MOST_WARNING_HEADERS: usize = 8;

type InPath = Result<RawPathParams, RawPathParamsRejection>;

pub fn routes() -> Router<Entrance> {
    ROUTES.into_iter().fold(Router::new(), |router, (method, path, tool)| {
        let call = move |State(entrance), in_path, request| call(entrance, tool, in_path, request);
        router.route(path, on(method, call))
    })
}

async fn call(
    entrance: Entrance,
    tool: Declaration,
    in_path: InPath,
    mut request: Request,
) -> Result<Response, Refusal> {
    // Whoever comes by the mirror is an agent, whatever its token.
    if let Some(caller) = request.extensions_mut().get_mut::<Caller>() {
        caller.role = Role::Agent;
    }
    let unreadable = || Error::bad_request("the address cannot be read; percent-encode it");
    let Query(mut in_address) =
        Query::<Vec<(String, String)>>::try_from_uri(request.uri()).map_err(|_| unreadable())?;
    let in_path = in_path.map_err(|_| unreadable())?;
    in_address.extend(in_path.iter().map(|(name, value)| (name.into(), value.into())));
    let exchange = Exchange::read(entrance.dispatcher, request).await?;
    let fields = mcp::read_for(&tool, joined(exchange.body()?, in_address)?)?;
    let wants_json = exchange.header(ACCEPT.as_str()) == Some("application/json");
    let (status, body) =
        match exchange.send(frame::Request { name: tool.name.into(), fields }).await {
            Ok(result) if CREATING.contains(&tool.name) => (StatusCode::CREATED, result.into()),
            Ok(result) => (StatusCode::OK, result.into()),
            Err(Error { code: ErrorCode::Pending, message }) => {
                (StatusCode::ACCEPTED, json!({"pending": true, "message": message}))
            }
            Err(refusal) => return Err(refusal.into()),
        };
    let picture = (!wants_json && body["image"].is_object()).then(|| as_picture(&body)).flatten();
    Ok(picture.unwrap_or_else(|| (status, json_response(&body)).into_response()))
}

fn joined(mut fields: Fields, in_address: Vec<(String, String)>) -> Result<Fields, Error> {
    for (name, value) in in_address {
        if fields.get(&name).is_some_and(|given| *given != value) {
            return Err(Error::bad_request(format!("`{name:.60}` is given twice; give it once")));
        }
        fields.insert(name, value.into());
    }
    Ok(fields)
}

/// The rest of the result goes in headers, so that no warning is lost.
fn as_picture(result: &Value) -> Option<Response> {
    let Report { image, warnings, file_id, .. } = Report::deserialize(result).ok()?;
    let image = image?;
    let bytes = BASE64_STANDARD.decode(image.base64).ok()?;
    let mut response = ([(CONTENT_TYPE, image.mime)], bytes).into_response();
    let warnings = warnings.iter().take(MOST_WARNING_HEADERS).map(|it| ("x-canopy-warning", it));
    for (name, text) in warnings.chain(file_id.iter().map(|id| ("x-canopy-file", id))) {
        let text = utf8_percent_encode(text, CONTROLS).to_string();
        response.headers_mut().append(name, HeaderValue::try_from(format!("{text:.300}")).ok()?);
    }
    Some(response)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::dispatch::BROWSER_TOOLS;

    #[test]
    fn the_mirror_has_each_browser_tool() {
        let mirrored = BTreeSet::from(ROUTES.map(|(.., tool)| tool.name));
        assert_eq!(mirrored, BROWSER_TOOLS.iter().copied().collect());
    }
}
