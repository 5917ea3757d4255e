//! Which files are documents, and reading one into passages.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::passages::{self, Passage};
use super::pdf;
use crate::dispatch::Services;
use crate::text;

pub const MAX_BYTES: u64 = 10 << 20;

#[derive(PartialEq)]
pub enum Format {
    Markdown,
    Text,
    Pdf,
}

pub fn format_of(path: &Path) -> Option<Format> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "md" | "markdown" | "mdx" => Some(Format::Markdown),
        "txt" | "text" | "rst" | "adoc" => Some(Format::Text),
        "pdf" => Some(Format::Pdf),
        _ => None,
    }
}

/// It blocks. An error is the reason that the report gives for skipping the file.
pub fn read(path: &Path, services: &Services) -> Result<Vec<Passage>> {
    let (file, format) = (File::open(path).context("it cannot be opened")?, format_of(path));
    ensure!(file.metadata()?.len() <= MAX_BYTES, "it is larger than 10 MB; split it");
    if format == Some(Format::Pdf) {
        let pages = pdf::pages(file, &services.home, services.config.current().rag_pdf_seconds)?;
        let cut = |(number, page): (usize, String)| passages::of_plain_text(&page, Some(number));
        return Ok((1..).zip(pages).flat_map(cut).collect());
    }
    let mut bytes = Vec::new();
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    let text = text::decode(&bytes, "it")?;
    Ok(match format {
        Some(Format::Markdown) => passages::of_markdown(&text),
        _ => passages::of_plain_text(&text, None),
    })
}
