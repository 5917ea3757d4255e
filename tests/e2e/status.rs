//! What a session is said to be doing, with agents that print whatever the test hands them.

use serde_json::{Value, json};

use crate::support::{Socket, World, eventually};

/// Runs the files `order0`, `order1` and so on, as they appear.
const PUPPET: &str = r#"stty -echo; n=0
while :; do
    until [ -e "$HOME/order$n" ]; do sleep 0.01; done
    . "$HOME/order$n"; n=$((n + 1))
done"#;
const CLAUDES_BOX: &str = r"printf '\033[2J\033[H────\n❯ \n────\033[2;3H'";
const GEMINIS_BOX: &str = r"printf '\033[2J\033[H▄▄▄▄\n > \n▀▀▀▀\033[2;4H'";

pub struct Puppet<'a> {
    world: &'a World,
    orders: usize,
}

impl<'a> Puppet<'a> {
    /// Puts it on the PATH under a built-in harness's name.
    pub fn install(world: &'a World, cli: &str) -> Self {
        world.add_script(cli, PUPPET);
        Self { world, orders: 0 }
    }

    pub fn launch(world: &'a World, cli: &str) -> Self {
        let puppet = Self::install(world, cli);
        world.canopy(&["session", "new", "--cli", cli, "--name", "it"]).ok();
        puppet
    }

    pub fn run(&mut self, script: &str) {
        let draft = self.world.write("order", script);
        std::fs::rename(draft, self.world.path(format!("order{}", self.orders))).unwrap();
        self.orders += 1;
    }

    pub fn report(&mut self, body: &str) {
        self.run(&format!(r"printf '\033]7501;{body}\007'"));
    }

    fn title(&mut self, title: &str) {
        self.run(&format!(r"printf '\033]0;{title}\007'"));
    }
}

/// Waits until the session has these fields, and gives it.
#[track_caller]
pub fn await_fields(world: &World, name: &str, fields: Value) -> Value {
    eventually(|| {
        let session = world.item(name);
        if fields.as_object().unwrap().iter().all(|(key, value)| session[key] == *value) {
            return Ok(session);
        }
        let screen = world.canopy(&["session", "read", name]).stdout;
        Err(format!("{fields} in {session}\n{screen}"))
    })
}

#[track_caller]
pub fn await_status(world: &World, name: &str, status: &str) -> Value {
    await_fields(world, name, json!({"status": status}))
}

fn person(world: &World, watched: &[&str]) -> Socket {
    let mut socket = Socket::open(world);
    assert_eq!(socket.call(json!({"t": "watching", "ids": watched}))["t"], "ok");
    socket
}

/// The statuses of which this client has been told since it was last asked.
fn told(socket: &mut Socket) -> Vec<Value> {
    socket.call(json!({"t": "list"}));
    socket.send(json!({"t": "list", "req": "end"}));
    let mut next = || socket.next_where(|frame| frame["t"] == "attention" || frame["req"] == "end");
    std::iter::from_fn(|| next().get("item").map(|item| item["status"].clone())).collect()
}

#[test]
fn an_agent_is_what_it_reports() {
    let world = World::new();
    let mut agent = Puppet::launch(&world, "claude");
    agent.run(CLAUDES_BOX);
    for (report, status, detail) in [
        ("state=idle:app=claude-code", "idle", None),
        ("state=working", "working", None),
        ("state=blocked:kind=permission:msg=YXBwcm92ZRtCYXNo", "blocked", Some("approve Bash")),
        ("state=error:msg=bm8gY3JlZGl0", "failed", Some("no credit")),
        ("state=done", "done", None),
        ("state=blocked:kind=permission:id=startup/trust", "blocked", Some("permission")),
        ("state=clear:id=startup", "done", None),
        ("state=dancing", "unknown", None),
    ] {
        agent.report(report);
        await_fields(&world, "it", json!({"status": status, "detail": detail}));
    }
}

#[test]
fn a_hook_that_says_working_outranks_a_resting_title_and_an_input_box() {
    let world = World::new();
    let mut agent = Puppet::launch(&world, "claude");
    agent.title("◐ Claude");
    agent.run("canopy session signal working");
    agent.run(CLAUDES_BOX);
    agent.title("✳ Claude");
    await_fields(&world, "it", json!({"title": "✳ Claude", "status": "working"}));

    agent.run("canopy session signal blocked --detail 'which port?'");
    await_fields(&world, "it", json!({"status": "blocked", "detail": "which port?"}));
    agent.report("state=working");
    await_status(&world, "it", "working");
}

#[test]
fn an_agent_cannot_give_the_status_of_another() {
    let world = World::new();
    let other = world.session("other", "cat");
    let mut agent = Puppet::launch(&world, "claude");
    agent.run(&format!("CANOPY_SESSION_ID={other} canopy session signal done"));
    world.await_text("it", "only its own status");
}

#[test]
fn bare_output_is_working_and_then_unknown_even_at_an_input_box() {
    let world = World::new();
    let mut agent = Puppet::launch(&world, "claude");
    agent.run(&format!("until [ -e stop ]; do {CLAUDES_BOX}; sleep 0.05; done"));
    await_status(&world, "it", "working");
    world.write("stop", "");
    await_fields(&world, "it", json!({"status": "unknown", "unseen": false}));
}

#[test]
fn a_resting_title_over_an_unknown_screen_is_unknown_and_never_done() {
    let world = World::new();
    let mut agent = Puppet::launch(&world, "gemini");
    agent.title("✦  Working… (project)");
    await_status(&world, "it", "working");
    agent.title("◇  Ready (project)");
    await_fields(&world, "it", json!({"status": "unknown", "unseen": false}));
    agent.run(GEMINIS_BOX);
    await_fields(&world, "it", json!({"status": "done", "unseen": true}));
}

#[test]
fn a_trust_dialog_under_a_resting_title_is_blocked() {
    let world = World::new();
    let mut agent = Puppet::launch(&world, "gemini");
    agent.run("echo '│ Do you trust the files in this folder? │'");
    agent.title("◇  Ready (project)");
    let expected = json!({"status": "blocked", "detail": "trust this folder", "unseen": true});
    await_fields(&world, "it", expected);
    agent.run(GEMINIS_BOX);
    await_status(&world, "it", "idle");
}

#[test]
#[cfg(target_os = "linux")]
fn a_background_job_is_a_fact_beside_the_status() {
    let world = World::new();
    let mut agent = Puppet::launch(&world, "claude");
    agent.report("state=working");
    agent.run("(sleep 300 & echo $! > job)");
    // Claude Code goes on saying `working`, with the message `1 shell still running`.
    agent.report("state=working:id=b1:title=c2xlZXAgMzAw");
    agent.report("state=working:msg=MSBzaGVsbCBzdGlsbCBydW5uaW5n");
    await_fields(&world, "it", json!({"status": "done", "background_jobs": 1}));
    agent.run("kill $(cat job)");
    await_fields(&world, "it", json!({"status": "done", "background_jobs": 0}));
}

#[test]
fn a_shell_shows_the_agent_that_is_started_in_it_until_that_leaves() {
    let world = World::new();
    let mut agent = Puppet::install(&world, "gemini");
    world.canopy(&["session", "new", "--name", "it"]).ok();
    let shell = json!({"kind": "terminal", "cli": "sh", "status": "idle", "detail": null});
    await_fields(&world, "it", shell.clone());

    world.canopy(&["session", "send", "it", "gemini", "--enter"]).ok();
    agent.title("✋  Action Required (project)");
    await_fields(&world, "it", json!({"kind": "agent", "cli": "gemini", "status": "blocked"}));
    agent.run("exit");
    await_fields(&world, "it", shell);

    world.canopy(&["session", "send", "it", "tail -f ../bin/gemini", "--enter"]).ok();
    await_fields(&world, "it", json!({"cli": "sh", "status": "unknown"}));
}

#[test]
fn a_harness_of_the_users_own_gives_its_rules_as_data() {
    let world = World::new();
    let clis = "[[clis]]\nname = 'mine'\nbinary = 'mine'\nstatus.title = { working = 'busy', idle = 'free' }";
    world.write(".canopy/config.toml", clis);
    let mut agent = Puppet::launch(&world, "mine");
    for (title, status) in [("free", "idle"), ("busy", "working"), ("free", "done")] {
        agent.title(title);
        await_status(&world, "it", status);
    }

    let world = World::new();
    world.write(".canopy/config.toml", &clis.replace("busy", "(busy"));
    let refusal = world.canopy(&["session", "new", "--cli", "mine"]).refused();
    assert!(refusal.contains(r#""(busy" is not a regular expression"#), "{refusal}");
}

#[test]
fn only_the_person_who_was_active_last_is_told_and_only_once() {
    let world = World::new();
    let mut agent = Puppet::launch(&world, "claude");
    world.session("other", "cat");
    let (mut desk, mut laptop) = (person(&world, &["other"]), person(&world, &["other"]));
    let mut script = Socket::open(&world);
    desk.call(json!({"t": "keys", "id": "other", "inputs": [{"text": "a"}]}));
    script.call(json!({"t": "keys", "id": "other", "inputs": [{"text": "b"}]}));

    agent.report("state=blocked:kind=permission");
    agent.report("state=blocked:kind=permission");
    await_fields(&world, "it", json!({"status": "blocked", "unseen": true}));
    agent.report("state=working");
    await_fields(&world, "it", json!({"status": "working", "unseen": false}));
    agent.report("state=done");
    await_fields(&world, "it", json!({"status": "done", "unseen": true}));

    assert_eq!(told(&mut desk), ["blocked", "done"]);
    assert_eq!((told(&mut laptop), told(&mut script)), (vec![], vec![]));
}

#[test]
fn what_happens_under_a_persons_eyes_is_never_unseen() {
    let world = World::new();
    let mut agent = Puppet::launch(&world, "claude");
    agent.report("state=done");
    await_fields(&world, "it", json!({"unseen": true}));
    let mut desk = person(&world, &["it", "gone"]);
    await_fields(&world, "it", json!({"unseen": false}));

    agent.report("state=blocked");
    await_fields(&world, "it", json!({"status": "blocked", "unseen": false}));
    desk.call(json!({"t": "watching", "ids": []}));
    agent.run("exit 3");
    await_fields(&world, "it", json!({"status": "failed", "unseen": true}));
    assert_eq!(told(&mut desk), ["failed"]);
}

#[test]
fn an_agent_that_tells_by_its_screen_alone_is_followed_through_a_turn() {
    let world = World::new();
    let profile = r#"[[clis]]
        name = "mine"
        binary = "mine"
        status = { busy = "Thinking", dialogs = { approve = "May I" } }"#;
    world.write(".canopy/config.toml", profile);
    let steps = r#"for it in Ready Thinking 'May I' Thinking Ready; do
        printf '\033]2;a title\007\033[H\033[2J%s' "$it"; read line; done"#;
    world.add_script("mine", steps);
    world.canopy(&["session", "new", "--name", "it", "--cli", "mine"]).ok();
    await_status(&world, "it", "idle");
    for status in ["working", "blocked", "working", "done"] {
        world.canopy(&["session", "send", "it", "", "--enter"]).ok();
        await_status(&world, "it", status);
    }
}
