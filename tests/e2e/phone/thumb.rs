//! Chromium at the size of a phone, worked by what its controls are called.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{World, eventually};

pub struct Phone {
    driver: Child,
    answers: BufReader<ChildStdout>,
}

impl Phone {
    pub fn new(world: &World) -> Self {
        let installed = std::env::var("CANOPY_TEST_AGENTS")
            .expect("run this test through scripts/test-real-agents");
        let mut driver = world
            .program(which::which("node").unwrap())
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/phone/driver.mjs"))
            .env("CANOPY_TEST_AGENTS", installed)
            .env("PATH", std::env::var_os("PATH").unwrap())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self { answers: BufReader::new(driver.stdout.take().unwrap()), driver }
    }

    /// One of the actions of `driver.mjs`, with its arguments.
    #[track_caller]
    pub fn act(&mut self, action: Value) -> Value {
        writeln!(self.driver.stdin.as_ref().unwrap(), "{action}").unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let mut answer: Value = serde_json::from_str(&line).unwrap();
        assert!(answer["error"].is_null(), "{action}: {}", answer["error"].as_str().unwrap());
        answer["value"].take()
    }

    #[track_caller]
    pub fn open(&mut self, url: &str) -> &mut Self {
        self.then(json!(["open", url]))
    }

    #[track_caller]
    pub fn reload(&mut self) -> &mut Self {
        self.then(json!(["reload"]))
    }

    #[track_caller]
    pub fn see(&mut self, text: &str) -> &mut Self {
        self.then(json!(["see", text]))
    }

    /// Waits until the text is not shown.
    #[track_caller]
    pub fn miss(&mut self, text: &str) -> &mut Self {
        self.then(json!(["miss", text]))
    }

    /// Taps the last control that has these words in its name.
    #[track_caller]
    pub fn tap(&mut self, name: &str) -> &mut Self {
        self.then(json!(["tap", name]))
    }

    #[track_caller]
    pub fn fill(&mut self, name: &str, text: &str) -> &mut Self {
        self.then(json!(["fill", name, text]))
    }

    /// Sends a line from the box under a terminal, and waits until it is taken.
    #[track_caller]
    pub fn send(&mut self, text: &str) -> &mut Self {
        self.fill("Prompt", text).tap("Send").until("!document.querySelector('textarea').value")
    }

    #[track_caller]
    pub fn evaluate(&mut self, script: &str) -> Value {
        self.act(json!(["evaluate", script]))
    }

    #[track_caller]
    pub fn until(&mut self, script: &str) -> &mut Self {
        eventually(|| match self.evaluate(script) {
            Value::Bool(true) => Ok(()),
            _ => Err(format!("{script}, but it shows:\n{}", self.text())),
        });
        self
    }

    pub fn text(&mut self) -> String {
        self.evaluate("document.body.innerText").as_str().unwrap().into()
    }

    #[track_caller]
    pub fn then(&mut self, action: Value) -> &mut Self {
        self.act(action);
        self
    }
}

/// No test may leave an uncaught error or a breach of the content security policy.
impl Drop for Phone {
    fn drop(&mut self) {
        let faults = if std::thread::panicking() { json!([]) } else { self.act(json!(["faults"])) };
        self.driver.stdin = None;
        let _ = self.driver.wait();
        assert_eq!(faults, json!([]));
    }
}
