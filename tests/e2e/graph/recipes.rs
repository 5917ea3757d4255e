//! Five whole graphs, built call by call, each through its failures as well as its success.

use super::*;

/// Calls a tool as the node that runs it, and prints the reply.
const TOOL: &str = r#"printf '{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}\n' \
    1 initialize '{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}' \
    2 tools/call '{"name":"'$1'","arguments":'"$2}" | canopy stdio"#;
const COMMITS: &str = r#"git add -A; git commit -qm "$CANOPY_SPEC_NAME"; pass"#;
const WORKS: &str = "echo $N >> work; pass";
const LIMIT: &str = "echo 'Claude AI usage limit reached|'$(cat ~/reset); exit 1";

struct Kitchen {
    rig: Rig,
    graph_id: Value,
}

impl Kitchen {
    fn new(mut create: Value) -> Self {
        let rig = Rig::with_stand_ins();
        rig.world.add_script("tool", TOOL);
        // Each run of the gates takes a line of this file for its exit code.
        rig.world.add_script(
            "cargo",
            "test $1 = nextest || exit 0; C=$(head -1 ~/gates); sed -i 1d ~/gates; exit ${C:-0}",
        );
        rig.world.write(".profile", &format!("export PATH='{}'\n", rig.world.env["PATH"]));
        (create["name"], create["workdir"]) = (GRAPH.into(), json!(rig.world.path("project")));
        Self { graph_id: rig.must("graph_create", create)["id"].take(), rig }
    }

    #[track_caller]
    fn call(&self, operation: &str, mut fields: Value) -> Value {
        fields["graph_id"] = self.graph_id.clone();
        self.rig.must(operation, fields)
    }

    fn agent(&self, name: &str, platform: &str, mut config: Value, script: &str) {
        (config["platform"], config["prompt_template"]) =
            (platform.into(), "{{spec_content}} {{previous_feedback}}".into());
        self.script(name, script);
        self.call("graph_add_node", json!({"name": name, "kind": "agent", "config": config}));
    }

    fn script(&self, name: &str, script: &str) {
        self.rig.world.write(format!("script-{name}"), script);
    }

    fn check(&self, name: &str, command: &str) {
        self.call(
            "graph_add_node",
            json!({"name": name, "kind": "check", "config": {"command": command}}),
        );
    }

    fn implement_and_gates(&self, name: &str, script: &str) {
        self.agent(name, "claude", json!({"model": "sonnet", "timeout_minutes": 40}), script);
        self.check("gates", "cargo fmt --all && cargo clippy --all-targets -- -D warnings && cargo nextest run --locked");
        self.wire(&[&format!("{name} pass gates"), &format!("gates fail {name}")]);
    }

    fn committer(&self, name: &str, script: &str) {
        self.agent(
            name,
            "opencode",
            json!({"model": "free", "commit_rights": true, "timeout_minutes": 25}),
            script,
        );
    }

    fn wire(&self, edges: &[&str]) {
        for edge in edges.iter().map(|edge| Vec::from_iter(edge.split(' '))) {
            self.call(
                "graph_add_edge",
                json!({"from_node": edge[0], "condition": edge[1], "to_node": edge[2]}),
            );
        }
    }

    fn queue(&self, name: &str, specs: &[&str]) -> Value {
        let queue_id = self.rig.must("queue_create", json!({"name": name}))["id"].take();
        for name in specs {
            let spec = self.rig.must("spec_create", json!({"name": name, "description": "Do it."}));
            self.rig.must("queue_add_spec", json!({"queue_id": queue_id, "spec_id": spec["id"]}));
        }
        queue_id
    }

    fn drain(&self, specs: &[&str]) {
        self.call("graph_run", json!({"queue_id": self.queue(specs[0], specs)}));
    }

    #[track_caller]
    fn has_committed(&self, subjects: &[&str]) {
        wait_until("the commits", || self.rig.project().subjects("HEAD").len() > subjects.len());
        self.rig.graph("wait", &[]).ok();
        assert_eq!(self.rig.project().subjects("HEAD")[1..], *subjects);
    }
}

#[test]
fn a_backlog_is_drained_through_gates_a_review_and_a_resilience_node() {
    let kitchen = Kitchen::new(json!({}));
    let rig = &kitchen.rig;
    kitchen.implement_and_gates(
        "implement",
        &format!("case $N in 1|5) fail stuck;; 7) fail broke;; *) {WORKS};; esac"),
    );
    kitchen.committer("review", &format!("case $N in 1) fail 'no test';; *) {COMMITS};; esac"));
    let resilience = r#"case $N in
        1) pass;;
        2) tool graph_schedule_autorun '{"quota_reset_message": "Usage limit reached. Try again in 1 second"}'; fail later;;
        3) tool graph_report_blocker '{"description": "Raise the ceiling"}';;
        esac"#;
    kitchen.agent(
        "resilience",
        "opencode",
        json!({"model": "other", "timeout_minutes": 8}),
        resilience,
    );
    kitchen.wire(&[
        "implement fail resilience",
        "gates pass review",
        "review fail implement",
        "resilience pass implement",
    ]);
    rig.world.write("gates", "1\n");

    kitchen.drain(&["One", "Two", "Three"]);

    wait_until("the blocker", || rig.state()["blocked"] == true);
    assert_has(rig.stops(4, "implement:fail resilience:fail"), &["Raise the ceiling"]);
    assert_eq!(rig.project().subjects("HEAD")[1..], ["One", "Two"]);
    let one = "implement resilience implement implement review implement review";
    assert_eq!(
        rig.launches(),
        format!("{one} implement resilience implement review implement resilience")
    );
}

#[test]
fn free_tiers_are_spent_in_order_and_a_spent_one_is_remembered() {
    let kitchen = Kitchen::new(json!({}));
    let rig = &kitchen.rig;
    kitchen.check("entry", "true");
    kitchen.committer("review", COMMITS);
    rig.world.write("reset", &(jiff::Timestamp::now().as_second() + 7200).to_string());
    let script = format!(
        "case $M in 1) {LIMIT};; 2) exit 1;; esac; test $CANOPY_SPEC_NAME = Hard && fail no || {{ {WORKS}; }}"
    );
    kitchen.script("free-tier-cascade", &script);
    let members = |minutes: [u32; 4], last_retries: u32| -> Value {
        let each = ["cursor", "antigravity", "codex", "kiro"].into_iter().zip(minutes).zip([
            0,
            0,
            0,
            last_retries,
        ]);
        each.map(|((platform, minutes), retries)| json!({"platform": platform, "timeout_minutes": minutes, "infra_retry_limit": retries})).collect()
    };
    let cascade = json!({
        "name": "free-tier-cascade", "kind": "cascade", "prompt_template": "{{spec_content}}",
        "members": members([10, 10, 15, 15], 0), "from_node": "entry", "condition": "always",
        "min_pass": 1, "on_pass_to": "review", "on_fail_to": "fail",
    });
    let ensemble_id = kitchen.call("graph_add_ensemble", cascade)["id"].take();
    rig.must(
        "graph_update_ensemble",
        json!({"ensemble_id": ensemble_id, "members": members([8, 8, 12, 20], 1)}),
    );

    kitchen.drain(&["One", "Two", "Hard"]);

    assert_has(rig.graph("wait", &[]).stdout, &["no member passed"]);
    let launches = || rig.launches().replace("free-tier-cascade", "");
    assert_eq!(
        (launches().as_str(), rig.specs().as_str()),
        ("1 2 3 review 2 3 review 2 3 4", "completed completed failed1")
    );

    let routes = ["broken", "exhausted", "transient"]
        .map(|label| json!({"label": label, "description": label}));
    let config = json!({"platform": "script", "routes": routes, "fallback": "transient"});
    kitchen.call("graph_add_node", json!({"name": "why", "kind": "router", "config": config}));
    kitchen.script("why", "case $N in 1) echo broken;; 2) echo unsure;; *) echo exhausted;; esac");
    kitchen.check("scheduler", "false");
    kitchen.check("resilience", "true");
    rig.must("graph_update_ensemble", json!({"ensemble_id": ensemble_id, "on_fail_to": "why"}));
    kitchen.wire(&[
        "why route:broken free-tier-cascade",
        "why route:exhausted scheduler",
        "why route:transient resilience",
        "resilience pass free-tier-cascade",
    ]);
    assert_has(rig.graph("continue", &["--wait"]).stdout, &["`scheduler` failed"]);
    assert!(launches().ends_with("2 3 4 2 3 4 why 2 3 4 why 2 3 4 why"), "{}", launches());
    assert_has(rig.world.read("prompt-why-1"), &["no member produced a passing verdict"]);
}

const AXES: [&str; 4] = ["security", "performance", "maintainability", "patterns"];

#[test]
fn four_reviewers_in_series_each_send_the_work_back() {
    let kitchen = Kitchen::new(json!({}));
    kitchen.implement_and_gates("implement", WORKS);
    let mut before = String::from("gates");
    for name in AXES.map(|axis| format!("review-{axis}")) {
        kitchen.agent(&name, "codex", json!({}), "test $N = 1 && fail 'a.rs:1' || pass");
        kitchen.wire(&[&format!("{before} pass {name}"), &format!("{name} fail implement")]);
        before = name;
    }
    kitchen.committer("commit", COMMITS);
    kitchen.wire(&["review-patterns pass commit"]);
    kitchen.drain(&["One"]);
    kitchen.has_committed(&["One"]);
    assert_eq!(kitchen.rig.world.read("project/work"), "1\n2\n3\n4\n5\n");
}

#[test]
fn four_reviewers_as_a_panel_each_get_their_own_axis() {
    let kitchen = Kitchen::new(json!({}));
    kitchen.implement_and_gates("implement", WORKS);
    kitchen.committer("commit", COMMITS);
    kitchen.script("panel", "test $M$N = 21 && fail 'It is quadratic' || pass");
    let members =
        AXES.map(|axis| json!({"platform": "codex", "prompt_override": format!("Review {axis}")}));
    let panel = json!({
        "name": "panel", "prompt_template": "Review", "members": members, "min_pass": 4,
        "from_node": "gates", "condition": "pass", "on_pass_to": "commit", "on_fail_to": "implement",
    });
    kitchen.call("graph_add_ensemble", panel);
    kitchen.drain(&["One"]);
    kitchen.has_committed(&["One"]);
    assert_has(kitchen.rig.world.read("prompt-panel4-1"), &["Review patterns"]);
    assert_has(
        kitchen.rig.world.read("prompt-implement-2"),
        &["## codex #2 [fail]", "It is quadratic"],
    );
}

#[test]
fn an_issue_that_arrives_as_a_file_becomes_a_spec_and_outlasts_an_adversary() {
    let inbox = ".canopy/inbox/github-issue.json";
    let kitchen = Kitchen::new(
        json!({"trigger": {"type": "watch", "path": format!("~/{inbox}"), "events": ["modify"]}}),
    );
    let rig = &kitchen.rig;
    let intake = r#"title=$(cat "$CANOPY_TRIGGER_PATH"); test $title = Spam && { fail 'no bug'; exit; }
        tool spec_create '{"name": "'$title'", "description": "Mend it."}'
        test $N = 1 || queue=', "queue_id": "issues"'
        tool queue_add_spec '{"spec_id": "'$title'"'"$queue}"
        pass "queued $title""#;
    kitchen.agent("intake", "claude", json!({}), intake);
    kitchen.implement_and_gates("implement", WORKS);
    kitchen.agent("adversary", "codex", json!({}), "test $N = 1 && fail 'Try -1' || pass");
    kitchen.committer("commit", COMMITS);
    kitchen.wire(&[
        "intake pass implement",
        "gates pass adversary",
        "adversary fail implement",
        "adversary pass commit",
    ]);
    let publish = |title| {
        std::fs::rename(rig.world.write(format!("{inbox}.tmp"), title), rig.world.path(inbox))
            .unwrap()
    };

    publish("Crash");
    kitchen.has_committed(&["Crash"]);
    publish("Spam");
    wait_until("a failed intake", || rig.state()["status"] == "failed");
    kitchen.queue("issues", &["Older"]);
    publish("Leak");
    kitchen.has_committed(&["Crash", "Older", "Leak"]);

    let first = "intake implement adversary implement adversary commit";
    assert_eq!(
        rig.launches(),
        format!("{first} intake intake{}", " implement adversary commit".repeat(2))
    );
    assert_has(rig.world.read("prompt-implement-1"), &["Mend it.", "queued Crash"]);
}

#[test]
fn a_schedule_raises_coverage_when_there_is_work_and_ends_idle_when_there_is_none() {
    let kitchen = Kitchen::new(json!({"trigger": {"type": "cron", "schedule": "0 0 1 1 *"}}));
    let (rig, project) = (&kitchen.rig, kitchen.rig.project());
    project.git(&["init", "--bare", "../remote"]);
    project.git(&["remote", "add", "origin", "../remote"]);
    project.git(&["switch", "-c", "coverage"]);
    kitchen.check("verdict", "cat ~/report && rm ~/report");
    kitchen.implement_and_gates("writer", WORKS);
    kitchen.committer(
        "committer",
        &format!("case $N in 1) fail 'not a test';; 2) pass 'as if';; *) {COMMITS};; esac"),
    );
    let push = r#"test -n "{{spec_committed_head}}" && test "$(git rev-parse HEAD)" = "{{spec_committed_head}}" || exit 1
        git push origin "HEAD:$(git rev-parse --abbrev-ref HEAD)""#;
    kitchen.check("push", push);
    kitchen.wire(&[
        "verdict pass writer",
        "gates pass committer",
        "committer fail writer",
        "committer pass push",
        "push fail committer",
    ]);
    ["Parser", "Printer"].iter().for_each(|name| rig.bind_spec(name));
    rig.world.write("gates", "1\n");
    let tick = |report: Option<&str>| {
        report.map(|table| rig.world.write("report", table));
        rig.fire_schedule();
        rig.graph("wait", &[]).ok()
    };

    assert_has(tick(None), &["idle"]);
    assert_eq!((rig.specs().as_str(), rig.launches().as_str()), ("pending pending", ""));
    tick(Some("parser.rs 41%"));
    assert_eq!(rig.specs(), "completed pending");
    assert_eq!(rig.launches(), "writer writer committer writer committer committer");
    assert_has(rig.world.read("prompt-writer-1"), &["parser.rs 41%"]);
    tick(Some("printer.rs 52%"));
    tick(Some("TOTAL 88%"));
    assert_has(tick(None), &["idle"]);
    assert_eq!(project.subjects("origin/coverage")[1..], ["Parser", "Printer", "tasks (cron)"]);
}
