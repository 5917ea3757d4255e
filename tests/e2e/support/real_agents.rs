//! The real agent CLIs in a world of their own, talking to a scripted model on loopback.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::{GIVE_UP_AFTER, PATIENCE, World};

const KEY: &str = "dummy";
const LOG: &str = "model.jsonl";

/// Declares tests that run only where the real agent CLIs are installed.
macro_rules! with_real_agents {
    ($($name:ident: $body:expr;)+) => {$(
        #[test]
        #[ignore = "needs the real agent CLIs"]
        fn $name() {
            $body
        }
    )+};
}

pub struct ScriptedModel {
    server: Child,
    url: String,
}

impl ScriptedModel {
    /// Serves `rules`, and puts the four CLIs on the world's PATH, logged in to it.
    pub fn start(world: &mut World, rules: Value) -> Self {
        Self::with_flags(world, rules, &[])
    }

    pub fn with_flags(world: &mut World, rules: Value, flags: &[&str]) -> Self {
        ["node", "npm", "bash"].iter().for_each(|tool| world.add_tool(tool));
        ["claude", "codex", "opencode", "gemini"].iter().for_each(|name| link(world, name));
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
        let port = port.and_then(Result::ok).unwrap_or_default();
        let model = Self { server, url: format!("http://127.0.0.1:{port}") };
        assert!(!port.is_empty(), "the scripted model did not start");
        for log_in in [claude, codex, opencode, gemini] {
            log_in(world, &model.url);
        }
        set(world, &[("npm_config_offline", "true"), ("npm_config_update_notifier", "false")]);
        model
    }

    /// Puts one more CLI on the PATH, by the name of its profile.
    pub fn add(&self, world: &mut World, name: &str) {
        let (program, log_in): (_, fn(&mut World, &str)) = match name {
            "copilot" => (name, copilot),
            "qwen" => (name, qwen),
            "kilo" => (name, kilo),
            "cline" => (name, cline),
            "mistral" => ("vibe", mistral),
            _ => panic!("{name} cannot be logged in"),
        };
        link(world, program);
        log_in(world, &self.url);
    }

    /// What the model was asked so far: each has `path`, `prompt`, `earlier` and `results`.
    pub fn requests(&self, world: &World) -> Vec<Value> {
        world.read(LOG).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl Drop for ScriptedModel {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

fn link(world: &World, name: &str) {
    let installed = std::env::var("CANOPY_TEST_AGENTS")
        .expect("run this test through scripts/test-real-agents");
    let program = Path::new(&installed).join(name).canonicalize().unwrap();
    std::os::unix::fs::symlink(program, Path::new(&world.env["PATH"]).join(name)).unwrap();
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
    opencode_or_fork(world, url, "OPENCODE");
}

fn kilo(world: &mut World, url: &str) {
    // Each of its starts takes 15 s of CPU, and a wait may span two of them on a busy machine.
    GIVE_UP_AFTER.set(PATIENCE * 4);
    opencode_or_fork(world, url, "KILO");
    set(world, &[("KILO_TELEMETRY_LEVEL", "off"), ("KILO_DISABLE_SESSION_INGEST", "1")]);
    set(world, &[("KILO_DISABLE_PRESENCE", "1")]);
}

fn opencode_or_fork(world: &mut World, url: &str, prefix: &str) {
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
    set(world, &[(&format!("{prefix}_CONFIG_CONTENT"), &config.to_string())]);
    for feature in ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"] {
        set(world, &[(&format!("{prefix}_DISABLE_{feature}"), "1")]);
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

/// Offline, it sends no telemetry either.
fn copilot(world: &mut World, url: &str) {
    set(world, &[("COPILOT_OFFLINE", "true"), ("COPILOT_AUTO_UPDATE", "false")]);
    set(world, &[("COPILOT_PROVIDER_BASE_URL", &format!("{url}/v1")), ("COPILOT_MODEL", "m")]);
}

fn qwen(world: &mut World, url: &str) {
    set(world, &[("OPENAI_BASE_URL", &format!("{url}/v1")), ("OPENAI_API_KEY", KEY)]);
    let settings = json!({
        "security": {"auth": {"selectedType": "openai"}},
        "model": {"name": "m"},
        "tools": {"approvalMode": "default"},
        "general": {"enableAutoUpdate": false},
        "privacy": {"usageStatisticsEnabled": false},
    });
    world.write(".qwen/settings.json", &settings.to_string());
}

fn cline(world: &mut World, url: &str) {
    for switch in ["NO_AUTO_UPDATE", "TELEMETRY_DISABLED", "DISABLE_CLINE_PASS_NOTICE"] {
        set(world, &[(&format!("CLINE_{switch}"), "1")]);
    }
    let provider = "openai-compatible";
    let settings =
        json!({"provider": provider, "apiKey": KEY, "model": "m", "baseUrl": format!("{url}/v1")});
    let saved =
        json!({"settings": settings, "updatedAt": "2026-01-01T00:00:00Z", "tokenSource": "manual"});
    let all = json!({"version": 1, "lastUsedProvider": provider, "providers": {provider: saved}});
    world.write(".cline/data/settings/providers.json", &all.to_string());
}

fn mistral(world: &mut World, url: &str) {
    set(world, &[("SCRIPTED_KEY", KEY)]);
    let config = format!(
        r#"enable_telemetry = false
        enable_update_checks = false
        active_model = "m"
        providers = [{{ name = "scripted", api_base = "{url}/v1", api_key_env_var = "SCRIPTED_KEY" }}]
        models = [
            {{ name = "m", alias = "m", provider = "scripted" }},
            {{ name = "priced", alias = "priced", provider = "scripted" }},
        ]"#
    );
    world.write(".vibe/config.toml", &config);
}
