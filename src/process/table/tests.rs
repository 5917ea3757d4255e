use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rustix::process::{Pid, getpid};

use super::*;

#[test]
fn both_readers_tell_the_same_of_a_process_until_it_ends() {
    let place = tempfile::tempdir().unwrap();
    let place = place.path().canonicalize().unwrap();
    let variable = format!("PLACE={}", place.display());
    let mut child = Command::new("cat");
    child.arg("-u").current_dir(&place).env("PLACE", &place);
    let mut child = child.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    // Its echo shows that the program has been loaded.
    std::io::Write::write_all(child.stdin.as_mut().unwrap(), b"\n").unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let pid = Pid::from_child(&child);

    assert!(children(getpid()).contains(&pid));
    assert_eq!([folder(pid), portable::folder(pid)], [Some(place.clone()), Some(place)]);
    assert_eq!([command_line(pid), portable::command_line(pid)], [["cat", "-u"]; 2]);
    assert!(has_variable(pid, &variable) && portable::has_variable(pid, &variable));
    assert!(!has_variable(pid, "PLACE=") && !portable::has_variable(pid, "PLACE="));
    assert_eq!([all_with_variable(&variable), portable::all_with_variable(&variable)], [[pid]; 2]);
    assert!(all_named("cat").contains(&pid) && portable::all_named("cat").contains(&pid));
    for usage in [usage(pid), portable::usage(pid)].map(Option::unwrap) {
        assert!(usage.resident_bytes > 0 && usage.processes == 1, "{usage:?}");
    }

    drop(child.stdin.take());
    child.wait().unwrap();
    assert_eq!([folder(pid), portable::folder(pid)], [None, None]);
}
