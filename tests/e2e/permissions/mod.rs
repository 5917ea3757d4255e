//! A harness's own prompts in the inbox, from panes. A script plays the harness.

mod real_agents;

use base64::prelude::*;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::status::{Puppet, await_fields, await_status};
use crate::support::{Outcome, World, eventually, is_alive, send_signal, wait_until};

/// As Claude Code gives it to its hook.
pub const PROMPT: &str = r#"{"tool_name": "Bash", "cwd": "/srv", "tool_input": {"command": "make\u001b[2K all"},
"permission_suggestions": [{"type": "addRules", "behavior": "allow", "rules": [{"toolName": "Bash", "ruleContent": "make *"}]}]}"#;

pub fn items(world: &World) -> Vec<Value> {
    serde_json::from_value(world.canopy(&["inbox", "--json"]).json()).unwrap()
}

/// Waits until the inbox holds just these kinds.
#[track_caller]
pub fn await_items(world: &World, kinds: &[&str]) -> Vec<Value> {
    eventually(|| match items(world) {
        items if items.iter().map(|item| &item["kind"]).eq(kinds) => Ok(items),
        items => Err(format!(
            "{kinds:?} in {items:#?}\n{}{}",
            world.canopy(&["session", "read", "it"]).stdout,
            world.canopy(&["graph", "log", "tasks"]).stdout
        )),
    })
}

#[track_caller]
pub fn await_item(world: &World, kind: &str) -> Value {
    await_items(world, &[kind]).remove(0)
}

pub fn answer(world: &World, item: &Value, words: &[&str]) -> Outcome {
    world.canopy(&[&["inbox", "answer", item["id"].as_str().unwrap()], words].concat())
}

pub fn detail<'a>(item: &'a Value, label: &str) -> &'a str {
    let found = item["details"].as_array().unwrap().iter().find(|it| it["label"] == label);
    found.unwrap_or_else(|| panic!("no {label} in {item:#}"))["text"].as_str().unwrap()
}

/// The keeper starts the next one.
pub fn crash(world: &World) {
    let pid = world.status()["pid"].as_u64().unwrap();
    send_signal(pid, Signal::KILL);
    wait_until("the daemon's end", || !is_alive(pid));
}

/// Shows a dialog and starts the hook, whose reply lands in `reply`.
fn prompt(world: &World, puppet: &mut Puppet) {
    world.write("prompt", PROMPT);
    let _ = std::fs::remove_file(world.path("reply"));
    puppet.report("state=blocked:kind=permission");
    puppet.run(
        "{ sh -c 'echo $$ > hook; exec canopy permit claude' < prompt > said; mv said reply; } &",
    );
}

/// Waits for the hook to end.
fn decision(world: &World) -> Value {
    wait_until("the hook's end", || world.path("reply").exists());
    let reply: Value = serde_json::from_str(&world.read("reply")).unwrap_or_default();
    reply["hookSpecificOutput"]["decision"].clone()
}

fn hook(world: &World) -> u64 {
    world.read("hook").trim().parse().unwrap()
}

#[test]
fn a_prompt_is_shown_exactly_outlives_a_crash_and_gets_its_answer() {
    let world = World::new();
    let mut puppet = Puppet::launch(&world, "claude");
    prompt(&world, &mut puppet);
    let item = await_item(&world, "permission");
    assert_eq!(detail(&item, "command"), r"make\u{1b}[2K all");
    assert_eq!(
        (detail(&item, "always allows"), &item["asker"]),
        ("Bash(make *)", &json!("session it"))
    );

    crash(&world);
    assert_eq!(await_item(&world, "permission"), item);
    answer(&world, &item, &["deny", "--note", "use ninja"]).ok();
    let message = "The user denied this, and says: use ninja";
    assert_eq!(decision(&world), json!({"behavior": "deny", "message": message}));

    prompt(&world, &mut puppet);
    let again = await_item(&world, "permission");
    assert_ne!(again["id"], item["id"]);
    answer(&world, &again, &["allow"]).ok();
    assert_eq!(decision(&world), json!({"behavior": "allow"}));
}

#[test]
fn a_prompt_is_withdrawn_when_its_dialog_closes_or_its_hook_or_session_ends() {
    let world = World::new();
    let mut puppet = Puppet::launch(&world, "claude");
    prompt(&world, &mut puppet);
    let item = await_item(&world, "permission");
    puppet.report("state=working");
    assert_eq!(decision(&world), Value::Null);
    assert!(answer(&world, &item, &["allow"]).refused().contains("withdrawn"));

    // The next dialog follows with no pause.
    let naming = |what: &str| {
        format!("state=blocked:msg={}", BASE64_STANDARD.encode(format!("approve Bash: {what}")))
    };
    prompt(&world, &mut puppet);
    await_item(&world, "permission");
    puppet.report(&naming("/srv"));
    await_fields(&world, "it", json!({"detail": "approve Bash: /srv"}));
    puppet.report(&naming("ls"));
    assert_eq!(await_item(&world, "pane")["title"], "claude asks: approve Bash: ls");
    decision(&world);

    prompt(&world, &mut puppet);
    await_item(&world, "permission");
    send_signal(hook(&world), Signal::KILL);
    await_item(&world, "pane");
    decision(&world);

    // The hook takes the place of the pane's item, and then never comes back to a new daemon.
    prompt(&world, &mut puppet);
    await_item(&world, "permission");
    send_signal(hook(&world), Signal::STOP);
    crash(&world);
    send_signal(hook(&world), Signal::KILL);
    await_item(&world, "pane");
    decision(&world);

    prompt(&world, &mut puppet);
    await_item(&world, "permission");
    world.canopy(&["session", "kill", "it"]).ok();
    await_items(&world, &[]);
}

#[test]
fn an_agent_cannot_answer_its_own_prompt_or_ask_for_another() {
    for by_hand in [false, true] {
        let world = World::new();
        let other = world.session("other", "sleep 100");
        let mut puppet = Puppet::install(&world, "claude");
        if by_hand {
            world.canopy(&["session", "new", "--name", "it"]).ok();
            world.canopy(&["session", "send", "it", "claude", "--enter"]).ok();
        } else {
            world.canopy(&["session", "new", "--cli", "claude", "--name", "it"]).ok();
            puppet.run(
                &format!("echo '{PROMPT}' | CANOPY_ASKER={other} canopy permit claude")
                    .replace(r"\u001b", ""),
            );
            world.await_text("it", "may ask only for its own");
        }
        prompt(&world, &mut puppet);
        let item = await_item(&world, "permission");
        puppet.run(&format!("canopy inbox answer {} allow", item["id"]));
        world.await_text("it", if by_hand { "from its own session" } else { "for the user to do" });
        answer(&world, &item, &["always"]).ok();
        assert_eq!(decision(&world)["updatedPermissions"][0]["destination"], "session");
    }
}

#[test]
fn a_blocked_session_with_no_hook_is_one_item_for_as_long_as_it_is_blocked() {
    let world = World::new();
    let mut puppet = Puppet::launch(&world, "codex");
    puppet.report("state=blocked:kind=permission");
    let item = await_item(&world, "pane");
    assert_eq!((&item["title"], &item["choices"]), (&json!("codex asks: permission"), &json!([])));
    assert!(item["view"].to_string().contains(world.item("it")["id"].as_str().unwrap()));
    assert!(answer(&world, &item, &["allow"]).refused().contains("its own pane"));
    let attach = format!("canopy attach {:.8}", world.item("it")["id"].as_str().unwrap());
    assert!(world.canopy(&["inbox"]).ok().ends_with(&attach));
    crash(&world);
    assert_eq!(items(&world), std::slice::from_ref(&item));

    puppet.report("state=working");
    await_items(&world, &[]);
    puppet.report("state=blocked:kind=question");
    assert_ne!(await_item(&world, "pane")["id"], item["id"]);
    puppet.run("exit");
    await_items(&world, &[]);
}

#[test]
fn a_hook_that_cannot_ask_prints_no_decision() {
    let world = World::new();
    let mut puppet = Puppet::launch(&world, "claude");
    puppet.report("state=working");
    await_status(&world, "it", "working");
    let large = json!({"tool_name": "Bash", "tool_input": {"command": "x".repeat(2 << 20)}});
    let prompts = [
        (PROMPT.to_owned(), "shows no dialog"),
        ("{".into(), "cannot be read"),
        (large.to_string(), "1 MiB"),
    ];
    for (prompt, why) in prompts {
        world.write("prompt", &prompt);
        puppet.run("canopy permit claude < prompt >> said");
        world.await_text("it", why);
        puppet.report("state=blocked");
    }
    assert_eq!(world.read("said"), "");
    await_item(&world, "pane");
}
