//! Nodes that ask for the browser, and their screenshots.

use super::*;
use crate::browser::orders::{self, PLACED};
use crate::browser::support::add_chromium;
use crate::support::{Bridge, PREFIX, ScriptedModel, Terminal};

/// Hands the test its token, and passes once `go-<node>` is there.
const LEND: &str = r#"echo $CANOPY_CALLER > ~/lent-$CANOPY_NODE_NAME
until test -e ~/go-$CANOPY_NODE_NAME; do sleep 0.02; done; pass"#;

fn as_node(rig: &Rig, name: &str) -> Bridge {
    let token = || rig.world.read(format!("lent-{name}"));
    wait_until("its token", || token().ends_with('\n'));
    Bridge::open(rig.world.command(&["stdio"]).env("CANOPY_CALLER", token().trim()))
}

fn tools(node: &mut Bridge) -> Vec<String> {
    let listed = node.request("tools/list", json!({}))["tools"].take();
    listed.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect()
}

fn screenshots(rig: &Rig) -> Value {
    rig.graph("report", &["--json"]).json()["landed"][0]["screenshots"].take()
}

#[test]
fn only_a_node_that_asks_is_listed_told_of_and_let_into_the_browser() {
    let nodes = [
        agent("plain", LEND),
        with(agent("look", LEND), "browser", true),
        with(
            ensemble("panel", "cascade", &["script", "other"], "canopy browser tabs && pass"),
            "browser",
            true,
        ),
        check("script", "canopy browser tabs 2>&1 | grep 'browser = true'"),
    ];
    let rig = Rig::started(&nodes, &["plain pass look", "look pass panel", "panel pass script"]);
    let mut plain = as_node(&rig, "plain");
    let own = tools(&mut plain);
    for (tool, arguments) in
        [("browser_status", json!({})), ("session_start", json!({"name": "a"}))]
    {
        assert_has(plain.call(tool, arguments).unwrap_err(), &["`browser = true`"]);
    }
    rig.world.write("go-plain", "");

    drop(as_node(&rig, "look"));
    rig.crash();
    let mut look = as_node(&rig, "look");
    let listed = tools(&mut look);
    let added = listed.strip_prefix(&own[..]).unwrap();
    assert_eq!(added.len(), 17, "{added:?}");
    assert_has(added.join(" "), &["browser_act", "session_start", "session_end"]);
    assert_eq!(look.call("browser_tabs", json!({})).unwrap()["tabs"], json!([]));
    rig.world.write("go-look", "");
    rig.stops(0, "plain:pass look:pass panel1:pass panel:pass script:pass");

    let is_told = |node| rig.world.read(format!("prompt-{node}-1")).contains("You have a browser");
    assert_eq!(["plain", "look", "panel1"].map(is_told), [false, true, true]);
}

#[test]
#[ignore = "needs Chromium"]
fn screenshots_are_with_their_spec_for_as_long_as_they_are_on_the_shelf() {
    let (rig, site) = (Rig::new(), orders::serve());
    add_chromium(&rig.world);
    rig.import(GRAPH, &[with(agent("look", LEND), "browser", true)], &[]);
    rig.launch("feat: the task");
    let mut node = as_node(&rig, "look");
    node.call("browser_open", json!({"url": format!("{}/new", site.url)})).unwrap();
    for caption in (1..=11).map(|number| json!(format!("[view] {number}"))).chain([Value::Null]) {
        let call =
            json!({"name": "browser_screenshot", "arguments": {"tab": "t1", "caption": caption}});
        assert_ne!(node.request("tools/call", call)["isError"], true);
    }
    rig.world.write("go-look", "");
    rig.stops(0, "look:pass");

    let taken = screenshots(&rig);
    let path = |at: usize| taken[at]["path"].as_str().unwrap();
    assert_eq!(taken[11]["caption"], format!("{}/new", site.url));
    let third = format!("\n  - ![look: \\[view\\] 3](<{}>)\n", path(2));
    assert_has(rig.graph("report", &[]).ok(), &[&third, "and 2 earlier screenshots on the shelf"]);
    assert_has(rig.world.canopy(&["spec", "show", "FEAT-1"]).ok(), &[path(0), "look: [view] 1\n"]);
    let mut tui = Terminal::open(rig.world.command(&[]), 120, 40);
    tui.wait_for("GRAPHS");
    tui.send(format!("{PREFIX}g"));
    tui.wait_for("Screenshot by look: [view] 11");
    tui.wait_for(path(10));

    rig.must("shelf_delete", json!({"file_id": taken[10]["file_id"]}));
    tui.wait_for("Screenshot by look: [view] 9");
    std::fs::remove_file(path(11)).unwrap();
    rig.crash();
    assert_eq!(screenshots(&rig), json!(taken.as_array().unwrap()[..10]));
}

#[test]
#[ignore = "needs Chromium and the real agent CLIs"]
fn each_real_cli_fills_a_form_unattended_and_its_screenshot_is_in_the_report() {
    for platform in ["claude", "codex", "opencode", "gemini"] {
        let (mut world, site) = (World::new(), orders::serve());
        let mut steps = orders::fill_the_form(&site);
        steps.push(
            json!({"mcp": "graph_complete_node", "args": {"status": "pass", "summary": "Done."}}),
        );
        let _model = ScriptedModel::start(
            &mut world,
            json!([{"when": "You have a browser", "steps": steps}]),
        );
        add_chromium(&world);
        Project::new(&world, &[]);
        world.canopy(&["daemon", "start"]).ok();
        let rig = Rig { world };
        let graph = format!(
            "name = '{GRAPH}'\n[nodes.look]\nagent = '{platform}'\nbrowser = true\nread_only = true\ninfra_retry_limit = 0"
        );
        rig.world.write("graph.toml", &graph);
        rig.project().canopy(&["graph", "import", "../graph.toml"]).ok();
        rig.graph("run", &["--idea", "Place an order"]).ok();
        rig.stops(0, "look:pass");

        assert_eq!(site.asked(PLACED), 1, "{platform}");
        let taken = screenshots(&rig);
        let path = taken[0]["path"].as_str().unwrap();
        assert_has(
            rig.graph("report", &[]).ok(),
            &[&format!("![look: The order, placed](<{path}>)")],
        );
        assert!(std::fs::read(path).unwrap().starts_with(b"\x89PNG"));
        wait_until("its session's end", || {
            rig.must("browser_status", json!({}))["sessions"] == json!([])
        });
    }
}
