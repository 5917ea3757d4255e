//! The real agent CLIs as a person starts them, here and on another machine.

use std::fs::File;
use std::net::TcpListener;

use serde_json::json;

use super::orders::{self, PLACED};
use super::support::{Rig, assert_has};
use crate::support::{Outcome, Project, ScriptedModel, Sshd, World};

const ASK_CLAUDE: &str = "claude -p --allowedTools=mcp__canopy 'Place the order'";

#[test]
#[ignore = "needs Chromium and the real agent CLIs"]
fn after_setup_claude_code_fills_and_submits_a_form() {
    let (mut world, site) = (World::new(), orders::serve());
    let rules = json!([{"when": "Place the order", "steps": orders::fill_the_form(&site)}]);
    let model = ScriptedModel::start(&mut world, rules);
    let world = Rig::in_world(world).world;
    world.canopy(&["browser", "setup"]).ok();

    assert_eq!(
        Outcome::of(world.program("sh").args(["-c", ASK_CLAUDE])).ok(),
        "Order A-4 is placed"
    );
    assert_eq!(site.asked(PLACED), 1);
    let last = model.requests(&world).pop().unwrap();
    assert_has(last["results"].clone(), r#""media_type":"image/png""#);
    assert_has(world.canopy(&["shelf", "list"]).ok(), "The order, placed");
}

#[test]
#[ignore = "needs the real agent CLIs"]
fn each_cli_offers_its_model_the_skill() {
    for (name, ask) in [
        ("claude", "claude -p Hello"),
        ("codex", "codex exec Hello"),
        ("opencode", "opencode run Hello"),
        ("gemini", "GEMINI_CLI_TRUST_WORKSPACE=true gemini -p Hello"),
    ] {
        let mut world = World::new();
        let model = ScriptedModel::with_flags(&mut world, json!([]), &["--log-bodies"]);
        // Some read each other's folders.
        for other in ["claude", "codex", "opencode", "gemini"].iter().filter(|it| **it != name) {
            std::fs::remove_file(format!("{}/{other}", world.env["PATH"])).unwrap();
        }
        Project::new(&world, &[]);
        world.canopy(&["browser", "setup"]).ok();
        Outcome::of(world.program("sh").args(["-c", ask]).current_dir(world.path("project"))).ok();
        let sent = json!(model.requests(&world)).to_string();
        assert!(sent.contains("canopy-browser"), "{name} does not see the skill");
    }
}

#[test]
#[ignore = "needs Chromium, sshd and the real agent CLIs"]
fn claude_code_on_another_machine_works_through_a_forwarded_port_under_its_own_name() {
    let (rig, site) = (Rig::launched(), orders::serve());
    let mut far = Sshd::start(&rig.world, "devbox", "ExitOnForwardFailure yes");
    let rules = json!([{"when": "Place the order", "steps": orders::fill_the_form(&site)}]);
    let _model = ScriptedModel::start(&mut far.world, rules);
    let export = |(name, value): (_, &String)| {
        format!("export {name}={}\n", shlex::try_quote(value).unwrap())
    };
    far.world.write("on-login", &String::from_iter(far.world.env.iter().map(export)));
    let ssh = || rig.world.program("ssh");
    let token = File::open(rig.world.path(".canopy/daemon.token")).unwrap();
    Outcome::of(ssh().args(["devbox", "umask 077; cat > .canopy-token"]).stdin(token)).ok();

    let far_port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let forward = format!("{far_port}:127.0.0.1:{}", rig.world.status()["port"]);
    let there = format!(
        r#"claude mcp add --scope user --transport http canopy http://127.0.0.1:{far_port}/mcp \
           --header "Authorization: Bearer $(cat ~/.canopy-token)" --header "X-Canopy-Session: devbox" >/dev/null &&
           {ASK_CLAUDE}"#
    );
    assert_eq!(
        Outcome::of(ssh().args(["-R", &forward, "devbox", &there])).ok(),
        "Order A-4 is placed"
    );
    assert_eq!(site.asked(PLACED), 1);
    assert!(!far.world.path(".canopy").exists());

    let tabs = |name| rig.agent(name).ok("browser_tabs", json!({}))["tabs"].take();
    assert_eq!([&tabs("devbox")[0]["session"], &tabs("devbox")[0]["title"]], ["devbox", "Placed"]);
    assert_eq!(tabs("laptop"), json!([]));
}
