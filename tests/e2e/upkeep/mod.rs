//! `doctor`, `setup`, `update`, the registry, the service, and versions that differ.

mod doctor;
mod registry;
mod service;
mod setup;
// macOS does not run a binary that was changed after it was signed.
#[cfg(target_os = "linux")]
mod skew;
mod update;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::LazyLock;

use serde_json::json;

use crate::support::{Outcome, Socket, World, eventually};

const BINARY: &str = env!("CARGO_BIN_EXE_canopy");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const CONFIG: &str = ".canopy/config.toml";

static NEWER: LazyLock<String> = LazyLock::new(|| format!("9{}", &VERSION[1..]));

/// The real binary as a later release: it has another version, and has renamed one operation.
#[cfg(target_os = "linux")]
static NEWER_BINARY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut bytes = std::fs::read(BINARY).unwrap();
    for (old, new) in [(VERSION, NEWER.as_str()), ("mutex_list", "mutex_roll")] {
        let mut rest = bytes.as_mut_slice();
        while let Some(start) = find(rest, old.as_bytes()) {
            rest = &mut rest[start..];
            rest[..new.len()].copy_from_slice(new.as_bytes());
        }
    }
    bytes
});

/// Rust's own search takes seconds over a binary, unoptimised.
#[cfg(target_os = "linux")]
fn find(all: &[u8], part: &[u8]) -> Option<usize> {
    // SAFETY: each pointer goes with the length of its own slice.
    let found =
        unsafe { libc::memmem(all.as_ptr().cast(), all.len(), part.as_ptr().cast(), part.len()) };
    (!found.is_null()).then(|| found.addr() - all.as_ptr().addr())
}

/// Puts a program at a path under HOME, in place of any that is there, as a package manager does.
fn install(world: &World, path: &str, contents: &[u8]) -> PathBuf {
    let path = world.path(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    // Written from here, it could not be run while another test's fork had the descriptor.
    let script = r#"cat > "$0.new" && chmod 755 "$0.new" && mv "$0.new" "$0""#;
    let mut writer = std::process::Command::new("sh");
    let mut writer = writer.args(["-c", script]).arg(&path).stdin(Stdio::piped()).spawn().unwrap();
    writer.stdin.take().unwrap().write_all(contents).unwrap();
    assert!(writer.wait().unwrap().success());
    path
}

fn install_this(world: &World, path: &str) -> PathBuf {
    install(world, path, &std::fs::read(BINARY).unwrap())
}

fn run(world: &World, program: &Path, args: &[&str]) -> Outcome {
    Outcome::of(world.program(program).args(args))
}

#[track_caller]
fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} in:\n{text}"));
}

/// Starts a session that answers each line with its own process id, and gives that.
fn start_witness(world: &World) -> String {
    world.session("witness", r#"while read -r word; do echo "$word from $$."; done"#);
    ask_witness(world, "first")
}

#[track_caller]
fn ask_witness(world: &World, word: &str) -> String {
    world.canopy(&["session", "send", "witness", word, "--enter"]).ok();
    eventually(|| {
        let screen = world.canopy(&["session", "read", "witness"]).stdout;
        let pid = screen.split_once(&format!("{word} from ")).and_then(|it| it.1.split_once('.'));
        pid.map(|(pid, _)| pid.to_owned()).ok_or(screen.clone())
    })
}

fn advisory(world: &World, topic: &str) -> Option<String> {
    let listed = Socket::open(world).call(json!({"t": "advisory_list"}));
    let found = listed["items"].as_array().unwrap().iter().find(|item| item["topic"] == topic);
    found.map(|item| item["text"].as_str().unwrap().into())
}

/// Has a day pass since the look that this file of the home records, while the daemon is down.
fn pass_a_day(world: &World, record: &str) {
    world.canopy(&["daemon", "stop", "--force"]).ok();
    let path = format!(".canopy/{record}");
    let mut record: serde_json::Value = serde_json::from_str(&world.read(&path)).unwrap();
    record["look"]["at"] = json!(jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24));
    world.write(path, &record.to_string());
    world.canopy(&["daemon", "start"]).ok();
}
