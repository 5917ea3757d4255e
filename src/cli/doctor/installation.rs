//! The binary, the home and the service.

use std::os::unix::fs::MetadataExt;

use anyhow::{Result, bail, ensure};
use canopy_protocol::skew::VERSION;
use rustix::fs::Access;

use super::{Finding, Status};
use crate::home::{HOME_VARIABLE, Home};
use crate::upkeep::binary;
use crate::upkeep::service::{Definition, Installed, Manager};

pub fn binary(home: &Home) -> Finding {
    let check = || {
        let own = binary::path()?;
        let found = format!("Canopy {VERSION} at {}", own.display());
        // In a pane, the first is the daemon's own link.
        let mut on_path = which::which_all("canopy").into_iter().flatten();
        let other = on_path.find(|path| !path.starts_with(home.path()));
        if let Some(other) = other.filter(|it| it.canonicalize().is_ok_and(|it| it != own)) {
            bail!(
                "{found}, but `canopy` on PATH is {}; remove the one that you do not use",
                other.display()
            );
        }
        Ok(found)
    };
    Status::Warning.unless("binary", check())
}

pub fn home(home: &Home) -> Finding {
    Status::Fault.unless("home", check_home(home))
}

fn check_home(home: &Home) -> Result<String> {
    let (path, shown) = (home.path(), home.path().display());
    let nearest = path.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(path);
    ensure!(
        nearest.is_dir() && rustix::fs::access(nearest, Access::WRITE_OK | Access::EXEC_OK).is_ok(),
        "{} is no folder that you can write; set {HOME_VARIABLE} to one",
        nearest.display()
    );
    if nearest != path {
        return Ok(format!("{shown} is made at the first start"));
    }
    ensure!(
        home.own_folder()?.mode() & 0o077 == 0,
        "other users can reach {shown}; run `chmod 700 {}`",
        shlex::try_quote(&path.to_string_lossy())?
    );
    Ok(shown.to_string())
}

pub fn service(home: &Home) -> Finding {
    let check = || {
        let manager = Manager::OF_THIS_SYSTEM;
        let file = manager.file()?.display().to_string();
        Ok(match manager.installed(&Definition::of_this_program(home, None)?)? {
            Installed::No => "none; `canopy daemon install-service` starts Canopy at login".into(),
            Installed::Yes => file,
            Installed::ByHand => format!("{file}, which was written by hand"),
            Installed::ForAnotherHome => format!("none; {file} serves another {HOME_VARIABLE}"),
            Installed::ForAnotherProgram => {
                bail!("{file} runs another binary; run `canopy daemon install-service` again")
            }
        })
    };
    Status::Warning.unless("service", check())
}
