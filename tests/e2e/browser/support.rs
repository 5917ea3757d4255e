//! A Canopy with a browser, a site to drive, and agents that call its tools by MCP.

use std::io::Write;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::extension_support::{EverydayBrowser, paired_chromium};
use super::shop::Shop;
use crate::support::{Door, Socket, World, send_signal, wait_until};

/// No name but these is looked up.
pub const MAPPED: &str = "--host-resolver-rules=MAP *.example 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1";

/// Makes a test of each function for each transport.
macro_rules! on_both_transports {
    ($($name:ident),+ $(,)?) => {
        mod over_cdp {
            $(#[test]
            #[ignore = "needs Chromium"]
            fn $name() {
                super::$name(super::Rig::launched());
            })+
        }
        mod over_the_extension {
            $(#[test]
            #[ignore = "needs Chromium"]
            fn $name() {
                super::$name(super::Rig::paired());
            })+
        }
    };
}
pub(super) use on_both_transports;

pub struct Rig {
    /// Unless Canopy launches its own.
    pub everyday: Option<EverydayBrowser>,
    pub world: World,
    pub shop: Shop,
}

/// An agent from outside, which its `X-Canopy-Session` tells from others.
pub struct Agent {
    door: Door,
    token: String,
    session: String,
}

/// Puts Chromium on the PATH. Each start notes its pid in `chromium.pid`.
pub fn add_chromium(world: &World) {
    let chromium = which::which("chromium").unwrap();
    // Debian starts it by a script, which needs the system's tools.
    let script = format!(
        "echo $$ > \"$HOME/chromium.pid\"\nPATH=/usr/bin:/bin exec {} --disable-gpu '{MAPPED}' \"$@\"",
        chromium.display()
    );
    world.add_script("chromium", &script);
}

impl Rig {
    pub fn launched() -> Self {
        Self::in_world(World::new())
    }

    pub fn in_world(world: World) -> Self {
        add_chromium(&world);
        world.canopy(&["daemon", "start"]).ok();
        Self::around(world)
    }

    pub fn around(world: World) -> Self {
        Self { everyday: None, world, shop: Shop::serve() }
    }

    pub fn paired() -> Self {
        let world = World::new();
        Self { everyday: Some(paired_chromium(&world, &[MAPPED.into()])), ..Self::around(world) }
    }

    pub fn browser(&self) -> &EverydayBrowser {
        self.everyday.as_ref().unwrap()
    }

    pub fn agent(&self, session: &str) -> Agent {
        let [door, _] = Door::both(&self.world);
        Agent { door, token: self.world.read(".canopy/daemon.token"), session: session.into() }
    }

    /// An agent, and the report of its opening this page of the shop as `t1`.
    pub fn visit(&self, path: &str) -> (Agent, Value) {
        let agent = self.agent("errand");
        let report = agent.ok("browser_open", json!({"url": self.shop.url(path)}));
        (agent, report)
    }

    pub fn owner(&self) -> Socket {
        Socket::open(&self.world)
    }

    pub fn kill_browser(&mut self) {
        if let Some(browser) = &mut self.everyday {
            return browser.kill();
        }
        send_signal(self.world.read("chromium.pid").trim().parse().unwrap(), Signal::KILL);
    }

    /// Starts the user's own browser again. One that Canopy launches needs no help.
    pub fn bring_browser_back(&mut self) {
        if let Some(browser) = &mut self.everyday {
            assert_has(self.world.canopy(&["browser", "status"]).ok(), "it is cut off");
            browser.restart();
            wait_until("the extension's return", || {
                let lane = Socket::open(&self.world).call(json!({"t": "browser_status"}));
                lane["tabs"] == json!([]) && lane["browser"]["transport"] == "extension"
            });
        }
    }
}

impl Agent {
    /// The tool's fields, with any picture in `image`, or its refusal. `tab` defaults to `t1`.
    pub fn call(&self, tool: &str, mut arguments: Value) -> Result<Value, String> {
        let has_no_tab = ["browser_status", "browser_open", "browser_tabs"].contains(&tool);
        if tool.starts_with("browser_") && !has_no_tab && arguments.get("tab").is_none() {
            arguments["tab"] = "t1".into();
        }
        let params = json!({"name": tool, "arguments": arguments});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
            .to_string();
        let headers =
            format!("X-Canopy-Session: {}\r\nContent-Length: {}", self.session, body.len());
        let mut stream = self.door.begin_mcp(&self.token, &headers);
        stream.write_all(body.as_bytes()).unwrap();
        let reply: Value = serde_json::from_str(&Door::response(stream, true).1).unwrap();
        let content = &reply["result"]["content"];
        let text = content[0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"));
        if reply["result"]["isError"] == true {
            return Err(text.into());
        }
        let mut fields: Value = serde_json::from_str(text).unwrap();
        if let Some(image) = content[1].get("data") {
            fields["image"] = image.clone();
        }
        Ok(fields)
    }

    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments).unwrap()
    }

    #[track_caller]
    pub fn refused(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).unwrap_err()
    }

    #[track_caller]
    pub fn click(&self, number: u64) -> Value {
        self.ok("browser_act", json!({"action": "click", "ref": number}))
    }

    #[track_caller]
    pub fn fill(&self, number: u64, text: &str) -> Value {
        self.ok("browser_act", json!({"action": "fill", "ref": number, "text": text}))
    }

    #[track_caller]
    pub fn eval(&self, script: &str) -> Value {
        self.ok("browser_eval", json!({"script": script}))["value"].take()
    }

    #[track_caller]
    pub fn snapshot(&self) -> Value {
        self.ok("browser_snapshot", json!({}))
    }
}

/// The ref of the first line of the report's snapshot that has this text.
#[track_caller]
pub fn ref_of(report: &Value, text: &str) -> u64 {
    let snapshot = report["snapshot"].as_str().unwrap_or_else(|| panic!("no snapshot in {report}"));
    let line =
        snapshot.lines().find(|line| line.contains(text) && line.trim_start().starts_with('['));
    let line = line.unwrap_or_else(|| panic!("no `{text}` in\n{snapshot}"));
    line.split(['[', ']']).nth(1).unwrap().parse().unwrap()
}

/// A string's own text, or the JSON of anything else, has this in it.
#[track_caller]
pub fn assert_has(seen: impl Into<Value>, wanted: &str) {
    let seen = seen.into();
    let text = seen.as_str().map_or(seen.to_string(), Into::into);
    assert!(text.contains(wanted), "no `{wanted}` in\n{text}");
}
