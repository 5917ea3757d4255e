//! The official MCP SDK's client builds a graph and runs it, over each transport.

use super::Rig;
use crate::support::Outcome;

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
    let rig = Rig::with_stand_ins();
    let world = &rig.world;
    world.canopy(&["daemon", "stop"]).ok();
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

    let approver = crate::support::Approver::start(world);
    let route = Outcome::of(client.env("CANOPY_TEST_AGENTS", installed)).ok();

    let first = "implement:fail resilience:pass implement:pass gates:fail \
                 implement:pass gates:pass review:fail implement:pass gates:pass review:pass";
    assert_eq!(route, format!("completed {first} implement:pass gates:pass review:pass"));
    assert_eq!(rig.project().subjects("main"), ["By the user", "Mend", "Mend"]);
    assert_eq!(approver.finish(), ["graph_run"]);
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
