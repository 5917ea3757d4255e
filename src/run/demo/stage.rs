//! Carries out a stand-in's steps, and tells of each in the records that Claude Code prints. None
//! has tokens or a cost, since nothing is spent.

use std::fs;
use std::io::{self, Write};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::script::Step;

const PACE_VARIABLE: &str = "CANOPY_DEMO_PACE_MS";
/// Slow enough to read along.
const PACE_MS: u64 = 1200;

pub struct Stage {
    pace: Duration,
    has_limit: bool,
    calls: u32,
}

impl Stage {
    pub fn open(has_limit: bool) -> Result<Self> {
        let pace = std::env::var(PACE_VARIABLE).ok().and_then(|text| text.parse().ok());
        let pace = Duration::from_millis(pace.unwrap_or(PACE_MS));
        speak("(A stand-in that follows a script. No model is called.)")?;
        Ok(Self { pace, has_limit, calls: 0 })
    }

    pub fn play(&mut self, step: &Step) -> Result<()> {
        match step {
            Step::Say(text) => {
                speak(text)?;
                std::thread::sleep(self.pace);
            }
            Step::Read(path) => self.on_file("read", path, || fs::read_to_string(path))?,
            Step::Write(path, line) => self.write("write", path, format!("{line}\n"))?,
            Step::Append(path, line) => {
                let text = fs::read_to_string(path).unwrap_or_default();
                if !text.contains(line) {
                    self.write("edit", path, format!("{text}{line}\n"))?;
                }
            }
            Step::Run(command) => self.call("shell", json!({"command": command}), || {
                let output = Command::new("/bin/sh").args(["-c", command]).output()?;
                let printed = String::from_utf8_lossy(&output.stdout).into_owned();
                if output.status.success() { Ok(printed) } else { Err(io::Error::other(printed)) }
            })?,
            Step::Limit(message) if self.has_limit => {
                emit(json!({"type": "result", "is_error": true, "result": message}))?;
                bail!("this limit is part of the demo's script");
            }
            Step::Limit(_) => {}
        }
        Ok(())
    }

    pub fn write(&mut self, tool: &str, path: &str, content: String) -> Result<()> {
        self.on_file(tool, path, || fs::write(path, &content).map(|()| content))
    }

    fn on_file(
        &mut self,
        tool: &str,
        path: &str,
        work: impl FnOnce() -> io::Result<String>,
    ) -> Result<()> {
        self.call(tool, json!({"file_path": path}), work)
    }

    fn call(
        &mut self,
        tool: &str,
        input: Value,
        work: impl FnOnce() -> io::Result<String>,
    ) -> Result<()> {
        self.calls += 1;
        let id = format!("call-{}", self.calls);
        message("assistant", json!({"type": "tool_use", "id": id, "name": tool, "input": input}))?;
        std::thread::sleep(self.pace);
        let outcome = work();
        let (failed, content) = (outcome.is_err(), outcome.unwrap_or_else(|it| it.to_string()));
        message(
            "user",
            json!({"type": "tool_result", "tool_use_id": id, "is_error": failed, "content": content}),
        )
    }
}

fn speak(text: &str) -> Result<()> {
    message("assistant", json!({"type": "text", "text": text}))
}

fn message(kind: &str, block: Value) -> Result<()> {
    emit(json!({"type": kind, "message": {"content": [block]}}))
}

fn emit(record: Value) -> Result<()> {
    Ok(writeln!(io::stdout(), "{record}")?)
}
