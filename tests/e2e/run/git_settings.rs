//! Runs under the settings and variables that change what git prints or does.

use super::*;

fn configure(project: &Project, settings: &[&str]) {
    for (key, value) in settings.iter().filter_map(|setting| setting.split_once('=')) {
        project.git(&["config", "--global", key, value]);
    }
}

fn add_submodule(project: &Project) {
    configure(project, &["protocol.file.allow=always"]);
    project.git(&["clone", ".", "../library"]);
    project.git(&["submodule", "add", "../library", "inner"]);
    project.commit(&[]);
}

#[test]
fn no_setting_changes_what_lanes_commit_and_land() {
    let world = world();
    // Each waits for the other to start, so one of them is rebased.
    let task = |own: &str, other: &str, file: &str| {
        let wait = format!("touch ~/{own}; until test -e ~/{other}; do sleep 0.02; done");
        format!("# #{own} é\n$ {wait}; echo {own} >> '{file}'")
    };
    let tasks = [task("1", "2", "README.md"), task("2", "1", "né w")];
    let project = Project::new(&world, &[("tasks/1.md", &tasks[0]), ("tasks/2.md", &tasks[1])]);
    let plain = world.read(".gitconfig");
    configure(
        &project,
        &[
            "color.ui=always",
            "diff.noprefix=true",
            "diff.external=false",
            "core.quotePath=false",
            "core.ignoreStat=true",
            "status.showUntrackedFiles=no",
            "status.branch=true",
            "log.showSignature=true",
            "rebase.autoSquash=true",
            "rebase.autoStash=true",
            "rebase.updateRefs=true",
            "commit.cleanup=strip",
            "i18n.commitEncoding=ISO-8859-1",
            "branch.main.mergeOptions=--squash",
            "maintenance.autoDetach=false",
            "maintenance.commit-graph.enabled=true",
            "maintenance.commit-graph.auto=-1",
        ],
    );

    assert_says(&project.canopy(&[RUN, &["--lanes", "2"]].concat()), 0, &["rebased on"]);
    assert_eq!(project.canopy(&["land"]).ok(), "Landed 2 commits from canopy/tasks on main.");

    world.write(".gitconfig", &plain);
    let mut subjects = project.subjects("main");
    subjects.sort();
    assert_eq!(subjects, ["#1 é", "#2 é", "By the user"]);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!(world.read("project/README.md") + &world.read("project/né w"), "A project\n1\n2\n");
    assert!(!world.path("project/.git/objects/info/commit-graphs").exists());
}

#[test]
fn a_run_that_a_git_hook_starts_leaves_the_checkout_alone() {
    let world = world();
    let task = ("tasks/1.md", "# one\n$ echo 1 > one; git add one");
    let project = Project::new(&world, &[(".gitignore", ".env\n"), task]);
    project.write(".env", "");
    let (before, git_dir) = (project.checkout(), world.path("project/.git"));
    let mut run = world.command(RUN);
    run.env("GIT_DIR", &git_dir).env("GIT_INDEX_FILE", git_dir.join("index"));
    run.env("GIT_LITERAL_PATHSPECS", "1").env("GIT_AUTHOR_DATE", "@1000000000 +0000");

    Outcome::of(run.current_dir(world.path("project"))).ok();

    assert_eq!(project.checkout(), before);
    assert_eq!(project.git(&["show", "canopy/tasks:one"]), "1");
    assert_ne!(project.git(&["log", "-1", "--format=%at", "canopy/tasks"]), "1000000000");
}

#[test]
fn a_landing_that_git_refuses_says_why_and_changes_nothing() {
    let world = world();
    let project = Project::new(&world, &[ONE]);
    project.canopy(RUN).ok();
    project.commit(&[("later", "")]);
    configure(&project, &["merge.ff=only"]);
    let before = project.checkout();

    assert_says(&project.canopy(&["land"]), 1, &["fast-forward", ". Nothing was merged; mend"]);

    assert_eq!(project.checkout(), before);
}

#[test]
fn edits_of_a_submodule_that_git_is_told_to_ignore_are_not_lost() {
    let world = world();
    let task = ("tasks/1.md", "# inner\n$ echo x >> inner/README.md; echo y > y");
    let project = Project::new(&world, &[task]);
    add_submodule(&project);
    world.canopy(&["config", "set", "graphs.max_iterations_per_node", "1"]).ok();
    configure(&project, &["diff.ignoreSubmodules=all"]);
    assert_says(&project.canopy(RUN), 4, &["inner has edits"]);

    project.git(&["config", "--file", ".gitmodules", "submodule.inner.ignore", "dirty"]);
    project.commit(&[]);
    let again = project.canopy(&[RUN, &["--name", "again"]].concat());
    assert_says(&again, 0, &["is kept for its uncommitted work"]);
}

#[test]
fn a_kept_worktree_catches_up_with_a_new_submodule_under_submodule_recurse() {
    let world = world();
    let project = Project::new(&world, &[ONE]);
    let run = ["run", "tasks", "--check", "cat inner/README.md"];
    assert_eq!(project.canopy(&run).code, 1);
    add_submodule(&project);
    configure(&project, &["submodule.recurse=true"]);

    project.canopy(&run).ok();

    // One that is behind, as after a landing that moved it, is no obstacle to the next.
    project.git(&["-C", "inner", "commit", "--allow-empty", "-m", "Elsewhere"]);
    assert_says(&project.canopy(&["land"]), 0, &["Landed 1 commit"]);
}

#[test]
fn a_sparse_sha256_repository_commits_and_saves_files_outside_its_folders() {
    let mut world = world();
    world.env.insert("GIT_DEFAULT_HASH".into(), "sha256".into());
    let asks = "# two\n$ mkdir b; echo 2 > b/two; canopy report blocked --summary Why";
    let tasks = [("tasks/1.md", "# one\n$ mkdir a; echo 1 > a/one"), ("tasks/2.md", asks)];
    let project = Project::new(&world, &[tasks[0], tasks[1], ("far/away", "kept")]);
    project.git(&["sparse-checkout", "init", "--cone"]);
    project.git(&["sparse-checkout", "set", "tasks"]);

    assert_says(&project.canopy(RUN), 4, &["is blocked: Why.\nAnswer with `canopy graph retry"]);
    project.canopy(&["sandbox", "discard", "tasks", "--discard-unique-commits"]).ok();

    let saved = project.git(&["for-each-ref", "--format=%(objectname)", "refs/canopy/discarded"]);
    assert_eq!(saved.len(), 64);
    let files =
        ["a/one", "b/two", "far/away"].map(|it| project.git(&["show", &format!("{saved}:{it}")]));
    assert_eq!(files, ["1", "2", "kept"]);
}
