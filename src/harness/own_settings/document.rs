//! Another program's settings, in TOML or JSON with comments. An edit leaves all the rest as it is.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde::Serialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::{home, text};

const BOM: &str = "\u{feff}";

pub struct Document {
    path: PathBuf,
    tree: Tree,
    /// The tree's text before any edit.
    as_read: String,
    has_bom: bool,
    has_crlf: bool,
}

enum Tree {
    Json(CstRootNode),
    Toml(Box<DocumentMut>),
}

impl Document {
    /// A file that is absent reads as an empty one.
    pub fn read(path: &Path) -> Result<Self> {
        let shown = path.display();
        let bytes = match path.exists() {
            true => fs::read(path).with_context(|| format!("cannot read {shown}"))?,
            false => Vec::new(),
        };
        let source = text::decode(&bytes, &shown)?;
        let tree = Tree::parse(path, &source).map_err(|(offset, cause)| {
            let line = 1 + source.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            anyhow!("{shown}, line {line}: {}; mend that and try again", text::printable(&cause))
        })?;
        Ok(Self {
            path: path.to_owned(),
            as_read: tree.text(),
            tree,
            has_bom: bytes.starts_with(BOM.as_bytes()),
            has_crlf: bytes.windows(2).any(|pair| pair == b"\r\n"),
        })
    }

    /// How the value of `key` in the table at `tables` is written.
    pub fn text_of(&self, tables: &[&str], key: &str) -> Option<String> {
        match &self.tree {
            Tree::Json(root) => Some(json_object(root, tables)?.get(key)?.value()?.to_string()),
            Tree::Toml(root) => {
                let table = tables.iter().try_fold(root.as_item(), |item, name| item.get(name))?;
                Some(table.get(key)?.clone().into_value().ok()?.to_string())
            }
        }
    }

    /// Makes the tables on the way. A value that is already so keeps the way that it is written.
    pub fn set(&mut self, tables: &[&str], key: &str, value: &Value) -> Result<()> {
        let set = match &mut self.tree {
            Tree::Json(root) => set_json(root, tables, key, value),
            Tree::Toml(root) => set_toml(root.as_item_mut(), tables, key, value),
        };
        let (file, table) = (self.path.display(), tables.join("."));
        set.with_context(|| {
            format!("{file} has something other than a table at `{table}`; mend that")
        })
    }

    /// A table that this leaves with nothing in it, not even a comment, goes too.
    pub fn remove(&mut self, tables: &[&str], key: &str) {
        let is_emptied = match &mut self.tree {
            Tree::Json(root) => json_object(root, tables).and_then(|object| {
                object.get(key)?.remove();
                Some(object.to_string().trim_matches(['{', '}']).trim().is_empty())
            }),
            Tree::Toml(root) => toml_table(root.as_item_mut(), tables).and_then(|table| {
                table.remove(key)?;
                Some(table.is_empty())
            }),
        };
        let has_comment = |root: &DocumentMut| {
            let item = tables.iter().try_fold(root.as_item(), |item, name| item.get(name));
            let above = item.and_then(|item| item.as_table()?.decor().prefix()?.as_str());
            above.is_some_and(|text| text.contains('#'))
        };
        if let (Some(true), Some((last, above))) = (is_emptied, tables.split_last())
            && !matches!(&self.tree, Tree::Toml(root) if has_comment(root))
        {
            self.remove(above, last);
        }
    }

    /// Tells whether there was anything to write.
    pub fn save(&self) -> Result<bool> {
        let (mut text, shown) = (self.tree.text(), self.path.display());
        if text == self.as_read {
            return Ok(false);
        }
        if self.has_crlf {
            text = text.replace('\n', "\r\n");
        }
        if self.has_bom {
            text.insert_str(0, BOM);
        }
        let mode = fs::metadata(&self.path).map(|file| file.permissions()).ok();
        ensure!(
            !mode.as_ref().is_some_and(fs::Permissions::readonly),
            "{shown} is read-only; make it writable, or edit it where it comes from"
        );
        if let Some(folder) = self.path.parent() {
            fs::create_dir_all(folder).with_context(|| format!("cannot write {shown}"))?;
        }
        home::replace_file(&self.path, text.as_bytes())?;
        mode.map_or(Ok(()), |mode| fs::set_permissions(&self.path, mode))?;
        Ok(true)
    }
}

impl Tree {
    /// A fault comes with its offset.
    fn parse(path: &Path, source: &str) -> Result<Self, (usize, String)> {
        if path.extension().is_some_and(|extension| extension == "toml") {
            let fault = |it: toml_edit::TomlError| {
                (it.span().map_or(0, |span| span.start), it.message().trim().to_owned())
            };
            return source.parse().map(|root| Self::Toml(Box::new(root))).map_err(fault);
        }
        let options = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let root = CstRootNode::parse(source, &options);
        root.map(Self::Json).map_err(|fault| (fault.range().start, fault.kind().to_string()))
    }

    fn text(&self) -> String {
        match self {
            Self::Json(root) => root.to_string(),
            Self::Toml(root) => root.to_string(),
        }
    }
}

fn json_object(root: &CstRootNode, tables: &[&str]) -> Option<CstObject> {
    tables.iter().try_fold(root.object_value()?, |object, name| object.object_value(name))
}

fn set_json(root: &CstRootNode, tables: &[&str], key: &str, value: &Value) -> Option<()> {
    let root = root.object_value_or_create()?;
    let object =
        tables.iter().try_fold(root, |object, name| object.object_value_or_create(name))?;
    let Some(property) = object.get(key) else {
        object.append(key, json_input(value));
        return Some(());
    };
    if serde_json::from_str::<Value>(&property.value()?.to_string()).ok().as_ref() != Some(value) {
        property.set_value(json_input(value));
    }
    Some(())
}

fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(is_on) => CstInputValue::Bool(*is_on),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(json_input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), json_input(value))).collect(),
        ),
    }
}

fn toml_table<'a>(root: &'a mut Item, tables: &[&str]) -> Option<&'a mut dyn TableLike> {
    let root = root.as_table_like_mut()?;
    tables.iter().try_fold(root, |table, name| table.get_mut(name)?.as_table_like_mut())
}

fn set_toml(mut item: &mut Item, tables: &[&str], key: &str, value: &Value) -> Option<()> {
    for name in tables {
        let mut fresh = Table::new();
        fresh.set_implicit(true);
        let fresh = match item.is_inline_table() {
            true => toml_edit::value(fresh.into_inline_table()),
            false => fresh.into(),
        };
        item = item.as_table_like_mut()?.entry(name).or_insert(fresh);
    }
    let table = item.as_table_like_mut()?;
    let mut wanted = value.serialize(toml_edit::ser::ValueSerializer::new()).ok()?;
    let Some(Item::Value(old)) = table.get_mut(key) else {
        table.insert(key, wanted.into());
        return Some(());
    };
    // A list may hold more than is wanted, such as variables that a person has added.
    if let (Some(old), Some(wanted)) = (old.as_array(), wanted.as_array())
        && wanted.iter().all(|item| old.iter().any(|it| it.as_str() == item.as_str()))
    {
        return Some(());
    }
    if old.as_str().is_none() || old.as_str() != wanted.as_str() {
        *wanted.decor_mut() = old.decor().clone();
        *old = wanted;
    }
    Some(())
}
