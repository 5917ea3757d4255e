//! The phone client's files, and the headers that every answer carries.

use axum::Router;
use axum::extract::Path;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use super::refusal::Refusal;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' blob:; connect-src 'self'; manifest-src 'self'; base-uri 'none'; \
    form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'";

const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    // With `no-referrer`, the page's own forms would be sent with no origin.
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

#[derive(rust_embed::Embed)]
#[folder = "web/phone"]
struct Files;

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
    let file = Files::get(path).ok_or(Refusal::NotFound)?;
    let tag = format!("\"{}\"", hex::encode(&file.metadata.sha256_hash()[..12]));
    let is_cached = headers.get(IF_NONE_MATCH).is_some_and(|cached| *cached == tag);
    let caching = [(ETAG, tag), (CACHE_CONTROL, "no-cache".into())];
    if is_cached {
        return Ok((StatusCode::NOT_MODIFIED, caching).into_response());
    }
    let kind = mime_guess::from_path(path).first_or_octet_stream();
    let charset = if kind.type_() == "text" { "; charset=utf-8" } else { "" };
    Ok((caching, [(CONTENT_TYPE, format!("{kind}{charset}"))], file.data).into_response())
}

async fn with_headers(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
