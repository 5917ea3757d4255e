//! A small web app on loopback, which answers to any host name.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, COOKIE, LOCATION, SET_COOKIE};
use axum::response::{IntoResponse, Response};

pub const PASSWORD: &str = "hunter2 & co";

pub struct Shop {
    pub port: u16,
    /// `METHOD /path body`, for each request.
    heard: Arc<Mutex<Vec<String>>>,
}

impl Shop {
    pub fn serve() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let shop = Self { port: listener.local_addr().unwrap().port(), heard: Arc::default() };
        let app = Router::new().fallback(answer).with_state(shop.heard.clone());
        listener.set_nonblocking(true).unwrap();
        let serving =
            async { axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        std::thread::spawn(move || runtime.block_on(serving));
        shop
    }

    /// `/NAME` is `pages/NAME.html`.
    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Under the name that `MAPPED` sends to loopback, and that Canopy takes for a public one.
    pub fn public_url(&self, path: &str) -> String {
        format!("http://shop.example:{}{path}", self.port)
    }

    /// The requests that begin so, as in `POST /login`.
    pub fn heard(&self, start: &str) -> Vec<String> {
        self.heard.lock().unwrap().iter().filter(|it| it.starts_with(start)).cloned().collect()
    }
}

async fn answer(State(heard): State<Arc<Mutex<Vec<String>>>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let body = String::from_utf8_lossy(&body);
    heard.lock().unwrap().push(format!("{} {} {body}", head.method, head.uri));
    let is_signed_in = head.headers.get(COOKIE).is_some_and(|it| it == "user=ada");
    let json = [(CONTENT_TYPE, "application/json")];
    match (head.method.as_str(), head.uri.path()) {
        ("POST", "/login") if body == "user=ada&secret=hunter2+%26+co" => {
            let cookie = (SET_COOKIE, "user=ada; HttpOnly; Max-Age=3600");
            (StatusCode::SEE_OTHER, [(LOCATION, "/account"), cookie]).into_response()
        }
        (_, "/account") if !is_signed_in => {
            (StatusCode::SEE_OTHER, [(LOCATION, "/login")]).into_response()
        }
        (_, "/api/orders") if is_signed_in => (json, r#"{"orders":[{"id":7}]}"#).into_response(),
        (_, "/api/orders") => StatusCode::UNAUTHORIZED.into_response(),
        (_, "/api/broken") => {
            (StatusCode::INTERNAL_SERVER_ERROR, "the disk is full").into_response()
        }
        (_, "/api/echo") => body.into_owned().into_response(),
        (_, "/api/never") => std::future::pending().await,
        (_, path) => {
            let file = format!("{}/tests/e2e/browser/pages{path}.html", env!("CARGO_MANIFEST_DIR"));
            let html = [(CONTENT_TYPE, "text/html; charset=utf-8")];
            std::fs::read(file)
                .map_or(StatusCode::NOT_FOUND.into_response(), |page| (html, page).into_response())
        }
    }
}
