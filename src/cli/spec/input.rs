//! Text that reaches a command through a pipe.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::backlog::tasks::MAX_FILE_BYTES;
use crate::cli::person;
use crate::text;

/// The argument itself, or for `-` all of standard input.
pub fn text(argument: String) -> Result<String> {
    if argument == "-" { drain(person::stdin()?, "standard input") } else { Ok(argument) }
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
