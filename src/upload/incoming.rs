//! One file on its way in. It has no name until it is whole, so not even a crash leaves a part.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::upload::{CHUNK_BYTES, MAX_UPLOAD_BYTES, Upload};

use crate::{home, id};

const LONGEST_NAME: usize = 255;

pub struct Incoming {
    id: String,
    folder: PathBuf,
    name: String,
    size: u64,
    received: u64,
    bytes: File,
}

impl Incoming {
    pub fn begin(folder: PathBuf, name: &str, size: u64) -> Result<Self> {
        ensure!(
            !matches!(name, "" | "." | "..")
                && name.len() <= LONGEST_NAME
                && !name.contains(|letter: char| letter == '/' || letter.is_control()),
            Error::bad_request(format!(
                "an upload's name has 1 to {LONGEST_NAME} bytes, with no folder or control \
                 character; rename the file"
            ))
        );
        ensure!(
            size <= MAX_UPLOAD_BYTES,
            Error::too_large(format!(
                "{name} is over {} MiB; copy it with scp",
                MAX_UPLOAD_BYTES >> 20
            ))
        );
        let bytes = home::create_private_folder(&folder)
            .and_then(|()| tempfile::tempfile_in(&folder))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        Ok(Self { id: id::new(), folder, name: name.into(), size, received: 0, bytes })
    }

    pub fn add(mut self, offset: u64, data: &[u8]) -> Result<Self> {
        let room = (self.size - self.received).min(CHUNK_BYTES as u64);
        ensure!(
            offset == self.received && data.len() as u64 <= room,
            Error::bad_request(format!(
                "the next chunk of {} was to be at most {room} bytes from {}; send the file again",
                self.name, self.received
            ))
        );
        self.bytes.write_all(data).with_context(|| format!("cannot store {}", self.name))?;
        self.received += data.len() as u64;
        Ok(self)
    }

    pub fn keep_if_whole(&mut self) -> Result<Upload> {
        let path = (self.received == self.size).then(|| self.keep()).transpose();
        let path = path.with_context(|| format!("cannot store {}", self.name))?;
        Ok(Upload { id: self.id.clone(), received: self.received, path })
    }

    /// In a new folder, so that it keeps its name and replaces nothing.
    fn keep(&mut self) -> io::Result<String> {
        let own = tempfile::Builder::new().prefix("").tempdir_in(&self.folder)?;
        let path = own.path().join(&self.name);
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        self.bytes.rewind()?;
        io::copy(&mut self.bytes, &mut file)?;
        let _ = own.keep();
        Ok(path.display().to_string())
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;

    use canopy_protocol::ErrorCode;

    use super::*;

    fn code(outcome: Result<Incoming>) -> Option<ErrorCode> {
        Some(outcome.err()?.downcast::<Error>().ok()?.code)
    }

    #[test]
    fn files_of_one_name_keep_it_and_their_own_bytes() -> Result<()> {
        let home = tempfile::tempdir()?;
        let (folder, name) = (home.path().join("uploads"), "-my café $(shot).png");
        let send = |first: &[u8], second: &[u8]| -> Result<String> {
            let size = (first.len() + second.len()) as u64;
            let mut half = Incoming::begin(folder.clone(), name, size)?.add(0, first)?;
            assert_eq!(half.keep_if_whole()?.path, None);
            half.add(first.len() as u64, second)?.keep_if_whole()?.path.context("no path")
        };
        let (one, two) = (send(b"\x89P", b"NG\0")?, send(b"other", b"!")?);
        assert_eq!(std::fs::read(&one)?, b"\x89PNG\0");
        assert_eq!(std::fs::read(&two)?, b"other!");
        assert!(Path::new(&two).starts_with(&folder) && Path::new(&two).ends_with(name));
        assert_eq!(std::fs::metadata(&two)?.permissions().mode() & 0o777, 0o600);
        assert_eq!(std::fs::metadata(&folder)?.permissions().mode() & 0o777, 0o700);
        Ok(())
    }

    #[test]
    fn what_is_refused_or_unfinished_leaves_nothing() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let begin = |name: &str, size| Incoming::begin(folder.path().into(), name, size);
        for name in ["", ".", "..", "../x", "/etc/x", "a\nb", "\x1b[201~", "a\0", &"n".repeat(256)]
        {
            assert_eq!(code(begin(name, 1)), Some(ErrorCode::BadRequest), "{name:?}");
        }
        assert_eq!(code(begin("big", MAX_UPLOAD_BYTES + 1)), Some(ErrorCode::TooLarge));
        assert_eq!(code(begin("gap", 9)?.add(1, b"x")), Some(ErrorCode::BadRequest));
        assert_eq!(code(begin("over", 1)?.add(0, b"xy")), Some(ErrorCode::BadRequest));
        let oversized = begin("wide", MAX_UPLOAD_BYTES)?.add(0, &vec![0; CHUNK_BYTES + 1]);
        assert_eq!(code(oversized), Some(ErrorCode::BadRequest));
        let _unfinished = begin("half", 2)?.add(0, b"x")?;
        assert_eq!(std::fs::read_dir(folder.path())?.count(), 0);
        Ok(())
    }
}
