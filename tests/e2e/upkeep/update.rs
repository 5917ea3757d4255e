use std::env::consts::{ARCH, OS};
use std::os::unix::fs::MetadataExt;

use sha2::{Digest, Sha256};

use super::*;
use crate::support::{Site, Terminal, wait_until};

const LATEST: &str = "/releases/latest/download/VERSION";

fn world_with_site() -> (World, Site) {
    let (world, site) = (World::new(), Site::serve());
    world.write(CONFIG, &format!("update.url = '{}/releases/'", site.url));
    (world, site)
}

fn of_release(file: &str) -> String {
    format!("/releases/download/v{}/{file}", *NEWER)
}

fn archive_name() -> String {
    format!("canopy-{ARCH}-{OS}.tar.gz")
}

fn archive_of(binary: &str) -> Vec<u8> {
    let packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let (mut archive, mut header) = (tar::Builder::new(packer), tar::Header::new_gnu());
    header.set_size(binary.len() as u64);
    archive.append_data(&mut header, "bin/canopy", binary.as_bytes()).unwrap();
    archive.into_inner().unwrap().finish().unwrap()
}

/// Publishes `binary` under the checksum of `listed`.
fn publish(site: &Site, binary: &str, listed: &str) {
    let sum = hex::encode(Sha256::digest(archive_of(listed)));
    site.file(LATEST, format!("v{}\r\n", *NEWER));
    site.file(&of_release("SHA256SUMS"), format!("{sum}  {}\n", archive_name()));
    site.file(&of_release(&archive_name()), archive_of(binary));
}

#[test]
fn check_exits_by_what_it_finds() {
    let check = |world: &World, code, said: &str| {
        let outcome = world.canopy(&["update", "--check"]);
        assert_eq!(outcome.code, code, "{outcome:?}");
        assert_has(outcome.stdout + &outcome.stderr, &[said]);
    };
    let (world, site) = world_with_site();
    check(&world, 2, "there is nothing at");
    for (latest, code, said) in [
        (VERSION, 0, "is up to date"),
        ("0.0.1", 0, "is up to date"),
        (&format!("\u{feff}{}\r\n", *NEWER), 1, "is out"),
        ("<html>Log in</html>", 2, "holds no version"),
        ("../../9.0.0", 2, "holds no version"),
        (&"9".repeat(100_000), 2, "larger than 64 KiB"),
    ] {
        site.file(LATEST, latest);
        check(&world, code, said);
    }
    world.write(CONFIG, &format!("update.url = '{}'", site.url.replace("//", "//ann:secret@")));
    assert!(!world.canopy(&["update"]).stderr.contains("secret"));
    world.write(CONFIG, "update.url = 'ftp://localhost/releases'");
    check(&world, 2, "update.url in config.toml is not an https address");
    world.write(CONFIG, "");
    check(&world, 2, "update.url is not set");
    assert_eq!(world.status()["running"], false);
}

#[test]
#[cfg(target_os = "linux")]
fn a_release_replaces_the_binary_and_the_daemon_while_a_session_and_a_node_go_on() {
    let (world, site) = world_with_site();
    let agent = "touch ~/held; echo $$ >> ~/launches; until test -e ~/go; do sleep 0.02; done
        touch made; canopy report pass";
    world.add_script("agent", agent);
    let mine = "\n[[clis]]\nname = 'mine'\nbinary = 'agent'\nprompt_via_stdin = true";
    world.write(CONFIG, &(world.read(CONFIG) + mine));
    let newer = install(&world, "built/canopy", &NEWER_BINARY);
    let mut making =
        std::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/make-release"));
    making.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("GZIP", "-1");
    Outcome::of(making.arg(world.path("releases")).arg(newer)).ok();
    let archive = of_release(&archive_name());
    for file in [LATEST, &of_release("SHA256SUMS"), &archive] {
        site.file(file, std::fs::read(world.path(&file[1..])).unwrap());
    }
    let installed = install_this(&world, "my tools/canopy");
    std::os::unix::fs::symlink(&installed, world.path("link")).unwrap();
    run(&world, &installed, &["daemon", "start"]).ok();
    let pid = start_witness(&world);
    let project = crate::support::Project::new(&world, &[]);
    let mut running = world.command(&["run", "feat: it", "--name", "it", "--check", "true"]);
    running.current_dir(world.path("project")).stdout(Stdio::null()).stderr(Stdio::null());
    let mut running = running.spawn().unwrap();
    wait_until("the node runs", || !world.read("launches").is_empty());
    let node: u64 = world.read("launches").trim().parse().unwrap();

    let said = run(&world, &world.path("link"), &["update"]).ok();

    assert_has(said, &[&format!("from {VERSION} to {}", *NEWER), "restarted the daemon"]);
    assert!(std::fs::read(&installed).unwrap() == *NEWER_BINARY && world.path("link").is_symlink());
    assert_eq!(world.path("my tools").read_dir().unwrap().count(), 1);
    assert_eq!(world.status()["version"], NEWER.as_str());
    assert_eq!((ask_witness(&world, "after"), advisory(&world, "release")), (pid, None));
    assert!(crate::support::is_alive(node));
    world.write("go", "");
    world.canopy(&["graph", "wait", "it"]).ok();
    running.wait().unwrap();
    assert_eq!(project.subjects("main..canopy/it"), ["feat: it"]);
    // One implemented, and one reviewed.
    assert_eq!(world.read("launches").lines().count(), 2);
    assert_has(run(&world, &installed, &["update"]).ok(), &["is up to date"]);
}

#[test]
fn a_bad_release_leaves_the_binary_and_every_session() {
    let (world, site) = world_with_site();
    let installed = install_this(&world, "tools/canopy");
    run(&world, &installed, &["daemon", "start"]).ok();
    let (pid, inode) = (start_witness(&world), installed.metadata().unwrap().ino());
    let marking = format!(
        "#!/bin/sh\ntouch {}",
        world.path("was run").display().to_string().replace(' ', "\\ ")
    );
    let lying = "#!/bin/sh\necho canopy 0.0.1";
    for (binary, listed, cause) in [
        (marking.as_str(), "something else", "the checksum of"),
        ("#!/no/such/loader", "#!/no/such/loader", "does not run on this machine"),
        (lying, lying, "calls itself `canopy 0.0.1`"),
    ] {
        publish(&site, binary, listed);
        assert_has(run(&world, &installed, &["update"]).refused(), &["was not installed", cause]);
    }
    site.file(&of_release("SHA256SUMS"), "00  canopy-other-system");
    assert_has(run(&world, &installed, &["update"]).refused(), &["lists no canopy-"]);
    assert_eq!(installed.metadata().unwrap().ino(), inode);
    assert!(!world.path("was run").exists());

    let no_daemon = format!("#!/bin/sh\ntest $1 = --version && echo canopy {}", *NEWER);
    publish(&site, &no_daemon, &no_daemon);
    assert_has(run(&world, &installed, &["update"]).refused(), &["is back and running"]);
    assert_eq!(run(&world, &installed, &["--version"]).ok(), format!("canopy {VERSION}"));
    assert_eq!(world.path("tools").read_dir().unwrap().count(), 1);
    assert_eq!(ask_witness(&world, "after"), pid);
}

#[test]
fn what_cargo_installed_is_left_to_cargo_and_an_agent_updates_nothing() {
    let (mut world, site) = world_with_site();
    publish(&site, "new", "new");
    let installed = install_this(&world, "own root/bin/canopy");
    let listed = world.write(
        "own root/.crates.toml",
        "[v1]\n\"canopy-mux 0.1.0 (path+file:///x)\" = [\"canopy\"]",
    );
    let command = format!("cargo install canopy-mux --version {} --locked --root '", *NEWER);
    assert_has(run(&world, &installed, &["update"]).ok(), &[&command]);

    std::fs::remove_file(listed).unwrap();
    world.env.insert("CANOPY_CALLER".into(), "a token".into());
    assert_has(run(&world, &installed, &["update"]).refused(), &["an agent may not"]);
    assert_eq!(site.asked(&of_release("SHA256SUMS")), 0);
}

#[test]
fn the_daemon_looks_once_a_day_and_only_where_it_is_told() {
    let (world, site) = (World::new(), Site::serve());
    site.file("/latest/download/VERSION", VERSION);
    assert_has(world.canopy(&["config", "set", "update.url", "localhost"]).refused(), &["https"]);
    world.canopy(&["config", "set", "update.url", &site.url]).ok();
    wait_until("the first look", || world.path(".canopy/release.json").exists());
    assert_eq!(advisory(&world, "release"), None);

    site.file("/latest/download/VERSION", NEWER.as_str());
    pass_a_day(&world, "release.json");
    let notice = format!("Canopy {} is out, and this is {VERSION}; run `canopy update`", *NEWER);
    wait_until("the notice", || advisory(&world, "release").as_ref() == Some(&notice));
    world.canopy(&["daemon", "restart"]).ok();
    wait_until("the notice again", || advisory(&world, "release").as_ref() == Some(&notice));
    Terminal::open(world.command(&[]), 120, 24).wait_for(&format!("Canopy {} is out", *NEWER));
    assert_eq!(world.canopy(&["doctor"]).ok().matches(&notice).count(), 1);

    world.canopy(&["config", "reset", "update.url"]).ok();
    wait_until("the notice goes", || advisory(&world, "release").is_none());
    assert_eq!(site.asked("/latest/download/VERSION"), 2);
}
