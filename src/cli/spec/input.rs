//! Text that reaches a `spec` command through a pipe or an editor.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::backlog::tasks::MAX_FILE_BYTES;
use crate::text;

/// The argument itself, or for `-` all of standard input.
pub fn text(argument: String) -> Result<String> {
    if argument == "-" { drain(io::stdin(), "standard input") } else { Ok(argument) }
}

/// The paths that the daemon can read, and the contents of those that only this process can.
pub fn files(arguments: Vec<PathBuf>) -> Result<(Vec<String>, Vec<String>)> {
    let (mut paths, mut piped) = (Vec::new(), Vec::new());
    for path in arguments {
        let name = path.display().to_string();
        if name == "-" || name == "/dev/stdin" {
            piped.push(text("-".into())?);
        } else if name.contains("/fd/")
            && fs::metadata(&path).is_ok_and(|it| it.file_type().is_fifo())
        {
            piped.push(drain(File::open(&path)?, &name)?);
        } else {
            paths.push(name);
        }
    }
    Ok((paths, piped))
}

fn drain(source: impl Read, name: &str) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "{name} is over 16 MiB; split it");
    text::decode(&bytes, name)
}

/// Lets the person edit `body`, and hands the result to `save`. If that fails, the file stays.
pub fn in_editor<T>(body: &str, save: impl FnOnce(String) -> Result<T>) -> Result<T> {
    ensure!(
        io::stdin().is_terminal(),
        "there is no terminal for an editor; say what to change, as with --description"
    );
    let mut named = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
    let editor = named.find(|editor| !editor.is_empty()).unwrap_or_else(|| "vi".into());
    let mut file = tempfile::Builder::new().prefix("canopy-spec-").suffix(".md").tempfile()?;
    writeln!(file, "{}", body.trim_end())?;
    // As git does, so that the variable may hold arguments.
    let script = format!("{editor} \"$0\"");
    let status = Command::new("/bin/sh").args(["-c", &script]).arg(file.path()).status()?;
    ensure!(status.success(), "`{editor}` failed, so nothing was changed; check $EDITOR");
    text::read(file.path()).and_then(|body| save(body.trim_end().into())).with_context(|| {
        file.disable_cleanup(true);
        format!("your text is kept in {}", file.path().display())
    })
}
