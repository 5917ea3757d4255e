//! Items, told to a webhook or a command. A channel tells in order, so a later message proves that
//! an earlier one was not repeated.

use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde_json::json;

use super::{Desk, id_of, park};
use crate::support::{
    PREFIX, Socket, Terminal, Webhook, eventually, is_alive, send_signal, wait_until,
};

const IDLE: Duration = Duration::from_secs(4);

impl Desk {
    fn with_webhook() -> (Self, Webhook) {
        let (desk, hook) = (Self::new(), Webhook::serve());
        desk.set_notifying("webhook", &hook.url);
        (desk, hook)
    }

    fn set_notifying(&self, key: &str, value: &str) {
        self.world.canopy(&["config", "set", &format!("notifications.{key}"), value]).ok();
    }

    fn question(&self, text: &str) {
        park(&mut self.agent(), "ask_user", json!({"question": text}));
    }

    fn advisories(&self) -> String {
        Socket::open(&self.world).call(json!({"t": "advisory_list"}))["items"].to_string()
    }

    #[track_caller]
    fn await_advisory(&self, text: &str) -> String {
        eventually(|| {
            Some(self.advisories()).filter(|it| it.contains(text)).ok_or(self.advisories())
        })
    }

    fn attach(&self) -> Terminal {
        let mut terminal = Terminal::open(self.world.command(&["attach", "it"]), 80, 24);
        terminal.wait_for("❯");
        terminal
    }

    fn restart_by_kill(&self) {
        let pid = self.world.status()["pid"].as_u64().unwrap();
        send_signal(pid, Signal::KILL);
        wait_until("the daemon's end", || !is_alive(pid));
    }
}

#[test]
fn an_agent_a_script_and_an_idle_tui_are_no_person_so_there_is_exactly_one_push() {
    let (desk, hook) = Desk::with_webhook();
    let (mut tui, mut agent) = (desk.attach(), desk.agent());
    tui.send("\x1b[O\x1b[I");
    Socket::open(&desk.world).call(json!({"t": "input", "id": "it", "data": "eA=="}));
    tui.wait_for("x");
    let secret = format!("Deploy with ghp_{}", "a1".repeat(20));
    park(&mut agent, "spec_create", json!({"name": "one", "description": secret}));
    let post = hook.posts(1).remove(0);
    assert!(post.head.starts_with("POST /secret-topic ") && post.head.contains("text/plain"));
    let show = format!("\ncanopy inbox show {:.8}", id_of(&desk.only_item()));
    assert!(post.body.contains("Deploy with [redacted]") && post.body.ends_with(&show), "{post:?}");

    desk.restart_by_kill();
    desk.world.canopy(&["daemon", "restart"]).ok();
    desk.question("Last?");
    assert_eq!(hook.first_lines(2)[1..], ["session it: Last?"]);
}

#[test]
fn an_item_is_told_only_if_it_is_still_open_once_the_person_has_left() {
    let (desk, hook) = Desk::with_webhook();
    let mut tui = desk.attach();
    tui.send("typing");
    tui.wait_for("typing");
    desk.question("Answered at the desk?");
    desk.answer(&["yes"]).ok();
    desk.question("Left open?");
    let last_key = Instant::now();
    tui.send(" on");
    tui.wait_for("typing on");
    desk.set_notifying("idle_seconds", &IDLE.as_secs().to_string());
    assert_eq!(hook.first_lines(1), ["session it: Left open?"]);
    assert!(hook.posts(1)[0].at >= last_key + IDLE);

    // No session gets these keys.
    let last_key = Instant::now();
    tui.send(format!("{PREFIX}:zzz"));
    tui.wait_for("zzz");
    desk.question("And now?");
    assert!(hook.posts(2)[1].at >= last_key + IDLE);
}

#[test]
fn a_command_gets_the_text_as_text() {
    let desk = Desk::new();
    desk.set_notifying(
        "command",
        r#"{ echo "$CANOPY_EVENT $CANOPY_ID"; cat; } > part; mv part said"#,
    );
    let hostile = "$(touch ran) `touch ran` '; touch ran; ' %s \\n";
    desk.question(hostile);
    wait_until("the message", || desk.world.path("said").exists());
    let item = desk.only_item();
    let id = id_of(&item);
    let said = format!("question {id}\nsession it: {hostile}\ncanopy inbox show {id:.8}\n");
    assert_eq!(desk.world.read("said"), said);
    assert!(!desk.world.path("ran").exists());
}

#[test]
fn a_command_that_hangs_holds_up_nothing_and_is_ended() {
    let (desk, hook) = Desk::with_webhook();
    desk.set_notifying("timeout_seconds", "600");
    desk.set_notifying("command", "echo $$ >> pids; until test -e go; do sleep 0.05; done");
    desk.question("One?");
    desk.question("Two?");
    assert_eq!(hook.posts(2).len(), 2);
    wait_until("the command", || desk.world.path("pids").exists());

    desk.set_notifying("timeout_seconds", "1");
    desk.set_notifying("command", "echo $$ > pid; sleep 1000");
    desk.world.write("go", "");
    desk.await_advisory("notifications.command failed: it timed out");
    assert!(!is_alive(desk.world.read("pid").trim().parse().unwrap()));
}

#[test]
fn a_post_is_repeated_only_if_it_was_surely_not_taken() {
    let (desk, hook) = Desk::with_webhook();
    desk.set_notifying("timeout_seconds", "2");
    hook.answer_with(&[None, Some(302), Some(503)]);
    desk.question("Hangs?");
    assert!(!desk.await_advisory("did not answer in time").contains("secret-topic"));
    desk.question("Moved?");
    desk.await_advisory("answered 302");
    desk.question("Busy?");
    let told = ["Hangs?", "Moved?", "Busy?", "Busy?"].map(|it| format!("session it: {it}"));
    assert_eq!(hook.first_lines(4), told);
    wait_until("no advisory", || !desk.advisories().contains("notifications."));
}

#[test]
fn a_test_message_says_how_each_channel_did() {
    let (desk, hook) = (Desk::new(), Webhook::serve());
    let test = || desk.world.canopy(&["notify", "test"]);
    assert!(test().refused().contains("set notifications.webhook or"));
    desk.set_notifying("webhook", &hook.url.replace("//", "//me:word@"));
    assert_eq!(test().ok(), "notifications.webhook took the message.");
    let post = hook.posts(1).remove(0);
    assert!(post.head.contains("authorization: Basic bWU6d29yZA=="), "{post:?}");

    desk.set_notifying("command", "echo no route >&2; exit 3");
    let failed = test();
    assert_eq!(failed.code, 1);
    assert!(failed.stdout.contains("notifications.command failed: it exited with 3: no route"));
    assert_eq!(desk.as_agent(&["notify", "test"]).output().unwrap().status.code(), Some(1));
    assert_eq!(hook.posts(2).len(), 2);
}
