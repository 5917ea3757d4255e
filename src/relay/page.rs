//! The phone client's files, at the addresses that open it.

use axum::Router;
use axum::extract::Path;
use axum::http::HeaderMap;
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::get;

use super::refusal::Refusal;
use crate::embedded::{self, Phone, with_headers};

pub fn around(routes: Router) -> Router {
    let index = get(async |headers: HeaderMap| file("index.html", &headers));
    routes
        .route("/", index.clone())
        .route("/pair", index.clone())
        .route("/g/{uid}/{host_id}", index)
        .route(
            "/app/{*path}",
            get(async |Path(path): Path<String>, headers: HeaderMap| file(&path, &headers)),
        )
        .fallback(Refusal::NotFound)
        .layer(map_response(with_headers))
}

fn file(path: &str, headers: &HeaderMap) -> Result<Response, Refusal> {
    embedded::file::<Phone>(path, headers).ok_or(Refusal::NotFound)
}
