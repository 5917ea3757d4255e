//! Sessions outlive logins, so they reach the SSH agent through a link that follows the user.

use std::path::Path;

use crate::home::{self, Home};
use crate::process::Environment;

const VARIABLE: &str = "SSH_AUTH_SOCK";

/// Points the link at this client's agent, if it has one that is alive.
pub fn follow(home: &Home, env: &Environment) -> Option<String> {
    let link = home.ssh_agent().ok()?;
    // Resolved, so that a client inside a session cannot make the link point at itself.
    let agent = Path::new(env.get(VARIABLE)?).canonicalize().ok()?;
    if !link.read_link().is_ok_and(|target| target == agent) {
        home::replace_link(&link, &agent).ok()?;
    }
    link.into_os_string().into_string().ok()
}

pub fn linked(home: &Home, mut env: Environment) -> Environment {
    if let Some(link) = follow(home, &env) {
        env.insert(VARIABLE.into(), link);
    }
    env
}
