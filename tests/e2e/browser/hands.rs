//! The person at a test's browser, who reaches it by a debugging port that Canopy is not told of.

use std::net::TcpStream;

use serde_json::{Value, json};
use tungstenite::WebSocket;

use crate::support::{PATIENCE, eventually};

/// A DevTools connection to one tab, frame or worker, or to the browser itself.
pub struct Hands {
    socket: WebSocket<TcpStream>,
    calls: u64,
}

impl Hands {
    pub fn on(port: u16, path: &str) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let address = format!("ws://127.0.0.1:{port}{path}");
        Self { socket: tungstenite::client(address, stream).unwrap().0, calls: 0 }
    }

    pub fn attempt(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.calls += 1;
        let call = json!({"id": self.calls, "method": method, "params": params});
        self.socket.send(call.to_string().into()).map_err(|it| it.to_string())?;
        loop {
            let message = self.socket.read().map_err(|it| it.to_string())?;
            let mut reply: Value = serde_json::from_slice(&message.into_data()).unwrap_or_default();
            if reply["id"] == self.calls {
                return reply.get_mut("result").map(Value::take).ok_or(reply.to_string());
            }
        }
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.attempt(method, params).unwrap()
    }

    fn try_eval(&mut self, script: &str) -> Result<Value, String> {
        let params = json!({"expression": script, "awaitPromise": true, "returnByValue": true});
        let outcome = self.attempt("Runtime.evaluate", params)?;
        match outcome.get("exceptionDetails") {
            Some(exception) => Err(exception.to_string()),
            None => Ok(outcome["result"]["value"].clone()),
        }
    }

    /// Runs as the page's own script does.
    #[track_caller]
    pub fn eval(&mut self, script: &str) -> Value {
        self.try_eval(script).unwrap()
    }

    #[track_caller]
    pub fn await_value(&mut self, script: &str, wanted: impl Into<Value>) {
        let wanted = wanted.into();
        eventually(|| match self.try_eval(script)? {
            seen if seen == wanted => Ok(()),
            seen => Err(format!("{script} is {seen}, not {wanted}")),
        });
    }

    pub fn click(&mut self, (x, y): (f64, f64)) {
        self.call("Input.dispatchMouseEvent", json!({"type": "mouseMoved", "x": x, "y": y}));
        for kind in ["mousePressed", "mouseReleased"] {
            let press = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", press);
        }
    }

    pub fn press(&mut self, key: &str) {
        for kind in ["keyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({"type": kind, "key": key, "text": key}));
        }
    }

    /// The middle of these words, if they are drawn, though in a closed shadow root.
    pub fn find(&mut self, words: &str) -> Option<(f64, f64)> {
        fn search<'a>(node: &'a Value, words: &str) -> Option<&'a Value> {
            let lists = ["children", "shadowRoots"].map(|kind| node[kind].as_array());
            let mut inside = lists.into_iter().flatten().flatten();
            let own = (node["nodeValue"] == words).then_some(node);
            own.or_else(|| inside.find_map(|child| search(child, words)))
        }
        let page = self.call("DOM.getDocument", json!({"depth": -1, "pierce": true}));
        let node = json!({"backendNodeId": search(&page["root"], words)?["backendNodeId"]});
        let quads = self.attempt("DOM.getContentQuads", node).ok()?;
        let at = |index: usize| quads["quads"][0][index].as_f64();
        Some(((at(0)? + at(4)?) / 2.0, (at(1)? + at(5)?) / 2.0))
    }

    #[track_caller]
    pub fn await_words(&mut self, words: &str) -> (f64, f64) {
        eventually(|| self.find(words).ok_or(format!("{words:?} on the page")))
    }

    #[track_caller]
    pub fn click_on(&mut self, words: &str) {
        let place = self.await_words(words);
        self.click(place);
    }
}
