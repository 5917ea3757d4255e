//! GitHub on loopback, after its documentation of OAuth apps and of the users API.
//!
//! It knows `Alice`, `bob`, `carol`, and `user1` to `user9`.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::{Json, Router};
use parking_lot::{Mutex, MutexGuard};
use reqwest::Url;
use serde_json::{Value, json};

const USERS: [&str; 12] = [
    "Alice", "bob", "carol", "user1", "user2", "user3", "user4", "user5", "user6", "user7",
    "user8", "user9",
];

type Fields = HashMap<String, String>;

#[derive(Clone)]
pub struct GitHub {
    pub url: String,
    records: Arc<Mutex<Records>>,
}

#[derive(Default)]
pub struct Records {
    pub is_down: bool,
    /// As in a new app's settings.
    pub has_no_device_flow: bool,
    /// Each request's path, and when it came.
    pub asked: Vec<(String, Instant)>,
    /// Uids by token.
    pub tokens: HashMap<String, u64>,
    /// The uid and the `redirect_uri`, by code.
    codes: HashMap<String, (u64, String)>,
    /// By user code.
    pub devices: HashMap<String, Device>,
}

pub struct Device {
    code: String,
    /// The uid of who entered the code, or the error that a poll gets.
    pub outcome: Result<u64, &'static str>,
    /// Polls that come sooner are told to slow down.
    pub interval: Duration,
    last_poll: Instant,
}

impl GitHub {
    pub const CLIENT_ID: &str = "test-client-id";
    pub const CLIENT_SECRET: &str = "test-client-secret";

    pub fn serve() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let github = Self { url, records: Arc::default() };
        let routes = Router::new().fallback(answer).with_state(github.clone());
        std::thread::spawn(|| {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(async {
                axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), routes).await
            })
        });
        github
    }

    pub fn uid(login: &str) -> u64 {
        find(login).unwrap()
    }

    pub fn records(&self) -> MutexGuard<'_, Records> {
        self.records.lock()
    }

    pub fn token_of(&self, login: &str) -> String {
        self.records().new_token(Self::uid(login))
    }

    /// What a person does at `/login/device`.
    pub fn enter_code(&self, user_code: &str, login: &str) {
        self.records().devices.get_mut(user_code).unwrap().outcome = Ok(Self::uid(login));
    }

    pub fn times_asked(&self, path: &str) -> Vec<Instant> {
        self.records().asked.iter().filter(|(it, _)| it == path).map(|(_, when)| *when).collect()
    }
}

async fn answer(
    State(github): State<GitHub>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let mut records = github.records();
    records.asked.push((uri.path().into(), Instant::now()));
    let query = uri.query().unwrap_or_default();
    let form = Url::parse(&format!("form:?{query}&{}", String::from_utf8_lossy(&body))).unwrap();
    let fields: Fields = form.query_pairs().into_owned().collect();
    let is_known_app = field(&fields, "client_id") == GitHub::CLIENT_ID;
    let as_accepted = |answer: Value| match headers.get("accept") {
        Some(kind) if kind == "application/json" => Json(answer).into_response(),
        _ => form_encoded(&answer).into_response(),
    };
    match (method.as_str(), uri.path()) {
        _ if records.is_down => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        ("GET", "/login/oauth/authorize") if is_known_app => records.authorize(&fields, query),
        ("POST", "/login/device/code") if is_known_app && records.has_no_device_flow => {
            let refusal = as_accepted(json!({"error": "device_flow_disabled"}));
            (StatusCode::BAD_REQUEST, refusal).into_response()
        }
        ("POST", "/login/device/code") if is_known_app => as_accepted(records.begin(&github.url)),
        ("POST", "/login/oauth/access_token") => as_accepted(match records.redeem(&fields) {
            Ok(uid) => {
                json!({"access_token": records.new_token(uid), "token_type": "bearer", "scope": ""})
            }
            Err(error @ "slow_down") => {
                let interval = records.device(&fields).unwrap().interval.as_secs();
                json!({"error": error, "interval": interval})
            }
            Err(error) => json!({"error": error}),
        }),
        ("GET", path) if path.starts_with("/user") => records.user(path, &headers),
        _ => (StatusCode::NOT_FOUND, Json(json!({"error": "Not Found"}))).into_response(),
    }
}

impl Records {
    fn new_token(&mut self, uid: u64) -> String {
        let token = format!("gho_{}", random(18));
        self.tokens.insert(token.clone(), uid);
        token
    }

    /// The page has a link for each user, with the login in lower case as its id and text.
    /// It adds `as=<login>` to the address; `as=nobody` cancels.
    fn authorize(&mut self, fields: &Fields, query: &str) -> Response {
        let Some(login) = fields.get("as") else {
            let logins = USERS.iter().chain(&["nobody"]).map(|login| login.to_lowercase());
            let links = logins.map(|it| format!("<p><a id={it} href='?{query}&as={it}'>{it}</a>"));
            let page =
                format!("<!doctype html><title>Authorize</title>{}", String::from_iter(links));
            return Html(page).into_response();
        };
        let (code, redirect_uri) = (random(10), field(fields, "redirect_uri"));
        self.codes.extend(find(login).map(|uid| (code.clone(), (uid, redirect_uri.into()))));
        let outcome = find(login).map_or(("error", "access_denied"), |_| ("code", &code));
        let back =
            Url::parse_with_params(redirect_uri, [outcome, ("state", field(fields, "state"))]);
        Redirect::to(back.unwrap().as_str()).into_response()
    }

    /// GitHub's interval is 5 s, which would only make tests slow.
    fn begin(&mut self, url: &str) -> Value {
        let (code, user_code) = (random(20), format!("{}-{}", random(2), random(2)).to_uppercase());
        let answer = json!({
            "device_code": code, "user_code": user_code, "expires_in": 900, "interval": 1,
            "verification_uri": format!("{url}/login/device"),
        });
        let (outcome, interval) = (Err("authorization_pending"), Duration::from_secs(1));
        self.devices
            .insert(user_code, Device { code, outcome, interval, last_poll: Instant::now() });
        answer
    }

    fn device(&mut self, fields: &Fields) -> Option<&mut Device> {
        self.devices.values_mut().find(|it| it.code == fields["device_code"])
    }

    fn redeem(&mut self, fields: &Fields) -> Result<u64, &'static str> {
        let is_device = fields.contains_key("device_code");
        if field(fields, "client_id") != GitHub::CLIENT_ID
            || !is_device && field(fields, "client_secret") != GitHub::CLIENT_SECRET
        {
            return Err("incorrect_client_credentials");
        }
        if !is_device {
            let (uid, uri) =
                self.codes.remove(field(fields, "code")).ok_or("bad_verification_code")?;
            let is_the_same = fields.get("redirect_uri").is_none_or(|given| *given == uri);
            return is_the_same.then_some(uid).ok_or("redirect_uri_mismatch");
        }
        if field(fields, "grant_type") != "urn:ietf:params:oauth:grant-type:device_code" {
            return Err("unsupported_grant_type");
        }
        let device = self.device(fields).ok_or("incorrect_device_code")?;
        if std::mem::replace(&mut device.last_poll, Instant::now()).elapsed() < device.interval {
            device.interval += Duration::from_secs(5);
            return Err("slow_down");
        }
        device.outcome
    }

    fn user(&self, path: &str, headers: &HeaderMap) -> Response {
        let refusal = |status, message| (status, Json(json!({"message": message}))).into_response();
        let bearer = headers.get("authorization").map(|value| value.to_str().unwrap());
        let asker = bearer.and_then(|it| self.tokens.get(it.strip_prefix("Bearer ")?)).copied();
        if !headers.contains_key("user-agent") {
            return refusal(
                StatusCode::FORBIDDEN,
                "Please make sure your request has a User-Agent",
            );
        }
        if asker.is_none() && (bearer.is_some() || path == "/user") {
            return refusal(StatusCode::UNAUTHORIZED, "Bad credentials");
        }
        match path.strip_prefix("/users/").map_or(asker, find) {
            Some(id) => {
                let login = USERS[id as usize - 1001];
                Json(json!({"login": login, "id": id, "type": "User"})).into_response()
            }
            None => refusal(StatusCode::NOT_FOUND, "Not Found"),
        }
    }
}

fn find(login: &str) -> Option<u64> {
    USERS.iter().position(|user| user.eq_ignore_ascii_case(login)).map(|place| 1001 + place as u64)
}

fn field<'a>(fields: &'a Fields, name: &str) -> &'a str {
    fields.get(name).map_or("", String::as_str)
}

fn form_encoded(answer: &Value) -> String {
    let fields = answer.as_object().unwrap().iter();
    let pairs = fields.map(|(name, value)| (name, value.to_string().replace('"', "")));
    Url::parse_with_params("form:", pairs).unwrap().query().unwrap().into()
}

fn random(bytes: usize) -> String {
    hex::encode(&rand::random::<[u8; 20]>()[..bytes])
}
