//! Prompts and waits, with an agent that has Claude Code's input box and status reports.

use std::io::Write;
use std::net::TcpStream;
use std::process::{Child, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::doors::mcp;
use crate::status::{await_fields, await_status};
use crate::support::{Outcome, Socket, Terminal, World, send_signal, wait_until};

/// Appends all that it reads to `input`, and each prompt to `submitted`. Files steer it.
pub const AGENT: &str = r#"stty raw -echo; cd "$HOME"; printf '\033[?2004h'; : > draft
say() { printf '\033]7501;state=%s\007' "$1"; }
draw() { printf '\033[2J\033[H────\r\n❯ %s\r\n────\033[2;3H' "$(tr '\r' ' ' < draft | head -c 60)"; }
if [ -e untrusted ]; then
    echo 'Trust this folder?'; say blocked:kind=permission
    dd bs=100 count=1 2>/dev/null >> input
fi
draw; say idle
while dd bs=65536 count=1 2>/dev/null > chunk && [ -s chunk ]; do
    cat chunk >> input
    case $(cat chunk) in
    "$(printf '\r')")
        [ -e deaf ] && continue
        prompt=$(tr '\r' '\n' < draft); : > draft; draw
        printf '%s;' "$prompt" >> submitted
        case $prompt in
        /*) ;;
        fail*) say error:msg=bm8gY3JlZGl0 ;;
        *) say working; while [ -e busy ]; do sleep 0.01; done; say done ;;
        esac ;;
    "$(printf '\025')") : > draft; draw ;;
    *)
        [ -e vim ] && ! grep -q '\[20[01]~' chunk && continue
        printf %s "$(sed 's/.\[20[01]~//g' chunk)" >> draft; draw
        if [ -e slow ]; then touch deaf; (sleep 0.5; rm -f deaf) & fi ;;
    esac
done"#;

/// A world whose session `it` is the agent, started with these files in place.
fn world_with(files: &[&str]) -> World {
    let world = World::new();
    world.add_script("claude", AGENT);
    files.iter().for_each(|file| drop(world.write(file, "")));
    world.canopy(&["session", "new", "--cli", "claude", "--name", "it"]).ok();
    world
}

fn prompt(world: &World, text: &str) -> Outcome {
    world.canopy(&["session", "prompt", "it", text])
}

/// Gives the command once its prompt is at this place in the queue.
fn queued(world: &World, text: &str, place: u32) -> Child {
    let mut command = world.command(&["session", "prompt", "it", text]);
    let asker = command.stderr(Stdio::null()).spawn().unwrap();
    await_fields(world, "it", json!({"waiting_prompts": place}));
    asker
}

fn remove(world: &World, file: &str) {
    std::fs::remove_file(world.path(file)).unwrap();
}

fn tool(world: &World, name: &str, arguments: Value) -> Value {
    let result = mcp(world, "tools/call", json!({"name": name, "arguments": arguments}));
    let result = &result["result"];
    result.get("structuredContent").unwrap_or(&result["content"][0]["text"]).clone()
}

#[test]
fn a_long_prompt_is_submitted_once_to_an_agent_that_ignores_an_early_enter() {
    let world = world_with(&["slow"]);
    let lines: Vec<_> = (1..=120).map(|number| format!("línea {number}")).collect();
    let file = world.write("prompt.md", &format!("\u{feff}{}\r\n", lines.join("\r\n")));
    let mut command = world.command(&["session", "prompt", "it", "-", "--wait"]);
    Outcome::of(command.stdin(std::fs::File::open(file).unwrap())).ok();
    assert_eq!(world.read("submitted"), lines.join("\n") + ";");
    assert_eq!(world.item("it")["status"], "done");
}

#[test]
fn a_prompt_that_is_never_taken_is_not_submitted_and_nothing_is_added_to_it() {
    let world = world_with(&["deaf"]);
    assert!(prompt(&world, "first").refused().starts_with("not submitted: "));
    let second = world.canopy(&["session", "prompt", "it", "second", "--timeout", "1"]).refused();
    assert!(second.contains("still holds a draft"), "{second}");
    assert_eq!(world.read("draft"), "first");
}

#[test]
fn a_command_that_starts_no_turn_is_confirmed_by_the_input_box() {
    let world = world_with(&[]);
    world.canopy(&["session", "prompt", "it", "/clear", "--wait"]).ok();
    assert_eq!(world.read("input"), "\x1b[200~/clear\x1b[201~\r");
}

#[test]
fn a_prompt_reaches_an_agent_in_vim_normal_mode_whole() {
    let world = world_with(&["vim"]);
    prompt(&world, "dd it").ok();
    assert_eq!(world.read("submitted"), "dd it;");
}

#[test]
fn a_prompt_waits_behind_a_persons_draft() {
    let world = world_with(&[]);
    await_status(&world, "it", "idle");
    world.canopy(&["session", "send", "it", "fix the"]).ok();
    let refusal = world.canopy(&["session", "prompt", "it", "never", "--timeout", "2"]).refused();
    assert!(refusal.starts_with("not submitted: `it` still holds a draft"), "{refusal}");
    let mut asker = queued(&world, "later", 1);
    assert_eq!(world.read("input"), "fix the");

    world.canopy(&["session", "send", "it", "", "--enter"]).ok();
    assert!(asker.wait().unwrap().success());
    assert_eq!(world.read("submitted"), "fix the;later;");
}

#[test]
fn nothing_is_typed_into_a_trust_dialog() {
    let world = world_with(&["untrusted"]);
    world.canopy(&["session", "wait", "it", "--for", "blocked"]).ok();
    let refusal = world.canopy(&["session", "prompt", "it", "never", "--timeout", "2"]).refused();
    let item = world.item("it");
    let (id, question) = (item["id"].as_str().unwrap(), item["detail"].as_str().unwrap());
    let advice = format!("person's answer ({question}); answer it with `canopy attach {id:.8}`");
    assert!(refusal.contains(&advice), "{refusal}");
    let mut asker = queued(&world, "begin", 1);
    assert_eq!((world.read("input"), &world.item("it")["unseen"]), (String::new(), &json!(true)));

    world.canopy(&["session", "send", "it", "y"]).ok();
    assert!(asker.wait().unwrap().success());
    assert_eq!(world.read("submitted"), "begin;");
}

#[test]
fn prompts_wait_for_a_busy_agent_in_order_unless_their_asker_has_gone() {
    let world = world_with(&["busy"]);
    prompt(&world, "one").ok();
    let [mut two, mut gone, mut three] =
        [("two", 1), ("gone", 2), ("three", 3)].map(|(text, place)| queued(&world, text, place));
    gone.kill().unwrap();
    gone.wait().unwrap();
    await_fields(&world, "it", json!({"waiting_prompts": 2}));

    remove(&world, "busy");
    world.canopy(&["session", "wait", "it", "--for", "idle"]).ok();
    assert_eq!(world.read("submitted"), "one;two;three;");
    assert!(two.wait().unwrap().success() && three.wait().unwrap().success());
}

#[test]
fn a_person_whose_prompt_waits_behind_a_question_is_told_where_to_answer() {
    let world = world_with(&["untrusted"]);
    let mut terminal = Terminal::open(world.command(&["session", "prompt", "it", "one"]), 100, 5);
    terminal.wait_for("`it` is blocked (permission). To answer: canopy attach it");
    world.canopy(&["session", "send", "it", "y"]).ok();
    assert_eq!((terminal.wait_for_exit(), world.read("submitted")), (0, "one;".into()));
}

#[test]
fn a_prompt_is_withdrawn_when_its_mcp_client_hangs_up() {
    let world = world_with(&["untrusted"]);
    let params = json!({"name": "session_prompt", "arguments": {"id": "it", "text": "gone"}});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let mut stream = TcpStream::connect(format!("127.0.0.1:{}", world.status()["port"])).unwrap();
    write!(
        stream,
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n\
         Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n\
         Content-Length: {}\r\n\r\n{body}",
        world.read(".canopy/daemon.token"),
        body.to_string().len()
    )
    .unwrap();
    await_fields(&world, "it", json!({"waiting_prompts": 1}));
    drop(stream);

    world.canopy(&["session", "send", "it", "y"]).ok();
    prompt(&world, "next").ok();
    assert_eq!(world.read("submitted"), "next;");
}

#[test]
fn waiting_prompts_fail_when_they_are_cancelled_or_the_session_ends() {
    let world = world_with(&["untrusted"]);
    let mut socket = Socket::open(&world);
    for (ending, why) in [("prompt_cancel", "it was cancelled"), ("kill", "the session has ended")]
    {
        socket.send(json!({"t": "prompt", "req": "asked", "id": "it", "text": "hello"}));
        socket.call(json!({"t": ending, "id": "it"}));
        let answer = socket.next_where(|frame| frame["req"] == "asked");
        assert_eq!(answer["code"], "delivery_failed");
        assert_eq!(answer["message"], format!("not submitted: {why}"));
    }
}

#[test]
fn a_timed_prompt_outlives_the_daemon_and_holds_up_no_other() {
    let world = world_with(&[]);
    world.canopy(&["session", "prompt", "it", "far", "--at", "10h"]).ok();
    prompt(&world, "now").ok();
    world.canopy(&["session", "send", "it", "draft"]).ok();
    world.canopy(&["session", "prompt", "it", "soon\nenough", "--at", "1s"]).ok();
    let restart = || {
        let daemon = world.status()["pid"].clone();
        send_signal(daemon.as_u64().unwrap(), Signal::KILL);
        wait_until("a new daemon", || ![&daemon, &Value::Null].contains(&&world.status()["pid"]));
    };

    restart();
    assert_eq!(world.item("it")["waiting_prompts"], 2);
    world.canopy(&["session", "send", "it", "\x15"]).ok();
    wait_until("it is sent", || world.read("submitted") == "now;soon\nenough;");
    restart();
    assert_eq!(world.item("it")["waiting_prompts"], 1);
    world.canopy(&["session", "cancel", "it"]).ok();
    restart();
    assert_eq!(world.item("it")["waiting_prompts"], 0);
}

#[test]
fn waiting_for_a_turn_that_fails_says_why() {
    let world = world_with(&[]);
    let refusal = world.canopy(&["session", "prompt", "it", "fail", "--wait"]).refused();
    assert_eq!(refusal, "the prompt was submitted, but the status of `it` is failed (no credit)");
}

#[test]
fn an_agent_with_no_input_box_is_prompted_by_its_own_word() {
    let world = World::new();
    let say = r"printf '\033]7501;state=%s\007'";
    let script =
        format!("{say} idle; while read -r it; do echo \"$it\" >> submitted; {say} done; done");
    world.add_script("mine", &script);
    world.write(".canopy/config.toml", "[[clis]]\nname = 'mine'\nbinary = 'mine'");
    world.canopy(&["session", "new", "--cli", "mine", "--name", "it"]).ok();
    prompt(&world, "one").ok();
    assert!(prompt(&world, "two\nlines").refused().contains("takes no pastes"));
    world.canopy(&["session", "send", "it", "fix the"]).ok();
    world.canopy(&["session", "prompt", "it", "never", "--timeout", "1"]).refused();
    world.canopy(&["session", "send", "it", "\x15"]).ok();
    prompt(&world, "three").ok();
    assert_eq!(world.read("submitted"), "one\nthree\n");
}

#[test]
fn what_is_no_prompt_or_goes_to_no_agent_is_refused() {
    let world = world_with(&[]);
    assert!(prompt(&world, " \n").refused().contains("empty"));
    assert!(prompt(&world, "a\x1b[201~\rb").refused().contains("control character"));
    world.canopy(&["session", "new", "--name", "shell"]).ok();
    let refusal = world.canopy(&["session", "prompt", "shell", "touch made"]).refused();
    assert!(refusal.starts_with("not submitted: no agent is running"), "{refusal}");
    for command in ["!touch made", " \u{feff}/permissions"] {
        let refusal = tool(&world, "session_prompt", json!({"id": "it", "text": command}));
        assert!(refusal.as_str().unwrap().starts_with("only the user"), "{refusal}");
    }
    assert_eq!(world.read("input"), "");
}

#[test]
fn a_wait_ends_with_its_text_an_exit_or_its_timeout() {
    let world = World::new();
    world.session("job", "read -r _; echo port 8080; read -r _; exit 4");
    let wait = |what: &str, seconds: &str| {
        world.canopy(&["session", "wait", "job", "--for", what, "--timeout", seconds])
    };
    assert!(wait("exit", "1").refused().starts_with("timed out waiting for exit: the status"));
    assert_eq!(
        wait("text:^port", "0").refused(),
        "timed out with no text that matches `^port`; see `canopy session read job`"
    );
    assert!(wait("text:(", "1").refused().contains("not a regular expression"));
    assert!(wait("done", "1").refused().contains("use idle, blocked, exit or text:"));
    for what in [r"text:^port \d+$", "exit"] {
        world.canopy(&["session", "send", "job", "", "--enter"]).ok();
        wait(what, "60").ok();
    }
    assert!(wait("idle", "60").refused().contains("ended with code 4"));
}

#[test]
fn a_wait_sees_text_that_scrolls_past_and_a_shells_command_through() {
    let world = World::new();
    world.canopy(&["session", "new", "--name", "shell"]).ok();
    let mut socket = Socket::open(&world);
    socket.send(json!({"t": "session_wait", "req": "seen", "id": "shell", "for": "text:^1234$"}));
    socket.call(json!({"t": "list"}));
    world.canopy(&["session", "send", "shell", "seq 3000; sleep 1; touch made", "--enter"]).ok();
    world.canopy(&["session", "wait", "shell", "--for", "idle"]).ok();
    assert!(world.path("made").exists());
    assert_eq!(socket.next_where(|frame| frame["req"] == "seen")["timed_out"], false);
}

#[test]
fn an_agent_starts_prompts_and_waits_for_others_up_to_a_limit() {
    let world = World::new();
    world.add_script("claude", AGENT);
    world.write(".canopy/config.toml", "[sessions]\nmax_started_by_agents = 1");
    world.canopy(&["daemon", "start"]).ok();
    let start = |cli: &str| tool(&world, "session_launch", json!({"cli": cli, "workdir": "~"}));
    assert!(start("sh").as_str().unwrap().starts_with("unknown agent"));

    let id = start("claude")["id"].clone();
    assert!(start("claude").as_str().unwrap().contains("sessions.max_started_by_agents"));
    assert_eq!(tool(&world, "session_prompt", json!({"id": id, "text": "go"}))["timed_out"], false);
    let waited = tool(&world, "session_wait", json!({"id": id, "for": "idle"}));
    assert_eq!(waited["session"]["status"], "done");
    assert_eq!(world.read("submitted"), "go;");
    world.canopy(&["session", "kill", "claude"]).ok();
    assert!(start("claude")["id"].is_string());
}
