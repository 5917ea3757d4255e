//! One request, read in full, and the way from it to the dispatcher.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, RawPathParams, Request};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use canopy_protocol::{Error, ErrorCode, Operation, frame};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::Answer;
use crate::dispatch::{Call, Caller, Dispatcher, Fields};
use crate::door::guard::MAX_BODY_BYTES;
use crate::door::lane::browser_session;

pub struct Exchange {
    dispatcher: Arc<Dispatcher>,
    caller: Caller,
    /// The path's parameter.
    pub id: String,
    headers: HeaderMap,
    uri: Uri,
    body: Bytes,
}

impl Exchange {
    pub async fn read(dispatcher: Arc<Dispatcher>, request: Request) -> Answer<Self> {
        let (mut head, body) = request.into_parts();
        let caller = head.extensions.remove().ok_or(Error::forbidden("the caller is unknown"))?;
        let parameters = RawPathParams::from_request_parts(&mut head, &()).await;
        let parameters = parameters.map_err(|_| Error::bad_request("the path is not UTF-8"))?;
        let id = parameters.iter().next().map_or("", |(_, value)| value).to_owned();
        let (headers, uri) = (head.headers.clone(), head.uri.clone());
        let body = Bytes::from_request(Request::from_parts(head, body), &()).await;
        let body = body.map_err(|fault| match fault.status().as_u16() {
            413 => {
                Error::too_large(format!("a body may hold {} MiB at most", MAX_BODY_BYTES >> 20))
            }
            _ => Error::bad_request("the body was cut off; send it again"),
        })?;
        Ok(Self { dispatcher, caller, id, headers, uri, body })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// For a number, so it is not decoded.
    pub fn query(&self, name: &str) -> Result<Option<&str>, Error> {
        let pairs = self.uri.query().unwrap_or_default().split('&');
        let mut values = pairs.filter_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            _ => Err(Error::bad_request(format!("`{name}` is given twice; give it once"))),
        }
    }

    /// It is JSON whatever `Content-Type` says, and none at all counts as `{}`.
    pub fn body<B: DeserializeOwned>(&self) -> Result<B, Error> {
        let text = self.body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&self.body);
        let fields = match text.trim_ascii() {
            [] => Fields::new(),
            text => serde_json::from_slice(text).map_err(|cause| {
                Error::bad_request(format!("the body must be a JSON object in UTF-8: {cause}"))
            })?,
        };
        frame::decode("body", fields)
    }

    pub async fn call<O: Operation>(&self, operation: O) -> Result<O::Reply, Error> {
        let fields = self.send(frame::Request::new(&operation)?).await?;
        serde_json::from_value(fields.into()).map_err(internal)
    }

    pub async fn send(&self, request: frame::Request) -> Result<Fields, Error> {
        let (caller, abandoned) = (self.caller.clone(), CancellationToken::new());
        let _abandons_on_leaving = abandoned.clone().drop_guard();
        let call = Call {
            caller,
            client: None,
            req: None,
            relayed: None,
            browser_session: browser_session(&self.headers),
            abandoned,
        };
        let dispatcher = self.dispatcher.clone();
        // On a task of its own, so that a client that hangs up cannot leave a write half done.
        let reply = tokio::spawn(async move { dispatcher.dispatch(call, request).await });
        Ok(reply.await.map_err(internal)??.fields)
    }
}

pub fn enveloped(data: &impl Serialize) -> Answer<Response> {
    Ok(json_response(&json!({"data": serde_json::to_value(data).map_err(internal)?})))
}

pub fn json_response(body: &Value) -> Response {
    ([(CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

fn internal(cause: impl ToString) -> Error {
    Error::new(ErrorCode::Internal, cause.to_string())
}
