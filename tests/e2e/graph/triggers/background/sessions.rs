use super::*;
use crate::status::{await_fields, await_status};

impl Rig {
    fn with_session() -> Self {
        let rig = Self::for_background("");
        rig.world.add_script("claude", crate::prompts::AGENT);
        rig.world.canopy(&["session", "new", "--cli", "claude", "--name", "it"]).ok();
        await_status(&rig.world, "it", "idle");
        rig
    }

    fn await_submitted(&self, prompts: &str) {
        wait_until(prompts, || self.world.read("submitted") == prompts);
    }
}

#[test]
fn a_new_firing_replaces_the_prompt_that_still_waits_even_across_a_restart() {
    let rig = Rig::with_session();
    rig.add("Look at {{EVENT_TYPE}}", &["--session", "it", RARELY[0], RARELY[1]]).ok();
    rig.world.write("busy", "");
    rig.world.canopy(&["session", "prompt", "it", "work"]).ok();
    assert_eq!(rig.agent("run", &[]).ok(), "The prompt is left for `it`.");
    rig.crash();
    rig.bring_slot();
    assert_has(&rig.await_runs("sent sent")[1]["summary"], &["in place of"]);
    assert_eq!(rig.world.item("it")["waiting_prompts"], 1);
    std::fs::remove_file(rig.world.path("busy")).unwrap();
    rig.await_submitted("work;Look at cron;");
    assert_eq!((rig.rows_of("timed_prompts"), rig.launches().as_str()), (0, ""));
}

#[test]
fn disabling_takes_back_the_prompt_that_waits() {
    let rig = Rig::with_session();
    rig.add("Look", &["--session", "it", RARELY[0], RARELY[1]]).ok();
    rig.world.write("busy", "");
    rig.world.canopy(&["session", "prompt", "it", "work"]).ok();
    rig.agent("run", &[]).ok();
    await_fields(&rig.world, "it", json!({"waiting_prompts": 1}));
    rig.agent("disable", &[]).ok();
    assert_eq!(
        (&rig.world.item("it")["waiting_prompts"], rig.rows_of("timed_prompts")),
        (&json!(0), 0)
    );
}

#[test]
fn what_the_session_writes_in_answer_does_not_fire_it_again() {
    let rig = Rig::with_session();
    rig.add("See it", &["--session", "it", "--path", "in", "--debounce", "0.5"]).ok();
    rig.world.write("busy", "");
    rig.project().write("in/a", "one");
    await_status(&rig.world, "it", "working");
    rig.project().write("in/answer", "The turn ends before this is quiet.");
    std::fs::remove_file(rig.world.path("busy")).unwrap();
    wait_until("its write's passing", || rig.shown()["last"]["passed_over"] == 1);
    rig.project().write("in/b", "two");
    rig.await_submitted("See it;See it;");
    rig.await_runs("sent sent");
}

#[test]
fn a_session_that_is_gone_is_a_failure_and_a_command_is_refused() {
    let rig = Rig::with_session();
    let flags = ["--session", "it", RARELY[0], RARELY[1]];
    for prompt in ["/clear", "!rm x", "{{FILE_PATH}} changed"] {
        assert_has(rig.add(prompt, &flags).refused(), &["start it with a word"]);
    }
    rig.add("Look", &flags).ok();
    rig.world.canopy(&["session", "kill", "it"]).ok();
    rig.bring_slot();
    assert_has(&rig.await_runs("failed")[0]["summary"], &["there is no session `it`"]);
    assert_eq!(rig.shown()["status"], "retrying");
}
