//! `/canopy`: operations as REST. A route is declared once, for the router and for OpenAPI.

mod consent;
mod events;
mod exchange;
mod nullable;
mod openapi;
mod refusal;
mod threads;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::Method;
use axum::response::Response;
use axum::routing::{MethodFilter, get, on};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::dispatch::Dispatcher;
use exchange::enveloped;
pub use exchange::{Exchange, json_response};
use openapi::Document;
pub use refusal::Refusal;

const ROOT: &str = "/canopy";

type Answer<T> = Result<T, Refusal>;

/// Also answers for every path that no door has.
pub fn routes(dispatcher: Arc<Dispatcher>) -> Router {
    let mut api = Api { router: Router::new(), document: Document::default() };
    consent::declare(&mut api);
    threads::declare(&mut api);
    events::declare(&mut api);
    let document = Arc::new(api.document.finish());
    let describe = move || async move { json_response(&document) };
    api.router
        .route(&format!("{ROOT}/openapi.json"), get(describe))
        .method_not_allowed_fallback(async || Refusal::wrong_method())
        .fallback(async || Refusal::no_route())
        .with_state(dispatcher)
}

struct Endpoint {
    method: Method,
    /// Under `ROOT`, with one `{parameter}` at most.
    path: &'static str,
    /// For generated clients.
    name: &'static str,
    summary: &'static str,
}

impl Endpoint {
    fn new(method: Method, path: &'static str, name: &'static str, summary: &'static str) -> Self {
        Self { method, path, name, summary }
    }
}

struct Api {
    router: Router<Arc<Dispatcher>>,
    document: Document,
}

impl Api {
    fn read<R, F>(&mut self, endpoint: Endpoint, handler: fn(Exchange) -> F)
    where
        R: Serialize + JsonSchema + 'static,
        F: Future<Output = Answer<R>> + Send + 'static,
    {
        self.document.add::<R>(&endpoint);
        self.serve(&endpoint, move |exchange| async move { enveloped(&handler(exchange).await?) });
    }

    fn write<B, R, F>(&mut self, endpoint: Endpoint, handler: fn(Exchange, B) -> F)
    where
        B: DeserializeOwned + JsonSchema + Send + 'static,
        R: Serialize + JsonSchema + 'static,
        F: Future<Output = Answer<R>> + Send + 'static,
    {
        self.document.add_with_body::<B, R>(&endpoint);
        self.serve(&endpoint, move |exchange| async move {
            let body = exchange.body()?;
            enveloped(&handler(exchange, body).await?)
        });
    }

    fn serve<H, F>(&mut self, Endpoint { method, path, .. }: &Endpoint, handler: H)
    where
        H: Fn(Exchange) -> F + Clone + Send + Sync + 'static,
        F: Future<Output = Answer<Response>> + Send + 'static,
    {
        let Ok(filter) = MethodFilter::try_from(method.clone()) else { unreachable!("{method}") };
        let respond = move |State(dispatcher), request: Request| async move {
            handler(Exchange::read(dispatcher, request).await?).await
        };
        let router = std::mem::take(&mut self.router);
        self.router = router.route(&format!("{ROOT}{path}"), on(filter, respond));
    }
}
