//! What an agent may put in a tab.

use canopy_protocol::Error;
use canopy_protocol::vista::VistaError::{InvalidArgs, TabRefused};
use canopy_protocol::vista::{Cell, LONGEST_TITLE, MAX_COLUMNS, MAX_TAB_BYTES, TabContent};

pub const ONE_KIND: &str = "give exactly one of `markdown`, `diff` and `table`";

/// Some models fill the fields that they do not mean with blanks, so those count as not given.
pub fn content(
    markdown: Option<String>,
    diff: Option<String>,
    table: Option<Vec<Vec<Cell>>>,
) -> Result<Option<TabContent>, Error> {
    let written = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let table = table.filter(|rows| rows.iter().any(|row| !row.is_empty()));
    let kinds = [
        written(markdown).map(TabContent::Markdown),
        written(diff).map(TabContent::Diff),
        table.map(TabContent::Table),
    ];
    let mut given = kinds.into_iter().flatten();
    let Some(content) = given.next() else { return Ok(None) };
    if given.next().is_some() {
        return Err(InvalidArgs.with(ONE_KIND));
    }
    let bytes = match &content {
        TabContent::Markdown(text) | TabContent::Diff(text) => text.len(),
        TabContent::Table(rows) if rows.iter().any(|row| row.len() > MAX_COLUMNS) => {
            return Err(
                TabRefused.with(format!("a table has up to {MAX_COLUMNS} columns; split it"))
            );
        }
        TabContent::Table(rows) => {
            rows.len() + rows.iter().flatten().map(|cell| cell.0.len() + 1).sum::<usize>()
        }
    };
    if bytes > MAX_TAB_BYTES {
        let limit = MAX_TAB_BYTES >> 10;
        return Err(TabRefused.with(format!("a tab holds {limit} KiB; show less, or split it")));
    }
    Ok(Some(content))
}

/// On one line, and cut to length.
pub fn title(given: Option<String>) -> Option<String> {
    let given = given?;
    let words = given.split(|it: char| it.is_whitespace() || it.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    (!line.is_empty()).then(|| line.chars().take(LONGEST_TITLE).collect())
}
