//! A browser's side of signalling, with a relay or with a daemon's own listener.

use std::collections::VecDeque;
use std::io::BufRead;
use std::time::Instant;

use serde_json::{Value, json};

use super::{Http, PATIENCE};

pub struct Signalling {
    /// `d:<conn>`.
    pub address: String,
    /// Where it posts its frames.
    pub outlet: String,
    stream: Http,
    set_aside: VecDeque<Value>,
}

impl Signalling {
    /// `cookie` is from `Relay::cookie`, and `query` is such as `?guest_of=1001`. Either may be
    /// empty. A refusal is such as `403 bad_invite`.
    pub fn open(url: &str, cookie: &str, query: &str) -> Result<Self, String> {
        let stream = Http::get(&format!("{url}/signal{query}"), &[("Cookie", cookie)]);
        if stream.status != 200 {
            return Err(stream.refusal());
        }
        let (address, outlet, set_aside) = Default::default();
        let mut signalling = Self { address, outlet, stream, set_aside };
        let welcome = signalling.next("welcome");
        signalling.address = format!("d:{}", welcome["conn"].as_str().unwrap());
        signalling.outlet = format!("{url}/signal/{}", welcome["ticket"].as_str().unwrap());
        Ok(signalling)
    }

    #[track_caller]
    pub fn send(&self, to: &str, body: Value) {
        assert_eq!(self.post(&json!({"to": to, "body": body}).to_string()).status, 204);
    }

    pub fn post(&self, frame: &str) -> Http {
        Http::ask("POST", &self.outlet, &[("Content-Type", "application/json")], frame)
    }

    /// The next body of this type.
    #[track_caller]
    pub fn next(&mut self, kind: &str) -> Value {
        self.next_where(|frame| frame["body"]["t"] == kind)["body"].take()
    }

    /// A whole frame: `{from, body}`. Those passed over are kept for later.
    #[track_caller]
    pub fn next_where(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(place) = self.set_aside.iter().position(&wanted) {
                return self.set_aside.remove(place).unwrap();
            }
            let mut line = String::new();
            let is_open = self.stream.body.read_line(&mut line).is_ok_and(|count| count > 0);
            assert!(is_open && Instant::now() < deadline, "there came only {:?}", self.set_aside);
            let frame = line.strip_prefix("data: ").map(|data| serde_json::from_str(data).unwrap());
            self.set_aside.extend::<Option<Value>>(frame);
        }
    }
}
