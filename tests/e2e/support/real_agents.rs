//! The real agent CLIs in a world of their own, talking to a scripted model on loopback.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::World;

const KEY: &str = "dummy";
const LOG: &str = "model.jsonl";

pub struct ScriptedModel(Child);

impl ScriptedModel {
    /// Serves `rules`, and puts the four CLIs on the world's PATH, logged in to it.
    pub fn start(world: &mut World, rules: Value) -> Self {
        Self::with_flags(world, rules, &[])
    }

    pub fn with_flags(world: &mut World, rules: Value, flags: &[&str]) -> Self {
        let installed = std::env::var("CANOPY_TEST_AGENTS")
            .expect("run this test through scripts/test-real-agents");
        ["node", "npm", "bash"].iter().for_each(|tool| world.add_tool(tool));
        for name in ["claude", "codex", "opencode", "gemini"] {
            let program = Path::new(&installed).join(name).canonicalize().unwrap();
            std::os::unix::fs::symlink(program, Path::new(&world.env["PATH"]).join(name)).unwrap();
        }
        let mut server = Command::new("python3")
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/support/scripted_model.py"))
            .arg(world.write("rules.json", &json!({"rules": rules}).to_string()))
            .args(flags)
            .arg("--log")
            .arg(world.path(LOG))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let port = BufReader::new(server.stdout.take().unwrap()).lines().next();
        let model = Self(server);
        let url = format!("http://127.0.0.1:{}", port.unwrap().unwrap());
        for log_in in [claude, codex, opencode, gemini] {
            log_in(world, &url);
        }
        set(world, &[("npm_config_offline", "true"), ("npm_config_update_notifier", "false")]);
        model
    }

    /// What the model was asked so far: each has `path`, `prompt`, `earlier` and `results`.
    pub fn requests(&self, world: &World) -> Vec<Value> {
        world.read(LOG).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Drop for ScriptedModel {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn set(world: &mut World, variables: &[(&str, &str)]) {
    world.env.extend(variables.iter().map(|&(name, value)| (name.into(), value.into())));
}

fn claude(world: &mut World, url: &str) {
    let temporary = world.env["TMPDIR"].clone();
    set(world, &[("ANTHROPIC_BASE_URL", url), ("ANTHROPIC_API_KEY", KEY)]);
    set(world, &[("CLAUDE_CODE_TMPDIR", &temporary), ("DISABLE_AUTOUPDATER", "1")]);
    set(world, &[("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"), ("DISABLE_TELEMETRY", "1")]);
    let state = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": {"approved": [KEY]},
        "projects": {world.path("project").to_str().unwrap(): {"hasTrustDialogAccepted": true}},
    });
    world.write(".claude.json", &state.to_string());
}

fn codex(world: &mut World, url: &str) {
    set(world, &[("SCRIPTED_KEY", KEY)]);
    let config = format!(
        r#"check_for_update_on_startup = false
        analytics.enabled = false
        model_provider = "scripted"
        model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", env_key = "SCRIPTED_KEY" }}"#
    );
    world.write(".codex/config.toml", &config);
}

fn opencode(world: &mut World, url: &str) {
    let config = json!({
        "share": "disabled",
        "model": "scripted/m",
        // As a careful user has it, so that a run works only by what Canopy grants.
        "permission": {"edit": "ask", "bash": "ask"},
        "enabled_providers": ["scripted"],
        "provider": {"scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "models": {"m": {}, "priced": {"cost": {"input": 3, "output": 15}}},
            "options": {"baseURL": format!("{url}/v1"), "apiKey": KEY},
        }},
    });
    set(world, &[("OPENCODE_CONFIG_CONTENT", &config.to_string())]);
    for feature in ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"] {
        set(world, &[(&format!("OPENCODE_DISABLE_{feature}"), "1")]);
    }
}

fn gemini(world: &mut World, url: &str) {
    set(world, &[("GOOGLE_GEMINI_BASE_URL", url), ("GEMINI_API_KEY", KEY)]);
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
    });
    world.write(".gemini/settings.json", &settings.to_string());
}
