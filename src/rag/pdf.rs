//! Reads a PDF in a process of its own, so that a bad one costs only that process.

use std::fs::File;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use pdf_extract::{Document, PlainTextOutput};
use rustix::process::{Resource, Rlimit, setrlimit};

use super::document::MAX_BYTES;
use crate::home::{HOME_VARIABLE, Home};

const MAX_MEMORY_BYTES: u64 = 1 << 30;

/// The text of each page, or why there is none.
type Answer = Result<Vec<String>, String>;

/// It blocks. `seconds` are of processor time, so a busy machine fails no file.
pub fn pages(file: File, home: &Home, seconds: u64) -> Result<Vec<String>> {
    let mut reader = Command::new(home.join("bin/canopy"));
    reader.args(["read-pdf", &seconds.to_string()]).env_clear().env(HOME_VARIABLE, home.path());
    let ended = reader
        .stdin(file)
        .stderr(Stdio::null())
        .output()
        .context("its reader cannot be started")?;
    match serde_json::from_slice::<Answer>(&ended.stdout) {
        Ok(answer) => answer.map_err(anyhow::Error::msg),
        Err(_) if ended.status.signal() == Some(libc::SIGXCPU) => {
            bail!("it was not read within {seconds} s; raise rag.pdf_seconds, or split it")
        }
        Err(_) => bail!("it is damaged, or takes over 1 GiB of memory to read; save it again"),
    }
}

/// The reader's side: gives the answer for the PDF on standard input.
pub fn answer(seconds: u64) -> Result<Vec<u8>> {
    let limit = |resource, most: u64| {
        // It fails only where a lower limit holds already.
        _ = setrlimit(
            resource,
            Rlimit { current: Some(most), maximum: Some(most.saturating_add(1)) },
        )
    };
    limit(Resource::Core, 0);
    limit(Resource::Cpu, seconds);
    limit(Resource::Data, MAX_MEMORY_BYTES);
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let answer: Answer = extract(&bytes).map_err(|cause| cause.to_string());
    Ok(serde_json::to_vec(&answer)?)
}

fn extract(bytes: &[u8]) -> Result<Vec<String>> {
    let mut document =
        Document::load_mem(bytes).context("it is damaged, or no PDF; save it again")?;
    if document.is_encrypted() {
        document.decrypt("").context("it needs a password; save a copy without one")?;
    }
    let page = |number| {
        let mut text = String::new();
        // The library panics on some fonts. The text before that, and the other pages, still count.
        let _ = catch_unwind(AssertUnwindSafe(|| {
            pdf_extract::output_doc_page(&document, &mut PlainTextOutput::new(&mut text), number)
        }));
        text.trim().to_owned()
    };
    let pages = Vec::from_iter(document.get_pages().into_keys().map(page));
    let size: usize = pages.iter().map(String::len).sum();
    ensure!(size > 0, "it has no text that can be read; a scan needs OCR first");
    ensure!(size as u64 <= MAX_BYTES, "it holds over 10 MB of text; split it");
    Ok(pages)
}
