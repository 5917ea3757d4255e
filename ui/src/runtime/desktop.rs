//! Hands a file to this machine's program for its type.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use canopy_protocol::shelf::check_name;

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// It is left for the system to remove, since no opener tells when its program is done.
pub fn temporary_copy(name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
    check_name(name).map_err(io::Error::other)?;
    let private = Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("canopy-").permissions(private).tempdir()?;
    std::fs::write(folder.path().join(name), bytes)?;
    Ok(folder.keep().join(name))
}

/// Does not wait for the program. An error says where the file is.
pub fn open_on_desktop(path: &Path) -> io::Result<()> {
    let failure = |why: &str| io::Error::other(format!("{why}; the file is {}", path.display()));
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(not(target_os = "macos")) && !["DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(is_set) {
        return Err(failure("there is no desktop here to open it on"));
    }
    let mut opener = Command::new(OPENER);
    opener.arg(std::path::absolute(path)?).process_group(0);
    opener.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = opener.spawn().map_err(|_| failure(&format!("`{OPENER}` cannot be run")))?;
    std::thread::Builder::new().spawn(move || child.wait()).map(drop)
}
