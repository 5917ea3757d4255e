use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::*;

const URL: &str = "http://127.0.0.1:7755/mcp";

fn load(clis: Value) -> Result<Harnesses> {
    Harnesses::load(&serde_json::from_value::<Vec<Table>>(clis).unwrap())
}

/// A built-in profile, with a binary that every machine has.
fn built_in(name: &str) -> Profile {
    load(json!([{"name": name, "binary": "/bin/sh"}])).unwrap().get(name).unwrap().clone()
}

fn request<'a>(prompt: &'a str, scratch_dir: &'a Path) -> HeadlessRequest<'a> {
    HeadlessRequest {
        prompt,
        model: None,
        effort: None,
        resume: None,
        yolo: false,
        approvals: Approvals::Grant,
        mcp_url: URL,
        workdir: Path::new("/"),
        scratch_dir,
        env: BTreeMap::from([("CANOPY_CALLER".into(), "secret".into())]),
    }
}

fn read(name: &str, output: &[u8], chunk: usize) -> Vec<Event> {
    let mut reader = built_in(name).reader();
    let mut events: Vec<_> = output.chunks(chunk).flat_map(|bytes| reader.feed(bytes)).collect();
    events.extend(reader.finish());
    events
}

#[test]
fn a_bad_entry_is_refused_by_name_and_key() {
    for (entry, expected) in [
        (json!({"binary": "x"}), "entry 1 in config.toml has no name"),
        (json!({"name": "mine"}), "\"mine\" needs `binary`"),
        (json!({"name": "a/b", "binary": "x"}), "no slash"),
        (json!({"name": "codex", "binray": "x"}), "\"codex\" has a bad key `binray`"),
        (json!({"name": "codex", "headless": "yes"}), "bad key `headless`"),
        (json!({"name": "codex", "yolo_flag": "'a"}), "a quote is not closed"),
    ] {
        let message = load(json!([entry])).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn only_yolo_turns_approvals_off_and_no_secret_is_an_argument() {
    let scratch = tempfile::tempdir().unwrap();
    for name in ["claude", "codex", "opencode", "gemini", "copilot", "qwen", "kilo"] {
        let profile = built_in(name);
        for yolo in [false, true] {
            let request = HeadlessRequest { yolo, ..request("--help", scratch.path()) };
            let launch = profile.headless(request).unwrap();
            assert_eq!(launch.args.contains(&profile.yolo_flag.0[0]), yolo, "{name}");
            assert!(!launch.args.concat().contains("secret"));
            assert_eq!(fs::read_to_string(launch.stdin.unwrap()).unwrap(), "--help");
        }
    }
}

#[test]
fn a_prompt_or_model_never_becomes_an_option() {
    let entry = json!({"name": "mine", "binary": "/bin/sh", "headless_mode": "-p", "model_flag": "--model"});
    let harnesses = load(json!([entry])).unwrap();
    let request = HeadlessRequest { model: Some("--yolo"), ..request("--yolo", Path::new("/")) };
    let launch = harnesses.get("mine").unwrap().headless(request).unwrap();
    assert_eq!(launch.args, ["-p", " --yolo", "--model=--yolo"]);
}

#[test]
fn a_profile_is_given_the_address_and_adds_to_a_list_of_the_users() {
    let (env, asking) =
        (json!({"CONFIG": {"url": "{mcp_url}"}}), json!({"CONFIG": {"hooks": ["ours"]}}));
    let entry = json!({"name": "mine", "binary": "/bin/sh", "mcp_env": env, "asking": {"hook_env": asking}});
    let (harnesses, scratch) = (load(json!([entry])).unwrap(), tempfile::tempdir().unwrap());
    let mut request =
        HeadlessRequest { approvals: Approvals::GrantOrAsk, ..request("go", scratch.path()) };
    request.env.insert("CONFIG".into(), r#"{"hooks": ["theirs"]}"#.into());
    let launch = harnesses.get("mine").unwrap().headless(request).unwrap();
    let merged: Value = serde_json::from_str(&launch.env["CONFIG"]).unwrap();
    assert_eq!(merged, json!({"url": URL, "hooks": ["theirs", "ours"]}));
}

#[test]
fn opencode_keeps_the_config_that_the_user_passed() {
    let scratch = tempfile::tempdir().unwrap();
    let mut request = request("go", scratch.path());
    let own = json!({"mcp": {"mine": {"type": "local"}}, "permission": {"bash": {"rm *": "deny"}}});
    request.env.insert("OPENCODE_CONFIG_CONTENT".into(), own.to_string());
    let launch = built_in("opencode").headless(request).unwrap();
    let merged: Value = serde_json::from_str(&launch.env["OPENCODE_CONFIG_CONTENT"]).unwrap();
    assert_eq!(merged["mcp"]["mine"], own["mcp"]["mine"]);
    assert_eq!(merged["mcp"]["canopy"]["command"], json!(["canopy", "stdio"]));
    assert_eq!(merged["permission"]["bash"].to_string(), r#"{"*":"allow","rm *":"deny"}"#);
}

#[test]
fn gemini_sees_the_users_home_which_gets_no_trace_of_canopy() {
    let (own, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    fs::create_dir_all(own.path().join(".gemini/extensions/mine")).unwrap();
    fs::write(own.path().join(".gemini/GEMINI.md"), "mine").unwrap();
    let mut request = request("go", scratch.path());
    request.env.insert("HOME".into(), own.path().to_str().unwrap().into());
    let launch = built_in("gemini").headless(request).unwrap();

    let linked = Path::new(&launch.env["GEMINI_CLI_HOME"]).join(".gemini");
    assert_eq!(fs::read_to_string(linked.join("GEMINI.md")).unwrap(), "mine");
    assert!(linked.join("extensions/mine").is_dir());
    let extension = fs::read_to_string(linked.join("extensions/canopy/gemini-extension.json"));
    assert!(extension.unwrap().contains("stdio"));
    assert!(!own.path().join(".gemini/extensions/canopy").exists());
    fs::write(linked.join("oauth_creds.json"), "login").unwrap();
    assert!(own.path().join(".gemini/oauth_creds.json").exists());
}

#[test]
fn recordings_of_the_real_clis_give_the_same_story_in_any_chunks() {
    for (name, recording) in [
        ("claude", include_str!("recordings/claude.jsonl")),
        ("codex", include_str!("recordings/codex.jsonl")),
        ("opencode", include_str!("recordings/opencode.jsonl")),
        ("gemini", include_str!("recordings/gemini.jsonl")),
    ] {
        let events = read(name, recording.as_bytes(), usize::MAX);
        assert_eq!(events, read(name, recording.as_bytes(), 1));
        let (mut story, mut meter) = (Vec::new(), Meter::default());
        for event in events {
            match event {
                Event::Conversation(_) => story.push("id".to_owned()),
                Event::Text(text) => story.push(text),
                Event::Tool { detail, .. } if detail.contains("out.txt") => {
                    story.push("edit".into())
                }
                Event::Tool { name, detail, .. } => story.push(format!("{name} {detail}")),
                Event::Outcome { failed: false, text, .. } => story.push(text.trim().into()),
                Event::Usage(reading) => meter.take(reading),
                Event::Vital(Vital::CallBegan(_) | Vital::CallEnded(_) | Vital::Progress) => {}
                other => panic!("{name}: {other:?}"),
            }
        }
        assert_eq!(
            story,
            [
                "id",
                "Editing.\nnow",
                "edit",
                "?? out.txt",
                "graph_complete_node pass",
                "ok",
                "Finished."
            ]
        );
        let usage = meter.usage();
        let tokens = usage.tokens.or(usage.conversation_tokens).unwrap();
        assert_eq!((tokens.input, tokens.output), (300, 60), "{name}");
        assert_eq!(usage.is_unpriced, name != "claude", "{name}");
    }
}

#[test]
fn stray_and_endless_lines_do_not_hide_what_follows() {
    let mut output = "caf\u{e9}\n".as_bytes().to_vec();
    output.extend(vec![b'x'; 5 << 20]);
    output.extend(b"\n{\"type\":\"turn.failed\",\"error\":{\"message\":\"Quota exceeded\"}}");
    assert_eq!(
        read("codex", &output, 4 << 10),
        [Event::Output("caf\u{e9}\n".into()), Event::Error("Quota exceeded".into())]
    );
}

#[test]
fn effort_is_passed_as_each_cli_wants_it_and_left_out_where_there_is_none() {
    let scratch = tempfile::tempdir().unwrap();
    for (name, expected) in [
        ("claude", Some("--effort=high --resume=id")),
        ("codex", Some("-c model_reasoning_effort=high --cd=/ resume id")),
        ("opencode", Some("--variant=high --session=id")),
        ("gemini", None),
    ] {
        let (effort, resume) = (Some("high"), Some("id"));
        let request = HeadlessRequest { effort, resume, ..request("go", scratch.path()) };
        let args = built_in(name).headless(request).unwrap().args.join(" ");
        assert!(expected.map_or(!args.contains("high"), |end| args.ends_with(end)), "{args}");
    }
}

#[test]
fn a_session_is_ended_by_its_id_where_the_profile_says_how() {
    let args = |words: &str, id: &str| {
        let entry = json!({"name": "mine", "binary": "/bin/sh", "session_end_args": words});
        let launch = load(json!([entry])).unwrap().get("mine").unwrap().session_end(id, [].into());
        launch.map(|launch| launch.args.join("|"))
    };
    assert_eq!(args("session stop", "a b").unwrap(), "session|stop|a b");
    assert_eq!(args("stop {session_id} --force", "-x").unwrap(), "stop| -x|--force");
    assert_eq!(args("--end={{session_id}}", "7").unwrap(), "--end=7");
    assert_eq!(args("", "7"), None);
}

#[test]
fn only_a_take_over_has_the_grants_of_a_run() {
    let scratch = tempfile::tempdir().unwrap();
    let launch = |name: &str, takes_over, yolo| {
        let request = InteractiveRequest {
            conversation: Conversation::Resumed(Some("id")),
            prompt: None,
            model: None,
            yolo,
            takes_over,
            extra_args: &[],
            mcp_url: URL,
            workdir: Path::new(r#"/a "b" \c.d"#),
            scratch_dir: scratch.path(),
            env: BTreeMap::new(),
        };
        built_in(name).interactive(request).unwrap()
    };
    let has = |launch: Invocation, part| launch.args.iter().any(|arg| arg.contains(part));
    assert!(has(launch("claude", true, false), "acceptEdits"));
    assert!(!has(launch("claude", true, true), "acceptEdits"));
    assert!(!has(launch("claude", false, false), "acceptEdits"));
    assert!(!has(launch("codex", false, false), "trust"));
    for takes_over in [false, true] {
        let env = launch("gemini", takes_over, false).env;
        assert_eq!(env.contains_key("GEMINI_CLI_TRUST_WORKSPACE"), takes_over);
    }

    let args = launch("codex", true, false).args;
    let trust = args.iter().find(|arg| arg.starts_with("projects=")).unwrap();
    let trust: Value = toml_edit::de::from_str(trust).unwrap();
    assert_eq!(trust, json!({"projects": {r#"/a "b" \c.d"#: {"trust_level": "trusted"}}}));
}

#[test]
fn claude_may_name_its_conversation_after_its_flags() {
    let id = "9bcc8ed8-de5a-4008-8406-aa52333b3655";
    for flags in ["", "--permission-mode=acceptEdits --allowedTools=Bash "] {
        let screen = format!("Resume this session with:\nclaude {flags}--resume {id}");
        assert_eq!(built_in("claude").conversation_in(&screen).as_deref(), Some(id));
    }
}

#[test]
fn cline_gets_a_copy_of_the_users_servers_with_canopys_added() {
    let (home, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let own = home.path().join(".cline/data/settings/cline_mcp_settings.json");
    let text = "\u{feff}{\"mcpServers\": {\r\n\"mine\": {\"command\": \"x\"}}}";
    fs::create_dir_all(own.parent().unwrap()).unwrap();
    fs::write(&own, text).unwrap();
    let mut request = request("go", scratch.path());
    request.env.insert("HOME".into(), home.path().to_str().unwrap().into());
    let launch = built_in("cline").headless(request).unwrap();

    let copy = fs::read_to_string(&launch.env["CLINE_MCP_SETTINGS_PATH"]).unwrap();
    let copy: Value = serde_json::from_str(copy.trim_start_matches('\u{feff}')).unwrap();
    assert_eq!(copy["mcpServers"]["mine"]["command"], "x");
    assert_eq!(copy["mcpServers"]["canopy"]["args"], json!(["stdio"]));
    assert_eq!(fs::read_to_string(own).unwrap(), text);
}

#[test]
fn geminis_empty_answer_is_an_error_and_its_warning_is_not() {
    let records = [
        json!({"type": "error", "severity": "warning", "message": "Loop detected"}),
        json!({"type": "error", "severity": "error", "message": "The answer was empty."}),
        json!({"type": "result", "status": "error"}),
    ];
    let events = read("gemini", records.map(|it| format!("{it}\n")).concat().as_bytes(), 64);
    let expected =
        [Event::Output("Loop detected\n".into()), Event::Error("The answer was empty.".into())];
    assert_eq!(events, expected);
}

#[test]
fn codex_shows_each_file_of_a_patch_and_its_searches() {
    let changes = json!([{"path": "a.rs", "kind": "add"}, {"path": "b.rs", "kind": "update"}]);
    let items = [
        json!({"id": "1", "type": "file_change", "changes": changes, "status": "completed"}),
        json!({"id": "2", "type": "web_search", "query": "rowan"}),
    ];
    let records =
        items.map(|item| format!("{}\n", json!({"type": "item.completed", "item": item})));
    let events = read("codex", records.concat().as_bytes(), 64);
    let calls = events.iter().filter_map(|event| match event {
        Event::Tool { name, detail, .. } => Some(format!("{name} {detail}")),
        Event::Outcome { failed: true, .. } => Some("failed".into()),
        _ => None,
    });
    assert_eq!(Vec::from_iter(calls), ["edit a.rs", "edit b.rs", "web_search rowan"]);
}
