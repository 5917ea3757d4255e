//! Skills, from folders and from real git repositories.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::*;
use crate::support::{Sshd, Terminal};

/// A repository under the home folder.
struct Source<'a>(&'a World, &'a str);

impl Source<'_> {
    fn git(&self, args: &[&str]) -> String {
        let mut git = self.0.program("git");
        git.args(["-C", self.1, "-c", "user.name=Test", "-c", "user.email=test@localhost"]);
        Outcome::of(git.args(args)).ok()
    }

    fn commit(&self, files: &[(&str, &str)]) -> &Self {
        files
            .iter()
            .for_each(|(path, text)| drop(self.0.write(format!("{}/{path}", self.1), text)));
        self.git(&["init", "--quiet"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "-m", "Add skills"]);
        self
    }

    fn go_offline(&self) {
        fs::remove_dir_all(self.0.path(self.1)).unwrap();
    }
}

fn with_sources(sources: &str) -> Rig {
    Rig::configured(&format!("skills.sources = [{sources}]\n{CONFIG}"))
}

fn using(skills: &[&str]) -> Value {
    with(agent("write", "pass"), "skills", json!(skills))
}

fn skill(rig: &Rig, words: &[&str]) -> Outcome {
    rig.project().canopy(&[&["skill"], words].concat())
}

fn preflight(rig: &Rig) -> Value {
    rig.world.write("script-", "echo OK");
    rig.must("graph_preflight", json!({"graph_id": GRAPH}))
}

#[test]
fn a_run_fetches_a_skill_that_it_lacks_and_then_works_offline() {
    let rig = with_sources("{url = '~/team'}");
    let team = Source(&rig.world, "team");
    team.commit(&[("skills/tidy/SKILL.md", "Keep it tidy."), ("skills/tidy/rules.txt", "No tabs")]);
    rig.import(GRAPH, &[using(&["tidy"])], &[]);
    rig.launch("First");
    rig.stops(0, "write:pass");
    let prompt = rig.world.read("prompt-write-1");
    assert_has(&prompt, &["## Skill: tidy\nKeep it tidy."]);
    let folder = prompt.split_once("other files are in ").unwrap().1.split_once(".\n").unwrap().0;
    assert!(folder.starts_with(rig.world.path(".canopy").to_str().unwrap()));
    assert_eq!(rig.world.read(format!("{folder}/rules.txt")), "No tabs");

    team.go_offline();
    rig.launch("Second");
    rig.stops(0, "write:pass");
    assert_has(rig.world.read("prompt-write-2"), &["Keep it tidy."]);
    let found = preflight(&rig);
    assert_eq!(found["problems"], json!([]));
    assert_has(&found["warnings"], &["cannot fetch skills from ~/team", "what was cached"]);
}

#[test]
fn a_missing_skill_is_named_with_the_source_that_could_not_be_asked() {
    let rig = with_sources("{url = '~/gone'}");
    rig.project().write(".canopy/skills/review/SKILL.md", "Look twice.");
    rig.import(GRAPH, &[using(&["tidy", "reveiw"])], &[]);
    let found = preflight(&rig);
    assert_eq!(found["ok"], false);
    assert_has(&found["problems"], &["write: there is no skill `tidy`", "did you mean `review`?"]);
    assert_has(&found["warnings"], &["cannot fetch skills from ~/gone"]);

    let launches = rig.launches();
    rig.launch("The task");
    let outcome = rig.graph("wait", &[]);
    assert_ne!(outcome.code, 0);
    assert_has(outcome.stdout, &["there is no skill `tidy`", "cannot fetch skills from ~/gone"]);
    assert_eq!(rig.launches(), launches);
}

#[test]
fn the_nearest_skill_of_a_name_is_used_and_the_list_says_where_each_comes_from() {
    let rig = with_sources("{url = '~/team'}, {url = '../solo'}");
    let described = "---\nname: deploy\ndescription: >\n  Ships it\n  to staging\n---\nShip.";
    Source(&rig.world, "team").commit(&[
        ("tidy/SKILL.md", "The team's."),
        (".claude/skills/deploy/SKILL.md", described),
        ("README.md", "No skill."),
    ]);
    Source(&rig.world, "solo").commit(&[("SKILL.md", "---\ndescription: 'On its own'\n---\nGo.")]);
    rig.world.write(".claude/skills/tidy/SKILL.md", "The user's.");
    rig.project().write(".agents/skills/tidy/SKILL.md", "\u{feff}The project's.\r\n");
    rig.world.canopy(&["daemon", "stop"]).ok();

    let before = skill(&rig, &["list", "--json"]);
    assert_has(&before.stderr, &["~/team has not been fetched"]);
    assert_eq!(before.json().as_array().unwrap().len(), 2);
    assert_has(skill(&rig, &["refresh"]).ok(), &["~/team: 2 skills, updated to", "solo: 1 skill,"]);
    let list = skill(&rig, &["list"]).ok();
    insta::with_settings!({ snapshot_path => "../../../snapshots", prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!("skill_list", list);
    });
    assert_eq!(skill(&rig, &["show", "tidy"]).ok(), "## Skill: tidy\nThe project's.");
    assert_eq!(rig.world.canopy(&["skill", "show", "tidy"]).ok(), "## Skill: tidy\nThe user's.");
}

#[test]
fn a_worktree_s_node_finds_a_skill_that_git_ignores() {
    let rig = Rig::new();
    rig.project().commit(&[(".gitignore", ".claude")]);
    rig.project().write(".claude/skills/tidy/SKILL.md", "Keep it tidy.");
    rig.import(GRAPH, &[using(&["tidy"])], &[]);
    rig.graph("run", &["--idea", "The task", "--sandbox", "--wait"]).ok();
    assert_has(rig.world.read("prompt-write-1"), &["Keep it tidy."]);
}

#[test]
fn the_cache_follows_a_refresh_and_outlives_one_that_fails() {
    let rig = with_sources("{url = '~/team'}, {url = '~/team', ref = 'v1'}");
    let team = Source(&rig.world, "team");
    team.commit(&[("tidy/SKILL.md", "One"), ("old/SKILL.md", "Old")]).git(&["tag", "v1"]);
    let shown = |name| skill(&rig, &["show", name]).ok();
    // As lanes would.
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| assert!(shown("tidy").ends_with("One")))));
    });

    team.git(&["rm", "--quiet", "-r", "old"]);
    team.commit(&[("tidy/SKILL.md", "Two")]);
    assert!(shown("tidy").ends_with("One"));
    let news = format!("~/team: 1 skill, updated to {:.7}", team.git(&["rev-parse", "HEAD"]));
    assert_has(skill(&rig, &["refresh"]).ok(), &[&news, "~/team@v1: 2 skills, unchanged"]);
    assert!(shown("tidy").ends_with("Two") && shown("old").ends_with("Old"));

    team.go_offline();
    let failed = skill(&rig, &["refresh"]);
    assert_eq!((failed.code, failed.stdout.as_str()), (1, ""));
    assert_has(failed.stderr, &["cannot fetch skills from ~/team:", "cached skills stay in use"]);
    assert!(shown("tidy").ends_with("Two"));
    for cache in fs::read_dir(rig.world.path(".canopy/skill-sources")).unwrap() {
        let kept = fs::read_dir(cache.unwrap().path()).unwrap().count();
        assert_eq!(kept, 3, "one commit, the link to it and the lock");
    }
}

#[test]
fn a_link_in_a_source_reads_none_of_the_user_s_files_and_a_bad_skill_says_why() {
    let rig = with_sources("{url = '~/team'}");
    let private = rig.world.write("private", "a rowan");
    fs::create_dir_all(rig.world.path("team/link")).unwrap();
    std::os::unix::fs::symlink(private, rig.world.path("team/link/SKILL.md")).unwrap();
    let long = "word ".repeat(60_000);
    Source(&rig.world, "team").commit(&[
        ("long/SKILL.md", &long),
        ("binary/SKILL.md", "\0"),
        ("blank/SKILL.md", "\n"),
    ]);
    assert_has(skill(&rig, &["show", "blank"]).refused(), &["is empty"]);
    assert!(!skill(&rig, &["show", "link"]).ok().contains("a rowan"));
    assert_has(skill(&rig, &["show", "long"]).refused(), &["is over 256 KiB"]);
    assert_has(skill(&rig, &["show", "binary"]).refused(), &["not UTF-8 text"]);
    assert_has(skill(&rig, &["show", "../team/long"]).refused(), &["there is no skill"]);
    assert_has(skill(&rig, &["list"]).ok(), &["(unusable: "]);
}

#[test]
fn a_source_that_wants_a_password_fails_at_once_and_shows_none() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let refusal = "HTTP/1.1 401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"git\"\r\n\
                           Content-Length: 0\r\nConnection: close\r\n\r\n";
            let _ = stream.write_all(refusal.as_bytes());
        }
    });
    let mut world = World::new();
    let asker = world.add_script("asker", "touch ~/asked; exec sleep 600");
    for variable in ["GIT_ASKPASS", "SSH_ASKPASS"] {
        world.env.insert(variable.into(), asker.display().to_string());
    }
    let sources =
        format!("{{url = 'http://{address}/a'}}, {{url = 'http://me:rowan@{address}/b'}}");
    world.write(".canopy/config.toml", &format!("skills.sources = [{sources}]"));
    let failed = world.canopy(&["skill", "refresh"]);
    assert_has(&failed.stderr, &["could not read Username", "Authentication failed"]);
    assert!(failed.code == 1 && !failed.stderr.contains("rowan") && !world.path("asked").exists());
}

#[test]
fn the_setting_is_written_by_hand_and_a_bad_one_is_explained() {
    let world = World::new();
    assert_has(world.canopy(&["skill", "refresh"]).refused(), &["[[skills.sources]]"]);
    assert_eq!(world.canopy(&["skill", "list", "--json"]).json(), json!([]));
    for bad in ["'~/team'", "['~/team']", "[{uri = '~/team'}]", "[{url = ''}]"] {
        world.write(".canopy/config.toml", &format!("skills.sources = {bad}"));
        for command in [&["skill", "refresh"][..], &["skill", "show", "tidy"]] {
            assert_has(world.canopy(command).refused(), &["skills.sources in config.toml is not"]);
        }
    }
    world.write(".canopy/config.toml", "[[skills.sources]]\nurl = '~/team'\n");
    assert_eq!(world.canopy(&["config", "get", "skills.sources"]).ok(), r#"[{"url":"~/team"}]"#);
    assert_has(world.canopy(&["config", "set", "skills.sources", "x"]).refused(), &["by hand"]);
}

#[test]
#[ignore = "needs sshd"]
fn a_source_is_fetched_over_ssh_and_an_unknown_host_key_is_not_asked_about() {
    let near = World::new();
    let far = Sshd::start(&near, "box", "StrictHostKeyChecking ask");
    far.world.add_tool("git-upload-pack");
    Source(&far.world, "team").commit(&[("tidy/SKILL.md", "Keep it tidy.")]);
    near.write(".canopy/config.toml", "skills.sources = [{url = 'box:team'}]");
    assert_has(near.canopy(&["skill", "refresh"]).ok(), &["box:team: 1 skill"]);

    near.write("ssh/known_hosts", "");
    let mut terminal = Terminal::open(near.command(&["skill", "refresh"]), 250, 24);
    assert_eq!(terminal.wait_for_exit(), 1);
    terminal.wait_for("Host key verification failed");
}

#[test]
fn a_source_of_either_hash_is_fetched_with_its_own_line_endings() {
    let rig = with_sources("{url = '~/old'}, {url = '~/new'}");
    for (name, hash) in [("old", "sha1"), ("new", "sha256")] {
        let source = Source(&rig.world, name);
        fs::create_dir(rig.world.path(name)).unwrap();
        source.git(&["init", "--quiet", &format!("--object-format={hash}")]);
        source.commit(&[(&format!("{name}/SKILL.md"), "One\nTwo\n")]);
    }
    rig.project().git(&["config", "--global", "core.autocrlf", "true"]);

    let mut refresh = rig.world.command(&["skill", "refresh"]);
    Outcome::of(refresh.env("GIT_DEFAULT_HASH", "sha256")).ok();

    let listed = skill(&rig, &["list", "--json"]).json();
    let text = |it: &Value| rig.world.read(format!("{}/SKILL.md", it["folder"].as_str().unwrap()));
    assert_eq!(Vec::from_iter(listed.as_array().unwrap().iter().map(text)), ["One\nTwo\n"; 2]);
}
