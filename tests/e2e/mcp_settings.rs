//! `canopy mcp install` and `remove`, on settings as people have them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::{Bridge, Outcome, Project, ScriptedModel, World};

const CLAUDE: &str = ".claude.json";
const CODEX: &str = ".codex/config.toml";
const OPENCODE: &str = ".config/opencode/opencode.jsonc";
const GEMINI: &str = ".gemini/settings.json";

const SETTINGS: [(&str, &str, &str); 4] = [
    (
        "claude",
        CLAUDE,
        "{\n  \"z\": 1.50,\n  \"mcpServers\": {\n    \"mine\": {\"command\": \"é\"}\n  }\n}",
    ),
    (
        "codex",
        CODEX,
        "# Mine\nmodel = 'm' # quick\n\n[mcp_servers.mine]\ncommand = 'é'\n\n[tui]\na = 1\n",
    ),
    (
        "opencode",
        OPENCODE,
        "// Mine\n{\n\t\"theme\": \"é\", /* dark */\n\t\"mcp\": {\n\t\t// None yet\n\t},\n}\n",
    ),
    ("gemini", GEMINI, "{\n    // Mine\n    \"ui\": {\"theme\": \"é\"}\n}\n"),
];

fn program() -> String {
    fs::canonicalize(env!("CARGO_BIN_EXE_canopy")).unwrap().display().to_string()
}

#[test]
fn removing_gives_back_the_very_bytes_that_installing_found() {
    let as_saved: [fn(&str) -> String; 2] =
        [str::to_owned, |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))];
    for as_saved in as_saved {
        let world = World::new();
        for (cli, file, text) in SETTINGS {
            let before = as_saved(text);
            world.write(file, &before);
            assert!(world.canopy(&["mcp", "install", cli]).ok().contains("added to"));
            let installed = world.read(file);
            assert!(installed.contains(&program()), "{installed}");
            assert!(world.canopy(&["mcp", "install", cli]).ok().contains("already in"));
            assert_eq!(world.read(file), installed);
            assert!(world.canopy(&["mcp", "remove", cli]).ok().contains("removed from"));
            assert_eq!(world.read(file), before, "after:\n{installed}");
        }
        assert_eq!(world.canopy(&["mcp", "remove"]).ok(), "nothing to remove");
    }
}

#[test]
fn the_entry_reaches_the_home_that_it_was_installed_from_and_holds_no_secret() {
    let mut world = World::new();
    assert!(world.canopy(&["mcp", "install"]).refused().contains("no agent CLI is installed"));
    world.add_script("claude", "");
    world.env.insert("CANOPY_HOME".into(), world.path("my home").display().to_string());
    world.env.insert("CLAUDE_CONFIG_DIR".into(), world.path("moved").display().to_string());
    world.session("seen", "cat");
    assert_eq!(world.canopy(&["mcp", "install"]).ok().lines().count(), 1);

    let settings: Value = serde_json::from_str(&world.read("moved/.claude.json")).unwrap();
    let env = json!({"CANOPY_HOME": world.path("my home")});
    let entry = json!({"type": "stdio", "command": program(), "args": ["stdio"], "env": env});
    assert_eq!(settings, json!({"mcpServers": {"canopy": entry}}));
    let mut command = world.program(program());
    let mut bridge = Bridge::open(command.arg("stdio"));
    assert_eq!(bridge.call("session_list", json!({})).unwrap()["items"][0]["name"], "seen");
}

#[test]
fn installing_again_keeps_a_persons_additions_and_the_files_link_and_mode() {
    let world = World::new();
    let old = "mcp_servers = { canopy = { command = '/old', args = ['bridge'], tool_timeout_sec = 9 } }\n";
    let kept = world.write("dotfiles/codex.toml", old);
    fs::set_permissions(&kept, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(world.path(".codex")).unwrap();
    symlink(&kept, world.path(CODEX)).unwrap();
    world.canopy(&["mcp", "install", "codex"]).ok();

    let settings: Value = toml_edit::de::from_str(&world.read(&kept)).unwrap();
    let entry = &settings["mcp_servers"]["canopy"];
    assert_eq!((&entry["command"], &entry["tool_timeout_sec"]), (&json!(program()), &json!(9)));
    assert!(world.path(CODEX).is_symlink());
    assert_eq!(fs::metadata(kept).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn settings_that_cannot_be_edited_safely_are_left_and_the_others_are_done() {
    let world = World::new();
    let deep = "[".repeat(100_000);
    for (cli, file, text, cause) in [
        ("claude", CLAUDE, "{\n\"a\": 1\n\"b\": 2}", ".claude.json, line 2"),
        ("claude", CLAUDE, &deep, ".claude.json, line 1"),
        ("claude", CLAUDE, "[]", "other than a table"),
        ("claude", CLAUDE, r#"{"mcpServers": 3}"#, "other than a table"),
        ("claude", CLAUDE, r#"{"mcpServers": {"canopy": {"type": "stdio"}}}"#, "does not run"),
        ("codex", CODEX, "a = 1\nb = \n", "config.toml, line 2"),
        ("codex", CODEX, "[mcp_servers.canopy]\nurl = 'http://x'\n", "does not run"),
    ] {
        world.write(file, text);
        let outcome = world.canopy(&["mcp", "install", cli, "gemini"]);
        assert!(outcome.stdout.starts_with("Gemini CLI: a"), "{outcome:?}");
        let refusal = outcome.refused();
        assert!(refusal.contains(cause), "{refusal}");
        assert_eq!(world.read(file), text);
    }
    assert!(world.canopy(&["mcp", "install", "clod"]).refused().contains("use one of claude"));
}

/// The CLI is started by hand, and finds the server in its own settings.
fn calls_a_tool_once_installed(cli: &str, args: &[&str]) {
    let mut world = World::new();
    let call = json!({"mcp": "queue", "args": {"action": "create", "name": "from the model"}});
    let rules = json!([{"when": "make a queue", "steps": [call, {"say": "Made."}]}]);
    let _model = ScriptedModel::start(&mut world, rules);
    crate::agents_live::trust_project(&mut world);
    Project::new(&world, &[]);
    world.canopy(&["mcp", "install", cli]).ok();
    let run = |args: &[&str]| {
        let outcome = Outcome::of(world.program(cli).args(args).current_dir(world.path("project")));
        outcome.stdout + &outcome.stderr
    };

    let said = run(args);
    assert!(said.contains("Made."), "{said}");
    assert_eq!(world.canopy(&["queue", "list", "--json"]).json()[0]["name"], "from the model");
    assert!(run(&["mcp", "list"]).contains(&program()));
    world.canopy(&["mcp", "remove", cli]).ok();
    assert!(!run(&["mcp", "list"]).contains(&program()));
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn claude_calls_a_tool_once_installed() {
    calls_a_tool_once_installed("claude", &["--allowedTools=mcp__canopy", "-p", "make a queue"]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn codex_calls_a_tool_once_installed() {
    let allow = "mcp_servers.canopy.default_tools_approval_mode='approve'";
    calls_a_tool_once_installed("codex", &["exec", "-c", allow, "make a queue"]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn opencode_calls_a_tool_once_installed() {
    calls_a_tool_once_installed("opencode", &["run", "make a queue"]);
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn gemini_calls_a_tool_once_installed() {
    let args = ["--model=flash", "--allowed-tools=mcp_canopy_queue", "-p", "make a queue"];
    calls_a_tool_once_installed("gemini", &args);
}
