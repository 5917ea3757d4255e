//! The systemd user unit.

use std::path::{Path, PathBuf};

use super::{Definition, MARK, SECONDS_TO_STOP, Step};

const UNIT: &str = "canopy.service";

pub fn file(home: &Path) -> PathBuf {
    let moved =
        std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    moved.unwrap_or_else(|| home.join(".config")).join("systemd/user").join(UNIT)
}

pub fn enabling_link(file: &Path) -> PathBuf {
    file.with_file_name("default.target.wants").join(UNIT)
}

/// What `systemctl enable` does, which needs a bus that `su` and `sudo` do not have.
pub fn enable(file: &Path) -> std::io::Result<()> {
    let link = enabling_link(file);
    link.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    crate::home::replace_link(&link, file)
}

/// The manager may lack the shell's `XDG_CONFIG_HOME`. Given a path, it links the file to where it
/// does look, and then reloads.
pub fn enable_by_path(file: &Path) -> Step {
    ["systemctl", "--user", "enable", &file.display().to_string()].map(Into::into).into()
}

pub fn control(verb: &str) -> Step {
    ["systemctl", "--user", verb, UNIT].map(Into::into).into()
}

pub fn reload() -> Step {
    ["systemctl", "--user", "daemon-reload"].map(Into::into).into()
}

pub fn unit(definition: &Definition) -> String {
    let (program, start) = (command(&definition.program), definition.start_args().join(" "));
    let variables = definition.variables().map(|(name, value)| variable(name, value));
    let variables = variables.collect::<Vec<_>>().join("\n");
    format!(
        "\
# {MARK}, which writes it anew each time.
# Put changes of your own in `systemctl --user edit {UNIT}`.

[Unit]
Description=Canopy
StartLimitIntervalSec=60
StartLimitBurst=5

[Service]
Type=exec
{variables}
ExecStart={program} {start}
# Sessions and nodes go on through a reload, but not through a restart.
ExecReload={program} daemon restart
# `canopy daemon stop` is no failure, so it stays stopped.
Restart=on-failure
RestartSec=2
# TERM goes to the keeper alone, which has everything put away before it ends the rest.
KillMode=mixed
TimeoutStopSec={SECONDS_TO_STOP}
# A node that exhausts memory dies alone.
OOMPolicy=continue

[Install]
WantedBy=default.target
"
    )
}

/// systemd refuses a program whose path has a quote or a backslash, and reads `$` in it two ways.
fn command(program: &str) -> String {
    match program.contains(['"', '\'', '\\', '$']) {
        true => format!(r#"/bin/sh -c 'exec "$$0" "$$@"' {}"#, word(program)),
        false => word(program),
    }
}

/// An argument of a command, in which variables would be expanded.
pub fn word(text: &str) -> String {
    quoted(&text.replace('$', "$$"))
}

pub fn variable(name: &str, value: &str) -> String {
    format!("Environment={}", quoted(&format!("{name}={value}")))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%"))
}
