use super::*;

const PROMPT: &str = "[{{EVENT_TYPE}}]\n{{FILE_PATH}}\nend";

impl Rig {
    fn with_watcher(script: &str, flags: &[&str]) -> Self {
        let rig = Self::for_background(script);
        rig.project().write("in/old", "");
        let watch = ["--cli", "script", "--path", "in", "--debounce", "0.1"];
        // The watch takes in what was written just before it.
        let file = std::fs::File::open(rig.world.path("project/in/old")).unwrap();
        let written = file.metadata().unwrap().modified().unwrap();
        wait_until("an older file", || written.elapsed().unwrap().as_millis() > 100);
        assert_has(rig.add(PROMPT, &[&watch, flags].concat()).ok(), &["watches", "project/in."]);
        rig
    }

    /// The event, and the names of the files.
    fn told(&self, run: u32) -> String {
        let prompt = self.prompt_of_run(run);
        let lines = prompt.lines().take_while(|line| *line != "end");
        let mut words = Vec::from_iter(lines.filter_map(|line| line.rsplit('/').next()));
        words[1..].sort();
        words.join(" ")
    }
}

#[test]
fn its_own_writes_do_not_fire_it_again() {
    let rig = Rig::with_watcher("echo $N >> in/a; echo $N > in/made-$N; rm -f in/old", &[]);
    rig.project().write("in/a", "one");
    wait_until("its writes' passing", || rig.shown()["last"]["passed_over"] == 3);
    rig.project().write("in/b c; $(d)", "two");
    rig.await_runs("passed passed");
    wait_until("its writes' passing", || rig.shown()["last"]["passed_over"] == 2);
    rig.while_down(|| ());
    assert_eq!([rig.told(1), rig.told(2)], ["[create] a", "[create] b c; $(d)"]);
    assert_eq!((rig.launches().as_str(), rig.rows_of("firings")), ("agent agent", 0));
}

#[test]
fn what_a_stopped_run_wrote_does_not_fire_it_either() {
    let rig = Rig::with_watcher("trap 'echo late > in/late; exit' TERM; hold", &[]);
    rig.project().write("in/a", "one");
    rig.held();
    rig.agent("stop", &[]).ok();
    wait_until("its write's passing", || rig.shown()["last"]["passed_over"] == 1);
    rig.await_runs("stopped");
}

#[test]
fn changes_that_are_queued_make_one_further_run_between_them() {
    let rig = Rig::with_watcher("hold", &["--queue-changes"]);
    rig.project().write("in/a", "one");
    rig.held();
    ["in/b", "in/c", "in/old"].iter().for_each(|file| rig.project().write(file, "more"));
    wait_until("three firings", || rig.rows_of("firings") == 3);
    rig.release();
    assert_eq!(rig.await_runs("passed passed")[1]["files"], 3);
    assert_eq!(rig.told(2), "[create, modify] b c old");
}

#[test]
fn only_the_chosen_events_fire_it() {
    let rig = Rig::with_watcher("", &["--events", "delete"]);
    rig.project().write("in/a", "one");
    // Once the new file is known of, the watch is surely there.
    let mark = || {
        rig.database()
            .query_row("SELECT mark FROM armed_triggers", [], |row| row.get::<_, String>(0))
            .unwrap()
    };
    let first = mark();
    wait_until("the watch", || {
        rig.project().write(&format!("in/{}", rand::random::<u32>()), "");
        mark() != first
    });
    std::fs::remove_file(rig.world.path("project/in/old")).unwrap();
    rig.await_runs("passed");
    assert_eq!(rig.told(1), "[delete] old");
}

#[test]
fn a_file_that_failed_keeps_its_retry_while_another_is_done() {
    let rig = Rig::with_watcher("test $N != 1", &[]);
    rig.project().write("in/a", "one");
    rig.await_runs("failed");
    let ended = std::time::Instant::now();
    wait_until("a later time for files", || ended.elapsed().as_millis() > 100);
    rig.project().write("in/b", "two");
    rig.await_runs("failed passed");
    rig.let_time_pass();
    assert_eq!(rig.await_runs("failed passed passed")[2]["retry"], 1);
    assert_eq!([rig.told(2), rig.told(3)], ["[create] b", "[create] a"]);
}

#[test]
fn an_editor_s_scratch_files_fire_nothing() {
    let rig = Rig::with_watcher("", &[]);
    for name in [".a.md.swp", "a.md~", "#a.md#", ".#a.md", "b.pdf.crdownload", "a.md"] {
        rig.project().write(&format!("in/{name}"), "x");
    }
    rig.await_runs("passed");
    assert_eq!(rig.told(1), "[create] a.md");
}

#[test]
fn one_that_queues_its_own_writes_is_held_back_after_a_few_rounds() {
    let rig = Rig::with_watcher("echo $N >> in/old", &["--queue-changes"]);
    rig.project().write("in/a", "one");
    wait_until("its holding back", || rig.shown()["status"] == "held_back");
    rig.await_runs("passed passed passed");
}

#[test]
fn a_run_by_hand_does_the_work_of_the_retry_that_waits() {
    let rig = Rig::with_watcher("test $N != 1", &[]);
    rig.project().write("in/a", "one");
    rig.await_runs("failed");
    rig.agent("run", &["--wait"]).ok();
    assert_eq!((rig.told(2).as_str(), rig.rows_of("firings")), ("[create, manual] a", 0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_watch_that_cannot_start_shows_until_it_is_mended() {
    let rig = Rig::for_background("");
    // The system watches no folder whose path is this long.
    let deep = format!("project/in/{}", format!("{}/", "d".repeat(250)).repeat(17));
    Outcome::of(rig.world.program("mkdir").args(["-p", &deep])).ok();
    rig.add(PROMPT, &["--cli", "script", "--path", "in", "--recursive"]).ok();
    wait_until("the fault", || rig.shown()["status"] == "not_watching");
    assert_has(rig.agent("show", &[]).ok(), &["Problem: ", "project/in is not being watched"]);

    rig.while_down(|| std::fs::remove_dir_all(rig.world.path("project/in")).unwrap());

    wait_until("the watch", || rig.shown()["status"] == "idle");
}
