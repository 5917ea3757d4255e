//! The inbox's items for blocked graphs, parked specs and limits.

use super::*;
use crate::support::eventually;

pub const BLOCK_ONCE: &str =
    "test $N = 1 && { canopy report blocked --summary 'Which database?'; exit; }; pass";
const UNPAID: &str = r#"test -e ~/paid && { pass; exit; }
echo '{"type":"result","is_error":true,"result":"Credit balance is too low"}'; exit 1"#;
/// Fails for the specs whose names start with `Bad`, until the test mends it.
pub const PICKY: &str = r#"test -e ~/mended && exit 0
case $CANOPY_SPEC_NAME in Bad*) seq 100; printf '\033[31mAPI_KEY=0123456789\033[m\n' >&2; exit 7; esac"#;

impl Rig {
    /// Waits until the inbox has just these titles.
    #[track_caller]
    pub fn inbox(&self, titles: &[&str]) -> Vec<Value> {
        eventually(|| {
            let items = self.world.canopy(&["inbox", "--json"]).json().as_array().unwrap().clone();
            let is_so =
                items.iter().map(|item| item["title"].as_str().unwrap()).eq(titles.to_vec());
            if is_so { Ok(items) } else { Err(format!("{titles:?} in {items:#?}")) }
        })
    }

    fn answer(&self, item: &Value, words: &[&str]) -> Outcome {
        self.world.canopy(&[&["inbox", "answer", item["id"].as_str().unwrap()], words].concat())
    }

    pub fn run_parking(&self, specs: &[&str]) {
        self.import(GRAPH, &[agent("work", "pass"), check("gate", PICKY)], &["work pass gate"]);
        self.must("graph_update", json!({"graph_id": GRAPH, "on_spec_failure": "park"}));
        specs.iter().for_each(|name| self.bind_spec(name));
        self.graph("run", &[]).ok();
    }

    /// Two graphs, in two folders, whose agent needs paying.
    fn unpaid() -> Self {
        let rig = Self::started(&[with(agent("work", UNPAID), "platform", "counting")], &[]);
        rig.stops(4, "work:error");
        let node = json!({"name": "work", "kind": "agent", "config": {"platform": "counting"}});
        let document =
            json!({"format_version": 100, "name": "other", "nodes": [node], "edges": []});
        let workdir = rig.world.write("other/file", "").parent().unwrap().to_owned();
        rig.must("graph_import", json!({"document": document, "workdir": workdir}));
        rig.must("graph_run", json!({"graph_id": "other", "idea": "More"}));
        assert_eq!(rig.world.canopy(&["graph", "wait", "other"]).code, 4);
        eventually(|| {
            let item = rig.inbox(&["counting needs paying"]).remove(0);
            if detail(&item, "blocks").contains(", ") { Ok(()) } else { Err(item.to_string()) }
        });
        rig
    }
}

fn detail<'a>(item: &'a Value, label: &str) -> &'a str {
    let found = item["details"].as_array().unwrap().iter().find(|it| it["label"] == label);
    found.map_or("", |detail| detail["text"].as_str().unwrap())
}

fn choices(item: &Value) -> String {
    let all = item["choices"].as_array().unwrap().iter();
    Vec::from_iter(all.map(|choice| choice["answer"].as_str().unwrap())).join(" ")
}

#[test]
fn a_blocked_graph_is_one_item_through_a_reboot_and_text_reaches_its_agent() {
    let rig = Rig::with_specs(&[agent("work", BLOCK_ONCE)], &[], &["Store it"]);
    let title = ["tasks is blocked on \"Store it\""];
    let item = rig.inbox(&title).remove(0);
    assert_eq!(
        (&item["kind"], choices(&item)),
        (&json!("blocked_graph"), "continue retry skip dismiss".into())
    );
    assert_eq!(item["view"]["graph"], rig.graph("info", &["--json"]).json()["id"]);
    assert_has(detail(&item, "cause"), &["Which database?"]);
    rig.reboot();
    assert_eq!(rig.inbox(&title)[0], item);

    assert_has(rig.answer(&item, &["Use", "SQLite"]).ok(), &["with your words"]);
    rig.inbox(&[]);
    rig.graph("wait", &[]).ok();
    assert_has(rig.world.read("prompt-work-2"), &["Use SQLite"]);
    assert_has(rig.answer(&item, &["continue"]).refused(), &["no longer open"]);
}

#[test]
fn a_dismissal_is_remembered_and_the_next_episode_is_a_new_item() {
    let rig = Rig::with_specs(&[agent("work", &BLOCK_ONCE.replace("= 1", "-le 2"))], &[], &["A"]);
    let title = ["tasks is blocked on \"A\""];
    let first = rig.inbox(&title).remove(0);
    rig.answer(&first, &["dismiss"]).ok();
    rig.world.canopy(&["daemon", "stop"]).ok();
    rig.world.canopy(&["daemon", "start"]).ok();
    rig.inbox(&[]);
    assert_eq!(rig.state()["blocked"], true);

    rig.graph("continue", &[]).ok();
    let second = rig.inbox(&title).remove(0);
    assert_ne!(first["id"], second["id"]);
    rig.answer(&second, &["continue", "--note", "It is up now."]).ok();
    rig.graph("wait", &[]).ok();
    assert_has(rig.world.read("prompt-work-3"), &["It is up now."]);
}

#[test]
#[ignore = "needs Chromium"]
fn one_word_from_a_phone_is_a_hint_though_it_is_also_a_choice() {
    let rig = Rig::with_specs(&[agent("work", BLOCK_ONCE)], &[], &["Store it"]);
    rig.world.canopy(&["config", "set", "remote.listen", "127.0.0.1:0"]).ok();
    let mut phone = crate::phone::thumb::Phone::new(&rig.world);
    phone.open(&crate::phone::pairing_link(&rig.world)).see("Which database?");

    phone.fill("A hint for the agent", "dismiss").tap("Send").see("Nothing needs you");

    rig.graph("wait", &[]).ok();
    assert_has(rig.world.read("prompt-work-2"), &["dismiss"]);
}

#[test]
fn a_parked_spec_shows_its_failing_command_and_ends_however_it_is_seen_to() {
    let rig = Rig::new();
    rig.run_parking(&["Bad 1", "Good", "Bad 2", "Fine", "Bad 3"]);
    assert_eq!(rig.graph("wait", &[]).code, 1);
    let titles = ["\"Bad 1\" is parked", "\"Bad 2\" is parked", "\"Bad 3\" is parked"];
    let items = rig.inbox(&titles);
    assert_eq!(choices(&items[0]), "retry skip dismiss");
    assert_has(detail(&items[0], "command"), &["case $CANOPY_SPEC_NAME in Bad*"]);
    assert_eq!(
        detail(&items[0], "output"),
        Vec::from_iter((81..=100).map(|it| it.to_string())).join("\n")
    );
    assert_eq!(detail(&items[0], "errors"), "API_KEY=[redacted]");

    for slip in ["deny", "skpi"] {
        assert_has(rig.answer(&items[0], &[slip]).refused(), &["retry or skip or dismiss"]);
    }
    rig.answer(&items[0], &["retry"]).ok();
    assert_eq!(rig.graph("wait", &[]).code, 1);
    let again = rig.inbox(&[titles[1], titles[2], titles[0]]);
    assert!(again[..2] == items[1..] && again[2]["id"] != items[0]["id"]);
    rig.answer(&items[1], &["skip"]).ok();
    rig.graph("wait", &[]);
    rig.project().canopy(&["spec", "skip", "Bad 3", "--reason", "moot"]).ok();
    rig.inbox(&titles[..1]);
    rig.world.write("mended", "");
    rig.graph("retry", &["Bad 1", "--wait"]).ok();
    rig.inbox(&[]);
    assert_eq!(rig.specs(), "completed completed skipped1 completed skipped1");
}

#[test]
fn the_spec_that_blocks_its_graph_is_not_listed_beside_it() {
    let rig = Rig::new();
    rig.run_parking(&["Bad 1", "Bad 2", "Bad 3", "Good"]);
    assert_eq!(rig.graph("wait", &[]).code, 4);
    let parked = ["\"Bad 1\" is parked", "\"Bad 2\" is parked", "\"Bad 3\" is parked"];
    let items = rig.inbox(&[parked[0], parked[1], "tasks is blocked on \"Bad 3\""]);
    rig.answer(&items[2], &["continue"]).ok();
    rig.inbox(&parked);
    rig.graph("wait", &[]);
    rig.must("graph_archive", json!({"graph_id": GRAPH}));
    rig.inbox(&[]);
}

#[test]
fn a_graph_that_fails_on_a_spec_is_listed_until_it_is_reset() {
    let rig = Rig::with_specs(&[check("gate", PICKY)], &[], &["Bad"]);
    let item = rig.inbox(&["tasks has failed on \"Bad\""]).remove(0);
    assert_has(detail(&item, "cause"), &["exited with 7"]);
    rig.graph("reset", &["--yes"]).ok();
    rig.inbox(&[]);
}

#[test]
fn a_run_s_items_go_with_its_sandbox_and_come_back_with_it() {
    let rig = Rig::new();
    assert_eq!(rig.backlog(&["Bad"], ["echo $N > file; pass", "! test -e file", "pass"]).code, 1);
    let items = rig.inbox(&["\"Bad\" is parked"]);
    rig.world.canopy(&["sandbox", "discard", GRAPH]).ok();
    rig.inbox(&[]);
    rig.world.canopy(&["sandbox", "restore", GRAPH]).ok();
    assert_eq!(rig.inbox(&["\"Bad\" is parked"]), items);
}

#[test]
fn a_bill_is_one_item_for_all_that_it_blocks_and_paid_lets_them_go_on() {
    let rig = Rig::unpaid();
    let item = rig.inbox(&["counting needs paying"]).remove(0);
    assert_has(detail(&item, "cause"), &["Credit balance is too low"]);
    assert_eq!((choices(&item), &item["view"]), ("paid dismiss".into(), &json!("roster")));
    rig.crash();
    assert_eq!(rig.inbox(&["counting needs paying"])[0], item);

    rig.world.write("paid", "");
    assert_has(rig.answer(&item, &["paid"]).ok(), &["tasks goes on", "other goes on"]);
    rig.graph("wait", &[]).ok();
    rig.world.canopy(&["graph", "wait", "other"]).ok();
    rig.inbox(&[]);
    assert_eq!(rig.world.canopy(&["roster", "list", "--json"]).json(), json!([]));
}

#[test]
fn graphs_that_stay_blocked_when_a_mark_is_cleared_are_listed_themselves() {
    let rig = Rig::unpaid();
    rig.world.canopy(&["roster", "clear", "counting"]).ok();
    rig.inbox(&["tasks is blocked on \"the task\"", "other is blocked on \"More\""]);
}
