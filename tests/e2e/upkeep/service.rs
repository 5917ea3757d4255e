//! No service manager is on a world's PATH, so these reach none of this machine's.

use super::*;
use crate::support::{is_alive, send_signal, wait_until};

const UNIT: &str = ".config/systemd/user/canopy.service";
const ENABLED: &str = ".config/systemd/user/default.target.wants/canopy.service";
const PLIST: &str = "Library/LaunchAgents/canopy.plist";
const INSTALL: &[&str] = &["daemon", "install-service", "--manager=systemd"];
const UNINSTALL: &[&str] = &["daemon", "uninstall-service", "--manager=systemd"];
const AWKWARD: [&str; 2] = ["my 100%h tools é", r#"it's "$HOME" & <a\b>;"#];

/// A line of the unit as a command, with only the unit's variables. Its paths must be plain.
fn command_of(world: &World, key: &str) -> std::process::Command {
    let unit = world.read(UNIT);
    let values = |key| unit.lines().filter_map(move |line| shlex::split(line.strip_prefix(key)?));
    let words = values(key).next().unwrap();
    let mut command = world.program(&words[0]);
    command.args(&words[1..]).env_clear().env("HOME", world.path("")).stderr(Stdio::null());
    for variable in values("Environment=").flatten() {
        let (name, value) = variable.split_once('=').unwrap();
        command.env(name, value);
    }
    command
}

#[test]
fn under_the_service_a_reload_an_upgrade_and_a_crash_keep_the_keeper_and_its_sessions() {
    let world = World::new();
    let installed = install_this(&world, "tools/canopy");
    let outcome = run(&world, &installed, INSTALL);
    assert_has(
        &outcome.stderr,
        &["there is no `systemctl`", "systemctl --user start canopy.service"],
    );
    outcome.ok();
    let mut service = command_of(&world, "ExecStart=").spawn().unwrap();
    wait_until("the daemon runs", || world.status()["running"] == true);
    let pid = start_witness(&world);

    Outcome::of(&mut command_of(&world, "ExecReload=")).ok();
    install_this(&world, "tools/canopy");
    Outcome::of(&mut command_of(&world, "ExecReload=")).ok();
    let daemon = world.status()["pid"].as_u64().unwrap();
    send_signal(daemon, rustix::process::Signal::KILL);
    wait_until("the daemon's end", || !is_alive(daemon));
    assert_has(run(&world, &installed, UNINSTALL).stderr, &["The daemon goes on"]);

    assert_eq!(world.status()["keeper_pid"], service.id());
    assert_eq!(ask_witness(&world, "after"), pid);
    // With any other code, the manager would start it again.
    world.canopy(&["daemon", "stop", "--force"]).ok();
    assert_eq!(service.wait().unwrap().code(), Some(0));
}

#[test]
fn the_manager_is_never_told_to_end_a_running_daemon() {
    let mut world = World::new();
    world.env.insert("API_KEY".into(), "a secret".into());
    let starting = format!("case $* in *' start '* | bootstrap*) '{BINARY}' daemon start;; esac");
    for manager in ["systemctl", "launchctl"] {
        world.add_script(manager, &format!("echo ${{1#--user}} ${{2%%/*}} >> ~/told; {starting}"));
    }
    let told = |verb, manager| {
        world.write("told", "");
        let said = world.canopy(&["daemon", verb, "--manager", manager]).ok();
        (said, world.read("told").trim().replace(" gui", "").replace('\n', " "))
    };
    for (manager, file, at_first, while_running) in [
        ("systemd", UNIT, "enable start", ["enable", "disable daemon-reload"]),
        ("launchd", PLIST, "bootout enable bootstrap", ["enable", ""]),
    ] {
        let (said, first) = told("install-service", manager);
        assert_has(said, &["enabled and running"]);
        assert_eq!(first, at_first);
        assert_eq!(world.path(ENABLED).exists(), manager == "systemd");
        assert!(
            world.read(file).contains("--foreground") && !world.read(file).contains("a secret")
        );
        let later = ["install-service", "uninstall-service"].map(|verb| told(verb, manager).1);
        assert_eq!(later, while_running);
        assert!(!world.path(file).exists() && !world.path(ENABLED).is_symlink());
        assert_eq!(told("uninstall-service", manager).0, "no service is installed");
        world.canopy(&["daemon", "stop"]).ok();
    }
}

#[test]
fn a_file_of_the_users_or_of_another_home_is_left_alone() {
    let mut world = World::new();
    let printed = world.canopy(&[INSTALL, &["--print"]].concat()).ok();
    assert!(!world.path(".config").exists());
    world.canopy(INSTALL).ok();
    assert_eq!(world.read(UNIT).trim(), printed);
    world.env.insert("CANOPY_HOME".into(), world.path("other").display().to_string());
    for (unit, refusal) in
        [(printed.as_str(), "serves another"), ("[Service]", "not written by Canopy")]
    {
        world.write(UNIT, unit);
        for command in [INSTALL, UNINSTALL] {
            assert_has(world.canopy(command).refused(), &[refusal]);
        }
        assert_eq!(world.read(UNIT), unit);
    }
    world.env.insert("CANOPY_HOME".into(), world.path("a\nExecStart=x").display().to_string());
    assert_has(world.canopy(INSTALL).refused(), &["a service cannot name"]);
}

/// A world whose binary and home are both in a folder of this name.
fn world_in(folder: &str) -> (World, PathBuf) {
    let mut world = World::new();
    let installed = install_this(&world, &format!("{folder}/canopy"));
    world.env.insert("CANOPY_HOME".into(), world.path(folder).join("state").display().to_string());
    (world, installed)
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs systemd-analyze"]
fn systemd_reads_the_unit_as_it_was_meant() {
    for folder in AWKWARD {
        let (world, installed) = world_in(folder);
        run(&world, &installed, &[INSTALL, &["--port=7001"]].concat()).ok();
        let verify = |log_level| {
            let mut verify = world.program(which::which("systemd-analyze").unwrap());
            verify.env("XDG_RUNTIME_DIR", &world.env["TMPDIR"]).env("SYSTEMD_LOG_LEVEL", log_level);
            Outcome::of(verify.args(["--user", "verify", "--man=no"]).arg(world.path(UNIT)))
        };
        // It only warns of a line that it cannot read.
        let verified = verify("info");
        assert_eq!((verified.code, verified.stderr.as_str()), (0, ""));

        let dump = verify("debug").stdout;
        let home = format!("Environment: CANOPY_HOME={}\n", world.env["CANOPY_HOME"]);
        assert_has(&dump, &[&home, "KillMode: mixed", "OOMPolicy: continue"]);
        // Variables are replaced only as it starts the command, and `$$` is then one `$`.
        let line = dump.split("Command Line: ").nth(1).unwrap().lines().next().unwrap();
        let words = shlex::split(line).unwrap().into_iter().map(|word| word.replace("$$", "$"));
        let words: Vec<_> = words.collect();
        let (program, args) = words.split_at(words.len() - 4);
        assert_eq!(args, ["daemon", "start", "--foreground", "--port=7001"]);
        let version = Outcome::of(world.program(&program[0]).args(&program[1..]).arg("--version"));
        assert_eq!(version.ok(), format!("canopy {VERSION}"));

        world.write(UNIT, &world.read(UNIT).replace("KillMode", "KillMood"));
        assert_has(verify("info").stderr, &["KillMood"]);
    }
}

/// With no bus, `systemctl` does by itself what it would ask of the manager.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs systemctl"]
fn systemd_finds_the_unit_though_only_the_shell_has_moved_its_folder() {
    let mut world = World::new();
    world.env.insert("XDG_CONFIG_HOME".into(), world.path("moved").display().to_string());
    let real = which::which("systemctl").unwrap();
    let offline =
        format!("unset XDG_CONFIG_HOME; SYSTEMD_OFFLINE=1 exec {} \"$@\"", real.display());
    world.add_script("systemctl", &offline);
    world.canopy(&["daemon", "start"]).ok();
    let is_enabled = || {
        let asking = ["--user", "is-enabled", "canopy.service"];
        Outcome::of(world.program("systemctl").args(asking)).code == 0
    };
    world.canopy(INSTALL).ok();
    assert!(is_enabled());
    world.canopy(UNINSTALL).ok();
    assert!(!is_enabled() && !world.path(UNIT).is_symlink());
}

#[test]
#[ignore = "needs Python"]
fn the_property_list_parses_to_what_was_meant() {
    for folder in AWKWARD {
        let (world, installed) = world_in(folder);
        run(&world, &installed, &["daemon", "install-service", "--manager=launchd"]).ok();
        let parse =
            "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
        let parsed = Outcome::of(
            std::process::Command::new("python3").args(["-c", parse]).arg(world.path(PLIST)),
        );
        let meant = json!({
            "Label": "canopy",
            "ProgramArguments": [installed, "daemon", "start", "--foreground"],
            "EnvironmentVariables": {"CANOPY_HOME": world.env["CANOPY_HOME"], "PATH": world.env["PATH"]},
            "RunAtLoad": true,
            "KeepAlive": {"SuccessfulExit": false},
            "ExitTimeOut": 20,
            "ProcessType": "Interactive",
        });
        assert_eq!(parsed.json(), meant);
    }
}
