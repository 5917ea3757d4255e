//! A Chromium that stands for a person's everyday browser.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal};
use serde_json::{Value, json};

use super::hands::Hands;
use crate::support::{Socket, World, eventually};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --remote-debugging-port=0 \
    --window-size=1280,900";

pub struct EverydayBrowser {
    command: Command,
    process: Option<Child>,
    profile: PathBuf,
    /// For the test's own hands.
    pub port: u16,
    path: String,
}

/// Returns once the daemon drives it through the extension.
pub fn paired_chromium(world: &World, extra_flags: &[String]) -> EverydayBrowser {
    let (browser, code) = EverydayBrowser::with_extension(world, extra_flags);
    browser.paste(&code);
    await_transport(world, "extension");
    browser
}

#[track_caller]
pub fn await_transport(world: &World, transport: impl Into<Value>) {
    let (mut socket, transport) = (Socket::open(world), transport.into());
    eventually(|| {
        let lane = socket.call(json!({"t": "browser_status"}));
        if lane["browser"]["transport"] == transport { Ok(()) } else { Err(lane.to_string()) }
    });
}

impl EverydayBrowser {
    pub fn start(world: &World, extra_flags: &[String]) -> Self {
        let profile = world.path(format!("everyday-{}", rand::random::<u32>()));
        let mut command = world.program(which::which("chromium").unwrap());
        // Debian starts it by a script, which needs the system's tools.
        command.env("PATH", "/usr/bin:/bin").args(FLAGS.split_whitespace()).args(extra_flags);
        command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", profile.display())).arg("about:blank");
        command.stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        let mut browser = Self { command, process: None, profile, port: 0, path: String::new() };
        browser.restart();
        browser
    }

    /// With the extension that `canopy browser pair` wrote, and the code, which is not pasted yet.
    pub fn with_extension(world: &World, extra_flags: &[String]) -> (Self, String) {
        world.canopy(&["daemon", "start"]).ok();
        let pairing = world.canopy(&["browser", "pair", "--json"]).json();
        let load = format!("--load-extension={}", pairing["folder"].as_str().unwrap());
        let browser = Self::start(world, &[extra_flags, &[load]].concat());
        (browser, pairing["code"].as_str().unwrap().into())
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = rustix::process::kill_process_group(Pid::from_child(&process), Signal::KILL);
            process.wait().unwrap();
        }
    }

    /// With the same profile, so an extension that was paired connects by itself.
    pub fn restart(&mut self) {
        self.kill();
        let file = self.profile.join("DevToolsActivePort");
        let _ = std::fs::remove_file(&file);
        self.process = Some(self.command.spawn().unwrap());
        (self.port, self.path) = eventually(|| {
            let text = std::fs::read_to_string(&file).map_err(|it| it.to_string())?;
            let (port, path) = text.split_once('\n').ok_or("Chromium's port")?;
            Ok((port.parse().unwrap(), path.into()))
        });
    }

    pub fn hands(&self) -> Hands {
        Hands::on(self.port, &self.path)
    }

    /// The tab, frame or worker whose address ends so.
    pub fn target(&self, ending: &str) -> Option<Value> {
        let all = self.hands().call("Target.getTargets", json!({}));
        let mut all = all["targetInfos"].as_array().unwrap().iter();
        all.find(|it| it["url"].as_str().unwrap().ends_with(ending)).cloned()
    }

    #[track_caller]
    fn await_target(&self, ending: &str) -> Value {
        eventually(|| self.target(ending).ok_or(format!("a target at {ending}")))
    }

    #[track_caller]
    pub fn at(&self, ending: &str) -> Hands {
        self.hands_on(&self.await_target(ending))
    }

    /// Opens a tab of the person's own, in front.
    pub fn open(&self, url: &str) -> Hands {
        let mut tab = self.hands_on(&self.hands().call("Target.createTarget", json!({"url": url})));
        tab.await_value("location.href + document.readyState", format!("{url}complete"));
        tab
    }

    fn hands_on(&self, target: &Value) -> Hands {
        Hands::on(self.port, &format!("/devtools/page/{}", target["targetId"].as_str().unwrap()))
    }

    /// The extension's options page, where a test can also use the extension's API.
    pub fn options(&self) -> Hands {
        if self.target("/options.html").is_some() {
            return self.at("/options.html");
        }
        let worker = self.await_target("/worker.js");
        self.open(&worker["url"].as_str().unwrap().replace("worker.js", "options.html"))
    }

    /// Pastes into the options page, and presses Pair.
    pub fn paste(&self, code: &str) -> Hands {
        let mut options = self.options();
        options.await_value("document.querySelector('#status').textContent != ''", true);
        options.eval("document.querySelector('#code').select()");
        options.call("Input.insertText", json!({"text": code}));
        options.click_on("Pair");
        options
    }
}

impl Drop for EverydayBrowser {
    fn drop(&mut self) {
        self.kill();
    }
}
