//! Nodes that are kept by name: the built-in ones, and those in the `nodes` folder. It blocks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use canopy_protocol::Error;
use canopy_protocol::documents::{Library, LibraryNode, LibraryRow, Preset, Problem};
use canopy_protocol::graph::{GraphDocument, NodeDocument, NodeKind};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::file::{self, File};
use super::validation::{self, refusal};
use super::{shelving, writing};
use crate::graph::presets;
use crate::graph::shape::{self, Fault, Node};
use crate::home::{self, Home};
use crate::wording::listed;

pub const BUILT_IN_SOURCE: &str = "built-in";
const MAX_NAME_CHARS: usize = 48;

const BUILT_IN: [(&str, &str); 6] = [
    ("implementer", include_str!("nodes/implementer.toml")),
    ("cargo-gates", include_str!("nodes/cargo-gates.toml")),
    ("reviewer-committer", include_str!("nodes/reviewer-committer.toml")),
    ("commit-check", include_str!("nodes/commit-check.toml")),
    ("resilience", include_str!("nodes/resilience.toml")),
    ("ensemble-proposers", include_str!("nodes/ensemble-proposers.toml")),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NodeFile {
    name: Option<String>,
    kind: NodeKind,
    description: Option<String>,
    #[serde(default)]
    config: Map<String, Value>,
    preset: Option<Preset>,
    /// Stamped on it when it is installed.
    #[serde(default)]
    source: String,
}

/// Its `kind` and `config` are those of a graph's node, and its preset is in place.
pub fn find(home: &Home, name: &str) -> Result<LibraryNode> {
    if let Some(path) = path(home, name).ok().filter(|path| path.is_file()) {
        let node = parse(&file::bytes_of(&path)?, &path)?;
        let source = if node.source.is_empty() { path.display().to_string() } else { node.source };
        return Ok(LibraryNode { name: name.into(), source, ..node });
    }
    built_in(name)?.with_context(|| {
        let known = listed(&Vec::from_iter(names(home)));
        Error::not_found(format!("there is no node `{name:.80}`; use one of {known}"))
    })
}

pub fn built_in(name: &str) -> Result<Option<LibraryNode>> {
    let Some((_, text)) = BUILT_IN.iter().find(|it| it.0 == name) else { return Ok(None) };
    let node = parse(text.as_bytes(), Path::new(name))?;
    Ok(Some(LibraryNode { source: BUILT_IN_SOURCE.into(), ..node }))
}

pub fn list(home: &Home) -> Library {
    let mut library = Library { nodes: Vec::new(), warnings: Vec::new() };
    for name in names(home) {
        match find(home, &name) {
            Ok(LibraryNode { name, kind, description, source, .. }) => {
                library.nodes.push(LibraryRow { name, kind, description, source });
            }
            Err(error) => library.warnings.push(format!("{error:#}")),
        }
    }
    library
}

/// Keeps `node` and its preset. `renamed` takes the place of both their names.
pub fn install(
    home: &Home,
    mut node: LibraryNode,
    renamed: Option<&str>,
    replace: bool,
) -> Result<String> {
    if let Some(name) = renamed {
        node.name = name.into();
        if let Some(preset) = &mut node.preset {
            let used = node.config.get_mut("prompt_preset").filter(|it| **it == preset.name);
            used.into_iter().for_each(|used| *used = name.into());
            preset.name = name.into();
        }
    }
    let (name, path) = (&node.name, path(home, &node.name)?);
    let owner = match find(home, name) {
        Ok(present) => Some(present.source),
        Err(_) => path.exists().then(|| path.display().to_string()),
    };
    match owner.as_deref() {
        Some(BUILT_IN_SOURCE) if node.source == BUILT_IN_SOURCE => return Ok(node.name),
        Some(owner) if !replace && !shelving::is_same_source(owner, &node.source) => {
            bail!(Error::bad_request(format!(
                "there is a node `{name}` already ({owner}); pass --as <name> or --replace"
            )));
        }
        _ => {}
    }
    shelving::Plan::new(home, node.preset.as_slice(), Some(&node.source), replace)?.write()?;
    home::create_private_folder(&home.join("nodes"))?;
    home::replace_file(&path, writing::pretty(&as_file(&node)?)?.as_bytes())?;
    Ok(node.name)
}

/// Its preset stays, since graphs that were built with the node read it.
pub fn remove(home: &Home, name: &str) -> Result<()> {
    let path = removable(home, name)?;
    std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
}

/// The file of an installed node.
pub fn removable(home: &Home, name: &str) -> Result<PathBuf> {
    let path = path(home, name)?;
    ensure!(
        path.is_file(),
        match built_in(name)? {
            Some(_) => Error::bad_request(format!("`{name}` is built in, and cannot be removed")),
            None => Error::not_found(format!("there is no node `{name}`; see `canopy node list`")),
        }
    );
    Ok(path)
}

pub fn as_file(node: &LibraryNode) -> Result<Value> {
    let mut value = serde_json::to_value(node)?;
    value["format_version"] = 1.into();
    Ok(value)
}

/// A graph of this one node.
pub fn as_graph(node: &LibraryNode) -> GraphDocument {
    let LibraryNode { name, kind, description, config, .. } = node.clone();
    let only = NodeDocument { name: name.clone(), kind, config, ..NodeDocument::default() };
    GraphDocument { name, description, nodes: vec![only], ..GraphDocument::default() }
}

pub fn is_slug(name: &str) -> bool {
    (1..=MAX_NAME_CHARS).contains(&name.len())
        && name.chars().all(|it| matches!(it, 'a'..='z' | '0'..='9' | '-'))
}

fn bad_name(name: &str) -> String {
    format!("`{name:.80}` cannot name a kept node; use up to {MAX_NAME_CHARS} of a-z, 0-9 and -")
}

fn path(home: &Home, name: &str) -> Result<PathBuf> {
    ensure!(is_slug(name), Error::bad_request(bad_name(name)));
    Ok(home.join("nodes").join(format!("{name}.json")))
}

fn names(home: &Home) -> BTreeSet<String> {
    let files = std::fs::read_dir(home.join("nodes")).into_iter().flatten().flatten();
    let installed = files.filter_map(|file| {
        Some(file.file_name().to_str()?.strip_suffix(".json").filter(|it| is_slug(it))?.to_owned())
    });
    installed.chain(BUILT_IN.map(|it| it.0.to_owned())).collect()
}

fn parse(bytes: &[u8], path: &Path) -> Result<LibraryNode, Error> {
    let node = File::parse(bytes, path).map_err(|it| vec![it]).and_then(|file| read(&file));
    node.map_err(|problems| refusal(&path.display().to_string(), &problems))
}

/// A node file's node, or every problem with it.
pub fn read(file: &File) -> Result<LibraryNode, Vec<Problem>> {
    let (mut fields, mut faults) = (file.fields.clone(), Vec::new());
    if !file.is_node() {
        let fault = Fault::new("", "it is not a node; for a graph, use `canopy graph import`");
        return Err(vec![file.problem(fault)]);
    }
    if fields.remove("format_version").is_none_or(|version| version != 1) {
        faults.push(Fault::new("format_version", "a node's format_version is 1"));
    }
    let node = shape::decode(fields, &["format_version"], &mut faults).map(|read| {
        let NodeFile { name, kind, description, config, preset, source } = read;
        LibraryNode { name: name.unwrap_or_default(), kind, description, config, preset, source }
    });
    faults.extend(node.iter().flat_map(faults_of));
    match node {
        Some(node) if faults.is_empty() => Ok(node),
        _ => Err(faults.into_iter().map(|it| file.problem(Fault { node: None, ..it })).collect()),
    }
}

fn faults_of(node: &LibraryNode) -> Vec<Fault> {
    let mut faults = Vec::new();
    if !is_slug(&node.name) {
        faults.push(Fault::new("name", bad_name(&node.name)));
    }
    // Which nodes `{{output:…}}` may name is known only when it joins a graph.
    Node::read(&as_graph(node).nodes[0], |_| true, &mut faults);
    let members = node.config.get("members").and_then(Value::as_array).into_iter().flatten();
    let members = (members.enumerate())
        .filter_map(|(index, it)| Some((format!("config.members[{index}]"), it.as_object()?)));
    for (place, keys) in members.chain([("config".into(), &node.config)]) {
        for key in ["platform", "cli", "model"].into_iter().filter(|key| keys.contains_key(*key)) {
            let message = "a kept node names no harness or model; give that where it is used";
            faults.push(Fault::new(key, message).under(&place));
        }
    }
    let own = node.preset.iter().flat_map(|preset| validation::of_preset(preset, |_| true));
    faults.extend(own.map(|fault| fault.under("preset")));
    let is_known = |name: &&str| {
        presets::built_in(name).is_some() || node.preset.as_ref().is_some_and(|it| it.name == *name)
    };
    let used = node.config.get("prompt_preset").and_then(Value::as_str);
    if let Some(name) = used.filter(|name| !is_known(name)) {
        let message = format!("the preset `{name}` is neither bundled nor built in; add `preset`");
        faults.push(Fault::new("config.prompt_preset", message));
    }
    faults
}
