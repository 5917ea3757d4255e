//! The daily backup, the one before a migration, and databases that must be left alone.

use std::os::unix::fs::PermissionsExt;

use super::*;

fn version(database: &Path) -> u32 {
    let db = Connection::open(database).unwrap();
    db.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

#[test]
fn daemons_that_run_briefly_make_one_backup_a_day_between_them() {
    let rig = Rig::new();
    let daily = rig.world.path(DAILY);
    let live_briefly = |graph| {
        rig.import(graph, &[check("a", "true")], &[]);
        rig.stop();
        rig.start();
    };
    live_briefly("first");
    assert_eq!(count(&daily, "graphs"), 1);
    assert_eq!(fs::metadata(&daily).unwrap().permissions().mode() & 0o777, 0o600);
    live_briefly("second");
    rig.stop();
    assert_eq!(count(&daily, "graphs"), 1);

    age(&daily, 1);
    rig.start();
    rig.stop();
    assert_eq!(count(&daily, "graphs"), 2);
    assert_eq!(rig.files_in("backups"), [daily]);
}

#[test]
fn a_running_daemon_backs_up_when_the_day_is_over_and_distrusts_a_date_to_come() {
    let rig = Rig::new();
    let daily = rig.world.path(DAILY);
    rig.stop();
    for date in [days_ago(1) + Duration::from_secs(2), days_ago(0) + Duration::from_hours(9000)] {
        File::open(&daily).unwrap().set_modified(date).unwrap();
        rig.start();
        let age = || fs::metadata(&daily).unwrap().modified().unwrap().elapsed();
        wait_until("a fresh backup", || age().is_ok_and(|age| age < Duration::from_hours(1)));
        rig.stop();
    }
}

#[test]
fn damage_that_only_the_daily_check_finds_is_told_and_spares_the_backup() {
    let rig = Rig::new();
    rig.import(GRAPH, &[check("a", "true")], &[]);
    rig.bind_spec("one");
    rig.stop();
    // Every page is well formed, but an index no longer matches its table.
    rig.sql(
        "PRAGMA writable_schema = ON; UPDATE sqlite_schema
         SET sql = 'CREATE INDEX specs_by_name ON specs (workdir)' WHERE name = 'specs_by_name'",
    );
    age(&rig.world.path(DAILY), 2);
    let good = fs::read(rig.world.path(DAILY)).unwrap();
    for _ in ["found by the check", "known at the next start"] {
        rig.start();
        let said = rig.await_advisory("database");
        assert_has(said, &["damaged (it fails its integrity check)", "canopy doctor --restore"]);
        rig.stop();
        assert!(fs::read(rig.world.path(DAILY)).unwrap() == good);
    }
}

#[test]
fn a_backup_that_cannot_be_made_is_told() {
    let rig = Rig::new();
    rig.world.write(".canopy/backups", "a file in the folder's place");
    rig.world.canopy(&["daemon", "restart"]).ok();
    assert_has(rig.await_advisory("backup"), &["The daily backup failed", "exists"]);
    assert_eq!(rig.advisory("database"), "");
}

#[test]
fn a_migration_is_preceded_by_a_backup_and_does_not_run_without_one() {
    let rig = Rig::new();
    rig.import(GRAPH, &[check("a", "true")], &[]);
    rig.stop();
    let (database, newest) = (rig.world.path(DATABASE), version(&rig.world.path(DATABASE)));
    // What the last migration made.
    rig.sql(&format!(
        "DROP TABLE rag_folders; DROP TABLE rag_notes; PRAGMA user_version = {}",
        newest - 1
    ));
    let before = rig.world.path(".canopy/backups/before-upgrade.db");
    fs::create_dir(&before).unwrap();
    assert_has(rig.world.canopy(&["daemon", "start"]).refused(), &["not made without a backup"]);
    assert_eq!(version(&database), newest - 1);

    fs::remove_dir(&before).unwrap();
    rig.start();
    assert_eq!((version(&before), count(&before, "graphs")), (newest - 1, 1));
    assert_eq!(version(&database), newest);
}

#[test]
fn a_database_from_a_newer_canopy_is_refused_untouched() {
    let rig = Rig::new();
    rig.import(GRAPH, &[check("a", "true")], &[]);
    rig.stop();
    // Its last words are still in the log, as after a crash.
    let newer = Connection::open(rig.world.path(DATABASE)).unwrap();
    newer
        .set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
        .unwrap();
    newer.execute_batch("CREATE TABLE novelty (x); PRAGMA user_version = 9999").unwrap();
    drop(newer);
    age(&rig.world.path(DAILY), 2);
    let files = [DATABASE, ".canopy/canopy.db-wal", DAILY];
    let bytes = || files.map(|file| fs::read(rig.world.path(file)).unwrap());
    let before = bytes();
    for command in [["daemon", "start"], ["graph", "list"], ["session", "new"]] {
        assert_has(rig.world.canopy(&command).refused(), &["a newer Canopy", "canopy update"]);
        assert!(bytes() == before, "{command:?} changed it");
    }

    assert_has(rig.world.canopy(&["doctor", "--restore", "--yes"]).ok(), &["(2 days ago)"]);
    assert_has(rig.world.canopy(&["graph", "list"]).ok(), &[GRAPH]);
}
