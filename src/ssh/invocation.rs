//! The `ssh` command line. It leaves the user's config alone, but for what would break a channel.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use super::{Server, Unreachable};

/// What `FINDER` says when it finds nothing.
pub(super) const NOT_FOUND: &str = "canopy-is-not-here";

/// The server's shell may be of any family, so this is one quoted word with no backslash, `!` or
/// line break, and nothing is ever put into it: a saved path comes as the first line of input.
const FINDER: &str = concat!(
    r#"exec /bin/sh -c 'IFS= read -r c; case $c in "#,
    r#"/*) ;; "~/"*) c=$HOME/${c#??};; ?*) c=$HOME/$c;; "#,
    r#"*) for c in "$(command -v canopy)" "$HOME/.cargo/bin/canopy" "$HOME/.local/bin/canopy"; "#,
    r#"do [ -x "$c" ] && break; done; "#,
    r#"[ -x "$c" ] || c=$("$SHELL" -lc "command -v canopy" </dev/null | grep "/canopy$" | tail -n 1); "#,
    r#"[ -x "$c" ] || c=${CANOPY_HOME:-$HOME/.canopy}/bin/canopy;; esac; "#,
    r#"[ -f "$c" ] && [ -x "$c" ] && exec "$c" over-ssh; echo canopy-is-not-here >&2; exit 127'"#,
);

/// An option, the value in the user's config that will not do, and what replaces it. An older
/// `ssh` refuses an option that it does not know, and it lists only those that it knows.
const CORRECTIONS: &[(&str, &str, &str)] = &[
    ("serveraliveinterval", "0", "10"),
    ("connecttimeout", "none", "15"),
    ("sessiontype", "none", "default"),
    ("sessiontype", "subsystem", "default"),
    ("stdinnull", "yes", "no"),
    ("forkafterauthentication", "yes", "no"),
];

/// Whether `ssh` may ask for a passphrase or about a host key.
#[derive(Clone, Copy, PartialEq)]
pub enum Prompts {
    Allowed,
    Never,
}

pub(super) struct Invocation {
    pub command: Command,
    /// Nothing in its process group is meant to outlive it.
    pub owns_group: bool,
}

impl Invocation {
    pub fn of(server: &Server, prompts: Prompts) -> Result<Self, Unreachable> {
        let config = config_for(server)?;
        let persists = !is_set(&config, "controlpersist", "no");
        let mut command = Command::new("ssh");
        command.args(["-T", "-x", "-oRemoteCommand=none", "-oClearAllForwardings=yes"]);
        command.arg("-oPermitLocalCommand=no").args(corrections(&config));
        if !persists {
            // It still uses a master. As one, it would take the user's other logins with it.
            command.arg("-oControlMaster=no");
        }
        if prompts == Prompts::Never {
            command.arg("-oBatchMode=yes").env("SSH_ASKPASS_REQUIRE", "never");
            // A jump host's `ssh` gets none of these options, so it must find no terminal.
            // SAFETY: between fork and exec this makes one system call.
            unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        }
        command.args(["--", &server.target, FINDER]);
        Ok(Self { command, owns_group: prompts == Prompts::Never && !persists })
    }
}

fn config_for(server: &Server) -> Result<String, Unreachable> {
    let mut command = Command::new("ssh");
    command.args(["-G", "-T", "--", &server.target]).stdin(Stdio::null());
    let output = command.output().map_err(|cause| Unreachable::without_ssh(server, &cause))?;
    if !output.status.success() {
        return Err(Unreachable::from_words(server, &String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn is_set(config: &str, option: &str, value: &str) -> bool {
    config.lines().any(|line| line.split_once(' ') == Some((option, value)))
}

fn corrections(config: &str) -> impl Iterator<Item = String> {
    let needed = CORRECTIONS.iter().filter(|(option, unfit, _)| is_set(config, option, unfit));
    needed.map(|(option, _, fit)| format!("-o{option}={fit}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keep_alives_are_added_only_where_the_user_has_none() {
        let added = |config| corrections(config).collect::<Vec<_>>();
        assert_eq!(added("port 22\nserveraliveinterval 0\n"), ["-oserveraliveinterval=10"]);
        assert_eq!(added("serveraliveinterval 60\nconnecttimeout 3\nstdinnull no\n"), [""; 0]);
    }
}
