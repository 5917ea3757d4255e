use super::*;
use crate::support::ScriptedModel;

#[test]
#[ignore = "needs the real agent CLIs"]
fn each_real_cli_answers_a_new_file_once() {
    let mut world = World::new();
    let steps = json!([{"shell": "echo sorted > in/a.txt.out"}, {"say": "Sorted one file."}]);
    let _model = ScriptedModel::start(&mut world, json!([{"when": "Sort /", "steps": steps}]));
    let exports = world.env.iter().map(|(key, value)| format!("export {key}='{value}'\n"));
    world.write(".profile", &String::from_iter(exports));
    Project::new(&world, &[]);
    world.canopy(&["daemon", "start"]).ok();
    let rig = Rig { world };
    for cli in ["claude", "codex", "opencode", "gemini"] {
        rig.project().write(&format!("{cli}/keep"), "");
        rig.add("Sort {{FILE_PATH}}", &["--cli", cli, "--dir", cli, "--path", "in"]).ok();
        rig.project().write(&format!("{cli}/in/a.txt"), "b a");
        assert_eq!(rig.await_runs("passed")[0]["summary"], "Sorted one file.", "{cli}");
        let transcript = rig.agent("logs", &["--transcript"]).ok();
        assert_has(&transcript, &["▸", "echo sorted"]);
        assert_eq!(
            rig.world.read(format!("project/{cli}/in/a.txt.out")),
            "sorted\n",
            "{transcript}"
        );
        wait_until("its write's passing", || rig.shown()["last"]["passed_over"] == 1);
        rig.agent("remove", &["--yes"]).ok();
    }
}
