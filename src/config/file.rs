//! `config.toml` as a document, so that comments, order and unknown keys survive an edit.

use std::path::Path;

use anyhow::{Context, Result, bail};
use canopy_protocol::Error;
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::{home, text};

pub struct File(DocumentMut);

impl File {
    /// A file that is absent reads as an empty one.
    pub fn read(path: &Path) -> Result<Self> {
        let source = if path.exists() { text::read(path)? } else { String::new() };
        match source.parse::<DocumentMut>() {
            Ok(document) => Ok(Self(document)),
            Err(error) => {
                let start = error.span().map_or(0, |span| span.start);
                let line = 1 + source.bytes().take(start).filter(|&byte| byte == b'\n').count();
                let (path, cause) = (path.display(), text::printable(error.message().trim()));
                bail!(Error::bad_request(format!(
                    "{path} is not valid TOML at line {line} ({cause}); mend or remove that line"
                )))
            }
        }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        home::replace_file(path, self.0.to_string().as_bytes())
    }

    /// Every value by its dotted key. Arrays are values, whatever they hold.
    pub fn values(&self) -> Result<Map<String, Value>> {
        fn flatten(prefix: &str, table: Map<String, Value>, into: &mut Map<String, Value>) {
            for (key, value) in table {
                match value {
                    Value::Object(inner) => flatten(&format!("{prefix}{key}."), inner, into),
                    value => drop(into.insert(format!("{prefix}{key}"), value)),
                }
            }
        }
        let mut values = Map::new();
        flatten("", toml_edit::de::from_document(self.0.clone())?, &mut values);
        Ok(values)
    }

    pub fn set(&mut self, key: &str, mut value: toml_edit::Value) -> Result<()> {
        let (table, name) = self.table_of(key)?;
        match table.get_mut(name) {
            Some(Item::Value(old)) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            _ => drop(table.insert(name, value.into())),
        }
        Ok(())
    }

    pub fn remove(&mut self, key: &str) -> Result<()> {
        let (table, name) = self.table_of(key)?;
        table.remove(name);
        Ok(())
    }

    fn table_of<'k>(&mut self, key: &'k str) -> Result<(&mut dyn TableLike, &'k str)> {
        let Some((group, name)) = key.split_once('.') else {
            return Ok((self.0.as_table_mut(), key));
        };
        let item = self.0.entry(group).or_insert_with(|| {
            let mut table = Table::new();
            table.set_implicit(true);
            table.into()
        });
        let table = item.as_table_like_mut().with_context(|| {
            Error::bad_request(format!(
                "`{group}` in config.toml must be a table; remove that line"
            ))
        })?;
        Ok((table, name))
    }
}
