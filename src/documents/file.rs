//! A document's text, as JSON or TOML, turned into plain values.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use canopy_protocol::documents::Problem;
use serde_json::{Map, Value};
use toml_edit::{Item, TableLike};

use super::writing::version::EXTENDED;
use crate::graph::shape::Fault;
use crate::text;

pub const MAX_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 16;

/// An object within the limits, with no key that is null.
#[derive(Debug, Clone)]
pub struct File {
    pub fields: Map<String, Value>,
    /// By path. Only TOML has them.
    lines: BTreeMap<String, usize>,
}

/// Reads one byte more than a document may have, so that `File::parse` refuses a larger one.
pub fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path);
    file.and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

impl File {
    /// The file's name settles its format, or else its first character does. It also names a TOML
    /// document that has no `name`.
    pub fn parse(bytes: &[u8], name: &Path) -> Result<Self, Problem> {
        if bytes.len() > MAX_BYTES {
            return Err(too_large());
        }
        let text = text::decode(bytes, "it").map_err(|error| problem(None, error.to_string()))?;
        if text.trim().is_empty() {
            return Err(problem(None, "it is empty"));
        }
        let extension = name.extension().unwrap_or_default();
        if extension.eq_ignore_ascii_case("json") || text.trim_start().starts_with('{') {
            let value = serde_json::from_str(&text)
                .map_err(|error| problem(Some(error.line()), format!("not JSON: {error}")))?;
            return Self::of_object(value);
        }
        let mut toml = Toml::of(&text);
        let document = toml_edit::Document::parse(text.as_str()).map_err(|error| {
            let line = error.span().map(|span| toml.line_at(span.start));
            problem(line, format!("not TOML: {}", error.message().trim().replace('\n', "; ")))
        })?;
        let fields = toml.table("", document.as_table());
        let mut file = Self { lines: toml.lines, ..Self::of_object(fields.into())? };
        let version = if file.is_node() { 1 } else { EXTENDED };
        file.fields.entry("format_version").or_insert(version.into());
        if let Some(stem) = name.file_stem() {
            file.fields.entry("name").or_insert(stem.to_string_lossy().into());
        }
        Ok(file)
    }

    /// A document that came in a request: an object, or the text of a file.
    pub fn of_value(value: Value) -> Result<Self, Problem> {
        match out_of_reply(value, "text") {
            Value::String(text) => Self::parse(text.as_bytes(), Path::new("")),
            // What fits as a file may take more room here, where its quotes are escaped.
            value if value.to_string().len() > 2 * MAX_BYTES => Err(too_large()),
            value => Self::of_object(value),
        }
    }

    fn of_object(value: Value) -> Result<Self, Problem> {
        let mut value = out_of_reply(value, "document");
        if !normalise(&mut value) {
            return Err(problem(None, format!("it is nested more than {MAX_DEPTH} levels deep")));
        }
        let Value::Object(mut fields) = value else {
            return Err(problem(None, "a document is an object, with `name` and `nodes`"));
        };
        fields.remove("$schema");
        Ok(Self { fields, lines: BTreeMap::new() })
    }

    /// Whether it holds one node, and not a graph.
    pub fn is_node(&self) -> bool {
        let has = |key| self.fields.contains_key(key);
        !has("nodes") && (has("kind") || has("config"))
    }

    pub fn problem(&self, fault: Fault) -> Problem {
        let line = prefixes(&fault.path).find_map(|prefix| self.lines.get(prefix)).copied();
        let message = match fault.node {
            Some(node) => format!("node `{node}`: {}", fault.message),
            None => fault.message.trim_start_matches(&format!("`{}`: ", fault.path)).into(),
        };
        Problem { path: fault.path, line, message }
    }
}

/// The reply of `graph_export` is often passed on whole. It has the document under `key`.
fn out_of_reply(mut value: Value, key: &str) -> Value {
    let is_document = ["name", "nodes", "kind", "config"].iter().any(|it| value.get(it).is_some());
    let inner = value.get_mut(key).filter(|inner| !is_document && !inner.is_null());
    inner.map(Value::take).unwrap_or(value)
}

/// A path, and then each that leads to it.
pub fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    [path].into_iter().chain(path.rmatch_indices(['.', '[']).map(|(end, _)| &path[..end]))
}

fn problem(line: Option<usize>, message: impl Into<String>) -> Problem {
    Problem { path: String::new(), line, message: message.into() }
}

fn too_large() -> Problem {
    let limit = MAX_BYTES >> 20;
    problem(None, format!("a document may hold {limit} MiB; move long prompts into presets"))
}

/// Drops the keys that are null, and makes 5.0 into 5. Gives `false` if the value is nested deeper
/// than `MAX_DEPTH`.
pub fn normalise(value: &mut Value) -> bool {
    normalise_within(value, MAX_DEPTH)
}

fn normalise_within(value: &mut Value, room: usize) -> bool {
    let inner = |value: &mut Value| room > 0 && normalise_within(value, room - 1);
    match value {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().all(inner)
        }
        Value::Array(items) => items.iter_mut().all(inner),
        Value::Number(number) => {
            if let Some(whole) = number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < 1e15) {
                *number = (whole as i64).into();
            }
            true
        }
        _ => true,
    }
}

struct Toml {
    line_ends: Vec<usize>,
    lines: BTreeMap<String, usize>,
}

impl Toml {
    fn of(text: &str) -> Self {
        Self { line_ends: text.match_indices('\n').map(|it| it.0).collect(), lines: [].into() }
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end < offset) + 1
    }

    fn note(&mut self, path: &str, span: Option<std::ops::Range<usize>>) {
        self.lines.extend(span.map(|span| (path.to_owned(), self.line_at(span.start))));
    }

    fn table(&mut self, path: &str, table: &dyn TableLike) -> Map<String, Value> {
        let entries = table.iter().map(|(key, item)| {
            let inner = if path.is_empty() { key.into() } else { format!("{path:.200}.{key}") };
            self.note(&inner, table.key(key).and_then(|key| key.span()));
            let value = match item.as_table_like().filter(|_| inner == "nodes") {
                Some(nodes) => self.named_nodes(nodes),
                None => self.item(&inner, item),
            };
            (key.to_owned(), value)
        });
        entries.collect()
    }

    /// `[nodes.<name>]` tables become a list, since their order counts.
    fn named_nodes(&mut self, nodes: &dyn TableLike) -> Value {
        let listed = nodes.iter().enumerate().map(|(index, (name, item))| {
            let path = format!("nodes[{index}]");
            self.note(&path, nodes.key(name).and_then(|key| key.span()));
            let mut node = self.item(&path, item);
            if let Some(fields) = node.as_object_mut() {
                fields.entry("name").or_insert(name.into());
            }
            node
        });
        listed.collect()
    }

    fn item(&mut self, path: &str, item: &Item) -> Value {
        match item {
            Item::None => Value::Null,
            Item::Value(value) => self.value(path, value),
            Item::Table(table) => self.table(path, table).into(),
            Item::ArrayOfTables(tables) => (tables.iter().enumerate())
                .map(|(index, table)| {
                    let inner = format!("{path}[{index}]");
                    self.note(&inner, table.span());
                    Value::from(self.table(&inner, table))
                })
                .collect(),
        }
    }

    fn value(&mut self, path: &str, value: &toml_edit::Value) -> Value {
        use toml_edit::Value::{Array, Boolean, Datetime, Float, InlineTable, Integer, String};
        match value {
            String(text) => text.value().as_str().into(),
            Integer(number) => (*number.value()).into(),
            Float(number) if number.value().is_finite() => (*number.value()).into(),
            // JSON has no infinity, and as null it would pass for a key that was left out.
            Float(number) => number.value().to_string().into(),
            Boolean(switch) => (*switch.value()).into(),
            Datetime(time) => time.value().to_string().into(),
            InlineTable(table) => self.table(path, table).into(),
            Array(items) => (items.iter().enumerate())
                .map(|(index, item)| {
                    let inner = format!("{path:.200}[{index}]");
                    self.note(&inner, item.span());
                    self.value(&inner, item)
                })
                .collect(),
        }
    }
}
