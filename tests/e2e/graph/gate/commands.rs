//! The command line under an agent's token.

use super::*;

impl Agent<'_> {
    fn command(&self, line: &str) -> std::process::Command {
        let mut command = self.rig.world.command(&Vec::from_iter(line.split_whitespace()));
        command.env("CANOPY_CALLER", &self.token).current_dir(self.rig.world.path("project"));
        command
    }
}

#[test]
fn what_needs_no_daemon_is_refused() {
    let rig = Rig::gated();
    let agent = rig.session_agent("it", &[]);
    rig.world.add_script("ssh", "touch ~/dialled");
    let (pid, settings) = (rig.world.status()["pid"].take(), rig.world.read(".canopy/config.toml"));
    let refusal = |line: &str| Outcome::of(&mut agent.command(line)).refused();
    let lines = ",attach,daemon start,daemon start --foreground,daemon restart,daemon install-service,\
                 daemon uninstall-service,registry refresh,mcp install claude,mcp remove,host add box,\
                 host remove box,setup --yes,doctor --restore --yes,--host box graph list,\
                 node install lint.json --yes,node remove lint,keeper,serve,over-ssh";
    let each_is_refused =
        || lines.split(',').for_each(|line| assert_has(refusal(line), &["an agent may not"]));
    each_is_refused();
    for line in [
        "config set tui.mouse off",
        "config reset tui.mouse",
        "autonomy trusted",
        "inbox answer abcd allow",
        "clean",
        "daemon stop --force",
    ] {
        assert_has(refusal(line), &["is for the user to do"]);
    }
    assert_eq!(rig.world.status()["pid"], pid);

    rig.world.canopy(&["daemon", "stop", "--force"]).ok();
    each_is_refused();
    for line in ["config set tui.mouse off", "stdio", "inbox"] {
        assert_eq!(Outcome::of(&mut agent.command(line)).code, 3, "{line}");
    }
    assert_eq!(rig.world.status()["running"], false);
    assert_eq!(rig.world.read(".canopy/config.toml"), settings);
    assert!(!rig.world.path("dialled").exists() && !rig.world.path(".claude.json").exists());
}

#[test]
fn an_agents_variables_choose_nothing_that_canopy_runs() {
    let mut rig = Rig::gated();
    rig.world.env.insert("GIVEN".into(), "at launch".into());
    rig.import(GRAPH, &[check("a", r#"git --version && echo "$GIVEN $ADDED." > ~/seen"#)], &[]);
    let agent = rig.session_agent("it", &[]);
    let decoy = rig.world.add_script("../decoys/git", "touch ~/decoy");
    let path = format!("{}:{}", decoy.parent().unwrap().display(), rig.world.env["PATH"]);
    rig.crash();
    let mut run = agent.command("graph run tasks --idea It --sandbox");
    assert_has(Outcome::of(run.env("PATH", path).env("ADDED", "later")).stderr, &["inbox"]);
    rig.decide(&rig.asks()[0], "allow");
    wait_until("the check", || rig.world.read("seen") == "at launch .\n");
    assert!(!rig.world.path("decoy").exists());
}
