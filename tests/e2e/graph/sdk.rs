//! The official MCP SDK's client builds a graph and runs it, over each transport.

use super::Rig;
use crate::support::Outcome;

/// The scripted harness, under the names that the graph gives its agents.
const STAND_INS: &str = "
[[clis]]
name = 'claude'
binary = 'harness'
output = 'plain'
[[clis]]
name = 'opencode'
binary = 'harness'
output = 'plain'
";

/// Takes each of the six edges once.
const SCRIPTS: [(&str, &str); 3] = [
    (
        "implement",
        "case $N in 1) fail stuck;; 2) echo wrong > a.txt; pass;; *) echo $N > a.txt; pass; esac",
    ),
    ("resilience", "pass"),
    ("review", "case $N in 1) fail again;; *) git add a.txt; git commit -qm Mend; pass; esac"),
];

fn drains_a_queue(transport: &str) {
    let rig = Rig::new();
    let world = &rig.world;
    world.canopy(&["daemon", "stop"]).ok();
    let config = world.read(".canopy/config.toml").replace("per_node = 3", "per_node = 5");
    world.write(".canopy/config.toml", &(config + STAND_INS));
    SCRIPTS.iter().for_each(|(node, script)| drop(world.write(format!("script-{node}"), script)));
    let target = match transport {
        "stdio" => env!("CARGO_BIN_EXE_canopy").into(),
        _ => {
            world.canopy(&["daemon", "start"]).ok();
            format!("http://127.0.0.1:{}/mcp", world.status()["port"])
        }
    };
    let installed = std::env::var("CANOPY_TEST_AGENTS")
        .expect("run this test through scripts/test-real-agents");
    let mut client = world.program(which::which("node").unwrap());
    client.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/support/sdk_client.mjs"));
    client.arg(world.path("project")).args([transport, &target]);

    let route = Outcome::of(client.env("CANOPY_TEST_AGENTS", installed)).ok();

    let first = "implement:fail resilience:pass implement:pass gates:fail \
                 implement:pass gates:pass review:fail implement:pass gates:pass review:pass";
    assert_eq!(route, format!("completed {first} implement:pass gates:pass review:pass"));
    assert_eq!(rig.project().subjects("main"), ["By the user", "Mend", "Mend"]);
}

#[test]
#[ignore = "needs the MCP SDK"]
fn the_sdks_client_drains_a_queue_over_http() {
    drains_a_queue("http");
}

#[test]
#[ignore = "needs the MCP SDK"]
fn the_sdks_client_drains_a_queue_over_stdio() {
    drains_a_queue("stdio");
}
