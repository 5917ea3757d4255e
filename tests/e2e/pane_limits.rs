//! An agent in a pane that hits a usage limit.

use jiff::{SignedDuration, Timestamp};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::agents_live::trust_project;
use crate::status::{await_fields, await_status};
use crate::support::{
    Outcome, PREFIX, Project, ScriptedModel, Terminal, World, eventually, send_signal, wait_until,
};

/// Answers each prompt with the file `reply`, and then shows the options in `menu`, if any.
const AGENT: &str = r#"stty raw -echo opost; cd "$HOME"; printf '\033[?2004h'; draft=; at=0
say() { printf '\033]7501;state=%s\007' "$1"; }
draw() {
    printf '\033[2J\033[H❯ %s\n%s\n\n' "$last" "$reply"
    if [ $at = 0 ]; then printf '────\n❯ %s\0337\n────\n%s\0338' "$draft" "$(cat footer)"; return; fi
    n=0; while read -r label; do
        n=$((n + 1)); [ $n = $at ] && printf ❯; printf ' %s. %s\n' $n "$label"
    done < menu
}
touch footer; trap draw WINCH; draw; say idle
while :; do
    key=$(dd bs=4096 count=1 2>/dev/null | tr '\r\033' '~^')
    case $at$key in
    0~) printf '%s;' "$draft" >> submitted; last=$draft; draft=; reply=; draw; say working
        until [ -e reply ]; do sleep 0.01; done
        reply=$(cat reply); rm reply; [ -e menu ] && at=1; draw; say done ;;
    0*) draft=$draft$(printf %s "$key" | sed 's/^\[20[01]~//g; s/.\[20[01]~//g; s/^^//'); draw ;;
    *^\[B) at=$((at + 1)); draw ;;
    *^\[A) at=$((at - 1)); draw ;;
    *~) sed -n ${at}p menu >> chosen; rm menu; at=0; draw ;;
    esac
done"#;

const FAR: &str = "You've hit your usage limit. Try again in 3 hours.";
const NEAR: &str = "You've hit your usage limit. Try again in 1 second.";

/// A world whose agent `it` has answered its first prompt with `reply`.
fn answered(reply: &str, files: &[(&str, &str)]) -> World {
    let world = World::new();
    world.add_script("claude", AGENT);
    world.write(".canopy/config.toml", "graphs.limit_margin_seconds = 0");
    files.iter().for_each(|(name, text)| drop(world.write(name, text)));
    world.canopy(&["session", "new", "--cli", "claude", "--name", "it"]).ok();
    turn(&world, "start", reply);
    world
}

fn turn(world: &World, prompt: &str, reply: &str) {
    world.write("reply", reply);
    world.canopy(&["session", "prompt", "it", prompt, "--wait"]).ok();
}

fn go_on(world: &World, flags: &[&str]) -> Outcome {
    world.canopy(&[&["session", "continue", "it"], flags].concat())
}

#[track_caller]
fn await_reset(world: &World) -> Timestamp {
    eventually(|| {
        let (item, screen) = (world.item("it"), world.canopy(&["session", "read", "it"]).stdout);
        let reset = item["limit"]["resets_at"].as_str().and_then(|time| time.parse().ok());
        reset.ok_or(format!("a reset in {item}\n{screen}"))
    })
}

#[test]
fn the_free_option_is_chosen_by_its_label_and_the_agent_goes_on_once() {
    let menu = "Upgrade your plan\nAdd funds\nStop and wait for limit to reset\n";
    let world = answered(NEAR, &[("menu", menu)]);
    await_reset(&world);
    let refusal = world.canopy(&["session", "prompt", "it", "hello", "--timeout=1"]).refused();
    assert!(refusal.starts_with("not submitted"), "{refusal}");

    world.write("reply", "Finished.");
    go_on(&world, &[]).ok();
    world.await_text("it", "Finished.");
    await_fields(&world, "it", json!({"limit": null, "continues_at": null, "status": "done"}));
    assert_eq!(world.read("chosen"), "Stop and wait for limit to reset\n");
    assert_eq!(world.read("submitted"), "start;continue;");
}

#[test]
fn a_menu_with_only_paid_options_is_left_to_a_person() {
    let world = answered(NEAR, &[("menu", "Upgrade your plan\nStop waiting and buy credits\n")]);
    await_reset(&world);
    assert!(go_on(&world, &[]).refused().contains("choose in it yourself"));
    assert_eq!(
        (world.read("chosen"), &world.item("it")["waiting_prompts"]),
        ("".into(), &json!(0))
    );
}

#[test]
fn the_reset_is_shown_and_a_key_has_it_go_on_then_even_after_a_restart() {
    let world = answered(FAR, &[]);
    let reset = await_reset(&world);
    let hours = reset.duration_since(Timestamp::now()).as_secs_f64() / 3600.0;
    assert!((2.9..3.01).contains(&hours), "{hours}");
    assert!(world.canopy(&["session", "list"]).ok().contains("(limit, resets 20"));

    let mut terminal = Terminal::open(world.command(&["attach", "it"]), 120, 30);
    terminal.wait_for("goes on at the reset");
    terminal.send(format!("{PREFIX}C"));
    terminal.wait_for("cancels going on");
    go_on(&world, &["--text", "carry on"]).ok();
    send_signal(world.status()["pid"].as_u64().unwrap(), Signal::KILL);
    let item = await_fields(&world, "it", json!({"continues_at": reset, "waiting_prompts": 1}));
    assert_eq!(item["limit"]["resets_at"], json!(reset));
    world.canopy(&["session", "cancel", "it"]).ok();
    assert_eq!(world.item("it")["continues_at"], Value::Null);
}

#[test]
fn nothing_is_sent_to_an_agent_that_has_gone_on_or_will_by_itself() {
    let world = answered(FAR, &[("footer", "Continuing automatically at 1pm")]);
    await_reset(&world);
    assert!(go_on(&world, &[]).stderr.contains("goes on by itself"));
    assert_eq!(world.item("it")["waiting_prompts"], 0);

    world.write("footer", "");
    turn(&world, "again", "Credit balance is too low");
    wait_until("the new limit", || {
        world.item("it")["limit"]["message"] == "Credit balance is too low"
    });
    assert!(go_on(&world, &[]).refused().contains("--at"));
    // A draft keeps the prompt back until a person has taken the next turn.
    world.canopy(&["session", "send", "it", "mine"]).ok();
    world.await_text("it", "❯ mine");
    go_on(&world, &["--at", "0s"]).ok();
    world.canopy(&["session", "send", "it", "", "--enter"]).ok();
    await_status(&world, "it", "working");
    world.write("reply", "I added a banner for when the usage limit is reached.");
    await_fields(&world, "it", json!({"waiting_prompts": 0, "limit": null, "status": "done"}));
    assert_eq!(world.read("submitted"), "start;again;mine;");
    assert!(go_on(&world, &[]).refused().contains("shows no usage limit"));
}

/// Has a real CLI in a pane run into `failure`, and checks that it shows a reset in two hours.
fn really_limited(cli: &str, failure: impl Fn(i64) -> Value) -> (World, ScriptedModel) {
    let mut world = World::new();
    let reset = Timestamp::now().as_second() + 7200;
    let rules = json!([
        {"when": "use it up", "steps": [failure(reset)]},
        {"when": "carry on", "steps": [{"say": "Carried on."}]},
    ]);
    let model = ScriptedModel::start(&mut world, rules);
    trust_project(&mut world);
    // Only a subscription has usage limits.
    world.env.remove("ANTHROPIC_API_KEY");
    world.env.insert("CLAUDE_CODE_OAUTH_TOKEN".into(), "dummy".into());
    Project::new(&world, &[]).canopy(&["session", "new", "--name", "it", "--cli", cli]).ok();
    await_status(&world, "it", "idle");
    world.canopy(&["session", "prompt", "it", "use it up", "--timeout=90"]).ok();
    let off = await_reset(&world).duration_since(Timestamp::from_second(reset).unwrap());
    assert!(off.abs() < SignedDuration::from_mins(3), "{}", world.item("it"));
    (world, model)
}

#[track_caller]
fn await_going_on_by_itself(world: &World, expected: bool) {
    eventually(|| {
        let (item, screen) = (world.item("it"), world.canopy(&["session", "read", "it"]).stdout);
        let holds = item["limit"]["resumes_itself"] == expected;
        holds.then_some(()).ok_or(format!("{expected} in {item}\n{screen}"))
    });
}

#[track_caller]
fn carries_on(world: &World) {
    go_on(world, &["--at", "0s", "--text", "carry on"]).ok();
    world.await_text("it", "Carried on.");
    await_fields(world, "it", json!({"limit": null}));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_shows_its_reset_and_is_told_to_go_on_only_if_it_would_not() {
    let (world, _model) = really_limited("claude", |reset| {
        json!({"error": 429, "headers": {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-reset": reset.to_string(),
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
        }})
    });
    await_going_on_by_itself(&world, true);
    world.canopy(&["session", "send", "it", "\x1b"]).ok();
    await_going_on_by_itself(&world, false);
    world.canopy(&["session", "prompt", "it", "/rate-limit-options"]).ok();
    world.await_text("it", "Upgrade your plan");
    carries_on(&world);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_shows_its_reset_and_is_told_to_go_on() {
    let (world, _model) = really_limited(
        "codex",
        |reset| json!({"error": 429, "body": {"error": {"type": "usage_limit_reached", "resets_at": reset}}}),
    );
    carries_on(&world);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_shows_the_end_of_its_own_wait() {
    let (world, _model) = really_limited(
        "opencode",
        |_| json!({"error": 429, "message": "Rate limit exceeded", "headers": {"Retry-After": "7200"}}),
    );
    await_going_on_by_itself(&world, true);
}
