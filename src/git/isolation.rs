//! What git is kept from taking over from the user's configuration and environment.

use std::collections::BTreeMap;

use tokio::process::Command;

/// Who makes the commits that are Canopy's own rather than the user's.
pub(super) const OWN_NAME: &str = "Canopy";
pub(super) const OWN_EMAIL: &str = "canopy@localhost";

/// The first arguments of every git that Canopy runs. An older git ignores a key that it lacks.
pub const SETTINGS: [&str; 14] = [
    // Git syncs neither loose objects nor refs unless told to, and a power cut would empty them.
    "-c",
    "core.fsync=objects,reference",
    // A reset would enter submodules that a worktree has not fetched yet, and break them.
    "-c",
    "submodule.recurse=false",
    // Every edit of a file that git has checked out would go unseen.
    "-c",
    "core.ignoreStat=false",
    // Messages are written and read as UTF-8.
    "-c",
    "i18n.commitEncoding=UTF-8",
    "-c",
    "i18n.logOutputEncoding=UTF-8",
    // A repack that a commit leaves running would be killed with the commit's node.
    "-c",
    "maintenance.auto=false",
    // `debris` knows a worktree's record by the whole path in it.
    "-c",
    "worktree.useRelativePaths=false",
];

/// Left by a hook or an alias that Canopy was started from, these would aim git at its repository.
const OF_A_REPOSITORY: [&str; 12] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

const UNWANTED_VARIABLES: [&str; 8] = [
    // A passphrase prompt would appear on the terminal that the run came from.
    "GPG_TTY",
    // `git config` would read and write only that file.
    "GIT_CONFIG",
    // A commit's hooks get its date, which every commit of the run would then have.
    "GIT_AUTHOR_DATE",
    "GIT_COMMITTER_DATE",
    // `check-ignore` refuses each of these.
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// Has any git that runs under `env` find its repository by its folder.
pub fn forget_repository(env: &mut BTreeMap<String, String>) {
    env.retain(|name, _| !OF_A_REPOSITORY.contains(&name.as_str()));
}

/// The environment for anything that runs git with nobody watching.
pub fn unattended(mut env: BTreeMap<String, String>) -> BTreeMap<String, String> {
    forget_repository(&mut env);
    env.retain(|name, _| !UNWANTED_VARIABLES.contains(&name.as_str()));
    let quiet = [("GIT_TERMINAL_PROMPT", "0"), ("GIT_EDITOR", "true"), ("GIT_OPTIONAL_LOCKS", "0")];
    env.extend(quiet.map(|(name, value)| (name.to_owned(), value.to_owned())));
    env
}

pub(super) fn as_canopy(command: &mut Command) -> &mut Command {
    command.envs([("GIT_AUTHOR_NAME", OWN_NAME), ("GIT_COMMITTER_NAME", OWN_NAME)]);
    command.envs([("GIT_AUTHOR_EMAIL", OWN_EMAIL), ("GIT_COMMITTER_EMAIL", OWN_EMAIL)])
}
