use serde_json::{Value, json};

use super::{Talk, assert_has, spec};
use crate::support::{Bridge, Project, Socket, World, is_alive, wait_until};

#[test]
fn ask_prints_the_answer_and_continue_resumes_the_conversation() {
    let Talk { world, .. } = &Talk::new();
    assert_eq!(world.canopy(&["ask", "/why", "did it stop?"]).ok(), "Heard.");
    let prompt = world.read("prompt");
    assert!(prompt.starts_with("[It is ") && prompt.ends_with("machine.]\n\n/why did it stop?"));
    let arguments = world.read("arguments");
    assert_has(&arguments, &["--tools= ", "--strict-mcp-config", "--system-prompt-file="]);
    assert!(!arguments.contains("Bash") && !arguments.contains("--resume"), "{arguments}");

    let again = world.canopy(&["ask", "-c", "--json", r#"do say "$(ls -A | wc -l) $PWD""#]).json();
    assert_has(&world.read("arguments"), &["--resume=talk-1"]);
    let (thread, said) = (&again["thread"], again["rows"][2]["text"].as_str().unwrap());
    assert_eq!(thread["title"], "/why did it stop?");
    let folder = world.path(".canopy/threads").join(thread["threadId"].as_str().unwrap());
    assert_eq!(said.trim(), format!("0 {}/empty", folder.display()));
}

#[test]
fn a_message_waits_its_turn_and_each_row_is_pushed_in_order() {
    let talk = Talk::new();
    let mut socket = Socket::open(&talk.world);
    let (first, _agent) = talk.hold();
    talk.await_story("Before.");
    let second = talk.begin("And then?");
    let thread = &talk.shown()["thread"];
    assert_eq!((&thread["runningTurnId"], &thread["waitingTurns"]), (&json!(first), &json!(1)));
    talk.release();
    assert_eq!(
        talk.story(),
        "user_message turn_started Before. user_message After. turn_ended turn_started Heard. turn_ended"
    );
    let rows = talk.rows();
    assert_eq!(rows[7]["turnId"], second);
    assert_eq!(Vec::from_iter(rows.iter().map(|_| socket.next("thread_row")["row"].take())), rows);
    let page = socket.call(json!({"t": "thread_rows", "id": talk.id, "after": 6, "limit": 2}));
    assert_eq!(page["rows"], json!(rows[6..8]));
}

#[test]
fn tool_calls_become_rows_with_no_token_in_them() {
    let talk = Talk::new();
    let record = |kind: &str, block: Value| json!({"type": kind, "message": {"content": [block]}});
    let input = json!({"action": "list", "note": "TOKEN"});
    let call =
        json!({"type": "tool_use", "id": "c1", "name": "mcp__canopy__graph", "input": input});
    let result =
        json!({"type": "tool_result", "tool_use_id": "c1", "is_error": true, "content": "no"});
    talk.world
        .write("records", &format!("{}\n{}\n", record("assistant", call), record("user", result)));
    let sent =
        talk.thread("send", &[r#"do sed "s/TOKEN/$CANOPY_CALLER/" "$HOME/records"; hold ."#]);
    assert_has(&sent.stderr, &["→ graph {", "✗ no"]);
    let rows = talk.rows();
    assert_eq!(rows[2]["type"], "tool_call_started");
    assert_eq!(
        (&rows[2]["toolCallId"], &rows[2]["arguments"]["action"]),
        (&json!("c1"), &json!("list"))
    );
    assert_eq!((&rows[3]["toolName"], &rows[3]["ok"]), (&json!("graph"), &json!(false)));
    assert!(!talk.shown().to_string().contains(talk.world.read("token").trim()));
}

#[test]
fn stopping_ends_the_process_and_drops_what_waits() {
    let talk = Talk::new();
    talk.begin(r#"do echo $$ > "$HOME/pid"; hold never"#);
    wait_until("the agent runs", || talk.world.read("pid").ends_with('\n'));
    talk.begin("Next.");
    assert!(talk.thread("stop", &["--json"]).json()["runningTurnId"].is_null());
    assert!(!is_alive(talk.world.read("pid").trim().parse().unwrap()));
    assert!(talk.story().ends_with("user_message turn_failed turn_failed"));
    assert_eq!(talk.rows().pop().unwrap()["error"], "it was stopped");
    assert_eq!(talk.thread("send", &["Again."]).ok(), "Heard.");
}

#[test]
fn a_failure_is_told_in_the_harnesss_own_words() {
    let talk = Talk::new();
    let crashed = talk.thread("send", &["do echo out of cheese >&2; exit 7"]).refused();
    assert_eq!(crashed, "the turn failed: Claude Code ended with code 7: out of cheese");
    let limited =
        r#"do echo '{"type":"result","is_error":true,"result":"Credit balance is too low"}'"#;
    assert_has(&talk.thread("send", &[limited]).refused(), &["Credit balance is too low"]);
    let endless = talk.thread("send", &["do while say again; do :; done"]);
    assert_has(&endless.refused(), &["ended at 1000 rows"]);
    assert_eq!(talk.thread("send", &["Again."]).ok(), "Heard.");
}

#[test]
fn an_agent_that_has_lost_its_conversation_is_given_it_again() {
    let talk = Talk::new();
    talk.thread("send", &["do say 'See @notes.txt'"]).ok();
    talk.world.write("forgotten", "");
    assert_eq!(talk.thread("send", &["And now?"]).ok(), "Heard.");
    let end = "Agent: See \\@notes.txt\n</earlier-conversation>\n\nAnd now?";
    assert!(talk.world.read("prompt").ends_with(end), "{}", talk.world.read("prompt"));
}

#[test]
fn any_program_that_is_declared_confined_can_be_the_agent() {
    let world = World::new();
    world.add_script("mine", r#"cat > "$HOME/prompt"; echo "Plain, with $(cat "$1")""#);
    let config = "[threads]\nagent = 'mine'\n[[clis]]\nname = 'mine'\nbinary = 'mine'\n\
                  prompt_via_stdin = true\nconfined = { args = '{files}/rules', files.rules = 'none' }";
    world.write(".canopy/config.toml", config);
    assert_eq!(world.canopy(&["ask", "One."]).ok(), "Plain, with none");
    world.canopy(&["ask", "-c", "Two."]).ok();
    assert_has(&world.read("prompt"), &["You are Canopy's", "User: One.\n\nAgent: Plain", "Two."]);
}

#[test]
fn the_project_is_where_calls_point_and_can_be_switched_or_cleared() {
    let talk = Talk::new();
    Project::new(&talk.world, &[("src/a", "")]);
    let (_, mut agent) = talk.hold();
    let mut workdir_of = |name| {
        agent.call("spec_create", spec(name)).unwrap();
        let made = agent.call("spec_get", json!({"spec_id": name})).unwrap();
        made["workdir"].as_str().unwrap_or_default().to_owned()
    };
    assert_eq!(workdir_of("one"), "");
    let project = talk.world.path("project").display().to_string();
    assert_eq!(
        talk.thread("project", &["project/src", "--json"]).json()["projectContextId"],
        project
    );
    assert_eq!(workdir_of("two"), project);
    assert!(talk.thread("project", &["--clear", "--json"]).json()["projectContextId"].is_null());
    assert_eq!(workdir_of("three"), "");
    assert_has(
        &talk.thread("show", &[]).ok(),
        &[&format!("· This is now about the project {project}.")],
    );
    let asked = Project(&talk.world).canopy(&["ask", "--json", "Here?"]).json();
    assert_eq!(asked["thread"]["projectContextId"], project);
}

#[test]
fn threads_are_the_owners_and_only_their_agents_are_shown_escalate() {
    let talk = Talk::new();
    let (_, mut agent) = talk.hold();
    let tools_of = |bridge: &mut Bridge| bridge.request("tools/list", json!({})).to_string();
    let tools = tools_of(&mut agent);
    assert_has(&tools, &[r#""name":"escalate""#, r#""name":"graph_report""#]);
    assert!(!tools.contains(r#""name":"thread_"#));
    let mut outsider = Bridge::open(&mut talk.world.command(&["stdio"]));
    assert!(!tools_of(&mut outsider).contains(r#""name":"escalate""#));
    assert_has(
        &outsider.call("escalate", json!({"reason": "x"})).unwrap_err(),
        &["only a thread's"],
    );

    let token = talk.world.read("token");
    let as_agent = |args: &[&str]| {
        crate::support::Outcome::of(talk.world.command(args).env("CANOPY_CALLER", token.trim()))
    };
    for args in [&["ask", "x"][..], &["thread", "list"], &["thread", "escalate", &talk.id, "x"]] {
        assert_has(&as_agent(args).refused(), &["is for the user to do"]);
    }
    talk.release();
    assert_ne!(as_agent(&["spec", "list"]).code, 0);
}

#[test]
fn what_cannot_work_is_refused_in_one_sentence() {
    let talk = Talk::new();
    let refused = |args: &[&str]| talk.world.canopy(args).refused();
    talk.world.add_script("codex", "");
    assert_has(&refused(&["ask", "--agent=codex", "x"]), &["Codex cannot run without its shell"]);
    assert_has(&refused(&["ask", "--agent=gemini", "x"]), &["not installed"]);
    assert_has(&refused(&["ask", " "]), &["the message is empty"]);
    assert_has(&refused(&["ask", &"x".repeat(70_000)]), &["64 KiB"]);
    assert_has(&refused(&["ask", "--project=nowhere", "x"]), &["is not a folder"]);
    assert_has(&refused(&["thread", "new", "a\nb"]), &["one line"]);
    assert_has(&refused(&["thread", "show", ""]), &["there is no thread"]);
    assert_eq!(talk.listed("thread").len(), 1);

    let (_, _agent) = talk.hold();
    let mut socket = Socket::open(&talk.world);
    let mut send = || socket.call(json!({"t": "thread_send", "id": talk.id, "message": "x"}));
    (0..20).for_each(|_| assert_eq!(send()["t"], "thread_turn"));
    assert_eq!(send()["code"], "busy");
    std::fs::remove_file(talk.world.path("../bin/claude")).unwrap();
    assert_has(&refused(&["ask", "x"]), &["install one of Claude Code, OpenCode, Gemini CLI"]);
}

#[test]
fn clean_removes_only_threads_that_are_quiet() {
    let talk = Talk::new();
    talk.world.canopy(&["ask", "Old."]).ok();
    let (_, _agent) = talk.hold();
    talk.world.canopy(&["clean", "--yes"]).ok();
    assert_eq!(talk.listed("thread").len(), 2);
    assert_has(&talk.world.canopy(&["clean", "--older-than", "0", "--yes"]).ok(), &["1 thread"]);
    assert_eq!(json!(talk.listed("thread").len()), 1);
    assert_eq!(std::fs::read_dir(talk.world.path(".canopy/threads")).unwrap().count(), 1);
    assert!(talk.shown()["thread"]["runningTurnId"].is_string());
}

#[test]
fn each_turn_adds_its_own_share_to_what_the_thread_has_spent() {
    let talk = Talk::new();
    // Claude Code gives the tokens of the turn, and the cost of the whole conversation.
    for (total_cost, code) in [(0.25, 0), (0.75, 1)] {
        let usage = json!({"input_tokens": 100, "output_tokens": 20});
        let result = json!({"type": "result", "usage": usage, "total_cost_usd": total_cost});
        talk.world.write("records", &format!("{result}\n"));
        let sent = talk.thread("send", &[&format!("do say So.; cat ~/records; exit {code}")]);
        assert_eq!(sent.code, code, "{sent:?}");
    }
    let spend = &talk.shown()["thread"]["spend"];
    assert_eq!(spend["tokens"], json!({"input": 200, "output": 40}));
    assert_eq!((&spend["cost_usd"], &spend["cost_is_partial"]), (&json!(0.75), &json!(false)));
    assert_has(&talk.world.canopy(&["thread", "list"]).ok(), &["240 tokens, $0.75"]);
}
