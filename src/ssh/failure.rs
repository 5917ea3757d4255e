//! Why a server was not reached, read from what `ssh` and the server's shell said.

use std::io;

use super::Server;
use super::invocation::NOT_FOUND;
use crate::text::printable;

#[derive(Debug, thiserror::Error)]
#[error("cannot reach {host}: {reason}")]
pub struct Unreachable {
    host: String,
    pub reason: String,
    /// Trying again will not help, and a server may count it as an attack.
    pub needs_a_person: bool,
}

impl Unreachable {
    pub fn new(server: &Server, reason: &str) -> Self {
        Self { host: server.name.clone(), reason: reason.into(), needs_a_person: false }
    }

    pub(super) fn without_ssh(server: &Server, cause: &io::Error) -> Self {
        let is_missing = cause.kind() == io::ErrorKind::NotFound;
        let reason = match is_missing {
            true => "there is no `ssh` on the PATH; install the OpenSSH client".into(),
            false => format!("`ssh` does not start ({cause})"),
        };
        Self { needs_a_person: is_missing, ..Self::new(server, &reason) }
    }

    pub(super) fn from_words(server: &Server, said: &str) -> Self {
        let target = &server.target;
        let line_with = |words: &str| said.lines().rfind(|line| line.contains(words));
        let has = |words: &str| line_with(words).is_some();
        let (reason, needs_a_person) = if has(NOT_FOUND) {
            (missing_canopy(server), true)
        } else if has("'over-ssh'") {
            ("the `canopy` there is too old for --host; update it".into(), true)
        } else if has("IDENTIFICATION HAS CHANGED") {
            (format!("its host key has changed; `ssh {target}` says what to check"), true)
        } else if has("Host key verification failed") {
            (format!("its host key is not known; check and accept it with `ssh {target}`"), true)
        } else if has(": Permission denied (") || has("Too many authentication failures") {
            let advice = format!("load your key with `ssh-add`, and see that `ssh {target}` works");
            (format!("it refused the login; {advice}"), true)
        } else if has("Could not resolve hostname") {
            let advice = match target.contains(':') && !target.starts_with("ssh://") {
                true => format!("for a port, write ssh://{target}"),
                false => "check the name, ~/.ssh/config and `canopy host list`".into(),
            };
            (format!("no such host is known; {advice}"), false)
        } else if let Some(line) = line_with("Connection refused") {
            (format!("{}; check the port, and that sshd runs there", words_of(line)), false)
        } else {
            let last = said.lines().rfind(|line| !line.trim().is_empty());
            let line = line_with("Bad configuration").or(line_with("ssh: ")).or(last);
            let silence = "the login did not get as far as Canopy".into();
            (format!("{}; see that `ssh {target}` works", line.map_or(silence, words_of)), false)
        };
        Self { needs_a_person, ..Self::new(server, &reason) }
    }
}

fn missing_canopy(server: &Server) -> String {
    match &server.canopy {
        Some(path) => format!("{path} is not a program there; mend `canopy` in hosts.toml"),
        None => format!(
            "Canopy was not found there; install it, or give its path with \
             `canopy host add NAME {} --canopy PATH`",
            server.target
        ),
    }
}

fn words_of(line: &str) -> String {
    printable(line.trim().trim_start_matches("ssh: ").trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_found_among_other_words() {
        let read = |target, said| {
            let failure = Unreachable::from_words(&Server::unsaved(target), said);
            (failure.to_string(), failure.needs_a_person)
        };
        let unknown = "ssh: Could not resolve hostname b:22: Name or service not known\r\n";
        let port = "cannot reach b:22: no such host is known; for a port, write ssh://b:22";
        assert_eq!(read("b:22", unknown), (port.into(), false));
        assert!(read("b", unknown).0.ends_with("`canopy host list`"));

        let jump = "ssh: connect to host j port 22: No route to host\r\nConnection closed by X\r\n";
        let route = "cannot reach b: connect to host j port 22: No route to host; see that";
        assert_eq!(read("b", jump), (format!("{route} `ssh b` works"), false));

        let profile = "bash: /x: Permission denied\n\x1b[2Jbye\n";
        let noise = "cannot reach b:  [2Jbye; see that `ssh b` works";
        assert_eq!(read("b", profile), (noise.into(), false));
        assert!(read("b", "error: unrecognized subcommand 'over-ssh'").0.contains("too old"));
    }
}
