//! A text in the person's editor.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::over_ssh::far;
use super::person;
use crate::text;

/// Lets the person edit `body`, and hands the result to `save`. If that fails, the file stays.
/// `instead` is the advice for when there is no terminal.
pub fn in_editor<T>(
    body: &str,
    suffix: &str,
    instead: &str,
    save: impl FnOnce(String) -> Result<T>,
) -> Result<T> {
    ensure!(person::terminal().input, "there is no terminal for an editor; {instead}");
    let edited_afar = far::caller().map(|caller| caller.edit(body, suffix)).transpose()?;
    let mut file = tempfile::Builder::new().prefix("canopy-").suffix(suffix).tempfile()?;
    writeln!(file, "{}", edited_afar.as_deref().unwrap_or(body).trim_end())?;
    if edited_afar.is_none() {
        run_editor(file.path())?;
    }
    text::read(file.path()).and_then(|body| save(body.trim_end().into())).with_context(|| {
        file.disable_cleanup(true);
        format!("your text is kept in {}", file.path().display())
    })
}

fn run_editor(path: &Path) -> Result<()> {
    let mut named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
    let editor = named.find(|editor| !editor.is_empty()).unwrap_or_else(|| "vi".into());
    // As git does, so that the variable may hold arguments.
    let script = format!("{editor} \"$0\"");
    let status = Command::new("/bin/sh").args(["-c", &script]).arg(path).status()?;
    ensure!(status.success(), "`{editor}` failed, so nothing was changed; check $EDITOR");
    Ok(())
}
