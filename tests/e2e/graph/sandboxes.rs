//! Sandboxes, and the worktrees of `canopy run`, from launch to landing or discarding.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{GRAPH, Rig, agent, assert_has, check, commit};
use crate::support::Outcome;

/// Commits one file, then leaves an edit, a staged file, an untracked one and a deletion.
/// The staged file is edited again with no change of size or time.
const MIXED_WORK: &str = "echo one > made; git add made; git commit -qm 'Make it'
at_once() { touch -t 200101010000 $1; }
echo two >> made; echo staged > both; at_once both; git add both
echo edited > both; at_once both; at_once $(git rev-parse --git-path index)
echo new > 'né w'; rm README.md";

impl Rig {
    fn run_in_sandbox(&self) -> Value {
        self.call(json!({"t": "graph_run", "graph_id": GRAPH, "idea": "Do it", "sandbox": true}))
    }

    fn sandboxed(nodes: &[Value], edges: &[&str], exit_code: i32) -> Self {
        let rig = Self::new();
        rig.import(GRAPH, nodes, edges);
        rig.runs_in_sandbox(exit_code);
        rig
    }

    #[track_caller]
    fn runs_in_sandbox(&self, exit_code: i32) {
        let reply = self.run_in_sandbox();
        assert_ne!(reply["t"], "error", "{reply}");
        let outcome = self.graph("wait", &[]);
        assert_eq!(outcome.code, exit_code, "{outcome:#?}");
    }

    fn sandbox(&self, verb: &str, flags: &[&str]) -> Outcome {
        self.world.canopy(&[&["sandbox", verb, GRAPH], flags].concat())
    }

    fn sandboxes(&self) -> Value {
        self.world.canopy(&["sandbox", "list", "--json"]).json()
    }

    fn latest(&self, key: &str) -> String {
        self.sandboxes()[0][key].as_str().unwrap_or_default().into()
    }

    /// All of the repository's branches, and how many worktrees it has.
    fn remains(&self) -> (String, usize) {
        let branches = self.project().git(&["branch", "--format=%(refname:short)"]);
        (branches, self.project().git(&["worktree", "list"]).lines().count())
    }
}

fn nothing_but_main() -> (String, usize) {
    ("main".into(), 1)
}

#[test]
fn commits_wait_on_a_branch_and_land_only_on_a_clean_checkout_of_their_base() {
    let rig = Rig::new();
    let project = rig.project();
    project.commit(&[(".gitignore", ".env")]);
    project.write(".env", "KEY=1");
    let work = check("work", "pwd > ~/where; cp .env README.md");
    rig.import(GRAPH, &[work, commit()], &["work pass commit"]);
    let before = project.checkout();
    rig.runs_in_sandbox(0);

    let (id, branch) = (rig.latest("id"), rig.latest("branch"));
    assert_eq!(project.checkout(), before);
    assert_eq!((rig.latest("status"), &branch), ("kept".into(), &format!("canopy/sandbox-{id}")));
    let place = PathBuf::from(rig.world.read("where").trim());
    assert!(place.starts_with(rig.world.path(".canopy/worktrees")) && place.ends_with(&id));
    assert_has(rig.world.canopy(&["sandbox", "list"]).ok(), &[&id, "kept", "1 commit"]);

    project.write("README.md", "Mine\n");
    assert_has(rig.sandbox("land", &[]).refused(), &["uncommitted changes in README.md"]);
    project.commit(&[]);
    assert_has(rig.sandbox("land", &[]).refused(), &["conflicts with main in README.md"]);
    project.git(&["reset", "--hard", "HEAD~"]);
    project.git(&["switch", "-c", "other"]);
    assert_has(rig.sandbox("land", &[]).refused(), &["made from main", "is on other"]);
    project.git(&["switch", "main"]);
    project.git(&["branch", "-d", "other"]);
    assert_eq!(project.checkout(), before);

    let landed = rig.world.canopy(&["sandbox", "land", &id[..5]]).ok();
    assert_eq!(landed, format!("Landed 1 commit from {branch} on main."));
    assert_eq!(rig.world.read("project/README.md"), "KEY=1");
    assert_eq!((rig.latest("status"), rig.remains()), ("merged".into(), nothing_but_main()));
    assert_has(rig.sandbox("land", &[]).ok(), &["nothing to land"]);
    assert_has(rig.sandbox("discard", &[]).ok(), &["nothing to discard"]);
}

#[test]
fn a_run_that_made_nothing_or_never_began_leaves_nothing() {
    let rig = Rig::new();
    rig.import(GRAPH, &[check("look", "true")], &[]);
    let refused = rig.call(json!({"t": "graph_run", "graph_id": GRAPH, "sandbox": true}));
    assert_eq!(refused["code"], "bad_request", "{refused}");
    assert_eq!((rig.sandboxes(), rig.remains()), (json!([]), nothing_but_main()));
    assert_has(rig.sandbox("land", &[]).refused(), &["`tasks` works in place"]);

    rig.runs_in_sandbox(0);
    crate::support::wait_until("its branch goes", || rig.remains() == nothing_but_main());
    assert_eq!(rig.latest("status"), "cleaned");

    fs::remove_dir_all(rig.world.path("project/.git")).unwrap();
    assert_has(rig.run_in_sandbox(), &["not in a git repository"]);
}

#[test]
fn discarding_saves_every_kind_of_work_and_restoring_brings_it_back() {
    let work = format!("test -e ~/again && exit; {MIXED_WORK}; false");
    let rig = Rig::sandboxed(&[check("work", &work)], &[], 1);
    let (project, id, path) = (rig.project(), rig.latest("id"), rig.latest("path"));
    assert_eq!(rig.sandboxes()[0]["uncommitted"], json!(["README.md", "both", "made", "né w"]));
    assert_has(rig.sandbox("discard", &[]).refused(), &["1 commit", "--discard-unique-commits"]);

    let said = rig.sandbox("discard", &["--discard-unique-commits"]).ok();
    let saved = rig.latest("saved_as");
    assert_has(said, &[&saved, &format!("canopy sandbox restore {id}")]);
    assert_eq!((rig.latest("status"), rig.remains()), ("discarded".into(), nothing_but_main()));
    assert_has(rig.graph("continue", &[]).refused(), &[&id, "canopy sandbox restore"]);
    assert_has(rig.sandbox("land", &[]).refused(), &["was discarded"]);
    project.git(&["reflog", "expire", "--expire=now", "--all"]);
    project.git(&["gc", "--quiet", "--prune=now"]);
    assert_eq!(project.git(&["show", &format!("{saved}:né w")]), "new");
    assert_eq!(project.git(&["show", &format!("{saved}^^2:both")]), "staged");

    assert_has(rig.sandbox("restore", &[]).ok(), &[&path]);
    let read = |file: &str| rig.world.read(format!("{path}/{file}"));
    assert_eq!(
        ["made", "both", "né w", "README.md"].map(read),
        ["one\ntwo\n", "edited\n", "new\n", ""]
    );
    assert_eq!(project.git(&["-C", &path, "log", "-1", "--format=%s"]), "Make it");
    assert_has(rig.sandbox("restore", &[]).refused(), &["still at"]);
    rig.world.write("again", "");
    rig.graph("continue", &[]).ok();
    assert_eq!(rig.graph("wait", &[]).code, 0);

    let landed = rig.sandbox("land", &[]);
    assert_has(&landed.stderr, &["kept for its uncommitted work", "né w"]);
    assert_eq!((landed.code, project.subjects("HEAD~..")), (0, vec!["Make it".into()]));
    assert_has(rig.sandbox("land", &[]).refused(), &["only uncommitted work", &path]);
    project.git(&["-C", &path, "add", "--all"]);
    project.git(&["-C", &path, "commit", "-m", "By hand"]);
    rig.sandbox("land", &[]).ok();
    assert_eq!(
        (rig.world.read("project/né w"), rig.remains()),
        ("new\n".into(), nothing_but_main())
    );
}

#[test]
fn a_graph_goes_on_in_its_sandbox_and_is_not_discarded_from_under_itself() {
    let rig = Rig::new();
    let nodes = [agent("first", "echo a > a; hold; pass"), check("second", "test -e a"), commit()];
    rig.import(GRAPH, &nodes, &["first pass second", "second pass commit"]);
    rig.run_in_sandbox();
    rig.held();
    assert_eq!(rig.latest("status"), "active");
    assert_has(rig.sandbox("discard", &[]).refused(), &["`tasks` is running in it"]);
    rig.graph("pause", &[]).ok();
    rig.release();
    assert_eq!((rig.graph("wait", &[]).code, rig.latest("status")), (4, "active".into()));

    rig.world.canopy(&["daemon", "stop", "--force"]).ok();
    rig.world.canopy(&["daemon", "start"]).ok();
    rig.call(json!({"t": "graph_run", "graph_id": GRAPH, "sandbox": true}));
    assert_eq!(rig.graph("wait", &[]).code, 0);
    assert_eq!(rig.sandboxes().as_array().unwrap().len(), 1);
    assert_has(rig.project().canopy(&["land"]).ok(), &["Landed 1 commit"]);
    assert_eq!((rig.world.read("project/a"), rig.remains()), ("a\n".into(), nothing_but_main()));
}

#[test]
fn doubt_keeps_a_sandbox() {
    let rig = Rig::sandboxed(
        &[check("work", &format!("{MIXED_WORK}; git init -q inner; false"))],
        &[],
        1,
    );
    let (project, path) = (rig.project(), rig.latest("path"));
    let discard = || rig.sandbox("discard", &["--discard-unique-commits"]);
    assert_has(discard().refused(), &["inner is a repository"]);
    fs::remove_dir_all(format!("{path}/inner")).unwrap();
    project.git(&["switch", &rig.latest("branch")]);
    assert_has(discard().refused(), &["is checked out in"]);
    project.git(&["switch", "main"]);
    project.git(&["worktree", "lock", &path]);
    assert_has(discard().refused(), &["locked"]);
    project.git(&["worktree", "unlock", &path]);
    assert_eq!(rig.world.read(format!("{path}/né w")), "new\n");

    fs::remove_dir_all(&path).unwrap();
    assert_has(rig.graph("continue", &[]).refused(), &[&rig.latest("id"), "is gone"]);
    assert_eq!(rig.sandboxes()[0]["unique_commits"], 1);
    rig.sandbox("restore", &[]).ok();
    assert_eq!(rig.world.read(format!("{path}/made")), "one\n");

    fs::rename(rig.world.path("project"), rig.world.path("moved")).unwrap();
    assert_eq!((rig.latest("status"), rig.latest("path")), ("kept".into(), path));
    assert_has(rig.latest("problem"), &["does not exist"]);
}

#[test]
fn the_branch_of_a_run_is_a_sandbox_too() {
    let rig = Rig::new();
    let scripts = ["echo $N > file-$N; pass", "true", "pass"];
    rig.backlog(&["one"], scripts).ok();
    assert_eq!([rig.latest("branch"), rig.latest("status")], ["canopy/tasks", "kept"]);
    let tip = rig.project().git(&["rev-parse", "canopy/tasks"]);

    rig.sandbox("discard", &["--discard-unique-commits"]).ok();
    assert_eq!((rig.latest("status"), rig.remains()), ("discarded".into(), nothing_but_main()));
    rig.sandbox("restore", &[]).ok();
    assert_eq!(rig.project().git(&["rev-parse", "canopy/tasks"]), tip);
    assert_has(rig.sandbox("land", &[]).ok(), &["Landed 1 commit from canopy/tasks"]);
    assert_eq!((rig.latest("status"), rig.remains().1), ("merged".into(), 1));

    rig.backlog(&["one", "two"], scripts).ok();
    assert_eq!((rig.latest("status"), &rig.sandboxes()[0]["commits"]), ("kept".into(), &json!(1)));
    rig.project().git(&["merge", "canopy/tasks"]);
    assert_eq!(rig.latest("status"), "merged");
}

#[test]
fn a_graph_that_works_in_a_subfolder_does_so_in_its_sandbox_too() {
    let rig = Rig::new();
    rig.project().write("my app/a", "");
    rig.import(GRAPH, &[check("work", "cp a b"), commit()], &["work pass commit"]);
    let folder = rig.world.path("project/my app");
    let flags = ["--sandbox", "--idea=Copy", "--wait", "--workdir", folder.to_str().unwrap()];
    assert_has(rig.graph("run", &flags).refused(), &["my app has no committed file"]);
    rig.project().commit(&[]);
    rig.graph("run", &flags).ok();
    rig.sandbox("land", &[]).ok();
    assert!(folder.join("b").exists());
}

#[test]
fn a_worktree_that_git_will_not_remove_is_listed_until_it_is_discarded() {
    let rig = Rig::sandboxed(&[check("lock", "git worktree lock .")], &[], 0);
    assert_eq!(rig.latest("status"), "cleanup_failed");
    rig.project().git(&["worktree", "unlock", &rig.latest("path")]);
    rig.sandbox("discard", &[]).ok();
    assert_eq!(rig.remains(), nothing_but_main());
}

#[test]
fn a_branch_that_a_person_named_is_never_deleted() {
    let rig = Rig::new();
    rig.world.write("script-implement", "touch a; pass");
    rig.world.write("script-review", "pass");
    let run = ["run", "Add a", "--name", GRAPH, "--agent=script", "--check=true", "--branch=mine"];
    rig.project().canopy(&run).ok();
    assert_has(rig.sandbox("discard", &[]).ok(), &["mine is yours to delete"]);
    assert_eq!(rig.project().subjects("main..mine"), ["Add a"]);
}

#[test]
fn each_new_sandbox_is_set_up_and_commits_nothing_of_that() {
    let rig = Rig::new();
    rig.project().commit(&[(".canopy/project.toml", "setup = 'touch installed'")]);
    rig.import(GRAPH, &[check("a", "cp installed made"), commit()], &["a pass commit"]);
    rig.runs_in_sandbox(0);
    rig.runs_in_sandbox(0);
    let branch = rig.state()["branch"].take();
    assert_eq!(
        rig.project().git(&["diff", "--name-only", "main", branch.as_str().unwrap()]),
        "made"
    );
}
