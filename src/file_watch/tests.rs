use super::*;

/// A follower that is stepped by the test, so that no time has to pass.
struct Bench {
    folder: tempfile::TempDir,
    follower: Follower,
    signals: Receiver<Signal>,
}

impl Bench {
    fn new(before: &str, path: &str, recursive: bool) -> Self {
        Self::since(Timestamp::MAX, before, path, recursive)
    }

    fn since(since: Timestamp, before: &str, path: &str, recursive: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        shell(folder.path(), &format!("mkdir .marks; {before}"));
        let (path, ignored) = (folder.path().join(path), folder.path().join("in/state"));
        let (forward, signals) = mpsc::channel();
        let request = Request { path, recursive, debounce: Duration::ZERO, since, ignored };
        let mut follower = Follower::start(request, forward).unwrap();
        let marks = folder.path().join(".marks");
        follower.watcher.watch(&marks, RecursiveMode::NonRecursive).unwrap();
        Self { folder, follower, signals }
    }

    /// What a script comes to when all of it falls within one debounce.
    fn after(&mut self, script: &str) -> Vec<String> {
        let mark = crate::id::new();
        shell(self.folder.path(), &format!("{script}; : > .marks/{mark}"));
        loop {
            let signal = self.signals.recv_timeout(Duration::from_mins(1)).unwrap();
            let Signal::Heard(Ok(event), heard) = signal else { continue };
            if event.paths.iter().any(|path| path.ends_with(&mark)) {
                break;
            }
            self.follower.hear(&event, heard).unwrap();
        }
        let show = |change: Change| {
            let path = change.path.strip_prefix(self.folder.path()).unwrap().display();
            let kinds: Vec<_> = change.kinds.iter().map(|kind| kind.as_str()).collect();
            format!("{path} {}", kinds.join("+"))
        };
        let mut changes: Vec<_> = self.follower.ledger.settle().into_iter().map(show).collect();
        changes.sort();
        changes
    }
}

fn shell(folder: &Path, script: &str) {
    let mut shell = std::process::Command::new("sh");
    assert!(shell.args(["-ec", script]).current_dir(folder).status().unwrap().success());
}

const NOTHING: [&str; 0] = [];

#[test]
fn a_file_is_followed_from_before_its_folder_exists() {
    let mut bench = Bench::new("", "a/b/é f", false);
    assert_eq!(bench.after("mkdir -p a/b; echo > a/b/other"), NOTHING);
    let replace = "echo new > a/b/tmp; mv a/b/tmp 'a/b/é f'";
    assert_eq!(bench.after(replace), ["a/b/é f modify+create+move"]);
    assert_eq!(bench.after(replace), ["a/b/é f modify+move"]);
    assert_eq!(bench.after("cat 'a/b/é f' > /dev/null; chmod 600 'a/b/é f'"), NOTHING);
    assert_eq!(bench.after("rm -r a"), ["a/b/é f delete"]);
    assert_eq!(bench.after("mkdir -p a/b; echo > 'a/b/é f'"), ["a/b/é f create+modify"]);
    assert_eq!(bench.after("echo 1 >> 'a/b/é f'; echo 2 >> 'a/b/é f'"), ["a/b/é f modify"]);
}

#[test]
fn a_folder_tells_of_each_file_once() {
    let mut bench = Bench::new("mkdir -p in/sub; echo > in/old", "in", false);
    let arrivals = "echo > in/a; echo > in/b.tmp; mv in/b.tmp in/b; echo > in/c; rm in/c";
    assert_eq!(bench.after(arrivals), ["in/a create+modify", "in/b create+modify+move"]);
    assert_eq!(bench.after("echo > in/sub/deep"), NOTHING);
    assert_eq!(bench.after("mv in/a in/z"), ["in/z create+modify+move"]);
    assert_eq!(bench.after("mv in/z out; rm in/b"), ["in/b delete", "in/z move+delete"]);
    let save = "mv in/old in/old~; echo saved > in/old; rm in/old~";
    assert!(matches!(&bench.after(save)[..], [one] if one.starts_with("in/old modify")));
}

#[test]
fn a_folder_that_is_made_again_is_still_watched() {
    let mut bench = Bench::new("mkdir in", "in", false);
    assert_eq!(bench.after("rmdir in; mkdir in; echo > in/a"), ["in/a create+modify"]);
    assert_eq!(bench.after("echo > in/b"), ["in/b create+modify"]);
}

#[test]
fn recursion_reaches_new_folders_but_not_git_or_what_is_ignored() {
    let mut bench = Bench::new("mkdir -p in/.git in/state", "in", true);
    let script = "echo > in/.git/index; echo > in/state/db; mkdir -p in/x/y; echo > in/x/y/a";
    assert_eq!(bench.after(script), ["in/x/y/a create+modify"]);
    assert_eq!(bench.after("echo more >> in/x/y/a"), ["in/x/y/a modify"]);
    assert_eq!(bench.after("mv in/x away"), ["in/x/y/a move+delete"]);
}

#[test]
fn a_linked_folder_keeps_the_name_that_it_was_asked_by() {
    let mut bench = Bench::new("mkdir real; ln -s real link", "link", false);
    assert_eq!(bench.after("echo > real/a"), ["link/a create+modify"]);
}

#[test]
fn what_was_written_while_nothing_watched_is_told_first() {
    let mut bench = Bench::since(Timestamp::UNIX_EPOCH, "mkdir in; echo > in/a", "in", false);
    assert_eq!(bench.after("true"), ["in/a create+modify"]);
}

#[test]
fn a_file_is_not_told_of_until_it_is_quiet_and_each_write_puts_that_off() {
    let mut bench = Bench::new("mkdir in", "in", false);
    bench.follower.ledger = Ledger::new(bench.follower.scope.clone(), Duration::from_hours(1));
    assert_eq!(bench.follower.ledger.next_due(), None);
    assert_eq!(bench.after("echo 1 > in/a"), NOTHING);
    let first = bench.follower.ledger.next_due().unwrap();
    assert_eq!(bench.after("echo 2 >> in/a"), NOTHING);
    assert!(bench.follower.ledger.next_due().unwrap() > first);
}
