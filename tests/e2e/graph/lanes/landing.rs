//! Rebasing a finished spec, and what comes of it.

use super::*;

#[test]
fn what_passes_alone_and_fails_together_goes_back_and_never_reaches_the_branch() {
    let check = "! test -e a.txt -a -e b.txt || { echo both; exit 1; }";
    let implement = r#"
        if grep -q failed_after_rebase "$P"; then git status --porcelain > ~/seen; mv b.txt c.txt
        else own; meet 2; test $S = a || after a.txt; fi; pass"#;
    let rig = Rig::in_lanes(&["a", "b"], [implement, check, "pass"], 2);
    assert_has(
        rig.ends(0),
        &["b › check: fail in", "b: back to `implement`, since `check` fails on"],
    );
    assert_has(rig.world.read("prompt-b.implement"), &["both"]);
    assert_eq!(rig.world.read("seen").trim(), "A  b.txt");
    assert_eq!((rig.landed(), rig.on_branch("c.txt")), ("a b".into(), "b".into()));
    assert_eq!(rig.project().git(&["log", "canopy/tasks", "--oneline", "--", "b.txt"]).trim(), "");
}

#[test]
fn a_conflict_that_is_left_with_its_markers_never_lands() {
    let implement = r#"
        grep -q '"conflict"' "$P" || { echo $S > shared; own; meet 2; test $S = a || after a.txt; }; pass"#;
    let rig = Rig::in_lanes(&["a", "b"], [implement, "true", "pass"], 2);
    assert_has(rig.ends(1), &["could not land in 3 tries", "conflicts with the branch in shared"]);
    assert_eq!((rig.landed(), rig.on_branch("shared")), ("a".into(), "a".into()));
}

#[test]
fn a_rebase_that_a_reboot_cuts_off_between_two_files_is_made_again() {
    let implement = r#"own; meet 2; test $S = a || {
        after a.txt; echo z > z.txt
        git config filter.cut.smudge 'test -e ~/cut || { touch half ~/cut; sleep 600; }; cat'
        echo 'z.txt filter=cut' > "$(git rev-parse --git-common-dir)/info/attributes"; }; pass"#;
    let rig = Rig::in_lanes(&["a", "b"], [implement, "true", "pass"], 2);
    wait_until("the cut", || rig.world.path("cut").exists());
    rig.reboot();
    rig.ends(0);
    let files = rig.project().git(&["diff", "--name-only", "HEAD", "canopy/tasks"]);
    assert_eq!((rig.landed(), files.trim()), ("a b".into(), "a.txt\nb.txt\nz.txt"));
}

#[test]
fn a_crash_or_a_pause_during_the_recheck_still_lands_once_and_checked() {
    let check = r#"test -e a.txt -a -e b.txt || exit 0
        git status --porcelain >> ~/rechecks; echo $$ > ~/pid; touch ~/held; until test -e ~/go; do sleep 0.02; done"#;
    let implement = "own; meet 2; test $S = a || after a.txt; pass";
    let rig = Rig::in_lanes(&["a", "b"], [implement, check, "pass"], 2);
    rig.held();
    rig.crash();
    rig.await_stages("idle landing");
    rig.graph("pause", &["--interrupt"]).ok();
    rig.ends(4);
    assert_eq!(rig.landed(), "a");
    rig.release();
    rig.graph("continue", &[]).ok();
    rig.ends(0);
    // Each time the check found the work as it had before the commit.
    assert_eq!((rig.landed(), rig.world.read("rechecks")), ("a b".into(), "A  b.txt\n".repeat(2)));
}

#[test]
fn a_single_lane_lands_on_what_a_person_added_to_the_branch() {
    let rig = Rig::in_lanes(&["a"], ["own; hold; pass", "true", "pass"], 1);
    rig.held();
    rig.project().commit(&[("theirs", "x")]);
    rig.project().git(&["branch", "--force", "canopy/tasks", "HEAD"]);
    rig.release();
    assert_has(rig.ends(0), &["a: rebased on"]);
    assert_eq!((rig.landed(), rig.on_branch("theirs")), ("a".into(), "x".into()));
}

#[test]
fn any_graph_runs_in_lanes_in_a_sandbox_and_what_it_leaves_uncommitted_lands() {
    let rig = Rig::new();
    let write = r#"echo x > "$CANOPY_SPEC_NAME"; touch ~/met-$CANOPY_LANE
        until test -e ~/met-1 -a -e ~/met-2; do sleep 0.02; done"#;
    let test = r#"echo "$CANOPY_SPEC_NAME" >> ~/tested"#;
    rig.import(GRAPH, &[check("write", write), check("test", test)], &["write pass test"]);
    ["a", "b"].iter().for_each(|name| rig.bind_spec(name));
    rig.graph("run", &["--lanes", "2"]).ok();
    rig.ends(0);
    rig.project().canopy(&["land", GRAPH]).ok();
    assert_eq!(rig.project().git(&["ls-files", "a", "b"]).trim(), "a\nb");
    assert_eq!(rig.world.read("tested").lines().count(), 4);
}

#[test]
fn what_a_commit_hook_changes_is_checked_before_it_lands() {
    let implement = r#"meet 2; grep -q failed_after_rebase "$P" && mv a.txt fine || own; pass"#;
    let rig = Rig::in_lanes(&["a"], [implement, "! grep -s BAD a.txt", "pass"], 1);
    let hook = "test -e a.txt || exit 0; echo BAD > a.txt; git add a.txt";
    let hook = rig.world.add_script("pre-commit", hook);
    std::fs::copy(hook, rig.world.path("project/.git/hooks/pre-commit")).unwrap();
    rig.world.write("met-hook", "");
    assert_has(rig.ends(0), &["back to `implement`, since `check` fails"]);
    assert_eq!(rig.project().git(&["log", "canopy/tasks", "--oneline", "--", "a.txt"]), "");
}

#[test]
fn an_agents_own_commits_land_as_one_and_its_side_of_a_binary_conflict_is_kept() {
    let rig = Rig::new();
    let script = r#"S=$CANOPY_SPEC_NAME; save() { git add -A; git commit -qm "$S: $1"; }
        own=$(git for-each-ref --format='%(refname)' refs/canopy/saved)
        if test -n "$own"; then git show "$own:image" > image; save resolve; pass; exit; fi
        touch BAD; save try; rm BAD; printf "\0$S" > image; save mend
        touch ~/met-$S; until test -e ~/met-a -a -e ~/met-b; do sleep 0.02; done
        test $S = a || until git log --branches --format=%s | grep -q '^a: '; do sleep 0.05; done
        pass"#;
    let nodes =
        [with(agent("write", script), "commit_rights", true), check("test", "test ! -e BAD")];
    rig.import(GRAPH, &nodes, &["write pass test"]);
    ["a", "b"].iter().for_each(|name| rig.bind_spec(name));
    rig.graph("run", &["--lanes", "2"]).ok();
    rig.ends(0);
    rig.project().canopy(&["land", GRAPH]).ok();
    let messages = rig.project().git(&["log", "--reverse", "--format=%B", "HEAD~2.."]);
    assert_eq!(messages, "a: try\n\na: mend\n\nb: resolve");
    assert_eq!(rig.world.read("project/image"), "\0b");
}
