//! A disk that fills, and damage that is met while graphs run.

use rustix::process::{Pid, Resource, Rlimit, prlimit};

use super::*;

const TMPFS_MIB: usize = 24;
const IN_NAMESPACE: &str = "CANOPY_TEST_OWN_MOUNTS";

impl Rig {
    /// With a shell open, and the first of two tasks waiting for `release`.
    fn begin_work(&self) {
        self.world.session("shell", "exec sh");
        self.world.write("hold-a", "");
        self.run_on_tasks(&["a", "b"], Value::Null);
        self.held();
    }

    fn limit_files_to(&self, bytes: Option<u64>) {
        let daemon = Pid::from_raw(self.world.status()["pid"].as_i64().unwrap() as i32);
        prlimit(daemon, Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();
    }

    /// After room has come back.
    fn finishes_with_each_task_once(&self) {
        wait_until("the advisory's end", || self.advisory("database").is_empty());
        assert!(self.world.path(".canopy/canopy.db.reserve").exists());
        let stopped = self.graph("wait", &[]);
        assert_eq!(stopped.code, 4, "{stopped:#?}");
        assert_has(stopped.stdout, &["disk", "full"]);
        self.graph("continue", &[]).ok();
        self.graph("wait", &[]).ok();
        assert_eq!(self.on_the_branch(), "a b");
        assert_eq!(
            count(
                &self.world.path(DATABASE),
                "pragma_integrity_check WHERE integrity_check = 'ok'"
            ),
            1
        );
    }
}

#[test]
fn a_database_that_cannot_grow_pauses_graphs_and_spares_terminals() {
    let rig = Rig::new();
    rig.begin_work();
    let daemon = rig.world.status()["pid"].take();
    rig.limit_files_to(Some(0));
    rig.release();
    assert_has(rig.await_advisory("database"), &["The disk is full", "canopy clean"]);
    rig.shell_answers("shell", 1);
    assert_has(rig.world.canopy(&["queue", "create", "more"]).refused(), &["is full"]);
    assert_eq!(rig.world.status()["pid"], daemon);

    rig.limit_files_to(None);
    rig.finishes_with_each_task_once();
}

#[test]
fn damage_met_while_running_stops_graphs_and_cleaning_and_spares_terminals() {
    let rig = Rig::new();
    rig.begin_work();
    rig.back_up();
    rig.spoil("node_runs");
    // A write from outside makes the daemon drop the pages that it has in memory.
    rig.sql("CREATE TABLE nudge (x)");
    rig.release();
    assert_has(rig.await_advisory("database"), &["is damaged", "canopy doctor --restore"]);
    rig.shell_answers("shell", 1);
    rig.world.session("another", "exec sh");
    rig.shell_answers("another", 2);

    let output = rig.files_in("runs").into_iter().find(|it| it.is_dir()).unwrap();
    age(&output, 400);
    for _ in ["under the daemon that met it", "under the next"] {
        assert_has(rig.world.canopy(&["clean"]).refused(), &["is damaged"]);
        rig.world.canopy(&["daemon", "restart"]).ok();
        assert!(output.exists());
    }
    rig.world.canopy(&["doctor", "--restore", "--yes"]).ok();
    rig.shell_answers("shell", 3);
    rig.shell_answers("another", 4);
    rig.graph("continue", &[]).ok();
    rig.graph("wait", &[]).ok();
    assert_eq!(rig.on_the_branch(), "a b");
}

#[test]
fn a_database_that_is_deleted_in_use_is_rescued_whole() {
    for suffixes in [&[""][..], &["", "-wal", "-shm"]] {
        let rig = Rig::new();
        rig.begin_work();
        for suffix in suffixes {
            fs::remove_file(rig.world.path(format!("{DATABASE}{suffix}"))).unwrap();
        }
        let refusal = rig.world.canopy(&["queue", "create", "more"]).refused();
        assert_has(refusal, &["its file is missing", "canopy doctor --restore"]);
        rig.shell_answers("shell", 1);
        rig.world.canopy(&["doctor", "--restore", "--yes"]).ok();
        rig.release();
        rig.graph("continue", &[]).ok();
        rig.graph("wait", &[]).ok();
        assert_eq!(rig.on_the_branch(), "a b");
    }
}

/// A world whose Canopy has a small file system to itself.
struct SmallDisk(Rig);

impl SmallDisk {
    /// Runs the test again among mounts of its own, which end with it. There, it gives the disk.
    fn enter() -> Option<Self> {
        if std::env::var_os(IN_NAMESPACE).is_none() {
            let mut again = std::process::Command::new("unshare");
            again.args(["--map-root-user", "--mount"]).arg(std::env::current_exe().unwrap());
            again.args(["--ignored", "--exact", std::thread::current().name().unwrap()]);
            let outcome = again.env(IN_NAMESPACE, "1").output().unwrap();
            let said = [outcome.stdout, outcome.stderr].concat();
            let said = String::from_utf8_lossy(&said);
            assert!(said.contains("1 passed"), "{said}");
            return None;
        }
        let rig = Rig::new();
        rig.stop();
        let mut mount = std::process::Command::new("mount");
        mount.args(["-t", "tmpfs", "-o", &format!("size={TMPFS_MIB}m,mode=700"), "none"]);
        Outcome::of(mount.arg(rig.world.path(".canopy"))).ok();
        rig.world.write(".canopy/config.toml", CONFIG);
        rig.start();
        Some(Self(rig))
    }

    fn fill(&self, name: &str) -> PathBuf {
        let path = self.0.world.write(format!(".canopy/{name}"), "");
        let failure = fs::write(&path, vec![1; (TMPFS_MIB + 1) << 20]).unwrap_err();
        assert_eq!(failure.kind(), std::io::ErrorKind::StorageFull);
        path
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.0.stop();
            let mut unmount = std::process::Command::new("umount");
            Outcome::of(unmount.arg("--lazy").arg(self.0.world.path(".canopy"))).ok();
        }
    }
}

#[test]
#[ignore = "mounts a tmpfs"]
fn a_disk_that_fills_pauses_graphs_until_clean_has_made_room() {
    let Some(disk) = &SmallDisk::enter() else { return };
    let rig = &disk.0;
    rig.begin_work();
    let upload = disk.fill("uploads/1/film");
    age(upload.parent().unwrap(), 8);
    rig.release();
    assert_has(rig.await_advisory("database"), &["The disk is full"]);
    // The reserve has made room for this.
    assert_has(rig.graph("wait", &[]).stdout, &["disk", "full"]);
    assert_eq!(rig.state()["status"], "paused");
    rig.shell_answers("shell", 1);

    assert_has(rig.world.canopy(&["clean"]).ok(), &["Removed 1 upload"]);
    rig.finishes_with_each_task_once();
}

#[test]
#[ignore = "mounts a tmpfs"]
fn a_daemon_starts_on_a_full_disk_and_the_last_good_backup_stays() {
    let Some(disk) = &SmallDisk::enter() else { return };
    let rig = &disk.0;
    rig.import(GRAPH, &[check("a", "true")], &[]);
    rig.stop();
    age(&rig.world.path(DAILY), 2);
    let good = fs::read(rig.world.path(DAILY)).unwrap();
    // This removes the log and its index, for which there will be no room.
    rig.sql("PRAGMA wal_checkpoint(TRUNCATE)");
    let filler = disk.fill("filler");
    rig.start();
    assert_has(rig.await_advisory("database"), &["The disk is full"]);
    rig.world.session("shell", "exec sh");
    rig.shell_answers("shell", 1);
    assert_has(rig.world.canopy(&["doctor", "--restore", "--yes"]).refused(), &["disk is full"]);
    assert!(fs::read(rig.world.path(DAILY)).unwrap() == good);

    fs::remove_file(filler).unwrap();
    wait_until("the advisories' end", || {
        (rig.advisory("database") + &rig.advisory("backup")).is_empty()
    });
    let age =
        || fs::metadata(rig.world.path(DAILY)).unwrap().modified().unwrap().elapsed().unwrap();
    wait_until("the backup that was owed", || age() < Duration::from_hours(1));
    rig.launch("Something");
    rig.stops(0, "a:pass");
}
