use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Socket, World, eventually, send_signal, wait_until};

fn pid_in(world: &World, file: &str) -> u64 {
    eventually(|| world.read(file).trim().parse().map_err(|_| format!("a pid in {file}")))
}

#[test]
fn a_shell_takes_keys_and_shows_its_answer() {
    let world = World::new();
    assert_eq!(world.canopy(&["session", "list"]).code, 3);
    let id = world.canopy(&["session", "new"]).ok();
    world.await_text("sh", "$");
    world.canopy(&["session", "send", &id[..6], "echo $((6 * 7)) $TERM", "--enter"]).ok();
    world.await_text("sh", "42 xterm-256color");
    world.canopy(&["session", "kill", "sh"]).ok();
    assert_eq!(world.canopy(&["session", "list", "--json"]).json(), json!([]));
}

#[test]
fn scrollback_and_colour_are_read_on_request() {
    let world = World::new();
    world.session("long", r"seq 100; printf '\033[31mend'; cat");
    assert!(world.await_text("long", "end").starts_with("78\n"));
    assert!(world.canopy(&["session", "read", "long", "--history"]).ok().starts_with("1\n2\n"));
    assert!(
        world.canopy(&["session", "read", "long", "--ansi"]).ok().ends_with("\x1b[0;31mend\x1b[0m")
    );
}

#[test]
fn a_program_that_ended_unseen_keeps_its_screen_and_code() {
    let world = World::new();
    world.session("brief", "echo last words; exit 7");
    wait_until("it has ended", || world.item("brief")["exit_code"] == 7);
    assert_eq!(world.item("brief")["status"], "failed");
    assert_eq!(world.canopy(&["session", "read", "brief"]).ok(), "last words");
    let refusal = world.canopy(&["session", "send", "brief", "x"]).refused();
    assert_eq!(refusal, "session `brief` has ended with code 7, so it takes no input");
}

#[test]
fn what_cannot_start_is_refused_and_leaves_nothing() {
    let world = World::new();
    world.session("taken", "cat");
    for (args, reason) in [
        (&["--", "no-such-program"][..], "is not a program on your PATH"),
        (&["--cli", "clod"], "unknown agent \"clod\"; use one of claude, codex"),
        (&["--cli", "claude"], "claude"),
        (&["--dir", "nowhere"], "nowhere is not a folder"),
        (&["--name", "taken"], "already named `taken`"),
        (&["--name", "a\x1b[2Jb"], "one line"),
    ] {
        let refusal = world.canopy(&[&["session", "new"], args].concat()).refused();
        assert!(refusal.contains(reason), "{refusal}");
    }
    assert_eq!(world.canopy(&["session", "list", "--json"]).json().as_array().unwrap().len(), 1);
}

#[test]
fn a_session_gets_the_askers_environment_without_its_terminals_identity() {
    let mut world = World::new();
    world.env.insert("FLAVOUR".into(), "first".into());
    world.canopy(&["daemon", "start"]).ok();
    world.env.insert("FLAVOUR".into(), "second".into());
    world.env.insert("ITERM_SESSION_ID".into(), "w0t0".into());
    world.session("env", "echo \"[$FLAVOUR|$ITERM_SESSION_ID]\"; cat");
    world.await_text("env", "[second|]");
}

#[test]
fn an_agent_acts_under_a_token_that_ends_with_it() {
    let world = World::new();
    world.add_script("mine", "echo $CANOPY_CALLER > token; canopy config set tui.mouse off; cat");
    world.write(".canopy/config.toml", "[[clis]]\nname = \"mine\"\nbinary = \"mine\"\n");
    world.canopy(&["session", "new", "--cli", "mine"]).ok();
    world.await_text("mine", "`config_set` is for the user to do");
    let as_agent = || {
        let mut command = world.command(&["session", "list"]);
        command.env("CANOPY_CALLER", world.read("token").trim()).output().unwrap().status.success()
    };
    assert!(as_agent());
    world.canopy(&["session", "kill", "mine"]).ok();
    wait_until("its token is refused", || !as_agent());
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_reaches_children_that_left_the_group_and_nothing_else() {
    use crate::support::is_alive;

    let world = World::new();
    world.add_tool("setsid");
    let stubborn = r#"(setsid sh -c 'trap "" TERM HUP; echo $$ > stubborn; exec sleep 600' &)"#;
    world.session("doomed", &format!("sleep 600 & echo $! > child; {stubborn}; cat"));
    world.session("bystander", "(setsid sleep 600 & echo $! > spared); cat");
    let [child, stubborn, spared] =
        ["child", "stubborn", "spared"].map(|file| pid_in(&world, file));
    world.canopy(&["session", "kill", "doomed"]).ok();
    wait_until("both have ended", || !is_alive(child) && !is_alive(stubborn));
    assert!(is_alive(spared));

    let refusal = world.canopy(&["daemon", "stop"]).refused();
    assert_eq!(refusal, "this ends 1 session; pass --force to go ahead");
    world.canopy(&["daemon", "stop", "--force"]).ok();
    assert!(!is_alive(spared));
}

#[test]
fn a_session_outlives_a_killed_daemon() {
    let world = World::new();
    world.session(
        "survivor",
        "count=0; while read line; do count=$((count + 1)); echo line $count; done",
    );
    world.canopy(&["session", "send", "survivor", "one", "--enter"]).ok();
    world.await_text("survivor", "line 1");
    let (daemon, before) = (world.status()["pid"].clone(), world.item("survivor"));
    send_signal(daemon.as_u64().unwrap(), Signal::KILL);
    wait_until("a new daemon runs", || ![&daemon, &Value::Null].contains(&&world.status()["pid"]));
    assert_eq!(world.item("survivor")["pid"], before["pid"]);
    world.canopy(&["session", "send", "survivor", "two", "--enter"]).ok();
    world.await_text("survivor", "line 2");
}

#[test]
fn a_query_is_answered_with_nobody_attached() {
    let world = World::new();
    world.session("asks", r"stty raw -echo; printf '\033[?2026$p'; head -c 11 | tr '\033' E; cat");
    world.await_text("asks", "E[?2026;2$y");
}

#[test]
fn a_client_gets_only_changed_rows_and_one_frame_at_a_time() {
    let world = World::new();
    let id = world.session("rows", "echo first; cat");
    world.await_text("rows", "first");
    let mut socket = Socket::open(&world);
    socket.send(json!({"t": "attach", "id": id, "format": "rows"}));
    assert_eq!(socket.next("rows")["update"]["changed"].as_array().unwrap().len(), 24);
    for (typed, shown) in [("a", "\na"), ("b", "\nab")] {
        socket.call(json!({"t": "keys", "id": id, "inputs": [{"text": typed}]}));
        world.await_text("rows", shown);
    }
    socket.send(json!({"t": "ack", "id": id}));
    assert_eq!(socket.next("rows")["update"]["changed"], json!([[1, {"text": "ab"}]]));
}

#[test]
fn looking_never_resizes_and_typing_does() {
    let world = World::new();
    let id = world.session("shared", "cat");
    let [mut desk, mut small] = [(160, 40), (65, 35)].map(|(cols, rows)| {
        let mut socket = Socket::open(&world);
        socket.call(json!({"t": "viewport", "id": id, "cols": cols, "rows": rows}));
        socket.call(json!({"t": "attach", "id": id, "format": "rows"}));
        socket
    });
    small.call(json!({"t": "keys", "id": id, "inputs": [{"focus": true}]}));
    assert_eq!(world.item("shared")["cols"], 160);
    small.call(json!({"t": "keys", "id": id, "inputs": [{"text": "x"}]}));
    assert_eq!(world.item("shared")["cols"], 65);
    drop(small);
    desk.next_where(|frame| frame["cols"] == 65);
    wait_until("the desk has its size back", || world.item("shared")["cols"] == 160);
}

#[test]
fn input_larger_than_the_terminal_holds_arrives_whole() {
    let world = World::new();
    let id = world.session("sink", "stty raw -echo; echo ready; head -c 5000000 | wc -c; cat");
    world.await_text("sink", "ready");
    let paste = json!({"t": "keys", "id": id, "inputs": [{"paste": "x".repeat(5_000_000)}]});
    assert_eq!(Socket::open(&world).call(paste)["t"], "ok");
    world.await_text("sink", "5000000");
}

#[test]
fn an_old_pane_reaches_the_newest_ssh_agent() {
    let mut world = World::new();
    for (name, agent) in [("old", "first.sock"), ("new", "second.sock")] {
        let agent = world.write(agent, &format!("agent of {name}\n"));
        world.env.insert("SSH_AUTH_SOCK".into(), agent.to_str().unwrap().into());
        world.session(name, r#"while read _; do cat "$SSH_AUTH_SOCK"; done"#);
    }
    world.canopy(&["session", "send", "old", "", "--enter"]).ok();
    world.await_text("old", "agent of new");
}

#[test]
fn a_session_follows_its_programs_title_and_folder() {
    let world = World::new();
    world.write("my app/.git/HEAD", "ref: refs/heads/topic\n");
    world.session(
        "moves",
        r#"printf '\033]2;hello\007\033]7;file://host%s/my%%20app\007' "$HOME"; cat"#,
    );
    wait_until("it has moved", || world.item("moves")["branch"] == "topic");
    world.canopy(&["session", "rename", "moves", "1 模块组织"]).ok();
    let moved = world.item("1 模块组织");
    assert_eq!(
        (&moved["title"], &moved["workdir"]),
        (&json!("hello"), &json!(world.path("my app")))
    );
}

#[test]
fn a_search_reaches_every_sessions_scrollback() {
    let world = World::new();
    world.session("one", "echo a needle here; seq 9000; cat");
    world.session("two", "echo NEEDLE first; echo needle again; cat");
    world.await_text("one", "9000");
    world.await_text("two", "again");
    let found = world.canopy(&["session", "search", "needle"]).ok();
    let rows = [
        "one      1     a needle here",
        "two      2     needle again",
        "two      1     NEEDLE first",
    ];
    assert_eq!(found.lines().skip(1).collect::<Vec<_>>(), rows);

    let after = json!({"line": 4090, "col": 0});
    let search =
        json!({"t": "session_search", "id": "one", "query": "00", "after": after, "limit": 2});
    let matches = Socket::open(&world).call(search)["matches"].clone();
    assert_eq!(
        [&matches[0]["text"], &matches[1]["text"], &matches[2]],
        [&json!("4100"), &json!("4200"), &json!(null)]
    );
}

#[test]
fn a_program_is_told_the_colours_of_the_users_terminal() {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    Socket::open(&world).call(json!({"t": "host_colors", "background": [253, 246, 227]}));
    world.session("asks", r"stty raw -echo; printf '\033]11;?\007'; head -c 23 | tr '\033' E; cat");
    world.await_text("asks", "E]11;rgb:fdfd/f6f6/e3e3");
}

#[test]
fn a_reply_larger_than_the_socket_holds_arrives_whole() {
    let world = World::new();
    world.session("wide", "yes $(printf %070d 1) | head -n 9000; echo end; cat");
    world.await_text("wide", "end");
    assert_eq!(world.canopy(&["session", "read", "wide", "--history"]).ok().len(), 9000 * 71 + 3);
}
