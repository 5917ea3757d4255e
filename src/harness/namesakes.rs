//! Tells a harness with a common name, such as `agent`, from other programs of that name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use canopy_protocol::{Error, ErrorCode};
use parking_lot::Mutex;

use super::{Harnesses, Profile};
use crate::process::Environment;

/// A list of agents waits this long for a program to say what it is. A later list has the answer.
const PATIENCE: Duration = Duration::from_secs(3);

/// A harness's name, and a program with the time of its last change.
type Candidate = (String, PathBuf, Option<SystemTime>);

/// Whether each program that has been asked is that harness. It is not while it has yet to answer.
static ASKED: Mutex<BTreeMap<Candidate, bool>> = Mutex::new(BTreeMap::new());

impl Harnesses {
    /// Asks each such program once, so that `Profile::installed` knows.
    pub async fn check_namesakes(&self, env: &Environment) {
        for profile in self.profiles.iter().filter(|profile| profile.has_namesakes) {
            // The person has said what that program is, and it may take any argument for a prompt.
            if self.profiles.iter().any(|it| it.name != profile.name && it.binary == profile.binary)
            {
                continue;
            }
            let Ok(program) = profile.program(env, Path::new("/")) else { continue };
            let candidate = profile.candidate(&program);
            if ASKED.lock().contains_key(&candidate) {
                continue;
            }
            ASKED.lock().insert(candidate, false);
            let (profile, env) = (profile.clone(), env.clone());
            let asking = tokio::spawn(async move { profile.refuse_namesake(&env).await });
            let _ = tokio::time::timeout(PATIENCE, asking).await;
        }
    }
}

impl Profile {
    /// Keeps a prompt from a program that only has this harness's name.
    pub async fn refuse_namesake(&self, env: &Environment) -> Result<()> {
        let program = self.has_namesakes.then(|| self.program(env, Path::new("/")).ok()).flatten();
        let Some(program) = program.filter(|program| !self.is_known_as(program)) else {
            return Ok(());
        };
        let candidate = self.candidate(&program);
        let described = self.examine(program, env).await.description();
        ASKED.lock().insert(candidate, described.is_ok());
        described.map(drop).map_err(|it| Error::new(ErrorCode::SpawnFailed, it.to_string()).into())
    }

    pub(super) fn is_known_as(&self, program: &Path) -> bool {
        !self.has_namesakes || ASKED.lock().get(&self.candidate(program)) == Some(&true)
    }

    fn candidate(&self, program: &Path) -> Candidate {
        let changed = program.metadata().and_then(|file| file.modified()).ok();
        (self.name.clone(), program.into(), changed)
    }
}
