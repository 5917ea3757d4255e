//! The background agents' view, and their tab of the new-session dialog.

use canopy_protocol::Event as Pushed;
use canopy_protocol::background::{
    AddAgent, AddWatchingAgent, AgentRuns, BackgroundAgent, BackgroundAgents, GetAgentRuns,
    ListAgents, RemoveAgent, RunAgent, UpdateAgent,
};
use canopy_protocol::graph::{GraphSummary, TranscriptEntry, UnwatchRun, WatchRun};
use serde_json::{Value, from_value, json};

use super::fixtures::{self, after};
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};

fn run(hours_ago: i64, result: &str, summary: &str) -> Value {
    let fired_at = -3600 * hours_ago;
    json!({
        "fired_at": after(fired_at), "ended_at": after(fired_at + 95), "event": "cron",
        "files": 0, "retry": u32::from(hours_ago == 23), "result": result, "summary": summary,
        "run_id": format!("run-{hours_ago}"), "passed_over": 0,
        "spend": canopy_protocol::graph::Spend::default(),
    })
}

fn runs() -> Value {
    json!([
        run(1, "passed", "Two crates can be updated.\nBoth are patch releases."),
        run(23, "passed", "Nothing is out of date."),
        run(24, "failed", "exited with 1: no such host"),
    ])
}

fn agent(name: &str, status: &str, own: Value) -> BackgroundAgent {
    let mut agent = json!({
        "id": name, "name": name, "workdir": "/srv/api", "yolo": false, "status": status,
        "enabled": status != "disabled", "platform": "claude", "timeout_minutes": 15,
        "prompt": "List the dependencies that are out of date, and say which are safe to take.",
        "spend": canopy_protocol::graph::Spend::default(),
    });
    agent.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    from_value(agent).unwrap()
}

fn agents() -> Vec<BackgroundAgent> {
    vec![
        agent(
            "deps",
            "idle",
            json!({"schedule": "0 9 * * *", "next_at": after(23 * 3600), "last": runs()[0]}),
        ),
        agent("intake", "running", json!({"watch": {"path": "inbox"}})),
        agent(
            "reminder",
            "done",
            json!({"at": after(-60), "session": "api", "platform": null, "delivery": "send_to_session"}),
        ),
        agent("report", "retrying", json!({"schedule": "@weekly", "next_at": after(3600)})),
        agent("tidy", "disabled", json!({"schedule": "*/30 * * * *"})),
    ]
}

fn with(mut rig: Rig, agents: Vec<BackgroundAgent>) -> Rig {
    rig.on(move |_: ListAgents| Ok(BackgroundAgents { agents: agents.clone() }));
    rig.on(|asked: GetAgentRuns| {
        Ok(AgentRuns {
            runs: if asked.id == "deps" { from_value(runs()).unwrap() } else { vec![] },
        })
    });
    rig
}

fn listed(cols: u16, rows: u16) -> Rig {
    pressing(with(Rig::first_run(cols, rows), agents()), "\x02@")
}

fn reading(cols: u16, rows: u16) -> Rig {
    let mut rig = pressing(listed(cols, rows), "\r\r");
    let (name, detail, call) = ("shell".into(), "cargo outdated".into(), "1".into());
    let text = "Two crates can be updated.\nBoth are patch releases.".into();
    let entries =
        vec![TranscriptEntry::Tool { name, detail, call }, TranscriptEntry::Text { text }];
    rig.push(Pushed::RunOutput { run_id: "run-1".into(), entries });
    rig
}

const SCENES: &[(&str, Scene)] = &[
    ("background", listed),
    ("background_transcript", reading),
    ("background_empty", |cols, rows| pressing(with(Rig::first_run(cols, rows), vec![]), "\x02@")),
    ("background_tab", |cols, rows| pressing(Rig::first_run(cols, rows), "\x02a\x14")),
];

#[test]
fn the_view_looks_as_recorded_and_survives_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(SCENES);
}

#[test]
fn a_transcript_is_watched_only_while_it_is_read() {
    let mut rig = pressing(listed(80, 24), "\rj");
    assert_eq!(rig.requests::<WatchRun>(), []);
    rig.press("\r");
    assert_eq!(rig.requests::<WatchRun>(), [WatchRun { run_id: "run-23".into() }]);
    rig.press("\x1b[27u");
    assert_eq!(rig.requests::<UnwatchRun>(), [UnwatchRun { run_id: "run-23".into() }]);
    assert!(rig.says("no such host"));
}

#[test]
fn a_background_agent_is_no_graph_of_the_sidebar_and_is_fetched_only_while_shown() {
    let item = GraphSummary { background: true, ..fixtures::summary(&fixtures::graph()) };
    let mut rig = with(Rig::first_run(120, 30), agents());
    rig.push(Pushed::GraphChanged { item: item.clone() });
    assert!(rig.state.graphs.is_empty() && rig.requests::<ListAgents>().is_empty());
    rig.press("\x02@");
    rig.push(Pushed::GraphChanged { item });
    rig.wait(1000);
    assert_eq!(rig.requests::<ListAgents>().len(), 2);
}

#[test]
fn keys_act_on_the_selected_agent_or_say_why_not() {
    let mut rig = pressing(listed(80, 24), "jr");
    assert!(rig.says("It is running already.") && rig.requests::<RunAgent>().is_empty());
    rig.click("report");
    rig.press("rx");
    assert_eq!(rig.requests::<RunAgent>(), [RunAgent { id: "report".into() }]);
    assert_eq!(rig.requests::<RemoveAgent>(), []);
    rig.press("y");
    assert_eq!(rig.requests::<RemoveAgent>(), [RemoveAgent { id: "report".into() }]);
}

#[test]
fn the_dialog_s_second_tab_keeps_its_text_and_adds_either_kind() {
    let mut rig = with(Rig::first_run(80, 24), agents());
    rig.on(|_: AddAgent| Err(canopy_protocol::Error::bad_request("not a cron schedule")));
    rig.on(|_: AddWatchingAgent| Ok(agents().remove(1)));
    rig.press("\x02a\x14intake\rSort it\x14");
    rig.click("Background");
    rig.press("\t\tinbox\r");
    assert_eq!(rig.requests::<AddAgent>()[0].timing.schedule.as_deref(), Some("inbox"));
    assert!(rig.says("not a cron schedule"));
    rig.click("files");
    rig.press("\r");
    let [added] = &rig.requests::<AddWatchingAgent>()[..] else { panic!("{}", rig.text()) };
    assert_eq!([&added.name, &added.prompt, &added.path], ["intake", "Sort it", "inbox"]);
    assert_eq!(rig.state.background.agent().unwrap().name, "intake");
}

#[test]
fn an_edit_leaves_out_a_time_and_a_session_that_were_not_touched() {
    let rig = pressing(listed(80, 24), "jje\tNow: \x13");
    let UpdateAgent { id, prompt, timing, work, .. } = rig.requests::<UpdateAgent>().remove(0);
    assert!(id == "reminder" && prompt.unwrap().starts_with("Now: List"));
    assert_eq!((timing.at, work.session, work.platform), (None, None, None));
}
