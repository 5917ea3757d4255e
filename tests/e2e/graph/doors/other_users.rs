use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use super::*;

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn mode_of(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o7777
}

/// A daemon that has been at work under umask 000, in a home that was open to all.
/// The home's path is too long for a socket.
fn in_loose_home() -> (Rig, PathBuf, Vec<PathBuf>) {
    let mut world = World::new();
    let home = world.path("long-".repeat(20));
    world.env.insert("CANOPY_HOME".into(), home.display().to_string());
    world.add_script("harness", HARNESS);
    world.add_script("stay", STAY);
    world.add_script("gemini", "stay agent");
    set_mode(&world.write(home.join("config.toml"), CONFIG), 0o600);
    let known = format!("ca11ab1e{}", "0".repeat(56));
    set_mode(&world.write(home.join("daemon.token"), &known), 0o666);
    set_mode(&home, 0o777);
    Project::new(&world, &[]);
    let start = ["-c", r#"umask 000; exec "$0" daemon start"#, env!("CARGO_BIN_EXE_canopy")];
    Outcome::of(world.program("sh").args(start)).ok();
    assert_ne!(world.read(home.join("daemon.token")), known);

    let rig = Rig { world };
    rig.backlog(&["one"], ["echo work > made; pass", "umask > ~/umask; echo checked", "pass"]).ok();
    rig.project().canopy(&["session", "new", "--cli", "gemini", "--worktree"]).ok();
    rig.staying("agent");
    rig.world.session("shell", "echo mask $(umask); cat");
    rig.world.await_text("shell", "mask 0000");
    std::os::unix::fs::symlink(&home, rig.world.path(".canopy")).unwrap();
    rig.must("upload_begin", json!({"name": "picture.png", "size": 0}));
    rig.world.canopy(&["daemon", "restart"]).ok();
    wait_until("the daily backup", || home.join("backups").exists());

    let digest = <sha2::Sha256 as sha2::Digest>::digest(home.as_os_str().as_encoded_bytes());
    let start =
        format!("/tmp/canopy-{}/{}", rustix::process::getuid().as_raw(), hex::encode(&digest[..8]));
    let sockets = ["daemon", "keeper"].map(|name| format!("{start}-{name}.sock").into());
    (rig, home, sockets.into())
}

#[test]
fn the_home_and_all_directly_in_it_are_private_and_no_umask_is_handed_down() {
    let (rig, home, sockets) = in_loose_home();
    let entries = fs::read_dir(&home).unwrap().map(|entry| entry.unwrap().path());
    let mut private: Vec<_> = entries.filter(|path| !path.is_symlink()).collect();
    for name in [
        "canopy.db",
        "canopy.db-wal",
        "kept",
        "screens",
        "uploads",
        "logs",
        "runs",
        "sessions",
        "worktrees",
    ] {
        assert!(private.contains(&home.join(name)), "{name} in {private:#?}");
    }
    private.extend([
        home.join("logs/daemon.log"),
        sockets[0].parent().unwrap().into(),
        home.clone(),
    ]);
    private.extend(sockets);
    private.retain(|path| mode_of(path) & 0o077 != 0);
    assert_eq!(private, Vec::<PathBuf>::new());

    assert_eq!(rig.world.read("umask"), "0000\n");
    let checked_out =
        all_under(&home.join("worktrees")).into_iter().find(|it| it.ends_with("README.md"));
    assert_eq!(mode_of(&checked_out.unwrap()), 0o666);
}

#[test]
fn a_shared_folder_is_refused_as_the_home_and_left_as_it_is() {
    let world = World::new();
    let home = world.path(".canopy");
    fs::create_dir(&home).unwrap();
    set_mode(&home, 0o1777);
    assert_has(world.canopy(&["daemon", "start"]).refused(), &["shared; set CANOPY_HOME"]);
    assert_eq!((mode_of(&home), all_under(&home).len()), (0o1777, 0));
}

#[test]
#[ignore = "needs root"]
fn another_user_reaches_neither_socket_nor_files() {
    const STRANGER: u32 = 61_987;
    const REACHED: &str = r#"for path; do
        if test -r "$path" || test -w "$path" || test -x "$path"; then echo "$path"; fi
    done"#;
    let (rig, home, sockets) = in_loose_home();
    let world = &rig.world;
    // Only Canopy's own modes are left to keep the stranger out.
    for folder in ["..", ""] {
        set_mode(&world.path(folder), 0o755);
    }
    let open = world.write("open", "");
    set_mode(&open, 0o644);
    let mut stranger = world.program("/bin/sh");
    stranger.uid(STRANGER).gid(STRANGER).args(["-c", REACHED, "sh"]).args([&open, &home]);
    let reached = Outcome::of(stranger.args(all_under(&home)).args(&sockets)).ok();
    assert_eq!(reached, open.display().to_string());

    // Even with a token, the way to the socket is shut.
    let script = "import socket, sys; print(socket.socket(socket.AF_UNIX).connect_ex(sys.argv[1]))";
    for socket in sockets {
        let mut connect = world.program("/usr/bin/python3");
        assert_eq!(Outcome::of(connect.args(["-c", script]).arg(socket)).ok(), "0");
        let refusal = Outcome::of(connect.uid(STRANGER).gid(STRANGER)).ok();
        assert_eq!(refusal, libc::EACCES.to_string());
    }

    let theirs = world.path("theirs");
    fs::create_dir(&theirs).unwrap();
    std::os::unix::fs::chown(&theirs, Some(STRANGER), None).unwrap();
    let start = Outcome::of(world.command(&["daemon", "start"]).env("CANOPY_HOME", &theirs));
    assert_has(start.refused(), &["is another user's"]);
}
