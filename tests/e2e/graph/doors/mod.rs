//! Tokens, files and descriptors, with every kind of process at work.

#[cfg(target_os = "linux")]
mod leaks;
mod other_users;
mod tokens;

use std::fs;
use std::path::{Path, PathBuf};

use super::*;
use crate::support::Door;

/// Hands the test its token, and stays until it is let go.
const STAY: &str = r#"
echo "$$ $CANOPY_CALLER" > ~/new-$1; mv ~/new-$1 ~/token-$1
until test -e ~/go-$1; do sleep 0.05; done"#;

impl Rig {
    /// The process id and the token of the `stay` of this name.
    #[track_caller]
    fn staying(&self, name: &str) -> (u64, String) {
        let file = format!("token-{name}");
        wait_until(&file, || self.world.path(&file).exists());
        let line = self.world.read(file);
        let (pid, token) = line.trim().split_once(' ').unwrap();
        (pid.parse().unwrap(), token.into())
    }

    /// Runs a graph of one node in a folder of its own.
    fn run_alone(&self, name: &str, node: Value, hooks: Value) {
        let workdir = self.world.path(format!("folder-{name}"));
        fs::create_dir_all(&workdir).unwrap();
        let document = json!({"format_version": 100, "name": name, "nodes": [node], "edges": []});
        self.must("graph_import", json!({"document": document, "workdir": workdir}));
        self.must("graph_update", json!({"graph_id": name, "hooks": hooks}));
        self.must("graph_run", json!({"graph_id": name, "idea": name}));
    }

    fn open_agent(&self, cli: &str) {
        let workdir = self.world.path("project");
        self.must("spawn", json!({"kind": "agent", "cli": cli, "name": cli, "workdir": workdir}));
    }
}

fn node_of(platform: &str) -> Value {
    json!({"name": "work", "kind": "agent", "config": {"platform": platform}})
}

/// Everything in a folder and below it. Links are not followed.
fn all_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let with_contents = |entry: fs::DirEntry| {
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        let contents = if is_folder { all_under(&entry.path()) } else { Vec::new() };
        [entry.path()].into_iter().chain(contents)
    };
    entries.flat_map(with_contents).collect()
}

/// A process and its descendants.
#[cfg(target_os = "linux")]
fn family_of(pid: u64) -> Vec<u64> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    let children: String = lists.collect();
    let descendants = children.split_whitespace().flat_map(|it| family_of(it.parse().unwrap()));
    [pid].into_iter().chain(descendants).collect()
}
