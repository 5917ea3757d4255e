//! `/canopy`, spoken to in bare HTTP.

mod consent;
mod openapi;
mod threads;

use std::io::Write;
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use super::Desk;
use crate::support::{Door, World};

struct Rest {
    door: Door,
    token: String,
}

impl Rest {
    fn of(world: &World) -> Self {
        let [door, _] = Door::both(world);
        Self { door, token: world.read(".canopy/daemon.token") }
    }

    /// `request` is such as `GET /autonomy`. Each of `headers` ends its line.
    fn begin(&self, request: &str, headers: &str, body: &[u8]) -> UnixStream {
        let (request, mut stream) = (request.replacen(' ', " /canopy", 1), self.door.connect());
        let head = format!(
            "{request} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n{headers}\
             Content-Length: {}\r\n\r\n",
            self.token,
            body.len()
        );
        stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
        stream
    }

    fn send_bytes(&self, request: &str, body: &[u8]) -> (u16, Value) {
        let (status, body) = Door::response(self.begin(request, "", body), true);
        (status, serde_json::from_str(&body).unwrap())
    }

    fn send(&self, request: &str, body: Value) -> (u16, Value) {
        self.send_bytes(request, body.to_string().as_bytes())
    }

    #[track_caller]
    fn data(&self, request: &str, body: Value) -> Value {
        let (status, mut reply) = self.send(request, body);
        assert!(
            status == 200 && reply.as_object().unwrap().keys().eq(["data"]),
            "{status} {reply}"
        );
        reply["data"].take()
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        self.data(&format!("GET {path}"), json!({}))
    }

    /// The status, the error's word and its message.
    #[track_caller]
    fn refusal(&self, request: &str, body: Value) -> String {
        let (status, reply) = self.send(request, body);
        let [word, message] = ["error", "message"].map(|key| reply[key].as_str().unwrap_or("none"));
        format!("{status} {word}: {message}")
    }

    #[track_caller]
    fn refuses(&self, request: &str, body: Value, start: &str) {
        let refusal = self.refusal(request, body);
        assert!(refusal.starts_with(start), "{request}: {refusal}");
    }
}

#[test]
fn what_is_malformed_or_unknown_gets_an_error_in_json() {
    let desk = Desk::new();
    let rest = Rest::of(&desk.world);
    for (request, body, refusal) in [
        ("PUT /autonomy", json!({}), "400 bad_request: body: missing field `level`"),
        (
            "PUT /autonomy",
            json!({"level": "wild"}),
            "400 bad_request: body: field 'level': unknown",
        ),
        ("PUT /autonomy", json!({"level": null}), "400 bad_request"),
        ("PUT /autonomy", json!(["flow"]), "400 bad_request: the body must be a JSON object"),
        ("PUT /autonomy/ceiling", json!({}), "400 bad_request: body: missing field `level`"),
        ("POST /consents/%ff", json!({}), "400 bad_request: the path is not UTF-8"),
        ("GET /elsewhere", json!({}), "404 not_found"),
        ("GET /", json!({}), "404 not_found"),
        ("DELETE /autonomy", json!({}), "405 method_not_allowed"),
    ] {
        rest.refuses(request, body, refusal);
    }
    for body in [&b"{oops"[..], b"\xff\xfe{\0}\0", "[".repeat(100_000).as_bytes()] {
        assert_eq!(rest.send_bytes("PUT /autonomy", body).0, 400);
    }
    let from_windows = b"\xef\xbb\xbf{\r\n\"level\": \"flow\"\r\n}\r\n";
    assert_eq!(rest.send_bytes("PUT /autonomy", from_windows).1["data"]["level"], "flow");
    assert!(!rest.refusal("PUT /autonomy", json!({"level": rest.token})).contains(&rest.token));
}

#[test]
fn an_agent_s_token_may_only_read_the_dial() {
    let desk = Desk::new();
    let agent = Rest { token: desk.world.read("token").trim().into(), ..Rest::of(&desk.world) };
    let body = json!({
        "level": "trusted", "decision": "allow", "capabilityRef": "x", "message": "x", "reason": "x",
        "projectId": null, "idempotencyKey": "x", "launch": {}, "ok": true, "turnId": "x",
        "toolCallId": "x", "toolName": "vista_list",
    });
    let routes = agent.routes();
    assert!(routes.len() >= 16, "{routes:?}");
    for route in routes {
        let status = if route.starts_with("GET /autonomy") { 200 } else { 403 };
        assert_eq!(agent.send(&route.replace(['{', '}'], ""), body.clone()).0, status, "{route}");
    }
    assert_eq!(agent.get("/autonomy")["level"], "ask");
}
