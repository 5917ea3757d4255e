//! `canopy run`, `land` and `demo`, with a shell script as the agent.

mod git_settings;

use serde_json::json;

use crate::support::{Outcome, Project, World, wait_until};

/// Runs each line of its task that starts with `$ `, and passes every review.
const AGENT: &str = r#"
prompt=$(cat)
echo launched >> "$HOME/launches"
case $prompt in
*"Review the work"*) ;;
*) printf '%s\n' "$prompt" | sed -n 's/^\$ //p' | sh -e || exec canopy report fail --summary "cannot" ;;
esac
canopy report pass --summary done"#;

const ONE: (&str, &str) = ("tasks/1.md", "# feat: one\n$ echo 1 > one");
const TWO: (&str, &str) = ("tasks/2.md", "# two\n$ echo 2 > two");
const RUN: &[&str] = &["run", "tasks", "--check", "true"];

fn world() -> World {
    let world = World::new();
    world.add_script("my-agent", AGENT);
    let config = "[[clis]]\nname = 'mine'\nbinary = 'my-agent'\nprompt_via_stdin = true\n";
    world.write(".canopy/config.toml", config);
    world
}

#[track_caller]
fn assert_says(outcome: &Outcome, code: i32, sentences: &[&str]) {
    assert_eq!(outcome.code, code, "{outcome:#?}");
    let said = format!("{}{}", outcome.stdout, outcome.stderr);
    for sentence in sentences {
        assert!(said.contains(sentence), "{sentence:?} in:\n{said}");
    }
}

#[test]
fn with_no_flags_it_picks_prepares_and_says_so() {
    let world = world();
    world
        .add_script("npm", r#"case $1 in ci) touch installed ;; test) cat installed .env ;; esac"#);
    let project = Project::new(
        &world,
        &[
            ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
            ("package-lock.json", "{}"),
            (".gitignore", ".env*\ninstalled\n"),
            ("tasks/10.md", "# ten\n$ test ! -e .env.production && cp .env ten"),
            TWO,
        ],
    );
    project.write(".env", "KEY=1");
    project.write(".env.production", "KEY=2");
    project.write("README.md", "edited");
    let before = project.checkout();

    let outcome = project.canopy(&["run", "tasks/"]);

    let picked = ["Agent: mine", "Check: `npm test` (from package.json", "Set-up: `npm ci`"];
    assert_says(&outcome, 0, &picked);
    assert_says(&outcome, 0, &["Copied .env ", "left out: README.md", "canopy land tasks"]);
    assert_eq!(project.subjects("main..canopy/tasks"), ["two", "ten"]);
    assert_eq!(project.git(&["diff", "--name-only", "main", "canopy/tasks"]), "ten\ntwo");
    assert_eq!(project.git(&["show", "canopy/tasks:ten"]), "KEY=1");
    assert_eq!(project.checkout(), before);
}

#[test]
fn the_project_file_and_submodules_prepare_the_worktree() {
    let world = world();
    let settings = "\u{feff}agent = 'mine'\r\nsetup = 'cp local/key built'\r\ncopy = ['local/key']\r\n\
                    check = 'cat built library/README.md && echo {{braces}}'\r\n";
    let files = [(".canopy/project.toml", settings), (".gitignore", "local/\nbuilt\n"), ONE];
    let project = Project::new(&world, &files);
    project.git(&["config", "--global", "protocol.file.allow", "always"]);
    project.git(&["clone", ".", "../library"]);
    project.git(&["submodule", "add", world.path("library").to_str().unwrap()]);
    project.commit(&[("local/key", "secret")]);

    let outcome = project.canopy(&["run", "tasks", "--name", "Night run"]);

    assert_says(&outcome, 0, &["Agent: mine (from .canopy/project.toml)"]);
    assert_eq!(project.git(&["diff", "--name-only", "main", "canopy/night-run"]), "one");
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_red_base_stops_the_run_before_any_agent_starts() {
    let world = world();
    let project = Project::new(&world, &[ONE]);
    let run = ["run", "tasks", "--check", "cat one"];

    assert_says(&project.canopy(&run), 1, &["--allow-red-base", "No such file"]);
    assert_eq!(world.read("launches"), "");

    project.canopy(&[&run[..], &["--allow-red-base"]].concat()).ok();
    assert_eq!(project.subjects("main..canopy/tasks"), ["feat: one"]);
}

#[test]
fn a_run_that_made_nothing_starts_again_from_the_new_head() {
    let world = world();
    let project = Project::new(&world, &[ONE]);
    let run = ["run", "tasks", "--check", "cat mended"];
    assert_eq!(project.canopy(&run).code, 1);
    project.commit(&[("mended", "")]);

    project.canopy(&run).ok();

    assert_eq!(project.git(&["rev-parse", "canopy/tasks~"]), project.git(&["rev-parse", "main"]));
}

#[test]
fn run_again_takes_only_new_and_unfinished_tasks() {
    let world = world();
    let failing = [("tasks/2.md", "# two\n$ false"), ("tasks/3.md", "# dropped\n$ false")];
    let project = Project::new(&world, &[ONE, failing[0], failing[1]]);
    assert_eq!(project.canopy(RUN).code, 1);
    project.write(TWO.0, TWO.1);
    project.git(&["rm", "tasks/3.md"]);
    project.write("tasks/4.md", "# four\n$ cat one two > four");

    assert_says(&project.canopy(RUN), 0, &["1 spec done earlier"]);

    assert_eq!(project.subjects("main..canopy/tasks"), ["feat: one", "two", "four"]);
    let launches = world.read("launches");
    assert_says(&project.canopy(RUN), 0, &["nothing new"]);
    assert_eq!(world.read("launches"), launches);
    assert_eq!(project.canopy(&["graph", "list", "--json"]).json().as_array().unwrap().len(), 1);
}

#[test]
fn run_again_keeps_the_check_if_no_other_is_found() {
    let world = world();
    let project = Project::new(&world, &[ONE]);
    project.canopy(RUN).ok();
    project.write(TWO.0, TWO.1);
    assert_says(&project.canopy(&["run", "tasks"]), 0, &["Check: `true` (as in the last run"]);
}

#[test]
fn a_second_run_of_a_live_backlog_is_refused() {
    let world = world();
    let waits = "# waits\n$ touch one; until test -e ~/go; do sleep 0.05; done";
    let project = Project::new(&world, &[("tasks/1.md", waits)]);
    std::thread::scope(|scope| {
        let first = scope.spawn(|| project.canopy(RUN));
        wait_until("the agent's launch", || !world.read("launches").is_empty());
        let (again, other_name) =
            (project.canopy(RUN), ["--name", "b", "--branch", "canopy/tasks"]);
        let same_branch = project.canopy(&[RUN, &other_name].concat());
        world.write("go", "");
        assert!(again.refused().contains("is running"));
        assert!(same_branch.refused().contains("is running"));
        first.join().unwrap().ok();
    });
    assert_eq!(project.subjects("main..canopy/tasks"), ["waits"]);
}

#[test]
fn a_blocked_task_goes_on_with_its_work_when_run_again() {
    let world = world();
    let asks =
        "# asks\n$ echo 1 >> one\n$ test -e ~/go || canopy report blocked --summary 'need a key'";
    let project = Project::new(&world, &[("tasks/1.md", asks)]);
    assert_says(&project.canopy(RUN), 4, &["need a key"]);
    world.write("go", "");
    project.commit(&[TWO]);

    assert_says(&project.canopy(RUN), 0, &["`asks` goes on where it stopped", "lacks 1 commit"]);

    assert_eq!(project.subjects("main..canopy/tasks"), ["asks", "two"]);
    assert_eq!(project.git(&["show", "canopy/tasks:one"]), "1\n1");
}

#[test]
fn bad_input_gets_one_sentence_and_makes_nothing() {
    let world = world();
    world.write("tasks/1.md", "# one");
    assert!(world.canopy(RUN).refused().contains("is not in a git repository"));
    Outcome::of(world.program("git").args(["init", "--initial-branch=main", "project"])).ok();
    assert!(Project(&world).canopy(RUN).refused().contains("has no commits yet"));

    let project = Project::new(&world, &[ONE, ("empty/notes.txt", ""), ("blank/a.md", "\n")]);
    let refused = |args: &[&str], expected: &str| {
        let message = project.canopy(args).refused();
        assert!(message.contains(expected), "{args:?}: {message}");
        assert_eq!(project.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
        assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
        assert_eq!(project.canopy(&["graph", "list", "--json"]).json(), json!([]));
    };
    for (flags, expected) in [
        (["--agent", "cladue"], "kiro, antigravity, mine, or add it"),
        (["--reviewer", "codex"], "Codex is not installed"),
        (["--agent", "mine/big"], "has no `model_flag`"),
        (["--branch", "main"], "is checked out"),
        (["--branch", "a..b"], "cannot name a branch"),
        (["--branch", "main/under"], "leaves git no room"),
        (["--check-timeout", "0"], "cannot have 0 minutes"),
        (["--name", " "], "needs a name"),
    ] {
        refused(&[RUN, &flags].concat(), expected);
    }
    refused(&["run", "empty"], "holds no tasks");
    refused(&["run", "tasks", "blank"], "blank/a.md is empty");
    refused(&["run", "taks"], "there is no file or folder `taks`");
    refused(&["run", "tasks"], "name one with --check");
    project.commit(&[("Cargo.toml", "")]);
    refused(&["run", "tasks"], "cargo is not on PATH");
    project.write("unignored", "");
    for (settings, expected) in [
        ("\nchek = 'x'", "project.toml, line 2: unknown field `chek`"),
        ("copy = ['../.gitconfig']", "is not a file inside the project"),
        ("copy = ['unignored']", "would be committed"),
    ] {
        project.write(".canopy/project.toml", settings);
        refused(RUN, expected);
    }
    project.write(".canopy/project.toml", "");
    world.write(".gitconfig", "[user]\nuseConfigOnly = true\n");
    refused(RUN, "git does not know who you are");
    std::fs::remove_file(world.add_script("my-agent", "")).unwrap();
    refused(RUN, "no agent CLI is installed");
}

#[test]
fn land_merges_wholly_or_not_at_all() {
    let world = world();
    let project = Project::new(&world, &[]);
    world.canopy(&["daemon", "start"]).ok();
    assert!(project.canopy(&["land"]).refused().contains("has no run"));
    [ONE, TWO].iter().for_each(|(path, content)| project.write(path, content));
    project.canopy(RUN).ok();
    let refused = |expected: &str| {
        let before = project.checkout();
        let message = project.canopy(&["land", "tasks"]).refused();
        assert!(message.contains(expected), "{message}");
        assert_eq!(project.checkout(), before);
    };

    project.write("README.md", "edited");
    refused("uncommitted changes in README.md");
    project.git(&["commit", "--all", "-m", "Edit"]);
    project.write("two", "the user's own");
    project.write("one", "and another");
    refused("would be overwritten by merge: one, two; Please move");
    std::fs::remove_file(world.path("project/one")).unwrap();
    project.git(&["add", "two"]);
    project.git(&["commit", "-m", "Clash"]);
    refused("conflicts with main in two");
    project.git(&["reset", "--hard", "HEAD~"]);

    assert_eq!(project.canopy(&["land"]).ok(), "Landed 2 commits from canopy/tasks on main.");
    assert_eq!(
        (world.read("project/one"), world.read("project/two")),
        ("1\n".into(), "2\n".into())
    );
    assert!(project.canopy(&["land", "tasks"]).ok().contains("nothing to land"));
    let report = project.canopy(&["graph", "report", "tasks"]).ok();
    assert!(report.contains("\nAll of its commits are landed.\n"), "{report}");
}

#[test]
fn a_copied_secret_is_never_committed() {
    let world = world();
    let task = "# unignore\n$ echo dist > .gitignore && echo more >> .env && git add -A && git commit -qm mine";
    let project = Project::new(&world, &[(".gitignore", ".env\n"), ("tasks/1.md", task)]);
    project.write(".env", "SECRET=1\n");
    project.canopy(RUN).ok();
    assert_eq!(project.git(&["diff", "--name-only", "main", "canopy/tasks"]), ".gitignore");
}

#[test]
fn work_inside_a_submodule_is_neither_passed_over_nor_lost() {
    let world = world();
    let project =
        Project::new(&world, &[("tasks/1.md", "# inner\n$ echo x >> inner/README.md; echo y > y")]);
    project.git(&["config", "--global", "protocol.file.allow", "always"]);
    project.git(&["clone", ".", "../library"]);
    project.git(&["submodule", "add", "../library", "inner"]);
    project.commit(&[]);
    world.canopy(&["config", "set", "graphs.max_iterations_per_node", "1"]).ok();

    assert_says(&project.canopy(RUN), 4, &["inner has edits, which no commit here can hold"]);
    assert!(project.subjects("main..canopy/tasks").is_empty());

    let task =
        ("other/1.md", "# bump\n$ cd inner && echo x > x && git add x && git commit -qm inner");
    project.commit(&[task]);
    assert_says(&project.canopy(&["run", "other", "--check", "true"]), 0, &["is kept"]);
}

#[test]
fn a_check_that_cannot_be_found_or_a_branch_with_no_room_makes_nothing() {
    let world = world();
    let project = Project::new(&world, &[ONE]);
    let refusal = project.canopy(&["run", "tasks", "--check", "no-such-tool test"]).refused();
    assert!(refusal.starts_with("the check starts with `no-such-tool`"), "{refusal}");
    project.git(&["branch", "canopy"]);
    assert!(project.canopy(RUN).refused().contains("leaves git no room for canopy/tasks"));
    project.git(&["branch", "--move", "canopy", "canopy/tasks/old"]);
    assert!(project.canopy(RUN).refused().contains("`canopy/tasks/old` leaves git no room"));
    assert_eq!(world.canopy(&["graph", "list", "--json"]).json(), json!([]));
}

#[test]
fn a_name_that_two_repositories_use_means_the_current_ones() {
    let world = world();
    let project = Project::new(&world, &[ONE]);
    project.git(&["clone", ".", "../twin"]);
    Outcome::of(world.command(RUN).current_dir(world.path("twin"))).ok();
    project.commit(&[TWO]);
    project.canopy(RUN).ok();
    let info = project.canopy(&["graph", "info", "tasks", "--json"]).json();
    assert_eq!(info["state"]["specs"].as_array().unwrap().len(), 2);
    assert!(world.canopy(&["graph", "info", "tasks"]).refused().contains("fits several graphs"));
}

#[test]
fn a_failed_task_holds_back_only_those_that_come_after_it() {
    let world = world();
    let project = Project::new(
        &world,
        &[
            ("tasks/1.md", "---\nafter: 2.md\n---\n# top\n$ cp base top"),
            ("tasks/2.md", "# base\n$ exit 1"),
            ("tasks/3.md", "---\ngroup: g\n---\n# left\n$ touch left"),
            ("tasks/4.md", "# free\n$ touch free"),
            ("tasks/5.md", "---\ngroup: g\nafter: left\n---\n# right\n$ cp left right"),
        ],
    );
    assert_eq!(project.canopy(RUN).code, 1);
    assert_eq!(project.subjects("main..canopy/tasks"), ["left", "right", "free"]);

    let alone = project.canopy(&["run", "tasks/1.md", "--name", "tasks", "--check", "true"]);
    assert_says(&alone, 1, &["tasks/1.md comes after `base`, which is unfinished"]);
    project.write("tasks/2.md", "# base\n$ touch base");
    project.canopy(RUN).ok();
    assert_eq!(project.subjects("main..canopy/tasks"), ["left", "right", "free", "base", "top"]);
}

#[test]
fn in_place_commits_to_the_checkout_and_takes_in_nothing_of_the_users() {
    let world = world();
    let project = Project::new(&world, &[(".canopy/project.toml", "setup = 'false'")]);
    project.write(ONE.0, ONE.1);
    project.write(TWO.0, "# two\n$ touch half; exit 1");
    project.write("README.md", "edited");
    let in_place = [RUN, &["--in-place"]].concat();
    assert_says(&project.canopy(&in_place), 1, &["uncommitted changes to README.md;"]);
    project.git(&["checkout", "README.md"]);

    assert_says(&project.canopy(&in_place), 1, &["Commits go to main in your checkout"]);
    assert_eq!(project.git(&["status", "--short"]), "?? half\n?? tasks/");
    assert_says(&project.canopy(RUN), 1, &["worked in place; pass --in-place"]);
    project.write(TWO.0, "# two\n$ mv half two");
    let outcome = project.canopy(&in_place);

    assert_says(&outcome, 0, &["count as the unfinished task's: half."]);
    assert!(!outcome.stderr.contains("canopy land"), "{outcome:#?}");
    assert_eq!(project.subjects("main"), ["By the user", "feat: one", "two"]);
    assert_eq!(project.git(&["diff", "--name-only", "main~2"]), "one\ntwo");
    assert_eq!(project.git(&["branch", "--format=%(refname:short)"]), "main");
}

#[test]
fn several_agents_are_tried_in_order() {
    let world = world();
    world
        .add_script("quitter", r#"echo quit >> "$HOME/launches"; canopy report fail --summary no"#);
    let quitter = "[[clis]]\nname = 'quitter'\nbinary = 'quitter'\nprompt_via_stdin = true\n";
    world.write(".canopy/config.toml", &(world.read(".canopy/config.toml") + quitter));
    let project = Project::new(&world, &[ONE]);
    let run = |flags: &[&str]| project.canopy(&[RUN, &["--reviewer", "mine"], flags].concat());
    assert_says(&run(&["--agent", "mine,"]), 1, &["has an empty name"]);

    let outcome = run(&["--agent", "quitter, mine", "--agent", "quitter", "--branch", "night"]);

    assert_says(&outcome, 0, &["Agents, tried in this order: quitter, mine, quitter."]);
    assert_eq!(world.read("launches"), "quit\nlaunched\nlaunched\n");
    assert_eq!(project.subjects("main..night"), ["feat: one"]);
}

#[test]
fn a_template_gives_the_graph() {
    let world = world();
    let project = Project::new(&world, &[("tasks/1.md", "# one\n$ touch one")]);
    let run = |template| project.canopy(&[RUN, &["--template", template]].concat());
    assert_says(&run("none"), 1, &["no template `none`", "gated-implement"]);
    assert_says(&run("event-intake"), 1, &["takes its work from a trigger"]);
    assert_eq!(project.git(&["branch", "--list", "canopy/*"]), "");

    assert_says(&run("adversarial"), 0, &["Template: adversarial-pair."]);

    assert_eq!(world.read("launches").lines().count(), 3);
    assert_eq!(project.subjects("main..canopy/tasks"), ["one"]);
}
