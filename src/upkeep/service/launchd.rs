//! The launchd agent.

use std::path::{Path, PathBuf};

use super::{Definition, MARK, SECONDS_TO_STOP, Step};

const LABEL: &str = "canopy";

pub fn file(home: &Path) -> PathBuf {
    home.join(format!("Library/LaunchAgents/{LABEL}.plist"))
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

pub fn control(verb: &str) -> Step {
    vec!["launchctl".into(), verb.into(), format!("{}/{LABEL}", domain())]
}

pub fn bootstrap(file: &Path) -> Step {
    vec!["launchctl".into(), "bootstrap".into(), domain(), file.display().to_string()]
}

pub fn plist(definition: &Definition) -> String {
    let words = [definition.program.clone()].into_iter().chain(definition.start_args());
    let words: String = words.map(|word| format!("\n    {}", string(&word))).collect();
    let variable = |(name, value)| format!("\n    <key>{name}</key>{}", string(value));
    let variables: String = definition.variables().map(variable).collect();
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- {MARK}, which writes it anew each time. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key>
  <array>{words}
  </array>
  <key>EnvironmentVariables</key>
  <dict>{variables}
  </dict>
  <key>RunAtLoad</key><true/>
  <!-- `canopy daemon stop` is no failure, so it stays stopped. -->
  <key>KeepAlive</key>
  <dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>{SECONDS_TO_STOP}</integer>
  <!-- Terminals run under it, so it must not be throttled. -->
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
"#
    )
}

pub fn string(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<string>{text}</string>")
}
