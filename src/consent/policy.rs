//! The organisation's ceiling, in a file that an administrator owns. It is read at each use.

use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use canopy_protocol::Error;
use canopy_protocol::consent::Level;
use rustix::fs::{Access, access};
use toml_edit::DocumentMut;

use crate::text;

const OF_MACHINE: &str = "/etc/canopy/policy.toml";
/// Names a second file. The lower ceiling wins, so that a user cannot lift the machine's with it.
const VARIABLE: &str = "CANOPY_POLICY";
const KEY: &str = "max_autonomy";

fn named() -> Option<PathBuf> {
    std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub fn ceiling() -> Result<Option<Level>> {
    let files = [Some(OF_MACHINE.into()), named()].into_iter().flatten();
    let ceilings: Vec<_> = files.map(|file| ceiling_in(&file)).collect::<Result<_>>()?;
    Ok(ceilings.into_iter().flatten().min())
}

fn ceiling_in(file: &Path) -> Result<Option<Level>> {
    let (policy, name) = (read(file)?, file.display());
    // A misspelt key would leave everyone with no ceiling.
    let stray = policy.iter().map(|(key, _)| key).find(|key| *key != KEY);
    ensure!(stray.is_none(), "{name} has `{}`, and may have only `{KEY}`", stray.unwrap_or(""));
    let level = |value: &toml_edit::Item| value.as_str()?.trim().to_lowercase().parse().ok();
    let wrong = || format!(r#"`{KEY}` in {name} must be "ask", "flow" or "trusted""#);
    policy.get(KEY).map(|value| level(value).with_context(wrong)).transpose()
}

fn read(file: &Path) -> Result<DocumentMut> {
    let is_absent = |fault: &std::io::Error| fault.kind() == ErrorKind::NotFound;
    match text::read(file) {
        Err(fault) if fault.downcast_ref().is_some_and(is_absent) => Ok(DocumentMut::new()),
        text => text?.parse().map_err(|fault: toml_edit::TomlError| {
            anyhow::anyhow!("{} is not TOML: {}", file.display(), fault.message())
        }),
    }
}

/// Keeps the file's comments, owner and mode.
pub fn set_ceiling(level: Option<Level>) -> Result<()> {
    let file = named().unwrap_or_else(|| OF_MACHINE.into());
    let is_new = !file.exists();
    let place = if is_new { file.parent().unwrap_or(&file) } else { &file };
    // Root may write anything, so a file that is marked read-only counts as such too.
    ensure!(
        access(place, Access::WRITE_OK).is_ok() && !place.metadata()?.permissions().readonly(),
        Error::forbidden(format!("{} is not writable; ask its administrator", file.display()))
    );
    let mut policy = read(&file).map_err(|fault| Error::busy(format!("{fault:#}")))?;
    match level {
        Some(level) => policy[KEY] = toml_edit::value(level.as_str()),
        None => drop(policy.remove(KEY)),
    }
    std::fs::write(&file, policy.to_string())?;
    if is_new {
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o644))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(bytes: &[u8]) -> Result<Option<Level>, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let name = file.path().display().to_string();
        ceiling_in(file.path()).map_err(|fault| format!("{fault:#}").replace(&name, "FILE"))
    }

    #[test]
    fn a_policy_is_read_as_people_save_it() {
        assert_eq!(of(b"\xef\xbb\xbf# ours\r\nmax_autonomy = 'Flow '\r\n"), Ok(Some(Level::Flow)));
        assert_eq!(of(b"# none yet\n"), Ok(None));
        assert_eq!(ceiling_in(Path::new("/no/such/policy.toml")).unwrap(), None);
    }

    #[test]
    fn a_fault_is_never_read_as_no_ceiling() {
        let stray = "FILE has `max-autonomy`, and may have only `max_autonomy`";
        assert_eq!(of(b"max-autonomy = 'ask'"), Err(stray.into()));
        assert!(of(b"max_autonomy = 1").unwrap_err().contains("must be \"ask\""));
        assert!(of(b"max_autonomy = ask").unwrap_err().starts_with("FILE is not TOML"));
    }
}
