//! Kills at random moments, while specs drain on three lanes beside five live sessions.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::support::{eventually, kill_tree};

const SESSIONS: usize = 5;
/// Every fifth spec edits one shared line, so some landings conflict.
const IMPLEMENT: &str = r#"
    echo "start $S implement $CANOPY_NODE_RUN_ID" >> ~/trace
    test $S = last && until test -e ~/go; do sleep 0.05; done
    sed -i '/^<<<<<<<\|^=======\|^>>>>>>>/d' shared
    case $S in *[05]) grep -qx $S shared || echo $S >> shared ;; esac
    own; pass && echo "verdict $S implement $CANOPY_NODE_RUN_ID" >> ~/trace"#;
const REVIEW: &str = r#"
    echo "start $S review $CANOPY_NODE_RUN_ID" >> ~/trace
    pass && echo "verdict $S review $CANOPY_NODE_RUN_ID" >> ~/trace"#;
/// Notes the tree that it saw, through an index of its own.
const CHECK: &str = r#"echo "start - check $CANOPY_NODE_RUN_ID" >> ~/trace
    export GIT_INDEX_FILE=~/index-$CANOPY_NODE_RUN_ID; git add -A && git write-tree >> ~/checked"#;

#[derive(Clone, Copy)]
enum Blow {
    Daemon,
    Tree,
}

#[test]
fn a_short_chaos_run_loses_and_repeats_nothing() {
    run(8, [(Blow::Daemon, 12), (Blow::Tree, 3)]);
}

#[test]
#[ignore = "needs a few minutes"]
fn the_whole_chaos_run_loses_and_repeats_nothing() {
    run(50, [(Blow::Daemon, 100), (Blow::Tree, 20)]);
}

/// `CANOPY_CHAOS_SEED` picks other moments.
fn run(specs: usize, blows: [(Blow, usize); 2]) {
    let seed = std::env::var("CANOPY_CHAOS_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = StdRng::seed_from_u64(seed);
    let mut blows = blows.map(|(blow, count)| vec![blow; count]).concat();
    blows.shuffle(&mut random);

    let mut names = Vec::from_iter((1..specs).map(|number| format!("t{number:02}")));
    names.push("last".into());
    let tasks = Vec::from_iter(names.iter().map(String::as_str));
    let rig = Rig::in_lanes(&tasks, [IMPLEMENT, CHECK, REVIEW], 3);
    for number in 0..SESSIONS {
        rig.world.canopy(&["session", "new", "--name", &format!("s{number}")]).ok();
    }
    let mut shells = rig.ask_shells(0);
    for (round, blow) in blows.iter().enumerate() {
        // Spread over the whole run: each spec starts at least three processes.
        let due = round * (specs - 1) * 3 / blows.len();
        wait_until("progress", || {
            let state = rig.state();
            assert_eq!(state["status"], "running", "{}", rig.graph("log", &[]).stdout);
            rig.world.read("trace").matches("start").count() >= due
        });
        let status = rig.world.status();
        std::thread::sleep(Duration::from_millis(random.random_range(0..120)));
        match blow {
            Blow::Daemon => {
                let pid = status["pid"].as_u64().unwrap();
                send_signal(pid, Signal::KILL);
                wait_until("the daemon's end", || !is_alive(pid));
                assert_eq!(rig.ask_shells(round + 1), shells);
            }
            Blow::Tree => {
                kill_tree(status["keeper_pid"].as_u64().unwrap(), &mut random);
                rig.world.canopy(&["daemon", "start"]).ok();
                shells = rig.ask_shells(round + 1);
            }
        }
    }
    rig.release();
    rig.ends(0);
    rig.assert_each_landed_once(&names);
    rig.assert_no_verdict_was_repeated();

    let db = rusqlite::Connection::open(rig.world.path(".canopy/canopy.db")).unwrap();
    let integrity: String = db.query_one("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    assert_eq!(integrity, "ok");
    assert!(!db.prepare("PRAGMA foreign_key_check").unwrap().exists([]).unwrap());
    rig.project().git(&["fsck", "--no-dangling"]);
    assert_eq!(rig.worktrees(), 0);
}

impl Rig {
    /// Has each session's shell say its pid, so it must be alive, take keys and be shown.
    fn ask_shells(&self, round: usize) -> Vec<String> {
        let mut socket = Socket::open(&self.world);
        let names = Vec::from_iter((0..SESSIONS).map(|number| format!("s{number}")));
        eventually(|| {
            let listed = socket.call(json!({"t": "list"}))["items"].take();
            let is_live = |item: &&Value| item["exit_code"].is_null();
            let live = listed.as_array().unwrap().iter().filter(is_live).count();
            (live == SESSIONS).then_some(()).ok_or(listed.to_string())
        });
        let question = format!("echo round {round} in $$.");
        for name in &names {
            self.world.canopy(&["session", "send", name, &question, "--enter"]).ok();
        }
        let answer = regex::Regex::new(&format!(r"round {round} in (\d+)\.")).unwrap();
        let pid = |name: &String| {
            eventually(|| {
                let screen = self.world.canopy(&["session", "read", name]).stdout;
                answer.captures(&screen).map(|found| found[1].to_owned()).ok_or(screen)
            })
        };
        names.iter().map(pid).collect()
    }

    fn assert_each_landed_once(&self, names: &[String]) {
        let log = self.project().git(&["log", "--format=%s %H %T", "HEAD..canopy/tasks"]);
        let commits = Vec::from_iter(log.lines().map(|line| Vec::from_iter(line.split(' '))));
        let (mut landed, mut wanted) =
            (Vec::from_iter(commits.iter().map(|it| it[0])), names.to_vec());
        landed.sort();
        wanted.sort();
        assert_eq!(landed, wanted);
        let (checked, state) = (self.world.read("checked"), self.state());
        for commit in &commits {
            let [name, hash, tree] = commit[..] else { panic!("{log}") };
            assert!(checked.contains(tree), "{name} landed unchecked");
            let spec = state["specs"].as_array().unwrap().iter().find(|it| it["name"] == name);
            assert_eq!(spec.unwrap()["commit"], hash, "{name}");
            assert_has(self.project().git(&["notes", "--ref=canopy", "show", hash]), &[name]);
            assert_eq!(self.on_branch(&format!("{name}.txt")), name);
        }
        let shared = self.on_branch("shared");
        let sharing = names.iter().filter(|name| name.ends_with(['0', '5']));
        assert_eq!(
            BTreeSet::from_iter(shared.split(' ').skip(1)),
            sharing.map(|it| &**it).collect()
        );
    }

    /// Goes by what the nodes' own processes wrote down. A spec that conflicts visits them again.
    fn assert_no_verdict_was_repeated(&self) {
        let db = rusqlite::Connection::open(self.world.path(".canopy/canopy.db")).unwrap();
        let mut query = db.prepare("SELECT id, iteration, status FROM node_runs").unwrap();
        let runs = query.query_map([], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))));
        let runs: BTreeMap<String, (u32, String)> = runs.unwrap().flatten().collect();
        let lost = runs.values().filter(|(_, status)| status == "interrupted").count();
        let passed = runs.values().filter(|(_, status)| status == "pass").count();
        assert!(lost > 0 && lost + passed == runs.len(), "{}", self.graph("log", &[]).stdout);

        let trace = self.world.read("trace");
        let (mut started, mut judged) = (BTreeSet::new(), BTreeSet::new());
        for line in trace.lines() {
            let [what, spec, node, run] = Vec::from_iter(line.split(' '))[..] else { panic!() };
            let (iteration, status) = &runs[run];
            let visit = (spec, node, if spec.ends_with(['0', '5']) { *iteration } else { 1 });
            if what == "verdict" {
                assert!(judged.insert(visit) && status == "pass", "{line} is {status}");
            } else {
                assert!(started.insert(run) && !judged.contains(&visit), "{line} ran again");
            }
        }
        eprintln!("{passed} runs passed, and {lost} were cut off and started again");
    }
}
