//! What the gate makes of agents' calls, and that nothing leads round it.

mod commands;
mod doors;
mod edits;
mod handing_over;
mod launches;
mod writes;

use super::*;
use crate::support::{Door, eventually};

/// An agent that hands the test its token, and stays.
const LENDER: &str = "
[[clis]]
name = 'lender'
binary = 'lender'
yolo_flag = '--yolo'

[[clis]]
name = 'unbounded'
binary = 'lender'
prompt_via_stdin = true
yolo_flag = '--yolo'
unattended_args = '--yolo'
";

/// An agent, played by the test with that agent's token.
struct Agent<'a> {
    rig: &'a Rig,
    token: String,
}

impl Rig {
    /// A parked call comes back as pending at once.
    fn gated() -> Self {
        let rig = Self::configured(&format!("consent.hold_seconds = 0\n{CONFIG}{LENDER}"));
        rig.world.add_script("lender", "echo $CANOPY_CALLER > ~/lent; exec cat > /dev/null");
        rig.world.write(".profile", &format!("export PATH='{}'\n", rig.world.env["PATH"]));
        rig
    }

    fn session_agent(&self, name: &str, flags: &[&str]) -> Agent<'_> {
        let new = ["session", "new", "--cli", "lender", "--name", name];
        self.project().canopy(&[&new, flags].concat()).ok();
        self.borrow_token()
    }

    /// Of the process that has written it to `~/lent`.
    fn borrow_token(&self) -> Agent<'_> {
        wait_until("a token", || self.world.read("lent").ends_with('\n'));
        let token = self.world.read("lent").trim().into();
        std::fs::remove_file(self.world.path("lent")).unwrap();
        Agent { rig: self, token }
    }

    fn asks(&self) -> Vec<Value> {
        let items = self.must("inbox_list", json!({}))["items"].take();
        items.as_array().unwrap().iter().filter(|it| it["kind"] == "consent").cloned().collect()
    }

    #[track_caller]
    fn decide(&self, item: &Value, answer: &str) -> Value {
        self.must("inbox_answer", json!({"id": item["id"], "answer": answer}))
    }

    fn workdir(&self) -> Value {
        json!(self.world.path("project"))
    }

    fn status_of(&self, graph: &str) -> Value {
        self.must("graph_get", json!({"graph_id": graph}))["state"]["status"].take()
    }
}

impl Agent<'_> {
    /// The reply, or the item that the call waits in.
    fn send(&self, operation: &str, mut frame: Value) -> Value {
        (frame["t"], frame["req"]) = (operation.into(), "1".into());
        let (earlier, [door, _]) = (self.rig.asks(), Door::both(&self.rig.world));
        let token = self.token.clone();
        // A node's call is held for as long as it is parked.
        let (sender, replies) = std::sync::mpsc::channel();
        std::thread::spawn(move || door.request(&token, &frame).map(|reply| sender.send(reply)));
        eventually(|| {
            let reply = replies.try_recv().ok().filter(|reply| reply["code"] != "pending");
            let item = || self.rig.asks().into_iter().find(|item| !earlier.contains(item));
            reply.or_else(item).ok_or(format!("a reply to {operation}, or an ask"))
        })
    }

    /// It must go ahead unasked. Gives its risk and title, from the audit log.
    #[track_caller]
    fn does(&self, operation: &str, arguments: Value) -> String {
        let reply = self.send(operation, arguments);
        assert!(reply["t"] != "error" && reply["kind"] != "consent", "{reply:#}");
        let entry = &self.rig.must("audit_list", json!({"limit": 1}))["entries"][0];
        assert_eq!(entry["subject"], operation);
        format!("{}: {}", entry["risk"].as_str().unwrap(), entry["text"].as_str().unwrap())
    }

    /// It must be parked, for this reason.
    #[track_caller]
    fn asks(&self, reason: &str, operation: &str, arguments: Value) -> Value {
        let item = self.send(operation, arguments);
        assert_eq!(item["consent"]["reason"], reason, "{item:#}");
        item
    }

    #[track_caller]
    fn is_refused(&self, operation: &str, arguments: Value, words: &str) {
        let reply = self.send(operation, arguments);
        assert_eq!(reply["t"], "error", "{reply:#}");
        assert_has(&reply["message"], &[words]);
    }
}

/// An item's title, then a line for each of its details.
fn shown(item: &Value) -> String {
    let details = item["details"].as_array().unwrap().iter();
    let line = |it: &Value| {
        format!("\n{}: {}", it["label"].as_str().unwrap(), it["text"].as_str().unwrap())
    };
    item["title"].as_str().unwrap().to_owned() + &String::from_iter(details.map(line))
}

fn within(graph: &str, mut arguments: Value) -> Value {
    arguments["graph_id"] = graph.into();
    arguments
}

/// A schedule that no test lives to see.
fn yearly() -> Value {
    let far = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(100 * 24);
    json!({"kind": "cron", "schedule": far.strftime("0 0 1 %-m *").to_string()})
}

fn tomorrow() -> String {
    (jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24)).to_string()
}
