//! Runs the person's editor on a text, while the terminal is theirs.

use std::io::{self, Read};
use std::path::Path;
use std::process::Command;

use rustix::process::{Pid, WaitOptions, waitpid};
use signal_hook::consts::SIGSTOP;

use crate::update::{Edited, MAX_TEXT_BYTES};

pub fn edit(text: &str, suffix: &str) -> Edited {
    attempt(text, suffix).unwrap_or_else(|cause| Edited {
        text: None,
        failure: Some(format!("There is no room for the editor's file: {cause}. Check TMPDIR.")),
    })
}

fn attempt(text: &str, suffix: &str) -> io::Result<Edited> {
    let file = tempfile::Builder::new().prefix("canopy-").suffix(suffix).tempfile()?;
    let path = file.into_temp_path();
    std::fs::write(&path, if text.is_empty() { String::new() } else { format!("{text}\n") })?;
    let mut named = ["VISUAL", "EDITOR"].into_iter().flat_map(std::env::var);
    let editor = named.find(|editor| !editor.trim().is_empty()).unwrap_or("vi".into());
    let failure = run(&editor, &path).err().map(|cause| {
        format!("The editor `{editor}` failed: {cause}. Go on here, or set VISUAL or EDITOR.")
    });
    Ok(match read(&path) {
        Ok(text) => Edited { text: Some(text), failure },
        Err(cause) => {
            let failure = format!("Cannot take the text in {}: {cause}.", path.keep()?.display());
            Edited { text: None, failure: Some(failure) }
        }
    })
}

fn run(editor: &str, path: &Path) -> io::Result<()> {
    let words = shlex::split(editor).unwrap_or_default();
    let (program, arguments) =
        words.split_first().ok_or_else(|| io::Error::other("it is not a command"))?;
    let pid = Pid::from_child(&Command::new(program).args(arguments).arg(path).spawn()?);
    loop {
        let waited = rustix::io::retry_on_intr(|| waitpid(Some(pid), WaitOptions::UNTRACED))?;
        match waited.map(|(_, status)| (status.stopped(), status.exit_status())) {
            // Ctrl+Z in the editor must give the shell back, and `fg` wakes both.
            Some((true, _)) => signal_hook::low_level::raise(SIGSTOP)?,
            Some((_, Some(0))) => return Ok(()),
            Some((_, Some(code))) => return Err(io::Error::other(format!("exit code {code}"))),
            _ => return Err(io::Error::other("a signal ended it")),
        }
    }
}

fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_TEXT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_TEXT_BYTES {
        return Err(io::Error::other(format!("it is over {} MiB", MAX_TEXT_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8"))
}
