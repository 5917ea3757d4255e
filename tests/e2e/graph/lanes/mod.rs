//! Several specs at once, each in a worktree, landing one at a time.

#[cfg(target_os = "linux")]
mod chaos;
mod landing;
mod steering;

use super::*;

/// `meet N` returns once that many specs have come to it, so they all start from the same commit.
/// `after FILE` returns once the branch has that file.
const WORDS: &str = r#"
S=$CANOPY_SPEC_NAME
P=~/prompt-"$S.$CANOPY_NODE_NAME"; cat ~/stdin-$$ >> "$P"
meet() { touch ~/"met-$S"; until test "$(ls ~ | grep -c ^met-)" -ge $1; do sleep 0.02; done; }
after() { until git cat-file -e "canopy/tasks:$1" 2>/dev/null; do sleep 0.05; done; }
own() { echo "$S" > "$S.txt"; }
"#;

impl Rig {
    /// Has each name as a task. Front matter may come before a name, on its line.
    pub(super) fn in_lanes(
        tasks: &[&str],
        [implement, check, review]: [&str; 3],
        lanes: u32,
    ) -> Self {
        let rig = Self::configured(&CONFIG.replace("per_node = 3", "per_node = 2"));
        // The usual harness counts launches by node, which specs at once would race for.
        let harness = HARNESS.replace(r#"~/prompt-"$CANOPY_NODE_NAME$M-$N""#, "~/stdin-$$");
        rig.world.add_script("harness", &harness);
        rig.world.write("script-implement", &format!("{WORDS}{implement}"));
        rig.world.write("script-review", &format!("{WORDS}{review}"));
        rig.project().commit(&[("shared", "start\n")]);
        for (number, task) in tasks.iter().enumerate() {
            let text = match task.rsplit_once(", ") {
                Some((matter, name)) => format!("---\n{matter}\n---\n# {name}"),
                None => format!("# {task}"),
            };
            rig.project().write(&format!("tasks/{number:02}.md"), &text);
        }
        let mut request = json!({"workdir": rig.world.path("project"), "tasks": ["tasks"]});
        (request["check"], request["lanes"]) = (check.into(), lanes.into());
        let is_warm = tasks.iter().any(|task| task.starts_with("group"));
        request["agent"] = if is_warm { "warm" } else { "script" }.into();
        rig.must("run", request);
        rig
    }

    #[track_caller]
    fn ends(&self, code: i32) -> String {
        let outcome = self.graph("wait", &[]);
        assert_eq!(outcome.code, code, "{}", outcome.stdout);
        outcome.stdout
    }

    /// Oldest first.
    fn landed(&self) -> String {
        let log = self.project().git(&["log", "--reverse", "--format=%s", "HEAD..canopy/tasks"]);
        log.trim().replace('\n', " ")
    }

    fn on_branch(&self, file: &str) -> String {
        self.project().git(&["show", &format!("canopy/tasks:{file}")]).trim().replace('\n', " ")
    }

    fn worktrees(&self) -> usize {
        self.project().git(&["worktree", "list"]).lines().count() - 1
    }

    #[track_caller]
    fn await_stages(&self, stages: &str) {
        crate::support::eventually(|| {
            let lanes = self.state()["lanes"].take();
            let seen = lanes.as_array().unwrap().iter().map(|lane| lane["stage"].as_str().unwrap());
            let mut seen = Vec::from_iter(seen);
            seen.sort();
            (seen.join(" ") == stages).then_some(()).ok_or(seen.join(" "))
        });
    }
}

#[test]
fn a_night_on_four_lanes_lands_nineteen_of_twenty_and_tells_the_truth() {
    let check = r#"! test -e broken && ! grep -q '^<<<<<<<' shared"#;
    let implement = r#"
        echo "$CANOPY_LANE $PORT $PWD" >> ~/places
        case $S in
        t00|t01) grep -q '^<<<<<<<' shared && printf 't00\nt01\n' > shared || { echo $S > shared; meet 4; } ;;
        t02|t03) own; meet 4 ;;
        t06) own; touch broken ;;
        t10) test -e ~/limited || { touch ~/limited; echo "You've hit your usage limit. Try again in 1 second." >&2; exit 1; }; own ;;
        *) own ;;
        esac
        pass"#;
    let names = Vec::from_iter((0..20).map(|number| format!("t{number:02}")));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let rig = Rig::in_lanes(&names, [implement, check, "pass 'reads well'"], 4);
    assert_has(rig.ends(1), &["19 of 20 specs completed on canopy/tasks, and 1 parked"]);

    let project = rig.project();
    let commits = project.git(&["rev-list", "HEAD..canopy/tasks"]);
    assert_eq!((commits.lines().count(), rig.on_branch("shared")), (19, "t00 t01".into()));
    for commit in commits.lines() {
        project.git(&["checkout", "--quiet", "--detach", commit]);
        let mut shell = rig.world.program("sh");
        Outcome::of(shell.args(["-c", check]).current_dir(rig.world.path("project"))).ok();
        let subject = project.git(&["log", "-1", "--format=%s"]);
        let note = project.git(&["notes", "--ref=canopy", "show"]);
        assert_has(
            note,
            &[subject.trim(), "script", "check passed", "review passed", "reads well"],
        );
    }

    let places = rig.world.read("places");
    let places = std::collections::BTreeSet::from_iter(places.lines());
    for column in 0..3 {
        let values = places.iter().map(|place| place.splitn(3, ' ').nth(column).unwrap());
        let values = std::collections::BTreeSet::from_iter(values);
        assert_eq!((places.len(), values.len()), (4, 4), "{places:?}");
    }

    let report = rig.call(json!({"t": "graph_report", "graph_id": GRAPH}))["report"].take();
    let landed = report["landed"].as_array().unwrap();
    let reported = Vec::from_iter(landed.iter().map(|spec| spec["commit"].as_str().unwrap()));
    assert!(landed.len() == 19 && commits.lines().all(|commit| reported.contains(&commit)));
    assert_eq!(landed.iter().map(|spec| spec["conflicts"].as_u64().unwrap()).sum::<u64>(), 1);
    let [parked] = &report["parked"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(parked["name"], "t06");
    assert_eq!(
        project.git(&["show", &format!("{}:t06.txt", parked["work"].as_str().unwrap())]).trim(),
        "t06"
    );
    assert_eq!(
        (report["limits"].as_array().unwrap().len(), &report["limits"][0]["agent"]),
        (1, &json!("script"))
    );
}

#[test]
fn after_waits_for_a_landing_and_a_group_keeps_its_order_its_lane_and_its_conversation() {
    let tasks = ["group: g, a", "group: g, b", "group: g, c", "d", "after: [d], e", "f"];
    let implement = r#"
        case $S in a|d|f) meet 3 ;; b) test -e a.txt ;; c) test -e b.txt ;; e) test -e d.txt ;; esac || exit
        echo $CANOPY_LANE > ~/lane-$S; own; pass"#;
    let rig = Rig::in_lanes(&tasks, [implement, "true", "pass"], 3);
    rig.ends(0);
    let lanes = ["a", "b", "c"].map(|spec| rig.world.read(format!("lane-{spec}")));
    assert!(lanes.iter().all(|lane| *lane == lanes[0]), "{lanes:?}");
    assert_has(rig.world.read("resumed"), &["b.implement<a.implement", "c.implement<b.implement"]);
    assert_eq!((rig.landed().len(), rig.worktrees()), ("a b c d e f".len(), 0));
}

#[test]
fn each_lane_is_set_up_once_and_keeps_what_it_built() {
    let check = "mkdir -p build; echo x >> build/cache; cp build/cache ~/cache-$CANOPY_LANE";
    let implement = "case $S in a|b) meet 2;; esac; own; pass";
    let rig = Rig::in_lanes(&["a", "b", "c", "d"], [implement, check, "pass"], 2);
    rig.ends(0);
    let files = rig.project().git(&["diff", "--name-only", "HEAD", "canopy/tasks"]);
    assert_eq!(files.trim(), "a.txt\nb.txt\nc.txt\nd.txt");
    let runs = rig.must("graph_node_runs_list", json!({"graph_id": GRAPH, "limit": 200}));
    for lane in [1, 2] {
        let runs = runs["runs"].as_array().unwrap().iter().filter(|run| run["lane"] == lane);
        let (set_ups, own): (Vec<_>, Vec<_>) = runs.partition(|run| run["spec_id"].is_null());
        let checks = own.iter().filter(|run| run["node"] == "check").count();
        let cached = rig.world.read(format!("cache-{lane}")).lines().count();
        assert_eq!((set_ups.len(), cached), (1, 1 + checks));
    }
}

#[test]
fn lanes_are_refused_where_they_cannot_be_had() {
    let rig = Rig::new();
    let run =
        |flags: &[&str]| rig.project().canopy(&[&["run", "a task"], flags].concat()).refused();
    assert_has(run(&["--lanes", "0"]), &["1 to 16 lanes"]);
    assert_has(run(&["--lanes", "17"]), &["1 to 16 lanes"]);
    assert_has(run(&["--lanes", "2", "--in-place"]), &["leave out --in-place or --lanes"]);
    assert_eq!(rig.worktrees(), 0);
}
