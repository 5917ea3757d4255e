use super::*;

const STAYER: &str = r#"
test -t 0 && exec stay "${CANOPY_SPEC_NAME:+taken-}session"
echo '{"type":"system","subtype":"init","session_id":"talk"}'
exec stay "$CANOPY_SPEC_NAME""#;

const PROFILE: &str = "
[[clis]]
name = 'stayer'
binary = 'stayer'
prompt_via_stdin = true
output = 'claude'
resume_args = '--resume'
";

/// What `stay` is called under a token of each scope.
const SCOPES: [&str; 4] = ["session", "node", "hook", "taken-session"];

fn with_each_scope() -> (Rig, [(u64, String); 4]) {
    let rig = Rig::configured(&format!("{CONFIG}{PROFILE}"));
    rig.world.add_script("stay", STAY);
    rig.world.add_script("stayer", STAYER);
    rig.world.write(".profile", &format!("export PATH='{}'\n", rig.world.env["PATH"]));
    rig.open_agent("stayer");
    rig.run_alone("node", node_of("stayer"), json!({}));
    rig.run_alone(
        "hook",
        check("work", "true"),
        json!({"on_completed": [{"command": "stay hook"}]}),
    );
    rig.run_alone("taken", node_of("stayer"), json!({}));
    let (_, of_node) = rig.staying("taken");
    rig.world.canopy(&["graph", "take-over", "taken"]).ok();
    assert_eq!(statuses(&rig, &of_node), REFUSED);
    let staying = SCOPES.map(|name| rig.staying(name));
    (rig, staying)
}

const ADMITTED: [[u16; 2]; 2] = [[101, 200]; 2];
const REFUSED: [[u16; 2]; 2] = [[401, 401]; 2];

/// Of both routes, at both doors.
fn statuses(rig: &Rig, token: &str) -> [[u16; 2]; 2] {
    Door::both(&rig.world).map(|door| {
        let over_mcp = Door::response(door.call_tool(token, "daemon_status", json!({})), true).0;
        [door.websocket(token).err().unwrap_or(101), over_mcp]
    })
}

#[test]
fn a_token_of_each_scope_outlives_the_daemon_and_ends_with_its_process() {
    let (rig, staying) = with_each_scope();
    rig.world.session("watched", "cat");
    rig.crash();
    for (name, (_, token)) in SCOPES.iter().zip(&staying) {
        assert_eq!(statuses(&rig, token), ADMITTED, "{name}");
        let doors = Door::both(&rig.world);
        let wait = json!({"t": "session_wait", "req": "1", "id": "watched", "for": "exit"});
        let waiting =
            doors[0].call_tool(token, "session_wait", json!({"id": "watched", "for": "exit"}));
        let mut open = doors.map(|door| door.websocket(token).unwrap());
        for socket in &mut open {
            socket.send(wait.to_string().into()).unwrap();
            // Requests start in order, so this answer shows that the wait has begun.
            socket.send(json!({"t": "daemon_status", "req": "2"}).to_string().into()).unwrap();
            while !socket.read().unwrap().to_text().unwrap().contains(r#""req":"2""#) {}
        }

        rig.world.write(format!("go-{name}"), "");

        let ended = json!({"t": "error", "code": "forbidden", "message": "this token has ended with its process"});
        for socket in open {
            assert_eq!(Door::last_words(socket), (vec![ended.clone()], 1008), "{name}");
        }
        assert_eq!(Door::response(waiting, true).0, 401, "{name}");
        assert_eq!(statuses(&rig, token), REFUSED, "{name}");
    }
    rig.world.canopy(&["daemon", "restart"]).ok();
    staying.iter().for_each(|(_, token)| assert_eq!(statuses(&rig, token), REFUSED));
}

#[test]
fn no_token_outlives_a_reboot() {
    let (rig, staying) = with_each_scope();
    let status = rig.world.status();
    let ours = ["keeper_pid", "pid"].map(|key| status[key].as_u64().unwrap());
    // Stopped first, so that neither sees anything end and tidies up.
    ours.iter().for_each(|&pid| send_signal(pid, Signal::STOP));
    staying.iter().map(|(pid, _)| *pid).chain(ours).for_each(|pid| send_signal(pid, Signal::KILL));
    let lock = fs::File::open(rig.world.path(".canopy/daemon.lock")).unwrap();
    lock.lock().and_then(|()| lock.unlock()).unwrap();

    rig.world.canopy(&["daemon", "start"]).ok();

    staying.iter().for_each(|(_, token)| assert_eq!(statuses(&rig, token), REFUSED));
    assert_eq!(statuses(&rig, &rig.world.read(".canopy/daemon.token")), ADMITTED);
}

#[test]
#[cfg(target_os = "linux")]
fn tokens_are_in_no_argv_file_error_or_report() {
    const HARNESSES: [&str; 4] = ["claude", "codex", "gemini", "opencode"];
    const BLURT: &str =
        "echo $CANOPY_CALLER | tee -a ~/blurted; env; env >&2; cat ~/.canopy/daemon.token";
    let rig = Rig::new();
    let (world, owner) = (&rig.world, rig.world.read(".canopy/daemon.token"));
    world.add_tool("tee");
    world.add_script("stay", STAY);
    world.add_script("blurt", BLURT);
    let mut tokens = vec![owner.clone()];
    for name in HARNESSES {
        world.add_script(name, &format!("test -t 0 && stay {name}-session || stay {name}-node"));
        rig.open_agent(name);
        rig.run_alone(name, node_of(name), json!({}));
        tokens.extend(["session", "node"].map(|kind| rig.staying(&format!("{name}-{kind}")).1));
    }
    let nodes = [
        check("a", "blurt; false"),
        agent("b", r#"blurt; echo > made; pass "with $CANOPY_CALLER""#),
        commit(),
    ];
    rig.import(GRAPH, &nodes, &["a fail b", "b pass commit"]);
    let hooks = json!({"on_completed": [{"command": "blurt"}, {"command": "blurt; false"}]});
    rig.must("graph_update", json!({"graph_id": GRAPH, "hooks": hooks}));
    rig.launch("feat: the task");
    rig.graph("wait", &[]).ok();
    tokens.extend(world.read("blurted").lines().map(String::from));
    assert!(tokens.len() == 13 && tokens.iter().all(|token| token.len() == 64), "{tokens:?}");

    let mut places = Vec::new();
    for pid in family_of(world.status()["keeper_pid"].as_u64().unwrap()) {
        places.push((
            format!("argv of {pid}"),
            fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default(),
        ));
    }
    assert!(places.iter().any(|(_, argv)| String::from_utf8_lossy(argv).contains("CANOPY_CALLER")));
    let mut said = Vec::new();
    for verb in ["info", "report", "log", "export"] {
        said.push(rig.graph(verb, &[]).ok());
    }
    for run in rig.state()["runs"].as_array().unwrap() {
        said.push(rig.must("graph_node_run_get", json!({"run_id": run["id"]})).to_string());
    }
    assert_has(said.concat(), &["CANOPY_CALLER=[redacted]", "with [redacted]"]);
    let [door, _] = Door::both(world);
    for token in [&tokens[0], &tokens[1], &tokens[12]] {
        let frames = [
            json!({"t": token}),
            json!({"t": "kill", "id": token}),
            json!({"t": "resize", "id": "a", "cols": token}),
            json!({"t": "spawn", "kind": "terminal", "workdir": token}),
        ];
        said.extend(frames.map(|frame| rig.call(frame).to_string()));
        for (tool, arguments) in
            [(token.as_str(), json!({})), ("session_read", json!({"id": token}))]
        {
            said.push(Door::response(door.call_tool(token, tool, arguments), true).1);
        }
        said.push(door.knock("GET /", &format!("Host: {token}\r\nAuthorization: {token}\r\n")).1);
        for caller in [token.clone(), format!("{token}\u{1}")] {
            let mut command = world.command(&["daemon", "stop"]);
            let outcome = Outcome::of(command.env("CANOPY_CALLER", caller));
            said.push(outcome.stdout + &outcome.stderr);
        }
    }
    places.extend(said.into_iter().map(|text| (text.clone(), text.into())));
    let files =
        [".canopy", "project", "../tmp"].map(|folder| all_under(&world.path(folder))).concat();
    let files =
        files.iter().filter(|it| it.is_file() && !it.is_symlink() && !it.ends_with("daemon.token"));
    places.extend(files.map(|it| (it.display().to_string(), fs::read(it).unwrap_or_default())));
    places.push(("the next prompt".into(), world.read("prompt-b-1").into()));

    for (place, bytes) in places {
        // A long value may be cut short where it is quoted.
        let holds =
            |token: &String| memchr::memmem::find(&bytes, &token.as_bytes()[..40]).is_some();
        assert!(!tokens.iter().any(holds), "a token is in {place}");
    }
}
