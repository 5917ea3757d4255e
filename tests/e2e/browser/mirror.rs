//! The browser tools as REST.

use std::io::Read;

use serde_json::{Value, json};

use super::shop::PASSWORD;
use super::support::{Rig, assert_has, ref_of};
use crate::support::{Http, World};

pub type Headers<'a> = &'a [(&'a str, &'a str)];

/// One of the daemon's ports, and what each request to it carries.
#[derive(Clone)]
pub struct Curl {
    pub port: u64,
    headers: Vec<(String, String)>,
}

impl Curl {
    pub fn to(port: u64) -> Self {
        Self { port, headers: Vec::new() }
    }

    pub fn stranger(world: &World) -> Self {
        Self::to(world.status()["port"].as_u64().unwrap())
    }

    pub fn owner(world: &World) -> Self {
        Self::stranger(world).bearing(&world.read(".canopy/daemon.token"))
    }

    pub fn bearing(&self, token: &str) -> Self {
        self.with(&[("Authorization", &format!("Bearer {token}"))])
    }

    /// Each takes the place of one of its name.
    pub fn with(&self, more: Headers) -> Self {
        let mut headers = self.headers.clone();
        headers.retain(|(name, _)| more.iter().all(|(other, _)| other != name));
        headers.extend(more.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        Self { port: self.port, headers }
    }

    /// `request` is as in `GET /tabs`.
    pub fn send(&self, request: &str, body: &str) -> Http {
        let (method, path) = request.split_once(' ').unwrap();
        let headers: Vec<_> = self.headers.iter().map(|(name, it)| (&**name, &**it)).collect();
        Http::ask(method, &format!("http://127.0.0.1:{}{path}", self.port), &headers, body)
    }

    pub fn status(&self, request: &str) -> u16 {
        self.send(request, "").status
    }

    /// A body of null is left out.
    #[track_caller]
    pub fn expect(&self, status: u16, request: &str, body: Value) -> Value {
        let response =
            self.send(request, &if body.is_null() { "".into() } else { body.to_string() });
        let (seen, body) = (response.status, response.json());
        assert_eq!(seen, status, "{request}: {body}");
        body
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.expect(200, &format!("GET {path}"), Value::Null)
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.expect(200, &format!("POST {path}"), body)
    }
}

#[test]
fn a_faulty_request_gets_a_fitting_status_and_names_the_fault() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let curl = Curl::owner(&world);
    for (request, body, status, words) in [
        ("POST /tabs", r#"{"ulr": "http://localhost"}"#, 400, "no `ulr` (did you mean `url`?)"),
        ("GET /tabs/t1/read?selektor=p", "", 400, "did you mean `selector`?"),
        ("GET /tabs/t1/snapshot?page=first", "", 400, "field 'page'"),
        ("GET /tabs/t1/snapshot?page=1&page=2", "", 400, "`page` is given twice"),
        ("POST /tabs/t1/act", r#"{"tab": "t2", "action": "click"}"#, 400, "`tab` is given twice"),
        ("POST /tabs/t1/act", r#"{"action": "poke"}"#, 400, "field 'action'"),
        ("POST /tabs", "url=http://localhost", 400, "must be a JSON object"),
        ("POST /tabs", "", 400, "missing field `url`"),
        ("GET /tabs/%ff/read", "", 400, "percent-encode"),
        ("POST /tabs", r#"{"url": "file:///etc/hostname"}"#, 403, "CANOPY_ALLOW_SCHEMES"),
        ("GET /tabs/t1/snapshot?page=2", "", 404, "t1"),
        ("GET /tabs/t1/requests/3", "", 404, "t1"),
        ("GET /tabs/t1/act", "", 405, "Allow header"),
    ] {
        let response = curl.send(request, body);
        let (seen, mut refusal) = (response.status, response.json());
        assert_eq!(seen, status, "{request}: {refusal}");
        assert_has(refusal["message"].take(), words);
    }
    assert_eq!(Curl::stranger(&world).status("GET /status"), 401);
}

#[test]
fn the_owners_token_is_an_agent_here_and_the_header_says_which() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let [ada, bob] =
        ["ada", "bob"].map(|name| Curl::owner(&world).with(&[("X-Canopy-Session", name)]));
    ada.expect(201, "POST /sessions/start", json!({"name": "ws"}));
    assert_eq!(ada.get("/status")["sessions"][0]["name"], "ws");
    assert_eq!(bob.get("/status")["sessions"], json!([]));
    assert_eq!(Curl::owner(&world).get("/status")["sessions"], json!([]));
    assert_eq!(bob.status("POST /sessions/end?session=ws"), 404);
    assert_eq!(ada.status("POST /sessions/end?session=ws"), 200);
    assert_eq!(ada.get("/status")["sessions"], json!([]));
}

#[test]
#[ignore = "needs Chromium"]
fn every_tab_tool_works_through_the_mirror() {
    let rig = Rig::launched();
    let curl = Curl::owner(&rig.world).with(&[("X-Canopy-Session", "by curl")]);
    let login = curl.expect(201, "POST /tabs", json!({"url": rig.shop.url("/login")}));
    assert_eq!(curl.get("/tabs")["tabs"][0]["session"], "by curl");
    for (field, text) in [("User", "ada"), ("Password", PASSWORD)] {
        let fill = json!({"action": "fill", "ref": ref_of(&login, field), "text": text});
        curl.post("/tabs/t1/act", fill);
    }
    curl.post("/tabs/t1/act?action=press&key=Enter", Value::Null);
    curl.post("/tabs/t1/wait", json!({"js": "location.pathname == '/account'"}));
    assert_eq!(curl.get("/tabs/t1/snapshot")["title"], "Account");
    let script = "await (await fetch('/api/orders?mine')).text()";
    let orders = curl.post("/tabs/t1/eval", json!({"script": script}))["value"].take();
    let request =
        curl.get("/tabs/t1/requests?filter=orders%3Fmine")["requests"][0]["request"].take();
    assert_eq!(curl.get(&format!("/tabs/t1/requests/{request}"))["text"], orders);
    assert_eq!(
        curl.post("/tabs/t1/navigate", json!({"url": rig.shop.url("/login")}))["title"],
        login["title"]
    );
    assert_has(curl.get("/tabs/t1/read?selector=form")["text"].take(), "Password");

    curl.post("/tabs/t1/resize", json!({"width": 500, "height": 400}));
    curl.post("/tabs/t1/eval", json!({"script": "onstorage = () => console.error('café\\nshut')"}));
    // The error comes with no call of this agent's to ride on, but the picture's.
    let other = rig.agent("other");
    other.ok("browser_open", json!({"url": rig.shop.url("/login")}));
    other.ok("browser_eval", json!({"tab": "t2", "script": "localStorage.changed = 1"}));
    let mut picture = crate::support::eventually(|| {
        let picture = curl.send("GET /tabs/t1/screenshot?full_page=false", "");
        let has_warning = picture.header("x-canopy-warning").contains("caf%C3%A9");
        if has_warning { Ok(picture) } else { Err("the warning".into()) }
    });
    let mut png = Vec::new();
    picture.body.read_to_end(&mut png).unwrap();
    let size = image::load_from_memory(&png).map(|it| (it.width(), it.height())).unwrap();
    assert_eq!((&*picture.header("content-type"), size), ("image/png", (500, 400)));
    let as_json = curl.with(&[("Accept", "application/json")]).get("/tabs/t1/screenshot");
    assert_eq!(as_json["image"]["mime"], "image/png");
    assert_has(curl.get("/tabs/t1/console?all=true")["console"].take(), "café");

    assert_eq!(curl.status("DELETE /tabs/t2"), 404);
    curl.expect(200, "DELETE /tabs/t1", Value::Null);
    assert_eq!(curl.get("/tabs")["tabs"], json!([]));
}
