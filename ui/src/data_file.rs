//! What themes and keymaps share: TOML whose faults name their line.

use std::ops::Range;

use toml_edit::{Document, Item, TableLike};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct FileError {
    pub line: usize,
    pub cause: String,
}

/// A key with its value, and the text that they were read from.
pub struct Entry<'a> {
    pub name: &'a str,
    item: &'a Item,
    span: Option<Range<usize>>,
    source: &'a str,
}

/// Hands each top-level entry to `take`, in the file's order.
pub fn read(
    source: &str,
    take: impl FnMut(Entry) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let document =
        Document::parse(source).map_err(|error| fault(source, error.span(), error.message()))?;
    entries(document.as_table(), source).try_for_each(take)
}

fn entries<'a>(table: &'a dyn TableLike, source: &'a str) -> impl Iterator<Item = Entry<'a>> {
    table.iter().map(move |(name, item)| Entry {
        name,
        item,
        span: table.key(name).and_then(|key| key.span()),
        source,
    })
}

fn fault(source: &str, span: Option<Range<usize>>, cause: &str) -> FileError {
    let before = source.bytes().take(span.unwrap_or_default().start);
    FileError { line: 1 + before.filter(|&byte| byte == b'\n').count(), cause: cause.into() }
}

impl<'a> Entry<'a> {
    pub fn fault(&self, cause: impl ToString) -> FileError {
        fault(self.source, self.span.clone(), &cause.to_string())
    }

    pub fn text(&self) -> Result<&'a str, FileError> {
        self.item
            .as_str()
            .ok_or_else(|| self.fault(format!("`{}` needs text in quotes", self.name)))
    }

    pub fn section(&self) -> Result<impl Iterator<Item = Entry<'a>>, FileError> {
        let misplaced = || self.fault(format!("write `[{}]` on a line of its own", self.name));
        Ok(entries(self.item.as_table_like().ok_or_else(misplaced)?, self.source))
    }
}
